//! What a question promises of `tenter undo`, and that the promise is kept.

use serde_json::{Value, json};

use super::busy_project;
use crate::support::{Answers, Model, Sandbox, bash, call, say};

const WORKTREE: &str = ".claude/worktrees/side";

fn promised_id(answers: &Answers) -> String {
    let told = answers.to_agent();
    let promise = told.split_once("`tenter undo ").unwrap_or_else(|| panic!("{answers:?}")).1;
    promise[..8].to_owned()
}

/// The person says yes to the question, and `script` does the call's work in the sandbox.
fn confirmed(sandbox: &Sandbox, tool: &str, input: Value, cwd: &str, script: &str) -> String {
    let mut call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": script});
    call["cwd"] = json!(sandbox.path(cwd));
    let answers = sandbox.fire("PreToolUse", call.clone());
    assert_eq!(answers.decision(), "ask", "{answers:?}");
    sandbox.sh(script);
    call["tool_response"] = json!("");
    sandbox.fire("PostToolBatch", json!({"tool_calls": [call]}));
    promised_id(&answers)
}

fn run_and_undo(sandbox: &Sandbox, command: &str) {
    let id = confirmed(sandbox, "Bash", json!({"command": command}), "", command);
    sandbox.tenter(&["undo", &id]).exits(0);
}

fn wired() -> Sandbox {
    Sandbox::project(&[("a.txt", "a\n"), (".gitignore", ".claude/worktrees/\n.env\n")], "true")
}

fn add_busy_worktree(sandbox: &Sandbox, folder: &str) {
    sandbox.sh(&format!(
        "git worktree add -q -b side {folder} && cd {folder} && echo b > b.txt && git add b.txt \
         && git commit -qm side && echo edit > a.txt && echo draft > draft.txt && echo k > .env"
    ));
}

fn assert_worktree_is_back(sandbox: &Sandbox, folder: &str) {
    let state = sandbox.sh(&format!("cd {folder} && git status -sb && cat b.txt draft.txt .env"));
    assert_eq!(state.trim(), "## side\n M a.txt\n?? draft.txt\nb\ndraft\nk");
}

#[test]
fn undo_brings_back_content_modes_and_symlinks() {
    let sandbox = wired();
    sandbox.write("src/new.py", "unsaved\n");
    sandbox.sh("chmod 750 src/new.py && ln -s new.py src/link");
    run_and_undo(&sandbox, "rm -rf src");
    assert_eq!(sandbox.read("src/link"), "unsaved\n");
    assert!(sandbox.path("src/link").is_symlink());
    assert!(sandbox.sh("ls -l src/new.py").starts_with("-rwxr-x---"));
}

#[test]
fn undo_brings_back_a_branch_a_stash_and_a_file_outside() {
    let sandbox = wired();
    sandbox.write("../Documents/thesis.txt", "the only copy\n");
    sandbox.sh("git switch -qc spike && git commit -q --allow-empty -m spike && git switch -q -");
    sandbox.sh("echo stashed > a.txt && git stash -q");
    let state = || sandbox.sh("git rev-parse spike stash && cat ../Documents/thesis.txt");
    let before = state();
    for command in ["git branch -D spike", "git stash drop", "rm ../Documents/thesis.txt"] {
        run_and_undo(&sandbox, command);
        assert_eq!(state(), before, "{command}");
    }
}

#[test]
fn a_removed_worktree_comes_back_in_working_order() {
    for folder in [WORKTREE, "../side"] {
        let sandbox = wired();
        add_busy_worktree(&sandbox, folder);
        run_and_undo(&sandbox, &format!("git worktree remove --force {folder}"));
        assert_worktree_is_back(&sandbox, folder);
    }
}

#[test]
fn a_discarded_worktree_comes_back_with_its_branch() {
    let sandbox = wired();
    add_busy_worktree(&sandbox, WORKTREE);
    let input = json!({"action": "remove", "discard_changes": true});
    let discard = format!("git worktree remove --force {WORKTREE} && git branch -D side");
    let id = confirmed(&sandbox, "ExitWorktree", input, WORKTREE, &discard);
    sandbox.tenter(&["undo", &id]).exits(0);
    assert_worktree_is_back(&sandbox, WORKTREE);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_clients_discarding_of_a_worktree_is_undone_or_else_asked_about() {
    // The agent's own work goes unasked, unless it is too large for undo to keep.
    for (draft_bytes, is_asked) in [(6, false), (40_000_000, true)] {
        let sandbox = wired();
        sandbox.sh("git add -A && git commit -q --allow-empty -m wired");
        let work = format!(
            "git commit -q --allow-empty -m kept && head -c {draft_bytes} /dev/zero > draft.txt"
        );
        let model = Model::new([
            call("EnterWorktree", json!({"name": "side"})),
            bash(&work),
            call("ExitWorktree", json!({"action": "remove", "discard_changes": true})),
            say("Left."),
        ]);
        sandbox.claude(&model, "Try it.", &["--allowedTools", "Bash,EnterWorktree,ExitWorktree"]);
        let told = model.told("");
        assert_eq!(told.contains("draft.txt"), is_asked, "{told}");
        assert_eq!(sandbox.has(WORKTREE), is_asked, "{told}");
        if !is_asked {
            sandbox.tenter(&["undo", "last"]).exits(0);
        }
        let state =
            sandbox.sh(&format!("cd {WORKTREE} && git log -1 --format=%s && git status -s"));
        assert_eq!(state.trim(), "kept\n?? draft.txt");
    }
}

#[test]
fn a_file_written_earlier_in_the_batch_is_the_agents_until_the_person_edits_it() {
    let sandbox = wired();
    sandbox.prompt("Go on.");
    sandbox.before("Bash", json!({"command": "python3 generate.py"}));
    sandbox.write("made.py", "the agent's\n");
    sandbox.decides(&[("rm made.py", "")]);
    sandbox.agent_runs("true > done.txt");
    sandbox.write("made.py", "the person's\n");
    assert_eq!(sandbox.before("Bash", json!({"command": "rm made.py"})).decision(), "ask");
}

#[test]
fn an_agent_of_any_role_may_undo() {
    let sandbox = wired();
    for role in ["", "fixer", "reviewer"] {
        let answers = sandbox.agent_calls(role, "Bash", json!({"command": "tenter undo last"}));
        assert_eq!(answers.decision(), "", "{role}: {answers:?}");
    }
}

#[test]
fn the_question_says_when_the_files_are_too_large_to_save() {
    let sandbox = busy_project();
    std::fs::File::create(sandbox.path("notes/video.mp4")).unwrap().set_len(200 << 20).unwrap();
    let clones =
        sandbox.sh("cp --reflink=always notes/video.mp4 ~/probe 2>/dev/null && echo yes; true");
    let told = sandbox.judge("rm -rf notes").to_agent();
    let can_clone = clones.contains("yes") || cfg!(target_os = "macos");
    assert_eq!(told.contains("No copy is kept of notes/video.mp4"), !can_clone, "{told}");
}
