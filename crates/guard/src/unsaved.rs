//! A file that exists nowhere else, and how to say so.

use std::collections::BTreeMap;
use std::path::PathBuf;

use effects::{Kind, Places};

#[derive(Clone, Debug)]
pub struct UnsavedFile {
    pub path: PathBuf,
    pub kind: Kind,
}

/// As in "uncommitted edits in a and b and the untracked c". `None` if there is no file.
pub fn describe(files: &[&UnsavedFile], places: &Places) -> Option<String> {
    if files.is_empty() {
        return None;
    }
    let mut groups: BTreeMap<Kind, Vec<String>> = BTreeMap::new();
    for file in files {
        let kind = match file.kind {
            Kind::Staged => Kind::Edited,
            Kind::UntrackedInFolder => Kind::Untracked,
            kind => kind,
        };
        let path = if kind == Kind::History {
            file.path.ancestors().find(|above| above.ends_with(".git")).unwrap_or(&file.path)
        } else {
            &file.path
        };
        groups.entry(kind).or_default().push(places.show(path));
    }
    let phrases = groups.into_iter().map(|(kind, mut paths)| {
        paths.sort();
        paths.dedup();
        let paths = text::listing(&paths, 3);
        match kind {
            Kind::Edited | Kind::Staged => format!("uncommitted edits in {paths}"),
            Kind::Untracked | Kind::UntrackedInFolder => format!("the untracked {paths}"),
            Kind::Resolved => format!("the conflict that was resolved by hand in {paths}"),
            Kind::Ignored => format!("the ignored {paths}"),
            Kind::Nested => format!("unsaved work in {paths}"),
            Kind::Precious => format!("the precious {paths}"),
            Kind::History => format!("the git history in {paths}"),
            Kind::Outside => format!("{paths}, outside the project"),
        }
    });
    Some(text::listing(&phrases.collect::<Vec<_>>(), 8))
}
