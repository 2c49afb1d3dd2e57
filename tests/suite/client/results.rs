//! Test results, as the real client reports the runs.

use serde_json::{Value, json};

use crate::support::{Model, Sandbox, Turn, bash, call, say};

/// What was recorded, and what the model was told.
fn session(sandbox: &Sandbox, turn: Turn) -> (Value, String) {
    let model = Model::new([turn, say("Done."), say("Seen.")]);
    sandbox.claude(&model, "Run the tests.", &[]);
    (sandbox.json(".agent-workspace/test-status"), model.told(""))
}

/// A suite of two tests, of which the second fails after `lines` lines of noise.
fn noisy(lines: usize) -> Sandbox {
    let suite = format!(
        "echo 1..2; echo ok 1 - early; yes 'a line of noise' | head -{lines}; \
         echo not ok 2 - late; exit 1"
    );
    Sandbox::project(&[("run-tests.sh", &suite)], "true")
}

#[test]
#[ignore = "needs the Claude Code client"]
fn zero_tests_are_no_pass() {
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", "#[test] fn adds() {}"),
        (".gitignore", "target\nCargo.lock"),
    ];
    let sandbox = Sandbox::project(&files, "cargo test");
    let (status, told) = session(&sandbox, bash("cargo test misspelt"));
    assert_eq!(status["status"], "no_tests");
    assert!(told.contains("No test ran"), "{told}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_background_run_is_picked_up_from_its_notification() {
    let sandbox = Sandbox::with_answer("41");
    let (status, told) = session(
        &sandbox,
        call(
            "Bash",
            json!({"command": "sleep 1; sh tests/run.sh | cat", "run_in_background": true}),
        ),
    );
    assert_eq!(status["failing"], json!(["knows the answer"]));
    assert!(told.contains("Exit code 0 hid a failure"), "{told}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_run_that_outlasts_its_timeout_is_picked_up_too() {
    let sandbox =
        Sandbox::project(&[("run-tests.sh", "echo 1..1; sleep 4; echo ok 1 - slow")], "true");
    let (status, _) =
        session(&sandbox, call("Bash", json!({"command": "sh run-tests.sh", "timeout": 1000})));
    assert!(status["status"] == "passed" && status["tree"].is_string(), "{status}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_failure_past_30_000_characters_is_still_named() {
    assert_eq!(session(&noisy(6_000), bash("sh run-tests.sh")).0["failing"], json!(["late"]));
    assert_eq!(
        session(&noisy(100_000), bash("sh run-tests.sh || true")).0["failing"],
        json!(["late"])
    );
    // Past even the widened window the client keeps no end, and only the exit code is left.
    assert_eq!(session(&noisy(100_000), bash("sh run-tests.sh")).0["status"], "failed");
}
