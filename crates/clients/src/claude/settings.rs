//! What a change to a settings file does to our hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::{Notices, State};

use super::files::{self, LAYOUT};
use super::wiring::{self, Wired};
use super::{environment, plugin};
use crate::client::Client;
use crate::layout::{Base, File, Holds, Scope};

/// Variables that would hide our binaries or their state, or make them stand down.
const SWITCHES: [&str; 5] =
    ["HOME", "XDG_STATE_HOME", "TENTER_RUN", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SHELL_PREFIX"];
/// How long the client may take to report the change that `tenter uninstall` made.
const UNINSTALL_NEWS: Duration = Duration::from_secs(60);

/// The content of a settings file. The default is that of no file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Settings(Value);

impl Settings {
    /// `None` if the client could not read `text` as that file of its own.
    pub fn parse(client: Client, file: &File, text: &str) -> Option<Self> {
        if file.holds == Holds::Wiring && !client.layout().takes_bom && text.starts_with('\u{feff}')
        {
            return None;
        }
        file.format().parse(text).ok().map(Self)
    }

    /// Without the variables that do not bear on our hooks, since those may hold secrets.
    pub fn read(path: &Path) -> Option<Self> {
        // The client follows a symlink wherever it leads.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut settings = Self(wiring::parse(&text::read(&real).ok()?.unwrap_or_default()).ok()?);
        if let Some(Value::Object(variables)) = settings.0.get_mut("env") {
            variables.retain(|name, _| SWITCHES.contains(&name.as_str()));
        }
        Some(settings)
    }

    pub fn wires_us(&self) -> bool {
        !wiring::ours(&self.0).is_empty()
    }

    /// Whether hooks of ours would be lost with the file: its own, or the plugin's.
    fn starts_our_hooks(&self) -> bool {
        self.wires_us() || plugin::switches(&self.0).any(|(_, is_on)| is_on)
    }

    /// How going from these settings to `after` would weaken our hooks, in words that complete
    /// "would …". `after` is `None` for a file that the client cannot read.
    pub fn weakening(&self, client: Client, after: Option<&Self>) -> Option<String> {
        let Some(Self(after)) = after else {
            let harm = "leave the settings as invalid JSON, which switches their hooks off";
            if self.starts_our_hooks() {
                return Some(harm.to_owned());
            }
            return self.weakening(client, Some(&Self::default()));
        };
        let mut switches = client.layout().switches.iter();
        switches
            .find_map(|switch| switch.thrown(&self.0, after))
            .or_else(|| self.variable_set_in(after))
            .or_else(|| self.hook_lost_in(after))
            .or_else(|| self.approval_lost_in(client, after))
            .or_else(|| self.plugin_lost_in(after))
            .or_else(|| self.mistake_made_in(client, after))
    }

    fn variable_set_in(&self, after: &Value) -> Option<String> {
        let is_newly_set = |name: &&str| {
            let value = &after["env"][name];
            !value.is_null() && *value != self.0["env"][name]
        };
        let name = SWITCHES.into_iter().find(is_newly_set)?;
        Some(format!("set `{name}` for the hooks"))
    }

    fn hook_lost_in(&self, after: &Value) -> Option<String> {
        let kept = wiring::ours(after);
        let is_lost = |old: &Wired| !kept.iter().any(|new| stands_in_for(new, old));
        let lost = wiring::ours(&self.0).into_iter().find(is_lost)?;
        let binary = lost.binary().unwrap_or("Tenterhooks");
        Some(format!("remove or change the `{binary}` hook on {}", lost.event))
    }

    fn approval_lost_in(&self, client: Client, after: &Value) -> Option<String> {
        if !client.layout().approves_each_hook {
            return None;
        }
        let kept = wiring::ours(after);
        let changed = wiring::ours(&self.0).into_iter().find(|old| !kept.contains(old))?;
        Some(format!(
            "make {} skip the `{}` hook on {}, by changing it or its place in the list",
            client.name(),
            changed.binary().unwrap_or("Tenterhooks"),
            changed.event
        ))
    }

    fn plugin_lost_in(&self, after: &Value) -> Option<String> {
        plugin::is_switched_off(&self.0, after).then(|| "switch off the Tenterhooks plugin".into())
    }

    fn mistake_made_in(&self, client: Client, after: &Value) -> Option<String> {
        if !self.starts_our_hooks() {
            return None;
        }
        let mistakes_of = client.layout().mistakes;
        let known = mistakes_of(&self.0);
        let mistake = mistakes_of(after)
            .into_iter()
            .find(|new| new.stops_ours && known.iter().all(|old| old.fix != new.fix))?;
        Some(format!("make {} drop the file's hooks ({})", client.name(), mistake.fix))
    }
}

/// Whether `new` fires whenever `old` did, does the same, and has no less time for it.
fn stands_in_for(new: &Wired, old: &Wired) -> bool {
    let has_time = match (new.timeout(), old.timeout()) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(new), Some(old)) => new >= old,
    };
    new.covers(old) && has_time && behaviour(new.entry) == behaviour(old.entry)
}

