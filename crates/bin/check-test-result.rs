use std::process::ExitCode;

use hook::{Binary, OnFault};

fn main() -> ExitCode {
    let about = "reads each test run's output and records what really happened";
    Binary { name: "check-test-result", about, on_fault: OnFault::Report }.run(|hook| {
        hook.notices.on_error(tracking::note_answer(hook));
        runners::check_test_result(hook)
    })
}
