//! One event, with where it happened and what has been said about it already.

use std::cell::OnceCell;
use std::rc::Rc;

use agent::{Event, SettingsScope};
use anyhow::Result;
use clients::{Origin, ReceivedEvent};
use project::Project;
use serde::{Deserialize, Serialize};
use state::log::Entry;
use state::{Notices, State};

/// The copies of a hook that is wired twice run at the same moment, so each finds the other among
/// the last few records.
const RECENTLY_SEEN: u64 = 2 << 10;

/// What a judge is given.
pub struct Hook {
    pub name: &'static str,
    pub event: Event,
    pub project: Option<Project>,
    /// Told to the person with the answer, each once in a session.
    pub notices: Notices,
    input: Rc<Input>,
    identity: Option<String>,
    first: OnceCell<bool>,
}

/// What the process was given, which all of its events share.
pub(crate) struct Input {
    pub payload: String,
    pub origin: Box<dyn Origin>,
    /// Which settings file started this process: `--wired user`, `--wired local`, or neither.
    pub wired_by: String,
}

#[derive(Serialize, Deserialize)]
struct SeenEvent {
    event: String,
    by: String,
    /// How many more processes with the same `by` were still to get this event.
    #[serde(default)]
    to_come: usize,
}

impl Hook {
    pub(crate) fn new(
        name: &'static str,
        ReceivedEvent { mut event, identity }: ReceivedEvent,
        input: Rc<Input>,
        notices: Notices,
    ) -> Result<Self> {
        if !event.cwd.is_absolute() {
            event.cwd = std::env::current_dir()?.join(&event.cwd);
        }
        let project = Project::find(&event.cwd, &notices);
        state::fired::note(project.as_ref().map(|project| project.root.as_path()), name);
        Ok(Self { name, event, project, notices, input, identity, first: OnceCell::new() })
    }

    /// This session's folder in the user's state directory, which exists with or without a project.
    pub fn session(&self) -> Result<State> {
        Ok(State::of_user(&self.notices)?.session(&self.event.session))
    }

    /// Whose settings started this process. `None` if the plugin did.
    pub fn wired_in(&self) -> Option<SettingsScope> {
        match self.input.wired_by.as_str() {
            clients::WIRED_BY_PLUGIN => None,
            "user" => Some(SettingsScope::User),
            "local" => Some(SettingsScope::Local),
            _ => Some(SettingsScope::Project),
        }
    }

    /// False if the same hook, wired by another settings file, has this event too. Ask just before
    /// counting, logging or saying something, since it costs an append. A guard's refusal must not
    /// depend on it.
    pub fn is_first(&self) -> bool {
        *self.first.get_or_init(|| self.claim().unwrap_or(true))
    }

    fn claim(&self) -> Result<bool> {
        let identity = self.identity.as_ref();
        let event = text::digest(identity.unwrap_or(&self.input.payload));
        let journal = self.session()?.journal(&format!("{}.seen", self.name));
        journal.extend(RECENTLY_SEEN, |mut seen: Vec<SeenEvent>| {
            seen.retain(|earlier| earlier.event == event);
            let by = self.input.wired_by.clone();
            if identity.is_some() {
                return (vec![SeenEvent { event, by, to_come: 0 }], seen.is_empty());
            }
            // Two stops can be alike to the byte, so an event without an id is new unless another
            // copy has seen it more often, or one that cannot be told from us expects us.
            let previous = seen.iter().rfind(|earlier| earlier.by == by);
            if let Some(to_come) = previous.and_then(|previous| previous.to_come.checked_sub(1)) {
                return (vec![SeenEvent { event, by, to_come }], false);
            }
            let copies = |by: &str| self.input.origin.copies(self.name, by, &self.event.cwd);
            let times = |by: &str| {
                let records = seen.iter().filter(|earlier| earlier.by == by).count();
                records.div_ceil(copies(by))
            };
            let first = !seen.iter().any(|other| other.by != by && times(&other.by) > times(&by));
            let to_come = copies(&by) - 1;
            (vec![SeenEvent { event, by, to_come }], first)
        })
    }

    /// True the first time in a session that any hook has this to say.
    pub fn is_news(&self, notice: &str) -> bool {
        let event = text::digest(notice);
        let tell = |told: Vec<SeenEvent>| {
            if told.iter().any(|earlier| earlier.event == event) {
                return (Vec::new(), false);
            }
            (vec![SeenEvent { event, by: self.name.into(), to_come: 0 }], true)
        };
        let told = self.session().map(|session| session.journal("told"));
        told.and_then(|told| told.extend(u64::MAX, tell)).unwrap_or(true)
    }

    /// Adds to the project's log, or to the user's where there is no project, once however the hook
    /// is wired.
    pub fn log(&self, mut entry: Entry) {
        let state = match &self.project {
            Some(project) => Ok(project.state.clone()),
            None => State::of_user(&self.notices),
        };
        let Some(state) = self.notices.on_error(state) else {
            return;
        };
        if !self.is_first() {
            return;
        }
        for (key, value) in [("session", &self.event.session), ("agent", &self.event.agent.name)] {
            if !value.is_empty() {
                entry = entry.with(key, value.as_str());
            }
        }
        if let Some(run) = state::current_run().as_deref().and_then(std::path::Path::file_name) {
            entry = entry.with("run", run.to_string_lossy());
        }
        entry.record(&state);
    }
}
