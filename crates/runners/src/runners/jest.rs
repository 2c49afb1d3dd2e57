use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "jest",
    commands: &["jest", "react-scripts test", "craco test"],
    idle: &["--listTests", "--showConfig", "--init", "--clearCache", "-v"],
    by_name: &["-t", "--testNamePattern"],
    choosers: &[
        "-o",
        "--onlyChanged",
        "--changedSince",
        "--shard",
        "--selectProjects",
        "--testPathPattern",
        "--testPathPatterns",
    ],
    shape: Shape::Single(&["Tests:"]),
    marks: &["^  ● {} › {}", "^Tests: {} total"],
    rules: &[
        ("^Test Suites: {{faults} failed, |}{} total", Summary),
        ("^Tests: {counts}", Count),
        ("^No tests found{, exiting| related}{}", NoTests),
        ("Your test suite must contain at least one test.", NoTests),
        ("{✓|√} {id}{ ({n} ms)| ({n} s)|}", Pass),
        ("{✕|×} {id}{ ({n} ms)| ({n} s)|}", Fail(Elsewhere)),
        ("{○ skipped|✎ todo} {id}", Skip),
        ("^  ● Test suite failed to run", Unloaded(Below)),
        ("{● Console|Summary of all failing tests|Seed: {}|Snapshot Summary|-----{}}", Close),
        ("^  ● {id}", Fail(Below)),
        ("^Jest: {} threshold {}", Failed),
        ("thrown: \"{text}", Say),
        ("console.{log|error|warn|info|debug}", Close),
        ("{PASS|FAIL} {id}{ ({n} s)|}", Heading),
        (" {id}", LooseHeading),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        halting: &[("bail:", ""), ("\"bail\"", "")],
        settings: "jest.config.js jest.config.cjs jest.config.mjs jest.config.ts",
        go_on: Edit { remove: "-b --bail", overrule: &[("bail", "--bail=0")], ..Edit::NONE },
        // Under an agent it names no passing test unless the reporter is given. That option would
        // take a path for a second reporter, so another must follow it.
        naming: Edit {
            remove: "--verbose",
            add: "--reporters=default --verbose=true",
            ..Edit::NONE
        },
        partial: Edit {
            remove: "--coverage",
            overrule: &[("collectCoverage", "--coverage=false")],
            ..Edit::NONE
        },
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
