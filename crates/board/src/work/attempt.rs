//! One task, from its claim to its delivery. A step that is on record is not repeated.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use routines::Outcome;

use super::brief;
use super::delegate::{BUILD, WRITE_TEST, Workers};
use super::delivering::Delivering;
use super::events::{Ending, Event, Listener};
use super::in_hand::TaskInHand;
use super::landing::Landing;
use super::night::TaskOutcome;
use super::pull_requests::PullRequests;
use super::{checkout, finishing, parking, proving, supplied_verifier};
use crate::halt::Halt;
use crate::pins::Verifier;
use crate::proof::{NotRed, repinning};
use crate::repo;
use crate::task::Red;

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
            self.work.suspend();
            TaskOutcome::Open { reason: format!("{error:#}") }
        });
        let git = self.work.board.git();
        let tip = match &outcome {
            TaskOutcome::Done { commit, .. } => Some(commit.clone()),
            _ => self.work.branch().tip(),
        };
        let base = tip.as_ref().and_then(|tip| repo::parent_of(&git, tip).ok());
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
        finishing::commit(&mut self.work, self.tell)
    }

    fn begin(&mut self) -> Result<()> {
        self.stage("preparing a worktree");
        let work = &mut self.work;
        let base = match self.pull_requests {
            Some(pull_requests) => {
                let remote = pull_requests.look(work.board).map_err(Halt::on)?;
                remote.base_for(&work.task).map_err(Halt::on)?.commit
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
        let red = proving::try_red(&mut self.work)?
            .map_err(|not_red| anyhow!("the tester has been at work, and {not_red}"))?;
        let account = outcome.answers.iter().find_map(|answer| answer["summary"].as_str());
        self.work.saved.notes.extend(account.map(|text| (brief::TESTER.into(), text.into())));
        Ok(red)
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
        supplied_verifier::ensure_fit(verify, &self.work.task, &self.work.worktree.project)?;
        self.work.set_verifier(verify);
        Ok(())
    }

    fn deliver(&mut self) -> Result<TaskOutcome> {
        let _turn = self.landing.lock().unwrap_or_else(PoisonError::into_inner);
        Delivering { work: &mut self.work, tell: self.tell }.deliver(self.pull_requests)
    }

    fn stage(&self, stage: &str) {
        (self.tell)(Event::Stage(&self.work.task, stage));
    }
}

/// What is kept with the task of a run that built it, by role.
fn reasoning(outcome: Outcome) -> impl Iterator<Item = (String, String)> {
    let mut notes = outcome.notes;
    notes.retain(|note| !outcome.losses.contains(note));
    let mut said = vec![("implementer", outcome.summary)];
    if let Some(review) = outcome.review {
        said.push(("reviewer", review.reasoning));
        said.extend(review.findings.iter().map(|finding| ("reviewer", finding.in_brief())));
    }
    said.push(("gate", notes.join("\n")));
    said.into_iter().filter(|(_, words)| !words.is_empty()).map(|(by, words)| (by.into(), words))
}
