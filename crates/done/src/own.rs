//! Which changes an agent answers for. The timeline says who changed a file, and the gate leans
//! towards the agent: what is probably its doing is judged.

use std::collections::HashSet;
use std::slice::from_ref;

use anyhow::{Context, Result};
use state::time::Timestamp;
use timeline::{
    Actor, Call, Cause, Change, FileChange, History, Purpose, Record, Snapshot, Standing, Tree,
};

use crate::merge::carry_over;

/// What some agents have done in a tree since some moment.
pub struct Work<'a> {
    pub tree: &'a Tree,
    pub by: &'a [Actor],
    pub began: Timestamp,
    /// Whether one of their calls could have changed a file that it did not name.
    pub may_write_anywhere: bool,
}

/// Who made one change, as the gate sees it.
#[derive(Clone, Copy, PartialEq)]
enum Hand {
    Agent,
    /// A check was running, and nothing named the file.
    Check,
    SomeoneElse,
}

impl Hand {
    fn of(cause: &Cause, agents: &[Actor]) -> Self {
        let is_check = |call: &Call| call.purpose == Purpose::Check;
        let is_sessions = |call: &Call| agents.iter().any(|agent| call.by.session == agent.session);
        // `tenter undo` knows only the session.
        let is_agents = |call: &Call| match call.purpose {
            Purpose::Check => false,
            Purpose::Undo => is_sessions(call),
            _ => agents.iter().any(|agent| answers_for(agent, &call.by)),
        };
        let calls = cause.calls();
        if calls.iter().any(|call| is_check(call) && is_sessions(call)) {
            Self::Check
        } else if calls.iter().any(is_agents) {
            Self::Agent
        } else {
            Self::SomeoneElse
        }
    }
}

/// An agent answers for itself, and the main thread for its subagents too.
pub fn answers_for(agent: &Actor, other: &Actor) -> bool {
    agent.session == other.session && (agent.agent.is_empty() || agent.agent == other.agent)
}

/// Whether it holds a change of a file that git would see.
pub fn is_work(record: &Record) -> bool {
    let mut files = record.files.iter().filter_map(|change| change.after.or(change.before));
    files.any(|file| file.standing != Standing::Ignored)
}

/// When a change of the agent's was last seen.
pub fn last_change(history: &History, agent: &Actor) -> Option<Timestamp> {
    let is_agents = |record: &&Record| Hand::of(&record.cause, from_ref(agent)) == Hand::Agent;
    history.records().iter().rfind(is_agents).map(|record| record.time)
}

/// The changes that were probably the agent's, in files that git ignores too.
pub fn changes_by<'a>(
    history: &'a History,
    agent: &'a Actor,
) -> impl Iterator<Item = &'a FileChange> {
    let is_agents = |record: &&Record| Hand::of(&record.cause, from_ref(agent)) == Hand::Agent;
    history.records().iter().filter(is_agents).flat_map(|record| &record.files)
}

impl Work<'_> {
    /// `start` with the changes made that came with another branch, or from someone else.
    pub fn without_others(&self, mut start: Snapshot, now: &Snapshot) -> Result<Snapshot> {
        let tree = self.tree;
        for [from, to] in self.commits_taken_in(&start, now)? {
            let moved: HashSet<_> =
                tree.changes(&from, &to)?.into_iter().map(|change| change.path).collect();
            let changes = tree.changes(&start, &to)?;
            start = start.with(changes.iter().filter(|change| moved.contains(&change.path)));
        }
        let history = tree.history(self.began)?;
        let mut others = Vec::new();
        for change in tree.changes(&start, now)? {
            others.extend(self.others_part(change, &history)?);
        }
        Ok(start.with(&others))
    }

    /// As much of the change as is not the agent's.
    fn others_part(&self, change: Change, history: &History) -> Result<Option<Change>> {
        let name = change.name();
        let steps: Vec<_> = history
            .changes_of(&name)
            .map(|(record, step)| (Hand::of(&record.cause, self.by), step))
            .collect();
        let has = |wanted: Hand| steps.iter().any(|(hand, _)| *hand == wanted);
        if !has(Hand::Agent) {
            let is_others = has(Hand::SomeoneElse) || !self.may_write_anywhere;
            return Ok(is_others.then_some(change));
        }
        // What someone puts back from a stash or a branch is still the agent's.
        let is_agents_version = |&(hand, step): &(Hand, &FileChange)| {
            hand == Hand::Agent && step.after.map(|file| file.version()) == change.after
        };
        let made = steps.iter().position(is_agents_version);
        let steps = &steps[..made.unwrap_or(steps.len())];
        let mut part = change.clone();
        part.after.clone_from(&change.before);
        for (_, step) in steps.iter().filter(|(hand, _)| *hand == Hand::SomeoneElse) {
            self.add_edit(&mut part, step)?;
        }
        Ok((part.after != part.before).then_some(part))
    }

    /// Makes someone else's edit to the far side of `part`. Where it overlaps the agent's own, it
    /// is left to be judged with that.
    fn add_edit(&self, part: &mut Change, edit: &FileChange) -> Result<()> {
        let [from, to] = [edit.before, edit.after].map(|file| file.map(|file| file.version()));
        if part.after == from {
            part.after = to;
            return Ok(());
        }
        let Some(file) = edit.after else { return Ok(()) };
        let mut as_change = part.clone();
        as_change.before = from;
        as_change.after = to;
        if let [edit, start] = &self.tree.texts(&[as_change, part.clone()])?[..]
            && let (Some(from), Some(to), Some(onto)) = (&edit.before, &edit.after, &start.after)
            && let Some(merged) = carry_over([from.as_bytes(), to.as_bytes()], onto.as_bytes())
            && merged != onto.as_bytes()
        {
            part.after = Some(self.tree.store_version(&file, &merged)?.version());
        }
        Ok(())
    }

    /// The older commits that a switch, a pull or a merge brought in, each with the commit that it
    /// is measured from.
    fn commits_taken_in(&self, start: &Snapshot, now: &Snapshot) -> Result<Vec<[Snapshot; 2]>> {
        let (Some(git), Some(old), Some(new)) = (self.tree.git(), start.head(), now.head()) else {
            return Ok(Vec::new());
        };
        if old == new {
            return Ok(Vec::new());
        }
        let since = format!("--since=@{}", self.began.as_second());
        let made = git
            .text(["rev-list", "--boundary", &since, new, &format!("^{old}")])
            .context("git cannot say which commits are new")?;
        let mut bases: Vec<_> = made.lines().filter_map(|line| line.strip_prefix('-')).collect();
        if made.is_empty() {
            bases.push(new);
        }
        // Of two histories with nothing in common, nothing counts as taken in.
        let from = |base: &str| match bases.len() {
            1 => Some(old.to_owned()),
            _ => git.text(["merge-base", old, base]).ok(),
        };
        let pairs = bases
            .iter()
            .filter(|&&base| base != old)
            .filter_map(|base| Some([from(base)?, (*base).to_owned()]));
        Ok(pairs.map(|pair| pair.map(|commit| Snapshot::of_commit(&commit))).collect())
    }
}
