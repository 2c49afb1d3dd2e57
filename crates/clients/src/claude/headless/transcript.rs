//! What an agent's stream has told so far, and what that comes to.

use std::collections::HashMap;

use process::Ending;
use serde_json::Value;
use state::time::Timestamp;

use super::permissions;
use super::stream::{Denier, Ended, Streamed, Tokens, Usage};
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
    /// The kind of the last error, and the reset of a limit, since that reply.
    api_error: String,
    reset: Option<Timestamp>,
    has_guard_run: bool,
    is_unguarded: bool,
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
    /// Those for Bedrock or another provider are missing or stale.
    NoProviderCredentials(String),
    NoCredit(String),
    UnknownModel(String),
    /// A subscription's limit.
    UsageLimit {
        reset: Timestamp,
        said: String,
    },
    RateLimited(String),
    /// The conversation no longer fits the model's context window.
    ContextFull(String),
    /// The client started without our hooks.
    Unguarded,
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
                Streamed::Started { session, cwd, model, version } => {
                    self.is_unguarded = version.is_some() && !self.has_guard_run;
                    self.session = session;
                    self.cwd = cwd;
                    self.model = model;
                    self.action = "thinking".into();
                }
                Streamed::GuardRan => self.has_guard_run = true,
                Streamed::LimitReached(reset) => self.reset = Some(reset),
                Streamed::Used { message, tokens } => {
                    self.used.insert(message, tokens);
                    self.refusals = 0;
                    self.api_error.clear();
                    self.reset = None;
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
                    self.api_error = kind;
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

    /// It has no guards, or bad credentials with which it would go on trying for minutes.
    pub fn must_be_stopped(&self) -> bool {
        self.is_unguarded || self.refusals > REFUSALS_BORNE
    }

    pub fn has_replies(&self) -> bool {
        !self.used.is_empty()
    }

    /// The client prices it only at the end.
    pub fn usage(&self) -> Usage {
        let so_far = || Usage { dollars: 0.0, tokens: self.used.values().copied().sum() };
        self.ended.as_ref().map_or_else(so_far, |ended| ended.usage)
    }

    /// Success is a clean exit, the reason `completed` and an answer. Most failures exit 0 too.
    pub fn conclusion(&self, ending: Ending) -> Conclusion {
        let silent = Ended { text: self.noise.clone(), ..Ended::default() };
        let ended = self.ended.as_ref().unwrap_or(&silent);
        if self.is_unguarded {
            return Conclusion::Unguarded;
        }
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
            "api_error" => self.api_failure(ended, said),
            "five_hour_line_reached" => self.limited(said),
            "prompt_too_long" | "blocking_limit" | "rapid_refill_breaker" => {
                Conclusion::ContextFull(said)
            }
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

    fn api_failure(&self, ended: &Ended, said: String) -> Conclusion {
        match (self.api_error.as_str(), ended.api_status) {
            _ if ended.api_error == "usage_limit_reached" => self.limited(said),
            ("cloud_credential_error", _) => Conclusion::NoProviderCredentials(said),
            ("billing_error", _) | (_, Some(402)) => Conclusion::NoCredit(said),
            ("model_not_found", _) => Conclusion::UnknownModel(said),
            (_, Some(413)) => Conclusion::ContextFull(said),
            (_, Some(429)) => self.limited(said),
            (_, None | Some(408 | 500..)) => Conclusion::ApiUnavailable(said),
            (_, Some(_)) => Conclusion::ApiRefused(said),
        }
    }

    fn limited(&self, said: String) -> Conclusion {
        match self.reset {
            Some(reset) => Conclusion::UsageLimit { reset, said },
            None => Conclusion::RateLimited(said),
        }
    }
}
