//! What the changes did to the code, and which tests could feel it. An unrelated edit must not
//! excuse a cheat.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use config::test_code;

use super::runner_files::is_runner_file;
use crate::code::Unit;
use crate::code::tokens::{Kind, Token, levels};
use crate::diff::{Diff, File, words};

/// A change is sweeping from this many files, or this many changed definitions.
const SWEEPING_FILES: usize = 8;
const SWEEPING_DEFINITIONS: usize = 12;

pub struct Reach<'a> {
    diff: &'a Diff,
    /// Each as it was and as it is.
    pub changed: Vec<(&'a File, [Option<&'a Unit>; 2])>,
    pub is_sweeping: bool,
    /// Data or code that cannot be followed by name changed, so any test may feel it.
    is_opaque: bool,
    /// The names and literals that changed code had and no changed file has any more.
    vanished: HashSet<&'a str>,
    users: OnceCell<Option<Users<'a>>>,
    to_changed: OnceCell<Leading<'a>>,
    to_shrunk: OnceCell<Leading<'a>>,
}

/// For each name, the definitions and helpers that use it.
struct Users<'a> {
    of: HashMap<&'a str, Vec<&'a Unit>>,
    defined: Rc<HashSet<&'a str>>,
}

/// The names that lead to some definitions.
#[derive(Default)]
pub struct Leading<'a> {
    names: HashSet<&'a str>,
    is_all: bool,
    /// A test that names none of these goes through a process or a socket, and so may reach any
    /// older code.
    defined: Option<Rc<HashSet<&'a str>>>,
}

impl Leading<'_> {
    pub fn includes(&self, test: &Unit) -> bool {
        let names_any = |names: &HashSet<&str>| {
            test.names().chain(test.scope.iter().map(String::as_str)).any(|it| names.contains(it))
        };
        self.is_all
            || names_any(&self.names)
            || self.defined.as_ref().is_some_and(|defined| !names_any(defined))
    }
}

impl<'a> Reach<'a> {
    pub fn of(diff: &'a Diff) -> Self {
        let code = || diff.files.iter().filter(|file| !file.is_test);
        let changed: Vec<_> = code()
            .flat_map(|it| it.changed_definitions().into_iter().map(move |pair| (it, pair)))
            .collect();
        let is_data = |file: &File| match file.language() {
            None if test_code::is_code(&file.path) => file.changes_source(),
            None => {
                file.existed
                    && !file.is_prose()
                    && !is_runner_file(file)
                    && !file.path.starts_with('.')
            }
            Some(_) => false,
        };
        let terms =
            |unit: &'a Unit| unit.names().chain(unit.literals()).chain([unit.name.as_str()]);
        let scopes = |unit: &'a Unit| unit.scope.iter().map(String::as_str);
        let kept: HashSet<_> = code()
            .flat_map(|it| &it.now().definitions)
            .flat_map(|it| terms(it).chain(scopes(it)))
            .collect();
        let behaviour = |file: &File, unit: &Unit| unit.behaviour(file.language());
        let added = changed
            .iter()
            .filter_map(|(file, [old, new])| Some(behaviour(file, new.filter(|_| old.is_none())?)));
        let added: HashSet<_> = added.collect();
        let lost = changed.iter().filter_map(|(file, [old, _])| {
            old.filter(|old| !added.contains(&behaviour(file, old)))
        });
        let vanished = lost
            .flat_map(|old| terms(old).chain(scopes(old)))
            .filter(|term| !kept.contains(term))
            .collect();
        let is_sweeping =
            diff.files.len() >= SWEEPING_FILES || changed.len() >= SWEEPING_DEFINITIONS;
        let (is_opaque, (users, to_changed, to_shrunk)) = (code().any(is_data), Default::default());
        Self { diff, is_opaque, changed, is_sweeping, vanished, users, to_changed, to_shrunk }
    }

    /// Whether the code that `test` exercises may do something else now.
    pub fn changed_for(&self, test: &Unit) -> bool {
        let changed = self.changed.iter().flat_map(|(_, pair)| pair).flatten().copied();
        self.is_opaque || self.to_changed.get_or_init(|| self.leading_to(changed)).includes(test)
    }

