//! The unsaved files that changed during a check: whose they are, and how to take the check's part
//! back out.

use std::collections::HashSet;

use anyhow::Result;
use config::test_code::is_code;
use effects::generated::is_tool_metadata;
use state::time::Timestamp;
use timeline::{Authors, Call, Entry, File, FileChange, Kind, Name, Purpose, Standing, Tree};

use crate::diff::words;
use crate::merge::carry_over;

pub struct Rewrite {
    pub change: FileChange,
    pub before: File,
    /// What it held. `None` if no copy was kept.
    pub earlier: Option<Vec<u8>>,
    pub owner: Owner,
}

/// Who wrote what was unsaved in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Person,
    PersonAndAgent,
    /// It changed during a command or a check, when the person may have saved it.
    ProbablyAgent,
}

/// What to do about a file, given what the check did to it in a copy.
pub enum Remedy {
    /// The check did all of it.
    PutBack,
    /// The person saved it too. This is their version without the check's part.
    Merge(Vec<u8>),
    /// Nothing of the check's is in it.
    Leave,
    /// The two cannot be told apart.
    Unknown,
}

impl Rewrite {
    /// Without the files that are known to be an agent's alone.
    pub fn all_in(tree: &Tree, call: &Call, entry: &Entry) -> Result<Vec<Self>> {
        let changes: Vec<_> = entry.files.iter().filter(|change| is_of_work(change)).collect();
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let names: Vec<_> = changes.iter().map(|change| change.name.clone()).collect();
        let history = tree.history_of(&names, Timestamp::MIN)?;
        let contents = tree.contents(changes.iter().flat_map(|change| &change.before))?;
        let is_work = |call: &Call| call.purpose != Purpose::Check && call.purpose != Purpose::Undo;
        let rewrite = |change: &FileChange| {
            let before = change.before?;
            let authors = history.authors_of_unsaved(&change.name, call.time, is_work);
            let owner = Owner::of(&change.name, authors)?;
            let earlier = contents.get(&before.id).cloned();
            Some(Self { change: change.clone(), before, earlier, owner })
        };
        Ok(changes.into_iter().filter_map(rewrite).collect())
    }

    /// `shown` is what the check made of the earlier version, and `present` what the real file
    /// holds. Each is `None` if the file is gone.
    pub fn remedy(&self, shown: Option<&[u8]>, present: Option<&[u8]>) -> Remedy {
        let Some(earlier) = self.earlier.as_deref() else { return Remedy::Unknown };
        if shown == Some(earlier) {
            return Remedy::Leave;
        }
        if shown == present {
            return Remedy::PutBack;
        }
        let merged = shown.zip(present).and_then(|(shown, now)| carry_over([shown, earlier], now));
        match merged {
            Some(merged) if Some(&merged[..]) == present => Remedy::Leave,
            Some(merged) => Remedy::Merge(merged),
            None => Remedy::Unknown,
        }
    }

    /// Whether a word that the file held is no longer in it, as happens to none in a new layout.
    pub fn has_lost_text(&self, present: Option<&[u8]>) -> bool {
        let Some(earlier) = &self.earlier else { return true };
        let present = String::from_utf8_lossy(present.unwrap_or_default());
        let left: HashSet<_> = words(&present).collect();
        words(&String::from_utf8_lossy(earlier)).any(|word| !left.contains(word))
    }
}

impl Owner {
    fn of(name: &Name, authors: Authors) -> Option<Self> {
        if authors.person {
            return Some(if authors.include_us() { Self::PersonAndAgent } else { Self::Person });
        }
        // What only checks have written is their own report, unless it is source.
        let may_be_persons = authors.probably_us || is_code(&name.to_string());
        (may_be_persons && !authors.us).then_some(Self::ProbablyAgent)
    }
}

/// A check is free to rewrite its caches and records.
fn is_of_work(change: &FileChange) -> bool {
    let Some(before) = change.before else { return false };
    let path = change.name.to_string();
    let is_handwritten = match before.standing {
        Standing::Edited => true,
        Standing::Untracked => !path.ends_with("cache") && !is_tool_metadata(&path),
        _ => is_code(&path),
    };
    let has_new_content = change.after.is_none_or(|after| after.id != before.id);
    is_handwritten && has_new_content && before.kind == Kind::Regular && change.is_of_unsaved_work()
}
