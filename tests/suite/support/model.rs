//! A scripted Messages API on loopback.

use std::ops::Deref;
use std::time::Duration;

use serde_json::{Value, json};

use super::http::{self, Response};
use super::script::{Script, text_of};

/// One reply of the model.
#[derive(Clone, Debug)]
pub enum Turn {
    /// Content blocks: text and tool calls.
    Blocks(Vec<Value>),
    /// An HTTP error, such as 401 or 429.
    Error(u16),
    /// One with the API's own message.
    Refusal(u16, &'static str),
    /// A subscription's limit, which resets after this long.
    UsageLimit(Duration),
    Delayed(Duration, Box<Turn>),
}

pub fn say(text: &str) -> Turn {
    Turn::Blocks(vec![json!({"type": "text", "text": text})])
}

pub fn call(tool: &str, input: Value) -> Turn {
    Turn::Blocks(vec![json!({"type": "tool_use", "name": tool, "input": input})])
}

pub fn bash(command: &str) -> Turn {
    call("Bash", json!({"command": command}))
}

/// The client resolves a relative path against its folder. It wants an existing file to be read
/// first.
pub fn write(path: &str, content: &str) -> Turn {
    call("Write", json!({"file_path": path, "content": content}))
}

pub struct Model {
    pub(super) url: String,
    script: Script<Turn>,
}

impl Model {
    /// The turns of the main thread. A thread that has run out answers "(script exhausted)".
    pub fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        let script = Script::new(turns);
        let served = script.clone();
        Self { url: http::serve("/v1/messages", move |request| answer(&served, request)), script }
    }

    /// Turns for the requests that have `marker` in their system prompt or first message. The first
    /// to match answers.
    pub fn thread(self, marker: &str, turns: impl IntoIterator<Item = Turn>) -> Self {
        self.script.add_thread(marker, turns);
        self
    }
}

impl Deref for Model {
    type Target = Script<Turn>;

    fn deref(&self) -> &Self::Target {
        &self.script
    }
}

fn answer(script: &Script<Turn>, request: &Value) -> Response {
    let messages = request["messages"].as_array().unwrap();
    let opening = text_of(&request["system"]) + &text_of(&messages[0]);
    let last_reply = messages.iter().rposition(|message| message["role"] == "assistant");
    let told = text_of(&json!(messages[last_reply.map_or(0, |last| last + 1)..]));
    let (turn, number) = script.next(&opening, told, request);
    respond(turn.unwrap_or_else(|| say("(script exhausted)")), number, request)
}

fn usage_limit(lasts: Duration) -> Response {
    let reset = (jiff::Timestamp::now() + lasts).as_second().to_string();
    let limit = [("status", "rejected"), ("reset", &reset), ("representative-claim", "five_hour")];
    let mut response = refuse(429, "scripted limit");
    for (name, value) in limit {
        response.headers.push((format!("anthropic-ratelimit-unified-{name}"), value.into()));
    }
    response
}

fn refuse(status: u16, message: &str) -> Response {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        _ => "api_error",
    };
    Response::json(status, &json!({"type": "error", "error": {"type": kind, "message": message}}))
}

fn respond(turn: Turn, number: usize, request: &Value) -> Response {
    let mut blocks = match turn {
        Turn::Blocks(blocks) => blocks,
        Turn::Delayed(delay, turn) => {
            std::thread::sleep(delay);
            return respond(*turn, number, request);
        }
        Turn::Error(status) => return refuse(status, &format!("scripted {status}")),
        Turn::Refusal(status, message) => return refuse(status, message),
        Turn::UsageLimit(lasts) => return usage_limit(lasts),
    };
    let mut stop_reason = "end_turn";
    for (index, block) in
        blocks.iter_mut().enumerate().filter(|(_, block)| block["type"] == "tool_use")
    {
        (block["id"], stop_reason) = (json!(format!("toolu_{number}_{index}")), "tool_use");
    }
    let usage = json!({"input_tokens": 100, "output_tokens": 20});
    let message = |content: &[Value], stop_reason: Option<&str>| {
        json!({
            "id": format!("msg_{number}"),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content, "stop_reason": stop_reason, "stop_sequence": null, "usage": usage,
        })
    };
    if request["stream"] != true {
        return Response::json(200, &message(&blocks, Some(stop_reason)));
    }
    let mut events = vec![json!({"type": "message_start", "message": message(&[], None)})];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = match block["type"] == "text" {
            true => {
                json!({
                    "type": "text_delta",
                    "text": std::mem::replace(&mut block["text"], json!("")),
                })
            }
            false => {
                json!({
                    "type": "input_json_delta",
                    "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string(),
                })
            }
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({
        "type": "message_delta",
        "usage": usage,
        "delta": {"stop_reason": stop_reason, "stop_sequence": null},
    }));
    events.push(json!({"type": "message_stop"}));
    Response::events(&events)
}
