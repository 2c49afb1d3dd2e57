use crate::options::{Choice, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

/// The spec reporter. `tap` reads the other one.
pub const RUNNER: Runner = Runner {
    name: "node",
    commands: &["node --test", "tsx --test"],
    by_name: &["--test-name-pattern"],
    choosers: &["--test-only", "--test-skip-pattern", "--test-shard"],
    shape: Shape::Single(&["ℹ fail"]),
    marks: &["^ℹ fail {n}", "^✖ failing tests:"],
    rules: &[
        ("^ℹ pass {passed}", Summary),
        ("^ℹ {fail|cancelled} {failed}", Count),
        ("^ℹ {skipped|todo} {skipped}", Count),
        ("^{✖ failing tests:|test at {}|ℹ {}}", Close),
        ("▶ {} ({n}ms)", Close),
        ("▶ {id}", Heading),
        ("^✔ {}{/|test|spec}{}.{js|mjs|cjs|ts|mts} ({n}ms)", Hollow),
        ("{﹣|✔|✖|⚠} {id} ({n}ms) # {}", Skip),
        ("✔ {id} ({n}ms)", Pass),
        ("^✖ {id}{/|test|spec}{}.{js|mjs|cjs|ts|mts}{/id} ({n}ms)", Unloaded(Above)),
        ("✖ {id} ({n}ms)", Fail(Below)),
        ("'test timed out after {}'", Timeout),
    ],
    reports: Reports::ANYWHERE,
    options: Options { test_files: JAVASCRIPT_TESTS, files: Choice::Paths, ..Options::NONE },
    ..Runner::DEFAULT
};
