//! With no run on record, a copy without the changes shows whose failure it is.

use super::{CHECK, check, project};
use crate::support::Sandbox;

/// A linter that names each line that says `bad`, and each use of a name that `names` lacks.
const LINT: &str = r#"for file in *.txt; do
  n=0
  while read -r line; do
    n=$((n + 1))
    grep -qx "$line" names || echo "$file:$n:1: E1 $line is unknown"
  done < "$file"
done | grep . && exit 1
exit 0
"#;

fn red_with_no_record() -> Sandbox {
    let sandbox = project(CHECK);
    sandbox.write("values/a", "old");
    sandbox.prompt("Go.");
    sandbox
}

#[test]
fn a_project_that_was_red_already_does_not_hold_the_agent() {
    let sandbox = red_with_no_record();
    sandbox.agent_writes("values/b", "new");
    sandbox.stop("Done.").blocks_for("got new").blocks_for("not yours to fix: a");
    sandbox.agent_does("printf ok > values/b; echo words > README.md");
    sandbox.stop("Done.").passes_saying("fails as it did before: a");
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn each_session_answers_for_its_own_edit() {
    let mut sandbox = project(CHECK);
    sandbox.tenter(&["check"]).exits(0);
    let first = std::mem::replace(&mut sandbox.session, "second".into());
    sandbox.prompt("Change a.");
    sandbox.agent_writes("values/a", "half");
    let second = std::mem::replace(&mut sandbox.session, first);
    sandbox.agent_does("echo words > README.md");
    sandbox.stop("Done.").passes_saying("fails as it did before: a");
    sandbox.session = second;
    sandbox.stop("Done.").blocks_for("got half");
}

#[test]
fn a_failure_that_the_person_mended_is_not_old_when_the_agent_brings_it_back() {
    let sandbox = project(CHECK);
    sandbox.write("values/a", "no");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.write("values/a", "ok");
    sandbox.write("notes", "mended");
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn a_copy_that_lacks_what_the_agent_took_away_excuses_nothing() {
    let sandbox = project(CHECK);
    sandbox.write(".gitignore", "/values/local\n");
    sandbox.write("values/local", "ok");
    sandbox.prompt("Go.");
    sandbox.agent_does("printf no > values/local; printf ok > values/c");
    sandbox.stop("Done.").blocks_for("got no");
}

#[test]
fn a_failure_of_the_copys_own_excuses_nothing() {
    // It fails in the same words in any folder but the project's, and for a wrong value.
    let suite = "echo 1..1; [ \"$PWD\" = \"$(cat ~/where)\" ] && grep -q ok values/a && \
        exec echo ok 1 - a; echo not ok 1 - a; exit 1";
    let sandbox = project(CHECK);
    sandbox.write("tests/run.sh", suite);
    sandbox.sh("pwd > ~/where");
    sandbox.tenter(&["check"]).exits(0);
    sandbox.write("notes", "the person goes on working");
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").blocks_for("- a");
}

#[test]
fn a_type_error_far_from_the_change_is_found_and_an_old_one_excused() {
    let sandbox = project(&check("types", "types", "sh types.sh"));
    sandbox.write("types.sh", LINT);
    sandbox.write("names", "one\ntwo\n");
    sandbox.write("a.txt", "legacy\none\ntwo\n");
    sandbox.prompt("Go.");
    sandbox.agent_writes("names", "one\n");
    sandbox.stop("Done.").blocks_for("two is unknown").blocks_for("not yours to fix: a.txt:1");
    sandbox.agent_writes("names", "one\ntwo\nthree\n");
    sandbox.stop("Done.").passes_saying("not for these changes");
}

#[test]
fn where_no_copy_can_run_the_reason_is_given() {
    let needs_database = || {
        let sandbox = project(&check("test", "test", "DB=postgres://db/app sh tests/run.sh"));
        sandbox.write("values/a", "old");
        sandbox.prompt("Go.");
        sandbox
    };
    let sandbox = needs_database();
    sandbox.agent_writes("README.md", "words");
    sandbox.stop("Done.").passes_saying("may be old or new, because");
    assert_eq!(sandbox.gate_state(), "unproven");

    let sandbox = needs_database();
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("Whether it failed before is not known, because");
}

#[test]
fn a_change_is_the_turns_however_it_was_made() {
    for (before, command) in [
        ("true", "sed -n 'w values/a' ~/no"),
        ("true", "sort -o values/a ~/no"),
        ("git update-index --skip-worktree values/a", "cp ~/no values/a"),
    ] {
        let sandbox = project(CHECK);
        sandbox.write("../no", "no\n");
        sandbox.sh(before);
        sandbox.tenter(&["check"]).exits(0);
        sandbox.prompt("Go.");
        sandbox.agent_runs(command);
        sandbox.stop("Done.").blocks_for("got no");
    }
}

#[test]
fn one_copy_serves_every_check_of_a_stop() {
    let red = |name| check(name, "test", &format!("pwd >> ~/places; sh tests/run.sh {name}"));
    let sandbox = project(&(red("one") + &red("two")));
    sandbox.write("values/a", "no");
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Stopping here.").passes_saying("`one` fails").passes_saying("`two` fails");
    let places = sandbox.sh("sort -u ~/places");
    assert_eq!(places.lines().count(), 2, "the project and one copy: {places}");
}
