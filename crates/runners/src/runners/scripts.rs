use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

/// What `make`, `npm` and their kin add to the output of the runner behind them.
pub const RUNNER: Runner = Runner {
    name: "script",
    shape: Shape::Launcher,
    rules: &[
        ("^{make|gmake}{[{n}]|}: *** {}", Exited),
        ("^make: {}{test|check}' is up to date.", NoTests),
        ("^make: Nothing to be done for {}{test|check}'.", NoTests),
        ("^npm {error|ERR!} {}", Exited),
        ("{}ELIFECYCLE{}", Exited),
        ("{}ERR_PNPM_{}", Exited),
        ("^error{ Command failed with|: Recipe {} failed|: script {} exited with}{}", Exited),
        ("^Node.js v{n}{}", Exited),
        ("^[{}test{}] ERROR task failed", Exited),
        ("^task: Failed to run task{}", Exited),
        ("ERROR run failed: command {}", Exited),
    ],
    // turbo stops at the first package that fails, unless it says otherwise.
    stopped_early: |output| {
        output.contains("run failed: command ") && !output.contains("but continuing")
    },
    ..Runner::DEFAULT
};
