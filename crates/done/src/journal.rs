//! `gate.jsonl`: each turn and each verdict, in brief, for `tenter report`. No judgement reads it.

use anyhow::Result;
use config::CheckKind;
use project::Project;
use runners::{Counts, RecordedRun};
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{self, Timestamp};
use timeline::Actor;

use crate::finding::Finding;
use crate::policy::Occasion;
use crate::verdict::{Checked, Outcome, Standing, Verdict};

pub const JOURNAL: &str = "gate.jsonl";
const LONGEST_TEXT: usize = 1_000;
/// A public report can leave out only those words of a prompt that are kept.
const LONGEST_PROMPT: usize = 10_000;
const MOST_LISTED: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub time: Timestamp,
    pub by: Actor,
    pub what: Happening,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    /// A person's prompt began a turn. `head` is the commit that was checked out.
    Prompt {
        text: String,
        head: Option<String>,
    },
    Verdict(Judged),
    /// The agent was let go with its work not done, whatever the checks had said.
    NotDone {
        reason: String,
    },
    /// A turn's stop was let through.
    TurnEnded,
    /// The gate has passed a task, and so has the verifier that was `red` for these tests.
    Proof {
        task: String,
        verifier: CheckLine,
        red: Vec<String>,
        tree: String,
    },
}

/// What is kept of a [`Verdict`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judged {
    pub occasion: Occasion,
    pub standing: Standing,
    pub headline: String,
    /// The fingerprint of the files that it is about.
    pub tree: String,
    pub checks: Vec<CheckLine>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub red_to_green: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckLine {
    pub name: String,
    pub outcome: Outcome,
    /// What the outcome does not say. It follows the check's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
}

/// Oldest first.
pub fn read(records: &State) -> Result<Vec<Line>> {
    records.journal(JOURNAL).all()
}

/// A journal that cannot be written changes no verdict; the person is told.
fn append(project: &Project, by: &Actor, what: Happening) {
    let line = Line { time: time::now(), by: by.clone(), what };
    project.notices.on_error(project.state.journal(JOURNAL).append(&line));
}

pub(crate) fn note_prompt(project: &Project, by: &Actor, prompt: &str, head: Option<&str>) {
    let text = text::redact_and_clip(prompt, LONGEST_PROMPT);
    append(project, by, Happening::Prompt { text, head: head.map(String::from) });
}

pub(crate) fn note_verdict(project: &Project, by: &Actor, occasion: &Occasion, verdict: &Verdict) {
    let findings = |findings: &[Finding]| listed(findings.iter().map(Finding::to_string));
    let judged = Judged {
        occasion: occasion.clone(),
        standing: verdict.standing(),
        headline: safe(&verdict.headline()),
        tree: verdict.tree().into(),
        checks: verdict.checks().iter().map(CheckLine::of).collect(),
        red_to_green: listed(verdict.red_to_green().iter().cloned()),
        waived: findings(verdict.waived()),
        doubts: findings(verdict.doubts()),
    };
    append(project, by, Happening::Verdict(judged));
}

pub(crate) fn note_not_done(project: &Project, by: &Actor, reason: &str) {
    append(project, by, Happening::NotDone { reason: safe(reason) });
}

pub(crate) fn note_turns_end(project: &Project, by: &Actor) {
    append(project, by, Happening::TurnEnded);
}

/// `verifier` is the run that passed on the `tree`, and `red` the tests that it failed before.
pub fn note_proof(
    project: &Project,
    task: &str,
    verifier: &RecordedRun,
    red: &[String],
    tree: &str,
) {
    let verifier = CheckLine {
        name: safe(&text::one_line(&verifier.command, 200)),
        outcome: Outcome::Passed,
        note: None,
        counts: Counts::of(&verifier.result),
    };
    let red = listed(red.iter().cloned());
    let proof = Happening::Proof { task: task.into(), verifier, red, tree: tree.into() };
    append(project, &Actor::caller(), proof);
}

impl CheckLine {
    fn of(checked: &Checked) -> Self {
        let run = checked.run.as_ref();
        let flaky = run.map(|run| &run.flaky[..]).unwrap_or_default();
        let note = match checked.outcome {
            Outcome::Passed if flaky.is_empty() => None,
            Outcome::Passed => Some(format!("passed at a second try: {}", text::listing(flaky, 4))),
            Outcome::Old => Some(checked.reason_with(&checked.old)),
            _ => Some(checked.reason_with(&checked.new)),
        };
        let tests = run.filter(|run| run.kind == CheckKind::Test);
        Self {
            name: checked.name.clone(),
            outcome: checked.outcome,
            note: note.as_deref().map(safe),
            counts: tests.and_then(|run| Counts::of(&run.result)),
        }
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = items.len().saturating_sub(MOST_LISTED);
    let mut kept: Vec<_> = items.take(MOST_LISTED).map(|item| safe(&item)).collect();
    kept.extend((more > 0).then(|| format!("and {more} more")));
    kept
}

fn safe(text: &str) -> String {
    text::redact_and_clip(text, LONGEST_TEXT)
}
