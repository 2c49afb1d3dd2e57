//! Calls that do not simply start, write and end in the session's own project.

use serde_json::{Value, json};

use super::{DRAFT, EDIT, listed, project_at_work, told_of};
use crate::support::{Answers, Sandbox, fresh_id};

const TIMED_OUT: &str = "early output\nCommand did not complete within its 1s timeout and was \
    moved to the background (ID: b1).";

/// Sends the event before a command, and returns the call for [`ends`].
fn starts(sandbox: &Sandbox, agent: &str, input: Value) -> Value {
    let call = json!({
        "tool_name": "Bash",
        "tool_input": input,
        "tool_use_id": fresh_id(),
        "agent_id": agent,
    });
    sandbox.fire("PreToolUse", call.clone());
    call
}

fn ends(sandbox: &Sandbox, call: &Value, result: &str) -> Answers {
    let mut call = call.clone();
    call["tool_response"] = json!(result);
    sandbox.fire("PostToolBatch", json!({"agent_id": call["agent_id"], "tool_calls": [call]}))
}

fn script() -> Value {
    json!({"command": "./some-tool"})
}

#[test]
fn a_reading_call_takes_no_look() {
    let sandbox = project_at_work();
    sandbox.write("fresh.txt", "a look would copy this");
    let store = || sandbox.sh("find ~/.local/state/tenterhooks/trees -type f -exec cksum {} +");
    let before = store();
    sandbox.agent_runs("git status && grep -r never notes | head");
    sandbox.agent_uses("Read", json!({"file_path": sandbox.path("fresh.txt")}), || ());
    assert_eq!(store(), before);
    sandbox.agent_does("true");
    assert_ne!(store(), before);
}

#[test]
fn two_wirings_say_it_once() {
    let sandbox = project_at_work();
    sandbox.sh("tenter init --user");
    sandbox.sh(&told_of(&sandbox.agent_does("rm -r notes"), "notes/todo.md"));
    assert_eq!(sandbox.read("notes/todo.md"), DRAFT);
    assert_eq!(sandbox.read(".agent-workspace/events.jsonl").matches("vanished").count(), 1);
}

#[test]
fn a_folder_that_is_no_project_is_covered_by_the_users_wiring() {
    let sandbox = Sandbox::empty();
    sandbox.sh("cd; tenter init --user");
    sandbox.write("essay.txt", DRAFT);
    sandbox.prompt("Tidy up.");
    sandbox.sh(&told_of(&sandbox.agent_does("rm essay.txt"), "essay.txt"));
    assert_eq!(sandbox.sh("ls -A; cat essay.txt"), format!("essay.txt\n{DRAFT}"));
}

#[test]
fn a_command_in_the_background_is_watched_to_its_end() {
    let in_background = json!({"command": "./some-tool", "run_in_background": true});
    for (input, result) in [(in_background, "Command running in background"), (script(), TIMED_OUT)]
    {
        let sandbox = project_at_work();
        let call = starts(&sandbox, "", input);
        assert!(ends(&sandbox, &call, result).is_silent());
        sandbox.agent_does("echo other > other.txt");
        sandbox.sh("rm -r notes");
        let id = call["tool_use_id"].as_str().unwrap();
        let news =
            format!("<task-notification><tool-use-id>{id}</tool-use-id></task-notification>");
        sandbox.sh(&told_of(&sandbox.prompt(&news), "notes/todo.md"));
        assert!(sandbox.has("notes/todo.md") && sandbox.has("other.txt"));
    }
}

#[test]
fn what_the_person_writes_beside_a_server_is_still_theirs() {
    let sandbox = project_at_work();
    let server = starts(&sandbox, "", json!({"command": "./serve", "run_in_background": true}));
    ends(&sandbox, &server, "Command running in background");
    sandbox.write("idea.txt", "typed a moment ago\n");
    sandbox.sh(&told_of(&sandbox.agent_does("rm idea.txt"), "idea.txt"));
    assert!(sandbox.has("idea.txt"));
}

#[test]
fn a_loss_in_the_background_is_told_before_the_command_ends() {
    let sandbox = project_at_work();
    let server = starts(&sandbox, "", json!({"command": "./serve", "run_in_background": true}));
    ends(&sandbox, &server, "Command running in background");
    sandbox.sh("rm -r notes");
    told_of(&sandbox.agent_does("true"), "during `./serve`: notes/todo.md");
    assert!(sandbox.agent_does("true").is_silent());
}

