//! A job's work: starting its agent or command, and watching it to its end.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use formats::artifacts::waves;
use process::Finished;
use state::{State, time};

use super::record::{Begun, Job, Phase, Product};
use super::{PARALLEL, Progress, Run, Show};
use crate::agent::Transcript;
use crate::routine::{Step, Text};
use crate::{Cause, costs, template};

pub const LOG: &str = "log.jsonl";
const MOST_ITEMS: usize = 1_000;
const STEP_TIME: Duration = Duration::from_secs(30 * 60);
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);

/// From the thread that watches the process of the job at some place in the queue.
enum News {
    Action { at: usize, action: String, model: String, tokens: u64 },
    Ended(usize, Result<Finished>),
}

impl Run {
    /// Turn a step into its jobs: none, one, or one for each item.
    pub(super) fn open(&mut self, step: &Step, job: Job) -> Result<()> {
        let condition =
            step.condition.as_ref().map(|condition| self.evaluate(condition, &job)).transpose()?;
        let runs = !self.is_skipped(step) && condition.is_none_or(|holds| holds.is_true());
        let job = Job { phase: if step.has_work() { Phase::Work } else { Phase::Verify }, ..job };
        let jobs = match &step.for_each {
            _ if !runs => Vec::new(),
            Some(items) => self.fan_out(items, &job)?,
            None => vec![job],
        };
        self.record.marks.insert(step.name().into(), self.record.ledger.mark());
        self.record.products.insert(step.name().into(), Product { ok: true, ..Product::default() });
        self.record.replace_first(jobs);
        Ok(())
    }

    /// Items with an `id` wait for those named in their `after`.
    fn fan_out(&self, expression: &Text, job: &Job) -> Result<Vec<Job>> {
        let items = self
            .list(expression, job)?
            .iter()
            .map(serde_json::to_value)
            .collect::<Result<Vec<_>, _>>()?;
        let mistake = |what: String| self.routine.piece(expression).mistake(what);
        ensure!(
            items.len() <= MOST_ITEMS,
            mistake(format!("{} items are over the limit of {MOST_ITEMS}", items.len()))
        );
        let word = |value: &serde_json::Value| {
            value.as_str().map_or_else(|| value.to_string(), String::from)
        };
        let link = |(index, item): (usize, &serde_json::Value)| {
            let after =
                item["after"].as_array().into_iter().flatten().map(word).collect::<Vec<_>>();
            (item.get("id").map_or_else(|| format!("#{index}"), word), after)
        };
        let links: Vec<_> = items.iter().enumerate().map(link).collect();
        let waves =
            waves(&links.iter().map(|(id, after)| (id.as_str(), &after[..])).collect::<Vec<_>>())
                .map_err(mistake)?;
        let order = waves
            .into_iter()
            .enumerate()
            .flat_map(|(wave, indices)| indices.into_iter().map(move |at| (wave, at)));
        Ok(order
            .map(|(wave, at)| Job { item: Some(items[at].clone()), wave, ..job.clone() })
            .collect())
    }

    /// Do the work of the first job, and of those beside it if it only reads.
    pub(super) fn work(&mut self, step: &Step, show: Show) -> Result<()> {
        let first = self.record.todo[0].clone();
        let width = if self.may_write(step) {
            1
        } else {
            self.limits().parallel.unwrap_or(PARALLEL).max(1) as usize
        };
        let is_peer = |job: &&Job| {
            job.step == first.step && job.wave == first.wave && job.phase == Phase::Work
        };
        let width = self.record.todo.iter().take(width).take_while(is_peer).count();
        self.wait_for_api(step, &first, show)?;
        let dollars = (self.budget().0 - self.record.dollars) / width as f64;
        ensure!(dollars > 0.0 || step.agent.is_none(), self.out_of_money());

        let (time, before) = (self.look()?.0, self.tree.keep(&self.look()?.1)?);
        let mut processes = Vec::new();
        for at in 0..width {
            let job = self.record.todo[at].clone();
            let folder = self.new_folder(&job);
            processes.push((self.process(step, &job, &folder, dollars)?, folder));
        }
        for (job, (_, folder)) in self.record.todo.iter_mut().zip(&processes) {
            job.begun = Some(Begun { folder: folder.clone(), time, before: before.clone() });
            job.mark = job.mark.or(Some(self.record.ledger.mark()));
        }
        self.save()?;

        let ((sender, news), prices) = (channel(), costs::prices(self.costs()));
        std::thread::scope(|scope| {
            for (at, (process, folder)) in processes.into_iter().enumerate() {
                let (sender, folder, is_agent) =
                    (sender.clone(), self.folder.folder(&folder), step.agent.is_some());
                scope.spawn(move || {
                    sender.send(News::Ended(at, watch(process, is_agent, &folder, at, &sender)))
                });
            }
            drop(sender);
            // Each is settled and saved as it ends, whatever becomes of the others.
            let handle = |news| match news {
                News::Action { at, action, model, tokens } => {
                    let cost = prices.get(&model).map_or(0.0, |price| price * tokens as f64);
                    show(&Progress {
                        action,
                        tokens,
                        cost,
                        ..self.progress(step, &self.record.todo[at])
                    });
                    Ok(())
                }
                News::Ended(at, finished) => {
                    finished.and_then(|it| self.settle(step, at, Some(it), show)).and(self.save())
                }
            };
            news.iter().map(handle).fold(Ok(()), Result::and)
        })
    }

