//! `events.jsonl` as a report sees it: when we stepped in, and what agents cost.

use serde_json::Value;
use state::log::{Entry, Kind};

use crate::model::{Cost, Intervention, InterventionKind};

/// Empty if the event has no such detail.
pub fn detail<'a>(event: &'a Entry, key: &str) -> &'a str {
    event.details.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// `None` for an event that stopped nothing.
pub fn intervention(event: &Entry, work: Option<&str>) -> Option<Intervention> {
    let kind = match event.kind {
        Kind::Deny => InterventionKind::Refusal,
        Kind::Ask => InterventionKind::Question,
        // A guard names its rule. The gate has none.
        Kind::Block if event.details.contains_key("rule") => InterventionKind::Refusal,
        Kind::Block => InterventionKind::SentBack,
        Kind::Nudge => InterventionKind::Nudge,
        Kind::Halt => InterventionKind::Halt,
        Kind::Loss => InterventionKind::Loss,
        _ => return None,
    };
    let command = detail(event, "command");
    Some(Intervention {
        time: event.time,
        kind,
        work: work.map(String::from),
        message: event.message.clone(),
        command: (!command.is_empty()).then(|| command.to_owned()),
    })
}

/// One for each role and model, in the order in which they first worked.
pub fn costs<'a>(work: &str, events: impl IntoIterator<Item = &'a Entry>) -> Vec<Cost> {
    let mut spent: Vec<_> = events.into_iter().filter(|event| event.kind == Kind::Cost).collect();
    spent.sort_by_key(|event| event.time);
    let mut costs = Vec::<Cost>::new();
    for event in spent {
        let role = detail(event, "role");
        let model = detail(event, "model");
        let known = costs.iter().position(|cost| cost.role == role && cost.model == model);
        let at = known.unwrap_or(costs.len());
        if known.is_none() {
            costs.push(Cost {
                work: work.into(),
                role: role.into(),
                model: model.into(),
                ..Cost::default()
            });
        }
        let cost = &mut costs[at];
        let amount = |key| event.details.get(key).and_then(Value::as_f64);
        let count = |key| event.details.get(key).and_then(Value::as_u64).unwrap_or(0);
        cost.input_tokens += count("input_tokens");
        cost.output_tokens += count("output_tokens");
        cost.dollars += amount("dollars").unwrap_or(0.0);
        if let Some(seconds) = amount("seconds") {
            *cost.seconds.get_or_insert(0.0) += seconds;
        }
    }
    costs
}
