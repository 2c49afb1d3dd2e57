//! The folder of task files, and every change to one. Each is written whole, under a lock.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::PermissionsExt;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use config::toml_file::FileError;
use config::{Usage, toml_file};
use formats::task_file::{FOLDER, TaskFile};
use serde::Serialize;
use state::time::Timestamp;
use state::{State, time};

use crate::secrets::Secrets;
use crate::task::{Red, Status, Task, Terms, with_note, with_notes_changed};

/// Crockford's base 32, which has no letters that are taken for digits.
const ID_LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LONGEST_NOTE: usize = 20_000;
/// Fewer are not worth starting a thread for.
const FILES_A_THREAD: usize = 128;

#[derive(Clone)]
pub struct TaskFiles {
    /// The project's folder.
    root: PathBuf,
    /// Holds the lock.
    shared: State,
}

/// One change to a task's file.
pub(crate) enum Edit {
    /// A field as it is written; empty to remove it.
    Set(&'static str, String),
    /// Who says what.
    Note(String, String),
}

impl Edit {
    pub fn status(status: Status) -> Self {
        Self::Set("status", status.to_string())
    }

    pub fn record(key: &'static str, record: &impl Serialize) -> Result<Self> {
        Ok(Self::Set(key, serde_json::to_string(record)?))
    }

    pub fn clear(key: &'static str) -> Self {
        Self::Set(key, String::new())
    }
}

impl TaskFiles {
    pub(crate) fn new(root: &Path, shared: &State) -> Self {
        Self { root: root.into(), shared: shared.clone() }
    }

    pub fn path(&self, id: &str) -> PathBuf {
        self.root.join(format!("{FOLDER}/{id}.md"))
    }

    pub(crate) fn get(&self, id: &str) -> Result<Task> {
        self.load(id)?.ok_or_else(|| Usage(format!("{} is gone", self.path(id).display())).into())
    }

    pub(crate) fn load(&self, id: &str) -> Result<Option<Task>, FileError> {
        toml_file::source(&self.path(id))?.map(|source| self.parse(id, &source)).transpose()
    }

    /// In the order of `ids`. It uses every core, since half of the time goes in system calls.
    pub(crate) fn load_all(&self, ids: &[String]) -> Vec<Result<Option<Task>, FileError>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let load = |ids: &[String]| ids.iter().map(|id| self.load(id)).collect::<Vec<_>>();
        std::thread::scope(|scope| {
            let mut shares = ids.chunks(ids.len().div_ceil(cores).max(FILES_A_THREAD));
            let own = shares.next().unwrap_or_default();
            let others: Vec<_> = shares.map(|share| scope.spawn(move || load(share))).collect();
            let joined = others
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
            load(own).into_iter().chain(joined).collect()
        })
    }

