//! `tenter doctor`, and the wiring as it is run.

use serde_json::json;

use crate::support::{Sandbox, binaries, run};

const SETTINGS: &str = ".claude/settings.json";
const STOP: &str = r#"{"type": "command", "command": "dod-check"}"#;

fn with_program(sandbox: &Sandbox, name: &str, script: &str) {
    sandbox.write(&format!("../bin/{name}"), &format!("#!/bin/sh\n{script}\n"));
    sandbox.sh(&format!("chmod +x ~/bin/{name}"));
}

fn healthy() -> Sandbox {
    let sandbox = Sandbox::with_answer("42");
    with_program(&sandbox, "claude", "echo '2.1.358 (Claude Code)'");
    sandbox
}

#[test]
fn a_sound_set_up_is_proven_and_left_untouched() {
    let sandbox = healthy();
    let state = sandbox.sh("git status --porcelain; ls -R .agent-workspace ~/.local");
    let findings = sandbox.tenter(&["doctor", "--json"]).exits(0).json();
    let at = |level| {
        findings
            .as_array()
            .unwrap()
            .iter()
            .filter(|f| f["level"] == level)
            .map(|f| f["id"].as_str().unwrap())
            .collect::<Vec<_>>()
    };
    assert!(at("good").ends_with(&clients::claude::wiring::BINARIES), "{findings:#}");
    assert_eq!((at("warning"), at("info")), (vec![], vec!["last fired"]));
    assert_eq!(sandbox.sh("git status --porcelain; ls -R .agent-workspace ~/.local"), state);
    sandbox.sh("tenter init --user");
    assert!(!sandbox.tenter(&["doctor"]).exits(0).stdout.contains("warn"));
}

#[test]
fn each_fault_is_named_with_its_fix() {
    let check = |run: &str| format!("[[check]]\nname = 'a'\nkind = 'test'\n{run}");
    let cases = [
        (
            ".claude/settings.local.json",
            r#"{"disableAllHooks": true}"#.into(),
            "`disableAllHooks` in .claude/settings.local.json",
        ),
        (
            ".claude/settings.local.json",
            r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "command": "x"}]}}"#.into(),
            "flat form",
        ),
        (
            "../.claude/settings.json",
            r#"{"permissions": {"allow": "Bash"}}"#.into(),
            "`permissions.allow` must be an array",
        ),
        (SETTINGS, "{\n\"a\": 1,\n}".into(), "settings.json:3"),
        (SETTINGS, r#"{"hooks": {"Stop": [{"hooks": [STOP]}]}}"#.replace("STOP", STOP), "lacks"),
        (".git/config", "[core\n".into(), "FAULT git: git failed"),
        ("../bin/git", "#!/bin/sh\necho git version 2.20.1".into(), "git 2.20.1 is too old"),
        (".claude/tenter.toml", check("rnu = 'x'"), "did you mean `run`"),
        (
            ".claude/tenter.toml",
            check("run = 'cd tests && CI=1 no-such-runner | tail'"),
            "cannot find `no-such-runner`",
        ),
        ("../bin/claude", "#!/bin/sh\necho 2.1.99".into(), "older than 2.1.295"),
    ];
    for (file, text, complaint) in cases {
        let sandbox = healthy();
        sandbox.write(file, &text);
        sandbox.sh("chmod +x ~/bin/*");
        sandbox.tenter(&["doctor"]).exits(1).says(complaint).says("Fix: ");
    }
}

#[test]
fn a_hook_that_is_wired_but_dead_is_found() {
    for (binary, stand_in, complaint) in
        [("guard-bash", "true", "does not catch"), ("loop-detector", "echo hello", "not JSON")]
    {
        let sandbox = healthy();
        with_program(&sandbox, binary, stand_in);
        let path = format!("{}/bin:{}", sandbox.home.display(), sandbox.search_path());
        run(sandbox.command("tenter").arg("doctor").env("PATH", path), "")
            .exits(1)
            .says(&format!("FAULT {binary}"))
            .says(complaint);
    }
}

