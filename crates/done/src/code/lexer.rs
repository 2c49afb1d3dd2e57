//! Python, JavaScript, Rust and Go as one kind of token tree, with no comments and no layout.
//!
//! Python's indented blocks become `{` groups, and every statement ends in `;`, so the rules are
//! written once.

use super::tokens::{Kind, Language, Token};

/// Deeper brackets are read as plain signs.
const DEEPEST: usize = 64;
#[rustfmt::skip]
const SIGNS: [&str; 17] = [
    "===", "!==", "...", "==", "!=", "<=", ">=", "=>", "->", "&&", "||", "::", ":=", "+=", "-=",
    "++", "--",
];
const PYTHON_BLOCKS: &str =
    "if elif else for while try except finally with def class async match case";
const CONTINUING: &str = "else elif except catch finally as";

struct Open {
    group: Token,
    /// For a Python block, how far its heading is indented.
    indent: Option<usize>,
    /// Where its last statement starts.
    start: usize,
}

struct Lexer<'a> {
    language: Language,
    rest: &'a str,
    line: usize,
    /// The file itself, then each group that is still open.
    open: Vec<Open>,
    /// The indentation of the current Python line, and whether that line may yet open a block.
    heading: (usize, bool),
}

pub fn read(text: &str, language: Language) -> Vec<Token> {
    let mut lexer = Lexer { language, rest: text, line: 1, open: Vec::new(), heading: (0, false) };
    lexer.open_group("{", Some(0));
    let mut fresh_line = Some(0);
    while let Some(first) = lexer.rest.chars().next() {
        let comment = lexer.comment_length();
        if first.is_whitespace() || comment > 0 {
            let skipped = lexer.take(comment.max(first.len_utf8()));
            fresh_line =
                if skipped.contains('\n') { Some(0) } else { fresh_line.map(|indent| indent + 1) };
        } else if lexer.rest.starts_with("\\\n") {
            lexer.take(2);
        } else {
            lexer.token(first, fresh_line.take());
        }
    }
    while lexer.open.len() > 1 {
        lexer.close_group();
    }
    lexer.open.remove(0).group.inner
}

