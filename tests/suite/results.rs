//! `check-test-result`, as the client calls it.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::support::{Answers, Sandbox, run};

const STATUS: &str = ".agent-workspace/test-status";
const FAILED: &str = ".agent-workspace/TEST_FAILED";
const A_FAILS: &str =
    "FAILED tests/test_a.py::test_a - assert 31 == 30\n1 failed, 2 passed in 0.03s";

fn call(command: &str, response: Value) -> Value {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let id = format!("call_{}", NEXT.fetch_add(1, Ordering::Relaxed));
    json!({
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": id,
        "tool_response": response,
    })
}

/// Tells the hooks that `command` ended so. Nothing is run.
fn ended(sandbox: &Sandbox, command: &str, code: i32, output: &str) -> Answers {
    let mut call = call(command, json!({"stdout": output}));
    call["error"] = json!(format!("Exit code {code}\n{output}"));
    sandbox.fire(if code == 0 { "PostToolUse" } else { "PostToolUseFailure" }, call)
}

fn is_stale(sandbox: &Sandbox) -> bool {
    let status = sandbox.json(STATUS);
    let tree = timeline::Tree::kept_in(
        &sandbox.root,
        &state::State::new(&sandbox.home, "state", &Default::default()),
    )
    .unwrap();
    status["tree"] != tree.fingerprint_now().unwrap()
}

