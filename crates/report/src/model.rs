//! The facts of a report, in the order in which a person asks for them. `--json` prints them as
//! they are.
//!
//! Every string is plain text with its secrets redacted, and every path is relative to the project.
//! A form escapes what it shows, and decides nothing.

use serde::Serialize;
use state::time::Timestamp;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The name of the project's folder.
    pub project: String,
    /// `None` if nothing has happened yet.
    pub scope: Option<Scope>,
    pub needs: Vec<Need>,
    /// Oldest first.
    pub work: Vec<Work>,
    /// The latest result of each check.
    pub checks: Vec<CheckResult>,
    /// Oldest first.
    pub interventions: Vec<Intervention>,
    pub costs: Vec<Cost>,
    /// What could not be read or is no longer kept, so that silence is not taken for a fact.
    pub gaps: Vec<String>,
    /// Every prompt and goal on record, whatever it was for, so that a public form can leave out
    /// what quotes one. No form shows them.
    #[serde(skip)]
    pub prompts: Vec<String>,
}

/// What a report covers.
#[derive(Clone, Debug, Serialize)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The id of the session, run, night or task; the base's name; or the span, as typed.
    pub name: String,
    pub started: Timestamp,
    pub ended: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ScopeKind {
    Session,
    Run,
    Night,
    Task,
    Branch,
    Since,
}

/// Something that still waits for the person.
#[derive(Clone, Debug, Serialize)]
pub struct Need {
    pub kind: NeedKind,
    pub what: String,
    /// The one command that deals with it.
    pub command: String,
    /// Whether it comes from other work than the report covers.
    pub is_from_elsewhere: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NeedKind {
    LostFiles,
    Question,
    Parked,
    /// A run or a night that ended early, or an agent that was halted.
    Stopped,
    Unverified,
    /// A finished task that waits on its branch.
    Unmerged,
}

/// One turn of a session, one run of a routine, one task, or all of a branch.
#[derive(Clone, Debug, Serialize)]
pub struct Work {
    /// Unique in the report: `turn 3`, or the id of the run or task.
    pub id: String,
    /// What may be published: a task's title, or a routine's name. A turn has none.
    pub title: Option<String>,
    /// The person's prompt, a run's goal, or a task's text. No public form shows it.
    pub request: Option<String>,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub standing: Standing,
    /// Why it stands so, unless it is proven. An agent's own reason for stopping comes first.
    pub reason: Option<String>,
    pub files: Vec<FileChange>,
    pub commits: Vec<Commit>,
    pub pull_request: Option<String>,
    /// The command that takes it back, while one can.
    pub undo: Option<String>,
    pub evidence: Evidence,
    /// Every run of tests, oldest first.
    pub test_runs: Vec<TestRun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Proven,
    /// Nothing new fails, but a check failed before it and still does.
    NoWorse,
    /// Only tests were written, and only they fail.
    RedAsExpected,
    NothingChanged,
    Unverified,
    Failed,
    Parked,
    /// It is under way, or was cut short and can go on.
    Unfinished,
}

#[derive(Clone, Debug, Serialize)]
pub struct FileChange {
    pub path: String,
    pub change: ChangeKind,
    /// `None` for a file that is secret, binary, too large or no longer kept.
    pub added: Option<usize>,
    pub removed: Option<usize>,
    /// Whether a branch's commits lack it, so that its name is still the person's own affair.
    #[serde(skip)]
    pub is_private: bool,
    /// Only the page shows it, so only the page asks for it.
    #[serde(skip)]
    pub diff: Diff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Diff {
    #[default]
    NotAskedFor,
    /// Unified hunks, from the first `@@` line on.
    Hunks(String),
    Secret,
    Binary,
    TooLarge,
    NoLongerKept,
}

#[derive(Clone, Debug, Serialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

/// Why a piece of work should be believed, and why not.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Evidence {
    pub checks: Vec<CheckResult>,
    pub red_to_green: Vec<String>,
    pub test_changes: Vec<TestChange>,
    /// Findings that were let through because the person had asked for the change.
    pub waivers: Vec<String>,
    pub doubts: Vec<String>,
    /// What the last review found and nobody mended.
    pub review_findings: Vec<String>,
    /// What was left out, each with its reason.
    pub not_verified: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckResult {
    pub name: String,
    pub outcome: Outcome,
    /// What the outcome does not say, as in `2 failures were there before`.
    pub note: Option<String>,
    /// `None` if the check counts no tests.
    pub counts: Option<Counts>,
    pub holds: Holds,
}

/// Which of today's files a check ran on, from the least to the most that it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    NoLonger,
    /// A finished task's last commit, which waits to be merged.
    ForItsBranch,
    /// Usual after a night, which leaves the person's unsaved work out.
    ForLastCommit,
    Now,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    Unproven,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestChange {
    pub name: String,
    pub file: String,
    pub change: TestChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestChangeKind {
    Added,
    Changed,
    Skipped,
    Removed,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestRun {
    pub time: Timestamp,
    pub command: String,
    pub outcome: Outcome,
    pub counts: Option<Counts>,
}

/// A time that we stepped in.
#[derive(Clone, Debug, Serialize)]
pub struct Intervention {
    pub time: Timestamp,
    pub kind: InterventionKind,
    /// The `id` of the work that it happened in.
    pub work: Option<String>,
    pub message: String,
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InterventionKind {
    Refusal,
    Question,
    /// A stop was refused, and the agent went back to work.
    SentBack,
    Nudge,
    Halt,
    Loss,
}

/// What one role spent with one model on one piece of work. Sessions have none: only a run is
/// told its price.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cost {
    /// The `id` of the work.
    pub work: String,
    pub role: String,
    pub model: String,
    pub seconds: Option<f64>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub dollars: f64,
}
