//! The five answers in a few words each, at the top of the page.

use serde::Serialize;

use crate::forms::outline;
use crate::forms::words::{self, Label, Tone};
use crate::model::{Report, Scope, ScopeKind};

const NOT_KNOWN: &str = "Not known";

#[derive(Serialize)]
pub struct Answer {
    /// The id of the section that says more.
    section: &'static str,
    topic: &'static str,
    figure: String,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    tone: Tone,
    text: String,
}

pub fn answers(report: &Report, scope: &Scope) -> [Answer; 5] {
    let needs = report.needs.iter().map(|need| words::need(need.kind));
    let standings = report.work.iter().map(|work| words::standing(work.standing));
    let stops = report.interventions.iter().map(|stop| words::intervention(stop.kind));
    let mut stopped = counted("stopped", "Stepped in", "time", stops);
    if scope.kind == ScopeKind::Branch {
        stopped.figure = NOT_KNOWN.into();
    }
    [
        counted("needs", "Needs you", "item", needs),
        counted("done", "Work", outline::unit(scope), standings),
        grounds(report),
        stopped,
        cost(report, scope),
    ]
}

fn counted(
    section: &'static str,
    topic: &'static str,
    noun: &str,
    labels: impl ExactSizeIterator<Item = Label>,
) -> Answer {
    let figure = if labels.len() == 0 { "Nothing".into() } else { text::count(labels.len(), noun) };
    let parts = outline::count_each(labels).into_iter();
    let parts = parts
        .map(|(label, count)| Part { tone: label.tone, text: format!("{count} {}", label.text) });
    Answer { section, topic, figure, parts: parts.collect() }
}

/// Green checks are never shown without what speaks against them.
fn grounds(report: &Report) -> Answer {
    let outcomes = report.checks.iter().map(words::present_outcome);
    let mut answer = counted("believe", "Evidence", "check", outcomes);
    if report.checks.is_empty() {
        answer.figure = "No check".into();
    }
    let groups = outline::evidence(&report.work);
    let bad_news = groups.iter().filter(|group| group.label.tone >= Tone::Warning);
    let caveats = report.gaps.len() + bad_news.map(|group| group.points.len()).sum::<usize>();
    if caveats > 0 {
        answer.parts.push(Part { tone: Tone::Warning, text: text::count(caveats, "caveat") });
    }
    answer
}

fn cost(report: &Report, scope: &Scope) -> Answer {
    let total = outline::total(report, scope);
    let time = total.seconds.map_or(NOT_KNOWN.into(), words::duration);
    let mut answer = Answer { section: "cost", topic: "Cost", figure: time, parts: Vec::new() };
    if !report.costs.is_empty() {
        answer.parts.push(Part { tone: Tone::Plain, text: format!("in {}", answer.figure) });
        answer.figure = words::dollars(total.dollars);
    }
    answer
}