#[test]
fn the_wiring_finds_the_binaries_in_cargos_folder_and_else_lets_work_go_on() {
    let sandbox = healthy();
    sandbox.write("answer.txt", "unsaved");
    let settings = sandbox.json(SETTINGS);
    let guard = clients::claude::wiring::ours(&settings)
        .into_iter()
        .find(|hook| hook.binary() == Some("guard-bash"))
        .unwrap();
    let payload = sandbox.payload(
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}}),
    );
    let fire = || {
        run(
            sandbox.command("/bin/sh").args(["-c", guard.command()]).env("PATH", sandbox.tools()),
            &payload.to_string(),
        )
    };
    assert_eq!(fire().exits(0).stdout, "");
    sandbox.sh(&format!("mkdir ~/.cargo; ln -s '{}' ~/.cargo/bin", binaries().display()));
    fire().exits(0).says("permissionDecision");
}

#[test]
fn run_by_hand_a_hook_says_what_it_is_and_an_unknown_event_is_ignored() {
    let sandbox = healthy();
    for binary in clients::claude::wiring::BINARIES {
        run(sandbox.command(binary).arg("--help"), "").exits(0).says("A Tenterhooks hook");
        run(sandbox.command(binary).arg("--version"), "")
            .exits(0)
            .says(&format!("{binary} {}", env!("CARGO_PKG_VERSION")));
        let unknown = sandbox.payload("SomethingNew", json!({"novel": [1], "prompt": null}));
        assert_eq!(run(&mut sandbox.command(binary), &unknown.to_string()).exits(0).stdout, "");
        run(&mut sandbox.command(binary), "{oops")
            .exits(if binary.starts_with("guard") { 2 } else { 1 })
            .says("not a Claude Code event");
    }
}

#[test]
fn a_state_folder_that_the_hooks_cannot_use_is_a_fault() {
    for (damage, finding) in [
        (
            "mv .agent-workspace ~/out; ln -s ~/out .agent-workspace",
            ".agent-workspace is a symlink",
        ),
        ("ln -s ~/out .agent-workspace/events.jsonl", "events.jsonl is a symlink"),
        (r#"echo '{"version": 2}' >.agent-workspace/gate.json"#, "newer Tenterhooks"),
    ] {
        let sandbox = healthy();
        sandbox.sh(damage);
        sandbox.tenter(&["doctor"]).exits(1).says(finding);
    }
}

#[test]
fn it_says_when_each_hook_last_fired_here_and_its_probes_do_not_count() {
    let sandbox = healthy();
    for _ in 0..2 {
        sandbox.tenter(&["doctor"]).exits(0).says("last fired: never");
    }
    sandbox.stop("Done.");
    sandbox.sh("touch -t 200101010000 ~/.local/state/tenterhooks/fired/*");
    let report = sandbox.tenter(&["doctor"]).exits(0).says("guard-bash never").stdout;
    assert!(report.contains("d ago\n"), "{report}");
    sandbox.stop("Done.");
    assert!(!sandbox.tenter(&["doctor"]).stdout.contains("d ago\n"));
    let other = sandbox.sh("git clone -q . ../other; cd ../other; tenter doctor");
    assert!(other.contains("last fired: never"), "{other}");
}

#[test]
fn a_teammate_who_only_cloned_is_told_how_to_guard_subfolders() {
    let mut sandbox = healthy();
    sandbox.sh("git clone -q . ../clone");
    sandbox.root = sandbox.home.join("clone");
    sandbox.tenter(&["doctor"]).exits(0).says("starts in a subfolder").says("tenter init --local");
    sandbox.sh("tenter init --local");
    assert!(!sandbox.tenter(&["doctor"]).exits(0).stdout.contains("warn"));
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    assert_eq!(sandbox.json(".claude/settings.local.json"), sandbox.json(SETTINGS));
}

#[test]
fn the_local_settings_at_the_top_count_in_a_part_and_in_a_worktree() {
    let sandbox = healthy();
    sandbox.sh("git worktree add -q ../side; mkdir api; cd api; touch go.mod; tenter init");
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    for folder in ["api", "../side"] {
        let report = sandbox.sh(&format!("cd {folder}; ! tenter doctor"));
        assert!(report.contains("settings.local.json switches our hooks off"), "{report}");
    }
}

#[test]
fn a_repository_of_dubious_ownership_is_a_fault() {
    let sandbox = healthy();
    let mut doctor = sandbox.command("tenter");
    doctor.arg("doctor").env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    run(&mut doctor, "").exits(1).says("dubious ownership").says("--add safe.directory '");
}
