//! What a person writes in `.git`, and git cannot bring back: hooks, config and excludes.

use std::collections::{BTreeMap, BTreeSet};

use git::{Git, ObjectFormat};
use state::time;

use super::outside;
use crate::file::{File, Found, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::FileChange;
use crate::store;
use crate::table::{Repository, Setting};

const PATHS: [&str; 3] = ["hooks", "config", "info/exclude"];
/// The sections of the config that git fills by itself, as at `push -u`.
const ROUTINE_SECTIONS: [&str; 3] = ["[branch ", "[submodule ", "[lfs"];

/// Git's stamps show every change of the settings but this one: a hook that is written in place.
pub fn has_rewritten_hook(place: &Location, known: &Repository) -> bool {
    let mut hooks = known.settings.iter().filter(|(name, _)| is_hook(name));
    hooks.any(|(name, hook)| {
        Found::at(&place.path(name)).is_none_or(|found| found.stamp() != hook.stamp)
    })
}

pub fn is_hook(name: &Name) -> bool {
    let below_git = name.path().iter().rev().take_while(|part| *part != ".git");
    below_git.skip(1).any(|folder| folder == "hooks") && !is_sample(name)
}

fn is_sample(name: &Name) -> bool {
    name.bytes().ends_with(b".sample")
}

/// Copies the settings that have changed, and returns the changes that are not routine.
pub fn update(place: &Location, git: &Git, known: &mut Repository) -> Vec<FileChange> {
    let before = std::mem::take(&mut known.settings);
    let common = git.common_dir().canonicalize().ok();
    let Some(common) = common.filter(|common| common.join("HEAD").exists()) else {
        return Vec::new();
    };
    let names = PATHS.map(|path| Name::within(&place.root, &common.join(path)));
    for name in outside::list(place, &names.into()).into_keys().filter(|name| !is_sample(name)) {
        if let Some(setting) = keep(place, &name, before.get(&name)) {
            known.settings.insert(name, setting);
        }
    }
    let file = |all: &BTreeMap<Name, Setting>, name| all.get(name).map(|setting| setting.file);
    let names: BTreeSet<_> = before.keys().chain(known.settings.keys()).collect();
    let changes = names.into_iter().map(|name| {
        FileChange::new(name.clone(), file(&before, name), file(&known.settings, name))
    });
    changes.filter(|change| !change.is_void() && !is_routine(place, change)).collect()
}

fn keep(place: &Location, name: &Name, earlier: Option<&Setting>) -> Option<Setting> {
    let path = place.path(name);
    let now = time::now();
    let found = Found::at(&path)?;
    if let Some(same) = earlier.filter(|earlier| earlier.stamp == found.stamp()) {
        return Some(*same);
    }
    let mut file = File { standing: Standing::Ignored, ..found.file()? };
    if !file.is_folder()
        && let Ok((id, content)) = store::read(&path, file.kind, ObjectFormat::default())
    {
        file.id = id;
        place.home.notices().on_error(place.store.put(id, &content));
    }
    Some(Setting { stamp: found.settled_stamp(now), file })
}

fn is_routine(place: &Location, change: &FileChange) -> bool {
    let chosen = |file: Option<File>| Some(chosen_lines(&place.store.get(&file?.id.to_string())?));
    change.name.last_part() == b"config"
        && !is_hook(&change.name)
        && chosen(change.before).is_some_and(|before| Some(before) == chosen(change.after))
}

/// The lines of a config that are in no routine section.
fn chosen_lines(config: &[u8]) -> Vec<String> {
    let mut is_routine = false;
    let is_chosen = |line: &&str| {
        if line.starts_with('[') {
            is_routine = ROUTINE_SECTIONS.iter().any(|section| line.starts_with(section));
        }
        !is_routine
    };
    String::from_utf8_lossy(config).lines().filter(is_chosen).map(str::to_owned).collect()
}
