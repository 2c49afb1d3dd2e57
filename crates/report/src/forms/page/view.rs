//! What the page's template is filled with. All of it is plain text, which the template escapes.

use minijinja::{Value, context};
use state::time::Timestamp;

use super::diffs::{self, CutDiff};
use super::glance;
use super::timeline::Timeline;
use crate::forms::clock::Clock;
use crate::forms::outline::{self, Breakdown, Excerpt, Spent};
use crate::forms::words::{self, Tone};
use crate::model::{Diff, FileChange, Report, Scope, Work};

/// So few pieces of work, or tests of one kind, start unfolded.
const FEW: usize = 3;
/// The most entries of a list that the page has once.
const ENTRIES: usize = 200;

pub struct View<'a> {
    pub report: &'a Report,
    pub clock: &'a Clock,
    /// The most entries of a list that each piece of work has. Texts shrink with it.
    pub most: usize,
    /// How many bytes the lines of diffs may add.
    pub room_for_diffs: usize,
}

impl View<'_> {
    pub fn context(&self) -> Value {
        let report = self.report;
        let always = context! {
            project => report.project,
            words => context! {
                needs => words::NEEDS,
                done => words::DONE,
                believe => words::BELIEVE,
                stopped => words::STOPPED,
                cost => words::COST,
                no_check => words::NO_CHECK,
                no_price => words::NO_PRICE,
            },
            needs => list(Excerpt::first(&report.needs, ENTRIES), |need| context! {
                label => words::need(need.kind),
                what => self.clip(&need.what),
                command => need.command,
            }),
            gaps => list(Excerpt::first(&report.gaps, ENTRIES), |gap| self.clip(gap).into()),
        };
        let Some(scope) = &report.scope else {
            return context! { title => words::NOTHING_YET, period => (), ..always };
        };
        let works = outline::notable_work(report, ENTRIES.max(self.most * 10));
        let breakdowns = outline::breakdowns(report, scope);
        let mut diffs = self.fitted_diffs(&works.shown).into_iter();
        let cut_diffs = diffs.as_slice().iter().filter(|diff| diff.lines_left_out > 0).count();
        let is_several = report.work.len() > 1;
        context! {
            title => outline::title(scope),
            period => self.clock.period(scope.started, scope.ended),
            zone => self.clock.format(scope.started, "%Z"),
            unit => outline::unit(scope),
            is_several,
            glance => glance::answers(report, scope),
            timeline => Timeline::of(&works.shown, &report.interventions, self.most, self.clock),
            cut_diffs,
            works => list(works, |work| self.work(work, &mut diffs)),
            checks => self.checks(),
            evidence => self.evidence(),
            stops => self.interventions(),
            no_stops => outline::no_interventions(scope),
            total => outline::total_in_words(report, scope),
            breakdowns => breakdowns.iter().map(|split| self.bars(split)).collect::<Value>(),
            ..always
        }
    }

    /// One for each file with hunks that the page lists, in the page's order.
    fn fitted_diffs(&self, works: &[&Work]) -> Vec<CutDiff> {
        let files = works.iter().flat_map(|work| work.files.iter().take(self.most));
        let hunks = files.filter_map(|file| match &file.diff {
            Diff::Hunks(hunks) => Some(hunks.as_str()),
            _ => None,
        });
        diffs::fit(&hunks.collect::<Vec<_>>(), self.room_for_diffs)
    }

    fn work(&self, work: &Work, diffs: &mut impl Iterator<Item = CutDiff>) -> Value {
        let label = words::standing(work.standing);
        let name = work.title.as_ref().or(work.request.as_ref());
        let name = name.map(|name| text::one_line(name, 120)).unwrap_or_default();
        let mut facts = vec![
            self.time(work.started),
            words::duration(words::seconds_between(work.started, work.ended)),
        ];
        if !work.files.is_empty() {
            facts.push(words::size(&work.files));
        }
        let checks = Excerpt::first(&work.evidence.checks, self.most);
        let runs = Excerpt::worst(&work.test_runs, self.most, |_| Tone::Plain);
        context! {
            id => work.id,
            label,
            request => work.request.as_deref().filter(|request| *request != name).map(|text| self.clip(text)),
            name,
            facts,
            is_open => self.report.work.len() <= FEW || label.tone >= Tone::Warning,
            reason => work.reason.as_deref().map(|text| self.clip(text)),
            commits => list(Excerpt::first(&work.commits, self.most), |commit| context! {
                id => words::short_commit(&commit.id),
                subject => self.clip(&commit.subject),
            }),
            pull_request => work.pull_request,
            undo => work.undo,
            files => list(Excerpt::first(&work.files, self.most), |change| file(change, diffs)),
            checks => list(checks, |check| context! {
                label => words::outcome(check.outcome),
                name => check.name,
                details => self.clip(&words::check_details(check).join("; ")),
            }),
            runs => list(runs, |run| context! {
                label => words::outcome(run.outcome),
                time => self.time(run.time),
                command => text::one_line(&run.command, 200),
                counts => run.counts.map(words::counts),
            }),
        }
    }

    fn checks(&self) -> Value {
        let checks = Excerpt::worst(&self.report.checks, ENTRIES, |check| {
            words::present_outcome(check).tone
        });
        list(checks, |check| {
            context! {
                label => words::present_outcome(check),
                name => check.name,
                details => self.clip(&words::present_details(check)),
            }
        })
    }

    fn evidence(&self) -> Value {
        let groups = outline::evidence(&self.report.work);
        let groups = groups.iter().map(|group| {
            context! {
                label => group.label,
                count => group.points.len(),
                is_open => group.label.tone >= Tone::Warning || group.points.len() <= FEW,
                points => list(Excerpt::first(&group.points, ENTRIES), |point| context! {
                    work => point.work,
                    test => point.test.map(|text| self.clip(text)),
                    text => self.clip(point.text),
                }),
            }
        });
        groups.collect()
    }

    fn interventions(&self) -> Value {
        let stops = Excerpt::worst(&self.report.interventions, ENTRIES, |stop| {
            words::intervention(stop.kind).tone
        });
        list(stops, |stop| {
            let command = stop.command.as_deref();
            context! {
                label => words::intervention(stop.kind),
                time => self.time(stop.time),
                work => stop.work,
                message => self.clip(&stop.message),
                command => command.filter(|command| !stop.message.contains(command)).map(|text| self.clip(text)),
            }
        })
    }

    fn bars(&self, Breakdown { by, parts }: &Breakdown) -> Value {
        let dearest = parts.first().map_or(0.0, |part| part.dollars).max(f64::MIN_POSITIVE);
        let title_of =
            |id: &str| self.report.work.iter().find(|work| work.id == id)?.title.as_deref();
        let bar = |part: &Spent| {
            context! {
                name => title_of(part.name).unwrap_or(part.name),
                dollars => words::dollars(part.dollars),
                effort => part.effort(),
                width => format!("{:.1}%", 100.0 * part.dollars / dearest),
            }
        };
        context! { by, parts => list(Excerpt::first(parts, ENTRIES), bar) }
    }

    fn clip(&self, text: &str) -> String {
        let characters = (self.most * 20).clamp(200, 2_000);
        text::clip(&text.trim().replace("\r\n", "\n"), characters).into_owned()
    }

    /// With its day, where the report covers so long that the hour alone could mislead.
    fn time(&self, time: Timestamp) -> String {
        let is_long =
            |scope: &Scope| words::seconds_between(scope.started, scope.ended) > 20.0 * 60.0 * 60.0;
        let has_day = self.report.scope.as_ref().is_some_and(is_long);
        self.clock.format(time, if has_day { "%-d %b %H:%M" } else { "%H:%M" })
    }
}

fn file(file: &FileChange, diffs: &mut impl Iterator<Item = CutDiff>) -> Value {
    let missing = words::missing_diff(&file.diff);
    context! {
        path => text::on_one_line(&file.path),
        change => words::change(file.change),
        added => file.added,
        removed => file.removed,
        missing,
        diff => if missing.is_none() { diffs.next() } else { None },
    }
}

fn list<T>(excerpt: Excerpt<T>, show: impl FnMut(&T) -> Value) -> Value {
    let shown: Value = excerpt.shown.into_iter().map(show).collect();
    context! { shown, left_out => excerpt.left_out }
}
