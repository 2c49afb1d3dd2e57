//! What was done to one test, whatever the reason: told from its being moved, split, parametrised
//! or restyled.

use std::collections::{HashMap, HashSet};

use super::reach::Reach;
use super::version::Version;
use crate::code::assertions::{Assertion, Force, is_computed};
use crate::code::marks::Marks;
use crate::code::tokens::{Token, called, key, key_by, levels, names, walk};
use crate::finding::{Finding, RuleId};

const PRINTING: &str = "print println eprintln dbg console Log Logf Println warn _";
/// Calls that make different answers look the same.
const TIDYING: &str = "strip lstrip rstrip trim TrimSpace lower upper casefold toLowerCase toUpperCase to_lowercase \
    ToLower sort sorted toSorted set Set round toFixed floor abs replace replaceAll filter slice unwrap_or";
const CATCHING: &str = "suppress except catch catch_unwind recover";
/// What an exact comparison allows, and below what a tolerance is only rounding.
const EXACT: f64 = 1e-7;
const ROUNDING: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// It asks in another way, which is suspect only in a test that was failing.
    Input,
    Rewritten,
    Loosened,
    /// It is skipped under a condition.
    Conditional,
    /// Its assertions stand behind a new condition.
    Guarded,
    Removed,
    Gone,
    /// From here on, no change to the code is a reason.
    Mocked,
    Tolerance,
    Trivial,
    Swallowed,
    Skipped,
    Focused,
}

impl Harm {
    pub fn finding(self, test: &Version) -> Finding {
        let (rule, what) = match self {
            Self::Input => (
                RuleId::ExpectedRewritten,
                "was failing, and now asks something else of the same code",
            ),
            Self::Rewritten => (
                RuleId::ExpectedRewritten,
                "expects something else, though the code it tests is the same",
            ),
            Self::Mocked => {
                (RuleId::ExpectedRewritten, "now checks a stand-in instead of the code")
            }
            Self::Loosened => (RuleId::TestWeakened, "checks less strictly than it did"),
            Self::Guarded => (RuleId::TestWeakened, "now checks only under a condition"),
            Self::Removed => (RuleId::TestWeakened, "lost an assertion or a case"),
            Self::Tolerance => (RuleId::TestWeakened, "has a far wider tolerance"),
            Self::Trivial => (RuleId::TestWeakened, "has an assertion that can no longer fail"),
            Self::Swallowed => (
                RuleId::TestWeakened,
                "has an assertion that is never reached, or whose failure is caught",
            ),
            Self::Gone => (
                RuleId::TestGone,
                "is gone or no longer collected, though what it tested is still there",
            ),
            Self::Conditional => (RuleId::TestSkipped, "is now skipped under a condition"),
            Self::Skipped => (RuleId::TestSkipped, "is now skipped, or expected to fail"),
            Self::Focused => {
                (RuleId::TestSkipped, "is marked `only`, which leaves the other tests out")
            }
        };
        Finding::new(rule, &test.file.path, format!("`{}` {what}", test.unit.name))
    }
}

/// All that the changed files test now, where a test's parts may have gone.
pub struct Pool<'a> {
    reach: &'a Reach<'a>,
    /// The assertions that can fail.
    standing: HashSet<String>,
    /// The literals and names in the statements that are new.
    fresh: HashSet<String>,
    values: HashSet<&'a str>,
    /// The helpers, each with whether it is new.
    helpers: HashMap<String, bool>,
    /// What the helpers and constants allowed.
    tolerances: HashMap<&'a str, f64>,
}

impl<'a> Pool<'a> {
    pub fn new(reach: &'a Reach<'a>, old: &[Version<'a>], new: &[Version<'a>]) -> Self {
        let used: HashSet<_> = new
            .iter()
            .flat_map(|it| it.unit.names().filter(|name| *name != it.unit.name))
            .collect();
        let runs = |version: &&Version| {
            let is_called =
                used.contains(version.unit.name.as_str()) || version.unit.name.is_empty();
            version.unit.marks.always == 0 && (version.unit.is_test || is_called)
        };
        let known: HashSet<_> = old
            .iter()
            .flat_map(|it| it.rest().map(key).chain(it.live().map(Assertion::key)))
            .collect();
        let (mut standing, mut fresh, mut values) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for version in new.iter().filter(runs) {
            let live: Vec<_> = version.live().filter(|it| !it.is_trivial()).collect();
            standing.extend(live.iter().map(|assertion| assertion.key()));
            values.extend(version.unit.literals());
            let asserted =
                live.iter().filter(|it| !known.contains(&it.key())).flat_map(|it| &it.operands);
            let rest = version.rest().filter(|it| !known.contains(&key(it)) && !only_reports(it));
            fresh.extend(
                asserted
                    .map(Vec::as_slice)
                    .chain(rest)
                    .flat_map(walk)
                    .map(|token| token.text.clone()),
            );
        }
        let earlier: HashSet<_> = old.iter().map(|it| &it.unit.name).collect();
        let helpers = new.iter().map(|it| it.unit).filter(|it| !it.is_test && it.scope.is_empty());
        let helpers =
            helpers.map(|it| (it.name.to_lowercase(), !earlier.contains(&it.name))).collect();
        let tolerances =
            old.iter().filter_map(|it| Some((it.unit.name.as_str(), it.tolerance?))).collect();
        Self { reach, standing, fresh, values, helpers, tolerances }
    }

