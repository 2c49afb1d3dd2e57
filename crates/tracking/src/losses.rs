//! What the agent and the person are told when a call has made the person's unsaved work vanish.

use anyhow::Result;
use effects::Places;
use hook::Hook;
use state::log::{Entry, Kind};
use timeline::{Call, File, FileChange, GitPart, Purpose, Tree};

const MAX_NAMES: usize = 8;

pub struct Word {
    pub for_person: String,
    pub for_agent: String,
}

/// What vanished during a call, in words.
pub struct Loss {
    pub fact: String,
    pub can_undo: bool,
}

/// `None` if all that went was the session's own.
pub fn of(hook: &Hook, tree: &Tree, call: &Call) -> Result<Option<Word>> {
    let Some(entry) = tree.entry_of(call)? else { return Ok(None) };
    let places = Places::around(&hook.event.cwd, hook.project.as_ref());
    let Some(Loss { fact, can_undo }) = Loss::of(tree, &entry, &places)? else { return Ok(None) };
    hook.log(Entry::new(hook.name, Kind::Loss, &fact).with("command", call.label.as_str()));
    let advice = if can_undo {
        "Unless the person asked for this, run that command now; with paths after it, it brings back \
         only those. Then tell them."
    } else {
        "Tell the person."
    };
    Ok(Some(Word { for_agent: format!("{fact}\n{advice}"), for_person: fact }))
}

impl Loss {
    /// `None` if nothing was lost, or all of it is back already.
    pub fn of(tree: &Tree, entry: &timeline::Entry, places: &Places) -> Result<Option<Self>> {
        let Some(call) = &entry.call else { return Ok(None) };
        let lost = still_lost(tree, entry)?;
        let repositories =
            entry.git.iter().filter(|change| change.lost && change.part == GitPart::Folder);
        let repositories: Vec<_> = repositories.collect();
        if lost.is_empty() && repositories.is_empty() {
            return Ok(None);
        }

        let show = |change: &&FileChange| places.show(&tree.path(&change.name));
        let has_copy = |change: &&FileChange| tree.without_copy(change.before.iter()).is_empty();
        let (kept, unkept): (Vec<_>, Vec<_>) = lost.iter().copied().partition(has_copy);
        let mut names: Vec<_> = repositories
            .iter()
            .map(|change| places.show(&tree.path(&change.repository).join(".git")))
            .collect();
        names.extend(kept.iter().chain(&unkept).map(show));

        let label = text::one_line(&call.label, 80);
        let during = if call.purpose == Purpose::Check { label } else { format!("`{label}`") };
        let mut fact =
            format!("Unsaved work vanished during {during}: {}.", text::listing(&names, MAX_NAMES));
        if !unkept.is_empty() {
            let unkept = text::listing(&Vec::from_iter(unkept.iter().map(show)), MAX_NAMES);
            fact += &format!(" There is no copy of {unkept}.");
        }
        let can_undo = !kept.is_empty() || !repositories.is_empty();
        if can_undo {
            let is_here = tree.root == places.tree;
            let place =
                if is_here { String::new() } else { format!(", run in {},", tree.root.display()) };
            let what = if unkept.is_empty() { "it" } else { "the rest" };
            fact += &format!(" `tenter undo {}`{place} brings {what} back.", call.id);
        }
        Ok(Some(Self { fact, can_undo }))
    }
}

/// A `tenter check` may have put a file back before the call that ran it has ended.
fn still_lost<'a>(tree: &Tree, entry: &'a timeline::Entry) -> Result<Vec<&'a FileChange>> {
    let mut lost = Vec::from_iter(entry.files.iter().filter(|change| change.lost));
    if lost.is_empty() {
        return Ok(lost);
    }
    let names = Vec::from_iter(lost.iter().map(|change| change.name.clone()));
    let since =
        tree.history_of(&names, entry.call.as_ref().map_or(entry.time, |call| call.time))?;
    lost.retain(|change| {
        let latest = since.changes_of(&change.name).next_back();
        latest
            .is_none_or(|(_, latest)| !File::is_like(latest.after.as_ref(), change.before.as_ref()))
    });
    Ok(lost)
}
