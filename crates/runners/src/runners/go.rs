use serde::Deserialize;

use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "go",
    commands: &["go test", "gotestsum", "richgo test"],
    idle: &["-list", "-c", "-n"],
    by_name: &["-run"],
    choosers: &["-skip", "-short", "-tags"],
    shape: Shape::Parts(&[]),
    marks: &["^--- FAIL: {}", "^FAIL\t{}", "^{}\"Action\":\"{}"],
    prepare: from_json,
    rules: &[
        ("^=== {RUN|CONT|NAME} {id}", About),
        ("--- PASS: {id} ({n}s)", Pass),
        ("--- SKIP: {id} ({n}s)", Skip),
        ("--- FAIL: {id} ({n}s)", Fail(Below)),
        ("^ok  {}\t{}[no tests to run]", Summary),
        ("^?  {}\t[no test files]", Summary),
        ("^ok  {}\t{{n}s|(cached)}{}", Ran),
        ("^FAIL\t{} [{build|setup} failed]", Unbuilt),
        ("^FAIL{\t{}|}", Failed),
        ("^panic: test timed out after {}", Stopped),
        ("^\t\t{id} ({n}{s|m{n}s})", Timeout),
        ("^{panic|fatal error}: {text}", Say),
        ("^goroutine {n} [{}", Close),
        // What a test reports is indented. What it only prints is not.
        ("^{}", Noise),
    ],
    options: Options {
        go_on: Edit::removing("-failfast"),
        naming: Edit::adding("-v"),
        test_files: "*.go",
        files: Choice::Folders,
        tests: Choice::Names("-run", "^(", "|", ")$"),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// The events of `-json` carry the plain output, a piece each.
fn from_json(output: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Event {
        #[serde(rename = "Output", default)]
        output: String,
    }
    let plain = |line: &str| {
        serde_json::from_str(line).map_or_else(|_| format!("{line}\n"), |event: Event| event.output)
    };
    output.contains("\"Action\":\"").then(|| output.lines().map(plain).collect())
}
