//! `[guard]`: what the guards stop.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::globs::Globs;

/// The rules that only the user's own file can lift.
pub const DISASTERS: [&str; 3] = ["wipe", "wipe-disk", "shutdown"];

/// What the guards stop. `tenter rules` lists the rules.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    /// A level for any rule, by its id.
    pub rules: BTreeMap<String, Level>,
    /// Commands that start with these words are let by.
    allow: Vec<String>,
    /// Paths whose loss counts even if they are committed or look like build output.
    pub precious: Globs,
    /// Paths whose loss never counts.
    disposable: Globs,
    /// Branches not to force-push or delete, besides the usual names and the remote's default. `*`
    /// matches anything.
    pub protected_branches: Vec<String>,
    /// Rules of your own.
    pub custom: Vec<CustomRule>,
    /// The user's own section, which the project's `allow` and `disposable` must not undo.
    #[serde(skip)]
    users: Option<Box<Guard>>,
    /// The section is a stranger's.
    #[serde(skip)]
    tightens_only: bool,
}

/// What a rule does when it matches. Of several, the strictest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    #[default]
    Ask,
    Deny,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CustomRule {
    /// Names the rule in messages.
    pub id: String,
    /// The program, its leading operands and any options, such as `fly deploy --app=prod`.
    pub command: String,
    /// What the agent is told: why not, and what to do instead.
    pub message: String,
    #[serde(default)]
    pub level: Level,
}

impl std::fmt::Display for Level {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl Guard {
    pub(super) fn over(mut self, user: Self) -> Self {
        let users_level = |id: &str| {
            let id = id.replace('_', "-");
            user.listed_level(&id).or_else(|| user.custom_level(&id))
        };
        self.rules.retain(|id, level| users_level(id).is_none_or(|users| users <= *level));
        self.custom.retain(|rule| user.custom.iter().all(|users| users.id != rule.id));
        self.custom.extend(user.custom.iter().cloned());
        self.precious.extend(user.precious.clone());
        self.protected_branches.extend(user.protected_branches.iter().cloned());
        Self { users: Some(Box::new(user)), ..self }
    }

    pub(super) fn tightening_only(self) -> Self {
        Self { tightens_only: true, ..self }
    }

    pub(super) fn has_exceptions(&self) -> bool {
        !self.allow.is_empty()
            || !self.disposable.is_empty()
            || self.rules.values().any(|level| *level != Level::Deny)
    }

    /// Whether the project's file can lift `rule`.
    fn project_may_lift(&self, rule: &str) -> bool {
        !self.tightens_only && !DISASTERS.contains(&rule)
    }

    /// The level that the config gives a rule, if any.
    pub fn level(&self, rule: &str) -> Option<Level> {
        let counts = |level: &Level| *level == Level::Deny || self.project_may_lift(rule);
        let set = self.listed_level(rule).filter(counts);
        set.or_else(|| self.users_level(rule)).or_else(|| self.custom_level(rule).filter(counts))
    }

    fn users_level(&self, rule: &str) -> Option<Level> {
        let user = self.users.as_ref()?;
        user.listed_level(rule).or_else(|| user.custom_level(rule))
    }

    fn listed_level(&self, rule: &str) -> Option<Level> {
        let set = self.rules.iter().find(|(id, _)| id.replace('_', "-").eq_ignore_ascii_case(rule));
        set.map(|(_, level)| *level)
    }

    fn custom_level(&self, rule: &str) -> Option<Level> {
        self.custom.iter().find(|custom| custom.id == rule).map(|custom| custom.level)
    }

    /// The command prefixes that `rule` lets by.
    pub fn allowed(&self, rule: &str) -> impl Iterator<Item = &String> {
        self.free_to_loosen(rule).flat_map(|section| &section.allow)
    }

    pub fn is_disposable(&self, rule: &str, path: &str) -> bool {
        self.free_to_loosen(rule).any(|section| section.disposable.matches(path))
    }

    /// The rule ids that either file names.
    pub fn named_rules(&self) -> impl Iterator<Item = &String> {
        self.rules.keys().chain(self.users.iter().flat_map(|user| user.rules.keys()))
    }

    fn free_to_loosen(&self, rule: &str) -> impl Iterator<Item = &Self> + use<'_> {
        let is_free = self.project_may_lift(rule) && self.users_level(rule).is_none();
        self.users.as_deref().into_iter().chain(is_free.then_some(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_project_lifts_a_disaster_and_a_stranger_lifts_nothing() {
        let project: Guard = toml::from_str(
            "allow = ['rm']\ndisposable = ['a']\n\
             rules = { Wipe = 'ask', one = 'off', two = 'deny' }\n\
             custom = [{ id = 'shutdown', command = 'x', message = '', level = 'off' }]",
        )
        .unwrap();
        let is_lifted = |guard: &Guard, rule| {
            guard.level(rule).is_some()
                || guard.allowed(rule).next().is_some()
                || guard.is_disposable(rule, "a")
        };
        assert!(is_lifted(&project, "one"));
        assert!(DISASTERS.iter().all(|rule| !is_lifted(&project, rule)));
        let strangers = project.clone().tightening_only();
        assert!(!is_lifted(&strangers, "one"));
        assert_eq!(strangers.level("two"), Some(Level::Deny));
        let users = Guard::default().over(project);
        assert_eq!(users.level("wipe"), Some(Level::Ask));
    }

    #[test]
    fn a_project_tightens_but_never_loosens_what_the_user_set() {
        let parse = |text: &str| toml::from_str::<Guard>(text).unwrap();
        let project = parse(
            "allow = ['x']\ndisposable = ['a']\nrules = { one = 'off', two = 'deny', three = \
             'off' }",
        );
        let merged = project.over(parse("allow = ['y']\nrules = { One = 'ask', two = 'ask' }"));
        let levels = ["one", "two", "three", "four"].map(|rule| merged.level(rule));
        assert_eq!(levels, [Some(Level::Ask), Some(Level::Deny), Some(Level::Off), None]);
        assert_eq!(merged.allowed("one").collect::<Vec<_>>(), ["y"]);
        assert_eq!(merged.allowed("four").collect::<Vec<_>>(), ["y", "x"]);
        assert!(merged.is_disposable("four", "a") && !merged.is_disposable("one", "a"));
    }
}
