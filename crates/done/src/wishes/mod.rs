//! The person decides whether checks run: by what they tell the agent, or with
//! `tenter pause --checks`.

#[cfg(test)]
mod examples;
mod reading;
mod wish;

use std::fmt;

use anyhow::Result;
use config::{Check, CheckKind, When};
use project::Project;
use runners::{Entry, Origin, RunLog};
use serde::{Deserialize, Serialize};
use state::pause::{self, Paused};
use state::time::{self, Timestamp};
use state::{Notices, State};

use self::wish::{Subject, Want, Wish};

/// In the session's folder, so that it holds through compaction and resume, and for subagents.
const WISHES_FILE: &str = "wishes.json";
/// In the project's folder.
const CHECKED_FILE: &str = "checked-by-person.json";

#[derive(Default, Serialize, Deserialize)]
struct Heard {
    /// Oldest first.
    wishes: Vec<(Timestamp, Wish)>,
}

#[derive(Default, Serialize, Deserialize)]
struct CheckedByPerson {
    time: Timestamp,
}

/// Why a check must not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    /// The person said this.
    Said(String),
    PausedUntil(Timestamp),
}

/// The checks that the person holds back from one session.
#[derive(Clone, Debug, Default)]
pub struct Holds {
    /// By the name of the check.
    held: Vec<(String, Hold)>,
    on_tests: Option<Hold>,
}

/// Notes what a person's prompt says about running checks.
pub fn hear(session: &str, prompt: &str, notices: &Notices) -> Result<()> {
    let wishes = reading::wishes_in(prompt);
    if wishes.is_empty() {
        return Ok(());
    }
    State::of_user(notices)?.session(session).update_json(WISHES_FILE, |heard: &mut Heard| {
        for wish in wishes {
            heard.wishes.retain(|(_, old)| old.subject != wish.subject || old.want != wish.want);
            heard.wishes.push((time::now(), wish));
        }
    })
}

/// A person who runs the checks has taken back what they said before.
pub fn note_check_by_person(project: &Project) -> Result<()> {
    project.state.write_json(CHECKED_FILE, &CheckedByPerson { time: time::now() })
}

impl Holds {
    /// `session` is empty for a person's own command, which nothing holds back.
    pub fn of(project: &Project, session: &str, checks: &[Check]) -> Result<Self> {
        if session.is_empty() {
            return Ok(Self::default());
        }
        if let Some(until) = pause::until(&project.root, Paused::Checks, &project.notices) {
            let hold = Hold::PausedUntil(until);
            let held = checks.iter().map(|check| (check.name.clone(), hold.clone())).collect();
            return Ok(Self { held, on_tests: Some(hold) });
        }
        let home = State::of_user(&project.notices)?.session(session);
        let Some(Heard { wishes }) = home.read_json(WISHES_FILE)? else {
            return Ok(Self::default());
        };
        let checked: CheckedByPerson = project.state.read_json(CHECKED_FILE)?.unwrap_or_default();
        let mut standing = Vec::new();
        for (time, mut wish) in wishes.into_iter().filter(|(time, _)| *time > checked.time) {
            if wish.subject == Subject::Unnamed && agent_ran_all_tests(project, checks, time) {
                wish.subject = Subject::Everything;
            }
            standing.push(wish);
        }
        Ok(Self::after(&standing, checks))
    }

    fn after(wishes: &[Wish], checks: &[Check]) -> Self {
        let held = |check: &Check| Some((check.name.clone(), hold_on(check, checks, wishes)?));
        Self {
            held: checks.iter().filter_map(held).collect(),
            on_tests: hold_on(&Check::new("", CheckKind::Test, ""), &[], wishes),
        }
    }

    pub fn on(&self, check: &str) -> Option<&Hold> {
        self.held.iter().find(|(name, _)| name == check).map(|(_, hold)| hold)
    }

    /// What holds back a command that may run any test, such as a task's verifier.
    pub fn on_tests(&self) -> Option<&Hold> {
        self.on_tests.as_ref()
    }

    /// What holds back a check that a stop would run.
    pub fn at_stops(&self, checks: &[Check]) -> Option<&Hold> {
        checks
            .iter()
            .filter(|check| check.when == When::Stop)
            .find_map(|check| self.on(&check.name))
    }

    pub fn any(&self) -> Option<&Hold> {
        self.held.first().map(|(_, hold)| hold).or(self.on_tests())
    }
}

/// "Now run them" may be about migrations, or two new tests. The agent has the conversation, so
/// what it ran next shows what was meant.
fn agent_ran_all_tests(project: &Project, checks: &[Check], since: Timestamp) -> bool {
    let entries = RunLog::of(project).entries();
    let by_agent = entries.iter().filter(|entry| entry.by == Origin::Agent).filter_map(Entry::run);
    let runs: Vec<_> = by_agent.take_while(|run| run.on.time > since).collect();
    let has_run = |check: &Check| {
        runs.iter().any(|run| run.takes_in(&check.run, &project.root.join(&check.cwd)))
    };
    let is_suite = |check: &&Check| check.kind == CheckKind::Test && check.when == When::Stop;
    let mut suites = checks.iter().filter(is_suite).peekable();
    suites.peek().is_some() && suites.all(has_run)
}

/// The last ban that no later request took back. "Run the tests" does not take back "don't run the
/// e2e tests" from a check of that name.
fn hold_on(check: &Check, all: &[Check], wishes: &[Wish]) -> Option<Hold> {
    let mut bans: Vec<&Wish> = Vec::new();
    for wish in wishes {
        match wish.want {
            Want::DoNotRun if wish.subject.may_be_in(check, all) => bans.push(wish),
            Want::DoNotRun => {}
            Want::Run if wish.subject.names(check) => bans.clear(),
            Want::Run if wish.subject == Subject::Everything => {
                bans.retain(|ban| ban.subject.names(check));
            }
            Want::Run => bans.retain(|ban| ban.subject != wish.subject),
        }
    }
    bans.last().map(|ban| Hold::Said(ban.words.clone()))
}

impl Hold {
    /// How the person ends it.
    pub fn way_out(&self) -> &'static str {
        match self {
            Self::Said(_) => {
                "That holds for this session, until you ask for tests or run `tenter check` \
                 yourself. `tenter pause --checks` does the same for a while, with the guards on."
            }
            Self::PausedUntil(_) => "`tenter pause --checks 0` ends the pause.",
        }
    }
}

/// Follows "did not run, since", for the person and the agent alike.
impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Said(words) => write!(f, "the prompt said \"{words}\""),
            Self::PausedUntil(until) => {
                write!(f, "the checks are paused until {}", until.strftime("%H:%M UTC"))
            }
        }
    }
}
