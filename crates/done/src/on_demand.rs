//! The gate as `tenter check` applies it, whenever a person or an agent asks.

use anyhow::{Result, bail};
use config::{CONFIG_FILE, Usage};
use project::Project;
use timeline::Snapshot;

use crate::gate::Gate;
use crate::policy::{EarlierWork, Policy};
use crate::present::Present;
use crate::record::Record;
use crate::turn::Turns;
use crate::verdict::{Checked, Verdict};

pub struct OnDemand {
    pub verdict: Verdict,
    /// Whether it proves the work that was left unfinished.
    pub settles: bool,
}

impl OnDemand {
    /// Runs every check. The agent of `session` is shown what its stop will be judged by.
    pub fn of_tree(
        project: &Project,
        session: Option<&str>,
        on_checked: impl Fn(&Checked),
    ) -> Result<Self> {
        let turns = session.map(|id| Turns::of(id, "", &project.notices)).transpose()?;
        let turn = turns.as_ref().map(|turns| turns.get(&project.root)).transpose()?.flatten();
        let mut agents = turns.zip(turn);
        let gate = match &agents {
            Some((turns, turn)) => turn.gate(turns)?,
            None => Gate::open(project)?,
        };
        if gate.project.config()?.checks.is_empty() {
            bail!(Usage(format!("there are no checks; add a [[check]] to {CONFIG_FILE}")));
        }
        let mut now = Present::of(&gate.tree)?;
        let mut start = None;
        if let Some((turns, turn)) = &mut agents {
            turn.disown(&gate, &now.files, turns)?;
            start = Some(turn.start.clone());
        }
        // An agent does not answer for what came before its turn.
        let earlier_work = if start.is_some() { EarlierWork::Doubted } else { EarlierWork::Counts };
        let policy = Policy { start: start.as_ref(), earlier_work, ..afresh() };
        let verdict = judge(&gate, &mut now, &policy, on_checked)?;
        if let Some((turns, _)) = &agents {
            turns.pass_on_notices(project)?;
        }
        let settles = verdict.proves_earlier_work();
        // An agent's stop has the last word on its work.
        if start.is_none() && !settles {
            Record::withdraw(project, &verdict.headline())?;
        }
        Ok(Self { verdict, settles })
    }

    /// Judges the changes since this branch left `base`.
    pub fn of_branch(project: &Project, base: &str, on_checked: impl Fn(&Checked)) -> Result<Self> {
        let gate = Gate::open(project)?;
        let git = gate.tree.git().ok_or_else(|| Usage("--base needs a git repository".into()))?;
        let Ok(fork) = git.text(["merge-base", "--end-of-options", base, "HEAD"]) else {
            bail!(Usage(format!(
                "`{base}` is no commit that shares history with HEAD; \
                 a shallow clone must fetch it first"
            )));
        };
        let start = gate.start_from(&Snapshot::of_commit(&fork))?;
        let policy = Policy { start: Some(&start), ..afresh() };
        let verdict = judge(&gate, &mut Present::of(&gate.tree)?, &policy, on_checked)?;
        Ok(Self { verdict, settles: false })
    }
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