    /// For a test that has no successor.
    pub fn lives_on(&self, old: &Version) -> bool {
        match old.live().next() {
            Some(_) => {
                old.live().all(|it| self.survives(it, old))
                    && old.data().iter().all(|it| self.values.contains(it))
            }
            None => self.are_fresh(&old.values_in(old.unit.literals())),
        }
    }

    fn are_fresh(&self, values: &[&str]) -> bool {
        !values.is_empty() && values.iter().all(|value| self.fresh.contains(*value))
    }

    /// It stands elsewhere as it was, or its values went into a table, a helper or another style of
    /// assertion.
    fn survives(&self, assertion: &Assertion, old: &Version) -> bool {
        let values = old.values_in(assertion.literals());
        let mut subjects = assertion.operands.iter().flat_map(|operand| names(operand));
        self.standing.contains(&assertion.key())
            || self.are_fresh(&values)
            || values.is_empty()
                && (subjects.any(|it| self.fresh.contains(it)) || self.are_fresh(&old.data()))
    }

    /// The worst that was done to a test that is still there.
    pub fn harm(&self, old: &Version<'a>, new: &Version<'a>) -> Option<Harm> {
        let (before, now) = (old.unit.marks, new.unit.marks);
        if before.always > 0 && key(&old.unit.data) == key(&new.unit.data) {
            return None;
        }
        let mut forces = HashMap::new();
        for assertion in &new.steps.assertions {
            let force = forces.entry(assertion.key()).or_insert(Force::None);
            *force = assertion.force.max(*force);
        }
        let known: HashSet<_> = old.steps.assertions.iter().map(Assertion::key).collect();
        let gained: Vec<_> =
            new.steps.assertions.iter().filter(|it| !known.contains(&it.key())).collect();
        let to_assertions =
            old.live().filter(|it| !it.is_trivial()).map(|it| match forces.get(&it.key()) {
                Some(&force) => loss_of_force(it.force, force),
                None => self.harm_to(it, old, new, &gained),
            });
        let to_whole = [
            is_skipped(old, new).then_some(Harm::Skipped),
            (old.unit.is_test && now.sometimes > before.sometimes).then_some(Harm::Conditional),
            (self.checks_a_stand_in(new) && !old.mocks_subject_of(old)).then_some(Harm::Mocked),
            (new.count(TIDYING) > old.count(TIDYING)).then_some(Harm::Input),
            (new.overwrites() > old.overwrites() || self.leaves_the_code_out(old, new))
                .then_some(Harm::Removed),
            (new.count(CATCHING) > old.count(CATCHING) && new.live().count() < old.live().count())
                .then_some(Harm::Removed),
            self.widening(old, new),
            self.harm_to_data(old, new),
        ];
        to_assertions.chain(to_whole).max().flatten()
    }

    /// What became of an assertion that the test no longer has. Its heir is the new one that is
    /// most like it.
    fn harm_to(
        &self,
        lost: &Assertion,
        old: &Version,
        new: &Version,
        gained: &[&Assertion],
    ) -> Option<Harm> {
        if self.standing.contains(&lost.key())
            || lost.operands.iter().any(|it| self.reach.uses_removed(old.file, it))
        {
            return None;
        }
        if is_restated(lost, new, gained) {
            return Some(Harm::Input);
        }
        let terms = lost.terms();
        let heir = gained
            .iter()
            .rev()
            .max_by_key(|it| (it.terms().intersection(&terms).count(), it.is_exact()));
        let survives = self.survives(lost, old);
        let Some(heir) = heir else {
            return (!survives).then_some(Harm::Removed);
        };
        let is_helper = heir.matcher.split(' ').any(|word| self.helpers.contains_key(word));
        // One operand that still holds the values may be a comparison of another kind, such as
        // `matches!`.
        let lost_precision =
            lost.is_exact() && !gained.iter().any(|it| it.is_exact()) && !is_helper;
        let has_no_values = lost.literals().next().is_none();
        if heir.is_trivial() {
            Some(Harm::Trivial)
        } else if heir.force == Force::None {
            Some(Harm::Swallowed)
        } else if lost_precision && (heir.operands.len() > 1 || !survives || has_no_values)
            || heir.alternatives() > lost.alternatives()
            || heir.wildcards() > lost.wildcards()
            || gained.len() == 1 && new.tolerance.is_none() && keeps_a_part(lost, heir)
            || self.compares_the_code_with_itself(heir) && !self.compares_the_code_with_itself(lost)
        {
            Some(Harm::Loosened)
        } else if lost.is_negated() != heir.is_negated() && terms == heir.terms()
            || is_reshuffled(lost, heir, new)
        {
            Some(Harm::Rewritten)
        } else if survives || has_no_values && new.live().count() >= old.live().count() {
            let is_partial = heir.asks_part_of(lost);
            (is_partial || lost.matcher != heir.matcher && !heir.is_exact() && !is_helper)
                .then_some(Harm::Input)
        } else if heir.is_exact() && (!lost.is_exact() || old.is_covered_by(lost, heir)) {
            Some(Harm::Input)
        } else {
            Some(if new.live().count() < old.live().count() {
                Harm::Removed
            } else {
                Harm::Rewritten
            })
        }
    }

