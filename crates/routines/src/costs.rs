//! What runs have cost and why they stopped, noted in `events.jsonl` and summed from it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::log::Entry;
use state::time::Timestamp;
use state::{State, log};

use crate::Stop;

const BY: &str = "tenter run";
const RECENT_BYTES: u64 = 64 << 10;

/// One agent step. The counts add up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    pub calls: u64,
    /// The calls that a failure made necessary.
    pub retries: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub dollars: f64,
}

#[derive(Debug, Default, Serialize)]
pub struct Costs {
    pub total: Spent,
    pub by_routine: BTreeMap<String, Spent>,
    pub by_role: BTreeMap<String, Spent>,
    pub by_model: BTreeMap<String, Spent>,
    pub successes: u64,
    /// By cause.
    pub stops: BTreeMap<String, u64>,
}

impl Spent {
    /// `took` is not known of a step that was killed with its run.
    pub(crate) fn record(
        &self,
        state: &State,
        run: &str,
        task: Option<&str>,
        [routine, role, model]: [&str; 3],
        took: Option<Duration>,
    ) {
        let message = format!("${:.4} for the {role} of {run}", self.dollars);
        let mut entry = Entry::new(BY, log::Kind::Cost, &message)
            .with("routine", routine)
            .with("role", role)
            .with("model", model);
        if let Ok(Value::Object(counts)) = serde_json::to_value(self) {
            entry.details.extend(counts);
        }
        if let Some(task) = task {
            entry = entry.with("task", task);
        }
        if let Some(took) = took {
            entry = entry.with("seconds", took.as_secs_f64());
        }
        entry.with("run", run).record(state);
    }

    fn dollars_per_token(&self) -> f64 {
        self.dollars / (self.input_tokens + self.output_tokens).max(1) as f64
    }

    fn add(&mut self, more: &Self) {
        self.calls += more.calls;
        self.retries += more.retries;
        self.input_tokens += more.input_tokens;
        self.output_tokens += more.output_tokens;
        self.dollars += more.dollars;
    }
}

pub(crate) fn record_end(state: &State, run: &str, routine: &str, stop: Option<&Stop>) {
    let entry = match stop {
        Some(stop) => {
            Entry::new(BY, log::Kind::Stop, &stop.reason).with("cause", stop.cause.to_string())
        }
        None => Entry::new(BY, log::Kind::Success, &format!("{run} succeeded")),
    };
    entry.with("routine", routine).with("run", run).record(state);
}

/// By model, what a token has cost of late. We keep no price list, which would go stale and miss a
/// gateway's.
pub(crate) fn prices(state: &State) -> BTreeMap<String, f64> {
    let by_model =
        sum(state, Timestamp::MIN, RECENT_BYTES).unwrap_or_default().by_model.into_iter();
    by_model.map(|(model, spent)| (model, spent.dollars_per_token())).collect()
}

pub fn since(state: &State, start: Timestamp) -> Result<Costs> {
    sum(state, start, u64::MAX)
}

fn sum(state: &State, start: Timestamp, bytes: u64) -> Result<Costs> {
    let mut costs = Costs::default();
    for entry in
        log::recent(state, bytes)?.into_iter().filter(|entry| entry.by == BY && entry.time >= start)
    {
        let details = Value::Object(entry.details);
        let detail = |key: &str| details[key].as_str().unwrap_or_default().to_owned();
        match entry.kind {
            log::Kind::Success => costs.successes += 1,
            log::Kind::Stop => *costs.stops.entry(detail("cause")).or_default() += 1,
            log::Kind::Cost => {
                let spent = Spent::deserialize(&details).unwrap_or_default();
                let Costs { total, by_routine, by_role, by_model, .. } = &mut costs;
                total.add(&spent);
                for (key, sums) in [("routine", by_routine), ("role", by_role), ("model", by_model)]
                {
                    sums.entry(detail(key)).or_default().add(&spent);
                }
            }
            _ => {}
        }
    }
    Ok(costs)
}
