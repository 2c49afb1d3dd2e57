//! The reference of the rules, for `tenter rules` and docs/rules.md.

use crate::rules::FAMILIES;

/// The text of docs/rules.md.
pub fn manual() -> String {
    let mut page = String::from(
        "# Guard rules\n\n<!-- Generated from crates/guard/src/rules. Run `UPDATE_GENERATED=1 \
            cargo test` after a change. -->\n\n[The guards](guards.md) explains how loss is judged \
            and how to change a rule's level. The examples run in a project with uncommitted edits \
            in `src/main.py`, the untracked `notes/todo.md`, the ignored `.env` and \
            `data/app.sqlite`, an unmerged branch `spike` and one stash.\n",
    );
    for family in FAMILIES {
        page += &format!("\n## {}\n", family.name);
        for rule in family.rules {
            page += &format!("\n### `{}`\n\n{}", rule.id, rule.describe(rule.level));
        }
    }
    page
}
