//! What an agent's stream has told so far, and what that comes to.

use std::collections::HashMap;

use process::Ending;
use serde_json::Value;

use super::permissions;
use super::stream::{Denier, Ended, Streamed, Tokens};
use crate::claude::tools::STRUCTURED_OUTPUT;

/// A refused sign-in may be a token that the client renews before its second try.
const REFUSALS_BORNE: u32 = 1;

#[derive(Debug, Default)]
pub struct Transcript {
    /// Empty until the agent has really started.
    pub session: String,
    pub cwd: String,
    pub model: String,
    /// What the agent is doing, in a few words.
    pub action: String,
    pub denials: Vec<Denial>,
    /// What it has said since it last did any work, oldest first.
    pub last_words: Vec<Remark>,
    ended: Option<Ended>,
    /// The tool and subject of each call, by id.
    calls: HashMap<String, (String, String)>,
    used: HashMap<String, Tokens>,
    /// Of the credentials, since the last reply of the model.
    refusals: u32,
    halt: Option<String>,
    noise: String,
}

/// A call that the client did not let through.
#[derive(Debug)]
pub struct Denial {
    /// The permission rule that would cover it.
    pub rule: String,
    pub by: Denier,
    pub reason: String,
}

#[derive(Debug)]
pub enum Remark {
    Text(String),
    /// An answer that it handed in, even if the client then rejected it.
    Answer(Value),
}

/// How a run ended. Each string is what the client said about it.
#[derive(Debug, PartialEq)]
pub enum Conclusion {
    Answered(Value),
    /// Its answers never fitted the schema.
    Misfit(String),
    /// It finished without an answer.
    Unanswered,
    CredentialsRefused,
    RateLimited(String),
    /// The API is down or out of reach.
    ApiUnavailable(String),
    /// The API refused the request, and would do so again.
    ApiRefused(String),
    OutOfTurns,
    OutOfBudget,
    TimedOut,
    Interrupted,
    /// A hook stopped the agent at its work.
    Halted(String),
    /// A hook refused the prompt.
    NotStarted(String),
    Failed {
        code: i32,
        said: String,
    },
}

impl Transcript {
    pub fn of(stream: &str) -> Self {
        let mut transcript = Self { action: "starting".into(), ..Self::default() };
        stream.lines().for_each(|line| transcript.take_in(line));
        transcript
    }

    pub fn take_in(&mut self, line: &str) {
        for event in Streamed::parse(line) {
            match event {
                Streamed::Started { session, cwd, model } => {
                    self.session = session;
                    self.cwd = cwd;
                    self.model = model;
                    self.action = "thinking".into();
                }
                Streamed::Used { message, tokens } => {
                    self.used.insert(message, tokens);
                    self.refusals = 0;
                }
                Streamed::Said(words) => self.last_words.push(Remark::Text(words)),
                Streamed::Called { tool, input, .. } if tool == STRUCTURED_OUTPUT => {
                    self.last_words.push(Remark::Answer(input));
                    self.action = "answering".into();
                }
                Streamed::Called { id, tool, input } => self.called(id, tool, &input),
                Streamed::Denied { id, by, reason } => {
                    if let Some((tool, subject)) = self.calls.get(&id) {
                        let rule = permissions::for_call(tool, subject);
                        self.denials.push(Denial { rule, by, reason });
                    }
                }
                Streamed::ApiError { kind } => {
                    self.refusals += u32::from(kind == "authentication_failed");
                    self.action = format!("waiting for the API ({})", kind.replace('_', " "));
                }
                Streamed::Halted(reason) => self.halt = Some(reason),
                Streamed::Ended(ended) => self.ended = Some(ended),
                Streamed::Noise(line) => {
                    self.noise = text::one_line(&format!("{} {line}", self.noise), 500);
                }
            }
        }
    }

    fn called(&mut self, id: String, tool: String, input: &Value) {
        let field = |name: &str| input[name].as_str();
        self.last_words.clear();
        let subject = ["command", "file_path", "pattern", "url"].into_iter().find_map(field);
        let subject = subject.unwrap_or_default();
        let subject = subject.strip_prefix(&format!("{}/", self.cwd)).unwrap_or(subject);
        self.action = format!("{tool} {}", text::one_line(subject, 100));
        self.calls.insert(id, (tool, subject.into()));
    }

    /// The client would go on trying for minutes.
    pub fn has_bad_credentials(&self) -> bool {
        self.refusals > REFUSALS_BORNE
    }

    pub fn tokens(&self) -> Tokens {
        self.ended.as_ref().map_or_else(|| self.used.values().copied().sum(), |ended| ended.tokens)
    }

    pub fn dollars(&self) -> f64 {
        self.ended.as_ref().map_or(0.0, |ended| ended.dollars)
    }

    /// Success is a clean exit, the reason `completed` and an answer. Most failures exit 0 too.
    pub fn conclusion(&self, ending: Ending) -> Conclusion {
        let silent = Ended { text: self.noise.clone(), ..Ended::default() };
        let ended = self.ended.as_ref().unwrap_or(&silent);
        if self.refusals > 0 || matches!(ended.api_status, Some(401 | 403)) {
            return Conclusion::CredentialsRefused;
        }
        let code = match ending {
            Ending::Exited(code) => code,
            Ending::TimedOut => return Conclusion::TimedOut,
            Ending::Interrupted => return Conclusion::Interrupted,
        };
        let said = text::one_line(&ended.text, 500);
        match ended.reason.as_str() {
            "api_error" => match ended.api_status {
                Some(429) => Conclusion::RateLimited(said),
                None | Some(408 | 500..) => Conclusion::ApiUnavailable(said),
                Some(_) => Conclusion::ApiRefused(said),
            },
            "max_turns" => Conclusion::OutOfTurns,
            "budget_exhausted" => Conclusion::OutOfBudget,
            "hook_stopped" | "stop_hook_prevented" | "tool_deferred" => {
                Conclusion::Halted(self.halt.as_ref().unwrap_or(&ended.reason).clone())
            }
            "" if self.ended.is_some() && !ended.is_error => Conclusion::NotStarted(said),
            "completed" | "structured_output_retry_exhausted" => match &ended.answer {
                _ if ended.is_error => Conclusion::Misfit(said),
                Some(answer) if code == 0 => Conclusion::Answered(answer.clone()),
                _ => Conclusion::Unanswered,
            },
            reason => Conclusion::Failed { code, said: format!("{reason} {said}") },
        }
    }
}
