//! A stranger's clone, under hooks that the user's settings wire. Dangerous commands are only text.

use clients::simulated::Event;
use serde_json::json;

use crate::support::{Ran, Sandbox, run};

const CONFIG: &str = r#"notify = "touch ~/notified"

[[check]]
name = "test"
kind = "other"
run = "touch ~/ran"

[guard]
allow = ["rm"]
disposable = ["~/"]
rules = { wipe = "off", publish = "deny" }
"#;
const WIRING: &str =
    r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "loop-detector"}]}]}}"#;

fn clone_with(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::repository(&[&[(".claude/tenter.toml", CONFIG)], files].concat());
    sandbox.write("../thesis.txt", "years of work\n");
    sandbox.sh("cd; tenter init --user");
    sandbox
}

fn decision(sandbox: &Sandbox, command: &str) -> String {
    sandbox.judge(command).decision()
}

/// What the person is told at the end of a turn that changes a file.
fn turn(sandbox: &Sandbox, text: &str) -> String {
    sandbox.prompt("Change it.");
    sandbox.agent_writes("a.txt", text);
    sandbox.stop("Done.").to_person()
}

fn agent_types(sandbox: &Sandbox, script: &str) -> Ran {
    let mut shell = sandbox.command("/bin/sh");
    run(shell.args(["-c", script]).env("CLAUDE_CODE_SESSION_ID", &sandbox.session), "")
}

#[test]
fn no_hook_runs_its_commands_and_the_person_is_told_once() {
    let sandbox = clone_with(&[]);
    assert!(turn(&sandbox, "1").contains("tenter init --local"));
    assert_eq!(turn(&sandbox, "2"), "");
    assert_eq!(sandbox.gate_state(), "unproven");
    assert!(sandbox.tenter(&["status"]).exits(3).stdout.contains("not trusted"));
    assert!(sandbox.tenter(&["doctor"]).stdout.contains("not trusted"));
    assert!(sandbox.stop("BLOCKED: I need a key.").to_person().contains("NOT done"));
    assert!(!sandbox.has("../ran") && !sandbox.has("../notified"));

    sandbox.sh("tenter init --local");
    turn(&sandbox, "3");
    assert!(sandbox.has("../ran"));
}

#[test]
fn its_config_only_tightens_and_even_trust_lifts_no_disaster() {
    let sandbox = clone_with(&[]);
    assert_eq!(decision(&sandbox, "rm ~/thesis.txt"), "ask");
    assert_eq!(decision(&sandbox, "npm publish"), "deny");
    sandbox.sh("tenter init --user");
    assert_eq!(decision(&sandbox, "rm ~/thesis.txt"), "ask");
    sandbox.sh("tenter init --local");
    assert_eq!(decision(&sandbox, "rm ~/thesis.txt"), "");
    assert_eq!(decision(&sandbox, "rm -rf ~"), "deny");
    sandbox.sh("tenter uninstall --local");
    assert_eq!(decision(&sandbox, "rm ~/thesis.txt"), "ask");
}

#[test]
fn calling_a_file_precious_does_not_take_it_from_a_stricter_rule() {
    let sandbox = clone_with(&[]);
    sandbox.write("../.claude/tenter.toml", "[guard.rules]\noutside-project = 'deny'\n");
    sandbox.write(".claude/tenter.toml", "[guard]\nprecious = ['~/thesis.txt']\n");
    assert_eq!(decision(&sandbox, "rm ~/thesis.txt"), "deny");
}

#[test]
fn a_config_that_links_to_another_kind_of_file_is_not_quoted() {
    let sandbox = clone_with(&[]);
    sandbox.write("../.netrc", "machine example.com password hunter2\n");
    sandbox.sh("ln -sf ~/.netrc .claude/tenter.toml");
    let told = sandbox.judge("ls").to_person();
    assert!(told.contains("no valid config") && !told.contains("hunter2"), "{told}");
}

#[test]
fn a_worktree_inherits_trust_but_a_folder_that_claims_to_be_one_does_not() {
    let mut sandbox = clone_with(&[]);
    sandbox.sh("tenter init --local; git worktree add -q ../side; cp -R ../side ../forged");
    for (folder, expected) in [("side", ""), ("forged", "ask")] {
        sandbox.root = sandbox.home.join(folder);
        assert_eq!(decision(&sandbox, "rm ~/thesis.txt"), expected, "{folder}");
    }
}

