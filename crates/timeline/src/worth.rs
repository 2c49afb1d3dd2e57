//! How much a file matters, which decides what is entered, what is copied first, and what is a
//! loss.

use std::path::Path;

use effects::names;
use text::listed;

use crate::file::Standing;
use crate::name::Name;

const DATABASES: &str = "db sqlite sqlite3 duckdb rdb aof mdb";
/// What SQLite and DuckDB append to a database's name. It is not whole without these.
pub(crate) const JOURNALS: [&str; 4] = ["-wal", "-journal", "-shm", ".wal"];

/// The most precious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    /// An edit of a tracked file, a secret or a database.
    Precious,
    Untracked,
    Ignored,
    /// It looks like something that can be made again. It is copied when there is time to spare,
    /// and its loss draws no word.
    Replaceable,
    /// A cache, a log or a swap file that git ignores. It is neither copied nor recorded.
    Nothing,
}

impl Worth {
    pub fn of(name: &Name, standing: Standing) -> Self {
        let path = name.path();
        let last_part = names::file_name(path);
        match standing {
            Standing::Edited => Self::Precious,
            Standing::Committed => Self::Replaceable,
            _ if database_of(name) != *name => Self::Precious,
            Standing::Ignored if names::is_junk(last_part) => Self::Nothing,
            _ if names::is_junk(last_part) => Self::Replaceable,
            _ if names::is_secret(path) || is_database(name) => Self::Precious,
            _ if names::is_handmade(path) => Self::Untracked,
            Standing::Ignored if looks_built(path) => Self::Replaceable,
            Standing::Ignored => Self::Ignored,
            _ if path.ancestors().skip(1).any(names::is_output_folder) => Self::Replaceable,
            Standing::Untracked | Standing::Unknown => Self::Untracked,
        }
    }

    /// Whether a person would miss the file.
    pub fn would_be_missed(name: &Name, standing: Standing) -> bool {
        Self::of(name, standing) < Self::Replaceable && database_of(name) == *name
    }
}

/// For an ignored file: by its own ending, or by a folder that builds write to.
fn looks_built(path: &Path) -> bool {
    const WEIGHTS: &str = "safetensors pt pth ckpt gguf onnx h5 npz pkl";
    let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
    let in_build_folder = || names::any_part(path, names::is_plainly_output);
    names::is_output(names::file_name(path)) || in_build_folder() && !listed(WEIGHTS, ending)
}

pub(crate) fn is_database(name: &Name) -> bool {
    let ending = name.path().extension().and_then(|ending| ending.to_str());
    ending.is_some_and(|ending| listed(DATABASES, ending))
}

/// The database whose journal this is, or else the name itself.
pub(crate) fn database_of(name: &Name) -> Name {
    let stem = JOURNALS.iter().find_map(|ending| name.bytes().strip_suffix(ending.as_bytes()));
    let database = stem.map(Name::new).filter(is_database);
    database.unwrap_or_else(|| name.clone())
}

/// Whether a tool can fill the folder again, so that it need not be entered.
pub(crate) fn is_rebuildable(folder: &Path, standing: Standing) -> bool {
    effects::is_rebuildable(folder, standing == Standing::Ignored)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ignored(path: &str) -> Worth {
        Worth::of(&Name::new(path), Standing::Ignored)
    }

    #[test]
    fn an_ignored_file_is_judged_by_what_it_is() {
        assert_eq!(ignored(".env"), Worth::Precious);
        assert_eq!(ignored("build/dev.sqlite"), Worth::Precious);
        assert_eq!(ignored("output/final.safetensors"), Worth::Ignored);
        assert_eq!(ignored("build/model.ckpt"), Worth::Ignored);
        assert_eq!(ignored("public/uploads/cat.jpg"), Worth::Ignored);
        assert_eq!(ignored("dist/app.js"), Worth::Replaceable);
        assert_eq!(ignored("debug.log"), Worth::Nothing);
    }

    #[test]
    fn a_journal_is_kept_with_its_database_but_is_no_loss() {
        let journal = Name::new("data/app.db-wal");
        assert_eq!(database_of(&journal), Name::new("data/app.db"));
        assert_eq!(Worth::of(&journal, Standing::Ignored), Worth::Precious);
        assert!(!Worth::would_be_missed(&journal, Standing::Ignored));
        assert!(Worth::would_be_missed(&Name::new("my-journal"), Standing::Untracked));
    }
}
