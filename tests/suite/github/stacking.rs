//! `tenter work --pr` for tasks that come after others.

use super::{commits, implemented, project, push_board, remote, task, work, work_elsewhere};
use crate::support::Sandbox;

/// The branch that each pull request is for, by title.
fn bases(sandbox: &Sandbox) -> Vec<String> {
    let opened = sandbox.pull_requests().into_iter();
    let mut bases: Vec<_> = opened.map(|pull| format!("{} {}", pull.title, pull.base)).collect();
    bases.sort();
    bases
}

#[test]
fn a_task_is_stacked_on_the_one_before_it_and_built_on_the_merge_of_several() {
    let sandbox = project();
    for (name, after) in [("a", ""), ("b", "a"), ("c", "a, b"), ("d", ""), ("e", "c, d")] {
        task(&sandbox, name, after);
    }
    work(&sandbox, &["--jobs", "2"]).exits(0);
    assert_eq!(bases(&sandbox), ["a main", "b tenter/a", "c tenter/b", "d main", "e main"]);
    assert_eq!(commits(&sandbox, "tenter/b", "tenter/c"), ["c"]);
    assert_eq!(commits(&sandbox, "main", "tenter/d"), ["d"]);
    assert_eq!(remote(&sandbox, "show tenter/e:a tenter/e:d"), "a\nd\n");
    let opened = sandbox.pull_requests();
    let of = |title: &str| opened.iter().find(|pull| pull.title == title).unwrap();
    assert!(of("e").body.starts_with(&format!("Merge first: {}, {}\n", of("c").url, of("d").url)));
}

#[test]
fn a_task_after_a_merged_one_starts_from_the_remote_although_the_clone_is_behind() {
    let sandbox = project();
    task(&sandbox, "a", "");
    task(&sandbox, "b", "a");
    push_board(&sandbox);
    work(&sandbox, &["b"]).exits(2).says("comes after a");
    work(&sandbox, &["a"]).exits(0);
    sandbox.sh("git clone -q ~/remote.git ../other; cd ../other
        git merge -q --squash origin/tenter/a; git commit -qm squashed
        git push -q origin main :tenter/a; echo MERGED > ~/github/pulls/101/state");
    work(&sandbox, &["b"]).exits(0);
    assert_eq!(bases(&sandbox), ["a main", "b main"]);
    assert_eq!(remote(&sandbox, "log -2 --format=%s tenter/b"), "b\nsquashed\n");
}

#[test]
fn nothing_is_built_on_work_that_was_turned_down_or_is_not_on_the_remote() {
    let sandbox = project();
    task(&sandbox, "a", "");
    task(&sandbox, "b", "a");
    push_board(&sandbox);
    work(&sandbox, &["a"]).exits(0);
    sandbox.write(&format!("{}/state", sandbox.pull_requests()[0].folder), "CLOSED");
    work_elsewhere(&sandbox).exits(3).says("a, whose pull request was closed");

    task(&sandbox, "c", "");
    sandbox.tenter(&["work", "c"]).exits(0);
    task(&sandbox, "d", "c");
    work(&sandbox, &["d"]).exits(3).says("c, whose work is not on origin");
    assert_eq!(implemented(&sandbox), ["a", "c"]);
    assert_eq!(bases(&sandbox), ["a main"]);
}

#[test]
fn a_task_waits_for_branches_that_conflict() {
    let sandbox = project();
    for (name, after) in [("a", ""), ("b", ""), ("c", "a, b")] {
        task(&sandbox, name, after);
        let script = format!("run='echo {name} | tee {name} > README'");
        sandbox.write(&format!("../implementer-{name}"), &script);
    }
    work(&sandbox, &[]).exits(3).says("cannot be merged here");
    assert_eq!(implemented(&sandbox), ["a", "b"]);
}
