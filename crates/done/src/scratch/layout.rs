//! Making a folder hold certain files, by changing only what differs from the last time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use git::{Mode, Version};

use super::item::{Item, Items};
use super::mirror::Mirror;
use super::no_run::NoRun;

const FILES_FOR_A_THREAD: usize = 200;
const MOST_THREADS: usize = 8;
/// Of a borrowed file in which the real tree's paths are led to the copy.
const LARGEST_REDIRECTED: u64 = 1 << 20;

/// Reads an earlier version of a file.
pub type ReadPast<'a> = &'a (dyn Fn(&Path, &Version) -> Result<Vec<u8>> + Sync);

pub struct Layout {
    mirror: Mirror,
    placed: HashMap<PathBuf, (Item, Stamp)>,
}

/// Changes whenever a run writes the file.
#[derive(PartialEq, Eq)]
struct Stamp {
    changed: (i64, i64),
    modified: Option<SystemTime>,
    size: u64,
}

/// One switch's writing, which its threads share.
struct Writer<'a> {
    mirror: &'a Mirror,
    read_past: ReadPast<'a>,
    /// One time for all, so that no file looks older than what it is made from.
    time: SystemTime,
    allowance: &'a Allowance,
}

/// The time and the disk space that copying may take.
pub struct Allowance {
    deadline: Instant,
    room: u64,
    used: AtomicU64,
}

impl Layout {
    pub fn new(mirror: &Mirror) -> Self {
        Self { mirror: mirror.clone(), placed: HashMap::new() }
    }

    /// Has the next switch write every file anew.
    pub fn forget(&mut self) {
        self.placed.clear();
    }

    /// What earlier runs wrote goes too, except builds that their tools keep up to date.
    pub fn switch(
        &mut self,
        mut items: Items,
        read_past: ReadPast,
        deadline: Instant,
    ) -> Result<()> {
        let above = items.keys().flat_map(|path| path.ancestors().skip(1));
        let folders: HashSet<_> =
            HashSet::<&Path>::from_iter(above).into_iter().map(Path::to_owned).collect();
        // Nothing may be written through a link, which may lead to the real tree.
        items.retain(|path, _| !folders.contains(path));

        let allowance = &Allowance::in_folder(&self.mirror.root, deadline)?;
        let mut earlier = std::mem::take(&mut self.placed);
        earlier.retain(|path, (item, _)| items.get(path) == Some(item));
        let mut sweep =
            Sweep { items: &items, folders: &folders, earlier, allowance, has_builds: false };
        sweep.folder(&self.mirror.root, Path::new(""), &mut self.placed)?;
        if sweep.has_builds {
            wait_for_the_next_second();
        }

        let mut missing = Vec::from_iter(items);
        missing.retain(|(path, _)| !self.placed.contains_key(path));
        // Threads that write into different folders do not wait for each other.
        missing.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        for folder in BTreeSet::from_iter(missing.iter().filter_map(|(path, _)| path.parent())) {
            fs::create_dir_all(self.mirror.root.join(folder))?;
        }
        let writer = Writer { mirror: &self.mirror, read_past, time: SystemTime::now(), allowance };
        let stamps = writer.write_all(&missing)?;
        let written = missing.into_iter().zip(stamps);
        self.placed
            .extend(written.filter_map(|((path, item), stamp)| Some((path, (item, stamp?)))));
        Ok(())
    }
}

/// Removes from the copy what is not wanted as it is.
struct Sweep<'a> {
    items: &'a Items,
    folders: &'a HashSet<PathBuf>,
    /// What was placed before and is still wanted.
    earlier: HashMap<PathBuf, (Item, Stamp)>,
    allowance: &'a Allowance,
    has_builds: bool,
}

