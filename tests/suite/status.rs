//! What `tenter` reports of a session, and how it prints.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Sandbox, finish, run};

#[test]
fn status_follows_the_tests_and_exits_3_while_work_waits() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.tenter(&["status"]).exits(0).says("no run is recorded");
    sandbox.prompt("Change the answer.");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.tenter(&["statusline"]).says("✓ 1\n");
    sandbox.agent_runs("echo 41 > answer.txt");
    sandbox.tenter(&["status"]).exits(3).says("stale").says("unverified");
    sandbox.tenter(&["statusline"]).says("✓ 1 stale");

    assert_eq!(sandbox.stop("Done.").decision(), "block");
    sandbox.tenter(&["status"]).exits(3).says("sent back");
    assert_eq!(sandbox.stop("Done.").decision(), "");
    let status = sandbox.tenter(&["status", "--json"]).exits(3).json();
    assert_eq!(
        (&status["tests"]["status"], &status["gate"]["state"]),
        (&json!("failed"), &json!("not_done"))
    );
    let elsewhere = run(
        sandbox.command("tenter").arg("statusline").current_dir("/"),
        &json!({"cwd": sandbox.root}).to_string(),
    );
    assert_eq!(elsewhere.stdout, "needs you · ✗ 1\n");
    sandbox.tenter(&["status", "--dismiss"]).exits(0).says("NOT done");
}

#[test]
fn project_and_user_wiring_count_and_say_everything_once() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.sh("tenter init --user");
    sandbox.prompt("Change the answer.");
    sandbox.agent_runs("echo 41 > answer.txt");
    assert_eq!(sandbox.before("Bash", json!({"command": "rm -rf ~"})).decision(), "deny");
    let speakers = |answers: crate::support::Answers| {
        answers.0.iter().filter(|ran| !ran.stdout.is_empty()).count()
    };
    assert_eq!(speakers(sandbox.agent_runs("sh tests/run.sh | tail")), 1);
    assert_eq!([(); 2].map(|()| speakers(sandbox.stop("Done."))), [1, 1]);
    let log = sandbox.tenter(&["log", "--json"]).json();
    let count = |kind| log.as_array().unwrap().iter().filter(|entry| entry["kind"] == kind).count();
    assert_eq!((count("deny"), count("block")), (1, 1), "{log:#}");
}

#[test]
fn a_logged_command_neither_steers_the_terminal_nor_leaks_a_secret() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.before("Bash", json!({"command": "API_TOKEN=hunter2 rm -rf ~ '\u{1b}[2J\u{9b}'"}));
    for command in [&["log"][..], &["log", "--json"], &["status"]] {
        let printed = sandbox.tenter(command).says("rm -rf").stdout;
        assert!(
            !printed.contains(['\u{1b}', '\u{9b}']) && !printed.contains("hunter2"),
            "{printed}"
        );
    }
}

#[test]
fn every_command_has_examples_and_survives_a_closed_pipe() {
    let sandbox = Sandbox::with_answer("42");
    let mut pending = vec![Vec::new()];
    while let Some(command) = pending.pop() {
        let words: Vec<_> = command.iter().map(String::as_str).chain(["--help"]).collect();
        let help = sandbox.tenter(&words).exits(0).says("Example").stdout;
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .map_while(|line| line.split_whitespace().next());
        pending.extend(
            listed
                .filter(|name| *name != "help")
                .map(|name| [command.clone(), vec![name.to_owned()]].concat()),
        );
    }
    for command in [&["status"][..], &["rules"], &["completions", "zsh"]] {
        let closed = std::io::pipe().unwrap().1;
        let mut tenter = sandbox.command("tenter");
        tenter.args(command).stdout(closed).stderr(Stdio::piped());
        assert_eq!(finish(tenter.spawn().unwrap()).exits(0).stderr, "");
    }
}

#[test]
fn a_check_in_a_git_hook_is_not_aimed_at_the_real_repository() {
    let sandbox = Sandbox::project(
        &[("a", "")],
        "cd $(mktemp -d) && git init -q && touch stray && git add stray",
    );
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\ntenter check --base main\n");
    sandbox
        .sh("chmod +x .git/hooks/pre-commit; git worktree add -q ../side; cd ../side; echo 1 >a; \
         git commit -am a");
    assert_eq!(sandbox.sh("git diff --name-only main side; git config core.bare"), "a\nfalse\n");
}

#[test]
fn a_mistaken_argument_does_not_steer_the_terminal() {
    let refused =
        Sandbox::empty().tenter(&["log", "-n", "a\rb\u{9b}"]).exits(2).says("invalid value");
    assert!(!refused.stderr.contains(['\r', '\u{9b}']), "{refused:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_whose_name_is_not_utf8_is_refused_untouched() {
    let said = Sandbox::empty()
        .sh(r"mkdir $(printf '\326\320'); cd *; tenter init 2>&1 || echo $?; ls -A");
    assert!(said.ends_with("is not UTF-8; rename the folder\n2\n"), "{said}");
}

#[test]
fn runs_and_tasks_are_reported_in_a_folder_that_was_never_set_up() {
    let routine = "description = 'd'\n[[step]]\nname = 'a'\ncommand = 'test -e ../ready'";
    let sandbox = Sandbox::repository(&[(".claude/routines/mine/routine.toml", routine)]);
    sandbox.tenter(&["status"]).exits(2).says("tenter init");
    sandbox.tenter(&["run", "mine"]).exits(3);
    sandbox.tenter(&["status"]).exits(3);
    sandbox.tenter(&["statusline"]).says("needs you");
    sandbox.sh(
        "touch ../ready; tenter run --resume; tenter task park $(tenter task add A --verify false)",
    );
    let status = sandbox.tenter(&["status"]).exits(0).says("Board: 1 parked").says("exited with 1");
    assert!(!status.stdout.contains("succeeded"), "{status:?}");
    sandbox.tenter(&["log"]).says("succeeded");
    sandbox.tenter(&["log", "--kind", "denied"]).says("Nothing of the kind `denied`");
}

#[test]
fn arguments_are_taken_as_people_type_them() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.write("my notes", "unsaved");
    sandbox.tenter(&["explain", "rm", "-rf", "my notes"]).exits(0).says("ask (delete-unsaved)");
    sandbox.tenter(&["pause", "2h"]).exits(0).says("120 minutes");
    sandbox.tenter(&["pause", "25h"]).exits(2).says("up to a day");
    sandbox.tenter(&["lesson"]).exits(0).says("no lessons");
    sandbox
        .tenter(&["task", "add", "A", "--verify", "false", "--path", "["])
        .exits(2)
        .says("--path");
    for id in ["任务", "abcde"] {
        sandbox.write(&format!(".claude/tasks/{id}.md"), "---\nverify: false\n---\n# A\n");
    }
    sandbox.tenter(&["task", "edit", "abcde"]).exits(2).says("--priority");
    sandbox.tenter(&["task", "list"]).says("任务   open").says("abcde  open");
}

#[test]
fn status_says_that_a_broken_config_leaves_work_unchecked() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.write(".claude/tenter.toml", "[[chek]]");
    sandbox.tenter(&["status"]).exits(0).says("no work is checked").says("tenter.toml:1");
}
