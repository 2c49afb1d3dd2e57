//! One call as `track-changes` alone sees it, and a project with work to lose.

use serde_json::json;

use crate::support::{Ran, Sandbox, run};

/// Drafts of 3 KB each, all different, in two folders.
pub const WRITE_DRAFTS: &str = "mkdir -p notes/old; for n in $(seq 20); do
    seq $n 800 >notes/$n.txt; seq $n 801 >notes/old/$n.txt; done";
/// Stands for a script on disk, of which nothing is known.
const COMMAND: &str = "./tidy";

pub fn project() -> Sandbox {
    let sandbox = Sandbox::repository(&[("README", "Hello\n")]);
    sandbox.sh(WRITE_DRAFTS);
    sandbox
}

/// The checksum of every file but git's own.
pub fn checksums(sandbox: &Sandbox) -> String {
    sandbox.sh("find . -name .git -prune -o -type f -exec cksum {} + | sort")
}

pub fn before(sandbox: &Sandbox, id: &str) -> String {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": COMMAND}, "tool_use_id": id});
    sandbox.payload("PreToolUse", call).to_string()
}

pub fn after(sandbox: &Sandbox, id: &str) -> String {
    let call = json!({
        "tool_name": "Bash",
        "tool_input": {"command": COMMAND},
        "tool_use_id": id,
        "tool_response": "",
    });
    sandbox.payload("PostToolBatch", json!({"tool_calls": [call]})).to_string()
}

#[track_caller]
pub fn track(sandbox: &Sandbox, payload: &str) -> Ran {
    run(&mut sandbox.command("track-changes"), payload).exits(0)
}

/// What `tenter undo` knows the call by.
pub fn undo_id(sandbox: &Sandbox, id: &str) -> String {
    ::timeline::Call::id_of(&format!("{} {id}", sandbox.session))
}

/// Runs `script` as the call `id`.
pub fn call(sandbox: &Sandbox, id: &str, script: &str) {
    track(sandbox, &before(sandbox, id));
    sandbox.sh(script);
    track(sandbox, &after(sandbox, id));
}

/// Asserts that a call which destroys everything can be taken back.
#[track_caller]
pub fn assert_usable(sandbox: &Sandbox, id: &str) {
    let files = checksums(sandbox);
    call(sandbox, id, "rm -rf notes README .git");
    sandbox.tenter(&["undo", &undo_id(sandbox, id)]).exits(0);
    assert_eq!(checksums(sandbox), files);
    sandbox.sh("git fsck");
}
