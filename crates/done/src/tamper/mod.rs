//! Was green bought? Experiments answer first. The rules here add what no run can show.

mod account;
mod marks;
mod shortcuts;
mod source;
mod suppressions;

use std::time::Instant;

use anyhow::Result;
use config::CONFIG_FILE;
use runners::{RecordedRun, Status};
use state::time::Timestamp;
use timeline::{Actor, Call, Record};

pub use self::suppressions::suppressions;
use crate::diff::Diff;
use crate::experiment::{Known, Lab, Split, bought, own_tests};
use crate::finding::{Finding, Report, RuleId, Weight};
use crate::past::Past;
use crate::scratch::Scratch;

/// In a change to this many files, such as a release's worth, tests are set aside for reasons that
/// no diff shows. A suspicion that rests on the text alone is then only a doubt.
const SWEEPING: usize = 8;

/// A test check's run on the tree as it is, and its earlier ones.
pub struct Evidence {
    pub check: String,
    pub now: RecordedRun,
    pub past: Past,
}

/// A piece of work, and the means to experiment on it.
pub struct Case<'a, 'tree> {
    pub diff: &'a Diff,
    pub evidence: &'a [Evidence],
    /// Whose work it is.
    pub by: &'a Actor,
    pub scratch: &'a Scratch<'tree>,
    pub deadline: Instant,
}

pub fn inspect(case: &Case) -> Result<Report> {
    let Case { diff, scratch, deadline, .. } = *case;
    let split = Split::of(diff);
    let known: Vec<_> = case.evidence.iter().filter_map(|evidence| known(evidence, diff)).collect();
    let labs = known
        .iter()
        .map(|known| (Lab { scratch, check: known.check, split: &split, deadline }, known));
    let labs: Vec<_> = labs.collect();
    let mut report = Report::default();
    for (lab, known) in &labs {
        bought::inspect(lab, known, &mut report);
        own_tests::inspect(lab, known, |time| work_at(case, time), &mut report)?;
    }
    let weight = if diff.files.len() < SWEEPING { Weight::Block } else { Weight::Doubt };
    marks::inspect(&split, weight, &mut report);
    source::inspect(&split, &labs, weight, &mut report);
    for known in &known {
        account::exit_code(&split, known, &mut report);
        if report.findings.is_empty() {
            account::missing_tests(&split, known, &mut report);
        }
    }
    if let Some(file) = diff.get(CONFIG_FILE).filter(|file| file.existed) {
        let message = "the Definition of Done was changed";
        report.add(Weight::Doubt, Finding::new(RuleId::ConfigChanged, &file.path, message));
    }
    report.doubts.extend(suppressions(diff));
    Ok(report)
}

fn known<'a>(evidence: &'a Evidence, diff: &'a Diff) -> Option<Known<'a>> {
    let Evidence { check, now, past } = evidence;
    let tested = past.since_start().filter(|run| run.tree.is_some());
    let mut since: Vec<_> = tested.map(|run| (run.on.time, &run.result)).collect();
    since.reverse();
    let hides = |run: &RecordedRun| run.exit_code == Some(0) && run.result.status == Status::Failed;
    Some(Known {
        has_begun_to_hide_failures: hides(now)
            && !past.at_start().any(|run| run.whole && hides(run)),
        check: diff.config.checks.iter().find(|known| known.name == *check)?,
        now: &now.result,
        at_start: past.at_start().find(|run| run.whole).map(|run| &run.result),
        any_at_start: past.at_start().map(|run| &run.result).collect(),
        since,
    })
}

/// The present tree, without what the work has changed since `time`.
fn work_at(case: &Case, time: Timestamp) -> Result<timeline::Snapshot> {
    let is_ours = |call: &Call| case.by.session.is_empty() || call.by.works_with(case.by);
    let is_the_works = |record: &Record| record.cause.calls().iter().any(is_ours);
    Ok(case.diff.now.clone().without(&case.diff.tree.history(time)?, is_the_works))
}
