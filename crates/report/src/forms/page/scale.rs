//! Where an instant lies on the timeline.
//!
//! A session may be ten minutes of work spread over a day, so long idle times are cut out.

use state::time::Timestamp;

/// A pause is cut out if it is longer than this many milliseconds, and than the share of the busy
/// time below.
const SHORTEST_CUT: i64 = 60_000;
const SHORTEST_CUT_SHARE: i64 = 10;

pub struct Scale {
    /// The times that are shown, in milliseconds and in order. There is at least one.
    stretches: Vec<(i64, i64)>,
}

impl Scale {
    /// `None` if nothing happened.
    pub fn of(busy: impl Iterator<Item = (Timestamp, Timestamp)>) -> Option<Self> {
        let mut busy: Vec<_> =
            busy.map(|(from, to)| (from.as_millisecond(), to.max(from).as_millisecond())).collect();
        busy.sort_unstable();
        let busy = Self::joining(&busy, 0);
        let scale =
            Self::joining(&busy.stretches, SHORTEST_CUT.max(busy.length() / SHORTEST_CUT_SHARE));
        (!scale.stretches.is_empty()).then_some(scale)
    }

    fn joining(sorted: &[(i64, i64)], longest_pause: i64) -> Self {
        let mut stretches: Vec<(i64, i64)> = Vec::new();
        for &(from, to) in sorted {
            match stretches.last_mut() {
                Some((_, end)) if from - *end <= longest_pause => *end = to.max(*end),
                _ => stretches.push((from, to)),
            }
        }
        Self { stretches }
    }

    /// In milliseconds, without what is cut out.
    pub fn length(&self) -> i64 {
        self.stretches.iter().map(|(from, to)| to - from).sum()
    }

    pub fn percent(&self, time: Timestamp) -> f64 {
        self.percent_at(time.as_millisecond())
    }

    fn percent_at(&self, time: i64) -> f64 {
        let before: i64 =
            self.stretches.iter().map(|&(from, to)| time.clamp(from, to) - from).sum();
        100.0 * before as f64 / self.length().max(1) as f64
    }

    pub fn time_at(&self, percent: i64) -> Timestamp {
        let mut rest = self.length() * percent / 100;
        let mut time = 0;
        for &(from, to) in &self.stretches {
            time = from + rest;
            if time <= to {
                break;
            }
            rest -= to - from;
        }
        Timestamp::from_millisecond(time).unwrap_or_default()
    }

    /// Where time was cut out, in percent.
    pub fn cuts(&self) -> impl Iterator<Item = f64> {
        self.stretches[1..].iter().map(|&(from, _)| self.percent_at(from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_pause_takes_no_room_and_a_short_one_does() {
        let minute = |minute: i64| Timestamp::from_second(60 * minute).unwrap();
        let busy = [(0, 4), (5, 10), (2, 3), (600, 610)];
        let scale = Scale::of(busy.iter().map(|&(from, to)| (minute(from), minute(to)))).unwrap();
        assert_eq!([5, 300, 605].map(|at| scale.percent(minute(at))), [25.0, 50.0, 75.0]);
        assert_eq!([0, 25, 75, 100].map(|at| scale.time_at(at)), [0, 5, 605, 610].map(minute));
        assert_eq!(scale.cuts().collect::<Vec<_>>(), [50.0]);
    }
}
