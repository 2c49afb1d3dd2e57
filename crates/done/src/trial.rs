//! One judgement under way: which checks are due, running them in the time there is, and holding
//! their results against earlier runs.

use std::char::REPLACEMENT_CHARACTER;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use config::{Check, CheckKind, Config, When};
use project::Project;
use runners::RunLog;
use timeline::Tree;

use crate::budget::Budget;
use crate::checker::Checker;
use crate::diff::Diff;
use crate::executor::Executor;
use crate::finding::{Finding, Report};
use crate::pace::Pace;
use crate::past::{Moment, Past};
use crate::policy::{OldFailures, Policy};
use crate::present::Present;
use crate::record::last_verdict;
use crate::tamper::{self, Evidence};
use crate::unverified::SinceBaseline;
use crate::verdict::{Checked, Grounds, Outcome};
use crate::wishes::Holds;
use crate::{red_to_green, rules};

/// With no budget, a run in a copy still ends.
const LONGEST_EXPERIMENTS: Duration = Duration::from_secs(3600);

pub struct Trial<'a> {
    project: &'a Project,
    tree: &'a Tree,
    config: &'a Config,
    policy: &'a Policy<'a>,
    budget: Budget,
    asked: Asked,
    log: RunLog,
    executor: Executor<'a>,
    now: &'a mut Present,
    diff: Diff,
    /// Every file, if `{files}` stands for more than the changed ones.
    everything: Option<Diff>,
    start: Moment,
    unverified_since: Option<Moment>,
    /// The files of earlier work that is still unverified. They are checked too.
    left_unverified: Vec<String>,
    expected: Vec<String>,
    evidence: Vec<Evidence>,
}

/// When the judgement was asked for, which may be before a wait for another gate.
#[derive(Clone, Copy)]
pub struct Asked {
    /// To compare with runs on record.
    last_run: u64,
    /// To count the budget from.
    instant: Instant,
}

impl Asked {
    pub fn now(project: &Project) -> Self {
        Self { last_run: RunLog::of(project).last_number(), instant: Instant::now() }
    }
}

impl<'a> Trial<'a> {
    pub fn new(
        executor: Executor<'a>,
        config: &'a Config,
        present: &'a mut Present,
        policy: &'a Policy,
        asked: Asked,
    ) -> Result<Self> {
        let Executor { project, tree, .. } = executor;
        let now = &present.files;
        let record = last_verdict(project)?.unwrap_or_default();
        let diff = match policy.start {
            Some(start) => Diff::between(tree, config, &start.files(tree)?, now)?,
            None => Diff::of_everything(tree, config, now)?,
        };
        let everything = (policy.old_failures == OldFailures::Count)
            .then(|| Diff::of_everything(tree, config, now))
            .transpose()?;
        let start =
            policy.start.map(|start| Moment::of(start, tree, now)).transpose()?.unwrap_or_default();
        let since = SinceBaseline::read(project, tree)?;
        let earlier = match policy.start {
            Some(start) => since.left_before(start, executor.by)?,
            None => since.unverified(now)?,
        };
        let left_unverified = earlier.iter().flat_map(|work| work.files.clone()).collect();
        let unverified_since =
            earlier.map(|work| Moment::of(&work.start(tree)?, tree, now)).transpose()?;
        Ok(Self {
            project,
            tree,
            config,
            policy,
            budget: Budget::of(policy, config, asked.instant),
            asked,
            log: RunLog::of(project),
            executor,
            now: present,
            diff,
            everything,
            start,
            unverified_since,
            left_unverified,
            expected: record.expected,
            evidence: Vec::new(),
        })
    }

    /// Run the checks that are due, show each result as it comes, and look for tampering.
    pub fn judge(mut self, mut show: impl FnMut(&Checked)) -> Result<Grounds> {
        let mut checks = Vec::new();
        let holds = Holds::of(self.project, &self.executor.by.session, &self.config.checks)?;
        for (check, past) in self.due() {
            let checked = match holds.on(&check.name) {
                Some(hold) => Checked::left_out(&check.name, format!("did not run, since {hold}")),
                None => self.check(check, past)?,
            };
            show(&checked);
            let failed = checked.outcome == Outcome::Failed;
            checks.push(checked);
            if failed && self.policy.when == When::Stop {
                break;
            }
        }
        checks.extend(self.config.withheld.checks.iter().map(|name| Checked::withheld(name)));
        let Report { mut findings, mut doubts, .. } = self.report()?;
        let tree = self.tree.fingerprint(&self.now.files)?;
        let changed = self.diff.paths();
        findings.retain(|finding| self.policy.answers_for(finding, &changed));
        doubts.retain(|doubt| self.policy.answers_for(doubt, &changed));
        let is_waived = |finding: &Finding| self.policy.waives(finding, &findings);
        let (waived, findings) = findings.iter().cloned().partition(is_waived);
        Ok(Grounds {
            checks,
            findings,
            doubts,
            waived,
            changed,
            tree,
            earlier_work_is_suspect: false,
            red_to_green: self.red_to_green(),
        })
    }

