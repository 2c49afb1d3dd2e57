//! The changes to tests that healing called for, which neither a pin nor the gate may then undo.

use anyhow::Result;
use done::Correction;
use serde::{Deserialize, Serialize};
use timeline::{Change, Tree};

use super::history::History;
use super::proof::Corrections;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CorrectedTests(Vec<CorrectedFile>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct CorrectedFile {
    correction: Correction,
    grounds: Grounds,
    /// The digests of its text before and after. A rollback may bring the first back once the
    /// second is pinned.
    versions: [String; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grounds {
    /// The reviewer called for it, or agreed to it.
    Review,
    /// That gives no leave to change what a test expects, so the gate judges it as usual.
    Lint,
}

impl CorrectedTests {
    pub fn has_changed_a_test(&self) -> bool {
        self.for_gate().iter().any(|correction| !correction.tests.is_empty())
    }

    /// Takes these changes as called for.
    pub fn add(&mut self, tree: &Tree, changes: &[Change], grounds: Grounds) -> Result<()> {
        for (change, texts) in changes.iter().zip(tree.texts(changes)?) {
            let before = texts.before.unwrap_or_default();
            let after = texts.after.unwrap_or_default();
            self.0.push(CorrectedFile {
                correction: Correction::between(&change.path, &before, &after),
                grounds,
                versions: [text::digest(before), text::digest(after)],
            });
        }
        Ok(())
    }

    pub fn for_gate(&self) -> Vec<Correction> {
        let reviewed = self.0.iter().filter(|file| file.grounds == Grounds::Review);
        reviewed.map(|file| file.correction.clone()).collect()
    }

    pub fn for_proof(&self, history: &History) -> Result<Corrections> {
        let mut repin = Vec::new();
        for CorrectedFile { correction: Correction { file, .. }, versions, .. } in &self.0 {
            let now = text::digest(history.text_of(file)?);
            if versions.contains(&now) && !repin.contains(file) {
                repin.push(file.clone());
            }
        }
        Ok(Corrections { repin, tests: self.for_gate() })
    }
}