    fn wait_for_api(&mut self, step: &Step, job: &Job, show: Show) -> Result<()> {
        let pause =
            (job.waits > 0).then(|| Duration::from_secs(1 << job.waits.min(16)).min(LONGEST_WAIT));
        let Some(pause) = pause else { return Ok(()) };
        let limited = || {
            Cause::RateLimit
                .because("The API was still refusing requests when the run's time ran out.")
        };
        ensure!(self.time_left().is_ok_and(|left| pause < left), limited());
        let progress = Progress {
            action: format!("waiting {} for the API", time::brief(pause)),
            ..self.progress(step, job)
        };
        show(&progress);
        let end = Instant::now() + pause;
        while Instant::now() < end && !process::interrupted() {
            std::thread::sleep(Duration::from_millis(50));
        }
        self.seen.take();
        show(&Progress {
            ended: Some(true),
            action: "trying again".into(),
            elapsed: pause,
            ..progress
        });
        Ok(())
    }

    pub(super) fn script(
        &self,
        command: &Text,
        job: &Job,
    ) -> Result<(String, Vec<(String, String)>)> {
        let source = self.routine.piece(command);
        Ok(template::command(&source.text, &self.variables(&source, false, job, [])?)
            .map_err(|it| source.blame(it))?)
    }

    fn process(&self, step: &Step, job: &Job, folder: &str, dollars: f64) -> Result<process::Job> {
        let (state, timeout) = (
            self.folder.folder(folder),
            step.timeout.map_or(STEP_TIME, |it| it.0).min(self.time_left()?),
        );
        if let Some(command) = &step.command {
            let (script, values) = self.script(command, job)?;
            let script = process::stopping_at_failure(&script);
            let settings =
                values.iter().map(|(name, value)| format!("{name}={}\n", text::quote(value)));
            state.write("command.sh", settings.collect::<String>() + &script)?;
            let mut process = process::Job::shell(&script, &self.project.root, timeout);
            process.command.envs(values);
            return Ok(process);
        }
        let prompt = self.prompt(step, job, folder)?;
        state.write("prompt.md", &prompt)?;
        let launch = self.launch(step, step.agent().unwrap_or_default())?;
        let command = launch.command(&self.kit, &self.project, &self.folder, &state, dollars)?;
        Ok(process::Job::new(command, timeout).input(prompt).stopped_by_sigint())
    }

    pub(super) fn progress(&self, step: &Step, job: &Job) -> Progress {
        Progress {
            id: job.begun.as_ref().map_or_else(|| job.label(), |begun| begun.folder.clone()),
            step: job.label(),
            role: step.agent().unwrap_or(if step.has_work() { "command" } else { "check" }).into(),
            elapsed: job.begun.as_ref().map(|begun| time::since(begun.time)).unwrap_or_default(),
            dollars: self.record.dollars,
            ..Progress::default()
        }
    }
}

/// Run one process to its end. An agent's stream is logged as it comes, so that it outlives a kill.
fn watch(
    process: process::Job,
    is_agent: bool,
    folder: &State,
    at: usize,
    sender: &Sender<News>,
) -> Result<Finished> {
    let tell = |heard: &Transcript| {
        let (action, model, tokens) =
            (heard.action.clone(), heard.model.clone(), heard.tokens().total());
        drop(sender.send(News::Action { at, action, model, tokens }));
    };
    let mut transcript = Transcript::of("");
    tell(&transcript);
    if !is_agent {
        return process.run();
    }
    folder.write(LOG, "")?;
    let mut log = fs_err::OpenOptions::new().append(true).open(folder.path(LOG))?;
    let mut logged = Ok(());
    let finished = process.run_by_line(|line| {
        logged = std::mem::replace(&mut logged, Ok(()))
            .and_then(|()| log.write_all(format!("{line}\n").as_bytes()));
        transcript.take_in(line);
        tell(&transcript);
        if logged.is_err() || transcript.has_bad_credentials() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    logged?;
    finished
}
