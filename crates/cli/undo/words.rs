//! How changes are named to a person.

use effects::Places;
use timeline::{Entry, FileChange, GitChange, GitPart, Name, Tree};

pub struct Words<'a> {
    pub tree: &'a Tree,
    pub places: &'a Places,
}

impl Words<'_> {
    pub fn path(&self, name: &Name) -> String {
        text::on_one_line(&self.places.show(&self.tree.path(name)))
    }

    /// The files, then what changed in git. Folders and staged versions are named only where
    /// nothing else is, since they mostly just go along.
    pub fn changes<'a>(
        &self,
        files: impl Iterator<Item = (&'a Name, bool)>,
        git: impl Iterator<Item = &'a GitChange>,
    ) -> Vec<String> {
        let (folders, files): (Vec<_>, Vec<_>) = files.partition(|(_, is_folder)| *is_folder);
        let (staged, git): (Vec<_>, Vec<_>) =
            git.partition(|change| matches!(change.part, GitPart::Staged(_)));
        let named = |files: &[(&Name, bool)], git: &[&GitChange]| -> Vec<String> {
            let paths = files.iter().map(|(name, _)| self.path(name));
            paths.chain(git.iter().map(|change| text::on_one_line(&change.to_string()))).collect()
        };
        if files.is_empty() && git.is_empty() {
            named(&folders, &staged)
        } else {
            named(&files, &git)
        }
    }

    /// All that the entry changed, or only its losses, or only the rest.
    pub fn of_entry(&self, entry: &Entry, is_wanted: impl Fn(bool) -> bool) -> Vec<String> {
        // A live file changes during every call, so it is named only where nothing else is.
        let has_others = entry.files.iter().any(|change| change.live.is_none());
        let is_shown = |change: &&FileChange| {
            let is_noise = has_others && change.live.is_some() && !change.lost;
            is_wanted(change.lost) && !change.is_void() && !is_noise
        };
        let files =
            entry.files.iter().filter(is_shown).map(|change| (&change.name, change.is_of_folder()));
        self.changes(files, entry.git.iter().filter(|change| is_wanted(change.lost)))
    }
}

pub fn label(entry: &Entry) -> &str {
    entry.call.as_ref().map_or("your own changes", |call| &call.label)
}