#[test]
fn a_gradle_run_is_judged_by_the_reports_that_it_wrote() {
    let sandbox = Sandbox::with_answer("41");
    let status_after = || {
        let output = "> Task :test\n\nBUILD SUCCESSFUL in 1s";
        let mut call = call("./gradlew test", json!({"stdout": output}));
        call["duration_ms"] = json!(600_000);
        sandbox.fire("PostToolUse", call);
        sandbox.json(STATUS)["status"].clone()
    };
    let report = sandbox.root.join("build/test-results/test/TEST-CalcTest.xml");
    let write = |inner: &str| {
        let case = format!(r#"<testcase classname="CalcTest" name="adds()">{inner}</testcase>"#);
        std::fs::write(&report, format!("<testsuite>{case}</testsuite>")).unwrap();
    };
    std::fs::create_dir_all(report.parent().unwrap()).unwrap();
    write("<skipped/>");
    assert_eq!(status_after(), "no_tests");
    write("");
    assert_eq!(status_after(), "passed");
    std::fs::File::open(&report).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(status_after(), "unknown");
}

#[test]
fn a_failure_behind_a_pipe_is_recorded_and_told_once() {
    let sandbox = Sandbox::with_answer("41");
    let told = sandbox.agent_runs("sh tests/run.sh | tail -20").to_agent();
    assert!(
        told.contains("Exit code 0 hid a failure") && told.contains("expected 42, got 41"),
        "{told}"
    );
    let status = sandbox.json(STATUS);
    assert_eq!((&status["status"], &status["class"]), (&json!("failed"), &json!("assertion")));
    assert_eq!(status["failing"], json!(["knows the answer"]));
    assert!(sandbox.read(status["log"].as_str().unwrap()).contains("not ok 1"));
    assert!(sandbox.read(FAILED).contains("knows the answer"));
    assert!(sandbox.agent_runs("sh tests/run.sh | tail -20").is_silent());

    sandbox.write("answer.txt", "42");
    assert!(sandbox.agent_runs("sh tests/run.sh | tail -20").is_silent());
    assert_eq!(sandbox.json(STATUS)["status"], "passed");
    assert!(!sandbox.has(FAILED));
    assert_eq!(sandbox.path(".agent-workspace/logs").read_dir().unwrap().count(), 3);
}

#[test]
fn the_agent_is_told_only_what_it_would_get_wrong() {
    let sandbox = Sandbox::with_answer("42");
    assert!(ended(&sandbox, "pytest -q", 1, A_FAILS).is_silent());
    assert!(ended(&sandbox, "pytest -q -k x", 5, "3 deselected in 0.01s").is_silent());
    assert!(
        ended(&sandbox, "pytest -q", 0, "2 skipped in 0.01s")
            .to_agent()
            .contains("No test ran (2 skipped)")
    );
    let told = ended(&sandbox, "pytest -q", 127, "bash: pytest: command not found").to_agent();
    assert!(
        told.contains("editing source will not fix it") && told.contains("command not found"),
        "{told}"
    );
}

#[test]
fn other_commands_other_projects_and_no_project_leave_no_trace() {
    let sandbox = Sandbox::with_answer("42");
    assert!(ended(&sandbox, "cat old.log", 0, A_FAILS).is_silent());
    assert!(ended(&sandbox, "cd ~/bin && pytest | tail", 0, A_FAILS).is_silent());
    assert!(!sandbox.has(STATUS));
    std::fs::remove_file(sandbox.path(".claude/tenter.toml")).unwrap();
    assert!(ended(&sandbox, "pytest | tail", 0, A_FAILS).is_silent());
    assert!(!sandbox.has(STATUS));
}

#[test]
fn a_configured_check_is_a_test_run_whatever_it_is_called() {
    let sandbox = Sandbox::project(&[], "verify --all");
    ended(&sandbox, "verify --all 2>&1 | tail", 0, A_FAILS);
    assert_eq!(sandbox.json(STATUS)["status"], "failed");
    ended(&sandbox, "verify --all", 0, "fine");
    assert_eq!(sandbox.json(STATUS)["status"], "unknown");
}

#[test]
fn a_failure_stands_until_a_run_takes_it_in() {
    let sandbox = Sandbox::project(&[("tests/test_a.py", ""), ("sub/x", "")], "pytest");
    let passed = "2 passed in 0.01s";
    for (command, output, clears) in [
        ("pytest tests/test_b.py", passed, false),
        ("pytest -k test_b", passed, false),
        ("pytest -k 'not test_a'", passed, false),
        ("pytest --deselect tests/test_a.py", passed, false),
        ("pytest tests/test_a.py::test_b", passed, false),
        ("cd sub && pytest", passed, false),
        ("make unit", passed, false),
        ("python tests/test_build.py", passed, false),
        ("pytest | head -1", "..", false),
        ("pytest", "3 skipped in 0.01s", false),
        (
            "pytest -v",
            "tests/test_a.py::test_a SKIPPED (no) [ 33%]\n2 passed, 1 skipped in 0.01s",
            false,
        ),
        ("npx jest", "Test Suites: 1 passed, 1 total\nTests: 1 passed, 1 total", false),
        ("pytest -v -m fast", "tests/test_a.py::test_a PASSED [100%]\n1 passed in 0.01s", true),
        ("pytest tests/test_a.py::test_a", passed, true),
        ("pytest -k test_a", passed, true),
        ("python -m pytest -n 2 --tb short tests/", passed, true),
        ("make test", passed, true),
    ] {
        ended(&sandbox, "pytest", 1, A_FAILS);
        ended(&sandbox, command, 0, output);
        assert_eq!(!sandbox.has(FAILED), clears, "{command}");
    }
    assert_eq!(
        sandbox.json(".agent-workspace/tests.json")["outcomes"]["tests/test_a.py::test_a"],
        "passed"
    );
}

#[test]
fn the_end_of_a_cargo_run_proves_no_pass_but_settles_a_failure() {
    let sandbox = Sandbox::project(&[], "cargo test");
    ended(
        &sandbox,
        "cargo test",
        101,
        "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed",
    );
    ended(
        &sandbox,
        "cargo test 2>&1 | tail -3",
        0,
        "running 1 test\ntest b ... ok\ntest result: ok. 1 passed; 0 failed",
    );
    assert_eq!(sandbox.json(STATUS)["status"], "unknown");
    assert!(!sandbox.has(FAILED));
}

#[test]
fn a_pass_goes_stale_when_the_tree_changes_or_its_own_command_edits() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.agent_runs("touch before; sh tests/run.sh && git add -A && echo done");
    assert!(!is_stale(&sandbox));
    sandbox.write("notes.txt", "later");
    assert!(is_stale(&sandbox));
    sandbox.agent_runs("sh tests/run.sh && echo 41 >> answer.txt");
    assert_eq!(sandbox.json(STATUS)["status"], "passed");
    assert!(is_stale(&sandbox));
}

#[test]
fn output_is_read_from_where_the_client_or_the_command_put_it() {
    let sandbox = Sandbox::with_answer("41");
    assert!(
        sandbox
            .agent_runs("sh tests/run.sh > out.log 2>&1; echo ok")
            .to_agent()
            .contains("hid a failure")
    );

    sandbox.write("../whole.txt", &format!("{}{A_FAILS}", "noise\n".repeat(100_000)));
    let response =
        json!({"stdout": "3 passed in 1s", "persistedOutputPath": sandbox.path("../whole.txt")});
    sandbox.fire("PostToolUse", call("pytest; true", response.clone()));
    assert_eq!(sandbox.json(STATUS)["failed"], 1);
    std::fs::remove_file(sandbox.path("../whole.txt")).unwrap();
    sandbox.fire("PostToolUse", call("make test; true", response));
    assert_eq!(sandbox.json(STATUS)["status"], "unknown");
}

