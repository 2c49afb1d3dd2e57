//! The report as lines for a terminal.

use super::clock::Clock;
use super::outline::{self, Excerpt, Point};
use super::words::{self, Label, Tone};
use crate::model::{FileChange, Intervention, Need, Report, Scope, Work};

const LABEL_WIDTH: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// A screen or two, however much happened.
    Short,
    Whole,
}

/// No line holds a line break, or a character that steers a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The words to stress, which a space and the text follow.
    pub lead: Option<(Tone, String)>,
    pub text: String,
}

/// How much of each list is shown.
struct Limits {
    /// Of needs, pieces of work and checks.
    entries: usize,
    /// Of the lists under those.
    details: usize,
    characters: usize,
}

struct Screen {
    limits: Limits,
    lines: Vec<Line>,
    is_cut: bool,
}

pub fn terminal(report: &Report, length: Length, clock: &Clock) -> Vec<Line> {
    let limits = match length {
        Length::Short => Limits { entries: 8, details: 3, characters: 300 },
        Length::Whole => Limits { entries: usize::MAX, details: usize::MAX, characters: 2_000 },
    };
    let mut screen = Screen { limits, lines: Vec::new(), is_cut: false };
    match &report.scope {
        Some(scope) => {
            let period = clock.period(scope.started, scope.ended);
            screen.heading(&outline::title(scope), &format!("({period})"));
            screen.needs(report);
            screen.work(report, scope);
            screen.evidence(report);
            screen.interventions(report, scope);
            screen.costs(report, scope);
        }
        None => {
            screen.plain(words::NOTHING_YET);
            if !report.needs.is_empty() {
                screen.needs(report);
            }
            screen.gaps(report);
        }
    }
    if screen.is_cut {
        screen.plain("");
        screen.plain("Add `--all` to `tenter report` to see what was left out.");
    }
    screen.lines
}

impl Screen {
    fn needs(&mut self, report: &Report) {
        self.question(words::NEEDS, if report.needs.is_empty() { "Nothing." } else { "" });
        let needs = Excerpt::first(&report.needs, self.limits.entries);
        for need in needs.shown {
            self.entry(words::need(need.kind), &self.clip(&need.what));
            // A command that was cut short would do something else.
            self.detail(&format!("$ {}", need.command));
        }
        self.more(needs.left_out);
    }

    fn work(&mut self, report: &Report, scope: &Scope) {
        let answer = match report.work.len() {
            0 => "Nothing.".into(),
            1 => String::new(),
            _ => format!("{}.", outline::work_tally(report, scope)),
        };
        self.question(words::DONE, &answer);
        let works = outline::notable_work(report, self.limits.entries);
        works.shown.iter().for_each(|work| self.piece_of_work(work, &report.needs));
        self.more(works.left_out);
    }

    fn piece_of_work(&mut self, work: &Work, needs: &[Need]) {
        let name = match work.title.as_ref().or(work.request.as_ref()) {
            Some(name) => format!("{}: {name}", work.id),
            None => work.id.clone(),
        };
        self.entry(words::standing(work.standing), &self.clip(&name));
        let goal = work
            .request
            .as_ref()
            .filter(|goal| work.title.as_ref().is_some_and(|title| title != *goal));
        let is_said_above = |reason: &&String| {
            needs.iter().take(self.limits.entries).any(|need| need.what.contains(*reason))
        };
        let reason = work.reason.as_ref().filter(|reason| !is_said_above(reason));
        for remark in goal.into_iter().chain(reason) {
            self.detail(&self.clip(remark));
        }
        if !work.files.is_empty() {
            let file = |file: &FileChange| {
                format!("{}{} {}", file.path, words::change(file.change), words::lines(file))
            };
            let mut files = self.listing(&work.files, file);
            if work.files.len() > self.limits.details {
                files += &format!(" ({})", words::size(&work.files));
            }
            self.detail(&files);
        }
        if !work.commits.is_empty() {
            let ids = self.listing(&work.commits, |commit| words::short_commit(&commit.id));
            let noun = if work.commits.len() == 1 { "commit" } else { "commits" };
            self.detail(&format!("{noun} {ids}"));
        }
        if let Some(address) = &work.pull_request {
            self.detail(address);
        }
    }

