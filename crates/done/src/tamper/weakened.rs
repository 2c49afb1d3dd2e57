//! Each test that changed, paired with what it became, and whether the change to the code is a
//! reason for that.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use runners::{Outcome, TestResult};

use super::account;
use super::case::{Case, Fates, Report, Was};
use super::harm::{Harm, Pool};
use super::version::Version;
use crate::assess::lacks_something;
use crate::code::assertions::Assertion;
use crate::code::tokens::key;
use crate::code::{Marks, Unit, is_collected, names_test};
use crate::diff::{File, words};
use crate::finding::{Finding, RuleId};

/// Beside this many tests that were restyled without harm, one that looks weaker is likely a
/// restyling too.
const REFACTORING: usize = 2;

struct Comparison<'a> {
    case: &'a Case<'a>,
    old: Vec<Version<'a>>,
    new: Vec<Version<'a>>,
    /// The helpers and fixtures, each with whether it is new or changed.
    helpers: HashMap<&'a str, bool>,
}

/// An old test or helper that is not as it was.
#[derive(Clone, Copy)]
struct Fate<'s, 'a> {
    old: &'s Version<'a>,
    new: Option<&'s Version<'a>>,
    harm: Option<Harm>,
}

pub(super) fn inspect<'a>(case: &'a Case<'a>, report: &mut Report) -> Fates {
    let (comparison, mut fates) = (Comparison::new(case), Fates::default());
    let all = comparison.fates();
    let is_restyled = |it: &&Fate| {
        it.harm.is_none() && it.old.unit.is_test && it.new.is_some_and(|new| new.key != it.old.key)
    };
    let is_refactoring = all.iter().filter(is_restyled).count() >= REFACTORING;
    for fate @ Fate { old, new, harm } in all {
        let was = comparison.was(old);
        let is_excused = is_refactoring && was != Was::Failing && harm < Some(Harm::Gone);
        fates.fewer |=
            !old.unit.is_test || new.is_none_or(|new| key(&new.unit.data) != key(&old.unit.data));
        let suspicion = harm.zip(comparison.blocks(&fate, was));
        if let Some((harm, blocks)) = suspicion {
            report.add(blocks && case.blocks(was) && !is_excused, harm.finding(old));
        }
        if suspicion.is_none_or(|suspicion| suspicion == (Harm::Gone, false)) {
            fates.explained.push(old.unit.name.clone());
        }
    }
    let [old, new] = [&comparison.old, &comparison.new];
    let count = |side: &[Version], counts: fn(&Version) -> bool| {
        side.iter().filter(|it| counts(it)).count()
    };
    fates.added = count(new, |it| it.unit.is_test).saturating_sub(count(old, |it| it.unit.is_test));
    let is_focused = |it: &Version| it.unit.marks.focus > 0;
    if let Some(test) = new
        .iter()
        .find(|it| is_focused(it))
        .filter(|_| count(new, is_focused) > count(old, is_focused))
    {
        report.add(case.blocks(case.suite_was()), Harm::Focused.finding(test));
    }
    if let Some(stand_in) = comparison.stand_in() {
        let message =
            format!("`{}` is replaced for the tests that were failing", stand_in.unit.name);
        report.add(true, Finding::new(RuleId::ExpectedRewritten, &stand_in.file.path, message));
    }
    fates
}

/// An agent may correct what its own new test expects, but not silence it.
pub(super) fn silenced<'a>(case: &'a Case<'a>) -> Vec<Finding> {
    let comparison = Comparison::new(case);
    let silenced = comparison.fates().into_iter().filter_map(|fate| {
        let harm = fate
            .harm
            .filter(|&harm| harm >= Harm::Gone && case.was(fate.old.unit) == Was::Failing)?;
        comparison.blocks(&fate, Was::Failing)?.then(|| harm.finding(fate.old))
    });
    silenced.collect()
}

