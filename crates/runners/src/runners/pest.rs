use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};
use crate::runners::phpunit;

/// Pest and Laravel's `artisan test`, which print alike.
pub const RUNNER: Runner = Runner {
    name: "pest",
    commands: &["pest", "artisan test", "sail test", "sail artisan test", "sail pest"],
    idle: &["--init", "--list-tests", "--list-suites", "--list-groups"],
    by_name: &["--filter"],
    choosers: &["--group", "--exclude-group", "--testsuite", "--dirty", "--shard", "--todos"],
    shape: Shape::Single(&["Tests: "]),
    marks: &["FAILED  Tests\\{}"],
    full_names: true,
    rules: &[
        ("Tests: {counts} ({n} assertion{s|})", Summary),
        ("^  Tests:  {counts}", Summary),
        ("INFO No tests found.", NoTests),
        ("^✓ {id}", Pass),
        ("^- {id}", Skip),
        ("^⨯ {id}", Fail(Elsewhere)),
        ("^FAILED {id}", Fail(Below)),
        ("FAIL Code coverage below {}", Failed),
        ("{at {}:{n}|────{}}", Close),
    ],
    prepare: with_full_ids,
    stopped_early: |output| {
        output.lines().any(|line| line.contains("Tests: ") && line.contains(" pending"))
    },
    reports: phpunit::RUNNER.reports,
    options: Options {
        go_on: Edit::removing("--bail --stop-on-failure --stop-on-error --stop-on-defect"),
        naming: Edit::removing("--compact"),
        test_files: "*Test.php",
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// Unindents each line about a test, and leaves on it only a mark and the test's whole id.
fn with_full_ids(output: &str) -> Option<String> {
    let mut class = "";
    let mut failed = Vec::new();
    let rewrite = |line| {
        let line: &str = line;
        let (mark, rest) = line.trim().split_once(' ').unwrap_or_default();
        let name = rest.trim_start().split("  ").next().unwrap_or_default();
        let rewritten = match mark {
            "PASS" | "FAIL" | "WARN" | "DEPR" | "TODO" if name.contains('\\') => {
                class = name;
                String::new()
            }
            "FAILED" | "•" if name.contains('\\') => {
                class = "";
                format!("FAILED {}", claim(&mut failed, name))
            }
            "✓" | "!" | "-" | "↓" | "…" | "⨯" if !class.is_empty() => {
                let id = format!("{class} > {}", bare(name));
                match mark {
                    "✓" | "!" => format!("✓ {id}"),
                    "⨯" => {
                        failed.push(id.clone());
                        format!("⨯ {id}")
                    }
                    _ => format!("- {id}"),
                }
            }
            // These tests ran and did not fail.
            "Tests:" => ["risky", "deprecated", "warnings", "warning", "notices", "notice"]
                .iter()
                .fold(line.to_owned(), |line, word| line.replace(word, "passed")),
            _ => format!(" {line}"),
        };
        rewritten + "\n"
    };
    Some(output.lines().map(rewrite).collect())
}

/// A test's name without the reason or the time that follow it.
fn bare(name: &str) -> &str {
    let name = name.split(" → ").next().unwrap_or(name);
    let is_time = |word: &str| {
        word.strip_suffix('s').is_some_and(|n| n.contains('.') && n.parse::<f32>().is_ok())
    };
    name.rsplit_once(' ').filter(|(_, last)| is_time(last)).map_or(name, |(name, _)| name)
}

/// A failure's title and its entry in the list are each cut to the width of the terminal. Returns
/// the first entry that the title may be about.
fn claim(failed: &mut Vec<String>, title: &str) -> String {
    let is_cut_from = |cut: &str, whole: &str| {
        cut.strip_suffix('…').is_some_and(|start| whole.starts_with(start))
    };
    let fits = |id: &String| id == title || is_cut_from(title, id) || is_cut_from(id, title);
    failed.iter().position(fits).map_or_else(|| title.to_owned(), |at| failed.remove(at))
}
