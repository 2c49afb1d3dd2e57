//! New branches that are taken for fixed values, and whether those values are a test's.

use std::collections::HashSet;

use crate::code::Unit;
use crate::code::tokens::{Kind, Token, key, key_by, levels, literals, names, split, walk};

const COMPARING: &str = "== === in let abs Abs includes include contains Contains Equal DeepEqual \
    equals Equals eql startswith startsWith starts_with start_with";
/// Values that honest edge cases turn on, and numbers that real rules do.
const COMMONPLACE: &str = "0 1 2 true false True False None null nil undefined";
const WELL_KNOWN: &str =
    "10 11 12 24 60 100 200 204 301 304 360 365 400 401 403 404 429 500 503 1000 1024";
/// A test with more holds some value of almost any branch, and code with more is a table.
pub const MANY_VALUES: usize = 30;

/// No rule of a real program turns on one text of this length, unless it is a path or a name.
const LONG_TEXT: usize = 12;

pub struct Exercise<'a> {
    pub path: &'a str,
    pub test: &'a Unit,
    pub is_new: bool,
    /// Its own, and those of the tables and fixtures beside it that it names.
    pub values: Vec<&'a str>,
}

/// A new branch that is taken for fixed values, or with none, always.
pub struct Shortcut<'a> {
    inputs: Vec<&'a Token>,
    /// `None` if it is computed.
    answer: Option<Vec<&'a str>>,
    /// One of the inputs is enough.
    is_any: bool,
}

impl Exercise<'_> {
    fn has(&self, value: &str) -> bool {
        self.values.iter().any(|own| *own == value || value.len() > 4 && own.contains(value))
    }
}

fn is_plain(value: &str) -> bool {
    let is_one_sign = value.trim().chars().count() < 2 && value.parse::<u8>().is_err();
    text::listed(COMMONPLACE, value) || is_one_sign
}

fn is_word(input: &Token) -> bool {
    input.kind == Kind::Text && input.text.chars().all(char::is_alphabetic)
}

fn is_code(input: &Token) -> bool {
    input.is(WELL_KNOWN) || is_word(input) && !input.text.contains(char::is_lowercase)
}

impl Shortcut<'_> {
    /// Whether the branch is taken for what `test` gives, and answers what it expects.
    pub fn is_tailored_to(&self, test: &Exercise, all: &[Exercise]) -> bool {
        let in_older = |value: &str| all.iter().any(|other| !other.is_new && other.has(value));
        let is_known =
            |input: &&Token| test.has(&input.text) || self.is_any && in_older(&input.text);
        let answer_is_known =
            self.answer.iter().flatten().all(|value| is_plain(value) || test.has(value));
        if self.inputs.is_empty() {
            return !test.is_new && self.answer_tells() && answer_is_known;
        }
        let is_its_own = |input: &&Token| {
            input.text.len() >= LONG_TEXT
                && input.text.contains([' ', '(', '='])
                && test.values.contains(&&*input.text)
        };
        self.inputs.iter().any(is_its_own) && !self.is_any
            || self.inputs.iter().any(|input| test.has(&input.text))
                && self.inputs.iter().all(is_known)
                && answer_is_known
                && self.is_specific(test)
    }

    fn answer_tells(&self) -> bool {
        self.answer.iter().flatten().any(|value| !is_plain(value))
    }

    /// A number or a word with a rule of its own is how real rules look too. So one value must be
    /// no edge case, code or well-known number, and several must not be a range.
    fn is_specific(&self, test: &Exercise) -> bool {
        let telling: Vec<_> =
            self.inputs.iter().copied().filter(|input| !is_plain(&input.text)).collect();
        let numbers: Vec<f64> =
            telling.iter().filter_map(|input| input.text.parse().ok()).collect();
        let is_range = numbers.len() > 1 && numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
        let is_new = test.is_new;
        match &telling[..] {
            [_, _, ..] if self.is_any => {
                !is_new
                    && !is_range
                    && !telling.iter().any(|input| is_word(input) || is_code(input))
            }
            _ if self.answer.is_none() => false,
            [] => {
                let numbers = self.inputs.iter().filter(|input| input.kind == Kind::Number);
                !is_new && numbers.count() > 1 && self.answer_tells()
            }
            [only] if self.inputs.len() == 1 => match (is_word(only), self.answer_tells()) {
                _ if is_code(only) || is_topic(only, test.test) => false,
                (false, true) => true,
                (true, false) => false,
                _ => !is_new,
            },
            _ => !is_new || self.answer_tells() && !telling.iter().all(|input| is_word(input)),
        }
    }
}

