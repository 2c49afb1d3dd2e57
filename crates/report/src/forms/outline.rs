//! The sums, groups and choices that every form makes in the same way.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::words::{self, Label, Tone};
use crate::model::{Cost, Report, Scope, ScopeKind, Standing, Work};

const UNKNOWN: &str = "unknown";
const NOT_VERIFIED: Label = Tone::Warning.label("not verified");

/// Some of a list, in its order, and how many were left out.
pub struct Excerpt<'a, T> {
    pub shown: Vec<&'a T>,
    pub left_out: usize,
}

impl<'a, T> Excerpt<'a, T> {
    pub fn first(all: &'a [T], most: usize) -> Self {
        Self { shown: all.iter().take(most).collect(), left_out: all.len().saturating_sub(most) }
    }

    /// The worst are kept, and of equals the newest, so that a cut hides no bad news behind good.
    pub fn worst(all: &'a [T], most: usize, tone: impl Fn(&T) -> Tone) -> Self {
        let mut places: Vec<usize> = (0..all.len()).collect();
        places.sort_by_key(|&place| Reverse((tone(&all[place]), place)));
        places.truncate(most);
        places.sort_unstable();
        let shown = places.iter().map(|&place| &all[place]).collect();
        Self { shown, left_out: all.len() - places.len() }
    }
}

/// What went wrong first, then what changed something.
pub fn notable_work(report: &Report, most: usize) -> Excerpt<'_, Work> {
    Excerpt::worst(&report.work, most, |work| match work.standing {
        Standing::NothingChanged => Tone::Good,
        standing => words::standing(standing).tone.max(Tone::Plain),
    })
}

/// `Night 20270104-210600`, `This branch against main`.
pub fn title(scope: &Scope) -> String {
    let name = &scope.name;
    match scope.kind {
        ScopeKind::Session => format!("Session {name}"),
        ScopeKind::Run => format!("Run {name}"),
        ScopeKind::Night => format!("Night {name}"),
        ScopeKind::Task => format!("Task {name}"),
        ScopeKind::Branch => format!("This branch against {name}"),
        ScopeKind::Since => format!("The last {name}"),
    }
}

/// What one piece of the report's work is called.
pub fn unit(scope: &Scope) -> &'static str {
    match scope.kind {
        ScopeKind::Session => "turn",
        ScopeKind::Run => "run",
        ScopeKind::Night | ScopeKind::Task => "task",
        ScopeKind::Branch | ScopeKind::Since => "change",
    }
}

pub fn count_each(labels: impl Iterator<Item = Label>) -> BTreeMap<Label, usize> {
    let mut counts = BTreeMap::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    counts
}

/// `2 proven, 1 parked`.
fn tally(labels: impl Iterator<Item = Label>) -> String {
    let counts = count_each(labels);
    let parts: Vec<_> =
        counts.iter().map(|(label, count)| format!("{count} {}", label.text)).collect();
    parts.join(", ")
}

/// `3 tasks: 2 proven, 1 parked`.
pub fn work_tally(report: &Report, scope: &Scope) -> String {
    let standings = tally(report.work.iter().map(|work| words::standing(work.standing)));
    format!("{}: {standings}", text::count(report.work.len(), unit(scope)))
}

/// `2 refused, 1 nudged`.
pub fn intervention_tally(report: &Report) -> String {
    tally(report.interventions.iter().map(|stop| words::intervention(stop.kind)))
}

/// What stands in the place of an empty list. No record says which branch an event was for.
pub fn no_interventions(scope: &Scope) -> String {
    format!(
        "{}.",
        if scope.kind == ScopeKind::Branch { words::NOT_FOR_A_BRANCH } else { "Nothing" }
    )
}

/// One reason to believe a piece of work, or not to.
pub struct Point<'a> {
    /// The `id` of the work.
    pub work: &'a str,
    /// The name of a test, if it is about one.
    pub test: Option<&'a str>,
    pub text: &'a str,
}

/// The points of the same kind.
pub struct Points<'a> {
    pub label: Label,
    pub points: Vec<Point<'a>>,
}

