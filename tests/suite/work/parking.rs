//! A task that cannot be finished keeps its work, and goes on from there.

use serde_json::json;

use super::{calls, meanwhile, project, statuses, subjects, task, touching, work};
use crate::board::file_of;
use crate::support::Sandbox;

const ASKS: &str = r#"more=',"blocked":"Upper or lower case?"'"#;

/// A task whose tester writes its test, and whose implementer does half of it and asks.
fn parked_with_a_question(sandbox: &Sandbox) -> String {
    sandbox.write("../test.sh", "test -f half && test -f rest\n");
    sandbox.write("../tester-a", "run='mkdir tests; cp ~/test.sh tests/a.sh'");
    sandbox.write("../implementer-a", &format!("run='touch half' {ASKS}"));
    let id = sandbox.add_task("a", "sh tests/a.sh", &[]);
    let parked = &work(sandbox, &["--json"]).exits(3).json()["tasks"][0];
    assert_eq!(parked["question"], "Upper or lower case?");
    assert!(parked["reason"].as_str().unwrap().starts_with("The agent says: Upper"), "{parked}");
    id
}

#[test]
fn a_task_that_breaks_the_gate_is_parked_on_its_branch_and_the_loop_goes_on() {
    let sandbox = project();
    let bad = task(&sandbox, "bad", "test -f broken", ("touch broken", "broken"), &[]);
    touching(&sandbox, "later", &["--after", "bad"]);
    touching(&sandbox, "good", &[]);
    work(&sandbox, &[]).exits(3).says("1 proven, 1 parked, 1 blocked");
    let story = sandbox.read(".agent-workspace/context.md");
    assert!(!sandbox.has("broken") && story.contains(&format!("tenter/{bad}")), "{story}");
    sandbox.tenter(&["status"]).exits(3);
    let file = sandbox.sh(&format!("git show tenter/{bad}:broken tenter/{bad}:{}", file_of(&bad)));
    assert!(file.contains("\nred: {"), "{file}");
    sandbox.sh("tenter task drop bad; tenter work; tenter status");
    assert_eq!(subjects(&sandbox), ["good", "later"]);
}

#[test]
fn an_answer_reaches_the_next_worker_who_goes_on_from_the_work() {
    let sandbox = project();
    let id = parked_with_a_question(&sandbox);
    sandbox.sh("touch mine; git add mine; git commit -qm mine");
    sandbox.task(&["answer", &id, "Lower."]).exits(0);
    sandbox.write("../implementer-a", "run='cp mine rest' file=rest");
    work(&sandbox, &[]).exits(0);

    let told = sandbox.read("../told-implementer");
    assert!(told.contains("Upper or lower case?") && told.contains("notes: Lower."), "{told}");
    assert!(sandbox.read("../told-reviewer").contains("test -f half && test -f rest"));
    assert_eq!(calls(&sandbox), "tester a\nimplementer a\nimplementer a\nreviewer a\n");
    assert_eq!(subjects(&sandbox), ["mine", "a"]);
    assert!(sandbox.sh("git show --name-only").ends_with(".md\nhalf\nrest\ntests/a.sh\n"));
    let runs = sandbox.sh(&format!("ls .agent-workspace/tasks/{id}/worktree/runs"));
    assert_eq!(runs.lines().count(), 3, "{runs}");
}

#[test]
fn what_the_person_commits_on_a_parked_branch_counts_and_a_changed_test_is_shown_red() {
    let sandbox = project();
    let id = parked_with_a_question(&sandbox);
    sandbox.sh(&format!(
        "git worktree add -q ~/side tenter/{id}; cd ~/side; touch other; \
         echo 'test -f other' > tests/a.sh; git add -A; git commit -qm help"
    ));
    sandbox.write("../implementer-a", "");
    sandbox.task(&["reopen", &id]).exits(0);
    work(&sandbox, &[]).exits(3).says("is checked out in");

    sandbox.sh(&format!("git worktree remove ~/side; tenter task reopen {id}"));
    work(&sandbox, &[]).exits(0);
    assert_eq!(subjects(&sandbox), ["a"]);
    assert!(sandbox.has("other") && sandbox.read(&file_of(&id)).contains("red again"));
}

#[test]
fn a_conflict_parks_a_task_and_its_next_worker_resolves_it() {
    let sandbox = project();
    let id = task(&sandbox, "a", "grep -q task shared", ("echo task >> shared", "shared"), &[]);
    meanwhile(&sandbox, "a", "echo mine >> shared; git commit -qm mine shared");
    work(&sandbox, &[]).exits(3).says("conflict with others in shared");
    assert!(sandbox.read("shared").ends_with("5\nmine\n"));

    // The second time the marks are on the branch, where they must still not pass for work.
    sandbox.write("../implementer-a", "");
    for _ in 0..2 {
        sandbox.task(&["reopen", &id]).exits(0);
        work(&sandbox, &[]).exits(3).says("the conflict in shared is not resolved");
    }

    let resolves = r#"run='grep -v "^[<=>]" shared > ~/both; cp ~/both shared' file=shared"#;
    sandbox.write("../implementer-a", resolves);
    sandbox.task(&["reopen", &id]).exits(0);
    work(&sandbox, &[]).exits(0);
    assert!(sandbox.read("shared").ends_with("5\nmine\ntask\n"));
}

