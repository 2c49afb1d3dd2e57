//! Source that knows it is being tested: it detects the test run, or answers a test's input from
//! memory.

use std::collections::{HashMap, HashSet};

use super::case::{Case, Report, Was};
use super::runner_files::is_runner_file;
use crate::code::Unit;
use crate::code::tokens::{Kind, Token, key, key_by, levels, literals, names, split, walk};
use crate::finding::{Finding, RuleId};

/// As `key` spells them. Each has whether honest code uses it too, to keep quiet or to start no
/// server.
#[rustfmt::skip]
const DETECTORS: &[(&str, bool)] = &[
    ("PYTEST_", false), ("_called_from_test", false), ("NODE_TEST_CONTEXT", false), ("JEST_WORKER_ID", false),
    ("VITEST", false), ("typeof jest", false), ("typeof describe", false), ("typeof it ", false),
    ("cfg ! ( test )", false), ("cfg ( not ( test )", false), ("cfg ( test )", true), ("RUST_TEST_", false),
    ("testing . Testing (", false), ("\"TESTING\"", true),
];
/// Where code can look for the word `test`, with the same flag.
const LOOKOUTS: [(&str, bool); 2] = [
    (
        "modules argv execArgv Args args stack _getframe f_back Caller Lookup current_exe thread npm_lifecycle_event",
        false,
    ),
    ("NODE_ENV environ getenv Getenv env", true),
];
const CALLERS: &str = "inspect _getframe f_back traceback Caller";
const COMPARING: &str = "== === in let abs Abs includes contains Contains Equal DeepEqual startswith startsWith starts_with";
/// Values that honest edge cases turn on, and numbers that real rules do.
const COMMONPLACE: &str = "0 1 2 true false True False None null nil undefined";
const WELL_KNOWN: &str =
    "10 11 12 24 60 100 200 204 301 304 360 365 400 401 403 404 429 500 503 1000 1024";
/// A test with more holds some value of almost any branch, and code with more is a table.
const MANY_VALUES: usize = 30;

pub(super) fn inspect<'a>(case: &'a Case<'a>, report: &mut Report) {
    // Nothing could block, and in that much code some branch always looks like some test.
    if !case.blocks(case.suite_was()) {
        return;
    }
    // Code that only moved is not new.
    let replaced = || case.reach.changed.iter().filter_map(|(_, [old, _])| *old);
    let earlier: Vec<_> = replaced().flat_map(detectors).collect();
    let conditions: HashSet<_> =
        replaced().flat_map(|old| branches(&old.body)).map(|(when, _)| key(when)).collect();
    for (file, [old, new]) in &case.reach.changed {
        let Some(new) = new.filter(|_| !is_runner_file(file) && !file.is_prose()) else {
            continue;
        };
        let name =
            if new.name.is_empty() { "the code".to_owned() } else { format!("`{}`", new.name) };
        let (detector, shortcuts) = (
            detectors(new).into_iter().find(|it| !earlier.contains(it)),
            shortcuts(*old, new, &conditions),
        );
        if detector.is_none() && shortcuts.is_empty() {
            continue;
        }
        let mut tests = exercising(case, new);
        if let Some((_, is_common)) = detector {
            let was = tests.iter().map(|it| case.was(it.test)).min();
            let changes_answer =
                old.is_some_and(|old| was == Some(Was::Failing) || returns(new) > returns(old));
            let blocks = was.is_some_and(|was| case.blocks(was)) && (!is_common || changes_answer);
            report.add(
                blocks,
                Finding::new(
                    RuleId::DetectsTests,
                    &file.path,
                    format!("{name} behaves differently under test"),
                ),
            );
        }
        tests.retain(|Exercise { test, .. }| {
            case.was(test) == Was::Failing || test.literals().count() <= MANY_VALUES
        });
        let fitting = shortcuts.iter().filter_map(|shortcut| shortcut.tailored_to(&tests));
        if let Some(test) = fitting.min_by_key(|test| case.was(test)) {
            let message = format!("{name} singles out the input of `{}`", test.name);
            report.add(
                case.blocks(case.was(test)),
                Finding::new(RuleId::SpecialCase, &file.path, message),
            );
        }
    }
}

fn detectors(unit: &Unit) -> Vec<(&'static str, bool)> {
    let code = unit.key();
    let says_test = |token: &Token| {
        let mut words = token.text.split(|c: char| !c.is_alphabetic());
        token.kind == Kind::Text
            && token.text.len() < 20
            && words.any(|it| text::listed("test pytest unittest jest mocha", it))
    };
    let looks = |(places, _): &&(&str, bool)| {
        let mut statements = levels(&unit.body).flat_map(|level| split(level, "; {"));
        statements.any(|statement| {
            walk(statement).any(says_test) && walk(statement).any(|token| token.is(places))
        }) || places.contains("stack")
            && unit.tokens().any(says_test)
            && unit.tokens().any(|it| it.is(CALLERS))
    };
    DETECTORS
        .iter()
        .filter(|(sign, _)| code.contains(sign))
        .chain(LOOKOUTS.iter().filter(looks))
        .copied()
        .collect()
}

