//! Append-only JSON lines, for per-call state: an append costs a fraction of a lock, write and rename.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::folder::{State, versioned};

/// At this size the file becomes `NAME.old`, replacing the one before, so a journal holds at most twice this.
const ROTATE_AT: u64 = 2 << 20;
/// Enough to show the format of all but the longest records.
const LAST_RECORD: u64 = 4 << 10;

pub struct Journal {
    state: State,
    name: String,
    rotate_at: u64,
}

impl State {
    pub fn journal(&self, name: &str) -> Journal {
        Journal { state: self.clone(), name: name.to_owned(), rotate_at: ROTATE_AT }
    }
}

impl Journal {
    /// For a journal whose owner prunes it.
    pub fn without_rotation(self) -> Self {
        Self { rotate_at: u64::MAX, ..self }
    }

    /// The records after the last that `is_older`, oldest first. Only those, and of those only the
    /// lines that are `wanted`, are parsed.
    pub fn back_to<T: DeserializeOwned>(
        &self,
        wanted: impl Fn(&[u8]) -> bool,
        is_older: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let mut records = Vec::new();
        'files: for name in [self.name.clone(), self.old_name()] {
            let text = self.state.read(&name)?.unwrap_or_default();
            for line in text.rsplit(|&byte| byte == b'\n').filter(|line| wanted(line)) {
                self.state.refuse_newer(&name, line)?;
                match serde_json::from_slice(line) {
                    Ok(record) if is_older(&record) => break 'files,
                    Ok(record) => records.push(record),
                    // Half a line is a record that was never finished.
                    Err(_) => {}
                }
            }
        }
        records.reverse();
        Ok(records)
    }

    /// `record` must serialise as an object.
    pub fn append<T: Serialize>(&self, record: &T) -> Result<()> {
        self.write(&self.locked()?, record)
    }

    /// The whole records in the last `bytes` bytes, oldest first: a cost that does not grow with the journal.
    pub fn tail<T: DeserializeOwned>(&self, bytes: u64) -> Result<Vec<T>> {
        self.records(self.existing(&self.name)?.as_ref(), bytes)
    }

    pub fn all<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.tail(u64::MAX)
    }

    /// Decide from the tail what to append, with other writers kept out meanwhile.
    pub fn extend<T, R>(&self, bytes: u64, decide: impl FnOnce(Vec<T>) -> (Vec<T>, R)) -> Result<R>
    where
        T: Serialize + DeserializeOwned,
    {
        let file = self.locked()?;
        let (new, result) = decide(self.records(Some(&file), bytes)?);
        new.iter().try_for_each(|record| self.write(&file, record)).map(|()| result)
    }

    /// Whether it has ever been full, so that its oldest records may be gone.
    pub fn has_rotated(&self) -> bool {
        self.state.path(&self.old_name()).exists()
    }

    fn old_name(&self) -> String {
        format!("{}.old", self.name)
    }

    fn existing(&self, name: &str) -> Result<Option<File>> {
        match self.state.open(name, false) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).with_context(|| self.state.cannot("read", name)),
        }
    }

    fn locked(&self) -> Result<File> {
        let open = || -> io::Result<File> {
            loop {
                let file = self.state.open(&self.name, true)?;
                file.lock()?;
                let (opened, path) = (file.metadata()?, self.state.path(&self.name));
                if opened.len() < self.rotate_at {
                    return Ok(file);
                }
                // Another writer may have rotated it while we waited.
                if path.metadata().is_ok_and(|current| current.ino() == opened.ino()) {
                    std::fs::rename(path, self.state.path(&self.old_name()))?;
                }
            }
        };
        open().with_context(|| self.state.cannot("write", &self.name))
    }

    fn write<T: Serialize>(&self, mut file: &File, record: &T) -> Result<()> {
        let (end, _) = end_of(file, LAST_RECORD)?;
        self.state.refuse_newer(
            &self.name,
            end.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or(&[]),
        )?;
        // A writer that was killed, or ran out of disk, may have left half a line.
        let torn = end.last().is_some_and(|&last| last != b'\n');
        let line = format!(
            "{}{}\n",
            if torn { "\n" } else { "" },
            serde_json::to_string(&versioned(record))?
        );
        file.write_all(line.as_bytes()).with_context(|| self.state.cannot("write", &self.name))
    }

    fn records<T: DeserializeOwned>(&self, file: Option<&File>, bytes: u64) -> Result<Vec<T>> {
        let (mut text, mut cut) =
            file.map(|file| end_of(file, bytes)).transpose()?.unwrap_or_default();
        if !cut && let Some(old) = self.existing(&self.old_name())? {
            let (older, older_cut) = end_of(&old, bytes - text.len() as u64)?;
            (text, cut) = ([older, text].join(&b'\n'), older_cut);
        }
        let (mut records, mut corrupt) = (Vec::new(), false);
        for line in
            text.split(|&byte| byte == b'\n').skip(cut.into()).filter(|line| !line.is_empty())
        {
            self.state.refuse_newer(&self.name, line)?;
            match serde_json::from_slice(line) {
                Ok(record) => records.push(record),
                // Half a line is a record that was never finished; anything else is not of our making.
                Err(error) => corrupt |= !error.is_eof(),
            }
        }
        if corrupt && records.is_empty() {
            self.state.set_aside(&self.name, "it holds no readable record");
        }
        Ok(records)
    }
}

/// The last `bytes` bytes, and whether more came before them.
fn end_of(file: &File, bytes: u64) -> io::Result<(Vec<u8>, bool)> {
    let length = file.metadata()?.len();
    let start = length.saturating_sub(bytes);
    let mut end = vec![0; (length - start) as usize];
    file.read_exact_at(&mut end, start).map(|()| (end, start > 0))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn numbers(records: Vec<Value>) -> Vec<u64> {
        records.iter().map(|record| record["n"].as_u64().unwrap()).collect()
    }

    #[test]
    fn sixteen_writers_lose_nothing_across_a_rotation() {
        let root = tempfile::tempdir().unwrap();
        let journal = &State::in_project(root.path(), &Default::default()).journal("j");
        std::thread::scope(|scope| {
            for writer in 0..16 {
                let record = move |n: u64| json!({"n": writer * 20 + n, "pad": "x".repeat(10_000)});
                scope.spawn(move || (0..20).for_each(|n| journal.append(&record(n)).unwrap()));
            }
        });
        let mut all = numbers(journal.all().unwrap());
        all.sort();
        assert_eq!(all, (0..320).collect::<Vec<_>>());
        assert!(journal.state.path("j.old").exists());
        assert_eq!(journal.tail::<Value>(25_000).unwrap().len(), 2);
    }

    #[test]
    fn half_a_line_costs_no_other_record() {
        let root = tempfile::tempdir().unwrap();
        let state = State::in_project(root.path(), &Default::default());
        state.write("j", "{\"n\":1}\n{\"n\":").unwrap();
        state.journal("j").append(&json!({"n": 3})).unwrap();
        assert_eq!(numbers(state.journal("j").all().unwrap()), [1, 3]);
    }
}
