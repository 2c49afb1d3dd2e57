//! The findings of linters, formatters and type checkers, read from the few shapes that they print.

use serde::{Deserialize, Serialize};

/// No more of one run are read.
pub const MAX_DIAGNOSTICS: usize = 20_000;
const LONGEST_LINE: usize = 5_000;
const MOST_WRAPPED_LINES: usize = 10;
/// How formatters name a file that they would change.
const UNFORMATTED: [&str; 4] = ["Would reformat: ", "would reformat ", "[warn] ", "Diff in "];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Relative to the project.
    pub file: String,
    /// `None` if it concerns the whole file.
    pub line: Option<usize>,
    pub message: String,
}

/// `locate` gives a printed path's place in the project, if there is such a file.
pub fn read_diagnostics(output: &str, locate: impl Fn(&str) -> Option<String>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut previous = "";
    let mut heading = None;
    let mut lines = output.lines();
    while let Some(text) = lines.next().map(str::trim) {
        if text.is_empty() || text.len() >= LONGEST_LINE {
            continue;
        }
        let at = |file: &str, line, message: &str| {
            let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
            Some(Diagnostic { file: locate(file)?, line, message })
        };
        let diagnostic = if let Some((file, line, _)) = text.strip_prefix("--> ").and_then(position)
        {
            // rustc and ruff: the message stands above its place.
            at(file, Some(line), previous)
        } else if let Some(rest) = UNFORMATTED.iter().find_map(|sign| text.strip_prefix(sign)) {
            let (file, line) =
                position(rest).map_or((rest, None), |(file, line, _)| (file, Some(line)));
            // A hunk starts some lines above what is wrong in diagnostic.
            at(file, line.map(|line| line + 3), "is not formatted")
        } else if let Some((line, message)) = heading.and(row(text)) {
            // ESLint and stylelint: rows under a file's name.
            heading.and_then(|file| at(file, Some(line), message))
        } else if let Some((file, line, message)) = position(text) {
            at(file.trim_start_matches("vet: "), Some(line), &unwrapped(message, lines.clone()))
        } else {
            heading = Some(text).filter(|text| text.contains('.') && locate(text).is_some());
            None
        };
        let is_aside = |diagnostic: &Diagnostic| {
            ["note:", "help:", "info:"].iter().any(|sign| diagnostic.message.starts_with(sign))
        };
        found.extend(
            diagnostic.filter(|diagnostic| !is_aside(diagnostic) && found.len() < MAX_DIAGNOSTICS),
        );
        previous = text;
    }
    found
}

/// mypy's `--pretty` breaks a message over unindented lines, up to the error's code in brackets.
fn unwrapped<'a>(start: &'a str, following: impl Iterator<Item = &'a str>) -> String {
    let ends_with_code = |line: &str| {
        let code = line.strip_suffix(']').and_then(|line| line.rsplit_once('['));
        code.is_some_and(|(_, code)| code.chars().all(|c| c.is_ascii_lowercase() || c == '-'))
    };
    if start.starts_with("error:") && !ends_with_code(start) {
        let is_wrapped = |line: &&str| !line.starts_with(' ') && position(line).is_none();
        let mut whole = start.to_owned();
        for line in following.take(MOST_WRAPPED_LINES).take_while(is_wrapped) {
            whole = format!("{whole} {line}");
            if ends_with_code(line) {
                return whole;
            }
        }
    }
    start.to_owned()
}

/// The line that `a.c:7:1: error`, `a.ts(7,1): error` or `--> a.rs:7:1` points to.
pub fn error_line(text: &str) -> Option<u32> {
    let place =
        text.trim_start().strip_prefix("--> ").or_else(|| Some(text.split_once(": error")?.0))?;
    position(place)?.1.try_into().ok()
}

/// Whether a line starts with a place in a source file, as `src/a.c:7:1: …` does.
pub fn points_into_source(text: &str) -> bool {
    let place = position(text.trim_start().trim_start_matches("--> "));
    place.is_some_and(|(file, ..)| !file.contains(' ') && effects::is_source(file))
}

/// `file:3:1: message`, `file:3 message` or `file(3,1): message`.
fn position(text: &str) -> Option<(&str, usize, &str)> {
    text.match_indices([':', '(']).find_map(|(at, _)| {
        let (line, rest) = number(&text[at + 1..])?;
        let rest =
            rest.strip_prefix([':', ',']).and_then(number).map_or(rest, |(_column, rest)| rest);
        Some((&text[..at], line, rest.trim_start_matches([':', ')', ' ', '-'])))
    })
}

/// `3:1  error  message`.
fn row(text: &str) -> Option<(usize, &str)> {
    let (line, rest) = number(text)?;
    Some((line, number(rest.strip_prefix(':')?)?.1))
}

fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse::<u32>().ok()? as usize, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_gives_its_line() {
        for text in ["a.c:7:1: error: no", "a.ts(7,1): error TS1: no", "  --> a.rs:7:1"] {
            assert_eq!(error_line(text), Some(7), "{text}");
        }
        assert_eq!(error_line("a.c:7:1: warning: unused"), None);
    }

    #[test]
    fn each_shape_gives_file_line_and_message() {
        for (output, line, message) in [
            ("my app/a.x:3:1: F401 `os` unused\nFound 1 error.", Some(3), "F401 `os` unused"),
            (
                "my app/a.x:3: error: bad type\nmy app/a.x:3: note: see the docs",
                Some(3),
                "error: bad type",
            ),
            (
                "my app/a.x:3: error: Returning Any from function declared to\nreturn \"bool\"  \
                 [no-any-return]\n        return a[b]\nFound 1 error",
                Some(3),
                "error: Returning Any from function declared to return \"bool\" [no-any-return]",
            ),
            ("my app/a.x:3: error: bad type\nFound 1 error", Some(3), "error: bad type"),
            ("my app/a.x(3,7): error TS2322: no", Some(3), "error TS2322: no"),
            ("my app/a.x:3:7 - error TS2322: no", Some(3), "error TS2322: no"),
            (
                "error: unused\n --> my app/a.x:3:9\n  |\nnote: here\n --> my app/a.x:1:1",
                Some(3),
                "error: unused",
            ),
            (
                "\nmy app/a.x\n  3:7  error  unused   no-unused-vars\n\n1 problem",
                Some(3),
                "error unused no-unused-vars",
            ),
            (
                "F401 [*] `os` imported but unused\n --> my app/a.x:3:8\n  |\n3 | import \
                 os\nhelp: Remove it",
                Some(3),
                "F401 [*] `os` imported but unused",
            ),
            (
                "my app/a.x:3:7 - error TS2322: no\n\n3 f(v);\nFound 2 errors in the same file, \
                 starting at: my app/a.x:3",
                Some(3),
                "error TS2322: no",
            ),
            ("12:30:01 started\nother.x:1: elsewhere\n[warn] my app/a.x", None, "is not formatted"),
        ] {
            let found =
                read_diagnostics(output, |file| (file == "my app/a.x").then(|| file.to_owned()));
            assert_eq!(
                found,
                [Diagnostic { file: "my app/a.x".into(), line, message: message.into() }],
                "{output}"
            );
        }
    }
}
