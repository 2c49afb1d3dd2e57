//! What taking some changes back would do, and doing it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use state::time::Timestamp;

use super::{files, refs};
use crate::call::{Call, Reach};
use crate::file::File;
use crate::history::{Entry, net_files, net_git};
use crate::location::Location;
use crate::look::{Look, Scope, outside};
use crate::name::Name;
use crate::objects::Objects;
use crate::record::{FileChange, GitChange, GitPart};
use crate::table::{Finder, Table};
use crate::worth::{self, JOURNALS};
use crate::{calls, mirror};

#[derive(Debug, Default)]
pub struct Plan {
    /// Sorted by name.
    pub files: Vec<FileStep>,
    pub git: Vec<GitStep>,
    pub left: Vec<LeftAlone>,
}

#[derive(Clone, Debug)]
pub struct FileStep {
    pub name: Name,
    pub now: Option<File>,
    pub to: Option<File>,
    /// What stands there is not what the call left. It is saved first, like all that is replaced.
    pub changed_since: bool,
    /// For a live file, the time that the version is from.
    pub as_of: Option<Timestamp>,
}

/// `after` is how it is now, and `before` how it will be.
pub type GitStep = GitChange;

#[derive(Clone, Debug)]
pub struct LeftAlone {
    /// A path, or words such as "the branch spike".
    pub what: String,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It was too large to copy, or the copy has been pruned.
    NoCopy,
    /// What stands there now cannot be saved first.
    CannotSave,
    /// It changes by itself, and was neither lost nor named.
    Live,
    Open,
    /// A ref has moved on. This is the commit that it was at.
    MovedOn(String),
    Failed(String),
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.git.is_empty()
    }

    fn leave(&mut self, what: impl ToString, reason: Reason) {
        self.left.push(LeftAlone { what: what.to_string(), reason });
    }
}

