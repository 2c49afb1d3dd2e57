use std::process::ExitCode;

use hook::{Binary, OnFault};

fn main() -> ExitCode {
    if let Some(code) = tracking::run_if_started_for_a_question() {
        return code;
    }
    let about = "keeps what the files were before and after each call, for `tenter undo`";
    Binary { name: "track-changes", about, on_fault: OnFault::Report }
        .run_through_pauses(tracking::track_changes)
}
