//! What a copy does not get: secrets, and the way to any database of the person's.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use config::test_code::{is_code, is_test_file};
use effects::{generated, names};
use text::listed;

const FIXTURE_FOLDERS: &str =
    "fixtures fixture __fixtures__ testdata test_data test-data examples example samples resources";
const DATABASE_ENDINGS: &str = "sqlite sqlite3 db db3 duckdb rdb mdb";
const DUMP_ENDINGS: &str = "sql dump bak tfstate tfvars";
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";
/// A folder with one of these is a database server's.
const SERVER_FILES: &str = "PG_VERSION ibdata1 WiredTiger";
/// Most of these only hold settings, and some hold a token too.
const TOOL_SETTINGS: &str = ".npmrc .yarnrc.yml .envrc";
/// Of a file that is searched for secrets.
const SEARCHED_BYTES: u64 = 64 << 10;

/// A variable with one of these words in its name leads to a database or an account.
const VARIABLE_WORDS: &str = "DATABASE DATASOURCE DB DSN POSTGRES MYSQL MONGO MONGODB REDIS AWS \
    AZURE CREDENTIALS SECRET PASSWORD CONNECTIONSTRINGS";
const VARIABLES: &str = "PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGSERVICE PGSERVICEFILE \
    PGPASSFILE PGDATA KUBECONFIG SSH_AUTH_SOCK DOCKER_HOST";

/// For a file that git sees. `path` is from `root`, the top of the real tree.
pub fn is_withheld(root: &Path, path: &Path) -> bool {
    let name = names::file_name(path);
    if listed(TOOL_SETTINGS, name) {
        return holds_secret(&start_of(&root.join(path)));
    }
    if !names::is_secret(path) && !is_database(name) {
        return false;
    }
    if names::any_part(path, |folder| listed(FIXTURE_FOLDERS, folder)) {
        return false;
    }
    let is_for_tests = is_test_file(&path.to_string_lossy()) || name.contains(".test");
    // A key among the tests is made up. Variables there may well be real.
    !is_for_tests || name.contains(".env") && holds_secret(&start_of(&root.join(path)))
}

/// For a file that git ignores. That is where people keep their secrets, under any name.
pub fn is_private(root: &Path, path: &Path) -> bool {
    let name = names::file_name(path);
    if names::is_secret(path) || is_database(name) || listed(DUMP_ENDINGS, ending(name)) {
        return true;
    }
    // Generated code and lock files are full of words like `token`.
    let is_settings =
        names::is_handmade(path) || name.contains("settings") || name.contains("secret");
    if is_code(name) && !is_settings || generated::is_tool_metadata(&path.to_string_lossy()) {
        return false;
    }
    let start = start_of(&root.join(path));
    start.starts_with(SQLITE_HEADER) || !start.contains(&0) && holds_secret(&start)
}

pub fn is_database_folder(folder: &Path) -> bool {
    SERVER_FILES.split(' ').any(|name| folder.join(name).exists())
}

pub fn is_private_variable(name: &str, value: &str) -> bool {
    shell::is_secret_name(name)
        || listed(VARIABLES, name)
        || name.to_ascii_uppercase().split('_').any(|word| listed(VARIABLE_WORDS, word))
        || value.starts_with("sqlite:")
        || holds_secret(value.as_bytes())
}

/// With its `-wal` or `-journal`.
fn is_database(name: &str) -> bool {
    listed(DATABASE_ENDINGS, ending(name).split('-').next().unwrap_or_default())
}

fn ending(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn holds_secret(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    let mut words = text.split(|c: char| c.is_whitespace() || "\"'=".contains(c));
    words.any(runners::is_database_url) || text::redact(&text) != text
}

/// Empty if it cannot be read, and then it cannot be copied either.
fn start_of(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if file.is_file() {
        let _ = File::open(file).and_then(|file| file.take(SEARCHED_BYTES).read_to_end(&mut start));
    }
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_told_by_name_or_by_value() {
        for (name, value) in [
            ("STRIPE_API_KEY", "x"),
            ("DB_HOST", "localhost"),
            ("PGHOST", "localhost"),
            ("STORE", "postgresql+asyncpg://localhost/app"),
            ("STORE", "sqlite:////home/me/app.db"),
            ("INDEX", "https://me:hunter2@example.com/simple"),
        ] {
            assert!(is_private_variable(name, value), "{name}={value}");
        }
        for (name, value) in [("PWD", "/a"), ("GOSUMDB", "off"), ("INDEX", "https://example.com")] {
            assert!(!is_private_variable(name, value), "{name}={value}");
        }
    }
}
