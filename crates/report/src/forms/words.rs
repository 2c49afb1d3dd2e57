//! What each fact is called, in every form.

use serde::Serialize;
use state::time::Timestamp;

use crate::model::{
    ChangeKind, CheckResult, Counts, Diff, FileChange, Holds, InterventionKind, NeedKind, Outcome,
    Standing, TestChangeKind,
};

pub const NEEDS: &str = "What needs me?";
pub const DONE: &str = "What was done?";
pub const BELIEVE: &str = "Why should I believe it?";
pub const STOPPED: &str = "What was stopped?";
pub const COST: &str = "What did it cost?";
pub const NOTHING_YET: &str = "Nothing has happened yet.";
pub const NO_CHECK: &str = "No check has run.";
pub const NOT_FOR_A_BRANCH: &str = "Not known for a branch; `tenter report --since` has it";
pub const NO_PRICE: &str = "Tokens and dollars are known only for routines and tasks.";

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Plain,
    Warning,
    Bad,
}

/// A word or two that say how something stands. No form relies on the tone's colour alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Label {
    pub tone: Tone,
    pub text: &'static str,
}

impl Tone {
    pub(super) const fn label(self, text: &'static str) -> Label {
        Label { tone: self, text }
    }
}

pub fn need(kind: NeedKind) -> Label {
    match kind {
        NeedKind::LostFiles => Tone::Bad.label("lost"),
        NeedKind::Question => Tone::Warning.label("question"),
        NeedKind::Parked => Tone::Bad.label("parked"),
        NeedKind::Stopped => Tone::Bad.label("stopped"),
        NeedKind::Unverified => Tone::Warning.label("unverified"),
        NeedKind::Unmerged => Tone::Warning.label("to merge"),
    }
}

pub fn standing(standing: Standing) -> Label {
    match standing {
        Standing::Proven => Tone::Good.label("proven"),
        Standing::NoWorse => Tone::Warning.label("no worse"),
        Standing::RedAsExpected => Tone::Plain.label("red as expected"),
        Standing::NothingChanged => Tone::Plain.label("no change"),
        Standing::Unverified => Tone::Warning.label("unverified"),
        Standing::Failed => Tone::Bad.label("failed"),
        Standing::Parked => Tone::Bad.label("parked"),
        Standing::Unfinished => Tone::Warning.label("unfinished"),
    }
}

pub fn outcome(outcome: Outcome) -> Label {
    match outcome {
        Outcome::Passed => Tone::Good.label("passed"),
        Outcome::Failed => Tone::Bad.label("failed"),
        Outcome::Unproven => Tone::Warning.label("unproven"),
    }
}

/// A pass on other files than today's is not shown as one.
pub fn present_outcome(check: &CheckResult) -> Label {
    if check.outcome == Outcome::Passed && check.holds == Holds::NoLonger {
        return Tone::Warning.label("stale");
    }
    outcome(check.outcome)
}

pub fn intervention(kind: InterventionKind) -> Label {
    match kind {
        InterventionKind::Refusal => Tone::Warning.label("refused"),
        InterventionKind::Question => Tone::Plain.label("asked"),
        InterventionKind::SentBack => Tone::Warning.label("sent back"),
        InterventionKind::Nudge => Tone::Plain.label("nudged"),
        InterventionKind::Halt => Tone::Bad.label("halted"),
        InterventionKind::Loss => Tone::Bad.label("lost"),
    }
}

pub fn test_change(kind: TestChangeKind) -> Label {
    match kind {
        TestChangeKind::Added => Tone::Good.label("test added"),
        TestChangeKind::Changed => Tone::Plain.label("test changed"),
        TestChangeKind::Skipped => Tone::Warning.label("test skipped"),
        TestChangeKind::Removed => Tone::Warning.label("test removed"),
    }
}

/// What follows a file's name. An edit needs no word.
pub fn change(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Added => " (new)",
        ChangeKind::Modified => "",
        ChangeKind::Deleted => " (deleted)",
    }
}