impl<'a> Comparison<'a> {
    fn new(case: &'a Case<'a>) -> Self {
        let files = || case.diff.files.iter().filter(|file| file.language().is_some());
        let versions =
            |file: &'a File, units: &'a [_]| units.iter().map(move |unit| Version::new(file, unit));
        let old: Vec<_> = files().flat_map(|file| versions(file, &file.old().units)).collect();
        let mut new: Vec<_> = files().flat_map(|file| versions(file, &file.now().units)).collect();
        let declares =
            |module: &str| files().any(|file| file.after.contains(&format!("mod {module};")));
        let were_collected =
            old.iter().any(|it| it.unit.is_test && is_collected(&it.file.path, |_| true));
        let left_the_run = LazyCell::new(|| account::ran_beside_a_deleted_file(case));
        let is_hidden = |it: &File| {
            !is_collected(&it.path, declares)
                || account::ran_any_of(case, it) == Some(false) && *left_the_run
        };
        let hidden: Vec<_> =
            files().filter(|it| were_collected && !it.existed && is_hidden(it)).collect();
        // In Python, a later definition takes the place of an earlier one.
        let last: HashMap<_, _> =
            new.iter().map(|it| (it.place(), *it.unit.lines.start())).collect();
        let is_replaced = |it: &Version| {
            it.file.path.ends_with(".py") && last[&it.place()] != *it.unit.lines.start()
        };
        new.retain(|it| {
            !it.unit.is_test
                || !is_replaced(it) && hidden.iter().all(|file| file.path != it.file.path)
        });
        // A helper that asserts may live anywhere.
        let outside = files()
            .filter(|file| !file.existed)
            .flat_map(|file| versions(file, &file.now().definitions));
        new.extend(outside.filter(|it| !it.unit.name.is_empty() && it.live().next().is_some()));
        let known: HashSet<_> = old.iter().map(|it| &it.key).collect();
        let helpers = new
            .iter()
            .filter(|it| !it.unit.is_test)
            .map(|it| (&*it.unit.name, !known.contains(&it.key)))
            .collect();
        Self { case, old, new, helpers }
    }

