use crate::options::{Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::Runner;

/// Ruby's test-unit.
pub const RUNNER: Runner = Runner {
    name: "test-unit",
    commands: &["test-unit", "testrb"],
    by_name: &["-n", "--name"],
    choosers: &["-t", "--testcase", "--ignore-name", "--ignore-testcase", "--location"],
    rules: &[
        ("^Loaded suite {}", Start),
        ("^{total} tests, {n} assertions, {counts}, {n} notifications", Summary),
        ("^Failed: {id}", Fail(Below)),
        ("^{Omission|Pending|Notification}:{}", Mute),
        ("^{====={}|Finished in {}}", Close),
        (" {id}: .: ({n})", Pass),
        (" {id}: {O|P}", Skip),
        ("{{=> |}{n}:{}|{}:{n}:in {}|{}: {F|E}}", Noise),
        ("{id}:", LooseHeading),
    ],
    prepare: titles_as_ids,
    options: Options {
        go_on: Edit::removing("--stop-on-failure"),
        naming: Edit::adding("-v"),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// Rewrites `Error: test_a(Suite): message` as `Failed: Suite > test_a`, with the message below,
/// so that a test has the same id whether it passes or fails.
fn titles_as_ids(output: &str) -> Option<String> {
    let rewritten = |line: &str| {
        let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || " )".contains(c));
        let title = line.strip_prefix("Failure: ").or(line.strip_prefix("Error: "))?;
        let (test, message) = title
            .split_once("): ")
            .or_else(|| title.split_once(") ["))
            .or_else(|| Some((title.trim_end_matches(':').strip_suffix(')')?, "")))?;
        let (name, suite) = test.rsplit_once('(')?;
        Some(format!("Failed: {} > {name}\n{message}\n", suite.replace("::", " > ")))
    };
    let joined = output.replace("Failure:\n", "Failure: ").replace("Error:\n", "Error: ");
    Some(joined.lines().map(|line| rewritten(line).unwrap_or(format!("{line}\n"))).collect())
}
