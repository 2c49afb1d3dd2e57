//! From edits to what a report says of them: lines added and removed, hunks, and tests changed.

use std::fmt::Write;
use std::time::Duration;

use done::ChangedFile;
use similar::{ChangeTag, DiffTag, TextDiff};

use super::contents::Contents;
use super::edits::Edit;
use super::piece::Piece;
use super::secrets::Secrets;
use super::selection::Diffs;
use super::sources::Sources;
use super::threads::both;
use crate::model::{ChangeKind, Diff, FileChange, TestChange, TestChangeKind};

const CONTEXT_LINES: usize = 3;
/// Of one file's hunks, in bytes.
const LARGEST_HUNKS: usize = 200 << 10;
/// After this the comparison of one file settles for a longer diff.
const PATIENCE: Duration = Duration::from_millis(200);

/// Gives each piece its files and its tests' changes. No secret file is read.
pub fn add(sources: &Sources, pieces: &mut [Piece], secrets: &Secrets, diffs: Diffs) {
    let (earlier, later) = pieces.split_at_mut(pieces.len() / 2);
    both(|| add_to(sources, earlier, secrets, diffs), || add_to(sources, later, secrets, diffs));
}

fn add_to(sources: &Sources, pieces: &mut [Piece], secrets: &Secrets, diffs: Diffs) {
    let open = pieces.iter().flat_map(|piece| &piece.edits);
    let open = open.filter(|edit| !secrets.is_secret(&edit.path));
    let contents = Contents::read(sources, open.flat_map(Edit::sides));
    for Piece { work, edits, private_files, .. } in pieces {
        let mut changed = Vec::new();
        for edit in edits.iter() {
            let texts = if secrets.is_secret(&edit.path) {
                Err(Diff::Secret)
            } else {
                texts(edit, &contents)
            };
            if texts == Err(Diff::NoLongerKept) {
                work.undo.take_if(|_| !can_go_back(edit, &contents));
                sources.gap(
                    "Some versions of files are no longer kept, so their lines are not counted.",
                );
            }
            let mut file = file_change(edit, texts.as_deref(), diffs);
            file.is_private = private_files.contains(&edit.path);
            if secrets.is_suspect(&edit.path) {
                file.diff = Diff::Secret;
            }
            work.files.push(file);
            changed.extend(texts.into_iter().flatten().map(|[before, after]| ChangedFile {
                path: &edit.path,
                is_test: sources.config.is_test(&edit.path),
                before,
                after,
            }));
        }
        work.evidence.test_changes =
            done::test_changes(&changed).into_iter().map(test_change).collect();
    }
}

fn can_go_back(edit: &Edit, contents: &Contents) -> bool {
    let first = edit.steps.first().and_then(|step| step.before.as_ref());
    contents.text(first) != Err(Diff::NoLongerKept)
}

/// Before and after each step.
fn texts<'a>(edit: &Edit, contents: &'a Contents) -> Result<Vec<[&'a str; 2]>, Diff> {
    let steps = edit.steps.iter();
    steps
        .map(|step| Ok([contents.text(step.before.as_ref())?, contents.text(step.after.as_ref())?]))
        .collect()
}

fn file_change(edit: &Edit, texts: Result<&[[&str; 2]], &Diff>, diffs: Diffs) -> FileChange {
    let change = match (edit.is_new(), edit.is_deletion()) {
        (_, true) => ChangeKind::Deleted,
        (true, false) => ChangeKind::Added,
        (false, false) => ChangeKind::Modified,
    };
    let path = edit.path.clone();
    let mut file = FileChange {
        path,
        change,
        added: None,
        removed: None,
        is_private: false,
        diff: Diff::NotAskedFor,
    };
    let steps = match texts {
        Ok(steps) => steps,
        Err(instead) => return FileChange { diff: instead.clone(), ..file },
    };
    for [before, after] in steps {
        let [removed, added] = count_lines(before, after);
        *file.removed.get_or_insert(0) += removed;
        *file.added.get_or_insert(0) += added;
    }
    if diffs == Diffs::With {
        let all: String = steps.iter().map(|[before, after]| hunks(before, after)).collect();
        file.diff = if all.len() > LARGEST_HUNKS { Diff::TooLarge } else { Diff::Hunks(all) };
    }
    file
}

