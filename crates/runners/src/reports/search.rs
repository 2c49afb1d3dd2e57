//! Where report files lie. No search walks a whole tree: each knows the folders worth a look.

use std::path::{Path, PathBuf};

use text::listed;

use crate::runner::Place;

/// A search gives up after so many folders.
const MOST_FOLDERS: usize = 20_000;
/// How far below the top a module may lie.
const MODULE_DEPTH: usize = 7;
/// They hold what a build made or fetched, and no module.
const NO_MODULES: &str = "bin build dist node_modules obj out target vendor venv";
/// They hold the packages of a source set such as `src/main`.
const SOURCE_ROOTS: &str = "groovy java kotlin res resources scala";
/// A folder with one of these in its name may hold reports, and so may any folder in it.
const REPORT_WORDS: &[&str] = &["report", "result", "junit", "nextest"];
/// A project may put a report, or a folder of reports, into one of these.
const OUTPUT_FOLDERS: &str = "artifacts build coverage logs out output target tmp var";

#[derive(Default)]
pub struct Search {
    pub files: Vec<PathBuf>,
    folders: usize,
}

impl Search {
    pub fn look(&mut self, place: Place, top: &Path) {
        match place {
            Place::Nowhere => {}
            Place::Anywhere => self.usual_folders(top, 3),
            Place::Modules(folders) => self.modules(top, folders, MODULE_DEPTH),
            Place::Top(folder) => {
                let found = top.ancestors().map(|top| top.join(folder)).find(|path| path.is_dir());
                found.iter().for_each(|folder| self.all_under(folder, usize::MAX));
            }
        }
    }

    pub fn gave_up(&self) -> bool {
        self.folders > MOST_FOLDERS
    }

    fn modules(&mut self, module: &Path, homes: &[&str], depth: usize) {
        for folder in self.list(module).0 {
            let name = name_of(&folder);
            for home in homes.iter().filter(|home| home.split('/').next() == Some(name)) {
                self.all_under(&module.join(home), 2);
            }
            let is_source =
                listed(SOURCE_ROOTS, name) && module.parent().map(name_of) == Some("src");
            let is_apart = name.starts_with('.') || listed(NO_MODULES, name) || is_source;
            // A repository within this one has runs of its own.
            if depth > 0 && !is_apart && !folder.join(".git").is_dir() {
                self.modules(&folder, homes, depth - 1);
            }
        }
    }

    fn usual_folders(&mut self, top: &Path, depth: usize) {
        let (folders, files) = self.list(top);
        self.files.extend(files);
        for folder in folders {
            let name = name_of(&folder).trim_start_matches('.').to_ascii_lowercase();
            if REPORT_WORDS.iter().any(|word| name.contains(word)) {
                self.all_under(&folder, 1);
            } else if depth > 0 && listed(OUTPUT_FOLDERS, &name) {
                self.usual_folders(&folder, depth - 1);
            }
        }
    }

    fn all_under(&mut self, top: &Path, depth: usize) {
        let (folders, files) = self.list(top);
        self.files.extend(files);
        // Bazel keeps there the reports of attempts that were repeated.
        let deeper =
            folders.iter().filter(|folder| depth > 0 && name_of(folder) != "test_attempts");
        deeper.for_each(|folder| self.all_under(folder, depth - 1));
    }

    /// The folders and the possible reports in a folder. Links to folders are not followed.
    fn list(&mut self, folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
        self.folders += 1;
        let mut folders = Vec::new();
        let mut files = Vec::new();
        if self.gave_up() {
            return (folders, files);
        }
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if is_report(entry.file_name().as_ref()) {
                files.push(entry.path());
            }
        }
        (folders, files)
    }
}

pub fn is_report(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "xml" || extension == "trx")
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
