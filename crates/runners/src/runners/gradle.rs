use std::path::PathBuf;

use crate::options::{Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Place, Reports, Runner, Shape};

const RESULTS: &str = "build/test-results";

/// Unless a test fails, its console is the same whether all tests ran or none did.
pub const RUNNER: Runner = Runner {
    name: "gradle",
    commands: &["gradle test", "gradle check", "gradlew test", "gradlew check"],
    idle: &["--dry-run", "-m", "help", "tasks"],
    by_name: &["--tests"],
    choosers: &["-x", "--exclude-task"],
    shape: Shape::Parts(&[]),
    tail_decides: |output| output.contains("BUILD SUCCESSFUL") && output.contains(" PASSED"),
    marks: &["^BUILD {FAILED|SUCCESSFUL} in {}", "^> Task :{}"],
    rules: &[
        ("^> Task :{}{compile|Compile}{} FAILED", Unbuilt),
        ("^> Task {}:{test|test{}Test|integrationTest|jvmTest}{ UP-TO-DATE| FROM-CACHE|}", Untold),
        ("^> Task {}:{test|test{}Test|integrationTest|jvmTest} {NO-SOURCE|SKIPPED}", Summary),
        ("{}No tests found for given includes{}", NoTests),
        ("^{total} test{s|} completed, {counts}", Summary),
        ("^> Task {}", Close),
        ("^{id}{()|} FAILED", Fail(Below)),
        ("^{id}{()|} PASSED", Pass),
        ("^{id}{()|} SKIPPED", Skip),
        ("^BUILD SUCCESSFUL in {}", Succeeded),
        ("{}Process 'Gradle Test Executor {n}' finished with non-zero exit value{}", Stopped),
        ("^{BUILD FAILED|FAILURE: Build }{}", Failed),
    ],
    reports: Reports {
        place: Place::Modules(&[RESULTS]),
        reused: Some(reused),
        ..Reports::ANYWHERE
    },
    options: Options {
        settings: "settings.gradle settings.gradle.kts build.gradle build.gradle.kts",
        go_on: Edit::removing("--fail-fast"),
        halting: &[("\ninclude", "--continue"), ("failFast = true", "")],
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// `> Task :app:test UP-TO-DATE` stands on the reports in `app/build/test-results/test`.
fn reused(output: &str) -> Vec<PathBuf> {
    let folder = |line: &str| {
        let path = line.strip_prefix("> Task ")?.strip_suffix(" UP-TO-DATE")?;
        let (project, task) = path.rsplit_once(':')?;
        let prepares =
            ["clean", "compile", "process", "generate"].iter().any(|verb| task.starts_with(verb));
        let tests = task == "test" || task.ends_with("Test") && !prepares;
        tests.then(|| project.split(':').chain([RESULTS, task]).collect())
    };
    output.lines().filter_map(folder).collect()
}
