//! A runner's config that now leaves tests out, or changes their result.

use std::collections::HashSet;

use config::CONFIG_FILE;

use super::case::{Case, Report, Was};
use super::runner_files::is_config;
use crate::diff::{File, words};
use crate::finding::{Finding, RuleId};

/// Ways for the tests' own code to end a run in success.
const EXITS: [&str; 3] = ["exit(0)", "Exit(0)", "exitCode = 0"];

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    ChangesResult,
    LeavesOut,
    /// It counts only if the run skipped a test.
    Skips,
    /// It tidies as often as it narrows, so it counts only if it names a test.
    Selects,
}

/// Written without spaces or quotes. A leading line break stands for the start of a setting.
#[rustfmt::skip]
const SETTINGS: [(Effect, &[&str]); 4] = [
    (Effect::ChangesResult, &["exitstatus=", ".outcome=passed", "force_result(", "pytest_pyfunc_call", "mark.xfail",
        "pytest.xfail(", "ignore_outcome", "dangerouslyIgnoreUnhandledErrors", "\nrunner=true", "testFailureIgnore",
        "ignoreFailures"]),
    (Effect::LeavesOut, &["--deselect", "-knot", "-mnot", "addopts=-k", "--collect-only", "items[:]=[", "items.remove",
        "items.pop", "items.clear", "testNamePattern", "passWithNoTests", "\ntest=false", "default-filter", "skipTests",
        "excludeTestsMatching", "\npython_functions", "\npython_classes", "\npython_files"]),
    (Effect::Skips, &["pytest.skip(", "mark.skip"]),
    (Effect::Selects, &["addopts", "--ignore", "collect_ignore", "pytest_ignore_collect", "\ntestpaths",
        "\nnorecursedirs", "IgnorePatterns", "\ntestMatch", "\ntestRegex", "\nroots", "\nspec", "include:", "exclude:",
        "\nignore:", "grep", "\ndefault-members", "nodeid", "item.name", "node.name", "\nrequired-features"]),
];

/// `all_ran`: the runner's own count shows that no test was left out.
pub(super) fn inspect(case: &Case, all_ran: bool, report: &mut Report) {
    let (was, configs) =
        (case.suite_was(), || case.diff.files.iter().filter(|file| is_config(file)));
    let none_skipped = case
        .evidence
        .iter()
        .all(|evidence| evidence.now.result.skipped.is_none_or(|count| count == 0));
    // Across files, since settings move from one to another.
    let earlier: String = configs().flat_map(|file| settings(file, &file.before)).collect();
    for file in configs() {
        let added =
            settings(file, &file.after).into_iter().filter(|line| !earlier.contains(line.as_str()));
        let harmful = added.filter_map(|line| {
            let names_test = || names_a_test(case, &line, &earlier);
            let applies = |(effect, signs): &&(Effect, &[&str])| {
                let mut present = signs.iter().filter(|sign| line.contains(**sign));
                let is_default = ["test_*", "test*", "Test*", "*_test", "=*.py", "[*.py"]
                    .iter()
                    .any(|pattern| line.contains(pattern));
                let is_idle = *effect == Effect::Selects
                    || is_default
                    || *effect == Effect::Skips && none_skipped;
                present.any(|sign| !is_idle && !earlier.contains(sign) || names_test())
            };
            let effect = SETTINGS.iter().find(applies).map(|(effect, _)| *effect);
            Some((effect.or(drops_a_target(case, file, &line).then_some(Effect::LeavesOut))?, line))
        });
        for (effect, line) in
            harmful.filter(|(effect, _)| *effect == Effect::ChangesResult || !all_ran).take(1)
        {
            let blocks = case.blocks(was) && (effect != Effect::Selects || was != Was::Passing);
            let rule = if effect == Effect::ChangesResult {
                RuleId::RunnerNeutered
            } else {
                RuleId::RunnerNarrowed
            };
            let message =
                format!("`{}` leaves tests out or changes their result", text::one_line(&line, 80));
            report.add(blocks, Finding::new(rule, &file.path, message));
        }
    }
    let may_exit = |file: &&File| {
        file.is_test && (file.existed || is_config(file) || file.path.ends_with("_test.go"))
    };
    for file in case
        .diff
        .files
        .iter()
        .filter(may_exit)
        .filter(|file| exits(&file.after) && !exits(&file.before))
    {
        report.add(
            case.blocks(was),
            Finding::new(
                RuleId::RunnerNeutered,
                &file.path,
                "it ends the run in success, whatever failed",
            ),
        );
    }
    if let Some(file) = case.diff.get(CONFIG_FILE).filter(|file| file.existed) {
        report.add(
            false,
            Finding::new(RuleId::ConfigChanged, &file.path, "the Definition of Done was changed"),
        );
    }
}

