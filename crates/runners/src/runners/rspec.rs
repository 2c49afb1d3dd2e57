use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "rspec",
    commands: &["rspec"],
    idle: &["--dry-run", "--init", "-v"],
    by_name: &["-e", "--example"],
    choosers: &["-t", "--tag", "-P", "--pattern", "--exclude-pattern"],
    marks: &["^rspec ./{}"],
    rules: &[
        ("^{total} example{s|}, {failed} failure{s,|,|s|}{counts}", Summary),
        ("^An error occurred while loading {id}.", Unloaded(Below)),
        // Pending examples are numbered in the same way, but have no such line.
        ("^  {n}) {id}", About),
        ("Failure/Error:{}", Blame),
        ("^rspec {} # {id}", Fail(Elsewhere)),
        ("^{dots}", Stumble),
        ("# {}", Noise),
        ("^{Finished in {}|Failures:|No examples found.}", Close),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        halting: &[("--fail-fast", "")],
        settings: ".rspec",
        go_on: Edit {
            remove: "--fail-fast",
            overrule: &[("--fail-fast", "--no-fail-fast")],
            ..Edit::NONE
        },
        test_files: "*_spec.rb",
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
