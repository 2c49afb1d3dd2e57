//! Planning which files go back, and which have to be left.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use state::time::{self, Timestamp};

use super::files;
use super::plan::{FileStep, Plan, Reason};
use crate::file::{File, Id, Kind};
use crate::history::{Entry, net_files};
use crate::location::Location;
use crate::look::outside;
use crate::name::Name;
use crate::objects::Objects;
use crate::record::{FileChange, GitPart};
use crate::store::LARGEST_COPY;
use crate::table::{Finder, Table};
use crate::worth::{self, JOURNALS};

type Steps = BTreeMap<Name, FileStep>;

pub fn add(
    place: &Location,
    table: &Table,
    entries: &[&Entry],
    only: &[Name],
    plan: &mut Plan,
) -> Result<()> {
    let due = without_later_settings(entries);
    let all_changes = || due.iter().copied();
    let mut changes = net_files(all_changes().cloned());
    changes.retain(|change| only.is_empty() || is_asked_for(change, only));
    let objects = Objects::new(place, table.memory.repositories.keys());
    let mut planner = Planner {
        place,
        table,
        only,
        finder: Finder::new(table),
        ended: entries.last().map_or(Timestamp::MIN, |entry| entry.time),
        interrupted: interrupted(all_changes()),
        missing: objects.missing(changes.iter().filter_map(|change| change.before.as_ref()))?,
        moved: HashMap::new(),
    };
    planner.find_moved(&changes);

    // A database and its journals go back together or not at all.
    let mut groups = BTreeMap::<Name, Vec<FileChange>>::new();
    for change in changes {
        groups.entry(worth::database_of(&change.name)).or_default().push(change);
    }
    let mut steps = Steps::new();
    for (main, mut group) in groups {
        group.extend(planner.later_journals(&main, &group));
        let due: Vec<_> = group.iter().filter_map(|change| planner.step(change)).collect();
        if due.is_empty() {
            continue;
        }
        match planner.reason_to_leave(&main, &group, &due) {
            Some(reason) => plan.leave(&main, reason),
            None => steps.extend(due.into_iter().map(|step| (step.name.clone(), step))),
        }
    }
    leave_unmovable(&mut steps, plan);
    planner.remove_obstacles(&mut steps);

    let moving: HashSet<_> = steps.values().filter_map(|step| step.moved_to.clone()).collect();
    let is_too_large = |now: File| {
        now.size > LARGEST_COPY && !now.id.is_of_content() && objects.copy_of(now.id).is_none()
    };
    for step in steps.into_values() {
        let content_stays = step.changes_only_mode() || moving.contains(&step.name);
        if !content_stays && step.now.is_some_and(is_too_large) {
            plan.leave(&step.name, Reason::CannotSave);
        } else {
            plan.files.push(step);
        }
    }
    Ok(())
}

/// What changed in a `.git` after that was made or replaced goes with it.
fn without_later_settings<'a>(entries: &[&'a Entry]) -> Vec<&'a FileChange> {
    let mut replaced = Vec::new();
    let mut changes = Vec::new();
    for entry in entries {
        let wholes = entry.git.iter().filter(|change| change.part == GitPart::Folder);
        replaced.extend(wholes.map(|whole| whole.repository.join(b".git")));
        let is_inside = |name: &Name| replaced.iter().any(|git| name != git && name.is_within(git));
        changes.extend(entry.files.iter().filter(|change| !is_inside(&change.name)));
    }
    changes
}

/// A path brings with it its journals, and the folders above it that went.
fn is_asked_for(change: &FileChange, only: &[Name]) -> bool {
    let is_removed_folder = change.after.is_none() && change.is_of_folder();
    let database = worth::database_of(&change.name);
    only.iter().any(|path| {
        let is_above = is_removed_folder && path.is_within(&change.name);
        is_above || change.name.is_within(path) || database.is_within(path)
    })
}

/// The paths that someone else changed between two of these changes.
fn interrupted<'a>(changes: impl Iterator<Item = &'a FileChange>) -> BTreeSet<&'a Name> {
    let mut last = BTreeMap::new();
    let is_break = |change: &&'a FileChange| {
        let left = last.insert(&change.name, change.after);
        left.is_some_and(|left| !File::is_like(left.as_ref(), change.before.as_ref()))
    };
    changes.filter(is_break).map(|change| &change.name).collect()
}

/// A file cannot move back from a path that is itself left alone.
fn leave_unmovable(steps: &mut Steps, plan: &mut Plan) {
    let is_stuck =
        |step: &&FileStep| step.moved_to.as_ref().is_some_and(|path| !steps.contains_key(path));
    let stuck: Vec<_> = steps.values().filter(is_stuck).map(|step| step.name.clone()).collect();
    for name in stuck {
        steps.remove(&name);
        plan.leave(name, Reason::NoCopy);
    }
}

