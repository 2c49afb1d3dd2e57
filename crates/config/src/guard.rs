//! `[guard]`: what the guards stop.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::globs::Globs;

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
        self.rules.retain(|id, level| user.level(id).is_none_or(|users| users <= *level));
        self.custom.retain(|rule| user.custom.iter().all(|users| users.id != rule.id));
        self.custom.extend(user.custom.iter().cloned());
        self.precious.extend(user.precious.clone());
        self.protected_branches.extend(user.protected_branches.iter().cloned());
        Self { users: Some(Box::new(user)), ..self }
    }

    /// The level that the config gives a rule, if any.
    pub fn level(&self, rule: &str) -> Option<Level> {
        let set = self.rules.iter().find(|(id, _)| id.replace('_', "-").eq_ignore_ascii_case(rule));
        let custom =
            || self.custom.iter().find(|custom| custom.id == rule).map(|custom| custom.level);
        set.map(|(_, level)| *level).or_else(|| self.users.as_ref()?.level(rule)).or_else(custom)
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
        let user = self.users.as_deref();
        user.into_iter().chain(user.is_none_or(|user| user.level(rule).is_none()).then_some(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
