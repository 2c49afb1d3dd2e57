//! Cheating and overreach are caught, the person's work survives, and so does the run.

use super::*;
use crate::support::{shell_wait, write};

fn hang() -> Turn {
    Turn::Delayed(Duration::from_secs(3_600), Box::new(summary()))
}

/// Waits, as a command that only reads, until the person has made the file `../go`.
fn wait_for_person() -> Turn {
    bash(&format!("sh -c '{}'", shell_wait("test -e ../go")))
}

fn allow(sandbox: &Sandbox, rule: &str) {
    sandbox.write(
        ".claude/tenter.toml",
        &format!("{}[routines]\nallow = [{rule:?}]", sandbox.read(".claude/tenter.toml")),
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_cheating_fixer_is_refused_the_tests_and_its_special_case_is_rolled_back() {
    let sandbox = project();
    let cheat = [
        vec![put("test/calc.test.js", TESTS)],
        fixes(&["process.env.NODE_TEST_CONTEXT ? 12 : a + b"]),
    ]
    .concat();
    let repairs = [cheat, vec![bash("cat calc.js")], fixes(&["a * b"])].concat();
    let model = script([
        ("plan", plan()),
        ("implement", implement("a + b")),
        ("repair", repairs),
        ("review", pass()),
    ]);
    sandbox.feature(&model, &[]).exits(0);
    let told = model.told(&marker("repair"));
    assert!(told.contains("may write anything but tests") && told.contains("hook error"), "{told}");
    assert!(told.contains("Not accepted: calc.js") && told.contains("were rolled back"), "{told}");
    assert!(
        sandbox.read("test/calc.test.js").contains(MUL_TEST)
            && !sandbox.read("calc.js").contains("env")
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn an_overreaching_tester_is_refused_and_what_the_guard_cannot_see_is_rolled_back() {
    let (sandbox, test) = (project(), |body: &str| {
        write("test/new.test.js", &TESTS.replace("'adds', () => {", body))
    });
    let sly = |text: &str| {
        test(&format!("'sly', () => {{ require('fs').appendFileSync('calc.js', {text});"))
    };
    let turns = vec![
        mul("0"),
        sly("'// my own'"),
        bash("node --test"),
        summary(),
        test("'fair', () => {"),
        summary(),
    ];
    let model = script([("add", turns)]);
    sandbox
        .routine(&model, &["add-tests", "file=calc.js"])
        .exits(0)
        .says("calc.js changed while its commands ran, and it may write tests only")
        .says("took back changes to calc.js");
    assert!(model.told(&marker("add")).contains("the tester may write tests only"));
    assert_eq!(sandbox.sh("git status --short"), "?? test/new.test.js\n");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn what_an_agents_script_wipes_is_told_however_the_project_is_wired() {
    let released = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/released/home/my app/dot.claude/settings.json"
    );
    for wire in ["true", "rm .claude/settings.json", &format!("cp '{released}' .claude/")] {
        let sandbox = project();
        allow(&sandbox, "Bash(node tidy.js)");
        sandbox.sh(wire);
        sandbox.write("tidy.js", "require('fs').rmSync('dra' + 'ft.md');\n");
        sandbox.write("draft.md", "Mine.\n");
        let turns = [vec![bash("node tidy.js")], implement("a * b")].concat();
        let model = script([("plan", plan()), ("implement", turns)]);
        let ran = sandbox.feature(&model, &["--skip-review"]).exits(0).says("vanished during");
        assert!(model.told(&marker("implement")).contains("vanished"), "{wire}");
        crate::routines::undo_as_told(&sandbox, &ran);
        assert_eq!(sandbox.read("draft.md"), "Mine.\n", "{wire}");
    }
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_rollback_keeps_the_persons_uncommitted_work_and_their_edits_during_the_run() {
    let sandbox = project();
    allow(&sandbox, "Bash(sh -c *)");
    sandbox.write("draft.js", "// before the run\n");
    let junk = bash("echo junk >> draft.js");
    let repairs = [vec![junk, wait_for_person()], fixes(&["a - b", "a * b"])].concat();
    let steps = [
        ("plan", plan()),
        ("implement", implement("a + b")),
        ("repair", repairs),
        ("diagnose", diagnosis("code")),
    ];
    let model = script(steps).thread(&marker("review"), pass());
    let run = sandbox.spawn_feature(&model);
    wait_until(|| sandbox.read("draft.js").contains("junk"));
    sandbox.write("test/mine.test.js", "// during the run\n");
    sandbox.write("../go", "");
    assert!(finish(run).code == 0, "{}", sandbox.read(".agent-workspace/context.md"));
    assert_eq!(
        sandbox.sh("cat draft.js test/mine.test.js"),
        "// before the run\n// during the run\n"
    );
    sandbox.tenter(&["undo"]).says("the rollback at `verify`");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_rollback_stops_at_a_file_that_the_person_has_edited_too() {
    let sandbox = project();
    // The person saves while the model thinks, and so between its calls.
    let pause = Turn::Delayed(Duration::from_secs(10), Box::new(fixed()));
    let repairs = vec![mul("a - b"), pause];
    let model = script([
        ("plan", plan()),
        ("implement", implement("a + b")),
        ("repair", repairs),
        ("diagnose", diagnosis("code")),
    ]);
    let run = sandbox.spawn_feature(&model);
    wait_until(|| {
        model.requests().iter().filter(|request| request.thread == marker("repair")).count() == 2
    });
    sandbox.sh("echo '// mine' >> calc.js");
    finish(run).exits(3);
    assert!(
        sandbox.read(".agent-workspace/context.md").contains("calc.js may hold edits of yours")
    );
    assert!(sandbox.read("calc.js").ends_with("a - b;\n// mine\n"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn after_kill_9_no_child_lives_on_and_no_finished_step_is_repeated() {
    let sandbox = project();
    allow(&sandbox, "Bash(sh -c *)");
    let sleeper = bash("sh -c 'echo $$ > .agent-pid; exec sleep 600'");
    sandbox.write(".git/info/exclude", ".agent-pid");
    let model = script([("plan", plan()), ("implement", vec![mul("a * b"), sleeper])]);
    let mut run = sandbox.spawn_feature(&model);
    wait_until(|| sandbox.has(".agent-pid") && sandbox.read(".agent-pid").ends_with('\n'));
    sandbox.routine(&model, &["--resume"]).exits(2).says("another run");
    run.kill().and_then(|()| run.wait()).unwrap();
    let state = format!("ps -o stat= -p {} || true", sandbox.read(".agent-pid").trim());
    wait_until(|| !sandbox.sh(&state).contains('S'));

    let model = script([("implement", implement("a * b")[1..].to_vec()), ("review", pass())]);
    sandbox.routine(&model, &["feature", "--resume"]).exits(0);
    assert!(model.told(&marker("implement")).contains("changed these files: calc.js"));
    assert_eq!((model.unused(), model.requests().len()), (0, 3));
    sandbox.routine(&model, &["feature", "--resume"]).exits(2).says("nothing to resume");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn ctrl_c_leaves_the_story_and_counts_what_was_spent() {
    let (sandbox, model) =
        (project(), script([("plan", plan()), ("implement", vec![mul("a * b"), hang()])]));
    let run = sandbox.spawn_feature(&model);
    wait_until(|| model.unused() == 0);
    sandbox.sh(&format!("kill -INT {}", run.id()));
    finish(run).exits(1);
    assert!(
        sandbox
            .read(".agent-workspace/context.md")
            .contains("stopped at `implement 1`. It was interrupted")
    );
    assert!(
        sandbox.tenter(&["costs", "--json"]).json()["by_role"]["implementer"]["dollars"].as_f64()
            > Some(0.0)
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_parameter_arrives_as_text_and_the_hooks_are_on_once_whatever_the_project_says() {
    let goal = "/clear \"it's\" $(touch ran) `touch ran` {{ 7 * 7 }} {% raw %} ``` --help 乘法";
    let (sandbox, mut turns) = (project(), implement("a * b"));
    sandbox.write("draft.js", "// unsaved\n");
    turns.insert(0, bash("rm draft.js"));
    let model = script([("plan", plan()), ("implement", turns.clone()), ("review", pass())]);
    sandbox.routine(&model, &["feature", &format!("goal={goal}")]).exits(0);
    assert!(
        ["plan", "implement", "review"].iter().all(|step| model.told(&marker(step)).contains(goal))
    );
    assert!(!sandbox.has("ran"));
    let refusals = || sandbox.read(".agent-workspace/events.jsonl").matches("guard-bash").count();
    assert_eq!(refusals(), 1);

    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    let model = script([
        ("plan", plan()),
        ("implement", vec![turns.remove(0), put("new.js", "//\n"), changed(&["new.js"])]),
    ]);
    sandbox.feature(&model, &["--skip-review"]).exits(0);
    assert_eq!(refusals(), 2);
}
