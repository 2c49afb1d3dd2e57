//! An agent's turn in one project: where it started, under which settings, and which changes are
//! its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::done::Done;
use config::{Check, Config, Globs, Withheld};
use hook::Hook;
use project::Project;
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use state::{Notices, State, time};
use timeline::{Call, Change, Session, Snapshot, WritingCall};

use crate::{Finding, Gate, Start};

const PROMPTS_FILE: &str = "prompts.json";
const PROMPTS_KEPT: usize = 10;
const LONGEST_PROMPT: usize = 20_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    pub root: PathBuf,
    /// When the person last spoke, or the last stop was let through.
    pub began: Timestamp,
    /// Older than `began` while earlier work is owed.
    pub start: Start,
    /// The snapshot at the last stop. What changes between it and the next prompt is the person's.
    pub end: Option<String>,
    pinned: Pinned,
    /// Checks that were left out or left red, and so run at the next stop whatever changed.
    pub owed_checks: Vec<String>,
    /// Findings that the person asked for.
    pub waived: Vec<Finding>,
    /// The headline of each block, and the tree at the last.
    pub blocks: Vec<String>,
    pub blocked_tree: Option<String>,
    /// The text of the structured answer, once it is let through: the client ignores a block after
    /// that.
    pub answer: Option<String>,
}

/// An agent that edits the config does not change what it is held to.
#[derive(Clone, Serialize, Deserialize)]
struct Pinned {
    checks: Vec<Check>,
    done: Done,
    test_paths: Globs,
    #[serde(default)]
    withheld: Withheld,
}

#[derive(Default, Serialize, Deserialize)]
struct Prompts {
    prompts: Vec<String>,
}

/// The turns of one agent of a session, by project.
pub struct Turns {
    home: State,
    folder: State,
    session: String,
    agent: String,
}

/// The gate as the main agent of a session is held to it, for a `tenter check` that the agent runs.
pub fn session_gate(project: &Project, session: &str) -> Result<Option<(Gate, Start)>> {
    let turns = Turns::of(session, "", &project.notices)?;
    let Some(mut turn) = turns.get(&project.root)? else {
        return Ok(None);
    };
    let gate = turn.gate(&project.notices)?;
    turn.disown(&gate, &gate.tree.snapshot()?, &turns)?;
    Ok(Some((gate, turn.start)))
}

impl Turns {
    /// `agent` is empty for the main thread.
    pub fn of(session: &str, agent: &str, notices: &Notices) -> Result<Self> {
        let name = if agent.is_empty() {
            "turns".into()
        } else {
            format!("turns-{}", text::file_name(agent))
        };
        let home = State::of_user(notices)?.session(session);
        Ok(Self { folder: home.folder(&name), home, session: session.into(), agent: agent.into() })
    }

    fn file(root: &Path) -> String {
        text::digest(root.canonicalize().as_deref().unwrap_or(root).as_os_str().as_encoded_bytes())
    }

    pub fn get(&self, root: &Path) -> Result<Option<Turn>> {
        self.folder.read_json(&Self::file(root))
    }

    pub fn all(&self) -> Result<Vec<Turn>> {
        let names = self.folder.list().into_iter().filter(|name| !name.contains('.'));
        let mut turns: Vec<Turn> = names
            .filter_map(|name| self.folder.read_json(&name).transpose())
            .collect::<Result<_>>()?;
        turns.retain(|turn| turn.root.is_dir());
        Ok(turns)
    }

    pub fn save(&self, turn: &Turn) -> Result<()> {
        self.folder.write_json(&Self::file(&turn.root), turn)
    }

    /// The main thread answers for its subagents too.
    pub fn writes_since(&self, time: Timestamp) -> Result<Vec<WritingCall>> {
        let mut calls = Session::of(&self.session, self.home.notices())?.calls_since(time)?;
        calls.retain(|call| self.agent.is_empty() || call.agent == self.agent);
        Ok(calls)
    }

