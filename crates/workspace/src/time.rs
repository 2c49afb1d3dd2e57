//! Instants as they are stored, and spans as people write and read them.

use std::time::Duration;

pub use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// File times come from a clock that moves once a tick.
pub const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

pub fn now() -> Timestamp {
    Timestamp::now()
}

pub fn since(then: Timestamp) -> Duration {
    now().duration_since(then).try_into().unwrap_or_default()
}

/// When a file last changed in any way: its ctime, which no program can set back.
pub fn changed(file: &std::fs::Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    Timestamp::new(file.ctime(), file.ctime_nsec().try_into().ok()?).ok()
}

/// The latest that a file whose time reads `changed` can really have changed. Some file systems keep only every other
/// second.
pub fn at_latest(changed: Timestamp) -> Timestamp {
    let lag = if changed.subsec_nanosecond() == 0 {
        Duration::from_secs(2)
    } else {
        FILE_CLOCK_LAG
    };
    changed.checked_add(lag).unwrap_or(changed)
}

/// `20270102-174330`, in UTC: for names that sort by time.
pub fn stamp(time: Timestamp) -> String {
    time.strftime("%Y%m%d-%H%M%S").to_string()
}

/// `45s`, `12m`, `3h`, `2d`.
pub fn brief(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7_200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3_600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn ago(then: Timestamp) -> String {
    format!("{} ago", brief(since(then)))
}

/// A span of time: seconds, or text such as "90s", "5m" or "1h 30m".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Written", into = "Written")]
pub struct Span(pub Duration);

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "expected seconds, or text such as \"90s\" or \"5m\""
)]
enum Written {
    Seconds(f64),
    Text(String),
}

impl Span {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = match text.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => text
                .trim()
                .to_lowercase()
                .parse::<jiff::SignedDuration>()
                .ok()
                .and_then(|s| s.try_into().ok()),
        };
        span.filter(|span| !span.is_zero() && *span <= 365 * DAY)
            .map(Self)
            .ok_or_else(|| {
                format!("`{text}` is not a span of time above zero, such as 90, \"90s\" or \"5m\"")
            })
    }
}

impl TryFrom<Written> for Span {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Seconds(seconds) => seconds.to_string().parse(),
            Written::Text(text) => text.parse(),
        }
    }
}

impl From<Span> for Written {
    fn from(span: Span) -> Self {
        Self::Seconds(span.0.as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_read_as_people_write_them() {
        for text in ["90", "90s", "1m 30s", "90 Seconds"] {
            assert_eq!(text.parse(), Ok(Span::seconds(90)), "{text}");
        }
        assert!(
            ["0", "-1", "soon", "1e30"]
                .iter()
                .all(|text| text.parse::<Span>().is_err())
        );
    }
}
