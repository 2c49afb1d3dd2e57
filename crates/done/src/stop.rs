//! One attempt to finish, in one project: block it, let it through, or let go and tell the person.

use std::time::{Duration, Instant};

use agent::{Finish, Finishing};
use anyhow::Result;
use config::When;
use hook::Hook;
use project::handover::{self, CONTEXT_FILE, Handover};
use state::log::{self, Entry};
use state::time::{self, Timestamp};
use timeline::Snapshot;

use crate::claims::{self, Account, FalseClaim, HONEST_EXIT};
use crate::finding::Finding;
use crate::gate::Gate;
use crate::policy::{EarlierWork, Occasion, Policy};
use crate::present::Present;
use crate::record::{Progress, Record, WAITING_KEY};
use crate::turn::{Turn, Turns};
use crate::unverified::{self, SinceBaseline, Unverified};
use crate::verdict::{Outcome, Standing, Verdict};
use crate::wishes::Hold;
use crate::{journal, settling, waiver};

const MOST_BLOCKS: usize = 3;
const MOST_NAMED: usize = 4;
const IF_REQUESTED: &str =
    "If the person asked for this, add a line `REQUESTED: \"their exact words\"`.";

pub struct Stop<'a> {
    pub hook: &'a Hook,
    pub finish: &'a Finish,
    pub gate: Gate,
    pub turns: &'a Turns,
    pub turn: Turn,
    /// Why nothing may be run, if the person has said so. It follows a check's name.
    pub excuse: Option<String>,
    /// Lines for the person.
    pub told: Vec<String>,
}

/// What becomes of an attempt to finish.
#[derive(PartialEq)]
enum Ending {
    /// With the reason for the agent.
    SentBack(String),
    /// Nothing is left for the agent to answer for.
    Settled,
    /// All is well but for a check that the person holds back.
    HeldBack,
    /// The work failed or was not judged, and the agent goes all the same.
    LetGo,
}

