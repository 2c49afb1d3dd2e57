//! Carrying out a plan, as a call of our own with a look before and after it.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::plan::{FileStep, GitStep, Plan, Reason};
use super::{files, refs};
use crate::call::{Call, Reach};
use crate::location::Location;
use crate::look::Look;
use crate::objects::Objects;
use crate::record::GitPart;
use crate::table::Table;
use crate::{calls, coverage};

/// Afterwards the plan holds what was done, and what was left.
pub fn carry_out(place: &Location, call: &Call, plan: &mut Plan) -> Result<()> {
    let named = plan.files.iter().map(|step| place.path(&step.name)).collect();
    calls::open(place, call, &Reach { named, anywhere: !plan.git.is_empty(), ..Reach::default() })
        .context("what would be overwritten cannot be saved")?;
    let done = apply(place, call, plan).context("the undo stopped part of the way");
    // The files are back by now, whether or not the log can say so yet.
    place.home.notices().on_error(calls::close_own(place, call));
    done
}

fn apply(place: &Location, call: &Call, plan: &mut Plan) -> Result<()> {
    let look = Look::open(place);
    let objects = Objects::new(place, look.table.memory.repositories.keys());
    leave_unsaved(place, &look.table, call, plan);
    drop(look);

    let is_whole = |step: &GitStep| step.part == GitPart::Folder;
    let (wholes, parts): (Vec<_>, Vec<_>) =
        std::mem::take(&mut plan.git).into_iter().partition(is_whole);
    // A `.git` must go before its folder can. A submodule's is found by a file that must be back.
    for step in wholes.iter().filter(|step| step.before.is_none()) {
        note(plan, std::slice::from_ref(step), refs::put_back_folder(place, step));
    }
    let is_in_a_whole = |step: &FileStep| {
        let folder = step.name.split().0;
        wholes.iter().any(|whole| folder.is_within(&whole.repository.join(b".git")))
    };
    let (settings, others): (Vec<_>, Vec<_>) = plan.files.iter().cloned().partition(is_in_a_whole);
    let mut failures = files::put_back(place, &objects, &others)?;
    for step in wholes.iter().filter(|step| step.before.is_some()) {
        note(plan, std::slice::from_ref(step), refs::put_back_folder(place, step));
    }
    failures.extend(files::put_back(place, &objects, &settings)?);
    plan.files.retain(|step| !failures.contains_key(&step.name));
    for (name, why) in failures {
        plan.leave(name, Reason::Failed(why));
    }
    for steps in parts.chunk_by(|one, other| one.repository == other.repository) {
        note(plan, steps, refs::put_back(place, &steps[0].repository, steps));
    }
    let links = plan.files.iter().filter(|step| step.name.last_part() == b".git");
    for top in links.map(|link| link.name.split().0) {
        if git::is_linked_worktree(&place.path(&top)) {
            place.home.notices().on_error(refs::refill_worktree(place, &top));
        }
    }
    Ok(())
}

/// Nothing is replaced that the look before the undo failed to copy.
fn leave_unsaved(place: &Location, table: &Table, call: &Call, plan: &mut Plan) {
    let moving: HashSet<_> = plan.files.iter().filter_map(|step| step.moved_to.as_ref()).collect();
    let replaces_content = |step: &&FileStep| {
        let content_stays = step.changes_only_mode() || moving.contains(&step.name);
        !content_stays && step.now.is_some_and(|now| !now.is_folder())
    };
    let replaced = plan.files.iter().filter(replaces_content).map(|step| &step.name);
    let unsaved = coverage::unkept(place, table, &call.id, replaced);
    let left: Vec<_> = plan.files.extract_if(.., |step| unsaved.contains(&step.name)).collect();
    for step in left {
        plan.leave(step.name, Reason::CannotSave);
    }
}

fn note(plan: &mut Plan, steps: &[GitStep], result: Result<()>) {
    for step in steps {
        match &result {
            Ok(()) => plan.git.push(step.clone()),
            Err(error) => plan.leave(step, Reason::Failed(format!("{error:#}"))),
        }
    }
}
