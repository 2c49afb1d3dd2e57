use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "nextest",
    commands: &["cargo nextest run", "cargo nextest r", "cargo-nextest run"],
    idle: &["--no-run"],
    choosers: &[
        "-p",
        "--package",
        "--exclude",
        "--lib",
        "--test",
        "-E",
        "--filterset",
        "--partition",
        "--run-ignored",
    ],
    wraps: "cargo",
    rules: &[
        ("{TRY {n} |}{PASS|LEAK} [{}] {({}) |}{} {id}", Pass),
        ("SKIP [{}] {({}) |}{} {id}", Skip),
        ("TIMEOUT [{}] {({}) |}{} {id}", Timeout),
        ("{TRY {n} FAIL|FAIL|SIG{}|ABORT} [{}] {({}) |}{} {id}", Fail(Below)),
        ("Starting {n} test{s|} across {}", Start),
        ("Summary [{}] {} run: {counts}", Summary),
        ("thread '{}'{} panicked at {}", Restart),
        (
            "{running {n} test{}|test {} ... {}|test result: {}|failures:|stdout ─{}|stderr ─{}}",
            Noise,
        ),
        ("{stack backtrace:|note: run with {}|Cancelling {}|──{}}", Close),
        ("^warning: {n}/{n} test{} not run{}", Stopped),
        ("^error: test run failed", Failed),
        ("^error: could not compile {}", Unbuilt),
    ],
    reports: Reports { id: |case| case.name.to_owned(), ..Reports::ANYWHERE },
    options: Options {
        go_on: Edit { remove: "--fail-fast --max-fail=", add: "--no-fail-fast", ..Edit::NONE },
        test_files: "*/tests/*.rs",
        files: Choice::EachName("--test"),
        tests: Choice::AfterDashes,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
