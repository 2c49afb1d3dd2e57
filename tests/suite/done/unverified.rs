//! Work that no verdict has passed, however its turn ended, and what `tenter status` says of it.

use serde_json::json;

use super::{CHECK, check, project};
use crate::support::{Sandbox, run};

const LIMIT: &str = "You've hit your 5-hour limit · resets 4:41pm (UTC)";

fn new_session(sandbox: &mut Sandbox, name: &str) {
    sandbox.session = name.into();
    sandbox.prompt("Something else.");
}

fn state(sandbox: &Sandbox, exit_code: i32) -> serde_json::Value {
    sandbox.tenter(&["status", "--json"]).exits(exit_code).json()["gate"]["state"].clone()
}

#[test]
fn what_a_turn_broke_before_it_was_cut_off_is_never_an_old_failure() {
    for ending in [Some("StopFailure"), Some("Interrupt"), None] {
        let mut sandbox = project(&format!("{CHECK}paths = [\"values/\"]"));
        sandbox.tenter(&["check"]).exits(0);
        sandbox.agent_does("printf no > values/a; git commit -qam work");
        if let Some(event) = ending {
            sandbox.fire(event, json!({"error": "rate_limit"}));
        }
        sandbox.tenter(&["status"]).exits(3).says("unverified").says("values/a");

        new_session(&mut sandbox, "question");
        sandbox.agent_runs("sh tests/run.sh");
        sandbox.stop("It is red.");
        assert_eq!(state(&sandbox, 3), "unproven");
        sandbox.tenter(&["statusline"]).says("unverified");

        new_session(&mut sandbox, "docs");
        sandbox.agent_writes("README.md", "words");
        sandbox.stop("Done.").blocks_for("got no");
        sandbox.agent_writes("values/a", "ok");
        sandbox.stop("Done.").passes_silently();
        assert_eq!(state(&sandbox, 0), "done");
    }
}

#[test]
fn an_api_error_is_passed_on_with_its_reset_time_until_the_work_goes_on() {
    let sandbox = project(&format!("notify = 'cat >> ~/notified'\n{CHECK}"));
    sandbox.fire("StopFailure", json!({"error": "rate_limit", "last_assistant_message": LIMIT}));
    assert!(sandbox.read("../notified").contains(LIMIT));
    sandbox.tenter(&["status"]).exits(3).says(LIMIT);
    sandbox.prompt("Go on.");
    sandbox.tenter(&["status"]).exits(0);
}

#[test]
fn a_person_verifies_the_work_by_a_check_and_ends_it_by_taking_it_back() {
    for way_out in ["tenter check", "git clean -qf values"] {
        let sandbox = project(CHECK);
        sandbox.agent_writes("values/c", "ok");
        sandbox.tenter(&["status"]).exits(3);
        sandbox.sh(way_out);
        sandbox.tenter(&["status"]).exits(0);
    }
}

#[test]
fn work_that_the_person_sets_aside_and_brings_back_is_still_unverified() {
    for (away, back) in [
        ("git stash -q", "git stash pop -q"),
        ("git commit -qam a; git switch -qd @~", "git switch -q -"),
    ] {
        let mut sandbox = project(CHECK);
        sandbox.agent_writes("values/a", "no");
        sandbox.sh(away);
        new_session(&mut sandbox, "second");
        sandbox.tenter(&["status"]).exits(0);
        sandbox.sh(back);
        sandbox.tenter(&["status"]).exits(3).says("values/a");
    }
}

#[test]
fn a_verdict_holds_for_its_own_tree_alone() {
    let sandbox = project(CHECK);
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").passes_silently();
    sandbox.sh("git add -A; git commit -qm work");
    assert_eq!(state(&sandbox, 0), "done");
    sandbox.write("values/c", "the person's");
    assert_eq!(state(&sandbox, 0), "stale");
    sandbox.tenter(&["check"]).exits(1);
    assert_eq!(state(&sandbox, 3), "failing");
    sandbox.tenter(&["check", "--accept"]).exits(0);
    assert_eq!(state(&sandbox, 0), "done");
}

