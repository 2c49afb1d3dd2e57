//! The timeline: a lane for each piece of work, with its test runs and our interventions.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use state::time::Timestamp;

use super::scale::Scale;
use crate::forms::clock::Clock;
use crate::forms::words::{self, Label};
use crate::model::{Intervention, Outcome, Work};

const TICKS: [i64; 5] = [0, 25, 50, 75, 100];
/// Marks of one shape that would cover each other are drawn once. A lane has so many places.
const PLACES: f64 = 80.0;
const HOUR: i64 = 3_600_000;

#[derive(Serialize)]
pub struct Timeline<'a> {
    ticks: Vec<String>,
    cuts: Vec<String>,
    lanes: Vec<Lane<'a>>,
    /// The shapes that occur, for the legend.
    shapes: Vec<Shape>,
}

#[derive(Serialize)]
struct Lane<'a> {
    /// `None` in the lane for what happened outside any piece of work.
    bar: Option<Bar<'a>>,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Bar<'a> {
    id: &'a str,
    name: &'a str,
    standing: Label,
    left: String,
    width: String,
}

#[derive(Serialize)]
struct Mark {
    shape: Shape,
    left: String,
    hint: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Red,
    Green,
    Unproven,
    Stop,
}

impl<'a> Timeline<'a> {
    /// A lane has at most `most` marks. `None` if there is nothing to draw.
    pub fn of(
        works: &[&'a Work],
        interventions: &[Intervention],
        most: usize,
        clock: &Clock,
    ) -> Option<Self> {
        let mut stops: BTreeMap<Option<&str>, Vec<&Intervention>> = BTreeMap::new();
        for stop in interventions {
            stops.entry(stop.work.as_deref()).or_default().push(stop);
        }
        let outside = stops.remove(&None).unwrap_or_default();
        let spans = works.iter().map(|work| (work.started, work.ended));
        let scale = Scale::of(spans.chain(outside.iter().map(|stop| (stop.time, stop.time))))?;
        if scale.length() == 0 {
            return None;
        }
        let drawing = Drawing { scale, clock, most };
        let mut lanes = Vec::new();
        for work in works {
            let stops = stops.remove(&Some(work.id.as_str())).unwrap_or_default();
            lanes.push(drawing.lane(Some(work), &stops));
        }
        if !outside.is_empty() {
            lanes.push(drawing.lane(None, &outside));
        }
        let mut shapes: Vec<_> =
            lanes.iter().flat_map(|lane| &lane.marks).map(|mark| mark.shape).collect();
        shapes.sort_unstable();
        shapes.dedup();
        let cuts = drawing.scale.cuts().take(most).map(percent).collect();
        Some(Self { ticks: drawing.ticks(), cuts, lanes, shapes })
    }
}

struct Drawing<'a> {
    scale: Scale,
    clock: &'a Clock,
    most: usize,
}

impl Drawing<'_> {
    fn ticks(&self) -> Vec<String> {
        let times = TICKS.map(|percent| self.scale.time_at(percent));
        let extent = times[TICKS.len() - 1].as_millisecond() - times[0].as_millisecond();
        let pattern = if extent > 20 * HOUR {
            "%-d %b %H:%M"
        } else if self.scale.length() < HOUR / 6 {
            "%H:%M:%S"
        } else {
            "%H:%M"
        };
        times.iter().map(|&time| self.clock.format(time, pattern)).collect()
    }

    fn lane<'a>(&self, work: Option<&'a Work>, stops: &[&Intervention]) -> Lane<'a> {
        let mut marks = Vec::new();
        let mut taken = HashSet::new();
        let mut mark = |shape, time: Timestamp, what: &str| {
            let left = self.scale.percent(time);
            if marks.len() < self.most && taken.insert((shape, (left * PLACES / 100.0) as u8)) {
                let hint = format!(
                    "{} {}",
                    self.clock.format(time, "%H:%M:%S"),
                    text::one_line(what, 100)
                );
                marks.push(Mark { shape, left: percent(left), hint });
            }
        };
        for run in work.iter().flat_map(|work| &work.test_runs) {
            let shape = match run.outcome {
                Outcome::Passed => Shape::Green,
                Outcome::Failed => Shape::Red,
                Outcome::Unproven => Shape::Unproven,
            };
            mark(
                shape,
                run.time,
                &format!("{}: {}", words::outcome(run.outcome).text, run.command),
            );
        }
        for stop in stops {
            let label = words::intervention(stop.kind).text;
            mark(Shape::Stop, stop.time, &format!("{label}: {}", stop.message));
        }
        let bar = work.map(|work| {
            let left = self.scale.percent(work.started);
            let width = (self.scale.percent(work.ended) - left).max(0.0);
            let standing = words::standing(work.standing);
            let name = work.title.as_deref().unwrap_or(&work.id);
            Bar { id: &work.id, name, standing, left: percent(left), width: percent(width) }
        });
        Lane { bar, marks }
    }
}

fn percent(value: f64) -> String {
    format!("{value:.1}%")
}
