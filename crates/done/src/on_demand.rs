//! The gate as `tenter check` applies it, whenever a person or an agent asks.

use anyhow::{Result, bail};
use config::{CONFIG_FILE, Usage};
use git::Git;
use project::Project;
use runners::{RecordedRun, RunLog};
use timeline::Snapshot;

use crate::gate::Gate;
use crate::policy::{EarlierWork, Occasion, Policy};
use crate::present::Present;
use crate::record::{Progress, Record, last_verdict};
use crate::turn::{Turn, Turns};
use crate::unverified::SinceBaseline;
use crate::verdict::{Checked, Standing, Verdict};
use crate::{settling, waiver, wishes};

pub struct OnDemand;

impl OnDemand {
    /// Runs every check. The agent of `session` is shown what its stop will be judged by.
    pub fn of_tree(
        project: &Project,
        session: Option<&str>,
        on_checked: impl Fn(&Checked),
    ) -> Result<Verdict> {
        if let Some(session) = session {
            let turns = Turns::of(session, "", &project.notices)?;
            if let Some(turn) = turns.get(&project.root)? {
                return of_turn(project, &turns, turn, on_checked);
            }
        }
        let gate = Gate::open(project)?;
        end_bans(&gate);
        let (verdict, now) = of_whole_tree(&gate, on_checked)?;
        if verdict.proves_earlier_work() {
            settling::of_tree(&gate, &verdict.headline(), &now)?;
        } else {
            note_failure(&gate, &verdict, &now)?;
        }
        Ok(verdict)
    }

    /// Runs every check, so that what fails is on record. It neither settles nor reopens any work.
    pub fn try_out(project: &Project) -> Result<Verdict> {
        Ok(of_whole_tree(&Gate::open(project)?, |_| {})?.0)
    }

    /// Runs every check, so that what fails is on record, and takes the tree as it is.
    pub fn accept(project: &Project, on_checked: impl Fn(&Checked)) -> Result<Verdict> {
        let gate = Gate::open(project)?;
        end_bans(&gate);
        let (verdict, now) = of_whole_tree(&gate, on_checked)?;
        let log = RunLog::of(project);
        for run in log.on(verdict.tree()).into_iter().filter(|run| !run.passed()) {
            log.amend(&RecordedRun { blamed: Some(Vec::new()), ..run })?;
        }
        Record::update(project, |record| record.accepted = Some(state::time::now()))?;
        settling::of_tree(&gate, "a person accepted the tree as it is", &now)?;
        Ok(verdict)
    }

    /// The commit at which this branch left `base`, with its files at hand.
    pub fn fork_point(project: &Project, git: &Git, base: &str) -> Result<String> {
        let Ok(fork) = git.text(["merge-base", "--end-of-options", base, "HEAD"]) else {
            bail!(Usage(format!(
                "`{base}` is no commit that shares history with HEAD; \
                 a shallow clone must fetch it first"
            )));
        };
        if git.is_partial_clone() {
            project.notices.on_error(git.fetch_versions_of(&fork));
        }
        Ok(fork)
    }

    /// Judges the changes since this branch left `base`.
    pub fn of_branch(
        project: &Project,
        base: &str,
        on_checked: impl Fn(&Checked),
    ) -> Result<Verdict> {
        let gate = Gate::open(project)?;
        let git = gate.tree.git().ok_or_else(|| Usage("--base needs a git repository".into()))?;
        let fork = Self::fork_point(project, &git, base)?;
        let start = gate.start_from(&Snapshot::of_commit(&fork))?;
        let waived_keys = &waiver::on_branch(&git, &fork)?;
        let occasion = Occasion::Branch(fork);
        let policy = Policy { start: Some(&start), occasion, waived_keys, ..afresh() };
        judge(&gate, &mut Present::of(&gate.tree)?, &policy, on_checked)
    }
}

/// A failure is not recorded, since the agent's stop has the last word on its work.
fn of_turn(
    project: &Project,
    turns: &Turns,
    mut turn: Turn,
    on_checked: impl Fn(&Checked),
) -> Result<Verdict> {
    let gate = turn.gate(turns)?;
    ensure_checks(&gate)?;
    let mut now = Present::of(&gate.tree)?;
    turn.disown(&gate, &now.files, turns)?;
    let earlier = SinceBaseline::read(project, &gate.tree)?.left_before(&turn.start, &gate.by)?;
    let policy = Policy {
        start: Some(&turn.start),
        occasion: Occasion::Turn,
        waived: &turn.waived,
        // An agent does not answer for what came before its turn.
        earlier_work: EarlierWork::Doubted,
        ..afresh()
    };
    let verdict = judge(&gate, &mut now, &policy, on_checked)?;
    if verdict.is_done() {
        settling::of_turn(&gate, &verdict, &turn.start, &now.files, earlier.as_ref())?;
    }
    turns.pass_on_notices(project)?;
    Ok(verdict)
}

/// A person who asks for the checks has taken back what they said against running them.
fn end_bans(gate: &Gate) {
    if gate.by.session.is_empty() {
        gate.project.notices.on_error(wishes::note_check_by_person(&gate.project));
    }
}

/// Also returns the files as the checks left them.
fn of_whole_tree(gate: &Gate, on_checked: impl Fn(&Checked)) -> Result<(Verdict, Snapshot)> {
    ensure_checks(gate)?;
    let mut now = Present::of(&gate.tree)?;
    let policy = Policy { earlier_work: EarlierWork::Counts, ..afresh() };
    let verdict = judge(gate, &mut now, &policy, on_checked)?;
    Ok((verdict, now.files))
}

/// The first run in a red project only records what fails: nothing there waits for a person.
fn note_failure(gate: &Gate, verdict: &Verdict, now: &Snapshot) -> Result<()> {
    let Gate { project, tree, .. } = gate;
    let record = last_verdict(project)?;
    if record.is_none() && SinceBaseline::read(project, tree)?.unverified(now)?.is_none() {
        return Ok(());
    }
    let was_let_go = |record: Record| {
        record.state == Progress::NotDone && record.tree.as_deref() == Some(verdict.tree())
    };
    let state = match verdict.standing() {
        _ if record.is_some_and(was_let_go) => Progress::NotDone,
        Standing::Failed | Standing::NeedsPerson => Progress::Failing,
        _ => Progress::Unverified,
    };
    Record::note(project, state, &verdict.headline(), Some(verdict.tree()))
}

fn ensure_checks(gate: &Gate) -> Result<()> {
    if gate.project.config()?.checks.is_empty() {
        bail!(Usage(format!("there are no checks; add a [[check]] to {CONFIG_FILE}")));
    }
    Ok(())
}

fn afresh() -> Policy<'static> {
    Policy { reuse: false, ..Policy::whole_tree() }
}

fn judge(
    gate: &Gate,
    now: &mut Present,
    policy: &Policy,
    on_checked: impl Fn(&Checked),
) -> Result<Verdict> {
    process::catch_interrupts()?;
    gate.judge_from(now, policy, on_checked)
}
