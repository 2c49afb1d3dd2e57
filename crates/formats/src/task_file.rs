//! The text of a task file: `key: value` lines between two `---`, then Markdown.
//!
//! What we write is valid YAML. What we read is looser, so that a shell command can be typed as it
//! is.

use std::borrow::Cow;
use std::ops::Range;

pub const FOLDER: &str = ".claude/tasks";
pub const LESSONS: &str = ".claude/lessons.md";
/// Lets git merge lessons that two branches appended.
pub const ATTRIBUTES: &str = ".claude/.gitattributes";
/// The keys that only `tenter task` and people may set.
pub const PROTECTED_KEYS: [&str; 6] = ["status", "red", "proof", "override", "issue", "own_issue"];
/// What a person's answer to a parked task is signed with, in place of a name.
pub const ANSWER: &str = "answer";

/// What follows the signature, if `note` (`TIME UTC, SIGNATURE: TEXT`) is a person's answer.
pub fn answer_in(note: &str) -> Option<&str> {
    let (signed, said) = note.split_once(": ")?;
    let (_, signature) = signed.split_once(" UTC, ")?;
    (signature == ANSWER).then_some(said)
}

/// Whether a relative path is a record of the board, and so no part of the work that the board is
/// about.
pub fn is_bookkeeping(path: &str) -> bool {
    let Some(at) = path.rfind(".claude/").filter(|&at| at == 0 || path[..at].ends_with('/')) else {
        return false;
    };
    let path = &path[at..];
    path == LESSONS
        || path == ATTRIBUTES
        || path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'))
}

#[derive(Debug)]
pub struct TaskFile<'a> {
    text: &'a str,
    pub fields: Vec<Field<'a>>,
    /// Where the closing `---` starts.
    fields_end: usize,
    pub body: &'a str,
}

#[derive(Debug)]
pub struct Field<'a> {
    pub key: &'a str,
    pub line: usize,
    /// All that follows the colon, further lines included.
    written: &'a str,
    span: Range<usize>,
}

/// A line, from 1, and what is wrong there.
pub type Mistake = (usize, String);

impl<'a> TaskFile<'a> {
    /// `text` has `\n` line ends.
    pub fn parse(text: &'a str) -> Result<Self, Mistake> {
        let (mut fields, mut opened, mut end) = (Vec::<Field>::new(), None, 0);
        for (whole, number) in text.split_inclusive('\n').zip(1..) {
            let (start, line) = (end, whole.trim());
            end += whole.len();
            let mistake = |message: &str| Err((number, message.to_owned()));
            let continues = whole.starts_with([' ', '\t']) || line.starts_with("- ");
            match (line, fields.last_mut()) {
                ("", _) => {}
                _ if line.starts_with("<<<<<<<") => return mistake("resolve this merge conflict"),
                (_, Some(field)) if continues && field.takes_more() => {
                    (field.written, field.span.end) =
                        (&text[field.span.end - field.written.len()..end], end);
                }
                ("---", _) if opened.is_none() => opened = Some(number),
                ("---", _) => {
                    return Ok(Self { text, fields, fields_end: start, body: &text[end..] });
                }
                _ if opened.is_none() => {
                    return mistake("a task file starts with `---`, then `key: value` lines");
                }
                _ if line.starts_with('#') => {}
                _ => {
                    let Some((key, written)) = whole.split_once([':', '：']) else {
                        return mistake("expected `key: value`, or the `---` that ends them");
                    };
                    let key = key.trim();
                    if fields.iter().any(|earlier| earlier.is(key)) {
                        return mistake(&format!("`{key}` is given twice"));
                    }
                    fields.push(Field { key, line: number, written, span: start..end });
                }
            }
        }
        Err(opened.map_or((1, "the file is empty".into()), |line| {
            (line, "no second `---` closes this one".into())
        }))
    }

    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.is(key))
    }

    /// The text with one field set to `written`, or removed if that is empty. All else stays as it
    /// was typed.
    pub fn with(&self, key: &str, written: &str) -> String {
        let span =
            self.field(key).map_or(self.fields_end..self.fields_end, |field| field.span.clone());
        let line = if written.is_empty() { String::new() } else { format!("{key}: {written}\n") };
        [&self.text[..span.start], &line, &self.text[span.end..]].concat()
    }
}

