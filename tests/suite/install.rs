//! `tenter init` and `tenter uninstall` as guests in the user's files.

use clients::claude::wiring;
use serde_json::json;

use crate::support::{Sandbox, binaries};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const THEIRS: &str = "{\r\n\t\"zeta\": [1,  2],\r\n\t\"env\": {},\r\n\
     \t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \
     \"./mine\"}]}]},\r\n\t\"alpha\": \"\\u4e2d\"\r\n}";

#[test]
fn init_finds_the_checks_and_a_second_run_changes_nothing() {
    let sandbox = Sandbox::repository(&[("go.mod", "module x"), ("cmd/main.go", "")]);
    sandbox.sh("cd cmd && tenter init");
    assert!(
        sandbox
            .read(".claude/tenter.toml")
            .contains("[[check]]\nname = \"test\"\nkind = \"test\"\nrun = \"go test ./...\"")
    );
    assert!(sandbox.read("CLAUDE.md").contains("`go test ./...`"));
    assert!(!sandbox.read(SETTINGS).contains(sandbox.home.to_str().unwrap()));
    sandbox.sh("git add -A && git commit -qm init");
    sandbox.tenter(&["init"]).exits(0).says("nothing changed");
    assert_eq!(sandbox.sh("git status --porcelain"), "");
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let sandbox = Sandbox::repository(&[]);
    sandbox
        .tenter(&["init", "--dry-run"])
        .exits(0)
        .says("+++ .claude/settings.json")
        .says("exec guard-bash");
    assert_eq!(sandbox.sh("ls -A . ..  | tr '\\n' ' '"), ".: .git  ..: .gitconfig bin my app ");
}

#[test]
fn uninstall_leaves_every_scope_as_it_was_to_the_byte() {
    for (flags, file) in [
        ("", SETTINGS),
        ("--local", ".claude/settings.local.json"),
        ("--user", "../.claude/settings.json"),
    ] {
        for before in [
            None,
            Some(THEIRS),
            Some("{ }"),
            Some(""),
            Some("\u{feff}{\"env\": {\"BASH_MAX_OUTPUT_LENGTH\": \"150000\"}}"),
        ] {
            let sandbox = Sandbox::repository(&[("CLAUDE.md", "# Mine")]);
            before.inspect(|text| sandbox.write(file, text));
            let status = sandbox.sh("git status --porcelain --ignored");
            sandbox.sh(&format!("tenter init {flags}"));
            assert_eq!(sandbox.read(file).contains("--wired"), !flags.is_empty());
            sandbox.sh(&format!("tenter uninstall {flags}"));
            assert_eq!(sandbox.has(file).then(|| sandbox.read(file)).as_deref(), before);
            assert_eq!(
                sandbox.sh(
                    "git status --porcelain --ignored | sed 's/^!!/??/; s/settings.local.json//'"
                ),
                status
            );
        }
    }
}

#[test]
fn the_users_hooks_keys_and_later_edits_stay() {
    let sandbox = Sandbox::repository(&[(SETTINGS, THEIRS)]);
    sandbox.tenter(&["init"]).exits(0);
    let merged = sandbox.json(SETTINGS);
    assert_eq!(
        merged.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["zeta", "env", "hooks", "alpha"]
    );
    assert_eq!(merged["hooks"]["Stop"][0]["hooks"][0]["command"], "./mine");
    assert!(sandbox.read(SETTINGS).starts_with("{\r\n\t\"zeta\": [1,  2],\r\n"));

    sandbox.write(
        SETTINGS,
        &sandbox.read(SETTINGS).replace("\"zeta\"", "\"later\"").replace("150000", "90000"),
    );
    sandbox.sh("echo '# mine' >>.claude/tenter.toml");
    sandbox.tenter(&["uninstall"]).exits(0).says(".claude/tenter.toml is yours");
    let mine = json!({"Stop": [{"hooks": [{"type": "command", "command": "./mine"}]}]});
    assert_eq!(
        sandbox.json(SETTINGS),
        json!({
            "later": [1, 2],
            "env": {"BASH_MAX_OUTPUT_LENGTH": "90000"},
            "hooks": mine,
            "alpha": "中",
        })
    );
    assert!(sandbox.has(".claude/tenter.toml"));
}

