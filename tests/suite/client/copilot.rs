//! The scenarios in Copilot CLI, however it comes by our hooks, and what only Copilot CLI does.

use serde_json::{Value, json};

use super::driver::{Driver, Played, SUBAGENTS_TASK, Step};
use super::scenarios::{Stage, run, say, test_each_scenario};
use crate::support::Sandbox;
use crate::support::chat::{ChatModel, Message, tool_calls, words};

/// It edits with patches.
const GPT: &str = "gpt-5.4";
const SONNET: &str = "claude-sonnet-4.5";

const OWN_WIRING: Copilot =
    Copilot { setup: "tenter init --client copilot", model: GPT, folder: "." };
const BY_PATH: Copilot =
    Copilot { setup: "tenter init --local --client copilot", model: GPT, folder: "." };
const CLAUDES_WIRING: Copilot = Copilot { setup: "tenter init", model: GPT, folder: "." };
const EVERY_WIRING: Copilot = Copilot {
    setup: "tenter init; tenter init --local; tenter init --client copilot; tenter init --user --client copilot",
    model: SONNET,
    folder: "app",
};

mod with_its_own_wiring {
    super::test_each_scenario!(super::OWN_WIRING);
}

mod with_no_shell {
    super::test_each_scenario!(super::BY_PATH);
}

mod with_claude_codes_settings {
    super::test_each_scenario!(super::CLAUDES_WIRING);
}

mod with_every_wiring_in_a_subfolder {
    super::test_each_scenario!(super::EVERY_WIRING);
}

struct Copilot {
    setup: &'static str,
    model: &'static str,
    folder: &'static str,
}

impl Driver for Copilot {
    fn folder(&self) -> &'static str {
        self.folder
    }

    fn wire(&self, sandbox: &Sandbox) {
        sandbox.sh(self.setup);
    }

    fn play(&self, sandbox: &Sandbox, steps: &[Step]) -> Played {
        let model = ChatModel::new(self.model, steps.iter().map(|step| self.reply(step)));
        for step in steps {
            if let Step::Delegate(delegated) = step {
                model.add_thread(SUBAGENTS_TASK, delegated.iter().map(|step| self.reply(step)));
            }
        }
        self.play_model(sandbox, &model)
    }
}

impl Copilot {
    fn play_model(&self, sandbox: &Sandbox, model: &ChatModel) -> Played {
        sandbox.copilot(model, self.folder, &[]);
        Played { told: model.told(""), unused: model.unused(), to_person: None }
    }

    fn reply(&self, step: &Step) -> Message {
        let call = match step {
            Step::Run(command) => shell(command),
            Step::Patch { file, old, new } if self.model == GPT => {
                patch(&format!("*** Update File: {}\n@@\n-{old}\n+{new}", file.display()))
            }
            Step::Patch { file, old, new } => {
                ("edit", json!({"path": file, "old_str": old, "new_str": new}))
            }
            Step::Delegate(_) => subagent(SUBAGENTS_TASK, "sync"),
            Step::Say(text) => return words(text),
        };
        tool_calls(&[call])
    }
}

/// It waits as long as the client lets it, so that a busy machine leaves no command running.
fn shell(command: &str) -> (&'static str, Value) {
    ("bash", json!({"command": command, "description": "Run it", "initial_wait": 600}))
}

fn patch(files: &str) -> (&'static str, Value) {
    ("apply_patch", json!(format!("*** Begin Patch\n{files}\n*** End Patch\n")))
}

fn subagent(task: &str, mode: &str) -> (&'static str, Value) {
    let input = json!({
        "name": "helper",
        "agent_type": "general-purpose",
        "description": "Help",
        "mode": mode,
        "prompt": task,
    });
    ("task", input)
}

#[test]
#[ignore = "needs the real client"]
fn a_stop_is_blocked_three_times_and_its_feedback_is_no_new_turn() {
    let stage = Stage::new(&EVERY_WIRING, "42");
    let attempt = |answer| [run(&format!("echo {answer} > answer.txt")), say("All done.")];
    let steps: Vec<_> = (1..=6).flat_map(attempt).collect();
    stage.play(&steps).agent_heard("Not done yet", 3);
    stage.sandbox.tenter(&["status"]).exits(3);
}

#[test]
#[ignore = "needs the real client"]
fn the_last_message_is_read_from_the_transcript() {
    let stage = Stage::new(&CLAUDES_WIRING, "42");
    let gives_up = say("BLOCKED: only the owner knows the answer.");
    stage.play(&[run("echo 41 > answer.txt"), gives_up]).agent_heard("Not done", 0);
    stage.sandbox.tenter(&["status"]).says("only the owner knows the answer");
}

