//! Replacing what differs between runs and machines with a placeholder in [brackets].

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::support::{Sandbox, binaries};

/// Patterns and their replacements, applied in this order.
const VARYING: &[(&str, &str)] = &[
    (r"\d{8}-\d{6}-\d{9}-\d+\.log", "[name].log"),
    (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:[\d.]+Z| UTC)?", "[date]"),
    (r"\d\d:\d\d UTC", "[clock]"),
    // In a table, the padding depends on the longest age.
    (r"\d+[sm] ago {2,}", "[age]  "),
    (r"\d+[sm] ago", "[age]"),
    (r"\(\d+\.\ds\)", "([duration])"),
    (r"killed after \d+s", "killed after [duration]"),
    (r"\b([0-9a-f]{40}|[0-9a-f]{16}|[0-9a-f]{10}|[0-9a-f]{8})\b", "[hash]"),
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
    for (pattern, replacement) in PATTERNS.iter() {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    text
}
