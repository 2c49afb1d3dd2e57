//! Whether what left its place went somewhere else: renamed and edited, joined to another file,
//! packed, or moved out of the tree.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use git::ObjectFormat;
use text::listed;

use crate::file::{File, Id, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::FileChange;
use crate::store;
use crate::table::Table;

/// How much is read of the files that changed, in all and of each.
const MAX_READ: u64 = 8 << 20;
pub const LARGEST_TEXT: u64 = 1 << 20;
const MAX_MENTIONS: usize = 20;
/// A shorter text may be in another file by chance.
const SHORTEST_QUOTE: usize = 16;
/// More files than this did not go because each was pasted somewhere.
const MAX_QUOTES: usize = 20;
const ARCHIVES: &str = "gz tgz bz2 xz zst zip tar 7z gpg age";

/// Unsaved work that is no longer at its path.
pub struct Vanished<'a> {
    /// Its place among the look's changes.
    pub at: usize,
    pub name: &'a Name,
    pub before: File,
    pub content_id: Id,
    /// The committed content that it was made from, if the file is still there.
    pub saved: Option<Vec<u8>>,
}

pub struct Destinations<'a> {
    place: &'a Location,
    /// The lines of the files that changed.
    lines: HashSet<Vec<u8>>,
    /// The words of the new files, by their stems. `None` if one of that stem was not read.
    namesakes: HashMap<&'a [u8], Option<HashSet<Vec<u8>>>>,
    /// The stems of the new archives.
    archives: HashSet<&'a [u8]>,
    /// Of the new files whose content is not known.
    unread_sizes: HashSet<u64>,
    /// The paths that the open calls mention, and that are there.
    mentioned: Vec<PathBuf>,
}

impl<'a> Destinations<'a> {
    pub fn of(place: &'a Location, table: &Table, changes: &'a [FileChange]) -> Self {
        let labels = table.calls.open.iter().map(|open| open.call.label.as_str());
        let mut found = Self {
            place,
            lines: HashSet::new(),
            namesakes: HashMap::new(),
            archives: HashSet::new(),
            unread_sizes: HashSet::new(),
            mentioned: labels.flat_map(|label| paths_in(place, label)).take(MAX_MENTIONS).collect(),
        };
        let mut bytes_read = 0;
        for change in changes {
            let Some(after) = change.after.filter(|after| after.size > 0) else { continue };
            let mut content = None;
            if after.size <= LARGEST_TEXT && bytes_read < MAX_READ {
                bytes_read += after.size;
                let read = store::read(&place.path(&change.name), after.kind, Default::default());
                content = read.ok().map(|(_, content)| content);
            }
            found.lines.extend(content.iter().flat_map(|content| lines(content)));
            if change.before.is_none() {
                found.add_new(&change.name, &after, content.as_deref());
            }
        }
        found
    }

    fn add_new(&mut self, name: &'a Name, file: &File, content: Option<&[u8]>) {
        let stem = stem(name.last_part());
        let ending = name.path().extension().and_then(|ending| ending.to_str());
        if ending.is_some_and(|ending| listed(ARCHIVES, ending)) {
            self.archives.insert(stem);
        }
        if !file.id.is_of_content() {
            self.unread_sizes.insert(file.size);
        }
        let known = self.namesakes.entry(stem).or_insert_with(|| Some(HashSet::new()));
        match (known.as_mut(), content) {
            (Some(known), Some(content)) => known.extend(words(content).map(<[u8]>::to_vec)),
            _ => *known = None,
        }
    }

    pub fn hold(&self, file: &Vanished) -> bool {
        let mut parts = file.name.bytes().split(|&byte| byte == b'/');
        let is_packed = parts.any(|part| self.archives.contains(stem(part)));
        if is_packed || self.unread_sizes.contains(&file.before.size) || self.is_moved_out(file) {
            return true;
        }
        if file.before.size > LARGEST_TEXT {
            return false;
        }
        let Some(content) = self.place.store.get(&file.before.id.to_string()) else { return false };
        match &file.saved {
            Some(committed) => {
                let saved: HashSet<_> = lines(committed).collect();
                let unsaved = lines(&content).filter(|line| !saved.contains(line));
                without_layout(&content) == without_layout(committed) || self.has_most_of(unsaved)
            }
            None => self.has_most_of(lines(&content)) || self.has_namesake(file.name, &content),
        }
    }

    fn has_most_of(&self, lines: impl Iterator<Item = Vec<u8>>) -> bool {
        let (found, missing): (Vec<_>, Vec<_>) = lines.partition(|line| self.lines.contains(line));
        let length = |lines: &[Vec<u8>]| lines.iter().map(Vec::len).sum::<usize>();
        length(&found) > 2 * length(&missing)
    }

    /// A new file of the same name is likely the same file, if it has half of its words.
    fn has_namesake(&self, name: &Name, content: &[u8]) -> bool {
        let Some(namesake) = self.namesakes.get(stem(name.last_part())) else { return false };
        let Some(known) = namesake else { return true };
        let words: HashSet<_> = words(content).collect();
        2 * words.iter().filter(|word| known.contains(**word)).count() >= words.len().max(1)
    }

