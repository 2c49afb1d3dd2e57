//! Pushing content on which a new failure is on record. No push is ever run.

use serde_json::json;

use crate::support::Sandbox;

/// On the branch `work`, the agent has broken the answer and seen its test fail.
fn broken() -> Sandbox {
    let sandbox = Sandbox::with_answer("42");
    sandbox.sh("git switch -qc work; tenter check");
    sandbox.prompt("Go.");
    sandbox.agent_writes("answer.txt", "41");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox
}

#[test]
fn it_goes_by_the_content_that_is_pushed() {
    let sandbox = broken();
    sandbox.decides(&[
        ("git push origin work", ""),
        ("git commit -m other --allow-empty && git push", ""),
        ("git commit -am x && git push", "ask"),
        ("git add -A && git commit -m x && git push -u origin HEAD", "ask"),
        ("git switch -c new && git commit -am x && git push -u origin new", "ask"),
        ("git commit -am x && git push origin main", ""),
        ("echo 42 > answer.txt && git commit -am x && git push", ""),
    ]);
    sandbox.agent_does("git commit -qam x");
    sandbox.decides(&[
        ("git push", "ask"),
        ("git push origin work:main", "ask"),
        ("git push --all", "ask"),
        ("git push origin main", ""),
        ("git push origin --delete work", ""),
        ("git push --dry-run", ""),
        ("gh pr create --fill", "ask"),
        ("gh pr create --head main --fill", ""),
        ("glab mr create -s work", "ask"),
        ("gh pr list", ""),
    ]);
    assert!(sandbox.judge("git push").to_agent().contains("knows the answer"));
    sandbox.sh("git switch -q main");
    sandbox.decides(&[("git push", ""), ("git push origin work", "ask")]);
}

#[test]
fn files_that_stay_behind_change_nothing_unless_they_are_part_of_the_work() {
    for (left, decision) in [("notes.md", "ask"), ("tests/test_new.sh", "")] {
        let sandbox = Sandbox::with_answer("42");
        sandbox.prompt("Go.");
        sandbox.agent_writes("answer.txt", "41");
        sandbox.agent_writes(left, "words");
        sandbox.agent_runs("sh tests/run.sh");
        sandbox.agent_does("git commit -qam x");
        sandbox.decides(&[("git push", decision)]);
    }
}

#[test]
fn a_failure_that_is_old_fixed_or_accepted_asks_nothing() {
    let sandbox = Sandbox::with_answer("41");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.decides(&[("git push", "")]);
    sandbox.prompt("Write the README.");
    sandbox.agent_does("echo words > README.md; git add -A; git commit -qm words");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.decides(&[("git push", "")]);

    let sandbox = broken();
    sandbox.agent_does("git commit -qam x; echo 42 > answer.txt");
    sandbox.decides(&[("git push", "ask"), ("git commit -am fix && git push", "")]);

    let sandbox = broken();
    sandbox.agent_does("git commit -qam x");
    sandbox.stop("Done.").blocks_for("got 41");
    sandbox.prompt("Push it.");
    sandbox.decides(&[("git push", "ask")]);
    sandbox.tenter(&["check"]).exits(1);
    sandbox.decides(&[("git push", "ask")]);
    sandbox.tenter(&["check", "--accept"]).exits(0);
    sandbox.decides(&[("git push", "")]);
}

#[test]
fn a_branch_that_failed_in_another_worktree_asks_too() {
    let mut sandbox = broken();
    sandbox.agent_does("git commit -qam x; git worktree add -q ../other main");
    sandbox.root = sandbox.home.join("other");
    sandbox.decides(&[("git push", ""), ("git push origin work", "ask")]);
}

#[test]
fn the_tools_of_mcp_servers_are_asked_about_like_the_commands() {
    let sandbox = broken();
    let decision = |tool: &str, input| {
        let call = json!({"tool_name": tool, "tool_input": input});
        sandbox.guard("guard-bash", call, &[]).decision()
    };
    assert_eq!(
        decision("mcp__github__push_files", json!({"repo": "app", "branch": "work"})),
        "ask"
    );
    sandbox.agent_does("git commit -qam x");
    for (tool, input, expected) in [
        ("mcp__github__create_pull_request", json!({"repo": "app", "head": "me:work"}), "ask"),
        ("mcp__github__create_pull_request", json!({"repo": "app", "head": "main"}), ""),
        ("mcp__gitlab__create_merge_request", json!({"source_branch": "work"}), "ask"),
        ("mcp__git__git_push", json!({"repo_path": sandbox.root}), "ask"),
        ("mcp__git__git_push", json!({"branch": "main"}), ""),
        ("mcp__github__create_pull_request_review", json!({"repo": "app"}), ""),
        ("mcp__phone__push_notification", json!({"text": "hello"}), ""),
    ] {
        assert_eq!(decision(tool, input), expected, "{tool}");
    }
}
