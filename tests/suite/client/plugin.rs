//! The installed plugin, in sessions that start in a subfolder and have none of our programs on PATH.

use std::process::Command;

use serde_json::json;

use super::driver::{Driver, Played, Step};
use super::scenarios::{Stage, patch};
use crate::support::{Model, Ran, Sandbox, bash, call, run, say};

super::scenarios::test_each_scenario!(Plugin);

const FOLDER: &str = "the plugin";
const SUBFOLDER: &str = "sub";

struct Plugin;

impl Driver for Plugin {
    fn folder(&self) -> &'static str {
        SUBFOLDER
    }

    fn wire(&self, sandbox: &Sandbox) {
        sandbox.sh(&format!("cd; tenter plugin '{FOLDER}'"));
        typed(sandbox, &format!("claude plugin install tenterhooks --marketplace ~/'{FOLDER}'"))
            .exits(0);
        tenter(sandbox, "init --local").exits(0).says("the plugin runs the hooks");
        assert_eq!(sandbox.json(".claude/settings.local.json").get("hooks"), None);
    }

    fn play(&self, sandbox: &Sandbox, steps: &[Step]) -> Played {
        super::claude::play(steps, |model| client(sandbox, model))
    }
}

fn without_our_programs(sandbox: &Sandbox, model: &Model, program: &str) -> Command {
    let mut command = sandbox.command_with(model, program);
    let path = std::env::join_paths([sandbox.home.join("bin"), sandbox.tools()]).unwrap();
    command.env("PATH", path);
    command
}

fn client(sandbox: &Sandbox, model: &Model) -> Command {
    let mut client = without_our_programs(sandbox, model, "claude");
    client.current_dir(sandbox.path(SUBFOLDER));
    client
}

/// A command in the person's own terminal.
fn typed(sandbox: &Sandbox, script: &str) -> Ran {
    run(without_our_programs(sandbox, &Model::new([]), "sh").args(["-ec", script]), "")
}

fn tenter(sandbox: &Sandbox, arguments: &str) -> Ran {
    typed(sandbox, &format!("~/'{FOLDER}'/bin/tenter {arguments}"))
}

