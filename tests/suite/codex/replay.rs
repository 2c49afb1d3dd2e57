//! Codex without Codex: payloads and transcript lines recorded from 0.177.4, aimed at a sandbox and
//! given to the hooks as its wiring gives them.

use std::io::Write;
use std::ops::Deref;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Answers, Sandbox, fresh_id, run};

const RECORDED: &str = include_str!("recorded.json");
const WIRING: &str = include_str!("../../../hooks-config/codex.json");

pub struct Replay {
    sandbox: Sandbox,
    /// They go over the fields of every payload.
    pub overrides: Value,
    /// Each hook is started once with each of these arguments.
    pub wirings: Vec<&'static str>,
}

impl Deref for Replay {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

pub fn recorded(name: &str) -> Value {
    serde_json::from_str::<Value>(RECORDED).unwrap()[name].take()
}

impl Replay {
    /// In its first turn, in a project whose check passes while `answer.txt` says 42.
    pub fn with_answer(answer: &str) -> Self {
        let sandbox = Sandbox::with_answer(answer);
        sandbox.write("../transcript.jsonl", "");
        let replay = Self { sandbox, overrides: json!({}), wirings: vec![""] };
        replay.send("prompt", &json!({})).passes_silently();
        replay
    }

    fn transcript(&self) -> PathBuf {
        self.home.join("transcript.jsonl")
    }

    pub fn send(&self, name: &str, fields: &Value) -> Answers {
        let mut payload = recorded(name);
        let here = json!({"session_id": self.session, "cwd": self.root, "transcript_path": self.transcript()});
        for fields in [&here, &self.overrides, fields] {
            payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        }
        let wiring: Value = serde_json::from_str(WIRING).unwrap();
        let groups = wiring["hooks"][payload["hook_event_name"].as_str().unwrap()].as_array();
        let groups = groups.into_iter().flatten().filter(|group| {
            let names = group["matcher"].as_str();
            names.is_none_or(|names| names.split('|').any(|name| payload["tool_name"] == name))
        });
        let hooks = groups.flat_map(|group| group["hooks"].as_array().unwrap());
        let commands = hooks.flat_map(|hook| {
            let command = hook["command"].as_str().unwrap();
            self.wirings.iter().map(move |arguments| format!("exec {command} {arguments}"))
        });
        let payload = payload.to_string();
        let start = |command: String| run(self.command("/bin/sh").args(["-c", &command]), &payload);
        std::thread::scope(|scope| {
            let running = Vec::from_iter(commands.map(|command| scope.spawn(|| start(command))));
            Answers(running.into_iter().map(|hook| hook.join().unwrap()).collect())
        })
    }

    pub fn record(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut line = recorded(&format!("transcript: {name}"));
        change(&mut line["payload"]);
        let mut transcript = std::fs::File::options().append(true).open(self.transcript()).unwrap();
        writeln!(transcript, "{line}").unwrap();
    }

    /// The event before a command, and nothing more.
    pub fn announce(&self, command: &str) -> Answers {
        self.send("before command", &call(command))
    }

    /// Announces a command, which must be let through.
    pub fn begin(&self, command: &str) -> Value {
        let call = call(command);
        self.send("before command", &call).passes_silently();
        call
    }

    /// Runs a harmless command for real. Only the transcript shows its end.
    pub fn complete(&self, call: &mut Value) {
        let command = format!("exec 2>&1\n{}", call["tool_input"]["command"].as_str().unwrap());
        let ran = run(self.command("/bin/sh").args(["-c", &command]), "");
        self.record("command ended", |entry| {
            entry["item"]["id"] = call["tool_use_id"].clone();
            entry["item"]["exit_code"] = ran.code.into();
            entry["item"]["aggregated_output"] = ran.stdout.as_str().into();
        });
        call["tool_response"] = ran.stdout.into();
    }

    /// A whole command. Returns what was said after it.
    pub fn runs(&self, command: &str) -> Answers {
        let mut call = self.begin(command);
        self.complete(&mut call);
        self.send("after command", &call)
    }

    pub fn stops(&self) -> Answers {
        self.send("stop", &json!({}))
    }
}

/// The fields of a command, or of a patch.
pub fn call(text: &str) -> Value {
    json!({"tool_use_id": fresh_id(), "tool_input": {"command": text}})
}

pub fn patch(body: &str) -> Value {
    call(&format!("*** Begin Patch\n{body}\n*** End Patch\n"))
}
