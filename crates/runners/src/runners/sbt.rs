use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Place, Reports, Runner, Shape};

/// sbt, with ScalaTest, MUnit or JUnit.
pub const RUNNER: Runner = Runner {
    name: "sbt",
    commands: &["sbt test", "sbt testOnly", "sbtn test"],
    shape: Shape::Parts(&[]),
    tail_decides: |output| {
        let ran = output.contains("Passed: Total ") || output.contains("All tests passed.");
        ran && output.contains("[success] ")
    },
    marks: &["^[error] {Total time|elapsed time}: {}"],
    rules: &[
        ("^[{info|error}] {Passed|Failed|Error}: Total {total}, {counts}", Summary),
        ("^[info] Tests: succeeded {passed}, {counts}", Summary),
        ("^[{info|warn}] No tests to run for {}", Summary),
        ("^[success] {Total time|elapsed time}: {}", Succeeded),
        ("^[info] - {id} *** FAILED ***{}", Fail(Below)),
        ("^[info] - {id} {!!! IGNORED !!!|!!! CANCELED !!!|(pending)}{}", Skip),
        ("^[info] - {id}{ ({n} millisecond{})| ({n} second{})|}", Pass),
        ("==> X {id}  {n}s {text}", Fail(Below)),
        ("==> {i|s} {id} {ignored|skipped}{}", Skip),
        (" + {id} {n}s", Pass),
        ("^[error] Test {id} failed: {text}{, took {n} sec|}", Fail(Below)),
        ("^[info] {}*** {RUN |}ABORTED ***{}", Stopped),
        ("^[error] {}Compilation failed", Unbuilt),
        ("^[error] Error during tests:", Stopped),
        ("^[error] {Failed tests:|Total time: {}|elapsed time: {}}", Failed),
        ("^[info]   {text}", Say),
        ("^[{info|warn|error}]{}", Close),
        ("{n}:{}", Noise),
    ],
    prepare: one_summary,
    reports: Reports { place: Place::Modules(&["target/test-reports"]), ..Reports::ANYWHERE },
    ..Runner::DEFAULT
};

/// sbt may repeat ScalaTest's counts a few lines later, with those of other frameworks.
fn one_summary(output: &str) -> Option<String> {
    let lines: Vec<_> = output.lines().collect();
    let is_total = |line: &&str| line.contains(": Total ") && line.contains(", Errors ");
    let is_repeated = |at: usize| {
        lines[at].contains("] Tests: succeeded ") && lines[at..].iter().take(4).any(is_total)
    };
    let kept = (0..lines.len()).filter(|&at| !is_repeated(at)).map(|at| lines[at]);
    Some(kept.collect::<Vec<_>>().join("\n"))
}
