//! One task, from its claim to its delivery. A step that is on record is not repeated.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, bail, ensure};
use routines::{Corrections, Disproof, Outcome};

use super::delegate::{BUILD, WRITE_TEST, Workers};
use super::events::{Ending, Event, Listener};
use super::in_hand::TaskInHand;
use super::landing::Landing;
use super::night::TaskOutcome;
use super::pull_requests::PullRequests;
use super::stacking::Waits;
use super::{branch, checkout, commits, parking, proving, task_file};
use crate::github::Pushed;
use crate::halt::Halt;
use crate::pins::Verifier;
use crate::proof::NotRed;
use crate::prover::repinning;
use crate::task::{Red, Status};
use crate::unmerged::{Delivery, Finished};

/// How often a task is proven again for a branch that keeps moving.
const MOST_REBASES: usize = 3;

pub struct Attempt<'a> {
    pub work: TaskInHand<'a>,
    pub workers: &'a Workers<'a>,
    /// Held from the choice of a task's last base until it has landed.
    pub landing: &'a Mutex<()>,
    pub pull_requests: Option<&'a PullRequests>,
    pub tell: Listener<'a>,
}

impl Attempt<'_> {
    pub fn finish(mut self) -> Ending {
        let outcome = match self.work.saved.parking.clone() {
            Some(parking) => parking::set_aside(&mut self.work, &parking),
            None => match self.build().and_then(|()| self.deliver()) {
                Ok(done) => Ok(done),
                Err(_) if process::interrupted() => Err(anyhow!("It was interrupted.")),
                Err(error) if error.is::<Halt>() => Err(error),
                Err(error) => parking::park(&mut self.work, error),
            },
        };
        let outcome = outcome.unwrap_or_else(|error| {
            self.work.keep_records();
            TaskOutcome::Open { reason: format!("{error:#}") }
        });
        let git = self.work.board.git();
        let tip = match &outcome {
            TaskOutcome::Done { commit, .. } => Some(commit.clone()),
            _ => self.work.branch().tip(),
        };
        let base = tip.as_ref().and_then(|tip| branch::parent_of(&git, tip).ok());
        let TaskInHand { task, saved, .. } = self.work;
        let runs = saved.runs.into_values().collect();
        Ending { id: task.id, title: task.title, outcome, base, tip, runs }
    }

    /// Red, the work, its proof, its review and its commit.
    fn build(&mut self) -> Result<()> {
        self.work.worktree.unlock();
        if self.work.saved.finished.is_some() {
            return Ok(());
        }
        if self.work.saved.checkout.is_none() {
            self.begin()?;
        }
        if self.work.saved.red.is_none() {
            let red = self.red()?;
            self.work.set_red(red)?;
        }
        if !self.work.saved.is_reviewed {
            let outcome = self.workers.delegate(&mut self.work, BUILD)?;
            self.work.saved.notes.extend(reasoning(outcome));
            self.work.saved.is_reviewed = true;
            self.work.save()?;
        }
        self.commit()
    }

    fn begin(&mut self) -> Result<()> {
        self.stage("preparing a worktree");
        let work = &mut self.work;
        let base = match self.pull_requests {
            Some(pull_requests) => {
                let remote = pull_requests.look(work.board).map_err(halt)?;
                remote.base_for(&work.task).map_err(halt)?.commit
            }
            None => Landing::on(work.board, &work.saved.target).base_for(&work.task.id)?,
        };
        let changed_by_others = checkout::begin(work, &base)?;
        if work.saved.red.is_none() || !work.checkout()?.conflicts.is_empty() {
            return Ok(());
        }
        let changed = proving::loosened(work)?;
        if !changed.is_empty() && changed.iter().all(|path| changed_by_others.contains(path)) {
            proving::repin(work, &changed)??;
        }
        Ok(())
    }

    /// Where the test has yet to be written, or the verifier, the tester does that first.
    fn red(&mut self) -> Result<Red> {
        let has_tester = self.work.saved.runs.contains_key(WRITE_TEST);
        if self.work.task.has_verifier() && !has_tester {
            self.ensure_tests_came_along()?;
            if let Some(earlier) = &self.work.task.red {
                repinning(&self.work.gate()?, &self.work.task, earlier, false)?;
            }
            self.stage("running the verifier, which must fail");
            match proving::try_red(&mut self.work)? {
                Err(NotRed::NoTest(_)) => {}
                tried => return Ok(tried?),
            }
        }
        let outcome = self.workers.delegate(&mut self.work, WRITE_TEST)?;
        if !self.work.task.has_verifier() {
            self.adopt_verifier(&outcome)?;
        }
        self.stage("running the verifier on the tester's test, which must fail");
        proving::try_red(&mut self.work)?
            .map_err(|not_red| anyhow!("the tester has been at work, and {not_red}"))
    }

    /// No tester is paid to write a test that the person has and did not commit.
    fn ensure_tests_came_along(&self) -> Result<()> {
        let TaskInHand { board, task, worktree, .. } = &self.work;
        let mut missing = Verifier::read(&self.work.gate()?, task).judges();
        missing.extend(task.red.iter().flat_map(|red| &red.pins).map(|pin| pin.path.clone()));
        missing.retain(|path| {
            board.project.root.join(path).exists() && !worktree.project.root.join(path).exists()
        });
        let missing = text::listing(&Vec::from_iter(missing), 5);
        ensure!(missing.is_empty(), "its verifier needs {missing}, which you have not committed");
        Ok(())
    }

    fn adopt_verifier(&mut self, tester: &Outcome) -> Result<()> {
        let supplied = tester.answers.iter().find_map(|answer| answer["verify"].as_str());
        let verify = supplied.map(str::trim).filter(|verify| !verify.is_empty());
        let verify = verify.context("it has no verifier, and the tester supplied none")?;
        if let Some(objection) = proving::objection(&self.work, verify)? {
            bail!("the guards refuse the tester's verifier: {objection}");
        }
        ensure!(text::redact(verify) == verify, "the tester's verifier holds a secret");
        self.work.set_verifier(verify);
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let filed = self.file_to_close()?;
        let tell = self.tell;
        let (commit, closed) = commits::finish(&mut self.work, &filed, |work| {
            if !work.task.is_proven_for(&work.gate()?.tree.fingerprint_now()?) {
                tell(Event::Stage(&work.task, "proving"));
            }
            match proving::prove(work, &Corrections::default())? {
                None => Ok(()),
                Some(Disproof::Fails(why) | Disproof::NotRed(why)) => bail!(why),
                Some(Disproof::Gate(verdict)) => bail!(
                    "the verifier passes, but the gate does not: {}\n{}",
                    verdict.headline(),
                    verdict.for_agent()
                ),
                Some(Disproof::PinsChanged(files)) => {
                    bail!("what was red is pinned, and {} changed", text::listing(&files, 5))
                }
            }
        })?;
        let saved = &mut self.work.saved;
        saved.finished = Some(Finished {
            id: saved.id.clone(),
            target: saved.target.clone(),
            commit,
            claimed: saved.claimed.clone(),
            closed,
            corrected: saved.corrected.clone(),
            notes: saved.notes.clone(),
        });
        self.work.save()
    }

    /// The text to mark as done. It has the person's edits since the claim, so no merge loses them.
    fn file_to_close(&self) -> Result<String> {
        let TaskInHand { board, task, saved, .. } = &self.work;
        let is_on_target = branch::current(&board.git()) == saved.target.branch;
        let text = match task_file::read(board, &task.id) {
            Some(text) if is_on_target => text,
            _ => return Ok(saved.claimed.clone()),
        };
        // We may have been killed as we replaced it.
        if saved.finished.as_ref().is_some_and(|finished| finished.closed == text) {
            return Ok(saved.claimed.clone());
        }
        let filed = task_file::parse(board, &task.id, &text)?;
        ensure!(filed.status == Status::Open, "it was {} meanwhile", filed.status);
        let is_same = filed.verify == task.verify || !filed.has_verifier();
        ensure!(is_same, "its verifier was changed meanwhile");
        Ok(text)
    }

    fn deliver(&mut self) -> Result<TaskOutcome> {
        let _turn = self.landing.lock().unwrap_or_else(PoisonError::into_inner);
        let delivery = match self.pull_requests {
            Some(pull_requests) => self.propose(pull_requests)?,
            None => self.land()?,
        };
        // The task is done, so nothing that fails from here on may park it.
        self.conclude(delivery).map_err(halt)
    }

    fn land(&mut self) -> Result<Delivery> {
        let board = self.work.board;
        let target = self.work.saved.target.clone();
        let landing = Landing::on(board, &target);
        for _ in 0..MOST_REBASES {
            let finished = self.finished()?;
            let base = landing.base_for(&finished.id)?;
            let parent = branch::parent_of(&board.git(), &finished.commit)?;
            if parent == base || landing.has(&finished.commit) {
                break;
            }
            let Err(error) = self.rebase(&finished.commit, &base) else { continue };
            return self.keep_waiting(&finished, error);
        }
        landing.land(&self.finished()?)
    }

    /// Safe to repeat, wherever an earlier try was cut short.
    fn propose(&mut self, pull_requests: &PullRequests) -> Result<Delivery> {
        let board = self.work.board;
        let mut finished = self.finished()?;
        let target = finished.target.clone();
        let landing = Landing::on(board, &target);
        if landing.has(&finished.commit) {
            // The person has merged it, or an earlier run was stopped just as it landed.
            return landing.land(&finished);
        }
        let remote = pull_requests.look(board).map_err(halt)?;
        let base = match remote.base_for(&self.work.task) {
            Ok(base) => base,
            Err(error) if error.is::<Waits>() => {
                return landing.wait(&finished, &error.to_string());
            }
            Err(error) => return Err(halt(error)),
        };
        let parent = branch::parent_of(&board.git(), &finished.commit)?;
        let pushed = match remote.commit_of(&finished.id) {
            Some(there) if remote.has(there, &finished.commit).map_err(halt)? => Pushed::Ours,
            Some(_) => Pushed::Theirs,
            None => {
                // Only its own commit is published, whatever of the person's it was built on.
                if !branch::is_ancestor(&board.git(), &parent, &base.commit) {
                    if let Err(error) = self.rebase(&finished.commit, &base.commit) {
                        return self.keep_waiting(&finished, error);
                    }
                    finished = self.finished()?;
                }
                let checkout = self.work.worktree.git();
                pull_requests.push(&checkout, &finished.id, &finished.commit).map_err(halt)?
            }
        };
        if pushed == Pushed::Theirs {
            let name = self.work.branch().name;
            return landing.wait(&finished, &format!("someone else has pushed {name} meanwhile"));
        }
        self.work.keep_records();
        pull_requests.open(board, &self.work.task, &finished.commit, &base).map_err(halt)
    }

    /// A rebase that fails parks a task, unless that has waited on its branch before.
    fn keep_waiting(&self, finished: &Finished, error: anyhow::Error) -> Result<Delivery> {
        let board = self.work.board;
        let has_waited = board.unmerged().all()?.iter().any(|old| old.task.id == finished.id);
        if !has_waited || error.is::<Halt>() || process::interrupted() {
            return Err(error);
        }
        Landing::on(board, &finished.target).wait(finished, &format!("{error:#}"))
    }

    fn rebase(&mut self, commit: &str, base: &str) -> Result<()> {
        self.stage("rebasing, since the branch has moved");
        checkout::rebase(&mut self.work, commit, base)?;
        proving::renew_pins(&mut self.work)?;
        self.commit().map_err(|error| match error.downcast::<Halt>() {
            Ok(halt) => halt.into(),
            Err(error) => {
                anyhow!(
                    "it was proven where it was built, but with what has changed since, {error:#}"
                )
            }
        })
    }

    fn conclude(&mut self, delivery: Delivery) -> Result<TaskOutcome> {
        let finished = self.finished()?;
        let branch = self.work.branch();
        if matches!(delivery, Delivery::Landed) {
            self.work.worktree.detach()?;
            branch.delete()?;
        } else {
            branch.set(&finished.commit)?;
        }
        self.work.board.unmerged().record(&finished, &delivery)?;
        self.work.release()?;
        Ok(TaskOutcome::Done { commit: finished.commit, delivery })
    }

    fn finished(&self) -> Result<Finished> {
        self.work.saved.finished.clone().context("it has no commit")
    }

    fn stage(&self, stage: &str) {
        (self.tell)(Event::Stage(&self.work.task, stage));
    }
}

/// The task is not to blame for this error, so it stops the run and parks nothing.
fn halt(error: anyhow::Error) -> anyhow::Error {
    Halt(format!("{error:#}")).into()
}

/// What is kept with the task of a run that built it, by role.
fn reasoning(outcome: Outcome) -> impl Iterator<Item = (String, String)> {
    let mut notes = outcome.notes;
    notes.retain(|note| !outcome.losses.contains(note));
    let review = outcome.review.map(|review| review.reasoning).unwrap_or_default();
    let said = [("implementer", outcome.summary), ("reviewer", review), ("gate", notes.join("\n"))];
    said.into_iter().filter(|(_, words)| !words.is_empty()).map(|(by, words)| (by.into(), words))
}