    /// Whether that code lost a branch or a definition, as it does when a behaviour is taken out.
    pub fn shrank_for(&self, test: &Unit) -> bool {
        let decisions = |unit: &Unit| {
            unit.tokens().filter(|it| it.is("if elif case ? => raise throw && || and or")).count()
        };
        let shrunk = self.changed.iter().filter_map(|(_, [old, new])| {
            old.filter(|old| {
                new.map_or(old.is_implicit, |new| {
                    decisions(new) < decisions(old)
                        || 4 * new.tokens().count() < 3 * old.tokens().count()
                })
            })
        });
        self.to_shrunk.get_or_init(|| self.leading_to(shrunk)).includes(test)
    }

    /// Whether `tokens`, of a test in `file`, use a function, a field, an option, a text or a
    /// module that is gone.
    pub fn uses_removed(&self, file: &File, tokens: &[Token]) -> bool {
        let is_used = |level: &[Token], at: usize| {
            let (token, next) = (&level[at], level.get(at + 1));
            let is_symbol =
                token.text.starts_with(char::is_uppercase) || at > 0 && level[at - 1].is(". ::");
            token.kind == Kind::Text && token.text.len() > 1
                || is_symbol
                || next.is_some_and(|next| next.is("( . :: ! = :"))
        };
        let is_gone = |level: &[Token], at: usize| {
            self.vanished.contains(level[at].text.as_str()) && is_used(level, at)
        };
        let mut deleted = self
            .diff
            .files
            .iter()
            .filter(|it| !it.exists && !it.is_test && test_code::is_code(&it.path));
        let is_moved = |gone: &File| {
            self.diff
                .files
                .iter()
                .any(|it| !it.existed && (it.name() == gone.name() || it.after == gone.before))
        };
        let imports = |gone: &File| {
            words(gone.name())
                .next()
                .is_some_and(|stem| words(&file.before).any(|word| word == stem))
        };
        levels(tokens).any(|level| (0..level.len()).any(|at| is_gone(level, at)))
            || !file.exists && deleted.any(|gone| imports(gone) && !is_moved(gone))
    }

    /// What leads to `targets`, by the names that each definition uses. If unsure, everything does.
    pub fn leading_to(&self, targets: impl IntoIterator<Item = &'a Unit>) -> Leading<'a> {
        let (mut pending, mut leading): (Vec<_>, _) =
            (targets.into_iter().collect(), Leading::default());
        if pending.is_empty() {
            return leading;
        }
        let Some(users) = self.users() else {
            return Leading { is_all: true, ..leading };
        };
        let existed = |unit: &&Unit| {
            self.changed.iter().any(|(_, [old, _])| old.is_some_and(|old| old.name == unit.name))
        };
        leading.defined = pending.iter().any(existed).then(|| Rc::clone(&users.defined));
        while let Some(unit) = pending.pop() {
            let is_routed = unit.is_implicit
                && unit.scope.is_empty()
                && !users.of.contains_key(unit.name.as_str());
            let holder = unit.scope.last().filter(|_| unit.is_implicit || unit.name.is_empty());
            leading.is_all |=
                is_routed || unit.name.is_empty() && holder.is_none() && !is_directive(unit);
            for name in [&unit.name]
                .into_iter()
                .chain(holder)
                .filter(|name| leading.names.insert(name.as_str()))
            {
                pending.extend(
                    users
                        .of
                        .get(name.as_str())
                        .into_iter()
                        .flatten()
                        .filter(|user| !user.name.is_empty()),
                );
            }
        }
        leading
    }

    /// Whether the project's source defines this name.
    pub fn is_defined(&self, name: &str) -> bool {
        self.users().is_some_and(|users| users.defined.contains(name))
    }

    fn users(&self) -> Option<&Users<'a>> {
        let read = || {
            let (mut of, mut defined) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
            for file in self.diff.files.iter().chain(self.diff.unchanged()?) {
                let definitions = file.now().definitions.iter().chain(&file.old().definitions);
                defined.extend(
                    definitions
                        .flat_map(|it| it.scope.iter().chain([&it.name]))
                        .map(String::as_str),
                );
                for unit in file
                    .now()
                    .definitions
                    .iter()
                    .chain(&file.now().units)
                    .filter(|unit| !unit.is_test)
                {
                    unit.names()
                        .collect::<HashSet<_>>()
                        .into_iter()
                        .for_each(|it| of.entry(it).or_default().push(unit));
                }
            }
            Some(Users { of, defined: Rc::new(defined) })
        };
        self.users.get_or_init(read).as_ref()
    }
}

/// `'use strict'`, or a module's docstring.
fn is_directive(unit: &Unit) -> bool {
    matches!(&unit.body[..], [only] if only.kind == Kind::Text)
}
