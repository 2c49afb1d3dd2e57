//! How a project's tree stands now, for a person who asks.

use anyhow::Result;
use project::Project;
use serde::Serialize;
use state::time::{self, Timestamp};
use timeline::Tree;

use crate::finding::Finding;
use crate::record::{Progress, Record, last_verdict};
use crate::start::Start;
use crate::unverified::SinceBaseline;

const MOST_NAMED: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    pub state: Progress,
    pub summary: String,
    /// When the gate last gave a verdict, on whichever tree, or else when the work began.
    pub time: Timestamp,
    /// The fingerprint of the tree as it is.
    pub tree: String,
    #[serde(rename = "owed_since")]
    pub unverified_since: Option<Start>,
    /// The files that hold an agent's unverified changes.
    pub unverified: Vec<String>,
    /// More of them, which the person said not to check.
    pub excused: Vec<String>,
    /// The new tests that test-first work left red.
    pub expected: Vec<String>,
    pub waived: Vec<Finding>,
    pub accepted: Option<Timestamp>,
    /// Whether `state` is that verdict, and not what follows from later changes.
    #[serde(skip)]
    pub is_verdict: bool,
}

impl Status {
    /// Takes a look. `None` if there is neither a verdict nor work that needs one.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        let tree = &Tree::open(&project.root, &project.notices)?;
        // No hook has been here, and a first look would copy files.
        if !tree.has_past() && last_verdict(project)?.is_none() {
            return Ok(None);
        }
        let now = &tree.snapshot()?;
        let work = SinceBaseline::read(project, tree)?.unverified(now)?;
        let start = work.as_ref().map(|work| work.start(tree));
        let unverified_since = start.and_then(|start| project.notices.on_error(start));
        let unverified = work.map(|work| work.files).unwrap_or_default();
        let record = last_verdict(project)?;
        if record.is_none() && unverified.is_empty() {
            return Ok(None);
        }
        let fingerprint = tree.fingerprint(now)?;
        let holds = |record: &&Record| match (record.state, record.tree.as_ref()) {
            // A stop passes beside another agent's work, without passing that.
            (Progress::Done, tree) => tree == Some(&fingerprint) && unverified.is_empty(),
            (_, tree) => tree.is_none_or(|tree| *tree == fingerprint),
        };
        let verdict = record.as_ref().filter(holds);
        let (state, summary) = match (verdict, &record) {
            (Some(verdict), _) => (verdict.state, verdict.summary.clone()),
            (None, Some(earlier)) if unverified.is_empty() => after_the_persons_edits(earlier),
            (None, _) => {
                let files = text::listing(&unverified, MOST_NAMED);
                (Progress::Unverified, format!("no check has passed an agent's changes to {files}"))
            }
        };
        let is_verdict = verdict.is_some();
        let began = unverified_since.as_ref().map_or_else(time::now, |start| start.time);
        let Record { time, excused, expected, waived, accepted, .. } =
            record.unwrap_or(Record { time: began, ..Record::default() });
        Ok(Some(Self {
            state,
            summary,
            time,
            tree: fingerprint,
            unverified_since,
            unverified,
            excused,
            expected,
            waived,
            accepted,
            is_verdict,
        }))
    }

    /// Whether a person should look. Work that was let go as not done has a story that says so.
    pub fn needs_person(&self) -> bool {
        matches!(self.state, Progress::Unverified | Progress::Blocked | Progress::Failing)
    }
}

fn after_the_persons_edits(earlier: &Record) -> (Progress, String) {
    if earlier.state == Progress::Unverified && !earlier.excused.is_empty() {
        return (earlier.state, earlier.summary.clone());
    }
    let age = time::ago(earlier.time);
    (Progress::Stale, format!("the tree has changed since the last verdict, {age}"))
}
