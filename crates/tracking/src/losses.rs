//! What the agent and the person are told when a call has made the person's unsaved work vanish.

use agent::Answer;
use anyhow::Result;
use effects::Places;
use hook::Hook;
use serde::{Deserialize, Serialize};
use state::log::{Entry, Kind};
use state::{Journal, time};
use timeline::{Baseline, Call, File, FileChange, GitPart, Reason, Tree};

const MAX_NAMES: usize = 8;
const ADVICE: &str = "Unless the person wanted it gone, run that command now, and tell them. It \
    takes back the whole call; add paths to take back only those.";

/// What vanished during a call, in words. It waits in the session's folder for an event whose
/// answer reaches both readers.
#[derive(Serialize, Deserialize)]
pub struct Loss {
    pub fact: String,
    pub can_undo: bool,
}

/// What went, as it is shown.
#[derive(Default)]
struct Gone {
    names: Vec<String>,
    without_copy: Vec<String>,
    /// What the undo command cannot do at once, or not in full.
    caveats: Vec<String>,
}

/// Notes what the call lost, unless all of that was the session's own, or another agent's edit that
/// it took back.
pub fn note(hook: &Hook, tree: &Tree, call: &Call) -> Result<()> {
    let Some(mut entry) = tree.entry_of(call)? else { return Ok(()) };
    if let Some(baseline) = hook.notices.on_error(Baseline::of(tree)).flatten() {
        tree.excuse_taking_back(&mut entry, baseline.time)?;
    }
    let places = Places::around(&hook.event.cwd, hook.project.as_ref());
    let Some(loss) = Loss::of(tree, &entry, &places)? else { return Ok(()) };
    let event = Entry::new(hook.name, Kind::Loss, &loss.fact);
    hook.log(event.with("command", call.label.as_str()).with("call", call.id.as_str()));
    untold(hook)?.append(&loss)
}

/// Adds the losses that this agent has not been told of.
pub fn tell(hook: &Hook, mut answer: Answer) -> Result<Answer> {
    let losses = untold(hook)?.all::<Loss>()?;
    if !losses.is_empty() {
        hook.session()?.remove(&untold_file(hook))?;
    }
    // A hook that is wired twice may read the same ones.
    for Loss { fact, can_undo } in losses.iter().filter(|loss| hook.is_news(&loss.fact)) {
        let advice = if *can_undo { ADVICE } else { "Tell the person." };
        answer = answer
            .tell_agent(format!("{fact}\n{advice}"))
            .tell_person(format!("Tenterhooks: {fact}"));
    }
    Ok(answer)
}

fn untold(hook: &Hook) -> Result<Journal> {
    Ok(hook.session()?.journal(&untold_file(hook)))
}

fn untold_file(hook: &Hook) -> String {
    format!("{}.jsonl", text::file_name(&format!("untold-{}", hook.event.agent.id)))
}

impl Loss {
    /// `None` if nothing was lost, or all of it is back already.
    pub fn of(tree: &Tree, entry: &timeline::Entry, places: &Places) -> Result<Option<Self>> {
        let Some(call) = &entry.call else { return Ok(None) };
        let gone = Gone::of(tree, entry, places)?;
        if gone.names.is_empty() {
            return Ok(None);
        }
        let mut command = format!("tenter undo {}", call.id);
        if tree.root != places.tree {
            command = format!("cd {} && {command}", text::quote(&tree.root.to_string_lossy()));
        }
        let label = text::one_line(&call.label, 80);
        let during = if call.is_agents() { format!("`{label}`") } else { label };
        Ok(Some(gone.in_words(&during, &command)))
    }
}

impl Gone {
    fn of(tree: &Tree, entry: &timeline::Entry, places: &Places) -> Result<Self> {
        let show = |name| text::on_one_line(&places.show(&tree.path(&name)));
        let mut gone = Self::default();
        for change in entry.git.iter().filter(|change| change.lost) {
            if change.part == GitPart::Folder {
                let name = change.repository.join(b".git");
                let plan = tree.plan_undo(&[entry], std::slice::from_ref(&name))?;
                if plan.left.iter().any(|left| left.reason == Reason::NoCopy) {
                    gone.without_copy.push(show(name.clone()));
                }
                gone.names.push(show(name));
            }
        }
        for change in still_lost(tree, entry)? {
            let name = show(change.name.clone());
            if !tree.without_copy(change.before.iter()).is_empty() {
                gone.without_copy.push(name.clone());
            } else if let Some(copied) = change.live {
                let when = if copied == time::Timestamp::UNIX_EPOCH {
                    "an earlier call".to_owned()
                } else {
                    time::ago(copied)
                };
                gone.caveats.push(format!(
                    "The copy of {name} is from {when}; first stop the program that writes it."
                ));
            }
            gone.names.push(name);
        }
        Ok(gone)
    }

    fn in_words(&self, during: &str, command: &str) -> Loss {
        let names = text::listing(&self.names, MAX_NAMES);
        let mut fact = format!("Unsaved work vanished during {during}: {names}.");
        if self.without_copy.len() == self.names.len() {
            fact += " There is no copy of it.";
            return Loss { fact, can_undo: false };
        }
        if self.without_copy.is_empty() {
            fact += &format!(" `{command}` brings it back.");
        } else {
            let names = text::listing(&self.without_copy, MAX_NAMES);
            fact += &format!(" There is no copy of {names}; `{command}` brings back the rest.");
        }
        fact.extend(self.caveats.iter().take(2).map(|caveat| format!(" {caveat}")));
        Loss { fact, can_undo: true }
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
