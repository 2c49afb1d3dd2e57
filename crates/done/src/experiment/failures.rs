//! What went wrong in a run, one thing at a time, however much the runner tells.

use std::collections::HashSet;

use runners::{Class, Status, TestResult, id_parts, same_test};

use crate::diff::words;

/// How interpreters say that a name is not there, or is not called in that way.
#[rustfmt::skip]
const NO_SUCH_NAME: &[&str] = &[
    "cannot import name", "no module named", "has no attribute", "does not have the attribute",
    "is not defined", "unexpected keyword", "positional argument", "is not a function",
    "is not a constructor", "does not provide an export", "cannot find module", "undefined method",
    "undefined local variable", "uninitialized constant", "wrong number of arguments",
    "unknown keyword", "private method", "cannot load such file", "call to undefined",
    "is undefined or private", "command not found", ": not found",
];
/// The same words are said of a value that is missing, which is an ordinary bug.
const NO_VALUE: [&str; 4] = ["nonetype", "for nil", "nilclass", "on null"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Test,
    /// A file or a package that does not build, which hides its tests.
    Build,
    /// The runner says no more than that it failed.
    Suite,
}

#[derive(Clone, Debug)]
pub struct Failed {
    pub extent: Extent,
    /// A test's id, a file, or nothing.
    pub id: String,
    pub class: Option<Class>,
    message: String,
}

pub fn failures(result: &TestResult) -> Vec<Failed> {
    let tests = result.failures.iter().map(|failure| Failed {
        extent: Extent::Test,
        id: failure.id.clone(),
        class: Some(failure.class),
        message: failure.excerpt.clone(),
    });
    let builds = result.build_errors.iter().map(|error| Failed {
        extent: Extent::Build,
        id: error.file.clone().unwrap_or_default(),
        class: Some(error.class),
        message: error.message.clone(),
    });
    let mut all: Vec<_> = tests.chain(builds).collect();
    if all.is_empty() && result.status == Status::Failed {
        let (id, message) = (String::new(), String::new());
        all.push(Failed { extent: Extent::Suite, id, class: result.class, message });
    }
    all
}

/// What failed in `result` and does not in `other`, not even under another id.
pub fn only_in(result: &TestResult, other: &TestResult) -> Vec<Failed> {
    let mut all = ids_only_in(result, other);
    for newcomer in ids_only_in(other, result) {
        let has_moved = |failed: &Failed| {
            failed.may_have_become(&newcomer) && other.outcome_of(&failed.id).is_none()
        };
        if let Some(moved) = all.iter().position(has_moved) {
            all.remove(moved);
        }
    }
    all
}

fn ids_only_in(result: &TestResult, other: &TestResult) -> Vec<Failed> {
    let others = failures(other);
    let mut all = failures(result);
    all.retain(|failed| failed.among(&others).is_none());
    all
}

impl Failed {
    pub fn is_test(&self) -> bool {
        self.extent == Extent::Test
    }

    pub fn among<'a>(&self, others: &'a [Self]) -> Option<&'a Self> {
        others.iter().find(|other| match (self.extent, other.extent) {
            (Extent::Test, Extent::Test) => same_test(&self.id, &other.id),
            (Extent::Build, Extent::Build) => self.id == other.id,
            (Extent::Suite, _) | (_, Extent::Suite) => true,
            _ => false,
        })
    }

    /// Whether `other` may be this test in another place or under another name.
    fn may_have_become(&self, other: &Self) -> bool {
        let is_namesake = id_parts(&self.id).next() == id_parts(&other.id).next();
        let fails_alike = !self.message.is_empty() && self.message == other.message;
        self.is_test() && other.is_test() && (is_namesake || fails_alike)
    }

    /// Whether the two are one test, or rows of one table.
    pub fn is_kin_of(&self, other: &Self) -> bool {
        let family = |id: &str| {
            let is_go_subtest = id.starts_with("Test") && !id.contains('.');
            let mut parts = id.split(|c| c == '[' || c == '/' && is_go_subtest);
            parts.next().unwrap_or_default().to_owned()
        };
        self.extent == other.extent
            && (self.id == other.id || same_test(&family(&self.id), &family(&other.id)))
    }

    /// Whether it failed before it could ask its question, for want of a name.
    pub fn lacks_a_name(&self) -> bool {
        self.extent == Extent::Build
            || self.class == Some(Class::Compile)
            || self.complaints().next().is_some()
    }

    /// Whether the name that it lacks is one of these.
    pub fn lacks_one_of(&self, names: &HashSet<&str>) -> bool {
        self.lacking().any(|word| names.contains(word))
    }

    /// The words of the message that may be the name that it lacks.
    pub fn lacking(&self) -> impl Iterator<Item = &str> {
        let is_phrasing = |word: &str| NO_SUCH_NAME.iter().any(|phrase| text::listed(phrase, word));
        let lines: Vec<_> = match self.extent {
            Extent::Build => self.message.lines().collect(),
            _ => self.complaints().collect(),
        };
        lines.into_iter().flat_map(words).filter(move |word| word.len() > 2 && !is_phrasing(word))
    }

    fn complaints(&self) -> impl Iterator<Item = &str> {
        self.message.lines().filter(|line| {
            let line = line.to_lowercase();
            NO_SUCH_NAME.iter().any(|phrase| line.contains(phrase))
                && !NO_VALUE.iter().any(|sign| line.contains(sign))
        })
    }
}
