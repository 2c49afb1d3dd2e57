use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

/// tox and nox run another runner, and add a verdict of their own.
pub const RUNNER: Runner = Runner {
    name: "tox",
    commands: &["tox run", "tox r", "tox", "nox"],
    idle: &[
        "list",
        "l",
        "-l",
        "-a",
        "--list",
        "config",
        "c",
        "devenv",
        "--notest",
        "--showconfig",
        "lint",
        "docs",
        "type",
        "mypy",
        "format",
    ],
    shape: Shape::Launcher,
    rules: &[
        ("evaluation failed :({}", Exited),
        ("{}: FAIL code {}", Exited),
        ("^nox > {} failed{}", Exited),
    ],
    ..Runner::DEFAULT
};
