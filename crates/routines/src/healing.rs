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
    /// The project wants a test for what changed.
    MissingTest,
    /// A pinned test changed, and nobody has said yet whether it was right to.
    PinsChanged,
    /// A corrected test does not fail without the work.
    NotRed,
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

    /// Whether it is found only once the checks pass, so that their passing is no progress on it.
    fn follows_the_checks(self) -> bool {
        matches!(self, Self::Review | Self::NotRed | Self::Tampering)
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
    /// The files in which the fault is said to lie: those that a review or a linter names, or
    /// those that are pinned. Of a linter's, only the ones that hold tests.
    #[serde(default)]
    pub files: Vec<String>,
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
            files: Vec::new(),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    pub how: Move,
    /// By how many models the one who repairs moves up.
    pub models_up: usize,
}

/// What there is to spend.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// For each class.
    pub retries: u32,
    /// For all classes together.
    pub rounds: u32,
    /// How many models there are above that of the one who would repair.
    pub stronger_models: usize,
}

/// The retries spent on one piece of work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Retries {
    /// How each retry ended.
    pub attempts: Vec<Attempt>,
    /// The class and count of the failure that each retry was for.
    retries: Vec<(Class, usize)>,
    /// The classes of those since ground was last gained. They say which rung is next.
    fruitless: Vec<Class>,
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

    /// The next failure of a check starts at the foot of the ladder. What is spent stays spent.
    pub fn gain_ground(&mut self) {
        self.fruitless.retain(|class| class.follows_the_checks());
    }

    /// Spend one retry on `failure`, if the allowance has one.
    pub fn retry(&mut self, failure: &Failure, allowance: Allowance) -> Result<Retry, Cause> {
        let Allowance { retries, rounds, stronger_models } = allowance;
        let spent = self.retries.iter().filter(|(class, _)| *class == failure.class).count();
        let failed = self.fruitless.iter().filter(|class| **class == failure.class).count();
        let has_retry = spent < retries as usize;
        let models_up = failed.saturating_sub(1);
        let moves_up = has_retry && (1..=stronger_models).contains(&models_up);
        let how = rung(failure, failed, moves_up);
        // A stronger model takes the turn of starting over, which is then still to come.
        let was_put_off = how == Move::StartOver && failed > 2 && spent == retries as usize;

        if failed >= 2 && !moves_up {
            match loops::stuck(&self.attempts) {
                Some(Stuck::SameFailure) => return Err(Cause::SameFailure),
                Some(Stuck::AlikeFixes) => return Err(Cause::AlikeFixes),
                None => {}
            }
        }
        if !has_retry && !was_put_off {
            return Err(Cause::Retries);
        }
        if self.retries.len() >= rounds as usize {
            return Err(Cause::Rounds);
        }
        self.retries.push((failure.class, failure.count));
        self.fruitless.push(failure.class);
        if how == Move::StartOver {
            self.gain_ground();
        }
        Ok(Retry { how, models_up: models_up.min(stronger_models) })
    }

    pub fn has_begun(&self) -> bool {
        !self.retries.is_empty()
    }
}

/// The move after so many `failed` repairs.
fn rung(failure: &Failure, failed: usize, moves_up: bool) -> Move {
    match failure.class {
        _ if failure.undo => Move::AnotherWay,
        _ if failed == 0 => Move::Repair,
        // These ask for more work, not for other work.
        Class::Review | Class::Expectation | Class::MissingTest | Class::NotRed => Move::Repair,
        // No plan is to blame for lint.
        Class::Check => Move::AnotherWay,
        _ if failed == 1 || moves_up => Move::AnotherWay,
        _ => Move::StartOver,
    }
}

#[cfg(test)]
mod tests {
    use super::Class::{Assertion, Check, Compile, Review};
    use super::*;

    /// Each failure is its class, its count, its text, and the fix that came before it. Each move
    /// has a `+` for every model that it goes up.
    fn moves(stronger_models: usize, failures: &[(Class, usize, &str, &str)]) -> String {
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
            let failure = Failure { count, ..Failure::new(class, text) };
            if retries.is_gaining(&failure) {
                retries.gain_ground();
            }
            let retry =
                retries.retry(&failure, Allowance { retries: 3, rounds: 5, stronger_models });
            moves.push(match retry {
                Ok(Retry { how, models_up }) => format!("{how:?}{}", "+".repeat(models_up)),
                Err(cause) => cause.to_string(),
            });
        }
        moves.join(" ")
    }

    fn different(class: Class) -> [(Class, usize, &'static str, &'static str); 5] {
        ["a", "b", "c", "d", "e"].map(|text| (class, 1, text, text))
    }

    #[test]
    fn with_no_stronger_model_the_ladder_has_three_rungs() {
        assert_eq!(moves(0, &different(Assertion)[..4]), "Repair AnotherWay StartOver retries");
    }

    #[test]
    fn a_second_failed_repair_moves_up_a_model() {
        assert_eq!(
            moves(2, &different(Assertion)),
            "Repair AnotherWay AnotherWay+ StartOver++ retries"
        );
        assert_eq!(moves(2, &different(Check)[..4]), "Repair AnotherWay AnotherWay+ retries");
        assert_eq!(moves(1, &different(Review)[..4]), "Repair Repair Repair+ retries");
    }

    #[test]
    fn a_fixer_that_gains_ground_keeps_its_work() {
        let failures =
            [(Assertion, 9, "a", ""), (Assertion, 4, "b", "b"), (Assertion, 4, "c", "c")];
        assert_eq!(moves(2, &failures), "Repair Repair AnotherWay");
    }

    #[test]
    fn five_rounds_end_it_whatever_their_classes() {
        let classes = [Compile, Assertion, Check, Review, Compile, Assertion];
        let texts = ["a", "b", "c", "d", "e", "f"];
        let failures: Vec<_> =
            classes.into_iter().zip(texts).map(|(class, text)| (class, 1, text, text)).collect();
        assert_eq!(moves(0, &failures), "Repair Repair Repair Repair Repair rounds");
    }

    #[test]
    fn two_retries_that_are_alike_end_it_unless_a_stronger_model_has_yet_to_try() {
        let first = [(Compile, 1, "a", ""), (Compile, 1, "a", "return sum(prices) + 1")];
        let then = |stronger, more: &[_]| moves(stronger, &[&first, more].concat());
        let same = (Compile, 1, "a", "other");
        assert_eq!(then(0, &[same]), "Repair AnotherWay same-failure");
        assert_eq!(
            then(0, &[(Compile, 1, "b", "return sum(prices) + 2")]),
            "Repair AnotherWay alike-fixes"
        );
        assert_eq!(then(2, &[same, same]), "Repair AnotherWay AnotherWay+ same-failure");
    }
}