#[test]
fn a_background_run_is_recorded_when_it_ends_against_the_tree_it_started_on() {
    let sandbox = Sandbox::with_answer("42");
    let file = sandbox.path("../b1.output");
    sandbox.fire(
        "PostToolUse",
        call("pytest", json!({"backgroundTaskId": "b1", "backgroundOutputPath": file})),
    );
    assert!(!sandbox.has(STATUS));
    sandbox.write("../b1.output", "3 passed in 9s\n");
    sandbox.write("answer.txt", "edited meanwhile");
    sandbox.prompt(
        "<task-notification><task-id>b1</task-id><summary>completed (exit code \
         0)</summary></task-notification>",
    );
    assert_eq!(
        (&sandbox.json(STATUS)["status"], &sandbox.json(STATUS)["tree"]),
        (&json!("passed"), &Value::Null)
    );
}

#[test]
fn wired_twice_it_records_and_tells_once() {
    let sandbox = Sandbox::with_answer("41");
    sandbox.tenter(&["init", "--user"]).exits(0);
    assert_eq!(
        sandbox.agent_runs("sh tests/run.sh | cat").to_agent().matches("hid a failure").count(),
        1
    );
    assert_eq!(sandbox.path(".agent-workspace/logs").read_dir().unwrap().count(), 1);
}

fn failing_file(sandbox: &Sandbox, name: usize) -> String {
    let output = format!(
        "FAILED t{name}.py::test_{name} - assert 0\n{}1 failed in 0.01s",
        "noise\n".repeat(2_000)
    );
    sandbox
        .payload(
            "PostToolUse",
            call(&format!("pytest t{name}.py | cat"), json!({"stdout": output})),
        )
        .to_string()
}

