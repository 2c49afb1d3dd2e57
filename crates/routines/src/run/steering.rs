//! Stopping after a step because the person asked, and going on from the plan as they left it.

use std::path::PathBuf;

use anyhow::{Result, bail};
use config::Usage;
use formats::artifacts::{Artifact, Plan};
use serde_json::json;

use super::brief::Brief;
use super::folder::{self, RunFolder};
use super::job::{Job, Phase};
use super::record::Record;
use super::results::PlanStanding;
use crate::routine::{Step, unknown};
use crate::stop::{Cause, Stop};

const PLAN: &str = Artifact::Plan.file();

pub fn check_stop_after(brief: &Brief, step: Option<&String>) -> Result<()> {
    match step {
        Some(step) if brief.routine.position(step).is_none() => {
            let steps = brief.routine.definition.steps.iter().map(Step::name);
            bail!(Usage(format!("--stop-after: {}", unknown("step", step, steps))))
        }
        _ => Ok(()),
    }
}

/// The stop that is due if `next` lies past the step named `last`.
pub fn pause(brief: &Brief, folder: &RunFolder, last: &str, next: &Job) -> Option<Stop> {
    if brief.routine.position(&next.step)? <= brief.routine.position(last)? {
        return None;
    }
    let mut stop = Cause::Paused.because(format!("It stopped after `{last}`, as you asked."));
    if planning_before(brief, next).is_some() {
        let plan = folder.files.path(PLAN);
        stop.next_step = format!("Read the plan, and edit it if you wish: {}", plan.display());
    }
    Some(stop)
}

/// Before a run is resumed. A plan with a mistake is an error, and changes nothing.
pub fn adopt_plan(brief: &Brief, folder: &RunFolder, record: &mut Record) -> Result<()> {
    let next = record.todo.jobs.front();
    let Some(step) = next.and_then(|next| planning_before(brief, next)) else {
        return Ok(());
    };
    let Some(product) = record.results.products.get_mut(step.name()) else {
        return Ok(());
    };
    let Ok(planned) = serde_json::from_value::<Plan>(product.answer.clone()) else {
        return Ok(());
    };
    let Some((path, page)) = edited_copy(brief, folder, &product.page)? else {
        record.results.plan = record.results.plan.max(PlanStanding::Approved);
        return Ok(());
    };
    let plan = planned.as_edited(&page).map_err(|mistake| {
        Usage(format!("{}: {mistake}. Mend that, and resume again", path.display()))
    })?;
    for state in [&folder.files, &brief.project.state] {
        if state.path(PLAN) != path {
            state.write(PLAN, &page)?;
        }
    }
    product.answer = json!(plan);
    product.page = page;
    record.results.plan = PlanStanding::Edited;
    Ok(())
}

/// The planner's step, if `next` is the first job after it and has not begun.
fn planning_before<'a>(brief: &'a Brief, next: &Job) -> Option<&'a Step> {
    let before = brief.routine.position(&next.step)?.checked_sub(1)?;
    let step = &brief.routine.definition.steps[before];
    (next.phase == Phase::Open && brief.hands_over(step) == Some(Artifact::Plan)).then_some(step)
}

/// The run has a copy of its plan, and so has the project until a later run plans. The person may
/// have edited either.
fn edited_copy(
    brief: &Brief,
    folder: &RunFolder,
    written: &str,
) -> Result<Option<(PathBuf, String)>> {
    let runs = folder::runs(&brief.project);
    let last_to_plan = runs.list().into_iter().rfind(|id| runs.folder(id).path(PLAN).exists());
    let mut copies = vec![folder.files.path(PLAN)];
    if last_to_plan.as_ref() == Some(&folder.id) {
        copies.push(brief.project.state.path(PLAN));
    }
    let mut edited = Vec::new();
    for path in copies {
        let page = text::read(&path).map_err(|error| Usage(format!("{error:#}")))?;
        if let Some(page) = page.filter(|page| *page != written.replace("\r\n", "\n")) {
            edited.push((path, page));
        }
    }
    if let [(own, one), (shared, other)] = &edited[..]
        && one != other
    {
        bail!(Usage(format!(
            "{} and {} were both edited; delete the one that should not count",
            own.display(),
            shared.display()
        )));
    }
    Ok(edited.into_iter().next())
}