#[test]
fn the_persons_edit_beside_a_server_from_an_earlier_turn_is_theirs() {
    let sandbox = project(CHECK);
    sandbox.agent_uses("Bash", json!({"command": "./serve", "run_in_background": true}), || {});
    sandbox.stop("It is running.").passes_silently();
    sandbox.write("values/a", "the person's");
    sandbox.tenter(&["status"]).exits(0);
}

#[test]
fn a_session_neither_answers_for_nor_verifies_one_that_is_still_at_work() {
    let mut sandbox = project(&format!("{CHECK}paths = [\"values/\"]"));
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go."});
    sandbox.guard("dod-check", prompt, &[("CLAUDE_PID", &std::process::id().to_string())]);
    sandbox.agent_writes("values/a", "half");
    let first = sandbox.session.clone();

    new_session(&mut sandbox, "docs");
    sandbox.agent_writes("README.md", "words");
    sandbox.stop("Done.").passes_silently();
    let status = sandbox.tenter(&["status", "--json"]).exits(3).json();
    assert_eq!(status["gate"]["unverified"], json!(["values/a"]));
    sandbox.session = first;
    sandbox.stop("Done.").blocks_for("got half");
}

#[test]
fn work_from_a_pause_shows_as_unverified_but_no_other_session_answers_for_it() {
    let mut sandbox = project(&format!("{CHECK}paths = [\"values/\"]"));
    sandbox.tenter(&["pause", "1h"]).exits(0);
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/a", "no");
    sandbox.tenter(&["pause", "0"]).exits(0);

    new_session(&mut sandbox, "docs");
    sandbox.tenter(&["status"]).exits(3).says("Unverified, as you asked: values/a");
    sandbox.agent_writes("README.md", "words");
    sandbox.stop("Done.").passes_silently();
    sandbox.tenter(&["status"]).exits(0).says("Unverified, as you asked: values/a");
}

#[test]
fn status_shows_each_worktree_with_its_own_standing() {
    let mut sandbox = project(CHECK);
    sandbox.sh("tenter check; git worktree add -q ../red; git worktree add -q ../idle");
    let main = std::mem::replace(&mut sandbox.root, sandbox.home.join("red"));
    new_session(&mut sandbox, "red");
    sandbox.agent_writes("values/a", "no");

    sandbox.root = sandbox.home.join("idle");
    sandbox.tenter(&["status"]).exits(0).says("red ").says("unverified");
    sandbox.root = main;
    let status = sandbox.tenter(&["status", "--json"]).exits(3).json();
    assert_eq!(status["gate"]["state"], "done");
    let worktrees = status["worktrees"].as_array().unwrap();
    let states: Vec<_> = worktrees.iter().map(|worktree| &worktree["gate"]["state"]).collect();
    assert_eq!(states, [&json!(null), &json!("unproven")]);
}

#[test]
fn a_broken_config_is_told_at_every_stop_and_launders_nothing() {
    let mut sandbox = project(CHECK);
    sandbox.write(".claude/tenter.toml", "[[chek]]");
    new_session(&mut sandbox, "second");
    for attempt in ["one", "two"] {
        sandbox.agent_writes("values/a", attempt);
        sandbox.stop("Done.").passes_saying("not verified").passes_saying("tenter.toml:1");
        sandbox.prompt("Go on.");
    }
    sandbox.write(".claude/tenter.toml", CHECK);
    sandbox.tenter(&["check"]).exits(1);
    new_session(&mut sandbox, "third");
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("got two");
}

#[test]
fn a_call_that_a_full_disk_kept_off_the_timeline_is_not_taken_for_the_persons_edit() {
    for blocks in [0, 1] {
        let sandbox = project(CHECK);
        let call =
            json!({"tool_name": "Bash", "tool_input": {"command": "./tool"}, "tool_use_id": "a"});
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec track-changes");
        let event = sandbox.payload("PreToolUse", call).to_string();
        run(sandbox.command("/bin/sh").args(["-c", &script]), &event).says("cannot ");
        sandbox.write("values/a", "no");
        sandbox.tenter(&["status"]).exits(3).says("values/a");
        sandbox.stop("Done.").blocks_for("got no");

        sandbox.agent_does("printf ok > values/a; printf ok > values/c");
        sandbox.stop("Done.").passes_silently();
        sandbox.write("values/a", "the person's");
        assert_eq!(state(&sandbox, 0), "stale");
    }
}

