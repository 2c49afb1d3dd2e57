//! `[routines]`: what a run may spend, and what its agents may run.

use serde::{Deserialize, Serialize};

use crate::span::Span;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Routines {
    pub limits: Limits,
    /// Claude Code permission rules for what would stay off, such as "Bash(gh issue view *)".
    pub allow: Vec<String>,
    /// Agents may only read, edit, and run the checks and what `allow` lists. Default: they may run
    /// any local command that the guards pass.
    pub strict: bool,
}

/// Also a routine's own `[limits]`. Where both set one, the lower holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// For the whole run. Default: 10.
    pub dollars: Option<Dollars>,
    /// For the whole run. Default: one hour.
    pub time: Option<Span>,
    /// For each class of failure. Default: 3.
    pub retries: Option<u32>,
    /// Of healing, all classes together. Default: 5.
    pub rounds: Option<u32>,
    /// How many steps that only read may run at once. Default: 4.
    pub parallel: Option<u32>,
}

/// An amount above zero.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

impl Routines {
    pub(super) fn over(mut self, user: Self) -> Self {
        self.allow.extend(user.allow);
        self.strict |= user.strict;
        Self { limits: self.limits.within(user.limits), ..self }
    }
}

impl Limits {
    /// The lower of each pair.
    pub fn within(self, other: Self) -> Self {
        fn lower<T: PartialOrd + Copy>(a: Option<T>, b: Option<T>) -> Option<T> {
            if a.is_some() && b.is_some() && b < a { b } else { a.or(b) }
        }
        Self {
            dollars: lower(self.dollars, other.dollars),
            time: lower(self.time, other.time),
            retries: lower(self.retries, other.retries),
            rounds: lower(self.rounds, other.rounds),
            parallel: lower(self.parallel, other.parallel),
        }
    }

    /// These, and `other` for what they leave open.
    pub fn or(self, other: Self) -> Self {
        Self {
            dollars: self.dollars.or(other.dollars),
            time: self.time.or(other.time),
            retries: self.retries.or(other.retries),
            rounds: self.rounds.or(other.rounds),
            parallel: self.parallel.or(other.parallel),
        }
    }
}

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(amount: f64) -> Result<Self, String> {
        let sound = amount > 0.0 && amount.is_finite();
        sound
            .then_some(Self(amount))
            .ok_or_else(|| format!("`{amount}` is not an amount of dollars above zero"))
    }
}

impl std::str::FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = text.trim().trim_start_matches('$').parse::<f64>();
        amount
            .map_err(|_| format!("`{text}` is not an amount of dollars, such as 2.50"))?
            .try_into()
    }
}
