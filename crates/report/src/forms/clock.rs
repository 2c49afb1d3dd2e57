//! Times as the person's own clock shows them.

use std::path::Path;

use jiff::tz::TimeZone;
use state::time::Timestamp;

const SYSTEM_ZONE: &str = "/etc/localtime";
const ZONES: &str = "/usr/share/zoneinfo";

pub struct Clock(TimeZone);

impl Clock {
    pub fn utc() -> Self {
        Self(TimeZone::UTC)
    }

    /// The zone of `TZ`, else the system's, else UTC. jiff can find it too, but only with features
    /// that every hook would then share.
    pub fn local() -> Self {
        let name = std::env::var("TZ").unwrap_or_else(|_| SYSTEM_ZONE.into());
        Self::named(name.trim_start_matches(':')).unwrap_or_else(Self::utc)
    }

    /// `name` is a path, a name such as `Europe/Oslo`, or a POSIX rule.
    fn named(name: &str) -> Option<Self> {
        let zone = match std::fs::read(Path::new(ZONES).join(name)) {
            Ok(rules) => TimeZone::tzif(name, &rules),
            Err(_) => TimeZone::posix(name),
        };
        zone.ok().map(Self)
    }

    pub(super) fn format(&self, time: Timestamp, pattern: &str) -> String {
        time.to_zoned_datetime(self.0.clone()).strftime(pattern).to_string()
    }

    /// `4 Jan 2027, 21:06 to 23:40 CET`. The end has a date or a zone of its own if it needs one.
    pub(super) fn period(&self, started: Timestamp, ended: Timestamp) -> String {
        const DATE: &str = "%-d %b %Y, ";
        const ZONE: &str = " %Z";
        let whole = |time| self.format(time, &format!("{DATE}%H:%M{ZONE}"));
        if whole(started) == whole(ended) {
            return whole(ended);
        }
        let unless_shared = |part| {
            if self.format(started, part) == self.format(ended, part) { "" } else { part }
        };
        let from = self.format(started, &format!("{DATE}%H:%M{}", unless_shared(ZONE)));
        let to = self.format(ended, &format!("{}%H:%M{ZONE}", unless_shared(DATE)));
        format!("{from} to {to}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_names_its_zone_and_each_of_its_days() {
        let clock = Clock::named("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let period =
            |from: &str, to: &str| clock.period(from.parse().unwrap(), to.parse().unwrap());
        assert_eq!(
            period("2027-01-04T20:06Z", "2027-01-04T22:40Z"),
            "4 Jan 2027, 21:06 to 23:40 CET"
        );
        assert_eq!(
            period("2027-03-27T21:00Z", "2027-03-28T04:00Z"),
            "27 Mar 2027, 22:00 CET to 28 Mar 2027, 06:00 CEST"
        );
        assert!(Clock::named("No/Where").is_none());
    }
}
