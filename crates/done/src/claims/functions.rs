//! The short functions of a source file, read by their indentation, so in almost any language.

use text::listed;

use crate::diff::words;

const DEFINING: &str = "def defp fn func function fun sub proc";
const NOT_DEFINING: &str = "if else elif elsif unless for foreach while switch match case when \
    catch try do with return default loop using lock";
const DECLARING_TYPES: &str = "class new struct record enum";
const LONGEST_HEADING: usize = 20;
const LONGEST_BODY: usize = 40;

pub struct Function<'a> {
    pub name: &'a str,
    /// The file's lines before it.
    pub above: &'a [&'a str],
    /// Its first line.
    pub heading: &'a str,
    pub body: Body<'a>,
}

#[derive(Default)]
pub struct Body<'a> {
    /// One for each line of code.
    pub statements: Vec<&'a str>,
    pub comments: String,
    pub docstring: String,
}

pub fn functions<'a>(lines: &'a [&'a str]) -> impl Iterator<Item = Function<'a>> {
    lines.iter().enumerate().filter_map(|(at, heading)| {
        let name = name_in(heading)?;
        Some(Function { name, above: &lines[..at], heading, body: Body::of(&lines[at..])? })
    })
}

impl<'a> Function<'a> {
    pub fn is_at_top_level(&self) -> bool {
        indent(self.heading) == 0
    }

    pub fn decorators(&self) -> impl Iterator<Item = &'a str> {
        self.above
            .iter()
            .rev()
            .map(|line| line.trim())
            .take_while(|line| line.starts_with(['@', ')']))
    }

    /// The first lines of the types and modules around it, from the inside out.
    pub fn scopes(&self) -> Vec<&'a str> {
        let mut depth = indent(self.heading);
        let mut scopes = Vec::new();
        for line in self.above.iter().rev() {
            let code = line.trim();
            if indent(line) < depth && !["", "{"].contains(&code) && !is_comment(code) {
                depth = indent(line);
                scopes.push(code);
            }
        }
        scopes
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_comment(code: &str) -> bool {
    ["#", "//", "/*", "* ", "*/", "--"].iter().any(|start| code.starts_with(start))
}

/// The code on a trimmed line, and the comment after it.
fn split_comment(line: &str) -> (&str, &str) {
    if is_comment(line) {
        return ("", line);
    }
    let starts = [" # ", " // ", " /* "].into_iter().filter_map(|sign| line.find(sign));
    line.split_at(starts.min().unwrap_or(line.len()))
}

/// The name, if the line begins a function.
fn name_in(line: &str) -> Option<&str> {
    let (code, _) = split_comment(line.trim());
    let restricted = code.strip_prefix("pub(").and_then(|rest| rest.split_once(')'));
    let code = restricted.map_or(code, |(_, rest)| rest);
    let (head, rest) = code.split_once('(').unwrap_or((code, ""));
    if code.starts_with(['}', '"', '\'', '@', '.']) || listed(NOT_DEFINING, words(head).next()?) {
        return None;
    }
    let assigned = head.split_once('=');
    let mut names = words(head).filter(|word| *word != "self");
    if names.by_ref().any(|word| listed(DEFINING, word)) {
        let assigned_to = || words(assigned?.0).last();
        // Go names the receiver first.
        let after_receiver = || words(rest.split_once(')')?.1).next();
        return names.next().or_else(assigned_to).or_else(after_receiver);
    }
    if let Some((name, value)) = assigned {
        let is_arrow = words(value).all(|word| word == "async") && rest.contains("=>");
        return if is_arrow { words(name).last() } else { None };
    }
    let arguments = rest.split(')').next().unwrap_or_default();
    let is_call = head.contains('.') || arguments.contains("=>") || arguments.contains('(');
    if rest.is_empty() || is_call || words(head).any(|word| listed(DECLARING_TYPES, word)) {
        return None;
    }
    words(head).last()
}

impl<'a> Body<'a> {
    /// Of the function that begins at the first line. `None` if it has no body, or a long one.
    fn of(lines: &[&'a str]) -> Option<Self> {
        let depth = indent(lines[0]);
        let (last, inline) = end_of_heading(lines)?;
        let mut body = Self::default();
        body.add(inline.trim());
        let mut in_docstring = false;
        for (count, line) in lines[last + 1..].iter().enumerate() {
            let code = line.trim();
            if count > LONGEST_BODY {
                return None;
            }
            if !in_docstring && indent(line) <= depth && !["", "{"].contains(&code) {
                break;
            }
            let fences = ["\"\"\"", "'''"];
            if in_docstring || fences.iter().any(|fence| code.starts_with(fence)) {
                in_docstring ^= fences.iter().any(|fence| code.matches(fence).count() == 1);
                body.docstring.extend([code, " "]);
            } else if code != "{" {
                body.add(code);
            }
        }
        Some(body)
    }

    fn add(&mut self, line: &'a str) {
        let (code, comment) = split_comment(line);
        self.comments += comment;
        // A function on one line also ends there.
        let endings: &[char] = if code.contains('{') { &[';', ' '] } else { &[';', ' ', '}'] };
        let statement = code.trim_end_matches(endings);
        if !statement.is_empty() {
            self.statements.push(statement);
        }
    }
}

/// The line on which the heading ends, and what follows it on that line.
fn end_of_heading<'a>(lines: &[&'a str]) -> Option<(usize, &'a str)> {
    let may_end_in_colon = lines[0].contains("def ") && !lines[0].contains(" = ");
    let mut open = 0;
    for (number, line) in lines.iter().enumerate().take(LONGEST_HEADING) {
        for (at, sign) in line.char_indices() {
            let (before, after) = (&line[..at], &line[at + sign.len_utf8()..]);
            match sign {
                '(' | '[' => open += 1,
                ')' | ']' => open -= 1,
                _ if open > 0 => {}
                '{' if !before.ends_with("interface") => return Some((number, after)),
                ':' if may_end_in_colon => return Some((number, after)),
                '=' if before.contains(')') && !after.contains('{') => {
                    return Some((number, after.trim_start_matches('>')));
                }
                _ => {}
            }
        }
        if open <= 0 {
            let has_keyword = words(lines[0]).any(|word| listed(DEFINING, word));
            let brace_follows = lines.get(number + 1).is_some_and(|next| next.trim() == "{");
            return (brace_follows || has_keyword && !line.ends_with(';')).then_some((number, ""));
        }
    }
    None
}