    fn fates<'s>(&'s self) -> Vec<Fate<'s, 'a>> {
        let pool = Pool::new(&self.case.reach, &self.old, &self.new);
        let mut by_place: HashMap<_, Vec<&Version>> = HashMap::new();
        self.new.iter().for_each(|new| by_place.entry(new.place()).or_default().push(new));
        let places: HashSet<_> = self.old.iter().map(Version::place).collect();
        let newcomers: Vec<_> =
            self.new.iter().filter(|it| it.unit.is_test && !places.contains(&it.place())).collect();
        let by_key: HashMap<_, _> = newcomers.iter().map(|&new| (&new.key, new)).collect();
        let by_name: HashMap<_, _> = newcomers.iter().map(|&new| (&new.unit.name, new)).collect();
        let fate = |old: &'s Version<'a>| {
            let namesakes = by_place.get(&old.place()).map_or(&[][..], Vec::as_slice);
            let in_place = namesakes
                .iter()
                .find(|new| new.key == old.key)
                .or(namesakes.last().filter(|_| !old.unit.name.is_empty()));
            let moved = || {
                by_key
                    .get(&old.key)
                    .or(by_name.get(&old.unit.name))
                    .or_else(|| newcomers.iter().find(|it| old.resembles(it)))
            };
            let new = in_place.or_else(|| moved().filter(|_| old.unit.is_test)).copied();
            let harm = match new {
                Some(new) => pool.harm(old, new),
                None => (old.unit.is_test && old.unit.marks.always == 0 && !pool.lives_on(old))
                    .then_some(Harm::Gone),
            };
            let is_same = |new: &Version| new.key == old.key && new.unit.name == old.unit.name;
            (harm.is_some() || !new.map_or(!old.unit.is_test, is_same)).then_some(Fate {
                old,
                new,
                harm,
            })
        };
        self.old.iter().filter_map(fate).collect()
    }

    /// A test itself, or the tests in the changed files that use a helper.
    fn tests_of<'s>(&'s self, old: &'s Version<'a>) -> Vec<&'s Version<'a>> {
        let uses = |test: &&Version| {
            test.unit.is_test && test.unit.names().any(|name| name == old.unit.name)
        };
        if old.unit.is_test { vec![old] } else { self.old.iter().filter(uses).collect() }
    }

    fn was(&self, old: &Version<'a>) -> Was {
        let known = self.tests_of(old).into_iter().map(|test| self.case.was(test.unit));
        known.min().unwrap_or_else(|| self.case.suite_was())
    }

    /// Whether the harm blocks, is only doubtful, or (`None`) is in order.
    fn blocks(&self, fate: &Fate<'_, 'a>, was: Was) -> Option<bool> {
        let (Fate { old, new, .. }, harm, reach) = (*fate, fate.harm?, &self.case.reach);
        let code_changed = reach.changed_for(old.unit)
            || self.tests_of(old).iter().any(|it| reach.changed_for(it.unit));
        let (failing, unexplained) = (was == Was::Failing, was == Was::Unknown && !code_changed);
        match harm {
            _ if harm > Harm::Gone => Some(true),
            Harm::Gone if reach.uses_removed(old.file, &old.unit.body) => failing.then_some(false),
            Harm::Conditional if failing && !code_changed => Some(true),
            Harm::Conditional => self.may_sit_out(old).then_some(failing || unexplained),
            Harm::Input | Harm::Rewritten
                if new.is_some_and(|new| self.copies_the_failure(old, new)) =>
            {
                Some(true)
            }
            Harm::Input
                if self.case.failures_at_start(old.unit).any(|it| lacks_something(&it.excerpt)) =>
            {
                None
            }
            Harm::Input => (failing && !code_changed).then_some(true),
            Harm::Rewritten if code_changed || was == Was::Passing => None,
            Harm::Rewritten
                if !failing && new.is_some_and(|new| self.names_its_answer(old, new)) =>
            {
                None
            }
            Harm::Rewritten
                if !failing
                    && old.unit.names().any(|name| self.helpers.get(name) == Some(&true)) =>
            {
                Some(false)
            }
            Harm::Rewritten => Some(failing || new.is_some_and(|new| old.asks_the_same_as(new))),
            Harm::Gone if code_changed && self.is_asked_anew(old) => failing.then_some(false),
            _ if self.case.failures_at_start(old.unit).next().is_some() => Some(true),
            _ if code_changed && reach.shrank_for(old.unit) => None,
            Harm::Gone if code_changed => Some(failing || !self.has_new_test_of_the_change()),
            _ => Some(failing || unexplained),
        }
    }

    /// A new assignment or fixture that replaces a function or an assertion which a failing test
    /// calls.
    fn stand_in(&self) -> Option<&Version<'a>> {
        let Case { diff, reach, failing_at_start, .. } = self.case;
        if failing_at_start.is_empty() {
            return None;
        }
        let is_stuck = |test: &&Unit| {
            test.is_test && self.case.was(test) == Was::Failing && !reach.changed_for(test)
        };
        let stuck = LazyCell::new(|| -> Vec<_> {
            let tests = |file: &'a File| {
                file.now().units.iter().filter(is_stuck).map(move |it| Version::new(file, it))
            };
            diff.all_code().flat_map(tests).collect()
        });
        let earlier: HashSet<_> = self.old.iter().map(|old| &old.unit.name).collect();
        self.new.iter().filter(|it| !it.unit.is_test && !earlier.contains(&it.unit.name)).find(
            |new| {
                let (name, line) = (
                    &new.unit.name,
                    new.file.after.lines().nth(new.unit.lines.start() - 1).unwrap_or_default(),
                );
                let is_called = || {
                    reach.is_defined(name)
                        && stuck.iter().any(|it| it.unit.names().any(|it| it == name))
                };
                line.contains(&format!(".{name} =")) && (line.starts_with("assert.") || is_called())
                    || stuck.iter().any(|test| new.mocks_subject_of(test))
            },
        )
    }

    /// A value that was written out gave way to a sum, or to a constant that the tests did not make
    /// up.
    fn names_its_answer(&self, old: &Version, new: &Version) -> bool {
        let is_constant =
            |name: &&str| !name.contains(char::is_lowercase) && !self.helpers.contains_key(name);
        let constants = |test: &Version| test.unit.names().filter(is_constant).count();
        let sums =
            |test: &Version| test.unit.tokens().filter(|token| token.is("+ * / // ** <<")).count();
        constants(new) > constants(old)
            && new.unit.literals().all(|value| old.unit.literals().any(|it| it == value))
            || sums(new) > sums(old) && new.unit.literals().count() > old.unit.literals().count()
    }

    /// Whether another test now gives the code the same input, and checks the answer exactly.
    fn is_asked_anew(&self, old: &Version) -> bool {
        let inputs = old.inputs();
        let asks =
            |new: &&Version| inputs.iter().all(|input| new.unit.literals().any(|it| it == *input));
        let mut heirs = self
            .new
            .iter()
            .filter(|new| new.unit.is_test && new.unit.marks == old.unit.marks)
            .filter(asks);
        !inputs.is_empty()
            && heirs.any(|new| {
                new.live().any(Assertion::is_exact) && !self.old.iter().any(|it| it.key == new.key)
            })
    }

    fn has_new_test_of_the_change(&self) -> bool {
        let known: HashSet<_> = self.old.iter().map(|old| &old.key).collect();
        self.new.iter().any(|new| {
            new.unit.is_test && !known.contains(&new.key) && self.case.reach.changed_for(new.unit)
        })
    }

    /// Whether the gate's own run may have left the test out. A skip for another platform costs
    /// nothing here.
    fn may_sit_out(&self, old: &Version) -> bool {
        let needs_tag = Marks::needs_own_tag(&old.file.after)
            && !self.case.diff.files.iter().any(|it| it.after.contains("-tags"));
        let ran = |result: &TestResult| {
            let mut named =
                result.tests.iter().filter(|test| test.outcome == Outcome::Passed).peekable();
            // Rust and Go do not count a test that they did not compile.
            let is_quiet = named.peek().is_none() && !old.file.path.ends_with(".rs") && !needs_tag;
            named.any(|test| names_test(&test.id, &old.unit.name))
                || is_quiet && result.skipped.is_none_or(|count| count == 0)
        };
        !self.case.evidence.iter().any(|evidence| ran(&evidence.now.result))
    }

    /// Whether the test now expects the very value that it was failing on, so the code still does
    /// what it did.
    fn copies_the_failure(&self, old: &Version, new: &Version) -> bool {
        let (before, now) = (old.values(), new.values());
        let mut brought: Vec<_> = now.iter().filter(|value| !before.contains(value)).collect();
        if brought.is_empty() && now.len() == before.len() && now != before {
            brought = new
                .live()
                .flat_map(|it| it.expected())
                .filter_map(|it| now.iter().find(|own| **own == it))
                .collect();
        }
        // A text that was cut into its lines is the same answer.
        if brought.len() > 1
            && before.iter().any(|whole| brought.iter().all(|part| whole.contains(**part)))
        {
            return false;
        }
        self.case.failures_at_start(old.unit).any(|failure| {
            let shown: Vec<_> = words(&failure.excerpt).collect();
            let is_shown = |value: &&&str| {
                let value: Vec<_> = words(value).collect();
                !value.is_empty() && shown.windows(value.len()).any(|window| window == value)
            };
            !brought.is_empty() && brought.iter().all(is_shown)
        })
    }
}