    /// Whether this agent answers for a call.
    pub fn answers_for(&self, call: &Call) -> bool {
        call.by.session == self.session && (self.agent.is_empty() || call.by.agent == self.agent)
    }

    /// What the person said in this session, oldest first.
    pub fn prompts(&self) -> Result<Vec<String>> {
        Ok(self.home.read_json::<Prompts>(PROMPTS_FILE)?.unwrap_or_default().prompts)
    }

    pub fn hear(&self, prompt: &str) -> Result<()> {
        self.home.update_json(PROMPTS_FILE, |Prompts { prompts }| {
            prompts.push(text::clip(prompt, LONGEST_PROMPT).into_owned());
            prompts.drain(..prompts.len().saturating_sub(PROMPTS_KEPT));
        })
    }

    /// Start a turn. Work that the last one left unproven stays in it; the person's edits since do
    /// not.
    pub fn begin(&self, project: &Project) -> Result<()> {
        let gate = Gate::open(project)?;
        let now = gate.tree.snapshot()?;
        let mut turn = Turn::new(&gate, gate.start_from(&now)?);
        let Some(mut last) = self.get(&project.root)? else {
            return self.save(&turn);
        };
        let accepted = crate::last_verdict(project)?.and_then(|record| record.accepted);
        let calls = self.writes_since(last.start.time)?;
        let last_write = calls.last().map(|call| call.time);
        if last_write > accepted && gate.tree.kept(&last.start.snapshot)?.is_some() {
            // An interrupted turn has no end, and keeps all that its calls may have written.
            let end = last.end.as_ref().filter(|_| last_write < Some(last.began));
            let end = end.map(|end| gate.tree.kept(end)).transpose()?.flatten();
            let persons =
                end.map(|end| gate.tree.changes(&end, &now)).transpose()?.unwrap_or_default();
            let persons: HashSet<_> = persons.into_iter().map(|change| change.path).collect();
            last.rebase(&gate, &now, |change| persons.contains(&change.path))?;
            if last.disown(&gate, &now, self)? {
                turn.end = Some(std::mem::replace(&mut turn.start, last.start).snapshot);
                turn.waived = last.waived;
            }
        }
        turn.owed_checks = last.owed_checks;
        self.save(&turn)
    }
}

impl Turn {
    fn new(gate: &Gate, start: Start) -> Self {
        let Config { checks, done, test_paths, withheld, .. } = gate.config.clone();
        Self {
            root: gate.project.root.clone(),
            began: start.time,
            start,
            end: None,
            pinned: Pinned { checks, done, test_paths, withheld },
            owed_checks: Vec::new(),
            waived: Vec::new(),
            blocks: Vec::new(),
            blocked_tree: None,
            answer: None,
        }
    }

    /// For a project that the agent entered after its turn began, such as a new worktree: the start
    /// is the last commit from before then, with the files that have not been touched since.
    pub fn joined_late(project: &Project, began: Timestamp) -> Result<Self> {
        let gate = Gate::open(project)?;
        let before = format!("--before=@{}", began.as_second());
        let commit =
            gate.tree.git().and_then(|git| git.text(["rev-list", "-1", &before, "HEAD"]).ok());
        let base = commit
            .filter(|id| !id.is_empty())
            .map_or_else(Snapshot::empty, |id| Snapshot::of_commit(&id));
        let mut turn = Self::new(&gate, Start { snapshot: gate.tree.keep(&base)?, time: began });
        turn.rebase(&gate, &gate.tree.snapshot()?, |change| {
            let found = project.root.join(&change.path).symlink_metadata();
            found
                .ok()
                .as_ref()
                .and_then(time::changed)
                .is_some_and(|changed| time::at_latest(changed) < began)
        })?;
        Ok(turn)
    }

    pub fn is_in(&self, project: &Project) -> bool {
        Turns::file(&self.root) == Turns::file(&project.root)
    }

    pub fn gate(&self, notices: &Notices) -> Result<Gate> {
        let (project, Pinned { checks, done, test_paths, withheld }) =
            (Project::at(&self.root, notices), self.pinned.clone());
        let config = Config {
            checks,
            done,
            test_paths,
            withheld,
            ..project.config().cloned().unwrap_or_default()
        };
        Gate::open(&project.with_config(config))
    }

