//! A scripted Chat Completions API on loopback, and the real Copilot CLI aimed at it with a dummy key.

use std::ops::Deref;
use std::path::Path;

use serde_json::{Value, json};

use super::http::{self, Response};
use super::script::{Script, text_of};
use super::{PATIENCE, Sandbox};

/// A reply of the model.
pub type Message = Value;

pub fn words(text: &str) -> Message {
    json!({"content": text})
}

/// The client runs them at the same time. An input that is a string makes a freeform call.
pub fn tool_calls(calls: &[(&str, Value)]) -> Message {
    let call = |(name, input): &(&str, Value)| match input {
        Value::String(_) => json!({"type": "custom", "custom": {"name": name, "input": input}}),
        _ => {
            json!({"type": "function", "function": {"name": name, "arguments": input.to_string()}})
        }
    };
    json!({"tool_calls": Vec::from_iter(calls.iter().map(call))})
}

pub struct ChatModel {
    url: String,
    /// It decides which tools the client offers.
    name: &'static str,
    script: Script<Message>,
}

impl ChatModel {
    /// The replies of the main thread. A thread that has run out answers "(script exhausted)".
    pub fn new(name: &'static str, replies: impl IntoIterator<Item = Message>) -> Self {
        let script = Script::new(replies);
        let served = script.clone();
        let url = http::serve("/v1/chat/completions", move |request| answer(&served, request));
        Self { url, name, script }
    }
}

impl Deref for ChatModel {
    type Target = Script<Message>;

    fn deref(&self) -> &Self::Target {
        &self.script
    }
}

fn answer(script: &Script<Message>, request: &Value) -> Response {
    let messages = request["messages"].as_array().unwrap();
    let is_reply = |message: &Value| message["role"] == "assistant";
    let opening = &messages[..messages.iter().position(is_reply).unwrap_or(messages.len())];
    let news = &messages[messages.iter().rposition(is_reply).unwrap_or(0) + 1..];
    let (reply, number) = script.next(&text_of(&json!(opening)), text_of(&json!(news)), request);
    let mut delta = reply.unwrap_or_else(|| words("(script exhausted)"));
    delta["role"] = json!("assistant");
    let mut finish_reason = "stop";
    let calls = delta.get_mut("tool_calls").and_then(Value::as_array_mut);
    for (index, call) in calls.into_iter().flatten().enumerate() {
        call["index"] = json!(index);
        call["id"] = json!(format!("call_{number}_{index}"));
        finish_reason = "tool_calls";
    }
    let chunk = json!({
        "id": format!("chat_{number}"),
        "object": "chat.completion.chunk",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    });
    Response::stream(format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}

impl Sandbox {
    /// One headless session in `folder` that trusts the project, and approves every tool.
    pub fn copilot(&self, model: &ChatModel, folder: &str, arguments: &[&str]) {
        let client = std::env::var_os("TENTER_TEST_COPILOT")
            .expect("set TENTER_TEST_COPILOT to the client; see .ci/run");
        self.needs("bash node");
        self.write("../.copilot/config.json", &json!({"trustedFolders": [self.root]}).to_string());
        let mut command = self.command(client);
        command.current_dir(self.path(folder)).env("SHELL", "/bin/bash");
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", model.url));
        command.env("COPILOT_PROVIDER_API_KEY", "dummy-key").env("COPILOT_MODEL", model.name);
        command.env("COPILOT_OFFLINE", "true").env("COPILOT_AUTO_UPDATE", "false");
        // The client unpacks itself there, which is too slow to do for each test.
        command.env("COPILOT_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("copilot"));
        command.args(["--output-format", "json", "--allow-all-tools", "--allow-all-paths"]);
        command.args(arguments);
        let finished = process::Job::new(command, PATIENCE).input("Go.").run().unwrap();
        let result = finished.output.lines().rfind(|line| line.starts_with(r#"{"type":"result""#));
        assert!(result.is_some_and(|line| line.contains(r#""exitCode":0"#)), "{}", finished.output);
    }
}
