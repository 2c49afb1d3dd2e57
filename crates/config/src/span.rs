//! Spans of time as people write them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use state::time::DAY;

/// A span of time: seconds, or text such as "90s", "5m" or "1h 30m".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Written", into = "Written")]
pub struct Span(pub Duration);

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected seconds, or text such as \"90s\" or \"5m\"")]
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
        span.filter(|span| !span.is_zero() && *span <= 365 * DAY).map(Self).ok_or_else(|| {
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
        assert!(["0", "-1", "soon", "1e30"].iter().all(|text| text.parse::<Span>().is_err()));
    }
}
