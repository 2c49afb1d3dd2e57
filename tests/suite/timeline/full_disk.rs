//! A limit on the size of files stands in for a full disk: writes fail, some of them halfway.

use super::calls::{after, assert_usable, before, call, checksums, project, track, undo_id};
use crate::support::{Ran, Sandbox, run};

/// In blocks of 512 bytes. They stop every write, the copies, or only the table and the log.
const LIMITS: [u32; 4] = [0, 1, 4, 8];

fn with_limit(sandbox: &Sandbox, blocks: u32, command: &str, stdin: &str) -> Ran {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec {command}");
    run(sandbox.command("/bin/sh").args(["-c", &script]), stdin)
}

#[test]
fn a_look_without_room_says_so_blocks_nothing_and_is_made_good_later() {
    for blocks in LIMITS {
        let sandbox = project();
        let ran = with_limit(&sandbox, blocks, "track-changes", &before(&sandbox, "full"));
        assert!(ran.code != 2 && !ran.stdout.contains("permissionDecision"), "{ran:?}");
        ran.says("cannot ");
        assert_usable(&sandbox, "next");
    }
}

#[test]
fn a_loss_that_there_was_no_room_to_record_can_be_taken_back_later() {
    for blocks in LIMITS {
        let sandbox = project();
        let files = checksums(&sandbox);
        let id = blocks.to_string();
        track(&sandbox, &before(&sandbox, &id));
        sandbox.sh("rm -r notes");
        with_limit(&sandbox, blocks, "track-changes", &after(&sandbox, &id)).says("cannot ");
        sandbox.tenter(&["undo", &undo_id(&sandbox, &id)]).exits(0);
        assert_eq!(checksums(&sandbox), files);
    }
}

#[test]
fn an_undo_without_room_fails_and_costs_nothing() {
    let sandbox = project();
    sandbox.sh("seq 200000 >large");
    let files = checksums(&sandbox);
    // With the last, all fits but the large file.
    for blocks in LIMITS.into_iter().chain([1000]) {
        let id = blocks.to_string();
        call(&sandbox, &id, "rm -r notes; echo theirs >large");
        let undo = format!("tenter undo {}", undo_id(&sandbox, &id));
        assert_ne!(with_limit(&sandbox, blocks, &undo, "").code, 0);
        assert_eq!(sandbox.read("large"), "theirs\n");
        sandbox.sh(&undo);
        assert_eq!(checksums(&sandbox), files);
    }
}
