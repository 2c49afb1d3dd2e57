//! What to try next after a failure, and when to give up. Pure.

use formats::artifacts::Wrong;
use loops::{Attempt, Stuck};
use serde::{Deserialize, Serialize};

use crate::Cause;

/// Retries are counted for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Compile,
    Assertion,
    Timeout,
    Environment,
    /// Any other failing check or command, such as lint.
    Check,
    /// The gate found a green that was bought.
    Tampering,
    Review,
    Expectation,
    /// The agent's answer does not fit.
    Answer,
    Scope,
}

impl Class {
    /// Whether the agent broke the rules of its step, which says nothing about the code.
    pub fn is_slip(self) -> bool {
        matches!(self, Self::Answer | Self::Scope)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub class: Class,
    pub headline: String,
    /// All that an agent needs to mend it.
    pub text: String,
    /// Equal when the failure is the same.
    pub signature: String,
    /// How many tests or diagnostics fail.
    pub count: usize,
    pub wrong: Option<Wrong>,
    /// Whether the work that led to it must not stay.
    pub undo: bool,
}

impl Failure {
    pub fn new(class: Class, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            class,
            headline: text::one_line(&text, 300),
            signature: text::digest(runners::normalize(&text)),
            text,
            count: 1,
            wrong: None,
            undo: class == Class::Tampering,
        }
    }
}

impl From<runners::Class> for Class {
    fn from(class: runners::Class) -> Self {
        match class {
            runners::Class::Compile => Self::Compile,
            runners::Class::Assertion => Self::Assertion,
            runners::Class::Timeout => Self::Timeout,
            runners::Class::Environment => Self::Environment,
        }
    }
}

/// The rungs of the ladder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    /// The step's own agent is asked again.
    #[default]
    Again,
    Repair,
    /// Roll back to the last good tree, and repair differently.
    AnotherWay,
    /// Roll back all the work, and plan again.
    StartOver,
}

/// The retries spent on one piece of work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Retries {
    /// How each retry ended.
    pub attempts: Vec<Attempt>,
    /// The class and count of the failure that each retry was for.
    retries: Vec<(Class, usize)>,
}

impl Retries {
    /// Whether the last retry left things better: the code builds now, or fewer tests fail.
    pub fn is_gaining(&self, failure: &Failure) -> bool {
        match self.retries.last() {
            Some((Class::Compile, _)) if failure.class == Class::Assertion => true,
            Some(&(class, count)) => {
                class == failure.class && failure.count < count && !failure.undo
            }
            None => false,
        }
    }

    /// Spend one retry on `failure`, if the limits allow.
    pub fn retry(&mut self, failure: &Failure, retries: u32, rounds: u32) -> Result<Move, Cause> {
        let spent = self.retries.iter().filter(|(class, _)| *class == failure.class).count();
        match loops::stuck(&self.attempts) {
            Some(Stuck::SameFailure) => return Err(Cause::SameFailure),
            Some(Stuck::AlikeFixes) => return Err(Cause::AlikeFixes),
            None if spent >= retries as usize => return Err(Cause::Retries),
            None if self.retries.len() >= rounds as usize => return Err(Cause::Rounds),
            None => {}
        }
        let next = match (failure.class, spent) {
            _ if failure.undo => Move::AnotherWay,
            (Class::Review | Class::Expectation, _) | (_, 0) => Move::Repair,
            _ if self.is_gaining(failure) => Move::Repair,
            // No plan is to blame for lint.
            (Class::Check, _) | (_, 1) => Move::AnotherWay,
            _ => Move::StartOver,
        };
        self.retries.push((failure.class, failure.count));
        Ok(next)
    }

    pub fn has_begun(&self) -> bool {
        !self.retries.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Class::{Assertion, Check, Compile, Review};
    use super::Move::{AnotherWay, Repair, StartOver};
    use super::*;

    /// Each failure is its class, its count, its text, and the fix that came before it.
    fn moves(failures: &[(Class, usize, &str, &str)]) -> (Vec<Move>, Option<Cause>) {
        let mut retries = Retries::default();
        let mut moves = Vec::new();
        for &(class, count, text, fix) in failures {
            if retries.has_begun() {
                retries.attempts.push(Attempt {
                    diff: format!("+{fix}"),
                    signature: text.into(),
                    ..Attempt::default()
                });
            }
            match retries.retry(&Failure { count, ..Failure::new(class, text) }, 3, 5) {
                Ok(next) => moves.push(next),
                Err(cause) => return (moves, Some(cause)),
            }
        }
        (moves, None)
    }

    #[test]
    fn the_ladder_has_three_rungs_for_each_class() {
        let failures = ["a", "b", "c", "d"].map(|text| (Assertion, 1, text, text));
        assert_eq!(moves(&failures), (vec![Repair, AnotherWay, StartOver], Some(Cause::Retries)));
    }

    #[test]
    fn a_fixer_that_gains_ground_keeps_its_work() {
        let failures =
            [(Assertion, 9, "a", ""), (Assertion, 4, "b", "b"), (Assertion, 4, "c", "c")];
        assert_eq!(moves(&failures).0, [Repair, Repair, StartOver]);
    }

    #[test]
    fn five_rounds_end_it_whatever_their_classes() {
        let classes = [Compile, Assertion, Check, Review, Compile, Assertion];
        let failures: Vec<_> = classes
            .into_iter()
            .zip(["a", "b", "c", "d", "e", "f"])
            .map(|(c, t)| (c, 1, t, t))
            .collect();
        let (moves, cause) = moves(&failures);
        assert_eq!((moves.len(), cause), (5, Some(Cause::Rounds)));
    }

    #[test]
    fn two_retries_that_are_alike_end_it_sooner() {
        let stop = |last| {
            moves(&[(Compile, 1, "a", ""), (Compile, 1, "a", "return sum(prices) + 1"), last]).1
        };
        assert_eq!(stop((Compile, 1, "a", "other")), Some(Cause::SameFailure));
        assert_eq!(stop((Compile, 1, "b", "return sum(prices) + 2")), Some(Cause::AlikeFixes));
        assert_eq!(stop((Compile, 1, "b", "other")), None);
    }
}
