//! A running session keeps its hooks, whatever is done to the settings files meanwhile.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent::{Answer, SettingsScope};
use anyhow::Result;
use clients::{Client, Settings};
use hook::Hook;
use serde::{Deserialize, Serialize};
use state::log::{self, Entry};

const REMEMBERED: &str = "settings.json";

/// The settings files as this session last adopted them.
#[derive(Default, Serialize, Deserialize)]
struct Adopted {
    files: BTreeMap<PathBuf, Settings>,
}

/// Notes the wiring that the session runs with, once, so that a later change can be held against
/// it.
pub fn remember(hook: &Hook) -> Result<()> {
    let session = hook.session()?;
    if session.age(REMEMBERED).is_some() {
        return Ok(());
    }
    project::trust::note_start(&session)?;
    let files = clients::session_settings_files(&hook.event.cwd)
        .into_iter()
        .filter_map(|path| Settings::read(&path).map(|settings| (path, settings)))
        .collect();
    session.write_json(REMEMBERED, &Adopted { files })
}

/// The client cannot say who changed the file, so the change stays on disk and only this session
/// refuses it.
pub fn on_change(hook: &Hook, path: &Path, scope: Option<SettingsScope>) -> Result<Answer> {
    let session = hook.session()?;
    let adopted: Adopted = session.read_json(REMEMBERED)?.unwrap_or_default();
    let after = Settings::read(path);
    let unwires_this_hook = scope.is_some()
        && scope == hook.wired_in()
        && !after.as_ref().is_some_and(Settings::wires_us);
    let harm = match adopted.files.get(path) {
        Some(before) => before.weakening(Client::default(), after.as_ref()),
        None if unwires_this_hook => Some("remove the hooks".into()),
        None => Settings::default().weakening(Client::default(), after.as_ref()),
    };
    match harm {
        Some(harm) if !clients::just_uninstalled(path, &hook.notices) => {
            Ok(refuse(hook, path, &harm))
        }
        _ => {
            session.update_json(REMEMBERED, |adopted: &mut Adopted| {
                adopted.files.extend(after.map(|after| (path.to_owned(), after)));
            })?;
            Ok(Answer::silent())
        }
    }
}

fn refuse(hook: &Hook, path: &Path, harm: &str) -> Answer {
    let message = format!(
        "A change to {} would {harm}. This session keeps its hooks, but the next one will not: if \
         you did not make the change, undo it. `tenter uninstall` removes the hooks, and `tenter \
         pause` lifts them for a while.",
        path.display()
    );
    hook.log(Entry::new(hook.name, log::Kind::Block, &message).with("rule", "disable-hooks"));
    hook.notices.add(&message);
    Answer::block(message)
}
