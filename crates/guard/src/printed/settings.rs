//! Which values in a secret file are the secrets.

use std::ops::Range;
use std::path::Path;

use effects::names::file_name;
use shell::is_secret_name;
use text::listed;

use super::lines::{Extent, Line, Lines};

/// The last word in the name of a setting that holds no secret.
const PLAIN_ENDINGS: &str = "PORT HOST HOSTNAME ENV ENVIRONMENT DEBUG LEVEL MODE REGION TIMEOUT \
    TTL EXPIRY EXPIRATION EXPIRES ENABLED PROVIDER DRIVER NAME USER USERNAME EMAIL DOMAIN PATH \
    FILE DIR VERSION TYPE OUTPUT FORMAT TZ LOCALE MODEL BUCKET SERVER CLUSTER CONTEXT NAMESPACE \
    KIND APIVERSION ACCOUNT ID ALGORITHM SIZE LIMIT";
/// Any of these words in a name makes its value a secret.
const SECRET_WORDS: &str = "KEY KEYS SECRET SECRETS TOKEN TOKENS PASS PASSWORD PW CREDENTIAL \
    CREDENTIALS AUTH AUTHTOKEN SALT PEPPER DSN PRIVATE WEBHOOK COOKIE PIN SEED MNEMONIC";
const TYPICAL_SECRETS: &str = "API_KEY SECRET_KEY AUTH_TOKEN DB_PASSWORD POSTGRES_PASSWORD \
    MYSQL_ROOT_PASSWORD AWS_SECRET_ACCESS_KEY DATABASE_URL";
/// A word of letters and digits that is this long was made by a machine.
const RANDOM_LENGTH: usize = 16;

/// `text` is empty if the file could not be read.
pub fn in_file(path: &Path, text: &str) -> Lines {
    if text.is_empty() {
        return Lines::opaque();
    }
    let mark = |line: &str| match secret_in(line, holds_settings(path)) {
        Some(value) => Line::with_secret(line, value),
        None => Line::plain(line),
    };
    let lines = Lines { lines: text.lines().map(mark).collect(), extent: Extent::Whole };
    // In a file that is there for its secrets, finding none may only mean that we misread it.
    if lines.reveals() || holds_settings(path) { lines } else { Lines::opaque() }
}

/// A secret file on another machine.
pub fn file_elsewhere(path: &Path) -> Lines {
    if holds_settings(path) {
        Lines { extent: Extent::Settings, ..typical_environment() }
    } else {
        Lines::opaque()
    }
}

/// An environment that is known to hold these secrets.
pub fn environment_of<'a>(names: impl IntoIterator<Item = &'a str>) -> Lines {
    Lines { lines: names.into_iter().map(Line::variable).collect(), extent: Extent::Environment }
}

/// That of a container or a hosted application.
pub fn typical_environment() -> Lines {
    environment_of(TYPICAL_SECRETS.split_whitespace())
}

/// Whether a search for `word` would find a secret in text of which only examples are known.
pub fn may_name_secret(word: &str, extent: Extent) -> bool {
    match extent {
        Extent::Environment => {
            is_secret_name(word) || listed("KEY PASS CREDENTIAL", &word.to_ascii_uppercase())
        }
        Extent::Settings => !is_plain_name(word),
        Extent::Whole | Extent::Part | Extent::Opaque => false,
    }
}

pub fn is_plain_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    listed(PLAIN_ENDINGS, name.rsplit(['_', '-', '.']).next().unwrap_or_default())
}

/// Such a file holds ordinary settings beside its secrets. Any other is there for its secrets.
fn holds_settings(path: &Path) -> bool {
    file_name(path).split('.').any(|word| listed("env envrc vars npmrc", word))
}

fn secret_in(line: &str, holds_settings: bool) -> Option<Range<usize>> {
    let content = line.trim();
    let is_comment = content.starts_with(['#', ';']);
    let Some((name, value)) = assignment(content.trim_start_matches(['#', ';', '-', ' '])) else {
        let is_heading =
            content.starts_with('[') && content.ends_with(']') && !content.contains('"');
        let is_frame = content.starts_with("-----") && content.ends_with("-----");
        let is_empty = !content.contains(char::is_alphanumeric);
        return (!(is_comment || is_heading || is_frame || is_empty)).then_some(0..line.len());
    };
    let start = line.rfind(value)?;
    is_secret(name, value, holds_settings).then_some(start..start + value.len())
}

/// The name and the value in `export A="b"`, `a = b`, `a: b` or `"a": "b",`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("export ").unwrap_or(line).trim_start_matches('"');
    let end = line.find(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter))?;
    let (name, rest) = line.split_at(end);
    let rest = rest.trim_start_matches(['"', ' ']);
    let after_colon =
        || rest.strip_prefix(':').filter(|rest| rest.is_empty() || rest.starts_with([' ', '"']));
    let value = rest.strip_prefix('=').or_else(after_colon)?.trim();
    let value = if value.starts_with(['"', '\'']) { value } else { value.split(" #").next()? };
    (!name.is_empty()).then_some((name, value.trim_matches(['"', '\'', ',', ' '])))
}

fn is_secret(name: &str, value: &str, holds_settings: bool) -> bool {
    let is_reference = value.starts_with("${") && value.ends_with('}') && !value.contains(':');
    let is_switch = listed("true false yes no on off null 0 1", &value.to_ascii_lowercase());
    if !value.contains(char::is_alphanumeric) || is_reference || is_switch {
        return false;
    }
    if is_secret_name(name) || carries_password(value) {
        return true;
    }
    let name = name.to_ascii_uppercase();
    let has_word = |words| name.split(['_', '-', '.']).any(|word| listed(words, word));
    if is_plain_name(&name) || has_word("PUBLIC PUBLISHABLE") {
        return false;
    }
    !holds_settings || has_word(SECRET_WORDS) || looks_random(value)
}

/// As a URL or a connection string may.
fn carries_password(value: &str) -> bool {
    let login = value.split_once("://").and_then(|(_, rest)| rest.split_once('@'));
    let value = value.to_ascii_lowercase();
    login.is_some_and(|(login, _)| login.contains(':'))
        || ["password=", "pwd=", "token=", "key=", "secret="]
            .iter()
            .any(|sign| value.contains(sign))
}

fn looks_random(value: &str) -> bool {
    let is_random = |word: &str| {
        word.len() >= RANDOM_LENGTH
            && (word.contains(|letter: char| letter.is_ascii_digit())
                || word.matches(char::is_uppercase).count() > 3)
    };
    value.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_random)
}