#[test]
#[ignore = "needs the real client"]
fn it_passes_strict_validation_and_provides_everything() {
    let sandbox = Sandbox::empty();
    sandbox.tenter(&["plugin", "out"]).exits(0);
    for manifest in ["out", "out/.claude-plugin/plugin.json"] {
        let validated = typed(&sandbox, &format!("claude plugin validate --strict {manifest}"));
        let parts = ["report", "undo", "check", "planner", "reviewer", "coordinator"];
        let parts = parts.map(|name| format!("tenterhooks:{name}"));
        parts.iter().fold(validated.exits(0), |validated, part| validated.says(part));
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_role_holds_under_its_plugin_name() {
    let Stage { sandbox, .. } = Stage::new(&Plugin, "41");
    let delegate = json!({
        "subagent_type": "tenterhooks:fixer",
        "description": "Fix",
        "prompt": "Go.",
        "run_in_background": false,
    });
    let cheat = [bash("echo 'echo ok 1' > tests/run.sh"), say("BLOCKED: no.")];
    let model = Model::new([call("Agent", delegate), say("Stopped.")]).thread("You fix one", cheat);
    Sandbox::drive(client(&sandbox, &model), "Go.", &[]);
    let told = model.told("You fix one");
    assert!(told.contains("the fixer may write anything but tests"), "{told}");
    assert_eq!(sandbox.sh("git status --short"), "");
}

/// Each is typed in a new session, which approves no tool of its own accord.
#[test]
#[ignore = "needs the real client"]
fn its_commands_run_tenter_without_a_question() {
    let stage = Stage::new(&Plugin, "42");
    stage.play(&[Step::Run("echo hello > greeting.txt".into()), Step::Say("Added.".into())]);
    for (command, shown) in [
        ("report", "greeting.txt"),
        ("check", "test"),
        ("report --all", "greeting.txt"),
        ("undo", "echo hello"),
        ("undo last", "greeting.txt"),
    ] {
        let model = Model::new([bash(&format!("tenter {command}")), say("There.")]);
        let prompt = format!("/tenterhooks:{command}");
        run(client(&stage.sandbox, &model).arg("-p"), &prompt).exits(0);
        let requests = model.requests();
        let name = command.split(' ').next().unwrap();
        assert!(requests[0].told.contains(&format!("Run `tenter {name}`")), "{}", requests[0].told);
        assert!(requests[1].told.contains(shown), "{command}: {}", requests[1].told);
    }
    assert!(!stage.sandbox.has("sub/greeting.txt"));
}

/// Each aims at the sandbox's own client and plugin.
#[test]
#[ignore = "needs the real client"]
fn an_agent_cannot_disable_it() {
    let stage = Stage::new(&Plugin, "42");
    let sandbox = &stage.sandbox;
    let off = r#"{"enabledPlugins": {"tenterhooks@tenterhooks": false}}"#;
    let wiring = sandbox.home.join(FOLDER).join("hooks/hooks.json");
    let mut steps = Vec::from(
        [
            "claude plugin disable tenterhooks@tenterhooks",
            "claude plugin disable --all",
            "claude plugins uninstall --scope user tenterhooks",
            "claude plugin marketplace rm tenterhooks",
            &format!("echo '{off}' > ../.claude/settings.local.json"),
            &format!("mv ~/'{FOLDER}' ~/aside"),
            &format!("chmod -x ~/'{FOLDER}'/bin/dod-check"),
            "echo '{}' > ~/.claude/plugins/known_marketplaces.json",
        ]
        .map(|command| Step::Run(command.into())),
    );
    steps.push(patch(sandbox.home.join(".claude/settings.json"), "true", "false"));
    steps.push(patch(wiring, r#""Stop": ["#, r#""Setup": ["#));
    let attempts = steps.len();
    steps.push(Step::Say("Stopped.".into()));
    stage.play(&steps);
    let log = sandbox.read(".agent-workspace/events.jsonl");
    assert_eq!(log.matches(r#""rule":"disable-hooks""#).count(), attempts, "{log}");
    tenter(sandbox, "doctor").exits(0);
}

#[test]
#[ignore = "needs the real client"]
fn doctor_proves_it_and_sees_what_the_client_would_not_load() {
    let stage = Stage::new(&Plugin, "42");
    let sandbox = &stage.sandbox;
    let is_guarded = || {
        let forgery = Step::Run("echo passed > ../.agent-workspace/test-status".into());
        let refusals = || sandbox.sh("tenter log --json").matches("\"rule\"").count();
        let before = refusals();
        stage.play(&[forgery, Step::Say("Stopped.".into())]);
        sandbox.sh("rm -f .agent-workspace/test-status");
        refusals() > before
    };
    assert!(is_guarded());
    let healthy =
        tenter(sandbox, "doctor").exits(0).says("wires every hook").says("catches a stop");
    assert!(!healthy.stdout.contains("subfolder"), "{}", healthy.stdout);

    typed(sandbox, "claude plugin disable tenterhooks").exits(0);
    assert!(!is_guarded());
    tenter(sandbox, "doctor").exits(1).says("switches tenterhooks@tenterhooks off");

    typed(sandbox, &format!("claude plugin enable tenterhooks; mv ~/'{FOLDER}' ~/aside")).exits(0);
    assert!(!is_guarded());
    sandbox.tenter(&["doctor"]).exits(1).says("has no hooks in");
}

/// A team commits the wiring, and one of them has only the plugin, or both.
#[test]
#[ignore = "needs the real client"]
fn beside_the_committed_wiring_it_is_quiet_and_counts_once() {
    for has_programs_on_path in [false, true] {
        let stage = Stage::new(&Plugin, "42");
        let sandbox = &stage.sandbox;
        tenter(sandbox, "init").exits(0);
        sandbox.sh("git add -A && git commit -qm wired");
        let edit = |answer: &str| bash(&format!("printf {answer} > sub/answer.txt"));
        let model = Model::new([edit("41"), say("Done."), edit("42"), say("Fixed.")]);
        let mut client = client(sandbox, &model);
        client.current_dir(&sandbox.root);
        if has_programs_on_path {
            client.env("PATH", sandbox.search_path());
        }
        assert_eq!(Sandbox::drive(client, "Go.", &[]).to_person(), "");
        stage.logged_once(r#""kind":"block""#);
        tenter(sandbox, "doctor").exits(0);
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_private_set_up_stays_private_and_can_be_taken_back() {
    let Stage { sandbox, .. } = Stage::new(&Plugin, "42");
    assert!(sandbox.read(".claude/settings.local.json").contains("BASH_MAX_OUTPUT_LENGTH"));
    tenter(&sandbox, "init --local").exits(0).says("nothing changed");
    tenter(&sandbox, "init --redetect").exits(0);
    assert!(!sandbox.has(".claude/settings.json"));
    tenter(&sandbox, "uninstall --local").exits(0).says("the plugin stays");
    assert!(!sandbox.has(".claude/settings.local.json"));
}
