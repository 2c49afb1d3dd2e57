//! `track-changes` and `tenter undo`, from the client's events to the files on disk.

mod accidents;
mod calls;
mod command;
mod live;
mod questions;

use serde_json::Value;

use crate::support::{Answers, Sandbox};

/// A project in which the person has an edit, an untracked draft and a secret, and has just spoken.
pub fn project_at_work() -> Sandbox {
    let committed = [
        ("src/main.py", "print('hello')\n"),
        ("README.md", "# App\n"),
        (".gitignore", ".env\ndata/\n"),
    ];
    let sandbox = Sandbox::project(&committed, "true");
    sandbox.write("src/main.py", EDIT);
    sandbox.write("notes/todo.md", DRAFT);
    sandbox.write(".env", "COLOUR=not-for-agents\n");
    sandbox.prompt("Tidy up.");
    sandbox
}

const EDIT: &str = "print('an hour of work')\n";
const DRAFT: &str = "- never committed\n";

/// The calls that `tenter undo` lists, newest first.
fn listed(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.tenter(&["undo", "--json"]).exits(0).json().as_array().unwrap().clone()
}

/// Asserts that both readers hear of the loss of `name` once. Returns the undo command.
#[track_caller]
fn told_of(answers: &Answers, name: &str) -> String {
    for told in [answers.to_agent(), answers.to_person()] {
        assert!(told.matches("vanished").count() == 1 && told.contains(name), "{answers:#?}");
    }
    let told = answers.to_person();
    told.split('`').find(|code| code.contains("tenter undo")).unwrap().to_owned()
}
