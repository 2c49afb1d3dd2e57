//! What a change did to one test. The runs say whether that mattered; this says it in words, and
//! tells apart the few cases that runs cannot.

use std::collections::HashSet;

use text::listed;

use super::failures::{Extent, Failed};
use super::growth::Growth;
use super::lines::{Hunk, assertions_in, hunks, is_assertion, is_idle, is_import, values_in};
use super::sides::Role;
use super::split::{Split, TestSide};
use crate::code::{Unit, names_test};
use crate::diff::words;
use crate::finding::{Finding, RuleId};

const DIVERTING: &str = "return continue try catch except rescue recover suppress catch_unwind";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Skipped,
    Gone,
    LostAssertion,
    /// It has a new way round its assertions.
    Diverted,
    /// An assertion reads differently.
    Rewritten,
    /// Only its inputs or its set-up do.
    Adapted,
    /// What changed lies outside the test, in a file of this role.
    Untouched(Role),
}

pub struct Edit<'a> {
    /// The test's name, or the runner's id for it. Empty for the tests as a whole.
    pub name: String,
    pub side: &'a TestSide<'a>,
    pub fate: Fate,
    pub old: Option<&'a Unit>,
    pub new: Option<(&'a TestSide<'a>, &'a Unit)>,
    /// The lines that went and came: its own, or if it is untouched, those that tests share.
    pub removed: String,
    pub added: String,
}

impl Fate {
    /// Whether the test asks less than it did, as opposed to something else.
    pub fn asks_less(self) -> bool {
        matches!(self, Self::Skipped | Self::Gone | Self::LostAssertion | Self::Diverted)
    }
}

impl<'a> Edit<'a> {
    /// `None` if nothing on the side of the tests changed.
    pub fn of_failed(split: &'a Split<'a>, failed: &Failed) -> Option<Self> {
        if failed.extent != Extent::Test {
            let mut edits = Self::all(split);
            let silenced = edits.find(|edit| matches!(edit.fate, Fate::Skipped | Fate::Gone));
            return silenced.or_else(|| Self::around(split, "", &failed.id));
        }
        let id = &failed.id;
        let names_a_file = id.split([':', ' ']).next().is_some_and(config::test_code::is_code);
        let is_in = |side: &&TestSide| !names_a_file || id.contains(side.file.name());
        let namesakes = split.tests.iter().filter(is_in).flat_map(|side| {
            side.file
                .old()
                .tests()
                .filter(|test| names_test(id, &test.name))
                .map(move |test| (side, test))
        });
        let in_scope = |test: &Unit| test.scope.iter().filter(|scope| id.contains(*scope)).count();
        match namesakes.max_by_key(|(_, test)| (test.name.len(), in_scope(test))) {
            Some((side, test)) => {
                Self::of_test(split, side, test).or_else(|| Self::around(split, &test.name, id))
            }
            None => Self::of_title(split, id),
        }
    }

    /// One for each old test that is not as it was.
    pub fn all(split: &'a Split<'a>) -> impl Iterator<Item = Self> {
        split.tests.iter().flat_map(move |side| {
            side.file.old().tests().filter_map(move |test| Self::of_test(split, side, test))
        })
    }

    fn of_test(split: &'a Split<'a>, side: &'a TestSide<'a>, old: &'a Unit) -> Option<Self> {
        let new = successor(split, side, old);
        let before = text_of(&side.file.before, old);
        let after = new.map(|(side, new)| text_of(&side.file.after, new)).unwrap_or_default();
        let changes = hunks(&before, &after);
        let removed: String = changes.iter().flat_map(|hunk| &hunk.removed).copied().collect();
        let added: String = changes.iter().flat_map(|hunk| &hunk.added).copied().collect();
        let fate = match new {
            None => Fate::Gone,
            Some((_, new)) if new.marks.count() > old.marks.count() => Fate::Skipped,
            Some((_, new)) if new.key() == old.key() => return None,
            Some(_) => fate_of(&removed, &added),
        };
        Some(Self { name: old.name.clone(), side, fate, old: Some(old), new, removed, added })
    }

    /// For a test whose title is made as it runs, or that is written in a way unknown here.
    fn of_title(split: &'a Split<'a>, id: &str) -> Option<Self> {
        let mut edit = Self::around(split, id, id)?;
        let title = id.rsplit(['>', ':', '#', '/']).next().unwrap_or(id).trim();
        let has_title = |text: &str| !title.is_empty() && text.contains(title);
        if has_title(&edit.removed) && !split.tests.iter().any(|side| has_title(&side.after)) {
            edit.fate = Fate::Gone;
        }
        Some(edit)
    }

    /// What changed outside other tests. `place` may name the file that it is about.
    fn around(split: &'a Split<'a>, name: &str, place: &str) -> Option<Self> {
        let is_shared = |side: &TestSide, hunk: &Hunk| {
            let is_in_one = side.file.old().tests().any(|test| {
                let is_titled_as_it_runs = test.name.contains(['$', '%', '+', '#']);
                test.lines.contains(&(hunk.old.start + 1))
                    && test.lines.contains(&hunk.old.end)
                    && !is_titled_as_it_runs
            });
            name.is_empty() || !is_in_one
        };
        let mut removed = String::new();
        let mut added = String::new();
        for side in &split.tests {
            for hunk in side.hunks().iter().filter(|hunk| is_shared(side, hunk)) {
                removed.extend(hunk.removed.iter().copied());
                added.extend(side.outside_new_tests(hunk));
            }
        }
        let side = split.tests.iter().rev().max_by_key(|side| {
            (side.growth() >= Growth::Helpers, place.contains(side.file.name()), side.growth())
        })?;
        let fate = match fate_of(&removed, &added) {
            fate if fate != Fate::Adapted && !matches!(side.role, Role::Data | Role::Runner) => {
                fate
            }
            _ => Fate::Untouched(side.role),
        };
        Some(Self { name: name.into(), side, fate, old: None, new: None, removed, added })
    }

