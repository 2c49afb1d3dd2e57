//! Opening each call that may write before it runs, and closing it when it has.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent::{Answer, CallResult, EventKind, FinishedCall, Purpose, Tool};
use anyhow::Result;
use effects::Places;
use hook::Hook;
use state::State;
use timeline::{Actor, Call, Ending, Name, Reach, Session, Tree, WritingCall};

use crate::losses;
use crate::reach::{self, Writing};

pub const BINARY: &str = "track-changes";

/// What was copied ahead of a call.
pub struct Kept {
    /// What `tenter undo` will know the call by.
    pub id: String,
    /// The files that could not be copied, as absolute paths.
    pub unkept: Vec<PathBuf>,
    /// The projects whose timelines hold the copies.
    pub projects: Vec<PathBuf>,
}

struct Tracker<'a> {
    hook: &'a Hook,
    session: Session,
    /// The agent whose calls these are.
    by: Actor,
}

pub fn track_changes(hook: &Hook) -> Result<Answer> {
    track(hook, Answer::silent())
}

/// For a guard whose project was wired before there was a `track-changes`: does its job too.
pub fn stand_in(hook: &Hook, answer: Answer) -> Answer {
    let is_denied = matches!(answer.decision, Some(agent::Decision::Block(_)));
    if is_denied || !clients::session_lacks(BINARY, &hook.event.cwd) {
        return answer;
    }
    if matches!(hook.event.kind, EventKind::Prompt(_)) {
        hook.notices.add(
            "the hooks here were wired by an earlier release. Run `tenter init`, so that \
             `tenter undo` covers every tool.",
        );
    }
    hook.notices.on_error(track(hook, answer.clone())).unwrap_or(answer)
}

/// The same for the hook that such a project has after each batch.
pub fn stand_in_after_batch(hook: &Hook, answer: Answer) -> Answer {
    if matches!(hook.event.kind, EventKind::AfterBatch(_)) {
        stand_in(hook, answer)
    } else {
        answer
    }
}

/// Opens the call, whether or not `track-changes` has yet, and copies `paths` before all else.
pub fn keep_first(hook: &Hook, call: &agent::Call, paths: &[PathBuf]) -> Result<Option<Kept>> {
    let Some(mut writing) = reach::of(hook, call) else { return Ok(None) };
    let mut by_project = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for path in paths {
        let around = writing.reaches.keys().rfind(|project| path.starts_with(project));
        by_project
            .entry(around.unwrap_or(&writing.project).clone())
            .or_default()
            .push(path.clone());
    }
    if paths.is_empty() {
        by_project.insert(writing.project.clone(), Vec::new());
    }
    for (project, paths) in &by_project {
        writing.reaches.entry(project.clone()).or_default().named.extend(paths.iter().cloned());
    }
    let id = Tracker::new(hook)?.open(call, &writing)?;
    let mut unkept = Vec::new();
    for (project, paths) in &by_project {
        let tree = Tree::open(project, &hook.notices)?;
        unkept.extend(tree.unkept(&id, paths).iter().map(|name: &Name| tree.path(name)));
    }
    Ok(Some(Kept { id, unkept, projects: by_project.into_keys().collect() }))
}

/// What the timeline knows the call by.
pub fn id_of(hook: &Hook, call: &agent::Call) -> String {
    Call::id_of(&key(hook, call))
}

/// The call will not run.
pub fn deny(hook: &Hook, call: &agent::Call) -> Result<()> {
    // Without an id it could not be told from a later call that does run.
    let Some(writing) = reach::of(hook, call).filter(|_| !call.id.is_empty()) else {
        return Ok(());
    };
    let id = Call::id_of(&key(hook, call));
    writing
        .reaches
        .keys()
        .try_for_each(|project| Tree::open(project, &hook.notices)?.deny_call(&id))
}

/// The agent that the event is about.
pub fn actor(hook: &Hook) -> Actor {
    Actor::agent(&hook.event.session, &hook.event.agent.id)
}

