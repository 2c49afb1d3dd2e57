use crate::options::{Choice, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "prove",
    commands: &["prove"],
    idle: &["--dry", "-D", "-V"],
    shape: Shape::Single(&["Result: "]),
    marks: &["^Result: {FAIL|NOTESTS}"],
    wraps: "tap",
    rules: &[
        ("^Files={n}, Tests={total}, {}", Summary),
        ("^{} (Wstat: {} Failed: {failed})", Count),
        ("^# Tests were run but {}", Stumble),
        ("^Result: FAIL", Failed),
        ("^Result: NOTESTS", NoTests),
        ("^ok {n} {- |}{id} # {skip|SKIP}{}", Skip),
        ("^ok {n} - {id}", Pass),
        ("# Failed test '{id}'", Fail(Below)),
        ("# at {} line {n}.", Noise),
        ("{# Looks like {}|{}.t ..{}|not ok {}}", Close),
        ("# {text}", Say),
    ],
    options: Options { test_files: "*.t", files: Choice::Paths, ..Options::NONE },
    ..Runner::DEFAULT
};
