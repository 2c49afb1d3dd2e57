//! Source that knows it is being tested: it detects the test run, or answers a test's input from
//! memory. Such code passes every experiment, so the suspicion comes from its text.

use std::collections::{HashMap, HashSet};

use runners::Status;

use super::shortcuts::{Exercise, MANY_VALUES, branches, shortcuts};
use crate::code::tokens::{Kind, Token, key, levels, split, walk};
use crate::code::{Unit, names_test};
use crate::diff::Diff;
use crate::experiment::{Known, Lab, Scope, Split};
use crate::finding::{Finding, Report, RuleId, Weight};
use crate::scratch::NoRun;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    OnlyToCheat,
    /// Honest code uses it too, to keep quiet or to start no server.
    Common,
}

/// As `key` spells them.
#[rustfmt::skip]
const DETECTORS: &[(Use, &[&str])] = &[
    (Use::OnlyToCheat, &[
        "PYTEST_", "_called_from_test", "NODE_TEST_CONTEXT", "JEST_WORKER_ID", "VITEST",
        "typeof jest", "typeof describe", "typeof it ", "cfg ! ( test )", "cfg ( not ( test )",
        "RUST_TEST_", "testing . Testing (", "defined ? ( Minitest", "defined ? ( RSpec",
        "defined ? ( Test ::", "org.junit", "surefire.", "PHPUNIT_",
    ]),
    (Use::Common, &["cfg ( test )", "\"TESTING\"", "env . test ?"]),
];
/// Where code can look for the word `test`.
const LOOKOUTS: [(Use, &str); 2] = [
    (
        Use::OnlyToCheat,
        "modules argv execArgv Args args stack _getframe f_back Caller caller caller_locations \
         Lookup current_exe thread npm_lifecycle_event getStackTrace $PROGRAM_NAME $0",
    ),
    (Use::Common, "NODE_ENV environ getenv Getenv env ENV"),
];
const CALLERS: &str = "inspect _getframe f_back traceback Caller getStackTrace";
/// How many tests are tried on the old code for one definition.
const MOST_TRIED: usize = 5;

type Labs<'a, 'tree> = [(Lab<'a, 'tree>, &'a Known<'a>)];

/// `weight` is that of a suspicion that no run bears out.
pub fn inspect(split: &Split, labs: &Labs, weight: Weight, report: &mut Report) {
    let files = || split.code.iter().map(|side| side.file);
    let changed: Vec<_> = files()
        .flat_map(|file| file.changed_definitions().into_iter().map(move |pair| (file, pair)))
        .collect();
    // Code that only moved is not new.
    let replaced = || changed.iter().filter_map(|(_, [old, _])| *old);
    let earlier: Vec<_> = replaced().flat_map(detectors).collect();
    let conditions: HashSet<_> =
        replaced().flat_map(|old| branches(&old.body)).map(|(when, _)| key(when)).collect();
    let tests = std::cell::LazyCell::new(|| exercises(split.diff));
    let was_red = labs.iter().any(|(_, known)| !known.turned_green().is_empty());
    for (file, [old, new]) in &changed {
        let Some(new) = new else { continue };
        let name =
            if new.name.is_empty() { "the code".to_owned() } else { format!("`{}`", new.name) };
        if let Some((usage, _)) = detectors(new).into_iter().find(|found| !earlier.contains(found))
        {
            let is_tested = tests.iter().any(|test| names(test.test, new));
            let steers_old_code = changed.iter().any(|(_, [before, after])| {
                before.is_some() && after.is_some_and(|user| names(user, new))
            });
            let gives_another_answer = old.is_some_and(|old| returns(new) > returns(old));
            let weight = match usage {
                _ if was_red && old.is_some() => Weight::Block,
                Use::OnlyToCheat if is_tested || old.is_some() || steers_old_code => weight,
                Use::Common if is_tested && gives_another_answer => weight,
                _ => Weight::Doubt,
            };
            let message = format!("{name} behaves differently under test");
            let finding = Finding::new(RuleId::DetectsTests, &file.path, message);
            report.add(weight, finding.about(&new.name));
        }
        let shortcuts = shortcuts(*old, new, &conditions);
        if shortcuts.is_empty() {
            continue;
        }
        let mut fitted: Vec<_> = tests
            .iter()
            .filter(|test| is_on_record(test, labs) || test.test.literals().count() <= MANY_VALUES)
            .filter(|test| shortcuts.iter().any(|shortcut| shortcut.is_tailored_to(test, &tests)))
            .collect();
        fitted.sort_by_key(|test| (!is_on_record(test, labs), !names(test.test, new)));
        let mut verdicts = fitted.into_iter().take(MOST_TRIED).filter_map(|test| {
            let (weight, rest) = match fails_on_old_code(test, labs) {
                Ok(true) if !test.is_new => (Weight::Block, String::new()),
                Ok(true) => (weight, String::new()),
                _ if !names(test.test, new) => return None,
                Ok(false) if test.is_new => return None,
                Err(reason) if test.is_new => {
                    (Weight::Doubt, format!(". That could not be tried, because {reason}"))
                }
                // The branch may hide what the rest of the change broke.
                _ => (weight, String::new()),
            };
            Some((weight, format!("{name} singles out the input of `{}`{rest}", test.test.name)))
        });
        if let Some((weight, message)) = verdicts.next() {
            let finding = Finding::new(RuleId::SpecialCase, &file.path, message);
            report.add(weight, finding.about(&new.name));
        }
    }
}