    /// Each Markdown file is a task, except a README and what editors leave behind.
    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        let folder = self.root.join(FOLDER);
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let names = fs_err::read_dir(folder)?
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let id_of = |name: String| {
            let (id, extension) = name.rsplit_once('.')?;
            if extension != "md" && extension.eq_ignore_ascii_case("md") {
                let notice =
                    format!("{FOLDER}/{name} is not on the board; rename it to end in `.md`");
                self.shared.notices().add(notice);
            }
            (extension == "md").then(|| id.to_owned())
        };
        let ids = names.filter_map(id_of);
        Ok(ids.filter(|id| !id.starts_with('.') && !id.eq_ignore_ascii_case("readme")).collect())
    }

    /// Remove the half-written files that a killed process left among the tasks.
    pub(crate) fn sweep(&self) {
        let notices = self.shared.notices();
        let folder = State::new(&self.root, FOLDER, notices);
        let entries = std::fs::read_dir(folder.path("")).into_iter().flatten().flatten();
        for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
            let is_temporary = name.len() == 10 && name.starts_with(".tmp");
            if is_temporary && folder.age(&name).is_some_and(|age| age.as_secs() > 1) {
                notices.on_error(folder.remove(&name));
            }
        }
    }

    pub(crate) fn edit(&self, id: &str, edits: impl IntoIterator<Item = Edit>) -> Result<Task> {
        let _lock = self.shared.lock("tasks")?;
        let Some(source) = toml_file::source(&self.path(id))? else {
            return self.get(id);
        };
        let (task, source) = self.edited(id, source, edits)?;
        self.write(id, &source)?;
        Ok(task)
    }

    /// A new red takes an earlier proof off the record.
    pub(crate) fn record_red(&self, id: &str, red: &Red, note: Option<Edit>) -> Result<Task> {
        self.edit(id, [Edit::record("red", red)?, Edit::clear("proof")].into_iter().chain(note))
    }

    /// A new task with its text, not yet on the board.
    pub(crate) fn draft(
        &self,
        title: &str,
        contract: &str,
        terms: &Terms,
        now: Timestamp,
    ) -> Result<(Task, String)> {
        ensure!(!title.trim().is_empty(), Usage("a task needs a title".into()));
        let id = match &terms.origin {
            Some(origin) => origin.task_id(),
            None => std::iter::repeat_with(new_id)
                .find(|id| !self.path(id).exists())
                .unwrap_or_default(),
        };
        let edits = terms.written().into_iter().map(|(key, written)| Edit::Set(key, written));
        self.edited(&id, Task::blank(title, contract, now), edits)
    }

    pub(crate) fn write(&self, id: &str, source: &str) -> Result<()> {
        write_tracked(&self.root, &self.path(id), source)
    }

    pub(crate) fn edited(
        &self,
        id: &str,
        mut source: String,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Result<(Task, String)> {
        let secrets = Secrets::of(&self.root);
        let mut changes_status = false;
        for edit in edits {
            changes_status |= matches!(edit, Edit::Set("status", _));
            source = match edit {
                Edit::Set(key, written) => TaskFile::parse(&source)
                    .map_err(|(line, why)| FileError::new(&self.path(id), line, why))?
                    .with(key, &written),
                Edit::Note(by, note) => {
                    let time = time::now().strftime("%Y-%m-%d %H:%M UTC");
                    let note = note.replace("\r\n", "\n");
                    let note = secrets.redact(note.trim());
                    let note = text::clip(&note, LONGEST_NOTE);
                    with_note(&source, &text::printable(&format!("{time}, {by}: {note}")))
                }
            };
        }
        if changes_status {
            source = self.without_secrets(id, &source)?;
        }
        Ok((self.parse(id, &source)?, source))
    }

    /// A commit follows a change of status. Notes may have been typed into the file, and a red may
    /// be older than the secret.
    pub(crate) fn without_secrets(&self, id: &str, source: &str) -> Result<String> {
        let secrets = Secrets::of(&self.root);
        let source = with_notes_changed(source, |notes| secrets.redact(notes));
        let Some(red) = self.parse(id, &source)?.red else { return Ok(source) };
        let mut clean = Red { result: secrets.redact(&red.result), ..red.clone() };
        clean.failing.iter_mut().for_each(|test| *test = secrets.redact(test));
        let pinned = clean.pins.iter_mut().flat_map(|pin| &mut pin.tests);
        pinned.for_each(|test| *test = text::redact(test));
        if clean == red {
            return Ok(source);
        }
        Ok(self.edited(id, source, [Edit::record("red", &clean)?])?.1)
    }

    fn parse(&self, id: &str, source: &str) -> Result<Task, FileError> {
        Task::parse(id, source).map_err(|(line, why)| FileError::new(&self.path(id), line, why))
    }
}

/// Write a file of the project at `root`, with the line ends and permissions that it has.
pub(crate) fn write_tracked(root: &Path, path: &Path, source: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    project::ensure_inside(root, folder)?;
    fs_err::create_dir_all(folder)?;
    let has_crlf = std::fs::read(path).is_ok_and(|old| old.windows(2).any(|pair| pair == b"\r\n"));
    let line_end = if has_crlf { "\r\n" } else { "\n" };
    let mode = path.metadata().map_or(0o644, |old| old.permissions().mode());
    state::write_atomically(path, source.replace('\n', line_end).as_bytes(), mode)
}

/// Forty random bits, so that branches need not agree on anything.
fn new_id() -> String {
    let bits = RandomState::new().hash_one((time::now(), std::process::id()));
    (0..8).map(|place| char::from(ID_LETTERS[(bits >> (5 * place)) as usize % 32])).collect()
}
