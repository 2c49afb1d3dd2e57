//! What `tenter undo` lists and takes back.

use serde_json::json;

use super::{DRAFT, EDIT, listed, project_at_work, told_of};

#[test]
fn the_list_has_the_calls_that_changed_something_and_no_other() {
    let sandbox = project_at_work();
    sandbox.agent_writes("src/new.py", "pass\n");
    sandbox.agent_does("true");
    assert_eq!(sandbox.before("Bash", json!({"command": "rm -rf ~"})).decision(), "deny");
    sandbox.write("README.md", "the person's, after a denial");
    sandbox.prompt("Now the notes.");
    sandbox.agent_does("rm -r notes");

    let [loss, write] = &listed(&sandbox)[..] else { panic!("{:#?}", listed(&sandbox)) };
    assert_eq!(loss["files"], json!(["notes/todo.md"]));
    assert_eq!(loss["lost"], json!(["notes/todo.md"]));
    assert_eq!(loss["turn"]["prompt"], "Now the notes.");
    assert_eq!(write["command"], "Write src/new.py");
    assert_eq!(write["lost"], json!([]));
    assert!(write["time"].is_string());
    sandbox.tenter(&["undo", "--all"]).says("your own changes  (README.md)");
}

#[test]
fn last_is_the_latest_loss_and_then_the_latest_change() {
    let sandbox = project_at_work();
    sandbox.agent_does("rm -r notes");
    sandbox.agent_writes("first.txt", "one");
    let undone = sandbox.tenter(&["undo", "last", "--json"]).exits(0).json();
    assert!(sandbox.read("notes/todo.md") == DRAFT && sandbox.has("first.txt"));
    assert_eq!(undone["restored"]["id"], undone["id"]);
    assert_eq!(undone["restored"]["files"], json!(["notes/todo.md"]));
    assert_eq!(undone["replaced"], listed(&sandbox)[0]["id"]);

    sandbox.agent_writes("second.txt", "two");
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert!(!sandbox.has("second.txt") && sandbox.has("first.txt") && sandbox.has("notes"));
}

