//! What a scripted model has left to reply, and what it was told, whatever its wire format.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::Value;

/// One request: who asked, and what they were newly told.
#[derive(Clone, Debug)]
pub struct Request {
    /// The marker of the thread that answered; empty for the main one.
    pub thread: String,
    pub told: String,
    pub body: Value,
}

/// The replies of each thread of a session. Clones share them.
#[derive(Clone)]
pub struct Script<Reply>(Arc<Mutex<State<Reply>>>);

struct State<Reply> {
    /// The main thread comes last, since its empty marker matches every request.
    threads: Vec<(String, VecDeque<Reply>)>,
    requests: Vec<Request>,
}

impl<Reply> Script<Reply> {
    /// With the replies of the main thread.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let threads = vec![(String::new(), replies.into_iter().collect())];
        Self(Arc::new(Mutex::new(State { threads, requests: Vec::new() })))
    }

    /// Replies for the requests that have `marker` in their opening. The first to match answers.
    pub fn add_thread(&self, marker: &str, replies: impl IntoIterator<Item = Reply>) {
        let threads = &mut self.0.lock().unwrap().threads;
        threads.insert(threads.len() - 1, (marker.into(), replies.into_iter().collect()));
    }

    /// Records a request. Returns its reply, unless the thread has run out, and its number.
    ///
    /// `opening` is all that came before the model's first reply, and `told` all that came after
    /// its last.
    pub fn next(&self, opening: &str, told: String, body: &Value) -> (Option<Reply>, usize) {
        let State { threads, requests } = &mut *self.0.lock().unwrap();
        let (marker, replies) =
            threads.iter_mut().find(|(marker, _)| opening.contains(marker.as_str())).unwrap();
        requests.push(Request { thread: marker.clone(), told, body: body.clone() });
        (replies.pop_front(), requests.len())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.0.lock().unwrap().requests.clone()
    }

    /// All that one thread was told, in order.
    pub fn told(&self, marker: &str) -> String {
        let requests = self.requests().into_iter().filter(|request| request.thread == marker);
        requests.map(|request| request.told + "\n").collect()
    }

    /// How many scripted replies were never asked for.
    pub fn unused(&self) -> usize {
        self.0.lock().unwrap().threads.iter().map(|(_, replies)| replies.len()).sum()
    }
}

/// The text in a message, a block or a list of them, with a line end after each piece.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(block) => {
            block.get("text").or(block.get("content")).map(text_of).unwrap_or_default()
        }
        _ => String::new(),
    }
}