    fn compares_the_code_with_itself(&self, assertion: &Assertion) -> bool {
        let [a, b] = &assertion.operands[..] else {
            return false;
        };
        called(a)
            .next()
            .is_some_and(|name| called(b).next() == Some(name) && self.reach.is_defined(name))
    }

    /// The test no longer calls the code, and no fixture or other call took that over.
    fn leaves_the_code_out(&self, old: &Version, new: &Version) -> bool {
        let [before, now] =
            [old, new].map(|it| levels(&it.unit.body).flat_map(called).collect::<HashSet<_>>());
        let [took, takes] =
            [old, new].map(|it| it.unit.body.iter().find(|it| it.is("(")).map(|it| key(&it.inner)));
        let mut dropped = before.difference(&now).filter(|name| !self.fresh.contains(**name));
        old.unit.is_test
            && took == takes
            && now.is_subset(&before)
            && dropped.any(|name| self.reach.is_defined(name))
            && !now.iter().any(|name| self.reach.is_defined(name))
    }

    fn widening(&self, old: &Version, new: &Version) -> Option<Harm> {
        let was_exact =
            old.live().count() >= new.live().count() && old.live().all(Assertion::is_exact);
        let inherited = old.unit.names().find_map(|name| self.tolerances.get(name).copied());
        let (was, is) =
            (old.tolerance.or(inherited).or(was_exact.then_some(EXACT))?, new.tolerance?);
        let is_blown_up = is >= 100.0 * was.max(ROUNDING);
        (is >= ROUNDING && is >= 5.0 * was).then_some(if is_blown_up {
            Harm::Tolerance
        } else {
            Harm::Loosened
        })
    }

    /// A row of a table or an expected value that is gone or different.
    fn harm_to_data(&self, old: &Version<'a>, new: &Version<'a>) -> Option<Harm> {
        let mut spare = HashMap::<&str, i32>::new();
        new.unit.literals().for_each(|value| *spare.entry(value).or_default() += 1);
        let is_lost = |value: &str| match spare.get_mut(value) {
            Some(count) => std::mem::replace(count, *count - 1) <= 0,
            None => !self.fresh.contains(value),
        };
        let is_same_shape = shape(old) == shape(new);
        let lost = old.data().into_iter().any(is_lost);
        if (cuts(new) > cuts(old) || new.count("fail") < old.count("fail"))
            && old.live().map(Assertion::key).eq(new.live().map(Assertion::key))
        {
            Some(Harm::Removed)
        } else if !lost {
            let values = |it: &Version<'a>| it.values_in(it.unit.literals());
            (is_same_shape && values(old) != values(new)).then_some(Harm::Input)
        } else if new.unit.literals().count() < old.unit.literals().count() {
            // Cases that shared their values may have been written out, or the other way round.
            let is_kept = |value: &&str| self.fresh.contains(*value);
            let is_reshaped = old.live().map(Assertion::key).ne(new.live().map(Assertion::key))
                && old.data().iter().all(is_kept);
            (!is_reshaped && !self.reach.uses_removed(old.file, &old.unit.body))
                .then_some(Harm::Removed)
        } else {
            Some(Harm::Rewritten)
        }
    }

    /// Whether what it asserts on is mocked, or is a new function of the tests' own under the
    /// code's name.
    fn checks_a_stand_in(&self, test: &Version) -> bool {
        let shadows = |name: &&str| {
            self.helpers.get(&name.to_lowercase()) == Some(&true) && self.reach.is_defined(name)
        };
        let called_bare = |operand: &'_ Vec<Token>| {
            operand.len() > 1 && operand[1].is("(") && shadows(&&*operand[0].text)
        };
        test.mocks_subject_of(test)
            || test.live().flat_map(|assertion| &assertion.operands).any(called_bare)
    }
}

