use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "jasmine",
    commands: &["jasmine", "jasmine-browser-runner runSpecs"],
    idle: &["init", "examples", "help", "version", "enumerate", "-v"],
    by_name: &["--filter"],
    // The seed is printed last, after the line that says that a run was incomplete.
    shape: Shape::Single(&["(jasmine --random"]),
    rules: &[
        ("^{total} spec{s|}, {failed} failure{s,|,|s|}{counts}", Summary),
        ("^Incomplete: No specs found", NoTests),
        ("^Incomplete: {}", Quit),
        ("^Pending:", Mute),
        ("^{{n})|Suite error:} {id}", Fail(Below)),
        ("Message:", Noise),
        ("{Stack|Failures}:", Close),
        ("^{dots}", Stumble),
    ],
    options: Options {
        settings: "spec/support/jasmine.json spec/support/jasmine.mjs",
        go_on: Edit::removing("--fail-fast"),
        halting: &[("stopOnSpecFailure\": true", ""), ("stopOnSpecFailure: true", "")],
        test_files: "*spec.* *Spec.*",
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
