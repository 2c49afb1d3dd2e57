//! Where a path lies: in the project, in a temp folder, or outside both.

use std::path::{Path, PathBuf};

use git::root_around;
use project::Project;

use crate::disk::{Disk, RealDisk};
use crate::names;

const TEMP: &str = "/tmp /var/tmp /var/folders /dev/shm";
const SYSTEM_CACHES: &str = "/var/cache /var/lib/apt/lists /proc /sys /dev";
const SYSTEM: &str = "bin boot etc home lib lib32 lib64 media mnt opt root sbin srv usr var \
    Applications Library System Users Volumes private";

/// All paths here have their symlinks resolved.
#[derive(Debug)]
pub struct Places {
    /// The folder with the config or, without one, the top of the repository or the session's
    /// folder.
    pub project: PathBuf,
    /// The top of the working tree that holds the project. Loss is judged in all of it.
    pub tree: PathBuf,
    pub home: PathBuf,
    /// `TMPDIR`, unless it holds the home folder.
    pub temp: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Project,
    /// Temp folders and caches.
    Scratch,
    Outside,
}

impl Places {
    pub fn around(cwd: &Path, project: Option<&Project>) -> Self {
        let started_in = || clients::start_folder().filter(|folder| cwd.starts_with(folder));
        let project = project
            .map(|project| project.root.as_path())
            .or_else(|| root_around(cwd))
            .map(Path::to_owned);
        let project =
            RealDisk.resolve(&project.or_else(started_in).unwrap_or_else(|| cwd.to_owned()), true);
        let home = RealDisk.resolve(&state::home().unwrap_or_else(|| "/nonexistent".into()), true);
        let temp = std::env::var_os("TMPDIR")
            .map(PathBuf::from)
            .filter(|temp| temp.is_absolute() && !home.starts_with(temp));
        Self { tree: root_around(&project).unwrap_or(&project).to_owned(), project, home, temp }
    }

    /// False for a session started in the home folder, `/` or `/tmp`, which are nobody's project.
    pub fn has_project(&self) -> bool {
        !self.home.starts_with(&self.tree) && !is_temp_folder(&self.tree)
    }

    pub fn zone(&self, path: &Path) -> Zone {
        let below = |folder: &Path| path.starts_with(folder) && path != folder;
        match path.strip_prefix(&self.home) {
            _ if self.has_project() && path.starts_with(&self.tree) => Zone::Project,
            _ if self.tree.starts_with(path) || self.home.starts_with(path) => Zone::Outside,
            _ if self.temp.as_deref().is_some_and(below) => Zone::Scratch,
            _ if clients::is_agents_note(path) => Zone::Scratch,
            Ok(rest) if self.home.parent().is_some() && names::is_home_cache(rest) => Zone::Scratch,
            Ok(_) if self.home.parent().is_some() => Zone::Outside,
            _ if is_scratch(path) => Zone::Scratch,
            _ => Zone::Outside,
        }
    }

    /// Part of the operating system, or another user's.
    pub fn is_system(&self, path: &Path) -> bool {
        let top = path.iter().nth(1).and_then(|name| name.to_str());
        self.zone(path) == Zone::Outside
            && !path.starts_with(&self.home)
            && top.is_none_or(|top| text::listed(SYSTEM, top))
    }

    /// What a path is, if nobody could mean to remove it.
    pub fn vital(&self, path: &Path, disk: &dyn Disk) -> Option<&'static str> {
        let usual = usual_name(path);
        let depth = usual.iter().count();
        let is_near_top = depth <= 2
            || (depth == 3 && usual.starts_with("/usr"))
            || usual == Path::new("/var/lib");
        let is_history = path
            .strip_prefix(self.tree.join(".git"))
            .is_ok_and(|rest| ["", "objects", "refs"].contains(&&*rest.to_string_lossy()));
        if path.parent().is_none() {
            Some("the whole file system")
        } else if self.home.starts_with(path) {
            Some("the home folder")
        } else if self.has_project() && self.tree.starts_with(path) {
            Some("the whole project")
        } else if is_history && disk.exists(path) {
            Some("the project's git history")
        } else if is_near_top && self.is_system(path) {
            Some("part of the operating system")
        } else {
            None
        }
    }

    /// A path as a file tool is given it: from `cwd` or from `~`, and through any symlink.
    pub fn resolve_typed(&self, path: &Path, cwd: &Path) -> PathBuf {
        let path = match path.strip_prefix("~") {
            Ok(below_home) if path != Path::new("~") => self.home.join(below_home),
            _ => cwd.join(path),
        };
        RealDisk.resolve(&path, true)
    }

    /// A path for people: from the project, or from `~`.
    pub fn show(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.project), path.strip_prefix(&self.home)) {
            (Ok(rest), _) if self.has_project() => Some(rest.display().to_string())
                .filter(|rest| !rest.is_empty())
                .unwrap_or_else(|| ".".into()),
            (_, Ok(rest)) if rest.as_os_str().is_empty() => "~".into(),
            (_, Ok(rest)) => format!("~/{}", rest.display()),
            _ => path.display().to_string(),
        }
    }
}

/// On macOS `/etc`, `/tmp` and `/var` are symlinks into `/private`, which a resolved path shows.
fn usual_name(path: &Path) -> PathBuf {
    path.strip_prefix("/private").map_or_else(|_| path.into(), |rest| Path::new("/").join(rest))
}

/// A temp folder itself, which is nobody's project.
pub fn is_temp_folder(path: &Path) -> bool {
    let path = usual_name(path);
    TEMP.split(' ').any(|temp| path == Path::new(temp))
}

/// Inside a temp folder or a system cache, on any machine.
pub fn is_scratch(path: &Path) -> bool {
    let path = usual_name(path);
    TEMP.split(' ').any(|temp| path.starts_with(temp) && path != Path::new(temp))
        || SYSTEM_CACHES
            .split(' ')
            .any(|cache| path.starts_with(cache) && path != Path::new("/dev"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_folder_is_the_same_under_its_macos_name() {
        let project = PathBuf::from("/Users/dev/app");
        let places =
            Places { tree: project.clone(), project, home: "/Users/dev".into(), temp: None };
        let system = Some("part of the operating system");
        for (usual, zone, vital) in [
            ("/var/lib/apt/lists/a", Zone::Scratch, None),
            ("/var/cache/a", Zone::Scratch, None),
            ("/var/folders/a", Zone::Scratch, None),
            ("/tmp/a", Zone::Scratch, None),
            ("/var/log/a", Zone::Outside, None),
            ("/var/lib", Zone::Outside, system),
            ("/etc", Zone::Outside, system),
        ] {
            for path in [usual.to_owned(), format!("/private{usual}")].map(PathBuf::from) {
                let found = (places.zone(&path), places.vital(&path, &RealDisk));
                assert_eq!(found, (zone, vital), "{path:?}");
            }
        }
    }
}
