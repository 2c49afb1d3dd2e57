//! What the end of an agent's process means for the run.

use clients::claude::headless::{Conclusion, Denial, Denier, Remark, Transcript, words};
use config::CONFIG_FILE;
use process::Ending;
use serde_json::{Value, json};
use state::time::{self, Timestamp};

use crate::stop::{Cause, Stop};

const MOST_DENIALS: usize = 5;
/// The field of every answer in which an agent may take the honest exit.
const BLOCKED: &str = "blocked";
/// What models put in a field that they should have left out.
const FILLERS: [&str; 6] = ["", "no", "none", "null", "false", "n/a"];

#[derive(Debug, PartialEq)]
pub enum Reply {
    Answer(Value),
    /// Worth asking again, with this complaint.
    Misfit(String),
    /// Worth another try after a wait; the stop is for when waiting has not helped.
    Busy(Stop),
    /// A subscription's limit, with what the client said about it.
    Limited {
        reset: Timestamp,
        said: String,
    },
    Stop(Stop),
}

impl Reply {
    pub fn of(transcript: &Transcript, ending: Ending) -> Self {
        let stop = |cause: Cause, reason: &str| Self::Stop(cause.because(reason));
        let api = |cause: Cause, said| cause.because(format!("The API did not answer: {said}"));
        // An agent that lacks a permission will lack it the next time too.
        let unless_denied = |reply: Self| match denial_notes(transcript).first() {
            Some(note) => stop(Cause::Permission, &format!("The agent could not finish. {note}")),
            None => reply,
        };
        let conclusion = transcript.conclusion(ending);
        if let Conclusion::Answered(_) | Conclusion::Misfit(_) | Conclusion::Unanswered = conclusion
            && let Some(why) = honest_exit(transcript)
        {
            return Self::Stop(match denial_notes(transcript).first() {
                Some(note) => Cause::Permission.because(note).after_saying(&why),
                None => Stop::blocked(&why),
            });
        }
        match conclusion {
            Conclusion::Answered(answer) => Self::Answer(answer),
            Conclusion::Misfit(said) => {
                Self::Misfit(format!("The answer did not fit its schema: {said}"))
            }
            Conclusion::Unanswered => unless_denied(Self::Misfit(format!(
                "No answer was given through {}.",
                words::ANSWER_TOOL
            ))),
            Conclusion::CredentialsRefused => {
                stop(Cause::Credentials, &format!("{}'s credentials were refused.", words::CLIENT))
            }
            Conclusion::NoProviderCredentials(said) => Self::Stop(
                api(Cause::Credentials, said).advising(words::HOW_TO_SIGN_IN_TO_PROVIDER),
            ),
            Conclusion::NoCredit(said) => Self::Stop(api(Cause::Billing, said)),
            Conclusion::UnknownModel(said) => Self::Stop(api(Cause::Model, said)),
            Conclusion::UsageLimit { reset, said } if reset > time::now() => {
                Self::Limited { reset, said }
            }
            Conclusion::RateLimited(said) | Conclusion::UsageLimit { said, .. } => {
                Self::Busy(api(Cause::RateLimit, said))
            }
            Conclusion::ContextFull(said) => {
                stop(Cause::Context, &format!("The step outgrew the model's context: {said}"))
            }
            Conclusion::Unguarded => stop(
                Cause::Unguarded,
                &format!("{} started without the guards, so it was stopped.", words::CLIENT),
            ),
            Conclusion::ApiUnavailable(said) => Self::Busy(
                api(Cause::Client, said).advising("Go on once the network and the API are back."),
            ),
            Conclusion::ApiRefused(said) => Self::Stop(api(Cause::Client, said)),
            Conclusion::OutOfTurns => stop(
                Cause::Deadline,
                &format!("It used up the `{}` of its agent's file.", words::TURN_LIMIT),
            ),
            Conclusion::OutOfBudget => stop(Cause::Budget, "The budget is spent."),
            Conclusion::TimedOut => stop(Cause::Deadline, "It ran past its deadline."),
            Conclusion::Interrupted => Self::Stop(Stop::interrupted()),
            Conclusion::Halted(why) => {
                stop(Cause::Halted, &format!("A hook halted the agent: {why}"))
            }
            Conclusion::NotStarted(said) => stop(Cause::Halted, &said),
            Conclusion::Failed { code, said } => {
                stop(Cause::Client, &format!("{} exited with {code}: {said}", words::CLIENT))
            }
        }
    }
}

