use crate::options::{Choice, Edit, JAVASCRIPT_TESTS, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "mocha",
    commands: &["mocha", "_mocha", "ts-mocha"],
    idle: &["--list-reporters", "--list-interfaces", "--dry-run", "init", "-V"],
    by_name: &["-g", "--grep", "-f", "--fgrep"],
    choosers: &["-i", "--invert", "--ignore", "--exclude"],
    shape: Shape::Single(&[" failing"]),
    marks: &["^  {n} failing"],
    prepare: join_titles,
    rules: &[
        ("{passed} passing ({})", Summary),
        ("{skipped} pending", Count),
        ("{failed} failing", Count),
        ("^Error: No test files found{}", NoTests),
        ("^{n}) {id}:", Fail(Below)),
        ("{✔|✓} {id}{ ({n}ms)|}", Pass),
        (" {n}) {id}", Fail(Elsewhere)),
        (" - {id}", Skip),
        (" {id}", LooseHeading),
    ],
    reports: Reports::ANYWHERE,
    options: Options {
        halting: &[("bail:", ""), ("\"bail\"", "")],
        settings: ".mocharc.json .mocharc.js .mocharc.cjs .mocharc.yml .mocharc.yaml",
        go_on: Edit { remove: "-b --bail", overrule: &[("bail", "--no-bail")], ..Edit::NONE },
        naming: Edit::removing("-R= --reporter="),
        test_files: JAVASCRIPT_TESTS,
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// In the list of failures a title takes a line for each suite. Puts it on one line, and unindents
/// the list, so that a line of a diff does not read as a pending test.
pub fn join_titles(output: &str) -> Option<String> {
    let (before, list) = output.split_at(output.find(" failing\n").unwrap_or(0));
    let mut joined = before.to_owned();
    let (mut in_list, mut in_title) = (false, false);
    for line in list.lines() {
        let number = line
            .strip_prefix("  ")
            .and_then(|rest| rest.split_once(") "))
            .map(|(number, _)| number);
        in_title |= number.is_some_and(|number| number.parse::<u32>().is_ok());
        in_list = in_title || in_list && !line.contains(" passing (");
        joined.push_str(if in_list { line.trim() } else { line });
        in_title &= !line.ends_with(':') && !line.is_empty();
        joined.push_str(if in_title { " > " } else { "\n" });
    }
    Some(joined)
}
