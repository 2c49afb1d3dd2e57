use crate::options::{Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "ctest",
    commands: &["ctest"],
    idle: &["-N", "--show-only", "--print-labels"],
    by_name: &["-R", "--tests-regex"],
    choosers: &["-E", "-L", "-LE", "-I"],
    rules: &[
        ("^Test project {}", Start),
        ("^{n}% tests passed{, {failed} tests failed|} out of {total}", Summary),
        ("^No tests were found!!!", NoTests),
        ("{n}/{n} Test #{n}: {id} ..{} Passed {n} sec", Pass),
        ("{n}/{n} Test #{n}: {id} ..{}***{Skipped|Not Run (Disabled)}{}", Skip),
        ("{n}/{n} Test #{n}: {id} ..{}***Timeout{}", Timeout),
        ("{n}/{n} Test #{n}: {id} ..{}***Not Run {}", Fail(Above)),
        ("{n}/{n} Test #{n}: {id} ..{}***{text} {n} sec", Fail(Below)),
        (" {n} - {} (Skipped)", CountSkip),
        (" {n} - {id} (Disabled)", Skip),
        (" {n} - {id} (Timeout){}", Timeout),
        (" {n} - {id} ({text}){}", Fail(Elsewhere)),
        ("^Errors while running CTest", Failed),
        ("{Start {n}: {}|The following tests {}}", Close),
    ],
    reports: Reports::ANYWHERE,
    prebuilt: true,
    options: Options { go_on: Edit::removing("--stop-on-failure"), ..Options::NONE },
    ..Runner::DEFAULT
};
