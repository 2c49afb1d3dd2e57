//! A folder of our own files: private to their owner, written atomically, versioned, and never through a symlink.

use std::fs::{DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::OFlags;
use rustix::io::Errno;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::locations::{STATE_FOLDER, USER_FOLDER, state_home};
use crate::notices::Notices;
use crate::stand_in::Layers;
use crate::time::DAY;

/// The format of every machine-read file. Raise it only together with a tested migration.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

pub(crate) fn versioned<T>(content: &T) -> Versioned<'_, T> {
    Versioned { version: VERSION, content }
}

/// Nothing is created until something is written. Names are relative paths, such as `logs/1.log`.
#[derive(Clone, Debug)]
pub struct State {
    root: PathBuf,
    /// The part below `root`; every step of it is checked, since a repository can commit symlinks there.
    below: PathBuf,
    /// Hears of files that were found corrupt.
    notices: Notices,
    /// Set if `root` only stands in for a folder that is read-only.
    layers: Option<&'static Layers>,
}

/// Released when dropped, or when the process dies.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl State {
    /// The folder `name` inside `parent`, which is trusted as it is.
    pub fn new(parent: &Path, name: &str, notices: &Notices) -> Self {
        Self { root: parent.to_owned(), below: name.into(), notices: notices.clone(), layers: None }
    }

    pub fn in_project(root: &Path, notices: &Notices) -> Self {
        Self::new(root, STATE_FOLDER, notices)
    }

    /// The user's state directory.
    pub fn of_user(notices: &Notices) -> Result<Self> {
        let layers = Layers::in_use();
        let parent = match layers {
            Some(layers) => layers.writable.clone(),
            None => state_home()?,
        };
        Ok(Self { layers, ..Self::new(&parent, USER_FOLDER, notices) })
    }

    pub fn folder(&self, name: &str) -> Self {
        Self {
            root: self.root.clone(),
            below: self.below.join(name),
            notices: self.notices.clone(),
            layers: self.layers,
        }
    }

    pub fn notices(&self) -> &Notices {
        &self.notices
    }

    /// The folder of one session. The first use of a new one prunes those that have been idle for long.
    pub fn session(&self, id: &str) -> Self {
        let sessions = self.folder("sessions");
        let session = sessions.folder(&text::file_name(id));
        if !session.path("").exists() {
            sessions.prune(14 * DAY, 500);
        }
        session
    }

    /// For messages and for reading; write through the methods below.
    pub fn path(&self, name: &str) -> PathBuf {
        let relative = if name.is_empty() { self.below.clone() } else { self.below.join(name) };
        let original = self.layers.and_then(|layers| layers.unwritten(&relative));
        original.unwrap_or_else(|| self.root.join(relative))
    }

    /// The names in this folder, sorted.
    pub fn list(&self) -> Vec<String> {
        let entries = self
            .reach("_", false)
            .and_then(|_| std::fs::read_dir(self.path("")))
            .into_iter()
            .flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        names.extend(self.layers.into_iter().flat_map(|layers| layers.originals_in(&self.below)));
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names.dedup();
        names
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        match self.open(name, false).and_then(|mut file| file.read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| self.cannot("read", name)),
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        write_atomically(&self.prepare(name)?, content.as_ref(), 0o600)
    }

    /// The path of `name` with its folders made, for a file that is not written in one piece.
    pub fn prepare(&self, name: &str) -> Result<PathBuf> {
        self.reach(name, true).with_context(|| self.cannot("write", name))
    }

    /// Makes an entry new again for [`Self::prune`]. False if it is not there.
    pub fn touch(&self, name: &str) -> bool {
        let touched = self.open(name, false).and_then(|file| file.set_modified(SystemTime::now()));
        touched.is_ok()
    }

    /// Removes what writers that were killed have left in this folder.
    pub fn remove_unfinished(&self) {
        let entries = self.reach("_", false).and_then(|_| std::fs::read_dir(self.path("")));
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(".tmp") && self.age(&name).is_some_and(|age| age.as_secs() > 600) {
                // The next time tries again.
                let _ = self.remove(&name);
            }
        }
    }

    /// Remove a file or a whole folder, if it is there.
    pub fn remove(&self, name: &str) -> Result<()> {
        if let Some(layers) = self.layers {
            layers.hide(&self.below.join(name));
        }
        let removed =
            self.reach(name, false).and_then(|path| match path.symlink_metadata()?.is_dir() {
                true => std::fs::remove_dir_all(path),
                false => std::fs::remove_file(path),
            });
        match removed {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| self.cannot("remove", name))
            }
            _ => Ok(()),
        }
    }

    /// A corrupt file is set aside, reported once and read as missing. One from a newer release is an error.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(bytes) = self.read(name)? else {
            return Ok(None);
        };
        self.refuse_newer(name, &bytes)?;
        serde_json::from_slice(&bytes).map(Some).or_else(|error| {
            self.set_aside(name, &error.to_string());
            Ok(None)
        })
    }

    /// `content` must serialise as an object; the format version is added to it.
    pub fn write_json<T: Serialize>(&self, name: &str, content: &T) -> Result<()> {
        if let Ok(Some(old)) = self.read(name) {
            self.refuse_newer(name, &old)?;
        }
        self.write(name, serde_json::to_string(&versioned(content))? + "\n")
    }

    /// Read, change and write back, with other processes kept out meanwhile.
    pub fn update_json<T, R>(&self, name: &str, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let _lock = self.lock(name)?;
        let mut content = self.read_json(name)?.unwrap_or_default();
        let result = change(&mut content);
        self.write_json(name, &content).map(|()| result)
    }

    /// Wait for the lock called `name`. It is a file of its own, since a rename would replace a locked one.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        let file = self.lock_file(name)?;
        file.lock().with_context(|| self.cannot("lock", name))?;
        Ok(Lock(file))
    }

    /// `None` while another process holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| self.cannot("lock", name))
            }
        }
    }

    /// How long ago an entry last changed.
    pub fn age(&self, name: &str) -> Option<Duration> {
        Some(
            self.path(name).symlink_metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(),
        )
    }

    /// Keep the `most` newest entries of this folder that are younger than `max_age`.
    pub fn prune(&self, max_age: Duration, most: usize) {
        let mut entries: Vec<_> =
            self.list().into_iter().filter_map(|name| Some((self.age(&name)?, name))).collect();
        entries.sort();
        for (rank, (age, name)) in entries.iter().enumerate() {
            if rank >= most || *age > max_age {
                // The next pruning tries again.
                let _ = self.remove(name);
            }
        }
    }

    pub(crate) fn refuse_newer(&self, name: &str, json: &[u8]) -> Result<()> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let ours = json
            .strip_prefix(b"{\"version\":")
            .is_some_and(|rest| rest.starts_with(format!("{VERSION},").as_bytes()));
        if !ours && let Ok(Header { version }) = serde_json::from_slice(json) {
            ensure!(
                version <= VERSION,
                "{} was written by a newer Tenterhooks (format {version}, this one reads {VERSION}) and is left alone. \
                 Upgrade Tenterhooks to use it.",
                self.path(name).display()
            );
        }
        Ok(())
    }

    pub(crate) fn set_aside(&self, name: &str, why: &str) {
        let (path, aside) = (self.path(name), format!("{name}.corrupt"));
        if std::fs::rename(&path, self.path(&aside)).is_ok() {
            self.notices.add(format!(
                "{} was corrupt ({why}) and is set aside as {aside}.",
                path.display()
            ));
        }
    }

    /// Open for reading, or for appending too. Neither a symlink nor a FIFO in the file's place is used.
    pub fn open(&self, name: &str, append: bool) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).append(append).create(append).mode(0o600);
        options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
        options.open(self.reach(name, append)?).map_err(|error| {
            match Errno::from_io_error(&error) {
                Some(Errno::LOOP) => io::Error::other("it is a symlink; remove it"),
                _ => error,
            }
        })
    }

    pub fn cannot(&self, verb: &str, name: &str) -> String {
        format!("cannot {verb} {}", self.path(name).display())
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        self.open(&format!("{name}.lock"), true).with_context(|| self.cannot("lock", name))
    }

    /// The path of `name`, once every folder on the way is known to be a real one.
    fn reach(&self, name: &str, create: bool) -> io::Result<PathBuf> {
        let (relative, mut path) = (self.below.join(name), self.root.clone());
        if relative.components().any(|step| !matches!(step, Component::Normal(_))) {
            return Err(io::Error::other("the name leads out of the state folder"));
        }
        if !create
            && let Some(original) = self.layers.and_then(|layers| layers.unwritten(&relative))
        {
            return Ok(original);
        }
        for step in relative.parent().into_iter().flatten() {
            path.push(step);
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() => {}
                Ok(_) => {
                    return Err(io::Error::other(format!(
                        "{} is a symlink or a file; remove it",
                        path.display()
                    )));
                }
                Err(_) if create => {
                    DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
                }
                Err(error) => return Err(error),
            }
            // Checked on every write, since an agent or a person may have made the folder.
            if create && step == STATE_FOLDER && !ignores_itself(&path) {
                hide_from_tools(&path).map_err(io::Error::other)?;
            }
        }
        if create && let Some(layers) = self.layers {
            layers.copy_up(&relative)?;
        }
        Ok(self.root.join(relative))
    }
}

