//! Whether a failed run may have left some of its work undone. If so, what it does not name is not
//! known to pass.

use config::CheckKind;
use runners::{RecordedRun, TestResult};
use shell::Command;
use text::listed;

/// A test file that does not load keeps only its own tests from running.
const LOAD_FILES_APART: &str = "pytest unittest jest vitest node tap bun";
/// From here on, an exit code means that a program did not start or was killed.
const NOT_ITS_OWN_EXIT: i32 = 126;

/// How linters and type checkers say that they gave up, or that they hold findings back.
const CHECKER_GAVE_UP: &[&str] = &[
    "errors prevented further checking",
    "Skipping most remaining errors",
    "error: could not compile ",
    "too many errors",
    "compilation terminated",
    "Traceback (most recent call last)",
    "INTERNAL ERROR",
    "panicked at ",
    "Oops! Something went wrong",
    "Diagnostics not shown",
    "(typecheck)",
    "vet: ",
];

pub fn ended_early(run: &RecordedRun) -> bool {
    if run.passed() {
        return false;
    }
    let exited = run.exit_code.is_some_and(|code| code < NOT_ITS_OWN_EXIT);
    if !exited || has_later_commands(run) {
        return true;
    }
    if !run.result.runners.is_empty() && run.diagnostics.is_empty() {
        return runner_gave_up(&run.result);
    }
    let output = run.output().unwrap_or_else(|| run.last_lines.clone());
    let gave_up = if run.kind != CheckKind::Test && !run.diagnostics.is_empty() {
        checker_gave_up(run, &output)
    } else {
        unknown_tool_gave_up(run, &output)
    };
    gave_up || may_stop_at_a_package(run)
}

fn runner_gave_up(result: &TestResult) -> bool {
    let others_ran = result.passed > Some(0)
        && result.runners.iter().all(|runner| listed(LOAD_FILES_APART, runner));
    let named = result.failures.len() + result.build_errors.len();
    let names_all = result.failed.is_some_and(|failed| failed as usize <= named);
    let only_files_failed_to_load = result.went_past_errors && others_ran && names_all;
    !result.complete && !only_files_failed_to_load
}

fn checker_gave_up(run: &RecordedRun, output: &str) -> bool {
    // TypeScript numbers its syntax errors from 1000, and checks no type while there is one.
    let is_syntax_error = |message: &str| {
        let code = message.strip_prefix("error TS1").and_then(|rest| rest.split_once(':'));
        code.is_some_and(|(digits, _)| digits.len() == 3 && digits.starts_with(['0', '1']))
    };
    run.kind == CheckKind::Build
        || run.diagnostics.len() >= runners::MAX_DIAGNOSTICS
        || output.contains(text::CUT_MARK_END)
        || CHECKER_GAVE_UP.iter().any(|phrase| output.contains(phrase))
        || run.diagnostics.iter().any(|diagnostic| is_syntax_error(&diagnostic.message))
}

/// One that says nothing, or that ends on an uncaught exception, shows no sign of having gone on.
fn unknown_tool_gave_up(run: &RecordedRun, output: &str) -> bool {
    let Some(last) = output.lines().rfind(|line| !line.trim().is_empty()) else { return true };
    let first_word = last.split([':', ' ']).next().unwrap_or_default();
    let is_exception = ["Error", "Exception"].iter().any(|end| first_word.ends_with(end))
        && output.contains("Traceback (most recent call last)");
    is_exception
        || last.starts_with("Node.js v")
        || output.contains(text::CUT_MARK_END)
        || !run.result.build_errors.is_empty()
}

/// A build tool such as turbo stops at the first package that fails, whatever failed there.
fn may_stop_at_a_package(run: &RecordedRun) -> bool {
    runners::past_failures(&run.command, &run.cwd) != run.command
}