fn failed_outcomes(sandbox: &Sandbox) -> Vec<String> {
    sandbox.json(".agent-workspace/tests.json")["outcomes"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

#[test]
fn sixteen_at_once_lose_no_record() {
    let sandbox = &Sandbox::with_answer("42");
    std::thread::scope(|scope| {
        for name in 0..16 {
            scope.spawn(move || {
                run(&mut sandbox.command("check-test-result"), &failing_file(sandbox, name))
                    .exits(0)
            });
        }
    });
    assert_eq!(failed_outcomes(sandbox).len(), 16);
    assert_eq!(
        runners::RunLog::of(&project::Project::at(&sandbox.root, &Default::default()))
            .entries()
            .len(),
        16
    );
    assert!(sandbox.read(FAILED).contains(sandbox.json(STATUS)["failing"][0].as_str().unwrap()));
}

#[test]
fn a_kill_at_any_moment_tears_no_file_and_loses_no_finished_record() {
    let sandbox = Sandbox::with_answer("42");
    let started = std::time::Instant::now();
    run(&mut sandbox.command("check-test-result"), &failing_file(&sandbox, 0)).exits(0);
    let whole_run = started.elapsed();
    let mut finished = vec![0];
    for name in 1..=30 {
        let mut hook = sandbox
            .command("check-test-result")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        hook.stdin.take().unwrap().write_all(failing_file(&sandbox, name).as_bytes()).unwrap();
        std::thread::sleep(whole_run * name as u32 / 25);
        hook.kill().unwrap();
        finished.extend(hook.wait().unwrap().success().then_some(name));
        assert!(
            sandbox
                .read(sandbox.json(STATUS)["log"].as_str().unwrap())
                .ends_with("1 failed in 0.01s")
        );
        assert!(sandbox.read(FAILED).ends_with("passes.\n"));
    }
    let outcomes = failed_outcomes(&sandbox);
    assert!(finished.iter().all(|name| outcomes.contains(&format!("t{name}.py::test_{name}"))));
}

#[test]
fn a_corrupt_file_is_set_aside_and_reported_once() {
    let sandbox = Sandbox::with_answer("41");
    sandbox.write(".agent-workspace/tests.json", "{\"standing\": [");
    assert!(ended(&sandbox, "pytest", 1, A_FAILS).to_person().contains("tests.json was corrupt"));
    assert!(sandbox.has(".agent-workspace/tests.json.corrupt") && sandbox.has(FAILED));
    assert!(ended(&sandbox, "pytest", 1, A_FAILS).is_silent());
}

#[test]
fn a_disk_that_takes_no_writes_does_not_stop_the_agent() {
    // A limit on file size fails writes as a full disk does. Unlike permissions, it binds root too.
    for obstacle in ["trap '' XFSZ; ulimit -f 0", "rm -rf .agent-workspace; : > .agent-workspace"] {
        let sandbox = Sandbox::with_answer("42");
        let batch =
            json!({"tool_calls": [call("pytest", json!(format!("Exit code 1\n{A_FAILS}")))]});
        let hook = |name: &str, payload: &str| {
            let ran = run(
                sandbox.command("sh").args(["-c", &format!("{obstacle}; exec {name}")]),
                payload,
            )
            .exits(0);
            let answers = Answers(vec![ran]);
            assert_eq!(answers.decision(), "");
            answers
        };
        hook("loop-detector", &sandbox.payload("PostToolBatch", batch).to_string());
        let answers = hook("check-test-result", &failing_file(&sandbox, 1));
        assert!(
            answers.to_agent().contains("hid a failure") && answers.to_person().contains("cannot"),
            "{answers:?}"
        );
    }
}

const GO_FAILS: &str = "--- FAIL: TestAdds (0.00s)\n    a_test.go:6: no\nFAIL\nFAIL\tshop\t0.1s";
const GO_PASSES: &str = "ok  \tshop\t0.1s";

#[test]
fn a_go_run_that_may_have_skipped_a_failing_test_does_not_clear_it() {
    for (edited, stands) in [("a.go", false), ("a_test.go", true)] {
        let sandbox = Sandbox::project(&[("a.go", ""), ("a_test.go", "")], "true");
        ended(&sandbox, "go test ./...", 1, GO_FAILS);
        sandbox.write(edited, "edited");
        ended(&sandbox, "go test ./...", 0, GO_PASSES);
        assert_eq!(sandbox.has(FAILED), stands, "{edited}");
        let named = format!("=== RUN   TestAdds\n--- PASS: TestAdds (0.00s)\nPASS\n{GO_PASSES}");
        ended(&sandbox, "go test -v ./...", 0, &named);
        assert!(!sandbox.has(FAILED));
    }
}

#[test]
fn nor_does_a_run_that_skips_more_tests_without_naming_them() {
    let sandbox = Sandbox::project(&[], "true");
    let failed = "FAILED t.py::test_a - assert 0\n1 failed, 1 passed, 1 skipped in 0.01s";
    ended(&sandbox, "pytest -q", 1, failed);
    ended(&sandbox, "pytest -q", 0, "1 passed, 2 skipped in 0.01s");
    assert!(sandbox.has(FAILED));
    ended(&sandbox, "pytest -q", 0, "2 passed, 1 skipped in 0.01s");
    assert!(!sandbox.has(FAILED));
}

#[test]
fn our_own_go_run_shows_that_every_test_was_skipped() {
    let go = format!(
        "#!/bin/sh\ncase $* in *-v*) printf '=== RUN   TestAdds\\n--- SKIP: TestAdds (0.00s)\\n';; \
         esac\necho '{GO_PASSES}'\n"
    );
    let sandbox = Sandbox::project(&[("bin/go", &go)], "bin/go test ./...");
    sandbox.sh("chmod +x bin/go");
    assert_ne!(sandbox.tenter(&["check"]).code, 0);
    assert_eq!(sandbox.json(STATUS)["status"], "no_tests");
}

#[test]
fn a_report_that_another_sessions_run_may_have_written_decides_nothing() {
    let sandbox = Sandbox::project(&[(".gitignore", "build/\n")], "true");
    let of = |session: &str| {
        let mut call = call("./gradlew -q test", json!({"stdout": ""}));
        call["session_id"] = json!(session);
        call["duration_ms"] = json!(600_000);
        sandbox.fire("PreToolUse", call.clone());
        call
    };
    let status_after = |call: Value| {
        sandbox.fire("PostToolUse", call.clone());
        let batch = json!({"session_id": call["session_id"], "tool_calls": [call]});
        sandbox.fire("PostToolBatch", batch);
        sandbox.json(STATUS)["status"].clone()
    };
    let report = |inner: &str| {
        let case = format!(r#"<testcase classname="CalcTest" name="adds()">{inner}</testcase>"#);
        sandbox.write("build/test-results/test/a.xml", &format!("<testsuite>{case}</testsuite>"));
    };
    for inner in ["", "<failure/>"] {
        let first = of("first");
        let second = of("second");
        report(inner);
        let written = std::time::SystemTime::now() - std::time::Duration::from_secs(1);
        let file = std::fs::File::open(sandbox.path("build/test-results/test/a.xml")).unwrap();
        file.set_modified(written).unwrap();
        assert_eq!(status_after(first), "unknown");
        assert_eq!(status_after(second), "unknown");
    }
    let alone = of("first");
    report("");
    assert_eq!(status_after(alone), "passed");
}
