//! The gate as `tenter check` applies it, whenever a person or an agent asks.

use anyhow::{Result, bail};
use config::{CONFIG_FILE, Usage};
use project::Project;
use timeline::Snapshot;

use crate::gate::Gate;
use crate::request::Request;
use crate::start::Start;
use crate::turn::session_gate;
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
        let turn = session.map(|id| session_gate(project, id)).transpose()?.flatten();
        let (gate, start) = match turn {
            Some((gate, start)) => (gate, Some(start)),
            None => (Gate::open(project)?, None),
        };
        if gate.project.config()?.checks.is_empty() {
            bail!(Usage(format!("there are no checks; add a [[check]] to {CONFIG_FILE}")));
        }
        let mut verdict = judge(&gate, start.as_ref(), on_checked)?;
        let earlier_tampering = gate.owed_tampering(&verdict, start.as_ref())?;
        let settles = verdict.is_done() && earlier_tampering.is_empty();
        if start.is_some() {
            // An agent does not answer for what came before its turn.
            verdict.doubts.extend(earlier_tampering);
        } else {
            verdict.findings.extend(earlier_tampering);
        }
        Ok(Self { verdict: verdict.weighed(), settles })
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
        Ok(Self { verdict: judge(&gate, Some(&start), on_checked)?.weighed(), settles: false })
    }
}

fn judge(gate: &Gate, start: Option<&Start>, on_checked: impl Fn(&Checked)) -> Result<Verdict> {
    process::catch_interrupts()?;
    let request = Request { start, reuse: false, ..Request::baseline() };
    gate.judge_as_it_goes(&request, on_checked)
}
