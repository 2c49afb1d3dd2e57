//! Other runs in the same checkout at the same time, whose report files look like a run's own.

use std::time::SystemTime;

use project::Project;
use state::time::DAY;
use timeline::{Actor, Call, Purpose, Tree};

use crate::invocation::Invocation;
use crate::record::{Entry, Origin, RecordedRun, RunLog};
use crate::runner::{Runner, Shape};

/// The place of a run that other sessions, subagents and the gate may be working in too.
#[derive(Clone, Copy)]
pub struct Checkout<'a> {
    pub project: &'a Project,
    /// Whose run it is. Its own call is still open, unlike the gate's.
    pub agent: Option<&'a Actor>,
}

impl Checkout<'_> {
    /// Up to when another run may have been writing `runner`'s reports, if one was since `began`.
    pub(crate) fn shared_until(
        &self,
        runner: &Runner,
        command: &str,
        began: SystemTime,
    ) -> Option<SystemTime> {
        // A run is recorded before its call is closed, so in this order none slips through.
        if self.other_calls(command).iter().any(|call| self.may_start(call, runner)) {
            return Some(SystemTime::now() + DAY);
        }
        let entries = RunLog::of(self.project).entries();
        let in_project = entries.iter().filter(|entry| entry.by != Origin::Copy);
        let mut meanwhile =
            in_project.filter_map(Entry::run).take_while(|run| ended(run) > Some(began));
        let latest = meanwhile.find(|run| {
            run.result.runners.iter().any(|name| name == runner.name)
                || run.kind == config::CheckKind::Test && may_write(&run.invocation(), runner)
        });
        latest.and_then(ended)
    }

    fn other_calls(&self, command: &str) -> Vec<Call> {
        let tree = Tree::open(&self.project.root, &self.project.notices);
        let mut calls = tree.map(|tree| tree.running_calls()).unwrap_or_default();
        if let Some(agent) = self.agent {
            let label = Call::label_of(command);
            let is_own = |call: &Call| call.by == *agent && call.label == label;
            if let Some(own) = calls.iter().rposition(is_own) {
                calls.remove(own);
            }
        }
        calls
    }

    fn may_start(&self, call: &Call, runner: &Runner) -> bool {
        match call.purpose {
            Purpose::Check => true,
            Purpose::Command => {
                let script = shell::read(&call.label, &self.project.root);
                Invocation::find(&script, &[]).is_some_and(|other| may_write(&other, runner))
            }
            Purpose::Edit | Purpose::Step | Purpose::Undo => false,
        }
    }
}

fn ended(run: &RecordedRun) -> Option<SystemTime> {
    run.on.time.try_into().ok()
}

/// Any runner may stand behind a test script, theirs or ours.
fn may_write(other: &Invocation, runner: &Runner) -> bool {
    let started = other.tools.iter().filter_map(|tool| tool.runner);
    let started: Vec<_> = started.filter(|known| known.shape != Shape::Launcher).collect();
    let is_either_unknown = started.is_empty() || runner.commands.is_empty();
    started.iter().any(|known| known.name == runner.name) || other.certain && is_either_unknown
}
