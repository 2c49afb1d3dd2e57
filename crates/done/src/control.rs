//! The control experiment: what fails now, run in a copy without the changes.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use config::{Check, CheckKind};
use effects::names;
use runners::{Class, Exit, Origin, RecordedRun, RunLog, TestResult};
use state::time::Timestamp;
use timeline::{Snapshot, Standing};

use crate::assess::{lacks_something, subjects};
use crate::blame::{Inquiry, Reach, Shown, Symptom, ended_early};
use crate::diff::Diff;
use crate::executor::{Executor, Job};
use crate::own;
use crate::past::Moment;
use crate::scratch::{Experiment, NoRun, Scratch};

/// An agent is waiting, and a build may start cold in the copy.
const LONGEST: Duration = Duration::from_secs(300);
/// They say which packages are installed, and a copy shares those with the project.
const DEPENDENCY_FILES: &str = "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock \
    requirements.txt requirements-dev.txt uv.lock poetry.lock Pipfile.lock Gemfile.lock \
    composer.lock";

/// Why the experiment says nothing. Each reads as a clause after "because".
#[derive(Debug, thiserror::Error)]
pub enum Untried {
    #[error("{0}")]
    NoRun(#[from] NoRun),
    #[error("the earlier files are no longer kept")]
    NotKept,
    #[error("a copy cannot take back the change to {0}")]
    CannotTakeBack(String),
    #[error("what is missing in a copy may be missing only there")]
    LacksSomething,
    #[error("it prints nothing by which to know its failure again in a copy")]
    SaysNothing,
    #[error("a copy fails in another way, perhaps for a reason of its own")]
    FailsOtherwise,
}

pub struct Control<'a> {
    pub executor: &'a Executor<'a>,
    pub scratch: Scratch<'a>,
    /// The run that failed.
    pub job: Job<'a>,
    pub diff: &'a Diff,
    pub now: &'a Snapshot,
    /// When the work began.
    pub began: Timestamp,
    /// The least that the job is known to take.
    pub takes: Duration,
    pub deadline: Instant,
}

/// What to run in the copy.
struct Probe {
    form: Check,
    files: Vec<String>,
    /// The symptoms that it is to settle, by their place.
    wanted: Vec<usize>,
}

pub fn deadline_in(time: Duration) -> Instant {
    Instant::now() + time.min(LONGEST)
}