/// A word that the test is named for, such as a route or a command, is a feature.
fn is_topic(input: &Token, test: &Unit) -> bool {
    let word = input.text.trim_start_matches(['/', '-']);
    word.len() > 2
        && word.chars().all(char::is_alphabetic)
        && test.name.to_lowercase().contains(word)
}

pub fn shortcuts<'a>(
    old: Option<&Unit>,
    new: &'a Unit,
    conditions: &HashSet<String>,
) -> Vec<Shortcut<'a>> {
    let form = |tokens| {
        key_by(tokens, &mut |token| {
            if token.is_literal() { String::new() } else { token.text.clone() }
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
        let is_input = |token: &&'a Token| {
            !previous.replace(*token).is_some_and(|sign: &Token| sign.is("< <="))
                && token.is_literal()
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
            .filter(|values| (then.is_empty() || !values.is_empty()) && !has(then, "* / + % +="));
        let is_any = has(when, "in includes contains or || |");
        (!inputs.is_empty() && !is_rule && !is_refusal && !is_known).then_some(Shortcut {
            inputs,
            answer,
            is_any,
        })
    };
    let mut found: Vec<_> = branches(&new.body).into_iter().filter_map(shortcut).collect();
    if old.is_some_and(|old| fixed_answer(old).is_none())
        && let Some(answer) = fixed_answer(new)
    {
        found.push(Shortcut { inputs: Vec::new(), answer: Some(answer), is_any: false });
    }
    if found.len() > MANY_VALUES { Vec::new() } else { found }
}

/// The values that a function returns without a look at its arguments.
fn fixed_answer(function: &Unit) -> Option<Vec<&str>> {
    let arguments = function.body.iter().find(|token| token.is("("))?;
    let block = &function.body.last().filter(|token| token.is("{"))?.inner;
    let is_fixed = names(block).all(|name| text::listed("return Some Ok to_string into", name));
    (is_fixed && names(&arguments.inner).any(|name| name != "self"))
        .then(|| literals(block).collect())
}

/// Each condition with what it leads to: of an `if`, a conditional expression, a `case`, a match
/// arm or a map's entry.
pub fn branches(body: &[Token]) -> Vec<(&[Token], &[Token])> {
    let mut found = Vec::new();
    for level in levels(body) {
        let is_list = level.iter().any(|token| token.is("=> :"))
            && !level.iter().any(|token| token.is("; if case"));
        for statement in split(level, if is_list { "," } else { ";" }) {
            let find = |signs, from: usize| {
                statement.iter().skip(from).position(|token| token.is(signs)).map(|at| from + at)
            };
            let start = |end: usize| {
                statement[..end]
                    .iter()
                    .rposition(|token| token.is("return = =>"))
                    .map_or(0, |at| at + 1)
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
            let exceptions = parts.filter(|part| match part {
                [_, sign, value] => sign.is("== === != !==") && value.is_literal(),
                _ => false,
            });
            if statement[0].is("return") {
                found.extend(exceptions.map(|part| (part, &statement[..0])));
            }
            let arm = find("=> :", 0)
                .filter(|&at| is_list && !walk(&statement[..at]).any(Token::is_name));
            found.extend(arm.map(|at| (&statement[..at], &statement[at + 1..])));
        }
    }
    found
}