/// The evidence of all of `works` by kind, the worst first.
pub fn evidence<'a>(works: impl IntoIterator<Item = &'a Work>) -> Vec<Points<'a>> {
    let mut groups: BTreeMap<(Reverse<Tone>, &str), Points> = BTreeMap::new();
    for work in works {
        let mut add = |label: Label, test: Option<&'a str>, text: &'a str| {
            let key = (Reverse(label.tone), label.text);
            let group = groups.entry(key).or_insert(Points { label, points: Vec::new() });
            group.points.push(Point { work: &work.id, test, text });
        };
        let evidence = &work.evidence;
        let remarks = [
            (NOT_VERIFIED, &evidence.not_verified),
            (Tone::Warning.label("open finding"), &evidence.review_findings),
            (Tone::Warning.label("doubt"), &evidence.doubts),
            (Tone::Warning.label("waived"), &evidence.waivers),
        ];
        for (label, texts) in remarks {
            texts.iter().for_each(|text| add(label, None, text));
        }
        if work.standing == Standing::Unverified && evidence.not_verified.is_empty() {
            add(NOT_VERIFIED, None, work.reason.as_deref().unwrap_or("no check proved it"));
        }
        for test in &evidence.red_to_green {
            add(Tone::Good.label("red to green"), Some(test), "");
        }
        for change in &evidence.test_changes {
            add(words::test_change(change.change), Some(&change.name), &change.file);
        }
    }
    groups.into_values().collect()
}

#[derive(Clone, Debug, Default)]
pub struct Spent<'a> {
    pub name: &'a str,
    pub seconds: Option<f64>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub dollars: f64,
}

impl Spent<'_> {
    fn add(&mut self, cost: &Cost) {
        if let Some(seconds) = cost.seconds {
            *self.seconds.get_or_insert_default() += seconds;
        }
        self.input_tokens += cost.input_tokens;
        self.output_tokens += cost.output_tokens;
        self.dollars += cost.dollars;
    }

    /// `3m 5s, 12k tokens in, 950 out`, as far as that is known.
    pub fn effort(&self) -> String {
        let mut parts: Vec<_> = self.seconds.map(words::duration).into_iter().collect();
        if self.input_tokens + self.output_tokens > 0 {
            let input = words::tokens(self.input_tokens);
            parts.push(format!("{input} tokens in, {} out", words::tokens(self.output_tokens)));
        }
        parts.join(", ")
    }
}

/// Its time is that in which any work was under way. A branch has no such time.
pub fn total(report: &Report, scope: &Scope) -> Spent<'static> {
    let mut total = Spent::default();
    report.costs.iter().for_each(|cost| total.add(cost));
    let mut seconds = 0.0;
    let mut counted_until = scope.started;
    for work in &report.work {
        seconds += words::seconds_between(work.started.max(counted_until), work.ended);
        counted_until = counted_until.max(work.ended);
    }
    Spent { seconds: (scope.kind != ScopeKind::Branch).then_some(seconds), ..total }
}

/// `$1.20, 3m 5s, 12k tokens in, 950 out`, or the time alone.
pub fn total_in_words(report: &Report, scope: &Scope) -> String {
    let total = total(report, scope);
    match total.seconds {
        None => words::NOT_FOR_A_BRANCH.into(),
        Some(_) if report.costs.is_empty() => total.effort(),
        Some(_) => format!("{}, {}", words::dollars(total.dollars), total.effort()),
    }
}

/// The costs split in one way, the dearest first.
pub struct Breakdown<'a> {
    pub by: &'static str,
    pub parts: Vec<Spent<'a>>,
}

/// By piece of work, by role and by model, each where it is known.
pub fn breakdowns<'a>(report: &'a Report, scope: &Scope) -> Vec<Breakdown<'a>> {
    let split = |by, name_of: fn(&Cost) -> &str| {
        // Parts that cost the same stay in the order in which they arose.
        let mut parts = Vec::new();
        let mut places = BTreeMap::new();
        for cost in &report.costs {
            let name = if name_of(cost).is_empty() { UNKNOWN } else { name_of(cost) };
            let place = *places.entry(name).or_insert_with(|| {
                parts.push(Spent { name, ..Spent::default() });
                parts.len() - 1
            });
            parts[place].add(cost);
        }
        parts.sort_by(|a, b| b.dollars.total_cmp(&a.dollars));
        Breakdown { by, parts }
    };
    let mut all = vec![
        split(unit(scope), |cost| &cost.work),
        split("role", |cost| &cost.role),
        split("model", |cost| &cost.model),
    ];
    all.retain(|breakdown| breakdown.parts.iter().any(|part| part.name != UNKNOWN));
    all
}
