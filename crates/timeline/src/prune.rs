//! Keeping the store within its age and its size.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use state::time::{DAY, Timestamp};

use crate::file::File;
use crate::location::Location;
use crate::look::Look;
use crate::name::Name;
use crate::record::{FileChange, GitPart, KEPT_FOR};
use crate::table::Keeping;
use crate::worth::Worth;
use crate::{checkpoints, kept, mirror};

/// All copies of one tree together.
pub(crate) const STORE_CAP: u64 = 1 << 30;
const MAX_TREES: usize = 200;
const EVERY: Duration = Duration::from_secs(60 * 60);
const AFTER_BYTES: u64 = 100 << 20;

/// Why a copy is kept. Under the size cap the least goes first, and of equals the oldest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Replaceable,
    EarlierVersion,
    /// A turn, a task or a run is judged against it.
    Snapshot,
    /// Its file went, and only seemed to live on elsewhere, as in an archive.
    Removed,
    /// The only copy of something that was destroyed.
    Destroyed,
    /// A file holds it now. These never go.
    Present,
}

/// Best effort: what fails now is tried again within the hour.
pub(crate) fn now_and_then(look: &mut Look, place: &Location) {
    let Some(age) = place.home.age("pruned") else {
        let _ = place.home.write("pruned", "");
        return sweep_trees(place);
    };
    if age > EVERY || look.table.calls.bytes_added > AFTER_BYTES {
        look.table.calls.bytes_added = 0;
        let _ = place.home.write("pruned", "").and_then(|()| within(look, place, STORE_CAP));
        sweep_trees(place);
    }
}

fn sweep_trees(place: &Location) {
    place.state.folder("trees").prune(90 * DAY, MAX_TREES);
    place.state.folder("roots").prune(Duration::MAX, 10 * MAX_TREES);
}

/// A record that cannot be read, such as a newer release's, stops the sweep: its copies must stay.
pub(crate) fn within(look: &Look, place: &Location, cap: u64) -> Result<()> {
    let log = place.log();
    log.0.prune(KEPT_FOR, usize::MAX);
    place.home.folder(checkpoints::FOLDER).prune(KEPT_FOR, 500);
    place.home.folder("commits").prune(14 * DAY, 100);

    let mut needs = Needs::default();
    let mut mirrors: Vec<_> = look
        .table
        .memory
        .repositories
        .values()
        .filter_map(|known| known.identity.clone())
        .chain([mirror::SHARED.to_owned()])
        .collect();
    for day in log.days() {
        for record in log.of_day(&day)? {
            record.files.iter().for_each(|change| needs.add_change(change, record.time));
            for change in record.git {
                for value in change.before.into_iter().chain(change.after) {
                    match (&change.part, value.split_once(' ')) {
                        (GitPart::Staged(_), Some((_, id))) => {
                            needs.add(id.into(), Need::EarlierVersion, record.time)
                        }
                        (GitPart::Folder, _) => mirrors.push(value),
                        _ => {}
                    }
                }
            }
        }
    }
    for entry in checkpoints::entries(place)? {
        entry.files.iter().for_each(|change| needs.add_change(change, entry.time));
    }
    for (id, time) in kept::prune(place)? {
        needs.add(id, Need::Snapshot, time);
    }
    let rows = look.table.folders().flat_map(|(_, folder)| folder.rows());
    let present = rows.filter(|(_, row)| row.keeping == Keeping::Kept).map(|(_, row)| row.file);
    let of_open_calls = look.table.calls.open.iter().flat_map(|open| open.outside.values());
    let repositories = look.table.memory.repositories.values();
    let settings = repositories.flat_map(|known| known.settings.values());
    let present = present.chain(settings.map(|setting| setting.file));
    for file in present.chain(of_open_calls.chain(look.table.memory.live_files()).copied()) {
        needs.add(file.id.to_string(), Need::Present, Timestamp::MAX);
    }

    let all_mirrors = mirror::all(place);
    for name in all_mirrors.list().iter().filter(|name| !mirrors.contains(name)) {
        all_mirrors.remove(name)?;
    }
    for name in all_mirrors.list() {
        mirror::pruned(place, &name).prune(KEPT_FOR, usize::MAX);
    }
    crate::rescue::departed(place).prune(KEPT_FOR, usize::MAX);
    needs.evict(place, cap)
}

