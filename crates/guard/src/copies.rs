//! Finding a copy of an unsaved file that outlives the call: in git, in a file or in a patch.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use effects::{Effect, Effects, GitAction, GitEffect, Kind, RealDisk, Target, names};
use git::Git;
use timeline::LARGEST_COPY;

/// Files that are read for one call.
const MAX_READS: usize = 2_000;
/// Files of one folder or one repository that are considered as copies.
const MAX_CANDIDATES: usize = 5_000;
/// Files smaller than this are often alike by chance, so their names must be alike too.
const TELLING_SIZE: u64 = 32;

pub struct Copies<'a> {
    effects: &'a Effects<'a>,
    /// By the top of a repository, or by the folder of a file that is in none.
    stocks: RefCell<BTreeMap<PathBuf, Stock>>,
    reads: Cell<usize>,
}

/// What outlives the call.
#[derive(Default)]
struct Stock {
    /// The paths under which git holds each content, by its id.
    in_git: BTreeMap<String, Vec<String>>,
    by_size: BTreeMap<u64, Vec<PathBuf>>,
    /// The starts of the ids of the files that saved patches lead to.
    patched: Vec<String>,
    /// The folders whose files have been taken in.
    folders: Vec<PathBuf>,
}

impl<'a> Copies<'a> {
    pub fn new(effects: &'a Effects<'a>) -> Self {
        Self { effects, stocks: RefCell::default(), reads: Cell::new(0) }
    }

    /// `elsewhere` lists files outside the project that may be copies.
    pub fn exist_of(&self, file: &Path, elsewhere: &dyn Fn() -> Vec<PathBuf>) -> bool {
        let Some((size, folder)) = size_of(file).zip(file.parent()) else { return false };
        let git = Git::at(git::root_around(folder).unwrap_or(folder));
        let Some(id) = self.id_of(&git, file) else { return false };
        let mut stocks = self.stocks.borrow_mut();
        let stock = stocks.entry(git.root.clone()).or_insert_with(|| self.stock(&git, elsewhere()));
        // Git does not list ignored files, and `.env.bak` lies beside `.env`.
        if !stock.folders.iter().any(|known| known == folder) {
            stock.folders.push(folder.to_owned());
            let entries = folder.read_dir().into_iter().flatten().flatten();
            self.take_in(stock, entries.map(|entry| entry.path()), Kind::Ignored);
        }
        let is_telling = |copy: &Path| size >= TELLING_SIZE || are_named_alike(file, copy);
        let mut committed = stock.in_git.get(&id).into_iter().flatten();
        let mut alike = stock.by_size.get(&size).into_iter().flatten().filter(|copy| *copy != file);
        committed.any(|path| is_telling(path.as_ref()))
            || stock.patched.iter().any(|start| id.starts_with(start))
            || alike.any(|copy| is_telling(copy) && self.id_of(&git, copy).as_ref() == Some(&id))
    }

    fn id_of(&self, git: &Git, file: &Path) -> Option<String> {
        (self.reads.replace(self.reads.get() + 1) < MAX_READS).then(|| git.id_of_file(file))?
    }

    fn stock(&self, git: &Git, elsewhere: Vec<PathBuf>) -> Stock {
        let mut stock = Stock::default();
        self.take_in(&mut stock, elsewhere.into_iter(), Kind::Outside);
        if !git.git_dir().exists() {
            return stock;
        }
        for (id, path) in git.held_files(&self.lasting_refs(git)) {
            stock.in_git.entry(id).or_default().push(path);
        }
        for (which, kind) in [("--others", Kind::Untracked), ("--modified", Kind::Edited)] {
            let listed = git.text(["ls-files", "-z", "--exclude-standard", which]);
            let listed = listed.unwrap_or_default();
            self.take_in(&mut stock, listed.split('\0').map(|path| git.root.join(path)), kind);
        }
        stock
    }

    /// Where the call drops a branch or a stash, only `HEAD` is counted on.
    fn lasting_refs(&self, git: &Git) -> Vec<String> {
        let drops = |effect: &Effect| {
            let Effect::Git(GitEffect { action, .. }) = effect else { return false };
            matches!(action, GitAction::DropStash(_) | GitAction::DropBranches { to: None, .. })
        };
        if self.effects.all().any(drops) {
            return vec!["HEAD".into()];
        }
        let stashes = (0..git.stashes()).map(|place| format!("stash@{{{place}}}"));
        git.ref_names().into_iter().chain(stashes).collect()
    }

    fn take_in(&self, stock: &mut Stock, files: impl Iterator<Item = PathBuf>, kind: Kind) {
        let files =
            files.take(MAX_CANDIDATES).filter(|file| !names::is_junk(names::file_name(file)));
        for file in files.filter(|file| self.survives(file, kind)) {
            let Some(size) = size_of(&file) else { continue };
            if file.extension().is_some_and(|ending| ending == "patch" || ending == "diff") {
                stock
                    .patched
                    .extend(results_of(&text::read(&file).ok().flatten().unwrap_or_default()));
            }
            stock.by_size.entry(size).or_default().push(file);
        }
    }

    /// `Kind::Ignored` stands for a file of which it is not known what git makes.
    fn survives(&self, file: &Path, kind: Kind) -> bool {
        let kinds = match kind {
            Kind::Ignored => &[Kind::Ignored, Kind::Untracked, Kind::Edited][..],
            _ => &[kind],
        };
        let reaches = |target: &Target| match (target, target.search()) {
            (_, Some(search)) => kinds.iter().any(|kind| search.finds(file, *kind, &RealDisk)),
            (Target::Path(path), _) => file.starts_with(path),
            _ => matches!(target, Target::Unknown(..)),
        };
        !self.effects.all().any(|effect| {
            effect.destroys().is_some_and(reaches)
                || effect.moves_away().is_some_and(|from| file.starts_with(from))
        })
    }
}

/// `None` for all but a regular file that is small enough to compare.
fn size_of(file: &Path) -> Option<u64> {
    let found = file.symlink_metadata().ok()?;
    (found.is_file() && found.len() <= LARGEST_COPY).then_some(found.len())
}

/// As `notes.md` and `notes-old.md.bak` are.
fn are_named_alike(one: &Path, other: &Path) -> bool {
    let stem =
        |path| names::file_name(path).split(['.', '-', '_', ' ']).find(|word| !word.is_empty());
    stem(one) == stem(other)
}

/// From each `index OLD..NEW` of a patch that has the lines too, which it lacks for a binary file.
fn results_of(patch: &str) -> Vec<String> {
    let whole = patch
        .split("\nindex ")
        .skip(1)
        .filter(|rest| rest.lines().nth(1).is_some_and(|next| !next.starts_with("Binary files")));
    let ids = whole.filter_map(|rest| rest.split_whitespace().next()?.split_once(".."));
    ids.map(|(_, new)| new.to_owned()).filter(|new| new.len() >= 7).collect()
}
