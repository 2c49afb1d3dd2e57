//! The ways in which a run ends without success.

use clients::claude::headless::words;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    /// A step with `on_fail = "fail"` failed: an answer, such as a review's FAIL, and no call for a
    /// person.
    Failed,
    /// A step failed that has no way to try again.
    Step,
    Retries,
    Rounds,
    SameFailure,
    AlikeFixes,
    Environment,
    /// The reviewer holds that the request was misread.
    Request,
    /// The agent took the honest exit.
    Blocked,
    Permission,
    /// A hook, such as the loop detector, ended the agent.
    Halted,
    /// A rollback is due, and the person had a hand in one of its files or may as well have.
    Unsure,
    Budget,
    Time,
    /// Of the budget that the run shares with others.
    TotalBudget,
    TotalTime,
    /// One step's own time ran out.
    Deadline,
    Credentials,
    /// The account has no credit.
    Billing,
    RateLimit,
    /// A subscription's limit, whose reset is too far off to wait for.
    UsageLimit,
    /// The model does not exist, or the account may not use it.
    Model,
    /// A step outgrew the model's context window.
    Context,
    /// The client started without our hooks.
    Unguarded,
    /// The client or the API failed in some other way.
    Client,
    Interrupted,
    /// The person asked for a stop after some step.
    Paused,
    /// An error of ours or of the routine's.
    Fault,
}

/// Raised as an error from anywhere in a run, and caught at its top.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Stop {
    pub cause: Cause,
    /// The agent's own reason for stopping, or its question. `reason` then opens with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<String>,
    pub reason: String,
    pub next_step: String,
}

impl Cause {
    pub fn because(self, reason: impl Into<String>) -> Stop {
        Stop { cause: self, said: None, reason: reason.into(), next_step: self.next_step() }
    }

    pub fn needs_person(self) -> bool {
        !matches!(self, Self::Failed | Self::Interrupted | Self::Paused | Self::Fault)
    }

    /// Whether any other run would meet the same, so that it is no fault of this run's work.
    pub fn stops_every_run(self) -> bool {
        matches!(
            self,
            Self::TotalBudget
                | Self::TotalTime
                | Self::Credentials
                | Self::Billing
                | Self::RateLimit
                | Self::UsageLimit
                | Self::Model
                | Self::Unguarded
                | Self::Interrupted
        )
    }

    /// Whether the next job of the same run may well not meet it.
    pub(crate) fn is_about_one_job(self) -> bool {
        use Cause::*;
        let healing_failed = matches!(self, Retries | Rounds | SameFailure | AlikeFixes);
        let agent_ended = matches!(self, Blocked | Permission | Halted | Deadline | Request);
        healing_failed || agent_ended || self == Environment
    }

    fn next_step(self) -> String {
        let advice = match self {
            Self::Failed | Self::Step | Self::Fault => "Put right what failed.",
            Self::Retries | Self::Rounds | Self::SameFailure | Self::AlikeFixes => {
                "Read what was tried, then fix it by hand or give the role a stronger model \
                 with `--model ROLE=MODEL`."
            }
            Self::Environment => "Mend the environment: no change to the code would help.",
            Self::Request => {
                "Settle what is wanted. To reword the request, resume with its new NAME=VALUE."
            }
            Self::Blocked => {
                "Remove the obstacle. To answer the agent, resume with a fuller NAME=VALUE."
            }
            Self::Permission => "Allow what was denied, as noted, or do that part yourself.",
            Self::Halted => "Look at the step's log to see where the agent went wrong.",
            Self::Unsure => {
                "Look at those files, and take back what is not yours. A resumed run leaves \
                 them alone."
            }
            Self::Budget => "Resume with a higher `--budget`.",
            Self::Time => "Resume with a longer `--time`.",
            Self::TotalBudget => "Start again to go on, or give a higher `--budget`.",
            Self::TotalTime => "Start again to go on, or give a longer `--time`.",
            Self::Billing => "Add credit to the account, or sign in to another.",
            Self::UsageLimit => "Go on after the reset, or choose another model with `--model`.",
            Self::Deadline => &format!(
                "Split the work, or raise the step's `timeout` or the agent's `{}`.",
                words::TURN_LIMIT
            ),
            Self::Credentials => words::HOW_TO_SIGN_IN,
            Self::RateLimit => "Wait for the limit to lift, and resume with a longer `--time`.",
            Self::Model => "Choose another with `--model ROLE=MODEL`, or in the agent's file.",
            Self::Context => {
                "Split the work, or give the role a model with a larger window with \
                 `--model ROLE=MODEL`."
            }
            Self::Unguarded => words::HOW_TO_HAVE_HOOKS,
            Self::Client => words::HOW_TO_TRY_IT,
            Self::Interrupted | Self::Paused => "The work so far is in place.",
        };
        advice.into()
    }
}

impl Stop {
    /// The agent took the honest exit.
    pub(crate) fn blocked(said: &str) -> Self {
        Cause::Blocked.because("").after_saying(said)
    }

    pub(crate) fn misread(why: &str) -> Self {
        let stop = Cause::Request.because("The reviewer holds that the request was misread.");
        stop.after_saying(&text::one_line(why, 600))
    }

    /// For a stop that came of handling an `earlier` one, whose reason is told first.
    pub(crate) fn following(self, earlier: &Self) -> Self {
        if self == *earlier {
            return self;
        }
        let reason = format!("{}\n{}", earlier.reason, self.reason);
        Self { said: earlier.said.clone(), reason, ..self }
    }

    /// Puts the agent's own words before whatever else stopped the run.
    pub(crate) fn after_saying(self, said: &str) -> Self {
        if self.said.is_some() {
            return self;
        }
        let reason = format!("The agent says: {said}\n{}", self.reason).trim_end().into();
        Self { said: Some(said.into()), reason, ..self }
    }

    /// In place of the cause's usual advice.
    pub(crate) fn advising(self, next_step: &str) -> Self {
        Self { next_step: next_step.into(), ..self }
    }

    pub(crate) fn interrupted() -> Self {
        Cause::Interrupted.because("It was interrupted.")
    }

    /// Any error that ends a run is told as a stop.
    pub(crate) fn from_error(error: anyhow::Error) -> Self {
        match error.downcast() {
            Ok(stop) => stop,
            Err(_) if process::interrupted() => Self::interrupted(),
            Err(error) => Cause::Fault.because(format!("{error:#}")),
        }
    }
}