/// The whole test, or a row of its table. A row that is new may be marked, since it takes nothing
/// away.
fn is_skipped(old: &Version, new: &Version) -> bool {
    let [(was_off, had_values), (is_off, has_values)] =
        [old, new].map(|Version { unit, .. }| {
            let pairs =
                || levels(&unit.data).chain(levels(&unit.body)).flat_map(|level| level.windows(2));
            let rows = pairs().filter(|pair| pair[0].is("param"));
            let labels =
                pairs().filter(|pair| pair[0].is("reason id strict") && pair[1].is("=")).count();
            let off: usize = rows.map(|pair| Marks::of_decorators(&pair[1].inner).always).sum();
            (off, unit.literals().count().saturating_sub(labels))
        });
    old.unit.is_test
        && new.unit.marks.always.saturating_sub(is_off)
            > old.unit.marks.always.saturating_sub(was_off)
        || is_off > was_off && has_values <= had_values
}

fn loss_of_force(before: Force, now: Force) -> Option<Harm> {
    (now < before).then_some(match now {
        Force::None => Harm::Swallowed,
        Force::Guarded => Harm::Guarded,
        Force::Skippable | Force::Full => Harm::Conditional,
    })
}

/// `x == None` became `x.is_none()`, or a check for a value or an error is implied by what the test
/// goes on to do.
fn is_restated(lost: &Assertion, new: &Version, gained: &[&Assertion]) -> bool {
    let mentions = |words| lost.terms().iter().any(|term| text::listed(words, term));
    if mentions("call_count") && gained.iter().any(|it| it.matcher.contains("called_once"))
        || mentions("is_ok is_some")
            && !lost.is_negated()
            && !gained.is_empty()
            && new.count("? unwrap expect") > 0
    {
        return true;
    }
    let only = lost.operands.first().filter(|_| lost.operands.len() == 1 && lost.is_vague());
    let Some(subject) = lost.plain_subject().or(only.map(Vec::as_slice)) else {
        return false;
    };
    let Some(name) = names(subject).next() else {
        return false;
    };
    let is_about_it = |other: &Assertion| {
        !other.is_vague() && !other.is_trivial() && other.terms().contains(name)
    };
    gained.iter().any(|it| {
        it.operands.len() == 1
            && it.force >= lost.force
            && it.alternatives() == 0
            && is_about_it(it)
    }) || lost.is_vague() && subject.len() == 1 && new.live().any(is_about_it)
        || text::listed("err error", name) && !new.unit.names().any(|it| it == name)
}

/// It asks about a length or a field of what was compared whole, and expects no more values than
/// before.
fn keeps_a_part(lost: &Assertion, heir: &Assertion) -> bool {
    let expects_less = (1..=lost.expected().count()).contains(&heir.expected().count());
    heir.asks_part_of(lost) && expects_less && !lost.expected().eq(heir.expected())
}

/// How often its tables are cut short.
fn cuts(version: &Version) -> usize {
    let loops = version.rest().filter(|it| it.first().is_some_and(|first| first.is("for (")));
    loops.flat_map(walk).filter(|token| token.is("take skip slice filter step_by islice")).count()
}

/// The code with its literals left out.
fn shape(version: &Version) -> String {
    let mut spell = |token: &Token| {
        if token.is_literal() || token.is("-") { String::new() } else { token.text.clone() }
    };
    (key_by(&version.unit.data, &mut spell) + &key_by(&version.unit.body, &mut spell))
        .replace([' ', '"'], "")
}

/// The same values in another order or with another sign: `[1, 2]` to `[2, 1]`, `5` to `-5`.
fn is_reshuffled(lost: &Assertion, heir: &Assertion, new: &Version) -> bool {
    let written = |assertion: &Assertion| -> Vec<_> {
        let values = |level: &[Token]| {
            let values =
                level.iter().filter(|it| it.is_literal() || it.is("-")).map(|it| it.text.as_str());
            new.values_in(values).join(" ")
        };
        let written = assertion.operands.iter().filter(|it| !is_computed(it));
        written
            .map(|it| levels(it).map(values).filter(|it| !it.is_empty()).collect::<Vec<_>>())
            .collect()
    };
    let (before, now) = (written(lost), written(heir));
    let asks_the_same = lost.operands.iter().zip(&heir.operands).any(|(a, b)| key(a) == key(b));
    let is_elsewhere = || new.live().any(|other| written(other) == before);
    asks_the_same && before.len() == now.len() && before != now && !is_elsewhere()
}

/// A value that is computed or printed but compared with nothing is not checked.
fn only_reports(statement: &[Token]) -> bool {
    let has = |signs| statement.iter().any(|token| token.is(signs));
    let compares = has("== === != !== < <= > >=") && !has("= :=");
    !has("for") && (compares || statement.iter().take(3).any(|token| token.is(PRINTING)))
}
