//! One check, from its run to its outcome: reusing a run, asking whose failure it is, going past an
//! old failure, and making the most of a check that is too slow.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use config::{Check, CheckKind, Config, When};
use runners::{Class, RecordedRun, RunLog};
use state::time;

use crate::assess::Assessor;
use crate::blame::{Blame, Failed, Inquiry, Reach, Shown, ended_early};
use crate::budget::Budget;
use crate::control::{self, Control, Untried};
use crate::diff::Diff;
use crate::executor::{Executor, Job};
use crate::nearest;
use crate::pace::{Pace, is_within};
use crate::past::Past;
use crate::policy::Policy;
use crate::present::Present;
use crate::scratch::NoRun;
use crate::verdict::{Checked, Outcome};

/// A run has hung if it takes this many times its usual time, and is no short run either way.
const HUNG: u32 = 10;
const SHORTEST_HANG: Duration = Duration::from_secs(60);

pub struct Checker<'a> {
    pub executor: &'a Executor<'a>,
    pub config: &'a Config,
    pub policy: &'a Policy<'a>,
    pub budget: Budget,
    pub diff: &'a Diff,
    /// The tests that earlier test-first work left red.
    pub expected: &'a [String],
    /// The last run on record when the judgement was asked for.
    pub asked_after: u64,
    pub now: &'a mut Present,
    pub check: &'a Check,
    /// What stands for `{files}`.
    pub files: &'a [String],
    pub past: &'a mut Past,
}

/// What came of asking for a run.
enum Attempt {
    Ran(RecordedRun),
    /// It takes longer than this. With the part that was run, if it was started.
    TooSlow(Duration, Option<RecordedRun>),
}

impl Checker<'_> {
    /// The outcome, and the run of the check's own command if that came to an end.
    pub fn check(&mut self) -> Result<(Checked, Option<RecordedRun>)> {
        let run = match self.attempt(self.check)? {
            Attempt::Ran(run) => run,
            Attempt::TooSlow(time, part) => return Ok((self.without_whole_run(time, part)?, None)),
        };
        if self.has_lost_its_summary(&run) {
            let reason = "exits with 0, but no longer says that any test ran".into();
            return Ok((Checked::left_out(&self.check.name, reason), Some(run)));
        }
        if run.passed() {
            return Ok((self.assessor(self.check).passed(run.clone()), Some(run)));
        }
        let steps = self.steps();
        // Only a step's own run shows what kind of tool failed, and how to read it.
        let names_nothing = run.result.runners.is_empty() && self.check.kind == CheckKind::Test;
        if steps.len() > 1 && names_nothing && self.policy.excuses() && run.exit_code.is_some() {
            let by_steps = self.by_steps(&steps)?;
            if by_steps.run.is_some() {
                return Ok((self.noted(&run, by_steps), Some(run)));
            }
        }
        let first = self.settle(self.check, run)?;
        let whole = first.run.clone();
        let checked = self.past_old_failures(first, &steps)?;
        Ok((whole.iter().fold(checked, |checked, run| self.noted(run, checked)), whole))
    }

    /// Code under test may end the runner's process, as by `process.exit(0)`.
    fn has_lost_its_summary(&self, run: &RecordedRun) -> bool {
        let says_nothing = run.result.status == runners::Status::Unknown && !run.result.untold;
        if self.check.kind != CheckKind::Test || !run.passed() || !says_nothing {
            return false;
        }
        let counted = |earlier: &RecordedRun| earlier.result.passed > Some(0);
        if let Some(earlier) = self.past.last_before_unverified(&self.check.run) {
            return counted(earlier);
        }
        // A runner may have been told to be silent, so only its run without the changes can say.
        let script = shell::read(&self.check.run, &self.cwd());
        let before = self.past.before_unverified();
        self.policy.excuses()
            && script.commands.iter().any(runners::is_runner)
            && self.control(self.check).whole_run_at(before).is_ok_and(|run| counted(&run))
    }

    /// Puts on record what the work is blamed for in `run`.
    fn noted(&self, run: &RecordedRun, checked: Checked) -> Checked {
        if self.policy.excuses() && !run.passed() {
            let blamed = checked.new.iter().map(|problem| problem.name.clone()).collect();
            self.amend(&RecordedRun { blamed: Some(blamed), ..run.clone() });
        }
        checked
    }

    fn amend(&self, run: &RecordedRun) {
        let project = self.executor.project;
        project.notices.on_error(RunLog::of(project).amend(run));
    }

    fn cwd(&self) -> PathBuf {
        self.executor.tree.project.join(&self.check.cwd)
    }

    fn assessor<'f>(&'f self, form: &'f Check) -> Assessor<'f> {
        Assessor { policy: self.policy, check: form, diff: self.diff, expected: self.expected }
    }

    fn files_of(&self, form: &Check) -> &[String] {
        if form.takes_files() { self.files } else { &[] }
    }
}

