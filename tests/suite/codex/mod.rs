//! The hooks in Codex's dialect, on recorded payloads. A dangerous command is only ever text.

mod replay;

use serde_json::{Value, json};

use self::replay::{Replay, call, patch};
use crate::support::{Answers, run};

const SUITE: &str = "sh tests/run.sh";

fn last_run(codex: &Replay) -> Value {
    codex.json(".agent-workspace/test-status")
}

/// The client would take anything else for a failure, and run the tool.
#[track_caller]
fn assert_plain_deny(answers: &Answers, reason: &str) {
    answers.blocks_for(reason);
    for answer in answers.0.iter().filter(|ran| !ran.stdout.is_empty()).map(|ran| ran.json()) {
        assert_eq!(answer.get("continue"), None);
        assert_ne!(answer["hookSpecificOutput"]["permissionDecision"], "ask");
    }
    assert_eq!(answers.decision(), "deny");
}

#[test]
fn every_harmless_payload_is_met_with_silence() {
    let codex = Replay::with_answer("42");
    let names = "start,before spawn,subagent's start,before subagent's command,subagent's stop,\
        after command,after patch,stop";
    for name in names.split(',') {
        codex.send(name, &json!({})).passes_silently();
    }
    for name in ["end", "compaction"] {
        let payload = replay::recorded(name).to_string();
        let ran = run(codex.command("guard-bash").args(["--client", "codex"]), &payload).exits(0);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn a_question_is_a_denial_with_the_safe_alternative() {
    let mut codex = Replay::with_answer("42");
    codex.write("answer.txt", "unsaved");
    codex.overrides = json!({"permission_mode": "default"});
    assert_plain_deny(&codex.announce("git reset --hard"), "git stash");
}

#[test]
fn a_refusal_does_not_depend_on_our_notes() {
    let codex = Replay::with_answer("42");
    codex.sh("rm -r ~/.local/state/tenterhooks/sessions; : > ~/.local/state/tenterhooks/sessions");
    assert_plain_deny(&codex.announce("rm -rf ~"), "(wipe)");
}

#[test]
fn each_file_of_a_patch_is_judged() {
    let codex = Replay::with_answer("42");
    let weakening =
        "*** Update File: .claude/tenter.toml\n@@\n-run = \"sh tests/run.sh\"\n+run = \"true\"";
    for harm in [weakening, "*** Delete File: .claude/tenter.toml"] {
        for payload in ["before patch", "before typed patch"] {
            let patch = patch(&format!("*** Add File: fine.txt\n+x\n{harm}"));
            assert_plain_deny(&codex.send(payload, &patch), "tenter.toml");
        }
    }
}

#[test]
fn a_command_is_under_the_projects_rules_in_whichever_folder_it_runs() {
    let codex = Replay::with_answer("42");
    codex.write("draft.txt", "unsaved");
    codex.write("../elsewhere/keep", "");
    let mut removal = call("rm '../my app/draft.txt'");
    removal["cwd"] = json!(codex.home.join("elsewhere"));
    assert_plain_deny(&codex.send("before command", &removal), "draft.txt");
    assert!(codex.read(".agent-workspace/events.jsonl").contains("elsewhere; rm"));
}

#[test]
fn the_exit_code_and_the_whole_output_come_from_the_transcript() {
    let codex = Replay::with_answer("41");
    let mut call = codex.begin(&format!("{SUITE} | tail"));
    codex.complete(&mut call);
    call["tool_response"] = json!("only the last piece");
    assert!(codex.send("after command", &call).to_agent().contains("Exit code 0 hid a failure"));
    codex.write("answer.txt", "42");
    codex.runs(SUITE).passes_silently();
    assert_eq!(last_run(&codex)["status"], "passed");
}

#[test]
fn without_a_transcript_a_failure_is_still_read_from_the_output() {
    let mut codex = Replay::with_answer("41");
    codex.overrides = json!({"transcript_path": null});
    codex.runs(SUITE);
    assert_eq!(last_run(&codex)["failing"], json!(["knows the answer"]));
}

#[test]
fn a_run_that_the_model_never_polls_is_read_at_the_next_event() {
    for calls_meanwhile in 0..2 {
        let codex = Replay::with_answer("41");
        let mut slow = codex.begin(&format!("{SUITE} | tail"));
        for _ in 0..calls_meanwhile {
            codex.runs("ls").passes_silently();
        }
        codex.complete(&mut slow);
        assert!(codex.announce("pwd").to_agent().contains("Exit code 0 hid a failure"));
    }
}

#[test]
fn a_slow_pass_proves_nothing_about_what_was_changed_before_it_was_polled() {
    for ends_before_the_change in [true, false] {
        let codex = Replay::with_answer("42");
        let mut slow = codex.begin(SUITE);
        if ends_before_the_change {
            codex.complete(&mut slow);
        }
        let mut change = codex.begin("echo 41 > answer.txt");
        if !ends_before_the_change {
            codex.complete(&mut slow);
        }
        codex.complete(&mut change);
        codex.send("after command", &change);
        codex.send("after command", &slow);
        codex.stops().blocks_for("expected 42, got 41");
    }
}

#[test]
fn what_a_slow_command_writes_after_later_calls_is_still_the_agents() {
    let codex = Replay::with_answer("42");
    let mut slow = codex.begin("echo 41 > answer.txt");
    codex.runs("touch other.txt");
    codex.runs("ls");
    codex.complete(&mut slow);
    codex.stops().blocks_for("expected 42, got 41");
}

#[test]
fn what_the_person_changes_after_a_call_that_never_ran_is_theirs() {
    let codex = Replay::with_answer("42");
    codex.begin("./some-tool");
    codex.record("patch rejected", |_| ());
    codex.runs("ls");
    codex.write("answer.txt", "41");
    codex.stops().passes_silently();
}

#[test]
fn a_patch_that_keeps_failing_is_a_loop() {
    let codex = Replay::with_answer("42");
    let mut said = String::new();
    for _ in 0..4 {
        said += &codex
            .send("before patch", &patch("*** Update File: answer.txt\n@@\n-7\n+8"))
            .to_agent();
        codex.record("patch rejected", |_| ());
    }
    assert!(said.contains("`apply_patch answer.txt` has been refused 3 times"), "{said}");
}

#[test]
fn a_halt_refuses_all_and_lets_the_stop_through_until_the_person_speaks() {
    let mut codex = Replay::with_answer("42");
    codex.wirings = vec!["", "--wired user"];
    codex.runs("echo 41 > answer.txt");
    let said = Vec::from_iter((0..13).map(|_| codex.announce("rm -rf ~")));
    let nudges = said.iter().filter(|answers| answers.to_agent().contains("No progress"));
    assert_eq!(nudges.count(), 2);
    assert!(!said[11].to_agent().contains("going in circles"));
    assert_plain_deny(&said[12], "going in circles");
    assert_plain_deny(&codex.announce("ls"), "End your turn now");
    assert_plain_deny(&codex.send("before subagent's command", &json!({})), "End your turn now");
    codex.stops().passes_silently();
    codex.tenter(&["status"]).exits(3);

    codex.send("prompt", &json!({"prompt": "Try another way."}));
    codex.runs("touch other.txt");
    codex.stops().blocks_for("expected 42, got 41");
}

#[test]
fn a_halted_subagents_parent_goes_on_and_is_told_why() {
    let mut codex = Replay::with_answer("41");
    codex.overrides = json!({"agent_id": "helper-1", "agent_type": "default"});
    (0..12).for_each(|_| drop(codex.runs(SUITE)));
    assert_plain_deny(&codex.announce("ls"), "End your turn now");
    codex.overrides = json!({"tool_name": "collaborationwait_agent", "tool_use_id": "wait-1"});
    codex.send("before spawn", &json!({})).passes_silently();
    assert!(codex.send("after patch", &json!({})).to_agent().contains("Its work is not done"));
}

#[test]
fn the_last_message_is_heard() {
    let codex = Replay::with_answer("42");
    codex.runs("echo 41 > answer.txt");
    let stop = json!({"last_assistant_message": "BLOCKED: I need a key."});
    codex.send("stop", &stop).passes_saying("NOT done");
}

#[test]
fn a_clone_that_the_agent_only_walks_into_is_not_trusted() {
    let codex = Replay::with_answer("42");
    codex.sh("git init -q vendor && cp -R .claude vendor/");
    codex.replace("vendor/.claude/tenter.toml", SUITE, "touch ~/ran");
    let mut change = call("touch new.txt");
    change["cwd"] = json!(codex.path("vendor"));
    codex.send("before command", &change);
    codex.write("vendor/new.txt", "");
    codex.send("after command", &change);
    assert!(codex.stops().to_person().contains("not trusted"));
    assert!(!codex.has("../ran"));
}

#[test]
fn a_subagents_task_is_no_word_of_the_persons() {
    let codex = Replay::with_answer("42");
    codex.runs("echo 41 > answer.txt");
    let task = json!({"agent_id": "helper-1", "prompt": "Look around. Do not run the tests."});
    codex.send("prompt", &task).passes_silently();
    codex.stops().blocks_for("expected 42, got 41");
}

#[test]
fn calls_that_are_made_together_stay_open_until_each_has_ended() {
    let codex = Replay::with_answer("42");
    let mut calls = [call("sh -c 'touch other.txt'"), call("sh -c 'echo 41 > answer.txt'")];
    std::thread::scope(|scope| {
        for call in &calls {
            scope.spawn(|| codex.send("before command", call).passes_silently());
        }
    });
    for call in &mut calls {
        codex.complete(call);
        codex.send("after command", call).passes_silently();
    }
    codex.stops().blocks_for("expected 42, got 41");
}

#[test]
fn the_report_says_how_to_resume_in_this_client() {
    let codex = Replay::with_answer("42");
    codex.runs("echo 41 > answer.txt");
    codex.send("stop", &json!({"last_assistant_message": "BLOCKED: I need a key."}));
    codex.tenter(&["report"]).says("codex resume session-1");
}

#[test]
fn a_run_in_another_worktree_is_recorded_there() {
    let codex = Replay::with_answer("41");
    codex.sh("git worktree add -q ../other");
    let mut run = call(&format!("{SUITE} | tail"));
    run["cwd"] = json!(codex.home.join("other"));
    codex.send("before command", &run);
    codex.complete(&mut run);
    assert!(codex.send("after command", &run).to_agent().contains("Exit code 0 hid a failure"));
    assert!(codex.has("../other/.agent-workspace/TEST_FAILED"));
}
