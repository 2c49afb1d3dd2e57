//! The patches with which GPT models edit files, in Codex and in Copilot CLI:
//!
//! ```text
//! *** Begin Patch
//! *** Update File: src/main.py
//! @@ def main():
//! -    print("one")
//! +    print("two")
//! *** Delete File: notes.txt
//! *** End Patch
//! ```
//!
//! A patch that fails half-way has changed the files before that point, so a mistake in one does
//! not keep the rest from being read.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use agent::{Action, Call, Edit, NewText, Other, Purpose, Replacement, Request, Tool};

/// The tool, which Codex also puts on the PATH of its agent's commands.
pub const TOOL: &str = "apply_patch";
/// How many pairs of lines are compared to place one file's hunks. Past that its text is unknown.
const MOST_COMPARISONS: usize = 20_000_000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Patch<'a> {
    pub files: Vec<PatchedFile<'a>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PatchedFile<'a> {
    /// Absolute, or relative to the call's folder. A `~` in it is a name like any other.
    pub path: &'a str,
    pub change: FileChange<'a>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum FileChange<'a> {
    /// These lines replace any file that is there.
    Add(Vec<&'a str>),
    Delete,
    Update {
        moves_to: Option<&'a str>,
        hunks: Vec<Hunk<'a>>,
    },
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Hunk<'a> {
    /// A line that comes somewhere before it.
    after: Option<&'a str>,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    ends_file: bool,
}

impl<'a> Patch<'a> {
    /// Text that is no patch has no files.
    pub fn read(text: &'a str) -> Self {
        let mut files: Vec<PatchedFile> = Vec::new();
        let lines = text.lines().skip_while(|line| line.trim() != "*** Begin Patch");
        for line in lines {
            let change = files.last_mut().map(|file| &mut file.change);
            // Elsewhere a header may be indented, but in an update such a line is context.
            let is_in_update = matches!(change, Some(FileChange::Update { .. }));
            let marker = if is_in_update { line.trim_end() } else { line.trim() };
            if let Some(file) = PatchedFile::begun_by(marker) {
                files.push(file);
            } else if let Some(change) = change {
                change.extend(line);
            }
        }
        Self { files }
    }

    /// The calls that a patch stands for before it is applied in `cwd`, each edit with all that
    /// its file will hold. They share `id`, since they happen, and are undone, as one.
    pub fn calls_ahead(&self, name: &str, id: &str, cwd: &Path) -> Vec<Call> {
        // `None` for a file that an earlier part of the patch leaves unknown.
        let mut patched = HashMap::<PathBuf, Option<String>>::new();
        self.calls(name, id, |file| {
            let path = cwd.join(file.path);
            let after = match &file.change {
                FileChange::Add(lines) => Some(joined(lines)),
                FileChange::Delete => None,
                FileChange::Update { hunks, .. } => {
                    let on_disk = || text::read_through_links(&path).ok().flatten();
                    patched.remove(&path).unwrap_or_else(on_disk).and_then(|old| apply(hunks, &old))
                }
            };
            patched.insert(cwd.join(file.destination()), after.clone());
            let fill = |new| vec![Replacement { old: String::new(), new, everywhere: false }];
            after.map(fill).map_or(NewText::Unknown, NewText::Replacements)
        })
    }

    /// The same calls once the patch has been tried, each edit with its hunks as they were written.
    pub fn calls_made(&self, name: &str, id: &str) -> Vec<Call> {
        self.calls(name, id, |file| match &file.change {
            FileChange::Update { hunks, .. } => {
                NewText::Replacements(hunks.iter().map(Hunk::replacement).collect())
            }
            FileChange::Add(_) | FileChange::Delete => NewText::Unknown,
        })
    }

    /// `updated` is shown every file in turn, and says what an update does to its text.
    fn calls(
        &self,
        name: &str,
        id: &str,
        mut updated: impl FnMut(&PatchedFile) -> NewText,
    ) -> Vec<Call> {
        let mut calls = Vec::new();
        for file in &self.files {
            let mut hasher = DefaultHasher::new();
            file.hash(&mut hasher);
            let digest = hasher.finish();
            let tools = file.tools(updated(file)).into_iter();
            calls.extend(tools.map(|tool| Call {
                id: id.into(),
                name: name.into(),
                tool,
                digest,
                beside: Vec::new(),
            }));
        }
        calls
    }
}

impl<'a> PatchedFile<'a> {
    fn begun_by(marker: &'a str) -> Option<Self> {
        let (verb, path) = marker.strip_prefix("*** ")?.split_once(" File: ")?;
        let change = match verb {
            "Add" => FileChange::Add(Vec::new()),
            "Delete" => FileChange::Delete,
            "Update" => FileChange::Update { moves_to: None, hunks: Vec::new() },
            _ => return None,
        };
        Some(Self { path, change })
    }

    /// Where its text ends up.
    pub fn destination(&self) -> &'a str {
        match self.change {
            FileChange::Update { moves_to: Some(to), .. } => to,
            _ => self.path,
        }
    }

    fn tools(&self, updated: NewText) -> Vec<Tool> {
        let path = literal(self.path);
        let destination = literal(self.destination());
        let edit = |new_text| Tool::Edit(Edit { path: destination.as_str().into(), new_text });
        let request = |action| {
            Tool::Other(Other {
                purpose: Purpose::Unknown,
                command: None,
                file: Some(path.as_str().into()),
                pattern: None,
                request: Some(Request { addresses: Vec::new(), host: None, action }),
            })
        };
        match &self.change {
            FileChange::Add(lines) => vec![edit(NewText::Whole(joined(lines)))],
            FileChange::Delete => vec![request(Action::Delete(vec![path.clone()]))],
            FileChange::Update { .. } if destination == path => vec![edit(updated)],
            FileChange::Update { .. } => {
                let moved = Action::Move { from: path.clone(), to: destination.clone() };
                vec![request(moved), edit(updated)]
            }
        }
    }
}

impl<'a> FileChange<'a> {
    fn extend(&mut self, line: &'a str) {
        match self {
            Self::Add(lines) => lines.extend(line.strip_prefix('+')),
            Self::Delete => {}
            Self::Update { moves_to, hunks } => {
                if let Some(to) = line.trim_end().strip_prefix("*** Move to: ") {
                    *moves_to = Some(to);
                } else if let Some(after) = line.trim_end().strip_prefix("@@") {
                    hunks.push(Hunk { after: after.strip_prefix(' '), ..Hunk::default() });
                } else if let Some(hunk) = hunks.last_mut() {
                    hunk.extend(line);
                } else if line.starts_with([' ', '+', '-']) {
                    hunks.push_mut(Hunk::default()).extend(line);
                }
            }
        }
    }
}

impl<'a> Hunk<'a> {
    fn extend(&mut self, line: &'a str) {
        if let Some(added) = line.strip_prefix('+') {
            self.new.push(added);
        } else if let Some(removed) = line.strip_prefix('-') {
            self.old.push(removed);
        } else if line.is_empty() || line.starts_with(' ') {
            let kept = line.get(1..).unwrap_or_default();
            self.old.push(kept);
            self.new.push(kept);
        } else if line.trim_end() == "*** End of File" {
            self.ends_file = true;
        }
    }

    fn replacement(&self) -> Replacement {
        Replacement { old: joined(&self.old), new: joined(&self.new), everywhere: false }
    }
}

/// Keeps a judge from taking a leading `~` for the home folder.
fn literal(path: &str) -> String {
    if path.starts_with('~') { format!("./{path}") } else { path.to_owned() }
}

fn joined(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// `None` if a hunk has no place in `before`.
fn apply(hunks: &[Hunk], before: &str) -> Option<String> {
    let mut finder = Finder { lines: before.lines().collect(), comparisons: 0 };
    let mut after = Vec::new();
    let mut appended = Vec::new();
    let mut copied = 0;
    let mut from = 0;
    for hunk in hunks {
        if let Some(line) = hunk.after {
            from = finder.find(&[line], from, false)? + 1;
        }
        // With no context the lines go to the end, whatever follows the `@@`.
        if hunk.old.is_empty() {
            appended.extend(&hunk.new);
            continue;
        }
        let mut old = hunk.old.as_slice();
        let mut new = hunk.new.as_slice();
        let mut found = finder.find(old, from, hunk.ends_file);
        // A last blank line may only set the hunk apart from what follows.
        if found.is_none() {
            old = old.strip_suffix(&[""])?;
            new = new.strip_suffix(&[""]).unwrap_or(new);
            found = finder.find(old, from, hunk.ends_file);
        }
        let at = found?;
        after.extend(&finder.lines[copied..at]);
        after.extend(new);
        from = at + old.len();
        copied = from;
    }
    after.extend(&finder.lines[copied..]);
    after.append(&mut appended);
    Some(joined(&after))
}

struct Finder<'a> {
    lines: Vec<&'a str>,
    comparisons: usize,
}

impl Finder<'_> {
    /// An exact match anywhere beats an earlier one that differs in its blanks.
    fn find(&mut self, wanted: &[&str], from: usize, ends_file: bool) -> Option<usize> {
        let last = self.lines.len().checked_sub(wanted.len())?;
        let first = if ends_file { last.max(from) } else { from };
        let views: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
        for view in views {
            for at in first..=last {
                let pairs = self.lines[at..].iter().zip(wanted);
                let alike = pairs.take_while(|(line, other)| view(line) == view(other)).count();
                self.comparisons += alike + 1;
                if self.comparisons > MOST_COMPARISONS {
                    return None;
                }
                if alike == wanted.len() {
                    return Some(at);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ahead(body: &str, file: &str) -> Vec<Call> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("f"), file).unwrap();
        let text = format!("*** Begin Patch\n{body}\n*** End Patch\n");
        Patch::read(&text).calls_ahead(TOOL, "id", folder.path())
    }

    fn text_after(body: &str, file: &str) -> Option<String> {
        let Tool::Edit(edit) = ahead(body, file).pop().unwrap().tool else { panic!("{body}") };
        edit.new_text.applied_to(file)
    }

    /// Each result is what Codex's own `apply_patch` left.
    #[test]
    fn an_update_is_placed_as_the_client_places_it() {
        for (hunks, after) in [
            ("@@\n-b\n+B", "a\n  b\nc\nB\n"),
            ("@@\n b\n-c\n+B", "a\nb\nB\nb\n"),
            ("@@ a\n+B", "a\n  b\nc\nb\nB\n"),
            ("@@\n c\n-b\n+B\n", "a\n  b\nc\nB\n"),
            ("-a\n+A\n@@ c\n-b\n*** End of File", "A\n  b\nc\n"),
            ("@@\n-a\n+B\n*** Update File: f\n@@\n-B\n+C", "C\n  b\nc\nb\n"),
        ] {
            let text = text_after(&format!("*** Update File: f\n{hunks}"), "a\n  b\nc\nb\n");
            assert_eq!(text.as_deref(), Some(after), "{hunks}");
        }
    }

    #[test]
    fn a_hunk_without_a_place_is_not_taken_for_no_change() {
        assert_eq!(text_after("*** Update File: f\n@@\n-z\n+B", "a\n"), None);
        assert_eq!(text_after("*** Update File: missing\n@@\n+B", "a\n"), None);
    }

    #[test]
    fn a_hunk_that_nearly_fits_everywhere_is_given_up_on() {
        let body = format!("*** Update File: f\n@@\n{}-z", " a\n".repeat(100_000));
        assert_eq!(text_after(&body, &("a\n".repeat(200_000) + "z\n")), None);
    }

    #[test]
    fn each_file_is_a_call_and_a_move_is_also_an_edit() {
        let body = "*** Add File: ~/new file\n+x\n*** Delete File: old\n\
            *** Update File: f\n*** Move to: g\n@@\n-a\n+b";
        let calls = ahead(body, "a\n");
        let told = calls.iter().map(|call| match &call.tool {
            Tool::Edit(edit) => format!("{:?} {:?}", edit.path, edit.new_text.applied_to("")),
            Tool::Other(other) => format!("{:?}", other.request.as_ref().unwrap().action),
            other => panic!("{other:?}"),
        });
        let expected = [
            r#""./~/new file" Some("x\n")"#,
            r#"Delete(["old"])"#,
            r#"Move { from: "f", to: "g" }"#,
            r#""g" Some("b\n")"#,
        ];
        assert_eq!(told.collect::<Vec<_>>(), expected);
        assert!(calls.iter().all(|call| call.id == "id"));
    }

    #[test]
    fn a_header_may_be_padded_except_where_it_is_context() {
        let paths = |text| Vec::from_iter(Patch::read(text).files.iter().map(|file| file.path));
        let padded = "<<'EOF'\r\n *** Begin Patch\r\n  *** Add File: g  \r\n+x\r\n\
            \t*** Delete File: f\r\n*** End Patch\r\nEOF";
        assert_eq!(paths(padded), ["g", "f"]);
        assert_eq!(paths("*** Begin Patch\n*** Update File: f\n-a\n *** Delete File: g"), ["f"]);
        assert_eq!(paths("*** Begin Patch\n*** Add File: f\n+*** Delete File: g"), ["f"]);
        assert_eq!(paths("*** Delete File: g"), [""; 0]);
    }

    #[test]
    fn once_tried_an_update_is_its_hunks() {
        let patch = Patch::read("*** Begin Patch\n*** Update File: f\n@@\n a\n-b\n+c\n");
        let Tool::Edit(edit) = patch.calls_made(TOOL, "").remove(0).tool else { panic!() };
        let NewText::Replacements(hunks) = edit.new_text else { panic!() };
        assert_eq!((&*hunks[0].old, &*hunks[0].new), ("a\nb\n", "a\nc\n"));
    }
}