/// Running.
impl Checker<'_> {
    /// A run of the check or of another form of it: one on record, or else a new one.
    fn attempt(&mut self, form: &Check) -> Result<Attempt> {
        if let Some(run) = self.reusable(form)? {
            return Ok(Attempt::Ran(run));
        }
        let pace = Pace::of(self.past.runs_of(&form.run));
        let mut limit = self.budget.limit_for(form);
        if form != self.check {
            limit = limit.min(self.budget.left());
        }
        if pace.known().unwrap_or_default() >= self.budget.left() {
            return Ok(Attempt::TooSlow(pace.known().unwrap_or(limit), None));
        }
        let would_have_hung =
            limit >= SHORTEST_HANG && pace.most().is_some_and(|usual| usual * HUNG < limit);
        let run = self.execute(form, limit, limit == form.time_limit() || would_have_hung)?;
        Ok(if run.cut_off { Attempt::TooSlow(limit, Some(run)) } else { Attempt::Ran(run) })
    }

    fn execute(&mut self, form: &Check, limit: Duration, must_finish: bool) -> Result<RecordedRun> {
        let files = self.files_of(form).to_vec();
        let job = Job { check: self.check, form, files: &files, limit, must_finish };
        let run = self.executor.execute(&job, self.now)?;
        self.past.catch_up();
        Ok(run)
    }

    fn reusable(&self, form: &Check) -> Result<Option<RecordedRun>> {
        let tree = self.executor.tree.fingerprint(&self.now.files)?;
        let on_tree: Vec<_> = self.past.on_tree(&tree).collect();
        let is_own =
            |run: &&&RecordedRun| run.by == runners::Origin::Gate && run.is_of_command(&form.run);
        let Some(&run) = on_tree.iter().find(is_own) else { return Ok(None) };
        let still_holds = if run.passed() {
            // A failure since then may lie in files that git ignores.
            let mut later = on_tree.iter().filter(|later| later.number > run.number);
            is_within(run.on.time, time::DAY)
                && !later.any(|later| later.result.status == runners::Status::Failed)
        } else {
            self.policy.last_write.is_some_and(|written| run.on.time > written)
                && run.on.time <= time::now()
        };
        let covers = self.files_of(form).iter().all(|file| run.files.binary_search(file).is_ok());
        let is_usable = run.steady && covers && run.exit_code.is_some();
        let is_wanted = self.policy.reuse && still_holds || run.number > self.asked_after;
        Ok((is_usable && is_wanted).then(|| run.clone()))
    }
}

