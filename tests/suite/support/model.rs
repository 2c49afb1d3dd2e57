//! A scripted Messages API on loopback.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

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

/// One request: who asked, and what they were newly told.
#[derive(Clone, Debug)]
pub struct Request {
    /// The marker of the thread that answered; empty for the main one.
    pub thread: String,
    pub told: String,
    pub body: Value,
}

#[derive(Default)]
struct Script {
    threads: Vec<(String, VecDeque<Turn>)>,
    requests: Vec<Request>,
}

pub struct Model {
    pub(super) port: u16,
    script: Arc<Mutex<Script>>,
}

impl Model {
    /// The turns of the main thread. A thread that has run out answers "(script exhausted)".
    pub fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { port: listener.local_addr().unwrap().port(), script: Arc::default() };
        let script = Arc::clone(&model.script);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = Arc::clone(&script);
                std::thread::spawn(move || serve(&stream, &script));
            }
        });
        model.thread("", turns)
    }

    /// Turns for the requests that have `marker` in their system prompt or first message. The first
    /// to match answers.
    pub fn thread(self, marker: &str, turns: impl IntoIterator<Item = Turn>) -> Self {
        let mut script = self.script.lock().unwrap();
        let before_main = script.threads.len().saturating_sub(1);
        script.threads.insert(before_main, (marker.into(), turns.into_iter().collect()));
        drop(script);
        self
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.lock().unwrap().requests.clone()
    }

    /// All that one thread was told, in order.
    pub fn told(&self, marker: &str) -> String {
        let requests = self.requests().into_iter().filter(|request| request.thread == marker);
        requests.map(|request| request.told + "\n").collect()
    }

    /// How many scripted turns were never asked for.
    pub fn unused(&self) -> usize {
        self.script.lock().unwrap().threads.iter().map(|(_, turns)| turns.len()).sum()
    }
}

fn serve(mut stream: &TcpStream, script: &Mutex<Script>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let mut headers = String::new();
    let (status, kind, text) = match head.first()?.split([' ', '?']).nth(1) {
        Some("/v1/messages") => {
            let body: Value = serde_json::from_slice(&body).ok()?;
            let (turn, number) = script.lock().unwrap().next_turn(&body);
            if let Turn::UsageLimit(span) = turn {
                let reset = (jiff::Timestamp::now() + span).as_second();
                let limit = "anthropic-ratelimit-unified";
                headers = format!(
                    "{limit}-status: rejected\r\n{limit}-reset: {reset}\r\n\
                     {limit}-representative-claim: five_hour\r\n"
                );
            }
            respond(turn, number, &body)
        }
        _ => respond(Turn::Error(404), 0, &Value::Null),
    };
    write!(
        stream,
        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {}\r\n\
         {headers}connection: close\r\n\r\n{text}",
        text.len()
    )
    .ok()
}

impl Script {
    fn next_turn(&mut self, body: &Value) -> (Turn, usize) {
        let messages = body["messages"].as_array().unwrap();
        let opening = text_of(&body["system"]) + &text_of(&messages[0]);
        let new = messages
            .iter()
            .rposition(|message| message["role"] == "assistant")
            .map_or(0, |last| last + 1);
        let (marker, turns) =
            self.threads.iter_mut().find(|(marker, _)| opening.contains(marker.as_str())).unwrap();
        self.requests.push(Request {
            thread: marker.clone(),
            told: text_of(&json!(messages[new..])),
            body: body.clone(),
        });
        (turns.pop_front().unwrap_or_else(|| say("(script exhausted)")), self.requests.len())
    }
}

fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(block) => {
            block.get("text").or(block.get("content")).map(text_of).unwrap_or_default()
        }
        _ => String::new(),
    }
}

fn refuse(status: u16, message: &str) -> (u16, &'static str, String) {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        _ => "api_error",
    };
    let error = json!({"type": "error", "error": {"type": kind, "message": message}});
    (status, "application/json", error.to_string())
}

fn respond(turn: Turn, number: usize, request: &Value) -> (u16, &'static str, String) {
    let mut blocks = match turn {
        Turn::Blocks(blocks) => blocks,
        Turn::Delayed(delay, turn) => {
            std::thread::sleep(delay);
            return respond(*turn, number, request);
        }
        Turn::Error(status) => return refuse(status, &format!("scripted {status}")),
        Turn::Refusal(status, message) => return refuse(status, message),
        Turn::UsageLimit(_) => return refuse(429, "scripted limit"),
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
        return (200, "application/json", message(&blocks, Some(stop_reason)).to_string());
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
    let stream = events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    (200, "text/event-stream", stream.collect())
}
