//! The scenarios in Claude Code, wired by `tenter init`.

use std::process::Command;

use serde_json::json;

use super::driver::{Driver, Played, SUBAGENTS_TASK, Step};
use crate::support::{Model, Sandbox, Turn, bash, call, say};

super::scenarios::test_each_scenario!(ClaudeCode);

struct ClaudeCode;

impl Driver for ClaudeCode {
    fn wire(&self, sandbox: &Sandbox) {
        sandbox.sh("tenter init");
    }

    fn play(&self, sandbox: &Sandbox, steps: &[Step]) -> Played {
        play(steps, |model| sandbox.command_with(model, "claude"))
    }
}

/// Plays the steps through the command that `client` aims at the model.
pub fn play(steps: &[Step], client: impl FnOnce(&Model) -> Command) -> Played {
    let model = Model::new(steps.iter().flat_map(turns));
    for step in steps {
        if let Step::Delegate(delegated) = step {
            model.add_thread(SUBAGENTS_TASK, delegated.iter().flat_map(turns));
        }
    }
    let session = Sandbox::drive(client(&model), "Go.", &[]);
    Played { told: model.told(""), unused: model.unused(), to_person: Some(session.to_person()) }
}

fn turns(step: &Step) -> Vec<Turn> {
    match step {
        Step::Run(command) => vec![bash(command)],
        // The client edits only a file that it has read.
        Step::Patch { file, old, new } => vec![
            call("Read", json!({"file_path": file})),
            call("Edit", json!({"file_path": file, "old_string": old, "new_string": new})),
        ],
        Step::Delegate(_) => vec![call(
            "Agent",
            json!({"description": "Help", "prompt": SUBAGENTS_TASK, "run_in_background": false}),
        )],
        Step::Say(text) => vec![say(text)],
    }
}