fn ids_beside(hook: &Hook, call: &agent::Call) -> Vec<String> {
    call.beside.iter().map(|other| Call::id_of(&key_of(hook, other))).collect()
}

fn key(hook: &Hook, call: &agent::Call) -> String {
    if call.id.is_empty() { key_of(hook, &call.digest.to_string()) } else { key_of(hook, &call.id) }
}

fn key_of(hook: &Hook, call_id: &str) -> String {
    format!("{} {call_id}", hook.event.session)
}

/// A change that is missed here would pass for the person's, so the gate is told of the gap.
fn track(hook: &Hook, answer: Answer) -> Result<Answer> {
    record(hook, answer).inspect_err(|_| open_gap(hook))
}

fn open_gap(hook: &Hook) {
    if let Some(project) = &hook.project {
        hook.notices.on_error(project::gap::open(project));
    }
}

fn record(hook: &Hook, answer: Answer) -> Result<Answer> {
    let writing = match &hook.event.kind {
        EventKind::BeforeCall { call, .. } => match reach::of(hook, call) {
            None => return Ok(answer),
            writing => writing,
        },
        _ => None,
    };
    let tracker = Tracker::new(hook)?;
    match (&hook.event.kind, writing) {
        (EventKind::BeforeCall { call, .. }, Some(writing)) => drop(tracker.open(call, &writing)?),
        (EventKind::Prompt(prompt), _) => tracker.begin_turn(prompt)?,
        (EventKind::AfterBatch(calls), _) => tracker.after_batch(calls)?,
        (EventKind::BackgroundEnded { tasks, .. }, _) => {
            let ended: Vec<_> =
                tasks.iter().map(|task| Call::id_of(&key_of(hook, &task.call))).collect();
            tracker.close(|call, _| {
                if ended.contains(&call.id) { Ending::Returned } else { Ending::Unchanged }
            })?;
        }
        (EventKind::WakeUp, _) => tracker.close(unless_in_background)?,
        // The client shows no answer to this event, so a loss is told with the next prompt.
        (EventKind::Interrupted, _) => return tracker.interrupt().map(|()| answer),
        _ => return Ok(answer),
    }
    losses::tell(hook, answer)
}

fn unless_in_background(_: &Call, in_background: bool) -> Ending {
    if in_background { Ending::Unchanged } else { Ending::Returned }
}

impl<'a> Tracker<'a> {
    fn new(hook: &'a Hook) -> Result<Self> {
        Ok(Self {
            hook,
            session: Session::of(&hook.event.session, &hook.notices)?,
            by: actor(hook),
        })
    }

    fn agent(&self) -> &str {
        &self.by.agent
    }

    /// Esc also ends the calls of subagents, which send no event of their own.
    fn interrupt(&self) -> Result<()> {
        for agent in self.session.agents_with_open_calls() {
            let by = Actor { agent, ..self.by.clone() };
            Self { by, ..Self::new(self.hook)? }.close(unless_in_background)?;
        }
        Ok(())
    }

    /// Returns the id that the timeline knows the call by.
    fn open(&self, call: &agent::Call, writing: &Writing) -> Result<String> {
        let hook = self.hook;
        let purpose = match call.tool {
            Tool::Edit(_) => timeline::Purpose::Edit,
            _ => timeline::Purpose::Command,
        };
        let beside = ids_beside(hook, call);
        let call = Call {
            turn: self.session.turn(),
            in_background: runs_on(call),
            ..Call::new(&key(hook, call), &writing.label, purpose, actor(hook))
        };
        let clock_was_set_back = call.turn.as_ref().is_some_and(|turn| call.time < turn.began);
        if clock_was_set_back {
            open_gap(hook);
        }
        self.session.note_call(&WritingCall {
            time: call.time,
            agent: self.agent().to_owned(),
            projects: writing.reaches.keys().cloned().collect(),
            anywhere: writing.reaches.values().any(|reach| reach.anywhere),
        })?;
        for (project, reach) in &writing.reaches {
            let tree = Tree::open(project, &hook.notices)?;
            self.session.note_open(self.agent(), &tree.project, &tree.root)?;
            let closed =
                tree.open_call(&call, &Reach { beside: beside.clone(), ..reach.clone() })?;
            self.note_losses(&tree, &closed.with_losses)?;
        }
        Ok(call.id)
    }

