//! After random calls and edits by the person, undoing back to any moment gives that moment's
//! files. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use state::time::{self, Timestamp};
use tenterhooks_timeline::Reach;

use crate::scratch::{Files, Scratch};

/// macOS takes no name that is not UTF-8.
const ODD_NAME: &[u8] = if cfg!(target_os = "linux") { b"src/caf\xe9" } else { b"src/caf e" };
/// Any of them may become a file, a symlink or a folder.
const PATHS: [&[u8]; 12] = [
    b"b",
    b"b/inner",
    b"new",
    b"src",
    b"src/a",
    b"src/deep",
    b"src/deep/er/c",
    ODD_NAME,
    b".env",
    b"src/site.key",
    b".aws",
    b".aws/sso/token",
];
/// Of symlinks. None makes a loop, behind which `git status` would not see that a file is gone.
const TARGETS: [&str; 3] = [".", ".gitignore", "nowhere"];
/// They match only secrets. Any other ignored file that the person keeps changing becomes live.
const RULES: [&str; 4] = ["", ".env\n.aws/\n", "*.key\n.env\n", "*.key\n!site.key\n.aws/\n"];
const GIT: [&str; 20] = [
    "add -A",
    "add -A",
    "add -f src",
    "commit -m more",
    "commit -am all",
    "commit --amend -m again",
    "stash",
    "stash -u",
    "stash pop",
    "stash clear",
    "checkout .",
    "checkout -B side",
    "checkout side",
    "checkout -f main",
    "checkout --detach",
    "branch -D side",
    "reset --hard",
    "reset HEAD~",
    "rm -r --cached src",
    "clean -fdx",
];

