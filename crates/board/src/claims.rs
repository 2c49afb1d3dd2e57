//! Who holds which task. Claims live in git's common directory: every worktree sees them, and none travels.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use process::Identity;
use project::Project;
use serde::{Deserialize, Serialize};
use state::time;
use state::time::{DAY, Timestamp};

use crate::{Board, Status, Task};

const FILE: &str = "claims.json";
/// A shell that has gone may have been a mere wrapper, such as `sh -c`, whose caller is still at work.
const SHELL_GRACE: Duration = Duration::from_secs(10 * 60);
const KEPT: Duration = DAY.saturating_mul(30);

/// The process that a claim lives and dies with.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Holder {
    pub kind: HolderKind,
    pub pid: u32,
    started: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
}

#[derive(Default, Serialize, Deserialize)]
struct Claims {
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
        Self {
            kind,
            pid,
            started: Identity::of(pid).map(|process| process.started).unwrap_or_default(),
        }
    }

    pub fn is_alive(&self) -> bool {
        Identity::of(self.pid).is_some_and(|process| process.started == self.started)
    }
}

impl std::fmt::Display for Claim {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Holder { kind, pid, .. }, folder) = (&self.holder, self.folder.display());
        let who = format!("{kind:?}").to_lowercase();
        match self.closed {
            true => write!(formatter, "closed in {folder}, and not merged here yet"),
            false => {
                write!(formatter, "claimed {} by {who} {pid} in {folder}", time::ago(self.since))
            }
        }
    }
}

/// Judges claims, asking the system about each holder once.
struct Judge<'a> {
    board: &'a Board,
    alive: HashMap<Holder, bool>,
}

impl Judge<'_> {
    fn stands(&mut self, claim: &Claim, shell_grace: Duration) -> bool {
        if claim.closed {
            return claim.folder != self.board.project.root && claim.folder.exists();
        }
        let recent =
            claim.holder.kind == HolderKind::Shell && time::since(claim.since) < shell_grace;
        recent || *self.alive.entry(claim.holder.clone()).or_insert_with(|| claim.holder.is_alive())
    }
}

impl Board {
    /// Take a task, unless someone who is still there has it. That includes `holder`, since subagents share a session.
    /// Returns the dead holder's claim if this takes one over.
    pub fn claim(&self, id: &str, holder: &Holder) -> Result<Option<Claim>> {
        let listing = self.list()?;
        let blockers = listing.get(id).map(|task| listing.blockers(task)).unwrap_or_default();
        ensure!(
            blockers.is_empty(),
            "{id} comes after {}, still to be done",
            text::listing(&blockers, 5)
        );
        self.change_claims(|claims| {
            let status = self.get(id)?.status;
            ensure!(
                status == Status::Open,
                "{id} is {status}; `tenter task reopen {id}` comes first"
            );
            if let Some(claim) =
                claims.get(id).filter(|claim| self.judge().stands(claim, Duration::ZERO))
            {
                let yours =
                    if claim.holder == *holder && !claim.closed { ", which is you" } else { "" };
                bail!("{id} is already {claim}{yours}");
            }
            Ok(claims.insert(id.into(), self.claim_for(holder)).filter(|old| !old.closed))
        })
    }

    /// Take the first of `tasks` that is still open and free.
    pub fn claim_first<'a>(
        &self,
        tasks: impl Iterator<Item = &'a Task>,
        holder: &Holder,
    ) -> Result<Option<Task>> {
        self.change_claims(|claims| {
            let mut judge = self.judge();
            let free = tasks.filter(|task| {
                claims.get(&task.id).is_none_or(|claim| !judge.stands(claim, SHELL_GRACE))
            });
            let task = free
                .filter_map(|task| self.get(&task.id).ok())
                .find(|task| task.status == Status::Open);
            claims.extend(task.iter().map(|task| (task.id.clone(), self.claim_for(holder))));
            Ok(task)
        })
    }

    /// Give a task back, whoever has it.
    pub fn release(&self, id: &str) -> Result<Claim> {
        self.change_claims(|claims| {
            claims.remove(id).with_context(|| format!("{id} is not claimed"))
        })
    }

    /// The task being worked on in this folder: the one that `holder` claimed last, or else the latest that no other
    /// living session has. It reads the claims and that one file.
    pub fn in_hand(&self, holder: &Holder) -> Result<Option<Task>> {
        let here = |claim: &Claim| !claim.closed && claim.folder == self.project.root;
        let mut claims: Vec<_> =
            self.all_claims()?.into_iter().filter(|(_, claim)| here(claim)).collect();
        claims.sort_by_key(|(_, claim)| std::cmp::Reverse((claim.holder == *holder, claim.since)));
        let anothers = |other: &Holder| {
            holder.kind == HolderKind::Session
                && other != holder
                && other.kind != HolderKind::Shell
                && other.is_alive()
        };
        let mut tasks = claims
            .iter()
            .filter(|(_, claim)| !anothers(&claim.holder))
            .map(|(id, _)| self.load(id).ok()?);
        Ok(tasks.find_map(|task| task.filter(|task| task.status == Status::Open)))
    }

    /// The claims that keep others from picking a task.
    pub(crate) fn claims(&self) -> Result<BTreeMap<String, Claim>> {
        let (mut claims, mut judge) = (self.all_claims()?, self.judge());
        claims.retain(|_, claim| judge.stands(claim, SHELL_GRACE));
        Ok(claims)
    }

    /// A closed task stays taken for the other worktrees, if there are any, whose copies of it are still open.
    pub(crate) fn end_claim(&self, task: &Task) -> Result<()> {
        let shared = git::Git::around(&self.project.root)
            .is_some_and(|git| git.common_dir().join("worktrees").exists());
        self.change_claims(|claims| {
            claims.remove(&task.id);
            if shared && task.status.is_closed() {
                claims.insert(
                    task.id.clone(),
                    Claim { closed: true, ..self.claim_for(&Holder::caller()) },
                );
            }
            Ok(())
        })
    }

    fn all_claims(&self) -> Result<BTreeMap<String, Claim>> {
        Ok(self.shared.read_json::<Claims>(FILE)?.unwrap_or_default().claims)
    }

    fn change_claims<T>(
        &self,
        change: impl FnOnce(&mut BTreeMap<String, Claim>) -> Result<T>,
    ) -> Result<T> {
        self.shared.update_json(FILE, |all: &mut Claims| {
            all.claims.retain(|_, claim| {
                time::since(claim.since) < KEPT || !claim.closed && claim.holder.is_alive()
            });
            change(&mut all.claims)
        })?
    }

    fn claim_for(&self, holder: &Holder) -> Claim {
        Claim {
            holder: holder.clone(),
            since: time::now(),
            folder: self.project.root.clone(),
            closed: false,
        }
    }

    fn judge(&self) -> Judge<'_> {
        Judge { board: self, alive: HashMap::new() }
    }
}

/// The id and title of the task in hand, for a status line.
pub fn in_hand(project: &Project) -> Option<(String, String)> {
    Board::of(project).in_hand(&Holder::caller()).ok()?.map(|task| (task.id, task.title))
}
