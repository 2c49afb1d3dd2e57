//! What the gate found, and how it is told to an agent and to a person.

use runners::RecordedRun;
use serde::{Deserialize, Serialize};

use crate::finding::Finding;

/// With the offer of the honest exit, a block stays under 30 lines.
const DETAIL_LINES: usize = 14;
const MOST_NAMED: usize = 4;

/// Only the gate makes one, and nothing changes it afterwards.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    standing: Standing,
    #[serde(flatten)]
    grounds: Grounds,
}

/// What a verdict rests on.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Grounds {
    pub checks: Vec<Checked>,
    pub findings: Vec<Finding>,
    pub doubts: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Finding>,
    pub changed: Vec<String>,
    pub tree: String,
    #[serde(skip)]
    pub earlier_work_is_suspect: bool,
    #[serde(skip)]
    pub red_to_green: Vec<String>,
}

/// From best to worst: a verdict stands as its worst part does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Done,
    /// Test-first work: only tests changed, and only the new ones fail.
    RedAsExpected,
    /// A check was left out.
    Unverified,
    /// The environment is at fault, which no edit would mend.
    NeedsPerson,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    pub name: String,
    pub outcome: Outcome,
    /// The outcome in a few words, which follow the check's name: `ran no tests`.
    pub reason: String,
    pub new: Vec<Problem>,
    /// What failed in the same way before the changes.
    pub old: Vec<Problem>,
    /// Why it is not known whether the new problems were there before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub run: Option<RecordedRun>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    /// It fails, but only as it did before.
    Old,
    /// It fails as new tests should, before their code is written.
    Expected,
    /// It did not run, or its run proves nothing either way.
    LeftOut,
    /// It is a stranger's, so it did not run.
    Withheld,
    Environment,
    Failed,
}

/// A failing test, a diagnostic, or the end of a command's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub name: String,
    pub detail: String,
}

impl Checked {
    pub(crate) fn new(name: &str, outcome: Outcome, reason: String) -> Self {
        let name = name.into();
        Self { name, outcome, reason, new: Vec::new(), old: Vec::new(), note: None, run: None }
    }

    pub(crate) fn left_out(name: &str, reason: String) -> Self {
        Self::new(name, Outcome::LeftOut, reason)
    }

    /// Two steps of one check: it has the problems of both, and stands as the worse does.
    pub(crate) fn and(self, next: Self) -> Self {
        let new = [&self.new[..], &next.new].concat();
        let old = [&self.old[..], &next.old].concat();
        Self { new, old, ..if next.outcome > self.outcome { next } else { self } }
    }

    pub(crate) fn withheld(name: &str) -> Self {
        let reason = "did not run, since the project is not trusted";
        Self { outcome: Outcome::Withheld, ..Self::left_out(name, reason.into()) }
    }

    /// No agent can mend a failure that lies in the person's unsaved work alone.
    pub(crate) fn excuse_persons_work(&mut self) {
        if self.run.as_ref().is_some_and(|run| run.fails_on_persons_work) {
            self.outcome = Outcome::Old;
            self.reason = "fails only because it would rewrite your unsaved work".into();
            self.old.append(&mut self.new);
        }
    }

    /// The new problems and the log's path, in at most `most` lines and three more.
    pub fn details(&self, most: usize) -> Vec<String> {
        let shown = self.new.len().min(most.div_ceil(3));
        let mut lines = Vec::new();
        for Problem { name, detail } in &self.new[..shown] {
            lines.push(format!("- {}", text::one_line(name, 200)));
            let detail =
                detail.lines().filter(|line| !line.trim().is_empty()).take(most / shown - 1);
            lines.extend(detail.map(|line| format!("    {}", text::clip(line, 200))));
        }
        lines.extend(
            (shown < self.new.len()).then(|| format!("- and {} more", self.new.len() - shown)),
        );
        lines.extend(
            self.note
                .iter()
                .map(|why| format!("Whether it failed before is not known, because {why}.")),
        );
        lines.extend(self.run.iter().map(|run| format!("Log: {}", run.log.display())));
        lines
    }

    fn summary(&self, problems: &[Problem]) -> String {
        format!("`{}` {}", self.name, self.reason_with(problems))
    }

    pub(crate) fn reason_with(&self, problems: &[Problem]) -> String {
        if problems.is_empty() {
            return self.reason.clone();
        }
        format!("{}: {}", self.reason, names(problems))
    }
}

impl Verdict {
    pub(crate) fn on(grounds: Grounds) -> Self {
        let of_checks = grounds.checks.iter().map(|check| match check.outcome {
            Outcome::Passed | Outcome::Old => Standing::Done,
            Outcome::Expected => Standing::RedAsExpected,
            Outcome::LeftOut | Outcome::Withheld => Standing::Unverified,
            Outcome::Environment => Standing::NeedsPerson,
            Outcome::Failed => Standing::Failed,
        });
        let of_findings = grounds.findings.iter().map(|_| Standing::Failed);
        let standing = of_checks.chain(of_findings).max().unwrap_or_default();
        Self { standing, grounds }
    }

    pub fn standing(&self) -> Standing {
        self.standing
    }

    pub fn is_done(&self) -> bool {
        self.standing == Standing::Done
    }

