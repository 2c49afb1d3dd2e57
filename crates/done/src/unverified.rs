//! Which of the agents' work is unverified: all that they have changed since the baseline.
//!
//! Only a passing verdict or the person moves the baseline past an agent's change. The rest is
//! read from the timeline, so a turn need leave no note, however it ends.

use anyhow::Result;
use project::{Project, gap};
use state::time::{self, Timestamp};
use timeline::{Actor, Baseline, Call, Purpose, Snapshot, Tree};

use crate::open_turn::OpenTurn;
use crate::own::{self, Work};
use crate::start::Start;

/// Changes of agents that no verdict has passed.
pub struct Unverified {
    /// Relative to the project.
    pub files: Vec<String>,
    pub agents: Vec<Actor>,
    /// The tree as it would be without them.
    without: Snapshot,
    since: Timestamp,
    last_run: Option<u64>,
}

/// What has happened in a project since its baseline.
pub struct SinceBaseline<'a> {
    project: &'a Project,
    tree: &'a Tree,
    /// `None` before the project's first turn, or if that could not be noted.
    baseline: Option<Baseline>,
    writers: Vec<Writer>,
    gap: Option<Timestamp>,
}

/// An agent that has changed a file.
struct Writer {
    agent: Actor,
    first_call: Timestamp,
}

impl Unverified {
    /// Where the work began. A failure that came after it is never old.
    pub fn start(&self, tree: &Tree) -> Result<Start> {
        Ok(Start { snapshot: tree.keep(&self.without)?, time: self.since, last_run: self.last_run })
    }
}

impl<'a> SinceBaseline<'a> {
    /// Up to the last look.
    pub fn read(project: &'a Project, tree: &'a Tree) -> Result<Self> {
        let baseline = Baseline::of(tree)?;
        let since = baseline.as_ref().map_or(Timestamp::MIN, |baseline| baseline.time);
        // A routine runs the gate itself. The person works on beside a server from an earlier turn.
        let is_gated = |call: &&Call| {
            let is_agents = !call.by.session.is_empty() && call.purpose != Purpose::Check;
            let is_earlier_server = call.in_background && call.time < since;
            is_agents && call.by.run.is_empty() && !is_earlier_server
        };
        let mut writers = Vec::<Writer>::new();
        for record in tree.history(since)?.records().iter().filter(|record| own::is_work(record)) {
            for call in record.cause.calls().iter().filter(is_gated) {
                if writers.iter().all(|known| known.agent != call.by) {
                    writers.push(Writer { agent: call.by.clone(), first_call: call.time });
                }
            }
        }
        let now = time::now();
        let clock_was_set_back = since > now;
        let gap = gap::since(project).or(clock_was_set_back.then_some(now));
        Ok(Self { project, tree, baseline, writers, gap })
    }

    pub fn agents(&self) -> impl Iterator<Item = &Actor> {
        self.writers.iter().map(|writer| &writer.agent)
    }

    /// All that is unverified in `files`.
    pub fn unverified(&self, files: &Snapshot) -> Result<Option<Unverified>> {
        self.work_of(self.agents().cloned().collect(), files)
    }

    /// What had been left unverified when `by` began at `start`. Work that another agent is still
    /// in the middle of was not left: its own stop will judge it.
    pub fn left_before(&self, start: &Start, by: &Actor) -> Result<Option<Unverified>> {
        let notices = &self.project.notices;
        let is_verified = |baseline: &Baseline| baseline.time >= start.time;
        if self.gap.is_none() && self.baseline.as_ref().is_some_and(is_verified) {
            return Ok(None);
        }
        let mut agents = Vec::new();
        for Writer { agent, first_call } in &self.writers {
            if *first_call >= start.time {
                continue;
            }
            let is_at_work = match OpenTurn::of(&agent.session, notices)? {
                None => false,
                Some(turn) if agent.session == by.session => turn.began < start.time,
                Some(turn) => turn.goes_on_elsewhere(notices)?,
            };
            if !is_at_work {
                agents.push(agent.clone());
            }
        }
        if agents.is_empty() && self.gap.is_none() {
            return Ok(None);
        }
        self.work_of(agents, &start.files(self.tree)?)
    }

