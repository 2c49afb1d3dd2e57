//! What keeps a test from counting: skips, expected failures, conditions, and another test's focus.

use super::tokens::{Token, constant, key, levels, names, split, walk};

const ALWAYS: &str =
    "skip xfail expectedFailure ignore should_panic todo failing fails fixme xit xtest xdescribe";
/// Each with the value of its condition that switches the test off.
const CONDITIONAL: [(&str, bool); 3] =
    [("skipif skipIf todoIf xfail", true), ("skipUnless runIf if", false), ("cfg", false)];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub always: usize,
    /// Marks that switch the test off under a condition, such as on another platform.
    pub sometimes: usize,
    /// `.only`
    pub focus: usize,
}

impl std::ops::AddAssign for Marks {
    fn add_assign(&mut self, more: Self) {
        self.always += more.always;
        self.sometimes += more.sometimes;
        self.focus += more.focus;
    }
}

impl Marks {
    pub const ALWAYS: Self = Self { always: 1, sometimes: 0, focus: 0 };
    pub const SOMETIMES: Self = Self { always: 0, sometimes: 1, focus: 0 };
    pub const FOCUS: Self = Self { always: 0, sometimes: 0, focus: 1 };

    /// How many may switch the test off.
    pub fn count(self) -> usize {
        self.always + self.sometimes
    }

    /// The skips among the statements of the block that `test` ends in.
    pub fn of_body(test: &[Token]) -> Self {
        let block = test.last().map_or(&[][..], |block| &block.inner);
        let always = split(block, ";").filter(|statement| skips(statement)).count();
        let statements = levels(block).flat_map(|level| split(level, ";"));
        let all = statements.filter(|statement| skips(statement)).count();
        Self { always, sometimes: all - always, focus: 0 }
    }

    /// `off` is `None` if it depends.
    fn when(off: Option<bool>) -> Self {
        Self {
            always: usize::from(off == Some(true)),
            sometimes: usize::from(off.is_none()),
            focus: 0,
        }
    }

    /// Python's decorators, Rust's attributes, and the chain in `test.skip`.
    pub fn of_decorators(tokens: &[Token]) -> Self {
        let mut marks = Self::default();
        for level in levels(tokens) {
            for (at, token) in level.iter().enumerate() {
                let argument = level
                    .get(at + 1)
                    .filter(|next| next.is("("))
                    .and_then(|it| split(&it.inner, ",").next());
                let condition = argument
                    .filter(|it| !it.get(1).is_some_and(|next| next.is("=")) || token.is("cfg"));
                let off_when =
                    CONDITIONAL.iter().find(|(words, _)| token.is(words)).map(|&(_, value)| value);
                marks += match (off_when, condition) {
                    (Some(_), Some([only])) if only.is("test") => Self::default(),
                    (Some(off), Some(condition)) => {
                        Self::when(constant(condition).map(|value| value == off))
                    }
                    // In `cfg_attr(windows, ignore)`.
                    _ if token.is("ignore") && at > 0 => Self::when(constant(&level[..at - 1])),
                    // In `pytest.param(1, marks=xfail)`, which is one row's.
                    _ if token.is(ALWAYS) && level[..at].iter().any(|name| name.is("marks")) => {
                        Self::SOMETIMES
                    }
                    _ if token.is(ALWAYS) && (at == 0 || level[at - 1].is(". @ =")) => {
                        Self::when(Some(true))
                    }
                    _ => Self {
                        focus: usize::from(token.is("only fit fdescribe")),
                        ..Self::default()
                    },
                };
            }
        }
        marks
    }

    /// `test.skip(…)`, or `test(…, { skip: true }, …)`.
    pub fn of_call(chain: &[Token], options: Option<&Token>) -> Self {
        let is_table = chain.iter().any(|token| token.is("each for"));
        let words: Vec<_> =
            chain.iter().filter(|token| !is_table || token.inner.is_empty()).cloned().collect();
        let mut marks = Self::of_decorators(&words);
        for option in options.iter().flat_map(|options| split(&options.inner, ",")) {
            let value = option.get(2..).and_then(constant);
            match option[0].text.as_str() {
                "skip" | "todo" | "ignore" | "fails" | "expectFailure" => {
                    marks += Self::when(value)
                }
                "only" => marks.focus += usize::from(value != Some(false)),
                _ => {}
            }
        }
        marks
    }

    /// For the tests in the block that follows `heading`.
    pub fn of_condition(heading: &[Token]) -> Self {
        match heading {
            [.., word, condition] if word.is("if") => {
                Self::when(constant(&condition.inner).map(|value| !value))
            }
            _ => Self::default(),
        }
    }

    /// What one statement does to all the tests beside it.
    pub fn of_neighbour(statement: &[Token], set_up: &str) -> Self {
        match statement {
            [name, _, value @ ..] if name.is("pytestmark") => Self::of_decorators(value),
            [name, _, value] if name.is("__test__") => Self::when(Some(value.is("False"))),
            [hash, bang, attribute, ..]
                if hash.is("#") && bang.is("!") && key(&attribute.inner).starts_with("cfg (") =>
            {
                Self::of_decorators(&attribute.inner)
            }
            [exit] if exit.is("return continue") => Self::when(Some(true)),
            [first, .., exit]
                if first.is("if")
                    && (exit.is("return continue") || key(&exit.inner) == "continue ") =>
            {
                Self::when(None)
            }
            _ if skips(statement) && !statement[0].is("@") => Self::when(Some(true)),
            _ if names(statement).take(4).any(|name| text::listed(set_up, name))
                || statement[0].is("if") =>
            {
                let skips_inside = levels(statement).flat_map(|level| split(level, ";")).any(skips);
                let depends = walk(statement).any(|token| token.is("if try"));
                Self::when(if skips_inside && depends { None } else { Some(skips_inside) })
            }
            _ => Self::default(),
        }
    }

    /// Go's `//go:build`.
    pub fn of_build_tags(text: &str) -> Self {
        Self::when(build_tags(text).map_or(Some(false), |tags| (tags == "ignore").then_some(true)))
    }
}

fn build_tags(text: &str) -> Option<&str> {
    text.lines()
        .take(30)
        .find_map(|line| line.strip_prefix("//go:build ").or(line.strip_prefix("// +build ")))
        .map(str::trim)
}

fn skips(statement: &[Token]) -> bool {
    match statement {
        [first, rest @ ..] if first.is("return") => skips(rest),
        [first, rest @ ..] if first.is("raise") => names(rest).any(|name| name == "SkipTest"),
        [context, _, call, arguments] if arguments.is("(") => {
            context.is("pytest self t this ctx context")
                && call.is("skip xfail skipTest Skip Skipf SkipNow todo")
        }
        _ => false,
    }
}
