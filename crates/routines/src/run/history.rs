//! What a run has done to the tree, and taking it back. The rest of a run knows the ledger and
//! authorship only through [`History`].

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clients::claude::headless::Transcript;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{self, Timestamp};
use timeline::{Actor, Call, Change, Purpose, Snapshot, Tree};

use super::brief::Brief;
use super::folder::RunFolder;
use super::job::{Begun, Job};
use super::results::Logbook;
use crate::authorship::{self, Author};
use crate::diff::Diff;
use crate::healing::{Class, Failure};
use crate::ledger::{Ledger, kept};
use crate::routine::Step;

/// The tree, with the last look at it. A look is a `git status`, so it is used again until
/// something runs that may change the tree.
pub struct WatchedTree {
    tree: Tree,
    seen: OnceCell<(Timestamp, Snapshot)>,
}

impl WatchedTree {
    pub fn open(project: &Project) -> Result<Self> {
        Ok(Self { tree: Tree::open(&project.root, &project.notices)?, seen: OnceCell::new() })
    }

    fn look(&self) -> Result<&(Timestamp, Snapshot)> {
        if let Some(seen) = self.seen.get() {
            return Ok(seen);
        }
        let seen = (time::now(), self.tree.snapshot()?);
        Ok(self.seen.get_or_init(|| seen))
    }

    /// When the tree was looked at, and the id of a kept snapshot of it.
    fn keep(&self) -> Result<(Timestamp, String)> {
        let (time, snapshot) = self.look()?;
        Ok((*time, self.tree.keep(snapshot)?))
    }

    fn changes_from(&self, snapshot: &Snapshot) -> Result<Vec<Change>> {
        self.tree.changes(snapshot, &self.look()?.1)
    }
}

/// The stored side of a [`History`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    pub started: Timestamp,
    /// The id of the kept snapshot of the starting tree.
    start: String,
    /// The commit that `diff` is measured from, if the routine has a `base`.
    pub base: Option<String>,
    /// Set once the checks have run on the starting tree: when the work that still stands began.
    baseline: Option<Timestamp>,
    /// Whether something that git cannot see may have changed since the checks last ran.
    pub unsettled: bool,
    ledger: Ledger,
    /// The mark when each step began.
    marks: BTreeMap<String, usize>,
    /// The mark at the last good tree.
    good: usize,
}

impl Past {
    /// For a run that starts now.
    pub fn begin(tree: &WatchedTree, base: Option<String>) -> Result<Self> {
        Ok(Self { started: time::now(), start: tree.keep()?.1, base, ..Self::default() })
    }
}

/// The files that a run has changed, by how surely they are its own.
pub struct Footprint {
    pub written: Vec<String>,
    pub unsure: Vec<String>,
    pub shared: Vec<String>,
}

/// A *mark* is a moment in the history, to which it can be rolled back.
pub struct History {
    watched: WatchedTree,
    past: Past,
    run_id: String,
    run_folder: State,
}

impl History {
    pub fn new(watched: WatchedTree, past: Past, folder: &RunFolder) -> Self {
        Self { watched, past, run_id: folder.id.clone(), run_folder: folder.files.clone() }
    }

    pub fn past(&self) -> &Past {
        &self.past
    }

    pub fn tree(&self) -> &Tree {
        &self.watched.tree
    }

    pub fn mark(&self) -> usize {
        self.past.ledger.mark()
    }

    pub fn begin_step(&mut self, step: &str) {
        self.past.marks.insert(step.into(), self.mark());
    }

    pub fn mark_before(&self, step: &str) -> usize {
        self.past.marks.get(step).copied().unwrap_or(0)
    }

    pub fn last_good(&self) -> usize {
        self.past.good
    }

    pub fn take_as_good(&mut self) {
        self.past.good = self.mark();
    }

    /// Where the gate should take the work to have begun.
    pub fn start(&self) -> done::Start {
        let time = self.past.baseline.unwrap_or(self.past.started);
        done::Start { snapshot: self.past.start.clone(), time }
    }

    pub fn note_all_checks_ran(&mut self) {
        self.past.unsettled = false;
        if self.past.baseline.is_none() && self.mark() == 0 {
            self.past.baseline = Some(time::now());
        }
    }

    /// The tree may change, or may have.
    pub fn look_again(&mut self) {
        self.watched.seen.take();
    }

    /// Keeps the tree as it is before the work whose files go into `folder`.
    pub fn begin_work(&self, folder: String) -> Result<Begun> {
        let (time, before) = self.watched.keep()?;
        Ok(Begun { folder, time, before })
    }

    /// Every file of the project.
    pub fn files(&self) -> Result<Vec<String>> {
        let mut paths = paths(self.watched.changes_from(&Snapshot::empty())?);
        paths.retain(|path| !path.starts_with("../"));
        Ok(paths)
    }

    /// The files that this run had a hand in.
    pub fn touched(&self) -> BTreeSet<&str> {
        self.past.ledger.paths(0, |_| true)
    }

    /// The files that the calls since `mark` named, and so surely wrote.
    pub fn named_since(&self, mark: usize) -> BTreeSet<&str> {
        self.past.ledger.paths(mark, |by| !matches!(by, Author::Tool | Author::Unknown))
    }

    /// Those of `touched` that differ from the starting tree.
    pub fn changed(&self) -> Result<Vec<String>> {
        self.own_changes().map(paths)
    }

    pub fn changed_since(&self, mark: usize) -> Result<Vec<String>> {
        Ok(paths(self.past.ledger.since(self.tree(), mark)?.changes))
    }

    /// From the routine's `base`, or else of the run's own changes.
    pub fn diff(&self) -> Result<Diff> {
        let changes = match &self.past.base {
            Some(commit) => self.watched.changes_from(&Snapshot::of_commit(commit))?,
            None => self.own_changes()?,
        };
        Diff::of(self.tree(), &changes)
    }