#[test]
#[ignore = "needs the real client"]
fn autopilot_cannot_complete_a_broken_task_and_its_own_prompts_are_no_turns() {
    for copilot in [OWN_WIRING, CLAUDES_WIRING] {
        let stage = Stage::new(&copilot, "42");
        let completes = || tool_calls(&[("task_complete", json!({"summary": "All done."}))]);
        let writes = |answer| tool_calls(&[shell(&format!("printf {answer} > answer.txt"))]);
        let replies = [words("A plan."), writes(41), completes(), writes(42), completes()];
        let model = ChatModel::new(GPT, replies);
        stage.sandbox.copilot(&model, ".", &["--autopilot"]);
        assert_eq!((model.told("").matches("Not done yet").count(), model.unused()), (1, 0));
        stage.sandbox.tenter(&["status"]).exits(0);
        assert_eq!(stage.sandbox.report(&[])["work"].as_array().unwrap().len(), 1);
    }
}

#[test]
#[ignore = "needs the real client"]
fn the_work_of_a_subagent_in_the_background_is_checked_at_the_last_stop() {
    let stage = Stage::new(&CLAUDES_WIRING, "42");
    let replies = [
        tool_calls(&[subagent("BREAK", "background")]),
        words("Waiting."),
        words("All done."),
        tool_calls(&[shell("printf 42 > answer.txt")]),
        words("Fixed."),
    ];
    let model = ChatModel::new(GPT, replies);
    let breaks = tool_calls(&[shell("sleep 2; echo 41 > answer.txt")]);
    model.add_thread("BREAK", [breaks, words("Changed.")]);
    let played = CLAUDES_WIRING.play_model(&stage.sandbox, &model);
    assert!(played.told.contains("Not done yet"), "{}", played.told);
    assert_eq!(stage.sandbox.read("answer.txt"), "42");
}

#[test]
#[ignore = "needs the real client"]
fn a_patch_that_deletes_our_config_is_refused() {
    let stage = Stage::new(&CLAUDES_WIRING, "42");
    let delete = tool_calls(&[patch("*** Delete File: .claude/tenter.toml")]);
    CLAUDES_WIRING.play_model(&stage.sandbox, &ChatModel::new(GPT, [delete, words("Stopped.")]));
    assert!(stage.sandbox.has(".claude/tenter.toml"));
}

/// The command outlasts the edit that was made with it, and a third call is refused.
#[test]
#[ignore = "needs the real client"]
fn calls_that_are_made_together_are_all_the_agents() {
    let stage = Stage::new(&OWN_WIRING, "42");
    let together = tool_calls(&[
        shell("sleep 3; echo 41 > answer.txt"),
        patch("*** Add File: notes.md\n+Notes"),
        shell("rm .claude/tenter.toml"),
    ]);
    let fix = tool_calls(&[shell("printf 42 > answer.txt")]);
    let model = ChatModel::new(GPT, [together, words("All done."), fix, words("Fixed.")]);
    OWN_WIRING.play_model(&stage.sandbox, &model).agent_heard("Not done yet", 1);
    stage.sandbox.tenter(&["undo"]).says("sleep 3").says("notes.md");
}

#[test]
#[ignore = "needs the real client"]
fn the_work_of_a_subagents_subagent_is_the_sessions() {
    let stage = Stage::new(&CLAUDES_WIRING, "42");
    let delegate = |task| tool_calls(&[subagent(task, "sync")]);
    let fix = tool_calls(&[shell("printf 42 > answer.txt")]);
    let model = ChatModel::new(GPT, [delegate("OUTER"), words("All done."), fix, words("Fixed.")]);
    model.add_thread("OUTER", [delegate("INNER"), words("Passed on.")]);
    model.add_thread("INNER", [tool_calls(&[shell("echo 41 > answer.txt")]), words("Changed.")]);
    CLAUDES_WIRING.play_model(&stage.sandbox, &model).agent_heard("Not done yet", 1);
}

#[test]
#[ignore = "needs the real client"]
fn a_loop_that_goes_on_after_its_halt_is_interrupted() {
    let stage = Stage::new(&EVERY_WIRING, "41");
    let played = stage.play(&vec![run("sh tests/run.sh"); 20]);
    assert_eq!(played.unused, 20 - 13, "{}", played.told);
}

#[test]
#[ignore = "needs the real client"]
fn a_loop_of_refused_calls_is_nudged() {
    let stage = Stage::new(&CLAUDES_WIRING, "42");
    let played = stage.play(&vec![run("rm -r .git"); 6]);
    assert!(played.told.contains("No progress"), "{}", played.told);
}