/// Whose failure it is.
impl Checker<'_> {
    /// The outcome of a run, which is made again if its failure may be chance.
    fn settle(&mut self, form: &Check, run: RecordedRun) -> Result<Checked> {
        let (checked, untried) = self.inquire(form, &run);
        if !matches!(checked.outcome, Outcome::Failed | Outcome::LeftOut) {
            return Ok(checked);
        }
        let differs_from_a_failure = matches!(untried, Some(Untried::FailsOtherwise))
            || checked.outcome == Outcome::LeftOut && untried.is_none()
            || self.past.has_failed_before(&form.run);
        if !self.is_worth_repeating(form, &run, differs_from_a_failure) {
            return Ok(checked);
        }
        let mut again = self.execute(form, self.budget.limit_for(form), false)?;
        let went_through = again.passed() || again.result.complete;
        let fails_again = |id: &String| again.result.failures.iter().any(|other| other.id == *id);
        let failing = run.result.failures.iter().map(|failure| failure.id.clone());
        let mut flaky: Vec<_> = failing.filter(|id| went_through && !fails_again(id)).collect();
        if again.passed() && flaky.is_empty() {
            flaky.push(text::one_line(&run.command, 80));
        }
        if again.cut_off {
            again = run;
        }
        again.flaky = flaky;
        again.repeated = true;
        self.amend(&again);
        Ok(self.blame(form, &again))
    }

    /// A second run shows which tests are flaky, and which parts of an output vary.
    fn is_worth_repeating(&self, form: &Check, run: &RecordedRun, may_be_old: bool) -> bool {
        let result = &run.result;
        let has_only_output = self.assessor(form).has_no_diagnostics(run)
            && !run.last_lines.is_empty()
            && result.status != runners::Status::NoTests;
        let may_be_noise = has_only_output && may_be_old && run.steady && self.policy.excuses();
        let can_repeat = !run.repeated && !run.was_killed() && run.duration() < self.budget.left();
        can_repeat
            && result.build_errors.is_empty()
            && (!result.failures.is_empty() || may_be_noise)
    }

    fn blame(&self, form: &Check, run: &RecordedRun) -> Checked {
        self.inquire(form, run).0
    }

    /// The outcome of a run, and why an experiment that it called for settled nothing.
    fn inquire(&self, form: &Check, run: &RecordedRun) -> (Checked, Option<Untried>) {
        let assessor = self.assessor(form);
        if run.passed() {
            return (assessor.passed(run.clone()), None);
        }
        let is_twin = |other: &&RecordedRun| {
            other.tree == run.tree && other.number != run.number && other.exit_code.is_some()
        };
        let failed = Failed::of(run, self.past.runs_of(&run.command).find(is_twin), self.diff);
        if !self.policy.excuses() || run.was_killed() {
            let all_new = vec![Blame::New; failed.symptoms.len()];
            return (assessor.assess(&failed, &all_new, None), None);
        }
        let mut inquiry = Inquiry::new(&failed, self.past);
        let untried = self.experiment(form, &mut inquiry).err();
        let why = untried.as_ref().map(Untried::to_string);
        (assessor.assess(&failed, &inquiry.blame(), why), untried)
    }

    fn control<'c>(&'c self, form: &'c Check) -> Control<'c> {
        Control {
            executor: self.executor,
            scratch: self.executor.scratch(&self.now.files),
            job: Job { form, files: self.files_of(form), ..Job::whole(self.check) },
            diff: self.diff,
            now: &self.now.files,
            began: self.policy.start.map(|start| start.time).unwrap_or_default(),
            takes: Pace::of(self.past.runs_of(&form.run)).least().unwrap_or_default(),
            deadline: control::deadline_in(self.budget.left()),
        }
    }

    /// Runs what failed without the changes, as far as no such run is on record.
    fn experiment<'i>(&'i self, form: &Check, inquiry: &mut Inquiry<'i>) -> Result<(), Untried> {
        let failed = inquiry.failed;
        let control = self.control(form);
        let assessor = self.assessor(form);
        for moment in [Some(&self.past.start), self.past.unverified_since.as_ref()].iter().flatten()
        {
            let is_old = inquiry.is_old(Reach::ItsTree);
            let then = inquiry.shown_at(moment, Reach::ItsTree);
            let is_open = |&at: &usize| {
                is_old[at] == Shown::Unknown
                    && then[at] == Shown::Unknown
                    && assessor.needs_experiment(failed, failed.symptoms[at])
            };
            let wanted: Vec<_> = (0..is_old.len()).filter(is_open).collect();
            if wanted.is_empty() {
                continue;
            }
            if self.budget.left().is_zero() {
                return Err(NoRun::OutOfTime.into());
            }
            let shown = control.try_at(moment, inquiry, &wanted)?;
            let is_settled = wanted.iter().all(|&at| shown[at] != Shown::Unknown);
            inquiry.learn(moment, shown);
            if !is_settled {
                return Err(Untried::FailsOtherwise);
            }
        }
        Ok(())
    }
}

