use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Reports, Runner, Shape};
use crate::runners::mocha;

/// It prints mocha's report for each file, and then a table of them all.
pub const RUNNER: Runner = Runner {
    name: "cypress",
    commands: &["cypress run"],
    choosers: &["-s", "--spec", "--component"],
    shape: Shape::Single(&["Cypress: "]),
    marks: &["{} All specs passed! {}", "{{} |}{n} of {n} failed ({n}%) {}"],
    wraps: "mocha",
    rules: &[
        ("(Run Starting)", Start),
        ("^Cypress: {passed} passed, {failed} failed, {skipped} pending, {n} unrun", Summary),
        ("^Cypress failed", Failed),
        ("^Cypress left tests unrun", Stopped),
        ("^Can't run because no spec files were found.", NoTests),
        ("^Oops...we found an error preparing this test file:", Unbuilt),
        ("{Running: {} ({n} of {n})|{n} passing{}|{n} pending|{n} failing}", Close),
        ("^{n}) {id}:", Fail(Below)),
        ("{✓|√} {id}{ ({n}ms)|}", Pass),
        (" {n}) {id}", Fail(Elsewhere)),
        (" - {id}", Skip),
        (" {id}", LooseHeading),
    ],
    prepare: without_tables,
    reports: Reports::ANYWHERE,
    ..Runner::DEFAULT
};

/// Leaves mocha's part of each file's report, and puts the last row of the last table into words.
fn without_tables(output: &str) -> Option<String> {
    let mut text = String::new();
    for file in output.split("\n  Running:") {
        let (report, _tables) = file.split_once("  (Results)").unwrap_or((file, ""));
        let lines = report.lines().filter(|line| !line.contains('│'));
        text += &mocha::join_titles(&lines.collect::<Vec<_>>().join("\n"))?;
    }
    text.extend(output.lines().filter_map(totals));
    Some(text)
}

fn totals(line: &str) -> Option<String> {
    let has_failed = line.contains(" failed (") && line.contains("%)");
    if !has_failed && !line.contains("All specs passed!") {
        return None;
    }
    let mut cells = line.split_whitespace().rev().map(|cell| cell.replace('-', "0").parse::<u32>());
    let mut next = || cells.next()?.ok();
    let [unrun, pending, failed, passed] = [next()?, next()?, next()?, next()?];
    let mut text =
        format!("Cypress: {passed} passed, {failed} failed, {pending} pending, {unrun} unrun\n");
    if has_failed {
        text += if unrun > 0 { "Cypress left tests unrun\n" } else { "Cypress failed\n" };
    }
    Some(text)
}