/// The keys of a hook's entry that say what it does.
fn behaviour(entry: &Value) -> BTreeMap<&String, &Value> {
    let keys = entry.as_object().into_iter().flatten();
    keys.filter(|(key, _)| *key != "timeout" && *key != "statusMessage").collect()
}

/// Whether a session of `client` that starts in `folder` runs hooks of ours from the project's own
/// files. `is_approved` says that it is known to have the person's approval for them.
pub fn folder_runs_our_hooks(client: Client, folder: &Path, is_approved: bool) -> bool {
    let layout = client.layout();
    let loaded = layout.loaded_in(folder);
    let users: Vec<_> = loaded.iter().filter(|(file, _)| file.scope == Scope::User).collect();
    // As it is when a repository's settings are a symlink to the user's.
    let is_users = |path: &Path| {
        let real = path.canonicalize().ok();
        users.iter().any(|(_, users)| users.canonicalize().ok() == real)
    };
    loaded.iter().any(|(file, path)| {
        if file.base == Base::MainCheckout || !path.is_file() || is_users(path) {
            return false;
        }
        let settings = file.format().load(path);
        let is_sound = |hook: &Wired| file.scope == Scope::Project || is_of_this_machine(hook);
        wiring::ours(&settings).iter().any(|hook| hook.binary().is_some() && is_sound(hook))
            && !(layout.mistakes)(&settings).iter().any(|mistake| mistake.stops_ours)
            && (is_approved || layout.approves(file.scope, path, &settings, folder))
    })
}

/// Local settings are the person's only if they were written on this machine, and then they name
/// these very programs.
fn is_of_this_machine(hook: &Wired) -> bool {
    let program = std::env::current_exe().and_then(|program| program.canonicalize());
    let Some(ours) = program.as_deref().ok().and_then(Path::parent) else {
        return false;
    };
    if hook.arguments().is_none() {
        return hook.command().contains(&*ours.to_string_lossy());
    }
    let named = Path::new(hook.command());
    named.is_absolute() && named.canonicalize().is_ok_and(|real| real.parent() == Some(ours))
}

/// The settings files that the session of this hook runs with.
pub fn session_settings_files(cwd: &Path) -> Vec<PathBuf> {
    let folder = environment::start_folder().unwrap_or_else(|| cwd.to_owned());
    files::loaded_in(&folder).into_iter().map(|(_, file)| file).collect()
}

/// Whether the session of this hook has our guards wired but not `binary`, as after an upgrade.
/// This runs at every call, so the files are searched and not parsed, the likeliest first.
pub fn session_lacks(binary: &str, cwd: &Path) -> bool {
    let wires = |file: &PathBuf, name: &str| {
        file.is_file() && std::fs::read_to_string(file).is_ok_and(|text| text.contains(name))
    };
    let shared =
        LAYOUT.wiring_file(Scope::Project, environment::start_folder().as_deref().unwrap_or(cwd));
    if shared.is_some_and(|file| wires(&file, binary)) {
        return false;
    }
    let files = session_settings_files(cwd);
    !files.iter().any(|file| wires(file, binary))
        && files.iter().any(|file| wires(file, "guard-bash"))
}

/// How many processes of `binary` with the same `--wired` the client starts for an event. It runs
/// equal commands once, so there are several only if two files spell the command differently.
pub(super) fn copies(binary: &str, wired_by: &str, event: &str, cwd: &Path) -> usize {
    let files = session_settings_files(cwd);
    let loaded: Vec<_> = files.iter().filter_map(|file| Settings::read(file)).collect();
    let hooks = loaded.iter().flat_map(|Settings(settings)| wiring::ours(settings));
    let copies = hooks.filter(|hook| {
        hook.event == event && hook.binary() == Some(binary) && hook.wired_by() == wired_by
    });
    copies.map(|hook| hook.process()).collect::<BTreeSet<_>>().len().max(1)
}

/// A change of settings looks the same whoever made it, so `tenter uninstall` says beforehand that
/// it is its own.
pub fn note_uninstall(settings: &Path, notices: &Notices) -> Result<()> {
    State::of_user(notices)?.write(&uninstall_note(settings), "")
}

pub fn just_uninstalled(settings: &Path, notices: &Notices) -> bool {
    let age = State::of_user(notices).ok().and_then(|state| state.age(&uninstall_note(settings)));
    age.is_some_and(|age| age < UNINSTALL_NEWS)
}

fn uninstall_note(settings: &Path) -> String {
    // The file and its folder may be gone by the time the client reports the change.
    let owner = settings.ancestors().nth(2).and_then(|owner| owner.canonicalize().ok());
    format!("uninstalled/{}", text::digest(format!("{owner:?}{:?}", settings.file_name())))
}