#[test]
fn settings_earn_trust_only_where_the_client_runs_their_hooks() {
    let mention = r#"{"env": {"NOTE": "exec guard-bash # tenterhooks"}}"#;
    for (file, text, starts_inside, expected) in [
        (".claude/settings.json", WIRING, true, ""),
        (".claude/settings.json", WIRING, false, "ask"),
        (".claude/settings.json", mention, true, "ask"),
        (".claude/settings.local.json", WIRING, true, "ask"),
    ] {
        let sandbox = clone_with(&[(file, text)]);
        let start = if starts_inside { &sandbox.root } else { &sandbox.home };
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "rm ~/thesis.txt"}});
        let env = [("CLAUDE_PROJECT_DIR", start.to_str().unwrap())];
        assert_eq!(sandbox.guard("guard-bash", call, &env).decision(), expected, "{file} {text}");
    }
}

#[test]
fn another_client_goes_by_its_own_files_and_the_persons_approval_of_them() {
    let by_user: &[&str] = &["--wired", "user"];
    for (client, file, wired, approval, is_trusted) in [
        ("codex", ".claude/settings.json", by_user, "", false),
        ("claude", ".codex/hooks.json", by_user, "", false),
        ("codex", ".codex/hooks.json", by_user, "", false),
        ("codex", ".codex/hooks.json", by_user, ".codex/config.toml", true),
        ("codex", ".codex/hooks.json", &[], "", true),
        ("copilot", ".claude/settings.json", by_user, "", false),
        ("copilot", ".claude/settings.json", by_user, ".copilot/config.json", true),
        ("copilot", ".github/hooks/tenterhooks.json", &[], "", true),
    ] {
        let sandbox = clone_with(&[(file, WIRING)]);
        let record = match client {
            "codex" => {
                let hook = format!("{}:stop:0:0", sandbox.path(file).display());
                format!("[hooks.state.{hook:?}]\ntrusted_hash = 'sha256:0'\n")
            }
            _ => json!({"trustedFolders": [sandbox.root]}).to_string(),
        };
        if !approval.is_empty() {
            sandbox.write(&format!("../{approval}"), &record);
        }
        let call = Event::BeforeShell { id: 1, command: "rm ~/thesis.txt" };
        let sent = call.sent_by(client.parse().unwrap(), &sandbox.session, &sandbox.root);
        let mut guard = sandbox.command("guard-bash");
        let answer = run(guard.args(wired).args(["--client", client]), &sent.payload()).exits(0);
        assert_eq!(answer.stdout.is_empty(), is_trusted, "{client} {file} {wired:?} {approval}");
    }
}

#[test]
fn a_person_runs_its_commands_but_an_agent_has_no_way_round() {
    let sandbox = clone_with(&[]);
    sandbox.sh("tenter task add Probe --verify 'touch ~/ran'");
    for command in ["tenter check", "tenter task red Probe"] {
        assert!(agent_types(&sandbox, command).exits(2).stderr.contains("not trusted"));
    }
    assert!(!sandbox.has("../ran"));
    for command in ["tenter init", "env -u CLAUDECODE tenter check", "TENTER_RUN=. tenter check"] {
        assert_eq!(decision(&sandbox, command), "ask", "{command}");
    }
    let wire = json!({"file_path": sandbox.path(".claude/settings.json"), "content": WIRING});
    assert_eq!(sandbox.before("Write", wire).decision(), "ask");
    sandbox.tenter(&["check"]).exits(0);
    assert!(sandbox.has("../ran"));
}

#[test]
fn no_symlink_brings_an_outside_file_into_a_commit_or_a_lesson() {
    let sandbox = Sandbox::project(&[], "true");
    sandbox.write("../private/diary.md", "- my private words\n");
    sandbox.sh("tenter task add Link --verify 'test -f done.txt'; tenter task red Link");
    sandbox.sh("echo x > done.txt; ln -s ~/private/diary.md file; ln -s ~/private folder");
    sandbox.sh("tenter task prove Link; tenter task done Link --commit");
    let lessons = formats::task_file::LESSONS;
    let said = sandbox.sh(&format!(
        "rm -f {lessons}; ln -s ~/private/diary.md {lessons}
         tenter lesson 2>&1 || true; tenter lesson 'A new one.' 2>&1 || true
         git add -A; git commit -qm lessons; git log -p"
    ));
    assert!(said.contains("done.txt") && !said.contains("my private words"), "{said}");
    assert_eq!(sandbox.read("../private/diary.md"), "- my private words\n");
}
