//! A planner's `plan.md` as tasks.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use config::{Usage, toml_file};
use formats::artifacts::Plan;
use state::time;

use crate::board::Board;
use crate::task::{Task, Terms};

/// Add a plan's tasks, all or none, in dependency order. One that is on the board already, by
/// title and verifier, stays as it is. Returns each with whether it is new.
pub fn import(board: &Board, file: &Path) -> Result<Vec<(Task, bool)>> {
    let mistake = |why: String| Usage(format!("cannot import {}: {why}", file.display()));
    let source = toml_file::source(file)?.ok_or_else(|| mistake("there is no such file".into()))?;
    let plan = Plan::parse_with_optional_verifiers(&source).map_err(mistake)?;
    let listing = board.list()?;
    let now = time::now();
    let mut known = HashMap::new();
    for task in &listing.tasks {
        known.insert((task.title.as_str(), task.verify.as_str()), task);
        // A task that was planned without a verifier may have been given one since.
        known.entry((task.title.as_str(), "")).or_insert(task);
    }

    let mut ids = HashMap::<&str, String>::new();
    let mut tasks = Vec::new();
    for (planned, order) in plan.in_order().map_err(mistake)?.into_iter().zip(0..) {
        let actions: String = planned
            .files
            .iter()
            .map(|file| format!("- `{}`: {}\n", file.path, file.change))
            .collect();
        let sections =
            [("Problem", &planned.details), ("Actions", &actions), ("Part of", &plan.goal)];
        let after = planned.after.iter().filter_map(|id| ids.get(id.as_str()).cloned()).collect();
        let terms =
            Terms { after: Some(after), verify: Some(planned.verify.clone()), ..Terms::default() };
        let (task, source) = board.files.draft(
            &planned.title,
            &contract(sections),
            &terms,
            now + Duration::from_micros(order),
        )?;
        let entry = known.get(&(task.title.as_str(), task.verify.as_str()));
        let entry = entry.map(|&old| (old.clone(), None));
        let (task, source) = entry.unwrap_or((task, Some(source)));
        ids.insert(&planned.id, task.id.clone());
        tasks.push((task, source));
    }
    let write = |(task, source): (Task, Option<String>)| match source {
        Some(source) => board.files.write(&task.id, &source).map(|()| (task, true)),
        None => Ok((task, false)),
    };
    tasks.into_iter().map(write).collect()
}

/// The Markdown under a task's title, from headings and their text. Empty sections are left out.
pub fn contract<const N: usize>(sections: [(&str, &String); N]) -> String {
    let filled = sections.into_iter().filter(|(_, text)| !text.trim().is_empty());
    filled
        .map(|(heading, text)| format!("## {heading}\n\n{}\n\n", text.trim().replace("\r\n", "\n")))
        .collect()
}
