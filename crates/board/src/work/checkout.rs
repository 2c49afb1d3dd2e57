//! Filling a task's worktree: the commit that it builds on, the baseline, and any work that its
//! branch holds already.

use anyhow::{Result, anyhow, bail};
use config::CONFIG_FILE;

use super::branch::EarlierWork;
use super::in_hand::TaskInHand;
use super::saved::Checkout;
use super::task_file;
use crate::halt::Halt;
use crate::ignored::Ignored;
use crate::prepare::SetUpFailed;
use crate::proof::{Baseline, verifier_of};
use crate::repo::{self, Conflict, Index, differing, names, run_without_hooks};

/// How a line starts that git puts before the first side of a conflict.
pub const CONFLICT_MARK: &str = "<<<<<<< ";

/// Puts the task on its branch at `base`, with what an earlier attempt left there. Returns the
/// files of that work that others have changed since, relative to the project.
pub fn begin(work: &mut TaskInHand, base: &str) -> Result<Vec<String>> {
    work.ensure_branch_is_ours()?;
    let branch = work.branch();
    let earlier = branch.work(base)?;
    let checkout = fill(work, base, earlier.as_ref())?;
    let git = work.worktree.git();
    let mut changed_by_others = Vec::new();
    let tree = git.text(["write-tree"])?;
    let mut file = None;
    if let Some(EarlierWork { tip, ours, .. }) = &earlier {
        let path = task_file::path(work.board, &work.task.id)?;
        file = git.text(["cat-file", "blob", &format!("{tip}:{path}")]).ok();
        changed_by_others = differing(&git, ours.as_ref().unwrap_or(tip), &tree)?;
    }
    if let Some(file) = file
        && !checkout.earlier_work.is_empty()
    {
        inherit(work, &file)?;
    }
    // Even with no work the branch gets a commit of ours, which marks where the task began.
    branch.set(&branch.draft(&work.task.title, &tree, base)?)?;
    run_without_hooks(&git, &["symbolic-ref", "HEAD", &branch.reference()])?;
    work.saved.checkout = Some(checkout);
    work.save()?;
    let tree = work.gate()?.tree;
    Ok(changed_by_others.iter().map(|path| tree.path_in_project(path)).collect())
}

/// Puts a finished task's changes on a later `base`. Its branch stays as it is until they are
/// proven there.
pub fn rebase(work: &mut TaskInHand, commit: &str, base: &str) -> Result<()> {
    work.ensure_branch_is_ours()?;
    let old_base = repo::parent_of(&work.board.git(), commit)?;
    let finished = EarlierWork { tip: commit.into(), base: old_base, ours: None };
    let checkout = fill(work, base, Some(&finished))?;
    if !checkout.conflicts.is_empty() {
        bail!(Conflict(checkout.conflicts));
    }
    work.saved.checkout = Some(checkout);
    Ok(())
}

/// Leaves HEAD detached at `base`, and the `earlier` work staged.
fn fill(work: &mut TaskInHand, base: &str, earlier: Option<&EarlierWork>) -> Result<Checkout> {
    if work.saved.checkout.take().is_some() {
        work.worktree.remove_ignored_but(&work.saved.ignored)?;
        work.save()?;
    }
    let mut checkout = prepare(work, base)?;
    let Some(earlier) = earlier else { return Ok(checkout) };

    let git = work.worktree.git();
    let changes = without_task_file(work, earlier)?;
    let changed = differing(&git, &earlier.base, &changes)?;
    if changed.is_empty() {
        return Ok(checkout);
    }
    // What the set-up or a check made of these files would be in the way.
    work.worktree.restore(base, &changed)?;
    checkout.earlier_work = changed;
    let tree = work.gate()?.tree;
    let mut conflicts = apply(work, &work.branch().draft("", &changes, &earlier.base)?)?;
    if earlier.ours.is_some() {
        // The attempt that was parked may have left an older conflict as it was.
        let pattern = format!("-G^{CONFLICT_MARK}");
        conflicts.extend(names(&git.bytes(["diff", "--cached", "--name-only", "-z", &pattern])?));
        conflicts.sort();
        conflicts.dedup();
    }
    checkout.conflicts = conflicts.iter().map(|path| tree.path_in_project(path)).collect();
    if conflicts.is_empty() {
        work.worktree.furnish(|| work.worktree.set_up())?;
        work.accept_ignored()?;
    }
    Ok(checkout)
}

/// What fails for every task is a `Halt`.
fn prepare(work: &mut TaskInHand, base: &str) -> Result<Checkout> {
    let borrowed = work.worktree.prepare(base).map_err(with_advice).map_err(Halt::on)?;
    let preparation = work.worktree.preparation();
    preparation.try_checks().map_err(Halt::on)?;
    if work.task.has_verifier() && work.saved.finished.is_none() {
        preparation.try_verifier(&verifier_of(&work.task))?;
    }
    let baseline = Baseline::take(&work.gate()?).map_err(Halt::on)?;
    work.accept_ignored()?;
    Ok(Checkout {
        base: base.into(),
        baseline,
        borrowed,
        persons_ignored: Ignored::now(&work.board.git())?,
        earlier_work: Vec::new(),
        conflicts: Vec::new(),
    })
}

fn with_advice(error: anyhow::Error) -> anyhow::Error {
    if !error.is::<SetUpFailed>() {
        return error;
    }
    anyhow!("{error:#}\nTo run another command, set `setup` under `[work]` in {CONFIG_FILE}.")
}

/// The tree of the work. The task's file is written anew for each commit, so it never conflicts.
fn without_task_file(work: &TaskInHand, earlier: &EarlierWork) -> Result<String> {
    let git = work.worktree.git();
    let file = task_file::path(work.board, &work.task.id)?;
    let index = Index::empty(&git)?;
    index.run(&["read-tree", &earlier.tip], b"")?;
    index.run(&["--literal-pathspecs", "reset", "--quiet", &earlier.base, "--", &file], b"")?;
    index.tree()
}

/// Returns the files that conflict, which are staged with both sides in them.
fn apply(work: &TaskInHand, commit: &str) -> Result<Vec<String>> {
    let git = work.worktree.git();
    let pick = ["-c", "rerere.enabled=false", "cherry-pick", "--no-commit", commit];
    let picked = run_without_hooks(&git, &pick);
    let conflicts = names(&git.bytes(["diff", "--name-only", "--diff-filter=U", "-z"])?);
    if conflicts.is_empty() {
        picked?;
    } else {
        let mut add = vec!["--literal-pathspecs", "add", "--all", "--force", "--"];
        add.extend(conflicts.iter().map(String::as_str));
        run_without_hooks(&git, &add)?;
    }
    run_without_hooks(&git, &["cherry-pick", "--quit"])?;
    Ok(conflicts)
}

/// Takes the verifier and the red from the task's `file` on its branch.
fn inherit(work: &mut TaskInHand, file: &str) -> Result<()> {
    let Ok(parked) = task_file::parse(work.board, &work.task.id, file) else { return Ok(()) };
    let Some(red) = parked.red else { return Ok(()) };
    if !work.task.has_verifier() {
        work.set_verifier(&parked.verify);
    }
    if red.verify == work.task.verify { work.set_red(red) } else { Ok(()) }
}
