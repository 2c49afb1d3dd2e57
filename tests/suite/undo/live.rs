//! A server that writes to its database all along, beside a large ignored folder.

use std::fs::{File, OpenOptions};
use std::io::Write;

use super::{listed, project_at_work, told_of};
use crate::support::Sandbox;

const DATABASE: &str = "data/app.db";
const SIZE: usize = 200_000;

fn server_writes(sandbox: &Sandbox, round: usize) {
    sandbox.write(DATABASE, &format!("{}{round}", " ".repeat(SIZE)));
    // It checkpoints now and then, and starts its log afresh.
    if round.is_multiple_of(3) {
        sandbox.sh("rm -f data/app.db-wal data/server.pid");
    } else {
        sandbox.write("data/app.db-wal", &format!("frames up to {round}"));
        sandbox.write("data/server.pid", &round.to_string());
    }
}

fn with_server() -> Sandbox {
    let sandbox = project_at_work();
    for round in 0..3 {
        server_writes(&sandbox, round);
        sandbox.agent_does("true");
    }
    sandbox
}

#[test]
fn calls_beside_a_server_draw_no_word_and_keep_the_store_small() {
    let sandbox = with_server();
    sandbox.sh("mkdir data/shards");
    for shard in 0..100 {
        let file = File::create(sandbox.path(&format!("data/shards/{shard}.bin"))).unwrap();
        file.set_len((10 << 20) + shard).unwrap();
    }
    for round in 2..17 {
        server_writes(&sandbox, 2 * round);
        let input = serde_json::json!({"command": format!("./step {round}")});
        let answers = sandbox.agent_uses("Bash", input, || server_writes(&sandbox, 2 * round + 1));
        assert!(answers.is_silent(), "{answers:?}");
    }
    assert_eq!(listed(&sandbox), [""; 0]);
    let stored = sandbox.sh("find ~/.local/state/tenterhooks/trees -type f -exec cat {} + | wc -c");
    assert!(stored.trim().parse::<usize>().unwrap() < 8 * SIZE, "{stored}");
}

#[test]
fn a_live_file_goes_back_only_when_it_is_named() {
    let sandbox = with_server();
    server_writes(&sandbox, 4);
    sandbox.agent_does("echo new > new.txt; echo damaged > data/app.db; echo 5 > data/app.db-wal");
    let id = listed(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    sandbox.tenter(&["undo", &id]).exits(0).says("Left alone: data/app.db");
    assert!(!sandbox.has("new.txt") && sandbox.read(DATABASE) == "damaged\n");
    sandbox.tenter(&["undo", &id, DATABASE]).exits(0);
    assert_eq!(sandbox.read(DATABASE).trim(), "4");
    assert_eq!(sandbox.read("data/app.db-wal"), "frames up to 4");
}

#[test]
fn a_lost_one_comes_back_with_its_journal_once_it_is_closed() {
    let sandbox = with_server();
    server_writes(&sandbox, 4);
    let mut held = OpenOptions::new().append(true).open(sandbox.path(DATABASE)).unwrap();
    if cfg!(target_os = "macos") {
        sandbox.needs("lsof");
    }
    told_of(&sandbox.agent_does("rm -r data notes"), ": data/app.db and notes/todo.md.");
    held.write_all(b"it writes on").unwrap();
    // Only Linux says who still holds a file that was removed.
    if cfg!(target_os = "linux") {
        sandbox.tenter(&["undo", "last"]).exits(1).says("A program has it open");
        assert!(!sandbox.has(DATABASE));
    }
    drop(held);
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert!(sandbox.has("notes/todo.md") && !sandbox.sh("tenter undo").contains("LOST"));
    assert_eq!(sandbox.read(DATABASE).trim(), "4");
    assert_eq!(sandbox.read("data/app.db-wal"), "frames up to 4");
}

#[test]
fn an_edit_of_a_file_that_the_person_saves_often_is_undone() {
    let sandbox = project_at_work();
    for saved in ["one", "one two", "one two three", "one two three four"] {
        sandbox.write("data/diary.md", saved);
        sandbox.agent_does("true");
    }
    sandbox.agent_writes("data/diary.md", "the agent's");
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("data/diary.md"), "one two three four");
}
