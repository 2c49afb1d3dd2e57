use crate::options::{Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "gotestsum",
    commands: &["gotestsum"],
    idle: &["tool", "--watch"],
    by_name: &["-run"],
    choosers: &["-skip", "-short", "-tags", "--packages"],
    marks: &["^=== FAIL: {} ({})"],
    wraps: "go",
    full_names: true,
    rules: &[
        // With `--rerun-fails`, the failures that it counts may since have passed.
        ("^DONE {n} runs, {}", Ran),
        ("^DONE {total} test{s|}{counts} in {n}s", Summary),
        ("^=== FAIL: {}  ({})", Close),
        ("^=== FAIL: {} {id}{ (re-run {n})|} ({{n}s|unknown})", Fail(Below)),
        ("^=== SKIP: {} {id} ({n}s)", Skip),
        ("--- PASS: {id} ({n}s)", Pass),
        ("^{FAIL\t{} [{}ed]|=== Errors}", Unbuilt),
        ("^{ERROR ending test run {}|panic: test timed out after {}}", Stopped),
        ("^\t\t{id} ({n}{s|m{n}s})", Timeout),
        ("^{panic|fatal error}: {text}", Say),
        ("^{goroutine {n} [{}|=== {}}", Close),
        ("^{}", Noise),
    ],
    prepare: without_packages,
    // A panic ends the tests of its package.
    stopped_early: |output| output.contains("\npanic: ") || output.contains(" (unknown)"),
    reports: Reports { id: |case| case.name.to_owned(), ..Reports::ANYWHERE },
    options: Options {
        go_on: Edit::removing("--max-fails= -failfast"),
        naming: Edit { remove: "-f= --format=", add: "--format=testname", ..Edit::NONE },
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// `PASS shop/calc.TestAdds (0.00s)` as `go test` itself would print it.
fn without_packages(output: &str) -> Option<String> {
    let rewrite = |line: &str| {
        let test = line.strip_prefix("PASS ")?;
        let at =
            [".Test", ".Example", ".Fuzz"].iter().filter_map(|start| test.find(start)).min()?;
        Some(format!("--- PASS: {}\n", &test[at + 1..]))
    };
    Some(output.lines().map(|line| rewrite(line).unwrap_or(format!("{line}\n"))).collect())
}
