//! A file that exists nowhere else, and how to say so.

use std::collections::BTreeMap;
use std::path::PathBuf;

use effects::Kind;

use crate::Case;

#[derive(Clone, Debug)]
pub struct UnsavedFile {
    pub path: PathBuf,
    pub kind: Kind,
    /// Git's id of the committed content.
    pub committed: Option<String>,
}

impl Case<'_> {
    /// "uncommitted edits in a and b and the untracked c"
    pub(crate) fn describe(&self, stakes: &[&UnsavedFile]) -> Option<String> {
        let mut groups: BTreeMap<Kind, Vec<String>> = BTreeMap::new();
        for stake in stakes {
            let kind = match stake.kind {
                Kind::Staged => Kind::Edited,
                Kind::UntrackedInFolder => Kind::Untracked,
                kind => kind,
            };
            let path = if kind == Kind::History {
                stake.path.ancestors().find(|above| above.ends_with(".git")).unwrap_or(&stake.path)
            } else {
                &stake.path
            };
            groups.entry(kind).or_default().push(self.places.show(path));
        }
        let phrases = groups.into_iter().map(|(kind, mut paths)| {
            paths.sort();
            paths.dedup();
            let paths = text::listing(&paths, 3);
            match kind {
                Kind::Edited | Kind::Staged => format!("uncommitted edits in {paths}"),
                Kind::Untracked | Kind::UntrackedInFolder => format!("the untracked {paths}"),
                Kind::Ignored => format!("the ignored {paths}"),
                Kind::Nested => format!("unsaved work in {paths}"),
                Kind::Precious => format!("the precious {paths}"),
                Kind::History => format!("the git history in {paths}"),
                Kind::Outside => format!("{paths}, outside the project"),
            }
        });
        Some(text::listing(&phrases.collect::<Vec<_>>(), 8)).filter(|_| !stakes.is_empty())
    }
}
