//! The reference of the rules, for `tenter rules` and docs/rules.md.

use crate::{FAMILIES, Level, Rule};

/// The text of docs/rules.md.
pub fn manual() -> String {
    let mut page = String::from(
        "# Guard rules\n\n<!-- Generated from crates/guard/src/rules. Run `UPDATE_GENERATED=1 cargo test` after a change. -->\n\n\
         [The guards](guards.md) explains how loss is judged and how to change a rule's level. The examples run in a project \
         with uncommitted edits in `src/main.py`, the untracked `notes/todo.md`, the ignored `.env` and `data/app.sqlite`, \
         an unmerged branch `spike` and one stash.\n",
    );
    for family in FAMILIES {
        page += &format!("\n## {}\n", family.name);
        for rule in family.rules {
            page += &format!("\n### `{}`\n\n{}", rule.id, rule.describe(rule.level));
        }
    }
    page
}

impl Rule {
    /// The rule with its examples, in Markdown that also reads well on a terminal.
    pub fn describe(&self, level: Level) -> String {
        let verb = match level {
            Level::Deny => "Denies",
            Level::Ask => "Asks about",
            Level::Off => "Is off, and so lets by",
        };
        let mut text =
            format!("{verb} a call that would {}.\n\nHint: {}\n", self.harm, self.instead);
        for (title, examples) in [("Catches", self.catches), ("Spares", self.spares)]
            .into_iter()
            .filter(|(_, examples)| !examples.is_empty())
        {
            text += &format!("\n{title}:\n\n");
            text.extend(
                examples
                    .iter()
                    .flat_map(|example| example.lines())
                    .map(|line| format!("    {line}\n")),
            );
        }
        text
    }
}
