use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "minitest",
    commands: &["rails test", "rails t", "minitest"],
    by_name: &["-n", "--name"],
    choosers: &["-e", "--exclude"],
    rules: &[
        ("^Run options: {}--seed {}", Start),
        ("^{total} {runs|tests}, {n} assertions, {counts}", Summary),
        ("^{id} = {n} s = .", Pass),
        ("^{id} = {n} s = S", Skip),
        ("^{id} = {n} s = {F|E}", Fail(Elsewhere)),
        ("{{n}) |}Failure: {id} [{}:{n}]:", Fail(Below)),
        ("{{n}) |}Error: {id}:", Fail(Below)),
        ("{{n}) Skipped:|bin/rails test {}|Finished in {}}", Close),
        ("^{dots}", Stumble),
        ("{}:{n}:in {}", Noise),
    ],
    prepare: join_titles,
    reports: Reports::ANYWHERE,
    options: Options {
        go_on: Edit::removing("-f --fail-fast"),
        naming: Edit::adding("-v"),
        test_files: "*_test.rb test_*.rb",
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// A failure's kind and its name are on two lines. Puts them on one.
fn join_titles(output: &str) -> Option<String> {
    Some(output.replace("Failure:\n", "Failure: ").replace("Error:\n", "Error: "))
}