/// Going past a failure.
impl Checker<'_> {
    /// The check's steps, each in a form that goes on after a failure.
    fn steps(&self) -> Vec<Check> {
        let cwd = self.cwd();
        let steps = runners::steps(&self.check.run, &cwd);
        let form = |(at, step): (usize, &String)| {
            let runs_tests = runners::Invocation::find(&shell::read(step, &cwd), &[]).is_some();
            let kind = match self.check.kind {
                CheckKind::Test if steps.len() == 1 => CheckKind::Test,
                CheckKind::Test if runners::only_lints(step, &cwd) => CheckKind::Types,
                CheckKind::Test if !runs_tests && at + 1 < steps.len() => CheckKind::Build,
                kind => kind,
            };
            Check { run: runners::past_failures(step, &cwd), kind, ..self.check.clone() }
        };
        steps.iter().enumerate().map(form).collect()
    }

    /// What `first` comes to once all has run that its failures kept from running.
    fn past_old_failures(&mut self, first: Checked, steps: &[Check]) -> Result<Checked> {
        // With no start, this run is what later work will be held against.
        let is_baseline = self.policy.start.is_none() && first.outcome == Outcome::Failed;
        let is_open = is_baseline || self.policy.excuses() && first.outcome == Outcome::Old;
        let Some(run) = first.run.as_ref().filter(|run| is_open && run.exit_code.is_some()) else {
            return Ok(first);
        };
        if !self.leaves_something_out(run) {
            return Ok(first);
        }
        if steps.len() == 1 && steps[0].run == self.check.run {
            return Ok(self.as_incomplete(self.check, first));
        }
        let further = self.by_steps(steps)?;
        let says_more = further.run.is_some();
        if is_baseline && further.new.len() <= first.new.len() {
            return Ok(first);
        }
        Ok(if says_more { further } else { self.as_incomplete(self.check, first) })
    }

    fn leaves_something_out(&self, run: &RecordedRun) -> bool {
        // Such a name cannot be read back from a tool's output, so a complaint about it is lost.
        let is_unreadable = |path: &str| path.contains(['\n', '\r', char::REPLACEMENT_CHARACTER]);
        let mut changed = self.diff.files.iter().filter(|file| self.check.covers(&file.path));
        ended_early(run)
            || !run.diagnostics.is_empty() && changed.any(|file| is_unreadable(&file.path))
    }

    fn as_incomplete(&self, form: &Check, checked: Checked) -> Checked {
        let went_through_before = checked.run.as_ref().is_some_and(|run| {
            let mut before = self.past.at_start().filter(|old| old.is_of_command(&form.run));
            ended_early(run) && before.next().is_some_and(|old| !ended_early(old))
        });
        self.assessor(form).incomplete(checked, went_through_before)
    }

    fn by_steps(&mut self, steps: &[Check]) -> Result<Checked> {
        let mut all = Checked::new(&self.check.name, Outcome::Passed, "passed".into());
        for (at, step) in steps.iter().enumerate() {
            let Attempt::Ran(run) = self.attempt(step)? else {
                return Ok(self.assessor(step).incomplete(all, false));
            };
            let mut checked = if self.policy.excuses() {
                self.settle(step, run)?
            } else {
                self.blame(step, &run)
            };
            let Some(run) = checked.run.clone().filter(|run| !run.passed()) else { continue };
            // A step that failed to build or prepare something leaves the next without it.
            let only_judges =
                !run.result.runners.is_empty() || runners::only_lints(&step.run, &self.cwd());
            let hides_next = at + 1 < steps.len() && !only_judges;
            if checked.outcome == Outcome::Old && (hides_next || self.leaves_something_out(&run)) {
                checked = self.as_incomplete(step, checked);
            }
            all = all.and(self.noted(&run, checked));
            if hides_next || all.outcome == Outcome::Failed && self.policy.when == When::Stop {
                break;
            }
        }
        Ok(all)
    }
}

