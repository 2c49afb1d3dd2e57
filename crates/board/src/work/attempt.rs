//! One task, from its brief to its commit. A step that is on record is not repeated.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow, bail, ensure};
use done::Gate;
use git::Git;
use timeline::{Actor, Call, Change, Purpose, Reach, Tree};

use super::delegate::{BUILD, WRITE_TEST, Workers};
use super::events::{Ending, Event, Listener};
use super::in_hand::TaskInHand;
use super::night::{Delivery, TaskOutcome};
use super::saved::Saved;
use super::{brief, parking};
use crate::commit::repository;
use crate::files::Edit;
use crate::halt::Halt;
use crate::own::{passes_alone, take_back, unsaved_since};
use crate::patch::Patch;
use crate::pins::Verifier;
use crate::proof::{Baseline, NotRed};
use crate::prover::{prove_and_record, repinning};
use crate::task::{Red, Status, Task};

pub struct Attempt<'a> {
    pub work: TaskInHand<'a>,
    pub workers: &'a Workers<'a>,
    pub main_tree: &'a Mutex<()>,
    pub tell: Listener<'a>,
}

impl<'a> Attempt<'a> {
    pub fn finish(mut self) -> Ending {
        // It stays held while a failure is parked, which takes changes out of the user's tree.
        let mut _main_tree = None;
        let committed = self.build().and_then(|()| {
            _main_tree = Some(self.lock_main_tree());
            self.integrate()?;
            self.commit()
        });
        let outcome = match committed {
            Ok(commit) => Ok(TaskOutcome::Done { commit, delivery: Delivery::Landed }),
            Err(_) if process::interrupted() => Err(anyhow!("it was interrupted")),
            Err(error) if error.is::<Halt>() => Err(error),
            Err(error) => parking::park(&mut self.work, &error),
        };
        let outcome =
            outcome.unwrap_or_else(|error| TaskOutcome::Open { reason: format!("{error:#}") });
        Ending { id: self.work.task.id, title: self.work.task.title, outcome }
    }

    /// Red, the work, its proof and its review.
    fn build(&mut self) -> Result<()> {
        repository(&self.work.board.project)?;
        if self.work.saved.start.is_none() {
            self.work.save()?;
            self.prepare().map_err(|error| Halt(format!("{error:#}")))?;
            self.work.saved.start = Some(self.work.gate()?.start()?);
            self.work.save()?;
        }
        if self.work.saved.red.is_none() {
            self.write_brief()?;
            let red = self.red()?;
            self.work.saved.baseline = Some(Baseline::take(&self.work.gate()?)?);
            self.work.set_red(red)?;
        }
        let Task { red, verify, .. } = &self.work.task;
        ensure!(red.iter().all(|red| red.verify == *verify), "its verifier was changed meanwhile");
        self.write_brief()?;
        self.workers.delegate(&mut self.work, BUILD)
    }

    fn prepare(&self) -> Result<()> {
        let Some(worktree) = self.work.worktree()? else {
            return Ok(());
        };
        self.stage("preparing a worktree");
        let main_tree = self.lock_main_tree();
        worktree.create()?;
        worktree.furnish(|| {
            worktree.copy_unsaved(&Gate::open(&self.work.board.project)?.tree)?;
            drop(main_tree);
            worktree.set_up()
        })
    }

    /// Where the test has yet to be written, the tester writes it first.
    fn red(&mut self) -> Result<Red> {
        self.stage("running the verifier, which must fail");
        let work = &mut self.work;
        let gate = work.gate()?;
        if let Some(earlier) = &work.task.red {
            repinning(&gate, &work.task, earlier, false)?;
        }
        if !work.saved.runs.contains_key(WRITE_TEST) {
            match work.try_red(&gate)? {
                Err(NotRed::NoTest(_)) => {}
                tried => return Ok(tried?),
            }
        }
        self.workers.delegate(work, WRITE_TEST)?;
        work.try_red(&gate)?
            .map_err(|not_red| anyhow!("the tester has been at work, and {not_red}"))
    }

