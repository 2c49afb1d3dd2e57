//! A test, or a helper of tests, on one side of the change: what it asserts, and with which values.

use std::collections::HashSet;

use crate::code::Unit;
use crate::code::assertions::{Assertion, Force, is_computed, tolerances};
use crate::code::steps::Steps;
use crate::code::tokens::{Language, Token, called, key, levels, literals, names, walk};
use crate::diff::File;

/// Parts of the names that expected values and tables go by.
const EXPECTING: [&str; 4] = ["want", "expect", "case", "tests"];
const MOCKING: &str = "patch setattr mock Mock MagicMock spyOn stub method";

pub struct Version<'a> {
    pub file: &'a File,
    pub unit: &'a Unit,
    pub key: String,
    pub steps: Steps<'a>,
    /// The furthest that it lets a value be off.
    pub tolerance: Option<f64>,
    /// The numbers that say so and the titles of its rows, which are no expected values.
    incidental: HashSet<&'a str>,
}

impl<'a> Version<'a> {
    pub fn new(file: &'a File, unit: &'a Unit) -> Self {
        let found = tolerances(&unit.name, &unit.body);
        let tolerance = found.iter().map(|(_, size)| *size).reduce(f64::max);
        let incidental = found
            .iter()
            .map(|(number, _)| number.text.as_str())
            .chain(row_titles(&unit.body))
            .collect();
        Self { file, unit, key: unit.key(), steps: Steps::of(&unit.body), tolerance, incidental }
    }

    pub fn place(&self) -> (&'a str, &'a [String], &'a str, bool) {
        (&self.file.path, &self.unit.scope, &self.unit.name, self.unit.is_test)
    }

    /// The assertions that can fail it.
    pub fn live(&self) -> impl Iterator<Item = &Assertion> {
        self.steps.assertions.iter().filter(|assertion| assertion.force != Force::None)
    }