    fn red_to_green(&self) -> Vec<String> {
        let Some(start) = self.policy.start else { return Vec::new() };
        let runs: Vec<_> = self.evidence.iter().map(|evidence| &evidence.now).collect();
        let work = red_to_green::Work { diff: &self.diff, start: &self.start, began: start.time };
        work.red_to_green(&self.project.state, &runs)
    }

    /// Take the test runs of another trial as evidence, in place of running them.
    pub fn admit(&mut self, checks: &[Checked]) {
        for check in self.config.checks.iter().filter(|check| check.kind == CheckKind::Test) {
            let checked = checks.iter().find(|checked| checked.name == check.name);
            let past = self.past(check);
            if let Some(now) = checked.and_then(|checked| checked.run.clone()) {
                self.evidence.push(Evidence { check: check.name.clone(), now, past });
            }
        }
    }

    /// The checks to run, cheapest first.
    fn due(&self) -> Vec<(&'a Check, Past)> {
        let Policy { when, all_checks, also_run, .. } = *self.policy;
        let is_due = |check: &&Check| {
            let called_for = || {
                also_run.contains(&check.name)
                    || self.diff.files.iter().any(|file| check.covers(&file.path))
                    || self.left_unverified.iter().any(|file| check.covers(file))
            };
            let has_input = !check.takes_files() || !self.files_for(check).is_empty();
            (when == When::Task || check.when == When::Stop)
                && (all_checks || called_for())
                && has_input
        };
        let checks = self.config.checks.iter().filter(is_due);
        let mut due: Vec<_> = checks.map(|check| (check, self.past(check))).collect();
        due.sort_by_cached_key(|(check, past)| {
            (Pace::of(past.runs_of(&check.run)).least().unwrap_or(Duration::MAX), check.kind)
        });
        due
    }

    fn files_for(&self, check: &Check) -> Vec<String> {
        let files = self
            .everything
            .as_ref()
            .unwrap_or(&self.diff)
            .files
            .iter()
            .filter(|file| check.takes_files() && file.exists && check.covers(&file.path));
        let earlier = self.left_unverified.iter().filter(|file| {
            check.takes_files() && check.covers(file) && self.tree.project.join(file).exists()
        });
        let all: BTreeSet<_> = files.map(|file| &file.path).chain(earlier).cloned().collect();
        all.into_iter().collect()
    }

    fn check(&mut self, check: &Check, mut past: Past) -> Result<Checked> {
        let (nameless, files): (Vec<_>, Vec<_>) = self
            .files_for(check)
            .into_iter()
            .partition(|file| file.contains(REPLACEMENT_CHARACTER));
        let unnamed = nameless.first().map(|file| {
            let reason = format!("cannot be given {file}, whose name is not UTF-8; rename it");
            Checked::left_out(&check.name, reason)
        });
        if files.is_empty()
            && let Some(unnamed) = unnamed
        {
            return Ok(unnamed);
        }
        let mut checker = Checker {
            executor: &self.executor,
            config: self.config,
            policy: self.policy,
            budget: self.budget,
            diff: &self.diff,
            expected: &self.expected,
            asked_after: self.asked.last_run,
            now: self.now,
            check,
            files: &files,
            past: &mut past,
        };
        let (mut checked, whole_run) = checker.check()?;
        if self.policy.excuses() {
            checked.excuse_persons_work();
        }
        if check.kind == CheckKind::Test
            && let Some(run) = whole_run
        {
            self.evidence.push(Evidence { check: check.name.clone(), now: run, past });
        }
        Ok(unnamed.into_iter().fold(checked, Checked::and))
    }

    fn past(&self, check: &Check) -> Past {
        Past::of(check, &self.log, self.start.clone(), self.unverified_since.clone())
    }

    pub fn report(&self) -> Result<Report> {
        if self.policy.start.is_none() || !self.policy.inspects {
            return Ok(Report::default());
        }
        let mut report = tamper::inspect(&tamper::Case {
            diff: &self.diff,
            evidence: &self.evidence,
            by: self.executor.by,
            scratch: &self.executor.scratch(&self.now.files),
            deadline: Instant::now() + self.budget.left().min(LONGEST_EXPERIMENTS),
        })?;
        report.findings.extend(rules::broken(&self.config.done, &self.diff));
        Ok(report)
    }
}
