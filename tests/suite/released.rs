//! What the first release left on people's disks still opens, and they can carry on with it.
//!
//! These tests look at outcomes only, so that they hold through any redesign.
//! `tests/fixtures/released/README.md` describes the project.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Sandbox, binaries};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released");
const RUN: &str = "20270104-145912-announce";
const CHECKPOINT: &str = "cb8a4d7b";

/// How the release named a folder after a path. It must not follow the product's own function.
fn digest(path: &Path) -> String {
    use sha1::Digest;
    hex::encode(&sha1::Sha1::digest(path.as_os_str().as_encoded_bytes())[..8])
}

fn released_project() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.sh(&format!(
        "git init -q; git fast-import --quiet < '{FIXTURE}/history.fast-import'; git read-tree HEAD"
    ));

    let day = Timestamp::now() - SignedDuration::from_hours(48);
    let settings = sandbox.path(".claude/settings.json");
    let run = sandbox.path(".agent-workspace/runs").join(RUN);
    let placeholders = [
        ("@HOME@", sandbox.home.display().to_string()),
        ("@BINARIES@", binaries().display().to_string()),
        ("@PROJECT_DIGEST@", digest(&sandbox.root)),
        ("@SETTINGS_DIGEST@", digest(&settings)),
        ("@RUN_DIGEST@", digest(&run)),
        ("@DAY@", day.strftime("%F").to_string()),
    ];
    let fill_in = |text: &str| {
        let replace = |text: String, (name, value): &(&str, String)| text.replace(name, value);
        placeholders.iter().fold(text.to_owned(), replace)
    };

    let entries = fs::read_to_string(format!("{FIXTURE}/entries.txt")).unwrap();
    for entry in entries.lines() {
        let (kind, rest) = entry.split_once(' ').unwrap();
        let (mode, name) = rest.split_once(' ').unwrap();
        let path = sandbox.home.join(fill_in(name));
        if kind == "d" {
            fs::create_dir_all(&path).unwrap();
        } else {
            let stored = format!("home/{name}").replace("/.", "/dot.");
            let content = match String::from_utf8(fs::read(format!("{FIXTURE}/{stored}")).unwrap())
            {
                Ok(text) => fill_in(&text).into_bytes(),
                Err(binary) => binary.into_bytes(),
            };
            fs::write(&path, content).unwrap();
        }
        let mode = u32::from_str_radix(mode, 8).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    }
    // A script that this process wrote may still be open in another thread's fork, and then cannot
    // be run. A copy made by a child can.
    sandbox.sh("cd ~/bin; cp -p claude copy; mv copy claude");
    sandbox
}

#[track_caller]
fn assert_status(sandbox: &Sandbox, task: &str, status: &str) {
    assert_eq!(sandbox.shown(task)["status"], status, "{task}");
}

/// Proves and closes a task whose work is done, and returns the files that its commit holds, apart
/// from the task's own.
#[track_caller]
fn finish(sandbox: &Sandbox, task: &str) -> String {
    sandbox.task(&["prove", task]).exits(0);
    close(sandbox, task)
}

#[track_caller]
fn close(sandbox: &Sandbox, task: &str) -> String {
    sandbox.task(&["done", task, "--commit"]).exits(0);
    assert_status(sandbox, task, "done");
    sandbox.sh("git show --name-only --format= -- . ':!.claude'")
}

#[test]
fn the_wiring_guards_commands_and_files() {
    let sandbox = released_project();
    let command = |text: &str| sandbox.before("Bash", json!({"command": text})).decision();
    assert_eq!(command("ls src"), "");
    assert_eq!(command("git checkout -- src/spanish.sh"), "ask");
    assert_eq!(command("rm -rf ~"), "deny");

    let write = |path: &str| {
        let input = json!({"file_path": sandbox.path(path), "content": "{}"});
        sandbox.before("Write", input).decision()
    };
    assert_eq!(write("src/new.json"), "");
    assert_eq!(write(".agent-workspace/test-status"), "deny");
}

#[test]
fn the_wiring_reads_test_results() {
    let sandbox = released_project();
    sandbox.prompt("Does it greet in Dutch?");
    let told = sandbox.agent_runs("sh tests/dutch.sh | cat").to_agent();
    assert!(told.contains("greets in dutch"), "{told}");
}

