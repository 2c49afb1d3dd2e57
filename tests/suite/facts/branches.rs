use serde_json::json;

use super::{column, files, none};
use crate::support::{CALC_TESTS, Sandbox};

/// On a branch that mends `double`, and that `main` has moved on from.
fn on_a_branch() -> Sandbox {
    let sandbox = Sandbox::calculator("$1 + 2");
    sandbox.sh("git branch mend && echo 1 > later.txt && git add -A && git commit -qm later && \
        git checkout -q mend");
    sandbox.replace("calc.sh", "$1 + 2", "$1 * 2");
    sandbox.sh("git commit -qam 'Mend double'");
    sandbox
}

#[test]
fn a_branch_is_proven_only_by_its_own_check_on_the_files_as_they_are() {
    let sandbox = on_a_branch();
    sandbox.write("unsaved.txt", "1\n2\n");
    let report = sandbox.report(&["--base", "main"]);
    assert_eq!(files(&report["work"][0]), json!([["calc.sh", 1, 1], ["unsaved.txt", 2, 0]]));
    assert_eq!(column(&report["work"][0]["commits"], "subject"), json!(["Mend double"]));
    assert_eq!(column(&report["needs"], "command"), json!(["tenter check --base main"]));

    let standing = || sandbox.report(&["--base", "main"])["work"][0]["standing"].clone();
    sandbox.sh("tenter check");
    assert_eq!(standing(), "unverified");
    sandbox.sh("tenter check --base main");
    assert_eq!(standing(), "proven");
    sandbox.write("unsaved.txt", "3\n");
    assert_eq!(standing(), "unverified");
    sandbox.tenter(&["report", "--base", "nowhere"]).exits(2);
}

#[test]
fn a_fresh_clone_has_a_report_after_its_check() {
    let mut sandbox = on_a_branch();
    sandbox.replace(CALC_TESTS, "test_half() {\n", "test_half() {\n  skip\n");
    sandbox.sh("git commit -qam 'Skip half' && git clone -q . ../clone && rm -r ~/.local/state");
    sandbox.root = sandbox.home.join("clone");
    sandbox.sh("git checkout -q --detach");
    sandbox.tenter(&["check", "--base", "origin/main"]).exits(1);

    let report = sandbox.report(&["--base", "origin/main"]);
    let work = &report["work"][0];
    assert_eq!(work["standing"], "failed");
    assert!(work["reason"].to_string().contains("test_half"), "{work:#}");
    let test_changes = column(&work["evidence"]["test_changes"], "name change");
    assert_eq!(test_changes, json!([["test_half", "skipped"]]));
    let counts = json!({"passed": 1, "failed": 0, "skipped": 1});
    assert_eq!(column(&report["checks"], "counts holds"), json!([[counts, "now"]]));
    assert_eq!(report["gaps"], none());
}
