//! A run's output made ready to read: plain, rid of what the command printed itself, and matched to
//! runners.

use std::borrow::Cow;

use memchr::memmem;

use crate::invocation::Invocation;
use crate::normalize::signature;
use crate::pattern::{self, Matcher};
use crate::runner::{Rule, Runner, Shape};
use crate::runners;
use crate::scan::is_message;
use crate::view::View;

/// Without colours, a byte-order mark or carriage returns.
pub fn plain(output: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(output.trim_start_matches('\u{feff}'));
    if memchr::memchr(0x1b, text.as_bytes()).is_some() {
        text = anstream::adapter::strip_str(&text).collect::<String>().into();
    }
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    text
}

/// A client may keep only pieces of a long failure, and the last piece need not be the end.
pub fn view(output: &str) -> View {
    if memmem::find(output.as_bytes(), text::CUT_MARK_END.as_bytes()).is_some() {
        View::Gappy
    } else {
        View::Whole
    }
}

/// Without the last line that each of `echoed` could have printed. A value unknown until run time
/// may be anything.
pub fn without<'a>(output: &'a str, echoed: &[String]) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(output);
    for echo in echoed.iter().filter(|echo| !echo.chars().all(shell::is_gap)) {
        let ends = echo.split_once(shell::is_gap).zip(echo.rsplit_once(shell::is_gap));
        let printed = |line: &str| {
            ends.map_or(line == echo, |((start, _), (_, end))| {
                line.starts_with(start) && line.ends_with(end)
            })
        };
        if let Some(line) = text.lines().rfind(|line| printed(line.trim())) {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            let span = start..start + line.len();
            text.to_mut().replace_range(span, "");
        }
    }
    text
}

/// Without the `packages/api test: ` or `api:test: ` that a monorepo's tools put before each line.
pub fn unlabelled(output: &str) -> String {
    let label = |line: &str| {
        line.find("test: ")
            .filter(|&at| line[..at].ends_with([' ', ':']) && line[..at].split(' ').count() <= 2)
    };
    output
        .lines()
        .flat_map(|line| [label(line).map_or(line, |at| &line[at + "test: ".len()..]), "\n"])
        .collect()
}

/// Without the `[test] ` that mise puts before each line when it runs several tasks.
pub fn without_task_names(output: &str) -> Option<String> {
    let own = |line| {
        let (task, rest) = str::strip_prefix(line, '[')?.split_once("] ")?;
        let is_mises = rest.starts_with("$ ") || rest.starts_with("ERROR task failed");
        (task.contains("test") && !task.contains(' ') && !is_mises).then_some(rest)
    };
    output
        .lines()
        .any(|line| own(line).is_some())
        .then(|| output.lines().flat_map(|line| [own(line).unwrap_or(line), "\n"]).collect())
}

/// The runners that the command names, or that the output gives away.
pub fn runners(invocation: &Invocation, output: &str) -> Vec<&'static Runner> {
    let mut named = invocation.runners.clone();
    named.sort_by_key(|runner| runner.name);
    named.dedup_by_key(|runner| runner.name);
    // A runner may be set to report in another's format, or to run another.
    let end = &output[output.floor_char_boundary(output.len().saturating_sub(32 << 10))..];
    let speaks = |runner: &&'static Runner| !recognised(&[runner], end).is_empty();
    if !invocation.scripted && named.iter().all(speaks) {
        return named;
    }
    let mut found = recognised(runners::ALL, output);
    let reports_otherwise =
        invocation.runs == 1 && found.iter().any(|shown| shown.shape != Shape::Launcher);
    named
        .retain(|runner| !reports_otherwise && found.iter().all(|shown| shown.name != runner.name));
    found.extend(named);
    let wrapped: Vec<_> = found.iter().map(|runner| runner.wraps).collect();
    found.retain(|runner| !wrapped.iter().any(|names| text::listed(names, runner.name)));
    found
}

fn recognised(candidates: &[&'static Runner], output: &str) -> Vec<&'static Runner> {
    let marks = candidates.iter().flat_map(|&runner| {
        let telling = |rule: &Rule| rule.ends_part() || matches!(rule, Rule::Start | Rule::Exited);
        let rules = runner
            .rules
            .iter()
            .filter(move |(_, rule)| telling(rule))
            .map(|(template, _)| template);
        rules.chain(runner.marks).map(move |template| (*template, runner))
    });
    let matcher = Matcher::new(marks, output);
    let mut found: Vec<&Runner> = Vec::new();
    for (runner, _) in pattern::lines(output).filter_map(|line| matcher.find(line)) {
        if found.iter().all(|known| known.name != runner.name) {
            found.push(runner);
        }
    }
    found
}

/// A signature for a failure that shows no structure: its last lines, in any order.
pub fn last_words(output: &str) -> String {
    let mut lines: Vec<_> =
        output.lines().rev().map(str::trim).filter(|line| is_message(line)).take(20).collect();
    lines.sort_unstable();
    signature(lines)
}