#[test]
fn a_clock_that_is_set_back_hides_no_change() {
    let sandbox = project(CHECK);
    // All that is on record now seems to lie in the future.
    sandbox.sh(r#"cd ~/.local/state/tenterhooks
        find sessions trees/*/baselines -type f | while read -r file; do
          sed 's/"20\(..-..-..T\)/"21\1/g' "$file" > ~/later; cp ~/later "$file"
        done"#);
    sandbox.agent_writes("values/a", "no");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.tenter(&["status"]).exits(3).says("values/a");
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn a_stop_at_which_git_fails_leaves_the_work_for_the_next_session() {
    let mut sandbox = project(CHECK);
    sandbox.agent_does("printf no > values/a; git commit -qam work");
    sandbox.sh("printf '#!/bin/sh\\nexit 128\\n' > ~/bin/git; chmod +x ~/bin/git");
    sandbox.stop("Done.").passes_saying("not verified");
    sandbox.sh("rm ~/bin/git");
    sandbox.tenter(&["check"]).exits(1);
    new_session(&mut sandbox, "second");
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn amending_the_only_commit_hides_nothing() {
    let sandbox = project(CHECK);
    sandbox.sh("git checkout -q --orphan only; git commit -qm only");
    sandbox.prompt("Go.");
    sandbox.agent_does("printf no > values/a; git commit -qa --amend --no-edit");
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn a_running_workflow_or_teammate_is_waited_for() {
    for kind in ["workflow", "teammate"] {
        let sandbox = project(CHECK);
        sandbox.agent_writes("values/a", "half");
        let working = json!([{"id": "w1", "type": kind, "status": "running"}]);
        sandbox.fire("Stop", json!({"background_tasks": working})).passes_silently();
        assert_eq!(state(&sandbox, 3), "unproven");
        sandbox.stop("Done.").blocks_for("got half");
    }
}

#[test]
fn a_check_that_takes_files_gets_those_of_the_unverified_work_too() {
    let mut sandbox = project(&check("lint", "other", "! grep -H bad {files}"));
    sandbox.agent_writes("a.txt", "bad");
    new_session(&mut sandbox, "second");
    sandbox.agent_writes("b.txt", "fine");
    sandbox.stop("Done.").blocks_for("a.txt");
}

#[test]
fn with_a_read_only_home_tenter_check_judges_as_the_stop_would() {
    let sandbox = project(CHECK);
    sandbox.write("values/a", "old");
    sandbox.write("tests/test_a.py", "def test_a():\n    assert a() == 1\n");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/c", "ok");
    let ran = sandbox.with_read_only_state("! touch ~/.local/state/x 2>&- && tenter check");
    assert_eq!(ran.exits(0).says("fails as it did before").stderr, "");

    sandbox.before("Bash", json!({"command": "./tool && tenter check"}));
    let skip = "{ echo @pytest.mark.skip; cat tests/test_a.py; } > t; mv t tests/test_a.py";
    sandbox
        .with_read_only_state(&format!("{skip}; tenter check"))
        .exits(1)
        .says("`test_a` is now skipped");
    assert_eq!(sandbox.sh("ls $TMPDIR"), "");
}

#[test]
fn a_sandboxed_agents_passing_check_verifies_what_was_left() {
    let mut sandbox = project(CHECK);
    sandbox.agent_writes("values/c", "ok");
    new_session(&mut sandbox, "second");
    sandbox.agent_uses("Bash", json!({"command": "tenter check"}), || {
        sandbox.with_read_only_state("tenter check").exits(0);
    });
    sandbox.stop("It holds.").passes_silently();
    assert_eq!(state(&sandbox, 0), "done");
}

#[test]
fn a_block_points_to_what_an_earlier_session_left() {
    let mut sandbox = project(CHECK);
    sandbox.agent_writes("values/a", "no");
    sandbox.fire("SessionEnd", json!({}));
    new_session(&mut sandbox, "session-2");
    sandbox.agent_writes("notes.txt", "A note.");
    sandbox.stop("Done.").blocks_for("an earlier turn's unverified changes to values/a.");
}
