//! What an undo would do, or did.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};
use state::time;
use timeline::{Entry, File, FileStep, LeftAlone, Plan, Reason};

use super::list;
use super::words::{Words, label};
use crate::exit::Exit;
use crate::output::{Output, Tone};

const MAX_NAMES: usize = 8;
/// A larger file is only said to differ.
const LARGEST_SHOWN: u64 = 1 << 20;

/// What is being taken back.
pub struct Subject<'a> {
    /// Never empty.
    pub entries: &'a [&'a Entry],
    pub is_turn: bool,
    pub is_narrowed: bool,
    /// The latest change, where `last` stood for an earlier loss.
    pub passed_over: Option<&'a Entry>,
}

impl Subject<'_> {
    fn spans_sessions(&self) -> bool {
        let session = |at: usize| self.entries[at].call.as_ref().map(|call| &call.by.session);
        (1..self.entries.len()).any(|at| session(at) != session(0))
    }

    /// Completes "as before …".
    fn words(&self) -> String {
        let first = self.entries[0];
        match &first.call {
            Some(call) if self.is_turn && !call.by.run.is_empty() && self.spans_sessions() => {
                format!("the run {}", call.by.run)
            }
            Some(call) if self.is_turn => match &call.turn {
                Some(turn) => format!("the turn \"{}\"", text::one_line(&turn.prompt, 60)),
                None => "the turn".to_owned(),
            },
            Some(_) => format!("`{}`", text::one_line(label(first), 60)),
            None => label(first).to_owned(),
        }
    }
}

pub fn report(
    plan: &Plan,
    subject: &Subject,
    undo_id: Option<&str>,
    words: &Words,
    out: &Output,
) -> Exit {
    let (restored, removed) = names(plan, subject, words);
    if !restored.is_empty() {
        let restored = text::listing(&restored, MAX_NAMES);
        out.labelled(Tone::Good, "Restored", format!("{restored}, as before {}.", subject.words()));
    }
    if !removed.is_empty() {
        let removed = text::listing(&removed, MAX_NAMES);
        out.labelled(
            Tone::Good,
            "Removed",
            format!("{removed}, not there before {}.", subject.words()),
        );
    }
    caveats(plan, subject, "was saved first", words, out);
    let undo_id = undo_id.filter(|_| !plan.is_empty());
    if let Some(id) = undo_id {
        out.line(format!("`tenter undo {id}` takes this back."));
    }
    out.data(&data(plan, subject, undo_id, words));
    if plan.left.iter().all(|left| left.reason == Reason::Live) {
        Exit::Success
    } else {
        Exit::Failed
    }
}

pub fn preview(plan: &Plan, subject: &Subject, words: &Words, out: &Output) -> Result<Exit> {
    let steps: Vec<_> = plan.files.iter().filter(|step| !is_of_folder(step) && !out.json).collect();
    for steps in steps.chunks(200) {
        let shown = steps.iter().filter(|step| is_shown(step, words));
        let contents = words.tree.contents(shown.filter_map(|step| step.to.as_ref()))?;
        for step in steps {
            out.line(diff(step, step.to.and_then(|to| contents.get(&to.id)), words));
        }
    }
    let (restored, removed) = names(plan, subject, words);
    if !restored.is_empty() {
        out.line(format!(
            "Would restore {}, as before {}.",
            text::listing(&restored, MAX_NAMES),
            subject.words()
        ));
    }
    if !removed.is_empty() {
        out.line(format!(
            "Would remove {}, not there before {}.",
            text::listing(&removed, MAX_NAMES),
            subject.words()
        ));
    }
    caveats(plan, subject, "would be saved first", words, out);
    out.data(&data(plan, subject, None, words));
    Ok(Exit::Success)
}

pub fn is_of_folder(step: &FileStep) -> bool {
    step.now.iter().chain(&step.to).all(File::is_folder)
}

/// What comes back, and what goes.
fn names(plan: &Plan, subject: &Subject, words: &Words) -> (Vec<String>, Vec<String>) {
    let changes = subject.entries.iter().flat_map(|entry| &entry.files);
    let lost: BTreeSet<_> = changes.filter(|change| change.lost).map(|lost| &lost.name).collect();
    let of = |comes_back: bool| {
        let files = plan.files.iter().filter(|step| step.to.is_some() == comes_back);
        let mut files = Vec::from_iter(files);
        // A long list is cut short, and what was lost is what the reader looks for.
        files.sort_by_key(|step| !lost.contains(&step.name));
        let is_staged = |part: &timeline::GitPart| matches!(part, timeline::GitPart::Staged(_));
        let git = plan
            .git
            .iter()
            .filter(|step| (step.before.is_some() || is_staged(&step.part)) == comes_back);
        words.changes(files.iter().map(|step| (&step.name, is_of_folder(step))), git)
    };
    (of(true), of(false))
}

