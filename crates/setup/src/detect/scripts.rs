//! Which scripts and targets can serve as checks.

use config::CheckKind;
use config::CheckKind::{Lint, Test, Types};

/// The names that projects give their scripts and targets, best first.
pub const SCRIPT_NAMES: [(CheckKind, &[&str]); 3] = [
    (Test, &["test", "test:ci", "test:run", "test:unit", "tests"]),
    (Lint, &["lint", "lint:check"]),
    (Types, &["typecheck", "type-check", "check-types", "check:types", "test:types"]),
];

/// Whether a script watches files or opens a window, and so waits for a person.
pub fn never_ends(script: &str) -> bool {
    const WATCHERS: &[&str] = &[
        "--watch",
        "--watchAll",
        "--watch=true",
        "--watchAll=true",
        "--watch-path",
        "--looponfail",
        "--continuous",
        "watch",
        "nodemon",
        "watchexec",
        "cargo-watch",
        "ptw",
        "pytest-watch",
        "entr",
        "chokidar",
        "onchange",
        "tsc-watch",
    ];
    const PAIRS: &[[&str; 2]] = &[
        ["tsc", "-w"],
        ["mocha", "-w"],
        ["vitest", "-w"],
        ["ava", "-w"],
        ["vitest", "dev"],
        ["vitest", "--ui"],
        ["playwright", "--ui"],
        ["cypress", "open"],
    ];
    script.split(['&', ';', '|', '\n']).any(|command| {
        let words: Vec<_> =
            command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '@'])).collect();
        let switched_off = |at: usize| words.get(at + 1) == Some(&"false");
        words.iter().enumerate().any(|(at, word)| WATCHERS.contains(word) && !switched_off(at))
            || PAIRS.iter().any(|pair| pair.iter().all(|word| words.contains(word)))
    })
}
