//! Telling our hooks from the user's in a Claude Code settings file.

use std::path::PathBuf;

use serde_json::Value;
use state::home;

/// Ends every command that `tenter init` writes.
pub const MARK: &str = "# tenterhooks";
pub const BINARIES: [&str; 5] =
    ["guard-bash", "guard-files", "check-test-result", "loop-detector", "dod-check"];

/// The user's own settings file.
pub fn user_settings() -> Option<PathBuf> {
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    Some(moved.or_else(|| Some(home()?.join(".claude")))?.join("settings.json"))
}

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

    /// Whether it fires whenever `other` does.
    pub fn covers(&self, other: &Wired) -> bool {
        let tools = |matcher: &'_ str| {
            matcher.split(['|', ',']).map(|tool| tool.trim().to_owned()).collect::<Vec<_>>()
        };
        let has_all = || tools(other.matcher).iter().all(|tool| tools(self.matcher).contains(tool));
        self.event == other.event && (self.matcher.is_empty() || has_all())
    }

    pub fn is_ours(&self) -> bool {
        self.command().ends_with(MARK) || self.binary().is_some()
    }
}

/// As the client parses a settings file: a byte-order mark is fine, but a comment or a trailing comma voids it.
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
