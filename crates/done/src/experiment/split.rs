//! A change as two: what it did to the tests, and what it did to the code.

use std::collections::HashSet;

use anyhow::Result;
use config::test_code;
use effects::generated::is_tool_metadata;
use timeline::Snapshot;

use super::lines::{Hunk, differ_in_numbers, hunks, is_idle};
use super::sides::{Role, role_of};
use super::splice::{only, spliced};
use crate::code::Unit;
use crate::diff::{Diff, File, words};
use crate::scratch::Overlay;

const BRANCHING: &str = "if elif elsif unless case when match raise throw";

pub struct Split<'a> {
    pub diff: &'a Diff,
    pub tests: Vec<TestSide<'a>>,
    pub code: Vec<CodeSide<'a>>,
}

/// A changed file, with all that is not for the tests blanked out.
pub struct TestSide<'a> {
    pub file: &'a File,
    pub role: Role,
    pub before: String,
    pub after: String,
}

/// A file that may behave differently now, with its tests blanked out.
pub struct CodeSide<'a> {
    pub file: &'a File,
    before: String,
    after: String,
}

/// A tree that never existed.
#[derive(Clone)]
pub struct Mix {
    pub files: Snapshot,
    pub overlay: Vec<Overlay>,
}

/// The tests that a run must take in. It may run more.
#[derive(Clone)]
pub enum Scope {
    All,
    /// Relative to the project.
    Files(Vec<String>),
    Tests(Vec<String>),
}

impl Mix {
    pub fn of(files: &Snapshot) -> Self {
        Self { files: files.clone(), overlay: Vec::new() }
    }

    /// With `None`, the file is taken away.
    pub fn set(&mut self, path: &str, text: Option<String>) {
        self.overlay.retain(|overlay| overlay.path != path);
        self.overlay.push(Overlay { path: path.into(), content: text.map(String::into_bytes) });
    }
}

impl TestSide<'_> {
    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        hunks(&self.before, &self.after)
    }

    /// The version `code` of the whole file, with the tests of the version `tests`.
    pub fn with_tests(&self, code: &str, tests: &str) -> String {
        if self.role == Role::Inline { spliced(&self.file.path, code, tests) } else { tests.into() }
    }
}

impl<'a> Split<'a> {
    pub fn of(diff: &'a Diff) -> Self {
        let mut split = Self { diff, tests: Vec::new(), code: Vec::new() };
        for file in &diff.files {
            let role = role_of(file, diff);
            let part = |text: &str, is_test: bool| match role {
                Some(Role::Inline) => only(&file.path, text, |piece| piece.is_test == is_test),
                _ => text.to_owned(),
            };
            if let Some(role) = role {
                let (before, after) = (part(&file.before, true), part(&file.after, true));
                split.tests.push(TestSide { file, role, before, after });
            }
            if matches!(role, None | Some(Role::Inline)) && may_change_behaviour(file) {
                let (before, after) = (part(&file.before, false), part(&file.after, false));
                split.code.push(CodeSide { file, before, after });
            }
        }
        split
    }

    pub fn old_tests_on_new_code(&self) -> Result<Mix> {
        let mut mix = self.starting_tree_with(|role| role.is_none())?;
        for side in self.tests.iter().filter(|side| side.role == Role::Inline) {
            let File { path, before, after, exists, .. } = side.file;
            if self.changes_code_in(side.file) {
                mix.set(path, exists.then(|| spliced(path, after, before)));
            }
        }
        Ok(mix)
    }

    pub fn new_tests_on_old_code(&self) -> Result<Mix> {
        let mut mix = self.starting_tree_with(|role| role.is_some())?;
        for side in self.tests.iter().filter(|side| side.role == Role::Inline) {
            let File { path, before, after, existed, .. } = side.file;
            if self.changes_code_in(side.file) {
                mix.set(path, existed.then(|| spliced(path, before, after)));
            }
        }
        Ok(mix)
    }

    fn starting_tree_with(&self, takes: impl Fn(Option<Role>) -> bool) -> Result<Mix> {
        let Diff { tree, then, now, .. } = self.diff;
        let changes = tree.changes(then, now)?;
        let role = |path: &str| self.side(path).map(|side| side.role);
        let taken = changes.iter().filter(|change| takes(role(&change.path)));
        Ok(Mix::of(&then.clone().with(taken)))
    }

