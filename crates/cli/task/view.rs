//! Tasks as people and scripts see them.

use anyhow::Result;
use board::work::Delivery;
use board::{Board, Claim, Listing, Status, Task};
use serde::Serialize;
use serde_json::{Value, json};
use state::time;

use crate::exit::Exit;
use crate::output::{self, Output};

pub const STATUSES: [&str; 6] = ["open", "claimed", "waiting", "parked", "done", "dropped"];

#[derive(Serialize)]
pub struct View<'a> {
    #[serde(flatten)]
    task: &'a Task,
    blocked_by: Vec<&'a str>,
    claim: Option<&'a Claim>,
    /// Where its commit is, while it waits.
    #[serde(flatten)]
    delivery: Option<&'a Delivery>,
}

impl<'a> View<'a> {
    pub fn of(listing: &'a Listing, task: &'a Task) -> Self {
        let task = listing.get(&task.id).unwrap_or(task);
        let delivery = listing.unmerged(task).map(|unmerged| &unmerged.delivery);
        Self { task, blocked_by: listing.blockers(task), claim: listing.claim(task), delivery }
    }

    /// The status, and how far the task has come.
    fn standing(&self) -> String {
        let Task { status, red, proof, overridden, .. } = self.task;
        match status {
            Status::Done if overridden.is_some() => "done, unproven".into(),
            Status::Open | Status::Claimed if !self.blocked_by.is_empty() => "blocked".into(),
            Status::Open | Status::Claimed if proof.is_some() => format!("{status}, proven"),
            Status::Open | Status::Claimed if red.is_some() => format!("{status}, red"),
            Status::Open | Status::Claimed if !self.task.has_verifier() => {
                format!("{status}, no verifier")
            }
            _ => status.to_string(),
        }
    }

    fn row(&self) -> [String; 4] {
        let mut title = text::one_line(&self.task.title, 100);
        if !self.blocked_by.is_empty() {
            title += &format!(" (after {})", text::listing(&self.blocked_by, 3));
        }
        match self.delivery {
            Some(Delivery::Waiting { branch, .. }) => title += &format!(" (on {branch})"),
            Some(Delivery::PullRequest { url, .. }) => title += &format!(" (in {url})"),
            Some(Delivery::Landed) | None => {}
        }
        [self.task.id.clone(), self.standing(), format!("P{}", self.task.priority), title]
    }
}

/// The whole board, with a warning for each mistake in it.
pub fn listing(board: &Board) -> Result<Listing> {
    let listing = board.list()?;
    listing.problems().for_each(|problem| output::warn(&problem.to_string()));
    Ok(listing)
}

pub fn list(board: &Board, statuses: &[String], out: &Output) -> Result<Exit> {
    let listing = listing(board)?;
    let wanted = |task: &&Task| {
        statuses.is_empty() || statuses.iter().any(|status| status.parse() == Ok(task.status))
    };
    let mut views: Vec<_> =
        listing.tasks.iter().filter(wanted).map(|task| View::of(&listing, task)).collect();
    views.sort_by_key(|view| view.task.status.is_closed());
    if out.json {
        out.data(&views);
    } else if listing.is_empty() {
        out.line("The board is empty. Add a task with: tenter task add 'TITLE' --verify 'COMMAND'");
    } else {
        out.table(&views.iter().map(View::row).collect::<Vec<_>>());
    }
    Ok(Exit::Success)
}

pub fn next(board: &Board, out: &Output) -> Result<Exit> {
    let listing = listing(board)?;
    let Some(task) = listing.ready().next() else {
        return none_ready(board, out);
    };
    out.data(&in_full(board, &listing, task));
    out.line(task.label());
    Ok(Exit::Success)
}

/// On stderr, so that `$(tenter task next)` is empty.
pub fn none_ready(board: &Board, out: &Output) -> Result<Exit> {
    out.data(&Value::Null);
    output::warn(&format!("no task is ready: {}", board.list()?.tally()));
    Ok(Exit::Failed)
}

pub fn show(board: &Board, task: &Task, out: &Output) -> Result<Exit> {
    let listing = board.list()?;
    let view = View::of(&listing, task);
    out.data(&in_full(board, &listing, task));
    let after = task.after.iter().map(|id| match listing.get(id) {
        Some(first) => format!("{} ({})", first.label(), first.status),
        None => format!("{id} (missing or broken)"),
    });
    let red = task.red.iter().flat_map(|red| {
        let pins = red.pins.iter().chain(red.support.iter().filter(|pin| !pin.digest.is_empty()));
        let pins = pins.map(|pin| ("pinned", pin.path.clone()));
        [("red", format!("{}, {}", red.result, time::ago(red.time)))].into_iter().chain(pins)
    });
    let mut rows = vec![
        ("id", task.id.clone()),
        ("status", view.standing()),
        ("priority", task.priority.to_string()),
    ];
    rows.extend(view.claim.map(|claim| ("claim", claim.to_string())));
    rows.extend(listing.unmerged(view.task).map(|unmerged| ("commit", unmerged.advice())));
    rows.extend(after.map(|first| ("after", first)));
    let verify = if task.has_verifier() { &task.verify } else { "none yet" };
    rows.push(("verify", verify.into()));
    let whose = if task.own_issue { "" } else { " (someone else's)" };
    rows.extend(task.issue.iter().map(|url| ("issue", format!("{url}{whose}"))));
    rows.extend(task.paths.written().iter().map(|path| ("path", path.clone())));
    rows.extend(task.docs.iter().map(|doc| ("doc", doc.clone())).chain(red));
    rows.extend(
        task.proof
            .iter()
            .map(|proof| ("proof", format!("{}, {}", proof.result, time::ago(proof.time)))),
    );
    rows.extend(
        task.overridden
            .iter()
            .map(|by_hand| ("override", format!("by {}: {}", by_hand.by, by_hand.reason))),
    );
    rows.push(("file", board.files.path(&task.id).display().to_string()));
    out.table(&rows.into_iter().map(|(name, value)| [name.into(), value]).collect::<Vec<_>>());
    out.line(format!("\n{}", task.body.trim()));
    Ok(Exit::Success)
}

/// What a command that changed a task prints: a line, or the task as it is now.
pub fn report(board: &Board, task: &Task, out: &Output, line: &str) -> Result<Exit> {
    report_with(board, task, out, json!({}))?;
    out.line(line);
    Ok(Exit::Success)
}

/// The task as it is now, with a command's own fields.
pub fn report_with(board: &Board, task: &Task, out: &Output, fields: Value) -> Result<()> {
    if out.json {
        out.data(&joined(in_full(board, &board.list()?, task), fields));
    }
    Ok(())
}

fn in_full(board: &Board, listing: &Listing, task: &Task) -> Value {
    let more = json!({
        "file": board.files.path(&task.id).to_string_lossy(),
        "body": task.body.trim(),
        "notes": task.notes(),
    });
    joined(json!(View::of(listing, task)), more)
}

fn joined(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}
