//! The arguments that can be known: literals, simple variables, and paths built from those.

use std::collections::BTreeMap;

use text::listed;

use super::tokens::Token::{self, Mark, Name, Template, Text};
use crate::gap::is_known;
use crate::pattern;
use crate::words::quote_all;

const LONGEST_VALUE: usize = 4096;
const SAME_PATH: &str =
    "Path PurePath str resolve abspath realpath normpath expanduser expand_path absolute text";

/// Values are shell words in [pattern form](crate::pattern), so that a glob stays one.
pub struct Values<'a> {
    home: String,
    cwd: String,
    argv: &'a [String],
    /// The code may act on only some of the entries in a folder that it lists.
    picks: bool,
    variables: BTreeMap<&'a str, String>,
    lists: BTreeMap<&'a str, Vec<String>>,
}

impl<'a> Values<'a> {
    pub fn new(home: String, cwd: String, argv: &'a [String], picks: bool) -> Self {
        Self { home, cwd, argv, picks, variables: BTreeMap::new(), lists: BTreeMap::new() }
    }

    /// Notes what `name = value` or `for name in values` makes of a variable.
    pub fn assign(&mut self, name: &'a str, rest: &[Token]) {
        let [operator @ (Mark('=') | Name("in" | "of")), value @ ..] = rest else {
            return;
        };
        let items = match value {
            [Mark('[' | '('), ..] => {
                self.arguments(&mut &*value).into_iter().collect::<Option<Vec<_>>>()
            }
            [Name(list), ..] => self.lists.get(list).cloned(),
            _ => None,
        };
        let value = match &items {
            Some(items) if *operator != Mark('=') && items.len() > 1 => {
                Some(format!("{{{}}}", items.join(",")))
            }
            _ => self.expression(&mut &*value),
        };
        self.variables.remove(name);
        self.lists.remove(name);
        self.variables
            .extend(value.filter(|value| value.len() < LONGEST_VALUE).map(|value| (name, value)));
        if *operator == Mark('=')
            && let Some(items) = items
        {
            self.lists.insert(name, items);
        }
    }

    /// The path in `path.method` or `Path("x").method`.
    pub fn receiver(&self, before: &[Token]) -> Option<String> {
        let before = before.strip_suffix(&[Mark('.')])?;
        (0..before.len()).find_map(|start| {
            // A bracket after a name belongs to that name's call.
            if matches!(before[..start].last(), Some(Name(_))) && before[start] == Mark('(') {
                return None;
            }
            let mut rest = &before[start..];
            self.term(&mut rest).filter(|_| rest.is_empty())
        })
    }

    /// The values between brackets, or the one literal that Ruby and Perl take without any.
    pub fn arguments(&self, rest: &mut &[Token]) -> Vec<Option<String>> {
        if !matches!(rest.first(), Some(Mark('(' | '['))) {
            return vec![self.expression(rest)];
        }
        rest.split_off_first();
        let mut arguments = Vec::new();
        loop {
            let mut open = 0;
            let end = rest.iter().position(|token| {
                open += i32::from(matches!(token, Mark('(' | '[' | '{')))
                    - i32::from(matches!(token, Mark(')' | ']' | '}')));
                open < 0 || (open == 0 && *token == Mark(','))
            });
            let Some((mut argument, [mark, after @ ..])) = end.map(|end| rest.split_at(end)) else {
                return arguments;
            };
            if let [Name("path" | "file" | "src" | "dst" | "mode"), Mark('='), value @ ..] =
                argument
            {
                argument = value;
            }
            if !argument.is_empty() {
                arguments.push(self.expression(&mut argument).filter(|_| argument.is_empty()));
            }
            *rest = after;
            if *mark != Mark(',') {
                return arguments;
            }
        }
    }

    fn expression(&self, rest: &mut &[Token]) -> Option<String> {
        let mut value = self.term(rest)?;
        while let [Mark(operator @ ('+' | '/')), after @ ..] = *rest {
            *rest = after;
            value = [value, self.term(rest)?].join(if *operator == '/' { "/" } else { "" });
        }
        (value.len() < LONGEST_VALUE && !matches!(rest.first(), Some(Mark('.' | '%' | '['))))
            .then_some(value)
    }

    fn term(&self, rest: &mut &[Token]) -> Option<String> {
        let known =
            |arguments: Vec<Option<String>>| arguments.into_iter().collect::<Option<Vec<_>>>();
        let mut value = match *rest {
            [Text(text), after @ ..] => {
                *rest = after;
                return Some(escaped(text));
            }
            [Template(text), after @ ..] => {
                *rest = after;
                let mut pieces = text.split(['{', '}']).enumerate();
                return pieces.try_fold(String::new(), |value, (index, piece)| {
                    let piece =
                        if index % 2 == 0 { &escaped(piece) } else { self.variables.get(piece)? };
                    (value.len() < LONGEST_VALUE).then(|| value + piece)
                });
            }
            [
                Name("sys"),
                Mark('.'),
                Name("argv"),
                Mark('['),
                Name(number),
                Mark(']'),
                after @ ..,
            ] => {
                *rest = after;
                let argument = self.argv.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
                return is_known(argument).then(|| escaped(argument));
            }
            [Name("glob"), Text(glob), after @ ..] => {
                *rest = after;
                return Some(glob.clone());
            }
            [Mark('['), ..] => {
                let words: Vec<String> = known(self.arguments(rest))?
                    .iter()
                    .map(|word| pattern::unescape(word))
                    .collect();
                return Some(escaped(&quote_all(&words)));
            }
            [Mark('('), ..] => return self.arguments(rest).pop()?,
            [Name(name), ..] => self.variables.get(name).cloned(),
            _ => return None,
        };
        let mut owner = None;
        loop {
            let Some(Name(name)) = rest.split_off_first() else {
                return None;
            };
            if let Some(Mark('(' | '[')) = rest.first() {
                let arguments = known(self.arguments(rest));
                let path = || {
                    Some(
                        owner
                            .iter()
                            .cloned()
                            .chain(arguments.clone()?)
                            .collect::<Vec<_>>()
                            .join("/"),
                    )
                };
                value = match *name {
                    "homedir" | "home" => Some(escaped(&self.home)),
                    "environ" | "getenv" | "ENV" if arguments.as_deref()? == ["HOME"] => {
                        Some(escaped(&self.home))
                    }
                    "getcwd" | "cwd" => Some(escaped(&self.cwd)),
                    "join" | "joinpath" => path(),
                    "glob" | "iglob" => path().map(|glob| pattern::unescape(&glob)),
                    "listdir" | "readdirSync" if !self.picks => Some("*".to_owned()),
                    "iterdir" if !self.picks => Some(owner? + "/*"),
                    "rglob" => {
                        Some(format!("{}/**/{}", owner?, pattern::unescape(&arguments?.concat())))
                    }
                    "expanduser" | "expand_path" => {
                        Some(path()?.replacen("\\~", &escaped(&self.home), 1))
                    }
                    "require" => None,
                    _ if listed(SAME_PATH, name) => path(),
                    _ => return None,
                };
            } else if listed("HOME home", name) && value.is_none() {
                value = Some(escaped(&self.home));
            } else if owner.is_some() {
                return None;
            }
            let [Mark('.'), after @ ..] = *rest else {
                return value;
            };
            (*rest, owner) = (after, value.take());
        }
    }
}

fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    pattern::escape_into(&mut pattern, text);
    pattern
}
