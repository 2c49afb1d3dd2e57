use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "deno",
    commands: &["deno test"],
    idle: &["--no-run"],
    by_name: &["--filter"],
    choosers: &["--ignore"],
    marks: &["^running {n} test{s|} from {}"],
    rules: &[
        ("^{ok|FAILED} | {counts}", Summary),
        ("^error: No test modules found", NoTests),
        ("{id} ... ok ({})", Pass),
        ("{id} ... ignored ({})", Skip),
        ("{id} ... FAILED {}", Fail(Elsewhere)),
        ("^{id} (uncaught error)", Unloaded(Below)),
        ("^{id} => {}:{n}:{n}", Fail(Below)),
        ("{ERRORS|FAILURES}", Close),
        ("^error: Test failed{}", Failed),
        ("^error: Type checking failed{}", Unbuilt),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        go_on: Edit::removing("--fail-fast"),
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