#[test]
fn the_test_runs_on_record_are_kept() {
    let sandbox = released_project();
    let results = || {
        let files = sandbox.path(".agent-workspace/results").read_dir().unwrap().flatten();
        let runs = files.map(|file| std::fs::read(file.path()).unwrap());
        let runs = runs.map(|run| serde_json::from_slice::<serde_json::Value>(&run).unwrap());
        runs.map(|run| (run["command"].clone(), run["result"].clone())).collect::<Vec<_>>()
    };
    let before = results();
    sandbox.prompt("Does it greet in Dutch?");
    sandbox.agent_runs("sh tests/dutch.sh");
    let after = results();
    assert_eq!(after.len(), before.len() + 1);
    assert!(before.iter().all(|run| after.contains(run)));
}

#[test]
fn the_wiring_gates_a_stop_with_the_configured_check() {
    let sandbox = released_project();
    sandbox.prompt("Reword the script.");
    sandbox.agent_runs("echo 'echo goodbye' > src/english.sh");
    let stop = sandbox.stop("Done.");
    assert_eq!(stop.decision(), "block", "{stop:?}");
    assert!(stop.to_agent().contains("greets in english"), "{stop:?}");

    sandbox.agent_runs("echo 'echo \"hello\"' > src/english.sh");
    let stop = sandbox.stop("Done.");
    assert_eq!(stop.decision(), "", "{stop:?}");
}

#[test]
fn the_wiring_gates_what_an_mcp_tool_wrote() {
    let sandbox = released_project();
    sandbox.prompt("Reword the script.");
    let save = || sandbox.write("src/english.sh", "echo goodbye\n");
    sandbox.agent_uses("mcp__editor__save", json!({}), save);
    sandbox.stop("Done.").blocks_for("greets in english");
}

#[test]
fn the_wiring_copies_before_a_question() {
    let sandbox = released_project();
    let unsaved = sandbox.read("src/spanish.sh");
    let command = "git checkout -- src/spanish.sh";
    let answers =
        sandbox.agent_uses("Bash", json!({"command": command}), || drop(sandbox.sh(command)));
    assert_eq!(answers.decision(), "ask");
    assert_ne!(sandbox.read("src/spanish.sh"), unsaved);
    sandbox.sh(answers.to_agent().split('`').find(|code| code.starts_with("tenter undo")).unwrap());
    assert_eq!(sandbox.read("src/spanish.sh"), unsaved);
}

#[test]
fn the_person_is_told_once_to_run_init_which_wires_the_new_hook() {
    let mut sandbox = released_project();
    let is_told =
        |sandbox: &Sandbox| sandbox.prompt("Hello.").to_person().contains("`tenter init`");
    assert!(is_told(&sandbox) && !is_told(&sandbox));
    sandbox.tenter(&["doctor"]).exits(1).says("track-changes is not wired").says("tenter init");

    sandbox.tenter(&["init"]).exits(0);
    sandbox.session = "session-2".into();
    assert!(!is_told(&sandbox));
    sandbox.tenter(&["doctor"]).says("track-changes: catches");
    sandbox.tenter(&["uninstall"]).exits(0);
    assert_eq!(sandbox.read(".claude/settings.json"), "{ \"model\": \"sonnet\" }\n");
}

#[test]
fn the_config_sets_a_rules_level() {
    let sandbox = released_project();
    sandbox.sh("git stash -q");
    let drop_stash = || sandbox.before("Bash", json!({"command": "git stash drop"}));
    assert_eq!(drop_stash().decision(), "deny");
    sandbox.replace(".claude/tenter.toml", "drop-stash = \"deny\"", "");
    assert_ne!(drop_stash().decision(), "deny");
}

#[test]
fn init_runs_again_and_keeps_what_the_person_set() {
    let sandbox = released_project();
    let config = sandbox.read(".claude/tenter.toml");
    sandbox.tenter(&["init"]).exits(0);
    assert_eq!(sandbox.read(".claude/tenter.toml"), config);
    assert_eq!(sandbox.json(".claude/settings.json")["model"], "sonnet");
    let answers = sandbox.before("Bash", json!({"command": "rm -rf ~"}));
    assert_eq!(answers.decision(), "deny");
}

#[test]
fn uninstall_gives_back_the_settings_file_as_it_was() {
    let sandbox = released_project();
    sandbox.tenter(&["uninstall"]).exits(0);
    assert_eq!(sandbox.read(".claude/settings.json"), "{ \"model\": \"sonnet\" }\n");
}

#[test]
fn the_custom_routine_runs() {
    let sandbox = released_project();
    sandbox.write("../approved", "");
    sandbox.tenter(&["run", "announce", "release=2.0"]).exits(0).says("Announced release 2.0.");
    assert!(sandbox.read("../prompts").contains("new in release 2.0."));
    assert_eq!(sandbox.read("../published"), "2.0: It greets in more languages.\n");
}

