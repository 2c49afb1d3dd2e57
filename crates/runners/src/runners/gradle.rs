use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "gradle",
    commands: &["gradle test", "gradle check", "gradlew test", "gradlew check"],
    idle: &["--dry-run", "-m", "help", "tasks"],
    by_name: &["--tests"],
    choosers: &["-x", "--exclude-task"],
    shape: Shape::Parts(&["BUILD SUCCESSFUL"]),
    marks: &["^BUILD FAILED in {}", "^> Task :{}"],
    rules: &[
        ("^> Task :{}{compile|Compile}{} FAILED", Unbuilt),
        ("^> Task {}:{test|test{}Test|integrationTest|jvmTest}{ UP-TO-DATE| FROM-CACHE|}", Ran),
        ("^> Task {}:{test|test{}Test|integrationTest|jvmTest} {NO-SOURCE|SKIPPED}", Summary),
        ("{}No tests found for given includes{}", NoTests),
        ("^{total} test{s|} completed, {counts}", Summary),
        ("^> Task {}", Close),
        ("^{id}{()|} FAILED", Fail(Below)),
        ("^{id}{()|} PASSED", Pass),
        ("^{id}{()|} SKIPPED", Skip),
        ("^{BUILD FAILED|FAILURE: Build }{}", Failed),
    ],
    ..Runner::DEFAULT
};
