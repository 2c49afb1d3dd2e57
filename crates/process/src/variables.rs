//! The environment of a child, as it differs from ours.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;

/// `None` stands for a variable that the child must not inherit.
#[derive(Clone, Debug, Default)]
pub struct Variables(BTreeMap<OsString, Option<OsString>>);

impl Variables {
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), Some(value.into()));
    }

    pub fn unset(&mut self, name: impl Into<OsString>) {
        self.0.insert(name.into(), None);
    }

    /// As the child will see it.
    pub fn get(&self, name: &str) -> Option<String> {
        let value = self.0.get(OsStr::new(name)).cloned().unwrap_or_else(|| std::env::var_os(name));
        value.map(|value| value.to_string_lossy().into_owned())
    }

    /// All that the child will see.
    pub fn all(&self) -> Vec<(OsString, OsString)> {
        let inherited = std::env::vars_os().filter(|(name, _)| !self.0.contains_key(name));
        let own = self.0.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
        inherited.chain(own).collect()
    }

    pub fn apply_to(&self, command: &mut Command) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
