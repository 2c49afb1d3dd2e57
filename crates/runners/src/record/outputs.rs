//! What each run printed, in `.agent-workspace/logs/`.

use std::path::PathBuf;

use project::Project;
use state::time::DAY;
use state::{State, time};

const FOLDER: &str = "logs";
const MOST_LOGS: usize = 500;
const MOST_BYTES: u64 = 200 << 20;

/// Keeps a command's output, and returns where. A disk too full for it may still have room for the
/// verdict.
pub fn keep_log(project: &Project, output: &str) -> PathBuf {
    let logs = project.state.folder(FOLDER);
    let now = time::now();
    let name =
        format!("{}-{:09}-{}.log", time::stamp(now), now.subsec_nanosecond(), std::process::id());
    // First, since after the clock was set back the new file would pass for the oldest.
    prune(&logs, output.len() as u64);
    project.notices.on_error(logs.write(&name, output));
    logs.path(&name)
}

/// Leaves room for one more log of `bytes`.
fn prune(logs: &State, mut bytes: u64) {
    let within_size = logs.list().into_iter().rev().take_while(|name| {
        bytes += logs.path(name).metadata().map_or(0, |file| file.len());
        bytes <= MOST_BYTES
    });
    logs.prune(14 * DAY, within_size.count().min(MOST_LOGS - 1));
}
