//! Templates for lines of output. A regex would cost more to compile than a whole hook may take,
//! and without its heavy features would not read a large log in time.
//!
//! | Syntax | Matches |
//! |---|---|
//! | `{}`, `{id}`, `{text}`, `{counts}` | any text, as little as will do |
//! | `{id}::{id}` | the same, and the field spans both |
//! | `{/id}` | nothing, and `{id}` spans up to here |
//! | `{n}`, `{passed}`, `{failed}`, `{skipped}`, `{total}`, `{faults}` | a number |
//! | `{dots}` | a row of progress marks with a failure among them |
//! | `{a\|b}` | either |
//! | spaces | at least as many blanks |
//!
//! A template matches a whole line, less its indentation. One that starts with a space wants an
//! indented line, and one that starts with `^` wants exactly as many blanks as follow the `^`.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use memchr::memmem::Finder;

/// No verdict is longer, and a minified line must not cost its square.
const LONGEST_LINE: usize = 1000;
const SHORT_TEXT: usize = 8 << 10;
const LONG_TEXT: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Id,
    Text,
    Counts,
    Passed,
    Failed,
    Skipped,
    Total,
    /// Failures that are not tests, such as files that did not load.
    Faults,
    Unused,
}

#[derive(Default)]
pub struct Captures<'a> {
    line: &'a str,
    spans: [(u16, u16); Field::Unused as usize + 1],
}

impl<'a> Captures<'a> {
    pub fn get(&self, field: Field) -> &'a str {
        let (start, end) = self.spans[field as usize];
        &self.line[start.into()..end.into()]
    }

    fn set(&mut self, field: Field, start: usize, end: usize) {
        self.spans[field as usize] = (start as u16, end as u16);
    }
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub indent: usize,
    pub text: &'a str,
}

/// The lines of `text` that are not blank.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).filter_map(move |end| {
        let raw = &text[std::mem::replace(&mut start, end + 1)..end];
        let rest = raw.trim_ascii_start();
        let text = rest[..rest.floor_char_boundary(LONGEST_LINE)].trim_ascii_end();
        (!text.is_empty()).then_some(Line { indent: raw.len() - rest.len(), text })
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Literal(&'static str),
    Blanks(usize),
    Any(Field),
    Number(Field),
    Dots,
    IdEnd,
}

struct Template<T> {
    indent: RangeInclusive<usize>,
    pieces: Vec<Piece>,
    /// The first and last byte that a line needs, if known.
    ends: [Option<u8>; 2],
    /// The longest literal after its first piece. To search for it is far quicker than to match.
    needle: &'static str,
    finder: OnceCell<Box<Finder<'static>>>,
    meaning: T,
}

/// Templates, each with a meaning. The first that matches wins.
pub struct Matcher<T> {
    templates: Vec<Template<T>>,
    /// By a line's first byte, the templates that are worth trying.
    candidates: Vec<OnceCell<Vec<usize>>>,
}

impl<T: Copy> Matcher<T> {
    /// For the lines of `text` alone. A template that cannot match is left out: unparsed if the
    /// text is short, since parsing is then most of the work, and if it is long, so as not to
    /// search each line in vain.
    pub fn new(rules: impl IntoIterator<Item = (&'static str, T)>, text: &str) -> Self {
        let worth_parsing = |(source, _): &(&str, T)| {
            text.len() > SHORT_TEXT || text.contains(longest_word(source))
        };
        let mut templates: Vec<_> = rules
            .into_iter()
            .filter(worth_parsing)
            .flat_map(|(source, meaning)| Template::all(source, meaning))
            .collect();
        if text.len() > LONG_TEXT {
            let mut occurs = HashMap::new();
            templates.retain(|template| {
                template.ends[0].is_some_and(|first| first != b'0')
                    || *occurs.entry(template.needle).or_insert_with(|| template.could_be_in(text))
            });
        }
        Matcher { templates, candidates: vec![OnceCell::new(); 256] }
    }

    pub fn find<'a>(&self, line: Line<'a>) -> Option<(T, Captures<'a>)> {
        let bytes = line.text.as_bytes();
        let (first, last) = (fold_digit(*bytes.first()?), fold_digit(*bytes.last()?));
        let candidates = self.candidates[usize::from(first)].get_or_init(|| {
            (0..self.templates.len())
                .filter(|&at| self.templates[at].ends[0].is_none_or(|end| end == first))
                .collect()
        });
        candidates.iter().map(|&at| &self.templates[at]).find_map(|template| {
            let possible = template.ends[1].is_none_or(|end| end == last)
                && template.indent.contains(&line.indent)
                && template.could_be_in(line.text);
            Some((template.meaning, possible.then(|| capture(&template.pieces, line.text))??))
        })
    }
}

