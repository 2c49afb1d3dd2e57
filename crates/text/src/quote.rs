//! Quoting for the shell.

use std::borrow::Cow;

/// `text` as one shell word that stays text.
pub fn quote(text: &str) -> Cow<'_, str> {
    // Quoting fails on a NUL alone, which no argument can hold.
    shlex::try_quote(text).unwrap_or_else(|_| quote(&text.replace('\0', "")).into_owned().into())
}