    /// Its statements other than assertions, and its decorators.
    pub fn rest(&self) -> impl Iterator<Item = &'a [Token]> {
        self.steps.others.iter().copied().chain([&self.unit.data[..]])
    }

    pub fn values_in<'t>(&self, values: impl Iterator<Item = &'t str>) -> Vec<&'t str> {
        values.filter(|value| !self.incidental.contains(value)).collect()
    }

    /// The values of its tables, and the expected values that stand outside its assertions.
    pub fn data(&self) -> Vec<&'a str> {
        let operands = self.live().flat_map(|assertion| &assertion.operands);
        let compared: HashSet<_> =
            operands.filter(|it| it.len() == 1).map(|it| &it[0].text).collect();
        let holds_values = |statement: &&[Token]| {
            let (target, value) = statement
                .split_at(statement.iter().position(|it| it.is("= := in of")).unwrap_or(0));
            let is_plain = !walk(value).any(|token| token.is("("));
            statement.first().is_some_and(|first| first.is("for = :"))
                || names(target)
                    .any(|name| EXPECTING.iter().any(|word| name.to_lowercase().contains(word)))
                || is_plain && target.last().is_some_and(|name| compared.contains(&name.text))
        };
        let tables: Vec<&[Token]> = match self.file.language() {
            Some(Language::Script) => vec![&self.unit.data],
            _ => {
                let is_table = |pair: &&[Token]| {
                    pair[0].is("parametrize expand")
                        || pair[1].inner.first().is_some_and(|it| it.is("case test_case"))
                };
                self.unit.data.windows(2).filter(is_table).map(|pair| &pair[1].inner[..]).collect()
            }
        };
        self.values_in(
            self.steps.others.iter().copied().filter(holds_values).chain(tables).flat_map(literals),
        )
    }

    pub fn values(&self) -> Vec<&str> {
        [self.values_in(self.live().flat_map(Assertion::literals)), self.data()].concat()
    }

    /// The same test under another name: it asks one of the same questions, and as many or under a
    /// longer name.
    pub fn resembles(&self, other: &Self) -> bool {
        let questions = |version: &Self| -> HashSet<_> {
            let operands =
                version.steps.assertions.iter().flat_map(|assertion| &assertion.operands);
            let asked =
                operands.map(Vec::as_slice).chain(version.assignments().map(|(_, value)| value));
            asked.filter(|it| it.len() > 1 && names(it).next().is_some()).map(key).collect()
        };
        let is_as_long = self.steps.assertions.len() == other.steps.assertions.len();
        self.file.path == other.file.path
            && (is_as_long || other.unit.name.contains(self.unit.name.trim_start_matches("test")))
            && !questions(self).is_disjoint(&questions(other))
    }

    /// Each variable with its value.
    fn assignments(&self) -> impl Iterator<Item = (&'a Token, &'a [Token])> {
        self.steps.others.iter().filter_map(|statement| {
            let at = statement.iter().position(|it| it.is("= :="))?;
            Some((statement[..at].last()?, &statement[at + 1..]))
        })
    }

    pub fn count(&self, words: &str) -> usize {
        self.unit.tokens().filter(|token| token.is(words)).count()
    }

    /// How often it sets a field that it also asserts on.
    pub fn overwrites(&self) -> usize {
        let checked: HashSet<_> =
            self.live().flat_map(|it| &it.operands).map(|it| key(it)).collect();
        let targets = self
            .steps
            .others
            .iter()
            .filter_map(|it| Some(&it[..it.iter().position(|it| it.is("="))?]));
        targets.filter(|target| target.len() > 1 && checked.contains(&key(target))).count()
    }

    /// Whether `heir` compares the whole of a value, of which this test's `lost` checked a part.
    pub fn is_covered_by(&self, lost: &Assertion, heir: &Assertion) -> bool {
        let is_compared = |value| heir.operands.iter().any(|operand| key(operand) == key(value));
        let mut held = self.assignments().filter(|(_, value)| is_compared(value));
        lost.asks_part_of(heir)
            || held.any(|(name, _)| {
                lost.operands.iter().any(|it| it.len() > 1 && names(it).any(|it| it == name.text))
            })
    }

    /// Whether it mocks a function whose result `test` asserts on.
    pub fn mocks_subject_of(&self, test: &Version) -> bool {
        let operands = test.live().flat_map(|assertion| &assertion.operands);
        let called: HashSet<_> = operands.flat_map(|operand| called(operand)).collect();
        let mocks = self.rest().filter(|statement| walk(statement).any(|token| token.is(MOCKING)));
        mocks
            .flat_map(literals)
            .any(|target| target.rsplit('.').next().is_some_and(|name| called.contains(name)))
    }

    /// Its values other than the expected ones, sorted.
    pub fn inputs(&self) -> Vec<&str> {
        let mut inputs: Vec<_> = self.unit.literals().collect();
        for answer in self.live().flat_map(Assertion::expected).chain(self.data()) {
            inputs.iter().position(|it| *it == answer).map(|at| inputs.remove(at));
        }
        inputs.sort();
        inputs
    }

    /// Whether `new` is the same question with another answer, rather than another question.
    pub fn asks_the_same_as(&self, new: &Self) -> bool {
        // In a table the two cannot be told apart, but a new question changes more than one value
        // of its row.
        let (before, now) = (self.data(), new.data());
        let changed: Vec<_> = before.iter().zip(&now).map(|(a, b)| a != b).collect();
        let is_new_row = self.unit.is_test
            && changed.windows(2).any(|pair| pair[0] && pair[1])
            && changed.len() > 4;
        let known: HashSet<_> = self.unit.names().collect();
        let mut calls = new
            .live()
            .flat_map(|it| &it.operands)
            .filter(|it| is_computed(it))
            .flat_map(|it| called(it));
        calls.all(|name| known.contains(name))
            && self.inputs() == new.inputs()
            && self.live().count() == new.live().count()
            && !is_new_row
    }
}

/// In a Go table, the values of the field that `t.Run` takes as a title.
fn row_titles(body: &[Token]) -> Vec<&str> {
    let pairs = || levels(body).flat_map(|level| level.windows(2));
    let Some(field) = pairs().find(|pair| pair[0].is("Run")).and_then(|pair| pair[1].inner.get(2))
    else {
        return Vec::new();
    };
    let is_first = pairs()
        .any(|pair| pair[0].is("struct") && names(&pair[1].inner).next() == Some(&field.text));
    let titles = walk(body).filter(|row| row.is("{")).filter_map(|row| match &row.inner[..] {
        [name, _, title, ..] if name.text == field.text => Some(title),
        [title, _, ..] if is_first => Some(title),
        _ => None,
    });
    // Not the first element of a list inside a row.
    let listed: HashSet<_> = pairs()
        .filter(|pair| pair[0].is_name())
        .flat_map(|pair| pair[1].inner.first())
        .map(|it| &it.text)
        .collect();
    titles
        .filter(|title| title.is_literal() && !listed.contains(&title.text))
        .map(|title| title.text.as_str())
        .collect()
}
