//! Ask or deny, and the person's say in it: the config, `tenter pause`, `explain` and `rules`.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::busy_project;
use crate::support::Sandbox;

#[test]
fn a_hands_off_session_is_asked_only_while_the_person_is_there() {
    let sandbox = Sandbox::project(&[], "true");
    let decision = |mode: &str, attended: &str| {
        let call = json!({
            "tool_name": "Bash",
            "tool_input": {"command": "npm publish"},
            "permission_mode": mode,
        });
        sandbox.guard("guard-bash", call, &[("CLAUDE_CODE_SESSION_ATTENDED", attended)]).decision()
    };
    sandbox.prompt("<task-notification>\n<task-id>a</task-id>\n</task-notification>");
    assert_eq!([decision("default", "0"), decision("auto", "1")], ["ask", "deny"]);
    sandbox.prompt("Release it.");
    for mode in ["bypassPermissions", "auto", "dontAsk"] {
        assert_eq!([decision(mode, "1"), decision(mode, "0")], ["ask", "deny"]);
    }
    let marker = sandbox.sh("find ~/.local/state -name last-prompt");
    std::fs::File::open(marker.trim())
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(11 * 60))
        .unwrap();
    assert_eq!(decision("auto", "1"), "deny");
}

#[test]
fn only_the_person_hears_how_to_lift_a_rule_and_the_log_keeps_the_call() {
    let sandbox = busy_project();
    let answers = sandbox.judge("rm -rf ~");
    assert!(
        answers.to_person().contains("[guard.rules]") && !answers.to_agent().contains("pause"),
        "{answers:?}"
    );
    sandbox.tenter(&["log"]).says("deny").says("the home folder");
}

#[test]
fn a_skills_command_cannot_be_asked_about_and_is_refused() {
    let call = json!({
        "hook_event_name": "PreSkillShellCommand",
        "tool_input": {"command": "git reset --hard"},
    });
    assert_eq!(busy_project().guard("guard-bash", call, &[]).decision(), "block");
}

#[test]
fn the_config_sets_levels_prefixes_paths_branches_and_rules_of_its_own() {
    let sandbox = busy_project();
    let config = r#"
        [guard]
        allow = ["make nuke", "terraform destroy -target"]
        precious = ["legacy/", "dist/app.js"]
        disposable = ["notes/", "~/.bashrc"]
        protected_branches = ["team/*"]
        rules = { publish = "off", discard-changes = "deny", shutdown = "ask" }
        custom = [
  { id = "no-deploy", command = "fly deploy --app=prod", message = "CI deploys.", level = "deny" },
        ]
    "#;
    sandbox.write(".claude/tenter.toml", config);
    sandbox.sh("tenter init --local");
    sandbox.decides(&[
        ("npm publish", ""),
        ("git reset --hard", "deny"),
        ("reboot", "deny"),
        ("make nuke", ""),
        ("make nuke; rm -rf src", "ask"),
        ("terraform destroy -target x", ""),
        ("terraform destroy", "ask"),
        ("rm -r legacy", "ask"),
        ("rm -r dist", "ask"),
        ("rm -r notes ~/.bashrc", ""),
        ("git push -f origin team/a", "ask"),
        ("fly deploy --app staging", ""),
    ]);
    assert!(sandbox.judge("sudo fly deploy --app prod").to_agent().ends_with("Hint: CI deploys."));
    sandbox.tenter(&["rules"]).says("no-deploy");
    sandbox.tenter(&["rules", "publish"]).says("Is off");
    sandbox.write(
        "../../.claude/tenter.toml",
        "[guard.rules]\npublish = 'deny'\ndestroy-infrastructure = 'ask'",
    );
    sandbox.decides(&[("npm publish", "deny"), ("terraform destroy -target x", "ask")]);
}

#[test]
fn a_broken_config_leaves_the_rules_on_and_the_person_is_told_where() {
    let sandbox = busy_project();
    for (config, told) in [
        ("[guard]\nalow = []", "tenter.toml:2: unknown key `alow`"),
        (
            "[guard.rules]\n\nforce-psh = 'off'",
            "tenter.toml:3: unknown rule `force-psh`; did you mean `force-push`?",
        ),
    ] {
        sandbox.write(".claude/tenter.toml", config);
        let answers = sandbox.judge("git push -f origin main");
        assert!(answers.decision() == "ask" && answers.to_person().contains(told), "{answers:?}");
        sandbox.tenter(&["rules"]).exits(2);
    }
}

#[test]
fn a_pause_lifts_the_guards_visibly_until_it_is_ended() {
    let sandbox = busy_project();
    sandbox.tenter(&["pause", "5"]).exits(0).says("5 minutes");
    let answers = sandbox.judge("git reset --hard");
    assert!(
        answers.decision().is_empty() && answers.to_person().contains("Paused until"),
        "{answers:?}"
    );
    sandbox.tenter(&["pause", "0"]).exits(0);
    sandbox.decides(&[
        ("git reset --hard", "ask"),
        ("tenter pause", "deny"),
        ("tenter pause --help", ""),
    ]);
}

#[test]
fn explain_shows_commands_effects_rule_and_verdict() {
    let sandbox = busy_project();
    let shown = sandbox.tenter(&["explain", "make nuke"]).exits(0).stdout;
    let home = sandbox.home.display();
    let expected = format!(
        "make nuke\n  rm -rf {home}/Documents\n    -> delete ~/Documents\n\n\
         ask (outside-project): `rm -rf ~/Documents`, run by `make nuke`, would lose \
         ~/Documents, outside the project.\nHint: "
    );
    assert!(shown.starts_with(&expected), "{shown}");
    assert_eq!(sandbox.tenter(&["explain", "rm -rf dist", "--json"]).json()["verdict"], "pass");
    sandbox.tenter(&["undo"]).says("No call has changed anything");
}

#[test]
fn a_secret_from_the_environment_reaches_no_message() {
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": "npm publish --otp $NPM_TOKEN"}});
    let told = busy_project().guard("guard-bash", call, &[("NPM_TOKEN", "hunter2")]).to_agent();
    assert!(told.contains("$NPM_TOKEN") && !told.contains("hunter2"), "{told}");
}