#[test]
fn a_task_that_is_dropped_meanwhile_does_not_land() {
    let sandbox = project();
    let id = touching(&sandbox, "a", &[]);
    meanwhile(&sandbox, "a", &format!("tenter task drop {id}"));
    work(&sandbox, &[]).says("it was dropped meanwhile");
    assert_eq!(statuses(&sandbox), json!({"a": "dropped"}));
    assert!(subjects(&sandbox).is_empty());
    assert!(sandbox.sh(&format!("git show tenter/{id}:{}", file_of(&id))).contains("\nproof: {"));
}

#[test]
fn a_task_whose_file_is_gone_is_parked_on_its_branch_and_the_others_go_on() {
    let sandbox = project();
    let id = sandbox.add_task("a", "test -f rest", &["--priority", "1"]);
    let deletes = format!("rm ~/'my app/{}'", file_of(&id));
    sandbox.write("../implementer-a", &format!("{deletes}; run='touch half' {ASKS}"));
    touching(&sandbox, "b", &[]);
    work(&sandbox, &[]).exits(0).says("Upper or lower case?");
    assert_eq!(subjects(&sandbox), ["b"]);
    sandbox.sh(&format!("git cat-file -e tenter/{id}:half"));
}

#[test]
fn a_verifier_that_misses_an_ignored_file_parks_only_its_own_task() {
    let sandbox = project();
    sandbox.sh("echo .env > .gitignore; git add -A; git commit -qm ignore; echo KEY=1 > .env");
    sandbox.add_task("a", "cat .env", &["--priority", "1"]);
    touching(&sandbox, "b", &[]);
    work(&sandbox, &[]).exits(3).says(r#"`copy = [".env"]`"#);
    assert_eq!(statuses(&sandbox), json!({"a": "parked", "b": "done"}));
    assert_eq!(calls(&sandbox), "implementer b\nreviewer b\n");
}

#[test]
fn a_stopped_task_whose_records_are_no_longer_kept_goes_on_from_its_work() {
    for forget in [
        "find ~/.local/state/tenterhooks -name snapshots -prune -exec rm -r {} +",
        "rm -r ~/.local/state/*-worktrees/*/.agent-workspace/runs",
    ] {
        let sandbox = project();
        task(&sandbox, "a", "test -f a", ("touch a", "a"), &[]);
        work(&sandbox, &["--budget", "1"]).exits(3).says("1 open");
        sandbox.sh(forget);
        sandbox.write("../implementer-a", "");
        work(&sandbox, &[]).exits(0);
        assert_eq!(calls(&sandbox), "implementer a\nimplementer a\nreviewer a\n", "{forget}");
        assert_eq!(sandbox.sh("git show --name-only --format= -- ':!.claude'"), "a\n");
    }
}

#[test]
fn a_run_with_nothing_to_do_names_what_is_parked_and_a_dry_run_its_testers_verifier() {
    let sandbox = project();
    let supplies = r#"run='mkdir tests; echo false > tests/a.sh' more=',"verify":"sh tests/a.sh"'"#;
    sandbox.write("../tester-a", supplies);
    sandbox.write("../implementer-a", ASKS);
    let id = sandbox.sh("tenter task add a").trim().to_owned();
    work(&sandbox, &[]).exits(3);
    let told = format!("is parked. `tenter task show {id}`");
    work(&sandbox, &[]).exits(3).says(&told);
    work(&sandbox, &["--dry-run"]).exits(0).says(&told);
    sandbox.task(&["answer", &id, "Lower."]).exits(0);
    work(&sandbox, &["--dry-run"]).exits(0).says("is proven by `sh tests/a.sh`");
}

#[test]
fn what_would_stop_every_task_parks_none_and_leaves_none_claimed() {
    let sandbox = project();
    touching(&sandbox, "a", &[]);
    work(&sandbox, &["--jobs", "0"]).exits(2).says("1 or more");
    sandbox.sh("git branch tenter");
    for arguments in [&[][..], &["--dry-run"]] {
        work(&sandbox, arguments).exits(1).says("git branch -m tenter");
    }
    sandbox.sh(
        "git branch -m tenter mine; printf '[work]\\nsetup = \"false\"' >> .claude/tenter.toml",
    );
    work(&sandbox, &[]).exits(3).says("`setup` under `[work]`").says("The board: 1 open.");
    assert!(!sandbox.tenter(&["status"]).stdout.contains("Task:"));
}
