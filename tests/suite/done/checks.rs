//! Running the checks: reuse, order, time, and `tenter check`.

use super::{CHECK, check, project};
use crate::support::{run, shell_wait, wait_until};

#[test]
fn its_own_run_is_reused_and_an_agents_is_not() {
    let sandbox = project(CHECK);
    sandbox.agent_writes("values/c", "ok");
    sandbox.agent_runs("tenter check");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 1);

    sandbox.prompt("More.");
    sandbox.agent_writes("values/d", "ok");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 3);
}

#[test]
fn two_gates_on_one_tree_share_one_run() {
    // The suite ends only once the second gate is waiting for it.
    let sandbox = project(&check(
        "test",
        "test",
        &format!("touch ~/started; {}; sh tests/run.sh", shell_wait("test -e ~/go")),
    ));
    sandbox.agent_writes("values/c", "ok");
    std::thread::scope(|scope| {
        scope.spawn(|| sandbox.tenter(&["check"]).exits(0));
        wait_until(|| sandbox.has("../started"));
        scope.spawn(|| sandbox.stop("Done.").passes_silently());
        sandbox.sh(&shell_wait("grep -qs unproven .agent-workspace/gate.json"));
        sandbox.write("../go", "");
    });
    assert_eq!(sandbox.suite_runs(), 1);
}

#[test]
fn the_cheapest_failure_ends_a_stop() {
    let sandbox = project(&format!(
        "{CHECK}{}",
        check("lint", "lint", "test ! -e values/c || { echo untidy; exit 4; }")
    ));
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("exit code 4").blocks_for("untidy");
    assert_eq!(sandbox.suite_runs(), 0);
}

#[test]
fn a_timeout_and_a_run_of_no_tests_are_no_pass() {
    let sandbox = project(&format!("{}timeout = 0.3", check("test", "test", "sleep 600")));
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("without finishing");

    let none = "echo 'running 0 tests'; echo 'test result: ok. 0 passed; 0 failed; 0 ignored; \
         0 measured; 2 filtered out'";
    let sandbox = project(&check("test", "test", "sh ../none.sh"));
    sandbox.write("../none.sh", none);
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("ran no tests");
}

#[test]
fn a_check_that_outlasts_the_budget_is_left_out_from_then_on() {
    let sandbox = project(&format!(
        "{}[done]\nbudget = 2",
        check("slow", "test", "echo run >> ~/runs; sleep 600")
    ));
    for value in ["c", "d"] {
        sandbox.prompt("Go.");
        sandbox.agent_writes(value, "ok");
        assert_eq!(
            sandbox
                .stop("Done.")
                .passes_saying("`slow` is not verified")
                .to_person()
                .lines()
                .count(),
            1
        );
    }
    assert_eq!((sandbox.suite_runs(), sandbox.gate_state().as_str()), (1, "unproven"));
}

#[test]
fn a_check_for_tasks_waits_for_tenter_check() {
    let sandbox = project(&format!("{CHECK}when = \"task\""));
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").passes_silently();
    sandbox.tenter(&["check"]).exits(1).says("expected ok, got no");
}

#[test]
fn changed_files_arrive_as_arguments() {
    let sandbox = project(&format!(
        "{}paths = [\"*.txt\"]\ncwd = \"values\"",
        check("lint", "lint", "printf '%s|' {files} > ~/files")
    ));
    sandbox.agent_does("touch 'values/$(touch x) 文.txt' values/-n.txt values/other.md");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(
        sandbox.read("../files"),
        format!("$(touch x) 文.txt|{}|", sandbox.path("values/-n.txt").display())
    );
}

#[test]
fn a_check_that_rewrites_files_does_not_go_round_in_circles() {
    let sandbox =
        project(&check("format", "lint", "echo run >> ~/runs; echo more >> stamp; exit 1"));
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("exit code 1");
    sandbox.stop("Done.").passes_saying("NOT done");

    let sandbox = project(&check("format", "lint", "echo run >> ~/runs; echo more >> stamp"));
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").passes_silently();
    sandbox.prompt("Thanks.");
    sandbox.agent_does("true");
    sandbox.stop("Welcome.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 1);
}

#[test]
fn a_gate_that_is_killed_leaves_the_work_unproven() {
    let sandbox = project(&check("test", "test", "kill -9 $PPID"));
    sandbox.agent_writes("values/c", "ok");
    run(
        &mut sandbox.command("dod-check"),
        &sandbox.payload("Stop", serde_json::json!({})).to_string(),
    );
    assert_eq!(sandbox.gate_state(), "unproven");
}

#[test]
fn tenter_check_reports_to_people_and_programs() {
    let sandbox = project(CHECK);
    sandbox.tenter(&["check"]).exits(0).says("ok test passed: 2 tests");
    sandbox.write("values/a", "no");
    assert_eq!(
        sandbox.tenter(&["check", "--json"]).exits(1).json()["checks"][0]["new"][0]["name"],
        "a"
    );
    sandbox.tenter(&["check", "--base", "nowhere"]).exits(2).says("`nowhere` is no commit");
    run(
        sandbox.command("tenter").args(["check", "--accept"]).env("CLAUDE_CODE_SESSION_ID", "s"),
        "",
    )
    .exits(2);
}

#[test]
fn a_project_can_add_rules() {
    let rules = "[done]\nrequire_test = true\noff_limits = [\"db/\"]\n\
        [[done.together]]\nwhen = [\"api.py\"]\nthen = [\"openapi.yaml\"]";
    let sandbox = project(rules);
    sandbox.sh("mkdir db; echo one > db/1.sql; echo 'def a(): return 1' > api.py");
    sandbox.prompt("Go.");
    sandbox.agent_does("echo two > db/1.sql; echo 'def a(): return 2' > api.py");
    sandbox
        .stop("Done.")
        .blocks_for("db/1.sql: this file is off")
        .blocks_for("openapi.yaml must")
        .blocks_for("needs a test");
    sandbox.agent_does(
        "echo one > db/1.sql; echo two > db/2.sql; touch openapi.yaml tests/test_api.py",
    );
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn more_files_than_one_command_can_take_are_checked_in_batches() {
    let sandbox = project(&check(
        "lint",
        "lint",
        "printf '%s\\n' {files} >> ~/files; [ ! -e ~/bad ] || ! rm ~/bad",
    ));
    let folder = vec!["d".repeat(200); 4].join("/");
    sandbox.agent_does(&format!("mkdir -p {folder}; cd {folder}; touch $(seq 3000) ~/bad"));
    sandbox.stop("Done.").blocks_for("exit code 1");
    assert_eq!(sandbox.read("../files").lines().count(), 3000);
}

#[test]
fn a_gate_that_cannot_judge_leaves_the_work_unproven() {
    let sandbox = project(CHECK);
    sandbox.tenter(&["check"]).exits(0);
    sandbox.agent_writes("values/a", "no");
    sandbox.sh("find ~ -path '*/snapshots/*' -type f -delete");
    sandbox.stop("Done.").passes_saying("not verified");
    assert_eq!(sandbox.gate_state(), "unproven");
}

#[test]
fn a_failing_tenter_check_withdraws_an_earlier_done() {
    let sandbox = project(CHECK);
    sandbox.tenter(&["check"]).exits(0);
    sandbox.write("values/a", "no");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.tenter(&["status"]).exits(3).says("`tenter check` failed here");
    sandbox.write("values/a", "ok");
    sandbox.tenter(&["check"]).exits(0);
    sandbox.tenter(&["status"]).exits(0);
}