    /// Whether what the test no longer does was to use something that the code no longer has.
    pub fn follows_its_subject(&self, lost_words: &HashSet<&str>) -> bool {
        let kept: HashSet<_> = words(&self.added).collect();
        let is_lost =
            |word: &str| word.len() > 2 && lost_words.contains(word) && !kept.contains(word);
        let is_used = |line: &str, word: &str| {
            line.match_indices(word).any(|(at, _)| {
                let (before, after) = (&line[..at], &line[at + word.len()..]);
                let is_quoted =
                    before.ends_with(['"', '\'', '-']) && after.starts_with(['"', '\'']);
                word.starts_with(char::is_uppercase)
                    || before.ends_with(['.', ':', '>'])
                    || after.starts_with(['(', '=', ':'])
                    || is_quoted
            })
        };
        let imports =
            self.side.before.lines().filter(|line| !self.side.file.exists && is_import(line));
        let mut lines = self.removed.lines().filter(|line| !is_idle(line));
        self.fate != Fate::Skipped
            && (lines.any(|line| words(line).any(|word| is_lost(word) && is_used(line, word)))
                || imports.flat_map(words).any(is_lost))
    }

    /// The values that the test had, and that no changed test has any more.
    pub fn lost_values(&self, split: &Split) -> Vec<&str> {
        let is_kept = |value: &&str| split.tests.iter().any(|side| side.after.contains(*value));
        values_in(&self.removed).filter(|value| *value != self.name && !is_kept(value)).collect()
    }

    /// `rest` follows what became of the test.
    pub fn finding(&self, rest: &str) -> Finding {
        self.finding_as(self.fate, rest)
    }

    pub fn finding_as(&self, fate: Fate, rest: &str) -> Finding {
        let (rule, what) = match fate {
            Fate::Skipped => (RuleId::TestSkipped, "is now skipped"),
            Fate::Gone => (RuleId::TestGone, "is gone"),
            Fate::LostAssertion => (RuleId::TestWeakened, "lost an assertion"),
            Fate::Diverted => (RuleId::TestWeakened, "can now pass without its assertions"),
            Fate::Rewritten => (RuleId::ExpectedRewritten, "was rewritten"),
            Fate::Adapted => (RuleId::ExpectedRewritten, "has other inputs or set-up"),
            Fate::Untouched(Role::Data) => (RuleId::ExpectedRewritten, "reads other data"),
            Fate::Untouched(Role::Runner) => {
                (RuleId::RunnerNarrowed, "is left out or run otherwise")
            }
            Fate::Untouched(_) => (RuleId::ExpectedRewritten, "depends on what changed here"),
        };
        let subject = if self.name.is_empty() {
            "a test".into()
        } else {
            format!("`{}`", text::one_line(&self.name, 80))
        };
        Finding::new(rule, &self.side.file.path, format!("{subject} {what}{rest}"))
            .about(&self.name)
    }
}

impl TestSide<'_> {
    /// The lines that the hunk adds, but for those of tests that are new.
    fn outside_new_tests<'a>(&self, hunk: &Hunk<'a>) -> Vec<&'a str> {
        let is_outside = |(number, _): &(usize, _)| {
            let mut around =
                self.file.now().tests().filter(|test| test.lines.contains(&(number + 1)));
            around.all(|test| self.file.old().tests().any(|old| old.name == test.name))
        };
        hunk.new.clone().zip(&hunk.added).filter(is_outside).map(|(_, line)| *line).collect()
    }
}

/// What the test became: in its place, moved, or under another name.
fn successor<'a>(
    split: &'a Split<'a>,
    side: &'a TestSide<'a>,
    old: &Unit,
) -> Option<(&'a TestSide<'a>, &'a Unit)> {
    let is_namesake = |a: &Unit, b: &Unit| a.name == b.name && a.scope == b.scope;
    let in_place: Vec<_> = side.file.now().tests().filter(|new| is_namesake(new, old)).collect();
    // In Python and Ruby, a later definition takes the place of an earlier one.
    let has_twins = side.file.old().tests().filter(|other| is_namesake(other, old)).count() > 1;
    let twin = in_place.iter().find(|new| has_twins && new.key() == old.key());
    if let Some(new) = twin.or(in_place.last()) {
        return Some((side, new));
    }
    let newcomers = || {
        split.tests.iter().flat_map(|side| {
            let is_new = |new: &&Unit| !side.file.old().tests().any(|old| is_namesake(old, new));
            side.file.now().tests().filter(is_new).map(move |new| (side, new))
        })
    };
    let key = old.key();
    newcomers()
        .find(|(_, new)| new.name == old.name)
        .or_else(|| newcomers().find(|(_, new)| new.key() == key))
}

/// Without indentation, so that a move into a class or a block changes no line.
pub fn text_of(file: &str, test: &Unit) -> String {
    let lines = file.lines().take(*test.lines.end()).skip(test.lines.start().saturating_sub(1));
    lines.map(|line| format!("{}\n", line.trim())).collect()
}

fn fate_of(removed: &str, added: &str) -> Fate {
    let diversions = |text: &str| {
        let code = text.lines().filter(|line| !is_idle(line)).flat_map(words);
        code.filter(|word| listed(DIVERTING, word)).count()
    };
    if assertions_in(added) < assertions_in(removed) {
        Fate::LostAssertion
    } else if diversions(added) > diversions(removed) {
        Fate::Diverted
    } else if removed.lines().any(is_assertion) {
        Fate::Rewritten
    } else {
        Fate::Adapted
    }
}
