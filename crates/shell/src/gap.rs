//! Values that are not known until the command runs.
//!
//! A gap travels inside ordinary strings as one private-use character, so that it survives being
//! joined, stored in a variable, written to a file or parsed again by `eval`.

use std::path::PathBuf;

const FIRST: u32 = 0x10_0000;
/// In UTF-8, only characters from `FIRST` up begin with this byte.
const LEAD_BYTE: u8 = 0xF4;

/// A piece of a word whose value is not known yet.
#[derive(Debug, Clone)]
pub struct Gap {
    /// How it was written, for messages.
    pub source: String,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// What the command with this id prints, or one line of it. For `find -exec`, what it finds.
    Output(usize),
    /// What a file holds.
    File(PathBuf),
    /// A variable that is not set here, or that may hold a secret.
    Variable(String),
    /// A count, date or process id, which holds no `/`.
    Number,
    OneOf(Vec<String>),
    /// The name of a pipe that carries this text: `<(command)`.
    Stream(String),
    /// The paths that match a glob that was not expanded, because it is remote, recursive or too
    /// wide.
    Pattern(String),
    /// More words than [`BRACE_WORDS`](crate::limits::BRACE_WORDS).
    TooMany,
    Unknown,
}

pub fn is_gap(c: char) -> bool {
    c as u32 >= FIRST
}

/// Whether `text` is free of gaps.
pub fn is_known(text: &str) -> bool {
    !text.as_bytes().contains(&LEAD_BYTE)
}

pub(crate) fn index(c: char) -> Option<usize> {
    (c as u32).checked_sub(FIRST).map(|index| index as usize)
}

pub(crate) fn indices(text: &str) -> impl Iterator<Item = usize> {
    (if is_known(text) { "" } else { text }).chars().filter_map(index)
}

pub(crate) fn symbol(index: usize) -> Option<char> {
    char::from_u32(FIRST.checked_add(u32::try_from(index).ok()?)?)
}
