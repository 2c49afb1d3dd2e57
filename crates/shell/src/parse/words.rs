//! The parts of a word.

use shuck_ast::{self as ast, WordPart};
use shuck_parser::parser::Parser;

use super::{Lowering, bare};
use crate::tree::{Block, Part, Word};

/// Longer operators first, so that the first match is the right one.
const OPERATORS: [&str; 14] =
    [":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/"];

/// The glob in zsh's `*(.)` or `*.txt(N)`. Qualifiers only narrow what it matches.
fn without_qualifiers(word: &str) -> Option<&str> {
    let (glob, qualifiers) = word.strip_suffix(')')?.rsplit_once('(')?;
    let is_qualifier =
        |letter: char| letter.is_ascii_digit() || "./@^-+,[]NDLOomk".contains(letter);
    let is_plain_glob = glob.contains('*') && !glob.contains(['(', '$', '`']);
    (is_plain_glob && qualifiers.chars().all(is_qualifier)).then_some(glob)
}

impl Lowering<'_> {
    pub(super) fn heredoc(&mut self, body: &ast::HeredocBody) -> Word {
        let parts = body.parts.iter().map(|part| match &part.kind {
            ast::HeredocBodyPart::Literal(text) => {
                Part::Quoted(text.as_str(self.source, part.span).to_owned())
            }
            ast::HeredocBodyPart::Variable(name) => Part::variable(name),
            ast::HeredocBodyPart::CommandSubstitution { body, .. } => {
                Part::Substitution(self.block(body))
            }
            ast::HeredocBodyPart::ArithmeticExpansion { expression, .. } => {
                self.arithmetic(expression.slice(self.source), true)
            }
            ast::HeredocBodyPart::Parameter(parameter) => {
                self.parameter(parameter.raw_body.slice(self.source))
            }
        });
        parts.collect()
    }

    pub(super) fn words<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w ast::Word>,
    ) -> Vec<Word> {
        words.into_iter().map(|word| self.word(word)).collect()
    }

    pub(super) fn word(&mut self, word: &ast::Word) -> Word {
        // zsh's `=(command)`, which the library takes for text.
        if let Some(code) =
            word.span.slice(self.source).strip_prefix("=(").and_then(|rest| rest.strip_suffix(')'))
        {
            return vec![Part::Stream(self.within("", |lowering| lowering.text(code)))];
        }
        if let Some(glob) = without_qualifiers(word.span.slice(self.source)) {
            return self.fragment(glob);
        }
        word.parts.iter().map(|part| self.part(part, false)).collect()
    }

    /// A word that the parser library left as text.
    pub(super) fn fragment(&mut self, text: &str) -> Word {
        if !text.contains(['$', '`', '"', '\'']) {
            return bare(text);
        }
        self.within(text, |inner| inner.word(&Parser::parse_word_string(text)))
    }

    fn part(&mut self, part: &ast::WordPartNode, quoted: bool) -> Part {
        let source = self.source;
        match &part.kind {
            WordPart::Literal(text) if quoted => {
                Part::Quoted(text.as_str(source, part.span).to_owned())
            }
            WordPart::Literal(text) => Part::Bare(text.syntax_str(source, part.span).to_owned()),
            WordPart::ZshQualifiedGlob(_) => {
                Part::Bare(self.slice(part.span).split('(').next().unwrap_or_default().to_owned())
            }
            WordPart::SingleQuoted { value, .. } => Part::Quoted(value.slice(source).to_owned()),
            WordPart::DoubleQuoted { parts, .. } => Part::DoubleQuoted(self.double_quoted(parts)),
            WordPart::Variable(name) => Part::variable(name),
            WordPart::CommandSubstitution { body, .. } => {
                Part::Substitution(self.substitution(body, part.span))
            }
            WordPart::ProcessSubstitution { body, .. } => {
                Part::Stream(self.substitution(body, part.span))
            }
            WordPart::ArithmeticExpansion { expression, expression_ast, .. } => {
                self.arithmetic(expression.slice(source), expression_ast.is_some())
            }
            WordPart::Parameter(parameter) => self.parameter(parameter.raw_body.slice(source)),
            _ => self.parameter(
                part.span.slice(source).trim_start_matches(['$', '{']).trim_end_matches('}'),
            ),
        }
    }

    /// The library ends a literal too early after an escape, so each is read on to the next
    /// expansion or the quote.
    fn double_quoted(&mut self, parts: &[ast::WordPartNode]) -> Word {
        let lower = |part: &ast::WordPartNode| match &part.kind {
            WordPart::Literal(text) if text.is_source_backed() => {
                let rest = self.source.get(part.span.start.offset()..).unwrap_or_default();
                Part::Quoted(quoted_literal(rest, self.slice(part.span).len()))
            }
            _ => self.part(part, true),
        };
        parts.iter().map(lower).collect()
    }

    /// The library drops a body that it cannot parse, and does not unescape nested backticks.
    fn substitution(&mut self, body: &ast::StmtSeq, span: ast::Span) -> Block {
        let written = self.slice(span).to_owned();
        if let Some(inner) = written.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
            if inner.contains("\\`") || body.stmts.is_empty() {
                return self.within("", |lowering| lowering.text(&inner.replace("\\`", "`")));
            }
        } else if body.stmts.is_empty() {
            let inner = written.get(2..).unwrap_or_default();
            return self
                .within("", |lowering| lowering.text(inner.strip_suffix(')').unwrap_or(inner)));
        }
        self.block(body)
    }

    /// What is not valid arithmetic, as in `((a) && (b))`, the shell runs as commands.
    pub(super) fn arithmetic(&mut self, text: &str, valid: bool) -> Part {
        match valid || !text.contains(')') {
            true => Part::Number(self.fragment(text)),
            false => {
                Part::Substitution(self.within("", |lowering| lowering.text(&format!("( {text})"))))
            }
        }
    }

    /// What stands between the braces of `${...}`.
    fn parameter(&mut self, text: &str) -> Part {
        if text.len() > 1 && text.starts_with('#') {
            return Part::Number(Word::new());
        }
        let end = match text.starts_with(['@', '*', '#', '?', '$']) {
            true => 1,
            false => {
                text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
            }
        };
        let (name, rest) = text.split_at(end);
        let subscript = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (index, rest) =
            subscript.map_or((None, rest), |(index, rest)| (Some(index.to_owned()), rest));
        let (operator, operand) =
            match OPERATORS.iter().find(|operator| rest.starts_with(**operator)) {
                Some(operator) => (*operator, &rest[operator.len()..]),
                None => (if rest.is_empty() { "" } else { "other" }, rest),
            };
        Part::Variable { name: name.to_owned(), index, operator, operand: self.fragment(operand) }
    }
}

/// The literal of at least `length` bytes that starts `text`, unescaped. The library gets `\\\"`
/// wrong.
fn quoted_literal(text: &str, length: usize) -> String {
    let (mut plain, mut chars) = (String::with_capacity(length), text.char_indices().peekable());
    while let Some((_, c)) = chars.next_if(|&(at, c)| at < length || !matches!(c, '"' | '$' | '`'))
    {
        match chars.next_if(|&(_, next)| c == '\\' && matches!(next, '$' | '`' | '"' | '\\' | '\n'))
        {
            Some((_, '\n')) => {}
            Some((_, escaped)) => plain.push(escaped),
            None => plain.push(c),
        }
    }
    plain
}
