use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "vitest",
    commands: &["vitest run", "vitest"],
    idle: &["list", "init", "bench", "-v"],
    by_name: &["-t", "--testNamePattern"],
    choosers: &["--changed", "--shard", "--project", "--exclude", "--dir"],
    shape: Shape::Single(&[" Tests "]),
    marks: &["Tests  {n} failed{})", "⎯{} Failed {}"],
    rules: &[
        ("RUN v{n}{}", Start),
        ("Test Files {{faults} failed|}{}({n})", Summary),
        ("Tests  {counts}", Count),
        ("Errors  {faults} error{s|}", Count),
        (
            "{No test files found|Error: No test suite found in file|Error: No test found in \
             suite}{}",
            NoTests,
        ),
        ("{✓|↓|❯} {} ({n} test{}", Close),
        ("✓ {id}{ {n}ms|}", Pass),
        ("↓ {id}", Skip),
        ("× {id}{ {n}ms|}", Fail(Elsewhere)),
        ("FAIL {} [ {id} ]", Unloaded(Below)),
        ("FAIL {id}", Fail(Below)),
        ("^ERROR: Coverage for {}", Failed),
        ("⎯{}", Close),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        halting: &[("bail:", ""), ("\"bail\"", "")],
        settings: "vitest.config.ts vitest.config.mts vitest.config.js vite.config.ts \
            vite.config.js",
        go_on: Edit { remove: "--bail=", overrule: &[("bail", "--bail=0")], ..Edit::NONE },
        naming: Edit { remove: "--reporter=", add: "--reporter=verbose", ..Edit::NONE },
        partial: Edit {
            remove: "--coverage --coverage.enabled",
            overrule: &[("thresholds", "--coverage.enabled=false")],
            ..Edit::NONE
        },
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