impl<T: Copy> Template<T> {
    /// One for each choice of alternatives.
    fn all(source: &'static str, meaning: T) -> impl Iterator<Item = Self> {
        let body = source.trim_start_matches('^').trim_ascii_start();
        let indent = match source.len() - body.len() {
            0 => 0..=usize::MAX,
            n if source.starts_with('^') => n - 1..=n - 1,
            _ => 1..=usize::MAX,
        };
        parse(body).into_iter().map(move |pieces| {
            let end = |piece: Option<&Piece>, byte: fn(&[u8]) -> Option<&u8>| match piece? {
                Piece::Literal(text) => byte(text.as_bytes()).copied().map(fold_digit),
                piece => matches!(piece, Piece::Number(_)).then_some(b'0'),
            };
            let ends = [end(pieces.first(), <[u8]>::first), end(pieces.last(), <[u8]>::last)];
            let literals = pieces.iter().skip(1).filter_map(|piece| {
                if let Piece::Literal(text) = piece { Some(*text) } else { None }
            });
            let needle = literals.max_by_key(|text| text.len()).unwrap_or_default();
            Template {
                indent: indent.clone(),
                ends,
                needle,
                finder: OnceCell::new(),
                pieces,
                meaning,
            }
        })
    }

    fn could_be_in(&self, text: &str) -> bool {
        self.finder.get_or_init(|| Finder::new(self.needle).into()).find(text.as_bytes()).is_some()
    }
}

fn fold_digit(byte: u8) -> u8 {
    if byte.is_ascii_digit() { b'0' } else { byte }
}

fn parse(mut source: &'static str) -> Vec<Vec<Piece>> {
    let mut variants = vec![Vec::new()];
    while !source.is_empty() {
        let length = match source.as_bytes()[0] {
            b'{' => group_length(source),
            b' ' => source.len() - source.trim_start_matches(' ').len(),
            _ => source.find(['{', ' ']).unwrap_or(source.len()),
        };
        let (token, rest) = source.split_at(length);
        source = rest;
        let piece = match token {
            "{}" => Piece::Any(Field::Unused),
            "{id}" => Piece::Any(Field::Id),
            "{text}" => Piece::Any(Field::Text),
            "{counts}" => Piece::Any(Field::Counts),
            "{n}" => Piece::Number(Field::Unused),
            "{passed}" => Piece::Number(Field::Passed),
            "{failed}" => Piece::Number(Field::Failed),
            "{skipped}" => Piece::Number(Field::Skipped),
            "{total}" => Piece::Number(Field::Total),
            "{faults}" => Piece::Number(Field::Faults),
            "{dots}" => Piece::Dots,
            "{/id}" => Piece::IdEnd,
            _ if token.starts_with(' ') => Piece::Blanks(length),
            _ if token.starts_with('{') => {
                debug_assert!(token.contains('|'), "unknown field {token}");
                let choices: Vec<_> = alternatives(&token[1..length - 1]).flat_map(parse).collect();
                variants = variants
                    .iter()
                    .flat_map(|head| choices.iter().map(|choice| [&head[..], choice].concat()))
                    .collect();
                continue;
            }
            _ => Piece::Literal(token),
        };
        variants.iter_mut().for_each(|pieces| pieces.push(piece));
    }
    variants
}

/// Splits at each `|` that stands outside inner braces.
fn alternatives(group: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    group.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '|' && depth == 0
    })
}

/// Of those outside any braces, and so in every line that matches.
fn longest_word(source: &str) -> &str {
    let (mut rest, mut longest) = (source.trim_start_matches('^'), "");
    while !rest.is_empty() {
        let length =
            rest.bytes().position(|byte| byte == b'{' || byte == b' ').unwrap_or(rest.len());
        let (word, after) = rest.split_at(length);
        longest = if word.len() > longest.len() { word } else { longest };
        rest = if after.starts_with('{') {
            &after[group_length(after)..]
        } else {
            after.get(1..).unwrap_or_default()
        };
    }
    longest
}

