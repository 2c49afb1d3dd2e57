//! Who holds which task. Claims live in git's common directory: every worktree sees them, and none
//! travels.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use process::Identity;
use serde::{Deserialize, Serialize};
use state::time::{DAY, Timestamp};
use state::{State, time};

use crate::files::TaskFiles;
use crate::task::{Status, Task};

const FILE: &str = "claims.json";
/// A shell that has gone may have been a mere wrapper, such as `sh -c`, whose caller is still at
/// work.
const SHELL_GRACE: Duration = Duration::from_secs(10 * 60);
const KEPT: Duration = DAY.saturating_mul(30);

pub struct Claims {
    /// The project's folder in this worktree.
    root: PathBuf,
    shared: State,
}

/// The process that a claim lives and dies with.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Holder {
    pub kind: HolderKind,
    pub pid: u32,
    started: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HolderKind {
    /// Claude Code.
    Session,
    Shell,
    /// `tenter work`, or a process that was named.
    Worker,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    #[serde(flatten)]
    pub holder: Holder,
    pub since: Timestamp,
    /// The project's folder in the holder's worktree.
    pub folder: PathBuf,
    /// The task was closed there, which other worktrees cannot see until they merge.
    pub closed: bool,
    /// Its holder was seen to have ended. In a sandbox nothing else can tell.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abandoned: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    claims: BTreeMap<String, Claim>,
}

impl Holder {
    pub fn worker(pid: u32) -> Self {
        Self::new(HolderKind::Worker, pid)
    }

    /// Whoever is behind this short-lived process: the Claude Code session, or else the shell.
    pub fn caller() -> Self {
        match clients::calling_process() {
            Some(pid) => Self::new(HolderKind::Session, pid),
            None => {
                Self::new(HolderKind::Shell, Identity::of_caller().map_or(0, |shell| shell.pid))
            }
        }
    }

    fn new(kind: HolderKind, pid: u32) -> Self {
        // In a sandbox the session's number is nobody's, or that of some process in there.
        let process = if is_blind() { None } else { Identity::of(pid) };
        Self { kind, pid, started: process.map(|process| process.started).unwrap_or_default() }
    }

    /// Where no process can be seen, each one counts as alive.
    fn is_alive(&self) -> bool {
        is_blind() || Identity::of(self.pid).is_some_and(|process| self.may_be(&process.started))
    }

    /// One session is the same holder inside its sandbox and outside it, where its hooks run.
    fn is(&self, other: &Self) -> bool {
        self.kind == other.kind && self.pid == other.pid && self.may_be(&other.started)
    }

    /// From inside a sandbox only a process's number is known.
    fn may_be(&self, started: &str) -> bool {
        self.started.is_empty() || started.is_empty() || self.started == started
    }
}

/// In a sandbox no process outside can be seen, not even the session that runs this command.
fn is_blind() -> bool {
    clients::calling_process()
        .is_some_and(|session| clients::is_sandboxed() || Identity::of(session).is_none())
}

impl std::fmt::Display for Claim {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let folder = self.folder.display();
        if self.closed {
            return write!(formatter, "closed in {folder}, and not merged here yet");
        }
        let Holder { kind, pid, .. } = &self.holder;
        write!(formatter, "claimed {} by {kind} {pid} in {folder}", time::ago(self.since))
    }
}

/// What `holder` should know of a claim that keeps it from the task.
fn remark(claim: &Claim, holder: &Holder, id: &str) -> String {
    if claim.closed {
        String::new()
    } else if claim.holder.is(holder) {
        ", which is you".into()
    } else if is_blind() {
        format!(
            ". The sandbox hides whether that still runs; if it has ended, \
             `tenter task release {id}` frees the task"
        )
    } else {
        String::new()
    }
}

/// Judges claims, asking the system about each holder once.
struct Judge<'a> {
    root: &'a Path,
    alive: HashMap<Holder, bool>,
}

impl Judge<'_> {
    fn stands(&mut self, claim: &Claim, shell_grace: Duration) -> bool {
        if claim.closed {
            return claim.folder != self.root && claim.folder.exists();
        }
        let recent =
            claim.holder.kind == HolderKind::Shell && time::since(claim.since) < shell_grace;
        recent || self.is_held(claim)
    }

    fn is_held(&mut self, claim: &Claim) -> bool {
        let holder = &claim.holder;
        !claim.abandoned && *self.alive.entry(holder.clone()).or_insert_with(|| holder.is_alive())
    }
}

impl Claims {
    pub(crate) fn new(root: &Path, shared: &State) -> Self {
        Self { root: root.into(), shared: shared.clone() }
    }