    /// Merge a worktree's changes into the user's tree. From there on this is an attempt in place,
    /// not yet proven.
    fn integrate(&mut self) -> Result<()> {
        repository(&self.work.board.project)?;
        if !self.work.saved.in_worktree {
            return Ok(());
        }
        self.stage("integrating");
        let work = &mut self.work;
        let changes = work.own_changes(true)?;
        let patch = Patch::of(&work.gate()?.tree, &changes)?;
        let main = Gate::open(&work.board.project)?;
        let paths: BTreeSet<_> = changes.iter().map(|change| change.path.clone()).collect();
        if let Some(killed) = &work.saved.landing {
            let mut merged = unsaved_since(&main.tree, &killed.start)?;
            merged.retain(|change| paths.contains(&change.path));
            take_back(&work.task.id, &main.tree, &merged, &killed.start, |call| work.is_own(call))?;
        }
        let landing = Baseline::take(&main)?;
        work.saved.landing = Some(landing.clone());
        work.save()?;
        merge(&work.task, &main.tree, &patch, &changes)?;

        // The pins held in the worktree. Here their files may also hold what other tasks have
        // added.
        let mut red = work.saved.red.clone().context("it was never red")?;
        let verifier = Verifier::read(&main, &work.task);
        red.pins =
            red.pins.into_iter().map(|pin| verifier.renewed(pin.clone()).unwrap_or(pin)).collect();
        red.support = red.support.into_iter().map(|pin| verifier.as_it_is(pin.path)).collect();
        work.saved = Saved {
            id: work.task.id.clone(),
            start: Some(landing.start.clone()),
            baseline: Some(landing),
            runs: std::mem::take(&mut work.saved.runs),
            written: paths,
            ..Saved::default()
        };
        work.set_red(red)?;
        work.remove_worktree()
    }

    fn commit(&mut self) -> Result<String> {
        let board = self.work.board;
        let gate = self.work.gate()?;
        let filed = board.files.get(&self.work.task.id)?;
        self.ensure_proven(&gate, &filed)?;
        let patch = self.patch(&gate)?;
        let mut edits = vec![Edit::record("red", &self.work.task.red)?, Edit::clear("override")];
        edits.extend(self.notes(&filed));
        self.work.saved.closing = true;
        self.work.save()?;
        let (_, commit) = board.closer().close(&self.work.task.id, edits, Some(&patch))?;
        let commit = commit.context("git made no commit")?;
        board.project.notices.on_error(self.work.clear_up());
        Ok(commit.id)
    }

    /// Prove it again, unless the proof holds for the tree as it is. `filed` is the task as its
    /// file has it now.
    fn ensure_proven(&self, gate: &Gate, filed: &Task) -> Result<()> {
        let TaskInHand { board, task, saved } = &self.work;
        if matches!(filed.status, Status::Dropped | Status::Parked) {
            bail!("it was {} meanwhile", filed.status);
        }
        ensure!(filed.verify == task.verify, "its verifier was changed meanwhile");
        if filed.red == task.red && filed.is_proven_for(&gate.tree.fingerprint_now()?) {
            return Ok(());
        }
        self.stage("proving");
        let baseline = saved.baseline.as_ref().context("it was never red")?;
        if let Err(unproven) = prove_and_record(&board.files, gate, task, baseline)? {
            let reason = unproven.reason;
            bail!("it was proven where it was built, but with what has changed since, {reason}");
        }
        Ok(())
    }

    /// What its workers surely wrote, with what they may have written if the verifier needs that.
    fn patch(&self, gate: &Gate) -> Result<Patch> {
        let TaskInHand { board, task, saved } = &self.work;
        let sure = self.work.own_changes(false)?;
        let all = self.work.own_changes(true)?;
        ensure!(
            !all.is_empty(),
            "its verifier passes, but its workers changed no file that git tracks or could"
        );
        let mut patch = Patch::of(&gate.tree, &sure)?;
        if all.len() > sure.len() && !passes_alone(&board.project, task, &patch)? {
            patch = Patch::of(&gate.tree, &all)?;
        }
        let touched = saved.written.union(&saved.unsure).map(Path::new);
        patch.with_submodules(&gate.tree, |folder| {
            touched.clone().any(|path| path.starts_with(folder))
        })
    }

    /// What its workers said. A run that was killed just before its commit has noted that already.
    fn notes(&self, filed: &Task) -> Vec<Edit> {
        let saved = &self.work.saved;
        let is_new = |(role, note): &&(String, String)| {
            let opening = format!("{role}: {}", note.lines().next().unwrap_or_default());
            !saved.closing || !filed.body.contains(&opening)
        };
        let notes = saved.runs.values().flat_map(|run| &run.reasoning).filter(is_new);
        notes.map(|(role, note)| Edit::Note(role.clone(), note.clone())).collect()
    }

    fn lock_main_tree(&self) -> MutexGuard<'a, ()> {
        self.main_tree.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_brief(&self) -> Result<()> {
        self.work.scratch().write("brief.md", brief::of(&self.work.task))
    }

    fn stage(&self, stage: &str) {
        (self.tell)(Event::Stage(&self.work.task, stage));
    }
}

/// As a call that names its files, so that the timeline does not take them for the person's.
fn merge(task: &Task, tree: &Tree, patch: &Patch, changes: &[Change]) -> Result<()> {
    let call = Call::own(&format!("merging the task {}", task.id), Purpose::Step, Actor::caller());
    let reach = Reach::only(changes.iter().map(|change| tree.path(&change.name())));
    tree.notices().on_error(tree.open_call(&call, &reach));
    let merged = patch.apply_to(&Git::at(&tree.root));
    tree.notices().on_error(tree.close_call(&call));
    merged
}
