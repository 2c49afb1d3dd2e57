//! What a job's work did to the tree: entered in the ledger, held against its scope, and if need be rolled back.

use std::collections::BTreeMap;

use anyhow::Result;
use config::roles::Edit;
use state::time;
use state::time::Timestamp;
use timeline::{Change, Texts, activity};

use super::Run;
use super::record::{Begun, Job};
use crate::agent::Transcript;
use crate::authorship::{self, Author};
use crate::diff::Diff;
use crate::healing::{Class, Failure};
use crate::ledger::kept;
use crate::routine::Step;

impl Run {
    /// If any change is out of the step's scope, all are rolled back.
    pub(super) fn judge_writes(
        &mut self,
        step: &Step,
        job: &mut Job,
        begun: &Begun,
        heard: &Transcript,
    ) -> Result<Option<Failure>> {
        self.seen.take();
        let after = self.look()?.1.clone();
        let changes = self.tree.changes(&kept(&self.tree, &begun.before)?, &after)?;
        let mut calls = Vec::from_iter(
            (step.command.is_some() || heard.used_mcp())
                .then(|| activity::Activity::opaque(begun.time)),
        );
        if step.agent.is_some() {
            let of_the_run = self.activity()?.with_ends(begun.time)?;
            calls.extend(
                of_the_run.into_iter().filter(|call| call.agent.starts_with(&heard.session)),
            );
        }
        let (mut diff, mut authors, mut outside) = (Diff::default(), BTreeMap::new(), Vec::new());
        for (change, texts) in changes.iter().zip(self.tree.texts(&changes)?) {
            let is_foreseen = || {
                step.generates.matches(&change.path)
                    || authorship::is_dictated(change, &texts, &heard.typed)
            };
            let author = authorship::author(&self.tree, change, begun.time, &calls, is_foreseen());
            let is_by_product = author == Author::Tool
                || author == Author::Unknown && authorship::is_harmless(change);
            // What a step that only reads leaves behind is not the run's work.
            if author == Author::Person || is_by_product && !self.may_write(step) {
                continue;
            }
            if !is_by_product && !self.is_in_scope(step, change, &texts) {
                outside.push(&change.path);
            }
            authors.insert(change.path.clone(), author);
            diff.add(change, texts);
        }
        self.folder.folder(&begun.folder).write("diff.patch", diff.unified)?;
        let (mark, is_proven) = (
            self.record.ledger.mark(),
            outside.iter().any(|&path| authors[path] != Author::Unknown),
        );
        self.record.ledger.add(begun.before.clone(), self.tree.keep(&after)?, authors);
        let (files, scope) = (text::listing(&outside, 10), self.scope_in_words(step));
        let overreach = (!outside.is_empty()).then(|| match is_proven {
            true => format!("It changed {files}, but may write {scope}."),
            false => format!("{files} changed while its commands ran, and it may write {scope}."),
        });
        if let Some(fact) = &overreach
            && let Err(unsure) = self.roll_back(mark, job)
        {
            self.record.failures.push(format!("`{}`: {fact}", job.label()));
            // The doubtful files are now the person's to see to. The rest must not outlast the stop.
            return self.roll_back(mark, job).and(Err(unsure));
        }
        job.product.changed = self.changed_since(job.mark.unwrap_or(mark))?;
        Ok(overreach
            .map(|fact| Failure::new(Class::Scope, format!("{fact} That try was rolled back."))))
    }

    fn is_in_scope(&self, step: &Step, change: &Change, texts: &Texts) -> bool {
        let (path, before) = (change.path.as_str(), texts.before.as_deref().unwrap_or_default());
        let after = texts.after.as_deref().or(change.after.is_none().then_some(""));
        let edit = Edit { path, is_test: self.config.is_test(path), before, after };
        self.role(step).may_write(edit)
            && step.writes.as_ref().is_none_or(|scope| scope.covers(edit))
    }

    /// Returns whether anything was taken back.
    pub(super) fn roll_back(&mut self, mark: usize, job: &Job) -> Result<bool> {
        let label = format!("the rollback at `{}` of {}", job.label(), self.id);
        let began = time::now();
        self.seen.take();
        let saved = self.record.ledger.roll_back(&self.tree, mark, &label)?;
        let takes_good_work = mark < self.record.good;
        if let Some(saved) = &saved {
            let files = text::listing(&Vec::from_iter(saved.paths()), 5);
            self.record
                .failures
                .push(format!("Rolled back {files}; `tenter undo {}` brings that back.", saved.id));
            self.note_own_writes(began)?;
        }
        // The gate must not miss the tests of the abandoned work.
        self.record.baseline =
            self.record.baseline.map(|then| if takes_good_work { time::now() } else { then });
        self.record.good = self.record.good.min(mark);
        Ok(saved.is_some())
    }

    pub(super) fn changed_since(&self, mark: usize) -> Result<Vec<String>> {
        Ok(self
            .record
            .ledger
            .since(&self.tree, mark)?
            .changes
            .into_iter()
            .map(|change| change.path)
            .collect())
    }

    fn activity(&self) -> Result<activity::Record> {
        activity::Record::of_run(&self.folder.path(""), &self.project.notices)
    }

    /// So that the guards do not take them for the person's, nor the gate rely on what it saw before them.
    pub(super) fn note_own_writes(&mut self, since: Timestamp) -> Result<()> {
        self.record.unsettled = true;
        self.activity()?.add_own(since)
    }
}
