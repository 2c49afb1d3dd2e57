use serde::Deserialize;

use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};
use crate::runners::phpunit;

/// Under an agent, `laravel/pao` puts one line of JSON in the place of PHPUnit's or Pest's output.
pub const RUNNER: Runner = Runner {
    name: "pao",
    shape: Shape::Single(&[]),
    marks: &["{}\"result\":\"{passed|failed}\",\"tests\":{n},{}"],
    wraps: "phpunit pest",
    full_names: true,
    rules: &[
        ("^pao: {passed} passed, {failed} failed, {skipped} skipped", Summary),
        ("^pao: no tests", NoTests),
        ("^pao: failed", Failed),
        ("^pao: failure in {id}", Fail(Below)),
    ],
    prepare: from_json,
    reports: phpunit::RUNNER.reports,
    ..Runner::DEFAULT
};

#[derive(Deserialize)]
struct Run {
    result: String,
    tests: u32,
    passed: u32,
    #[serde(default)]
    skipped: u32,
    #[serde(default)]
    incomplete: u32,
    #[serde(default)]
    failures: Vec<Failure>,
    #[serde(default)]
    error_details: Vec<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    test: String,
    message: String,
}

fn from_json(output: &str) -> Option<String> {
    let rewrite = |line: &str| serde_json::from_str(line).map_or(format!("{line}\n"), in_words);
    Some(output.lines().map(rewrite).collect())
}

fn in_words(run: Run) -> String {
    if run.tests == 0 {
        return "pao: no tests\n".to_owned();
    }
    let failures = run.failures.iter().chain(&run.error_details);
    let mut text: String = failures
        .map(|failure| format!("pao: failure in {}\n{}\n", failure.test, failure.message))
        .collect();
    let failed = run.tests.saturating_sub(run.passed).saturating_sub(run.skipped);
    // It counts an incomplete test as one that passed.
    let passed = run.passed.saturating_sub(run.incomplete);
    let skipped = run.skipped.saturating_add(run.incomplete);
    text += &format!("pao: {passed} passed, {failed} failed, {skipped} skipped\n");
    if run.result != "passed" {
        text += "pao: failed\n";
    }
    text
}