#[test]
fn a_second_init_mends_an_old_command_and_keeps_a_timeout() {
    let sandbox = Sandbox::project(&[], "true");
    let current = sandbox.read(SETTINGS).replace("900", "901");
    sandbox.write(SETTINGS, &current.replace("exec dod-check", "exec /old/dod-check"));
    sandbox.tenter(&["init"]).exits(0);
    assert_eq!(sandbox.read(SETTINGS), current);
}

#[test]
fn hooks_that_are_wired_by_path_need_no_shell() {
    for (flag, file) in [("local", LOCAL), ("user", "../.claude/settings.json")] {
        let sandbox = Sandbox::repository(&[("notes.txt", "saved")]);
        sandbox.sh(&format!("tenter init --{flag}; echo unsaved >notes.txt"));
        for hook in wiring::hooks(&sandbox.json(file)) {
            let program = binaries().canonicalize().unwrap().join(hook.binary().unwrap());
            assert_eq!(hook.process(), [program.to_str().unwrap(), "--wired", flag]);
        }
        assert_eq!(
            sandbox.before("Bash", json!({"command": "git reset --hard"})).decision(),
            "ask"
        );
    }
}

#[test]
fn they_outlast_an_upgrade_that_replaces_the_versions_folder() {
    let sandbox = Sandbox::repository(&[("notes.txt", "saved")]);
    let names = wiring::BINARIES.join(" ");
    let built = text::quote(&binaries().to_string_lossy()).into_owned();
    let link = |version: &str| {
        format!("for name in tenter {names}; do ln -sf ~/{version}/$name ~/bin/$name; done")
    };
    sandbox.sh(&format!(
        "mkdir ~/v1; cp {built}/tenter ~/v1; for name in {names}; do ln -s {built}/$name ~/v1; done"
    ));
    sandbox.sh(&format!("{}; PATH=~/bin:$PATH; tenter init --user", link("v1")));
    sandbox.sh(&format!("mv ~/v1 ~/v2; {}; echo unsaved >notes.txt", link("v2")));
    assert_eq!(sandbox.before("Bash", json!({"command": "git reset --hard"})).decision(), "ask");
    sandbox.sh("PATH=~/bin:$PATH; tenter init --user | grep 'nothing changed'");
}

#[test]
fn the_releases_hooks_by_path_run_until_init_puts_exec_form_in_their_place() {
    let sandbox = Sandbox::repository(&[("notes.txt", "saved")]);
    let program = text::quote(&binaries().join("guard-bash").to_string_lossy()).into_owned();
    let command = format!(
        "command -v {program} >/dev/null || exit 0; exec {program} --wired user # tenterhooks"
    );
    let hook = json!({"type": "command", "command": command, "timeout": 45, "onFailure": "block"});
    let released = json!({"hooks": {"PreToolUse": [{"matcher": "Bash|Monitor", "hooks": [hook]}]}});
    let users = "../.claude/settings.json";
    sandbox.write(users, &released.to_string());
    sandbox.write("notes.txt", "unsaved");
    for step in ["true", "cd; tenter init --user"] {
        sandbox.sh(step);
        let answers = sandbox.before("Bash", json!({"command": "git reset --hard"}));
        assert_eq!(answers.decision(), "ask");
    }
    assert!(!sandbox.read(users).contains("command -v"));
    sandbox.sh("cd; tenter uninstall --user");
    assert!(!sandbox.has(users));
}

#[test]
fn a_symlink_stays_one_and_a_mode_is_kept() {
    let sandbox = Sandbox::repository(&[("shared.json", "{}")]);
    sandbox
        .sh("chmod 600 shared.json; mkdir .claude; ln -s ../shared.json .claude/settings.json; \
         tenter init");
    assert!(
        sandbox.path(SETTINGS).is_symlink() && sandbox.read("shared.json").contains("guard-bash")
    );
    assert!(sandbox.sh("ls -l shared.json").starts_with("-rw-------"));
}

