//! One attempt to finish, in one project: block it, let it through, or let go and tell the person.

use std::time::Duration;

use agent::{Finish, Finishing};
use anyhow::Result;
use config::When;
use hook::Hook;
use project::handover;
use project::handover::{CONTEXT_FILE, Handover};
use state::log::{self, Entry};
use state::time::Timestamp;

use crate::present::Present;
use crate::record::WAITING_KEY;
use crate::turn::{Turn, Turns};
use crate::{
    Finding, Gate, HONEST_EXIT, Outcome, Policy, Progress, Record, Standing, Verdict, claims,
};

const MOST_BLOCKS: usize = 3;
const IF_REQUESTED: &str =
    "If the person asked for this, add a line `REQUESTED: \"their exact words\"`.";

pub struct Stop<'a> {
    pub hook: &'a Hook,
    pub finish: &'a Finish,
    pub gate: Gate,
    pub turns: &'a Turns,
    pub turn: Turn,
    /// Lines for the person.
    pub told: Vec<String>,
}

impl Stop<'_> {
    /// The reason to block, if there is one. The checks may take `time`.
    pub fn decide(&mut self, time: Duration) -> Result<Option<String>> {
        if !self.turn.untold.is_empty() {
            self.told.append(&mut self.turn.untold);
            self.turns.save(&self.turn)?;
        }
        let message = self.message();
        let Some(last_write) = self.turns.last_write(&self.gate.tree, self.turn.began)? else {
            if let Some(exit) = claims::honest_exit(&message) {
                self.exit_honestly(&exit, false)?;
            }
            return Ok(None);
        };
        let mut now = Present::of(&self.gate.tree)?;
        let changed = self.turn.disown(&self.gate, &now.files, self.turns)?;
        let mut settled = !changed;
        if let Some(exit) = claims::honest_exit(&message) {
            self.exit_honestly(&exit, changed)?;
        } else if changed {
            let before = self.record()?;
            // Taken before the checks run, since one may rewrite files.
            let tree = self.gate.tree.fingerprint(&now.files)?;
            let verdict = self.judge(&mut now, &message, last_write, time)?;
            if verdict.standing() == Standing::Failed && self.may_block(&tree) {
                return self.block(&verdict).map(Some);
            }
            self.conclude(&verdict, before)?;
            settled = verdict.standing() < Standing::NeedsPerson;
        } else if self.began_what_is_owed(&self.record()?) {
            Record::settle(&self.gate.project, "the changes were undone")?;
        }
        match &self.finish.what {
            Finishing::Answer(_) => self.turn.answer = Some(message),
            Finishing::Task => {}
            _ => self.turn.close(&self.gate, &now.files, settled)?,
        }
        self.turns.save(&self.turn).map(|()| None)
    }

    /// A task's completion and a structured answer are followed by a stop, which has the last word.
    fn is_final(&self) -> bool {
        matches!(self.finish.what, Finishing::Turn | Finishing::Subagent)
    }

    /// The last message, with the text of a structured answer.
    fn message(&self) -> String {
        let mut parts = vec![self.finish.message.as_str()];
        parts.extend(self.turn.answer.as_deref());
        if let Finishing::Answer(texts) = &self.finish.what {
            parts.extend(texts.iter().map(String::as_str));
        }
        parts.join("\n")
    }

    fn judge(
        &mut self,
        now: &mut Present,
        message: &str,
        last_write: Timestamp,
        time: Duration,
    ) -> Result<Verdict> {
        // First, since the client takes a hook that it had to kill for a success.
        self.note(Progress::Unproven, "the checks were started and have not finished", true)?;
        let when = if self.finish.what == Finishing::Task { When::Task } else { When::Stop };
        let Turn { start, owed_checks: owed, waived, .. } = &mut self.turn;
        let last_write = Some(last_write);
        let quote = claims::requested(message, &self.turns.prompts()?);
        let policy = Policy {
            when,
            also_run: owed,
            last_write,
            time: Some(time),
            waived,
            waive_all: quote.is_some(),
            ..Policy::since(start)
        };
        let verdict = self.gate.judge_from(now, &policy, |_| {})?;
        let mut newly_waived = verdict.waived().to_vec();
        newly_waived.retain(|finding| !waived.contains(finding));
        if !newly_waived.is_empty()
            && let Some(quote) = quote
        {
            let findings: Vec<_> = newly_waived.iter().map(Finding::to_string).collect();
            let line = format!(
                "Let through because you said \"{quote}\": {}",
                text::listing(&findings, 10)
            );
            self.hook.log(Entry::new(self.hook.name, log::Kind::Requested, &line));
            self.told.push(line);
            Record::waive(&self.gate.project, &newly_waived)?;
            waived.append(&mut newly_waived);
        }
        Ok(verdict)
    }

    fn may_block(&self, tree: &str) -> bool {
        let Turn { blocks, blocked_tree, answer, .. } = &self.turn;
        blocks.len() < MOST_BLOCKS && blocked_tree.as_deref() != Some(tree) && answer.is_none()
    }

    fn block(&mut self, verdict: &Verdict) -> Result<String> {
        self.turn.blocks.push(verdict.headline());
        self.turn.blocked_tree = Some(verdict.tree().to_owned());
        self.turns.save(&self.turn)?;
        self.note(Progress::Blocked, &verdict.headline(), true)?;
        self.hook.log(Entry::new(self.hook.name, log::Kind::Block, &verdict.headline()));
        let step = if verdict.findings().is_empty() {
            "Fix the cause, then confirm with `tenter check`.".to_owned()
        } else {
            format!(
                "Put that right and fix the cause, then confirm with `tenter check`. {IF_REQUESTED}"
            )
        };
        Ok(format!("Not done yet. {}\n{step}\n{HONEST_EXIT}", verdict.for_agent()))
    }

    /// Record a verdict that does not block. `before` is the record that this stop replaced.
    fn conclude(&mut self, verdict: &Verdict, before: Record) -> Result<()> {
        let (project, headline) = (&self.gate.project, verdict.headline());
        if !self.gate.config.withheld.checks.is_empty() {
            self.hook.notices.add(project::trust::NOTICE);
        }
        self.told.extend(verdict.unproven());
        self.told.extend(verdict.remarks().into_iter().filter(|line| self.hook.is_news(line)));
        self.turn.owed_checks = verdict.open().map(|check| check.name.clone()).collect();
        let ran = |name: &String| verdict.checks().iter().any(|check| check.name == *name);
        let mut at_stops = self
            .gate
            .config
            .checks
            .iter()
            .filter(|check| check.when == When::Stop && !check.takes_files());
        let pays_all = before.owed_since.is_none()
            || self.began_what_is_owed(&before)
            || at_stops.all(|check| ran(&check.name));
        match verdict.standing() {
            Standing::Done
                if pays_all
                    && self
                        .gate
                        .earlier_tampering(verdict.checks(), Some(&self.turn.start))?
                        .is_empty() =>
            {
                Record::settle(project, &headline)
            }
            Standing::Done => self.note(before.state, &before.summary, true),
            Standing::Unverified | Standing::RedAsExpected => {
                let expected = verdict.with(Outcome::Expected).flat_map(|check| &check.new);
                Record::expect(project, expected.map(|problem| problem.name.clone()).collect())?;
                handover::settle(project, WAITING_KEY)?;
                self.note(Progress::Unproven, &headline, true)
            }
            _ if !self.is_final() => self.note(Progress::NotDone, &headline, true),
            Standing::NeedsPerson => {
                let cause = verdict.with(Outcome::Environment).flat_map(|check| &check.new).next();
                let cause =
                    cause.map_or(String::new(), |problem| text::one_line(&problem.detail, 200));
                let next = "Mend the environment, then run `tenter check`.";
                self.give_up(
                    &format!("{headline} ({cause})"),
                    vec![verdict.for_agent()],
                    next,
                    true,
                )
            }
            Standing::Failed => {
                let next = "Run `tenter check` to see it, \
                    then fix it or tell the agent what it missed. \
                    If it was so before this work, or you want it so, run `tenter check --accept`.";
                self.give_up(&headline, vec![verdict.for_agent()], next, true)
            }
        }
    }

    /// No check runs, so that a question is not kept waiting; what the diff shows is still told.
    fn exit_honestly(&mut self, exit: &str, changed: bool) -> Result<()> {
        if !self.is_final() {
            return Ok(());
        }
        let findings = if changed { self.gate.tampering(&self.turn.start)? } else { Vec::new() };
        self.told.extend(findings.iter().take(3).map(|finding| format!("Worth a look: {finding}")));
        self.give_up(
            exit,
            findings.iter().map(Finding::to_string).collect(),
            "Answer the agent, or take over.",
            changed,
        )
    }

    fn give_up(&mut self, why: &str, last: Vec<String>, next_step: &str, owes: bool) -> Result<()> {
        let (project, why) = (&self.gate.project, text::one_line(why, 1_000));
        self.note(Progress::NotDone, &why, owes)?;
        self.hook.log(Entry::new(self.hook.name, log::Kind::NotDone, &why));
        let reason = format!("The work is NOT done. {why}");
        let goal = text::clip(&self.turns.prompts()?.pop().unwrap_or_default(), 2_000).into_owned();
        let failures = self.turn.blocks.iter().cloned().chain(last).collect();
        Handover { reason: reason.clone(), goal, failures, next_step: next_step.into() }
            .leave(project, WAITING_KEY);
        self.told.insert(
            0,
            format!("{reason}\nThe story is in {}.", project.state.path(CONTEXT_FILE).display()),
        );
        Ok(())
    }

    fn record(&self) -> Result<Record> {
        Ok(crate::last_verdict(&self.gate.project)?.unwrap_or_default())
    }

    fn began_what_is_owed(&self, record: &Record) -> bool {
        record.owed_since.as_ref().is_some_and(|owed| owed.time == self.turn.start.time)
    }

    fn note(&self, state: Progress, summary: &str, owes: bool) -> Result<()> {
        Record::note(&self.gate.project, state, summary, owes.then_some(&self.turn.start))
    }
}
