//! One task, from its brief to its commit. A step that is on record is not repeated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::PoisonError;

use anyhow::{Context, Result, anyhow, bail, ensure};
use done::{Gate, Start};
use git::Git;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;
use timeline::Change;

use super::delegate::{BUILD, Delegated, WRITE_TEST};
use super::parking::Parking;
use super::{Ending, Event, Fate, Shift, brief};
use crate::board::Edit;
use crate::closing::repinning;
use crate::commit::Halt;
use crate::own::{take_back, unsaved_since};
use crate::patch::Patch;
use crate::pins::Verifier;
use crate::proof::{self, Baseline, NotRed};
use crate::task::Red;
use crate::worktree::Worktree;
use crate::{Board, Status, Task};

/// Where, in a task's own folder, the runs and logs of its worktree are kept.
pub const RECORDS: &str = "worktree";

pub struct Attempt<'a> {
    pub shift: &'a Shift<'a>,
    /// As we know it. What a worker may have done to its file counts for nothing.
    pub task: Task,
    pub saved: Saved,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    id: String,
    pub in_worktree: bool,
    pub start: Option<Start>,
    pub red: Option<Red>,
    pub baseline: Option<Baseline>,
    /// By routine.
    pub runs: BTreeMap<String, Delegated>,
    /// The user's tree just before a worktree's changes were merged into it.
    landing: Option<Baseline>,
    /// Set just before the task is marked done, and so before its commit.
    closing: bool,
    /// Set once a task that is being parked has its changes saved.
    pub parking: Option<Parking>,
    /// The files that a worker wrote, and those that changed while one of its commands ran.
    pub written: BTreeSet<String>,
    pub unsure: BTreeSet<String>,
}

impl Saved {
    fn folder(board: &Board) -> State {
        board.project.state.folder("attempts")
    }

    fn name(id: &str) -> String {
        format!("{}.json", text::file_name(id))
    }
}

impl Shift<'_> {
    /// The open tasks that an earlier run left half done, with those that hold the user's tree last. What it left of
    /// other tasks is cleared up.
    pub(super) fn unfinished(&self) -> Result<Vec<Task>> {
        let (folder, mut open) = (Saved::folder(self.board), Vec::new());
        for name in folder.list().into_iter().filter(|name| name.ends_with(".json")) {
            let Some(Saved { id, closing, .. }) = folder.read_json(&name)? else {
                continue;
            };
            let Ok(mut task) = self.board.get(&id) else {
                continue;
            };
            if closing && task.status == Status::Done && self.board.committed(&task)?.is_none() {
                task = self.board.edit(&id, [Edit::status(Status::Open)])?;
            }
            let attempt = Attempt::open(self, task)?;
            match attempt.task.status {
                _ if let Some(parking) = &attempt.saved.parking => attempt.set_aside(parking)?,
                Status::Open => open.push((attempt.needs_main_tree(), attempt.task)),
                Status::Done => attempt.clear_up()?,
                _ => attempt.save_changes().and_then(|_| attempt.clear_up())?,
            }
        }
        open.sort_by_key(|(needs_main_tree, _)| *needs_main_tree);
        Ok(open.into_iter().map(|(_, task)| task).collect())
    }
}

impl<'a> Attempt<'a> {
    pub fn open(shift: &'a Shift<'a>, mut task: Task) -> Result<Self> {
        let fresh = || Saved {
            id: task.id.clone(),
            in_worktree: shift.orders.jobs > 1,
            ..Saved::default()
        };
        let mut saved =
            Saved::folder(shift.board).read_json(&Saved::name(&task.id))?.unwrap_or_else(fresh);
        if saved.in_worktree && !shift.board.worktree(&task.id)?.top.exists() {
            saved = fresh();
        }
        task.red = saved.red.clone().or(task.red);
        Ok(Self { shift, task, saved })
    }

    pub fn needs_main_tree(&self) -> bool {
        !self.saved.in_worktree || self.saved.landing.is_some()
    }

    pub fn finish(mut self) -> Ending {
        let shift = self.shift;
        let mut _main_tree = None;
        let committed = self.build().and_then(|()| {
            _main_tree = Some(shift.main_tree.lock().unwrap_or_else(PoisonError::into_inner));
            self.integrate().and_then(|()| self.commit())
        });
        let fate =
            committed.map(|commit| Fate::Done { commit }).or_else(
                |error| match process::interrupted() {
                    true => Err(anyhow!("it was interrupted")),
                    false if error.is::<Halt>() => Err(error),
                    false => self.park(&error),
                },
            );
        let fate = fate.unwrap_or_else(|error| Fate::Open { reason: format!("{error:#}") });
        Ending { id: self.task.id, title: self.task.title, fate }
    }

