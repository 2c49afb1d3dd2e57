//! Which changed files are secret: by their name, by what they were renamed or copied from, or by
//! the name of a link that leads to them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use effects::generated::{is_in_cache, is_installed_folder};
use effects::names::is_secret;
use timeline::{History, Tree};

use super::edits::Edit;

/// No key or list of passwords is larger.
const LARGEST_SECRET: u64 = 1 << 20;
/// Keeps a command line short.
const FOLDERS_AT_ONCE: usize = 500;

#[derive(Default)]
pub struct Secrets {
    /// Of files and folders whose own names do not tell, relative to the project.
    paths: HashSet<PathBuf>,
    /// New files that came as a secret one went. Their lines are counted, but not shown.
    suspects: HashSet<String>,
    suspect_contents: HashSet<String>,
    /// Git's ids of what secret files have held.
    contents: HashSet<String>,
}

/// One file's part in a set of changes that were made together.
struct Touch {
    path: String,
    contents: Vec<String>,
    is_new: bool,
    is_deletion: bool,
}

impl Secrets {
    pub fn is_secret(&self, path: &str) -> bool {
        let path = Path::new(path);
        is_secret(path) || path.ancestors().any(|above| self.paths.contains(above))
    }

    pub fn is_suspect(&self, path: &str) -> bool {
        self.suspects.contains(path)
    }

    /// Learns from the secret files that are there now, which a change may have copied or written
    /// through. It lists the whole tree, which only a report with hunks has the need and time for.
    pub fn survey(&mut self, tree: &Tree) -> anyhow::Result<()> {
        let git = tree.git();
        let mut paths = tree.files()?;
        if let Some(git) = &git {
            paths.extend(ignored_files(git)?.iter().map(|path| tree.path_in_project(path)));
        }
        let format = git.map(|git| git.object_format()).unwrap_or_default();
        for path in paths.iter().filter(|path| is_secret(Path::new(path))) {
            let Ok(real) = tree.project.join(path).canonicalize() else { continue };
            if let Ok(inside) = real.strip_prefix(&tree.root) {
                self.paths.insert(tree.path_in_project(&inside.to_string_lossy()).into());
            }
            if let Ok(content) = state::read_regular(&real, LARGEST_SECRET) {
                self.contents.insert(hex::encode(format.blob_id(&content)));
            }
        }
        Ok(())
    }

    /// Follows secrets through everyone's changes, those of ignored files too.
    pub fn follow_history(&mut self, tree: &Tree, history: &History) {
        let changes = history.records().iter().flat_map(|record| &record.files);
        let names: HashSet<_> = changes.map(|change| change.name.bytes()).collect();
        let is_secrets = |name: &&[u8]| is_secret(Path::new(OsStr::from_bytes(name)));
        if self.contents.is_empty() && !names.iter().any(is_secrets) {
            return;
        }
        for record in history.records() {
            let files = record.files.iter().filter(|change| !change.is_of_folder());
            let touches = files.map(|change| Touch {
                path: tree.path_in_project(&String::from_utf8_lossy(change.name.bytes())),
                contents: change
                    .before
                    .iter()
                    .chain(&change.after)
                    .map(|f| f.id.to_string())
                    .collect(),
                is_new: change.before.is_none(),
                is_deletion: change.after.is_none(),
            });
            self.follow(touches.collect());
        }
    }

    pub fn follow_edits(&mut self, edits: &[Edit]) {
        let touches = edits.iter().map(|edit| Touch {
            path: edit.path.clone(),
            contents: edit.sides().map(|side| side.version.id.clone()).collect(),
            is_new: edit.is_new(),
            is_deletion: edit.is_deletion(),
        });
        self.follow(touches.collect());
    }

    fn follow(&mut self, touches: Vec<Touch>) {
        let (secret, other): (Vec<_>, Vec<_>) =
            touches.into_iter().partition(|touch| self.is_secret(&touch.path));
        // A file that was renamed and edited at once has nothing left to know it by.
        let has_one_gone = secret.iter().any(|touch| touch.is_deletion);
        self.contents.extend(secret.into_iter().flat_map(|touch| touch.contents));
        for touch in other {
            let holds_one =
                touch.contents.iter().any(|id| self.contents.contains(id) && !is_empty(id));
            if holds_one {
                self.paths.insert(touch.path.into());
                self.contents.extend(touch.contents);
            } else if has_one_gone && touch.is_new
                || touch.contents.iter().any(|id| self.suspect_contents.contains(id))
            {
                self.suspects.insert(touch.path);
                self.suspect_contents.extend(touch.contents.into_iter().filter(|id| !is_empty(id)));
            }
        }
    }
}

/// From the top of the working tree, without those in caches and in folders of installed code.
fn ignored_files(git: &git::Git) -> anyhow::Result<Vec<String>> {
    let list = |more: &[&str]| -> anyhow::Result<Vec<String>> {
        let query = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
        let listed = git.bytes(query.iter().chain(more))?;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(String::from).collect())
    };
    let mut ignored = list(&["--directory"])?;
    let is_made = |folder: &str| is_in_cache(folder) || folder.split('/').any(is_installed_folder);
    let folders = ignored.iter().filter(|path| path.ends_with('/') && !is_made(path));
    let folders: Vec<_> = folders.map(String::as_str).collect();
    let mut inside = Vec::new();
    for some in folders.chunks(FOLDERS_AT_ONCE) {
        inside.extend(list(&[&["--"], some].concat())?);
    }
    ignored.append(&mut inside);
    Ok(ignored)
}

/// An empty `.env` does not make every empty file a secret.
fn is_empty(id: &str) -> bool {
    let formats = [git::ObjectFormat::Sha1, git::ObjectFormat::Sha256];
    formats.iter().any(|format| hex::encode(format.blob_id(b"")) == id)
}
