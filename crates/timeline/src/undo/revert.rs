//! A plan that takes back changes between two snapshots, as a rollback does.

use anyhow::{Context, Result};
use git::{Mode, ObjectFormat, Version};

use super::files;
use super::plan::{FileStep, Plan};
use crate::changes::content_before;
use crate::file::{File, Kind, Standing};
use crate::location::Location;
use crate::look::outside;
use crate::snapshot::Change;
use crate::store;

/// Fails unless all can be taken back.
pub fn plan_of(place: &Location, changes: &[Change]) -> Result<Plan> {
    let mut plan = Plan::default();
    for change in changes {
        change.ensure_named()?;
        let name = change.name();
        let now = outside::unread(place, &name);
        let to = change
            .before
            .as_ref()
            .map(|version| file_before(place, change, version, now))
            .transpose()?;
        if to.is_some()
            && let Some(obstacle) = files::obstacle(place, &name)
        {
            let now = outside::unread(place, &obstacle);
            plan.files.push(FileStep::new(obstacle, now, None));
        }
        plan.files.push(FileStep::new(name, now, to));
    }
    plan.files.sort_by(|one, other| one.name.cmp(&other.name));
    plan.files.dedup_by(|one, other| one.name == other.name);
    Ok(plan)
}

fn file_before(
    place: &Location,
    change: &Change,
    version: &Version,
    now: Option<File>,
) -> Result<File> {
    let content = content_before(place, change, version);
    let content = if version.was_read() {
        content?
    } else {
        content.ok().with_context(|| {
            format!("{} was too large to keep, so it cannot be put back", change.path)
        })?
    };
    let id = store::id_of(&content, ObjectFormat::default());
    place.store.put(id, &content)?;
    // Git keeps only whether a file is executable.
    let plain =
        now.filter(|now| now.kind == Kind::Regular).map_or(0o644, |now| now.permissions & 0o666);
    let by_git =
        if version.mode == Mode::Executable { plain | (plain & 0o444) >> 2 } else { plain };
    Ok(File {
        kind: if version.mode == Mode::Symlink { Kind::Symlink } else { Kind::Regular },
        permissions: change
            .permissions_before
            .and_then(|known| known.try_into().ok())
            .unwrap_or(by_git),
        size: content.len() as u64,
        id,
        standing: Standing::Unknown,
    })
}
