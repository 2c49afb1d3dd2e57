//! `kill -9` at one point after another, until the program gets to its end.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::calls::{after, assert_usable, before, call, checksums, project, track, undo_id};
use crate::support::finish_within;

/// Each is a third longer than the last.
fn delays() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_millis(2)), |delay| Some(*delay * 4 / 3)).take(40)
}

/// Whether it ended by itself.
fn run_for(delay: Duration, command: &mut Command, stdin: &str) -> bool {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    finish_within(child, delay).map(|ran| ran.exits(0)).is_some()
}

#[test]
fn a_first_look_that_is_killed_leaves_the_store_usable() {
    let has_ended = delays().any(|delay| {
        let sandbox = project();
        let payload = before(&sandbox, "killed");
        let has_ended = run_for(delay, &mut sandbox.command("track-changes"), &payload);
        assert_usable(&sandbox, "next");
        has_ended
    });
    assert!(has_ended);
}

#[test]
fn a_call_whose_last_look_is_killed_can_still_be_taken_back() {
    let sandbox = project();
    sandbox.sh("git branch side");
    let files = checksums(&sandbox);
    let has_ended = delays().any(|delay| {
        let id = format!("{delay:?}");
        track(&sandbox, &before(&sandbox, &id));
        sandbox.sh("rm -r notes; echo new >new; git branch -D side");
        let payload = after(&sandbox, &id);
        let has_ended = run_for(delay, &mut sandbox.command("track-changes"), &payload);
        sandbox.tenter(&["undo", &undo_id(&sandbox, &id)]).exits(0);
        assert_eq!(checksums(&sandbox), files);
        sandbox.sh("git rev-parse --verify side");
        has_ended
    });
    assert!(has_ended);
}

#[test]
fn an_undo_that_is_killed_is_finished_by_the_next() {
    let sandbox = project();
    let files = checksums(&sandbox);
    let has_ended = delays().any(|delay| {
        let id = format!("{delay:?}");
        call(&sandbox, &id, "rm -rf notes .git; echo theirs >README; echo new >new");
        let undo = ["undo", &undo_id(&sandbox, &id)];
        let has_ended = run_for(delay, sandbox.command("tenter").args(undo), "");
        sandbox.tenter(&undo).exits(0);
        assert_eq!(checksums(&sandbox), files);
        sandbox.sh("git fsck");
        has_ended
    });
    assert!(has_ended);
}