/// How many were removed, and how many added.
fn count_lines(before: &str, after: &str) -> [usize; 2] {
    let [before, after] = without_common_lines(before, after);
    if before.is_empty() || after.is_empty() {
        return [before.lines().count(), after.lines().count()];
    }
    let [before, after] = [before, after].map(lines);
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&before, &after);
    let changes = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    changes.fold([0, 0], |[removed, added], op| {
        [removed + op.old_range().len(), added + op.new_range().len()]
    })
}

/// Most edits are small, and comparing bytes is much quicker than splitting a file into lines.
fn without_common_lines<'a>(before: &'a str, after: &'a str) -> [&'a str; 2] {
    const BLOCK: usize = 64;
    fn same<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        pairs.take_while(|(one, other)| one == other).count() * BLOCK
    }
    let [old, new] = [before, after].map(str::as_bytes);
    let head = same(old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)));
    let start = old[..head].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let tail = same(old[start..].rchunks_exact(BLOCK).zip(new[start..].rchunks_exact(BLOCK)));
    let first_end = old[old.len() - tail..].iter().position(|&byte| byte == b'\n');
    let tail = first_end.map_or(0, |end| tail - end - 1);
    [&before[start..before.len() - tail], &after[start..after.len() - tail]]
}

/// As git has them: a lone `\r` ends none.
fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// A hunk may start in the middle of a key, so its lines come from the whole file, redacted.
fn hunks(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(lines);
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    let redacted = [before, after].map(text::redact_keeping_lines);
    let [old_shown, new_shown] = redacted.each_ref().map(|text| lines(text));
    let mut hunks = String::new();
    for ops in diff.grouped_ops(CONTEXT_LINES) {
        let _ = writeln!(hunks, "{}", similar::udiff::UnifiedHunkHeader::new(&ops));
        for change in ops.iter().flat_map(|op| diff.iter_changes(op)) {
            let old = change.old_index().and_then(|at| old_shown.get(at));
            let new = change.new_index().and_then(|at| new_shown.get(at));
            // A line that is a secret on one side is one on both.
            let line = old.into_iter().chain(new).min_by_key(|line| **line == change.value());
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let _ = writeln!(hunks, "{sign}{}", line.unwrap_or(&"").trim_end_matches('\n'));
        }
    }
    hunks
}

fn test_change(change: done::TestChange) -> TestChange {
    let kind = match change.kind {
        done::TestChangeKind::Added => TestChangeKind::Added,
        done::TestChangeKind::Changed => TestChangeKind::Changed,
        done::TestChangeKind::Skipped => TestChangeKind::Skipped,
        done::TestChangeKind::Removed => TestChangeKind::Removed,
    };
    TestChange { name: change.name, file: change.file, change: kind }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_counted_wherever_the_change_lies() {
        let numbered: Vec<_> = (0..60).map(|number| format!("línea {number}\n")).collect();
        let before = numbered.concat();
        for at in 0..numbered.len() {
            let mut changed = numbered.clone();
            changed[at] = "one\ntwo\n".into();
            assert_eq!(count_lines(&before, &changed.concat()), [1, 2], "{at}");
            changed.remove(at);
            assert_eq!(count_lines(&before, &changed.concat()), [1, 0], "{at}");
        }
        assert_eq!(count_lines("", &before), [0, 60]);
        assert_eq!(count_lines(&before, &before.repeat(2)), [0, 60]);
        assert_eq!(count_lines("a", "a\nb"), [1, 2]);
    }

    #[test]
    fn a_hunk_in_the_middle_of_a_key_shows_none_of_it() {
        let body: String = (0..20).map(|number| format!("MIIEvQ{number}\n")).collect();
        let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n");
        let before = format!("{key}{}old\n", "same\n".repeat(9));
        let after = before.replace("MIIEvQ10", "MIIEvQ99").replace("old", "new");
        let hunks = hunks(&before, &after);
        assert!(!hunks.contains("MIIE"), "{hunks}");
        assert!(hunks.starts_with("@@ -9,7 +9,7 @@\n [redacted]\n"), "{hunks}");
        assert!(hunks.ends_with(" same\n-old\n+new\n"), "{hunks}");
    }
}
