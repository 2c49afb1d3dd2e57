//! The models that a healer may move up to.

use anyhow::Result;
use clients::claude::headless::stronger_models;

use super::brief::Brief;
use super::prompt;

/// Weakest first. A model that the person gave for this run is their choice, and stays.
pub fn above(brief: &Brief, healer: &str) -> Result<Vec<String>> {
    let step = brief.routine.step(healer)?;
    if brief.given_model(step).is_some() {
        return Ok(Vec::new());
    }
    let usual = prompt::request(brief, step)?.model;
    Ok(usual.as_deref().map(stronger_models).unwrap_or_default())
}
