//! The checks among a package.json's scripts.

use config::CheckKind;
use serde_json::Value;

use super::folder::Folder;
use super::scripts::{SCRIPT_NAMES, never_ends};

const LOCK_FILES: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

pub(super) fn checks(folder: &Folder) -> Vec<(CheckKind, String)> {
    let package: Value = serde_json::from_str(&folder.read("package.json")).unwrap_or_default();
    let declared = package["packageManager"].as_str().and_then(|pinned| pinned.split('@').next());
    let locked =
        || LOCK_FILES.iter().find(|(file, _)| folder.inherits(file)).map(|(_, manager)| *manager);
    let manager = declared
        .filter(|name| ["npm", "pnpm", "yarn", "bun"].contains(name))
        .or_else(locked)
        .unwrap_or("npm");
    let check = |(kind, names): (CheckKind, &[&str])| {
        let (name, script) =
            names.iter().find_map(|name| Some((name, usable(&package["scripts"], name, kind)?)))?;
        // `bun test` is bun's own runner, not the script.
        let run = if *name == "test" && manager != "bun" {
            format!("{manager} test")
        } else {
            format!("{manager} run {name}")
        };
        Some((kind, run_once(&run, script, manager)))
    };
    SCRIPT_NAMES.into_iter().filter_map(check).collect()
}

fn usable<'a>(scripts: &'a Value, name: &str, kind: CheckKind) -> Option<&'a str> {
    let script = scripts[name].as_str()?;
    let does_nothing = |part: &str| {
        matches!(part.split_whitespace().next(), None | Some("echo" | "exit" | "true" | ":"))
    };
    let whole = with_called(scripts, script, 3);
    let rewrites = kind == CheckKind::Lint
        && whole.split_whitespace().any(|word| ["--fix", "--write"].contains(&word));
    (!script.split(['&', ';']).all(does_nothing) && !never_ends(&whole) && !rewrites)
        .then_some(script)
}

/// A script followed by those that it calls.
fn with_called(scripts: &Value, script: &str, depth: usize) -> String {
    let words: Vec<_> = script.split_whitespace().collect();
    let calls = words
        .windows(2)
        .filter(|pair| depth > 0 && ["run", "yarn", "pnpm", "run-s", "run-p"].contains(&pair[0]));
    let called = calls.filter_map(|pair| scripts[pair[1]].as_str());
    called.fold(script.to_owned(), |whole, next| {
        format!("{whole}\n{}", with_called(scripts, next, depth - 1))
    })
}

/// Some runners watch unless they are told not to.
fn run_once(run: &str, script: &str, manager: &str) -> String {
    let words: Vec<_> =
        script.rsplit(['&', ';']).next().unwrap_or(script).split_whitespace().collect();
    let has = |word: &str| words.iter().any(|found| found.starts_with(word));
    let flag = if has("vitest") && !["run", "--run", "--watch"].into_iter().any(has) {
        "--run"
    } else if words.starts_with(&["ng", "test"]) && !has("--watch") && !has("--no-watch") {
        "--watch=false"
    } else if has("karma") && !has("--single-run") {
        "--single-run"
    } else if has("react-scripts") || has("craco") {
        return format!("CI=true {run}");
    } else {
        return run.to_owned();
    };
    format!("{run} {}{flag}", if manager == "npm" { "-- " } else { "" })
}