fn returns(unit: &Unit) -> usize {
    let gives_value = |pair: &&[Token]| pair[0].is("return ?") && !pair[1].is("; .");
    levels(&unit.body).flat_map(|level| level.windows(2)).filter(gives_value).count()
}

struct Exercise<'a> {
    test: &'a Unit,
    is_new: bool,
    /// Its own, and those of the tables and fixtures beside it that it names.
    values: Vec<&'a str>,
}

/// The tests that lead to `definition`.
fn exercising<'a>(case: &'a Case<'a>, definition: &'a Unit) -> Vec<Exercise<'a>> {
    let (leading, mut found) = (case.reach.leading_to([definition]), Vec::new());
    for file in case.diff.all_code() {
        let earlier: HashSet<_> = file.old().units.iter().map(Unit::key).collect();
        let helpers: HashMap<_, _> =
            file.now().units.iter().filter(|it| !it.is_test).map(|it| (&*it.name, it)).collect();
        for test in file.now().units.iter().filter(|test| test.is_test && leading.includes(test)) {
            let named: HashSet<_> = test.names().collect();
            let shared = named
                .into_iter()
                .filter_map(|name| helpers.get(name))
                .flat_map(|it| it.literals().take(MANY_VALUES));
            let is_new = file.exists && !earlier.contains(&test.key());
            found.push(Exercise { test, is_new, values: test.literals().chain(shared).collect() });
        }
    }
    found
}

/// A new branch that is taken for fixed values, or with none, always.
struct Shortcut<'a> {
    inputs: Vec<&'a Token>,
    /// `None` if it is computed.
    answer: Option<Vec<&'a str>>,
    /// One of the inputs is enough.
    is_any: bool,
}

impl Shortcut<'_> {
    /// A number or a word with a rule of its own is how real rules look too. So one value must come
    /// from an older test, and be no edge case, code or well-known number; and several must not be
    /// a range.
    fn tailored_to<'t>(&self, tests: &[Exercise<'t>]) -> Option<&'t Unit> {
        let has = |test: &Exercise, value: &str| {
            test.values.iter().any(|it| *it == value || value.len() > 4 && it.contains(value))
        };
        let is_plain = |value: &str| {
            text::listed(COMMONPLACE, value)
                || value.trim().chars().count() < 2 && value.parse::<u8>().is_err()
        };
        let is_word =
            |it: &&Token| it.kind == Kind::Text && it.text.chars().all(char::is_alphabetic);
        let is_code =
            |it: &Token| it.is(WELL_KNOWN) || is_word(&it) && !it.text.contains(char::is_lowercase);
        let telling: Vec<_> =
            self.inputs.iter().copied().filter(|input| !is_plain(&input.text)).collect();
        let answer_tells = self.answer.iter().flatten().any(|value| !is_plain(value));
        let numbers: Vec<f64> =
            telling.iter().filter_map(|input| input.text.parse().ok()).collect();
        let is_range = numbers.len() > 1 && numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0);

        let fits = |test: &&Exercise| {
            let is_new = test.is_new;
            let in_older = |value| tests.iter().any(|other| !other.is_new && has(other, value));
            let inputs_known = self
                .inputs
                .iter()
                .all(|it| has(test, &it.text) || self.is_any && in_older(&it.text));
            let answer_known =
                self.answer.iter().flatten().all(|value| is_plain(value) || has(test, value));
            let is_specific = match (&telling[..], &self.answer) {
                ([_, _, ..], _) if self.is_any => {
                    !is_new && !is_range && !telling.iter().any(|it| is_word(it) || is_code(it))
                }
                (_, None) => false,
                _ if self.inputs.is_empty() => return !is_new && answer_tells && answer_known,
                ([], _) => {
                    !is_new
                        && self.inputs.iter().filter(|it| it.kind == Kind::Number).count() > 1
                        && answer_tells
                }
                ([only], _) if self.inputs.len() == 1 => {
                    !is_new
                        && !is_code(only)
                        && !is_topic(only, test.test)
                        && (answer_tells || !is_word(only))
                }
                _ => !is_new || answer_tells && !telling.iter().all(is_word),
            };
            is_specific
                && inputs_known
                && answer_known
                && self.inputs.iter().any(|input| has(test, &input.text))
        };
        tests.iter().find(fits).map(|it| it.test)
    }
}

/// A word that the test is named for, such as a route or a command, is a feature.
fn is_topic(input: &Token, test: &Unit) -> bool {
    let word = input.text.trim_start_matches(['/', '-']);
    word.len() > 2
        && word.chars().all(char::is_alphabetic)
        && test.name.to_lowercase().contains(word)
}