/// A check that is too slow.
impl Checker<'_> {
    /// A failure that is known on this tree, or that the nearest tests show, still counts.
    fn without_whole_run(&mut self, time: Duration, part: Option<RecordedRun>) -> Result<Checked> {
        if let Some(reason) = self.policy.run_nothing {
            return Ok(Checked::left_out(&self.check.name, reason.into()));
        }
        if part.is_some() {
            self.budget = self.budget.extended();
        }
        for run in part.into_iter().chain(self.failing_on_record()?) {
            let checked = self.blame(self.check, &run);
            if checked.outcome == Outcome::Failed {
                return Ok(self.noted(&run, checked));
            }
        }
        let mut passed = 0;
        for form in self.nearest_tests()? {
            let Attempt::Ran(run) = self.attempt(&form)? else { break };
            let has_failures =
                !run.result.failures.is_empty() || !run.result.build_errors.is_empty();
            if !has_failures {
                passed += run.result.passed.unwrap_or(0);
                continue;
            }
            let checked = self.settle(&form, run)?;
            if let (Outcome::Failed, Some(run)) = (checked.outcome, checked.run.clone()) {
                return Ok(self.noted(&run, checked));
            }
        }
        let time = time::brief(time);
        let nearest = match passed {
            0 => String::new(),
            _ => {
                format!(" (only {} near the changes passed)", text::count(passed as usize, "test"))
            }
        };
        let reason =
            format!("takes over {time}, more than there is time for{nearest}; run `tenter check`");
        Ok(Checked::left_out(&self.check.name, reason))
    }

    /// The check's own failed runs on this tree, and the agent's in which a test failed or did not
    /// build.
    fn failing_on_record(&self) -> Result<Vec<RecordedRun>> {
        let Executor { project, tree, .. } = *self.executor;
        let id = runners::check_id(self.check);
        let mut runs = RunLog::of(project).failing_on(&tree.fingerprint(&self.now.files)?);
        runs.retain(|run| {
            let result = &run.result;
            let names_something = !result.failures.is_empty() || !result.build_errors.is_empty();
            let is_this_checks = match &run.check {
                Some(check) => *check == id,
                None => self.check.kind == CheckKind::Test && names_something,
            };
            let was_too_slow = run.exit_code.is_none() && result.class == Some(Class::Timeout);
            is_this_checks && !was_too_slow && result.class != Some(Class::Environment)
        });
        Ok(runs)
    }

    /// The check's command, narrowed to each ring of tests around the changes.
    fn nearest_tests(&self) -> Result<Vec<Check>> {
        let is_at_stop = self.policy.when == When::Stop && !self.budget.left().is_zero();
        if self.check.kind != CheckKind::Test || !is_at_stop {
            return Ok(Vec::new());
        }
        let cwd = self.cwd();
        let only = |files: &[String]| runners::only_files(&self.check.run, &cwd, files);
        let mut forms = Vec::new();
        for mut ring in nearest::rings(self.executor.tree, self.config, self.check, self.diff)? {
            // A helper among the files would call for the whole suite.
            ring.retain(|file| only(std::slice::from_ref(file)).is_some());
            let command = only(&ring).map(|command| runners::past_failures(&command, &cwd));
            forms.extend(command.map(|run| Check { run, ..self.check.clone() }));
        }
        Ok(forms)
    }
}
