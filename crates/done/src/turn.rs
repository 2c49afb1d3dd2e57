//! An agent's turn in one project: where it started, and under which settings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use config::done::Done;
use config::{Check, Config, Globs, Withheld};
use hook::Hook;
use project::{Project, gap};
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use state::{Notices, State, time};
use timeline::{Actor, Session, Snapshot, Tree, WritingCall};

use crate::finding::Finding;
use crate::gate::Gate;
use crate::own;
use crate::start::Start;

const PROMPTS_FILE: &str = "prompts.json";
const PROMPTS_KEPT: usize = 10;
const LONGEST_PROMPT: usize = 20_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    pub root: PathBuf,
    /// When the person last spoke, or the last stop was let through.
    pub began: Timestamp,
    /// Older than `began` while its earlier work is unverified.
    pub start: Start,
    pinned: Pinned,
    /// Checks that were left out or left red, and so run at the next stop whatever changed.
    #[serde(default)]
    pub unverified_checks: Vec<String>,
    /// Findings that the person asked for.
    pub waived: Vec<Finding>,
    /// The headline of each block, and the tree at the last.
    pub blocks: Vec<String>,
    pub blocked_tree: Option<String>,
    /// The ids of the false claims that were sent back.
    #[serde(default)]
    pub refuted: Vec<String>,
    /// The text of the structured answer, once it is let through: the client ignores a block after
    /// that.
    pub answer: Option<String>,
    /// What a `tenter check` of the agent's had to tell the person, who does not see its output.
    #[serde(default)]
    pub untold: Vec<String>,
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

    pub fn actor(&self) -> Actor {
        Actor::agent(&self.session, &self.agent)
    }

    /// Whether a command that the agent started in the background may still be running.
    fn has_open_calls(&self) -> Result<bool> {
        Ok(!Session::of(&self.session, self.home.notices())?.open_trees(&self.agent)?.is_empty())
    }

    /// When the agent last started a call that may write, or was last seen to change a file.
    pub fn last_write(&self, tree: &Tree, since: Timestamp) -> Result<Option<Timestamp>> {
        let started = self.writes_since(since)?.last().map(|call| call.time);
        if started.is_some() {
            return Ok(started);
        }
        if self.has_open_calls()? {
            tree.catch_up();
        }
        Ok(own::last_change(&tree.history(since)?, &self.actor()))
    }

    /// Has the next stop tell the person what this command is about to tell the agent.
    pub fn pass_on_notices(&self, project: &Project) -> Result<()> {
        let notices = project.notices.take();
        notices.iter().for_each(|notice| project.notices.add(notice));
        match self.get(&project.root)? {
            Some(mut turn) if !notices.is_empty() => {
                turn.untold.extend(notices);
                self.save(&turn)
            }
            _ => Ok(()),
        }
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

    /// Start a turn on the files `now`. If the last one `left_work` unverified, that stays in it,
    /// without the person's edits since.
    pub fn begin(&self, project: &Project, now: &Snapshot, left_work: bool) -> Result<()> {
        let gate = Gate::open(project)?;
        let mut turn = Turn::new(&gate, gate.start_from(now)?);
        let Some(mut last) = self.get(&project.root)? else {
            return self.save(&turn);
        };
        if left_work
            && gate.tree.kept(&last.start.snapshot)?.is_some()
            && last.disown(&gate, now, self)?
        {
            turn.start = last.start;
            turn.waived = last.waived;
        }
        turn.untold = last.untold;
        turn.unverified_checks = last.unverified_checks;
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
            pinned: Pinned { checks, done, test_paths, withheld },
            unverified_checks: Vec::new(),
            waived: Vec::new(),
            blocks: Vec::new(),
            blocked_tree: None,
            refuted: Vec::new(),
            answer: None,
            untold: Vec::new(),
        }
    }

    /// For a project that the agent entered after its turn began, such as a new worktree.
    pub fn joined_late(project: &Project, began: Timestamp) -> Result<Self> {
        let gate = Gate::open(project)?;
        let files = Start::guess_files(&gate.tree, began, &gate.tree.snapshot()?)?;
        Ok(Self::new(&gate, Start::at(gate.tree.keep(&files)?, began)))
    }

    pub fn is_in(&self, project: &Project) -> bool {
        Turns::file(&self.root) == Turns::file(&project.root)
    }

    pub fn gate(&self, turns: &Turns) -> Result<Gate> {
        let project = Project::at(&self.root, turns.home.notices());
        let Pinned { checks, done, test_paths, withheld } = self.pinned.clone();
        let config = Config {
            checks,
            done,
            test_paths,
            withheld,
            ..project.config().cloned().unwrap_or_default()
        };
        Ok(Gate { by: turns.actor(), ..Gate::open(&project.with_config(config))? })
    }

    /// Move the start past the changes that are not the agent's. Returns whether any is left.
    pub fn disown(&mut self, gate: &Gate, now: &Snapshot, turns: &Turns) -> Result<bool> {
        let tree = &gate.tree;
        if gap::since(&gate.project).is_some() {
            return Ok(!tree.changes(&self.start.files(tree)?, now)?.is_empty());
        }
        let work = own::Work {
            tree,
            by: &[turns.actor()],
            began: self.start.time,
            may_write_anywhere: turns
                .writes_since(self.start.time)?
                .iter()
                .any(|call| call.anywhere),
        };
        let start = work.without_others(self.start.files(tree)?, now)?;
        self.start.snapshot = tree.keep(&start)?;
        Ok(!tree.changes(&start, now)?.is_empty())
    }

    /// A stop is let through. If `settled`, later work is judged from here.
    pub fn close(&mut self, gate: &Gate, now: &Snapshot, settled: bool) -> Result<()> {
        if settled {
            self.start = gate.start_from(now)?;
            self.waived.clear();
        }
        self.began = time::now();
        self.answer = None;
        Ok(())
    }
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
