//! A task's red and its proof, in its worktree.

use anyhow::{Result, bail};
use config::test_code;
use done::Gate;
use routines::{Cause, Corrections, Disproof};

use super::checkout::CONFLICT_MARK;
use super::commits::Changes;
use super::in_hand::TaskInHand;
use crate::pins::Verifier;
use crate::prepare::SetUpFailed;
use crate::proof::{self, NotRed};
use crate::task::Red;
use crate::worktree::Worktree;

/// Runs the verifier on the task's tests and none of its other work.
pub fn try_red(work: &mut TaskInHand) -> Result<Result<Red, NotRed>> {
    if !work.checkout()?.earlier_work.is_empty() {
        return red_on_old_code(work);
    }
    work.worktree.remove_ignored_but(&work.saved.ignored)?;
    let gate = work.gate()?;
    let red = work.worktree.watching_main("the verifier", || proof::try_red(&gate, &work.task));
    work.accept_ignored()?;
    red
}

/// In a second worktree, so that the work is never out of its own.
fn red_on_old_code(work: &TaskInHand) -> Result<Result<Red, NotRed>> {
    let old = Worktree::named(&work.board.project, &format!("{}-old", work.worktree.name))?;
    old.prepare(&work.checkout()?.base)?;
    let gate = work.gate()?;
    let verifier = Verifier::read(&gate, &work.task);
    let judges = verifier.judges();
    for change in Changes::of(work, &[])?.iter() {
        let path = &change.path;
        let from = work.worktree.project.root.join(path);
        let to = old.project.root.join(path);
        if verifier.is_test(path) || judges.contains(path) {
            old.copy_in(&from, &to)?;
        } else if let Ok(Some(new)) = text::read(&from)
            && !test_code::split(path, &new).tests.is_empty()
            && let Some(code) = text::read(&to)?
        {
            fs_err::write(&to, done::experiment::spliced(path, &code, &new))?;
        }
    }
    let old_gate = Gate::open(&old.project)?;
    let tried = old.watching_main("the verifier", || proof::try_red(&old_gate, &work.task));
    old.vacate()?;
    Ok(tried?.map(|red| pinned_as_they_are(&verifier, red)))
}

/// For pins that held, in files that now have other tasks' changes too.
pub fn renew_pins(work: &mut TaskInHand) -> Result<()> {
    let Some(red) = work.task.red.clone() else { return Ok(()) };
    let red = pinned_as_they_are(&Verifier::read(&work.gate()?, &work.task), red);
    work.set_red(red)
}

fn pinned_as_they_are(verifier: &Verifier, mut red: Red) -> Red {
    for pin in &mut red.pins {
        if let Some(renewed) = verifier.renewed(pin.clone()) {
            *pin = renewed;
        }
    }
    red.support = red.support.into_iter().map(|pin| verifier.as_it_is(pin.path)).collect();
    red
}

/// The pinned files that are no longer as they were.
pub fn loosened(work: &TaskInHand) -> Result<Vec<String>> {
    let Some(red) = &work.task.red else { return Ok(Vec::new()) };
    Ok(Verifier::read(&work.gate()?, &work.task).loosened(red))
}

/// Pins the `changed` files anew, if the verifier still fails without the work.
pub fn repin(work: &mut TaskInHand, changed: &[String]) -> Result<Result<(), NotRed>> {
    let red = match red_on_old_code(work)? {
        Ok(red) => red,
        Err(not_red) => return Ok(Err(not_red)),
    };
    let note = format!("red again, after changes to {}", text::listing(changed, 5));
    work.saved.notes.push(("tenter work".into(), note));
    work.set_red(red).map(Ok)
}

/// Makes sure of a proof for the files that would be committed. `None` is proven.
pub fn prove(work: &mut TaskInHand, corrections: &Corrections) -> Result<Option<Disproof>> {
    let removed = remove_uncommittable(work)?;
    let gate = work.gate()?;
    if removed.is_empty() && work.task.is_proven_for(&gate.tree.fingerprint_now()?) {
        return Ok(None);
    }
    work.task.proof = None;
    work.saved.proof = None;
    for correction in &corrections.tests {
        if !work.saved.corrected.contains(correction) {
            work.saved.corrected.push(correction.clone());
        }
    }
    work.save()?;
    if let Some(disproof) = hold_to_red(work, corrections)? {
        return Ok(Some(disproof));
    }
    // The task may have changed what it depends on.
    match work.worktree.furnish(|| work.worktree.set_up()) {
        Err(error) if error.is::<SetUpFailed>() => {
            return Ok(Some(Disproof::Fails(format!("{error:#}"))));
        }
        set_up => set_up?,
    }
    let baseline = &work.checkout()?.baseline;
    let tried = work.worktree.watching_main("the verifier and the checks", || {
        if !removed.is_empty() {
            // A run on record for these same tracked files may have passed thanks to the others.
            for check in &gate.project.config()?.checks {
                gate.run(check)?;
            }
        }
        proof::try_proof(&gate, &work.task, baseline, &work.saved.corrected)
    })?;
    work.accept_ignored()?;
    work.task.proof = tried.as_ref().ok().map(|proven| proven.proof.clone());
    work.saved.proof.clone_from(&work.task.proof);
    work.save()?;
    let Err(unproven) = tried else { return Ok(None) };
    if unproven.needs_person && removed.is_empty() {
        bail!(Cause::Environment.because(unproven.reason));
    }
    if let (Some(verdict), true) = (unproven.verdict, removed.is_empty()) {
        return Ok(Some(Disproof::Gate(verdict)));
    }
    let mut reason = unproven.reason;
    if !removed.is_empty() {
        let files = text::listing(&removed, 5);
        reason +=
            &format!("\nGit ignores {files}, which no commit would hold, so that was removed.");
    }
    Ok(Some(Disproof::Fails(reason)))
}

/// Removes the workers' files that no commit may hold, so that no proof leans on them.
fn remove_uncommittable(work: &TaskInHand) -> Result<Vec<String>> {
    let mut removed = work.worktree.remove_ignored_but(&work.saved.ignored)?;
    let left_out = Changes::of(work, &[])?.left_out;
    work.worktree.remove_files(&left_out)?;
    removed.extend(left_out);
    Ok(removed)
}

/// Only a correction that the run called for, or a conflict, lets a pinned file change.
fn hold_to_red(work: &mut TaskInHand, corrections: &Corrections) -> Result<Option<Disproof>> {
    let conflicts = &work.checkout()?.conflicts;
    let is_unresolved = |path: &&String| {
        let content = text::read(&work.worktree.project.root.join(path)).ok().flatten();
        content.is_some_and(|content| content.lines().any(|line| line.starts_with(CONFLICT_MARK)))
    };
    let unresolved: Vec<_> = conflicts.iter().filter(is_unresolved).collect();
    if !unresolved.is_empty() {
        let files = text::listing(&unresolved, 10);
        return Ok(Some(Disproof::Fails(format!("the conflict in {files} is not resolved"))));
    }
    let changed = loosened(work)?;
    let mut broken = changed.clone();
    broken.retain(|path| !corrections.repin.contains(path) && !conflicts.contains(path));
    if !broken.is_empty() {
        return Ok(Some(Disproof::PinsChanged(broken)));
    }
    if changed.is_empty() {
        return Ok(None);
    }
    let not_red = repin(work, &changed)?.err();
    Ok(not_red.map(|why| Disproof::NotRed(format!("without the task's other changes, {why}"))))
}