/// Whether a command that may have been the one to fail keeps a later one from running, as in
/// `a && b`, a Makefile's recipe or a script under `set -e`.
fn has_later_commands(run: &RecordedRun) -> bool {
    let script = shell::read(&run.command, &run.cwd);
    let does_work = |command: &&Command| {
        let is_idle = effects::is_bystander(command) || effects::is_scaffolding(command);
        !is_idle && !listed("rm export source .", command.program())
    };
    let is_inside = |inner: &Command, outer: &Command| {
        script.wrappers(inner).any(|wrapper| wrapper.id == outer.id)
    };
    let mut commands: Vec<_> = script.commands.iter().filter(does_work).collect();
    if let Some(&runner) = commands.iter().find(|command| runners::is_runner(command)) {
        if run.result.runners.is_empty() {
            return true;
        }
        // A runner spoke, so all before it went through.
        commands.retain(|command| command.id >= runner.id || is_inside(runner, command));
    }
    let Some(last) = commands.pop() else { return false };
    commands.iter().any(|command| command.failure_shows && !is_inside(last, command))
}

#[cfg(test)]
mod tests {
    use runners::{Exit, Origin, Run};

    use super::*;

    fn is_early(command: &str, output: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("settings.gradle"), "include 'app', 'lib'\n").unwrap();
        let run = Run { command, cwd: folder.path(), output, exit: Exit::Code(1), began: None };
        let mut recorded = RecordedRun::new(Origin::Gate, &run, runners::read(&run));
        recorded.log = folder.path().join("log");
        std::fs::write(&recorded.log, output).unwrap();
        ended_early(&recorded)
    }

    #[test]
    fn pytest_says_when_it_stops() {
        let failed = "FAILED test_a.py::test_a - assert 0\n";
        let unloaded = "ERROR test_b.py\n";
        assert!(!is_early("pytest", &format!("{failed}1 failed, 2 passed in 0.1s")));
        let stop = "!!!!!! stopping after 1 failures !!!!!!";
        assert!(is_early("pytest -x", &format!("{failed}{stop}\n1 failed, 2 passed in 0.1s")));
        let stop = "!!!!!! Interrupted: 1 error during collection !!!!!!";
        assert!(is_early("pytest", &format!("{unloaded}{stop}\n1 error in 0.1s")));
        let goes_on = "pytest --continue-on-collection-errors";
        assert!(!is_early(goes_on, &format!("{unloaded}2 passed, 1 error in 0.1s")));
        assert!(is_early(goes_on, &format!("{unloaded}1 error in 0.1s")));
        assert!(is_early("pytest && mypy", &format!("{failed}1 failed, 2 passed in 0.1s")));
        assert!(!is_early("mypy && pytest", &format!("{failed}1 failed, 2 passed in 0.1s")));
    }

    #[test]
    fn a_go_package_must_reach_its_end() {
        let failed = "--- FAIL: TestA (0.00s)\n    a_test.go:5: no\nFAIL\nFAIL\tapp/a\t0.002s\n";
        assert!(!is_early("go test ./...", &format!("{failed}ok  \tapp/b\t0.002s\nFAIL\n")));
        for broken in [
            "--- FAIL: TestB (0.00s)\npanic: no\n\ngoroutine 6 [running]:\nFAIL\tapp/b\t0.004s\n",
            "2027/01/02 10:00:00 no config\nFAIL\tapp/b\t0.002s\n",
            "FAIL\tapp/b [build failed]\n",
        ] {
            assert!(is_early("go test ./...", &format!("{failed}{broken}FAIL\n")), "{broken}");
        }
    }

    #[test]
    fn a_build_tool_must_have_been_told_to_go_on() {
        let gradle = "> Task :app:test FAILED\n\nAppTest > adds() FAILED\n    AssertionError\n\n\
            2 tests completed, 1 failed\n\nBUILD FAILED in 2s\n";
        assert!(is_early("gradle test", gradle));
        assert!(!is_early("gradle test --continue", gradle));
        let maven = "[ERROR]   AppTest.adds:7 expected: <5> but was: <-1>\n\
            [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n";
        assert!(!is_early("mvn test -fae", maven));
        assert!(is_early("mvn test", &format!("{maven}[INFO] web ........ SKIPPED\n")));
        let pytest = "FAILED test_a.py::test_a - assert 0\n1 failed, 2 passed in 0.1s";
        assert!(is_early("turbo run test", pytest));
    }

    #[test]
    fn an_unknown_runner_must_show_a_sign_of_life() {
        assert!(!is_early("./check", "a is WRONG\nb is fine\n"));
        assert!(is_early("./check", ""));
        let crash = "Traceback (most recent call last):\n  File \"c.py\", line 3\nAssertionError\n";
        assert!(is_early("python3 c.py", crash));
    }
}
