use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

/// The JUnit Platform's console launcher.
pub const RUNNER: Runner = Runner {
    name: "junit",
    commands: &["junit-platform-console"],
    idle: &["discover", "engines", "--list-engines"],
    choosers: &[
        "-c",
        "--select-class",
        "-m",
        "--select-method",
        "-p",
        "--select-package",
        "-n",
        "-t",
        "-T",
    ],
    shape: Shape::Single(&["tests failed"]),
    marks: &["^[ {n} tests failed ]"],
    rules: &[
        ("^[ {faults} containers failed ]", Summary),
        ("^[ {passed} tests successful ]", Count),
        ("^[ {failed} tests failed ]", Count),
        ("^[ {skipped} tests {skipped|aborted} ]", Count),
        ("{}{─|--} {id}({}) {✔|[OK]}", Pass),
        ("{}{─|--} {id}({}) {↷|[S]}{}", Skip),
        ("{}{─|--} {id}({}) {✘|[X]} {text}", Fail(Elsewhere)),
        ("^  JUnit {Jupiter|Vintage}:{id}{()|}", Fail(Below)),
        ("=> {text}", Say),
        ("^Test run finished after {}", Close),
        ("{}", Noise),
    ],
    reports: Reports::ANYWHERE,
    prebuilt: true,
    ..Runner::DEFAULT
};
