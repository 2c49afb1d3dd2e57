//! The way to `done`: red, proof, and the commit. Each step goes on record at once.

use anyhow::{Context, Result, bail, ensure};
use config::{Globs, Usage};
use done::{Gate, Start};
use serde::{Deserialize, Serialize};
use state::time::DAY;
use state::{State, log, time};
use text::redact;

use crate::board::Edit;
use crate::commit::Commit;
use crate::patch::Patch;
use crate::pins::Verifier;
use crate::proof::{self, Baseline, NotRed, Proven, Unproven};
use crate::task::{Override, Red};
use crate::{Board, Status, Task};

const BEGUN: &str = "begun.json";

/// Where the work on a task began in this working tree.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Begun {
    /// At the claim, or else at the first red: what changes after this is the task's own.
    pub start: Option<Start>,
    pub baseline: Option<Baseline>,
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

impl Board {
    /// Note the tree as a claim finds it, unless the work is under way already.
    pub fn begin(&self, task: &Task) -> Result<()> {
        self.note_session(&task.id)?;
        if task.red.is_some() && self.begun(&task.id)?.start.is_some() {
            return Ok(());
        }
        let start = Some(Gate::open(&self.project)?.start()?);
        self.scratch(&task.id).write_json(BEGUN, &Begun { start, baseline: None })
    }

    /// Run the verifier before the work. `again` lets a new red replace one whose pinned files have changed.
    pub fn red(&self, task: &Task, by: &str, again: bool) -> Result<Result<Task, NotRed>> {
        self.refuse_unless_open(task)?;
        self.note_session(&task.id)?;
        let gate = Gate::open(&self.project)?;
        let red = match proof::try_red(&gate, task)? {
            Ok(red) => red,
            Err(not_red) => return Ok(Err(not_red)),
        };
        let note = task.red.as_ref().map_or(Ok(None), |old| repinning(&gate, task, old, again))?;
        // A second red in the middle of the work must not turn what the work broke into an old failure.
        let under_way = task.red.is_some() || self.claims()?.contains_key(&task.id);
        let begun = if under_way { self.begun(&task.id)? } else { Begun::default() };
        let baseline = begun.baseline.filter(|_| task.red.is_some() && note.is_none());
        let baseline = baseline.map_or_else(|| Baseline::take(&gate), Ok)?;
        let start = begun.start.or(Some(baseline.start.clone()));
        self.scratch(&task.id).write_json(BEGUN, &Begun { start, baseline: Some(baseline) })?;
        self.record_red(&task.id, &red, note.map(|note| Edit::Note(by.into(), note))).map(Ok)
    }

    /// Run the verifier and the gate. A failure takes an earlier proof off the record.
    pub fn prove(&self, task: &Task) -> Result<Result<Proven, Unproven>> {
        ensure!(task.status != Status::Dropped, "{} is dropped", task.id);
        self.note_session(&task.id)?;
        let gate = Gate::open(&self.project)?;
        let is_kept = |baseline: &Baseline| {
            gate.tree.kept(&baseline.start.snapshot).is_ok_and(|it| it.is_some())
        };
        let baseline = match self.begun(&task.id)?.baseline.filter(is_kept) {
            Some(baseline) => baseline,
            // It was red in another clone, or weeks ago.
            None => Baseline {
                start: gate.start_from(&gate.tree.snapshot()?.committed())?,
                failing: Vec::new(),
            },
        };
        self.record_proof(task, proof::try_proof(&gate, task, &baseline)?)
    }

