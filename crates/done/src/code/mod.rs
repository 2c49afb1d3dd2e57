//! Just enough of a source file's structure to compare two versions: its tests, and its other
//! definitions.

mod braces;
pub mod layout;
mod lexer;
pub mod marks;
pub mod tokens;

use std::collections::HashMap;
use std::ops::RangeInclusive;

pub use self::marks::Marks;
use self::tokens::{Kind, Language, Token, key, key_by, names, split, walk};

const DECLARING: &str =
    "def fn func function class struct enum trait type interface const let var static mod union";
const IMPORTING: &str = "import from use package extern";
const SCRIPT_TESTS: &str = "it test specify xit xtest fit";
const SCRIPT_SUITES: &str = "describe suite context xdescribe fdescribe";
/// What prepares every test around it.
const SET_UP: &str =
    "setUp setUpClass setUpModule setup_method setup_class beforeEach beforeAll before TestMain";

#[derive(Debug, Default)]
pub struct Outline {
    /// The tests, and the helpers and data that only they use.
    pub units: Vec<Unit>,
    pub definitions: Vec<Unit>,
}

/// A test, a function, a constant, or any other statement outside a function.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Empty for a statement that declares nothing.
    pub name: String,
    /// The classes, modules or suites around it.
    pub scope: Vec<String>,
    pub lines: RangeInclusive<usize>,
    pub is_test: bool,
    /// The language calls it by itself, as it does a constructor or an operator, or a decorator
    /// hands it on.
    pub is_implicit: bool,
    pub marks: Marks,
    /// Its decorators and the tables that it is run for.
    pub data: Vec<Token>,
    /// All that follows its name.
    pub body: Vec<Token>,
}

/// Each test's name and lines. Empty for a language other than Python, JavaScript, TypeScript, Rust
/// and Go.
pub fn tests_in(path: &str, text: &str) -> Vec<(String, RangeInclusive<usize>)> {
    if Language::of(path).is_none() {
        return Vec::new();
    }
    let units = Outline::of(path, text, true).units.into_iter();
    units.filter(|unit| unit.is_test).map(|unit| (unit.name, unit.lines)).collect()
}

/// Whether a runner's id for a test, with its file, suites and parameters, is for the test of this
/// name.
pub fn names_test(id: &str, name: &str) -> bool {
    let is_edge = |c: Option<char>, edges: &str| c.is_none_or(|c| edges.contains(c));
    let whole = |(at, _): (usize, &str)| {
        let (before, after) = (&id[..at], &id[at + name.len()..]);
        is_edge(before.chars().next_back(), " :./#>")
            && (is_edge(after.chars().next(), "[/(") || after.starts_with("::case"))
            || before.is_empty() && after.starts_with(" (")
    };
    !name.is_empty() && id.match_indices(name).any(whole)
}

impl Unit {
    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        walk(&self.data).chain(walk(&self.body))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        names(&self.data).chain(names(&self.body))
    }

    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.tokens().filter(|token| token.is_literal()).map(|token| token.text.as_str())
    }

    pub fn key(&self) -> String {
        key(&self.data) + &key(&self.body)
    }

    /// Equal for code that differs only in docstrings, type hints, attributes and the names of its
    /// variables.
    pub fn behaviour(&self, language: Option<Language>) -> String {
        let body = essence(&self.body, language, true);
        let mut locals = HashMap::new();
        for level in tokens::levels(&body) {
            let bound = level.windows(2).filter(|pair| pair[1].is("= := =>")).map(|pair| &pair[0]);
            let declared = level
                .windows(2)
                .filter(|pair| pair[0].is("for let const var mut"))
                .map(|pair| &pair[1]);
            let parameters = body
                .first()
                .into_iter()
                .chain(bound.clone())
                .filter(|it| it.is("("))
                .flat_map(|it| &it.inner);
            for local in bound.chain(declared).chain(parameters).filter(|token| token.is_name()) {
                locals.insert(local.text.clone(), None);
            }
        }
        let (mut numbered, mut is_member) = (0, false);
        let spelt = key_by(&body, &mut |token| {
            let local = locals.get_mut(&token.text).filter(|_| token.is_name() && !is_member);
            is_member = token.is(".");
            numbered += usize::from(local.as_ref().is_some_and(|number| number.is_none()));
            local
                .map_or(token.text.clone(), |number| format!("${}", number.get_or_insert(numbered)))
        });
        if language == Some(Language::Rust) && !self.is_implicit {
            spelt
        } else {
            key(&self.data) + &spelt
        }
    }
}

fn essence(tokens: &[Token], language: Option<Language>, is_signature: bool) -> Vec<Token> {
    let hinted = is_signature && matches!(language, Some(Language::Python | Language::Script));
    let mut kept = Vec::new();
    for statement in split(tokens, ";")
        .filter(|it| is_signature || !matches!(it, [text] if text.kind == Kind::Text))
    {
        let mut in_hint = false;
        for token in statement {
            in_hint = hinted && (token.is(": ->") || in_hint && !token.is(", = { =>"));
            let inner = essence(&token.inner, language, is_signature && token.is("("));
            kept.extend((!in_hint).then(|| Token { inner, text: token.text.clone(), ..*token }));
        }
    }
    kept
}