impl Sweep<'_> {
    fn folder(
        &mut self,
        root: &Path,
        folder: &Path,
        kept: &mut HashMap<PathBuf, (Item, Stamp)>,
    ) -> Result<()> {
        for entry in fs::read_dir(root.join(folder))? {
            self.allowance.spend(0)?;
            let entry = entry?;
            let path = folder.join(entry.file_name());
            let found = entry.metadata()?;
            if entry.file_name() == ".git" {
                continue;
            }
            if found.is_dir() && self.folders.contains(&path) {
                self.folder(root, &path, kept)?;
            } else if let Some((item, stamp)) = self.earlier.remove(&path)
                && stamp == Stamp::of(&found)
            {
                kept.insert(path, (item, stamp));
            } else if !self.is_wanted(&path) && is_incremental_build(&entry.path(), &found) {
                self.has_builds = true;
            } else if found.is_dir() {
                fs::remove_dir_all(entry.path())?;
            } else {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    fn is_wanted(&self, path: &Path) -> bool {
        self.items.contains_key(path) || self.folders.contains(path)
    }
}

/// Maven's `target` is not: it keeps the classes and resources of files that are gone.
fn is_incremental_build(path: &Path, found: &Metadata) -> bool {
    if !found.is_dir() {
        return path.extension().is_some_and(|ending| ending == "o");
    }
    let name = effects::names::file_name(path);
    name != "target" && !effects::names::is_junk(name) && effects::is_rebuildable(path, true)
        || name == ".gradle"
}

/// Some build tools, such as the `make` of macOS, compare whole seconds.
fn wait_for_the_next_second() {
    let past = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().subsec_nanos();
    thread::sleep(Duration::from_secs(1) - Duration::from_nanos(past.into()));
}

impl Stamp {
    fn of(found: &Metadata) -> Self {
        let changed = (found.ctime(), found.ctime_nsec());
        Self { changed, modified: found.modified().ok(), size: found.len() }
    }
}

impl Writer<'_> {
    /// A stamp for each, or `None` for one that the real tree lacks.
    fn write_all(&self, items: &[(PathBuf, Item)]) -> Result<Vec<Option<Stamp>>> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let each = items.len().div_ceil(threads).max(FILES_FOR_A_THREAD);
        let write_some = |some: &[(PathBuf, Item)]| -> Result<Vec<_>> {
            some.iter().map(|(path, item)| self.write(path, item)).collect()
        };
        thread::scope(|scope| {
            let started: Vec<_> =
                items.chunks(each).map(|some| scope.spawn(move || write_some(some))).collect();
            let mut stamps = Vec::new();
            for thread in started {
                stamps.extend(thread.join().ok().context("a thread that copied files failed")??);
            }
            Ok(stamps)
        })
    }

    fn write(&self, path: &Path, item: &Item) -> Result<Option<Stamp>> {
        let real = self.mirror.real.join(path);
        let to = self.mirror.root.join(path);
        let link = |target: &Path| symlink(self.mirror.link_target(path, target), &to);
        let written = match item {
            Item::Link(target) => symlink(target, &to),
            Item::Present(Version { mode: Mode::Symlink, .. }) => {
                real.read_link().and_then(|target| link(&target))
            }
            // This clones the file where the file system can.
            Item::Present(_) => fs::copy(&real, &to).map(drop),
            Item::Past(version) => {
                let content = (self.read_past)(path, version)?;
                match version.mode {
                    Mode::Symlink => link(Path::new(OsStr::from_bytes(&content))),
                    mode => write_file(&to, &content, mode == Mode::Executable),
                }
            }
            Item::Overlaid { content, is_executable } => write_file(&to, content, *is_executable),
            Item::Borrowed(_) => fs::copy(&real, &to).and_then(|size| self.redirect(&to, size)),
        };
        match written {
            // The check cannot read it in the project either, as in a sparse checkout.
            Err(error)
                if [ErrorKind::NotFound, ErrorKind::PermissionDenied].contains(&error.kind()) =>
            {
                return Ok(None);
            }
            written => written.with_context(|| format!("cannot copy {}", path.display()))?,
        }
        if !to.is_symlink() {
            // What was built from the sources looks older than they do, so it is built again.
            let time = if let Item::Borrowed(time) = item { self.before(*time) } else { self.time };
            File::open(&to)?.set_modified(time)?;
        }
        let found = to.symlink_metadata()?;
        self.allowance.spend(found.len())?;
        Ok(Some(Stamp::of(&found)))
    }

    fn before(&self, time: SystemTime) -> SystemTime {
        time.min(self.time - Duration::from_secs(2))
    }

    /// A generated Makefile or config may spell out where the project is.
    fn redirect(&self, file: &Path, size: u64) -> std::io::Result<()> {
        if size <= LARGEST_REDIRECTED
            && let Ok(text) = fs::read_to_string(file)
            && !text.contains('\0')
            && let redirected = self.mirror.redirect(&text)
            && redirected != text
        {
            fs::write(file, redirected)?;
        }
        Ok(())
    }
}

fn write_file(path: &Path, content: &[u8], is_executable: bool) -> std::io::Result<()> {
    fs::write(path, content)?;
    fs::set_permissions(path, PermissionsExt::from_mode(if is_executable { 0o755 } else { 0o644 }))
}

impl Allowance {
    /// Half of what is free there, since a temp folder may be in memory.
    pub fn in_folder(folder: &Path, deadline: Instant) -> Result<Self> {
        let disk = rustix::fs::statvfs(folder)?;
        let room = disk.f_bavail.saturating_mul(disk.f_frsize) / 2;
        Ok(Self { deadline, room, used: AtomicU64::new(0) })
    }

    pub fn spend(&self, bytes: u64) -> Result<()> {
        if Instant::now() > self.deadline {
            bail!(NoRun::OutOfTime);
        }
        if process::interrupted() {
            bail!(NoRun::Interrupted);
        }
        let used = self.used.fetch_add(bytes, Ordering::Relaxed) + bytes;
        ensure!(used <= self.room, "it would fill more than half of the free disk space");
        Ok(())
    }
}