    /// Red, the work, its proof and its review.
    fn build(&mut self) -> Result<()> {
        self.shift.board.git()?;
        if self.saved.start.is_none() {
            self.save()?;
            self.prepare().map_err(|error| Halt(format!("{error:#}")))?;
            self.saved.start = Some(self.gate()?.start()?);
            self.save()?;
        }
        if self.saved.red.is_none() {
            self.write_brief()?;
            let red = self.red()?;
            self.saved.baseline = Some(Baseline::take(&self.gate()?)?);
            self.set_red(red)?;
        }
        ensure!(
            self.task.red.iter().all(|red| red.verify == self.task.verify),
            "its verifier was changed meanwhile"
        );
        self.write_brief()?;
        self.delegate(BUILD)
    }

    fn prepare(&self) -> Result<()> {
        let Some(worktree) = self.worktree()? else {
            return Ok(());
        };
        self.stage("preparing a worktree");
        let main_tree = self.shift.main_tree.lock().unwrap_or_else(PoisonError::into_inner);
        worktree.create()?;
        worktree.copy_unsaved(&Gate::open(&self.shift.board.project)?.tree)?;
        drop(main_tree);
        worktree.set_up()
    }

    /// Where the test has yet to be written, the tester writes it first.
    fn red(&mut self) -> Result<Red> {
        self.stage("running the verifier, which must fail");
        let gate = self.gate()?;
        if let Some(earlier) = &self.task.red {
            repinning(&gate, &self.task, earlier, false)?;
        }
        if !self.saved.runs.contains_key(WRITE_TEST) {
            match proof::try_red(&gate, &self.task)? {
                Err(NotRed::NoTest(_)) => {}
                tried => return tried.map_err(|not_red| anyhow!("{not_red}")),
            }
        }
        self.delegate(WRITE_TEST)?;
        proof::try_red(&gate, &self.task)?
            .map_err(|not_red| anyhow!("the tester has been at work, and {not_red}"))
    }

    fn set_red(&mut self, red: Red) -> Result<()> {
        self.shift.board.record_red(&self.task.id, &red, None)?;
        (self.task.red, self.task.proof, self.saved.red) = (Some(red.clone()), None, Some(red));
        self.save()
    }

    /// Merge a worktree's changes into the user's tree. From there on this is an attempt in place, not yet proven.
    fn integrate(&mut self) -> Result<()> {
        self.shift.board.git()?;
        if !self.saved.in_worktree {
            return Ok(());
        }
        self.stage("integrating");
        let (board, changes) = (self.shift.board, self.own_changes(true)?);
        let (patch, main) = (Patch::of(&self.gate()?.tree, &changes)?, Gate::open(&board.project)?);
        let paths: BTreeSet<_> = changes.into_iter().map(|change| change.path).collect();
        if let Some(killed) = &self.saved.landing {
            let mut merged = unsaved_since(&main.tree, &killed.start)?;
            merged.retain(|change| paths.contains(&change.path));
            take_back(&self.task.id, &main.tree, &merged)?;
        }
        let landing = Baseline::take(&main)?;
        self.saved.landing = Some(landing.clone());
        self.save()?;
        patch.apply_to(&Git::at(&main.tree.root))?;

        // The pins held in the worktree. Here their files may also hold what other tasks have added.
        let mut red = self.saved.red.clone().context("it was never red")?;
        let verifier = Verifier::read(&main, &self.task);
        red.pins =
            red.pins.into_iter().map(|pin| verifier.renewed(pin.clone()).unwrap_or(pin)).collect();
        red.support = red.support.into_iter().map(|pin| verifier.as_it_is(pin.path)).collect();
        let (start, runs) = (Some(landing.start.clone()), std::mem::take(&mut self.saved.runs));
        let id = self.task.id.clone();
        self.saved =
            Saved { id, start, baseline: Some(landing), runs, written: paths, ..Saved::default() };
        self.set_red(red)?;
        self.remove_worktree()
    }

