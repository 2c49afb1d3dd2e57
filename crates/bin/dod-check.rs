use std::process::ExitCode;

use hook::{Binary, OnFault};

fn main() -> ExitCode {
    let about =
        "runs the project's checks when an agent stops, and sends it back if the work is not done";
    Binary { name: "dod-check", about, on_fault: OnFault::Report }
        .run(|hook| Ok(board::brief(hook, done::handle(hook)?)))
}