impl<'a> Lexer<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.ceil_char_boundary(length));
        (self.rest, self.line) = (rest, self.line + taken.matches('\n').count());
        taken
    }

    fn current(&mut self) -> &mut Open {
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    fn push(&mut self, kind: Kind, text: String, line: usize) {
        let token = Token { kind, text, line, last_line: self.line, inner: Vec::new() };
        let open = self.current();
        open.start = if token.is(";") { open.group.inner.len() + 1 } else { open.start };
        open.group.inner.push(token);
    }

    fn open_group(&mut self, bracket: &str, indent: Option<usize>) {
        let (text, line) = (bracket.into(), self.line);
        let group = Token { kind: Kind::Group, text, line, last_line: line, inner: Vec::new() };
        self.open.push(Open { group, indent, start: 0 });
    }

    fn close_group(&mut self) {
        let Some(Open { mut group, indent, .. }) = self.open.pop() else {
            return;
        };
        group.last_line = group
            .inner
            .last()
            .filter(|_| indent.is_some())
            .map_or(self.line, |last| last.last_line);
        self.current().group.inner.push(group);
    }

    fn comment_length(&self) -> usize {
        let until = |end: &str, more| self.rest.find(end).map_or(self.rest.len(), |at| at + more);
        match self.language {
            Language::Python if self.rest.starts_with('#') => until("\n", 0),
            Language::Python => 0,
            _ if self.rest.starts_with("//") => until("\n", 0),
            _ if self.rest.starts_with("/*") => until("*/", 2),
            _ => 0,
        }
    }

    /// `indent` is set for the first token of a line.
    fn token(&mut self, first: char, indent: Option<usize>) {
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let word = &self.rest[..self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len())];
        if let Some(indent) = indent {
            self.start_line(indent, first, word);
        }
        let line = self.line;
        if let Some((length, content)) = self.string(word) {
            self.take(length);
            self.push(
                Kind::Text,
                content.replace("\\'", "'").replace("\\\"", "\"").replace('\n', "\\n"),
                line,
            );
        } else if first.is_ascii_digit() {
            let number = number(self.take(number_length(self.rest)));
            self.push(Kind::Number, number, line);
        } else if !word.is_empty() {
            self.take(word.len());
            self.push(Kind::Word, word.into(), line);
            // Tells Python's statement from a call: in `assert (a, b)` the brackets make a tuple.
            if self.language == Language::Python && word == "assert" {
                self.push(Kind::Sign, ":".into(), line);
            }
        } else {
            let sign = self.take(
                SIGNS
                    .iter()
                    .find(|sign| self.rest.starts_with(**sign))
                    .map_or(1, |sign| sign.len()),
            );
            self.sign(sign);
        }
    }

    fn sign(&mut self, sign: &str) {
        let in_block = self.open.last().is_some_and(|open| open.indent.is_some());
        let opening = ")]}".find(sign).map(|at| &"([{"[at..=at]);
        let opened = self
            .open
            .iter()
            .rposition(|open| open.indent.is_none() && Some(&*open.group.text) == opening);
        match (sign, opened) {
            (_, Some(at)) => (at..self.open.len()).for_each(|_| self.close_group()),
            ("(" | "[" | "{", _) if self.open.len() < DEEPEST => self.open_group(sign, None),
            (":", _) if in_block && self.heading.1 && self.open.len() < DEEPEST => {
                self.heading.1 = false;
                self.open_group("{", Some(self.heading.0));
            }
            _ => self.push(Kind::Sign, sign.into(), self.line),
        }
    }

    /// End the statement before, unless this line goes on with it.
    fn start_line(&mut self, indent: usize, first: char, word: &str) {
        let (language, last) = (self.language, &self.open[self.open.len() - 1]);
        if language == Language::Python && last.indent.is_some() {
            while self.open.len() > 1
                && self.open.last().is_some_and(|open| open.indent >= Some(indent))
            {
                self.close_group();
            }
            self.heading = (indent, text::listed(PYTHON_BLOCKS, word));
        } else if language == Language::Python || last.group.text != "{" {
            return;
        }
        let Open { group, start, .. } = self.current();
        let statement = &group.inner[*start..];
        let Some(last) = statement.last() else { return };
        let decorates = statement[0].is("@") && !last.is("{");
        let ends = match language {
            Language::Python => true,
            Language::Rust => last.is("{") && (!word.is_empty() || "#(".contains(first)),
            Language::Script | Language::Go => {
                let awaits_body =
                    last.is("else") || statement.len() == 2 && statement[0].is("if for while");
                let is_open =
                    last.kind == Kind::Sign && !last.is("++ --") || awaits_body && !last.is("{");
                !is_open && (!word.is_empty() || "@!([\"'".contains(first))
            }
        };
        if ends && !decorates && !text::listed(CONTINUING, word) {
            let line = last.last_line;
            self.push(Kind::Sign, ";".into(), line);
        }
    }

    /// The length and the content of the string, character or regular expression that starts here
    /// with `prefix`.
    fn string(&mut self, prefix: &str) -> Option<(usize, &'a str)> {
        let (language, rest) = (self.language, self.rest);
        let prefixed = matches!(language, Language::Python | Language::Rust) && prefix.len() < 3;
        if !prefix.chars().all(|c| prefixed && "rbfuRBFU".contains(c)) {
            return None;
        }
        let hashes = if prefix.contains('r') {
            rest[prefix.len()..].bytes().take_while(|&b| b == b'#').count()
        } else {
            0
        };
        let body = &rest[prefix.len() + hashes..];
        let expects_value = self
            .current()
            .group
            .inner
            .last()
            .is_none_or(|it| it.kind == Kind::Sign && !it.is("<") || it.is("return"));
        let (quote, multiline, raw) = match (language, body.chars().next()?) {
            (Language::Python, _) if body.starts_with("\"\"\"") || body.starts_with("'''") => {
                (&body[..3], true, false)
            }
            (Language::Rust, '"') => ("\"", true, prefix.contains('r')),
            // A lifetime.
            (Language::Rust, '\'')
                if !body.starts_with("'\\") && body.chars().nth(2) != Some('\'') =>
            {
                return None;
            }
            (Language::Script | Language::Go, '`') => ("`", true, language == Language::Go),
            (Language::Script, '/') if expects_value && !body.starts_with("/>") => {
                ("/", false, false)
            }
            (_, '"' | '\'') => (&body[..1], false, false),
            _ => return None,
        };
        let (inside, closing) = (&body[quote.len()..], format!("{quote}{}", "#".repeat(hashes)));
        let (mut escaped, mut in_class) = (false, false);
        for (at, c) in inside.char_indices() {
            match c {
                _ if std::mem::take(&mut escaped) => {}
                '\\' if !raw => escaped = true,
                '[' | ']' if quote == "/" => in_class = c == '[',
                '\n' if !multiline => return Some((rest.len() - inside.len() + at, &inside[..at])),
                _ if !in_class && inside[at..].starts_with(&closing) => {
                    return Some((rest.len() - inside.len() + at + closing.len(), &inside[..at]));
                }
                _ => {}
            }
        }
        Some((rest.len(), inside))
    }
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digit_follows = |at: usize| bytes.get(at + 1).is_some_and(u8::is_ascii_digit);
    let goes_on = |at: usize| match bytes[at] {
        b'.' => digit_follows(at),
        b'-' | b'+' => b"eE".contains(&bytes[at - 1]) && digit_follows(at),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
}

/// `1_000`, `1e3` and `1000.0f64` are one number.
fn number(written: &str) -> String {
    let plain = written.replace('_', "");
    if let Some(value) =
        plain.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok())
    {
        return value.to_string();
    }
    let digits = plain.split(['f', 'u', 'i', 'n']).next().filter(|digits| digits.len() < 16);
    digits
        .and_then(|digits| digits.parse::<f64>().ok())
        .map_or(plain.clone(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::super::tokens::{key, split, walk};
    use super::Language::*;
    use super::*;

    fn statements(text: &str, language: Language) -> Vec<String> {
        split(&read(text, language), ";")
            .map(|statement| key(statement).trim().to_owned())
            .collect()
    }

    #[test]
    fn layout_quotes_and_comments_do_not_count() {
        assert_eq!(
            statements("if a: b(1_0)\nelse:\n  c('x') # d\ne", Python),
            ["if a { b ( 10 ) ) else { c ( \"x\" ) )", "e"]
        );
        assert_eq!(
            statements("a(\n 'x',\n)\n .b(/[/']/) /* c */\nd", Script),
            ["a ( \"x\" ) . b ( \"[/']\" )", "d"]
        );
        assert_eq!(statements("#[a]\nfn b<'c>() {}\nd(r#\"\"\"#, '}');", Rust).len(), 2);
    }

    #[test]
    fn any_text_can_be_read() {
        let deep = "(".repeat(100_000);
        for text in
            ["'", "\"\"\"é", "r#", "/*", ")]}", "1e", "\\", "`${", "if:if:\n else", "“", &deep]
        {
            for language in [Python, Script, Rust, Go] {
                assert!(walk(&read(text, language)).count() <= text.len());
            }
        }
    }
}
