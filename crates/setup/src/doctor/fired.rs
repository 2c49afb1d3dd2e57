//! When the client last ran each hook. That is the only evidence about the settings that we cannot
//! read, such as those from a server, a device profile or the client's own flags.

use std::path::Path;
use std::time::{Duration, SystemTime};

use clients::Client;
use clients::claude::NAME;
use clients::claude::files::last_session_start;
use clients::claude::wiring::BINARIES;
use project::Project;
use state::{fired, time};

use super::finding::Findings;
use super::settings::WiredFile;

const ID: &str = "last fired";
/// How long before its transcript is made a session's hooks may have fired.
const HEAD_START: Duration = Duration::from_secs(120);

pub fn examine(
    project: Option<&Project>,
    cwd: &Path,
    wired: &[WiredFile],
    findings: &mut Findings,
) {
    let Some(first) = wired.first() else { return };
    let root = project.map(|project| project.root.as_path());
    let times = BINARIES.map(|hook| fired::last(root, hook));
    let latest = times.iter().flatten().max();
    if latest.is_some() {
        let when = |time: Option<SystemTime>| time.map_or("never".to_owned(), ago);
        let each = BINARIES.iter().zip(times).map(|(hook, time)| format!("{hook} {}", when(time)));
        findings.good(ID, each.collect::<Vec<_>>().join(", "));
    }

    let session = root.into_iter().chain([cwd]).filter_map(last_session_start).max();
    match session.filter(|_| first.client == Client::Claude) {
        Some(began) if is_since_set_up(began, wired) && latest < Some(&(began - HEAD_START)) => {
            findings.fault(
                ID,
                format!("a session began here {}, and ran none of the hooks", ago(began)),
                format!(
                    "start {NAME} without `--bare`, `--safe-mode` or `--setting-sources`. If \
                     `/hooks` still lists none of ours, ask whoever manages its settings"
                ),
            );
        }
        _ if latest.is_none() => findings.info(
            ID,
            format!(
                "never. Once you have used {} here, this shows whether it runs the hooks",
                first.client.name()
            ),
        ),
        _ => {}
    }
}

/// An earlier session had other settings or other binaries, and proves nothing about these.
fn is_since_set_up(began: SystemTime, wired: &[WiredFile]) -> bool {
    let program = std::env::current_exe().unwrap_or_default();
    let mut files = wired.iter().map(|file| &file.path).chain([&program]);
    files.all(|file| file.metadata().and_then(|file| file.modified()).is_ok_and(|at| at <= began))
}

fn ago(then: SystemTime) -> String {
    format!("{} ago", time::brief(then.elapsed().unwrap_or_default()))
}
