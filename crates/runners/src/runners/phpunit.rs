use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "phpunit",
    commands: &["phpunit", "phpunit.phar", "paratest", "simple-phpunit"],
    idle: &[
        "--list-tests",
        "--list-suites",
        "--list-groups",
        "--generate-configuration",
        "--migrate-configuration",
    ],
    by_name: &["--filter"],
    choosers: &["--group", "--exclude-group", "--testsuite"],
    rules: &[
        ("^PHPUnit {} by Sebastian Bergmann{}", Start),
        ("^OK ({total} test{s|}, {n} assertion{s|})", Summary),
        ("^Tests: {n}, Assertions: 0, Warnings: {n}.", NoTests),
        ("^Tests: {total}, Assertions: {n}{counts}", Summary),
        ("^No tests executed!", NoTests),
        ("^{FAILURES|ERRORS}!", Failed),
        ("^There {was|were} {n} {risky|skipped|incomplete|warning|PHPUnit}{}:", Mute),
        ("^{n} test{s|} triggered {}:", Mute),
        ("^{n}) {id}", Fail(Below)),
        ("^ ✔ {id}", Pass),
        ("^ ✘ {id}", Fail(Below)),
        ("^{dots} {n} / {n} {}", Stumble),
        ("{│ |}/{}:{n}", Noise),
        ("│ {text}", Say),
        ("^{There {}:|Time: {}}", Close),
    ],
    reports: Reports {
        id: |case| format!("{}::{}", case.class.replace('.', "\\"), case.name),
        ..Reports::ANYWHERE
    },
    options: Options {
        settings: "phpunit.xml phpunit.xml.dist phpunit.dist.xml",
        halting: &[
            ("stopOnFailure=\"true", ""),
            ("stopOnError=\"true", ""),
            ("stopOnDefect=\"true", ""),
        ],
        go_on: Edit::removing("--stop-on-failure --stop-on-error --stop-on-defect"),
        test_files: "*Test.php",
        files: Choice::Names("--filter", "", "|", ""),
        tests: Choice::Names("--filter", "", "|", ""),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
