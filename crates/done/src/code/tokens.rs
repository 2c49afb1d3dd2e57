//! The token tree that source is read into, and the small questions that every rule asks of it.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Script,
    Rust,
    Go,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    Sign,
    /// Brackets and what they hold. Its text is the opening one.
    Group,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// A string without its quotes; a number in one spelling.
    pub text: String,
    pub line: usize,
    pub last_line: usize,
    pub inner: Vec<Token>,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::Script,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }
}

impl Token {
    /// Whether it is one of these words, signs or opening brackets, which are separated by spaces.
    pub fn is(&self, any: &str) -> bool {
        self.kind != Kind::Text && text::listed(any, &self.text)
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Text)
            || self.is("true false True False None null nil undefined")
    }

    pub fn is_name(&self) -> bool {
        self.kind == Kind::Word && !self.is_literal()
    }
}

/// Every token at every depth, in the order written.
pub fn walk(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let mut open = vec![tokens.iter()];
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(token) => {
                    open.extend((!token.inner.is_empty()).then(|| token.inner.iter()));
                    return Some(token);
                }
                None => drop(open.pop()),
            }
        }
    })
}

/// `tokens` and the inside of each group in them.
pub fn levels(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    [tokens]
        .into_iter()
        .chain(walk(tokens).filter(|token| !token.inner.is_empty()).map(|token| &token.inner[..]))
}

pub fn split<'a>(tokens: &'a [Token], signs: &str) -> impl Iterator<Item = &'a [Token]> {
    tokens.split(move |token| token.is(signs)).filter(|part| !part.is_empty())
}

pub fn names(tokens: &[Token]) -> impl Iterator<Item = &str> {
    walk(tokens).filter(|token| token.is_name()).map(|token| token.text.as_str())
}

pub fn literals(tokens: &[Token]) -> impl Iterator<Item = &str> {
    walk(tokens).filter(|token| token.is_literal()).map(|token| token.text.as_str())
}

/// Equal for code that differs only as a formatter would make it.
pub fn key(tokens: &[Token]) -> String {
    key_by(tokens, &mut |token| token.text.clone())
}

/// Like `key`, with each word and literal spelt by `spell`.
pub fn key_by(tokens: &[Token], spell: &mut impl FnMut(&Token) -> String) -> String {
    let mut key = String::new();
    for token in tokens.iter().filter(|token| !token.is("; ,")) {
        let _ = match token.kind {
            Kind::Group => write!(key, "{} {}) ", token.text, key_by(&token.inner, spell)),
            Kind::Text => write!(key, "{:?} ", spell(token)),
            _ => write!(key, "{} ", spell(token)),
        };
    }
    key
}

/// The value of a condition that does not depend on anything.
pub fn constant(condition: &[Token]) -> Option<bool> {
    match condition {
        [not, rest @ ..] if not.is("! not") => constant(rest).map(|value| !value),
        [group] if group.is("(") => constant(&group.inner),
        [empty] if empty.is("[") && empty.inner.is_empty() => Some(false),
        [value] if value.is_literal() || value.is("FALSE never") => {
            Some(!value.text.is_empty() && !value.is("false False FALSE never None null 0"))
        }
        [flag] if flag.is("test unix windows") => Some(!flag.is("windows")),
        [key, _, system] if key.is("target_os") => Some(system.text == std::env::consts::OS),
        [word, group] if word.is("any all") && group.inner.is_empty() => Some(word.is("all")),
        [word, group] if word.is("all") => {
            split(&group.inner, ",").map(constant).find(|it| *it == Some(false))?
        }
        [a, sign, b] if sign.is("== === != !==") && a.is_literal() && b.is_literal() => {
            Some((a.text == b.text) == sign.is("== ==="))
        }
        [first, and, ..] if and.is("&& and") && first.is("false False") => Some(false),
        _ => None,
    }
}
