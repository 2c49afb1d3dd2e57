//! The client's log of a session, for what it tells no hook.
//!
//! The log lags behind the hooks, and its format is the client's own, so what is not found there is
//! unknown.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;
use state::time::Timestamp;

use super::tools;
use crate::json;

/// Some hundreds of calls.
pub const RECENT: u64 = 2 << 20;
const WHOLE: u64 = 64 << 20;
/// The client writes a stop down within some hundredths of a second.
const LONGEST_LAG: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Transcript(String);

impl Transcript {
    /// The last `bytes` of it. A file that cannot be read is empty.
    pub fn read(path: &Path, bytes: u64) -> Self {
        let end = || {
            let length = path.metadata().ok().filter(|found| found.is_file())?.len();
            let mut file = File::open(path).ok()?;
            file.seek(SeekFrom::Start(length.saturating_sub(bytes))).ok()?;
            let mut end = Vec::new();
            file.read_to_end(&mut end).ok()?;
            Some(Self(String::from_utf8_lossy(&end).into_owned()))
        };
        end().unwrap_or_default()
    }

    /// All of it, once it has the stop that came at `time`. `None` if it never does.
    pub fn up_to_stop(path: &Path, time: Timestamp) -> Option<Self> {
        let is_that_stop =
            |entry: Value| entry["data"]["input"]["timestamp"] == time.as_millisecond();
        let began = Instant::now();
        while !Self::read(path, RECENT).newest_first("hook.start").any(is_that_stop) {
            if began.elapsed() > LONGEST_LAG {
                return None;
            }
            std::thread::sleep(POLL);
        }
        Some(Self::read(path, WHOLE))
    }

    /// The main agent's. In autopilot mode it is the summary with which it ends its task.
    pub fn last_message(&self) -> String {
        let mut messages = self.newest_first("assistant.message");
        let Some(last) = messages.find(|entry| entry["agentId"].is_null()) else {
            return String::new();
        };
        let requests = last["data"]["toolRequests"].as_array().into_iter().flatten();
        let endings = requests.filter(|request| request["name"] == tools::TASK_COMPLETE);
        let summaries = endings.map(|request| &request["arguments"]["summary"]);
        let texts = [&last["data"]["content"]].into_iter().chain(summaries);
        let texts = texts.filter_map(Value::as_str).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join("\n")
    }

    /// Whether a subagent has begun and not ended since the client was started.
    pub fn has_subagent_at_work(&self) -> bool {
        let resumed = self.newest_first("session.resume").next().and_then(|entry| time_of(&entry));
        let agents = |kind| -> BTreeSet<String> {
            let entries = self.newest_first(kind).filter(|entry| time_of(entry) >= resumed);
            entries.filter_map(|entry| entry["agentId"].as_str().map(str::to_owned)).collect()
        };
        let ended = &agents("subagent.completed") | &agents("subagent.failed");
        !agents("subagent.started").is_subset(&ended)
    }

    /// Why a call that was announced at `began` was not allowed to run, if it was not.
    pub fn refusal(&self, began: Timestamp, is_meant: impl Fn(&Value) -> bool) -> Option<String> {
        let mut starts = self.newest_first("tool.execution_start");
        let start = starts
            .find(|start| time_of(start) <= Some(began) && is_meant(&start["data"]["arguments"]))?;
        let id = &start["data"]["toolCallId"];
        let end = self.ends_since(began).find(|end| end["data"]["toolCallId"] == *id)?;
        let error = &end["data"]["error"];
        let is_refusal = error["code"] == "denied" || error["code"] == "rejected";
        is_refusal.then(|| error["message"].as_str().unwrap_or_default().to_owned())
    }

    /// What tools have returned since then, without what hooks added. The oldest comes first.
    pub fn results_since(&self, time: Timestamp) -> Vec<String> {
        let result = |end: Value| {
            let text = end["data"]["result"]["content"].as_str()?;
            let added = text.find("\n\nTool \"read_bash\" succeeded. Additional guidance");
            Some(text[..added.unwrap_or(text.len())].to_owned())
        };
        let mut results: Vec<_> = self.ends_since(time).filter_map(result).collect();
        results.reverse();
        results
    }

    fn ends_since(&self, time: Timestamp) -> impl Iterator<Item = Value> {
        let ends = self.newest_first("tool.execution_complete");
        ends.take_while(move |end| time_of(end) >= Some(time))
    }

    fn newest_first(&self, kind: &'static str) -> impl Iterator<Item = Value> {
        let lines = self.0.lines().rev().filter(move |line| line.contains(kind));
        let entries = lines.filter_map(|line| json::from_json::<Value>(line).ok());
        entries.filter(move |entry| entry["type"] == kind)
    }
}

fn time_of(entry: &Value) -> Option<Timestamp> {
    entry["timestamp"].as_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each entry comes a second after the one before.
    fn log(entries: &[(&str, Option<&str>, Value)]) -> Transcript {
        let line = |(second, (kind, agent, data))| {
            let time = Timestamp::from_second(second).unwrap();
            format!(
                "{}\n",
                json!({"type": kind, "agentId": agent, "data": data, "timestamp": time})
            )
        };
        Transcript((0..).zip(entries.iter().cloned()).map(line).collect())
    }

    #[test]
    fn the_last_message_is_the_main_agents() {
        let said = |agent, text: &str| ("assistant.message", agent, json!({"content": text}));
        let transcript = log(&[said(None, "One."), said(None, "Two."), said(Some("a"), "Three.")]);
        assert_eq!(transcript.last_message(), "Two.");
        assert_eq!(Transcript("{half a line".into()).last_message(), "");
    }

    #[test]
    fn a_tasks_summary_is_a_last_message() {
        let request = json!({"name": "task_complete", "arguments": {"summary": "BLOCKED: no key"}});
        let data = json!({"content": "", "toolRequests": [request]});
        assert_eq!(log(&[("assistant.message", None, data)]).last_message(), "BLOCKED: no key");
    }

    #[test]
    fn a_subagent_works_until_its_end_or_the_clients() {
        let works = |kinds: &[&str]| {
            let entries: Vec<_> = kinds.iter().map(|kind| (*kind, Some("a"), json!({}))).collect();
            log(&entries).has_subagent_at_work()
        };
        assert!(works(&["subagent.started"]));
        assert!(works(&["session.resume", "subagent.started"]));
        for end in ["subagent.completed", "subagent.failed", "session.resume"] {
            assert!(!works(&["subagent.started", end]));
        }
    }

    #[test]
    fn an_earlier_calls_refusal_is_not_this_ones() {
        let denied = json!({"toolCallId": "1", "error": {"code": "denied", "message": "No."}});
        let transcript = log(&[
            ("tool.execution_start", None, json!({"toolCallId": "1", "arguments": "same"})),
            ("hook.start", None, json!({})),
            ("tool.execution_complete", None, denied),
        ]);
        let refusal = |began| transcript.refusal(Timestamp::from_second(began).unwrap(), |_| true);
        assert_eq!(refusal(1).as_deref(), Some("No."));
        assert_eq!(refusal(3), None);
    }
}