impl Control<'_> {
    /// For each symptom, whether it shows on the tree of `moment`. Only the `wanted` ones are run.
    pub fn try_at<'i>(
        &self,
        moment: &'i Moment,
        inquiry: &Inquiry<'i>,
        wanted: &[usize],
    ) -> Result<Vec<Shown>, Untried> {
        let then = moment.files.as_ref().ok_or(Untried::NotKept)?;
        let mut probe = match self.narrow_probe(inquiry, wanted) {
            Some(probe) => probe,
            None => self.whole_probe(inquiry, wanted)?,
        };
        if probe.form.takes_files() && probe.files.is_empty() {
            return Ok(vec![Shown::No; inquiry.failed.symptoms.len()]);
        }
        let mut shown = self.run(&probe, then, inquiry)?;
        // A test that fails only after others passes alone, with the changes or without.
        let is_narrowed = probe.form.run != self.job.form.run;
        let known = inquiry.shown_at(moment, Reach::Earlier);
        let is_surprise = |&at: &usize| shown[at] == Shown::No && known[at] != Shown::No;
        if is_narrowed && wanted.iter().any(is_surprise) {
            let now = self.run(&probe, self.now, inquiry)?;
            if wanted.iter().any(|&at| is_surprise(&at) && now[at] == Shown::No) {
                probe = self.whole_probe(inquiry, wanted)?;
                shown = self.run(&probe, then, inquiry)?;
            }
        }
        probe.wanted.retain(|&at| matches!(shown[at], Shown::Yes | Shown::Unclear));
        if !probe.wanted.is_empty() {
            self.confirm(&probe, moment, inquiry)?;
        }
        Ok(shown)
    }

    /// The job as it is, on the tree of `moment`.
    pub fn whole_run_at(&self, moment: &Moment) -> Result<RecordedRun, Untried> {
        let then = moment.files.as_ref().ok_or(Untried::NotKept)?;
        Ok(self.record(&self.probe(self.job.form.run.clone(), &[]), then)?)
    }

    /// Only the failing tests, if the runner can be told.
    fn narrow_probe(&self, inquiry: &Inquiry, wanted: &[usize]) -> Option<Probe> {
        let id_of = |&at: &usize| match inquiry.failed.symptoms[at] {
            Symptom::Test(failure) => Some(failure.id.clone()),
            _ => None,
        };
        let tests: Vec<_> = wanted.iter().map(id_of).collect::<Option<_>>()?;
        // A test that has moved had another id.
        let mut new_files = self.diff.files.iter().filter(|file| !file.existed);
        if new_files.any(|file| tests.iter().any(|id| id.contains(file.name()))) {
            return None;
        }
        let command = runners::only_tests(&self.job.form.run, &self.cwd(), &tests)?;
        Some(self.probe(runners::past_failures(&command, &self.cwd()), wanted))
    }

    fn whole_probe(&self, inquiry: &Inquiry, wanted: &[usize]) -> Result<Probe, Untried> {
        if Instant::now() + self.takes >= self.deadline {
            return Err(NoRun::WouldNotFit(self.takes).into());
        }
        let is_test = |&at: &usize| matches!(inquiry.failed.symptoms[at], Symptom::Test(_));
        let command = &self.job.form.run;
        let command = if wanted.iter().all(is_test) {
            runners::past_failures(command, &self.cwd())
        } else {
            command.clone()
        };
        Ok(self.probe(command, wanted))
    }

    fn probe(&self, command: String, wanted: &[usize]) -> Probe {
        let mut files = self.job.files.to_vec();
        files.retain(|path| self.diff.get(path).is_none_or(|file| file.existed));
        Probe {
            form: Check { run: command, ..self.job.form.clone() },
            files,
            wanted: wanted.into(),
        }
    }

    fn cwd(&self) -> std::path::PathBuf {
        self.executor.tree.project.join(&self.job.form.cwd)
    }

    fn experiment<'e>(&'e self, probe: &'e Probe, files: &'e Snapshot) -> Experiment<'e> {
        Experiment {
            command: &probe.form.run,
            arguments: &probe.files,
            ..Experiment::new(self.job.form, files, self.deadline)
        }
    }

    /// A symptom counts as absent only if the run got through it. One that the copy shows in other
    /// words may be the copy's own.
    fn run(&self, probe: &Probe, on: &Snapshot, inquiry: &Inquiry) -> Result<Vec<Shown>, Untried> {
        let run = self.record(probe, on)?;
        let mut shown = inquiry.failed.shown_by(&run);
        let result = &run.result;
        for &at in &probe.wanted {
            let fails_otherwise = match inquiry.failed.symptoms[at] {
                Symptom::Test(failure) => {
                    let fails = result.outcome_of(&failure.id) == Some(runners::Outcome::Failed);
                    let has_moved = shown[at] == Shown::Yes;
                    if !fails && !has_moved && (run.passed() || result.complete) {
                        shown[at] = Shown::No;
                    }
                    fails
                }
                Symptom::Diagnostic(..) => false,
                _ => !run.passed(),
            };
            if fails_otherwise && shown[at] == Shown::No {
                shown[at] = Shown::Unknown;
            }
        }
        Ok(shown)
    }

    fn record(&self, probe: &Probe, on: &Snapshot) -> Result<RecordedRun, NoRun> {
        let Executor { project, tree, .. } = *self.executor;
        let log = RunLog::of(project);
        let ran = self.scratch.run(&self.experiment(probe, on))?;
        let cwd = self.cwd();
        let exit = Exit::Code(ran.exit_code);
        let raw = runners::Run {
            command: &probe.form.run,
            cwd: &cwd,
            output: &ran.output,
            exit,
            began: None,
        };
        let says_nothing = probe.form.kind != CheckKind::Test && ran.exit_code == 0;
        let result = if says_nothing { TestResult::default() } else { ran.result.clone() };
        let job = Job { form: &probe.form, files: &probe.files, ..self.job };
        let mut run = self.executor.describe(Origin::Copy, &job, &raw, result);
        run.seconds = ran.elapsed.as_secs_f64();
        run.tree = Some(tree.fingerprint(on)?);
        project.notices.on_error(log.add(&mut run));
        Ok(run)
    }

    /// A failure that is the copy's own must excuse nothing. `probe.wanted` are those that it is
    /// about to excuse.
    fn confirm<'i>(
        &self,
        probe: &Probe,
        moment: &'i Moment,
        inquiry: &Inquiry<'i>,
    ) -> Result<(), Untried> {
        let failed = inquiry.failed;
        if failed.run.last_lines.is_empty() {
            return Err(Untried::SaysNothing);
        }
        if probe.wanted.iter().any(|&at| self.is_about_a_lack(inquiry, failed.symptoms[at])) {
            return Err(Untried::LacksSomething);
        }
        if let Some(file) = self.change_that_stays().map_err(NoRun::from)? {
            return Err(Untried::CannotTakeBack(file));
        }
        // Files on which the project is known not to fail so must not fail so in the copy.
        let good = inquiry.last_without(moment, &probe.wanted);
        if let Some(good) = good
            && let Some(snapshot) = &good.on.snapshot
            && let Some(files) = self.executor.tree.kept(snapshot).map_err(NoRun::from)?
        {
            let really = failed.shown_by(good);
            let in_copy = self.run(probe, &files, inquiry)?;
            if probe.wanted.iter().any(|&at| really[at] == Shown::No && in_copy[at] == Shown::Yes) {
                return Err(NoRun::FailsInCopy.into());
            }
        }
        let then = moment.files.as_ref().ok_or(Untried::NotKept)?;
        match self.scratch.run_confirmed(&self.experiment(probe, then), &failed.run.result) {
            // It may have ended before it came to any code. Such a run never counts as done, and
            // the one that goes past it is confirmed in its turn.
            Err(NoRun::NotItsOwnCode) if good.is_none() && ended_early(failed.run) => Ok(()),
            confirmed => Ok(confirmed.map(drop)?),
        }
    }

    /// A copy may lack a program or a service, or a file that the changes took away or brought up.
    fn is_about_a_lack(&self, inquiry: &Inquiry, symptom: Symptom) -> bool {
        let class = match symptom {
            Symptom::Test(failure) => Some(failure.class),
            Symptom::Build(error) => Some(error.class),
            Symptom::Diagnostic(..) => return false,
            _ => inquiry.failed.run.result.class,
        };
        let detail = inquiry.failed.problem(symptom).detail;
        let missing = || subjects(&detail).collect::<HashSet<_>>();
        class == Some(Class::Environment)
            || lacks_something(&detail) && self.diff.changes_use_of(&missing())
    }

    /// A change of the agent's that is in no snapshot, and so shapes the copy as it does the
    /// project: to the installed packages, or to a file that git ignores.
    fn change_that_stays(&self) -> anyhow::Result<Option<String>> {
        let mut changed = self.diff.files.iter().filter(|file| file.existed);
        if let Some(file) = changed.find(|file| text::listed(DEPENDENCY_FILES, file.name())) {
            return Ok(Some(file.path.clone()));
        }
        let history = self.executor.tree.history(self.began)?;
        let mut changes = own::changes_by(&history, self.executor.by);
        let ignored = changes.find(|change| {
            let path = change.name.path();
            let file = change.after.or(change.before);
            let is_output = names::any_part(path, names::is_output) && change.after.is_some();
            file.is_some_and(|file| file.standing == Standing::Ignored)
                && !is_output
                && !change.name.is_outside()
                && !effects::generated::is_tool_metadata(&path.to_string_lossy())
        });
        Ok(ignored.map(|change| change.name.path().display().to_string()))
    }
}