/// Adds the field for the honest exit to the schema of an answer.
pub fn offer_honest_exit(schema: &mut Value) {
    let description = "Only if you cannot finish or must ask a question: why, or the question. \
                       Otherwise leave it out.";
    schema["properties"][BLOCKED] = json!({"type": "string", "description": description});
}

/// Why the agent cannot finish, if it said so in words or in its answer.
pub fn honest_exit(transcript: &Transcript) -> Option<String> {
    let is_meant = |why: &&str| !FILLERS.contains(&why.trim().to_lowercase().as_str());
    transcript.last_words.iter().rev().find_map(|remark| match remark {
        Remark::Text(words) => done::honest_exit(words),
        Remark::Answer(answer) => answer[BLOCKED].as_str().filter(is_meant).map(Into::into),
    })
}

/// What the agent was not allowed to do, each with its fix.
pub fn denial_notes(transcript: &Transcript) -> Vec<String> {
    let mut notes = Vec::new();
    for note in transcript.denials.iter().map(denial_note) {
        if notes.len() < MOST_DENIALS && !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

fn denial_note(Denial { rule, by, reason }: &Denial) -> String {
    match by {
        Denier::Rule => format!("{rule} is refused by a deny rule of yours."),
        Denier::Client => format!(
            "{} lets only a person approve {rule}, so that change is yours to make.",
            words::CLIENT
        ),
        Denier::Hook => {
            format!("A hook refused what needs your consent. {}", text::one_line(reason, 300))
        }
        Denier::Nobody => format!(
            "Permission was denied for {rule}. To grant it, add {rule:?} to `allow` under \
             [routines] in {CONFIG_FILE}."
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(lines: &[Value], code: i32) -> String {
        let stream: String = lines.iter().map(|line| format!("{line}\n")).collect();
        match Reply::of(&Transcript::of(&stream), Ending::Exited(code)) {
            Reply::Answer(_) => "answer".into(),
            Reply::Misfit(_) => "misfit".into(),
            Reply::Busy(stop) => format!("wait {}", stop.cause),
            Reply::Limited { .. } => "sleep".into(),
            Reply::Stop(stop) => stop.cause.to_string(),
        }
    }

    fn result(reason: Value, status: Option<u16>, is_error: bool) -> Value {
        json!({
            "type": "result",
            "subtype": "success",
            "terminal_reason": reason,
            "api_error_status": status,
            "is_error": is_error,
        })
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
            (json!("prompt_too_long"), None, 1, "context"),
            (json!("blocking_limit"), None, 1, "context"),
            (json!("five_hour_line_reached"), None, 1, "wait rate-limit"),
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
    fn each_refusal_of_the_api_has_its_own_cause() {
        let after =
            |line: Value, status| outcome(&[line, result(json!("api_error"), status, true)], 1);
        let error = |kind: &str| json!({"type": "assistant", "error": kind});
        assert_eq!(after(error("cloud_credential_error"), None), "credentials");
        assert_eq!(after(error("billing_error"), Some(400)), "billing");
        assert_eq!(after(error("model_not_found"), Some(404)), "model");

        let limit = |status: &str, seconds: i64| {
            let info = json!({"status": status, "resetsAt": time::now().as_second() + seconds});
            json!({"type": "rate_limit_event", "rate_limit_info": info})
        };
        assert_eq!(after(limit("rejected", 3_600), Some(429)), "sleep");
        assert_eq!(after(limit("rejected", -60), Some(429)), "wait rate-limit");
        assert_eq!(after(limit("allowed_warning", 3_600), Some(429)), "wait rate-limit");
    }

    #[test]
    fn the_honest_exit_is_heard_in_words_or_in_the_answer() {
        let says = |block: Value| json!({"type": "assistant", "message": {"content": [block]}});
        let answers = |blocked| {
            let input = json!({BLOCKED: blocked});
            says(json!({"type": "tool_use", "name": words::ANSWER_TOOL, "input": input}))
        };
        let ends = |line: Value| outcome(&[line, result(json!("completed"), None, false)], 0);
        assert_eq!(ends(says(json!({"type": "text", "text": "Hm.\nQUESTION: which?"}))), "blocked");
        assert_eq!(
            (ends(answers("No database.")), ends(answers("None"))),
            ("blocked".into(), "misfit".into())
        );
    }
}