impl Field<'_> {
    pub fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// The value as typed, or without the quotes that enclose all of it, or the lines under a `|`
    /// or `>`.
    pub fn text(&self) -> Cow<'_, str> {
        let (first, rest) = self.lines();
        let indent = rest.len() - rest.trim_start_matches([' ', '\t']).len();
        let lines = rest.lines().map(|line| line.strip_prefix(&rest[..indent]).unwrap_or(line));
        match first {
            "|" | "|-" => lines.collect::<Vec<_>>().join("\n").into(),
            "" | ">" | ">-" => lines.collect::<Vec<_>>().join(" ").into(),
            _ => unquoted(first),
        }
    }

    /// `a, b`, `[a, b]` or one `- a` a line.
    pub fn list(&self) -> Vec<String> {
        let written = self.written.trim();
        if let Some(Ok(items)) = written.starts_with("[\"").then(|| serde_json::from_str(written)) {
            return items;
        }
        let items: Vec<_> =
            match written.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
                None if written.starts_with("- ") => {
                    written.lines().map(|l| l.trim().trim_start_matches('-')).collect()
                }
                inner => inner.unwrap_or(written).split([',', '，', '\n']).collect(),
            };
        items
            .iter()
            .map(|item| unquoted(item.trim()).into_owned())
            .filter(|item| !item.is_empty())
            .collect()
    }

    fn lines(&self) -> (&str, &str) {
        let (first, rest) = self.written.split_once('\n').unwrap_or((self.written, ""));
        (first.trim(), rest.trim_start_matches('\n'))
    }

    fn takes_more(&self) -> bool {
        matches!(self.lines().0, "" | "|" | "|-" | ">" | ">-")
    }
}

fn unquoted(value: &str) -> Cow<'_, str> {
    let single = value.strip_prefix('\'').and_then(|inner| inner.strip_suffix('\''));
    match single.filter(|inner| !inner.replace("''", "").contains('\'')) {
        Some(inner) => inner.replace("''", "'").into(),
        None if value.starts_with('"') => {
            serde_json::from_str(value).map_or(value.into(), Cow::Owned)
        }
        None => value.into(),
    }
}

/// `value` as it is written after a colon: bare, unless YAML would then read it as something else.
pub fn quoted(value: &str) -> String {
    let starts_plainly = value.starts_with(|c: char| c.is_alphanumeric() || "./_$(".contains(c));
    let bare = starts_plainly && !value.ends_with([' ', ':']) && !value.contains(char::is_control);
    match bare && !value.contains(": ") && !value.contains(" #") {
        true => value.to_owned(),
        false => serde_json::Value::from(value).to_string(),
    }
}

/// Like `quoted`, for a list. An empty one is no text.
pub fn listed(items: &[String]) -> String {
    match items.iter().all(|item| quoted(item) == *item && !item.contains([',', '，'])) {
        true => items.join(", "),
        false => serde_json::Value::from(items).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_field<T>(written: &str, read: impl FnOnce(&Field) -> T) -> T {
        let text = format!("---\nkey: {written}\nnext: 1\n---\n");
        read(TaskFile::parse(&text).unwrap().field("KEY").unwrap())
    }

    #[test]
    fn any_command_comes_back_as_it_was_written() {
        for command in [
            "cargo test",
            "grep 'a: b' f # c",
            "\"a b\"",
            "'x'",
            "a\n---\nstatus: done",
            "[ -f 文 ]",
            "|",
        ] {
            assert_eq!(with_field(&quoted(command), |field| field.text().into_owned()), command);
            let items = [command.to_owned(), "*.{a,b}".to_owned()];
            assert_eq!(with_field(&listed(&items), |field| field.list()), items);
        }
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        for (typed, meant) in [
            ("grep \"a: b\" f # c", "grep \"a: b\" f # c"),
            ("\"a\" && \"b\"", "\"a\" && \"b\""),
            ("'a' && 'b'", "'a' && 'b'"),
            ("'it''s'", "it's"),
            ("|\n  if a; then\n\n    b\n  fi", "if a; then\n\n  b\nfi"),
        ] {
            assert_eq!(with_field(typed, |field| field.text().into_owned()), meant);
        }
        for typed in ["a, b", "[a,'b']", "a，b", "\n  - a\n  - \"b\"", "\n- a\n- b"] {
            assert_eq!(with_field(typed, |field| field.list()), ["a", "b"], "{typed}");
        }
    }

    #[test]
    fn setting_a_field_leaves_the_rest_as_typed() {
        let file = TaskFile::parse("\n---\n# mine\n Status :open\n---\nbody").unwrap();
        assert_eq!(file.with("proof", "1"), "\n---\n# mine\n Status :open\nproof: 1\n---\nbody");
        assert_eq!(
            TaskFile::parse("---\nAfter:\n  - a\nb: 1\n---\n").unwrap().with("after", ""),
            "---\nb: 1\n---\n"
        );
    }

    #[test]
    fn mistakes_have_a_line() {
        let line = |text| TaskFile::parse(text).unwrap_err().0;
        assert_eq!(
            ["# Title", "---\na: 1\nA: 2\n---", "\n---\na: 1", "---\n<<<<<<< HEAD\n"].map(line),
            [1, 3, 2, 2]
        );
    }

    #[test]
    fn the_boards_files_are_known_in_any_project_of_a_repository() {
        assert!([".claude/tasks/a.md", "api/.claude/lessons.md"].into_iter().all(is_bookkeeping));
        assert!(
            ![".claude/tenter.toml", "x.claude/tasks/a.md", ".claude/tasks.md"]
                .into_iter()
                .any(is_bookkeeping)
        );
    }
}