    /// Move the start past the changes that are not the agent's: what came with another branch,
    /// and what the timeline puts down to someone else. Returns whether any
    /// change is left.
    pub fn disown(&mut self, gate: &Gate, now: &Snapshot, turns: &Turns) -> Result<bool> {
        let mut start = self.start.files(&gate.tree)?;
        for [from, to] in commits_taken_in(gate, &start, now, self.start.time) {
            let moved: HashSet<_> =
                gate.tree.changes(&from, &to)?.into_iter().map(|change| change.path).collect();
            let changes = gate.tree.changes(&start, &to)?;
            start = start.with(changes.iter().filter(|change| moved.contains(&change.path)));
            self.start.snapshot = gate.tree.keep(&start)?;
        }
        let history = gate.tree.history(self.start.time)?;
        let may_write_anywhere =
            turns.writes_since(self.start.time)?.iter().any(|call| call.anywhere);
        let start = self.rebase(gate, now, |change| {
            let authors = history.authors(&change.name(), |call| turns.answers_for(call));
            // The gate leans towards the agent: what is probably its doing, or may be, is judged.
            !authors.include_us() && (authors.include_someone_else() || !may_write_anywhere)
        })?;
        Ok(!gate.tree.changes(&start, now)?.is_empty())
    }

    fn rebase(
        &mut self,
        gate: &Gate,
        now: &Snapshot,
        is_others: impl Fn(&Change) -> bool,
    ) -> Result<Snapshot> {
        let start = self.start.files(&gate.tree)?;
        let changes = gate.tree.changes(&start, now)?;
        let others: Vec<_> = changes.iter().filter(|change| is_others(change)).collect();
        if others.is_empty() {
            return Ok(start);
        }
        let start = start.with(others);
        self.start.snapshot = gate.tree.keep(&start)?;
        Ok(start)
    }

    /// A stop is let through. If `settled`, later work is judged from here.
    pub fn close(&mut self, gate: &Gate, now: &Snapshot, settled: bool) -> Result<()> {
        let here = gate.start_from(now)?;
        (self.began, self.end, self.answer) = (time::now(), Some(here.snapshot.clone()), None);
        if settled {
            (self.start, self.waived) = (here, Vec::new());
        }
        Ok(())
    }
}

/// The older commits that a switch, a pull or a merge brought in, each with the commit that it is
/// measured from.
fn commits_taken_in(
    gate: &Gate,
    start: &Snapshot,
    now: &Snapshot,
    began: Timestamp,
) -> Vec<[Snapshot; 2]> {
    let (Some(git), Some(old), Some(new)) = (gate.tree.git(), start.head(), now.head()) else {
        return Vec::new();
    };
    if old == new {
        return Vec::new();
    }
    let since = format!("--since=@{}", began.as_second());
    let made =
        git.text(["rev-list", "--boundary", &since, new, &format!("^{old}")]).unwrap_or_default();
    let bases: Vec<_> = made.lines().filter_map(|line| line.strip_prefix('-')).collect();
    let bases = if bases.is_empty() { vec![new] } else { bases };
    let from = |base: &str| match bases.len() {
        1 => Some(old.to_owned()),
        _ => git.text(["merge-base", old, base]).ok(),
    };
    let pairs = bases
        .iter()
        .filter(|&&base| base != old)
        .filter_map(|base| Some([from(base)?, (*base).to_owned()]));
    pairs.map(|pair| pair.map(|commit| Snapshot::of_commit(&commit))).collect()
}

/// Where the turn of the agent that this event is about began.
pub fn turn_start(hook: &Hook) -> Result<Option<Start>> {
    let Some(project) = &hook.project else {
        return Ok(None);
    };
    Ok(Turns::of(&hook.event.session, &hook.event.agent.id, &hook.notices)?
        .get(&project.root)?
        .map(|turn| turn.start))
}