#[test]
fn esc_ends_every_agents_call_and_the_next_prompt_tells_of_its_loss() {
    for agent in ["", "a1b2"] {
        let sandbox = project_at_work();
        starts(&sandbox, agent, script());
        sandbox.sh("rm -r notes");
        sandbox.fire("Interrupt", json!({"source": "user"}));
        sandbox.write("README.md", "the person's, after Esc");
        sandbox.sh(&told_of(&sandbox.prompt("What happened?"), "notes/todo.md"));
        assert!(sandbox.has("notes") && sandbox.read("README.md") == "the person's, after Esc");
    }
}

#[test]
fn a_subagent_is_told_itself_and_its_calls_belong_to_the_turn() {
    let sandbox = project_at_work();
    sandbox.agent_writes("own.txt", "the main agent's");
    let call = starts(&sandbox, "a1b2", script());
    sandbox.sh("rm -r notes own.txt");
    let answers = ends(&sandbox, &call, "done");
    told_of(&answers, ": notes/todo.md.");
    sandbox.tenter(&["undo", "--turn"]).exits(0);
    assert!(sandbox.has("notes/todo.md") && !sandbox.has("own.txt"));
}

#[test]
fn each_call_of_a_batch_is_an_entry_and_a_question_swallows_no_loss() {
    let sandbox = project_at_work();
    let mut first = starts(&sandbox, "", script());
    sandbox.sh("rm -r notes");
    let input = json!({"command": "git checkout -- src/main.py"});
    let mut second = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": fresh_id()});
    let mut answers = sandbox.fire("PreToolUse", second.clone());
    assert_eq!(answers.decision(), "ask");
    sandbox.write("README.md", "the person's, while the question stands");
    first["tool_response"] = json!("done");
    second["tool_response"] = json!("The user doesn't want to proceed with this tool use.");
    answers.0.extend(sandbox.fire("PostToolBatch", json!({"tool_calls": [first, second]})).0);
    told_of(&answers, "notes/todo.md");
    sandbox.prompt("No.");
    let [only] = &listed(&sandbox)[..] else { panic!("{:#?}", listed(&sandbox)) };
    assert_eq!(only["files"], json!(["notes/todo.md"]));
}

#[test]
fn a_command_that_goes_into_another_checkout_is_watched_there() {
    let checkouts = [
        (".claude/worktrees/w", "git worktree add -q .claude/worktrees/w"),
        ("../other", "git clone -q . ../other"),
        ("../plain", "git init -q ../plain"),
    ];
    for (folder, make) in checkouts {
        let sandbox = project_at_work();
        sandbox.sh(&format!("{make}; echo 'a draft of its own' > {folder}/draft.txt"));
        let input = json!({"command": format!("cd {folder} && ./some-tool")});
        let remove = || drop(sandbox.sh(&format!("rm {folder}/draft.txt")));
        sandbox.sh(&told_of(&sandbox.agent_uses("Bash", input, remove), "draft.txt"));
        assert!(sandbox.has(&format!("{folder}/draft.txt")) && sandbox.read("src/main.py") == EDIT);
    }
}

#[test]
fn a_clone_is_no_loss_until_it_has_a_commit_of_its_own() {
    let sandbox = project_at_work();
    sandbox.sh("git clone -q . clean; git clone -q . own; git -C own commit -qm own --allow-empty");
    let answers = sandbox.agent_does("rm -rf clean own");
    sandbox.sh(&told_of(&answers, ": own/.git."));
    assert_eq!(sandbox.sh("git -C own log -1 --format=%s"), "own\n");
}

#[test]
fn a_call_that_waits_at_a_question_takes_no_blame() {
    let waiting_calls = [
        ("Bash", json!({"command": "rm -rf notes"})),
        ("Write", json!({"file_path": "notes/todo.md", "content": "other"})),
    ];
    for (tool, input) in waiting_calls {
        let sandbox = project_at_work();
        let mut waiting =
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": fresh_id()});
        waiting["session_id"] = json!("another");
        sandbox.fire("PreToolUse", waiting.clone());
        let undo = told_of(&sandbox.agent_does("rm notes/todo.md"), "notes/todo.md");

        waiting["tool_response"] = json!("The user doesn't want to proceed with this tool use.");
        let refusal = json!({"session_id": "another", "tool_calls": [waiting]});
        assert!(sandbox.fire("PostToolBatch", refusal).is_silent());
        assert_eq!(listed(&sandbox).len(), 1, "{:#?}", listed(&sandbox));
        sandbox.sh(&undo);
        assert_eq!(sandbox.read("notes/todo.md"), DRAFT);
    }
}

