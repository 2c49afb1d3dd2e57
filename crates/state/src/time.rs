//! Instants as they are stored, and spans as people read them.

use std::time::Duration;

pub use jiff::Timestamp;

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// File times come from a clock that moves once a tick.
pub const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

pub fn now() -> Timestamp {
    Timestamp::now()
}

pub fn since(then: Timestamp) -> Duration {
    now().duration_since(then).try_into().unwrap_or_default()
}

/// Zero once it has passed.
pub fn until(then: Timestamp) -> Duration {
    then.duration_since(now()).try_into().unwrap_or_default()
}

/// When a file last changed in any way: its ctime, which no program can set back.
pub fn changed(file: &std::fs::Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    Timestamp::new(file.ctime(), file.ctime_nsec().try_into().ok()?).ok()
}

/// The latest that a file whose time reads `changed` can really have changed. Some file systems
/// keep only every other second.
pub fn at_latest(changed: Timestamp) -> Timestamp {
    let lag =
        if changed.subsec_nanosecond() == 0 { Duration::from_secs(2) } else { FILE_CLOCK_LAG };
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
