//! What a check does to some files, shown by running it on their earlier versions in a copy.

use std::fs;
use std::time::{Duration, Instant};

use config::Check;
use process::Ending;
use process::Variables;
use timeline::{Name, Snapshot, Tree};

use crate::scratch::{Experiment, Overlay, TreeCopy};

pub struct Replay<'a> {
    copy: TreeCopy,
    /// Its files are laid out already.
    experiment: Experiment<'a>,
    files: Vec<String>,
}

impl<'a> Replay<'a> {
    /// `files` stood for `{files}`, and `earlier` is what the files of interest held. `None` if a
    /// copy cannot be made, or would not contain the check.
    pub fn prepare(
        tree: &'a Tree,
        variables: &Variables,
        check: &'a Check,
        files: &[String],
        before: &'a Snapshot,
        earlier: &[(&Name, &[u8])],
        time: Duration,
    ) -> Option<Self> {
        let overlay: Vec<_> = earlier
            .iter()
            .map(|(name, content)| Overlay {
                path: tree.path_in_project(&name.path().to_string_lossy()),
                content: Some(content.to_vec()),
            })
            .collect();
        let experiment = Experiment::new(check, before, Instant::now() + time);
        experiment.ensure_self_contained(&tree.project.join(&check.cwd)).ok()?;
        let mut copy = TreeCopy::of(tree, variables).ok()?;
        copy.prepare(&Experiment { overlay: &overlay, ..experiment }).ok()?;
        let project = copy.path(tree.project.strip_prefix(&tree.root).ok()?);
        let mut files = files.to_vec();
        files.retain(|file| project.join(file).exists());
        Some(Self { copy, experiment, files })
    }

    pub fn run(&self) -> Ending {
        self.copy.run(&Experiment { arguments: &self.files, ..self.experiment }).ending
    }

    /// `None` if the file is gone.
    pub fn content(&self, name: &Name) -> Option<Vec<u8>> {
        fs::read(self.copy.path(name.path())).ok()
    }
}
