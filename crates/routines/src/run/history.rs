//! What a run has done to the tree, and taking it back. The rest of a run knows the ledger and
//! authorship only through [`History`].

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use effects::generated::is_tool_metadata;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{self, Timestamp};
use timeline::{Actor, Call, Change, Purpose, Snapshot, Tree};

use super::brief::Brief;
use super::folder::RunFolder;
use super::job::{Begun, Job};
use super::logbook::Logbook;
use super::watched::WatchedTree;
use crate::authorship::{Author, Odds, is_by_product};
use crate::diff::{Diff, is_reformatted};
use crate::healing::{Class, Failure};
use crate::ledger::{Entry, Ledger, Ownership, Written, kept};
use crate::routine::Step;
use crate::stop::{Cause, Stop};

/// The stored side of a [`History`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    pub started: Timestamp,
    /// The id of the kept snapshot of the starting tree.
    start: String,
    /// The files that differed from it already when the run began.
    inherited: BTreeSet<String>,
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
    /// For a run that starts now, and answers for the changes `since` an earlier time if given.
    pub fn begin(
        tree: &WatchedTree,
        base: Option<String>,
        since: Option<done::Start>,
    ) -> Result<Self> {
        let past = Self { started: time::now(), base, ..Self::default() };
        let Some(since) = since else {
            return Ok(Self { start: tree.keep()?.1, ..past });
        };
        let inherited = paths(tree.changes_from(&kept(&tree.tree, &since.snapshot)?)?);
        let inherited = inherited.into_iter().collect();
        Ok(Self { start: since.snapshot, baseline: Some(since.time), inherited, ..past })
    }

    /// So that the guards do not take them for someone's unsaved work.
    pub fn share_inherited(&self, folder: &RunFolder) -> Result<()> {
        if self.inherited.is_empty() {
            return Ok(());
        }
        let lines: String = self.inherited.iter().map(|path| format!("{path}\n")).collect();
        folder.files.write(state::INHERITED_FILE, lines)
    }
}

/// The files that a run has changed, by how surely they are its own.
pub struct Footprint {
    pub written: Vec<String>,
    pub unsure: Vec<String>,
    pub shared: Vec<String>,
}

/// A job's process that has ended.
pub struct Ended<'a> {
    pub begun: &'a Begun,
    /// Its agent's, if it has one.
    pub session: &'a str,
    /// The run was killed meanwhile.
    pub was_killed: bool,
}

