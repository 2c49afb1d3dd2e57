//! The options that `init` and `uninstall` share, and the display of their plans.

use std::borrow::Cow;

use serde_json::{Value, json};
use setup::{Client, Edit, Plan, Scope};
use similar::TextDiff;

use crate::output::{Output, Tone};

#[derive(clap::Args)]
pub struct Options {
    /// The user's settings, which hold in every project and in its subfolders
    #[arg(long, conflicts_with = "local")]
    user: bool,
    /// For you alone, with no change to a file that git tracks
    #[arg(long)]
    local: bool,
    /// claude, codex or copilot, or several with commas between them
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', value_parser = client)]
    pub clients: Vec<Client>,
    /// Show the diff and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

fn client(name: &str) -> Result<Client, String> {
    let known = Client::ALL.map(|client| client.to_string()).join(", ");
    name.parse().map_err(|_| format!("it is none of {known}"))
}

impl Options {
    pub fn scope(&self) -> Scope {
        if self.user {
            Scope::User
        } else if self.local {
            Scope::Local
        } else {
            Scope::Project
        }
    }
}

pub fn show_diff(plan: &Plan, out: &Output) {
    let plain = |text: &Option<String>| text.as_deref().unwrap_or_default().replace("\r\n", "\n");
    for edit in &plan.changes {
        let name = name(plan, edit);
        let before = plain(&edit.before);
        let after = plain(&edit.after);
        let diff = TextDiff::from_lines(&before, &after);
        out.line(diff.unified_diff().header(&name, &name).to_string());
    }
}

pub fn show_applied(plan: &Plan, edit: &Edit, out: &Output) {
    let text = format!("{} ({})", name(plan, edit), edit.what);
    out.labelled(Tone::Good, &edit.action.to_string(), text);
}

pub fn show_notes(plan: &Plan, out: &Output) {
    for note in &plan.notes {
        out.labelled(Tone::Warning, "note", note.to_string());
    }
}

pub fn data(plan: &Plan, options: &Options) -> Value {
    json!({
        "project": plan.root,
        "dry_run": options.dry_run,
        "changes": plan.changes,
        "notes": plan.notes,
    })
}

fn name<'a>(plan: &Plan, edit: &'a Edit) -> Cow<'a, str> {
    edit.path.strip_prefix(&plan.root).unwrap_or(&edit.path).to_string_lossy()
}