#[derive(Clone, Debug)]
enum Edit {
    /// Every content has the same size, and no time passes between a look and the next write.
    Write(PathBuf, u8),
    Truncate(PathBuf),
    Delete(PathBuf),
    Rename(PathBuf, PathBuf),
    Chmod(PathBuf, u32),
    Link(PathBuf, &'static str),
    MakeFolder(PathBuf),
    Ignore(&'static str, &'static str),
    Git(&'static str),
}

#[derive(Clone, Copy, Debug)]
enum Author {
    Person,
    NamedCall,
    OpaqueCall,
}

#[derive(Clone, Debug)]
struct Step {
    author: Author,
    edits: Vec<Edit>,
    /// Time passes first, so that the looks trust their stamps.
    pauses: bool,
    /// No look at everything follows, so the next step starts from a table that is out of date.
    is_unobserved: bool,
}

fn path() -> impl Strategy<Value = PathBuf> {
    select(&PATHS[..]).prop_map(|path| OsStr::from_bytes(path).into())
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        6 => (path(), b'a'..b'f').prop_map(|(path, letter)| Edit::Write(path, letter)),
        1 => path().prop_map(Edit::Truncate),
        2 => path().prop_map(Edit::Delete),
        2 => (path(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
        2 => (path(), select(&[0o600, 0o644, 0o755, 0o750][..]))
            .prop_map(|(path, mode)| Edit::Chmod(path, mode)),
        1 => (path(), select(&TARGETS[..]))
            .prop_map(|(path, target)| Edit::Link(path, target)),
        1 => path().prop_map(Edit::MakeFolder),
        2 => (select(&[".gitignore", "src/.gitignore"][..]), select(&RULES[..]))
            .prop_map(|(file, rules)| Edit::Ignore(file, rules)),
        7 => select(&GIT[..]).prop_map(Edit::Git),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let author = select(&[Author::Person, Author::NamedCall, Author::OpaqueCall][..]);
    let parts = (author, prop::collection::vec(edit(), 1..4), any::<[bool; 2]>());
    parts.prop_map(|(author, edits, [pauses, is_unobserved])| Step {
        author,
        edits,
        pauses,
        is_unobserved,
    })
}

impl Edit {
    /// What a call would name to make it. `None` if that cannot be told.
    fn writes(&self) -> Option<Vec<&Path>> {
        Some(match self {
            Self::Write(path, _)
            | Self::Truncate(path)
            | Self::Delete(path)
            | Self::Chmod(path, _)
            | Self::Link(path, _)
            | Self::MakeFolder(path) => vec![path],
            Self::Rename(from, to) => vec![from, to],
            Self::Ignore(file, _) => vec![Path::new(file)],
            Self::Git(_) => return None,
        })
    }

    fn make(&self, scratch: &Scratch) -> io::Result<()> {
        let root = &scratch.root;
        let found = |path: &Path| match obstacle(root, path) {
            Some(_) => Err(io::ErrorKind::NotFound.into()),
            None => root.join(path).symlink_metadata(),
        };
        let write = |path: &Path, content: &[u8]| {
            if !found(path).is_ok_and(|found| found.is_file()) {
                clear(root, path)?;
            }
            fs::write(root.join(path), content)
        };
        match self {
            Self::Write(path, letter) => write(path, &[*letter, b'\n']),
            Self::Truncate(path) => write(path, b""),
            Self::Ignore(file, rules) => write(Path::new(file), rules.as_bytes()),
            Self::Delete(path) => found(path).and_then(|_| clear(root, path)),
            Self::Rename(from, to) => {
                found(from)?;
                clear(root, to)?;
                fs::rename(root.join(from), root.join(to))
            }
            Self::Chmod(path, mode) => {
                let found = found(path)?;
                let mode = if found.is_dir() { mode | 0o700 } else { *mode };
                if found.is_symlink() {
                    return Ok(());
                }
                fs::set_permissions(root.join(path), fs::Permissions::from_mode(mode))
            }
            Self::Link(path, target) => clear(root, path).and(symlink(target, root.join(path))),
            Self::MakeFolder(path) => clear(root, path).and(fs::create_dir(root.join(path))),
            Self::Git(command) => {
                scratch.run("git", &Vec::from_iter(command.split(' ')));
                Ok(())
            }
        }
    }
}

/// The file or symlink that stands where a folder above `path` should be.
fn obstacle<'a>(root: &Path, path: &'a Path) -> Option<&'a Path> {
    let blocks =
        |above: &&Path| root.join(above).symlink_metadata().is_ok_and(|found| !found.is_dir());
    path.ancestors().skip(1).filter(blocks).last()
}

/// Leaves nothing at `path`, and real folders above it.
fn clear(root: &Path, path: &Path) -> io::Result<()> {
    let in_the_way = root.join(obstacle(root, path).unwrap_or(path));
    let _ = fs::remove_file(&in_the_way).or_else(|_| fs::remove_dir_all(&in_the_way));
    fs::create_dir_all(root.join(path).parent().unwrap())
}

impl Step {
    fn reach(&self, root: &Path) -> Option<Reach> {
        let writes = self.edits.iter().map(Edit::writes).collect::<Option<Vec<_>>>();
        match (self.author, writes) {
            (Author::Person, _) => None,
            (Author::NamedCall, Some(writes)) => {
                let named = writes.into_iter().flatten();
                Some(Reach::only(named.map(|path| root.join(obstacle(root, path).unwrap_or(path)))))
            }
            _ => Some(Reach::anywhere()),
        }
    }

    fn take(&self, scratch: &Scratch) {
        if self.pauses {
            std::thread::sleep(time::FILE_CLOCK_LAG + Duration::from_millis(5));
        }
        let before = scratch.files();
        let call = self.reach(&scratch.root).map(|reach| scratch.open("session", &reach));
        for edit in &self.edits {
            // An edit of something that is not there does nothing.
            let _ = edit.make(scratch);
        }
        let Some(call) = call else { return };
        scratch.close(&call);
        let after = scratch.files();
        let paths = before.keys().chain(after.keys());
        let changed = paths.filter(|path| before.get(*path) != after.get(*path));
        let entry = scratch.tree().entry_of(&call).unwrap();
        let logged = entry.iter().flat_map(|entry| &entry.files).map(|change| change.name.path());
        assert_eq!(
            BTreeSet::from_iter(logged),
            BTreeSet::from_iter(changed.map(PathBuf::as_path)),
            "a call is held to its own changes, and no others"
        );
    }
}

/// Takes a look, and compares its snapshot with `git status`.
fn observe(scratch: &Scratch) -> (Timestamp, Files) {
    let tree = scratch.tree();
    let snapshot = tree.snapshot().unwrap();
    let changes = tree.changes(&snapshot.committed(), &snapshot).unwrap();
    let mut ours: BTreeSet<_> = changes.into_iter().map(|change| change.path).collect();

    let query = ["--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames"];
    let status = String::from_utf8_lossy(&scratch.run("git", &query).stdout).into_owned();
    let mut theirs = BTreeMap::<_, String>::new();
    for record in status.split_terminator('\0') {
        theirs.entry(record[3..].to_owned()).or_default().push_str(record[..2].trim());
    }
    let files = scratch.files();
    let is_file = |path: &str| {
        files.iter().any(|(name, file)| name.to_string_lossy() == path && !file.starts_with('4'))
    };
    // A file that differs from a staged version may or may not differ from the commit.
    theirs.retain(|path, letters| {
        let is_sure = match letters.as_str() {
            "D" => !is_file(path),
            letters => letters == "??" || letters.len() == 1,
        };
        if !is_sure {
            ours.remove(path);
        }
        is_sure
    });
    assert_eq!(ours, BTreeSet::from_iter(theirs.into_keys()), "{status:?}");
    assert_eq!(tree.notices().take(), [""; 0]);
    (time::now(), files)
}

fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = 12;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn undoing_back_to_any_moment_gives_its_files(
        steps in prop::collection::vec(step(), 1..16),
        targets in prop::collection::vec(any::<Index>(), 1..4),
    ) {
        let scratch = Scratch::committed("echo .env >.gitignore; echo e >.env; echo c >src/a");
        let mut moments = vec![observe(&scratch)];
        for step in &steps {
            step.take(&scratch);
            if !step.is_unobserved {
                moments.push(observe(&scratch));
            }
        }
        moments.push(observe(&scratch));
        // An undo is taken back like any call, so a later moment can follow an earlier one.
        for target in targets {
            let (time, files) = target.get(&moments);
            let entries = scratch.tree().entries().unwrap();
            let since: Vec<_> = entries.iter().filter(|entry| entry.time > *time).collect();
            let plan = scratch.try_undo(&since);
            assert_eq!(&observe(&scratch).1, files, "{plan:#?}");
        }
    }
}
