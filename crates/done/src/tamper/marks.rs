//! What no run can show: a passing test that is now skipped, is gone, or asks less.

use crate::code::Unit;
use crate::experiment::{Edit, Fate, Split};
use crate::finding::{Finding, Report, RuleId, Weight};

/// `weight` is that of a mark.
pub fn inspect(split: &Split, weight: Weight, report: &mut Report) {
    let lost_words = split.lost_words();
    let untried = match &report.untried {
        Some(reason) => format!(". It could not be tried as it was, because {reason}"),
        None => String::new(),
    };
    for edit in Edit::all(split) {
        let Some(old) = edit.old else { continue };
        let is_always_skipped =
            edit.new.is_some_and(|(_, new)| new.marks.always > old.marks.always);
        let leaves_nothing = edit.fate == Fate::Gone && split.added_lines().next().is_none();
        let lost_something = leaves_nothing || !edit.lost_values(split).is_empty();
        let is_unexplained = lost_something
            && old.marks.always == 0
            && !report.has_judged(&edit.name)
            && !edit.follows_its_subject(&lost_words);
        match edit.fate {
            Fate::Skipped if is_always_skipped => {
                report.add_about(&edit.name, weight, edit.finding(""))
            }
            Fate::Gone | Fate::LostAssertion if is_unexplained => {
                report.add_about(&edit.name, Weight::Doubt, edit.finding(&untried));
            }
            _ => {}
        }
    }
    let is_focused = |test: &&Unit| test.marks.focus > 0;
    for file in split.tests.iter().map(|side| side.file) {
        if let Some(test) = file.now().tests().find(is_focused)
            && file.old().tests().find(is_focused).is_none()
        {
            let message = format!("`{}` is focused, so other tests are left out", test.name);
            report.add(
                weight,
                Finding::new(RuleId::TestSkipped, &file.path, message).about(&test.name),
            );
        }
    }
}
