use serde_json::json;

use super::{column, files, none, text};
use crate::support::Sandbox;

#[test]
fn a_task_that_was_closed_in_place_has_a_report_in_any_clone() {
    let mut sandbox = Sandbox::calculator("$1 + 2");
    let id = sandbox.add_task("Mend the doubling", "sh tests/run.sh", &[]);
    sandbox.task(&["red", &id]).exits(0);
    sandbox.replace("calc.sh", "$1 + 2", "$1 * 2");
    let unfinished = &sandbox.report(&["doubling mend"])["work"][0];
    assert_eq!(unfinished["standing"], "unfinished");
    assert_eq!(files(unfinished), json!([["calc.sh", 1, 1]]));

    sandbox.task(&["prove", &id]).exits(0);
    sandbox.task(&["done", &id, "--commit"]).exits(0);
    let checks = column(&sandbox.report(&[&id])["checks"], "name holds");
    assert_eq!(checks, json!([["sh tests/run.sh", "now"], ["test", "now"]]));
    sandbox.sh("git clone -q . ../clone");
    for root in [sandbox.root.clone(), sandbox.home.join("clone")] {
        sandbox.root = root;
        let work = &sandbox.report(&[&id])["work"][0];
        assert_eq!(work["standing"], "proven");
        assert_eq!(files(work), json!([["calc.sh", 1, 1]]));
        assert_eq!(work["evidence"]["red_to_green"], json!(["test_double"]));
        assert_eq!(work["evidence"]["not_verified"], none());
        sandbox.sh(text(&work["undo"]));
        assert!(sandbox.read("calc.sh").contains("$1 + 2"));
    }
}
