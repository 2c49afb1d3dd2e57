//! `[loops]`: when an agent is nudged and halted.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Loops {
    /// Rounds without progress after which the agent is told to stop and re-read the error.
    /// Default: 3.
    nudge_after: Option<Rounds>,
    /// Rounds after which it is told to go back and try another approach. Default: 6.
    rethink_after: Option<Rounds>,
    /// Rounds after which it is halted. Default: 12.
    halt_after: Option<Rounds>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "usize")]
struct Rounds(usize);

/// The rounds at which each step is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub nudge: usize,
    pub rethink: usize,
    pub halt: usize,
}

impl Loops {
    /// A step whose limit is not below the next one's is left out.
    pub fn limits(&self) -> Limits {
        let or = |set: Option<Rounds>, default| set.map_or(default, |rounds| rounds.0);
        // Productive work was seen to meet the same failing test up to eight times.
        Limits {
            nudge: or(self.nudge_after, 3),
            rethink: or(self.rethink_after, 6),
            halt: or(self.halt_after, 12),
        }
    }

    pub(super) fn tightening_only(self) -> Self {
        let usual = Self::default().limits();
        let below = |set: Option<Rounds>, usual| set.filter(|rounds| rounds.0 < usual);
        Self {
            nudge_after: below(self.nudge_after, usual.nudge),
            rethink_after: below(self.rethink_after, usual.rethink),
            halt_after: below(self.halt_after, usual.halt),
        }
    }

    pub(super) fn over(self, user: Self) -> Self {
        let stricter =
            |project: Option<Rounds>, user: Option<Rounds>| project.into_iter().chain(user).min();
        Self {
            nudge_after: stricter(self.nudge_after, user.nudge_after),
            rethink_after: stricter(self.rethink_after, user.rethink_after),
            halt_after: stricter(self.halt_after, user.halt_after),
        }
    }
}

impl TryFrom<usize> for Rounds {
    type Error = &'static str;

    fn try_from(rounds: usize) -> Result<Self, Self::Error> {
        if rounds < 2 { Err("a loop takes at least 2 rounds") } else { Ok(Self(rounds)) }
    }
}
