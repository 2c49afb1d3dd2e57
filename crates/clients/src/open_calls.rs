//! The calls that an agent has begun and that have not been heard of since.
//!
//! Some clients send no event after a call that was refused, and none for a batch. The judges need
//! both: a refusal may be a round of a loop, and the end of one call must not close another that
//! still runs. So each call is noted before it runs, and later inputs bring up what became of it.
//!
//! The hooks of one input run in parallel, and each must find the same. An `input` here is any text
//! that tells one input from the others, and is the same in each of its hooks.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::time::{self, Timestamp};
use state::{Notices, State};

/// Longer than lies between the starts of two hooks of one input.
const KEPT_AFTER_END: Duration = Duration::from_secs(20);
/// Beyond this the oldest is forgotten.
const MOST_CALLS: usize = 64;

/// Those of one agent.
pub struct OpenCalls {
    session: State,
    file: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenCall {
    /// The input that announced it.
    pub input: String,
    /// Whatever its client's module needs to tell of it later.
    pub call: Value,
    pub began: Timestamp,
    /// Set if one of our hooks refused it.
    pub refusal: Option<String>,
    /// How many later inputs have found it running, and the last of them.
    pub times_outlasted: usize,
    last_outlasted: String,
    ended: Option<Ended>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ended {
    /// The input whose hooks are told of it.
    input: String,
    time: Timestamp,
}

/// What an input finds of the calls that came before it.
#[derive(Debug, Default)]
pub struct Earlier {
    /// No other input is told of these.
    pub ended: Vec<OpenCall>,
    pub running: Vec<OpenCall>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    calls: Vec<OpenCall>,
}

impl OpenCalls {
    pub fn of(session: &str, agent: &str, notices: &Notices) -> Result<Self> {
        let session = State::of_user(notices)?.session(session);
        let agent = if agent.is_empty() { "main" } else { agent };
        Ok(Self { session, file: format!("open-calls-{}.json", text::file_name(agent)) })
    }

    pub fn open(&self, input: &str, call: Value) -> Result<()> {
        self.update(|calls| {
            if !calls.iter().any(|open| open.input == input) {
                let input = input.to_owned();
                calls.push(OpenCall {
                    input,
                    call,
                    began: time::now(),
                    refusal: None,
                    times_outlasted: 0,
                    last_outlasted: String::new(),
                    ended: None,
                });
            }
        })
    }

    /// The call that `input` announced will not run.
    pub fn refuse(&self, input: &str, reason: &str) -> Result<()> {
        self.update(|calls| {
            if let Some(open) = calls.iter_mut().find(|open| open.input == input) {
                open.refusal.get_or_insert_with(|| reason.to_owned());
            }
        })
    }

    /// For calls of which nothing more is to be said, as when the client has told of their end.
    pub fn forget(&self, is_meant: impl Fn(&OpenCall) -> bool) -> Result<()> {
        self.update(|calls| calls.retain(|open| !is_meant(open)))
    }

    /// A call that we refused has ended, and so has each that `has_ended`.
    pub fn before(
        &self,
        input: &str,
        mut has_ended: impl FnMut(&OpenCall) -> bool,
    ) -> Result<Earlier> {
        self.update(|calls| {
            let mut earlier = Earlier::default();
            for open in calls.iter_mut().filter(|open| open.input != input) {
                // The first hook of an input decides for the others.
                if open.ended.is_none() && open.last_outlasted != input {
                    if open.refusal.is_some() || has_ended(open) {
                        open.ended = Some(Ended { input: input.to_owned(), time: time::now() });
                    } else {
                        open.times_outlasted += 1;
                        open.last_outlasted = input.to_owned();
                    }
                }
                match &open.ended {
                    None => earlier.running.push(open.clone()),
                    Some(ended) if ended.input == input => earlier.ended.push(open.clone()),
                    Some(_) => {}
                }
            }
            earlier
        })
    }

    /// Only the first hook of an input has anything to write.
    fn update<R>(&self, change: impl FnOnce(&mut Vec<OpenCall>) -> R) -> Result<R> {
        let _lock = self.session.lock(&self.file)?;
        let before = self.session.read_json::<Stored>(&self.file)?.unwrap_or_default().calls;
        let is_stale = |ended: &Ended| time::since(ended.time) > KEPT_AFTER_END;
        let mut calls = before.clone();
        calls.retain(|open| !open.ended.as_ref().is_some_and(is_stale));
        let result = change(&mut calls);
        calls.drain(..calls.len().saturating_sub(MOST_CALLS));
        if calls != before {
            self.session.write_json(&self.file, &Stored { calls })?;
        }
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs(calls: &[OpenCall]) -> Vec<&str> {
        calls.iter().map(|open| open.input.as_str()).collect()
    }

    #[test]
    fn each_hook_of_the_next_input_hears_of_an_end_and_no_later_one_does() {
        let folder = tempfile::tempdir().unwrap();
        let session = State::new(folder.path(), "session", &Notices::default());
        let calls = OpenCalls { session, file: "calls".into() };
        for input in ["slow", "silent", "denied", "denied"] {
            calls.open(input, Value::Null).unwrap();
        }
        calls.refuse("denied", "No.").unwrap();
        assert!(calls.before("denied", |_| false).unwrap().ended.is_empty());
        for _hook in 0..2 {
            let earlier = calls.before("next", |open| open.input == "silent").unwrap();
            assert_eq!(inputs(&earlier.ended), ["silent", "denied"]);
            assert_eq!(earlier.ended[1].refusal.as_deref(), Some("No."));
            assert_eq!(inputs(&earlier.running), ["slow"]);
        }
        assert_eq!(calls.before("next", |_| true).unwrap().running[0].times_outlasted, 2);
        calls.forget(|open| open.input == "slow").unwrap();
        let later = calls.before("later", |_| true).unwrap();
        assert!(later.ended.is_empty() && later.running.is_empty());
    }
}