/// For `entries`, oldest first, as a whole. With `only`, just the files at and below those paths.
pub fn plan(place: &Location, entries: &[&Entry], only: &[Name]) -> Result<Plan> {
    let mut look = Look::open(place);
    look.take(Scope::Everything, None)?;
    place.home.notices().on_error(look.save());
    let table = &look.table;
    let is_named = |name: &Name| only.iter().any(|path| name.is_within(path));

    let all_files = || entries.iter().flat_map(|entry| &entry.files);
    let mut changes =
        if let [entry] = entries { entry.files.clone() } else { net_files(all_files().cloned()) };
    let is_above = |change: &FileChange| {
        change.after.is_none()
            && change.is_of_folder()
            && only.iter().any(|path| path.is_within(&change.name))
    };
    changes.retain(|change| {
        only.is_empty()
            || is_named(&worth::database_of(&change.name))
            || is_named(&change.name)
            || is_above(change)
    });
    let mut plan = Plan::default();
    plan_files(place, table, changes, &interrupted(all_files()), &is_named, &mut plan)?;

    let mut git = net_git(entries.iter().flat_map(|entry| &entry.git).cloned());
    git.retain(|change| match &change.part {
        _ if only.is_empty() => true,
        GitPart::Staged(name) => is_named(name),
        GitPart::Folder => is_named(&change.repository.join(b".git")),
        _ => false,
    });
    plan_git(place, table, git, &mut plan)?;
    Ok(plan)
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

/// What stands where a change was made.
fn present(place: &Location, finder: &mut Finder, change: &FileChange) -> Option<File> {
    if finder.covers(&change.name) {
        return finder.row(&change.name).map(|row| row.file);
    }
    if files::obstacle(place, &change.name).is_some() {
        return None;
    }
    let file = outside::unread(place, &change.name)?;
    let known = change.after.or(change.before).map(|file| file.id);
    Some(if known == Some(file.id) {
        file
    } else {
        outside::read(place, &change.name, file, known)
    })
}

fn plan_files(
    place: &Location,
    table: &Table,
    changes: Vec<FileChange>,
    interrupted: &BTreeSet<&Name>,
    is_named: &impl Fn(&Name) -> bool,
    plan: &mut Plan,
) -> Result<()> {
    let objects = Objects::new(place, table.memory.repositories.keys());
    let missing = objects.missing(changes.iter().filter_map(|change| change.before.as_ref()))?;
    let mut finder = Finder::new(table);
    // A database and its journals go back together or not at all.
    let mut groups = BTreeMap::<Name, Vec<FileChange>>::new();
    for change in changes {
        groups.entry(worth::database_of(&change.name)).or_default().push(change);
    }
    let mut steps = BTreeMap::new();
    for (main, mut group) in groups {
        if worth::is_database(&main) && group.iter().any(|change| change.name == main) {
            // A journal from a later time would corrupt the database that comes back.
            for ending in JOURNALS {
                let journal = Name::new([main.bytes(), ending.as_bytes()].concat());
                if group.iter().all(|change| change.name != journal) {
                    group.push(FileChange::new(journal, None, None));
                }
            }
        }
        let mut due = Vec::new();
        for change in &group {
            let now = present(place, &mut finder, change);
            if !File::is_like(now.as_ref(), change.before.as_ref()) {
                let changed_since = !File::is_like(now.as_ref(), change.after.as_ref())
                    || interrupted.contains(&change.name);
                let as_of = change.live.filter(|time| *time != Timestamp::UNIX_EPOCH);
                due.push(FileStep {
                    name: change.name.clone(),
                    now,
                    to: change.before,
                    changed_since,
                    as_of,
                });
            }
        }
        if due.is_empty() {
            continue;
        }
        let is_live =
            table.memory.is_live(&main) || group.iter().any(|change| change.live.is_some());
        let was_lost = group.iter().any(|change| change.name == main && change.empties());
        let is_open = || process::is_open(&place.path(&main));
        if is_live && !was_lost && !is_named(&main) {
            plan.leave(&main, Reason::Live);
        } else if due.iter().filter_map(|step| step.to).any(|file| missing.contains(&file.id)) {
            plan.leave(&main, Reason::NoCopy);
        } else if (is_live || worth::is_database(&main)) && is_open() {
            plan.leave(&main, Reason::Open);
        } else {
            steps.extend(due.into_iter().map(|step| (step.name.clone(), step)));
        }
    }
    let coming = steps.values().filter(|step| step.to.is_some());
    let obstacles: BTreeSet<_> =
        coming.filter_map(|step| files::obstacle(place, &step.name)).collect();
    for name in obstacles {
        let now = present(place, &mut finder, &FileChange::new(name.clone(), None, None));
        steps.entry(name.clone()).or_insert(FileStep {
            name,
            now,
            to: None,
            changed_since: true,
            as_of: None,
        });
    }
    for step in steps.into_values() {
        let is_too_large = |now: File| {
            now.size > crate::store::LARGEST_COPY
                && objects.copy_of(now.id).is_none()
                && !now.id.is_of_content()
        };
        if step.now.is_some_and(is_too_large) {
            plan.leave(&step.name, Reason::CannotSave);
        } else {
            plan.files.push(step);
        }
    }
    Ok(())
}

fn plan_git(
    place: &Location,
    table: &Table,
    changes: Vec<GitChange>,
    plan: &mut Plan,
) -> Result<()> {
    for changes in changes.chunk_by(|one, other| one.repository == other.repository) {
        let top = &changes[0].repository;
        let identity = table.memory.repositories.get(top).and_then(|known| known.identity.clone());
        if let Some(whole) = changes.iter().find(|change| change.part == GitPart::Folder) {
            let is_mirrored = |identity: &Option<String>| {
                identity.as_ref().is_none_or(|identity| mirror::find(place, identity).is_some())
            };
            if !is_mirrored(&whole.before) {
                plan.leave(whole, Reason::NoCopy);
            } else if !is_mirrored(&identity) {
                plan.leave(whole, Reason::CannotSave);
            } else if identity != whole.before {
                plan.git.push(GitChange { after: identity, ..whole.clone() });
            }
            continue;
        }
        let git = place.git_at(top)?;
        let Ok(refs) = git.refs() else {
            changes.iter().for_each(|change| plan.leave(change, Reason::NoCopy));
            continue;
        };
        let needed: Vec<_> =
            changes.iter().filter_map(refs::needed_object).map(str::to_owned).collect();
        let sizes = git.object_sizes(&needed)?;
        let is_pruned = |id: &str| {
            needed.iter().zip(&sizes).any(|(needed, size)| needed == id && size.is_none())
        };
        for change in changes {
            let is_staged = matches!(change.part, GitPart::Staged(_));
            let now =
                if is_staged { change.after.clone() } else { refs::value(&refs, &change.part) };
            if now == change.before {
                continue;
            }
            if refs::needed_object(change).is_some_and(is_pruned) {
                plan.leave(change, Reason::NoCopy);
            } else if now == change.after {
                plan.git.push(change.clone());
            } else if let Some(before) = &change.before {
                plan.leave(change, Reason::MovedOn(before.clone()));
            }
        }
        // A branch that the call switched to stays if it stays checked out.
        let moves_head =
            |change: &GitChange| change.repository == *top && change.part == GitPart::Head;
        if changes.iter().any(moves_head) && !plan.git.iter().any(moves_head) {
            let checked_out = refs.head.map(GitPart::Ref);
            plan.git.retain(|step| {
                step.repository != *top
                    || step.before.is_some()
                    || Some(&step.part) != checked_out.as_ref()
            });
        }
    }
    Ok(())
}

/// Afterwards the plan holds what was done, and what was left.
pub fn carry_out(place: &Location, call: &Call, plan: &mut Plan) -> Result<()> {
    let named = plan.files.iter().map(|step| place.path(&step.name)).collect();
    calls::open(place, call, &Reach { named, anywhere: !plan.git.is_empty(), has_run: false })?;
    let done = apply(place, call, plan);
    calls::close_own(place, call)?;
    done
}

fn apply(place: &Location, call: &Call, plan: &mut Plan) -> Result<()> {
    let look = Look::open(place);
    let objects = Objects::new(place, look.table.memory.repositories.keys());
    let unsaved = calls::unkept(
        place,
        &look.table,
        &call.id,
        plan.files
            .iter()
            .filter(|step| step.now.is_some_and(|now| !now.is_folder()))
            .map(|step| &step.name),
    );
    drop(look);
    for step in plan.files.extract_if(.., |step| unsaved.contains(&step.name)).collect::<Vec<_>>() {
        plan.leave(&step.name, Reason::CannotSave);
    }
    let mut failed = Vec::new();
    // A `.git` that is to go must go before its folder can.
    for step in plan.git.iter().filter(|step| step.part == GitPart::Folder && step.before.is_none())
    {
        failed.extend(
            refs::put_back_folder(place, step)
                .err()
                .map(|error| (step.clone(), format!("{error:#}"))),
        );
    }
    let wanted: Vec<_> = plan.files.iter().map(|step| (&step.name, step.to)).collect();
    let failures: BTreeMap<_, _> = files::put_back(place, &objects, &wanted)?.into_iter().collect();
    plan.files.retain(|step| !failures.contains_key(&step.name));
    failures.into_iter().for_each(|(name, why)| plan.leave(name, Reason::Failed(why)));
    for steps in plan.git.chunk_by(|one, other| one.repository == other.repository) {
        let done = match &steps[0] {
            GitChange { part: GitPart::Folder, before: None, .. } => continue,
            GitChange { part: GitPart::Folder, .. } => refs::put_back_folder(place, &steps[0]),
            first => refs::put_back(place, &first.repository, &Vec::from_iter(steps)),
        };
        if let Err(error) = done {
            failed.extend(steps.iter().map(|step| (step.clone(), format!("{error:#}"))));
        }
    }
    for (step, why) in failed {
        plan.git.retain(|other| *other != step);
        plan.leave(step, Reason::Failed(why));
    }
    Ok(())
}
