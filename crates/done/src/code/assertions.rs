//! An assertion in one form for every library: how it compares, and what.

use std::collections::HashSet;

use super::tokens::{Kind, Token, constant, key, levels, literals, names, split, walk};

const UNARY: &str = "assert ok asserttrue assertfalse true false truthy falsy assertisnone assertisnotnone noerror nil";
const EQUALITY: &str = "== === != !==";
const EQUATING: [&str; 8] =
    ["eq", "==", "!=", "same", "assert_ne", "called_with", "once_with", "calledwith"];
/// What stands for any value in an expected one.
const WILDCARDS: &str = "ANY anything Anything";
const PLAIN: &str = "None null nil undefined true false True False 0 [";
const TOLERANCES: &str = "delta abs rel tol atol rtol tolerance eps epsilon relative slack margin";
const ROUGHLY: [&str; 8] =
    ["approx", "almost", "close", "near", "indelta", "inepsilon", "abs_diff", "relative"];

/// How surely an assertion that does not hold fails its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    /// It never runs, or its failure is caught.
    None,
    /// It runs under a condition.
    Guarded,
    /// It runs unless the test is openly skipped, or on another platform.
    Skippable,
    Full,
}

#[derive(Clone, Debug)]
pub struct Assertion {
    /// The words and signs that say how the operands are compared, in lower case.
    pub matcher: String,
    /// Without any message.
    pub operands: Vec<Vec<Token>>,
    pub force: Force,
}

impl Assertion {
    /// `head` is a statement up to its block, or the condition under which a test fails.
    pub fn read(head: &[Token], fails_if: bool) -> Self {
        let is_keyword = matches!(head, [word, colon, ..] if word.is("assert") && colon.is(":"));
        let (mut matcher, mut operands) = match (fails_if, is_keyword) {
            (true, _) => (vec!["!"], Vec::from_iter(split(head, ";").last())),
            (_, true) => (Vec::new(), Vec::from_iter(split(&head[2..], ",").next())),
            _ => call_parts(head),
        };
        while let [operand] = operands[..] {
            let position = |signs| operand.iter().position(|token| token.is(signs));
            operands = match (operand, position(EQUALITY).or(position("< > <= >= is in"))) {
                ([group], _) if group.is("(") => vec![&group.inner],
                _ if position("|| && or and => ,").is_some() => break,
                (_, Some(at)) => {
                    let end = at
                        + 1
                        + usize::from(operand.get(at + 1).is_some_and(|next| next.is("not")));
                    matcher.extend(operand[at..end].iter().map(|sign| sign.text.as_str()));
                    vec![&operand[..at], &operand[end..]]
                }
                ([not, rest @ ..], _) if not.is("! not") => {
                    matcher.push("!");
                    vec![rest]
                }
                _ => break,
            };
        }
        let operands = operands.into_iter().map(<[Token]>::to_vec).collect();
        Self { matcher: matcher.join(" ").to_lowercase(), operands, force: Force::Full }
    }

    pub fn key(&self) -> String {
        self.operands.iter().fold(self.matcher.clone(), |all, operand| all + "|" + &key(operand))
    }

    pub fn terms(&self) -> HashSet<&str> {
        self.operands
            .iter()
            .flat_map(|operand| walk(operand))
            .map(|token| token.text.as_str())
            .collect()
    }

    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.operands.iter().flat_map(|operand| literals(operand))
    }

    /// The literals of the operands that are written out rather than computed.
    pub fn expected(&self) -> impl Iterator<Item = &str> {
        self.operands
            .iter()
            .filter(|it| self.operands.len() > 1 && !is_computed(it))
            .flat_map(|it| literals(it))
    }

    /// The subject of a comparison with nothing, zero or a truth value, for which libraries have
    /// shorter forms.
    pub fn plain_subject(&self) -> Option<&[Token]> {
        let [a, b] = &self.operands[..] else {
            return None;
        };
        let is_plain =
            |it: &[Token]| matches!(it, [only] if only.is(PLAIN) && only.inner.is_empty());
        [(a, b), (b, a)]
            .into_iter()
            .find(|(_, value)| is_plain(value))
            .map(|(subject, _)| &subject[..])
    }

    /// It only sees that there is a value, or one of some type.
    pub fn is_vague(&self) -> bool {
        let is_about_type = self.terms().iter().any(|term| text::listed("typeof isinstance", term));
        is_about_type
            || ["notnone", "is not", "defined"].iter().any(|sign| self.matcher.contains(sign))
    }

    pub fn is_negated(&self) -> bool {
        let negates = |part: &&str| {
            part.contains("not")
                || part.ends_with("false")
                || text::listed("! != !== assert_ne", part)
        };
        self.matcher.split(' ').filter(negates).count() % 2 == 1
    }

    /// The sign between the parts of a condition of which one is enough.
    fn either(&self) -> &'static str {
        if self.is_negated() { "&& and" } else { "|| or" }
    }

    pub fn alternatives(&self) -> usize {
        self.operands.iter().flatten().filter(|token| token.is(self.either())).count()
    }

    pub fn wildcards(&self) -> usize {
        self.operands
            .iter()
            .flat_map(|operand| walk(operand))
            .filter(|token| token.is(WILDCARDS))
            .count()
    }

    /// Whether it asks about something made from what `whole` compares, such as its length or one
    /// field.
    pub fn asks_part_of(&self, whole: &Self) -> bool {
        let (Some(part), Some(whole)) = (self.subject(), whole.subject()) else {
            return false;
        };
        part != whole && part.contains(&whole)
    }

    /// The first operand that is not written out.
    fn subject(&self) -> Option<String> {
        self.operands.iter().find(|it| is_computed(it)).map(|it| format!(" {}", key(it)))
    }

    /// It pins a value down, where others bound it or only see that there is one.
    pub fn is_exact(&self) -> bool {
        let equates = |part: &str| {
            let is_bound =
                ["than", "greater", "less", "countequal"].iter().any(|word| part.contains(word));
            !is_bound && EQUATING.iter().chain(&ROUGHLY).any(|sign| part.contains(sign))
                || text::listed("is tobe assertis", part)
        };
        let mentions =
            |words| self.operands.iter().any(|operand| walk(operand).any(|token| token.is(words)));
        let compares_all =
            self.operands.len() == 1 && mentions(EQUALITY) && self.alternatives() == 0;
        let compares =
            self.operands.len() > 1 && self.matcher.split(' ').any(equates) && !self.is_negated();
        (compares || compares_all || mentions("abs Abs DeepEqual Equal Is isclose"))
            && !mentions("typeof isinstance")
    }

    /// It holds whatever the code does.
    pub fn is_trivial(&self) -> bool {
        let is_settled = |operand: &Vec<Token>| {
            self.alternatives() > 0
                && split(operand, self.either()).any(|it| constant(it) == Some(!self.is_negated()))
        };
        let is_fixed = self.operands.iter().all(|operand| names(operand).next().is_none());
        matches!(&self.operands[..], [a, b] if key(a) == key(b))
            || matches!(&self.operands[..], [tuple] if self.matcher.is_empty() && tuple.iter().any(|it| it.is(",")))
            || is_fixed
                && !self.operands.is_empty()
                && !["assertions", "call"].iter().any(|it| self.matcher.contains(it))
            || self.operands.iter().any(is_settled)
    }
}

