//! Turning a step into its jobs: none, one, or one for each item.

use anyhow::{Result, ensure};
use formats::artifacts::waves;
use serde_json::Value;

use super::job::{Job, Phase};
use super::variables::Variables;
use crate::routine::{Step, Text};

const MOST_ITEMS: usize = 1_000;

pub fn jobs(step: &Step, job: Job, variables: Variables) -> Result<Vec<Job>> {
    let holds = match &step.condition {
        Some(condition) => variables.evaluate(condition, &job)?.is_true(),
        None => true,
    };
    if !holds || variables.brief.is_skipped(step) {
        return Ok(Vec::new());
    }
    let job = Job { phase: if step.has_work() { Phase::Work } else { Phase::Verify }, ..job };
    match &step.for_each {
        Some(items) => fan_out(items, &job, variables),
        None => Ok(vec![job]),
    }
}

/// Items with an `id` wait for those named in their `after`.
fn fan_out(expression: &Text, job: &Job, variables: Variables) -> Result<Vec<Job>> {
    let mistake = |what: String| variables.brief.routine.piece(expression).mistake(what);
    let items = variables.list(expression, job)?;
    let items = items.iter().map(serde_json::to_value).collect::<Result<Vec<_>, _>>()?;
    ensure!(
        items.len() <= MOST_ITEMS,
        mistake(format!("{} items are over the limit of {MOST_ITEMS}", items.len()))
    );
    let links: Vec<_> = items.iter().enumerate().map(|(index, item)| link(index, item)).collect();
    let links: Vec<_> = links.iter().map(|(id, after)| (id.as_str(), &after[..])).collect();
    let mut jobs = Vec::new();
    for (wave, indices) in waves(&links).map_err(mistake)?.into_iter().enumerate() {
        for index in indices {
            jobs.push(Job { item: Some(items[index].clone()), wave, ..job.clone() });
        }
    }
    Ok(jobs)
}

/// An item's id, and the ids that it waits for.
fn link(index: usize, item: &Value) -> (String, Vec<String>) {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let id = item.get("id").map_or_else(|| format!("#{index}"), word);
    (id, item["after"].as_array().into_iter().flatten().map(word).collect())
}