    fn work_of(&self, agents: Vec<Actor>, files: &Snapshot) -> Result<Option<Unverified>> {
        let first_call = self.writers.iter().map(|writer| writer.first_call).min();
        let baseline_time = self.baseline.as_ref().map(|baseline| baseline.time);
        let since = baseline_time.or(first_call).into_iter().chain(self.gap).min();
        let Some(since) = since else { return Ok(None) };
        let without = match self.gap {
            Some(_) => self.baseline_files(since, files)?,
            None if agents.is_empty() => return Ok(None),
            None => Work { tree: self.tree, by: &agents, began: since, may_write_anywhere: false }
                .without_others(self.baseline_files(since, files)?, files)?,
        };
        let changes = self.tree.changes(&without, files)?;
        let files: Vec<_> = changes.into_iter().map(|change| change.path).collect();
        let last_run = self.baseline.as_ref().and_then(|baseline| baseline.last_run);
        Ok((!files.is_empty()).then_some(Unverified { files, agents, without, since, last_run }))
    }

    fn baseline_files(&self, since: Timestamp, now: &Snapshot) -> Result<Snapshot> {
        if let Some(baseline) = &self.baseline
            && let Some(files) = self.tree.kept(&baseline.snapshot)?
        {
            return Ok(files);
        }
        Start::guess_files(self.tree, since, now)
    }
}

/// Moves the baseline past all changes up to `now`, but for those of agents that are not `settled`.
pub fn settle(
    project: &Project,
    tree: &Tree,
    now: &Snapshot,
    is_settled: impl Fn(&Actor) -> bool,
) -> Result<()> {
    let _lock = Baseline::lock(tree)?;
    // With a gap, every change was taken for part of the work that is settled now.
    let since = SinceBaseline { gap: None, ..SinceBaseline::read(project, tree)? };
    let others = since.agents().filter(|agent| !is_settled(agent)).cloned().collect();
    let start = match since.work_of(others, now)? {
        Some(left) => left.start(tree)?,
        None => Start::now(project, tree, now)?,
    };
    save(start, tree)?;
    gap::close(project)
}

/// Work that the person said not to check. The baseline moves past it, so that no other session
/// answers for it. Returns its files, which are unverified all the same.
pub fn excuse(
    project: &Project,
    tree: &Tree,
    now: &Snapshot,
    session: &str,
) -> Result<Vec<String>> {
    let is_excused = |agent: &Actor| agent.session == session;
    let since = SinceBaseline::read(project, tree)?;
    let agents = since.agents().filter(|agent| is_excused(agent)).cloned().collect();
    let work = since.work_of(agents, now)?;
    settle(project, tree, now, is_excused)?;
    Ok(work.map(|work| work.files).unwrap_or_default())
}

/// Moves the baseline past the person's own changes, if there are no others. Returns what is
/// unverified.
pub fn catch_up(project: &Project, tree: &Tree, now: &Snapshot) -> Result<Option<Unverified>> {
    let _lock = Baseline::lock(tree)?;
    let since = SinceBaseline::read(project, tree)?;
    let work = since.unverified(now)?;
    match (&work, &since.baseline) {
        // Saving it again keeps its snapshot for longer.
        (Some(work), _) => save(work.start(tree)?, tree)?,
        // Work that is not in the tree may be in a stash, or on another branch.
        (None, Some(_)) if !since.writers.is_empty() && since.gap.is_none() => {}
        (None, _) => save(Start::now(project, tree, now)?, tree)?,
    }
    match (&work, since.gap) {
        (_, None) => {}
        (Some(_), Some(_)) => gap::open(project)?,
        (None, Some(_)) => gap::close(project)?,
    }
    Ok(work)
}

fn save(Start { snapshot, time, last_run }: Start, tree: &Tree) -> Result<()> {
    Baseline { snapshot, time, last_run }.save(tree)
}
