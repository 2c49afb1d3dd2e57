//! What a call changed, and whether it was an attempt at a fix.

use agent::NewText;
use effects::{Edit, intended_edit};
use serde::{Deserialize, Serialize};
use shell::Script;
use text::redact;

const PRINTS: &str = "print Print console. dbg! log. logger. logging. puts var_dump t.Log";
/// Of a larger edit only the start is compared, line against line.
const COMPARED_LINES: usize = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Fix,
    /// Mostly lines that print. A fix only if the output stays the same.
    Printing,
    Debugging,
    /// Going back to what git has.
    Revert,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Change {
    pub file: String,
    /// The start of what it removed and added. Empty for a whole file, or a change made through the
    /// shell.
    pub diff: String,
    pub purpose: Purpose,
}

impl Change {
    pub fn by_tool(file: &str, new_text: &NewText) -> Self {
        let replacements = match new_text {
            NewText::Replacements(replacements) => replacements.as_slice(),
            NewText::Whole(_) | NewText::Unknown => &[],
        };
        let removed = replacements.iter().flat_map(|edit| lines_only_in(&edit.old, &edit.new));
        let added = replacements.iter().flat_map(|edit| lines_only_in(&edit.new, &edit.old));
        let removed = marked('-', removed);
        let added = marked('+', added);
        let diff = format!(
            "{}\n{}",
            text::clip(removed.trim_end(), 150),
            text::clip(added.trim_end(), 350)
        );
        Change {
            file: file.to_owned(),
            diff: redact(diff.trim()),
            purpose: purpose(&(removed + &added)),
        }
    }

    /// The first change among the commands that the agent typed.
    pub fn by_shell(script: &Script) -> Option<Self> {
        let mut typed = script.commands.iter().filter(|command| !command.from_file);
        let (command, edit) = typed.find_map(|command| Some((command, intended_edit(command)?)))?;
        let text = command.input.as_deref().map_or_else(|| command.args().join(" "), str::to_owned);
        let (file, purpose) = match edit {
            Edit::File(file) => (script.show(file), purpose(&text)),
            Edit::Unnamed => (String::new(), purpose(&text)),
            Edit::Revert => (String::new(), Purpose::Revert),
        };
        Some(Change { file, diff: String::new(), purpose })
    }
}

fn lines_only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let others: Vec<_> = other.lines().take(COMPARED_LINES).collect();
    let lines = text.lines().take(COMPARED_LINES);
    lines.filter(move |line| !line.trim().is_empty() && !others.contains(line))
}

fn marked<'a>(mark: char, lines: impl Iterator<Item = &'a str>) -> String {
    lines.take(20).map(|line| format!("{mark}{}\n", text::clip(line, 160))).collect()
}

fn purpose(changed: &str) -> Purpose {
    let mostly = |words: &str| {
        let has = |line: &&str| words.split(' ').any(|word| line.contains(word));
        changed.lines().filter(has).count() * 2 > changed.lines().count()
    };
    if mostly("DEBUG dbg!") {
        Purpose::Debugging
    } else if mostly(PRINTS) {
        Purpose::Printing
    } else {
        Purpose::Fix
    }
}
