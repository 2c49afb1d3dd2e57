//! The folder of task files, and every change to one. Each is written at once, whole, under a lock.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use config::toml_file::FileError;
use config::{Usage, toml_file};
use formats::task_file::{FOLDER, TaskFile};
use git::Git;
use project::{Project, handover};
use serde::Serialize;
use state::time::Timestamp;
use state::{State, time};
use text::redact;

use crate::task::with_note;
use crate::{Status, Task, Terms};

/// Crockford's base 32, which has no letters that are taken for digits.
const ID_LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LONGEST_NOTE: usize = 20_000;

#[derive(Clone)]
pub struct Board {
    pub project: Project,
    /// What every worktree of the repository shares.
    pub(crate) shared: State,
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

impl Board {
    /// Spawns and writes nothing.
    pub fn of(project: &Project) -> Self {
        let shared = Git::around(&project.root).map_or(project.state.folder("board"), |git| {
            let inside = project.root.strip_prefix(&git.root).unwrap_or(Path::new(""));
            State::new(&git.common_dir(), "tenterhooks", &project.notices)
                .folder(&text::digest(inside.as_os_str().as_encoded_bytes()))
        });
        Self { project: project.clone(), shared }
    }

    pub fn path(&self, id: &str) -> PathBuf {
        self.project.root.join(format!("{FOLDER}/{id}.md"))
    }

    pub fn get(&self, id: &str) -> Result<Task> {
        self.load(id)?.ok_or_else(|| Usage(format!("{} is gone", self.path(id).display())).into())
    }

    /// `contract` is the Markdown under the title. The dependencies in `terms` may be any words that `find` takes.
    pub fn add(&self, title: &str, contract: &str, terms: Terms) -> Result<Task> {
        let draft = self.draft(title, contract, &self.resolved(None, terms)?, time::now())?;
        self.write(&draft.0.id, &draft.1).map(|()| draft.0)
    }

    pub fn amend(&self, id: &str, terms: Terms) -> Result<Task> {
        let _lock = self.shared.lock("dependencies")?;
        let fields = self.resolved(Some(id), terms)?.written();
        self.edit(id, fields.into_iter().map(|(key, written)| Edit::Set(key, written)))
    }

    pub fn note(&self, id: &str, by: &str, note: &str) -> Result<Task> {
        ensure!(!note.trim().is_empty(), Usage("the note is empty".into()));
        self.edit(id, [Edit::Note(by.into(), note.into())])
    }

    /// Park, drop or reopen a task, and let go of it. Whatever waited for a person on its account waits no longer.
    pub fn mark(&self, id: &str, status: Status, by: &str, reason: &str) -> Result<Task> {
        let was = self.get(id)?.status;
        if was == Status::Done && status != Status::Open {
            bail!("{id} is done; `tenter task reopen {id}` comes first");
        }
        let verb = if status == Status::Open { "reopened".into() } else { status.to_string() };
        let note = if reason.trim().is_empty() { verb } else { format!("{verb}: {reason}") };
        let edits = [
            Edit::status(status),
            Edit::clear("proof"),
            Edit::clear("override"),
            Edit::Note(by.into(), note),
        ];
        let task = self
            .edit(id, edits.into_iter().chain((was == Status::Done).then(|| Edit::clear("red"))))?;
        if status == Status::Dropped && task.red.is_some() {
            runners::withdraw(&self.project, &task.script())?;
        }
        self.let_go(&task).map(|()| task)
    }

    pub(crate) fn let_go(&self, task: &Task) -> Result<()> {
        handover::settle(&self.project, &Self::handover_key(&task.id))?;
        self.end_claim(task)
    }

    pub(crate) fn handover_key(id: &str) -> String {
        format!("task:{id}")
    }

    /// Each Markdown file is a task, except a README and what editors leave behind.
    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        let folder = self.project.root.join(FOLDER);
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let names = fs_err::read_dir(folder)?
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let id_of = |name: String| {
            let (id, extension) = name.rsplit_once('.')?;
            if extension != "md" && extension.eq_ignore_ascii_case("md") {
                self.project
                    .notices
                    .add(format!("{FOLDER}/{name} is not on the board; rename it to end in `.md`"));
            }
            (extension == "md").then(|| id.to_owned())
        };
        let ids = names.filter_map(id_of);
        Ok(ids.filter(|id| !id.starts_with('.') && !id.eq_ignore_ascii_case("readme")).collect())
    }

