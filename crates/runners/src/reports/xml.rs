//! The tests in a report file: JUnit's XML in its many dialects, or .NET's TRX.

use std::path::Path;
use std::time::SystemTime;

use roxmltree::{Document, Node};

use crate::output::plain;
use crate::result::Outcome;
use crate::runner::{Case, Reports};

/// A test as a report has it.
pub struct Entry {
    pub id: String,
    pub outcome: Outcome,
    pub message: String,
    /// It stands for a file that did not load.
    pub unloaded: bool,
}

pub enum Parsed {
    Report {
        entries: Vec<Entry>,
        /// When its first suite began, if it says so in a known time zone.
        began: Option<SystemTime>,
    },
    /// A report that is half written, or that owns to a failure without naming it.
    Unsound,
    /// Other XML, such as a report of coverage.
    Other,
}

pub fn parse(text: &str, path: &Path, reports: &Reports) -> Parsed {
    let head = &text[..text.floor_char_boundary(1000)];
    if !head.contains("<testsuite") && !head.contains("<TestRun") {
        return if text.trim_end().ends_with('>') { Parsed::Other } else { Parsed::Unsound };
    }
    // Runners copy what tests print into the file, even characters that XML forbids.
    let text = plain(text).replace(|c: char| c.is_ascii_control() && !c.is_whitespace(), " ");
    let Ok(document) = Document::parse(&text) else {
        return Parsed::Unsound;
    };
    let root = document.root_element();
    let entries: Vec<_> = root
        .descendants()
        .filter_map(|node| match node.tag_name().name() {
            "testcase" => Some(junit_entry(node, path, reports)),
            "UnitTestResult" => Some(trx_entry(node)),
            _ => None,
        })
        .collect();
    let names_failure = entries.iter().any(|entry| entry.outcome == Outcome::Failed);
    if !names_failure && root.descendants().any(owns_to_failure) {
        return Parsed::Unsound;
    }
    let stamp = root.descendants().find_map(|node| node.attribute("timestamp"));
    let began = stamp.and_then(|stamp| stamp.parse::<jiff::Timestamp>().ok());
    Parsed::Report { entries, began: began.and_then(|began| began.try_into().ok()) }
}

fn owns_to_failure(node: Node) -> bool {
    let counts = |name| node.attribute(name).is_some_and(|count| !matches!(count, "0" | ""));
    match node.tag_name().name() {
        "testsuites" | "testsuite" => counts("failures") || counts("errors"),
        "ResultSummary" => !matches!(node.attribute("outcome"), Some("Completed" | "Passed")),
        "error" | "failure" => true,
        _ => false,
    }
}

fn junit_entry(node: Node, report: &Path, reports: &Reports) -> Entry {
    let attribute = |name| node.attribute(name).unwrap_or_default();
    let child = |names| node.children().find(|child| text::listed(names, child.tag_name().name()));
    let id = (reports.id)(&Case { class: attribute("classname"), name: attribute("name"), report });
    let Some(failure) = child("failure error") else {
        let is_skipped = child("skipped").is_some()
            || text::listed("disabled notrun skipped", attribute("status"));
        let outcome = if is_skipped { Outcome::Skipped } else { Outcome::Passed };
        return Entry { id, outcome, message: String::new(), unloaded: false };
    };
    let brief = failure.attribute("message").unwrap_or_default();
    let unloaded = brief == "collection failure";
    let full = failure.text().unwrap_or_default();
    let printed = child("system-out").and_then(|output| output.text()).unwrap_or_default();
    // pytest's full text is a listing of the test, and its brief is the message.
    let is_listing = full.contains("\nE   ") && !unloaded;
    let sources = if is_listing { [brief, full, printed] } else { [full, brief, printed] };
    let message = sources.into_iter().find(|text| !text.trim().is_empty()).unwrap_or_default();
    Entry { id, outcome: Outcome::Failed, message: message.to_owned(), unloaded }
}

fn trx_entry(node: Node) -> Entry {
    let outcome = match node.attribute("outcome").unwrap_or_default() {
        "Passed" => Outcome::Passed,
        "Failed" | "Error" | "Timeout" | "Aborted" => Outcome::Failed,
        _ => Outcome::Skipped,
    };
    let message = node.descendants().find(|inner| inner.tag_name().name() == "Message");
    Entry {
        id: node.attribute("testName").unwrap_or_default().to_owned(),
        outcome,
        message: message.and_then(|message| message.text()).unwrap_or_default().to_owned(),
        unloaded: false,
    }
}
