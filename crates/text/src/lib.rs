//! Small things done to text on its way in or out: reading a file, shortening, listing, redacting.

mod quote;
mod redact;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use sha1::{Digest, Sha1};

pub use crate::quote::quote;
pub use crate::redact::{MASK, redact, redact_keeping_lines};

/// How the mark that [`cut_mark`] makes ends.
pub const CUT_MARK_END: &str = " characters truncated] ...";
const LARGEST_FILE: u64 = 8 << 20;

/// A file that a person wrote, without its byte-order mark and with `\n` line ends. `None` if it is
/// not there. A clone can bring a symlink, so none is followed out of its repository, or to another
/// kind of file, as from `lessons.md` to `.env`.
pub fn read(path: &Path) -> Result<Option<String>> {
    if let Some(place) = forbidden_destination(path) {
        bail!("{} leads {place} through a symlink", path.display());
    }
    read_through_links(path)
}

/// As [`read`], wherever a symlink leads. It is for a file that is parsed and never passed on.
pub fn read_through_links(path: &Path) -> Result<Option<String>> {
    let Ok(found) = path.metadata() else {
        return Ok(None);
    };
    ensure!(found.is_file(), "{} is not a regular file", path.display());
    ensure!(
        found.len() <= LARGEST_FILE,
        "{} is over the limit of {} MB",
        path.display(),
        LARGEST_FILE >> 20
    );
    let bytes = fs_err::read(path)?;
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = line_at(&String::from_utf8_lossy(&bytes), error.valid_up_to());
        anyhow::anyhow!("{}:{line}: this is not UTF-8 text; save the file as UTF-8", path.display())
    })?;
    Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

/// Where a symlink on the path leads, in words, if that is somewhere it may not.
fn forbidden_destination(path: &Path) -> Option<&'static str> {
    let path = std::path::absolute(path).ok()?;
    let real = path.canonicalize().ok().filter(|real| *real != path)?;
    // The user's own dotfiles came with no clone, and may lead anywhere.
    let is_users = |top: &Path| {
        std::env::home_dir().is_some_and(|home| top == home || top == home.join(".claude"))
    };
    // Every repository on the way counts, since a linked folder may lead into another.
    let mut tops = path
        .ancestors()
        .skip(1)
        .filter(|top| top.join(".git").exists() && !is_users(top))
        .peekable();
    tops.peek()?;
    let leaves = |top: &Path| {
        let has_link = path.ancestors().take_while(|part| *part != top).any(Path::is_symlink);
        let is_inside =
            |top: std::path::PathBuf| real.starts_with(&top) && !real.starts_with(top.join(".git"));
        has_link && !top.canonicalize().is_ok_and(is_inside)
    };
    if tops.any(leaves) {
        return Some("out of the repository");
    }
    let has_same_ending = path.extension().is_some() && path.extension() == real.extension();
    (!has_same_ending && path.file_name() != real.file_name()).then_some("to another kind of file")
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub fn last_lines(text: &str, most: usize) -> &str {
    let text = text.trim_end();
    text.rmatch_indices('\n').nth(most - 1).map_or(text, |(at, _)| &text[at + 1..])
}

/// A short hash that is the same in every release.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha1::digest(content)[..8])
}

/// An id from outside as a safe file name: itself if it is plain, else its digest.
pub fn file_name(id: &str) -> Cow<'_, str> {
    let plain = (1..=100).contains(&id.len())
        && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    if plain { id.into() } else { digest(id).into() }
}

/// At most `most` characters, with `…` for the rest.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// At most `most` characters, without secrets.
pub fn redact_and_clip(text: &str, most: usize) -> String {
    // Cut generously first, so that the work is bounded and the last cut cannot halve a secret
    // out of recognition.
    clip(&redact(&clip(text, 2 * most)), most).into_owned()
}

/// One printable line of at most `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let words: Vec<_> = text.split_whitespace().take(most).collect();
    clip(&printable(&words.join(" ")), most).into_owned()
}

/// Control characters spelt out, so that text from an agent or a test cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// A file's name with its line breaks spelt out too, so that it cannot pass for a line of ours.
pub fn on_one_line(name: &str) -> String {
    printable(name).replace('\n', "\\n")
}

