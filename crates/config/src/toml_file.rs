//! TOML that people write, with mistakes reported by file and line.

use std::fmt;
use std::path::Path;

use serde::de::DeserializeOwned;

/// Serde's words for what it wanted, and a person's.
const PLAIN_WORDS: [(&str, &str); 9] = [
    (
        "map, expected a sequence",
        "one table, expected a list; write its heading in [[double brackets]]",
    ),
    ("expected a sequence", "expected a list in [brackets]"),
    ("expected usize", "expected a whole number without quotes"),
    ("expected u32", "expected a whole number without quotes"),
    ("expected u64", "expected a whole number without quotes"),
    ("expected f64", "expected a number without quotes"),
    ("expected a boolean", "expected true or false without quotes"),
    ("expected a string", "expected text in quotes"),
    ("missing field", "missing key"),
];
/// What a web page, a word processor or an input method puts in place of TOML's punctuation.
const LOOK_ALIKES: &str = "\u{a0}\u{3000}\u{200b}“”‘’＝，［］【】＃＂";

/// A mistake in a file that a person can fix; `tenter` exits 2 on it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

impl FileError {
    pub fn new(path: &Path, line: usize, message: impl fmt::Display) -> Self {
        Self(format!("{}:{line}: {message}", path.display()))
    }
}

/// The text of a file, or `None` if it is not there.
pub fn source(path: &Path) -> Result<Option<String>, FileError> {
    checked(text::read(path), path)
}

/// What was read from `path`, if it can be TOML.
pub(crate) fn checked(
    read: anyhow::Result<Option<String>>,
    path: &Path,
) -> Result<Option<String>, FileError> {
    let source = read.map_err(|error| FileError(format!("{error:#}")))?;
    match source
        .as_deref()
        .and_then(|text| text.lines().next())
        .is_some_and(|line| line.contains('\r'))
    {
        true => Err(FileError::new(
            path,
            1,
            "its lines end in CR alone; save the file with LF or CRLF line ends",
        )),
        false => Ok(source),
    }
}

/// `path` names the text in errors. Keys and choices in another letter case, or with `-` for `_`,
/// are understood.
pub fn parse<T: DeserializeOwned>(source: &str, path: &Path) -> Result<T, FileError> {
    let mut source = source.to_owned();
    loop {
        let error = match toml::from_str(&source) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };
        let span = error.span().unwrap_or_default();
        let line = text::line_at(&source, span.start);
        let mut message = error.message().trim_end().to_owned();
        if let Some((unknown, known)) = unknown_name(error.message()) {
            let plain = |name: &str| name.to_ascii_lowercase().replace('-', "_");
            let meant =
                known.iter().find(|&&name| name != unknown && plain(name) == plain(unknown));
            if let Some((meant, at)) =
                meant.zip(source.get(span.clone()).and_then(|there| there.find(unknown)))
            {
                source.replace_range(span.start + at..span.start + at + unknown.len(), meant);
                continue;
            }
            let what = if message.starts_with("unknown field") { "key" } else { "value" };
            message = match text::closest(unknown, known.iter().copied()) {
                Some(near) => format!("unknown {what} `{unknown}`; did you mean `{near}`?"),
                None if what == "key" && is_top_level::<T>(unknown) => {
                    format!(
                        "`{unknown}` is no key of this section; move it above the first `[…]` line"
                    )
                }
                None => {
                    format!("unknown {what} `{unknown}`; expected one of: {}", known.join(", "))
                }
            };
        } else if toml::de::DeTable::parse(&source).is_err() {
            message = bad_syntax(source.lines().nth(line - 1).unwrap_or_default(), &message);
        }
        let message = PLAIN_WORDS
            .iter()
            .fold(message, |message, (theirs, ours)| message.replace(theirs, ours));
        return Err(FileError::new(path, line, message));
    }
}

/// A line added at the end of a file falls into its last section.
fn is_top_level<T: DeserializeOwned>(key: &str) -> bool {
    let error = toml::from_str::<T>("'?' = 0").err();
    error.is_some_and(|error| {
        unknown_name(error.message()).is_some_and(|(_, known)| known.contains(&key))
    })
}

fn bad_syntax(line: &str, complaint: &str) -> String {
    let advice =
        |odd: char| format!("; if `{odd}` (U+{:04X}) stands for ASCII, retype it", u32::from(odd));
    let advice = line.chars().find(|&c| LOOK_ALIKES.contains(c)).map(advice).unwrap_or_default();
    format!("`{}` is not valid TOML: {complaint}{advice}", text::one_line(line, 60))
}

/// Takes apart serde's "unknown field `a`, expected one of `b`, `c`".
fn unknown_name(message: &str) -> Option<(&str, Vec<&str>)> {
    let mut names = message.strip_prefix("unknown ")?.split('`').skip(1).step_by(2);
    Some((names.next()?, names.collect()))
}