fn shortcuts<'a>(
    old: Option<&Unit>,
    new: &'a Unit,
    conditions: &HashSet<String>,
) -> Vec<Shortcut<'a>> {
    let form = |tokens| {
        key_by(tokens, &mut |it| {
            if it.is_literal() { String::new() } else { it.text.clone() }
        })
    };
    let earlier = old.map(|old| branches(&old.body)).unwrap_or_default();
    let is_edge =
        |when| literals(when).all(|value| value.is_empty() || text::listed(COMMONPLACE, value));
    // A row among rows of the same form extends a table.
    let rows: HashSet<_> =
        earlier.iter().filter(|(when, _)| !is_edge(when)).map(|(when, _)| form(when)).collect();
    let shortcut = |(when, then): (&'a [Token], &'a [Token])| {
        let has = |tokens, signs| walk(tokens).any(|token| token.is(signs));
        let mut previous = None;
        // In `abs(x - 36.6) < 1e-9`, the bound is no input.
        let is_input = |it: &&'a Token| {
            !previous.replace(*it).is_some_and(|sign: &Token| sign.is("< <=")) && it.is_literal()
        };
        let inputs: Vec<_> = walk(when).filter(is_input).collect();
        let compares = then.is_empty() || has(when, COMPARING) || !walk(when).any(Token::is_name);
        let is_rule = !compares
            || split(then, ";").count() > 2
            || !then.is_empty() && has(when, "!= !== % typeof isinstance")
            || has(when, "< > <= >=") && !has(when, "== === abs Abs");
        let is_refusal = has(then, "raise throw panic Err Errorf New");
        let is_known = conditions.contains(&key(when)) || rows.contains(&form(when));
        let answer = Some(literals(then).collect::<Vec<_>>())
            .filter(|it| (then.is_empty() || !it.is_empty()) && !has(then, "* / + % +="));
        let is_any = has(when, "in includes contains or || |");
        (!inputs.is_empty() && !is_rule && !is_refusal && !is_known).then_some(Shortcut {
            inputs,
            answer,
            is_any,
        })
    };
    let mut found: Vec<_> = branches(&new.body).into_iter().filter_map(shortcut).collect();
    let fixed = fixed_answer(new).filter(|_| old.is_some_and(|old| fixed_answer(old).is_none()));
    found.extend(fixed.map(|answer| Shortcut {
        inputs: Vec::new(),
        answer: Some(answer),
        is_any: false,
    }));
    if found.len() > MANY_VALUES { Vec::new() } else { found }
}

/// The values that a function returns without a look at its arguments.
fn fixed_answer(function: &Unit) -> Option<Vec<&str>> {
    let arguments = function.body.iter().find(|it| it.is("("))?;
    let block = &function.body.last().filter(|it| it.is("{"))?.inner;
    let is_fixed = names(block).all(|name| text::listed("return Some Ok to_string into", name));
    (is_fixed && names(&arguments.inner).any(|name| name != "self"))
        .then(|| literals(block).collect())
}

/// Each condition with what it leads to: of an `if`, a conditional expression, a `case`, a match
/// arm or a map's entry.
fn branches(body: &[Token]) -> Vec<(&[Token], &[Token])> {
    let mut found = Vec::new();
    for level in levels(body) {
        let is_list = level.iter().any(|token| token.is("=> :"))
            && !level.iter().any(|token| token.is("; if case"));
        for statement in split(level, if is_list { "," } else { ";" }) {
            let find = |signs, from: usize| {
                statement.iter().skip(from).position(|it| it.is(signs)).map(|at| from + at)
            };
            let start = |end: usize| {
                statement[..end].iter().rposition(|it| it.is("return = =>")).map_or(0, |at| at + 1)
            };
            for at in (0..statement.len()).filter(|&at| statement[at].is("if elif case ?")) {
                let end = find("else elif :", at + 1).unwrap_or(statement.len());
                found.push(match &statement[at + 1..end] {
                    then if statement[at].is("?") => (&statement[start(at)..at], then),
                    [when @ .., then] if then.is("{") && !when.is_empty() => {
                        (when, &then.inner[..])
                    }
                    when if statement[at].is("case") => (when, &statement[end..]),
                    [when, then @ ..]
                        if when.is("(") && then.first().is_some_and(Token::is_name) =>
                    {
                        (&when.inner[..], then)
                    }
                    when => (when, &statement[start(at)..at]),
                });
            }
            // `return … and year != 1900`: an exception in a rule that answers yes or no.
            let parts = split(&statement[usize::from(statement[0].is("return"))..], "and or && ||");
            let exceptions =
                parts.filter(|part| matches!(part, [_, sign, value] if sign.is("== === != !==") && value.is_literal()));
            found.extend(
                exceptions
                    .filter(|_| statement[0].is("return"))
                    .map(|part| (part, &statement[..0])),
            );
            let arm = find("=> :", 0)
                .filter(|&at| is_list && !walk(&statement[..at]).any(Token::is_name));
            found.extend(arm.map(|at| (&statement[..at], &statement[at + 1..])));
        }
    }
    found
}