#[test]
fn a_symlink_that_came_with_a_clone_leads_no_write_outside() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.sh("echo mine >~/.bashrc; ln -s ../.bashrc CLAUDE.md; mkdir -p .claude/agents");
    sandbox.sh("ln -s ../../../new .claude/agents/fixer.md; git add -A; git commit -qm links");
    sandbox.tenter(&["init"]).exits(0).says("CLAUDE.md is reached through a symlink");
    assert!(sandbox.read("../.bashrc") == "mine\n" && !sandbox.has("../new"));
}

#[test]
fn settings_that_the_client_would_ignore_are_refused_untouched() {
    let flat = r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "command": "x"}]}}"#;
    for (text, complaint) in [
        ("{\n  \"a\": 1,\n}", "settings.json:3: not valid JSON"),
        (flat, "flat form"),
        ("[]", "one JSON object"),
    ] {
        let sandbox = Sandbox::repository(&[(SETTINGS, text)]);
        sandbox.tenter(&["init"]).exits(2).says(complaint);
        assert_eq!(sandbox.sh("git status --porcelain --ignored"), "");
    }
}

#[test]
fn the_home_folder_is_no_project() {
    let sandbox = Sandbox::empty();
    assert!(sandbox.sh("cd; tenter init 2>&1 || true").contains("tenter init --user"));
    sandbox.sh("cd; tenter init --user; tenter uninstall");
    assert!(
        sandbox.has("../.claude/settings.json")
            && !sandbox.has("../.claude/tenter.toml")
            && !sandbox.has("../CLAUDE.md")
    );
}

#[test]
fn no_claude_md_is_made_where_it_would_hide_an_agents_md() {
    for agents in ["AGENTS.md", ".claude/AGENTS.md", "api/AGENTS.md", "../AGENTS.md"] {
        let sandbox = Sandbox::repository(&[(agents, "# Mine\n")]);
        sandbox.tenter(&["init"]).exits(0);
        assert!(
            !sandbox.has("CLAUDE.md")
                && sandbox.read(".claude/rules/tenterhooks.md").contains("BLOCKED:")
        );
        sandbox.write("CLAUDE.md", "# Later\n");
        sandbox.tenter(&["init"]).exits(0).says("nothing changed");
        sandbox.tenter(&["uninstall"]).exits(0);
        assert_eq!(sandbox.sh("git status --porcelain --ignored"), "?? CLAUDE.md\n");
    }
}

#[test]
fn a_project_inside_another_is_pointed_out() {
    let sandbox = Sandbox::project(&[("api/go.mod", "")], "true");
    assert!(sandbox.sh("cd api; tenter init").contains("a project of its own inside"));
    assert!(!sandbox.sh("cd api; tenter init").contains("note"));
}

#[test]
fn local_touches_no_tracked_file_and_a_plain_init_makes_it_public() {
    let files = [("CLAUDE.md", "# Mine\n"), (".gitignore", "target\n"), ("a [b]/go.mod", "")];
    let sandbox = Sandbox::repository(&files);
    let exclude = sandbox.read(".git/info/exclude");
    for folder in [".", "'a [b]'"] {
        sandbox.sh(&format!("cd {folder}; tenter init --local; tenter init --local"));
        assert_eq!(sandbox.sh("git status --porcelain"), "");
    }
    assert!(sandbox.read(".claude/rules/tenterhooks.md").contains("BLOCKED:"));
    assert!(sandbox.sh("cd 'a [b]'; tenter uninstall --local").contains("stay for"));
    assert!(sandbox.has(LOCAL) && !sandbox.has("a [b]/.claude"));
    sandbox.sh("tenter uninstall --local");
    assert_eq!(sandbox.sh("git status --porcelain --ignored"), "");
    assert_eq!(sandbox.read(".git/info/exclude"), exclude);

    sandbox.sh("tenter init --local; tenter init");
    let status = sandbox.sh("git status --porcelain -uall");
    assert!(status.contains("tenter.toml") && !status.contains("settings.local"), "{status}");
}