    pub fn done(&self, task: &Task, closing: &Closing) -> Result<Closed> {
        let (gate, id) = (Gate::open(&self.project)?, &task.id);
        if task.status == Status::Done {
            let commit = if closing.commit { self.committed(task)? } else { None };
            if commit.is_some() || !closing.commit {
                return self.let_go(task).map(|()| Closed {
                    task: task.clone(),
                    commit,
                    left: Vec::new(),
                });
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
            self.refuse_unless_proven(&gate, task)?;
            edits.push(Edit::clear("override"));
        }
        let patch =
            closing.commit.then(|| self.own_patch(&gate, task, &closing.paths)).transpose()?;
        let (task, commit) = self.close(id, edits, patch.as_ref())?;
        if let Some(Override { by, reason, .. }) = &task.overridden {
            let message = format!("{by} closed {} without proof: {reason}", task.label());
            log::Entry::new("task", log::Kind::Override, &message).record(&self.project.state);
        }
        let now = gate.tree.snapshot()?;
        let left =
            if closing.commit { gate.tree.changes(&now.committed(), &now)? } else { Vec::new() };
        Ok(Closed { task, commit, left: left.into_iter().map(|change| change.path).collect() })
    }

    /// Mark it done and commit `patch` with it. If there is no commit after all, the file is put back.
    pub(crate) fn close(
        &self,
        id: &str,
        edits: Vec<Edit>,
        patch: Option<&Patch>,
    ) -> Result<(Task, Option<Commit>)> {
        let _lock = self.project.state.lock("commit")?;
        let before = text::read(&self.path(id))?.unwrap_or_default();
        let task = self.edit(id, edits.into_iter().chain([Edit::status(Status::Done)]))?;
        let commit = patch.map(|patch| self.commit(&task, patch)).transpose();
        if commit.is_err() && matches!(self.committed(&task), Ok(None)) {
            self.write(id, &before)?;
        }
        let commit = commit.with_context(|| format!("cannot commit {id}"))?;
        self.let_go(&task).map(|()| (task, commit))
    }

    pub(crate) fn record_red(&self, id: &str, red: &Red, note: Option<Edit>) -> Result<Task> {
        self.edit(id, [Edit::record("red", red)?, Edit::clear("proof")].into_iter().chain(note))
    }

    pub(crate) fn record_proof(
        &self,
        task: &Task,
        tried: Result<Proven, Unproven>,
    ) -> Result<Result<Proven, Unproven>> {
        match &tried {
            Ok(proven) => drop(self.edit(&task.id, [Edit::record("proof", &proven.proof)?])?),
            Err(_) if task.status == Status::Done || task.proof.is_none() => {}
            Err(_) => drop(self.edit(&task.id, [Edit::clear("proof")])?),
        }
        Ok(tried)
    }

    /// A task's own folder in `.agent-workspace/`, for what holds for one attempt and must not travel.
    pub(crate) fn scratch(&self, id: &str) -> State {
        let all = self.project.state.folder("tasks");
        let own = all.folder(&text::file_name(id));
        if !own.path("").exists() {
            all.prune(14 * DAY, 2_000);
        }
        own
    }

    pub(crate) fn begun(&self, id: &str) -> Result<Begun> {
        Ok(self.scratch(id).read_json(BEGUN)?.unwrap_or_default())
    }

    fn refuse_unless_open(&self, Task { id, status, .. }: &Task) -> Result<()> {
        ensure!(*status == Status::Open, "{id} is {status}; `tenter task reopen {id}` comes first");
        Ok(())
    }

    fn refuse_unless_proven(&self, gate: &Gate, task: &Task) -> Result<()> {
        let id = &task.id;
        match (&task.red, &task.proof) {
            _ if task.status == Status::Dropped => self.refuse_unless_open(task),
            (None, _) => bail!(
                "{id} is not done: it was never red. Before the work, run `tenter task red {id}`"
            ),
            (_, None) => bail!("{id} is not done: it has no proof. Run `tenter task prove {id}`"),
            _ if task.is_proven_for(&gate.tree.fingerprint_now()?) => Ok(()),
            _ => bail!(
                "{id} is not done: its proof is stale, as files or the verifier have changed. Run `tenter task prove {id}`"
            ),
        }
    }
}

/// The note that a second red leaves, if it pins something else than the first.
pub fn repinning(gate: &Gate, task: &Task, old: &Red, again: bool) -> Result<Option<String>> {
    if old.verify != task.verify {
        return Ok(Some(format!("red again; the verifier was: {}", old.verify)));
    }
    let changed = text::listing(&Verifier::read(gate, task).loosened(old), 5);
    let advice = "Put it back. If the test was wrong, a person can pin it anew with `--again`";
    ensure!(again || changed.is_empty(), "{changed} changed since the first red. {advice}");
    Ok((!changed.is_empty()).then(|| format!("red again, after changes to {changed}")))
}
