//! Replacing what differs between runs and machines with a placeholder in [brackets].

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::support::{Sandbox, binaries};

/// Patterns and their replacements, applied in this order.
const VARYING: &[(&str, &str)] = &[
    // `tenter work` ends with a report, whose wording has snapshots of its own.
    (r"(?s)\| Night \d.*(\n +\| The page is )", "| [the night's report]$1"),
    (r"\d{8}-\d{6}-\d{9}-\d+\.log", "[name].log"),
    (r"\d{8}-\d{6}(\.\d+)?", "[stamp]"),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "[date]"),
    (r"\d\d:\d\d UTC", "[clock]"),
    // In a table, the padding depends on the longest age.
    (r"\d+[sm] ago {2,}", "[age]  "),
    (r"\d+[sm] ago", "[age]"),
    (r"\(\d+\.\ds\)", "([duration])"),
    (r"after \d+s", "after [duration]"),
    (r"\d+s(, \$| \[)", "[duration]$1"),
    (r"by (shell|session|worker) \d+", "by $1 [pid]"),
    (r"worktrees/[0-9a-f]{6}", "worktrees/[hash]"),
    (r"\b([0-9a-f]{40}|[0-9a-f]{16}|[0-9a-f]{10}|[0-9a-f]{7,8})\b", "[hash]"),
    (r"\(os error \d+\)", "(os error [number])"),
];

static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    VARYING
        .iter()
        .map(|(pattern, replacement)| (Regex::new(pattern).unwrap(), *replacement))
        .collect()
});

pub fn normalise(text: &str, sandbox: &Sandbox) -> String {
    let folders = [
        (sandbox.root.clone(), "[project]"),
        (sandbox.home.clone(), "[home]"),
        (sandbox.home.with_file_name("tmp"), "[tmp]"),
        (binaries().canonicalize().unwrap(), "[bin]"),
        (binaries(), "[bin]"),
    ];
    let mut text = text.replace(env!("CARGO_PKG_VERSION"), "[version]");
    for (folder, placeholder) in folders {
        text = text.replace(folder.to_str().unwrap(), placeholder);
    }
    for id in random_task_ids(sandbox) {
        text = text.replace(&id, "[task]");
    }
    for (pattern, replacement) in PATTERNS.iter() {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    text
}

/// The ids that `tenter task add` made up. Only its files say when they were created.
fn random_task_ids(sandbox: &Sandbox) -> Vec<String> {
    let files = std::fs::read_dir(sandbox.path(".claude/tasks")).into_iter().flatten();
    let files = files.map(|entry| entry.unwrap().path());
    let added =
        files.filter(|file| std::fs::read_to_string(file).unwrap().contains("\ncreated: 2"));
    added.map(|file| file.file_stem().unwrap().to_str().unwrap().to_owned()).collect()
}
