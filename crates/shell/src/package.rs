//! The scripts of a package.json.

use serde_json::{Map, Value};

#[derive(Default)]
pub struct PackageScripts(Map<String, Value>);

/// One of the scripts that a package manager runs when it is asked for one.
pub struct Stage<'a> {
    pub code: &'a str,
    /// It is the one that was asked for, which alone gets the arguments.
    pub is_main: bool,
}

impl PackageScripts {
    /// None are found in a text that is no JSON.
    pub fn of(package_json: &str) -> Self {
        let package = serde_json::from_str::<Value>(package_json.trim_start_matches('\u{feff}'));
        match package.ok().as_mut().and_then(|package| package.get_mut("scripts")).map(Value::take)
        {
            Some(Value::Object(scripts)) => Self(scripts),
            _ => Self::default(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(Value::is_string)
    }

    /// The script `name` between its `pre` and `post` scripts, as far as they exist.
    pub fn stages(&self, name: &str) -> impl Iterator<Item = Stage<'_>> {
        ["pre", "", "post"].into_iter().filter_map(move |prefix| {
            let code = self.0.get(&format!("{prefix}{name}"))?.as_str()?;
            Some(Stage { code, is_main: prefix.is_empty() })
        })
    }
}
