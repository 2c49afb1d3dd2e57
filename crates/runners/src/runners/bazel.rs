use std::path::PathBuf;

use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Case, Place, Reports, Runner, Shape};

const LOGS: &str = "bazel-testlogs";

/// Its console counts targets. Their reports name the tests within them.
pub const RUNNER: Runner = Runner {
    name: "bazel",
    commands: &["bazel test", "bazel coverage", "bazelisk test", "bazelisk coverage"],
    choosers: &["--test_filter", "--test_tag_filters", "--test_size_filters", "--test_arg"],
    shape: Shape::Parts(&[]),
    // A target is also "skipped" when the build broke off, which is said further up.
    tail_decides: |output| output.contains("Executed ") && !output.contains(" skipped"),
    marks: &["^Executed {n} out of {n} test{s|}: {}"],
    wraps: "cargo go jest pytest unittest",
    full_names: true,
    rules: &[
        ("^Targets: {counts}", Summary),
        ("^ERROR: No test targets were found{}", NoTests),
        ("^{id}//{id} {(cached) |}{PASSED|FLAKY,} {}", Pass),
        ("^{id}//{id} SKIPPED", Skip),
        ("^{id}//{id} FAILED TO BUILD", Unbuilt),
        ("^{id}//{id} NO STATUS", Stopped),
        ("^{id}//{id} TIMEOUT in {}", Timeout),
        ("^{id}//{id} {(cached) |}FAILED in {}", Fail(Elsewhere)),
        ("^={} Test output for {id}:", About),
        ("^{FAILED|ERROR}: Build did NOT complete successfully{}", Stopped),
        ("^ERROR: {Couldn't start the build|build interrupted}{}", Stopped),
        ("^{====={}|INFO: {}}", Close),
    ],
    prepare: plain_counts,
    reports: Reports { place: Place::Top(LOGS), id, reused: Some(reused) },
    ..Runner::DEFAULT
};

/// `Executed 2 out of 3 tests: 2 tests pass and 1 fails locally.` as a list of counts.
fn plain_counts(output: &str) -> Option<String> {
    let count = |item: &str| {
        let (number, words) = item.trim().split_once(' ')?;
        let outcome = match words {
            _ if words.contains("pass") => "passed",
            _ if words.contains("to build") => return None,
            _ if words.contains("fail") => "failed",
            _ => "skipped",
        };
        Some(format!("{number} {outcome}, "))
    };
    let rewrite = |line: &str| {
        let (head, list) = line.strip_prefix("Executed ")?.split_once(": ")?;
        let counts: String = list.replace(" and ", ",").split(',').filter_map(count).collect();
        head.contains(" out of ").then(|| format!("Targets: {counts}0 passed\n"))
    };
    Some(output.lines().map(|line| rewrite(line).unwrap_or(format!("{line}\n"))).collect())
}

/// The target's label, and the test's name if the target reports tests of its own.
fn id(case: &Case) -> String {
    let folders = case.report.parent().into_iter().flatten().filter_map(|part| part.to_str());
    let is_repeat = |folder: &&str| folder.starts_with("shard_") || folder.starts_with("run_");
    let below_logs = folders.skip_while(|folder| *folder != LOGS).skip(1);
    let path: Vec<_> = below_logs.filter(|part| !is_repeat(part)).collect();
    let Some((target, package)) = path.split_last() else {
        return case.id();
    };
    let label = format!("//{}:{target}", package.join("/"));
    if case.name == path.join("/") { label } else { format!("{label} > {}", case.id()) }
}

fn reused(output: &str) -> Vec<PathBuf> {
    let cached = output.lines().filter(|line| line.contains(" (cached) "));
    let labels = cached.filter_map(|line| line.split(' ').next()?.strip_prefix("//"));
    labels.map(|label| [LOGS].into_iter().chain(label.split(':')).collect()).collect()
}