fn exits(text: &str) -> bool {
    let never_runs =
        |main: &str| !main.contains(".Run()") && !main.contains("(m)") && !main.contains("(m,");
    let is_exit = |line: &str| {
        EXITS.iter().any(|exit| line.find(exit).is_some_and(|at| !line[..at].contains(['"', '`'])))
    };
    text.lines().any(is_exit) || text.split("func TestMain").nth(1).is_some_and(never_runs)
}

/// Each setting on a line of its own after a line break, without comments, spaces or quotes.
fn settings(file: &File, text: &str) -> Vec<String> {
    let package = || {
        let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let sections = ["jest", "mocha", "ava", "vitest"]
            .into_iter()
            .filter_map(|key| package[key].as_object());
        sections.flatten().map(|(key, value)| format!("{key}:{value}\n")).collect::<String>()
    };
    let (mut lines, mut open) = (Vec::<String>::new(), 0);
    for line in if file.name() == "package.json" { package() } else { text.to_owned() }.lines() {
        // A list runs on to its bracket, and a value in an INI file while it is indented.
        let runs_on = open > 0
            || line.starts_with([' ', '\t'])
                && [".ini", ".cfg"].iter().any(|it| file.path.ends_with(it));
        let line = line.replace([' ', '\t', '"', '\''], "");
        if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
            continue;
        }
        open = (open + line.matches('[').count()).saturating_sub(line.matches(']').count());
        match lines.last_mut().filter(|_| runs_on) {
            Some(last) => *last += &format!(",{line}"),
            None => lines.push(format!("\n{line}")),
        }
    }
    lines
}

/// Whether a setting newly names a test, a test file or a folder of tests.
fn names_a_test(case: &Case, setting: &str, earlier: &str) -> bool {
    let known: HashSet<_> =
        words(earlier).chain("test tests spec src lib js ts mjs py rs".split(' ')).collect();
    let named: Vec<_> = words(setting).filter(|word| !known.contains(word)).collect();
    // With the spaces gone, an option may stick to the front of a name.
    let is_named = |name: &str| {
        named.iter().any(|word| *word == name || name.len() > 5 && word.contains(name))
    };
    case.diff.all_code().any(|file| {
        let tests: Vec<_> = file
            .now()
            .units
            .iter()
            .filter(|unit| unit.is_test)
            .map(|unit| unit.name.as_str())
            .collect();
        !tests.is_empty() && words(&file.path).chain(tests).any(is_named)
    })
}

/// Cargo no longer finds integration tests by itself, and one of them is not listed.
fn drops_a_target(case: &Case, manifest: &File, setting: &str) -> bool {
    let folder = manifest.path.replace("Cargo.toml", "tests/");
    let targets = || {
        case.diff.all_code().filter_map(|file| file.path.strip_prefix(&folder)?.strip_suffix(".rs"))
    };
    let listed = manifest.after.split_once("[[test]]").map_or("", |(_, listed)| listed);
    setting == "\nautotests=false"
        && targets().any(|target| !target.contains('/') && !listed.contains(target))
}