fn caveats(plan: &Plan, subject: &Subject, saved: &str, words: &Words, out: &Output) {
    let changed = plan.files.iter().filter(|step| {
        step.changed_since && step.as_of.is_none() && !is_of_folder(step) && step.now.is_some()
    });
    let changed: Vec<_> = changed.map(|step| words.path(&step.name)).collect();
    if !changed.is_empty() {
        let changed = text::listing(&changed, MAX_NAMES);
        out.labelled(
            Tone::Warning,
            "Changed since:",
            format!("{changed}. What stood there {saved}."),
        );
    }
    for step in &plan.files {
        if let Some(copied) = step.as_of.filter(|_| step.to.is_some()) {
            let path = words.path(&step.name);
            out.line(format!("{path} changes by itself; this copy is from {}.", time::ago(copied)));
        }
    }
    for same in plan.left.chunk_by(|one, other| one.reason == other.reason) {
        let what: Vec<_> = same.iter().map(|left| text::on_one_line(&left.what)).collect();
        let what = text::listing(&what, MAX_NAMES);
        out.labelled(Tone::Warning, "Left alone:", format!("{what}. {}", why(&same[0].reason)));
    }
    if plan.is_empty() && plan.left.is_empty() {
        let all = if subject.is_narrowed { "Those paths are" } else { "All is" };
        out.line(format!("{all} as before {} already.", subject.words()));
    }
    if let Some(latest) = subject.passed_over {
        out.line(format!(
            "`last` is the latest loss. The latest change is `{}`: for that, run `tenter undo {}`.",
            text::one_line(label(latest), 60),
            latest.id
        ));
    }
}

fn why(reason: &Reason) -> String {
    match reason {
        Reason::NoCopy => "There is no copy: it was too large, or has been pruned.".into(),
        Reason::CannotSave => {
            "What stands there is too large to save first; move it away and try again.".into()
        }
        Reason::Live => "It changes by itself; name its path to take it back too.".into(),
        Reason::Open => "A program has it open; stop that and try again.".into(),
        Reason::MovedOn(before) => format!("It has moved on since; it was at {before}."),
        Reason::Failed(why) => format!("It could not be put back: {why}."),
    }
}

/// An agent may be reading, so a secret's content never is.
fn is_shown(step: &FileStep, words: &Words) -> bool {
    let is_small = |file: &File| file.size <= LARGEST_SHOWN;
    !effects::names::is_secret(&words.tree.path(&step.name))
        && step.now.iter().chain(&step.to).all(is_small)
}

fn diff(step: &FileStep, wanted: Option<&Vec<u8>>, words: &Words) -> String {
    let path = words.path(&step.name);
    let side = |file: Option<File>| if file.is_some() { path.as_str() } else { "/dev/null" };
    let header = format!("--- {}\n+++ {}\n", side(step.now), side(step.to));
    if let (Some(now), Some(to)) = (step.now, step.to)
        && now.id == to.id
    {
        return format!("{header}mode {:o} would become {:o}", now.permissions, to.permissions);
    }
    let as_text = |bytes: &[u8]| {
        str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(str::to_owned)
    };
    let now = || as_text(&words.tree.present_content(step).unwrap_or_default());
    match is_shown(step, words)
        .then(|| now().zip(as_text(wanted.map_or(&[], Vec::as_slice))))
        .flatten()
    {
        Some((now, to)) => {
            let mut diff = similar::TextDiff::configure();
            let diff = diff.timeout(std::time::Duration::from_secs(1)).diff_lines(&now, &to);
            format!("{header}{}", text::redact(&diff.unified_diff().to_string()))
        }
        None => format!("{header}(not shown: binary, large or secret)"),
    }
}

fn data(plan: &Plan, subject: &Subject, undo_id: Option<&str>, words: &Words) -> Value {
    let first = subject.entries[0];
    let paths = |is_wanted: fn(&FileStep) -> bool| -> Vec<String> {
        let steps = plan.files.iter().filter(|step| !is_of_folder(step) && is_wanted(step));
        steps.map(|step| step.name.to_string()).collect()
    };
    let mut restored = list::data(first, words);
    restored["files"] = paths(|_| true).into();
    restored["git"] = plan.git.iter().map(ToString::to_string).collect();
    let left = |left: &LeftAlone| json!({"what": left.what, "why": why(&left.reason)});
    json!({
        "id": first.id,
        "restored": restored,
        "replaced": undo_id,
        "changed_since": paths(|step| step.changed_since && step.now.is_some()),
        "left_alone": Vec::from_iter(plan.left.iter().map(left)),
    })
}
