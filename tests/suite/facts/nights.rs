use serde_json::json;

use super::{column, files, none, text};
use crate::support::Sandbox;

#[test]
fn a_night_is_told_task_by_task() {
    let sandbox = Sandbox::after_a_night();
    let report = sandbox.report(&[]);
    assert_eq!(report["scope"]["kind"], "night");
    assert_eq!(
        column(&report["work"], "title standing"),
        json!([["Add triple", "proven"], ["Add square", "proven"], ["Add divide", "parked"]])
    );
    let [triple, square, divide] = [0, 1, 2].map(|at| &report["work"][at]);
    assert_eq!(files(triple), json!([["calc.sh", 3, 0], ["tests/triple_test.sh", 3, 0]]));
    assert_eq!(column(&triple["commits"], "subject"), json!(["Add triple"]));
    let evidence = &triple["evidence"];
    assert_eq!(evidence["red_to_green"], json!(["test_triple"]));
    assert_eq!(column(&evidence["test_changes"], "name change"), json!([["test_triple", "added"]]));
    assert_eq!(column(&evidence["checks"], "holds"), json!(["no_longer", "no_longer"]));
    let outcomes = column(&triple["test_runs"], "outcome").to_string();
    assert!(outcomes.contains("failed") && outcomes.ends_with("\"passed\"]"), "{outcomes}");
    let findings = &square["evidence"]["review_findings"];
    assert_eq!(*findings, json!(["MINOR calc.sh:10: `square` does not check its argument."]));
    assert!(text(&divide["reason"]).contains("dividing by zero"), "{divide:#}");
    assert_eq!(files(divide), json!([["tests/divide_test.sh", 3, 0]]));
    assert!(divide["undo"].is_null());

    let counts = json!({"passed": 4, "failed": 0, "skipped": 0});
    assert_eq!(column(&report["checks"], "name counts holds"), json!([["test", counts, "now"]]));
    assert_eq!(column(&report["interventions"], "work"), json!([divide["id"]]));
    let costs = report["costs"].as_array().unwrap();
    let dollars: f64 = costs.iter().map(|cost| cost["dollars"].as_f64().unwrap()).sum();
    assert_eq!(json!(dollars), sandbox.tenter(&["costs", "--json"]).json()["total"]["dollars"]);
    assert_eq!(report["gaps"], none());

    assert_eq!(column(&report["needs"], "kind"), json!(["question"]));
    sandbox.sh(text(&report["needs"][0]["command"]));
    sandbox.sh(text(&square["undo"]));
    assert!(!sandbox.read("calc.sh").contains("square"));
    let report = sandbox.report(&[]);
    let goes_on = format!("tenter work {}", text(&divide["id"]));
    assert_eq!(column(&report["needs"], "command"), json!([goes_on]));
    assert!(report["work"][1]["undo"].is_null(), "{report:#}");
}

#[test]
fn tasks_that_wait_each_have_their_commit_and_their_checks() {
    let sandbox = Sandbox::before_a_night();
    sandbox.write("calc.sh", &format!("# unsaved\n{}", sandbox.read("calc.sh")));
    sandbox.tenter(&["work", "square"]).exits(3);
    // Rebased onto this, the first task ends after the second has begun.
    let moves = "(cd ~/'my app'; touch mine; git add mine; git commit -qm mine) >&2";
    sandbox.write("../reviewer-Add triple", moves);
    sandbox.tenter(&["work", "triple"]).exits(3);
    let report = sandbox.report(&[]);
    for (task, title) in [(0, "Add triple"), (1, "Add square")] {
        let task = &report["work"][task];
        assert_eq!(column(&task["commits"], "subject"), json!([title]), "{report:#}");
        assert_eq!(task["evidence"]["checks"][0]["holds"], "for_its_branch");
    }
}

#[test]
fn a_task_that_is_rebased_keeps_its_open_findings() {
    let sandbox = Sandbox::before_a_night();
    let reviews = sandbox.read("../reviewer-Add square");
    let moves = "(cd ~/'my app'; touch mine; git add mine; git commit -qm mine) >&2";
    sandbox.write("../reviewer-Add square", &(reviews + moves));
    sandbox.tenter(&["work", "square"]).says("rebasing").says("does not check its argument");
}
