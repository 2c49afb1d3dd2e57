//! Tenterhooks as a plugin: how the client names it, finds it and switches it off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{environment, files, wiring};
use crate::layout::{Format, Scope};

/// The plugin's name, and that of the marketplace which lists it alone.
pub const NAME: &str = "tenterhooks";
/// The word after `--wired` in the plugin's hooks.
pub const WIRED_BY: &str = "plugin";
/// Stands for the plugin's folder in its wiring.
pub const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
/// The folder of its programs. It is on the agent's PATH, and not on a hook's.
pub const PROGRAMS: &str = "bin";
pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
pub const WIRING: &str = "hooks/hooks.json";

/// A guard's pattern for the command that switches every plugin off, without naming ours.
pub const DISABLE_ALL: &str = "claude plugin|plugins disable -a|--all";
/// A shell command that succeeds if the user's settings switch it on.
pub(super) const IS_ON_FOR_USER: &str =
    r#"grep -qs '"tenterhooks@[^"]*": *true' "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json""#;

/// The client's own records, in the user's folder.
const INSTALLED: &str = "plugins/installed_plugins.json";
const KNOWN_MARKETPLACES: &str = "plugins/known_marketplaces.json";

/// The own name of one of our agents or commands: `tenterhooks:reviewer` is the reviewer.
pub(super) fn without_plugin(name: &str) -> &str {
    name.strip_prefix(NAME).and_then(|rest| rest.strip_prefix(':')).unwrap_or(name)
}

/// Whether the person typed one of the plugin's commands, such as `/tenterhooks:report`.
pub fn is_command(prompt: &str) -> bool {
    prompt.strip_prefix('/').is_some_and(|name| without_plugin(name) != name)
}

/// What a settings file says of our plugin, from any marketplace: its id, and whether it is on.
pub(super) fn switches(settings: &Value) -> impl Iterator<Item = (&str, bool)> {
    let plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    let ours = plugins.filter(|(id, _)| id.split('@').next() == Some(NAME));
    ours.map(|(id, is_on)| (id.as_str(), *is_on == true))
}

/// Whether going from the settings `before` to `after` turns it off, or no longer turns it on.
pub(super) fn is_switched_off(before: &Value, after: &Value) -> bool {
    let has = |settings: &Value, wanted| switches(settings).any(|switch| switch == wanted);
    switches(before).any(|(id, is_on)| is_on && !has(after, (id, true)))
        || switches(after).any(|(id, is_on)| !is_on && !has(before, (id, false)))
}

/// The files without which the plugin that started this hook would not load. None for a hook that
/// no plugin started.
pub fn needed_files() -> Vec<PathBuf> {
    let Some(root) = std::env::var_os(environment::PLUGIN_ROOT).map(PathBuf::from) else {
        return Vec::new();
    };
    let mut needed = Vec::from([MANIFEST, MARKETPLACE, WIRING].map(|name| root.join(name)));
    needed.push(root.join(PROGRAMS).join(wiring::BINARIES[0]));
    if let Some(users) = files::user_settings_folder() {
        needed.extend([INSTALLED, KNOWN_MARKETPLACES].map(|name| users.join(name)));
    }
    needed
}

/// The last word on our plugin among the settings of a session.
pub struct Plugin {
    /// With its marketplace, as in `tenterhooks@tenterhooks`.
    pub id: String,
    pub is_on: bool,
    /// The settings file that says so.
    pub file: PathBuf,
    pub scope: Scope,
}

impl Plugin {
    /// For a session that starts in `folder`. `None` if no settings file names it.
    pub fn of_session_in(folder: &Path) -> Option<Self> {
        let mut named: Vec<Self> = Vec::new();
        for (scope, file) in files::loaded_in(folder) {
            for (id, is_on) in switches(&read(&file)) {
                // A file that repeats "on" does not narrow where the weaker one holds.
                if !named.iter().any(|earlier| earlier.id == id && earlier.is_on == is_on) {
                    named.retain(|earlier| earlier.id != id);
                    named.push(Self { id: id.into(), is_on, file: file.clone(), scope });
                }
            }
        }
        named.into_iter().max_by_key(|plugin| plugin.is_on)
    }

    /// Whether it runs in each session of this user's, wherever that starts.
    pub fn runs_everywhere(&self) -> bool {
        let has_hooks = |folder: PathBuf| folder.join(WIRING).is_file();
        self.is_on && self.scope == Scope::User && self.folder().is_some_and(has_hooks)
    }

    /// Where the client runs it from. `None` if it is not installed on this machine.
    pub fn folder(&self) -> Option<PathBuf> {
        let users = files::user_settings_folder()?;
        let installed = read(&users.join(INSTALLED));
        let copy = installed["plugins"][&self.id][0]["installPath"].as_str()?;
        // The client makes that copy of any plugin, but runs one from a local folder in place.
        let known = read(&users.join(KNOWN_MARKETPLACES));
        let source = &known[self.id.split_once('@')?.1]["source"];
        let Some(market) = source["path"].as_str().filter(|_| source["source"] == "directory")
        else {
            return Some(copy.into());
        };
        let listing = read(&Path::new(market).join(MARKETPLACE));
        let mut listed = listing["plugins"].as_array().into_iter().flatten();
        let inner = listed.find(|plugin| plugin["name"] == NAME).map(|plugin| &plugin["source"]);
        let inner = inner.and_then(Value::as_str).unwrap_or_default();
        Some(Path::new(market).join(inner).components().collect())
    }
}

/// The hooks of the plugin in `folder`, as the client starts them. Null if it has none.
pub fn wiring_in(folder: &Path) -> Value {
    let as_json = Value::from(folder.to_string_lossy()).to_string();
    let filled =
        read(&folder.join(WIRING)).to_string().replace(ROOT, &as_json[1..as_json.len() - 1]);
    wiring::parse(&filled).unwrap_or_default()
}

/// Null for a file that the client could not read either.
fn read(file: &Path) -> Value {
    Format::Json.load(file)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_our_own_agents_lose_their_plugins_name() {
        assert_eq!(without_plugin("tenterhooks:fixer"), "fixer");
        for other in ["fixer", "other:fixer", "tenterhooks-extra:fixer", "tenterhooks"] {
            assert_eq!(without_plugin(other), other);
        }
    }

    #[test]
    fn it_is_switched_off_by_a_new_no_or_a_lost_yes() {
        let says = |is_on: bool| json!({"enabledPlugins": {"tenterhooks@ours": is_on}});
        let silent = json!({"enabledPlugins": {"tenterhooks-extra@ours": false}});
        for (before, after, is_off) in [
            (&says(true), &says(false), true),
            (&says(true), &silent, true),
            (&silent, &says(false), true),
            (&says(false), &says(false), false),
            (&says(false), &silent, false),
            (&silent, &says(true), false),
            (&json!({}), &silent, false),
        ] {
            assert_eq!(is_switched_off(before, after), is_off, "{before} to {after}");
        }
    }
}