#[test]
fn last_says_when_it_passes_over_a_later_change() {
    let sandbox = project_at_work();
    sandbox.agent_does("echo more >> README.md; rm -r notes");
    sandbox.agent_writes("src/main.py", "print('an hour, rewritten')\n");
    let rewrite = listed(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    let said = sandbox.sh("tenter undo last");
    assert!(said.contains("Restored notes/todo.md and README.md"), "{said}");
    assert!(said.contains(&format!("for that, run `tenter undo {rewrite}`")), "{said}");
    assert!(!sandbox.sh(&format!("tenter undo {rewrite}")).contains("latest"));
    assert_eq!(sandbox.read("src/main.py"), EDIT);
}

#[test]
fn paths_narrow_from_anywhere_and_need_not_exist() {
    let sandbox = project_at_work();
    sandbox.write("../.bashrc", "mine\n");
    sandbox.agent_does("rm -r notes .env; : > src/main.py");
    sandbox.agent_writes("../.bashrc", "the agent's\n");
    let id = listed(&sandbox)[1]["id"].as_str().unwrap().to_owned();

    assert!(sandbox.sh("tenter undo notes/todo.md").contains(&id) && !sandbox.has("notes"));
    sandbox.tenter(&["undo", &id, "ntoes"]).exits(2).says("changed nothing there");
    sandbox.sh(&format!("cd src; tenter undo {id} ../notes/todo.md"));
    assert!(sandbox.read("notes/todo.md") == DRAFT && sandbox.read("src/main.py").is_empty());
    sandbox.sh("cd src; tenter undo --turn .");
    assert!(sandbox.read("src/main.py") == EDIT && !sandbox.has(".env"));
    sandbox.sh("tenter undo last ~/.bashrc");
    assert!(sandbox.read("../.bashrc") == "mine\n" && !sandbox.has(".env"));
}

#[test]
fn a_turn_goes_back_whole_and_the_one_before_it_stays() {
    let sandbox = project_at_work();
    sandbox.agent_writes("earlier.txt", "stays");
    sandbox.prompt("Commit it on a branch.");
    sandbox.agent_writes("src/main.py", "rewritten\n");
    sandbox.agent_runs("git checkout -qb topic && git commit -qam rewritten");
    sandbox.prompt("What did you do?");
    sandbox.agent_runs("git log");
    sandbox.tenter(&["undo", "--turn"]).exits(0);
    assert!(sandbox.read("src/main.py") == EDIT && sandbox.has("earlier.txt"));
    assert_eq!(sandbox.sh("git branch; git status --porcelain -uno"), "* main\n M src/main.py\n");
}

#[test]
fn a_diff_changes_nothing_and_shows_no_secret() {
    let sandbox = project_at_work();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    sandbox.write("settings.py", &format!("TOKEN = '{token}'\n"));
    sandbox.agent_does("rm -r notes .env settings.py");
    let before = listed(&sandbox);
    let shown = sandbox.tenter(&["undo", "last", "--diff"]).exits(0).says("+- never committed");
    assert!(
        !shown.stdout.contains("not-for-agents") && !shown.stdout.contains(&token),
        "{shown:?}"
    );
    assert!(!sandbox.has("notes") && listed(&sandbox) == before);
}

#[test]
fn what_was_changed_since_is_saved_first() {
    let sandbox = project_at_work();
    sandbox.agent_does(": > src/main.py");
    sandbox.write("src/main.py", "typed again from memory\n");
    let undone = sandbox.tenter(&["undo", "last"]).exits(0).says("Changed since: src/main.py");
    assert_eq!(sandbox.read("src/main.py"), EDIT);
    sandbox.sh(undone.stdout.split('`').find(|code| code.starts_with("tenter undo")).unwrap());
    assert_eq!(sandbox.read("src/main.py"), "typed again from memory\n");
}

#[test]
fn a_file_without_a_copy_is_never_promised() {
    let sandbox = project_at_work();
    sandbox.write("notes/only.md", "the only copy\n");
    sandbox.agent_does("true");
    let copy = sandbox.sh("git hash-object notes/only.md");
    // Within the call, since the look before it may copy so fresh a file again.
    let lose_copy = format!("find ~/.local/state -name {} -exec rm {{}} +", copy.trim());
    let answers = sandbox.agent_does(&format!("{lose_copy} && rm -r notes"));
    assert!(answers.to_agent().contains("There is no copy of notes/only.md;"), "{answers:?}");
    sandbox.tenter(&["undo"]).says("there is no copy of notes/only.md");
    sandbox.tenter(&["undo", "last"]).exits(1).says("Left alone: notes/only.md");
    assert_eq!(sandbox.read("notes/todo.md"), DRAFT);
}

#[test]
fn odd_names_stay_text() {
    let sandbox = project_at_work();
    let name = "notes/\u{1b}[2Jred\nRestored all.md";
    sandbox.write(name, "odd\n");
    sandbox.prompt("Clear \u{1b}[2J the\nscreen.");
    let answers = sandbox.agent_does("rm -r notes");
    let command = told_of(&answers, r"red\nRestored");
    let printed =
        ["tenter undo", "tenter undo --diff", &command].map(|command| sandbox.sh(command));
    for text in printed.into_iter().chain([answers.to_agent()]) {
        assert!(!text.contains('\u{1b}') && !text.contains("\nRestored all"), "{text}");
    }
    assert_eq!(sandbox.read(name), "odd\n");
}

#[test]
fn in_a_sandbox_it_lists_and_previews_but_sends_an_undo_outside() {
    let sandbox = project_at_work();
    sandbox.agent_does("rm -r notes");
    for looking in ["tenter undo", "tenter undo last --diff"] {
        let ran = sandbox.with_read_only_state(looking).exits(0).says("notes/todo.md");
        assert_eq!(ran.stderr, "");
    }
    sandbox.with_read_only_state("tenter undo last").exits(1).says("outside the sandbox");
    assert!(!sandbox.has("notes"));
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("notes/todo.md"), DRAFT);
}
