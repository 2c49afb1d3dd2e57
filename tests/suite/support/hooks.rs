//! Firing events at the hooks as the settings wire them, in parallel as the client does.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{Ran, Sandbox, run};

const SETTINGS: [&str; 3] =
    ["../.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"];

/// What all the hooks on one event said.
#[derive(Debug)]
pub struct Answers(pub Vec<Ran>);

impl Answers {
    fn at(&self, pointer: &str) -> Vec<String> {
        let answers = self.0.iter().filter(|ran| !ran.stdout.is_empty()).map(Ran::json);
        answers.filter_map(|answer| Some(answer.pointer(pointer)?.as_str()?.to_owned())).collect()
    }

    pub fn is_silent(&self) -> bool {
        self.0.iter().all(|ran| ran.code == 0 && ran.stdout.is_empty() && ran.stderr.is_empty())
    }

    /// `deny`, `ask`, `block` (exit 2 too), `halt`, or empty.
    pub fn decision(&self) -> String {
        let halts = self.at("/stopReason").into_iter().map(|_| "halt".to_owned());
        let exits = self.0.iter().filter(|ran| ran.code == 2).map(|_| "block".to_owned());
        halts
            .chain(self.at("/hookSpecificOutput/permissionDecision"))
            .chain(self.at("/decision"))
            .chain(exits)
            .next()
            .unwrap_or_default()
    }

    /// Reasons and added context.
    pub fn to_agent(&self) -> String {
        let fields = [
            "/reason",
            "/hookSpecificOutput/permissionDecisionReason",
            "/hookSpecificOutput/additionalContext",
        ];
        let exits = self.0.iter().filter(|ran| ran.code == 2).map(|ran| ran.stderr.clone());
        fields.iter().flat_map(|field| self.at(field)).chain(exits).collect::<Vec<_>>().join("\n")
    }

    pub fn to_person(&self) -> String {
        [self.at("/systemMessage"), self.at("/stopReason")].concat().join("\n")
    }
}

impl Sandbox {
    /// `fields` go over those that every event has.
    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": self.session,
            "cwd": self.root,
            "permission_mode": "default",
            "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn fire(&self, event: &str, fields: Value) -> Answers {
        let payload = self.payload(event, fields);
        let subject =
            payload["tool_name"].as_str().or(payload["source"].as_str()).unwrap_or_default();
        let files: Vec<_> =
            SETTINGS.iter().filter(|file| self.has(file)).map(|file| self.json(file)).collect();
        let mut hooks: Vec<_> = files.iter().flat_map(clients::claude::wiring::hooks).collect();
        hooks.retain(|hook| hook.event == event && hook.fires_for(subject));
        // The client runs equal commands once.
        let mut processes = std::collections::HashSet::new();
        hooks.retain(|hook| processes.insert(hook.process()));
        let start = |words: Vec<&str>| {
            run(
                self.command(words[0]).args(&words[1..]).env("CLAUDE_PROJECT_DIR", &self.root),
                &payload.to_string(),
            )
        };
        std::thread::scope(|scope| {
            let running: Vec<_> =
                hooks.iter().map(|hook| scope.spawn(|| start(hook.process()))).collect();
            Answers(running.into_iter().map(|hook| hook.join().unwrap()).collect())
        })
    }

    /// A person speaks, which starts a turn.
    pub fn prompt(&self, text: &str) -> Answers {
        self.fire("UserPromptSubmit", json!({"prompt": text, "prompt_id": fresh_id()}))
    }

    /// The agent is about to call a tool. Nothing is run, and no batch follows: unless the call is
    /// denied, what changes until the next call or prompt is taken for its doing.
    pub fn before(&self, tool: &str, input: Value) -> Answers {
        self.fire(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": fresh_id()}),
        )
    }

    /// A whole call of any tool, such as `Edit` or `mcp__files__remove`: the event before it,
    /// `effect` in its place, and its batch.
    pub fn agent_uses(&self, tool: &str, input: Value, effect: impl FnOnce()) -> Answers {
        let mut call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": fresh_id()});
        let mut answers = self.fire("PreToolUse", call.clone());
        effect();
        // The same result again and again would be a loop.
        call["tool_response"] = json!(format!("ok {}", call["tool_use_id"]));
        answers.0.extend(self.fire("PostToolBatch", json!({"tool_calls": [call]})).0);
        answers
    }

    /// The agent runs a harmless command for real, with the events before and after it.
    pub fn agent_runs(&self, command: &str) -> Answers {
        let mut call = json!({
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": fresh_id(),
        });
        let mut answers = self.fire("PreToolUse", call.clone());
        assert_eq!(answers.decision(), "", "{command}: {answers:?}");
        let ran = run(self.command("/bin/sh").args(["-c", &format!("exec 2>&1\n{command}")]), "");
        let mut after = call.clone();
        let (event, seen) = match ran.code {
            0 => {
                after["tool_response"] =
                    json!({"stdout": ran.stdout.trim_end(), "stderr": "", "interrupted": false});
                ("PostToolUse", ran.stdout.trim_end().to_owned())
            }
            code => {
                after["error"] = json!(format!("Exit code {code}\n{}", ran.stdout.trim_end()));
                ("PostToolUseFailure", after["error"].as_str().unwrap().to_owned())
            }
        };
        call["tool_response"] = json!(seen);
        answers.0.extend(self.fire(event, after).0);
        answers.0.extend(self.fire("PostToolBatch", json!({"tool_calls": [call]})).0);
        answers
    }

    /// The agent tries to finish with this message.
    pub fn stop(&self, message: &str) -> Answers {
        self.fire(
            "Stop",
            json!({
                "last_assistant_message": message,
                "stop_hook_active": false,
                "background_tasks": [],
            }),
        )
    }
}

pub fn fresh_id() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("id_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
