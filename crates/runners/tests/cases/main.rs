//! Commands and output that the recordings lack.

mod commands;
mod consoles;
mod verdicts;

use tenterhooks_runners::{Exit, Invocation, Run, TestResult};

const PASS: &str = "...\n3 passed in 0.01s";
const FAIL: &str = "FAILED t.py::test_a - assert 0\n1 failed in 0.01s";
const CARGO_PASS: &str =
    "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored\n";
const JEST_PASS: &str = "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total";

fn read(command: &str, code: i32, output: &str) -> Option<TestResult> {
    let cwd = "/nowhere".as_ref();
    Invocation::find(&shell::read(command, cwd), &[])?.read(&Run {
        command,
        cwd,
        output,
        exit: Exit::Code(code),
        began: None,
    })
}

#[track_caller]
fn check(command: &str, code: i32, output: &str, headline: &str) {
    assert_eq!(
        read(command, code, output).map_or("none".into(), |result| result.headline()),
        headline,
        "{command}"
    );
}
