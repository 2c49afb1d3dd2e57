use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "cargo",
    commands: &[
        "cargo test",
        "cargo t",
        "cross test",
        "cargo llvm-cov test",
        "cargo miri test",
        "cargo insta test",
    ],
    idle: &["--no-run", "--list"],
    choosers: &[
        "-p",
        "--package",
        "--exclude",
        "--lib",
        "--bin",
        "--bins",
        "--test",
        "--tests",
        "--doc",
        "--skip",
        "--ignored",
    ],
    shape: Shape::Parts(&["Finished "]),
    marks: &["^error: could not compile {}"],
    full_names: true,
    rules: &[
        ("^test {id}{ - should panic|} ... ok", Pass),
        ("^test {id} ... ignored{}", Skip),
        ("^test {id}{ - should panic|} ... FAILED", Fail(Elsewhere)),
        ("^{id} --- FAILED", Fail(Elsewhere)),
        ("^running {n} test{s|}", Start),
        ("^test result: {ok|FAILED}. {counts}", Summary),
        ("^---- {id} stdout ----", About),
        ("^thread '{main|<unnamed>|{id}}'{} panicked at {}", Restart),
        // With `--nocapture`, what a test prints comes between its name and its outcome.
        ("^test {id}{ - should panic|} ...{}", About),
        ("^FAILED", Blame),
        ("{{n}: {}|note: {}BACKTRACE{}|stack backtrace:}", Noise),
        ("^failures:", Failures),
        ("^{successes:|ok}", Close),
        ("^error: {test|doctest} failed{}", Stopped),
        ("^error: {n} target{s|} failed:", WentOn),
        ("^error: could not compile {}", Unbuilt),
    ],
    options: Options {
        go_on: Edit::adding("--no-fail-fast"),
        naming: Edit::removing("-q --quiet"),
        test_files: "*/tests/*.rs",
        files: Choice::EachName("--test"),
        tests: Choice::AfterDashes,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
