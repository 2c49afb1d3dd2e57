//! A gap in the timeline: a time in which an agent's calls were not recorded, or were recorded out
//! of order. While one is open, nobody can say who changed a file, so every change counts as an
//! agent's.

use std::io::Write;

use anyhow::{Context, Result};
use state::time::{self, Timestamp};

use crate::Project;

/// In the project, since the user's state directory may be what failed.
const FILE: &str = "timeline-gap";

pub fn open(project: &Project) -> Result<()> {
    let state = &project.state;
    let mut file = state.open(FILE, true).with_context(|| state.cannot("write", FILE))?;
    if file.metadata()?.len() == 0 {
        // On a full disk the file stays empty, and still says enough.
        let _ = write!(file, "{}", time::now());
    }
    Ok(())
}

/// When the gap was opened, by the clock as it was then.
pub fn since(project: &Project) -> Option<Timestamp> {
    let changed = time::changed(&project.state.path(FILE).symlink_metadata().ok()?);
    let written = project.state.read(FILE).ok().flatten().unwrap_or_default();
    String::from_utf8_lossy(&written).parse().ok().or(changed)
}

pub fn close(project: &Project) -> Result<()> {
    project.state.remove(FILE)
}
