//! A scripted Responses API on loopback, and the real Codex aimed at it with a dummy key.

use std::ops::Deref;
use std::process::Command;

use serde_json::{Value, json};

use super::http::{self, Response};
use super::script::{Script, text_of};
use super::{PATIENCE, Sandbox};

/// A reply of the model: one item of a response.
pub type Item = Value;

pub fn message(text: &str) -> Item {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

/// JavaScript, from which the default model calls most of its tools.
pub fn script(code: &str) -> Item {
    json!({"type": "custom_tool_call", "namespace": "functions", "name": "exec", "input": code})
}

pub fn scripted_call(tool: &str, input: &Value) -> Item {
    script(&format!("text(await tools.{tool}({input}));"))
}

pub fn collaboration(tool: &str, input: &Value) -> Item {
    let arguments = input.to_string();
    json!({"type": "function_call", "namespace": "collaboration", "name": tool, "arguments": arguments})
}

pub struct ResponsesModel {
    url: String,
    script: Script<Item>,
}

impl ResponsesModel {
    /// The replies of the main thread. A thread that has run out answers "(script exhausted)".
    pub fn new(replies: impl IntoIterator<Item = Item>) -> Self {
        let script = Script::new(replies);
        let served = script.clone();
        Self { url: http::serve("/v1/responses", move |request| answer(&served, request)), script }
    }
}

impl Deref for ResponsesModel {
    type Target = Script<Item>;

    fn deref(&self) -> &Self::Target {
        &self.script
    }
}

fn answer(script: &Script<Item>, request: &Value) -> Response {
    let items = request["input"].as_array().unwrap();
    let is_reply = |item: &Value| {
        item["role"] == "assistant"
            || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
    };
    let opening = json!(items[..items.iter().position(is_reply).unwrap_or(items.len())]);
    let news = &items[items.iter().rposition(is_reply).map_or(0, |last| last + 1)..];
    let told = news.iter().map(|item| text_of(item.get("output").unwrap_or(item))).collect();
    let (reply, number) = script.next(&opening.to_string(), told, request);
    let mut item = reply.unwrap_or_else(|| message("(script exhausted)"));
    let id_field = if item["type"] == "message" { "id" } else { "call_id" };
    item[id_field] = json!(format!("item_{number}"));
    let usage = json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120});
    let response = json!({"id": format!("resp_{number}"), "usage": usage});
    Response::events(&[
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ])
}

impl Sandbox {
    /// One `codex exec` that trusts the project and its hooks, and approves every tool.
    pub fn codex(&self, model: &ResponsesModel) {
        let mut command = self.codex_command(model);
        command.args(["--trust", "--dangerously-bypass-hook-trust"]);
        command.arg("--dangerously-bypass-approvals-and-sandbox");
        let finished = process::Job::new(command, PATIENCE).input("Go.").run().unwrap();
        assert!(finished.output.contains(r#""type":"turn.completed""#), "{}", finished.output);
    }

    fn codex_command(&self, model: &ResponsesModel) -> Command {
        let client = std::env::var_os("TENTER_TEST_CODEX")
            .expect("set TENTER_TEST_CODEX to the client; see .ci/run");
        self.needs("bash node");
        // Commands run in a login shell, whose PATH the system's profile replaces.
        self.write("../.bash_profile", &format!("PATH={}\n", text::quote(&self.search_path())));
        let provider = format!(
            "model_providers.scripted = {{name = 'scripted', env_key = 'SCRIPTED_KEY', \
             base_url = '{}/v1', request_max_retries = 0, stream_max_retries = 0}}",
            model.url
        );
        let mut command = self.command(client);
        command.env("SCRIPTED_KEY", "dummy-key").env("SHELL", "/bin/bash").args(["exec", "--json"]);
        for setting in SETTINGS.into_iter().chain([provider.as_str()]) {
            command.args(["-c", setting]);
        }
        command
    }
}

/// With these the client has no address but the scripted model's.
const SETTINGS: [&str; 5] = [
    "model_provider = 'scripted'",
    "check_for_update_on_startup = false",
    "analytics.enabled = false",
    "features.plugins = false",
    "features.apps = false",
];
