use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "unittest",
    commands: &[
        "unittest discover",
        "unittest",
        "nose2",
        "manage.py test",
        "django-admin test",
        "django test",
    ],
    by_name: &["-k"],
    choosers: &["-s", "-p", "--tag", "--exclude-tag"],
    shape: Shape::Single(&["\nOK"]),
    marks: &["^FAILED ({failures|errors}={}", "^{FAIL|ERROR}: test{} ({})"],
    rules: &[
        ("^Ran {total} test{s|} in {n}s", Summary),
        ("^{OK|FAILED|NO TESTS RAN} ({counts})", Count),
        ("^ERROR: {id} (unittest.loader._FailedTest{})", Unloaded(Below)),
        ("^{FAIL|ERROR}: {id} ({id}){id}", Fail(Below)),
        ("^{id} ({id}){id} ... ok", Pass),
        ("^{id} ({id}){id} ... {skipped {}|expected failure}", Skip),
        ("^{} (unittest.loader._FailedTest{}", Noise),
        ("^{id} ({id}){id} ... {FAIL|ERROR}", Fail(Elsewhere)),
        ("^{dots}", Stumble),
        ("^Traceback (most recent call last):", Noise),
        ("^{Stdout:|Stderr:|====={}}", Close),
        (" {}", Noise),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        go_on: Edit::removing("-f --failfast"),
        naming: Edit { remove: "-q --quiet", add: "-v", ..Edit::NONE },
        test_files: "test*.py",
        files: Choice::EachName("-k"),
        tests: Choice::EachName("-k"),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
