use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "bun",
    commands: &["bun test"],
    by_name: &["-t", "--test-name-pattern"],
    choosers: &["--only"],
    shape: Shape::Single(&[" fail\n"]),
    marks: &["^(fail) {}"],
    rules: &[
        ("^bun test v{}", Start),
        ("^ {passed} pass", Summary),
        ("^ {failed} fail", Count),
        ("^ {skipped} {skip|todo}", Count),
        ("^ {faults} error{s|}", Count),
        (
            "^{No tests found!|error: regex {} matched 0 tests{}|The following filters did not \
             match{}}",
            NoTests,
        ),
        ("^{(pass)|✓} {id}{ [{n}ms]|}", Pass),
        ("^{(skip)|(todo)|»} {id}", Skip),
        ("^{(fail)|✗} {id}{ [{n}ms]|}", Fail(Above)),
        ("^# Unhandled error between tests", Unloaded(Below)),
        ("{}this test timed out after {}", Timeout),
        ("^{}.{js|ts|jsx|tsx}:", Close),
        ("^error: {text}", Restart),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        go_on: Edit::removing("--bail"),
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
