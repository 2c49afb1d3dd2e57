//! What a check does to the person's unsaved work.

use super::{check, project};
use crate::support::{Sandbox, shell_wait, wait_until};

const DRAFT: &str = "import json\n\na = 1\nb = 2\nc = 3\n";
const FIXED: &str = "\na = 1\nb = 2\nc = 3\n";
/// Drops the imports, as a linter does with unused ones.
const FIX: &str = "for f in *.py; do grep -v ^import $f > ~/new; cat ~/new > $f; done";

/// The person has an unsaved draft, and the agent has written a file of its own.
fn drafting(kind: &str, run: &str) -> Sandbox {
    let sandbox = project(&check("tidy", kind, run));
    sandbox.write("draft.py", DRAFT);
    sandbox.prompt("Go.");
    sandbox.agent_writes("own.py", "import os\nx = 1\n");
    sandbox
}

/// The id in the undo command that a message offers.
fn undo_id(message: &str) -> &str {
    &message.split_once("`tenter undo ").unwrap_or_else(|| panic!("no undo in {message}")).1[..8]
}

#[test]
fn the_persons_draft_is_put_back_and_they_are_told_once() {
    let sandbox = drafting("lint", FIX);
    sandbox.stop("Done.").passes_saying("`tidy` rewrites files").passes_saying("draft.py was put");
    assert_eq!(sandbox.read("draft.py"), DRAFT);
    assert_eq!(sandbox.read("own.py"), "x = 1\n");

    sandbox.prompt("More.");
    sandbox.agent_writes("own.py", "import os\nx = 2\n");
    sandbox.stop("Done.").passes_silently();
    sandbox.tenter(&["check"]).exits(0);
    assert_eq!(sandbox.read("draft.py"), DRAFT);
    assert_eq!(sandbox.read("own.py"), "x = 2\n");
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn a_file_that_both_edited_loses_neither_edit() {
    let sandbox = drafting("lint", FIX);
    let both = format!("{DRAFT}d = 4\n");
    sandbox.agent_writes("draft.py", &both);
    sandbox.stop("Done.").passes_saying("the agent's edits in draft.py are not fixed");
    assert_eq!(sandbox.read("draft.py"), both);
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn no_copy_is_made_when_only_the_agents_files_change() {
    let sandbox = drafting("lint", &format!("echo run >> ~/runs; {FIX}"));
    sandbox.sh("rm draft.py");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 1);
}

#[test]
fn an_emptied_draft_comes_back_and_is_no_loss_of_the_agents_tenter_check() {
    let sandbox = drafting("lint", FIX);
    sandbox.write("draft.py", "import json\n");
    let said =
        sandbox.agent_runs(&format!("CLAUDE_CODE_SESSION_ID={} tenter check", sandbox.session));
    assert!(!said.to_person().contains("vanished"), "{said:#?}");
    assert_eq!(sandbox.read("draft.py"), "import json\n");
    sandbox.stop("Done.").passes_saying("draft.py was put back");
}

#[test]
fn what_the_person_saves_during_a_check_stays() {
    let pause = format!("touch ~/started; {}", shell_wait("test -e ~/go"));
    let overlapping = FIXED.replacen('\n', "import re\n\n", 1);
    for (run, saved, left, word) in [
        ("true", "new\n".to_owned(), "new\n".to_owned(), ""),
        (FIX, format!("{DRAFT}d = 4\n"), format!("{DRAFT}d = 4\n"), ""),
        (FIX, format!("{FIXED}d = 4\n"), format!("{DRAFT}d = 4\n"), "Only the check's part"),
        (FIX, overlapping.clone(), overlapping, "it is left as it is. `tenter undo "),
    ] {
        let sandbox = drafting("lint", &format!("{run}; {pause}"));
        std::thread::scope(|scope| {
            let stop = scope.spawn(|| sandbox.stop("Done."));
            wait_until(|| sandbox.has("../started"));
            sandbox.write("draft.py", &saved);
            sandbox.write("../go", "");
            let said = stop.join().unwrap();
            assert_eq!(said.passes_saying(word).is_silent(), word.is_empty(), "{said:#?}");
        });
        assert_eq!(sandbox.read("draft.py"), left);
    }
}

#[test]
fn where_no_copy_can_show_it_the_person_is_told_how_to_undo_it() {
    let sandbox = drafting("lint", "echo run >> ~/runs; sh ~/fix.sh");
    sandbox.write("../fix.sh", &format!("cd '{}'; {FIX}", sandbox.root.display()));
    let said = sandbox.stop("Done.").passes_saying("A copy could not show").to_person();
    assert_eq!(sandbox.suite_runs(), 1);
    sandbox.tenter(&["undo", undo_id(&said), "draft.py"]).exits(0);
    assert_eq!(sandbox.read("draft.py"), DRAFT);
}

#[test]
fn the_copy_has_what_a_check_needs() {
    for run in [
        "sh node_modules/fix.sh",
        "test -e .local-settings && sh ~/fix.sh",
        "git ls-files --others | grep -q draft && sh ~/fix.sh",
        "cd \"$CLAUDE_PROJECT_DIR\" && sh ~/fix.sh",
    ] {
        let sandbox = drafting("other", run);
        sandbox.sh("printf 'node_modules/\\n.local-settings\\n' >> .git/info/exclude");
        for path in ["node_modules/fix.sh", "../fix.sh", ".local-settings"] {
            sandbox.write(path, FIX);
        }
        sandbox.stop("Done.").passes_saying("was put back");
        assert_eq!(sandbox.read("draft.py"), DRAFT, "{run}");
    }
}

#[test]
fn a_large_tree_is_copied_too() {
    let fix = "test -e rules.toml && for f in {files}; do echo fixed > $f; done";
    let sandbox = project(&format!("{}paths = [\"*.py\"]", check("tidy", "lint", fix)));
    sandbox
        .sh("mkdir many; cd many; touch $(seq 5001) ../rules.toml; git add -A; git commit -qm m");
    sandbox.write("deep/down/draft.py", DRAFT);
    sandbox.tenter(&["check"]).exits(0).says("deep/down/draft.py was put back");
    assert_eq!(sandbox.read("deep/down/draft.py"), DRAFT);
}

#[test]
fn a_check_that_fails_for_fixing_the_draft_does_not_hold_the_agent() {
    let sandbox = drafting("lint", &format!("grep -q import *.py || exit 0; {FIX}; exit 1"));
    sandbox.stop("Done.").passes_saying("fails only because it would rewrite your unsaved work");
    sandbox.tenter(&["check"]).exits(1);
    assert_eq!(sandbox.read("draft.py"), DRAFT);

    let sandbox = drafting("lint", &format!("{FIX}; exit 1"));
    sandbox.stop("Done.").blocks_for("exit code 1");
    sandbox.stop("Done.").passes_saying("NOT done");
    assert_eq!(sandbox.read("draft.py"), DRAFT);
}

#[test]
fn later_checks_see_the_draft_as_it_was_put_back() {
    let tests = check("test", "test", "! grep import draft.py");
    let sandbox = project(&format!("{}{tests}", check("tidy", "lint", FIX)));
    sandbox.write("draft.py", DRAFT);
    sandbox.tenter(&["check"]).exits(1).says("ok tidy").says("FAILED test");
}

#[test]
fn what_vanishes_during_a_test_is_told_and_can_be_undone() {
    let sandbox = drafting("test", "rm -f *.py");
    let stop = sandbox.stop("Done.");
    let said = stop.passes_saying("vanished during the check `tidy`: draft.py and own.py");
    sandbox.tenter(&["undo", undo_id(&said.to_person())]).exits(0);
    assert_eq!(sandbox.read("draft.py"), DRAFT);
}

#[test]
fn text_cut_from_what_is_only_probably_the_agents_draws_a_word() {
    let sandbox = project(&check("tidy", "lint", FIX));
    sandbox.agent_does("printf 'import os\\nx = 1\\n' > made.py");
    sandbox.stop("Done.").passes_saying("probably the agent's");
    assert_eq!(sandbox.read("made.py"), "x = 1\n");
}

#[test]
fn a_check_belongs_to_the_turn_that_it_ends() {
    let sandbox = drafting("lint", &format!("{FIX}; echo clean > report.txt"));
    sandbox.stop("Done.").passes_saying("draft.py was put back");
    let list = sandbox.sh("tenter undo");
    assert!(list.contains("the check `tidy`") && !list.contains("Outside any turn"), "{list}");
    sandbox.write("draft.py", "a = 1\nb = 2\nlater = 3\n");
    assert!(!sandbox.sh("tenter undo --turn").contains("Changed since"));
    assert!(!sandbox.has("own.py") && !sandbox.has("report.txt"));
    assert!(sandbox.read("draft.py").contains("later"));
}

#[test]
fn a_check_that_a_copy_would_not_contain_is_not_run_again_in_one() {
    // Each stands after an `exit`, so that it never runs.
    for step in ["psql app", "git push", "docker compose down"] {
        let run = format!("echo run >> ~/runs; {FIX}; cmp -s own.py own.py && exit; {step}");
        let sandbox = drafting("other", &run);
        sandbox.stop("Done.").passes_saying("`tenter undo ");
        assert_eq!(sandbox.suite_runs(), 1, "{step}");
    }
}
