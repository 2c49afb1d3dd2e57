//! Telling our hooks from the user's in a Claude Code settings file.

use serde_json::Value;

/// Ends every command that `tenter init` writes.
pub const MARK: &str = "# tenterhooks";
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
}

impl<'a> Wired<'a> {
    pub fn command(&self) -> &'a str {
        self.entry["command"].as_str().unwrap_or_default()
    }

    /// Which of our binaries it runs, by our command or by a plain one written by hand.
    pub fn binary(&self) -> Option<&'static str> {
        let command = self.command();
        let program = match command.rsplit_once("exec ") {
            Some((_, program)) if command.ends_with(MARK) => program,
            _ => return BINARIES.into_iter().find(|&name| name == command.trim()),
        };
        let words = program.split([' ', '/', '\'', '"', ';']);
        words.rev().find_map(|word| BINARIES.into_iter().find(|&name| name == word))
    }

    /// Whether the two are entries for one hook, however each starts it.
    pub fn is_same_hook(&self, other: &Wired) -> bool {
        self.event == other.event
            && self.matcher == other.matcher
            && self.binary() == other.binary()
    }

    /// The word after `--wired`, which tells the hook whose settings started it. Empty if none.
    pub fn wired_by(&self) -> &'a str {
        let after_flag = self.command().rsplit_once(" --wired ");
        after_flag.and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default()
    }

    pub fn timeout(&self) -> Option<f64> {
        self.entry["timeout"].as_f64()
    }

    /// Whether it fires whenever `other` does.
    pub fn covers(&self, other: &Wired) -> bool {
        let tools = |matcher: &'_ str| {
            matcher.split(['|', ',']).map(|tool| tool.trim().to_owned()).collect::<Vec<_>>()
        };
        let has_all = || tools(other.matcher).iter().all(|tool| tools(self.matcher).contains(tool));
        self.event == other.event && (self.matcher.is_empty() || has_all())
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
        for group in groups.as_array().into_iter().flatten() {
            let matcher =
                group["matcher"].as_str().filter(|&matcher| matcher != "*").unwrap_or_default();
            found.extend(group["hooks"].as_array().into_iter().flatten().map(|entry| Wired {
                event,
                matcher,
                entry,
            }));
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

/// What one settings file says about running our hooks at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// It leaves the matter to the files of lower precedence.
    Unset,
    On,
    Off {
        key: &'static str,
    },
}

impl Switch {
    pub fn in_settings(settings: &Value) -> Self {
        let key = "disableAllHooks";
        match settings[key].as_bool() {
            Some(true) => Self::Off { key },
            Some(false) => Self::On,
            None => Self::Unset,
        }
    }

    /// An organisation can also switch off every hook but its own, or all but those of plugins.
    pub fn in_managed_settings(settings: &Value) -> Self {
        let covers_hooks = |value: &Value| match value.as_array() {
            Some(locked) => locked.iter().any(|surface| surface == "hooks"),
            None => *value == true,
        };
        ["allowManagedHooksOnly", "strictPluginOnlyCustomization"]
            .into_iter()
            .find(|key| covers_hooks(&settings[key]))
            .map_or_else(|| Self::in_settings(settings), |key| Self::Off { key })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_organisation_can_keep_hooks_to_plugins() {
        let key = "strictPluginOnlyCustomization";
        let switch = |value: Value| Switch::in_managed_settings(&json!({key: value}));
        assert_eq!(switch(json!(true)), Switch::Off { key });
        assert_eq!(switch(json!(["skills", "hooks"])), Switch::Off { key });
        assert_eq!(switch(json!(["skills"])), Switch::Unset);
        assert_eq!(switch(json!(false)), Switch::Unset);
    }
}
