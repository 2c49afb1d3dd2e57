//! A Cargo build folder of our own, kept between stops.
//!
//! Cargo builds every dependency from source, which no stop has time for. So the folder starts as
//! a copy of what the project has built. Each copy's sources are newer than anything in it, so the
//! project's own crates are always built again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use anyhow::Result;
use state::time::DAY;
use state::{Lock, State};
use timeline::Tree;

use super::layout::Allowance;

const FOLDER: &str = "builds";
const MOST_PROJECTS: usize = 3;
const KEPT_DAYS: u32 = 7;
/// For one project. A folder that has outgrown it is dropped.
const MOST_BYTES: u64 = 4 << 30;
/// What Cargo needs of a profile's folder to see that a dependency is built.
const SEEDED: [&str; 3] = [".fingerprint", "build", "deps"];
/// Written after each use.
const LAST_USED: &str = "last-used";

pub struct CargoBuild {
    pub target: PathBuf,
    /// `None` if the folder goes with the copy.
    kept: Option<(State, Lock)>,
}

/// Removes the build folders in the user's state directory. They are only a cache.
pub fn forget_builds(user: &State) -> Result<()> {
    user.remove(FOLDER)
}

impl CargoBuild {
    /// `fallback` serves if the home folder is read-only, or another copy has the kept folder.
    pub fn open(tree: &Tree, fallback: PathBuf) -> Self {
        let take = || {
            let all = tree.user_state().folder(FOLDER);
            let own = all.folder(&text::digest(tree.root.as_os_str().as_encoded_bytes()));
            let lock = own.try_lock("target").ok()??;
            let last_used = own.path(LAST_USED).metadata().and_then(|found| found.modified());
            // After the clock was set back, old builds would look newer than the sources.
            if last_used.is_ok_and(|time| time > SystemTime::now()) {
                own.remove("target").ok()?;
            }
            own.write(LAST_USED, "").ok()?;
            all.prune(KEPT_DAYS * DAY, MOST_PROJECTS);
            Some((own, lock))
        };
        let kept = take();
        Self { target: kept.as_ref().map_or(fallback, |(own, _)| own.path("target")), kept }
    }

    /// Fills a new folder from the one that Cargo uses in `cwd`. Without that it builds cold.
    pub fn seed(&self, cwd: &Path, deadline: Instant) {
        let configured = std::env::var_os("CARGO_TARGET_DIR").map(|target| cwd.join(target));
        let mut usual = cwd.ancestors().map(|folder| folder.join("target"));
        let Some(real) = configured.or_else(|| usual.find(|target| target.is_dir())) else {
            return;
        };
        let profile = self.target.join("debug");
        if profile.exists() {
            return;
        }
        let files = SEEDED.iter().flat_map(|part| files_below(&real.join("debug").join(part)));
        let files: Vec<_> = files.filter(|(path, _)| is_reusable(path)).collect();
        if files.iter().map(|(_, found)| found.len()).sum::<u64>() > MOST_BYTES / 2 {
            return;
        }
        // Half of a build script's output would pass for all of it.
        let partial = self.target.join("seed");
        let copy_all = || -> Result<()> {
            fs::create_dir_all(&partial)?;
            let allowance = Allowance::in_folder(&partial, deadline)?;
            for (path, found) in &files {
                let to = partial.join(path.strip_prefix(real.join("debug"))?);
                fs::create_dir_all(to.with_file_name(""))?;
                allowance.spend(fs::copy(path, &to)?)?;
                File::open(to)?.set_modified(found.modified()?.min(SystemTime::now()))?;
            }
            Ok(fs::rename(&partial, &profile)?)
        };
        if copy_all().is_err() {
            let _ = fs::remove_dir_all(&partial);
        }
    }
}

impl Drop for CargoBuild {
    fn drop(&mut self) {
        let Some((own, _)) = &self.kept else { return };
        let size: u64 = files_below(&self.target).iter().map(|(_, found)| found.len()).sum();
        // The next use tries again.
        let _ = if size > MOST_BYTES { own.remove("target") } else { own.write(LAST_USED, "") };
    }
}

/// The programs in `deps` are the project's own tests, which are large and would be built again.
fn is_reusable(path: &Path) -> bool {
    let is_in_deps = path.parent().is_some_and(|folder| folder.ends_with("deps"));
    !is_in_deps || path.extension().is_some_and(|ending| ending != "o")
}

fn files_below(folder: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(found) if found.is_dir() => files.extend(files_below(&entry.path())),
            Ok(found) => files.push((entry.path(), found)),
            Err(_) => {}
        }
    }
    files
}