    fn commit(&mut self) -> Result<String> {
        let (board, gate, id) = (self.shift.board, self.gate()?, &self.task.id);
        let filed = board.get(id)?;
        ensure!(
            filed.status != Status::Dropped && filed.status != Status::Parked,
            "it was {} meanwhile",
            filed.status
        );
        ensure!(filed.verify == self.task.verify, "its verifier was changed meanwhile");
        if filed.red != self.task.red || !filed.is_proven_for(&gate.tree.fingerprint_now()?) {
            self.stage("proving");
            let baseline = self.saved.baseline.as_ref().context("it was never red")?;
            if let Err(unproven) =
                board.record_proof(&self.task, proof::try_proof(&gate, &self.task, baseline)?)?
            {
                bail!(
                    "it was proven where it was built, but with what has changed since, {}",
                    unproven.reason
                );
            }
        }
        let (sure, all) = (self.own_changes(false)?, self.own_changes(true)?);
        ensure!(
            !all.is_empty(),
            "its verifier passes, but its workers changed no file that git tracks or could"
        );
        let mut patch = Patch::of(&gate.tree, &sure)?;
        if all.len() > sure.len() && !board.passes_alone(&self.task, &patch)? {
            patch = Patch::of(&gate.tree, &all)?;
        }
        let touched = self.saved.written.union(&self.saved.unsure).map(Path::new);
        let patch = patch.with_submodules(&gate.tree, |folder| {
            touched.clone().any(|path| path.starts_with(folder))
        })?;
        let mut edits = vec![Edit::record("red", &self.task.red)?, Edit::clear("override")];
        let notes = self.saved.runs.values().flat_map(|run| &run.reasoning);
        // A run that was killed just before its commit has noted them already.
        let is_new = |(role, note): &&(String, String)| {
            !self.saved.closing
                || !filed
                    .body
                    .contains(&format!("{role}: {}", note.lines().next().unwrap_or_default()))
        };
        edits.extend(
            notes.filter(is_new).map(|(role, note)| Edit::Note(role.clone(), note.clone())),
        );
        self.saved.closing = true;
        self.save()?;
        let commit = board.close(id, edits, Some(&patch))?.1.context("git made no commit")?;
        self.shift.board.project.notices.on_error(self.clear_up());
        Ok(commit.id)
    }

    /// Nobody else works in a worktree. In the user's tree, only what the workers' own calls wrote is sure.
    pub fn own_changes(&self, with_unsure: bool) -> Result<Vec<Change>> {
        let Saved { start: Some(start), written, unsure, in_worktree, .. } = &self.saved else {
            return Ok(Vec::new());
        };
        let mut changes = unsaved_since(&self.gate()?.tree, start)?;
        let is_own = |path: &String| {
            written.contains(path) || (with_unsure || *in_worktree) && unsure.contains(path)
        };
        // Our own run of the checks may bring a lock file up to date with what a worker wrote.
        changes.retain(|change| {
            is_own(&change.path) || change.before.is_some() && done::is_litter(&change.path)
        });
        Ok(changes)
    }

    /// The project in which the work is being done.
    pub fn project(&self) -> Result<Project> {
        Ok(self
            .worktree()?
            .map_or_else(|| self.shift.board.project.clone(), |worktree| worktree.project))
    }

    pub fn gate(&self) -> Result<Gate> {
        Gate::open(&self.project()?)
    }

    pub fn save(&self) -> Result<()> {
        Saved::folder(self.shift.board).write_json(&Saved::name(&self.task.id), &self.saved)
    }

    pub fn clear_up(&self) -> Result<()> {
        let board = self.shift.board;
        self.remove_worktree()?;
        board.end_claim(&board.get(&self.task.id)?)?;
        Saved::folder(board).remove(&Saved::name(&self.task.id))
    }

    fn remove_worktree(&self) -> Result<()> {
        let (board, id) = (self.shift.board, &self.task.id);
        let (worktree, kept) = (board.worktree(id)?, board.scratch(id).folder(RECORDS));
        for records in ["runs", "logs"] {
            self.shift
                .board
                .project
                .notices
                .on_error(copy_all(&worktree.project.state.folder(records), &kept.folder(records)));
        }
        worktree.remove()
    }

    fn worktree(&self) -> Result<Option<Worktree<'a>>> {
        self.saved.in_worktree.then(|| self.shift.board.worktree(&self.task.id)).transpose()
    }

    fn write_brief(&self) -> Result<()> {
        self.shift.board.scratch(&self.task.id).write("brief.md", brief::of(&self.task))
    }

    fn stage(&self, stage: &str) {
        (self.shift.tell)(Event::Stage(&self.task, stage));
    }
}

fn copy_all(from: &State, to: &State) -> Result<()> {
    from.list().iter().try_for_each(|name| match from.path(name).is_dir() {
        true => copy_all(&from.folder(name), &to.folder(name)),
        false => to.write(name, from.read(name)?.unwrap_or_default()),
    })
}