    fn evidence(&mut self, report: &Report) {
        self.question(words::BELIEVE, if report.checks.is_empty() { words::NO_CHECK } else { "" });
        let checks = Excerpt::worst(&report.checks, self.limits.entries, |check| {
            words::present_outcome(check).tone
        });
        for check in checks.shown {
            let text = format!("{}: {}", check.name, words::present_details(check));
            self.entry(words::present_outcome(check), &self.clip(text.trim_end_matches(": ")));
        }
        self.more(checks.left_out);
        for group in outline::evidence(&report.work) {
            let points = Excerpt::first(&group.points, self.limits.details);
            for Point { work, test, text } in points.shown {
                let text = match test {
                    Some(test) if !text.is_empty() => format!("{test} in {text}"),
                    Some(test) => test.to_string(),
                    None => text.to_string(),
                };
                let place = if report.work.len() > 1 { format!("{work}: ") } else { String::new() };
                self.entry(group.label, &self.clip(&(place + &text)));
            }
            self.more(points.left_out);
        }
        self.gaps(report);
    }

    fn gaps(&mut self, report: &Report) {
        let gaps = Excerpt::first(&report.gaps, self.limits.details);
        for gap in gaps.shown {
            self.entry(Tone::Warning.label("not known"), &self.clip(gap));
        }
        self.more(gaps.left_out);
    }

    fn interventions(&mut self, report: &Report, scope: &Scope) {
        if report.interventions.is_empty() {
            return self.question(words::STOPPED, &outline::no_interventions(scope));
        }
        self.question(words::STOPPED, &format!("{}.", outline::intervention_tally(report)));
        let stops = Excerpt::worst(&report.interventions, self.limits.entries, |stop| {
            words::intervention(stop.kind).tone
        });
        for Intervention { kind, work, message, command, .. } in stops.shown {
            let place = work.as_ref().map(|work| format!("{work}: ")).unwrap_or_default();
            let said = self.clip(&(place + message));
            self.entry(words::intervention(*kind), &said);
            if let Some(command) = command.as_ref().filter(|command| !said.contains(*command)) {
                self.detail(&format!("in `{}`", self.clip(command)));
            }
        }
        self.more(stops.left_out);
    }

    fn costs(&mut self, report: &Report, scope: &Scope) {
        self.question(words::COST, &format!("{}.", outline::total_in_words(report, scope)));
        for breakdown in outline::breakdowns(report, scope) {
            let parts = self.listing(&breakdown.parts, |part| {
                format!("{} {}", part.name, words::dollars(part.dollars))
            });
            self.plain(&format!("  {:LABEL_WIDTH$} {parts}", format!("by {}", breakdown.by)));
        }
    }

    fn listing<T>(&mut self, items: &[T], show: impl Fn(&T) -> String) -> String {
        self.is_cut |= items.len() > self.limits.details;
        let items: Vec<_> = items.iter().map(|item| self.clip(&show(item))).collect();
        text::listing(&items, self.limits.details)
    }

    fn more(&mut self, left_out: usize) {
        if left_out > 0 {
            self.is_cut = true;
            self.detail(&format!("and {left_out} more"));
        }
    }

    fn clip(&self, text: &str) -> String {
        text::one_line(text, self.limits.characters)
    }

    fn question(&mut self, question: &str, answer: &str) {
        self.plain("");
        self.heading(question, answer);
    }

    fn heading(&mut self, heading: &str, text: &str) {
        self.push(Some((Tone::Plain, text::on_one_line(heading))), text);
    }

    fn entry(&mut self, label: Label, text: &str) {
        self.push(Some((label.tone, format!("  {:LABEL_WIDTH$}", label.text))), text);
    }

    fn detail(&mut self, text: &str) {
        self.plain(&format!("  {:LABEL_WIDTH$} {text}", ""));
    }

    fn plain(&mut self, text: &str) {
        self.push(None, text);
    }

    fn push(&mut self, lead: Option<(Tone, String)>, text: &str) {
        self.lines.push(Line { lead, text: text::on_one_line(text) });
    }
}
