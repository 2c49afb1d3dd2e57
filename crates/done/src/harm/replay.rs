//! What a check does to some files, shown by running it on their earlier versions in a copy.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use config::Check;
use process::Ending;
use shell::Command;
use text::listed;
use timeline::{Name, Snapshot, Tree};

use crate::scratch::folder::{Scratch, is_small_file};

/// These would change the dependencies that the copy shares with the real tree.
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun pip pip3 uv poetry pipenv pdm bundle composer";
const INSTALLING: &str = "install i ci sync add update";

pub struct Replay<'a> {
    scratch: Scratch<'a>,
    check: &'a Check,
    files: Vec<String>,
    deadline: Instant,
    /// Otherwise the tree is too large, and the copy has only those files and their surroundings.
    pub is_whole: bool,
}

impl<'a> Replay<'a> {
    /// `files` stood for `{files}`, and `earlier` is what the files of interest held. `None` if a
    /// copy cannot be made, or would not contain the check.
    pub fn prepare(
        tree: &'a Tree,
        check: &'a Check,
        files: &[String],
        [before, after]: [&Snapshot; 2],
        earlier: &[(&Name, &[u8])],
        time: Duration,
    ) -> Option<Self> {
        let scratch = Scratch::of(tree).ok()?;
        // Most checks do without, and one that does not will show nothing.
        let _ = scratch.borrow_repository();
        let is_whole = scratch.lay_out(before, after).is_ok();
        let cwd = tree.project.join(&check.cwd).canonicalize().ok()?;
        let scripts = files_named_by(check, &cwd);
        let real = tree.root.to_string_lossy();
        let names_real =
            |script: &PathBuf| fs::read_to_string(script).is_ok_and(|text| text.contains(&*real));
        if scripts.iter().filter(|script| !is_installed(script)).any(names_real) {
            return None;
        }

        let within = |path: &PathBuf| Some(path.strip_prefix(&tree.root).ok()?.to_owned());
        let mut paths: Vec<_> = earlier.iter().map(|(name, _)| name.path().to_owned()).collect();
        paths.extend(scripts.iter().filter(|script| !is_installed(script)).filter_map(within));
        paths.extend(within(&cwd.join("any")));
        scratch.add_surroundings(&paths).ok()?;
        for (name, content) in earlier {
            let path = scratch.root.join(name.path());
            // A shared folder of dependencies leads back to the real tree.
            if !path
                .ancestors()
                .find_map(|above| above.canonicalize().ok())?
                .starts_with(&scratch.root)
            {
                return None;
            }
            fs::create_dir_all(path.parent()?).ok()?;
            fs::write(path, content).ok()?;
        }
        if scratch.commands_of(check)?.iter().any(installs) {
            return None;
        }
        let mut files = files.to_vec();
        files.retain(|file| scratch.project.join(file).exists());
        Some(Self { scratch, check, files, deadline: Instant::now() + time, is_whole })
    }

    pub fn run(&self) -> Ending {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        self.scratch.launch(self.check).run(&self.files, time_left).ending
    }

    /// `None` if the file is gone.
    pub fn content(&self, name: &Name) -> Option<Vec<u8>> {
        fs::read(self.scratch.root.join(name.path())).ok()
    }
}

/// The scripts and configs that the check's commands spell out.
fn files_named_by(check: &Check, cwd: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for command in shell::read(&check.run, cwd).commands {
        let values = command.words.iter().filter_map(|word| word.rsplit('=').next());
        files.extend(values.filter_map(|value| command.cwd.join(value).canonicalize().ok()));
    }
    files.retain(|file| is_small_file(file));
    files
}

/// A program in a virtual environment names the real tree, but only to find its interpreter.
fn is_installed(path: &Path) -> bool {
    effects::generated::dependency_folders().any(|folder| path.iter().any(|part| part == folder))
}

fn installs(command: &Command) -> bool {
    listed(PACKAGE_MANAGERS, command.program())
        && command.args().iter().take(2).any(|word| listed(INSTALLING, word))
}
