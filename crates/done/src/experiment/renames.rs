//! The old tests, changed no more than it takes to call the new code.

use std::collections::HashSet;

use anyhow::Result;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::failures::Failed;
use super::lines::{Hunk, is_import, patched};
use super::sides::Role;
use super::split::{Mix, Split};
use crate::diff::words;

/// `failures` are those of the old tests on the new code.
pub fn old_tests_with_new_names(split: &Split, failures: &[Failed]) -> Result<Mix> {
    let lost = split.lost_words();
    let touched = split.touched_words();
    let lacking: HashSet<_> = failures.iter().flat_map(Failed::lacking).collect();
    let names: HashSet<_> = touched.intersection(&lacking).chain(&lost).copied().collect();
    let mut mix = split.old_tests_on_new_code()?;
    for side in split.tests.iter().filter(|side| side.file.existed) {
        let file = side.file;
        if matches!(side.role, Role::Data | Role::Runner) {
            continue;
        }
        if file.exists {
            let tests = patched(&file.before, &file.after, |hunk| adapted(hunk, &names, &lost));
            mix.set(&file.path, Some(side.with_tests(&file.after, &tests)));
        } else if words(&side.before).any(|word| lacking.contains(word) && names.contains(word)) {
            mix.set(&file.path, None);
        }
    }
    Ok(mix)
}

fn adapted(hunk: &Hunk, names: &HashSet<&str>, lost: &HashSet<&str>) -> String {
    let (old, new) = (hunk.removed.concat(), hunk.added.concat());
    let is_of_imports = hunk.removed.iter().chain(&hunk.added).all(|line| is_import(line));
    if !words(&old).any(|word| names.contains(word)) && !is_of_imports {
        return old;
    }
    let renamed = with_renames(&old, &new, lost);
    let is_settled = renamed != old && !words(&renamed).any(|word| lost.contains(word));
    if is_settled && !is_of_imports { renamed } else { new }
}

/// `old`, with each lost word that `new` has one other word for.
fn with_renames(old: &str, new: &str, lost: &HashSet<&str>) -> String {
    let (old, new) = (tokens(old), tokens(new));
    let mut text = String::new();
    for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
        match (op.tag(), &old[op.old_range()], &new[op.new_range()]) {
            (DiffTag::Replace, [was], [now]) if lost.contains(was) => text += now,
            (_, was, _) => text.extend(was.iter().copied()),
        }
    }
    text
}

/// Words, and the single characters between them.
fn tokens(text: &str) -> Vec<&str> {
    let is_sign = |c: char| !c.is_alphanumeric() && c != '_';
    let pieces = text.split_inclusive(is_sign).flat_map(|piece| {
        let (word, sign) = piece.split_at(piece.trim_end_matches(is_sign).len());
        [word, sign]
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_is_taken_and_a_new_value_on_the_same_line_is_not() {
        let lost = HashSet::from(["fare"]);
        let renamed = with_renames("eq(fare(135), 750)\n", "eq(price(135), 500)\n", &lost);
        assert_eq!(renamed, "eq(price(135), 750)\n");
    }
}
