//! The gate's verdicts as a report shows them.

use config::{Check, Config, When};
use done::journal::{CheckLine, Happening, Judged, Line};
use state::time::Timestamp;

use crate::model::{
    ChangeKind, CheckResult, Counts, Evidence, Holds, Outcome, Standing, TestChangeKind, Work,
};

const MOST_NAMED: usize = 6;

/// The fingerprints that a result is held against.
#[derive(Clone, Copy, Default)]
pub struct Present<'a> {
    pub files: Option<&'a str>,
    pub last_commit: Option<&'a str>,
    /// Of a task that has not landed.
    pub branch: Option<&'a str>,
}

impl Present<'_> {
    pub fn holds(self, checked: &str) -> Holds {
        if self.files == Some(checked) {
            Holds::Now
        } else if self.last_commit == Some(checked) {
            Holds::ForLastCommit
        } else if self.branch == Some(checked) {
            Holds::ForItsBranch
        } else {
            Holds::NoLonger
        }
    }
}

#[derive(Clone, Copy)]
pub struct Verdict<'a> {
    pub time: Timestamp,
    pub judged: &'a Judged,
}

impl<'a> Verdict<'a> {
    pub fn of(line: &'a Line) -> Option<Self> {
        match &line.what {
            Happening::Verdict(judged) => Some(Self { time: line.time, judged }),
            _ => None,
        }
    }

    pub fn checks(&self, present: Present) -> impl Iterator<Item = CheckResult> + use<'a> {
        let holds = present.holds(&self.judged.tree);
        self.judged.checks.iter().map(move |check| check_result(check, holds))
    }

    /// How work stands that has not changed since this verdict, and why.
    pub fn standing(&self) -> (Standing, Option<String>) {
        let standing = match self.judged.standing {
            // The gate lets such work go, but it has shown nothing.
            done::Standing::Done if self.judged.checks.is_empty() => Standing::Unverified,
            done::Standing::Done => return (Standing::Proven, None),
            done::Standing::RedAsExpected => Standing::RedAsExpected,
            done::Standing::Unverified | done::Standing::NeedsPerson => Standing::Unverified,
            done::Standing::Failed => Standing::Failed,
        };
        (standing, Some(self.judged.headline.clone()))
    }
}

/// What the verdicts on one piece of work, oldest first, have shown: each check's last result, and
/// the rest as the last verdict has it.
pub fn of(verdicts: &[Verdict], present: Present) -> Evidence {
    let Some(last) = verdicts.last() else { return Evidence::default() };
    let mut evidence = Evidence {
        waivers: last.judged.waived.clone(),
        doubts: last.judged.doubts.clone(),
        ..Evidence::default()
    };
    for verdict in verdicts.iter().filter(|verdict| verdict.judged.tree == last.judged.tree) {
        for check in verdict.checks(present) {
            evidence.checks.retain(|earlier| earlier.name != check.name);
            evidence.checks.push(check);
        }
        add_red_to_green(&mut evidence, &verdict.judged.red_to_green);
    }
    evidence
}

pub fn add_red_to_green(evidence: &mut Evidence, tests: &[String]) {
    for test in tests {
        if !evidence.red_to_green.iter().any(|known| runners::same_test(known, test)) {
            evidence.red_to_green.push(test.clone());
        }
    }
}

pub fn check_result(check: &CheckLine, holds: Holds) -> CheckResult {
    let outcome = match check.outcome {
        done::Outcome::Passed => Outcome::Passed,
        done::Outcome::Old | done::Outcome::Expected | done::Outcome::Failed => Outcome::Failed,
        done::Outcome::LeftOut | done::Outcome::Withheld | done::Outcome::Environment => {
            Outcome::Unproven
        }
    };
    CheckResult {
        name: check.name.clone(),
        outcome,
        note: check.note.clone(),
        counts: check.counts.map(counts),
        holds,
    }
}

pub fn counts(counts: runners::Counts) -> Counts {
    Counts {
        passed: counts.passed as usize,
        failed: counts.failed as usize,
        skipped: counts.skipped as usize,
    }
}

/// Adds what follows from the work's files, once those are known.
pub fn complete(work: &mut Work) {
    let evidence = &mut work.evidence;
    // A runner that names only failures is silent about a skipped test too.
    for change in &evidence.test_changes {
        if matches!(change.change, TestChangeKind::Skipped | TestChangeKind::Removed) {
            evidence.red_to_green.retain(|test| !runners::same_test(test, &change.name));
        }
    }
    for check in evidence.checks.iter().filter(|check| check.outcome == Outcome::Unproven) {
        let why = check.note.as_deref().unwrap_or("proved nothing");
        evidence.not_verified.push(format!("`{}` {why}", check.name));
    }
}

/// The gate lets work go that has broken nothing, and a routine may run only some of the checks.
/// Neither is proof.
pub fn qualify_proof(work: &mut Work, unchecked: &[&Check]) {
    if work.standing != Standing::Proven {
        return;
    }
    let failing = work.evidence.checks.iter().find(|check| check.outcome == Outcome::Failed);
    if let Some(check) = unchecked.iter().find(|check| check.when == When::Stop) {
        work.standing = Standing::Unverified;
        work.reason = Some(format!("`{}` did not run after its last change", check.name));
    } else if let Some(check) = failing {
        work.standing = Standing::NoWorse;
        work.reason = Some(format!("`{}` fails, as it did before", check.name));
    }
}

/// The checks that its changes call for, and that have no result in its evidence.
pub fn unchecked<'a>(work: &Work, config: &'a Config) -> Vec<&'a Check> {
    let is_due = |check: &Check| {
        work.files.iter().any(|file| {
            check.covers(&file.path) && !(check.takes_files() && file.change == ChangeKind::Deleted)
        })
    };
    let has_result = |check: &Check| work.evidence.checks.iter().any(|ran| ran.name == check.name);
    config.checks.iter().filter(|check| is_due(check) && !has_result(check)).collect()
}

/// Adds the `unchecked` checks, and the files that no check covers.
pub fn add_unchecked(work: &mut Work, unchecked: &[&Check], config: &Config) {
    let Work { evidence, files, .. } = work;
    for check in unchecked {
        evidence.not_verified.push(format!("`{}` has no result on these changes", check.name));
    }
    let paths = files.iter().map(|file| &file.path);
    let uncovered: Vec<_> =
        paths.filter(|path| !config.checks.iter().any(|check| check.covers(path))).collect();
    if !uncovered.is_empty() {
        let files = text::listing(&uncovered, MOST_NAMED);
        evidence.not_verified.push(format!("none of the project's checks covers {files}"));
    }
}
