//! The report files that a run has just written.

mod search;
mod xml;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use state::time::FILE_CLOCK_LAG;

use self::search::Search;
pub use self::search::is_report;
pub use self::xml::Entry;
use self::xml::Parsed;
use crate::result::Outcome;
use crate::runner::{Place, Runner};

const LARGEST_FILE: u64 = 64 << 20;
/// A report may give its time in whole seconds, and we learn of a run's start a little late.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// What to look for.
pub struct Query<'a> {
    pub runner: &'static Runner,
    /// Where it ran.
    pub folders: &'a [PathBuf],
    /// The files that its command names.
    pub named: &'a [PathBuf],
    pub began: SystemTime,
    /// Up to when another run may have been writing such files, if one was.
    pub shared_until: &'a dyn Fn() -> Option<SystemTime>,
    /// The console, which may say that some parts were up to date and did not run again.
    pub output: &'a str,
    /// The console says so of every such part.
    pub lists_parts: bool,
}

/// All of one runner's files together.
pub struct Report {
    pub runner: &'static Runner,
    pub entries: Vec<Entry>,
    pub extent: Extent,
    /// A file that was written during the run names a failure.
    pub has_fresh_failure: bool,
}

/// How much of the run a report accounts for, from best to worst.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Extent {
    Whole,
    /// It may lack tests, but none that failed.
    Partial,
    /// It may lack failures.
    Doubtful,
}

impl Report {
    /// `None` if the run left no file with a test in it.
    pub fn find(query: &Query) -> Option<Self> {
        let reports = &query.runner.reports;
        let mut search = Search::default();
        query.folders.iter().for_each(|folder| search.look(reports.place, folder));
        let mut report = Report {
            runner: query.runner,
            entries: Vec::new(),
            extent: if search.gave_up() { Extent::Doubtful } else { Extent::Whole },
            has_fresh_failure: false,
        };
        let mut files = search.files;
        if reports.place == Place::Anywhere {
            files.extend_from_slice(query.named);
        }
        files.sort();
        files.dedup();
        let (mut fresh, old): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| is_fresh(file, query.began));
        if !fresh.is_empty()
            && let Some(until) = (query.shared_until)()
        {
            let all = fresh.len();
            fresh.retain(|file| written(file).is_some_and(|time| time + FILE_CLOCK_LAG > until));
            if fresh.len() < all {
                report.extent = Extent::Doubtful;
            }
        }
        fresh.iter().for_each(|file| report.add(file, query));
        report.has_fresh_failure = report.count(Outcome::Failed) > 0;
        if let Some(reused) = reports.reused {
            report.add_reused(&reused(query.output), &old, query);
        }
        (!report.entries.is_empty()).then_some(report)
    }

    pub fn count(&self, outcome: Outcome) -> u32 {
        self.entries.iter().filter(|entry| entry.outcome == outcome).count() as u32
    }

    fn add(&mut self, file: &Path, query: &Query) {
        match read(file, query) {
            // Outside a runner's own folders, it may be a copy, or a run's that began before ours.
            Parsed::Report { began: Some(began), .. }
                if query.runner.reports.place == Place::Anywhere
                    && began + CLOCK_SLACK < query.began => {}
            Parsed::Report { entries, .. } => self.entries.extend(entries),
            Parsed::Unsound => self.extent = Extent::Doubtful,
            Parsed::Other => {}
        }
    }

    /// A part that was up to date stands as its old files say, failures included. The build tool
    /// vouches that neither its inputs nor those files have changed.
    fn add_reused(&mut self, parts: &[PathBuf], old: &[PathBuf], query: &Query) {
        let holds = |part: &PathBuf, file: &PathBuf| {
            query.folders.iter().any(|folder| file.starts_with(folder.join(part)))
        };
        let (reused, others): (Vec<_>, Vec<_>) =
            old.iter().partition(|file| parts.iter().any(|part| holds(part, file)));
        reused.iter().for_each(|file| self.add(file, query));
        let is_placed = |part| reused.iter().any(|file| holds(part, file));
        if query.lists_parts && parts.iter().all(is_placed) || self.entries.is_empty() {
            return;
        }
        // Any of the other files may belong to a part that was reused without our hearing of it.
        for file in others {
            let is_clean = match read(file, query) {
                Parsed::Report { entries, .. } => {
                    entries.iter().all(|entry| entry.outcome != Outcome::Failed)
                }
                Parsed::Unsound => false,
                Parsed::Other => continue,
            };
            self.extent =
                self.extent.max(if is_clean { Extent::Partial } else { Extent::Doubtful });
        }
    }
}

fn is_fresh(file: &Path, began: SystemTime) -> bool {
    let during_run = began - FILE_CLOCK_LAG..=SystemTime::now() + CLOCK_SLACK;
    written(file).is_some_and(|time| during_run.contains(&time))
}

fn written(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.modified()).ok()
}

fn read(file: &Path, query: &Query) -> Parsed {
    let is_readable =
        file.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE);
    match is_readable.then(|| std::fs::read(file)) {
        Some(Ok(bytes)) => {
            xml::parse(&String::from_utf8_lossy(&bytes), file, &query.runner.reports)
        }
        _ => Parsed::Unsound,
    }
}