#[test]
fn the_stopped_run_resumes_and_repeats_no_finished_step() {
    for name in ["announce", RUN] {
        let sandbox = released_project();
        sandbox.tenter(&["status"]).exits(3);
        sandbox.write("../approved", "");
        sandbox.tenter(&["run", name, "--resume"]).exits(0).says("Announced release 1.0.");
        // The last step uses the parameter, and the answer that the agent gave before the stop.
        let news = "1.0: It greets in more languages.\n";
        assert_eq!(sandbox.read("../published"), news);
        assert_eq!(sandbox.read("NEWS"), news);
        assert!(!sandbox.has("../prompts"), "the agent was asked again");
    }
}

#[test]
fn the_checkpoint_restores_byte_for_byte() {
    let sandbox = released_project();
    // Whatever a new session stores or prunes must leave the old copies alone.
    sandbox.prompt("Add a file.");
    sandbox.agent_runs("echo new > new.txt");
    sandbox.tenter(&["undo"]).exits(0).says("rm -rf notes");
    sandbox.tenter(&["undo", CHECKPOINT]).exits(0);

    let files: [(&str, &[u8], u32); 4] = [
        ("draft.txt", b"one\r\ntwo, with no end of line", 0o644),
        ("logo.bin", b"\x00\x01\xfe\xff", 0o644),
        ("tidy.sh", b"echo tidy\n", 0o750),
        ("settings.local", b"colour=green\n", 0o600),
    ];
    for (name, content, mode) in files {
        let path = sandbox.path("notes").join(name);
        assert_eq!(fs::read(&path).unwrap(), content, "{name}");
        let permissions = path.metadata().unwrap().permissions();
        assert_eq!(permissions.mode() & 0o7777, mode, "{name}");
    }
    let link = fs::read_link(sandbox.path("notes/latest")).unwrap();
    assert_eq!(link, Path::new("draft.txt"));
    assert_eq!(sandbox.read("new.txt"), "new\n");
}

#[test]
fn the_open_task_can_be_claimed_and_finished() {
    let sandbox = released_project();
    assert_status(&sandbox, "Dutch", "open");
    sandbox.task(&["claim", "Dutch"]).exits(0);
    assert_status(&sandbox, "Dutch", "claimed");
    sandbox.task(&["red", "Dutch"]).exits(0);
    sandbox.write("src/dutch.sh", "echo hoi\n");
    assert_eq!(finish(&sandbox, "Dutch"), "src/dutch.sh\n");
}

#[test]
fn the_red_task_can_be_proven_without_a_second_red() {
    let sandbox = released_project();
    sandbox.task(&["prove", "German"]).exits(1);
    sandbox.write("src/german.sh", "echo hallo\n");
    assert_eq!(finish(&sandbox, "German"), "src/german.sh\n");
}

#[test]
fn the_red_tasks_test_is_still_pinned() {
    let sandbox = released_project();
    sandbox.write("src/german.sh", "echo servus\n");
    sandbox.replace("tests/german.sh", "hallo", "servus");
    sandbox.sh("sh tests/german.sh");
    sandbox.task(&["prove", "German"]).exits(1);
}

#[test]
fn the_proven_task_can_be_closed_without_a_second_proof() {
    let sandbox = released_project();
    assert_eq!(close(&sandbox, "Spanish"), "src/spanish.sh\ntests/spanish.sh\n");
}

#[test]
fn its_proof_goes_stale_with_an_edit() {
    let sandbox = released_project();
    sandbox.write("src/spanish.sh", "echo adios\n");
    sandbox.task(&["done", "Spanish"]).exits(1);
}

#[test]
fn the_done_task_is_listed_as_done() {
    let sandbox = released_project();
    let done = sandbox.task(&["list", "--status", "done", "--json"]);
    let done = done.exits(0).json();
    assert_eq!(done.as_array().unwrap().len(), 1, "{done:#}");
    assert_eq!(done[0]["title"], "Greet in French");
}

#[test]
fn the_parked_task_can_be_reopened_with_its_changes() {
    let sandbox = released_project();
    assert_status(&sandbox, "Italian", "parked");
    assert!(!sandbox.has("src/italian.txt"));
    let notes = sandbox.shown("Italian")["notes"].to_string();
    sandbox.task(&["reopen", "Italian"]).exits(0);
    assert_status(&sandbox, "Italian", "open");

    // Unless reopening has brought them back, the command in the release's own note must.
    if !sandbox.has("src/italian.txt") {
        let command = notes.split('`').find(|code| code.starts_with("git apply"));
        sandbox.sh(command.unwrap());
    }
    assert_eq!(sandbox.read("src/italian.sh"), "cat src/italian.txt\n");
    assert_eq!(sandbox.read("src/italian.txt"), "ciao\n");
}