    fn begin_turn(&self, prompt: &str) -> Result<()> {
        let hook = self.hook;
        self.session.begin_turn(prompt)?;
        let here = Tree::open(
            &Places::around(&hook.event.cwd, hook.project.as_ref()).project,
            &hook.notices,
        )?;
        let mut trees = self.open_trees()?;
        trees.retain(|tree| tree.root != here.root);
        for tree in trees.iter().chain([&here]) {
            let closed = tree.begin_turn(&self.by)?;
            self.note_losses(tree, &closed.with_losses)?;
        }
        self.session.note_all_closed(self.agent())
    }

    fn after_batch(&self, calls: &[FinishedCall]) -> Result<()> {
        let hook = self.hook;
        hook.notices.on_error(crate::made::note(hook, calls));
        let may_be_unseen = |finished: &&FinishedCall| {
            finished.call.purpose() == Some(Purpose::Unknown)
                && !matches!(finished.result, CallResult::Refused(_))
        };
        // The wiring of an earlier release has no hook before such a tool.
        if hook.name != BINARY
            && let Some(unseen) = calls.iter().rfind(may_be_unseen)
        {
            self.open_late(&unseen.call)?;
        }
        let ended = calls.iter().map(|finished| (id_of(hook, &finished.call), ending_of(finished)));
        let running = calls.iter().flat_map(|finished| ids_beside(hook, &finished.call));
        let endings: Vec<_> = ended.chain(running.map(|id| (id, Ending::Unchanged))).collect();
        self.close(|call, in_background| {
            let known = endings.iter().find(|(id, _)| *id == call.id);
            known.map_or_else(|| unless_in_background(call, in_background), |(_, ending)| *ending)
        })
    }

    /// What has changed since the last look is taken for the call's doing.
    fn open_late(&self, call: &agent::Call) -> Result<()> {
        let Some(mut writing) = reach::of(self.hook, call) else { return Ok(()) };
        *writing.here() = Reach::since_last_look();
        self.open(call, &writing).map(drop)
    }

    fn close(&self, ending: impl Fn(&Call, bool) -> Ending) -> Result<()> {
        let trees = self.open_trees()?;
        if trees.is_empty() {
            return Ok(());
        }
        let mut has_open = false;
        for tree in trees {
            let closed = tree.close_calls(&self.by, &ending)?;
            has_open |= closed.has_open;
            self.note_losses(&tree, &closed.with_losses)?;
        }
        self.session.note_end(self.agent())?;
        if has_open { Ok(()) } else { self.session.note_all_closed(self.agent()) }
    }

    fn open_trees(&self) -> Result<Vec<Tree>> {
        let state = State::of_user(&self.hook.notices)?;
        let open = self.session.open_trees(self.agent())?.into_iter();
        Ok(open.map(|(project, root)| Tree::at(project, root, &state)).collect())
    }

    fn note_losses(&self, tree: &Tree, calls: &[Call]) -> Result<()> {
        calls.iter().try_for_each(|call| losses::note(self.hook, tree, call))
    }
}

/// Whether it was asked to go on in the background.
fn runs_on(call: &agent::Call) -> bool {
    match &call.tool {
        Tool::Shell(shell) => shell.in_background,
        _ => call.purpose() == Some(Purpose::Wait),
    }
}

fn ending_of(finished: &FinishedCall) -> Ending {
    match finished.result {
        CallResult::Refused(_) => Ending::Refused,
        CallResult::Backgrounded(_) => Ending::Backgrounded,
        _ if runs_on(&finished.call) => Ending::Backgrounded,
        _ => Ending::Returned,
    }
}
