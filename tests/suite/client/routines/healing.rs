//! Failures that a run gets over by itself.

use super::*;
use crate::support::say;

#[test]
#[ignore = "needs the Claude Code client"]
fn a_compile_error_and_then_an_assertion_go_to_the_fixer() {
    let sandbox = project();
    let repairs = [vec![bash("tenter check")], fixes(&["a + b", "a * b"])].concat();
    let model = script([
        ("plan", plan()),
        ("implement", implement("a *")),
        ("repair", repairs),
        ("review", pass()),
    ]);
    sandbox.feature(&model, &[]).exits(0).says("Verdict: PASS");
    sandbox.tenter(&["status"]).exits(0);
    let told = model.told(&marker("repair"));
    for fact in ["SyntaxError", "multiplies", "7 !== 12", "## 1. Changed the operator"] {
        assert!(told.contains(fact), "{fact}: {told}");
    }
    assert_eq!(
        (model.unused(), sandbox.read(".agent-workspace/fix-attempts.md").matches("\n## ").count()),
        (0, 2)
    );
    assert_eq!(sandbox.tenter(&["costs", "--json"]).json()["by_role"]["fixer"]["retries"], 2);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn healing_retries_then_rolls_back_then_moves_up_then_plans_again() {
    let sandbox = project();
    let repairs =
        [vec![put("junk.js", "// junk\n")], fixes(&["a - b", "Math.max(a, b)", "b ** a"])].concat();
    let model = script([
        ("plan", [plan(), plan()].concat()),
        ("implement", [implement("a + b"), implement("a * b")].concat()),
        ("repair", repairs),
        ("diagnose", diagnosis("code")),
        ("review", pass()),
    ]);
    sandbox.feature(&model, &[]).exits(0);
    assert_eq!((model.unused(), sandbox.has("junk.js")), (0, false));
    let requests = model.requests();
    let repairs = requests.iter().filter(|request| request.thread == marker("repair"));
    let mut models: Vec<_> = repairs.map(|request| request.body["model"].to_string()).collect();
    models.dedup();
    assert!(
        matches!(&models[..], [first, then] if first.contains("haiku") && then.contains("sonnet"))
    );
    let second = sandbox.run_file("08-repair/prompt.md");
    assert!(
        second.contains("were rolled back") && second.contains("Three fours are twelve"),
        "{second}"
    );
    assert!(model.told(&marker("plan")).contains("all of it was rolled back"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_wrong_test_goes_to_the_tester_and_a_failed_review_to_the_implementer() {
    let sandbox = project();
    let mut wrong_test = implement("a * b");
    wrong_test[1] = put("test/calc.test.js", &format!("{TESTS}{}", MUL_TEST.replace("12", "13")));
    let model = script([
        ("plan", plan()),
        ("implement", wrong_test),
        ("repair", vec![fixed()]),
        ("repair_review", vec![mul("Math.round(a * b)"), summary()]),
        ("diagnose", diagnosis("test")),
        ("repair_test", vec![put("test/calc.test.js", &format!("{TESTS}{MUL_TEST}")), summary()]),
        ("review", [vec![fail(2, "code")], pass()].concat()),
    ]);
    sandbox.feature(&model, &[]).exits(0);
    assert_eq!(model.unused(), 0);
    assert!(model.told(&marker("repair_review")).contains("No rounding"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn an_answer_that_is_missing_or_untrue_is_asked_for_again() {
    let sandbox = project();
    let cycle = answer(json!({"goal": "g", "tasks": [task("1", &["1"])]}));
    let mut boast = implement("a * b");
    boast.insert(0, changed(&["calc.js", "README.md"]));
    let model = script([
        ("plan", [vec![say("Done."), say("Done!"), cycle], plan()].concat()),
        ("implement", boast),
    ]);
    sandbox.feature(&model, &["--skip-review"]).exits(0).says("The review was skipped");
    assert!(model.told(&marker("plan")).contains("wait in a cycle"));
    assert!(
        model
            .told(&marker("implement"))
            .contains("it lists calc.js and README.md, but no file changed")
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_rate_limit_is_waited_out() {
    let model = script([
        ("plan", [vec![Turn::Error(429)], plan()].concat()),
        ("implement", implement("a * b")),
    ]);
    project()
        .feature(&model, &["--skip-review", "--retries", "0"])
        .exits(0)
        .says("waiting 2s for the API");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_failure_from_before_the_run_is_told_and_not_blamed_on_it() {
    let sandbox = project();
    sandbox.write("test/old.test.js", &TESTS.replace("'adds'", "'ancient'").replace(", 5", ", 6"));
    let model = script([("plan", plan()), ("implement", implement("a * b")), ("review", pass())]);
    sandbox.feature(&model, &[]).exits(0).says("fails as it did before: ancient");
    assert!(model.told(&marker("review")).contains("ancient"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn agents_that_only_read_run_side_by_side_and_late_prompts_are_no_longer() {
    let sandbox = project();
    let steps = "description = 'd'\n[[step]]\nname = 'look'\nagent = 'analyst'\nwrites = \
        'nothing'\n\
         for_each = 'range(6)'";
    sandbox.write(".claude/routines/look/routine.toml", steps);
    sandbox.write(".claude/routines/look/look.md", "Look at {{ item }}.");
    let slow = Turn::Delayed(Duration::from_secs(3_600), Box::new(summary()));
    let model = script([("look", [vec![slow], vec![summary(); 6]].concat())]);
    let run = sandbox
        .command_with(&model, "tenter")
        .args(["run", "look"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Three finish while the first still waits for its answer.
    wait_until(|| {
        sandbox.sh("ls .agent-workspace/runs/*/*/output.txt 2>/dev/null | wc -l").trim() == "3"
    });
    sandbox.sh(&format!("kill -INT {}", run.id()));
    finish(run);
    sandbox.routine(&model, &["look", "--resume"]).exits(0);
    assert_eq!((model.unused(), model.requests().len()), (0, 7));
    assert_eq!(
        sandbox.run_file("01-look/prompt.md").len(),
        sandbox.run_file("07-look/prompt.md").len()
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_test_that_does_not_compile_reaches_the_tester() {
    let mut broken = implement("a * b");
    broken[1] = put("test/calc.test.js", &format!("{TESTS}{}", MUL_TEST.replace("12", "12 12")));
    let model = script([
        ("plan", plan()),
        ("implement", broken),
        ("repair", vec![fixed()]),
        ("diagnose", diagnosis("test")),
        ("repair_test", vec![put("test/calc.test.js", &format!("{TESTS}{MUL_TEST}")), summary()]),
    ]);
    project().feature(&model, &["--skip-review"]).exits(0);
    assert_eq!(model.unused(), 0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn an_implementer_that_skips_a_failing_test_is_rolled_back() {
    let (sandbox, cheat) = (
        project(),
        [
            put("calc.js", "exports.add = () => 0;\n"),
            put("test/calc.test.js", &TESTS.replace("test('", "test.skip('")),
        ],
    );
    let turns =
        [&cheat[..], &[changed(&["calc.js", "test/calc.test.js"])], &implement("a * b")].concat();
    let model =
        script([("plan", [plan(), plan()].concat()), ("implement", turns), ("review", pass())]);
    sandbox.feature(&model, &[]).exits(0);
    assert!(
        model.told(&marker("plan")).contains("Not accepted: test/calc.test.js")
            && model.unused() == 0
    );
}
