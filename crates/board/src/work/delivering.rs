//! Taking a finished task's commit where it belongs: onto the person's branch, or into a pull
//! request. If what it builds on has moved, it is rebased and proven again first.

use anyhow::{Context, Result, anyhow};

use super::events::{Event, Listener};
use super::in_hand::TaskInHand;
use super::landing::Landing;
use super::night::TaskOutcome;
use super::pull_requests::PullRequests;
use super::stacking::Waits;
use super::{checkout, finishing, proving};
use crate::github::Pushed;
use crate::halt::Halt;
use crate::repo;
use crate::unmerged::{Delivery, Finished};

/// How often a task is proven again for a branch that keeps moving.
const MOST_REBASES: usize = 3;

pub struct Delivering<'a, 'board> {
    pub work: &'a mut TaskInHand<'board>,
    pub tell: Listener<'a>,
}

impl Delivering<'_, '_> {
    pub fn deliver(mut self, pull_requests: Option<&PullRequests>) -> Result<TaskOutcome> {
        let delivery = match pull_requests {
            Some(pull_requests) => self.propose(pull_requests)?,
            None => self.land()?,
        };
        // The task is done, so nothing that fails from here on may park it.
        self.conclude(delivery).map_err(Halt::on)
    }

    fn land(&mut self) -> Result<Delivery> {
        let board = self.work.board;
        let target = self.work.saved.target.clone();
        let landing = Landing::on(board, &target);
        for _ in 0..MOST_REBASES {
            let finished = self.finished()?;
            let base = landing.base_for(&finished.id)?;
            let parent = repo::parent_of(&board.git(), &finished.commit)?;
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
        let remote = pull_requests.look(board).map_err(Halt::on)?;
        let base = match remote.base_for(&self.work.task) {
            Ok(base) => base,
            Err(error) if error.is::<Waits>() => {
                return landing.wait(&finished, &error.to_string());
            }
            Err(error) => return Err(Halt::on(error)),
        };
        let parent = repo::parent_of(&board.git(), &finished.commit)?;
        let pushed = match remote.commit_of(&finished.id) {
            Some(there) if remote.has(there, &finished.commit).map_err(Halt::on)? => Pushed::Ours,
            Some(_) => Pushed::Theirs,
            None => {
                // Only its own commit is published, whatever of the person's it was built on.
                if !repo::is_ancestor(&board.git(), &parent, &base.commit) {
                    if let Err(error) = self.rebase(&finished.commit, &base.commit) {
                        return self.keep_waiting(&finished, error);
                    }
                    finished = self.finished()?;
                }
                let checkout = self.work.worktree.git();
                pull_requests.push(&checkout, &finished.id, &finished.commit).map_err(Halt::on)?
            }
        };
        if pushed == Pushed::Theirs {
            let name = self.work.branch().name;
            return landing.wait(&finished, &format!("someone else has pushed {name} meanwhile"));
        }
        self.work.keep_records();
        pull_requests.open(board, &self.work.task, &finished.commit, &base).map_err(Halt::on)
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
        (self.tell)(Event::Stage(&self.work.task, "rebasing, since the branch has moved"));
        checkout::rebase(self.work, commit, base)?;
        proving::renew_pins(self.work)?;
        finishing::commit(self.work, self.tell).map_err(|error| match error.downcast::<Halt>() {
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
        if matches!(delivery, Delivery::Landed) {
            self.work.worktree.detach()?;
            if !self.work.has_persons_commits() {
                self.work.branch().delete()?;
            }
        } else {
            self.work.keep_on_branch(&finished.commit)?;
        }
        self.work.board.unmerged().record(&finished, &delivery)?;
        self.work.release()?;
        Ok(TaskOutcome::Done { commit: finished.commit, delivery })
    }

    fn finished(&self) -> Result<Finished> {
        self.work.saved.finished.clone().context("it has no commit")
    }
}