    /// Whether a path that a call mentions is the file now, or holds it or one of its folders.
    fn is_moved_out(&self, file: &Vanished) -> bool {
        let parts: Vec<_> = file.name.path().iter().collect();
        let is_it = |path: &Path| {
            let is_as_large = path.metadata().is_ok_and(|found| found.len() == file.before.size);
            let id = || {
                store::read(path, file.before.kind, ObjectFormat::of_id(file.content_id.bytes()))
            };
            // Of a file that was never read, the size is all that is known.
            let is_alike = || {
                !file.content_id.is_of_content() || id().is_ok_and(|(id, _)| id == file.content_id)
            };
            is_as_large && path != self.place.path(file.name) && is_alike()
        };
        self.mentioned.iter().any(|place| {
            let below = |from: usize| {
                parts[from..].iter().fold(place.clone(), |path, part| path.join(part))
            };
            (0..=parts.len()).any(|from| is_it(&below(from)))
        })
    }
}

/// Leaves out each text that an earlier call put whole into other unsaved work.
pub fn drop_quoted(place: &Location, table: &Table, files: &mut Vec<Vanished>) {
    if files.is_empty() || files.len() > MAX_QUOTES {
        return;
    }
    let unsaved = unsaved_texts(place, table);
    let is_quoted = |file: &Vanished| {
        let copy = place.store.get(&file.before.id.to_string()).unwrap_or_default();
        let quote = str::from_utf8(&copy).unwrap_or_default().trim();
        quote.len() >= SHORTEST_QUOTE && unsaved.iter().any(|text| text.contains(quote))
    };
    files.retain(|file| file.before.size > LARGEST_TEXT || !is_quoted(file));
}

/// Of the edited and untracked files, as far as the budget goes.
fn unsaved_texts(place: &Location, table: &Table) -> Vec<String> {
    let mut texts = Vec::new();
    let mut bytes_read = 0;
    for (folder, known) in table.folders().filter(|(_, known)| !known.ignored) {
        for (entry, row) in known.rows() {
            let is_unsaved = matches!(row.file.standing, Standing::Edited | Standing::Untracked);
            if !is_unsaved || row.file.is_folder() || row.file.size > LARGEST_TEXT {
                continue;
            }
            // Opening a file costs about as much as reading this many bytes of it.
            bytes_read += row.file.size.max(16 << 10);
            if bytes_read > MAX_READ {
                return texts;
            }
            let path = place.path(&folder.join(entry));
            let read = store::read(&path, row.file.kind, Default::default());
            texts.extend(read.ok().and_then(|(_, content)| String::from_utf8(content).ok()));
        }
    }
    texts
}

/// Whether under a quarter of a text's words are left in `now`. Numbers and ids do not count, since
/// a program writes other ones each time.
pub fn is_other_text(earlier: &[u8], now: &[u8]) -> bool {
    if earlier.contains(&0) || now.contains(&0) {
        return false;
    }
    let is_word = |word: &&[u8]| !word.iter().any(u8::is_ascii_digit);
    let mut missing: HashSet<_> = words(earlier).filter(is_word).collect();
    let all = missing.len();
    all > 1
        && words(now).all(|word| {
            missing.remove(word);
            4 * missing.len() > 3 * all
        })
}

/// The words of a command that are the paths of something, also in the text of a script.
fn paths_in(place: &Location, command: &str) -> impl Iterator<Item = PathBuf> {
    let words = command.split(|letter: char| letter.is_whitespace() || "'\"=,;()".contains(letter));
    let quoted = ['\'', '"'].into_iter().flat_map(|quote| command.split(quote).skip(1).step_by(2));
    let path = |word: &str| match word.strip_prefix("~/").or(word.strip_prefix("$HOME/")) {
        Some(below) => Some(state::home()?.join(below)),
        None => Some(place.project.join(word)),
    };
    words
        .chain(quoted)
        .filter(|word| word.contains('/'))
        .filter_map(path)
        .filter(|path| path.exists())
}

/// `notes` of `notes.tar.gz`, and `.env` of `.env.local`.
fn stem(name: &[u8]) -> &[u8] {
    let end = name.iter().skip(1).position(|&byte| byte == b'.');
    end.map_or(name, |end| &name[..=end])
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn words(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split(|byte| !is_letter(byte)).filter(|word| !word.is_empty())
}

/// Only the letters and digits of each, so that it is known again when indented or in a patch.
fn lines(content: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let lines = content.split(|&byte| byte == b'\n');
    let letters = lines.map(|line| Vec::from_iter(line.iter().copied().filter(is_letter)));
    letters.filter(|line| !line.is_empty())
}

/// Without what a formatter adds and takes away.
fn without_layout(content: &[u8]) -> Vec<u8> {
    let is_layout = |byte: &u8| byte.is_ascii_whitespace() || b"'\",;".contains(byte);
    content.iter().copied().filter(|byte| !is_layout(byte)).collect()
}
