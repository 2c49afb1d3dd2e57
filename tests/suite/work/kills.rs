//! `kill -9` at each step.

use serde_json::json;

use super::{calls, project, statuses, subjects, task, touching, work};
use crate::board::file_of;
use crate::support::{Ran, Sandbox, run};

/// Kills `tenter work` the first time that it gets each name.
const TICK: &str = r#"#!/bin/sh
mkdir ~/ticks/"$1" 2>/dev/null || exit 0
kill -9 $(cat ~/pid)
exit 1
"#;

/// Ticks before and after each kind of command that changes a repository or its files, for each
/// folder and each set of flags.
const GIT: &str = r#"#!/bin/sh
for word; do
  case $verb:$word in
    :worktree | :checkout | :clean | :cherry-pick | :symbolic-ref | :update-ref | :update-index \
      | :commit-tree | :restore | :commit | :merge) verb=$word ;;
    ?*:-*) verb="$verb ${word%%[=/]*}" ;;
  esac
done
[ -z "$verb" ] && exec REAL "$@"
step="$verb in ${PWD##*/}"
tick "before $step" || exit 1
REAL "$@"
code=$?
tick "after $step" && exit $code
"#;

/// Starts it again until it ends by itself. Returns how often it was killed, and its last run.
fn work_through_kills(sandbox: &Sandbox) -> (usize, Ran) {
    sandbox.sh("rm -rf ~/ticks; mkdir ~/ticks");
    sandbox.install("tick", TICK);
    sandbox.install("git", &GIT.replace("REAL", sandbox.sh("command -v git").trim()));
    let script = ["-c", "echo $$ > ~/pid; exec tenter work"];
    let once = || run(sandbox.command("/bin/sh").args(script), "");
    let mut runs = std::iter::repeat_with(once).take(300).enumerate();
    let ended = runs.find(|(_, ran)| ran.code != -1).unwrap();
    sandbox.sh("rm ~/bin/git ~/bin/tick");
    ended
}

#[test]
fn killed_at_every_step_of_a_task_that_lands_it_makes_one_commit() {
    let sandbox = project();
    sandbox.sh("echo x > staged; git add staged");
    let verify = "tick \"verify $(cksum < shared)\" && grep -q six shared";
    let id = task(&sandbox, "a", verify, ("grep -q six shared || echo six >> shared", ""), &[]);
    let (kills, last) = work_through_kills(&sandbox);
    last.exits(0);
    assert!(kills >= 25, "{kills}");
    assert_eq!(subjects(&sandbox), ["a"]);
    assert_eq!(sandbox.sh("git status --short; git branch --list 'tenter/*'"), "A  staged\n");
    assert_eq!(sandbox.read("shared"), "1\n2\n3\n4\n5\nsix\n");
    assert_eq!(sandbox.read(&file_of(&id)).matches("implementer: Built").count(), 1);
    // Each agent was killed once, and no step that had ended was repeated.
    assert_eq!(calls(&sandbox), "implementer a\nimplementer a\nreviewer a\nreviewer a\n");
    assert!(sandbox.has(&format!(".agent-workspace/tasks/{id}/worktree/runs")));
}

#[test]
fn killed_at_every_step_of_testing_parking_and_going_on_it_keeps_the_work() {
    let sandbox = project();
    sandbox.replace(".claude/tenter.toml", "[[check]]", "notify = 'tick parking'\n[[check]]");
    let id = sandbox.task(&["add", "a"]).exits(0).stdout.trim().to_owned();
    let writes = "run='mkdir -p tests; echo test -f half -a -f rest > tests/a.sh'";
    sandbox.write("../tester-a", &format!(r#"{writes} more=',"verify":"sh tests/a.sh"'"#));
    sandbox.write("../implementer-a", r#"run='touch half' more=',"blocked":"Why?"'"#);
    work_through_kills(&sandbox).1.exits(3);
    assert_eq!(sandbox.read(&file_of(&id)).matches("parked: ").count(), 1);

    sandbox.sh(&format!("git commit -q --allow-empty -m mine; tenter task answer {id} So."));
    sandbox.write("../implementer-a", "run='touch rest'");
    work_through_kills(&sandbox).1.exits(0);
    assert_eq!(subjects(&sandbox), ["mine", "a"]);
    assert!(sandbox.has("half") && sandbox.has("rest") && sandbox.has("tests/a.sh"));
    assert_eq!(calls(&sandbox).matches("tester").count(), 2);
}

#[test]
fn killed_at_every_step_of_rebasing_what_waits_it_lands_each_task_once() {
    let sandbox = project();
    touching(&sandbox, "a", &[]);
    touching(&sandbox, "b", &[]);
    sandbox.write("a", "Mine.");
    work(&sandbox, &[]).exits(3).says("2 waiting");
    sandbox.sh("mv a c; git add c; git commit -qm mine");
    let paid = calls(&sandbox);
    work_through_kills(&sandbox).1.exits(0);
    assert_eq!(subjects(&sandbox), ["mine", "a", "b"]);
    assert_eq!(statuses(&sandbox), json!({"a": "done", "b": "done"}));
    assert_eq!(sandbox.sh("git status --short; git branch --list 'tenter/*'"), "");
    assert_eq!(calls(&sandbox), paid);
}