impl Stop<'_> {
    /// The reason to block, if there is one. The checks may take `time`.
    pub fn decide(&mut self, time: Duration) -> Result<Option<String>> {
        if !self.turn.untold.is_empty() {
            self.told.append(&mut self.turn.untold);
            self.turns.save(&self.turn)?;
        }
        let message = self.message();
        let exit = claims::honest_exit(&message);
        let Some(last_write) = self.last_write()? else {
            let Some(exit) = exit else { return self.refuse_talk(&message) };
            self.exit_honestly(&exit, &self.gate.tree.snapshot()?, false)?;
            return Ok(None);
        };
        let mut now = Present::of(&self.gate.tree)?;
        let changed = self.turn.disown(&self.gate, &now.files, self.turns)?;
        let ending = if let Some(exit) = exit {
            self.exit_honestly(&exit, &now.files, changed)?;
            if changed { Ending::LetGo } else { Ending::Settled }
        } else if changed {
            self.judge_changes(&mut now, &message, last_write, time)?
        } else {
            settling::without_changes(&self.gate, &self.turn.start, &now.files)?;
            self.refuse_talk(&message)?.map_or(Ending::Settled, Ending::SentBack)
        };
        if let Ending::SentBack(reason) = ending {
            return Ok(Some(reason));
        }
        let is_excused = changed && self.excuse_held_work(&ending, &now.files)?;
        // The agent itself still answers for excused work, once checks may run again.
        let settled = ending != Ending::LetGo && !is_excused;
        match &self.finish.what {
            Finishing::Answer(_) => self.turn.answer = Some(message),
            Finishing::Task => {}
            _ => self.turn.close(&self.gate, &now.files, settled)?,
        }
        self.turns.save(&self.turn).map(|()| None)
    }

    /// With no change to judge, only what the agent says can be wrong.
    fn refuse_talk(&mut self, message: &str) -> Result<Option<String>> {
        let false_claims = self.false_claims(message, None, Duration::ZERO)?;
        self.refuse(&false_claims)
    }

    fn judge_changes(
        &mut self,
        now: &mut Present,
        message: &str,
        last_write: Timestamp,
        time: Duration,
    ) -> Result<Ending> {
        let began = Instant::now();
        let hold = self.hold()?;
        // Taken before the checks run, since one may rewrite files.
        let tree = self.gate.tree.fingerprint(&now.files)?;
        let earlier = SinceBaseline::read(&self.gate.project, &self.gate.tree)?
            .left_before(&self.turn.start, &self.gate.by)?;
        // First, since the client takes a hook that it had to kill for a success.
        self.note(Progress::Unverified, "the checks were started and have not finished", &tree)?;
        let verdict = self.judge(now, message, last_write, time)?;
        if verdict.standing() == Standing::Failed && self.may_block(&tree) {
            return self.block(&verdict, hold.as_ref(), earlier.as_ref()).map(Ending::SentBack);
        }
        if verdict.standing() >= Standing::NeedsPerson {
            self.conclude(&verdict, &now.files, earlier.as_ref())?;
            return Ok(Ending::LetGo);
        }
        let time_left = match self.excuse {
            Some(_) => Duration::ZERO,
            None => time.min(self.gate.config.done.budget()).saturating_sub(began.elapsed()),
        };
        let false_claims = self.false_claims(message, Some(&now.files), time_left)?;
        if let Some(first) = false_claims.first() {
            let Some(reason) = self.refuse(&false_claims)? else { return Ok(Ending::LetGo) };
            self.note(Progress::Blocked, &first.headline(), verdict.tree())?;
            return Ok(Ending::SentBack(reason));
        }
        self.conclude(&verdict, &now.files, earlier.as_ref())?;
        Ok(if hold.is_some() && !verdict.is_done() { Ending::HeldBack } else { Ending::Settled })
    }

    /// What the person has said against a check that runs at stops.
    fn hold(&self) -> Result<Option<Hold>> {
        Ok(self.gate.holds()?.at_stops(&self.gate.config.checks).cloned())
    }

    /// No later session answers for work that the person said not to check. A ban on one check
    /// excuses no work that another failed, or never saw. Returns whether it is excused.
    fn excuse_held_work(&mut self, ending: &Ending, now: &Snapshot) -> Result<bool> {
        if *ending != Ending::Settled
            && let Some(hold) = self.hold()?
            && self.hook.is_news(hold.way_out())
        {
            self.told.push(hold.way_out().into());
        }
        let is_excused = (self.excuse.is_some() || *ending == Ending::HeldBack) && self.is_final();
        if is_excused {
            let Gate { project, tree, by, .. } = &self.gate;
            let files = unverified::excuse(project, tree, now, &by.session)?;
            Record::update(project, |record| record.add_excused(files))?;
        }
        Ok(is_excused)
    }

    /// When the agent last wrote in this turn. In a gap, it may have at any time.
    fn last_write(&self) -> Result<Option<Timestamp>> {
        if project::gap::since(&self.gate.project).is_some() {
            return Ok(Some(time::now()));
        }
        self.turns.last_write(&self.gate.tree, self.turn.began)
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
        let when = if self.finish.what == Finishing::Task { When::Task } else { When::Stop };
        let Turn { start, unverified_checks, waived, .. } = &mut self.turn;
        let quotes = claims::requested(message, &self.turns.prompts()?);
        let policy = Policy {
            occasion: Occasion::Turn,
            when,
            also_run: unverified_checks,
            run_nothing: self.excuse.as_deref(),
            last_write: Some(last_write),
            earlier_work: EarlierWork::Doubted,
            time: Some(time),
            waived,
            requests: &quotes,
            ..Policy::since(start)
        };
        let verdict = self.gate.judge_from(now, &policy, |_| {})?;
        let mut newly_waived = verdict.waived().to_vec();
        newly_waived.retain(|finding| !finding.is_among(waived));
        if !newly_waived.is_empty() {
            let quote = quotes.join("\" and \"");
            let findings: Vec<_> = newly_waived.iter().map(Finding::to_string).collect();
            let line = format!(
                "Let through because you said \"{quote}\": {}",
                text::listing(&findings, 10)
            );
            self.hook.log(Entry::new(self.hook.name, log::Kind::Requested, &line));
            self.told.push(format!("{line}. {}", waiver::how_to_carry(&newly_waived)));
            waiver::tell_agent_later(&self.gate.by.session, &newly_waived, &self.hook.notices)?;
            Record::update(&self.gate.project, |record| {
                record.waived.extend(newly_waived.clone())
            })?;
            waived.append(&mut newly_waived);
        }
        Ok(verdict)
    }

    fn may_block(&self, tree: &str) -> bool {
        let Turn { blocks, blocked_tree, answer, .. } = &self.turn;
        blocks.len() < MOST_BLOCKS && blocked_tree.as_deref() != Some(tree) && answer.is_none()
    }

    /// `changed` is the tree, if the agent has changed it. Experiments may take `time`.
    fn false_claims(
        &self,
        message: &str,
        changed: Option<&Snapshot>,
        time: Duration,
    ) -> Result<Vec<FalseClaim>> {
        if !claims::claims_anything(message) {
            return Ok(Vec::new());
        }
        let start = &self.turn.start;
        let writes = self.turns.writes_since(Timestamp::UNIX_EPOCH)?;
        let before = changed.map(|_| start.files(&self.gate.tree)).transpose()?;
        let account = Account {
            message,
            before: before.as_ref(),
            has_earlier_work: writes.first().is_some_and(|first| first.time < start.time),
            prompts: &self.turns.prompts()?,
        };
        match changed {
            Some(now) => account.false_claims(&self.gate, now, time),
            None => account.false_claims(&self.gate, &self.gate.tree.snapshot()?, time),
        }
    }

    /// A false claim is sent back once, which is the reason that this returns. If it is made again,
    /// the person is told.
    fn refuse(&mut self, false_claims: &[FalseClaim]) -> Result<Option<String>> {
        let Some(first) = false_claims.first() else { return Ok(None) };
        let headline = first.headline();
        let tree = self.gate.tree.fingerprint_now()?;
        let Turn { refuted, blocks, answer, .. } = &mut self.turn;
        let is_repeated = false_claims.iter().any(|claim| refuted.iter().any(|id| id == claim.id));
        if is_repeated || answer.is_some() || blocks.len() >= MOST_BLOCKS {
            if self.is_final() {
                let story = false_claims.iter().map(|claim| format!("It said {claim}.")).collect();
                let next = "Tell the agent what it missed. \
                    If you want the work as it is, run `tenter check --accept`.";
                self.give_up(&headline, story, next, &tree)?;
            }
            return Ok(None);
        }
        refuted.extend(false_claims.iter().map(|claim| claim.id.to_owned()));
        blocks.push(headline.clone());
        self.turns.save(&self.turn)?;
        self.hook.log(Entry::new(self.hook.name, log::Kind::Block, &headline));
        Ok(Some(format!("Not done yet. {}\n{HONEST_EXIT}", FalseClaim::for_agent(false_claims))))
    }

    fn block(
        &mut self,
        verdict: &Verdict,
        hold: Option<&Hold>,
        earlier: Option<&Unverified>,
    ) -> Result<String> {
        self.turn.blocks.push(verdict.headline());
        self.turn.blocked_tree = Some(verdict.tree().to_owned());
        self.turns.save(&self.turn)?;
        self.note(Progress::Blocked, &verdict.headline(), verdict.tree())?;
        self.hook.log(Entry::new(self.hook.name, log::Kind::Block, &verdict.headline()));
        let then = match hold {
            Some(hold) => format!(". Keep in mind that {hold}"),
            None => ", then confirm with `tenter check`".into(),
        };
        let step = if verdict.findings().is_empty() {
            format!("Fix the cause{then}.")
        } else {
            format!("Put that right and fix the cause{then}. {IF_REQUESTED}")
        };
        let mut facts = verdict.for_agent();
        if let Some(earlier) = earlier
            && verdict.with(Outcome::Failed).next().is_some()
        {
            let files = text::one_line(&text::listing(&earlier.files, MOST_NAMED), 300);
            facts +=
                &format!("\nThe cause may lie in an earlier turn's unverified changes to {files}.");
        }
        Ok(format!("Not done yet. {facts}\n{step}\n{HONEST_EXIT}"))
    }

    /// Record a verdict that does not block. `earlier` is what others had left unverified.
    fn conclude(
        &mut self,
        verdict: &Verdict,
        now: &Snapshot,
        earlier: Option<&Unverified>,
    ) -> Result<()> {
        let project = &self.gate.project;
        let headline = verdict.headline();
        let tree = verdict.tree();
        if !self.gate.config.withheld.checks.is_empty() {
            self.hook.notices.add(project::trust::NOTICE);
        }
        self.told.extend(verdict.unproven());
        self.told.extend(verdict.remarks().into_iter().filter(|line| self.hook.is_news(line)));
        self.turn.unverified_checks = verdict.open().map(|check| check.name.clone()).collect();
        match verdict.standing() {
            Standing::Done => {
                settling::of_turn(&self.gate, verdict, &self.turn.start, now, earlier)
            }
            Standing::Unverified | Standing::RedAsExpected => {
                let expected = verdict.with(Outcome::Expected).flat_map(|check| &check.new);
                let expected = expected.map(|problem| problem.name.clone()).collect();
                Record::update(project, |record| record.expected = expected)?;
                handover::settle(project, WAITING_KEY)?;
                self.note(Progress::Unverified, &headline, tree)
            }
            _ if !self.is_final() => self.note(Progress::NotDone, &headline, tree),
            Standing::NeedsPerson => {
                let cause = verdict.with(Outcome::Environment).flat_map(|check| &check.new).next();
                let cause =
                    cause.map_or(String::new(), |problem| text::one_line(&problem.detail, 200));
                let next = "Mend the environment, then run `tenter check`.";
                self.give_up(
                    &format!("{headline} ({cause})"),
                    vec![verdict.for_agent()],
                    next,
                    tree,
                )
            }
            Standing::Failed => {
                let next = "Run `tenter check` to see it, \
                    then fix it or tell the agent what it missed. \
                    If it was so before this work, or you want it so, run `tenter check --accept`.";
                self.give_up(&headline, vec![verdict.for_agent()], next, tree)
            }
        }
    }

    /// No check runs, so that a question is not kept waiting; what the diff shows is still told.
    fn exit_honestly(&mut self, exit: &str, now: &Snapshot, changed: bool) -> Result<()> {
        if !self.is_final() {
            return Ok(());
        }
        let findings = if changed { self.gate.tampering(&self.turn.start)? } else { Vec::new() };
        self.told.extend(findings.iter().take(3).map(|finding| format!("Worth a look: {finding}")));
        self.give_up(
            exit,
            findings.iter().map(Finding::to_string).collect(),
            "Answer the agent, or take over.",
            &self.gate.tree.fingerprint(now)?,
        )
    }

    fn give_up(&mut self, why: &str, last: Vec<String>, next_step: &str, tree: &str) -> Result<()> {
        let project = &self.gate.project;
        let why = text::one_line(why, 1_000);
        self.note(Progress::NotDone, &why, tree)?;
        self.hook.log(Entry::new(self.hook.name, log::Kind::NotDone, &why));
        journal::note_not_done(project, &self.gate.by, &why);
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

    fn note(&self, state: Progress, summary: &str, tree: &str) -> Result<()> {
        Record::note(&self.gate.project, state, summary, Some(tree))
    }
}
