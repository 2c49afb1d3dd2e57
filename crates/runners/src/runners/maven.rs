use crate::options::{Choice, Edit, JVM_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "maven",
    commands: &["mvn test", "mvn verify", "mvnw test", "mvnw verify", "mvnd test"],
    by_name: &["-Dtest"],
    choosers: &[
        "-pl",
        "--projects",
        "-Dgroups",
        "-DskipTests",
        "-Dmaven.test.skip",
        "-DexcludedGroups",
    ],
    shape: Shape::Parts(&["BUILD SUCCESS"]),
    marks: &["^[INFO] BUILD FAILURE"],
    rules: &[
        ("^{[{}] |}Tests run: {}Time elapsed{}", Close),
        ("^{[{}] |}Tests run: {total}, Failures: {failed}, {counts}", Summary),
        ("^[INFO] {Tests are skipped|No tests to run}.", Summary),
        ("^[ERROR] {}No tests {were executed|matching pattern}{}", NoTests),
        ("^{[ERROR] |}{id}{({})| --|} Time elapsed: {} <<< {FAILURE|ERROR}!", Fail(Below)),
        ("^[ERROR]   {id}{:{n}->{}:{n}|:{n}| »} {text}", Fail(Elsewhere)),
        ("^[ERROR] {COMPILATION ERROR|Failed to execute goal {}Compilation failure}{}", Unbuilt),
        (
            "^{[INFO] BUILD FAILURE|[ERROR] Failed to execute goal {}|[ERROR] {}[Help {n}]{}}",
            Failed,
        ),
        ("^[{INFO|WARNING|ERROR}]{}", Close),
    ],
    options: Options {
        partial: Edit::adding("-Dsurefire.failIfNoSpecifiedTests=false"),
        test_files: JVM_TESTS,
        files: Choice::Names("-Dtest=", "", ",", ""),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