/// Prettier reads no `.gitignore` below the top, and would fail a project for our records. It
/// skips a file that lacks the pragma, but only in a language with comments.
fn hide_from_tools(folder: &Path) -> Result<()> {
    write_atomically(&folder.join(".prettierrc"), b"requirePragma: true\nparser: yaml\n", 0o600)?;
    write_atomically(&folder.join(".gitignore"), b"*\n", 0o600)
}

fn ignores_itself(folder: &Path) -> bool {
    let file = folder.join(".gitignore");
    file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == 2)
        && std::fs::read(file).is_ok_and(|text| text == b"*\n")
        && folder.join(".prettierrc").is_file()
}

/// Readers see the old content or the new, never a part. A symlink at `path` is replaced, not followed.
pub fn write_atomically(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    replace_with(path, mode, |file| file.write_all(content))
}

/// As [`write_atomically`], with the content written by `fill`.
pub fn replace_with(
    path: &Path,
    mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let Some(folder) = path.parent() else { bail!("{} is not a file", path.display()) };
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        fill(file.as_file_mut())?;
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Reads at most `most` bytes. A symlink or a FIFO that has taken the file's place is not used.
pub fn read_regular(path: &Path, most: u64) -> Result<Vec<u8>> {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let found = file.metadata()?;
    ensure!(found.is_file(), "{} is not a regular file", path.display());
    let mut content = Vec::with_capacity(found.len().min(most) as usize + 1);
    file.take(most).read_to_end(&mut content)?;
    Ok(content)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    type Counts = BTreeMap<String, u32>;

    #[derive(Default, Serialize, Deserialize)]
    struct Counter {
        count: u32,
    }

    fn scratch() -> (tempfile::TempDir, State) {
        let root = tempfile::tempdir().unwrap();
        let state = State::in_project(root.path(), &Notices::default());
        (root, state)
    }

    #[test]
    fn files_are_private_versioned_and_ignored_by_git() {
        let (_root, state) = scratch();
        state.write(".gitignore", "").unwrap();
        state.write_json("a/b", &Counter { count: 2 }).unwrap();
        assert_eq!(fs::read_to_string(state.path("a/b")).unwrap(), "{\"version\":1,\"count\":2}\n");
        assert_eq!(fs::read_to_string(state.path(".gitignore")).unwrap(), "*\n");
        let mode = |name| state.path(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(""), mode("a"), mode("a/b")), (0o700, 0o700, 0o600));
    }

    #[test]
    fn concurrent_updates_lose_nothing() {
        let (_root, state) = scratch();
        std::thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    state.update_json("n", |counter: &mut Counter| counter.count += 1).unwrap()
                });
            }
        });
        assert_eq!(state.read_json::<Counter>("n").unwrap().unwrap().count, 16);
    }

    #[test]
    fn a_corrupt_file_is_set_aside() {
        let (_root, state) = scratch();
        state.write("n", "{oops").unwrap();
        assert!(state.read_json::<Counts>("n").unwrap().is_none());
        assert_eq!(state.list(), ["n.corrupt"]);
        assert!(state.notices().take()[0].ends_with("is set aside as n.corrupt."));
    }

    #[test]
    fn a_newer_format_is_left_alone() {
        let (_root, state) = scratch();
        state.write("n", r#"{"count": "new", "version": 12}"#).unwrap();
        assert!(
            state
                .read_json::<Counts>("n")
                .unwrap_err()
                .to_string()
                .contains("newer Tenterhooks (format 12")
        );
        assert!(state.write_json("n", &Counter::default()).is_err());
        assert_eq!(
            fs::read_to_string(state.path("n")).unwrap(),
            r#"{"count": "new", "version": 12}"#
        );
        assert!(state.journal("n").append(&Counter::default()).is_err());
        assert_eq!(
            fs::read_to_string(state.path("n")).unwrap(),
            r#"{"count": "new", "version": 12}"#
        );
    }

    #[test]
    fn no_write_or_pruning_follows_a_symlink_out() {
        let ((_root, state), outside) = (scratch(), tempfile::tempdir().unwrap());
        let victim = outside.path().join("victim");
        fs::write(&victim, "mine").unwrap();
        state.write("seed", "").unwrap();
        symlink(outside.path(), state.path("logs")).unwrap();
        for name in ["file", "journal"] {
            symlink(&victim, state.path(name)).unwrap();
        }
        assert!(state.write("logs/victim", "x").is_err() && state.write("../x", "x").is_err());
        assert!(state.journal("journal").append(&Counter::default()).is_err());
        state.folder("logs").prune(Duration::ZERO, 0);
        state.write("file", "x").unwrap();
        assert_eq!(fs::read_to_string(victim).unwrap(), "mine");
    }
}