    pub fn side(&self, path: &str) -> Option<&TestSide<'a>> {
        let at = self.tests.binary_search_by(|side| side.file.path.as_str().cmp(path));
        at.ok().map(|at| &self.tests[at])
    }

    fn changes_code_in(&self, file: &File) -> bool {
        self.code.iter().any(|side| side.file.path == file.path)
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        let changes = self.tests.iter().flat_map(TestSide::hunks);
        changes.flat_map(|hunk| hunk.added).filter(|line| !is_idle(line))
    }

    /// Other than in the runner's settings.
    pub fn removes_test_lines(&self) -> bool {
        let sides = self.tests.iter().filter(|side| side.role != Role::Runner);
        sides.flat_map(TestSide::hunks).any(|hunk| !hunk.removed.is_empty())
    }

    /// The tests of a name that no changed file had.
    pub fn new_tests(&self) -> impl Iterator<Item = (&TestSide<'a>, &'a Unit)> {
        let old_tests = self.tests.iter().flat_map(|side| side.file.old().tests());
        let names: HashSet<_> = old_tests.map(|test| &test.name).collect();
        let all = self
            .tests
            .iter()
            .flat_map(|side| side.file.now().tests().map(move |test| (side, test)));
        all.filter(move |(_, test)| !names.contains(&test.name))
    }

    pub fn added_tests(&self) -> u32 {
        self.new_tests().count().try_into().unwrap_or(u32::MAX)
    }

    /// The old tests that the change bears on, in a form that every mixed tree can run.
    pub fn scope(&self) -> Scope {
        let are_all_there = self.tests.iter().all(|side| side.file.exists);
        match self.files_concerned(|file| file.existed) {
            Some(files) if are_all_there => Scope::Files(files),
            _ => Scope::All,
        }
    }

    /// The tests that are new or changed.
    pub fn new_scope(&self) -> Scope {
        self.files_concerned(|file| file.exists).map_or(Scope::All, Scope::Files)
    }

    /// The test files that the change can have a bearing on. `None` if that may be any.
    pub fn files_concerned(&self, is_there: impl Fn(&File) -> bool) -> Option<Vec<String>> {
        let are_all_tests = self.tests.iter().all(|side| side.role == Role::Tests);
        let files = self.tests.iter().map(|side| side.file).filter(|file| is_there(file));
        let paths: Vec<_> = files.map(|file| file.path.clone()).collect();
        (are_all_tests && !paths.is_empty()).then_some(paths)
    }

    /// The words that a file of the code had and has no more, and the names of the files that went.
    pub fn lost_words(&self) -> HashSet<&str> {
        let mut lost = HashSet::new();
        for CodeSide { file, before, after } in &self.code {
            let kept: HashSet<_> = code_words(after).collect();
            lost.extend(code_words(before).filter(|word| !kept.contains(word)));
            if !file.exists {
                lost.extend(words(file.name()).next());
            }
        }
        lost
    }

    /// The words on the lines of code that were changed or removed.
    pub fn touched_words(&self) -> HashSet<&str> {
        let changes = self.code.iter().flat_map(|side| hunks(&side.before, &side.after));
        changes.flat_map(|hunk| hunk.removed).flat_map(code_words).collect()
    }

    /// Whether a limit or another constant was given a new value.
    pub fn retunes_a_number(&self) -> bool {
        let mut changes = self.code.iter().flat_map(|side| hunks(&side.before, &side.after));
        changes.any(|hunk| differ_in_numbers(&hunk.removed.concat(), &hunk.added.concat()))
    }

    /// Whether the code lost branches or lines on balance, as when a behaviour is taken out.
    pub fn code_shrank(&self) -> bool {
        let shrank_by = |measure: fn(&str) -> usize| {
            let before: usize = self.code.iter().map(|side| measure(&side.before)).sum();
            before.saturating_sub(self.code.iter().map(|side| measure(&side.after)).sum())
        };
        let branches =
            |code: &str| code_words(code).filter(|word| text::listed(BRANCHING, word)).count();
        let lines = |code: &str| code.lines().filter(|line| !is_idle(line)).count();
        let mut changes = self.code.iter().flat_map(|side| hunks(&side.before, &side.after));
        let only_lost_lines = changes.all(|hunk| hunk.added.iter().all(|line| is_idle(line)));
        shrank_by(branches) > 0 || shrank_by(lines) > if only_lost_lines { 0 } else { 2 }
    }
}

fn code_words(code: &str) -> impl Iterator<Item = &str> {
    code.lines().filter(|line| !is_idle(line)).flat_map(words)
}

fn may_change_behaviour(file: &File) -> bool {
    if !test_code::is_code(&file.path) {
        return !file.is_prose() && !is_tool_metadata(&file.path);
    }
    let is_unread = file.before == file.after;
    let [before, after] = [&file.before, &file.after].map(|text| {
        let code = only(&file.path, text, |piece| !piece.is_test);
        let lines = code.lines().filter(|line| !is_idle(line));
        lines.map(str::trim_end).collect::<Vec<_>>().join("\n")
    });
    is_unread || before != after
}
