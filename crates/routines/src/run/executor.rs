//! Making ready the process that does a job's work: its agent or its command.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clients::claude::headless::{Launch, PersonsRules};
use config::permit::PERMIT_VARIABLE;
use loops::Attempt;
use state::{RUN_VARIABLE, State, time};

use super::brief::Brief;
use super::budget::Budget;
use super::folder::RunFolder;
use super::history::History;
use super::job::{Job, Queue};
use super::permissions::Permissions;
use super::progress::{Progress, Show, StepState};
use super::prompt::{self, Prompter};
use super::reply;
use super::results::Results;
use super::session::{self, sleep_until};
use super::variables::Variables;
use super::watch::Work;
use crate::routine::{Step, Text};
use crate::stop::Cause;

pub const STEP_TIME: Duration = Duration::from_secs(30 * 60);
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);

pub struct Executor<'a> {
    pub brief: &'a Brief,
    pub budget: &'a Budget,
    pub results: &'a Results,
    pub attempts: &'a [Attempt],
    pub history: &'a mut History,
    pub folder: &'a mut RunFolder,
}

impl Executor<'_> {
    /// The work of the first job, and of those beside it if it only reads. They are marked as
    /// begun.
    pub fn prepare(&mut self, step: &Step, queue: &mut Queue, show: Show) -> Result<Vec<Work>> {
        let most = if self.brief.may_write(step) { 1 } else { self.budget.parallel };
        let width = queue.ready_together().min(most);
        self.wait_for_reset(step, &queue.jobs[0], show)?;
        self.wait_for_api(step, &queue.jobs[0], show)?;
        let dollars = if step.agent.is_some() { self.budget.draw()? / width as f64 } else { 0.0 };

        // The queue stays as it is unless all of them can start.
        let mut jobs: Vec<_> = queue.jobs.iter().take(width).cloned().collect();
        let batch: Result<Vec<_>> =
            jobs.iter_mut().map(|job| self.begin(step, job, dollars)).collect();
        if batch.is_err() {
            jobs.iter().flat_map(|job| &job.begun).for_each(|begun| self.history.abandon(begun));
        } else {
            queue.jobs.iter_mut().zip(jobs).for_each(|(queued, job)| *queued = job);
        }
        batch
    }

    fn begin(&mut self, step: &Step, job: &mut Job, dollars: f64) -> Result<Work> {
        let name = self.folder.name_step(job);
        let files = self.folder.step(&name);
        job.begun = Some(self.history.begin_work(step, job, name)?);
        job.mark.get_or_insert(self.history.mark());
        let mut work = match &step.command {
            Some(command) => self.command(step, command, job, &files)?,
            None => self.agent(step, job, files, dollars)?,
        };
        let (Work::Command(process) | Work::Agent { process, .. }) = &mut work;
        let variables = &self.brief.project.variables;
        variables.apply_to(&mut process.command);
        let path = variables.get("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain([self.brief.kit.bin_folder.clone()]);
        let path = env::join_paths(folders).context("the folder of tenter cannot go on PATH")?;
        process.command.env("PATH", path);
        Ok(work)
    }

    fn wait_for_reset(&mut self, step: &Step, job: &Job, show: Show) -> Result<()> {
        let Some(end) = job.sleep.until.filter(|end| *end > time::now()) else {
            return Ok(());
        };
        let action = format!("sleeping until the usage limit resets {}", session::in_words(end));
        let progress = Progress::of(step, job, self.budget);
        show(&Progress { action, state: StepState::Waiting, ..progress });
        self.budget.off_the_clock(|| sleep_until(end))?;
        self.history.look_again();
        Ok(())
    }

    /// Each wait is twice as long as the last.
    fn wait_for_api(&mut self, step: &Step, job: &Job, show: Show) -> Result<()> {
        if job.waits == 0 {
            return Ok(());
        }
        let pause = Duration::from_secs(1 << job.waits.min(16)).min(LONGEST_WAIT);
        ensure!(
            self.budget.time_left().is_ok_and(|left| pause < left),
            Cause::RateLimit
                .because("The API was still refusing requests when the run's time ran out.")
        );
        let progress = Progress::of(step, job, self.budget);
        let action = format!("waiting {} for the API", time::brief(pause));
        show(&Progress { action, ..progress.clone() });
        sleep_until(time::now() + pause)?;
        self.history.look_again();
        let action = "trying again".into();
        show(&Progress { action, state: StepState::Succeeded, elapsed: pause, ..progress });
        Ok(())
    }

    fn command(&self, step: &Step, command: &Text, job: &Job, files: &State) -> Result<Work> {
        let timeout = self.timeout(step)?;
        let (script, values) = self.variables().script(command, job)?;
        let script = process::stopping_at_failure(&script);
        let settings =
            values.iter().map(|(name, value)| format!("{name}={}\n", text::quote(value)));
        files.write("command.sh", settings.collect::<String>() + &script)?;
        let mut process = process::Job::shell(&script, &self.brief.project.root, timeout);
        process.command.envs(values);
        Ok(Work::Command(process))
    }

    fn agent(&self, step: &Step, job: &Job, files: State, dollars: f64) -> Result<Work> {
        let Brief { kit, project, .. } = self.brief;
        let timeout = self.timeout(step)?;
        let prompter = Prompter { variables: self.variables(), attempts: self.attempts };
        let prompt = match &job.session {
            Some(session) => session.prompt(),
            None => prompter.prompt(step, job)?,
        };
        files.write("prompt.md", &prompt)?;
        let mut request = prompt::request(self.brief, step)?;
        request.model = job.model.clone().or(request.model);
        reply::offer_honest_exit(&mut request.schema);
        let persons_rules = PersonsRules::for_session_in(&project.root);
        let permit = Permissions::of(self.brief, step).permit(&project.root, &persons_rules);
        let process = request.process(Launch {
            prompt,
            resume: job.session.as_ref().map(|session| session.id.as_str()),
            cwd: &project.root,
            folder: &files,
            wiring: &kit.settings,
            bin_folder: &kit.bin_folder,
            variables: &[
                (RUN_VARIABLE, self.folder.files.path("").to_string_lossy().into_owned()),
                (PERMIT_VARIABLE, serde_json::to_string(&permit)?),
            ],
            persons_rules: &persons_rules,
            dollars,
            timeout,
        })?;
        Ok(Work::Agent { process, files })
    }

    fn timeout(&self, step: &Step) -> Result<Duration> {
        Ok(step.timeout.map_or(STEP_TIME, |timeout| timeout.0).min(self.budget.time_left()?))
    }

    fn variables(&self) -> Variables<'_> {
        Variables::new(self.brief, self.history, self.results, self.folder)
    }
}