    /// Take an open task, unless someone who is still there has it. That includes `holder`, since
    /// subagents share a session. Returns the dead holder's claim if this takes one over.
    pub(crate) fn take(
        &self,
        files: &TaskFiles,
        id: &str,
        holder: &Holder,
    ) -> Result<Option<Claim>> {
        self.change(|claims| {
            files.get(id)?.ensure_open()?;
            if let Some(claim) = claims.get(id)
                && self.judge().stands(claim, Duration::ZERO)
            {
                bail!("{id} is already {claim}{}", remark(claim, holder, id));
            }
            Ok(claims.insert(id.into(), self.claim_for(holder)).filter(|old| !old.closed))
        })
    }

    /// Take the first of `tasks` that is still open and free.
    pub(crate) fn take_first<'a>(
        &self,
        files: &TaskFiles,
        tasks: impl IntoIterator<Item = &'a Task>,
        holder: &Holder,
    ) -> Result<Option<Task>> {
        self.change(|claims| {
            let mut judge = self.judge();
            let free = tasks.into_iter().filter(|task| {
                claims.get(&task.id).is_none_or(|claim| !judge.stands(claim, SHELL_GRACE))
            });
            let task = free
                .filter_map(|task| files.get(&task.id).ok())
                .find(|task| task.status == Status::Open);
            if let Some(task) = &task {
                claims.insert(task.id.clone(), self.claim_for(holder));
            }
            Ok(task)
        })
    }

    /// Give a task back, whoever has it.
    pub fn release(&self, id: &str) -> Result<Claim> {
        self.change(|claims| claims.remove(id).with_context(|| format!("{id} is not claimed")))
    }

    /// The ids of the tasks that `holder` may be working on in this folder: its own, and then those
    /// that no other living session has. The latest come first.
    pub(crate) fn held_here(
        &self,
        holder: &Holder,
    ) -> Result<impl Iterator<Item = String> + use<>> {
        let mut claims: Vec<_> = self.all()?.into_iter().collect();
        claims.retain(|(_, claim)| !claim.closed && claim.folder == self.root);
        claims.sort_by_key(|(_, claim)| std::cmp::Reverse((claim.holder.is(holder), claim.since)));
        let holder = holder.clone();
        let is_rivals = move |claim: &Claim| {
            let is_anothers = !claim.holder.is(&holder) && claim.holder.kind != HolderKind::Shell;
            let is_held = || !claim.abandoned && claim.holder.is_alive();
            holder.kind == HolderKind::Session && is_anothers && is_held()
        };
        Ok(claims.into_iter().filter(move |(_, claim)| !is_rivals(claim)).map(|(id, _)| id))
    }

    /// Puts on record which holders have ended, for the commands that a sandbox keeps from seeing it.
    pub(crate) fn note_abandoned(&self) -> Result<()> {
        let mut judge = self.judge();
        let mut is_news =
            |claim: &Claim| !claim.closed && !claim.abandoned && !judge.is_held(claim);
        if !self.all()?.values().any(&mut is_news) {
            return Ok(());
        }
        self.change(|claims| {
            claims.values_mut().for_each(|claim| claim.abandoned |= is_news(claim));
            Ok(())
        })
    }

    /// The claims that keep others from picking a task.
    pub(crate) fn standing(&self) -> Result<BTreeMap<String, Claim>> {
        let mut claims = self.all()?;
        let mut judge = self.judge();
        claims.retain(|_, claim| judge.stands(claim, SHELL_GRACE));
        Ok(claims)
    }

    /// A closed task stays taken for the other worktrees, if there are any, whose copies of it are
    /// still open.
    pub(crate) fn end(&self, task: &Task) -> Result<()> {
        let has_worktrees = git::Git::around(&self.root)
            .is_some_and(|git| git.worktrees().len() > 1 || git::is_linked_worktree(&git.root));
        self.change(|claims| {
            claims.remove(&task.id);
            if has_worktrees && task.status.is_closed() {
                let claim = Claim { closed: true, ..self.claim_for(&Holder::caller()) };
                claims.insert(task.id.clone(), claim);
            }
            Ok(())
        })
    }

    fn all(&self) -> Result<BTreeMap<String, Claim>> {
        Ok(self.shared.read_json::<Stored>(FILE)?.unwrap_or_default().claims)
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut BTreeMap<String, Claim>) -> Result<T>,
    ) -> Result<T> {
        self.shared.update_json(FILE, |stored: &mut Stored| {
            stored.claims.retain(|_, claim| {
                time::since(claim.since) < KEPT || !claim.closed && claim.holder.is_alive()
            });
            change(&mut stored.claims)
        })?
    }

    fn claim_for(&self, holder: &Holder) -> Claim {
        Claim {
            holder: holder.clone(),
            since: time::now(),
            folder: self.root.clone(),
            closed: false,
            abandoned: false,
        }
    }

    fn judge(&self) -> Judge<'_> {
        Judge { root: &self.root, alive: HashMap::new() }
    }
}