/// `a`, `a and b`, `a, b and 3 more`.
pub fn listing<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let mut names: Vec<_> = items.iter().take(most).map(|item| item.as_ref().to_owned()).collect();
    names.extend((items.len() > most).then(|| format!("{} more", items.len() - most)));
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

/// Whether `name` is among the space-separated `names`. Tables use this form because it stays
/// readable.
pub fn listed(names: &str, name: &str) -> bool {
    // Hooks ask this hundreds of times, mostly in vain, so only the places where the first byte
    // stands are looked at.
    let names = names.as_bytes();
    let name = name.as_bytes();
    let Some(&first) = name.first() else { return false };
    let is_edge = |at: Option<&u8>| at.is_none_or(u8::is_ascii_whitespace);
    let is_at = |at: usize| {
        is_edge(names[..at].last())
            && names[at..].starts_with(name)
            && is_edge(names.get(at + name.len()))
    };
    memchr::memchr_iter(first, names).any(is_at) && !name.iter().any(u8::is_ascii_whitespace)
}

/// A line that stands where `amount` characters of a program's output are missing.
pub fn cut_mark(amount: impl std::fmt::Display) -> String {
    format!("\n... [{amount}{CUT_MARK_END}\n")
}

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// With a full stop, unless it has its own ending.
pub fn sentence(words: impl std::fmt::Display) -> String {
    let words = words.to_string();
    if words.ends_with(['.', '?', '!']) { words } else { words + "." }
}

/// The candidate that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    // The first measure forgives a wrong ending, the second one slip in a short word.
    let near = |name: &&str| {
        strsim::jaro_winkler(&word, name) > 0.75 || strsim::osa_distance(&word, name) <= 1
    };
    candidates.into_iter().filter(near).min_by_key(|name| strsim::osa_distance(&word, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let saved = |bytes: &[u8]| {
            std::fs::write(folder.path().join("f"), bytes).unwrap();
            read(&folder.path().join("f"))
        };
        for bytes in [&b"a\nb"[..], b"\xEF\xBB\xBFa\r\nb"] {
            assert_eq!(saved(bytes).unwrap().unwrap(), "a\nb");
        }
        assert!(
            saved(b"a\ncaf\xE9")
                .unwrap_err()
                .to_string()
                .ends_with("f:2: this is not UTF-8 text; save the file as UTF-8")
        );
    }

    #[test]
    fn a_symlink_is_followed_only_within_its_repository() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for file in
            ["app/.git/config", "app/own.md", "app/.env", "other/.git/config", "other/private"]
        {
            std::fs::create_dir_all(path(file).parent().unwrap()).unwrap();
            std::fs::write(path(file), "text").unwrap();
        }
        let links = [
            ("app/in.md", "own.md"),
            ("app/lessons.md", ".env"),
            ("app/notes", ".env"),
            ("app/twice.md", "lessons.md"),
            ("app/out", "../other/private"),
            ("app/folder", "../other"),
            ("app/git", ".git/config"),
            ("alias", "app"),
        ];
        for (link, target) in links {
            std::os::unix::fs::symlink(target, path(link)).unwrap();
        }
        for file in ["app/in.md", "alias/own.md", "alias/in.md", "alias/.env"] {
            assert_eq!(read(&path(file)).unwrap().unwrap(), "text");
        }
        for file in ["app/out", "app/folder/private", "app/git", "alias/out"] {
            assert!(read(&path(file)).unwrap_err().to_string().contains("leads out"), "{file}");
        }
        for file in ["app/lessons.md", "app/notes", "alias/twice.md"] {
            assert!(read(&path(file)).unwrap_err().to_string().contains("another kind"), "{file}");
        }
    }

    #[test]
    fn text_is_shortened_and_made_safe() {
        assert_eq!(one_line("测试\n  \x1b[2Jwiped", 12), "测试 \\u{1b}[2J…");
        assert_eq!(listing(&["a", "b", "c", "d"], 2), "a, b and 2 more");
        assert_eq!(file_name("../x").len(), 16);
    }
}