    /// Remove the half-written files that a killed process left among the tasks.
    pub(crate) fn sweep(&self) {
        let folder = State::new(&self.project.root, FOLDER, &self.project.notices);
        let names = std::fs::read_dir(folder.path(""))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        for name in names
            .filter_map(|name| name.into_string().ok())
            .filter(|it| it.len() == 10 && it.starts_with(".tmp"))
        {
            if folder.age(&name).is_some_and(|age| age.as_secs() > 1) {
                self.project.notices.on_error(folder.remove(&name));
            }
        }
    }

    pub(crate) fn load(&self, id: &str) -> Result<Option<Task>, FileError> {
        toml_file::source(&self.path(id))?.map(|source| self.parse(id, &source)).transpose()
    }

    pub(crate) fn edit(&self, id: &str, edits: impl IntoIterator<Item = Edit>) -> Result<Task> {
        let _lock = self.shared.lock("tasks")?;
        let Some(source) = toml_file::source(&self.path(id))? else {
            return self.get(id);
        };
        let (task, source) = self.edited(id, source, edits)?;
        self.write(id, &source).map(|()| task)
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
        let verifies = terms.verify.as_ref().is_some_and(|verify| !verify.trim().is_empty());
        ensure!(verifies, Usage(format!("`{title}` needs a command that verifies it")));
        let id =
            std::iter::repeat_with(new_id).find(|id| !self.path(id).exists()).unwrap_or_default();
        let edits = terms.written().into_iter().map(|(key, written)| Edit::Set(key, written));
        self.edited(&id, Task::blank(title, contract, now), edits)
    }

    pub(crate) fn write(&self, id: &str, source: &str) -> Result<()> {
        self.write_committed(&self.path(id), source)
    }

    /// Write a file of the repository, with the line ends and permissions that it has.
    pub(crate) fn write_committed(&self, path: &Path, source: &str) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        project::ensure_inside(&self.project.root, folder)?;
        fs_err::create_dir_all(folder)?;
        let has_crlf =
            std::fs::read(path).is_ok_and(|old| old.windows(2).any(|pair| pair == b"\r\n"));
        let mode = path.metadata().map_or(0o644, |old| old.permissions().mode());
        state::write_atomically(
            path,
            source.replace('\n', if has_crlf { "\r\n" } else { "\n" }).as_bytes(),
            mode,
        )
    }

    fn edited(
        &self,
        id: &str,
        mut source: String,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Result<(Task, String)> {
        for edit in edits {
            source = match edit {
                Edit::Set(key, written) => TaskFile::parse(&source)
                    .map_err(|(line, why)| FileError::new(&self.path(id), line, why))?
                    .with(key, &written),
                Edit::Note(by, note) => {
                    let (time, note) =
                        (time::now().strftime("%Y-%m-%d %H:%M UTC"), note.replace("\r\n", "\n"));
                    let note = redact(&text::clip(note.trim(), LONGEST_NOTE));
                    with_note(&source, &text::printable(&format!("{time}, {by}: {note}")))
                }
            };
        }
        Ok((self.parse(id, &source)?, source))
    }

    fn parse(&self, id: &str, source: &str) -> Result<Task, FileError> {
        Task::parse(id, source).map_err(|(line, why)| FileError::new(&self.path(id), line, why))
    }

    /// `terms` with each dependency as a full id, once it is sure that they make no cycle through `id`.
    fn resolved(&self, id: Option<&str>, mut terms: Terms) -> Result<Terms> {
        if let Some(after) = terms.after.as_mut().filter(|after| !after.is_empty()) {
            let listing = self.list()?;
            *after = after
                .iter()
                .map(|query| Ok(listing.find(query)?.id.clone()))
                .collect::<Result<_>>()?;
            id.map_or(Ok(()), |id| listing.refuse_cycle(id, after))?;
        }
        Ok(terms)
    }
}

/// Forty random bits, so that branches need not agree on anything.
fn new_id() -> String {
    let bits = RandomState::new().hash_one((time::now(), std::process::id()));
    (0..8).map(|place| char::from(ID_LETTERS[(bits >> (5 * place)) as usize % 32])).collect()
}
