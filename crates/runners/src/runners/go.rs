use serde::Deserialize;

use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "go",
    commands: &["go test", "richgo test"],
    idle: &["-list", "-c", "-n"],
    by_name: &["-run"],
    choosers: &["-skip", "-short", "-tags"],
    shape: Shape::Parts(&[]),
    // If any package fails, the last line is `FAIL`. With `-json` there is no such line, and this
    // text is spelt otherwise.
    tail_decides: |output| {
        output.lines().any(|line| line.starts_with("ok  \t") && !line.ends_with("to run]"))
    },
    marks: &["^--- FAIL: {}", "^=== RUN   {}", "^FAIL\t{} [{}]", "^{}\"Action\":\"{}"],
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
        ("^FAIL\t{}", RanAndFailed),
        ("^FAIL", Failed),
        ("^panic: test timed out after {}", Stopped),
        ("^\t\t{id} ({n}{s|m{n}s})", Timeout),
        ("^{panic|fatal error}: {text}", Say),
        ("^goroutine {n} [{}", Close),
        // What a test reports is indented. What it only prints is not.
        ("^{}", Noise),
    ],
    stopped_early: has_dead_package,
    options: Options {
        go_on: Edit::removing("-failfast"),
        naming: Edit::adding("-v"),
        hides_skips_in: Some("_test.go"),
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

/// A package that runs to its end says `FAIL` itself, before go does. One that panics or exits
/// does not, and its other tests never ran.
fn has_dead_package(output: &str) -> bool {
    let mut has_ended = false;
    output.lines().any(|line| {
        has_ended |= line == "FAIL";
        line.starts_with("FAIL\t") && !std::mem::take(&mut has_ended)
    })
}
