//! Asking git and the disk which files at a path exist nowhere else.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use config::Globs;
use effects::{
    Disk, Effect, Effects, GitAction, Kind, Places, RealDisk, Search, Step, Target, Zone,
    is_generated, is_rebuildable, names,
};
use git::{Git, Halt, Standing, StatusEntry, root_around};

use crate::unsaved::UnsavedFile;

/// Folder entries visited for one call. A folder that is not finished counts as unsaved.
const MAX_VISITS: usize = 30_000;
/// With more paths than this, one status of the whole tree is quicker.
const MAX_PATHSPECS: usize = 64;
/// What in a `.git` folder cannot be made again.
const HISTORY: &str = "objects refs HEAD packed-refs logs";

/// A status by absolute path.
type Entries = BTreeMap<PathBuf, StatusEntry>;

/// What has been asked of git and the disk for one call.
pub struct Survey<'a> {
    effects: &'a Effects<'a>,
    places: &'a Places,
    precious: &'a Globs,
    statuses: RefCell<BTreeMap<PathBuf, Option<Rc<Entries>>>>,
    visits: Cell<usize>,
    /// Counted apart, so that a large build cannot use up the visits that unsaved work needs.
    output_visits: Cell<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(effects: &'a Effects<'a>, places: &'a Places, precious: &'a Globs) -> Self {
        Self {
            effects,
            places,
            precious,
            statuses: RefCell::default(),
            visits: Cell::new(0),
            output_visits: Cell::new(0),
        }
    }

    /// The unsaved files that `effect` destroys, whoever made them.
    pub fn destroyed_by(
        &self,
        effect: &Effect,
        agent_made: &dyn Fn(&Path) -> bool,
    ) -> Vec<UnsavedFile> {
        let Some(target) = effect.destroys() else {
            return Vec::new();
        };
        let search = target.search();
        let Some(root) = target.bound() else {
            return Vec::new();
        };
        let by_git = matches!(effect, Effect::Discard(_));
        let mut files = Vec::new();
        if !search.is_some_and(Search::finds_only_junk) {
            self.unsaved(root, by_git, search.is_some(), agent_made, &mut files);
        }
        if !by_git {
            let precious = self.precious(root);
            // What is outside stays under that rule too, or `precious` could lower its level.
            files.retain(|file| {
                file.kind == Kind::Outside || precious.iter().all(|listed| listed.path != file.path)
            });
            files.extend(precious);
        }
        files.retain(|file| {
            search.is_none_or(|search| {
                search.finds(&file.path, file.kind, &RealDisk) || (!by_git && file.path.is_dir())
            })
        });
        files
    }

    /// Every unsaved file of the project.
    pub fn all_unsaved(&self) -> Vec<UnsavedFile> {
        let mut files = Vec::new();
        self.statuses.borrow_mut().clear();
        self.in_repository(&self.places.tree, &self.places.tree, &mut files);
        files
    }

    fn unsaved(
        &self,
        root: &Path,
        by_git: bool,
        in_part: bool,
        agent_made: &dyn Fn(&Path) -> bool,
        files: &mut Vec<UnsavedFile>,
    ) {
        let zone = self.places.zone(&if in_part { root.join("*") } else { root.to_owned() });
        let own_part = root
            .strip_prefix(&self.places.tree)
            .or(root.strip_prefix(&self.places.home))
            .unwrap_or(root);
        if zone == Zone::Scratch || names::any_part(own_part, names::is_junk) {
            return;
        }
        let file = |kind| UnsavedFile { path: root.to_owned(), kind };
        let Ok(found) = root.symlink_metadata() else {
            return;
        };
        let repository =
            root_around(if found.is_dir() { root } else { root.parent().unwrap_or(root) });
        let is_worktree =
            |other: &Path| self.places.tree.join(".git").is_file() || other.join(".git").is_file();
        let is_ours = |other: &Path| {
            is_worktree(other)
                && Git::at(other).common_dir().canonicalize().ok()
                    == Git::at(&self.places.tree).common_dir().canonicalize().ok()
        };
        match repository {
            Some(top) if let Ok(inner) = root.strip_prefix(top.join(".git")) => {
                let part = inner
                    .iter()
                    .next()
                    .map_or(found.is_dir(), |part| text::listed(HISTORY, &part.to_string_lossy()));
                files.extend(
                    (part && !names::file_name(root).ends_with(".lock"))
                        .then(|| file(Kind::History)),
                );
            }
            Some(top) if zone == Zone::Project || by_git || is_ours(top) => {
                self.in_repository(top, root, files)
            }
            Some(_) if names::is_plainly_output(names::file_name(root)) && !in_part => {
                self.too_large(root, Kind::Outside, files)
            }
            Some(top) if top != root && self.is_all_committed(top, root) => {}
            _ if zone == Zone::Project => self.walk(root, Kind::Untracked, files),
            _ if in_part || agent_made(root) => self.walk(root, Kind::Outside, files),
            _ if found.is_dir()
                && root.read_dir().is_ok_and(|mut entries| entries.next().is_none()) => {}
            _ => files.push(file(Kind::Outside)),
        }
    }

    /// For a path in another project's repository.
    fn is_all_committed(&self, top: &Path, root: &Path) -> bool {
        let mut unsaved = Vec::new();
        self.in_repository(top, root, &mut unsaved);
        unsaved.is_empty()
    }

    fn in_repository(&self, top: &Path, root: &Path, files: &mut Vec<UnsavedFile>) {
        let git = Git::at(top);
        let Some(status) = self.status(&git, root) else {
            return self.walk_files(root, Kind::Untracked, files);
        };
        let halt = git.halt();
        let around = root.ancestors().skip(1).find_map(|above| Some((root, status.get(above)?)));
        let below = status
            .range(root.to_owned()..)
            .map(|(path, entry)| (path.as_path(), entry))
            .take_while(|(path, _)| path.starts_with(root));
        for (path, entry) in
            around.into_iter().chain(below).filter(|(_, entry)| !entry.is_submodule)
        {
            let path = path.to_owned();
            let inner = path.strip_prefix(top).unwrap_or(&path);
            let is_folder = entry.path.as_os_str().as_encoded_bytes().ends_with(b"/");
            match entry.standing {
                _ if names::any_part(inner, names::is_junk) => {}
                Standing::Ignored if is_ignored_output(&entry.path, &path) => {
                    self.too_large(&path, Kind::Ignored, files)
                }
                Standing::Ignored => self.walk(&path, Kind::Ignored, files),
                Standing::Untracked if is_folder && names::is_output_folder(&entry.path) => {
                    self.too_large(&path, Kind::UntrackedInFolder, files)
                }
                Standing::Untracked => self.walk(
                    &path,
                    if is_folder { Kind::UntrackedInFolder } else { Kind::Untracked },
                    files,
                ),
                _ if path.symlink_metadata().is_err() => {}
                _ => {
                    let kind = kind_of_edit(&git, entry, halt.as_ref());
                    files.extend(kind.map(|kind| UnsavedFile { path, kind }));
                }
            }
        }
        // Git's own discards stop at a submodule's edge, and its files have no standing here.
        let submodules = if root.is_dir() { git.submodules() } else { Vec::new() };
        for inner in submodules
            .into_iter()
            .map(|path| top.join(path))
            .filter(|inner| inner.starts_with(root))
        {
            self.nested(&inner, files);
        }
        if root == top
            && top.join(".git").is_dir()
            && (top == self.places.tree || git.unpushed_commits(None) + git.stashes() > 0)
        {
            files.push(UnsavedFile { path: top.join(".git/HEAD"), kind: Kind::History });
        }
    }

    /// A repository inside the one that is being looked at.
    fn nested(&self, top: &Path, files: &mut Vec<UnsavedFile>) {
        let start = files.len();
        self.in_repository(top, top, files);
        files[start..]
            .iter_mut()
            .filter(|file| file.kind != Kind::History)
            .for_each(|file| file.kind = Kind::Nested);
    }

    /// One `git status` for all the paths of this call that lie in one repository.
    fn status(&self, git: &Git, wanted: &Path) -> Option<Rc<Entries>> {
        let ask = || {
            let roots = self.threatened().filter_map(Target::bound);
            let roots =
                roots.chain(self.effects.all().filter_map(Effect::moves_away)).chain([wanted]);
            let mut paths: Vec<&Path> =
                roots.filter_map(|root| root.strip_prefix(&git.root).ok()).collect();
            if paths.len() > MAX_PATHSPECS || paths.contains(&Path::new("")) {
                paths.clear();
            }
            // Ignored and untracked folders come as one entry, so git never walks them.
            let flags = if self.threatens_untracked() {
                ["--ignored=matching", "-unormal", "--"]
            } else {
                ["--ignored=no", "-uno", "--"]
            };
            let hidden =
                git.hidden_edits(&paths).into_iter().map(|(path, committed)| StatusEntry {
                    path,
                    standing: Standing::Tracked { staged: '.', unstaged: 'M' },
                    committed,
                    is_submodule: false,
                });
            let status = git.status(flags.map(Path::new).into_iter().chain(paths)).ok()?;
            let entries = status.entries.into_iter().chain(hidden);
            Some(Rc::new(entries.map(|entry| (on_disk(&git.root, &entry.path), entry)).collect()))
        };
        self.statuses.borrow_mut().entry(git.root.clone()).or_insert_with(ask).clone()
    }

    /// What the call destroys, and what it saves if it also drops a stash.
    fn threatened(&self) -> impl Iterator<Item = &Target> {
        let mut on_git = self.effects.steps.iter().flat_map(Step::git_effects);
        let drops = on_git.any(|effect| matches!(effect.action, GitAction::DropStash(_)));
        self.effects.all().filter_map(move |effect| match effect {
            Effect::Save(target) if drops => Some(target),
            _ => effect.destroys(),
        })
    }

    /// False for `git reset --hard`, which spares git the search for files that it does not track.
    fn threatens_untracked(&self) -> bool {
        let admits = |search: &Search| {
            [Kind::Untracked, Kind::UntrackedInFolder, Kind::Ignored]
                .into_iter()
                .any(|kind| search.admits(kind))
        };
        self.effects.script.limit.is_some()
            || self.threatened().any(|target| target.search().is_none_or(admits))
    }

    fn walk(&self, path: &Path, kind: Kind, files: &mut Vec<UnsavedFile>) {
        if kind != Kind::Outside && !path.is_symlink() && path.join(".git").exists() {
            self.nested(path, files);
        } else {
            self.walk_files(path, kind, files);
        }
    }

    fn walk_files(&self, path: &Path, kind: Kind, files: &mut Vec<UnsavedFile>) {
        let name = names::file_name(path);
        let Ok(found) = path.symlink_metadata() else {
            return;
        };
        let rebuilt = match kind {
            Kind::Ignored => {
                is_ignored_output(Path::new(name), path)
                    || (found.is_file() && is_program(path, &found))
            }
            _ => {
                found.is_dir()
                    && names::is_output_folder(path.strip_prefix(&self.places.tree).unwrap_or(path))
            }
        };
        let is_skipped = match kind {
            Kind::Precious => found.is_dir() && names::is_junk(name),
            _ => names::is_junk(name) || (found.is_dir() && is_rebuildable(path, false)),
        };
        if is_skipped {
            return;
        }
        if rebuilt && kind != Kind::Precious {
            return self.too_large(path, kind, files);
        }
        let entries = found.is_dir().then(|| path.read_dir().ok()).flatten();
        let Some(entries) = entries else {
            return files.push(UnsavedFile { path: path.to_owned(), kind });
        };
        for entry in entries.flatten() {
            if self.visits.replace(self.visits.get() + 1) > MAX_VISITS {
                return files.push(UnsavedFile { path: path.to_owned(), kind });
            }
            self.walk(&entry.path(), kind, files);
        }
    }

    /// In what is output only by its name, adds the files of which no copy can be kept, and the
    /// work in clones.
    fn too_large(&self, path: &Path, kind: Kind, files: &mut Vec<UnsavedFile>) {
        let own = path.ancestors().take_while(|above| !self.places.tree.starts_with(above));
        let is_rebuilt = |folder: &Path| is_rebuildable(folder, kind != Kind::UntrackedInFolder);
        if own.skip(1).any(is_rebuilt) {
            return;
        }
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let Ok(found) = path.symlink_metadata() else { continue };
            if self.output_visits.replace(self.output_visits.get() + 1) > MAX_VISITS {
                return;
            }
            if found.is_dir() && kind == Kind::Ignored && self.is_clone_to_work_in(&path) {
                self.nested(&path, files);
            } else if found.is_dir() && !is_rebuilt(&path) {
                let entries = path.read_dir().into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| entry.path()));
            } else if found.len() > timeline::LARGEST_COPY
                && !names::is_junk(names::file_name(&path))
                && !is_program(&path, &found)
            {
                files.push(UnsavedFile { path, kind });
            }
        }
    }

    /// People edit a clone in `vendor` or `lib`. One in `build` or `tmp` is a tool's.
    fn is_clone_to_work_in(&self, folder: &Path) -> bool {
        let inner = folder.strip_prefix(&self.places.tree);
        inner.is_ok_and(|inner| !names::any_part(inner, names::holds_only_output))
            && folder.join(".git/HEAD").exists()
    }

    /// The files at and below `root` that the config calls precious.
    fn precious(&self, root: &Path) -> Vec<UnsavedFile> {
        let globs = self.precious;
        let mut found = Vec::new();
        for pattern in globs.written() {
            let fixed = pattern
                .split_inclusive('/')
                .take_while(|part| !part.contains(['*', '?', '[', '{']))
                .collect::<String>();
            let anchor = fixed.strip_prefix("~/").map_or_else(
                || self.places.project.join(&fixed),
                |rest| self.places.home.join(rest),
            );
            let is_anchored =
                pattern.trim_end_matches('/').contains('/') && anchor.starts_with(root);
            self.walk_files(
                if is_anchored { anchor.components().as_path() } else { root },
                Kind::Precious,
                &mut found,
            );
        }
        found.retain(|file| globs.matches(self.places.show(&file.path).trim_start_matches('/')));
        found
    }
}

