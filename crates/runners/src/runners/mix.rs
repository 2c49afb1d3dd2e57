use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "mix",
    commands: &["mix test"],
    choosers: &["--only", "--exclude", "--stale", "--partitions"],
    rules: &[
        ("^{total} {test|doctest|property|propertie}{s|}, {counts}", Summary),
        (
            "^{There are no tests to run|The --only option was given {} no test was executed}",
            NoTests,
        ),
        ("^0 failures", Summary),
        ("^== Compilation error in file {id} ==", Unloaded(Below)),
        ("{n}) {test|doctest|property} {id} ({})", Fail(Below)),
        ("{n}) {id}: failure on setup_all{}", Fail(Below)),
        ("^{dots}", Stumble),
        ("{}.exs:{n}", Noise),
        ("{stacktrace:|Finished in {}|The following output was logged:}", Close),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        go_on: Edit::removing("--max-failures="),
        test_files: "*_test.exs",
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
