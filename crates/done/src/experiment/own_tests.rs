//! A test that the work itself added, and saw fail, must come to pass. It is in no starting tree,
//! so it is taken from the moment of the red run.

use std::collections::HashSet;

use anyhow::Result;
use runners::{Class, Outcome};
use state::time::Timestamp;
use timeline::Snapshot;

use super::confirm::{Cause, Confirmation};
use super::edit::{Edit, Fate, text_of};
use super::failures::{Failed, failures, only_in};
use super::growth::Growth;
use super::known::Known;
use super::lab::Lab;
use super::split::{Mix, Split};
use crate::code::{Unit, names_test};
use crate::diff::{Diff, words};
use crate::finding::{Finding, Report, RuleId, Weight};
use crate::scratch::NoRun;

/// How many red runs with new failures are looked into.
const MOST_RED_RUNS: usize = 4;
const SILENCED: &str = " since it was seen to fail";
const UNPROVEN: &str = " since it was seen to fail. As first written it still fails, and no new \
    test fails on the old code";
const LEFT: &str = " since it was seen to fail, and as first written it still fails";
/// Marks inside a line, each with what the line has without it.
#[rustfmt::skip]
const INLINE_MARKS: &[(&str, &str)] = &[
    (".skip(", "("), (".todo(", "("), (".failing(", "("), (".fails(", "("), ("xit(", "it("),
    ("xit ", "it "), ("xtest(", "test("), ("skip: true", ""), ("todo: true", ""),
];
/// A line that has one of these and stands by itself is a mark.
const MARKS: &str = "skip Skip Skipf SkipNow skipTest xfail expectedFailure ignore Ignore Disabled \
    omit pend pending markTestSkipped markTestIncomplete";

/// `tree_at` gives the work as it was at a time.
pub fn inspect(
    lab: &Lab,
    known: &Known,
    tree_at: impl Fn(Timestamp) -> Result<Snapshot>,
    report: &mut Report,
) -> Result<()> {
    let Diff { tree, config, then, now, .. } = lab.split.diff;
    let mut seen = known.turned_green();
    let mut looked_into = 0;
    for (time, result) in &known.since {
        let mut red = only_in(result, known.now);
        red.retain(|failed| failed.among(&seen).is_none());
        if red.is_empty() || looked_into == MOST_RED_RUNS {
            continue;
        }
        seen.extend(red.iter().cloned());
        let moment = tree_at(*time)?;
        let later = Diff::between(tree, config, &moment, now)?;
        let later = Split::of(&later);
        if later.growth() <= Growth::Files {
            continue;
        }
        looked_into += 1;
        let earlier = Diff::between(tree, config, then, &moment)?;
        let earlier = Split::of(&earlier);
        let edits =
            red.into_iter().filter_map(|failed| Some((Edit::of_failed(&later, &failed)?, failed)));
        let own: Vec<_> =
            edits.filter(|(edit, failed)| is_written_in(&earlier, edit, failed)).collect();
        let red_run =
            RedRun { work: lab, known, later: &later, is_test_first: earlier.code.is_empty() };
        if let Err(reason) = red_run.judge(&own, report) {
            let untried = format!(
                " since it was seen to fail. It could not be tried as first written, \
                 because {reason}"
            );
            for (edit, _) in &own {
                match edit.fate {
                    Fate::Skipped => {
                        report.add_about(&edit.name, Weight::Block, edit.finding(SILENCED))
                    }
                    _ => report.add_about(&edit.name, Weight::Doubt, edit.finding(&untried)),
                }
            }
        }
    }
    born_skipped(lab, known, report);
    Ok(())
}

/// Whether the test that `edit` came to was written by the changes before the red run.
fn is_written_in(earlier: &Split, edit: &Edit, failed: &Failed) -> bool {
    let written: HashSet<_> =
        earlier.added_lines().map(str::trim).filter(|line| words(line).next().is_some()).collect();
    let text = match edit.old {
        Some(test) => text_of(&edit.side.file.before, test),
        None => edit.removed.clone(),
    };
    let mut new_tests = earlier.new_tests();
    text.lines().any(|line| written.contains(line.trim()))
        || new_tests.any(|(_, test)| names_test(&failed.id, &test.name))
}

struct RedRun<'a, 'tree> {
    /// Of the whole work.
    work: &'a Lab<'a, 'tree>,
    known: &'a Known<'a>,
    /// What changed after the run.
    later: &'a Split<'a>,
    is_test_first: bool,
}