/// `None` if git's own doing, and nobody's edit, makes the file differ from the last commit.
fn kind_of_edit(git: &Git, entry: &StatusEntry, halt: Option<&Halt>) -> Option<Kind> {
    let path = &entry.path;
    let is_in_lfs = |version| git.is_stored_in_lfs(path, version);
    match entry.standing {
        _ if halt.is_some_and(|halt| halt.is_untouched(path)) => None,
        _ if halt.is_some_and(|halt| halt.is_resolution(&git.root, path)) => Some(Kind::Resolved),
        Standing::Tracked { unstaged: '.', .. } => Some(Kind::Staged),
        Standing::Tracked { staged: '.', .. } if entry.committed.iter().any(is_in_lfs) => None,
        _ => Some(Kind::Edited),
    }
}

/// Git prints accents composed, however a Mac's disk spells them, and targets are as on the disk.
fn on_disk(top: &Path, printed: &Path) -> PathBuf {
    let path = top.join(printed.components().as_path());
    if printed.as_os_str().is_ascii() { path } else { RealDisk.resolve(&path, false) }
}

/// `ignored` is the entry that git ignores, and `path` is it or lies below it.
fn is_ignored_output(ignored: &Path, path: &Path) -> bool {
    let is_output = names::is_output(names::file_name(ignored))
        || names::any_part(ignored, names::holds_only_output)
        || is_generated(ignored, path);
    is_output && !names::is_secret(path) && !names::is_handmade(path)
}

/// A compiled program, such as Go leaves beside its source.
fn is_program(path: &Path, found: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::{FileExt, MetadataExt};
    let mut magic = [0; 4];
    found.mode() & 0o100 != 0
        && std::fs::File::open(path).and_then(|file| file.read_exact_at(&mut magic, 0)).is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_git_prints_composed_is_spelled_as_on_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let file = top.join("cafe\u{301}/a");
        std::fs::create_dir(top.join("cafe\u{301}")).unwrap();
        std::fs::write(&file, "").unwrap();
        // A Mac's disk answers to both spellings. Elsewhere a link stands in for that.
        if !top.join("caf\u{e9}").exists() {
            std::os::unix::fs::symlink("cafe\u{301}", top.join("caf\u{e9}")).unwrap();
        }
        assert_eq!(on_disk(&top, Path::new("caf\u{e9}/a")), file);
    }
}
