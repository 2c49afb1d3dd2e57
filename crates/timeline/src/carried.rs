//! A kept snapshot, carried in another folder with the content of its unsaved files. In a client's
//! sandbox the store forgets all that a command gives it, so the next one hands it back.

use anyhow::Result;
use state::State;

use crate::file::Id;
use crate::kept;
use crate::location::Location;
use crate::snapshot::Snapshot;

pub(crate) fn export(place: &Location, id: &str, folder: &State) -> Result<()> {
    let Some(snapshot) = kept::get(place, id)? else { return Ok(()) };
    for content in contents(&snapshot).filter(|content| folder.age(content).is_none()) {
        if let Some(bytes) = place.store.get(content) {
            folder.write(content, bytes)?;
        }
    }
    folder.write_json(&file_of(id), &snapshot)
}

pub(crate) fn import(place: &Location, id: &str, folder: &State) -> Result<()> {
    let Some(snapshot) = folder.read_json::<Snapshot>(&file_of(id))? else { return Ok(()) };
    for content in contents(&snapshot) {
        if let Some(known) = Id::from_hex(content).filter(|known| !place.store.has(*known))
            && let Some(bytes) = folder.read(content)?
        {
            place.store.put(known, &bytes)?;
        }
    }
    kept::keep(place, &snapshot).map(drop)
}

fn contents(snapshot: &Snapshot) -> impl Iterator<Item = &String> {
    let files = snapshot.repos.values().flat_map(|repo| repo.files.values());
    files.filter_map(|file| Some(&file.now.as_ref()?.id))
}

fn file_of(id: &str) -> String {
    format!("{id}.json")
}
