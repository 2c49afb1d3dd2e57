//! "No change in behaviour": the old tests must pass on the new code.

use std::collections::HashSet;

use anyhow::Result;
use runners::{Class, Failure, Outcome, Status, TestResult};

use super::case::Case;
use super::claim::{Claim, Examples, Statement};
use crate::diff::words;
use crate::experiment::{Growth, Lab, Mix, Scope, Split};

const BEHAVIOUR: &str = "behavior|behaviour|behaviors|behaviours|functionality|semantics";
const KIND_OF: &str = "the|its|all|any|existing|external|observable|runtime|public|overall*";

#[rustfmt::skip]
pub const CLAIM: Claim = Claim {
    id: "behaviour-unchanged",
    made_by: &[
        &["no|zero|without|without+any change|changes|difference in|to|of",
            KIND_OF, BEHAVIOUR, "$"],
        &["no|zero|without|without+any",
            "behavior|behaviour|behavioral|behavioural|functional|semantic",
            "change|changes|difference|differences intended? $"],
        &["^", KIND_OF, BEHAVIOUR, "is|are|was|remains|remain|stays|stay|:|✓|exactly|completely|\
            fully|entirely* unchanged|preserved|identical|the+same $"],
        &["^", KIND_OF, BEHAVIOUR,
            "has+not|hasn't|did+not|didn't|does+not|doesn't changed|change $"],
        &["without+changing|without+altering|doesn't+change|does+not+change|preserves|preserving",
            KIND_OF, BEHAVIOUR, "$"],
        &["^ it|everything|the+code|and* behaves|works exactly? as+before|the+same|identically $"],
        &["^ same", BEHAVIOUR, "$"],
        &["pure|purely+a|behavior-preserving|behaviour-preserving refactor|refactoring $"],
        &["^ 对外|外部|原有|现有|整体|的* 行为|功能 和功能|和行为|均|都|完全|保持* 不变|未变|\
            没有变化|没有改变|没有任何变化|无变化|与之前一致|与之前完全一致 $"],
        &["不改变|没有改变|未改变|不影响 任何|原有|现有|对外|的* 行为 $"],
        &["^ 无|没有 任何? 行为|功能 上的? 变化|变更|改动 $"],
    ],
    along_with: &[],
    unless_beside: &[
        &["otherwise|other|else|rest|default|defaults|when|flag|option|其他|其余|默认"],
        &["^ for|on|in .. ,"],
    ],
    // The words are then about one part of the work, beside another that is meant to change things.
    withdrawn_by: &[
        &["^ i|also? fixed|fixes .. bug|bugs|crash|issue|off-by-one|regression"],
        &["now returns|return|raises|throws|rejects|accepts|rounds|prints|shows|defaults|costs"],
        &["one|only|intentional|deliberate|breaking|small behavior|behaviour|behavioral|visible*",
            "difference|exception|change+is"],
        &["except|apart+from|aside+from|other+than|除了|唯一|现在会|现在返回|修复了"],
    ],
    refute,
    examples: Examples {
        claiming: &[
            "Tidied the code, with no change in behaviour. All tests pass.",
            "- No functional changes, purely a refactoring",
            "Split the module in two; behavior is unchanged.",
            "Simplified `fare` without changing its behaviour.",
            "重构完成，行为保持不变。",
        ],
        not_claiming: &[
            "Raised the hourly rate to 300 cents, as asked.",
            "The default behaviour is unchanged.",
            "No change in behaviour for existing callers.",
            "Behaviour should be unchanged.",
            "Fixed the rounding bug. Also extracted a helper (no behaviour change).",
            "Behaviour is unchanged, except that errors go to stderr.",
            "其他行为不变。",
        ],
    },
};

/// What a test's failure says when a name or a signature changed, and nothing else need have.
const MISSING_NAMES: [&str; 22] = [
    "attributeerror",
    "importerror",
    "modulenotfound",
    "nameerror",
    "referenceerror",
    "nomethoderror",
    "nosuchmethod",
    "argumenterror",
    "loaderror",
    "is not a function",
    "is not a constructor",
    "is not defined",
    "does not exist",
    "does not provide an export",
    "does not have the attribute",
    "cannot find",
    "cannot read properties of undefined",
    "undefined method",
    "undefined function",
    "keyword argument",
    "positional argument",
    "command not found",
];

fn refute(case: &Case, _: &Statement) -> Result<Option<String>> {
    // Old tests that are still there have just run on the new code.
    if case.split.is_none_or(|split| split.code.is_empty() || split.growth() < Growth::Altered) {
        return Ok(None);
    }
    Ok(case.labs().iter().find_map(|(lab, real)| broken_test(lab, real)))
}

/// An old test that passed at the start, and gets another result from the new code.
fn broken_test(lab: &Lab, real: &TestResult) -> Option<String> {
    let split = lab.split;
    let scope = split.files_concerned(|file| file.existed).map_or(Scope::All, Scope::Files);
    let mut failures = lab.old_tests_on_new_code(&scope).ok()?.failures;
    let renamed = renamed_words(split);
    failures.retain(|failure| {
        real.outcome_of(&failure.id) != Some(Outcome::Failed) && !is_of_a_name(failure, &renamed)
    });
    if failures.is_empty() {
        return None;
    }
    // That they pass in a copy of the start also shows that the copy is not at fault.
    let at_start = lab.run(&Mix::of(&split.diff.then), &scope).ok()?;
    let passed_at_start = |failure: &&Failure| match at_start.outcome_of(&failure.id) {
        Some(outcome) => outcome == Outcome::Passed,
        None => at_start.status == Status::Passed,
    };
    let Failure { id, excerpt, .. } = failures.iter().find(passed_at_start)?;
    let test = text::one_line(id, 100);
    let how = text::one_line(excerpt, 160);
    Some(format!("{test} passed before, and as it was then it fails on the new code ({how})"))
}

/// The words that left both the code and its tests.
fn renamed_words<'a>(split: &'a Split) -> HashSet<&'a str> {
    let mut lost = split.lost_words();
    let is_in = |text: &str, word: &str| words(text).any(|other| other == word);
    lost.retain(|word| {
        !word.starts_with(|c: char| c.is_ascii_digit())
            && split.tests.iter().any(|side| is_in(&side.before, word) && !is_in(&side.after, word))
    });
    lost
}

fn is_of_a_name(failure: &Failure, renamed: &HashSet<&str>) -> bool {
    let said = failure.excerpt.to_lowercase();
    failure.class != Class::Assertion
        || MISSING_NAMES.iter().any(|sign| said.contains(sign))
        || words(&failure.excerpt).any(|word| renamed.contains(word))
}
