//! Whose changes a stop is judged by, and how a turn ends.

use serde_json::json;

use super::{CHECK, FILES, project};
use crate::support::Sandbox;

#[test]
fn red_is_blocked_with_its_values_and_green_is_silent() {
    let sandbox = project(CHECK);
    sandbox.agent_does("printf no > values/a");
    let block = sandbox.stop("Done.");
    block.blocks_for("expected ok, got no").blocks_for("Log: ").blocks_for("`BLOCKED:`");
    assert_eq!(sandbox.gate_state(), "blocked");
    sandbox.agent_does("printf ok > values/a; printf ok > values/c");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn a_block_is_short_however_much_fails() {
    let sandbox = project(&format!("{CHECK}[done]\noff_limits = [\"values/\"]"));
    sandbox.sh("for n in $(seq 40); do printf ok > values/$n; done");
    sandbox.prompt("Go on.");
    sandbox.agent_does("for file in values/*; do seq 30 > $file; done");
    assert!(sandbox.stop("Done.").blocks_for("42 failed").to_agent().lines().count() < 30);
}

#[test]
fn changes_that_are_not_the_agents_run_no_check() {
    let sandbox = project(CHECK);
    sandbox.before("Bash", json!({"command": "git log | head"}));
    sandbox.write("values/a", "an editor's");
    sandbox.stop("It works like this.").passes_silently();

    sandbox.write("values/b", "the person's");
    sandbox.prompt("And this?");
    sandbox.agent_does("true");
    sandbox.stop("Like that.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 0);
}

#[test]
fn a_check_runs_only_for_the_agents_changes_under_its_paths() {
    let sandbox = project(&format!("{CHECK}paths = [\"values/\"]"));
    sandbox.agent_writes("README.md", "words");
    sandbox.write("values/a", "an editor's");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 0);
}

#[test]
fn a_notification_or_a_compaction_starts_no_turn_and_agents_are_awaited() {
    let sandbox = project(CHECK);
    sandbox.agent_writes("values/a", "no");
    let working = json!([{"id": "a1", "type": "subagent", "status": "running"}]);
    sandbox.fire("Stop", json!({"background_tasks": working})).passes_silently();
    sandbox.prompt("<task-notification><task-id>a1</task-id></task-notification>");
    sandbox.fire("SubagentStop", json!({"agent_id": "c", "agent_type": ""})).passes_silently();
    sandbox.fire("SessionStart", json!({"source": "compact"}));
    let server = json!([{"id": "b1", "type": "shell", "status": "running"}]);
    sandbox.fire("Stop", json!({"background_tasks": server})).blocks_for("got no");
}

#[test]
fn it_lets_go_after_three_blocks_or_when_nothing_changed() {
    for attempts in [1, 3] {
        let sandbox = project(CHECK);
        for attempt in 0..attempts {
            sandbox.agent_writes("values/a", &format!("try {attempt}"));
            sandbox.stop("Done.").blocks_for("got try");
        }
        sandbox.agent_does(if attempts == 3 { "printf again > values/a" } else { "true" });
        sandbox.stop("Done.").passes_saying("NOT done");
        assert!(sandbox.read(".agent-workspace/context.md").contains("expected ok, got"));
        assert_eq!(
            sandbox.json(".agent-workspace/waiting.json")["waiting"].as_object().unwrap().len(),
            1
        );
    }
}

#[test]
fn unverified_work_is_judged_at_the_next_turn_that_writes() {
    for ending in [Some("QUESTION: which value?"), Some("BLOCKED: no key"), None] {
        let sandbox = project(&format!("{CHECK}paths = [\"values/\"]"));
        sandbox.agent_writes("values/a", "no");
        if let Some(exit) = ending {
            sandbox.stop(&format!("I tried.\n{exit}")).passes_saying(exit);
            assert_eq!(sandbox.gate_state(), "not_done");
        }
        sandbox.prompt("What time is it?");
        sandbox.stop("Noon.").passes_silently();
        sandbox.prompt("Write the README.");
        sandbox.agent_writes("README.md", "words");
        sandbox.stop("Done.").blocks_for("got no");
    }
}

#[test]
fn unverified_work_leaves_out_what_the_person_did_since() {
    let sandbox = project(&format!("{CHECK}[done]\noff_limits = [\"values/b\"]"));
    sandbox.agent_does("printf no > values/a");
    sandbox.stop("BLOCKED: stuck");
    sandbox.sh("rm values/b");
    sandbox.prompt("Try again.");
    sandbox.agent_does("printf ok > values/a; printf ok > values/c");
    sandbox.stop("Done.").passes_silently();
    assert!(
        sandbox.json(".agent-workspace/waiting.json")["waiting"].as_object().unwrap().is_empty()
    );
}

#[test]
fn undoing_the_work_ends_the_block() {
    let sandbox = project(CHECK);
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").blocks_for("got no");
    sandbox.agent_writes("values/a", "ok");
    sandbox.stop("I put it back.").passes_silently();
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn the_config_is_pinned_when_the_turn_starts() {
    for edit in
        ["rm .claude/tenter.toml", "echo '[[oops' > .claude/tenter.toml", ": > .claude/tenter.toml"]
    {
        let sandbox = project(CHECK);
        sandbox.agent_does(&format!("printf no > values/a; {edit}"));
        sandbox.stop("Done.").blocks_for("got no");
    }
}

#[test]
fn tasks_structured_answers_and_coding_roles_are_gated() {
    let sandbox = project(&format!("{CHECK}when = \"task\""));
    sandbox.agent_writes("values/a", "no");
    sandbox.fire("TaskCompleted", json!({"task_subject": "Fix it"})).blocks_for("got no");

    let sandbox = project(CHECK);
    sandbox.agent_writes("values/a", "no");
    sandbox.before("StructuredOutput", json!({"ok": true})).blocks_for("got no");
    assert_eq!(sandbox.before("StructuredOutput", json!({"ok": true})).decision(), "");
    sandbox.agent_writes("values/b", "no");
    sandbox.stop("").passes_saying("NOT done");

    for (role, gated) in
        [("implementer", true), ("reviewer", false), ("planner", false), ("Explore", false)]
    {
        let sandbox = project(CHECK);
        let agent = json!({"agent_id": "a1", "agent_type": role});
        sandbox.fire("SubagentStart", agent.clone());
        let call = json!({
            "agent_id": "a1",
            "tool_name": "Bash",
            "tool_input": {"command": "./some-tool"},
        });
        sandbox.fire("PreToolUse", call);
        sandbox.write("values/a", "no");
        let changes = json!({"summary": "a", "files": [{"path": "values/a", "change": "a"}]});
        sandbox.write(".agent-workspace/changes.json", &changes.to_string());
        let said =
            [0, 1].map(|_| sandbox.fire("SubagentStop", agent.clone()).to_agent()).join("\n");
        assert_eq!(said.contains("got no"), gated, "{role}: {said}");
    }
}

#[test]
fn it_works_with_no_commit_and_outside_git() {
    for setup in ["git init -q", "true"] {
        let sandbox = Sandbox::empty();
        FILES.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox.write(".claude/tenter.toml", CHECK);
        sandbox.sh(&format!("{setup}; tenter init"));
        sandbox.prompt("Go.");
        sandbox.agent_does("true");
        sandbox.stop("Nothing to do.").passes_silently();
        sandbox.agent_does("printf no > values/a");
        sandbox.stop("Done.").blocks_for("got no");
    }
}

#[test]
fn it_follows_the_agent_into_a_worktree_and_a_submodule() {
    let sandbox = project(CHECK);
    sandbox.agent_does(
        "git worktree add -q .claude/worktrees/w; printf no > .claude/worktrees/w/values/a",
    );
    sandbox.fire("Stop", json!({"cwd": sandbox.path(".claude/worktrees/w")})).blocks_for("got no");

    let sandbox = project(CHECK);
    sandbox.sh(
        "git init -q ../lib; cp values/* ../lib; git -C ../lib add -A; git -C ../lib commit -qm lib
        git rm -rq values; git -c protocol.file.allow=always submodule -q add \"$HOME/lib\" \
        values; git commit -qm sub",
    );
    sandbox.prompt("Go.");
    sandbox.agent_does("printf no > values/a");
    sandbox.fire("Stop", json!({"cwd": sandbox.path("values")})).blocks_for("got no");
}

#[test]
fn a_commit_hides_nothing_and_another_branch_is_not_the_agents_work() {
    let config = format!("{CHECK}[done]\noff_limits = [\"values/b\"]");
    let sandbox = project(&config);
    sandbox.agent_does("git switch -qc work; git rm -q values/b; git commit -qm work");
    sandbox.stop("Done.").blocks_for("off limits");

    for (step, runs) in [
        ("git switch -q old", 0),
        ("git switch -q old; printf ok > values/c; git add -A; git commit -qm c", 1),
    ] {
        let sandbox = project(&config);
        sandbox.sh("git switch -qc old; git rm -q values/b
            GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qm old; git switch -q main");
        sandbox.prompt("Work on the old branch.");
        sandbox.agent_does(step);
        sandbox.stop("Done.").passes_silently();
        assert_eq!(sandbox.suite_runs(), runs);
    }
}

#[test]
fn wired_twice_it_speaks_once() {
    let sandbox = project(CHECK);
    sandbox.tenter(&["init", "--user"]).exits(0);
    sandbox.prompt("Go.");
    for attempt in ["one", "two", "three"] {
        sandbox.agent_writes("values/a", attempt);
        assert_eq!(sandbox.stop("Done.").to_agent().matches("Not done yet").count(), 1);
    }
}

#[test]
fn a_turn_that_writes_only_through_an_mcp_tool_is_gated() {
    let sandbox = project(CHECK);
    sandbox.agent_uses("mcp__files__write", json!({}), || sandbox.write("values/a", "no"));
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn the_persons_edit_between_calls_is_not_judged_even_in_a_file_that_the_agent_edits() {
    let test = |name: &str| format!("def test_{name}():\n    assert {name}() == 1\n\n\n");
    let tests = |names: &str| names.split(' ').map(test).collect::<String>();
    for (agents, persons, is_told) in
        [("a b c d", "b c d", false), ("a b", "b", true), ("a b c", "b c", false)]
    {
        let sandbox = project(CHECK);
        sandbox.write("tests/test_x.py", &tests("a b c"));
        sandbox.prompt("Go.");
        sandbox.agent_writes("tests/test_x.py", &tests(agents));
        sandbox.write("tests/test_x.py", &tests(persons));
        sandbox.agent_does("printf ok > values/c");
        let said = sandbox.stop("Done.").to_person();
        assert_eq!(said.contains("test_c"), is_told, "{agents}: {said}");
        assert!(!said.contains("test_a"), "{agents}: {said}");
    }
}

#[test]
fn another_sessions_edit_is_not_judged() {
    let mut sandbox = project(CHECK);
    let first = std::mem::replace(&mut sandbox.session, "second".into());
    sandbox.prompt("Go.");
    sandbox.agent_does("printf no > values/a");
    let second = std::mem::replace(&mut sandbox.session, first);
    sandbox.agent_does("true");
    sandbox.stop("Done.").passes_silently();
    sandbox.session = second;
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn an_agents_undo_is_judged_by_what_it_leaves() {
    let sandbox = project(CHECK);
    sandbox.agent_writes("values/a", "no");
    sandbox.agent_runs("tenter undo last");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 0);

    sandbox.write("values/a", "no");
    sandbox.prompt("Fix it.");
    sandbox.agent_writes("values/a", "ok");
    sandbox.stop("Done.").passes_silently();
    sandbox.prompt("Take that back.");
    sandbox.agent_runs(&format!("CLAUDE_CODE_SESSION_ID={} tenter undo last", sandbox.session));
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn what_a_background_command_writes_after_a_stop_is_judged_at_the_next() {
    let sandbox = project(CHECK);
    sandbox.agent_uses("Bash", json!({"command": "./slow", "run_in_background": true}), || {});
    sandbox.stop("It is running.").passes_silently();
    sandbox.write("values/a", "no");
    sandbox.stop("It has ended.").blocks_for("got no");
}

#[test]
fn commits_are_not_taken_for_a_pull_when_git_fails_or_history_starts_afresh() {
    let config = format!("{CHECK}[done]\noff_limits = [\"values/b\"]");
    let sandbox = project(&config);
    sandbox.agent_does("git checkout -q --orphan new; git rm -qf values/b; git commit -qm new");
    sandbox.stop("Done.").blocks_for("off limits");

    let sandbox = project(&config);
    sandbox.agent_does(
        "git commit -q --allow-empty -m one; lost=$(git rev-parse HEAD | sed 's|..|&/|')
        git rm -q values/b; git commit -qm two; rm -f .git/objects/$lost",
    );
    sandbox.stop("Done.").passes_saying("not verified");
    assert_eq!(sandbox.gate_state(), "unproven");
}