struct Planner<'a> {
    place: &'a Location,
    table: &'a Table,
    only: &'a [Name],
    finder: Finder<'a>,
    /// When the last of the changes was seen.
    ended: Timestamp,
    interrupted: BTreeSet<&'a Name>,
    /// The content that neither we nor git have.
    missing: HashSet<Id>,
    /// Where some of that stands now.
    moved: HashMap<Id, Name>,
}

impl Planner<'_> {
    /// A file that was never read keeps its id when it is renamed.
    fn find_moved(&mut self, changes: &[FileChange]) {
        for change in changes {
            let Some(after) = change.after.filter(|after| after.kind == Kind::Regular) else {
                continue;
            };
            let is_new_here = change.before.is_none_or(|before| before.id != after.id);
            if is_new_here
                && self.missing.contains(&after.id)
                && self.present(change).is_some_and(|now| now.id == after.id)
            {
                self.moved.insert(after.id, change.name.clone());
            }
        }
    }

    /// What stands where a change was made.
    fn present(&mut self, change: &FileChange) -> Option<File> {
        let name = &change.name;
        if self.finder.covers(name) {
            return self.finder.row(name).map(|row| row.file);
        }
        if files::obstacle(self.place, name).is_some() {
            return None;
        }
        let file = outside::unread(self.place, name)?;
        let known = change.after.or(change.before).map(|file| file.id);
        if known == Some(file.id) {
            return Some(file);
        }
        Some(outside::read(self.place, name, file, known))
    }

    /// A journal from a later time would corrupt the database that comes back, so it has to go. One
    /// that has not changed since before the call belongs to that database.
    fn later_journals(&self, main: &Name, group: &[FileChange]) -> Vec<FileChange> {
        let is_in_group = |name: &Name| group.iter().any(|change| change.name == *name);
        if !worth::is_database(main) || !is_in_group(main) {
            return Vec::new();
        }
        // A live version is listed with all the journals that it had.
        let is_live = group.iter().any(|change| change.live.is_some());
        let is_later = |journal: &Name| {
            let found = self.place.path(journal).symlink_metadata().ok();
            let changed = found.and_then(|found| time::changed(&found));
            changed.is_some_and(|changed| is_live || time::at_latest(changed) >= self.ended)
        };
        let journals = JOURNALS.map(|ending| Name::new([main.bytes(), ending.as_bytes()].concat()));
        let later = journals.into_iter().filter(|name| !is_in_group(name) && is_later(name));
        later.map(|journal| FileChange::new(journal, None, None)).collect()
    }

    /// `None` if the path is as it was before the change.
    fn step(&mut self, change: &FileChange) -> Option<FileStep> {
        let now = self.present(change);
        if File::is_like(now.as_ref(), change.before.as_ref()) {
            return None;
        }
        let mut step = FileStep::new(change.name.clone(), now, change.before);
        step.changed_since = !File::is_like(now.as_ref(), change.after.as_ref())
            || self.interrupted.contains(&change.name);
        step.as_of = change.live.filter(|time| *time != Timestamp::UNIX_EPOCH);
        if now.is_none() && files::obstacle(self.place, &change.name).is_none() {
            step.moved_to = change.before.and_then(|before| self.moved.remove(&before.id));
        }
        Some(step)
    }

    fn reason_to_leave(
        &self,
        main: &Name,
        group: &[FileChange],
        due: &[FileStep],
    ) -> Option<Reason> {
        let is_live =
            self.table.memory.is_live(main) || group.iter().any(|change| change.live.is_some());
        let was_lost = group.iter().any(|change| change.name == *main && change.empties());
        let is_named = self.only.iter().any(|path| main.is_within(path));
        if is_live && !was_lost && !is_named {
            return Some(Reason::Live);
        }
        let needs_copy = |step: &&FileStep| step.moved_to.is_none() && !step.changes_only_mode();
        let mut needed = due.iter().filter(needs_copy).filter_map(|step| step.to);
        if needed.any(|file| self.missing.contains(&file.id)) {
            return Some(Reason::NoCopy);
        }
        let may_be_open = is_live || worth::is_database(main);
        (may_be_open && process::is_open(&self.place.path(main))).then_some(Reason::Open)
    }

    /// Adds a step for each file that has since taken the place of a folder that is needed.
    fn remove_obstacles(&mut self, steps: &mut Steps) {
        let coming = steps.values().filter(|step| step.to.is_some());
        let obstacles: BTreeSet<_> =
            coming.filter_map(|step| files::obstacle(self.place, &step.name)).collect();
        for name in obstacles {
            let now = self.present(&FileChange::new(name.clone(), None, None));
            let removal =
                FileStep { changed_since: true, ..FileStep::new(name.clone(), now, None) };
            steps.entry(name).or_insert(removal);
        }
    }
}
