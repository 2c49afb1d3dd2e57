use std::process::ExitCode;

use hook::{Binary, OnFault};

fn main() -> ExitCode {
    let about = "nudges, and in the end halts, an agent that is going in circles";
    Binary { name: "loop-detector", about, on_fault: OnFault::Report }
        .run(|hook| Ok(tracking::stand_in_after_batch(hook, loops::detect_loops(hook)?)))
}
