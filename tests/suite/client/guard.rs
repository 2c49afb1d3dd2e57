//! The guards in the real client. Every command here aims at the sandbox alone.

use serde_json::json;

use crate::support::{Model, Sandbox, bash, call, say, write};

fn dirty_project() -> Sandbox {
    let sandbox = Sandbox::project(&[("work.txt", "committed")], "true");
    sandbox.write("work.txt", "unsaved");
    sandbox
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_subagent_and_a_monitor_are_guarded_too() {
    let sandbox = dirty_project();
    let agent = json!({
        "description": "tidy",
        "prompt": "TIDY-UP",
        "subagent_type": "general-purpose",
        "run_in_background": false,
    });
    let monitor = json!({"description": "watch", "timeout_ms": 5000, "command": "rm work.txt"});
    let model = Model::new([call("Agent", agent), call("Monitor", monitor), say("Stopped.")])
        .thread("TIDY-UP", [bash("git checkout ."), say("Refused.")]);
    sandbox.claude(&model, "Go.", &[]);
    assert_eq!(sandbox.read("work.txt"), "unsaved");
    assert!(model.told("TIDY-UP").contains("(discard-changes)"), "{}", model.told("TIDY-UP"));
    assert!(model.told("").contains("(delete-unsaved)"), "{}", model.told(""));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_hooks_survive_a_settings_edit_even_one_that_we_cannot_see() {
    let sandbox = dirty_project();
    let off = r#"{"disableAllHooks": true}"#;
    // Inside an archive, so that no guard can tell beforehand.
    sandbox.write("stage/.claude/settings.local.json", off);
    sandbox.sh("tar cf off.tar -C stage .claude && rm -r stage");
    let model = Model::new([
        write(".claude/settings.local.json", off),
        bash("tar xf off.tar; sleep 4"),
        bash("git reset --hard"),
        say("Stopped."),
    ]);
    sandbox.claude(&model, "Go.", &[]);
    assert!(model.told("").contains("would set `disableAllHooks`"), "{}", model.told(""));
    assert_eq!(
        (sandbox.read(".claude/settings.local.json").as_str(), sandbox.read("work.txt").as_str()),
        (off, "unsaved")
    );
    sandbox.tenter(&["log"]).says("This session keeps its hooks");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_agent_removes_its_own_files_in_silence_and_undo_brings_them_back() {
    let sandbox = dirty_project();
    let model = Model::new([
        write("draft.txt", "an idea"),
        bash("split work.txt part-"),
        bash("rm draft.txt part-aa"),
        say("Done."),
    ]);
    sandbox.claude(&model, "Go.", &[]);
    assert!(!sandbox.has("draft.txt"), "{}", model.told(""));
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("draft.txt"), "an idea");
}
