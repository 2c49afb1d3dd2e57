use crate::options::{Choice, Edit, JVM_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Place, Reports, Runner, Shape};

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
    shape: Shape::Parts(&[]),
    tail_decides: |output| output.contains("BUILD SUCCESS") && output.contains("Tests run: "),
    marks: &["^[INFO] BUILD {FAILURE|SUCCESS}"],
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
        ("^[INFO] BUILD SUCCESS", Succeeded),
        ("^[{INFO|WARNING|ERROR}]{}", Close),
    ],
    // Once a module has failed, the reactor leaves out others.
    stopped_early: |output| output.contains(". SKIPPED") || output.contains("The forked VM "),
    reports: Reports {
        place: Place::Modules(&["target/surefire-reports", "target/failsafe-reports"]),
        ..Reports::ANYWHERE
    },
    options: Options {
        settings: "pom.xml",
        halting: &[("<module>", "-fae --fail-at-end -fn --fail-never -Dmaven.test.failure.ignore")],
        partial: Edit::adding("-Dsurefire.failIfNoSpecifiedTests=false"),
        test_files: JVM_TESTS,
        files: Choice::Names("-Dtest=", "", ",", ""),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