/// What the statements at one level inherit.
#[derive(Clone, Default)]
struct Around {
    scope: Vec<String>,
    marks: Marks,
    data: Vec<Token>,
    for_tests: bool,
    /// No runner looks for tests in here.
    uncollected: bool,
    implicit: bool,
}

struct Outliner {
    language: Language,
    outline: Outline,
}

impl Outline {
    pub fn tests(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.is_test)
    }

    pub fn of(path: &str, text: &str, is_test_file: bool) -> Self {
        match Language::of(path) {
            Some(language) => Self::in_language(language, text, is_test_file),
            None if !config::test_code::is_code(path) && !path.ends_with(".bats") => {
                Self::default()
            }
            None if is_test_file => {
                let units = layout::tests(text).into_iter().map(|test| Unit {
                    body: lexer::read(&test.body, Language::Script),
                    name: test.name,
                    scope: test.scope,
                    lines: test.lines,
                    marks: test.marks,
                    is_test: true,
                    is_implicit: false,
                    data: Vec::new(),
                });
                Self { units: units.collect(), definitions: Vec::new() }
            }
            None => Self::in_language(Language::Script, &braces::with_braces(path, text), false),
        }
    }

    fn in_language(language: Language, text: &str, is_test_file: bool) -> Self {
        let mut outliner = Outliner { language, outline: Self::default() };
        let around = Around {
            for_tests: is_test_file,
            marks: Marks::of_build_tags(text),
            ..Around::default()
        };
        outliner.level(&lexer::read(text, language), around);
        outliner.outline
    }
}

impl Outliner {
    fn level(&mut self, tokens: &[Token], mut around: Around) {
        for statement in split(tokens, ";") {
            around.marks += Marks::of_neighbour(statement, SET_UP);
        }
        for statement in split(tokens, ";") {
            let found = self.outline.units.len();
            let in_source = || names(statement).any(|name| name == "vitest");
            if self.language == Language::Script && (around.for_tests || in_source()) {
                self.script_tests(statement, &around);
            }
            if self.outline.units.len() == found {
                self.statement(statement, &around);
            }
        }
    }

    fn statement(&mut self, statement: &[Token], around: &Around) {
        let lead = match statement[0].text.as_str() {
            "@" => statement.iter().position(|token| token.is("def class export")),
            "#" => statement.iter().position(|token| !token.is("# ! [")),
            _ => None,
        };
        let (lead, item) = statement.split_at(lead.unwrap_or(0));
        let keyword = item.iter().take(6).position(|token| token.is(DECLARING) || token.is("impl"));
        let keyword = keyword
            .map(|at| at + usize::from(item.get(at + 1).is_some_and(|next| next.is("fn mut"))));
        let named = name_position(item, keyword, !around.scope.is_empty());
        let name = named.map_or("", |at| &item[at].text);
        let is = |words| keyword.is_some_and(|at| item[at].is(words));
        let attributes =
            || lead.iter().filter(|token| self.language == Language::Rust && token.is("["));
        let says_test =
            |it: &Token| it.inner.iter().any(|word| word.is("test rstest test_case quickcheck"));
        let under_test = |it: &Token| {
            key(&it.inner).starts_with("cfg ( test") || key(&it.inner).contains("all ( test")
        };

        let mut inner = around.clone();
        inner.marks += Marks::of_decorators(lead);
        inner.for_tests |=
            attributes().any(|it| says_test(it) || under_test(it)) || is("mod") && name == "tests";
        let block = item.last().filter(|last| last.is("{") && is("class mod impl trait"));
        if let Some(block) = block {
            inner.scope.push(name.into());
            inner.data.extend(lead.iter().filter(|_| self.language == Language::Python).cloned());
            inner.uncollected |= is("class") && !names(&item[..item.len() - 1]).any(may_hold_tests);
            inner.implicit = is("impl") && item.iter().any(|token| token.is("for"));
            return self.level(&block.inner, inner);
        }
        let is_test = inner.for_tests
            && match self.language {
                Language::Python => is("def") && name.starts_with("test") && !around.uncollected,
                Language::Go => is("func") && name.starts_with("Test") && name != "TestMain",
                Language::Rust => attributes().any(says_test),
                Language::Script => false,
            };
        let is_import = item.iter().take(2).any(|token| token.is(IMPORTING))
            || names(item).any(|it| it == "require");
        let is_export =
            item.first().is_some_and(|first| first.is("module export")) && named.is_none();
        if (is_import && !is("def fn func function")
            || is_export && !walk(item).any(|it| it.is("(")))
            && !is_test
        {
            return;
        }
        let special = name.starts_with("__")
            || ["constructor", "toString", "String", "Error", "main"].contains(&name);
        let is_decorated = self.language != Language::Rust && !lead.is_empty();
        let is_derived = attributes()
            .any(|it| !it.inner.iter().any(|word| word.is("inline must_use allow doc cold")));
        inner.data.extend_from_slice(lead);
        if is_test {
            inner.marks += Marks::of_body(item);
        }
        let unit = Unit {
            name: name.into(),
            lines: statement[0].line..=statement[statement.len() - 1].last_line,
            is_test,
            is_implicit: special || around.implicit || is_decorated || is_derived,
            body: item[named.map_or(0, |at| at + 1)..].to_vec(),
            scope: inner.scope,
            marks: inner.marks,
            data: inner.data,
        };
        if inner.for_tests { &mut self.outline.units } else { &mut self.outline.definitions }
            .push(unit);
    }