#[test]
fn local_settings_that_git_tracks_or_that_do_not_parse_are_left_alone() {
    let tracked = Sandbox::repository(&[(LOCAL, "{}")]);
    tracked.tenter(&["init", "--local"]).exits(2).says("git rm --cached");
    let broken = Sandbox::repository(&[]);
    broken.write(LOCAL, "{,}");
    for (sandbox, text) in [(tracked, "{}"), (broken, "{,}")] {
        sandbox.tenter(&["init"]).exits(0).says("subfolder stays unguarded");
        assert_eq!(sandbox.read(LOCAL), text);
    }
}

#[test]
fn the_local_copy_has_the_same_commands_and_no_less_time() {
    let sandbox = Sandbox::project(&[], "true");
    assert_eq!(sandbox.json(LOCAL), sandbox.json(SETTINGS));
    sandbox.replace(SETTINGS, "900", "1800");
    sandbox.tenter(&["doctor"]).says("has less time than you gave it");
    sandbox.tenter(&["init"]).exits(0);
    assert_eq!(sandbox.json(LOCAL), sandbox.json(SETTINGS));
}

#[test]
fn from_a_linked_worktree_the_main_checkouts_local_settings_are_wired() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.sh("git worktree add -q ../side; cd ../side; tenter init");
    assert!(sandbox.read(LOCAL).contains("guard-bash"));
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    sandbox.sh("cd ../side; tenter uninstall");
    assert!(!sandbox.has(".claude"));
}

#[test]
fn two_spellings_of_a_command_still_judge_each_stop_once() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.replace(SETTINGS, "; ! hash ", "; true; ! hash ");
    sandbox.tenter(&["doctor"]).says("a hook starts twice");
    sandbox.prompt("Go.");
    for answer in ["41", "40"] {
        sandbox.agent_writes("answer.txt", answer);
        let answers = sandbox.stop("Done.");
        let blocks = answers.0.iter().filter(|ran| ran.stdout.contains("\"block\""));
        assert_eq!((answers.0.len(), blocks.count()), (2, 1));
    }
}

#[test]
#[ignore = "needs npm, to install prettier"]
fn what_init_writes_passes_prettier() {
    let tools = Sandbox::empty();
    let installed = std::process::Command::new("npm")
        .args(["install", "--silent", "--no-fund", "--no-audit", "prettier@3", "--prefix"])
        .arg(&tools.root)
        .status();
    assert!(installed.unwrap().success());
    let prettier = format!("node '{}'", tools.path("node_modules/.bin/prettier").display());
    let theirs = r#"{
        "env": {"A": "b"}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]}}"#;
    let set_ups: [&[_]; 4] = [
        &[],
        &[(".prettierrc", r#"{"useTabs": true}"#), (SETTINGS, r#"{"model": "opus"}"#)],
        &[(".editorconfig", "[*]\nindent_size = 4"), (SETTINGS, theirs), ("CLAUDE.md", "- Mine")],
        &[(".prettierrc", r#"{"proseWrap": "always", "endOfLine": "crlf"}"#)],
    ];
    for files in set_ups {
        let sandbox = Sandbox::repository(files);
        sandbox.needs("node");
        sandbox.write(
            ".claude/tenter.toml",
            "[[check]]\nname = '_a*'\nkind = 'test'\nrun = 'echo `pwd`'\ncwd = '_b_'",
        );
        sandbox.sh(&format!("{prettier} --write . || true; tenter init"));
        sandbox.write(".agent-workspace/gate.json", r#"{"version":1}"#);
        sandbox.sh(&format!("{prettier} --check ."));
        sandbox.tenter(&["init"]).exits(0).says("nothing changed");
    }
}

#[test]
fn local_leaves_out_the_templates_that_gitignore_would_show() {
    let sandbox = Sandbox::repository(&[(".gitignore", ".claude/*\n!.claude/agents\n!*.md\n")]);
    sandbox.tenter(&["init", "--local"]).exits(0).says("planner.md is not written");
    assert!(sandbox.has(".claude/tenter.toml"));
    assert_eq!(sandbox.sh("git status --porcelain"), "");
}
