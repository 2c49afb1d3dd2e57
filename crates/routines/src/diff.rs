//! Changes as text, for agents to read and for findings to cite.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use effects::generated::is_tool_metadata;
use similar::{ChangeTag, TextDiff};
use timeline::{Change, Texts, Tree};

const CONTEXT_LINES: usize = 3;
/// Past it, a file's diff is coarser but still right.
const TIME_FOR_A_FILE: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub struct Diff {
    /// For the record. It alone has the lines of lock files, which would drown the rest.
    pub patch: String,
    pub unified: String,
    /// With each line's number in the new file. A removed line has that of the line that follows
    /// it.
    pub numbered: String,
    pub added: String,
    /// The numbers of the changed lines, by file.
    pub lines: BTreeMap<String, BTreeSet<usize>>,
}

impl Diff {
    pub fn of(tree: &Tree, changes: &[Change]) -> Result<Self> {
        let mut diff = Self::default();
        for (change, texts) in changes.iter().zip(tree.texts(changes)?) {
            diff.add(change, texts);
        }
        Ok(diff)
    }

    pub fn add(&mut self, change: &Change, texts: Texts) {
        self.add_file(&change.path, [change.before.is_some(), change.after.is_some()], texts);
    }

    fn add_file(
        &mut self,
        path: &str,
        [existed, exists]: [bool; 2],
        Texts { before, after, .. }: Texts,
    ) {
        let lines = self.lines.entry(path.into()).or_default();
        let standing = if !existed {
            " (new)"
        } else if !exists {
            " (deleted)"
        } else {
            ""
        };
        let _ = writeln!(self.numbered, "\n=== {path}{standing}");
        let is_text = existed == before.is_some()
            && exists == after.is_some()
            && !effects::names::is_secret(Path::new(path));
        let [before, after] =
            [before, after].map(|text| text.filter(|_| is_text).unwrap_or_default());
        let diff = TextDiff::configure().timeout(TIME_FOR_A_FILE).diff_lines(&before, &after);
        let side = |is_there, mark| {
            if is_there { format!("{mark}/{path}") } else { "/dev/null".into() }
        };
        let patch = diff.unified_diff().header(&side(existed, 'a'), &side(exists, 'b')).to_string();
        self.patch += &patch;
        let heading_end = self.numbered.len();
        for hunk in diff.grouped_ops(CONTEXT_LINES) {
            for (operation, line) in
                hunk.iter().flat_map(|op| diff.iter_changes(op).map(move |line| (op, line)))
            {
                let index = if exists { line.new_index() } else { line.old_index() };
                let (number, text) =
                    (1 + index.unwrap_or(operation.new_range().start), line.value().trim_end());
                let _ = writeln!(self.numbered, "{number:>5} {}{text}", line.tag());
                if line.tag() != ChangeTag::Equal {
                    lines.insert(number);
                }
                if line.tag() == ChangeTag::Insert {
                    let _ = writeln!(self.added, "{text}");
                }
            }
            self.numbered.push('\n');
        }
        if is_tool_metadata(path) {
            lines.insert(1);
            self.numbered.truncate(heading_end);
            self.numbered += "    1 + (not shown: a tool keeps this file)\n";
            let _ = writeln!(self.unified, "Changed by a tool: {path}");
            return;
        }
        self.unified += &patch;
        if lines.is_empty() {
            lines.insert(1);
            self.numbered += "    1 + (no text to show: the file is binary, secret, huge or \
                              empty, or its mode changed)\n";
        }
    }
}

/// Whether a file has the same words as before, in whatever layout and order.
pub fn is_reformatted(texts: &Texts) -> bool {
    fn words(text: &str) -> Vec<&str> {
        let is_layout = |c: char| c.is_whitespace() || "\"',;()".contains(c);
        let symbols = text.matches(|c: char| !c.is_alphanumeric() && !is_layout(c));
        let names = text.split(|c: char| !c.is_alphanumeric()).filter(|name| !name.is_empty());
        let mut words: Vec<_> = names.chain(symbols).collect();
        words.sort_unstable();
        words
    }
    match (&texts.before, &texts.after) {
        (Some(before), Some(after)) => words(before) == words(after),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_is_named_but_not_shown() {
        let mut diff = Diff::default();
        let texts = Texts { before: Some("a 1\n".into()), after: Some("a 2\n".into()), loss: None };
        diff.add_file("web/package-lock.json", [true; 2], texts);
        for shown in [&diff.numbered, &diff.unified] {
            assert!(shown.contains("web/package-lock.json") && !shown.contains("a 2"), "{shown}");
        }
        assert!(diff.patch.contains("+a 2") && diff.added == "a 2\n");
    }

    #[test]
    fn the_lines_that_may_be_cited_are_those_shown_as_changed() {
        let mut diff = Diff::default();
        diff.add_file(
            "a",
            [true; 2],
            Texts {
                before: Some("1\n2\n3\n4\n".into()),
                after: Some("1\n3\n4\n5\n".into()),
                loss: None,
            },
        );
        diff.add_file(
            "gone",
            [true, false],
            Texts { before: Some("x\ny\n".into()), after: None, loss: None },
        );
        diff.add_file(
            "web/.env",
            [false, true],
            Texts { before: None, after: Some("A=1\nB=2\n".into()), loss: None },
        );
        let lines: Vec<Vec<_>> =
            diff.lines.values().map(|lines| lines.iter().copied().collect()).collect();
        assert_eq!(lines, [vec![2, 4], vec![1, 2], vec![1]]);
        assert!(
            diff.numbered.contains("    2 -2\n    2  3\n    3  4\n    4 +5\n"),
            "{}",
            diff.numbered
        );
    }
}
