//! Telling our hooks from the user's in a settings file. The other clients take the same form.

use serde_json::Value;

/// Ends every shell command that `tenter init` writes.
pub const MARK: &str = "# tenterhooks";
/// The first argument of every hook that it wires by its path.
pub const WIRED: &str = "--wired";
/// Our hooks. `hooks-config/settings.json` says on which events each of them runs.
pub const BINARIES: [&str; 6] = [
    "guard-bash",
    "guard-files",
    "track-changes",
    "check-test-result",
    "loop-detector",
    "dod-check",
];

/// One entry of a settings file's `hooks`, with where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wired<'a> {
    pub event: &'a str,
    /// Empty if it matches everything.
    pub matcher: &'a str,
    pub entry: &'a Value,
    /// Its group's index under the event, and its own in the group.
    pub position: (usize, usize),
}

impl<'a> Wired<'a> {
    /// The shell's command, or in exec form the program.
    pub fn command(&self) -> &'a str {
        self.entry["command"].as_str().or(self.entry["exec"].as_str()).unwrap_or_default()
    }

    /// `None` unless it is in exec form, which the client starts without a shell.
    pub fn arguments(&self) -> Option<Vec<&'a str>> {
        Some(self.entry["args"].as_array()?.iter().filter_map(Value::as_str).collect())
    }

    /// The words of the process that the client starts.
    pub fn process(&self) -> Vec<&'a str> {
        match self.arguments() {
            Some(arguments) => [&[self.command()], &arguments[..]].concat(),
            None => vec!["/bin/sh", "-c", self.command()],
        }
    }

    /// Which of our binaries it runs, by our command or by a plain one written by hand.
    pub fn binary(&self) -> Option<&'static str> {
        let command = self.command();
        let named = |word: &str| BINARIES.into_iter().find(|&name| name == word);
        if self.arguments().is_some() {
            return named(command.rsplit('/').next()?);
        }
        match command.rsplit_once("exec ") {
            Some((_, program)) if command.ends_with(MARK) => {
                program.split([' ', '/', '\'', '"', ';']).rev().find_map(named)
            }
            _ => named(command.split(" --client ").next()?.trim()),
        }
    }

    /// Whether `tenter init` wrote it, and so may change it or take it out.
    pub fn is_marked(&self) -> bool {
        self.command().ends_with(MARK) || (!self.wired_by().is_empty() && self.binary().is_some())
    }

    /// Whether the two are entries for one hook, however each starts it.
    pub fn is_same_hook(&self, other: &Wired) -> bool {
        self.event == other.event
            && self.matcher == other.matcher
            && self.binary() == other.binary()
    }

    /// The word after `--wired`, which tells the hook whose settings started it. Empty if none.
    pub fn wired_by(&self) -> &'a str {
        let words = self.arguments().unwrap_or_else(|| self.command().split(' ').collect());
        words.into_iter().skip_while(|word| *word != WIRED).nth(1).unwrap_or_default()
    }

    pub fn timeout(&self) -> Option<f64> {
        self.entry["timeout"].as_f64()
    }

    /// Whether it fires for this tool. It knows the kinds of matcher that we write.
    pub fn fires_for(&self, tool: &str) -> bool {
        let is_tool = |name: &str| {
            name.strip_suffix(".*").map_or(name == tool, |start| tool.starts_with(start))
        };
        self.matcher.is_empty() || names(self.matcher).any(is_tool)
    }

    /// Whether it fires whenever `other` does.
    pub fn covers(&self, other: &Wired) -> bool {
        let has_all = names(other.matcher).all(|name| names(self.matcher).any(|own| own == name));
        self.event == other.event && (self.matcher.is_empty() || has_all)
    }

    /// Whether it does the whole job of `wanted`.
    fn works_as(&self, wanted: &Wired) -> bool {
        // An `async` hook cannot block, and an `if` lets commands by unseen.
        let is_weakened = self.entry["async"] == true
            || self.entry.get("if").is_some()
            || self.entry.get("onFailure") != wanted.entry.get("onFailure");
        self.binary() == wanted.binary() && self.covers(wanted) && !is_weakened
    }

    pub fn is_ours(&self) -> bool {
        self.command().ends_with(MARK) || self.binary().is_some()
    }
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(['|', ',']).map(str::trim)
}

/// Parses a settings file as the client does: a byte-order mark is fine, but a comment or a
/// trailing comma voids it.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(if text.trim().is_empty() { "{}" } else { text })
}

/// Every hook in the settings, ours or not.
pub fn hooks(settings: &Value) -> Vec<Wired<'_>> {
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (at, group) in groups.as_array().into_iter().flatten().enumerate() {
            let matcher =
                group["matcher"].as_str().filter(|&matcher| matcher != "*").unwrap_or_default();
            for (index, entry) in group["hooks"].as_array().into_iter().flatten().enumerate() {
                found.push(Wired { event, matcher, entry, position: (at, index) });
            }
        }
    }
    found
}

pub fn ours(settings: &Value) -> Vec<Wired<'_>> {
    hooks(settings).into_iter().filter(Wired::is_ours).collect()
}

/// The hooks of `wanted` that `settings` does not have, or has only in a weaker form.
pub fn lacking<'a>(settings: &Value, wanted: &'a Value) -> Vec<Wired<'a>> {
    let present = ours(settings);
    let mut lacking = hooks(wanted);
    lacking.retain(|wanted| !present.iter().any(|found| found.works_as(wanted)));
    lacking
}

/// The key by which an organisation's settings keep our hooks from running. It can switch off
/// every hook, all but its own, or all but those of plugins.
pub fn switch_of_organisation(settings: &Value, has_plugin: bool) -> Option<&'static str> {
    let covers_hooks = |value: &Value| match value.as_array() {
        Some(locked) => locked.iter().any(|surface| surface == "hooks"),
        None => *value == true,
    };
    let plugins_only = "strictPluginOnlyCustomization";
    ["allowManagedHooksOnly", plugins_only, "disableAllHooks"]
        .into_iter()
        .filter(|key| !(has_plugin && *key == plugins_only))
        .find(|key| covers_hooks(&settings[key]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_organisation_can_keep_hooks_to_plugins() {
        let key = "strictPluginOnlyCustomization";
        let switch = |value: Value| switch_of_organisation(&json!({key: value}), false);
        assert_eq!(switch_of_organisation(&json!({key: true}), true), None);
        assert_eq!(switch(json!(true)), Some(key));
        assert_eq!(switch(json!(["skills", "hooks"])), Some(key));
        assert_eq!(switch(json!(["skills"])), None);
        assert_eq!(switch(json!(false)), None);
    }
}
