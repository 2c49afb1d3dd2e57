//! `tenter init`, `tenter uninstall` and `tenter doctor`.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::support::Sandbox;

const SETTINGS: &str = ".claude/settings.json";
const MAKEFILE: (&str, &str) =
    ("Makefile", "test:\n\ttest -f Makefile\nlint:\n\ttest -s Makefile\n");

/// A project that is set up, on a machine with a recent client.
fn healthy() -> Transcript {
    let session = Transcript::new(Sandbox::with_answer("42"));
    session.stand_in("claude", "echo '9.0.0 (Claude Code)'");
    session
}

/// Its diff holds every file that `init` writes, with the agents' instructions.
#[test]
fn what_init_writes() {
    let mut session = Transcript::new(Sandbox::repository(&[MAKEFILE]));
    session.types("tenter init --dry-run");
    assert_snapshot!(session);
}

#[test]
fn init_and_uninstall() {
    let mut session = Transcript::new(Sandbox::repository(&[MAKEFILE, ("CLAUDE.md", "# App\n")]));
    session.types_each(&["tenter init", "tenter init", "tenter init --local"]);
    session.shell("mkdir docs && cd docs && tenter init");
    session.types_each(&["tenter uninstall --local", "tenter uninstall", "tenter uninstall"]);
    assert_snapshot!(session);
}

#[test]
fn files_that_a_person_has_edited() {
    let mut session = Transcript::new(Sandbox::repository(&[]));
    session.types("tenter init");
    session.shows(".claude/tenter.toml");
    session.shows("CLAUDE.md");

    let config = "[done]\nrequire_test = true\noff_limits = ['LICENSE']\n\
        together = [{ when = ['api.py'], then = ['API.md'] }]\n\
        [[check]]\nname = 'test'\nkind = 'test'\nrun = 'true'\ncwd = 'api'\n";
    session.write(".claude/tenter.toml", config);
    session.shows(".claude/tenter.toml");
    session.types("tenter init --dry-run");

    session.write("CLAUDE.md", &session.read("CLAUDE.md").replace("Never", "Do not"));
    session.write(".agent-workspace/plan.md", "");
    session.given("CLAUDE.md and an agent are edited.", "echo More. >> .claude/agents/fixer.md");
    session.types_each(&["tenter init", "tenter uninstall"]);
    assert_snapshot!(session);
}

#[test]
fn unusual_places() {
    let mut session = Transcript::new(Sandbox::empty());
    session.shell("cd && tenter init");
    session.types_each(&["tenter init --user", "tenter uninstall", "tenter uninstall --user"]);

    let inner = [("inner/go.mod", "")];
    session.scene("A project inside another.", Sandbox::project(&inner, "true"));
    session.shell("cd inner && tenter init");

    session.scene("CLAUDE.md is a committed symlink that leads out.", Sandbox::repository(&[]));
    session.sh("ln -s ../notes.md CLAUDE.md && git add -A && git commit -qm link");
    session.types("tenter init");
    session.shell("mkdir gone && cd gone && rmdir ../gone && tenter init");
    assert_snapshot!(session);
}

#[test]
fn settings_that_init_refuses() {
    let mut session = Transcript::new(Sandbox::repository(&[(SETTINGS, "")]));
    for text in ["{,}", "[]", r#"{"model": 5}"#, r"\351"] {
        session
            .given(&format!("The settings hold {text}"), &format!("printf '{text}' > {SETTINGS}"));
        session.types("tenter init");
    }
    assert_snapshot!(session);
}

#[test]
fn doctor_when_all_is_well() {
    let mut session = healthy();
    session.types("tenter doctor");
    assert_snapshot!(session);
}

#[test]
fn doctor_on_the_machine() {
    let mut session = Transcript::new(Sandbox::repository(&[]));
    session.stand_in("claude", "exit 1");
    session.remark("Nothing is set up.");
    session.types_each(&["tenter doctor", "PATH=/nowhere tenter doctor"]);

    session.stand_in("claude", "echo '1.0.0 (Claude Code)'");
    session.write(".claude/tenter.toml", "");
    session.write(".agent-workspace/gate.json", r#"{"version": 9}"#);
    session.given("An old client, a pause, no checks and newer state.", "tenter pause");
    session.types("tenter doctor");

    let checks = "check = [
        { name = 'a', kind = 'test', run = 'true', cwd = 'nowhere' },
        { name = 'b', kind = 'test', run = 'no-such-tool && python9 -m no_such_module' },
    ]";
    session.write(".claude/tenter.toml", checks);
    session.stand_in("python9", "exit 1");
    session.given("Checks that cannot start, and a symlink.", "ln -s x .agent-workspace/logs");
    session.types("tenter doctor");

    session.given("A mistake in the config.", "echo 'notfy = 1' > .claude/tenter.toml");
    session.types("tenter doctor");
    assert_snapshot!(session);
}

#[test]
fn doctor_on_the_settings() {
    let mut session = healthy();
    let mistakes = json!({
        "disableAllHooks": true,
        "permissions": {"allow": "Bash", "defaultMode": "yes"},
        "cleanupPeriodDays": "7",
        "includeCoAuthoredBy": "no",
        "env": [],
        "hooks": {
            "Stop": {},
            "PreToolUse": [{"command": "true"}],
            "PostToolUse": [{"matcher": 1, "hooks": [{"timeout": "5"}]}],
        },
    });
    session.write(SETTINGS, &mistakes.to_string());
    session.write(".claude/settings.local.json", "{,}");
    session.shows(SETTINGS);
    session.types("tenter doctor");
    assert_snapshot!(session);
}

#[test]
fn doctor_on_hooks_that_do_not_work() {
    let mut session = healthy();
    let wired = |script: &str, name: &str| {
        let command = format!("{script}; exec {name} # tenterhooks");
        json!({"hooks": [{"type": "command", "command": command}]})
    };
    let denial = r#"echo '{"hookSpecificOutput": {"permissionDecision": "deny"}}'; exit"#;
    let hooks = json!({
        "PreToolUse": [wired(denial, "guard-bash"), wired("exit", "guard-files")],
        "PostToolUse": [wired("echo Hello; exit", "check-test-result")],
        "PostToolBatch": [wired("echo Broken; exit 1", "loop-detector")],
    });
    session.write(SETTINGS, &json!({"hooks": hooks}).to_string());
    session.sh("rm .claude/settings.local.json");
    session.remark("Each hook is broken in another way.");
    session.types("tenter doctor");

    session.stand_in("git", "echo 'git is broken'; exit 1");
    session.remark("So is git.");
    session.types("tenter doctor");
    assert_snapshot!(session);
}
