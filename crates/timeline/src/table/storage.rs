//! The table on disk: a row of frames, each a length and some updates. A look appends one frame, so
//! it costs what it changed, and a frame that was cut short counts for nothing. When the appended
//! frames have grown, the table is written anew.

use std::borrow::Cow;
use std::io::{BufReader, BufWriter, Read, Write};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use state::State;

use super::folder::Folder;
use super::memory::{Calls, Memory};
use super::table::Table;
use crate::name::Name;

const FILE: &str = "table";
/// Changes with the layout. A table of another layout is dropped.
const MAGIC: &[u8; 8] = b"tenter1\n";
/// The appended frames may always take this much.
const SMALL: u64 = 32 << 10;

#[derive(Serialize, Deserialize)]
enum Update<'a> {
    Folder(Cow<'a, Name>, Option<Cow<'a, Folder>>),
    /// These two are JSON, and only the last of each is parsed.
    Memory(&'a str),
    Calls(&'a str),
}

pub struct Storage {
    home: State,
    /// Bytes in the table as it was last written whole. Zero if it cannot be appended to.
    whole: u64,
    appended: u64,
    memory: String,
    calls: String,
}

impl Storage {
    /// A table that is missing or damaged is an empty one.
    pub fn load(home: &State) -> (Self, Table) {
        let empty = || Self {
            home: home.clone(),
            whole: 0,
            appended: 0,
            memory: String::new(),
            calls: String::new(),
        };
        let mut storage = empty();
        match storage.read() {
            Some(table) => (storage, table),
            None => (empty(), Table::default()),
        }
    }

    fn read(&mut self) -> Option<Table> {
        let file = self.home.open(FILE, false).ok()?;
        let length = file.metadata().ok()?.len();
        let mut reader = BufReader::with_capacity(64 << 10, file);
        let mut magic = [0; MAGIC.len()];
        reader.read_exact(&mut magic).ok()?;
        if magic != *MAGIC {
            return None;
        }
        let mut folders = Vec::new();
        let mut table = Table::default();
        let mut position = MAGIC.len() as u64;
        let mut frame = Vec::new();
        while read_frame(&mut reader, &mut frame, length - position).is_some() {
            let Ok(updates) = postcard::from_bytes::<Vec<Update>>(&frame) else { break };
            position += 4 + frame.len() as u64;
            for update in updates {
                match update {
                    // These come sorted, and a map is built from them much faster at once.
                    Update::Folder(name, Some(folder)) if self.whole == 0 => {
                        folders.push((name.into_owned(), folder.into_owned()));
                    }
                    Update::Folder(name, Some(folder)) => {
                        table.folders.insert(name.into_owned(), folder.into_owned());
                    }
                    Update::Folder(name, None) => drop(table.folders.remove(&*name)),
                    Update::Memory(json) => json.clone_into(&mut self.memory),
                    Update::Calls(json) => json.clone_into(&mut self.calls),
                }
            }
            // The memory comes last in a whole table.
            if self.whole == 0 && !self.memory.is_empty() {
                self.whole = position;
                table.folders = std::mem::take(&mut folders).into_iter().collect();
            }
        }
        table.memory = serde_json::from_str::<Memory>(&self.memory).ok()?;
        table.calls = serde_json::from_str::<Calls>(&self.calls).ok()?;
        self.appended = position - self.whole;
        if position < length {
            self.whole = 0;
        }
        Some(table)
    }

    pub fn save(&mut self, table: &mut Table) -> Result<()> {
        let memory = serde_json::to_string(&table.memory)?;
        let calls = serde_json::to_string(&table.calls)?;
        let changed = std::mem::take(&mut table.changed);
        let is_mostly_new = changed.len() > 100 && changed.len() > table.folders.len() / 4;
        if self.whole == 0 || is_mostly_new || self.appended > SMALL.max(self.whole / 16) {
            self.whole = self.write_whole(table, &memory, &calls)?;
            self.appended = 0;
        } else {
            let folder = |name| {
                Update::Folder(Cow::Borrowed(name), table.folders.get(name).map(Cow::Borrowed))
            };
            let mut updates: Vec<_> = changed.iter().map(folder).collect();
            if memory != self.memory {
                updates.push(Update::Memory(&memory));
            }
            if calls != self.calls {
                updates.push(Update::Calls(&calls));
            }
            self.append(&updates).inspect_err(|_| self.whole = 0)?;
        }
        self.memory = memory;
        self.calls = calls;
        Ok(())
    }

    fn append(&mut self, updates: &[Update]) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        let frame = frame(updates)?;
        self.appended += frame.len() as u64;
        let written = self.home.open(FILE, true).and_then(|mut file| file.write_all(&frame));
        written.with_context(|| self.home.cannot("write", FILE))
    }

    fn write_whole(&self, table: &Table, memory: &str, calls: &str) -> Result<u64> {
        let mut length = 0;
        state::replace_with(&self.home.prepare(FILE)?, 0o600, |file| {
            let mut writer = BufWriter::with_capacity(64 << 10, file);
            let mut write = |bytes: &[u8]| {
                length += bytes.len() as u64;
                writer.write_all(bytes)
            };
            write(MAGIC)?;
            for (name, folder) in &table.folders {
                write(&frame(&[Update::Folder(
                    Cow::Borrowed(name),
                    Some(Cow::Borrowed(folder)),
                )])?)?;
            }
            write(&frame(&[Update::Memory(memory), Update::Calls(calls)])?)?;
            writer.flush()
        })?;
        Ok(length)
    }
}

fn frame(updates: &[Update]) -> std::io::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(updates, vec![0; 4]).map_err(std::io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(std::io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

fn read_frame(reader: &mut impl Read, frame: &mut Vec<u8>, bytes_left: u64) -> Option<()> {
    let mut length = [0; 4];
    reader.read_exact(&mut length).ok()?;
    let length = u32::from_le_bytes(length);
    if u64::from(length) + 4 > bytes_left {
        return None;
    }
    frame.resize(length as usize, 0);
    reader.read_exact(frame).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_cut_anywhere_is_an_earlier_table_or_none() {
        let scratch = tempfile::tempdir().unwrap();
        let home = State::new(scratch.path(), "home", &Default::default());
        let (mut storage, mut table) = Storage::load(&home);
        for names in [["a", "b"], ["c", "d"]] {
            for name in names {
                table.folder_mut(&Name::new(name));
            }
            storage.save(&mut table).unwrap();
        }
        let whole = home.read(FILE).unwrap().unwrap();
        for length in 0..=whole.len() {
            home.write(FILE, &whole[..length]).unwrap();
            let (mut storage, mut table) = Storage::load(&home);
            let known = table.folders.len();
            assert!([0, 2, 4].contains(&known));
            assert_eq!(known == 4, length == whole.len());
            table.folder_mut(&Name::new("e"));
            storage.save(&mut table).unwrap();
            assert_eq!(Storage::load(&home).1.folders.len(), known + 1);
        }
    }
}
