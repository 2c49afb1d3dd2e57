//! Whether a change only adds to the tests. Such a change buys nothing, and needs no experiment.

use std::collections::HashSet;

use text::listed;

use super::lines::{is_assertion, is_idle, is_import};
use super::sides::Role;
use super::split::{Split, TestSide};
use crate::code::Unit;
use crate::diff::words;

/// Ways for one test or file to reach the others.
const REACHING: [&str; 8] =
    ["exit(", "Exit(", "exitCode", "exit!", "at_exit", "TestMain", "func init(", "autouse"];
const DIVERTING: &str = "return continue break next try begin catch except rescue pass skip";
const GROUPING: &str = "class describe context suite mod module end";

/// From harmless to suspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Growth {
    /// New tests, and new assertions or rows in old ones.
    Tests,
    /// Also imports, and new files of tests with whatever they hold.
    Files,
    /// Also new helpers beside old tests.
    Helpers,
    /// An old test may do less, or something else.
    Altered,
}

impl Split<'_> {
    pub fn growth(&self) -> Growth {
        self.tests.iter().map(TestSide::growth).max().unwrap_or(Growth::Tests)
    }

    pub fn growth_but_for(&self, role: Role) -> Growth {
        let others = self.tests.iter().filter(|side| side.role != role);
        others.map(TestSide::growth).max().unwrap_or(Growth::Tests)
    }
}

impl TestSide<'_> {
    pub fn growth(&self) -> Growth {
        growth_of(self)
    }
}

fn growth_of(side: &TestSide) -> Growth {
    let file = side.file;
    let reaches_others = REACHING
        .iter()
        .any(|sign| side.after.matches(sign).count() > side.before.matches(sign).count());
    let is_unread = file.existed && file.before == file.after;
    if reaches_others || is_unread || !file.exists || !keeps_its_tests(side) {
        return Growth::Altered;
    }
    let is_new = side.before.trim().is_empty();
    match side.role {
        Role::Tests | Role::Inline if is_new && file.now().tests().next().is_some() => {
            Growth::Files
        }
        Role::Tests | Role::Data if !file.existed => Growth::Files,
        Role::Support if !file.existed && side.after.trim().is_empty() => Growth::Files,
        Role::Data if side.hunks().iter().all(|hunk| hunk.removed.is_empty()) => Growth::Helpers,
        Role::Tests | Role::Inline => growth_by_line(side),
        Role::Data | Role::Support | Role::Runner => Growth::Altered,
    }
}

/// Each is there as often as before, and with the same marks.
fn keeps_its_tests(side: &TestSide) -> bool {
    let (old, new) = (side.file.old(), side.file.now());
    let is_focused = |test: &Unit| test.marks.focus > 0;
    let is_kept = |test: &Unit| {
        let is_it = |other: &&Unit| other.name == test.name && other.scope == test.scope;
        let marks = |other: &Unit| other.marks;
        old.tests().filter(is_it).map(marks).eq(new.tests().filter(is_it).map(marks))
    };
    old.tests().all(is_kept) && (old.tests().any(is_focused) || !new.tests().any(is_focused))
}

fn growth_by_line(side: &TestSide) -> Growth {
    let (old, new) = (side.file.old(), side.file.now());
    let is_old = |unit: &Unit| {
        old.units.iter().any(|other| other.name == unit.name && other.scope == unit.scope)
    };
    let mut most = Growth::Tests;
    for hunk in side.hunks() {
        let added_words: HashSet<_> = hunk.added.iter().copied().flat_map(words).collect();
        let is_harmless = |removed: &&str| {
            let is_longer_import =
                is_import(removed) && words(removed).all(|word| added_words.contains(word));
            let mut added = hunk.added.iter();
            let is_example = side.role == Role::Inline
                && listed("/// //!", removed.split_whitespace().next().unwrap_or_default());
            is_idle(removed) && !is_example
                || is_longer_import
                || added.any(|line| bare(line) == bare(removed))
        };
        if !hunk.removed.iter().all(is_harmless) {
            return Growth::Altered;
        }
        for (number, line) in hunk.new.clone().zip(&hunk.added) {
            let unit = new.units.iter().find(|unit| unit.lines.contains(&(number + 1)));
            let growth = match unit {
                _ if is_idle(line) || only_closes(line) => Growth::Tests,
                Some(unit) if unit.is_test && !is_old(unit) => Growth::Tests,
                Some(unit) if !is_old(unit) => Growth::Helpers,
                _ if asks_more(line) => Growth::Tests,
                _ if is_import(line) => Growth::Files,
                Some(_) => Growth::Altered,
                None if is_structure(line) => Growth::Files,
                None if old.tests().next().is_some() => Growth::Helpers,
                None => Growth::Altered,
            };
            most = most.max(growth);
        }
    }
    most
}

/// A diff may take an old test's last line for that of the new one below it.
fn only_closes(line: &str) -> bool {
    line.trim() == "end" || line.chars().all(|c| c.is_whitespace() || "})];,".contains(c))
}

/// A list gains a comma when it grows.
fn bare(line: &str) -> &str {
    line.trim_end().trim_end_matches(',')
}

/// An assertion, or a row of a table.
fn asks_more(line: &str) -> bool {
    let line = line.trim();
    let is_row = line.starts_with(['(', '[', '{', '"', '\'']) && line.ends_with(',');
    let mut code = line.split(['"', '\'']).step_by(2).flat_map(words);
    let assigns = line.contains(" = ") || line.contains("skip:");
    (is_row || is_assertion(line)) && !assigns && !code.any(|word| listed(DIVERTING, word))
}

/// The heading or the end of a group of tests, or one name in a list of imports.
fn is_structure(line: &str) -> bool {
    let mut names = words(line);
    let is_listed_name = !line.trim().contains(' ') && line.trim_end().ends_with([',', '"']);
    is_listed_name || names.next().is_none_or(|first| listed(GROUPING, first))
}