impl Ended<'_> {
    fn made(&self, call: &Call, run: &Actor) -> bool {
        call.by.works_with(run) && call.by.session == self.session
    }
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

    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    pub fn tree(&self) -> &Tree {
        &self.watched.tree
    }

    pub fn mark(&self) -> usize {
        self.past.ledger.mark()
    }

    /// Whether there is any work to judge, the run's own or inherited.
    pub fn has_work(&self) -> bool {
        self.mark() > 0 || self.has_inherited()
    }

    pub fn has_inherited(&self) -> bool {
        !self.past.inherited.is_empty()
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
        done::Start::at(self.past.start.clone(), time)
    }

    /// The tree as it is, less what the run has written since `mark`.
    pub fn before(&self, mark: usize, now: &Snapshot) -> Result<Snapshot> {
        let mut changes = self.past.ledger.changes(self.tree(), mark)?;
        changes.iter_mut().for_each(|change| std::mem::swap(&mut change.before, &mut change.after));
        Ok(now.clone().with(&changes))
    }

    pub fn note_all_checks_ran(&mut self) {
        self.past.unsettled = false;
        if self.past.baseline.is_none() && self.mark() == 0 {
            self.past.baseline = Some(time::now());
        }
    }

    /// The tree may change, or may have.
    pub fn look_again(&mut self) {
        self.watched.look_again();
    }

    /// Keeps the tree as it is before the work whose files go into `folder`. A command is a call of
    /// our own, while an agent's hooks put its calls on the timeline.
    pub fn begin_work(&mut self, step: &Step, job: &Job, folder: String) -> Result<Begun> {
        let label = format!("the step `{}` of {}", job.label(), self.run_id);
        let call = step.command.is_some().then(|| Call::own(&label, Purpose::Step, self.actor()));
        if let Some(call) = &call {
            self.watched.begin_call(call)?;
            // The gate must not rely on what it saw before the command.
            self.past.unsettled = true;
        }
        let (time, before) = self.watched.keep()?;
        Ok(Begun { folder, time, before, call })
    }

    /// The work will not start after all, so nothing that changes is its doing.
    pub fn abandon(&self, begun: &Begun) {
        if let Some(call) = &begun.call {
            self.tree().notices().on_error(self.tree().close_call(call));
        }
    }

    /// Every file of the project.
    pub fn files(&self) -> Result<Vec<String>> {
        let mut paths = paths(self.watched.changes_from(&Snapshot::empty())?);
        paths.retain(|path| !path.starts_with("../"));
        Ok(paths)
    }

    /// The files that this run had a hand in, or inherited.
    pub fn touched(&self) -> BTreeSet<&str> {
        let mut paths = self.past.ledger.paths(0, |_| true);
        paths.extend(self.past.inherited.iter().map(String::as_str));
        paths
    }

    /// The files that the calls since `mark` named, and so surely wrote.
    pub fn named_since(&self, mark: usize) -> BTreeSet<&str> {
        self.past.ledger.paths(mark, |by| by.is_sure() && by != Author::Tool)
    }

    /// Those of `touched` that differ from the starting tree.
    pub fn changed(&self) -> Result<Vec<String>> {
        self.own_changes().map(paths)
    }

    pub fn changed_since(&self, mark: usize) -> Result<Vec<String>> {
        Ok(paths(self.changes_since(mark)?))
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
        Diff::of(self.tree(), &self.changes_since(mark)?)
    }

    pub fn changes_since(&self, mark: usize) -> Result<Vec<Change>> {
        self.past.ledger.changes(self.tree(), mark)
    }

    /// What the run's steps did to each of these files, or else what the run inherited in it.
    pub fn changes_to(&self, files: &[String]) -> Result<Vec<Change>> {
        let all = [self.changes_since(0)?, self.own_changes()?].concat();
        let change_to = |file: &String| all.iter().find(|change| change.path == *file).cloned();
        Ok(files.iter().filter_map(change_to).collect())
    }

    /// As it is now. Empty if the file is gone, or is no text.
    pub fn text_of(&self, path: &str) -> Result<String> {
        let mut all = self.watched.changes_from(&Snapshot::empty())?;
        all.retain(|change| change.path == path);
        Ok(self.tree().texts(&all)?.pop().and_then(|texts| texts.after).unwrap_or_default())
    }

    /// Whether it is a test, serves one, or has tests beside its code.
    pub fn holds_tests(&self, brief: &Brief, path: &str) -> bool {
        let source = || text::read(&self.tree().project.join(path)).ok().flatten();
        brief.config.is_test(path)
            || source().is_some_and(|source| !done::tests_in(path, &source).is_empty())
    }

    pub fn footprint(&self) -> Result<Footprint> {
        let ledger = &self.past.ledger;
        let mut sure = ledger.paths(0, Author::is_sure);
        sure.extend(self.past.inherited.iter().map(String::as_str));
        let (written, unsure): (Vec<_>, Vec<_>) =
            self.changed()?.into_iter().partition(|path| sure.contains(path.as_str()));
        let standing = self.standing(0)?;
        let mut shared = paths_of(&standing, |ownership| ownership == Ownership::Shared);
        shared.extend(written.iter().filter(|path| ledger.is_left(path)).cloned());
        Ok(Footprint { written, unsure, shared })
    }

    fn standing(&self, mark: usize) -> Result<Vec<Written>> {
        if mark >= self.mark() {
            return Ok(Vec::new());
        }
        self.past.ledger.standing(self.tree(), mark, self.watched.snapshot()?, &self.actor())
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
        ended: &Ended,
        logbook: &mut Logbook,
    ) -> Result<Option<Failure>> {
        self.look_again();
        match &ended.begun.call {
            Some(call) => self.watched.end_call(call)?,
            // The log must be up to date before it is read.
            None => drop(self.watched.snapshot()?),
        }
        let log = self.tree().history(ended.begun.time)?;
        self.tell_losses(brief, &log, logbook);
        self.put_back_reformatted(brief, step, job, ended, &log, logbook)?;
        let mark = self.mark();
        let overreach = self.enter_writes(brief, step, ended, &log)?;
        if let Some(fact) = &overreach {
            // What is out of scope must not outlast a stop.
            let (files, left) = self.part_for_rollback(mark)?;
            self.take_back(files, mark, job, logbook)?;
            if !left.is_empty() {
                logbook.failures.push(format!("`{}`: {fact}", job.label()));
                return Err(unsure(&left).into());
            }
        }
        job.product.changed = self.changed_since(job.mark.unwrap_or(mark))?;
        Ok(overreach
            .map(|fact| Failure::new(Class::Scope, format!("{fact} That try was rolled back."))))
    }

    /// Nobody reads what a hook says in an agent's session, so its losses are told here too.
    fn tell_losses(&self, brief: &Brief, log: &timeline::History, logbook: &mut Logbook) {
        let run = self.actor();
        let with_losses = log.records().iter().filter(|record| {
            record.files.iter().any(|change| change.lost)
                || record.git.iter().any(|change| change.lost)
        });
        let mut seen = BTreeSet::new();
        for call in with_losses.flat_map(|record| record.cause.calls()) {
            let is_work = call.is_agents() || call.purpose == Purpose::Step;
            if is_work && call.by.works_with(&run) && seen.insert(&call.id) {
                let loss = tracking::loss_during(&brief.project, self.tree(), call);
                loss.into_iter().for_each(|loss| logbook.tell_loss(loss));
            }
        }
    }

    /// A formatter that runs on the whole project is no overreach, and no reason to lose the work.
    fn put_back_reformatted(
        &mut self,
        brief: &Brief,
        step: &Step,
        job: &Job,
        ended: &Ended,
        log: &timeline::History,
        logbook: &mut Logbook,
    ) -> Result<()> {
        if !brief.may_write(step) || ended.was_killed {
            return Ok(());
        }
        let run = self.actor();
        let mut changes = self.watched.changes_from(&kept(self.tree(), &ended.begun.before)?)?;
        changes.retain(|change| {
            let hands = log.authors(&change.name(), |call| ended.made(call, &run));
            Author::of(hands, Odds::Possible) == Some(Author::Probably)
                && !is_by_product(change, hands)
        });
        let texts = self.tree().texts(&changes)?;
        let reformatted = changes.into_iter().zip(texts).filter(|(change, texts)| {
            is_reformatted(texts) && !brief.is_in_scope(step, change, texts)
        });
        let changes: Vec<_> = reformatted.map(|(change, _)| change).collect();
        self.revert(&changes, &paths(changes.clone()), job, logbook)
    }

    /// Returns what was out of scope, in words.
    fn enter_writes(
        &mut self,
        brief: &Brief,
        step: &Step,
        ended: &Ended,
        log: &timeline::History,
    ) -> Result<Option<String>> {
        let Begun { folder, time, before, .. } = ended.begun;
        let tree = &self.watched.tree;
        let changes = self.watched.changes_from(&kept(tree, before)?)?;
        let run = self.actor();
        let mut diff = Diff::default();
        let mut authors = BTreeMap::new();
        let mut outside = Vec::new();
        for (change, texts) in changes.iter().zip(tree.texts(&changes)?) {
            let hands = log.authors(&change.name(), |call| ended.made(call, &run));
            let odds = if step.generates.matches(&change.path) || is_tool_metadata(&change.path) {
                Odds::Expected
            } else if brief.may_write(step) && !ended.was_killed {
                Odds::Possible
            } else {
                Odds::Slight
            };
            let Some(author) = Author::of(hands, odds) else { continue };
            if !is_by_product(change, hands) {
                if !brief.is_in_scope(step, change, &texts) {
                    outside.push(&change.path);
                }
            } else if !brief.may_write(step) {
                // What a step that only reads leaves behind is not the run's work.
                continue;
            }
            authors.insert(change.path.clone(), author);
            diff.add(change, texts);
        }
        self.run_folder.folder(folder).write("diff.patch", diff.patch)?;
        let is_proven = outside.iter().any(|&path| authors[path].is_sure());
        self.past.ledger.add(Entry {
            time: *time,
            before: before.clone(),
            after: self.watched.keep()?.1,
            authors,
            left: BTreeSet::new(),
        });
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

    /// All or nothing. Returns whether anything was taken back.
    pub fn roll_back(&mut self, mark: usize, job: &Job, logbook: &mut Logbook) -> Result<bool> {
        self.look_again();
        let (files, left) = self.part_for_rollback(mark)?;
        ensure!(left.is_empty(), unsure(&left));
        let has_any = !files.is_empty();
        self.take_back(files, mark, job, logbook)?;
        Ok(has_any)
    }

    /// Runs a command that follows a rollback. An installer may rewrite the lock files that were
    /// just put back, so those are put back again.
    pub fn keeping_lock_files<T>(
        &mut self,
        job: &Job,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let label = format!("`after_undo` at `{}` of {}", job.label(), self.run_id);
        let call = Call::own(&label, Purpose::Step, self.actor());
        self.watched.begin_call(&call)?;
        self.past.unsettled = true;
        let before = self.watched.snapshot()?.clone();
        let ran = run();
        self.watched.end_call(&call)?;
        let mut rewritten = self.watched.changes_from(&before)?;
        rewritten.retain(|change| is_tool_metadata(&change.path));
        if !rewritten.is_empty() {
            self.look_again();
            self.tree().revert(&label, self.actor(), &rewritten)?;
        }
        ran
    }

    /// The files that may be taken back, and the paths that are the person's to see to from now on.
    fn part_for_rollback(&mut self, mark: usize) -> Result<(Vec<Written>, Vec<String>)> {
        let mut files = self.standing(mark)?;
        let left = paths_of(&files, |ownership| ownership > Ownership::ProbablyOurs);
        files.retain(|file| !left.contains(&file.change.path));
        self.past.ledger.leave(&left);
        Ok((files, left))
    }

    fn take_back(
        &mut self,
        files: Vec<Written>,
        mark: usize,
        job: &Job,
        logbook: &mut Logbook,
    ) -> Result<()> {
        let probable = paths_of(&files, |ownership| ownership == Ownership::ProbablyOurs);
        let changes: Vec<_> = files.into_iter().map(|file| file.change).collect();
        self.revert(&changes, &probable, job, logbook)?;
        self.past.ledger.truncate(mark);
        // The gate must not miss the tests of the abandoned work.
        if mark < self.past.good {
            self.past.baseline = self.past.baseline.map(|_| time::now());
            self.past.good = mark;
        }
        Ok(())
    }

    /// The person is told of the files whose changes are only `probable` to be the run's.
    fn revert(
        &mut self,
        changes: &[Change],
        probable: &[String],
        job: &Job,
        logbook: &mut Logbook,
    ) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        self.look_again();
        self.past.unsettled = true;
        let label = format!("the rollback at `{}` of {}", job.label(), self.run_id);
        let saved = self.tree().revert(&label, self.actor(), changes)?;
        let files = text::listing(&saved.paths, 5);
        let undo = format!("`tenter undo {}`", saved.id);
        logbook.failures.push(format!("Rolled back {files}; {undo} brings that back."));
        if !probable.is_empty() {
            let told = format!(
                "The rollback at `{}` took back changes to {} that were made while a command \
                     ran. If an edit of yours was among them, {undo} brings them back.",
                job.label(),
                text::listing(probable, 10)
            );
            logbook.tell_loss(told);
        }
        Ok(())
    }

    fn actor(&self) -> Actor {
        Actor::run(&self.run_folder.path(""))
    }
}

fn unsure(left: &[String]) -> Stop {
    let files = text::listing(left, 10);
    Cause::Unsure.because(format!(
        "A rollback is due, but {files} may hold edits of yours, and is left as it is."
    ))
}

fn paths(changes: Vec<Change>) -> Vec<String> {
    changes.into_iter().map(|change| change.path).collect()
}

fn paths_of(files: &[Written], is_meant: impl Fn(Ownership) -> bool) -> Vec<String> {
    let meant = files.iter().filter(|file| is_meant(file.ownership));
    meant.map(|file| file.change.path.clone()).collect()
}
