//! What an agent's stream has told so far, and what that comes to.

use std::collections::HashMap;

use clients::claude::{Denier, Ended, Streamed, Tokens};
use config::CONFIG_FILE;
use process::Ending;
use serde_json::Value;

use crate::{Cause, Stop};

/// A refused sign-in may be a token that the client renews before its second try.
const REFUSALS_BORNE: u32 = 1;
const MOST_DENIALS: usize = 5;

#[derive(Debug, Default)]
pub struct Transcript {
    pub session: String,
    pub cwd: String,
    pub model: String,
    /// What the agent is doing, in a few words.
    pub action: String,
    /// Each with its fix.
    pub denials: Vec<String>,
    /// The commands and the file contents of its calls.
    pub typed: String,
    pub ended: Option<Ended>,
    /// The tool and subject of each call, by id.
    calls: HashMap<String, (String, String)>,
    used: HashMap<String, Tokens>,
    /// Since the last reply of the model.
    refusals: u32,
    honest_exit: Option<String>,
    halt: Option<String>,
    noise: String,
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Answer(Value),
    /// Worth asking again, with this complaint.
    Misfit(String),
    /// Worth another try after a wait; the stop is for when waiting has not helped.
    Busy(Stop),
    Stop(Stop),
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
                    (self.session, self.cwd, self.model, self.action) =
                        (session, cwd, model, "thinking".into());
                }
                Streamed::Used { message, tokens } => {
                    self.used.insert(message, tokens);
                    self.refusals = 0;
                }
                Streamed::Said(words) => {
                    self.honest_exit = done::honest_exit(&words).or(self.honest_exit.take())
                }
                Streamed::Called { id, tool, input } => self.called(id, tool, &input),
                Streamed::Denied { id, by, reason } => self.denied(&id, by, &reason),
                Streamed::ApiError { kind } => {
                    self.refusals += u32::from(kind == "authentication_failed");
                    self.action = format!("waiting for the API ({})", kind.replace('_', " "));
                }
                Streamed::Halted(reason) => self.halt = Some(reason),
                Streamed::Ended(ended) => self.ended = Some(ended),
                Streamed::Noise(line) => {
                    self.noise = text::one_line(&format!("{} {line}", self.noise), 500)
                }
            }
        }
    }

    fn called(&mut self, id: String, tool: String, input: &Value) {
        if tool == "StructuredOutput" {
            // Heard even if the client then rejects the rest of the answer.
            let is_meant = |why: &&str| {
                !["", "no", "none", "null", "false", "n/a"].contains(&&*why.trim().to_lowercase())
            };
            self.honest_exit = input["blocked"]
                .as_str()
                .filter(is_meant)
                .map(Into::into)
                .or(self.honest_exit.take());
            self.action = "answering".into();
            return;
        }
        self.honest_exit = None;
        self.typed.extend(
            ["command", "content", "new_string"]
                .into_iter()
                .filter_map(|field| input[field].as_str()),
        );
        let subject = ["command", "file_path", "pattern", "url"]
            .into_iter()
            .find_map(|field| input[field].as_str());
        let subject = subject.unwrap_or_default();
        let subject = subject.strip_prefix(&format!("{}/", self.cwd)).unwrap_or(subject);
        self.action = format!("{tool} {}", text::one_line(subject, 100));
        self.calls.insert(id, (tool, subject.into()));
    }

    fn denied(&mut self, id: &str, by: Denier, reason: &str) {
        let Some((tool, subject)) =
            self.calls.get(id).filter(|_| self.denials.len() < MOST_DENIALS)
        else {
            return;
        };
        let rule = match tool.as_str() {
            "Bash" => format!("Bash({subject})"),
            "Write" | "Edit" | "Read" => {
                let root = if subject.starts_with('/') { "/" } else { "./" };
                format!("{}({root}{subject})", tool.replace("Write", "Edit"))
            }
            _ => tool.clone(),
        };
        let first_line =
            subject.split_once('\n').and_then(|(line, _)| line.split_whitespace().next());
        let rule = first_line
            .filter(|_| tool == "Bash")
            .map_or(rule, |program| format!("Bash({program} *)"));
        let note = match by {
            Denier::Rule => {
                format!("{rule} is refused by a deny rule: yours, or ours on commits and pushes.")
            }
            Denier::Hook => {
                format!("A hook refused what needs your consent. {}", text::one_line(reason, 300))
            }
            Denier::Nobody => format!(
                "Permission was denied for {rule}. To grant it, add {rule:?} to `allow` under [routines] in {CONFIG_FILE}."
            ),
        };
        if !self.denials.contains(&note) {
            self.denials.push(note);
        }
    }

    /// No hook hears of such a call until it has returned, so nothing bounds what it wrote.
    pub fn used_mcp(&self) -> bool {
        self.calls.values().any(|(tool, _)| tool.starts_with("mcp__"))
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
    pub fn reply(&self, ending: Ending) -> Reply {
        let stop = |cause: Cause, reason: &str| Reply::Stop(cause.because(reason));
        let silent = Ended { text: self.noise.clone(), ..Ended::default() };
        let Ended { reason, is_error, api_status, text, answer, .. } =
            self.ended.as_ref().unwrap_or(&silent);
        let said = text::one_line(text, 500);
        let api = |cause: Cause| cause.because(format!("The API did not answer: {said}"));
        // An agent that lacks a permission will lack it the next time too.
        let unless_denied = |reply: Reply| match self.denials.first() {
            Some(denial) => {
                stop(Cause::Permission, &format!("The agent could not finish. {denial}"))
            }
            None => reply,
        };
        match (ending, reason.as_str(), api_status) {
            _ if self.refusals > 0 || matches!(api_status, Some(401 | 403)) => {
                stop(Cause::Credentials, "Claude Code's credentials were refused.")
            }
            (Ending::TimedOut, ..) => stop(Cause::Deadline, "It ran past its deadline."),
            (Ending::Interrupted, ..) => stop(Cause::Interrupted, "It was interrupted."),
            (_, "api_error", Some(429)) => Reply::Busy(api(Cause::RateLimit)),
            (_, "api_error", None | Some(408 | 500..)) => Reply::Busy(api(Cause::Client)),
            (_, "api_error", _) => Reply::Stop(api(Cause::Client)),
            (_, "max_turns", _) => {
                stop(Cause::Deadline, "It used up the `maxTurns` of its agent's file.")
            }
            (_, "budget_exhausted", _) => stop(Cause::Budget, "The budget is spent."),
            (_, "hook_stopped" | "stop_hook_prevented" | "tool_deferred", _) => stop(
                Cause::Halted,
                &format!("A hook halted the agent: {}", self.halt.as_deref().unwrap_or(reason)),
            ),
            (_, "", _) if self.ended.is_some() && !is_error => stop(Cause::Halted, &said),
            (Ending::Exited(code), "completed" | "structured_output_retry_exhausted", _) => {
                match (&self.honest_exit, answer) {
                    (Some(why), _) => {
                        unless_denied(stop(Cause::Blocked, &format!("The agent says: {why}")))
                    }
                    (None, Some(answer)) if code == 0 && !is_error => Reply::Answer(answer.clone()),
                    (None, _) if *is_error => {
                        Reply::Misfit(format!("The answer did not fit its schema: {said}"))
                    }
                    (None, _) => unless_denied(Reply::Misfit(
                        "No answer was given through StructuredOutput.".into(),
                    )),
                }
            }
            (Ending::Exited(code), ..) => {
                stop(Cause::Client, &format!("Claude Code exited with {code}: {reason} {said}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outcome(lines: &[Value], code: i32) -> String {
        let stream: String = lines.iter().map(|line| format!("{line}\n")).collect();
        match Transcript::of(&stream).reply(Ending::Exited(code)) {
            Reply::Answer(_) => "answer".into(),
            Reply::Misfit(_) => "misfit".into(),
            Reply::Busy(stop) => format!("wait {}", stop.cause),
            Reply::Stop(stop) => stop.cause.to_string(),
        }
    }

    fn result(reason: Value, status: Option<u16>, is_error: bool) -> Value {
        json!({"type": "result", "subtype": "success", "terminal_reason": reason, "api_error_status": status, "is_error": is_error})
    }

    #[test]
    fn only_a_completed_run_with_an_answer_is_a_success() {
        let cases = [
            (json!("completed"), None, 0, "misfit"),
            (json!("structured_output_retry_exhausted"), None, 1, "misfit"),
            (json!("hook_stopped"), None, 0, "halted"),
            (json!("tool_deferred"), None, 0, "halted"),
            (Value::Null, None, 0, "halted"),
            (json!("aborted_tools"), None, 0, "client"),
            (json!("max_turns"), None, 1, "deadline"),
            (json!("budget_exhausted"), None, 1, "budget"),
            (json!("api_error"), Some(400), 1, "client"),
            (json!("api_error"), Some(401), 1, "credentials"),
            (json!("api_error"), Some(429), 1, "wait rate-limit"),
            (json!("api_error"), Some(529), 1, "wait client"),
        ];
        for (reason, status, code, expected) in cases {
            assert_eq!(
                outcome(&[result(reason.clone(), status, code != 0)], code),
                expected,
                "{reason}"
            );
        }
        let mut success = result(json!("completed"), None, false);
        success["structured_output"] = json!({});
        assert_eq!(
            (outcome(&[success], 0), outcome(&[json!("unknown option")], 1)),
            ("answer".into(), "client".into())
        );
    }

    #[test]
    fn the_honest_exit_is_heard_in_words_or_in_the_answer() {
        let says = |block: Value| json!({"type": "assistant", "message": {"content": [block]}});
        let answers = |blocked| {
            says(
                json!({"type": "tool_use", "name": "StructuredOutput", "input": {"blocked": blocked}}),
            )
        };
        let ends = |line: Value| outcome(&[line, result(json!("completed"), None, false)], 0);
        assert_eq!(ends(says(json!({"type": "text", "text": "Hm.\nQUESTION: which?"}))), "blocked");
        assert_eq!(
            (ends(answers("No database.")), ends(answers("None"))),
            ("blocked".into(), "misfit".into())
        );
    }
}
