//! The scenarios in Codex, and what only Codex does.

use serde_json::json;

use super::driver::{Driver, Played, SUBAGENTS_TASK, Step};
use crate::support::Sandbox;
use crate::support::responses::{Item, ResponsesModel, collaboration, message, scripted_call};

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
        play(sandbox, &model, &[])
    }
}

fn play(sandbox: &Sandbox, model: &ResponsesModel, arguments: &[&str]) -> Played {
    sandbox.codex(model, arguments);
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
