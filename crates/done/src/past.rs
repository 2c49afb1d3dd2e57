//! The runs on record that bear on one check, as seen from where the work began.

use anyhow::Result;
use config::{Check, CheckKind};
use effects::generated::is_tool_metadata;
use runners::{Entry, Origin, RecordedRun, RunLog};
use timeline::{Snapshot, Tree};

use crate::start::Start;

/// A point in the work: a run comes before it by its number, or by having run on its tree.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub last_run: u64,
    /// The fingerprint of its tree, and of those that count as the same.
    pub trees: Vec<String>,
    pub files: Option<Snapshot>,
}

pub struct Past {
    pub start: Moment,
    /// Where earlier work began that is still unverified.
    pub unverified_since: Option<Moment>,
    check: Check,
    log: RunLog,
    /// The runs in the project, newest first.
    entries: Vec<Entry>,
}

impl Moment {
    /// The first run of a project's tests may leave a lock file behind, and is still a run on the
    /// starting tree.
    pub fn of(start: &Start, tree: &Tree, now: &Snapshot) -> Result<Self> {
        let by_clock = || start.time.as_microsecond().try_into().unwrap_or(0);
        let last_run = start.last_run.unwrap_or_else(by_clock);
        let Some(then) = tree.kept(&start.snapshot)? else {
            return Ok(Self { last_run, ..Self::default() });
        };
        let mut generated = tree.changes(&then, now)?;
        generated.retain(|change| change.before.is_none() && is_tool_metadata(&change.path));
        let with_generated = then.clone().with(&generated);
        let trees = vec![tree.fingerprint(&then)?, tree.fingerprint(&with_generated)?];
        Ok(Self { last_run, trees, files: Some(then) })
    }

    fn has(&self, tree: &Option<String>) -> bool {
        tree.as_ref().is_some_and(|tree| self.trees.contains(tree))
    }
}

impl Past {
    pub fn of(
        check: &Check,
        log: &RunLog,
        start: Moment,
        unverified_since: Option<Moment>,
    ) -> Self {
        let check = check.clone();
        let log = log.clone();
        let mut past = Self { start, unverified_since, check, log, entries: Vec::new() };
        past.catch_up();
        past
    }

    /// Takes in the runs that have been added since.
    pub fn catch_up(&mut self) {
        let id = runners::check_id(&self.check);
        let known = self.entries.first().map_or(0, |entry| entry.number);
        let mut added = self.log.entries();
        added.retain(|entry| {
            let bears_on_check = match &entry.check {
                Some(check) => *check == id && entry.by != Origin::Copy,
                None => entry.by == Origin::Agent && self.check.kind == CheckKind::Test,
            };
            bears_on_check && entry.number > known
        });
        self.entries.splice(..0, added);
    }

    /// The gate's own runs of this command, newest first.
    pub fn runs_of<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a RecordedRun> {
        self.read(|entry| entry.by == Origin::Gate).filter(|run| run.is_of_command(command))
    }

    /// Whether the last run of this command before the work failed.
    pub fn has_failed_before(&self, command: &str) -> bool {
        let mut before = self.at_start().chain(self.earlier_than(&self.start));
        before.find(|run| run.is_of_command(command)).is_some_and(|run| !run.passed())
    }

    /// Where all work that is unverified began.
    pub fn before_unverified(&self) -> &Moment {
        self.unverified_since.as_ref().unwrap_or(&self.start)
    }

    /// The last run of this command before all work that is unverified.
    pub fn last_before_unverified(&self, command: &str) -> Option<&RecordedRun> {
        let moment = self.before_unverified();
        self.on(moment).chain(self.earlier_than(moment)).find(|run| run.is_of_command(command))
    }

    /// The runs on the very tree that the work started from, newest first.
    pub fn at_start(&self) -> impl Iterator<Item = &RecordedRun> {
        self.on(&self.start)
    }

    /// The runs on the trees that the work went through, newest first.
    pub fn since_start(&self) -> impl Iterator<Item = &RecordedRun> {
        self.read(|entry| entry.number > self.start.last_run && !self.start.has(&entry.tree))
    }

    pub fn on_tree<'a>(&'a self, tree: &'a str) -> impl Iterator<Item = &'a RecordedRun> {
        self.read(move |entry| entry.tree.as_deref() == Some(tree))
    }

    /// An agent's run holds for the tree that it ended on, and the gate's for the one it began on.
    pub fn on<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = &'a RecordedRun> {
        self.read(|entry| moment.has(&entry.tree))
    }

    /// The runs on other trees, from before `moment`.
    pub fn earlier_than<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = &'a RecordedRun> {
        self.read(|entry| entry.number <= moment.last_run && !moment.has(&entry.tree))
    }

    /// The runs on other trees from after `earlier`, up to the start.
    pub fn between<'a>(&'a self, earlier: &'a Moment) -> impl Iterator<Item = &'a RecordedRun> {
        let is_after =
            |run: &&RecordedRun| run.number > earlier.last_run && !earlier.has(&run.tree);
        self.earlier_than(&self.start).filter(is_after)
    }

    fn read(&self, wanted: impl Fn(&Entry) -> bool) -> impl Iterator<Item = &RecordedRun> {
        self.entries.iter().filter(move |entry| wanted(entry)).filter_map(Entry::run)
    }
}
