//! When a client last ran each hook in a project: the time of an empty file.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};

use crate::folder::State;
use crate::notices::Notices;
use crate::time::DAY;

const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
const MOST_FILES: usize = 3_000;

/// One system call, but for the first time. `project` is `None` in a folder that is none.
pub fn note(project: Option<&Path>, hook: &str) {
    let Ok(folder) = folder() else { return };
    let name = name(project, hook);
    let times = Timestamps { last_access: NOW, last_modification: NOW };
    if utimensat(CWD, folder.path(&name), &times, AtFlags::SYMLINK_NOFOLLOW).is_err() {
        folder.prune(90 * DAY, MOST_FILES);
        // A state folder that cannot be written is reported by those who keep more in it.
        let _ = folder.open(&name, true);
    }
}

pub fn last(project: Option<&Path>, hook: &str) -> Option<SystemTime> {
    folder().ok()?.path(&name(project, hook)).symlink_metadata().ok()?.modified().ok()
}

fn folder() -> Result<State> {
    Ok(State::of_user(&Notices::default())?.folder("fired"))
}

fn name(project: Option<&Path>, hook: &str) -> String {
    let project = project.unwrap_or(Path::new(""));
    format!("{}-{hook}", text::digest(project.as_os_str().as_encoded_bytes()))
}
