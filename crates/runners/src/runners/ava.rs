use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "ava",
    commands: &["ava"],
    idle: &["reset-cache", "debug"],
    choosers: &["-m", "--match"],
    // Each count has a line, and the first says whether the tests passed.
    shape: Shape::Parts(&[]),
    tail_decides: |output| output.contains(" passed") || output.contains('─'),
    marks: &["✘ [fail]: {}"],
    full_names: true,
    rules: &[
        ("{passed} test{s|} passed", Summary),
        ("{failed} {test|hook}{s|} failed", Summary),
        ("{skipped} {test skipped|tests skipped|test todo|tests todo}", Summary),
        ("{skipped} known failure{s|}", Count),
        ("{faults} {uncaught exception|unhandled rejection}{s|}", Summary),
        ("{faults} test{s|} remained pending after a timeout", Summary),
        ("✘ Couldn’t find any {matching tests|files to test}", NoTests),
        ("✘ No tests found in {}", NoTests),
        ("{✔ [expected fail]|- [skip]|- [todo]} {id}", Skip),
        ("✔ {id}{ ({n}ms)| ({n}s)|}", Pass),
        ("✘ [fail]: {id}", Fail(Below)),
        ("◌ {id}", Timeout),
        ("Uncaught exception in {id}", Unloaded(Below)),
        ("{`--fail-fast` is on{}|✘ Timed out while running tests}", Stopped),
        ("✘ {}", Failed),
        ("{─|› {}}", Close),
        ("{{n}:{}|{}js:{n}|{}ts:{n}}", Noise),
    ],
    prepare: mark_titles,
    options: Options {
        go_on: Edit::removing("--fail-fast"),
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// A failure's first mention has its message joined to its name. Its full account, after the rule
/// or three blank lines, has the name alone but no mark. Moves the mark there.
fn mark_titles(output: &str) -> Option<String> {
    const MARK: &str = "  ✘ [fail]: ";
    let mut lines: Vec<_> = output.lines().map(|line| line.replace(" › ", " > ")).collect();
    let mut mentions = Vec::new();
    for at in 0..lines.len() {
        let follows = |before: &[&str]| {
            at.checked_sub(before.len()).is_some_and(|start| lines[start..at] == *before)
        };
        if lines[at].starts_with(MARK) {
            mentions.push(at);
        } else if follows(&["  ─", ""]) || follows(&["", "", ""]) {
            let title = lines[at].trim().to_owned();
            let marked = format!("{MARK}{title}");
            let mentions_it = |&earlier: &usize| lines[earlier].starts_with(&marked);
            if let Some(mention) = mentions.iter().position(mentions_it)
                && !title.is_empty()
            {
                lines[mentions.remove(mention)].clear();
                lines[at] = marked;
            }
        }
    }
    Some(lines.join("\n").replace("\n  > ", "\n  › "))
}
