//! The checks among the targets of make and just.

use config::CheckKind;

use super::folder::Folder;
use super::scripts::{SCRIPT_NAMES, never_ends};

/// Each tool, with the files that it looks for in that order.
const TOOLS: [(&str, [&str; 3]); 2] = [
    ("just", ["justfile", "Justfile", ".justfile"]),
    ("make", ["GNUmakefile", "makefile", "Makefile"]),
];

pub fn checks(folder: &Folder) -> Vec<(CheckKind, String)> {
    let mut files = Vec::new();
    for (tool, names) in TOOLS {
        if let Some(name) = names.iter().find(|name| folder.has(name)) {
            files.push((tool, folder.read(name)));
        }
    }
    let command_for = |target: &str| {
        let is_usable = |file: &str| recipe(file, target).is_some_and(|text| !never_ends(&text));
        let (tool, _) = files.iter().find(|(_, file)| is_usable(file))?;
        Some(format!("{tool} {target}"))
    };
    let mut checks = Vec::new();
    for (kind, names) in SCRIPT_NAMES {
        let mut targets = names.to_vec();
        if kind == CheckKind::Test {
            targets.push("check");
        }
        checks.extend(targets.into_iter().find_map(command_for).map(|run| (kind, run)));
    }
    checks
}

fn recipe(file: &str, target: &str) -> Option<String> {
    let mut lines = file.lines().skip_while(|line| !declares(line, target));
    lines.next()?;
    let body = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    Some(body.collect::<Vec<_>>().join("\n"))
}

fn declares(line: &str, target: &str) -> bool {
    let Some((names, rest)) = line.trim_start_matches('@').split_once(':') else {
        return false;
    };
    if rest.starts_with('=') || line.starts_with([' ', '\t', '#']) {
        return false;
    }
    names.split(' ').take_while(|&name| name != "=").any(|name| name == target)
}
