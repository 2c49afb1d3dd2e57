//! The files that a script copies, moves or has git keep.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use shell::Command;

use crate::disk::Disk;
use crate::effect::{Effect, GitAction, GitEffect};
use crate::kind::Kind;
use crate::search::Search;
use crate::target::Target;

/// Any more are not credited, which keeps the cost of a question bounded.
const MAX_BACKUPS: usize = 1_000;
/// Moved files that one deletion is traced back to.
const MAX_ORIGINALS: usize = 64;

#[derive(Default)]
pub struct Backups {
    copies: Vec<Copied>,
    /// What went into a commit, a stash or a patch, with the id of the command.
    saves: Vec<(usize, Search)>,
    /// The ids of the commands that apply a stash, in order.
    unstashes: Vec<usize>,
    deleted: BTreeSet<PathBuf>,
}

struct Copied {
    by: usize,
    from: PathBuf,
    to: PathBuf,
    moves: bool,
}

impl Backups {
    pub(crate) fn apply(&mut self, by: usize, effect: &Effect) {
        let has_room = self.copies.len() + self.saves.len() < MAX_BACKUPS;
        match effect {
            Effect::Copy { from, to, moves } if has_room => {
                self.copies.push(Copied { by, from: from.clone(), to: to.clone(), moves: *moves });
            }
            Effect::Save(target) if has_room => {
                self.saves.extend(target.search().map(|search| (by, search.clone())));
            }
            Effect::Git(GitEffect { action: GitAction::Unstash, .. }) => self.unstashes.push(by),
            Effect::Delete(Target::Path(path)) => _ = self.deleted.insert(path.clone()),
            _ => {}
        }
    }

    /// Whether `file` is somewhere safe when `command` starts. A copy that the script deletes at
    /// any point is not safe, and applying a stash brings back changes that no earlier backup
    /// holds.
    pub fn hold(&self, file: &Path, kind: Kind, command: &Command, disk: &dyn Disk) -> bool {
        let unstashes = &self.unstashes[..self.unstashes.partition_point(|id| *id < command.id)];
        let credited = unstashes.last().copied().unwrap_or(0)..command.id;
        let lasts = |copy: &Copied| !copy.to.ancestors().any(|above| self.deleted.contains(above));
        let mut copies = self.copies.iter().filter(|copy| credited.contains(&copy.by));
        let mut saves = self.saves.iter().filter(|(by, _)| credited.contains(by));
        copies.any(|copy| file.starts_with(&copy.from) && lasts(copy))
            || saves.any(|(_, search)| search.finds(file, kind, disk))
    }

    /// What has been copied or moved to exactly `path` when `command` starts.
    pub fn sources_of(&self, path: &Path, command: &Command) -> impl Iterator<Item = &Path> {
        let earlier = self.copies.iter().filter(move |copy| copy.by < command.id);
        earlier.filter(move |copy| copy.to == path).map(|copy| copy.from.as_path())
    }

    /// What has been moved to `path` or below it.
    pub(crate) fn moved_into(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let moves = self.copies.iter().filter(move |copy| copy.moves && copy.to.starts_with(path));
        moves.map(|copy| copy.from.as_path()).take(MAX_ORIGINALS)
    }
}