/// `12 passed, 1 skipped`.
pub fn counts(Counts { passed, failed, skipped }: Counts) -> String {
    let all = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")];
    let some = all.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = some.map(|(count, word)| format!("{count} {word}")).collect();
    if parts.is_empty() { "no tests ran".into() } else { parts.join(", ") }
}

/// A check's counts and its note, if it has either.
pub fn check_details(check: &CheckResult) -> Vec<String> {
    check.counts.map(counts).into_iter().chain(check.note.clone()).collect()
}

/// As [`check_details`], and whether that still holds.
pub fn present_details(check: &CheckResult) -> String {
    let holds = match (check.outcome, check.holds) {
        (Outcome::Unproven, _) => None,
        (_, Holds::Now) => Some("on the files as they are now"),
        (_, Holds::ForLastCommit) => Some("on the last commit, without your unsaved work"),
        (_, Holds::ForItsBranch) => Some("on its branch, which is not merged yet"),
        (_, Holds::NoLonger) => Some("the files have changed since"),
    };
    let mut details = check_details(check);
    details.extend(holds.map(String::from));
    details.join("; ")
}

/// `+10 -3`, or why its lines are not counted.
pub fn lines(file: &FileChange) -> String {
    match file.added.zip(file.removed) {
        Some((added, removed)) => format!("+{added} -{removed}"),
        None => format!("({})", missing_diff(&file.diff).unwrap_or_default()),
    }
}

pub fn missing_diff(diff: &Diff) -> Option<&'static str> {
    match diff {
        Diff::Hunks(_) => None,
        Diff::NotAskedFor => Some("no diff"),
        Diff::Secret => Some("secret, never shown"),
        Diff::Binary => Some("binary"),
        Diff::TooLarge => Some("too large to show"),
        Diff::NoLongerKept => Some("no longer kept"),
    }
}

/// `2 files, +10 -3`.
pub fn size(files: &[FileChange]) -> String {
    let added: usize = files.iter().filter_map(|file| file.added).sum();
    let removed: usize = files.iter().filter_map(|file| file.removed).sum();
    format!("{}, +{added} -{removed}", text::count(files.len(), "file"))
}

pub fn short_commit(id: &str) -> String {
    format!("{id:.10}")
}

pub fn seconds_between(started: Timestamp, ended: Timestamp) -> f64 {
    ended.duration_since(started).as_secs_f64().max(0.0)
}

/// `45s`, `12m 5s`, `3h`, `2d 4h`.
pub fn duration(seconds: f64) -> String {
    let in_two_units = |large: u64, large_unit: &str, small: u64, small_unit: &str| match small {
        0 => format!("{large}{large_unit}"),
        _ => format!("{large}{large_unit} {small}{small_unit}"),
    };
    match seconds.round() as u64 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3_600 => in_two_units(seconds / 60, "m", seconds % 60, "s"),
        seconds @ ..86_400 => in_two_units(seconds / 3_600, "h", seconds / 60 % 60, "m"),
        seconds => in_two_units(seconds / 86_400, "d", seconds / 3_600 % 24, "h"),
    }
}

/// `950`, `1.2k`, `360k`, `4.1M`.
pub fn tokens(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..9_950 => format!("{:.1}k", count as f64 / 1e3),
        9_950..999_500 => format!("{:.0}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.005 { "under $0.01".into() } else { format!("${amount:.2}") }
}

/// A part of a message.
pub enum Span<'a> {
    Words(&'a str),
    /// It stood in backticks.
    Code(&'a str),
}

/// Backticks that do not come in pairs are taken for words.
pub fn split_at_code(message: &str) -> Vec<Span<'_>> {
    if message.contains("``") || !message.matches('`').count().is_multiple_of(2) {
        return vec![Span::Words(message)];
    }
    let parts = message.split('`').enumerate();
    parts
        .map(|(place, part)| if place % 2 == 0 { Span::Words(part) } else { Span::Code(part) })
        .collect()
}
