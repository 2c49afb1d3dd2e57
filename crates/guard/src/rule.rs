//! What a rule is made of.

use config::guard::Level;
use effects::{Step, patterns};

use crate::case::Case;

/// A rule fires on a step that `check` objects to, or that matches one of `patterns` and is not
/// excused by `unless`.
pub struct Rule {
    pub id: &'static str,
    pub level: Level,
    /// Completes "a call that would ...".
    pub harm: &'static str,
    /// The next step, for the agent. No command that it names may be blocked.
    pub instead: &'static str,
    pub catches: &'static [&'static str],
    pub spares: &'static [&'static str],
    /// See [`effects::patterns`].
    pub(crate) patterns: &'static [&'static str],
    /// Whether a command that matches a pattern is aimed at something made to be thrown away.
    pub(crate) unless: fn(&Case, &Step) -> bool,
    /// Completes "would ..." with the particulars.
    pub(crate) check: fn(&Case, &Step) -> Option<String>,
}

/// The `unless` of a rule that has no exception.
pub fn never(_: &Case, _: &Step) -> bool {
    false
}

/// The `check` of a rule that its patterns say all about.
pub fn patterns_only(_: &Case, _: &Step) -> Option<String> {
    None
}

impl Rule {
    /// Completes "would ..." if the rule fires.
    pub(crate) fn harm_in(&self, case: &Case, step: &Step) -> Option<String> {
        (self.check)(case, step).or_else(|| {
            let fires = patterns::any(self.patterns, step.command) && !(self.unless)(case, step);
            fires.then(|| self.harm.into())
        })
    }

    /// The rule with its examples, in Markdown that also reads well on a terminal.
    pub fn describe(&self, level: Level) -> String {
        let verb = match level {
            Level::Deny => "Denies",
            Level::Ask => "Asks about",
            Level::Off => "Is off, and so lets by",
        };
        let mut text =
            format!("{verb} a call that would {}.\n\nHint: {}\n", self.harm, self.instead);
        for (title, examples) in [("Catches", self.catches), ("Spares", self.spares)]
            .into_iter()
            .filter(|(_, examples)| !examples.is_empty())
        {
            text += &format!("\n{title}:\n\n");
            text.extend(
                examples
                    .iter()
                    .flat_map(|example| example.lines())
                    .map(|line| format!("    {line}\n")),
            );
        }
        text
    }
}
