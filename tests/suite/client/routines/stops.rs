//! Each way in which a run stops.

use super::*;
use crate::support::say;

/// Runs `feature`, which must stop for a person with this cause, and returns `context.md`.
#[track_caller]
fn stops(sandbox: &Sandbox, model: &Model, options: &[&str], cause: &str) -> String {
    sandbox.feature(model, options).exits(3).says(&format!("stopped ({cause})"));
    assert_eq!((model.unused(), model.told("")), (0, String::new()));
    assert_eq!(sandbox.tenter(&["costs", "--json"]).json()["stops"], json!({cause: 1}));
    sandbox.tenter(&["status"]).exits(3);
    sandbox.read(".agent-workspace/context.md")
}

fn failing(repairs: &[&str], wrong: &str) -> Model {
    script([
        ("plan", plan()),
        ("implement", implement("a + b")),
        ("repair", fixes(repairs)),
        ("diagnose", diagnosis(wrong)),
    ])
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_the_retries_are_spent_and_goes_on_once_the_person_has_helped() {
    let sandbox = project();
    let context = stops(
        &sandbox,
        &failing(&["a - b", "Math.max(a, b)"], "code"),
        &["--retries", "2"],
        "retries",
    );
    assert!(
        context.contains("Add mul") && context.contains("4 !== 12") && context.contains("--resume"),
        "{context}"
    );
    sandbox.write("calc.js", &format!("{CALC}exports.mul = (a, b) => a * b;\n"));
    sandbox.routine(&script([("review", pass())]), &["--resume"]).exits(0);
    sandbox.tenter(&["status"]).exits(0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_the_rounds_are_spent() {
    let model =
        script([("plan", plan()), ("implement", implement("a *")), ("repair", fixes(&["a + b"]))]);
    stops(&project(), &model, &["--rounds", "1"], "rounds");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_two_retries_fail_alike() {
    stops(
        &project(),
        &failing(&["b + a", "Number(a) + Number(b)", "+a + +b"], "code"),
        &[],
        "same-failure",
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_two_fixes_are_alike() {
    stops(
        &project(),
        &failing(&["a * b + 1", "a * b + 2", "a * b + 3"], "code"),
        &[],
        "alike-fixes",
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_the_request_was_misread() {
    assert!(
        stops(&project(), &failing(&["a - b"], "request"), &[], "request").contains("Three fours")
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_an_environment_failure_before_anything_is_spent() {
    let sandbox = Sandbox::project(&FILES, "no-such-runner");
    assert!(stops(&sandbox, &script([]), &[], "environment").contains("no-such-runner"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_the_agent_has_a_question() {
    let model = script([(
        "plan",
        vec![answer(json!({"goal": "", "tasks": [], "blocked": "Integers or floats?"}))],
    )]);
    assert!(stops(&project(), &model, &[], "blocked").contains("Integers or floats?"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_a_denied_permission_and_names_a_fix_that_works() {
    let (sandbox, generate) = (project(), bash("node -p 'process.arch'"));
    let config = sandbox.read(".claude/tenter.toml") + "[routines]\nstrict = true\n";
    sandbox.write(".claude/tenter.toml", &config);
    let model = script([
        ("plan", plan()),
        ("implement", vec![generate.clone(), say("BLOCKED: no node"), say("No.")]),
    ]);
    let rule = "\"Bash(node -p 'process.arch')\"";
    assert!(
        stops(&sandbox, &model, &[], "permission")
            .contains(&format!("add {rule} to `allow` under [routines]"))
    );
    sandbox.write(".claude/tenter.toml", &format!("{config}allow = [{rule}]"));
    let model = script([("implement", [vec![generate], implement("a * b")].concat())]);
    sandbox.routine(&model, &["feature", "--resume", "--skip-review"]).exits(0);
    assert!(!model.told(&marker("implement")).contains("requires approval"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_once_on_bad_credentials() {
    let (sandbox, model) = (project(), script([("plan", vec![Turn::Error(401); 11])]));
    let mut command = sandbox.command_with(&model, "tenter");
    run(command.args(["run", "feature", "goal=x"]).env_remove("CLAUDE_CODE_MAX_RETRIES"), "")
        .exits(3)
        .says("(credentials)");
    assert!(model.requests().len() < 4);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_the_budget_and_goes_on_with_a_higher_one() {
    let sandbox = project();
    stops(&sandbox, &script([("plan", plan())]), &["--budget", "0.0001"], "budget");
    sandbox.routine(&script([]), &["--resume"]).exits(3).says("of its $0.0001");
    let model = script([("plan", plan()), ("implement", implement("a * b")), ("review", pass())]);
    sandbox.routine(&model, &["--resume", "--budget", "1"]).exits(0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_the_runs_time_and_at_a_steps_deadline() {
    let slow =
        || script([("plan", vec![Turn::Delayed(Duration::from_secs(3_600), Box::new(summary()))])]);
    let sandbox = project();
    sandbox.feature(&slow(), &["--time", "2s"]).exits(3).says("stopped (time)");
    sandbox.sh("tenter routine new feature; cd .claude/routines/feature; \
         sed -i.old 's/^agent = .*/&\\\ntimeout = 1/' routine.toml");
    sandbox.feature(&slow(), &[]).exits(3).says("stopped (deadline)");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_the_loop_detector_halts_the_agent() {
    let (sandbox, model) =
        (project(), script([("plan", plan()), ("implement", vec![bash("cat missing.js"); 20])]));
    sandbox
        .feature(&model, &[])
        .exits(3)
        .says("stopped (halted): A hook halted the agent")
        .says("cat missing.js");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_the_api_rejects_the_request_or_stays_down() {
    for (status, waits) in [(400, 0), (503, 3)] {
        let model = script([("plan", vec![Turn::Error(status); 40])]);
        let ran = project()
            .feature(&model, &[])
            .exits(3)
            .says("stopped (client)")
            .says(&status.to_string());
        assert_eq!(ran.stderr.matches("s for the API").count(), waits, "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_a_rate_limit_outlasts_the_time_and_goes_on_once_it_lifts() {
    let (sandbox, model) = (project(), script([("plan", vec![Turn::Error(429); 10])]));
    sandbox.feature(&model, &["--time", "28s"]).exits(3).says("stopped (rate-limit)");
    sandbox.tenter(&["status"]).exits(3);
    let model = script([("plan", plan()), ("implement", implement("a * b")), ("review", pass())]);
    sandbox.routine(&model, &["--resume", "--time", "1h"]).exits(0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_a_template_that_fails_on_an_answer_and_goes_on_once_it_is_mended() {
    let (sandbox, prompt) = (project(), ".claude/routines/feature/implement.md");
    sandbox.sh("tenter routine new feature");
    sandbox.write(prompt, "Build it.\n{{ plan.answer.goal + 1 }}");
    sandbox
        .feature(&script([("plan", plan())]), &[])
        .exits(1)
        .says("stopped (fault)")
        .says("implement.md:2");
    sandbox.tenter(&["status"]).exits(0);
    sandbox.write(prompt, "Build it.");
    sandbox
        .routine(&script([("implement", implement("a * b")), ("review", pass())]), &["--resume"])
        .exits(0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn when_an_agent_has_used_the_turns_that_its_file_allows() {
    let sandbox = project();
    sandbox.replace(".claude/agents/planner.md", "\ntools:", "\nmaxTurns: 1\ntools:");
    stops(&sandbox, &script([("plan", vec![bash("ls")])]), &[], "deadline");
}
