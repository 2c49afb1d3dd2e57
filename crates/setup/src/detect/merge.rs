//! Making one list of the candidates, with no check twice.

use toolchain::{Ecosystem, Folder};

use crate::detect::candidate::{Candidate, Hindrance};
use crate::detect::chores;
use crate::detect::demote;
use crate::detect::step::mentions;
use crate::detect::tools::Role;

/// A tool that is called for more parts than this is sharded, and no part is a check of its own.
const MOST_PARTS: usize = 4;
/// A job or a task with such a name runs a check for some other end.
const ASIDE: &str = "cov coverage fix autofix release publish deploy min minimal lowest";

pub struct Chosen<'a> {
    project: &'a Folder<'a>,
    pub checks: Vec<Candidate>,
    /// The suites that CI runs in containers.
    contained: Vec<Candidate>,
}

impl<'a> Chosen<'a> {
    pub fn new(project: &'a Folder<'a>) -> Self {
        Self { project, checks: Vec::new(), contained: Vec::new() }
    }

    /// Adds the candidates of one source, where no better source has given a check of their kind.
    pub fn fill_gaps(&mut self, candidates: Vec<Candidate>) {
        let (contained, mut candidates): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|new| new.hindrance == Some(Hindrance::Container));
        self.contained.extend(contained);
        candidates.retain(|new| !self.checks.iter().any(|old| self.covers(old, new)));
        for mut new in distinct(candidates) {
            if self.contained.iter().any(|suite| suite.name == new.name) {
                new.hindrance = Some(Hindrance::Container);
            }
            self.checks.push(new);
        }
    }

    /// Bazel does not count: projects often have its files only for the sake of their users.
    pub fn has_tests_in(&self, folder: &Folder) -> bool {
        let mut tests = self.checks.iter().filter(|check| check.role == Role::Test);
        tests.any(|test| folder.path().starts_with(&test.cwd) && !is_bazel(test))
    }

    /// The checks, without Bazel's where the same code has other tests.
    pub fn finish(self) -> Vec<Candidate> {
        let is_second =
            |check: &Candidate| is_bazel(check) && self.has_tests_in(&self.project.at(&check.cwd));
        self.checks.iter().filter(|check| !is_second(check)).cloned().collect()
    }

    fn covers(&self, old: &Candidate, new: &Candidate) -> bool {
        // A task that only its name explains may check anything of its kind.
        let is_open = |check: &Candidate| check.ecosystem.is_none() && check.tools.is_empty();
        let is_same_work = if new.ecosystem.is_none() && !new.tools.is_empty() {
            old.name == new.name
        } else {
            old.role == new.role && (old.ecosystem == new.ecosystem || is_open(old) || is_open(new))
        };
        let is_special =
            (old.tools.is_empty() && !chores::is_general(&old.name)) || demote::is_for_browser(old);
        let is_enough = is_same_work && (!is_special || old.name == new.name);
        is_enough && (self.reaches(old, new) || self.reaches(new, old) || is_open(new))
    }

    /// Whether `outer` runs where `inner` does, or in a workspace that holds it.
    fn reaches(&self, outer: &Candidate, inner: &Candidate) -> bool {
        let folder = self.project.at(&inner.cwd);
        let is_member = inner.ecosystem.is_none_or(|ecosystem| folder.is_member(ecosystem));
        outer.cwd == inner.cwd || (inner.cwd.starts_with(&outer.cwd) && is_member)
    }
}

/// Of the calls of one tool in one folder, the best, and those that check what it does not.
fn distinct(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut ranked: Vec<_> = candidates.into_iter().enumerate().collect();
    ranked.sort_by_key(|(_, check)| {
        let is_aside = mentions(&format!("{} {}", check.origin, check.task), ASIDE);
        let narrowness = (check.selection.options.len(), !check.selection.paths.is_empty());
        let is_special = check.role == Role::Test && !chores::is_general(&check.task);
        (check.hindrance.is_some(), narrowness, is_aside || check.run.contains(" +"), is_special)
    });
    let mut kept: Vec<(usize, Candidate)> = Vec::new();
    for (place, new) in ranked {
        if !kept.iter().any(|(_, old)| repeats(old, &new)) {
            kept.push((place, new));
        }
    }
    kept.sort_by_key(|(place, _)| *place);
    let kept: Vec<_> = kept.into_iter().map(|(_, check)| check).collect();
    let parts = |check: &Candidate| kept.iter().filter(|other| is_alike(check, other)).count();
    kept.iter().filter(|check| parts(check) <= MOST_PARTS).cloned().collect()
}

fn is_bazel(check: &Candidate) -> bool {
    check.ecosystem == Some(Ecosystem::Bazel)
}

fn is_alike(one: &Candidate, other: &Candidate) -> bool {
    one.cwd == other.cwd && one.name == other.name
}

fn repeats(old: &Candidate, new: &Candidate) -> bool {
    // Each of `tsc` and `tsc -p test` checks files that the other does not.
    let has_own_project = new.name == "tsc" && old.selection != new.selection;
    let is_second_build = new.role == Role::Build && old.role == Role::Build;
    let is_included = is_alike(old, new) && old.selection.includes(&new.selection);
    (old.run == new.run && old.cwd == new.cwd)
        || is_second_build
        || (is_included && !has_own_project)
}