    /// Calls such as `describe(…)`, `it.each(rows)(…)` and `test.skip(…)`, also in loops and
    /// conditions.
    fn script_tests(&mut self, tokens: &[Token], around: &Around) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let is_member = at > 1 && tokens[at - 1].is(".") && !tokens[at - 2].is("Deno QUnit t");
            let chain = tokens[at + 1..].iter().zip(&tokens[at..]);
            let length = chain
                .take_while(|(next, last)| {
                    next.is(". (") || next.kind == Kind::Text || last.is(".")
                })
                .count();
            let call = &tokens[at..=at + length];
            let arguments = call
                .last()
                .filter(|_| !is_member && (token.is(SCRIPT_TESTS) || token.is(SCRIPT_SUITES)));
            let arguments: Vec<_> =
                arguments.iter().flat_map(|group| split(&group.inner, ",")).collect();
            if let [title, rest @ ..] = &arguments[..]
                && (!rest.is_empty() || title[0].kind == Kind::Text)
            {
                let mut inner = around.clone();
                inner.marks += Marks::of_condition(&tokens[..at]);
                self.script_test(call, title, rest, inner);
                at += length;
            } else if walk(&token.inner).any(|it| it.is(SCRIPT_TESTS)) {
                let mut inner = around.clone();
                inner.marks += Marks::of_condition(&tokens[..at]);
                split(&token.inner, ";")
                    .for_each(|it| inner.marks += Marks::of_neighbour(it, SET_UP));
                let heading = tokens[..at].rsplit(|token| token.is(";")).next().unwrap_or_default();
                inner.data.extend(heading.iter().filter(|it| it.is("( [")).take(2).cloned());
                self.script_tests(&token.inner, &inner);
            }
            at += 1;
        }
    }

    fn script_test(
        &mut self,
        call: &[Token],
        title: &[Token],
        rest: &[&[Token]],
        mut inner: Around,
    ) {
        let chain = &call[..call.len() - 1];
        let name = walk(title).map(|token| token.text.as_str()).collect::<String>();
        let options = rest.iter().filter_map(|it| it.first()).find(|first| first.is("{"));
        inner.marks += Marks::of_call(chain, options);
        inner.data.extend(
            chain.iter().filter(|token| token.is("(") || token.kind == Kind::Text).cloned(),
        );
        inner.for_tests = true;
        let body = rest.iter().find(|it| !it[0].is("{")).copied().unwrap_or_default();
        if chain.iter().any(|token| token.is(SCRIPT_SUITES)) {
            inner.scope.push(name);
            body.iter()
                .filter(|token| token.is("{"))
                .for_each(|block| self.level(&block.inner, inner.clone()));
        } else {
            inner.marks += Marks::of_body(body);
            let Around { scope, marks, data, .. } = inner;
            let (lines, body) = (call[0].line..=call[call.len() - 1].last_line, body.to_vec());
            self.outline.units.push(Unit {
                name,
                scope,
                lines,
                is_test: true,
                is_implicit: false,
                marks,
                data,
                body,
            });
        }
    }
}

/// For a Python class, or one that it derives from.
fn may_hold_tests(class: &str) -> bool {
    class.starts_with("Test") || ["Case", "Mixin", "Base"].iter().any(|part| class.contains(part))
}

/// Where a statement has the name of what it declares.
fn name_position(item: &[Token], keyword: Option<usize>, in_class: bool) -> Option<usize> {
    let name_from =
        |from: usize| item.iter().skip(from).take(3).position(Token::is_name).map(|at| from + at);
    match keyword {
        Some(at) if item[at].is("impl") => {
            let subject = item.iter().position(|token| token.is("for")).unwrap_or(at);
            (subject + 1..item.len()).find(|&at| item[at].is_name() && item[at].text.len() > 1)
        }
        Some(at) if item[..at].iter().all(|token| token.is_name() || token.is("(")) => {
            name_from(at + 1)
        }
        _ if item.first()?.is("if for while try with") => None,
        _ => {
            let end = item.iter().position(|token| token.is("= :") || in_class && token.is("("))?;
            let is_declaration = item[end].is("= :") || item.last()?.is("{");
            end.checked_sub(1)
                .filter(|&at| is_declaration && item[at].is_name() && !item[at].is("exports"))
        }
    }
}
