//! What a run leaves behind: its outcome, its report, and after a stop a page for the person.

use std::path::PathBuf;

use anyhow::Result;
use formats::artifacts::{Finding, Review};
use project::handover::{self, CONTEXT_FILE, Handover};
use serde::Serialize;

use super::brief::Brief;
use super::folder::RunFolder;
use super::history::Footprint;
use super::job::Job;
use super::logbook::{Logbook, Worker};
use super::record::Record;
use super::variables::Variables;
use crate::stop::Stop;

const FAILURES_TOLD: usize = 12;

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub id: String,
    pub folder: PathBuf,
    /// `None` is success.
    pub stop: Option<Stop>,
    pub dollars: f64,
    pub seconds: f64,
    /// What the steps' own calls changed, relative to the project.
    pub written: Vec<String>,
    /// What else changed while their commands ran.
    pub unsure: Vec<String>,
    /// Those of `written` that the person has edited too.
    pub shared: Vec<String>,
    /// The implementer's account of its work.
    pub summary: String,
    pub review: Option<Review>,
    /// What the last review found, and no later one has cleared.
    pub open_findings: Vec<Finding>,
    /// What each step's agent answered.
    #[serde(skip)]
    pub answers: Vec<serde_json::Value>,
    /// What failed on the way, oldest first.
    pub failures: Vec<String>,
    pub workers: Vec<Worker>,
    pub report: Option<String>,
    /// What the person should know, whatever the outcome.
    pub notes: Vec<String>,
    /// Those of `notes` that tell what may have cost the person an edit.
    #[serde(skip)]
    pub losses: Vec<String>,
}

impl Outcome {
    pub(super) fn new(
        folder: &RunFolder,
        record: Record,
        footprint: Footprint,
        report: Option<String>,
    ) -> Self {
        Self {
            id: folder.id.clone(),
            folder: folder.files.path(""),
            stop: record.stop,
            dollars: record.used.dollars,
            seconds: record.used.seconds,
            written: footprint.written,
            unsure: footprint.unsure,
            shared: footprint.shared,
            summary: record.results.changes.summary,
            open_findings: record
                .results
                .review
                .iter()
                .flat_map(|review| review.findings.clone())
                .collect(),
            review: record.results.review,
            answers: record.results.products.into_values().map(|step| step.answer).collect(),
            failures: record.logbook.failures,
            workers: record.logbook.workers,
            report,
            losses: record.logbook.losses.clone(),
            notes: [record.logbook.losses, record.logbook.notes, record.results.caveats].concat(),
        }
    }
}

/// Renders and keeps the routine's report, if it has one.
pub fn report(variables: Variables, folder: &RunFolder) -> Result<Option<String>> {
    let routine = &variables.brief.routine;
    let Some(file) = &routine.definition.report else {
        return Ok(None);
    };
    let report = variables.render(routine.named_file(file)?, &Job::default(), &[])?;
    let report = format!("{}\n", report.trim());
    folder.files.write("report.md", &report)?;
    Ok(Some(report))
}

/// If the run stopped, writes `context.md` and calls for the person where one is needed.
pub fn hand_over(brief: &Brief, folder: &RunFolder, record: &Record) {
    let Some(stop) = &record.stop else { return };
    let Logbook { failures, notes, losses, .. } = &record.logbook;
    let place = record.todo.jobs.front().map(|job| format!(" at `{}`", job.label()));
    let mut next_step = format!(
        "{} Then go on with `{}`. Each step's prompt, output, diff and log are in {}.",
        stop.next_step,
        resume_command(brief, folder),
        folder.files.path("").display()
    );
    next_step.extend(losses.iter().chain(notes).map(|note| format!("\n\n{note}")));
    let Brief { project, routine, .. } = brief;
    let handover = Handover {
        reason: format!("`{}` stopped{}. {}", routine.name, place.unwrap_or_default(), stop.reason),
        goal: text::clip(&brief.request(), 2_000).into_owned(),
        failures: failures[failures.len().saturating_sub(FAILURES_TOLD)..].to_vec(),
        next_step,
    };
    project.notices.on_error(folder.files.write(CONTEXT_FILE, handover.markdown()));
    if stop.cause.needs_person() && !brief.caller_hands_over {
        handover.leave(project, &waiting_key(brief));
    } else {
        project.notices.on_error(project.state.write(CONTEXT_FILE, handover.markdown()));
    }
}

fn resume_command(brief: &Brief, folder: &RunFolder) -> String {
    let run_by = brief.routine.definition.run_by.clone();
    run_by.unwrap_or_else(|| format!("tenter run {} --resume", folder.id))
}

/// The routine is running again, so an earlier stop of it no longer waits for the person.
pub fn end_wait(brief: &Brief) {
    brief.project.notices.on_error(handover::settle(&brief.project, &waiting_key(brief)));
}

fn waiting_key(brief: &Brief) -> String {
    format!("run:{}", brief.routine.name)
}
