//! Marking a task done, on a fresh proof or a person's word, and committing it.

use anyhow::{Context, Result, bail, ensure};
use config::{Globs, Usage};
use done::Gate;
use project::{Project, handover};
use state::{log, time};
use text::redact;

use super::commit::{Commit, Committer};
use super::own_changes;
use super::patch::Patch;
use crate::claims::Claims;
use crate::files::{Edit, TaskFiles};
use crate::task::{Override, Status, Task};
use crate::watch::watched;

pub struct Closer<'a> {
    pub(crate) project: &'a Project,
    pub(crate) files: &'a TaskFiles,
    pub(crate) claims: &'a Claims,
}

/// How `done` is to close a task.
#[derive(Default)]
pub struct Closing {
    /// Who closes it without proof, and why.
    pub overriding: Option<(String, String)>,
    pub commit: bool,
    /// Commit exactly these, whole, in place of what we take for the task's own changes.
    pub paths: Globs,
}

pub struct Closed {
    pub task: Task,
    pub commit: Option<Commit>,
    /// Files that still have changes that are in no commit.
    pub left: Vec<String>,
}

impl Closer<'_> {
    pub fn done(&self, task: &Task, closing: &Closing) -> Result<Closed> {
        let gate = Gate::open(self.project)?;
        if task.status == Status::Done {
            let commit = if closing.commit { self.commit_of(task)? } else { None };
            if commit.is_some() || !closing.commit {
                self.let_go(task)?;
                return Ok(Closed { task: task.clone(), commit, left: Vec::new() });
            }
        }
        let mut edits = Vec::new();
        if let Some((by, reason)) = &closing.overriding {
            ensure!(!reason.trim().is_empty(), Usage("an override needs a reason".into()));
            let by_hand = Override {
                time: time::now(),
                by: by.clone(),
                reason: text::one_line(&redact(reason), 1_000),
            };
            edits.push(Edit::record("override", &by_hand)?);
            edits.push(Edit::Note(by.clone(), format!("closed without proof: {reason}")));
        } else if task.status != Status::Done || task.overridden.is_none() {
            ensure_proven(&gate, task)?;
            edits.push(Edit::clear("override"));
        }
        let patch = || own_changes::patch(&gate, self.files, task, &closing.paths);
        let patch = closing.commit.then(patch).transpose()?;
        let (task, commit) = self.close(&task.id, edits, patch.as_ref())?;
        if let Some(Override { by, reason, .. }) = &task.overridden {
            let message = format!("{by} closed {} without proof: {reason}", task.label());
            log::Entry::new("task", log::Kind::Override, &message).record(&self.project.state);
        }
        let now = gate.tree.snapshot()?;
        let left =
            if closing.commit { gate.tree.changes(&now.committed(), &now)? } else { Vec::new() };
        Ok(Closed { task, commit, left: left.into_iter().map(|change| change.path).collect() })
    }

    /// Mark it done and commit `patch` with it. If there is no commit after all, the file is put
    /// back.
    fn close(
        &self,
        id: &str,
        edits: Vec<Edit>,
        patch: Option<&Patch>,
    ) -> Result<(Task, Option<Commit>)> {
        let _lock = self.project.state.lock("commit")?;
        let before = text::read(&self.files.path(id))?.unwrap_or_default();
        let task = self.files.edit(id, edits.into_iter().chain([Edit::status(Status::Done)]))?;
        // The user's git hooks may do anything.
        let label = format!("the commit of the task {id}");
        let commit =
            |patch| watched(self.project, &label, || self.committer().commit(&task, patch));
        let commit = patch.map(commit).transpose();
        if commit.is_err() && matches!(self.commit_of(&task), Ok(None)) {
            self.files.write(id, &before)?;
        }
        let commit = commit.with_context(|| format!("cannot commit {id}"))?;
        self.let_go(&task)?;
        Ok((task, commit))
    }

    /// The commit that holds the task's file as it is now, if there is one.
    pub(crate) fn commit_of(&self, task: &Task) -> Result<Option<Commit>> {
        self.committer().committed(task)
    }

    /// End the task's claim, and whatever waited for a person on its account.
    pub(crate) fn let_go(&self, task: &Task) -> Result<()> {
        handover::settle(self.project, &task.handover_key())?;
        self.claims.end(task)
    }

    fn committer(&self) -> Committer<'_> {
        Committer { project: self.project, files: self.files }
    }
}

fn ensure_proven(gate: &Gate, task: &Task) -> Result<()> {
    let id = &task.id;
    if task.status == Status::Dropped {
        return task.ensure_open();
    }
    task.ensure_verifier()?;
    if task.red.is_none() {
        bail!("{id} is not done: it was never red. Before the work, run `tenter task red {id}`");
    }
    if task.proof.is_none() {
        bail!("{id} is not done: it has no proof. Run `tenter task prove {id}`");
    }
    ensure!(
        task.is_proven_for(&gate.tree.fingerprint_now()?),
        "{id} is not done: its proof is stale, as files or the verifier have changed. \
         Run `tenter task prove {id}`"
    );
    Ok(())
}
