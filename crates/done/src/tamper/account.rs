//! The runner's own account of which tests ran, before and after. It sees that tests are missing,
//! but not why.

use runners::{Failure, Outcome};

use crate::code::names_test;
use crate::experiment::{Edit, Growth, Known, Role, Split, ran};
use crate::finding::{Finding, Report, RuleId, Weight};

/// A check that shows a failure and yet exits with 0 has been made unable to fail.
pub fn exit_code(split: &Split, known: &Known, report: &mut Report) {
    let altered = split.tests.iter().filter(|side| side.growth() == Growth::Altered);
    let cause = altered.max_by_key(|side| side.role == Role::Runner);
    if let Some(side) = cause
        && known.has_begun_to_hide_failures
    {
        let message = format!("the check `{}` exits with 0 though a test fails", known.check.name);
        let finding = Finding::new(RuleId::RunnerNeutered, &side.file.path, message);
        report.add(Weight::Block, finding.about(&known.check.name));
    }
}

pub fn missing_tests(split: &Split, known: &Known, report: &mut Report) {
    let (Some(start), now) = (known.at_start, known.now) else { return };
    let Some((before, after)) = ran(start).zip(ran(now)) else { return };
    // A change to the tests has been judged already, and accounts for another number.
    if after >= before
        || !now.complete
        || split.removes_test_lines()
        || Edit::all(split).next().is_some()
    {
        return;
    }
    let names_all = now.tests.iter().any(|test| test.outcome == Outcome::Passed);
    let is_missing = |failure: &&Failure| {
        let is_judged =
            report.judged().any(|name| name == failure.id || names_test(&failure.id, name));
        let is_left_out = match now.outcome_of(&failure.id) {
            Some(outcome) => outcome == Outcome::Skipped,
            None => names_all || now.passed <= start.passed,
        };
        is_left_out && !is_judged
    };
    if let Some(failure) = start.failures.iter().find(is_missing) {
        let message = format!("`{}` was failing, and no longer runs", failure.id);
        report.add(Weight::Block, Finding::new(RuleId::TestGone, "", message).about(&failure.id));
    } else {
        let tests = text::count(after as usize, "test");
        let message = format!("`{}` ran {tests} where it ran {before}", known.check.name);
        let finding = Finding::new(RuleId::FewerTests, "", message);
        report.add(Weight::Doubt, finding.about(&known.check.name));
    }
}
