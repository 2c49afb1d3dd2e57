//! Who mends what. The healers are the steps of `healing.toml`.

use formats::artifacts::Wrong;

use crate::healing::{Class, Failure};

/// The fixer, who may not touch tests.
pub const REPAIR: &str = "repair";
/// The tester, who may touch nothing else.
pub const REPAIR_TEST: &str = "repair_test";
/// The implementer, since findings are about code and tests alike.
pub const REPAIR_REVIEW: &str = "repair_review";
/// The implementer, since lint is found in tests too.
pub const REPAIR_LINT: &str = "repair_lint";
/// The reviewer says whether the code or the test is wrong.
pub const DIAGNOSE: &str = "diagnose";
/// The reviewer says whether a change to a pinned test may stay.
pub const JUDGE_PINS: &str = "judge_pins";

pub fn for_failure(failure: &Failure) -> &'static str {
    match failure.class {
        Class::Review => REPAIR_REVIEW,
        _ if failure.wrong == Some(Wrong::Test) => REPAIR_TEST,
        Class::MissingTest => REPAIR_TEST,
        Class::Check | Class::Compile if !failure.files.is_empty() => REPAIR_LINT,
        _ => REPAIR,
    }
}
