//! The tester's part, and what holds a task to its test.

use serde_json::json;

use super::{calls, project, statuses, task, work};
use crate::board::file_of;
use crate::support::Sandbox;

fn tester_writes(sandbox: &Sandbox, test: &str, more: &str) {
    sandbox.write("../test.sh", test);
    let tester = format!("run='mkdir tests; cp ~/test.sh tests/a.sh' more='{more}'");
    sandbox.write("../tester-a", &tester);
}

#[test]
fn a_missing_test_is_written_first_and_reviewed_and_committed_with_the_task() {
    let sandbox = project();
    tester_writes(&sandbox, "test -f made\n", "");
    task(&sandbox, "a", "sh tests/a.sh", ("touch made", "made"), &[]);
    work(&sandbox, &[]).exits(0);
    assert_eq!(calls(&sandbox), "tester a\nimplementer a\nreviewer a\n");
    assert!(sandbox.read("../told-reviewer").contains("test -f made"));
    assert!(sandbox.read("../told-implementer").contains("The tester's own account"));
    assert!(sandbox.sh("git show --name-only").ends_with(".md\nmade\ntests/a.sh\n"));
}

#[test]
fn a_test_that_the_person_has_not_committed_is_not_written_again() {
    let sandbox = project();
    sandbox.write("tests/a.sh", "test -f made\n");
    task(&sandbox, "a", "sh tests/a.sh", ("touch made", "made"), &[]);
    work(&sandbox, &[]).exits(3).says("tests/a.sh").says("not committed");
    assert!(!sandbox.has("../calls"));
}

#[test]
fn the_testers_verifier_must_pass_the_guards_and_be_red() {
    for (verify, fault) in [
        ("sh tests/a.sh", None),
        ("true", Some("already green")),
        ("touch ~/ran; git push --force nowhere main", Some("the guards refuse")),
        ("touch ~/ran; git push nowhere HEAD:new", Some("routine-remote")),
        ("touch ~/ran; git stash", Some("routine-git")),
        ("touch ~/ran; cksum shared", Some("routine-denied")),
        ("", Some("supplied none")),
    ] {
        let sandbox = project();
        let denies = r#"{"permissions": {"deny": ["Bash(cksum *)"]}}"#;
        sandbox.write(".claude/settings.local.json", denies);
        tester_writes(&sandbox, "test -f made\n", &format!(r#","verify":"{verify}""#));
        sandbox.write("../implementer-a", "run='touch made' file=made");
        let id = sandbox.task(&["add", "a"]).exits(0).stdout.trim().to_owned();
        let ran = work(&sandbox, &[]);
        if let Some(fault) = fault {
            ran.exits(3).says(fault);
            assert!(calls(&sandbox) == "tester a\n" && !sandbox.has("../ran"), "{verify}");
        } else {
            ran.exits(0);
            assert_eq!(sandbox.shown(&id)["verify"], verify);
        }
    }
}

#[test]
fn the_setting_for_the_strict_list_holds_for_the_testers_verifier_too() {
    let sandbox = project();
    sandbox.sh("printf '[routines]\\nstrict = true\\n' >> .claude/tenter.toml");
    tester_writes(&sandbox, "test -f made\n", r#","verify":"touch ~/ran; sh tests/a.sh""#);
    sandbox.task(&["add", "a"]).exits(0);
    work(&sandbox, &[]).exits(3).says("under the strict list");
    assert!(sandbox.read("../told-tester").contains("may only run") && !sandbox.has("../ran"));
}

#[test]
fn the_lint_in_the_testers_test_is_the_tasks() {
    let sandbox = project();
    let lint = "[[check]]\nname = 'lint'\nkind = 'lint'\nrun = '! grep -rs sloppy tests'\n";
    sandbox.write(".claude/tenter.toml", lint);
    tester_writes(&sandbox, "test -f made # sloppy\n", "");
    task(&sandbox, "a", "sh tests/a.sh", ("touch made", "made"), &[]);
    work(&sandbox, &[]).exits(3).says("lint");
    assert_eq!(statuses(&sandbox), json!({"a": "parked"}));
}

#[test]
fn a_test_that_the_reviewer_finds_wrong_is_corrected_and_must_be_red_on_the_old_code() {
    for (corrected, status) in [("grep -qs right made", "done"), ("test -f shared", "parked")] {
        let sandbox = project();
        tester_writes(&sandbox, "test -f made\n", "");
        let id = task(&sandbox, "a", "sh tests/a.sh", ("echo right > made", "made"), &[]);
        let finding = json!({
            "verdict": "FAIL", "wrong": "test", "reasoning": "The test is weak.",
            "findings": [
                {"severity": "MAJOR", "file": "tests/a.sh", "line": 1, "problem": "p", "fix": "f"}
            ],
        });
        let finding = finding.to_string();
        let says = &finding[1..finding.len() - 1];
        sandbox.write("../reviewer-a", &format!("rm ~/reviewer-a; says='{says}'"));
        for role in ["implementer", "tester"] {
            sandbox.write(&format!("../{role}-"), &format!("run='echo {corrected} > tests/a.sh'"));
        }
        let ran = work(&sandbox, &[]);
        assert_eq!(statuses(&sandbox), json!({"a": status}), "{}", ran.stdout);
        if status == "done" {
            assert_eq!(sandbox.read("tests/a.sh").trim(), corrected);
            assert!(sandbox.read(&file_of(&id)).contains("red again, after changes to tests/a.sh"));
        } else {
            ran.says("already green");
        }
    }
}

#[test]
fn a_pinned_test_that_the_implementer_changes_unasked_is_not_pinned_anew() {
    let sandbox = project();
    tester_writes(&sandbox, "grep -qs right made\n", "");
    let id = sandbox.add_task("a", "sh tests/a.sh", &[]);
    let weakens = r#"run='touch made; echo test -f made > tests/a.sh' more=',"blocked":"So?"'"#;
    for implementer in [weakens, ""] {
        sandbox.write("../implementer-a", implementer);
        work(&sandbox, &[]).exits(3);
        assert_eq!(statuses(&sandbox), json!({"a": "parked"}));
        sandbox.task(&["reopen", &id]).exits(0);
    }
}

#[test]
fn tenter_check_serves_as_a_verifier() {
    let sandbox = project();
    sandbox.replace(".claude/tenter.toml", "test ! -f broken", "test -f a");
    task(&sandbox, "a", "tenter check", ("touch a", "a"), &[]);
    work(&sandbox, &[]).exits(0).says("1 proven");
}