    pub fn diff_since(&self, mark: usize) -> Result<Diff> {
        Diff::of(self.tree(), &self.past.ledger.since(self.tree(), mark)?.changes)
    }

    pub fn footprint(&self) -> Result<Footprint> {
        let sure = self.past.ledger.paths(0, |author| author != Author::Unknown);
        let (written, unsure) =
            self.changed()?.into_iter().partition(|path| sure.contains(path.as_str()));
        let shared = Vec::from_iter(self.past.ledger.standing(self.tree(), 0)?.shared);
        Ok(Footprint { written, unsure, shared })
    }

    fn own_changes(&self) -> Result<Vec<Change>> {
        let touched = self.touched();
        if touched.is_empty() {
            return Ok(Vec::new());
        }
        let mut changes = self.watched.changes_from(&kept(self.tree(), &self.past.start)?)?;
        changes.retain(|change| touched.contains(change.path.as_str()));
        Ok(changes)
    }

    /// Enters what a job's work changed. If any of it is out of the step's scope, all of it is
    /// rolled back.
    pub fn end_work(
        &mut self,
        brief: &Brief,
        step: &Step,
        job: &mut Job,
        begun: &Begun,
        heard: &Transcript,
        logbook: &mut Logbook,
    ) -> Result<Option<Failure>> {
        let mark = self.mark();
        let overreach = self.enter_writes(brief, step, begun, heard)?;
        if let Some(fact) = &overreach
            && let Err(unsure) = self.roll_back(mark, job, logbook)
        {
            logbook.failures.push(format!("`{}`: {fact}", job.label()));
            // The doubtful files are now the person's to see to. The rest must not outlast the
            // stop.
            return self.roll_back(mark, job, logbook).and(Err(unsure));
        }
        job.product.changed = self.changed_since(job.mark.unwrap_or(mark))?;
        Ok(overreach
            .map(|fact| Failure::new(Class::Scope, format!("{fact} That try was rolled back."))))
    }

    /// Returns what was out of scope, in words.
    fn enter_writes(
        &mut self,
        brief: &Brief,
        step: &Step,
        begun: &Begun,
        heard: &Transcript,
    ) -> Result<Option<String>> {
        self.look_again();
        let tree = &self.watched.tree;
        let changes = self.watched.changes_from(&kept(tree, &begun.before)?)?;
        let history = tree.history(begun.time)?;
        let run = self.actor();
        let mut diff = Diff::default();
        let mut authors = BTreeMap::new();
        let mut outside = Vec::new();
        for (change, texts) in changes.iter().zip(tree.texts(&changes)?) {
            let is_foreseen = step.generates.matches(&change.path)
                || authorship::is_dictated(change, &texts, &heard.typed);
            let author = authorship::author(
                change,
                history.authors(&change.name(), |call| {
                    call.by.works_with(&run)
                        && (step.command.is_some() || call.by.session == heard.session)
                }),
                is_foreseen,
            );
            let is_by_product = author == Author::Tool
                || author == Author::Unknown && authorship::is_harmless(change);
            // What a step that only reads leaves behind is not the run's work.
            if author == Author::Person || is_by_product && !brief.may_write(step) {
                continue;
            }
            if !is_by_product && !brief.is_in_scope(step, change, &texts) {
                outside.push(&change.path);
            }
            authors.insert(change.path.clone(), author);
            diff.add(change, texts);
        }
        self.run_folder.folder(&begun.folder).write("diff.patch", diff.unified)?;
        let is_proven = outside.iter().any(|&path| authors[path] != Author::Unknown);
        self.past.ledger.add(begun.before.clone(), self.watched.keep()?.1, authors);
        if outside.is_empty() {
            return Ok(None);
        }
        let files = text::listing(&outside, 10);
        let scope = brief.scope_in_words(step);
        Ok(Some(if is_proven {
            format!("It changed {files}, but may write {scope}.")
        } else {
            format!("{files} changed while its commands ran, and it may write {scope}.")
        }))
    }

    /// Returns whether anything was taken back.
    pub fn roll_back(&mut self, mark: usize, job: &Job, logbook: &mut Logbook) -> Result<bool> {
        let label = format!("the rollback at `{}` of {}", job.label(), self.run_id);

        self.look_again();
        let saved = self.past.ledger.roll_back(
            &self.watched.tree,
            mark,
            &label,
            Actor::run(&self.run_folder.path("")),
        )?;
        if let Some(saved) = &saved {
            let files = text::listing(&saved.paths, 5);
            let told = format!("Rolled back {files}; `tenter undo {}` brings that back.", saved.id);
            logbook.failures.push(told);
            self.past.unsettled = true;
        }
        // The gate must not miss the tests of the abandoned work.
        if mark < self.past.good {
            self.past.baseline = self.past.baseline.map(|_| time::now());
            self.past.good = mark;
        }
        Ok(saved.is_some())
    }

    /// What changes from now until `end_command` is put down to the step's command.
    pub fn begin_command(&self, label: &str) -> Call {
        let call = Call::own(label, Purpose::Step, self.actor());
        self.tree().notices().on_error(self.tree().open_call(&call, &timeline::Reach::anywhere()));
        call
    }

    /// The gate must not rely on what it saw before the command.
    pub fn end_command(&mut self, call: &Call) {
        self.past.unsettled = true;
        self.tree().notices().on_error(self.tree().close_call(call));
    }

    fn actor(&self) -> Actor {
        Actor::run(&self.run_folder.path(""))
    }
}

fn paths(changes: Vec<Change>) -> Vec<String> {
    changes.into_iter().map(|change| change.path).collect()
}
