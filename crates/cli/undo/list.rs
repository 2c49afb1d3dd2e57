//! The list of what can be taken back.

use serde_json::{Value, json};
use state::time;
use timeline::{Choice, Entry};

use super::words::{Words, label};
use crate::output::{Output, Tone};

/// Older calls are left out, unless their loss still stands.
const LATEST: usize = 30;
const MAX_NAMES: usize = 3;

pub fn show(choice: &Choice, all: bool, words: &Words, out: &Output) {
    let newest_first = choice.entries.iter().enumerate().rev();
    let listed: Vec<_> = newest_first
        .filter(|(_, entry)| choice.counts(entry) || all && choice.is_touched_by(entry))
        .collect();
    if out.json {
        return out.data(&Vec::from_iter(listed.iter().map(|(_, entry)| data(entry, words))));
    }
    let mut last_heading = None;
    let mut left_out = 0;
    for (rank, &(at, entry)) in listed.iter().enumerate() {
        let has_loss = choice.has_standing_loss(at);
        if !all && rank >= LATEST && !has_loss {
            left_out += 1;
            continue;
        }
        let heading = Some(heading(entry));
        if heading != last_heading {
            out.line(heading.as_deref().unwrap_or_default());
            last_heading = heading;
        }
        show_entry(entry, has_loss, words, out);
    }
    if listed.is_empty() {
        out.line("No call has changed anything in this project.");
    } else {
        out.line(
            "`tenter undo ID` takes a call back; add `--diff` to see first what that would do.",
        );
    }
    if left_out > 0 {
        out.line(format!(
            "`tenter undo --all` also lists {}.",
            text::count(left_out, "older call")
        ));
    }
    let uncovered: Vec<_> = words.tree.not_copied().iter().map(|name| words.path(name)).collect();
    if !uncovered.is_empty() {
        out.line(format!("Too large to copy: {}.", text::listing(&uncovered, MAX_NAMES)));
    }
}

fn heading(entry: &Entry) -> String {
    match entry.call.as_ref().and_then(|call| call.turn.as_ref()) {
        Some(turn) => {
            format!("Turn \"{}\", {}:", text::one_line(&turn.prompt, 60), time::ago(turn.began))
        }
        None => "Outside any turn:".to_owned(),
    }
}

fn show_entry(entry: &Entry, has_loss: bool, words: &Words, out: &Output) {
    let start = format!(
        "  {}  {:<7}  {}",
        entry.id,
        time::ago(entry.time),
        text::one_line(label(entry), 60)
    );
    if !has_loss {
        return out.line(format!(
            "{start}  ({})",
            text::listing(&words.of_entry(entry, |_| true), MAX_NAMES)
        ));
    }
    out.line(start);
    let names = words.of_entry(entry, |is_lost| is_lost);
    let mut lost = text::listing(&names, 2 * MAX_NAMES);
    let gone = entry.files.iter().filter(|change| change.lost);
    let gone = gone.filter(|change| !words.tree.without_copy(change.before.iter()).is_empty());
    let without_copy: Vec<_> = gone.map(|change| words.path(&change.name)).collect();
    if without_copy == names {
        lost += "; there is no copy";
    } else if !without_copy.is_empty() {
        lost += &format!("; there is no copy of {}", text::listing(&without_copy, MAX_NAMES));
    }
    out.labelled(Tone::Bad, "            LOST", format!("    {lost}"));
}

pub fn data(entry: &Entry, words: &Words) -> Value {
    let files = |is_wanted: fn(&timeline::FileChange) -> bool| -> Vec<String> {
        let files = entry.files.iter().filter(|change| !change.is_of_folder() && is_wanted(change));
        files.map(|change| change.name.to_string()).collect()
    };
    json!({
        "id": entry.id,
        "time": entry.time,
        "command": entry.call.as_ref().map(|call| &call.label),
        "turn": entry.call.as_ref().and_then(|call| call.turn.as_ref()),
        "files": files(|_| true),
        "git": Vec::from_iter(entry.git.iter().map(ToString::to_string)),
        "lost": words.of_entry(entry, |is_lost| is_lost),
    })
}
