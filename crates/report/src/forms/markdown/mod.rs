//! The report as the body of a pull request.
//!
//! Other people's text stands only in list items, after words of ours. A table, a heading or a
//! `<summary>` would each need an escaping of its own.

mod escape;
mod private;

use self::private::Censor;
use super::outline::{self, Excerpt, Point};
use super::words::{self, Label, Tone};
use crate::model::{Report, Scope, Work};

/// GitHub takes 65,536 characters, and whoever opens the pull request may add a few.
const LARGEST: usize = 60_000;
/// The most entries of a list that is not folded, and of one that is.
const OPEN_ENTRIES: usize = 10;
const FOLDED_ENTRIES: usize = 100;
const CHARACTERS: usize = 400;

#[derive(Clone, Copy, Debug)]
pub enum Privacy {
    /// No prompt, and no path of the machine.
    Public,
    WithPrompts,
}

struct Body<'a> {
    censor: Option<&'a Censor>,
    /// The most entries of any list.
    most: usize,
    text: String,
}

pub fn markdown(report: &Report, privacy: Privacy) -> String {
    let Some(scope) = &report.scope else { return format!("{}\n", words::NOTHING_YET) };
    let censor = match privacy {
        Privacy::Public => Some(Censor::new(report)),
        Privacy::WithPrompts => None,
    };
    let mut most = FOLDED_ENTRIES;
    loop {
        let mut body = Body { censor: censor.as_ref(), most, text: String::new() };
        body.needs(report);
        body.work(report, scope);
        body.evidence(report);
        body.interventions(report);
        body.costs(report, scope);
        if body.text.len() <= LARGEST || most == 0 {
            return format!("{}\n", body.text.trim());
        }
        most /= 2;
    }
}

