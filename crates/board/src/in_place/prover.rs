//! A task's red and its proof. `proof` runs the verifier; this puts each result on record at once.

use anyhow::{Result, ensure};
use done::Gate;
use project::Project;

use crate::claims::Claims;
use crate::files::{Edit, TaskFiles};
use crate::proof::{self, Baseline, NotRed, Proven, Unproven, repinning};
use crate::scratch::{Begun, Scratch};
use crate::task::{Status, Task};

pub struct Prover<'a> {
    pub(crate) project: &'a Project,
    pub(crate) files: &'a TaskFiles,
    pub(crate) claims: &'a Claims,
}

impl Prover<'_> {
    /// Note the tree as a claim finds it, unless the work is under way already.
    pub(crate) fn begin(&self, task: &Task) -> Result<()> {
        let scratch = Scratch::of(self.project, &task.id);
        scratch.note_session()?;
        let gate = Gate::open(self.project)?;
        if task.red.is_some() && scratch.begun(&gate.tree)?.start.is_some() {
            return Ok(());
        }
        scratch.set_begun(&gate.tree, &Begun::at(gate.start()?, &gate.tree)?)
    }

    /// Run the verifier before the work. `again` lets a new red replace one whose pinned files have
    /// changed.
    pub fn red(&self, task: &Task, by: &str, again: bool) -> Result<Result<Task, NotRed>> {
        task.ensure_open()?;
        task.ensure_verifier()?;
        let scratch = Scratch::of(self.project, &task.id);
        scratch.note_session()?;
        let gate = Gate::open(self.project)?;
        let red = match proof::try_red(&gate, task)? {
            Ok(red) => red,
            Err(not_red) => return Ok(Err(not_red)),
        };
        let note = task.red.as_ref().map_or(Ok(None), |old| repinning(&gate, task, old, again))?;
        let under_way = task.red.is_some() || self.claims.standing()?.contains_key(&task.id);
        let mut begun = if under_way { scratch.begun(&gate.tree)? } else { Begun::default() };
        let baseline = match begun.baseline.take() {
            // A second red in the middle of the work must not turn what the work broke into an old
            // failure.
            Some(baseline) if task.red.is_some() && note.is_none() => baseline,
            _ => Baseline::take(&gate)?,
        };
        if begun.start.is_none() {
            begun = Begun::at(baseline.start.clone(), &gate.tree)?;
        }
        scratch.set_begun(&gate.tree, &Begun { baseline: Some(baseline), ..begun })?;
        let note = note.map(|note| Edit::Note(by.into(), note));
        self.files.record_red(&task.id, &red, note).map(Ok)
    }

    /// Run the verifier and the gate. A failure takes an earlier proof off the record.
    pub fn prove(&self, task: &Task) -> Result<Result<Proven, Unproven>> {
        ensure!(task.status != Status::Dropped, "{} is dropped", task.id);
        task.ensure_verifier()?;
        let scratch = Scratch::of(self.project, &task.id);
        scratch.note_session()?;
        let gate = Gate::open(self.project)?;
        let baseline = match scratch.begun(&gate.tree)?.baseline {
            Some(baseline) => baseline,
            // It was red in another clone, or weeks ago.
            None => Baseline {
                start: gate.start_from(&gate.tree.snapshot()?.committed())?,
                failing: Vec::new(),
            },
        };
        let tried = proof::try_proof(&gate, task, &baseline, &[])?;
        if let Ok(proven) = &tried {
            self.files.edit(&task.id, [Edit::record("proof", &proven.proof)?])?;
        } else if task.status != Status::Done && task.proof.is_some() {
            self.files.edit(&task.id, [Edit::clear("proof")])?;
        }
        Ok(tried)
    }
}