/// The words and the arguments of a chain such as `expect(a).not.toBe(b)`.
fn call_parts(chain: &[Token]) -> (Vec<&str>, Vec<&[Token]>) {
    let (mut words, mut operands) = (Vec::<&str>::new(), Vec::new());
    for token in chain {
        if token.is("(") {
            let compared =
                if words.last().is_some_and(|word| text::listed(UNARY, &word.to_lowercase())) {
                    1
                } else {
                    2
                };
            let arguments =
                split(&token.inner, ",").filter(|it| !matches!(it, [context] if context.is("t")));
            let is_message = |(at, it): &(usize, &[Token])| {
                *at >= compared && (it[0].kind == Kind::Text || it[0].is("msg"))
            };
            operands.extend(
                arguments
                    .enumerate()
                    .take_while(|it| !is_message(it))
                    .map(|(_, argument)| argument),
            );
        } else if token.kind == Kind::Word && !token.is("self await return t with") {
            words.push(&token.text);
        }
    }
    (words, operands)
}

/// Whether the code reads a variable or calls a function, other than to build a plain value.
pub fn is_computed(tokens: &[Token]) -> bool {
    let builds = |name: &Token| {
        name.text.starts_with(char::is_uppercase) || name.is("approx to_string to_owned into from")
    };
    let calls = |pair: &[Token]| pair[0].is_name() && pair[1].is("(") && !builds(&pair[0]);
    let is_variable =
        tokens.first().is_some_and(Token::is_name) && !walk(tokens).any(|token| token.is("( ! {"));
    is_variable || levels(tokens).any(|level| level.windows(2).any(calls))
}

/// The numbers in the body of `name` that say how far a value may be off, each with how far.
pub fn tolerances<'a>(name: &str, body: &'a [Token]) -> Vec<(&'a Token, f64)> {
    let has =
        |name: &str, parts: &[&str]| parts.iter().any(|part| name.to_lowercase().contains(part));
    let is_tolerance =
        |name: &str| name.to_lowercase().split('_').any(|word| text::listed(TOLERANCES, word));
    let number = |tokens: &'a [Token]| {
        let (sign, token) =
            if tokens.first()?.is("-") { (-1.0, tokens.get(1)?) } else { (1.0, &tokens[0]) };
        Some((token, sign * token.text.parse::<f64>().ok().filter(|_| token.kind == Kind::Number)?))
    };
    let digits = |tokens| number(tokens).map(|(token, digits)| (token, 10_f64.powf(-digits) / 2.0));
    let mut found = Vec::new();
    for piece in levels(body).flat_map(|level| split(level, "; ,")) {
        let target = piece
            .iter()
            .find(|it| it.is_name() && !it.is("let const var"))
            .filter(|_| !piece[0].is(": ="));
        let measures = || names(piece).any(|name| has(name, &["abs", "diff"]));
        for (at, token) in piece.iter().enumerate() {
            let value = &piece[at + 1..];
            let arguments = value.first().into_iter().flat_map(|group| split(&group.inner, ","));
            let arguments: Vec<_> = arguments.filter(|argument| !argument[0].is("t")).collect();
            found.extend(match arguments[..] {
                _ if token.is("= := :") && target.is_some_and(|it| it.is("places decimal")) => {
                    digits(value)
                }
                _ if token.is("= := :") && is_tolerance(target.map_or(name, |it| &it.text)) => {
                    number(value)
                }
                _ if token.is("< <= > >=") && measures() => number(value),
                [_, last] if token.is("toBeCloseTo") => digits(last),
                [_, _, last] if token.is("assertAlmostEqual") => digits(last),
                [_, last] if token.is("closeTo approx") => number(last),
                [_, _, last] if has(&token.text, &ROUGHLY) => number(last),
                [.., last] if has(&token.text, &["less"]) && measures() => number(last),
                _ => None,
            });
        }
    }
    found
}