impl Body<'_> {
    fn needs(&mut self, report: &Report) {
        let mut needs: Vec<_> = report.needs.iter().collect();
        needs.retain(|need| self.censor.is_none() || !need.is_from_elsewhere);
        if needs.is_empty() {
            return;
        }
        self.heading(words::NEEDS);
        let needs = Excerpt::first(&needs, self.open_entries());
        for need in needs.shown {
            let text = format!("{} → {}", self.prose(&need.what), self.command(&need.command));
            self.entry(words::need(need.kind), &text);
        }
        self.more("", needs.left_out);
    }

    fn work(&mut self, report: &Report, scope: &Scope) {
        if report.work.is_empty() {
            return;
        }
        self.heading(words::DONE);
        if report.work.len() > 1 {
            self.paragraph(&format!("{}.", outline::work_tally(report, scope)));
        }
        let works = outline::notable_work(report, self.open_entries());
        for work in works.shown {
            self.entry(words::standing(work.standing), &self.summary(work));
            if self.censor.is_none()
                && let Some(request) = &work.request
            {
                self.line(&format!("  - Request: {}", self.prose(request)));
            }
            if let Some(reason) = &work.reason {
                self.line(&format!("  - Why: {}", self.prose(reason)));
            }
        }
        self.more("", works.left_out);
        if report.work.iter().any(|work| !work.files.is_empty()) {
            self.fold("Files and commits", |body| body.files(report));
        }
    }

    fn summary(&self, work: &Work) -> String {
        let mut summary = self.name(&work.id);
        if let Some(title) = &work.title {
            summary += &format!(" {}", escape::prose(&self.without_paths(title)));
        }
        if !work.files.is_empty() {
            summary += &format!(" ({})", words::size(&work.files));
        }
        summary
    }

    fn files(&mut self, report: &Report) {
        let works = outline::notable_work(report, self.most);
        for work in works.shown.iter().filter(|work| !work.files.is_empty()) {
            self.line(&format!("- {}", self.name(&work.id)));
            let commits = Excerpt::first(&work.commits, self.open_entries());
            for commit in commits.shown {
                let id = self.name(&words::short_commit(&commit.id));
                let subject = escape::prose(&self.without_paths(&commit.subject));
                self.line(&format!("  - Commit {id} {subject}"));
            }
            self.more("  ", commits.left_out);
            let files = Excerpt::first(&work.files, self.most);
            for file in files.shown {
                let name = self.name(&file.path) + words::change(file.change);
                self.line(&format!("  - {name} {}", words::lines(file)));
            }
            self.more("  ", files.left_out);
        }
        self.more("", works.left_out);
    }

    fn evidence(&mut self, report: &Report) {
        self.heading(words::BELIEVE);
        if report.checks.is_empty() {
            self.paragraph(words::NO_CHECK);
        }
        let checks =
            Excerpt::worst(&report.checks, self.most, |check| words::present_outcome(check).tone);
        for check in checks.shown {
            let details = self.prose(&words::present_details(check));
            let text = format!("{} {details}", self.name(&check.name));
            self.entry(words::present_outcome(check), &text);
        }
        self.more("", checks.left_out);
        let gaps = Excerpt::first(&report.gaps, self.open_entries());
        for gap in gaps.shown {
            self.entry(Tone::Warning.label("not known"), &self.prose(gap));
        }
        self.more("", gaps.left_out);

        // Bad news is never folded away.
        let (bad_news, rest): (Vec<_>, Vec<_>) = outline::evidence(&report.work)
            .into_iter()
            .partition(|group| group.label.tone >= Tone::Warning);
        for group in bad_news {
            self.points(report, group.label, Excerpt::first(&group.points, self.open_entries()));
        }
        for group in rest {
            let summary = format!("{}: {}", capitalised(group.label.text), group.points.len());
            self.fold(&summary, |body| {
                body.points(report, group.label, Excerpt::first(&group.points, body.most));
            });
        }
    }

    fn points(&mut self, report: &Report, label: Label, points: Excerpt<Point>) {
        for Point { work, test, text } in points.shown {
            let mut text = match test {
                Some(test) if text.is_empty() => self.name(test),
                Some(test) => format!("{} in {}", self.name(test), self.name(text)),
                None => self.prose(text),
            };
            if report.work.len() > 1 {
                text += &format!(" ({})", self.name(work));
            }
            self.entry(label, &text);
        }
        self.more("", points.left_out);
    }

    fn interventions(&mut self, report: &Report) {
        if report.interventions.is_empty() {
            return;
        }
        self.heading(words::STOPPED);
        self.fold(&outline::intervention_tally(report), |body| {
            let stops = Excerpt::worst(&report.interventions, body.most, |stop| {
                words::intervention(stop.kind).tone
            });
            for stop in stops.shown {
                let mut text = body.prose(&stop.message);
                // A command can hold anything that the agent has read or been told.
                if body.censor.is_none()
                    && let Some(command) = &stop.command
                    && !stop.message.contains(command)
                {
                    text += &format!(" (in {})", body.command(command));
                }
                body.entry(words::intervention(stop.kind), &text);
            }
            body.more("", stops.left_out);
        });
    }

    fn costs(&mut self, report: &Report, scope: &Scope) {
        if report.costs.is_empty() {
            return;
        }
        self.heading(words::COST);
        self.fold(&outline::total_in_words(report, scope), |body| {
            for breakdown in outline::breakdowns(report, scope) {
                body.line(&format!("- By {}", breakdown.by));
                let parts = Excerpt::first(&breakdown.parts, body.open_entries());
                for part in parts.shown {
                    let name = body.name(part.name);
                    let dollars = words::dollars(part.dollars);
                    body.line(&format!("  - {name} {dollars}, {}", part.effort()));
                }
                body.more("  ", parts.left_out);
            }
        });
    }

    fn open_entries(&self) -> usize {
        self.most.min(OPEN_ENTRIES)
    }

    fn prose(&self, text: &str) -> String {
        escape::prose(&self.cleaned(text))
    }

    fn command(&self, command: &str) -> String {
        escape::code(&self.cleaned(command))
    }

    fn name(&self, name: &str) -> String {
        escape::code(&self.without_paths(name))
    }

    /// It is cleaned before it is cut, since half of a path would not be recognised.
    fn cleaned(&self, text: &str) -> String {
        let clean = self.censor.map_or(text.into(), |censor| censor.clean(text));
        text::one_line(&clean, CHARACTERS)
    }

    fn without_paths(&self, text: &str) -> String {
        let clean = self.censor.map_or(text.into(), |censor| censor.clean_name(text));
        text::one_line(&clean, CHARACTERS)
    }

    fn heading(&mut self, heading: &str) {
        self.paragraph(&format!("### {heading}"));
    }

    fn fold(&mut self, summary: &str, fill: impl FnOnce(&mut Self)) {
        self.paragraph(&format!("<details><summary>{summary}</summary>"));
        fill(self);
        self.paragraph("</details>");
    }

    fn entry(&mut self, label: Label, text: &str) {
        self.line(&format!("- **{}:** {text}", capitalised(label.text)));
    }

    fn more(&mut self, indent: &str, left_out: usize) {
        if left_out > 0 {
            self.line(&format!("{indent}- and {left_out} more"));
        }
    }

    fn paragraph(&mut self, text: &str) {
        if !self.text.ends_with("\n\n") {
            self.line("");
        }
        self.line(text);
        self.line("");
    }

    fn line(&mut self, line: &str) {
        self.text.extend([line.trim_end(), "\n"]);
    }
}

fn capitalised(label: &str) -> String {
    label[..1].to_uppercase() + &label[1..]
}