#[derive(Default)]
struct Needs(HashMap<String, (Need, Timestamp)>);

impl Needs {
    fn add(&mut self, id: String, need: Need, time: Timestamp) {
        let known = self.0.entry(id).or_insert((need, time));
        *known = (need, time).max(*known);
    }

    fn add_change(&mut self, change: &FileChange, time: Timestamp) {
        let need = |name: &Name, file: &File| match Worth::of(name, file.standing) {
            Worth::Replaceable | Worth::Nothing => Need::Replaceable,
            _ => Need::EarlierVersion,
        };
        if let Some(before) = &change.before {
            let need = if change.lost {
                Need::Destroyed
            } else if change.empties() && change.is_of_unsaved_work() {
                Need::Removed
            } else {
                need(&change.name, before)
            };
            self.add(before.id.to_string(), need, time);
        }
        if let Some(after) = &change.after {
            self.add(after.id.to_string(), need(&change.name, after), time);
        }
    }

    fn evict(&self, place: &Location, cap: u64) -> Result<()> {
        let store = &place.store;
        let mut copies: Vec<_> =
            store.0.list().into_iter().map(|id| (self.0.get(&id), id)).collect();
        copies.sort_by(|one, other| other.cmp(one));
        let mut total = 0;
        let mut present = 0;
        for (need, id) in copies {
            // A clone shares its blocks, so it counts as no more than the largest copy.
            let size = store.size(&id).min(crate::store::LARGEST_COPY);
            let is_kept = match need {
                Some((Need::Present, _)) => {
                    present += size;
                    true
                }
                // The copies of files that are still there must not crowd these out.
                Some((Need::Destroyed | Need::Removed, _)) => total - present + size <= cap,
                Some(_) => total + size <= cap,
                // A staged version, or a late copy under its full id, is in no record yet.
                None => store.0.age(&id).is_some_and(|age| age < EVERY) && total + size <= cap,
            };
            if is_kept {
                total += size;
            } else {
                store.0.remove(&id)?;
            }
        }
        store.0.remove_unfinished();
        place.home.remove_unfinished();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use state::State;

    use super::*;
    use crate::look::Scope;

    /// Each version is ten bytes, and a look follows each write. An empty one is a removal.
    fn copies_under(cap: u64, versions: &[(&str, &str)]) -> Vec<String> {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs_err::create_dir(&root).unwrap();
        let state = State::new(scratch.path(), "state", &Default::default());
        let place = Location::find(root.clone(), root.clone(), &state);
        let mut look = Look::open(&place);
        look.take(Scope::Everything, None).unwrap();
        for (name, content) in versions {
            match *content {
                "" => fs_err::remove_file(root.join(name)).unwrap(),
                _ => fs_err::write(root.join(name), format!("{content:10}")).unwrap(),
            }
            look.take(Scope::Everything, None).unwrap();
        }
        within(&look, &place, cap).unwrap();
        let text = |id: &String| String::from_utf8(place.store.get(id).unwrap()).unwrap();
        let mut copies: Vec<_> =
            place.store.0.list().iter().map(|id| text(id).trim().to_owned()).collect();
        copies.sort();
        copies
    }

    #[test]
    fn the_only_copy_of_something_destroyed_goes_last() {
        let versions =
            [("a", "destroyed"), ("a", ""), ("b", "first"), ("b", "second"), ("b", "present")];
        assert_eq!(copies_under(40, &versions), ["destroyed", "first", "present", "second"]);
        assert_eq!(copies_under(30, &versions), ["destroyed", "present", "second"]);
        assert_eq!(copies_under(10, &versions), ["destroyed", "present"]);
        assert_eq!(copies_under(0, &versions), ["present"]);
    }

    #[test]
    fn a_removal_that_drew_no_word_outlasts_earlier_versions() {
        let versions = [("a.lock", "removed"), ("a.lock", ""), ("b", "first"), ("b", "present")];
        assert_eq!(copies_under(20, &versions), ["present", "removed"]);
    }
}
