//! A person's sessions, turn by turn. The gate's journal says when each turn began, and the timeline
//! knows those that the journal has missed.

use std::collections::BTreeMap;

use done::Occasion;
use done::journal::{Happening, Line};
use project::Project;
use runners::Synopsis;
use state::log::Entry;
use state::time::Timestamp;
use timeline::Call;

use super::edits;
use super::events::detail;
use super::evidence::{self, Verdict};
use super::footprint::{self, Deed, Past, unknown_changes};
use super::piece::Piece;
use super::sources::Sources;
use crate::model::Standing;

/// By id, each session's turns, oldest first.
pub struct Sessions<'a>(pub BTreeMap<&'a str, Vec<Turn<'a>>>);

#[derive(Default)]
pub struct Turn<'a> {
    pub began: Timestamp,
    /// When anything last happened in it.
    pub ended: Timestamp,
    prompt: Option<&'a str>,
    head: Option<&'a str>,
    /// When the timeline, whose hook runs beside the gate's, says that it began.
    logged_as: Option<Timestamp>,
    deeds: Vec<Deed<'a>>,
    /// Without the prompt.
    journal: Vec<&'a Line>,
    events: Vec<&'a Entry>,
    test_runs: Vec<&'a Synopsis>,
}

/// The session that an event belongs to, unless that is a routine's or there is none.
pub fn session_of(event: &Entry) -> Option<&str> {
    let session = detail(event, "session");
    (!session.is_empty() && detail(event, "run").is_empty()).then_some(session)
}

/// Whether a call is one of a person's session, and changed this project and not a neighbour.
pub fn is_sessions_here(sources: &Sources, Deed { record, call }: &Deed) -> bool {
    let Sources { tree, project, .. } = sources;
    let is_here = |change: &timeline::FileChange| {
        let path = tree.path(&change.name);
        let around = path.parent().and_then(|folder| Project::find(folder, &project.notices));
        path.starts_with(&tree.project) && around.is_none_or(|around| around.root == tree.project)
    };
    is_sessions(call) && record.files.iter().any(|change| edits::is_work(change) && is_here(change))
}

fn is_sessions(call: &Call) -> bool {
    !call.by.session.is_empty() && call.by.run.is_empty()
}

impl<'a> Sessions<'a> {
    pub fn read(sources: &'a Sources, past: &'a Past) -> Self {
        let records = &sources.records;
        let mut sessions = Self(BTreeMap::new());
        for line in &records.journal {
            if let Happening::Prompt { text, head } = &line.what {
                let turn = Turn { head: head.as_deref(), ..Turn::new(line.time, Some(text)) };
                sessions.0.entry(&line.by.session).or_default().push(turn);
            }
        }
        for deed in footprint::deeds(&past.history).filter(|deed| is_sessions(deed.call)) {
            if sessions.0.contains_key(deed.call.by.session.as_str())
                || is_sessions_here(sources, &deed)
            {
                sessions.add_deed(deed);
            }
        }
        for line in &records.journal {
            if let Some(turn) = sessions.turn_at(&line.by.session, line.time) {
                turn.journal.push(line);
            }
        }
        for event in &records.events {
            if let Some(turn) = session_of(event).and_then(|id| sessions.turn_at(id, event.time)) {
                turn.events.push(event);
            }
        }
        for run in &records.test_runs {
            if let Some(turn) = sessions.turn_at(&run.session, run.time) {
                turn.test_runs.push(run);
            }
        }
        sessions
    }

    fn add_deed(&mut self, deed: Deed<'a>) {
        let Call { by, time, turn: logged, .. } = deed.call;
        let turns = self.0.entry(&by.session).or_default();
        let began = logged.as_ref().map(|logged| logged.began);
        let mut after = turns.partition_point(|turn| turn.began <= *time);
        let is_its_turn = |turn: &Turn| {
            began.is_none() || turn.logged_as.is_none_or(|known| Some(known) == began)
        };
        if !turns[..after].last().is_some_and(is_its_turn) {
            let prompt = logged.as_ref().map(|logged| logged.prompt.as_str());
            turns.insert(after, Turn::new(began.unwrap_or(*time), prompt));
            after += 1;
        }
        let turn = &mut turns[after - 1];
        turn.logged_as = turn.logged_as.or(began);
        turn.ended = turn.ended.max(*time);
        turn.deeds.push(deed);
    }

    /// The turn that was under way, which is noted to have lasted until then.
    fn turn_at(&mut self, session: &str, time: Timestamp) -> Option<&mut Turn<'a>> {
        let turns = self.0.get_mut(session)?;
        let at = turns.partition_point(|turn| turn.began <= time).checked_sub(1)?;
        turns[at].ended = turns[at].ended.max(time);
        Some(&mut turns[at])
    }
}

impl<'a> Turn<'a> {
    fn new(began: Timestamp, prompt: Option<&'a str>) -> Self {
        Self { began, ended: began, prompt, ..Self::default() }
    }

    pub fn piece(&self, id: String, sources: &Sources, past: &Past) -> Piece {
        let mut piece = Piece::new(id, self.began, self.ended);
        piece.work.request = self.prompt.map(String::from);
        piece.events = self.events.iter().copied().cloned().collect();
        piece.add_test_runs(self.test_runs.iter().copied());
        let last_change = past.fill(sources, &mut piece, &self.deeds, self.head);
        // A subagent's verdict is on its own part alone.
        let of_main = self.journal.iter().filter(|line| line.by.agent.is_empty());
        let mut verdicts: Vec<_> = of_main.filter_map(|line| Verdict::of(line)).collect();
        verdicts.retain(|verdict| verdict.judged.occasion == Occasion::Turn);
        let last = verdicts.last().filter(|verdict| Some(verdict.time) >= last_change);
        if last.is_some() {
            piece.work.evidence = evidence::of(&verdicts, sources.present());
        }
        let (standing, reason) = match last {
            _ if piece.edits.is_empty() && sources.timeline_covers(self.ended) => {
                (Standing::NothingChanged, None)
            }
            Some(verdict) => verdict.standing(),
            None if piece.edits.is_empty() => unknown_changes(sources),
            None => self.without_verdict(sources),
        };
        piece.stand(standing, reason);
        if let Some(reason) = self.not_done(last) {
            // The checks may have passed, while what the agent said of its work was false.
            let standing = match standing {
                Standing::Proven | Standing::RedAsExpected => Standing::Failed,
                standing => standing,
            };
            piece.stand(standing, reason.to_owned());
        }
        piece
    }

    /// Why the agent was let go with its work not done, if that was the last word.
    fn not_done(&self, last: Option<&Verdict>) -> Option<&'a str> {
        let since = last.map_or(Timestamp::MIN, |verdict| verdict.time);
        let later = self.journal.iter().rev().take_while(|line| line.time >= since);
        later.filter(|line| line.by.agent.is_empty()).find_map(|line| match &line.what {
            Happening::NotDone { reason } => Some(reason.as_str()),
            _ => None,
        })
    }

    fn without_verdict(&self, sources: &Sources) -> (Standing, Option<String>) {
        let mut reason = "no check ran after its last change".to_owned();
        let later = sources.records.journal.iter().filter(|line| line.time > self.ended);
        let mut later = later.filter_map(Verdict::of);
        if later.any(|verdict| verdict.standing().0 == Standing::Proven) {
            reason += "; checks have passed since";
        }
        (Standing::Unverified, Some(reason))
    }
}
