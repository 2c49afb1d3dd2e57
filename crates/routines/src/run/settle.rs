//! When a job's process has ended: what it cost, what it wrote, and whether it did its work.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use process::{Ending, Finished};
use runners::Exit;

use super::prompt::OUTPUT;
use super::record::{Job, Phase, Product, Worker};
use super::work::LOG;
use super::{Progress, Run, Show};
use crate::agent::{Reply, Transcript};
use crate::costs::Spent;
use crate::healing::{Class, Failure};
use crate::routine::Step;
use crate::{Cause, Stop};

/// For an API that is down or out of reach. A rate limit is waited out for as long as the run has time.
const MOST_WAITS: u32 = 3;
/// How long the children of a killed run take to die.
const DYING: Duration = Duration::from_millis(2_200);

impl Run {
    /// Account for what the jobs of a killed run wrote. One whose log holds its answer is not repeated.
    pub(super) fn settle_killed_work(&mut self, show: Show) -> Result<()> {
        let killed: Vec<_> = (0..self.record.todo.len())
            .filter(|&at| self.record.todo[at].begun.is_some())
            .collect();
        if !killed.is_empty() {
            std::thread::sleep(DYING);
        }
        for at in killed {
            self.settle(&self.step(&self.record.todo[at].step)?, at, None, show)?;
        }
        self.save()
    }

    /// `finished` is `None` if the run was killed meanwhile.
    pub(super) fn settle(
        &mut self,
        step: &Step,
        at: usize,
        finished: Option<Finished>,
        show: Show,
    ) -> Result<()> {
        let mut job = self.record.todo[at].clone();
        let (mut progress, Some(begun)) = (self.progress(step, &job), job.begun.take()) else {
            return Ok(());
        };
        let log = self.folder.folder(&begun.folder).read(LOG)?.unwrap_or_default();
        let transcript = Transcript::of(&String::from_utf8_lossy(&log));
        job.product = Product {
            ran: true,
            item: job.item.clone(),
            folder: begun.folder.clone(),
            ..Product::default()
        };
        self.account(step, &job, &transcript);
        let ending = finished.as_ref().map(|it| it.ending);
        if step.command.is_some() && ending.is_some() {
            self.note_own_writes(begun.time)?;
        }
        let judged = self.judge_writes(step, &mut job, &begun, &transcript).and_then(|overreach| {
            let own = match (step.agent(), finished) {
                (Some(_), _) => self.hear(step, &mut job, &transcript, ending, overreach.is_some()),
                (None, Some(finished)) => self.judge_command(step, &mut job, &finished),
                (None, None) => Ok(None),
            };
            let own = own.inspect_err(|_| {
                self.record.failures.extend(overreach.as_ref().map(|it| it.text.clone()))
            })?;
            job.failure = overreach.or(own).filter(|_| job.phase == Phase::Verify);
            Ok(())
        });
        progress.action = match (&judged, &job.failure, job.phase) {
            (Err(error), ..) => text::one_line(&error.to_string(), 200),
            (_, Some(failure), _) => failure.headline.clone(),
            (_, _, Phase::Verify) => super::answer::summary(&job.product.answer),
            _ => "did not finish".into(),
        };
        let went_well = judged.is_ok() && job.failure.is_none() && job.phase == Phase::Verify;
        let tokens = transcript.tokens().total();
        show(&Progress {
            ended: Some(went_well),
            dollars: self.record.dollars,
            cost: transcript.dollars(),
            tokens,
            ..progress
        });
        if went_well && self.routine.position(step.name()).is_some() {
            self.record.good = self.record.ledger.mark();
        }
        self.record.todo[at] = job;
        judged
    }

    fn account(&mut self, step: &Step, job: &Job, transcript: &Transcript) {
        let Some(role) = step.agent().filter(|_| !transcript.session.is_empty()) else {
            return;
        };
        let (tokens, dollars, retries) =
            (transcript.tokens(), transcript.dollars(), u64::from(!job.problem.is_empty()));
        let spent = Spent {
            calls: 1,
            retries,
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            dollars,
        };
        spent.record(self.costs(), &self.id, [&self.routine.name, role, &transcript.model]);
        self.record.dollars += dollars;
        self.record.workers.push(Worker {
            role: role.into(),
            session: transcript.session.clone(),
            cwd: transcript.cwd.clone(),
        });
        transcript.denials.iter().for_each(|denial| self.record.note(denial.clone()));
    }

    /// Moves the job on to its verification, unless its work must be done again as it is.
    fn hear(
        &mut self,
        step: &Step,
        job: &mut Job,
        heard: &Transcript,
        ending: Option<Ending>,
        is_void: bool,
    ) -> Result<Option<Failure>> {
        let is_here =
            |cwd: &str| Path::new(cwd).canonicalize().is_ok_and(|cwd| cwd == self.tree.project);
        let failure = match heard.reply(ending.unwrap_or(Ending::Exited(0))) {
            Reply::Answer(_) if !is_here(&heard.cwd) => {
                return Err(Cause::Client
                    .because(format!("The agent ran in `{}`, not in the project.", heard.cwd))
                    .into());
            }
            Reply::Answer(_) if is_void => None,
            Reply::Answer(answer) => self.accept(step, job, answer)?,
            _ if ending.is_none() => return Ok(None),
            Reply::Misfit(complaint) => Some(Failure::new(Class::Answer, complaint)),
            Reply::Busy(stop) if stop.cause == Cause::RateLimit || job.waits < MOST_WAITS => {
                job.waits += 1;
                return Ok(None);
            }
            Reply::Busy(stop) | Reply::Stop(stop) => return Err(self.in_context(stop).into()),
        };
        (job.phase, job.waits) = (Phase::Verify, 0);
        Ok(failure)
    }

    fn in_context(&self, stop: Stop) -> Stop {
        match stop.cause {
            Cause::Budget => self.out_of_money(),
            Cause::Deadline => self.time_left().err().unwrap_or(stop),
            _ => stop,
        }
    }

    fn judge_command(
        &self,
        step: &Step,
        job: &mut Job,
        finished: &Finished,
    ) -> Result<Option<Failure>> {
        self.folder.folder(&job.product.folder).write(OUTPUT, &finished.output)?;
        let (exit, ending) = match finished.ending {
            Ending::Exited(code) => (Exit::Code(code), format!("exited with {code}")),
            Ending::TimedOut => {
                self.time_left().map(|_| (Exit::TimedOut, "ran past its deadline".into()))?
            }
            Ending::Interrupted => {
                return Err(Cause::Interrupted.because("It was interrupted.").into());
            }
        };
        job.phase = Phase::Verify;
        let Some(command) = step.command.as_ref().filter(|_| !finished.succeeded()) else {
            return Ok(None);
        };
        let (command, _) = self.script(command, job)?;
        let result = runners::read(&runners::Run {
            command: &command,
            cwd: &self.project.root,
            output: &finished.output,
            exit,
        });
        let text = format!("The command {ending}.\n{}", text::last_lines(&finished.output, 40));
        let failure = Failure::new(result.class.map_or(Class::Check, Class::from), text);
        let signature = result.signature.unwrap_or(failure.signature.clone());
        Ok(Some(Failure { signature, count: result.failures.len().max(1), ..failure }))
    }
}