#[test]
fn copies_go_on_during_a_pause_without_a_word() {
    let sandbox = project_at_work();
    sandbox.tenter(&["pause"]).exits(0);
    sandbox.write("idea.txt", "typed during the pause");
    let answers = sandbox.agent_does("rm idea.txt");
    assert!(answers.to_agent().is_empty() && !answers.to_person().contains("vanished"));
    sandbox.tenter(&["pause", "0"]).exits(0);
    assert!(sandbox.agent_does("true").is_silent());
    assert_eq!(listed(&sandbox)[0]["lost"], json!(["idea.txt"]));
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("idea.txt"), "typed during the pause");
}

#[test]
fn writing_other_text_over_the_persons_is_a_loss_and_editing_it_is_not() {
    let sandbox = project_at_work();
    assert!(sandbox.agent_writes("notes/todo.md", "- never pushed\n").is_silent());
    told_of(&sandbox.agent_writes("notes/todo.md", "Something else\n"), "notes/todo.md");
    assert!(sandbox.agent_writes("notes/todo.md", "Its own words, again\n").is_silent());
    sandbox.sh(&told_of(&sandbox.agent_does("echo 'import os' > src/main.py"), "src/main.py"));
    assert_eq!(sandbox.read("src/main.py"), EDIT);

    // The committed text goes, and the person's line stays.
    sandbox.write("README.md", "one two three four five six seven eight\n");
    sandbox.sh("git commit -qm words README.md; echo mine >> README.md; echo 1 2 a7 > count");
    assert!(sandbox.agent_does("echo mine > README.md; echo 3 4 b8 > count").is_silent());
}

#[test]
fn a_git_folder_comes_back_as_closed_as_it_was() {
    let sandbox = project_at_work();
    sandbox.sh("git init -q own; chmod 700 own/.git; git -C own commit -qm own --allow-empty");
    sandbox.sh(&told_of(&sandbox.agent_does("rm -rf own"), "own/.git"));
    assert!(sandbox.sh("ls -ld own/.git").starts_with("drwx------"));
}

#[test]
fn an_edit_that_an_earlier_session_tried_too_is_ones_own_to_take_back() {
    let mut sandbox = project_at_work();
    for session in ["first", "second"] {
        sandbox.session = session.into();
        sandbox.prompt("Try something.");
        sandbox.agent_writes("README.md", "# App\na bad idea\n");
        assert!(sandbox.agent_writes("README.md", "# App\n").is_silent(), "{session}");
        sandbox.stop("It was no good.");
    }
}

#[test]
fn empty_folders_that_a_sandbox_mounts_over_are_no_change_to_undo() {
    let sandbox = project_at_work();
    sandbox.agent_writes("README.md", "# Changed\n");
    sandbox.agent_uses("Bash", script(), || drop(sandbox.sh("mkdir .agents .aws")));
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("README.md"), "# App\n");
}

#[test]
fn taking_back_another_sessions_unverified_edit_is_no_loss() {
    let broken = || {
        let mut sandbox = project_at_work();
        sandbox.agent_writes("README.md", "# App\nhalf of a change\n");
        sandbox.session = "second".into();
        sandbox
    };
    let sandbox = broken();
    sandbox.prompt("Mend it.");
    assert!(sandbox.agent_writes("README.md", "# App\n").is_silent());

    // A script that happens to wipe it is an accident.
    let sandbox = broken();
    sandbox.prompt("Go on.");
    let wipes = || drop(sandbox.sh("git checkout README.md"));
    told_of(&sandbox.agent_uses("Bash", script(), wipes), "README.md");

    // Work that the gate has passed is the person's.
    let mut sandbox = project_at_work();
    sandbox.agent_writes("README.md", "# App\na finished change\n");
    sandbox.stop("Done.");
    sandbox.session = "second".into();
    sandbox.prompt("Go on.");
    told_of(&sandbox.agent_writes("README.md", "# App\n"), "README.md");
}