fn group_length(source: &str) -> usize {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    };
    source.bytes().position(closes).map_or(source.len(), |at| at + 1)
}

/// Matches as a glob does: on a mismatch, only the latest wildcard takes more.
fn capture<'a>(pieces: &[Piece], line: &'a str) -> Option<Captures<'a>> {
    let mut captures = Captures { line, ..Captures::default() };
    let (mut next, mut at) = (0, 0);
    let mut wildcard = None;
    loop {
        let rest = &line.as_bytes()[at..];
        let run = |wanted: fn(&u8) -> bool| rest.iter().take_while(|byte| wanted(byte)).count();
        let length = match pieces.get(next) {
            None if rest.is_empty() => return Some(captures),
            None => None,
            Some(Piece::Literal(text)) => rest.starts_with(text.as_bytes()).then_some(text.len()),
            Some(Piece::Blanks(least)) => Some(run(u8::is_ascii_whitespace)).filter(|n| n >= least),
            Some(Piece::Dots) => Some(run(|byte| b".FEsSxX*RI".contains(byte)))
                .filter(|&n| rest[..n].contains(&b'F') || rest[..n].contains(&b'E')),
            Some(Piece::IdEnd) => {
                captures.set(Field::Id, captures.spans[Field::Id as usize].0.into(), at);
                Some(0)
            }
            Some(Piece::Number(field)) => {
                number_length(rest).inspect(|length| captures.set(*field, at, at + length))
            }
            Some(Piece::Any(field)) => {
                let end = could_start(pieces.get(next + 1), line, at)?;
                let again = pieces[..next].contains(&Piece::Any(*field));
                let start = if again { captures.spans[*field as usize].0.into() } else { at };
                captures.set(*field, start, end);
                wildcard = Some((next, *field, start, end));
                Some(end - at)
            }
        };
        if let Some(length) = length {
            (next, at) = (next + 1, at + length);
            continue;
        }
        let (piece, field, start, end) = wildcard?;
        let end =
            could_start(pieces.get(piece + 1), line, end + line[end..].chars().next()?.len_utf8())?;
        captures.set(field, start, end);
        wildcard = Some((piece, field, start, end));
        (next, at) = (piece + 1, end);
    }
}

/// The first place from `from` on at which `piece` might match.
fn could_start(piece: Option<&Piece>, line: &str, from: usize) -> Option<usize> {
    let rest = &line.as_bytes()[from..];
    let skipped = match piece {
        None => Some(rest.len()),
        Some(Piece::Literal(text)) => memchr::memchr(text.as_bytes()[0], rest),
        Some(Piece::Blanks(_)) => memchr::memchr2(b' ', b'\t', rest),
        Some(_) => Some(0),
    };
    Some(from + skipped?)
}

/// The length of the whole or decimal number that `bytes` starts with.
pub fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits = |bytes: &[u8]| {
        Some(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&n| n > 0)
    };
    let whole = digits(bytes)?;
    Some(whole + bytes[whole..].strip_prefix(b".").and_then(digits).map_or(0, |n| n + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(template: &'static str, line: &str) -> Option<String> {
        let (_, captures) = Matcher::new([(template, ())], line).find(lines(line).next()?)?;
        Some(captures.get(Field::Id).to_owned())
    }

    #[test]
    fn a_wildcard_takes_as_little_as_will_do() {
        assert_eq!(id("✓ {id}{ ({n} ms)|}", "  ✓ 合计 (a) (1.5 ms)").unwrap(), "合计 (a)");
        assert_eq!(id("✓ {id}{ ({n} ms)|}", "✓ sums (twice)").unwrap(), "sums (twice)");
        assert_eq!(id("FAILED {id}::{id} - {text}", "FAILED a::b - 1 - 2").unwrap(), "a::b");
        assert_eq!(id("test {id} ... ok", "test a ... ok?"), None);
    }

    #[test]
    fn indentation_counts_only_where_asked() {
        assert!(id("^ok {id}", " ok a").is_none());
        assert!(id(" ok {id}", "ok a").is_none());
        assert!(id("^  ok {id}", "   ok a").is_none());
        assert!(id("^  ok {id}", "  ok \t a").is_some());
    }

    #[test]
    fn progress_marks_need_a_failure() {
        assert!(id("{dots}", "..sF.").is_some());
        assert!(id("{dots}", "..s..").is_none());
    }
}
