use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "playwright",
    commands: &["playwright test"],
    idle: &["--list", "--ui"],
    by_name: &["-g", "--grep"],
    choosers: &["--grep-invert", "--project", "--shard", "--last-failed", "--only-changed"],
    // Each count has a line, and the last is that of the tests that passed.
    shape: Shape::Parts(&[]),
    tail_decides: shows_first_count,
    full_names: true,
    rules: &[
        ("^Running {n} test{s|} using {n} worker{}", Start),
        ("{passed} passed ({n}{ms|s|m|h})", Summary),
        (" {passed} flaky", Summary),
        ("^  {failed} failed", Summary),
        ("^  {skipped} skipped", Summary),
        ("{n} {did not run|interrupted}", Stopped),
        ("^Testing stopped early {}", Stopped),
        ("{faults} error{ was|s were} not a part of any test{}", Count),
        ("^Error: No tests found{.|}", NoTests),
        ("^A test file did not load", Unbuilt),
        ("^failed: {id}", Fail(Elsewhere)),
        ("^flaky: {id}", Pass),
        ("{✓|ok} {n} {}(retry #{n}){}", Close),
        ("{✓|ok} {n} {id} ({n}{ms|s|m})", Pass),
        ("^skipped: {id}", Skip),
        ("^  {n}) {id}", About),
        ("{Retry #{n}{}|Error Context: {}|attachment #{n}{}|Call log:}", Close),
    ],
    prepare: mark_outcomes,
    reports: Reports::ANYWHERE,
    options: Options {
        go_on: Edit::removing("-x --max-failures="),
        naming: Edit { remove: "--reporter=", add: "--reporter=list", ..Edit::NONE },
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// The word of a line such as `  2 passed (1.5s)`.
fn counted(line: &str) -> Option<&str> {
    let (number, rest) = line.strip_prefix("  ")?.split_once(' ')?;
    number.parse::<u32>().ok()?;
    rest.split(' ').next()
}

/// A blank line stands before the counts, and none among them.
fn shows_first_count(output: &str) -> bool {
    output.split("\n\n").skip(1).any(|paragraph| counted(paragraph).is_some())
}

/// A cross also marks a failure that was expected or retried, so only the lists under the counts
/// say which tests failed. Marks each entry there, and gives every title the form of an id.
fn mark_outcomes(output: &str) -> Option<String> {
    const NONE_FOUND: &str = "Error: No tests found";
    if output.split_once(NONE_FOUND).is_some_and(|(before, _)| before.contains("Error: ")) {
        return Some(output.replace(NONE_FOUND, "A test file did not load\n"));
    }
    let mut list = "";
    let rewrite = |line| {
        if !str::starts_with(line, "    ") {
            list = counted(line).unwrap_or_default();
        }
        if !line.contains(" › ") {
            return format!("{line}\n");
        }
        let title = without_place(line.trim_end_matches([' ', '─']));
        let skipped = title.strip_prefix("  - ").and_then(|rest| rest.trim().split_once(' '));
        match skipped {
            Some((_, id)) => format!("skipped: {id}\n"),
            None if !list.is_empty() => format!("{list}: {}\n", title.trim()),
            None => format!("{title}\n"),
        }
    };
    Some(output.lines().map(rewrite).collect())
}

/// `a.spec.js:3:1 › adds` as `a.spec.js > adds`, since a line number changes with every edit.
fn without_place(title: &str) -> String {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let parts = title.split(" › ").map(|part| match part.rsplitn(3, ':').collect::<Vec<_>>()[..] {
        [column, line, file] if is_number(column) && is_number(line) => file,
        _ => part,
    });
    parts.collect::<Vec<_>>().join(" > ")
}