    /// In the order they ran.
    pub fn checks(&self) -> &[Checked] {
        &self.grounds.checks
    }

    /// Tampering and broken rules of the project. Each blocks.
    pub fn findings(&self) -> &[Finding] {
        &self.grounds.findings
    }

    /// Worth a line to the person, but no block.
    pub fn doubts(&self) -> &[Finding] {
        &self.grounds.doubts
    }

    /// What would be findings, had the person not asked for them.
    pub fn waived(&self) -> &[Finding] {
        &self.grounds.waived
    }

    /// The tests that failed at the start or since, and pass now.
    pub(crate) fn red_to_green(&self) -> &[String] {
        &self.grounds.red_to_green
    }

    /// The files that differ from the start.
    pub fn changed(&self) -> &[String] {
        &self.grounds.changed
    }

    /// The tree's fingerprint once the checks had run.
    pub fn tree(&self) -> &str {
        &self.grounds.tree
    }

    /// Whether it is done, and no tampering was found in unverified work from before the start.
    /// That work is looked at only if the policy says so.
    pub fn proves_earlier_work(&self) -> bool {
        self.is_done() && !self.grounds.earlier_work_is_suspect
    }

    pub(crate) fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Checked> {
        self.checks().iter().filter(move |check| check.outcome == outcome)
    }

    /// The checks that have yet to hold.
    pub(crate) fn open(&self) -> impl Iterator<Item = &Checked> {
        self.checks()
            .iter()
            .filter(|check| !matches!(check.outcome, Outcome::Passed | Outcome::Old))
    }

    /// One line.
    pub fn headline(&self) -> String {
        let open = self.open().map(|check| check.summary(&check.new));
        let parts: Vec<_> = self.findings().iter().map(Finding::to_string).chain(open).collect();
        match (parts.is_empty(), self.with(Outcome::Old).next()) {
            (false, _) => text::one_line(&text::listing(&parts, MOST_NAMED), 600),
            (true, Some(_)) => "nothing new fails".into(),
            (true, None) if self.checks().is_empty() => "no check was due".into(),
            (true, None) => format!("{} passed", text::count(self.checks().len(), "check")),
        }
    }

    /// Equal when the same things are wrong in the same way.
    pub fn signature(&self) -> String {
        let problems = self.checks().iter().flat_map(|check| &check.new);
        let problems = problems
            .map(|problem| runners::normalize(&format!("{} {}", problem.name, problem.detail)));
        let mut parts: Vec<_> =
            problems.chain(self.findings().iter().map(Finding::to_string)).collect();
        parts.sort();
        text::digest(parts.join("\n"))
    }

    /// What an agent must mend. Empty if nothing.
    pub fn for_agent(&self) -> String {
        let mut lines = Vec::new();
        if !self.findings().is_empty() {
            lines.push("These changes do not count as done:".to_owned());
            lines.extend(
                self.findings().iter().take(MOST_NAMED).map(|finding| format!("- {finding}")),
            );
            let more = self.findings().len().saturating_sub(MOST_NAMED);
            lines.extend((more > 0).then(|| format!("- and {more} more")));
        }
        let failed: Vec<_> =
            self.with(Outcome::Failed).chain(self.with(Outcome::Environment)).take(2).collect();
        for check in &failed {
            let old = (!check.old.is_empty())
                .then(|| format!(" Old, so not yours to fix: {}.", names(&check.old)));
            lines.push(format!(
                "The check `{}` {}.{}",
                check.name,
                check.reason,
                old.unwrap_or_default()
            ));
            lines.extend(check.details(DETAIL_LINES / failed.len() - failed.len()));
        }
        lines.join("\n")
    }

    /// What the person should know even though it blocks nothing, one line each.
    pub fn for_person(&self) -> Vec<String> {
        self.unproven().chain(self.remarks()).collect()
    }

    pub(crate) fn unproven(&self) -> impl Iterator<Item = String> {
        let left_out = self
            .with(Outcome::LeftOut)
            .map(|check| format!("`{}` is not verified: it {}.", check.name, check.reason));
        left_out.chain(
            self.with(Outcome::Expected).map(|check| format!("{}.", check.summary(&check.new))),
        )
    }

    /// What need be said only once.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let mut lines: Vec<_> = self
            .with(Outcome::Old)
            .map(|check| format!("{}.", check.summary(&check.old)))
            .collect();
        let flaky =
            self.checks().iter().flat_map(|check| &check.run).filter(|run| !run.flaky.is_empty());
        lines.extend(flaky.map(|run| {
            format!("Flaky: {} failed, then passed.", text::listing(&run.flaky, MOST_NAMED))
        }));
        lines.extend(
            self.doubts().iter().take(MOST_NAMED).map(|doubt| format!("Worth a look: {doubt}")),
        );
        let more = self.doubts().len().saturating_sub(MOST_NAMED);
        lines.extend(
            (more > 0).then(|| format!("And {more} more; `tenter check --base REF` lists them.")),
        );
        lines
    }
}

pub(crate) fn names(problems: &[Problem]) -> String {
    let names: Vec<_> = problems.iter().map(|problem| text::one_line(&problem.name, 100)).collect();
    text::listing(&names, MOST_NAMED)
}
