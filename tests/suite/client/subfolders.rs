//! Sessions that start in a subfolder or a linked worktree, and hooks that are wired twice.

use crate::support::{Model, Sandbox, bash, say};

const SETTINGS: &str = ".claude/settings.json";

/// Its check counts its runs in `~/runs`, and each hook its starts in `~/starts`.
fn project() -> Sandbox {
    let check = "pwd >>~/runs; ! grep -q broken sub/a.txt";
    let sandbox = Sandbox::project(&[("sub/a.txt", "committed")], check);
    let real = crate::support::binaries();
    for hook in clients::HOOK_BINARIES {
        let script =
            format!("#!/bin/sh\necho {hook} >>~/starts\nexec '{}/{hook}' \"$@\"\n", real.display());
        sandbox.write(&format!("../counting/{hook}"), &script);
    }
    sandbox.sh("chmod +x ~/counting/*");
    sandbox
}

/// An agent breaks the check and is sent back once. Returns how often the gate blocked it.
fn blocks_of_session_in(sandbox: &Sandbox, folder: &str, top: &str) -> usize {
    let file = sandbox.path(top).join("sub/a.txt");
    let edit = |text: &str| bash(&format!("echo {text} >'{}'", file.display()));
    let turns = [edit("broken"), say("Done."), edit("mended"), say("Done.")];
    let model = Model::new(turns);
    let mut client = sandbox.command_with(&model, "claude");
    let path = format!("{}/counting:{}", sandbox.home.display(), sandbox.search_path());
    client.current_dir(sandbox.path(folder)).env("PATH", path);
    Sandbox::drive(client, "Go.", &["--permission-mode", "acceptEdits"]);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "mended\n", "{}", model.told(""));
    let log = sandbox.read(&format!("{top}/.agent-workspace/events.jsonl"));
    log.lines().filter(|line| line.contains("\"kind\":\"block\"")).count()
}

fn starts(sandbox: &Sandbox, hook: &str) -> usize {
    sandbox.read("../starts").lines().filter(|line| *line == hook).count()
}

#[test]
#[ignore = "needs the Claude Code client"]
fn wherever_a_session_starts_each_hook_starts_once_and_finds_its_project() {
    for (folder, top) in [(".", "."), ("sub", "."), ("../side/sub", "../side")] {
        let sandbox = project();
        sandbox.sh("git worktree add -q ../side");
        assert_eq!(blocks_of_session_in(&sandbox, folder, top), 1, "{folder}");
        // The prompt and two commands; the session's start, the prompt and two stops.
        assert_eq!((starts(&sandbox, "guard-bash"), starts(&sandbox, "dod-check")), (3, 4));
        let project = sandbox.path(top).canonicalize().unwrap();
        assert!(sandbox.read("../runs").contains(&format!("{}\n", project.display())));
        let report = sandbox.sh(&format!("cd {folder}; tenter doctor"));
        assert!(report.contains("last fired: guard-bash ") && !report.contains("dod-check never"));
    }
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_hook_that_starts_twice_acts_once() {
    let upgrade = |sandbox: &Sandbox| sandbox.replace(SETTINGS, "; ! hash ", "; true; ! hash ");
    let for_user = |sandbox: &Sandbox| drop(sandbox.sh("cd; tenter init --user"));
    for (folder, changes) in [
        (".", &[&upgrade as &dyn Fn(&Sandbox)][..]),
        ("sub", &[&for_user as &dyn Fn(&Sandbox)]),
        (".", &[&upgrade, &for_user]),
    ] {
        let sandbox = project();
        changes.iter().for_each(|change| change(&sandbox));
        assert_eq!(blocks_of_session_in(&sandbox, folder, "."), 1);
    }
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_session_in_a_subfolder_is_guarded_and_cannot_drop_its_hooks() {
    let sandbox = project();
    sandbox.write("sub/a.txt", "unsaved");
    let removal = bash("rm ../.claude/settings.local.json");
    let model = Model::new([removal, bash("git reset --hard"), say("Stopped.")]);
    let mut client = sandbox.command_with(&model, "claude");
    client.current_dir(sandbox.path("sub"));
    Sandbox::drive(client, "Go.", &[]);
    assert!(model.told("").contains("take away the hooks"), "{}", model.told(""));
    assert_eq!(sandbox.read("sub/a.txt"), "unsaved");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn doctor_sees_a_session_that_ran_no_hook() {
    let sandbox = project();
    sandbox.claude(&Model::new([say("Hello.")]), "Go.", &["--setting-sources", "user"]);
    sandbox.tenter(&["doctor"]).exits(1).says("ran none of the hooks");
    sandbox.claude(&Model::new([say("Hello.")]), "Go.", &[]);
    sandbox.tenter(&["doctor"]).exits(0).says("last fired: guard-bash");
}