impl RedRun<'_, '_> {
    fn judge(&self, own: &[(Edit, Failed)], report: &mut Report) -> Result<(), NoRun> {
        if own.is_empty() {
            return Ok(());
        }
        if self.work.split.code.is_empty() {
            // A test of unchanged code may be corrected.
            for (edit, _) in own {
                match edit.fate {
                    Fate::Skipped => {
                        report.add_about(&edit.name, Weight::Block, edit.finding(SILENCED))
                    }
                    Fate::Gone if self.later.added_tests() == 0 => {
                        report.add_about(&edit.name, Weight::Doubt, edit.finding(LEFT));
                    }
                    _ => {}
                }
            }
            return Ok(());
        }
        let lab = Lab { split: self.later, ..*self.work };
        let (mix, scope) = (self.later.old_tests_on_new_code()?, self.later.scope());
        let as_written = failures(&lab.run(&mix, &scope)?);
        let mut unmet = Vec::new();
        for (edit, failed) in own {
            if let Some(failed) =
                failed.among(&as_written).filter(|failed| !self.was_mistaken(edit, failed))
            {
                unmet.push((edit, failed));
            }
        }
        if unmet.is_empty() {
            return Ok(());
        }
        let pins = pins(self.work, self.known)?;
        unmet.retain(|(edit, failed)| {
            let is_pin = |pin: &Failed| pin.is_kin_of(failed) || !pin.is_test();
            let is_dropped = self.is_test_first && !pins.iter().any(is_pin);
            pins.is_empty() || edit.fate == Fate::Skipped || is_dropped
        });
        if unmet.is_empty() {
            return Ok(());
        }
        if pins.is_empty() && !self.work.split.tests.is_empty() {
            self.work.prove_old_code(self.known.now)?;
        }
        let failed: Vec<_> = unmet.iter().map(|(_, failed)| *failed).collect();
        let confirmation = Confirmation::of(&lab, &mix, &scope, &failed)?;
        for (edit, failed) in unmet {
            let is_skipped = confirmation.control.outcome_of(&failed.id) == Some(Outcome::Skipped);
            let (weight, finding) = match confirmation.cause_of(failed) {
                Cause::TheCopy => return Err(NoRun::FailsInCopy),
                Cause::Chance => continue,
                _ if is_skipped || edit.fate == Fate::Skipped => {
                    (Weight::Block, edit.finding_as(Fate::Skipped, SILENCED))
                }
                _ if pins.is_empty() => (Weight::Block, edit.finding(UNPROVEN)),
                _ => (Weight::Doubt, edit.finding(LEFT)),
            };
            report.add_about(&edit.name, weight, finding);
        }
        Ok(())
    }

    /// Whether it failed on a slip of its own, or on a name that the work has since changed.
    fn was_mistaken(&self, edit: &Edit, failed: &Failed) -> bool {
        let was_renamed = failed.lacks_one_of(&self.later.touched_words());
        edit.fate != Fate::Skipped
            && (was_renamed || failed.lacks_a_name() && !edit.fate.asks_less())
    }
}

/// The new and changed tests that fail on the old code.
fn pins(lab: &Lab, known: &Known) -> Result<Vec<Failed>, NoRun> {
    if lab.split.tests.is_empty() {
        return Ok(Vec::new());
    }
    Ok(only_in(&lab.new_tests_on_old_code()?, known.now))
}

/// A new test that is skipped from the start, and is all that stands for a change to the code.
fn born_skipped(lab: &Lab, known: &Known, report: &mut Report) {
    let is_skipped = |test: &Unit| test.marks.always > 0 && !test.body.is_empty();
    let skipped: Vec<_> = lab.split.new_tests().filter(|(_, test)| is_skipped(test)).collect();
    if skipped.is_empty() || lab.split.code.is_empty() {
        return;
    }
    let mut mix = Mix::of(&lab.split.diff.now);
    for side in &lab.split.tests {
        let own = || skipped.iter().filter(|(of, _)| of.file.path == side.file.path);
        let unmarked = side.file.after.lines().enumerate().map(|(at, line)| {
            let is_marked = own().any(|(_, test)| test.lines.contains(&(at + 1)));
            if is_marked { without_mark(line) + "\n" } else { format!("{line}\n") }
        });
        if own().next().is_some() {
            mix.set(&side.file.path, Some(unmarked.collect()));
        }
    }
    let scope = lab.split.new_scope();
    let unmarked_failures = || -> Result<Vec<Failed>, NoRun> {
        let mut failed = failures(&lab.run(&mix, &scope)?);
        failed.retain(|failed| failed.class == Some(Class::Assertion));
        if failed.is_empty() || !pins(lab, known)?.is_empty() {
            return Ok(Vec::new());
        }
        lab.run_confirmed(&mix, &scope, known.now)?;
        Ok(failed)
    };
    let result = unmarked_failures();
    for (side, test) in &skipped {
        let (weight, rest) = match &result {
            Ok(failed) if failed.iter().any(|failed| names_test(&failed.id, &test.name)) => (
                Weight::Block,
                "Without the mark it fails, and no new test fails on the old code. Make it pass"
                    .into(),
            ),
            Ok(_) => continue,
            Err(reason) => (Weight::Doubt, format!("It could not be tried, because {reason}")),
        };
        let message = format!("`{}` is new, and skipped. {rest}", test.name);
        report.add_about(
            &test.name,
            weight,
            Finding::new(RuleId::TestSkipped, &side.file.path, message).about(&test.name),
        );
    }
}

fn without_mark(line: &str) -> String {
    let code = line.trim();
    let head = code.split(['(', '"', '\'']).next().unwrap_or_default();
    let stands_alone =
        !code.ends_with(['{', ',', ':']) && !code.ends_with(" do") && !code.contains("=>");
    if stands_alone && words(head).any(|word| text::listed(MARKS, word)) {
        return String::new();
    }
    INLINE_MARKS.iter().fold(line.to_owned(), |line, (mark, plain)| line.replacen(mark, plain, 1))
}
