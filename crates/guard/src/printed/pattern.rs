//! The regular expressions of `grep`, `sed` and `awk`, in the syntax of our own.

use regex::bytes::{Regex, RegexBuilder};

const LARGEST_COMPILED: usize = 1 << 20;
/// Each is replaced by something that matches at least as much.
const LOOKAROUNDS: [(&str, &str); 3] = [("(?<=", "(?:"), ("(?=", "(?:"), ("\\K", "")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Fixed,
    Basic,
    Extended,
}

pub fn translate(pattern: &str, syntax: Syntax) -> String {
    if syntax == Syntax::Fixed {
        return regex::escape(pattern);
    }
    let pattern =
        LOOKAROUNDS.iter().fold(pattern.to_owned(), |text, (from, to)| text.replace(from, to));
    let is_swapped = |letter: char| syntax == Syntax::Basic && "(){}|+?".contains(letter);
    let mut translated = String::new();
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next() {
                Some(quoted) if is_swapped(quoted) => translated.push(quoted),
                Some('<' | '>') => translated.push_str("\\b"),
                quoted => translated.extend(['\\', quoted.unwrap_or('\\')]),
            },
            _ if is_swapped(letter) => translated.extend(['\\', letter]),
            _ => translated.push(letter),
        }
    }
    translated
}

/// `None` if the pattern is not known yet, or uses what we cannot read.
pub fn compile(translated: &str, ignores_case: bool) -> Option<Regex> {
    if !shell::is_known(translated) {
        return None;
    }
    let mut builder = RegexBuilder::new(translated);
    builder.unicode(false).case_insensitive(ignores_case).size_limit(LARGEST_COMPILED).build().ok()
}

/// The text up to the first `delimiter` that no backslash quotes, and what follows that.
pub fn delimited(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        if letter == delimiter {
            return Some((&text[..at], &text[at + letter.len_utf8()..]));
        }
        if letter == '\\' {
            letters.next();
        }
    }
    None
}
