//! Where a tree is, and where its past is kept.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use git::{Git, Version};
use serde::{Deserialize, Serialize};
use state::State;

use crate::name::Name;
use crate::record::Log;
use crate::store::Store;

const OWNER: &str = "owner.json";

#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub project: PathBuf,
    pub root: PathBuf,
    /// This tree's folder in the user's state directory.
    pub home: State,
    pub store: Store,
    /// The few versions of live files, which come and go without touching the store.
    pub live_store: Store,
    /// The user's state directory.
    pub state: State,
    /// To be written with the first look, if the home is new or the tree was renamed.
    claim: Option<Owner>,
}

/// The folder whose past a home holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Owner {
    path: Name,
    identity: Option<String>,
}

/// What a folder keeps when it is renamed, and no later folder has. `None` where the file system
/// keeps no birth times, since inodes alone are used again.
pub(crate) fn identity(folder: &Path) -> Option<String> {
    let found = folder.symlink_metadata().ok()?;
    let born = found.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{:x}-{:x}", found.ino(), born.as_nanos()))
}

impl Location {
    pub fn find(project: PathBuf, root: PathBuf, state: &State) -> Self {
        let here = Owner { path: Name::within(Path::new("."), &root), identity: identity(&root) };
        let home = home_of(&here, state);
        // A folder that is missing may have been moved, and must then find its home again.
        let is_claimed = owner_of(&home).is_some_and(|owner| owner == here || !root.exists());
        Self {
            project,
            root,
            store: Store(home.folder("copies")),
            live_store: Store(home.folder("live")),
            home,
            state: state.clone(),
            claim: (!is_claimed).then_some(here),
        }
    }

    /// That of the linked worktree at `top`.
    pub fn of_worktree(&self, top: &Name) -> Self {
        Self::find(self.path(top), self.path(top), &self.state)
    }

    /// Leaves the signs by which the home is found again after a rename.
    pub fn claim(&self) -> Result<()> {
        let Some(owner) = &self.claim else { return Ok(()) };
        let home = self.home.path("");
        let home = home.file_name().unwrap_or_default().as_encoded_bytes();
        for sign in owner.identity.iter().chain([&text::digest(owner.path.bytes())]) {
            self.state.write(&format!("roots/{sign}"), home)?;
        }
        self.home.write_json(OWNER, owner)
    }

    /// False for `/`, a temp folder and the like, where only what a call names is looked at.
    pub fn is_watched(&self) -> bool {
        let is_above_home = state::home()
            .is_some_and(|home| home.parent().is_some_and(|above| above.starts_with(&self.root)));
        !is_above_home && self.root.parent().is_some() && !effects::is_temp_folder(&self.root)
    }

    pub fn path(&self, name: &Name) -> PathBuf {
        if name.is_top() { self.root.clone() } else { self.root.join(name.path()) }
    }

    pub fn log(&self) -> Log {
        Log(self.home.folder("log"))
    }

    /// Git for the repository whose working tree starts at `top`.
    pub fn git_at(&self, top: &Name) -> Result<Git> {
        if top.is_top() && !self.root.join(".git").exists() {
            // Every file is then an untracked file of an empty repository, and `.gitignore` holds.
            return Ok(Git::standing_in(&self.root, self.empty_repository("sha1")?));
        }
        Ok(Git::at(&self.path(top)))
    }

    /// As [`Self::git_at`], for a snapshot's name of a repository: its top with a final `/`.
    pub fn git_of(&self, prefix: &str) -> Result<Git> {
        self.git_at(&Name::new(prefix.trim_end_matches('/')))
    }

    /// A version of `inner` in the repository at `prefix`, as it stood in the working tree.
    pub fn content(
        &self,
        prefix: &str,
        inner: &str,
        version: &Version,
        was_unsaved: bool,
    ) -> Result<Vec<u8>> {
        let committed = || self.git_of(prefix)?.checked_out(inner, version);
        // A copy with a committed file's id holds what git stores, which is not always what it
        // checks out.
        match self.store.get(&version.id) {
            Some(copy) if was_unsaved => Ok(copy),
            copy => committed().or_else(|error| copy.ok_or(error)),
        }
    }

    pub fn empty_repository(&self, object_format: &str) -> Result<PathBuf> {
        let empty = self.home.folder(&format!("empty-{object_format}.git"));
        if !empty.path("HEAD").exists() {
            let config = format!(
                "[core]\nrepositoryformatversion = 1\n\
                 [extensions]\nobjectformat = {object_format}\n"
            );
            empty.write("objects/.keep", "")?;
            empty.write("refs/.keep", "")?;
            empty.write("config", config)?;
            empty.write("HEAD", "ref: refs/heads/main\n")?;
        }
        Ok(empty.path(""))
    }

    /// A path from the top of the working tree, as seen from the project.
    pub fn path_in_project(&self, in_tree: &str) -> String {
        let project = self.project.strip_prefix(&self.root).unwrap_or(&self.project);
        let mut path = in_tree;
        let mut climbs = 0;
        for folder in project {
            let below = path.strip_prefix(&*folder.to_string_lossy());
            match below.and_then(|rest| rest.strip_prefix('/')) {
                Some(rest) if climbs == 0 => path = rest,
                _ => climbs += 1,
            }
        }
        "../".repeat(climbs) + path
    }
}

fn owner_of(home: &State) -> Option<Owner> {
    home.read_json(OWNER).ok()?
}

/// A home is named after the path that its tree first had. Signs under `roots` lead to it from the
/// tree's identity and from its latest path.
fn home_of(here: &Owner, state: &State) -> State {
    let trees = state.folder("trees");
    let path_sign = text::digest(here.path.bytes());
    let by_path = trees.folder(&path_sign);
    if owner_of(&by_path).as_ref() == Some(here) {
        return by_path;
    }
    let follow = |sign: &String| {
        let name = state.read(&format!("roots/{sign}")).ok()??;
        let home = trees.folder(&text::file_name(&String::from_utf8_lossy(&name)));
        Some((owner_of(&home)?, home))
    };
    if let Some((owner, home)) = here.identity.as_ref().and_then(follow)
        && owner.identity == here.identity
    {
        return home;
    }
    let earlier = follow(&path_sign).or_else(|| Some((owner_of(&by_path)?, by_path.clone())));
    match earlier {
        None => by_path,
        // The tree was removed, and perhaps made anew. Its past is what brings it back.
        Some((owner, home)) if owner.path == here.path && !was_moved_aside(&owner) => home,
        Some(_) => trees.folder(&text::digest(format!("{path_sign}{:?}", here.identity))),
    }
}

/// Whether the folder now has another name beside its old one.
fn was_moved_aside(owner: &Owner) -> bool {
    let beside = owner.path.path().parent().and_then(|above| above.read_dir().ok());
    let mut beside = beside.into_iter().flatten().flatten();
    owner.identity.is_some() && beside.any(|entry| identity(&entry.path()) == owner.identity)
}
