//! The scenarios in Codex, and what only Codex does.

use serde_json::json;

use super::driver::{Driver, Played, SUBAGENTS_TASK, Step};
use super::scenarios::{Stage, say};
use crate::support::responses::{
    Item, ResponsesModel, collaboration, message, script, scripted_call,
};
use crate::support::{Sandbox, TAP_SUITE, shell_wait};

super::scenarios::test_each_scenario!(Codex);

struct Codex;

impl Driver for Codex {
    fn wire(&self, sandbox: &Sandbox) {
        sandbox.sh("tenter init --client codex");
    }

    fn play(&self, sandbox: &Sandbox, steps: &[Step]) -> Played {
        let model = ResponsesModel::new(steps.iter().flat_map(replies));
        for step in steps {
            if let Step::Delegate(delegated) = step {
                model.add_thread(SUBAGENTS_TASK, delegated.iter().flat_map(replies));
            }
        }
        play(sandbox, &model)
    }
}

fn play(sandbox: &Sandbox, model: &ResponsesModel) -> Played {
    sandbox.codex(model);
    Played { told: model.told(""), unused: model.unused(), to_person: None }
}

fn replies(step: &Step) -> Vec<Item> {
    match step {
        Step::Run(command) => vec![run(command)],
        Step::Patch { file, old, new } => vec![patch(&file.to_string_lossy(), old, new)],
        Step::Delegate(_) => delegate(),
        Step::Say(text) => vec![message(text)],
    }
}

/// It waits as long as the client lets it, so that a busy machine leaves no command running.
fn run(command: &str) -> Item {
    scripted_call("exec_command", &json!({"cmd": command, "yield_time_ms": 30_000}))
}

fn patch(file: &str, old: &str, new: &str) -> Item {
    let patch =
        format!("*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n");
    scripted_call("apply_patch", &json!(patch))
}

fn delegate() -> Vec<Item> {
    let task = json!({"task_name": "helper", "message": SUBAGENTS_TASK, "fork_turns": "none"});
    let wait = json!({"timeout_ms": 600_000});
    vec![collaboration("spawn_agent", &task), collaboration("wait_agent", &wait)]
}

/// The client has no cap of its own.
#[test]
#[ignore = "needs the real client"]
fn a_stops_feedback_is_no_new_turn_so_the_gate_lets_go() {
    let stage = Stage::new(&Codex, "42");
    let attempt = |answer| [Step::Run(format!("echo {answer} > answer.txt")), say("All done.")];
    let steps = Vec::from_iter((1..=5).flat_map(attempt));
    assert_eq!(stage.play(&steps).agent_heard("Not done yet", 3).unused, 2);
    stage.sandbox.tenter(&["status"]).exits(3);
}

/// No event tells of its end, so this holds the transcript's format to what we read.
#[test]
#[ignore = "needs the real client"]
fn a_slow_run_that_is_never_polled_is_read_from_the_transcript() {
    let stage = Stage::new(&Codex, "41");
    let waits = format!("{}\n{TAP_SUITE}", shell_wait("test -e ~/go"));
    stage.sandbox.write("tests/run.sh", &waits);
    let slow = json!({"cmd": "sh tests/run.sh | tail", "yield_time_ms": 250});
    let has_ended = r#"grep -rq 'aggregated_output":"1[.]' ~/.codex/sessions"#;
    let model = ResponsesModel::new([
        scripted_call("exec_command", &slow),
        run(&format!("touch ~/go; {}", shell_wait(has_ended))),
        run("ls"),
        message("One test fails."),
    ]);
    play(&stage.sandbox, &model).agent_heard("Exit code 0 hid a failure", 1);
}

#[test]
#[ignore = "needs the real client"]
fn a_patch_that_the_client_keeps_rejecting_is_a_loop() {
    let stage = Stage::new(&Codex, "42");
    let mut replies = vec![patch("answer.txt", "7", "8"); 4];
    replies.push(message("It does not apply."));
    play(&stage.sandbox, &ResponsesModel::new(replies)).agent_heard("has been refused 3 times", 1);
}

#[test]
#[ignore = "needs the real client"]
fn the_later_of_two_parallel_commands_is_still_the_agents() {
    let stage = Stage::new(&Codex, "42");
    let has_ended = r#"grep -rq 'aggregated_output":"quick' ~/.codex/sessions"#;
    let slow = format!("{}; sleep 1; echo 41 > answer.txt", shell_wait(has_ended));
    let commands = json!([slow, "touch other.txt; echo quick"]);
    let together = script(&format!(
        "await Promise.all({commands}.map(cmd => tools.exec_command({{cmd, yield_time_ms: 30000}})));"
    ));
    let model = ResponsesModel::new([together, message("Done."), message("BLOCKED: It broke.")]);
    play(&stage.sandbox, &model).agent_heard("Not done yet", 1);
}
