//! One run of one command on one tree.

use std::path::PathBuf;
use std::time::Duration;

use config::{Check, CheckKind};
use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};

use crate::diagnostics::Diagnostic;
use crate::output::plain;
use crate::result::{Status, TestResult};
use crate::{Exit, Run};

const LAST_LINES: usize = 12;
const LONGEST_COMMAND: usize = 2_000;

/// Who started a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Agent,
    Gate,
    /// The gate, in a scratch copy.
    Copy,
}

/// `tenter check --json` prints these fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedRun {
    /// A later run has a greater number, even if the clock was set back. Zero until it is logged.
    pub number: u64,
    pub by: Origin,
    pub kind: CheckKind,
    /// The [`check_id`] of the check that it ran, or ran a part of.
    pub check: Option<String>,
    /// It was that check's own command, on all files, so what it does not name did not fail.
    pub whole: bool,
    /// Without secrets.
    pub command: String,
    pub cwd: PathBuf,
    /// What stood for `{files}`, sorted.
    pub files: Vec<String>,

    /// `None` if it was killed at its deadline, or if nobody saw the code.
    pub exit_code: Option<i32>,
    /// It was killed because the gate's time ran out, which says nothing against the work.
    pub cut_off: bool,
    pub seconds: f64,
    /// What the output says of tests and build errors.
    pub result: TestResult,
    pub diagnostics: Vec<Diagnostic>,
    pub last_lines: String,
    /// The file that has its output.
    pub log: PathBuf,

    pub on: RanOn,
    /// The fingerprint of the tree when it started, if that is known.
    pub tree: Option<String>,
    /// False if the tree changed meanwhile, as under a formatter. The run then holds for no tree.
    pub steady: bool,

    /// Tests that failed, and passed when the check was run again.
    pub flaky: Vec<String>,
    /// Whether it has been run again to find those.
    pub repeated: bool,
    /// It passes once it has rewritten the person's unsaved work, which was put back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails_on_persons_work: bool,
    /// The names of what the gate held against the work, once it has judged this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blamed: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RanOn {
    /// The id under which the timeline keeps the files, if it does.
    pub snapshot: Option<String>,
    /// When the run ended.
    pub time: Timestamp,
}

/// Stays the same while a check's command does.
pub fn check_id(check: &Check) -> String {
    text::digest(format!("{:?}\0{}\0{}", check.kind, check.cwd.display(), check.run))
}

impl RecordedRun {
    /// A test run that has just ended, of no check and on no known tree.
    pub fn new(by: Origin, run: &Run, result: TestResult) -> Self {
        let began = run.began.and_then(|began| began.time.elapsed().ok());
        Self {
            number: 0,
            by,
            kind: CheckKind::Test,
            check: None,
            whole: false,
            command: as_kept(run.command),
            cwd: run.cwd.to_owned(),
            files: Vec::new(),
            exit_code: if let Exit::Code(code) = run.exit { Some(code) } else { None },
            cut_off: false,
            seconds: began.unwrap_or_default().as_secs_f64(),
            result,
            diagnostics: Vec::new(),
            last_lines: last_lines(run.output),
            log: PathBuf::new(),
            on: RanOn { snapshot: None, time: time::now() },
            tree: None,
            steady: true,
            flaky: Vec::new(),
            repeated: false,
            fails_on_persons_work: false,
            blamed: None,
        }
    }

    /// An unknown runner is judged by its exit code. A known one must also have run a test and
    /// failed none.
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0) && matches!(self.result.status, Status::Passed | Status::Unknown)
    }

    /// It outlasted the time in which it had to finish.
    pub fn was_killed(&self) -> bool {
        self.by == Origin::Gate && self.exit_code.is_none() && !self.cut_off
    }

    pub fn is_of_command(&self, command: &str) -> bool {
        self.command.trim().trim_end_matches(" 2>&1") == as_kept(command).trim()
    }

    pub fn duration(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }

    /// All that it printed, without colours. `None` once the log is gone.
    pub fn output(&self) -> Option<String> {
        let bytes = state::read_regular(&self.log, u64::MAX).ok()?;
        Some(plain(&String::from_utf8_lossy(&bytes)).into_owned())
    }
}

pub(super) fn as_kept(command: &str) -> String {
    text::clip(&text::redact(command), LONGEST_COMMAND).into_owned()
}

fn last_lines(output: &str) -> String {
    // An output may have many megabytes, and these lines are near its end.
    let end = &output[output.floor_char_boundary(output.len().saturating_sub(64 << 10))..];
    let end = plain(end);
    let lines: Vec<_> = end.lines().filter(|line| !line.trim().is_empty()).collect();
    let last = &lines[lines.len().saturating_sub(LAST_LINES)..];
    last.iter().map(|line| text::clip(line, 300)).collect::<Vec<_>>().join("\n")
}
