use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

/// XCTest and Swift Testing. `swift test` runs both, in this order, and so does `xcodebuild`.
pub const RUNNER: Runner = Runner {
    name: "swift",
    commands: &["swift test"],
    idle: &["list", "--list-tests", "-l", "--show-codecov-path"],
    by_name: &["--filter"],
    choosers: &["--skip", "--disable-xctest", "--disable-swift-testing"],
    shape: Shape::Parts(&[]),
    tail_decides: |output| output.lines().any(ends_xctest) || output.contains("** TEST SUCCEEDED"),
    marks: &[
        "^Test Suite '{}' {passed|failed} at {}",
        "{}Test run with {n} test{} after {n} seconds{}",
        "^** TEST {SUCCEEDED|FAILED} **",
    ],
    rules: &[
        ("^Test Suite '{All|Selected} tests' started at {}", Start),
        ("{}Test run started.", Start),
        ("^Swift: {total} in all, {failed} failed, {skipped} skipped", Summary),
        // With `--parallel`, XCTest prints no counts.
        ("^[{n}/{n}] Testing {}", Untold),
        ("^Test Case '{id}' started{}", About),
        ("^Test {C|c}ase '{id}{()|}' passed {}", Pass),
        ("^Test {C|c}ase '{id}{()|}' skipped {}", Skip),
        ("^Test {C|c}ase '{id}{()|}' failed {}", Fail(Elsewhere)),
        ("^{}: error: {} : {text}", Say),
        ("{} Test {id}{()|}{ with {n} test cases|} passed after {}", Pass),
        ("{} Test {id}{()|}{ with {n} test cases|} failed after {}", Fail(Elsewhere)),
        ("{} Test {id}{()|} skipped{.|: {}}", Skip),
        ("^Issue in {id}{()|}", Fail(Below)),
        ("^{** TEST FAILED **|Note: Some test targets reported failures:}", Failed),
        ("^error: {}xited with {unexpected |}signal code {}", Stopped),
        ("^error: no tests found{}", NoTests),
        ("^{error: fatalError|error: {} command failed with exit code {}}", Unbuilt),
        ("{Test Suite '{}|{} started.|{} Suite {} after {}}", Close),
    ],
    prepare: sum_up,
    reports: Reports::ANYWHERE,
    ..Runner::DEFAULT
};

fn ends_xctest(line: &str) -> bool {
    let outermost = ["Test Suite 'All tests' ", "Test Suite 'Selected tests' "];
    outermost.iter().any(|start| line.starts_with(start)) && !line.contains(" started at ")
}

/// The number that stands before `word`.
fn count_of(word: &str, line: &str) -> Option<usize> {
    let before = &line[..line.find(word)?];
    before.rsplit(' ').next()?.parse().ok()
}

/// Both count failed assertions and not failed tests, and XCTest sums up each suite within a suite.
/// Writes one summary of tests for each run, and spells ids as on Linux.
fn sum_up(output: &str) -> Option<String> {
    let mut failed = 0;
    let mut skipped = 0;
    let mut previous = "";
    let mut text = String::new();
    for line in output.lines() {
        let summary = if ends_xctest(previous) && line.contains("Executed ") {
            let skips = count_of(" test skipped", line).or(count_of(" tests skipped", line));
            skipped = skips.unwrap_or(0);
            Some(previous.contains("' failed at "))
        } else {
            line.contains("Test run with ").then(|| line.contains(" failed after "))
        };
        if let (Some(has_failed), Some(total)) = (summary, count_of(" test", line)) {
            failed = if has_failed { failed.max(1) } else { 0 };
            text += &format!("Swift: {total} in all, {failed} failed, {skipped} skipped\n");
            failed = 0;
            skipped = 0;
        } else {
            let is_test = line.starts_with("Test Case '") || line.contains(" Test ");
            let has_failed = line.contains("' failed (") || line.contains(" failed after ");
            failed += usize::from(is_test && has_failed);
            skipped += usize::from(line.contains(" Test ") && line.contains(" skipped"));
            text += &issue(line).or_else(|| as_on_linux(line)).unwrap_or(line.to_owned());
            text.push('\n');
        }
        previous = line;
    }
    Some(text)
}

/// `✘ Test adds() recorded an issue at A.swift:3:5: message` on two lines.
fn issue(line: &str) -> Option<String> {
    let (test, rest) = line.split_once(" Test ")?.1.split_once(" recorded an issue")?;
    let message = rest.split_once(".swift:").and_then(|(_, place)| place.split_once(": "));
    Some(format!("Issue in {test}\n{}", message.unwrap_or_default().1))
}

/// `'-[Module.Suite testAdds]'` as `'Module.Suite.testAdds'`.
fn as_on_linux(line: &str) -> Option<String> {
    let (test, rest) = line.strip_prefix("Test Case '-[")?.split_once("]'")?;
    Some(format!("Test Case '{}'{rest}", test.replace(' ', ".")))
}