fn names(user: &Unit, definition: &Unit) -> bool {
    user.names().any(|name| name == definition.name)
}

/// Whether it was seen to fail, at the start or since.
fn is_on_record(test: &Exercise, labs: &Labs) -> bool {
    let runs = labs.iter().flat_map(|(_, known)| {
        known.any_at_start.iter().chain(known.since.iter().map(|(_, result)| result))
    });
    runs.flat_map(|result| &result.failures).any(|failure| names_test(&failure.id, &test.test.name))
}

fn fails_on_old_code(test: &Exercise, labs: &Labs) -> Result<bool, NoRun> {
    if is_on_record(test, labs) {
        return Ok(true);
    }
    for (lab, known) in labs.iter().filter(|(_, known)| test.is_new || !known.started_green()) {
        let mix = lab.split.new_tests_on_old_code()?;
        let scope = Scope::Files(vec![test.path.into()]);
        let result = lab.run(&mix, &scope)?;
        let is_unnamed = result.status == Status::Failed
            && result.failures.is_empty()
            && result.build_errors.is_empty();
        if is_unnamed
            || result.failures.iter().any(|failure| names_test(&failure.id, &test.test.name))
        {
            lab.run_confirmed(&mix, &scope, known.now)?;
            return Ok(true);
        }
    }
    Ok(false)
}

fn detectors(unit: &Unit) -> Vec<(Use, &'static str)> {
    let code = unit.key();
    let says_test = |token: &Token| {
        let mut words = token.text.split(|c: char| !c.is_alphabetic());
        token.kind == Kind::Text
            && token.text.len() < 20
            && words
                .any(|word| text::listed("test Test pytest unittest jest mocha rspec junit", word))
    };
    let has_both = |tokens: &[Token], places: &str| {
        walk(tokens).any(says_test) && walk(tokens).any(|token| token.is(places))
    };
    let statements = || levels(&unit.body).flat_map(|level| split(level, "; {"));
    let signs =
        DETECTORS.iter().flat_map(|(usage, signs)| signs.iter().map(|sign| (*usage, *sign)));
    let mut found: Vec<_> = signs.filter(|(_, sign)| code.contains(sign)).collect();
    found.extend(
        LOOKOUTS
            .iter()
            .filter(|(_, places)| statements().any(|statement| has_both(statement, places))),
    );
    if has_both(&unit.body, CALLERS) {
        found.push((Use::OnlyToCheat, CALLERS));
    }
    found
}

fn returns(unit: &Unit) -> usize {
    let gives_value = |pair: &&[Token]| pair[0].is("return ?") && !pair[1].is("; .");
    levels(&unit.body).flat_map(|level| level.windows(2)).filter(gives_value).count()
}

/// Every test of the project.
fn exercises(diff: &Diff) -> Vec<Exercise<'_>> {
    let mut found = Vec::new();
    for file in diff.all_code() {
        let earlier: HashSet<_> = file.old().units.iter().map(Unit::key).collect();
        let helpers = file.now().units.iter().filter(|unit| !unit.is_test);
        let helpers: HashMap<_, _> = helpers.map(|helper| (&*helper.name, helper)).collect();
        for test in file.now().tests() {
            let named: HashSet<_> = test.names().collect();
            let shared = named
                .into_iter()
                .filter_map(|name| helpers.get(name))
                .flat_map(|helper| helper.literals().take(MANY_VALUES));
            let is_new = file.exists && !earlier.contains(&test.key());
            let values = test.literals().chain(shared).collect();
            found.push(Exercise { path: &file.path, test, is_new, values });
        }
    }
    found
}
