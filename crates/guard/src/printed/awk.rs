//! Which fields of which lines an `awk` program can print.
//!
//! The program is not run. Each field that an action mentions counts as printed, unless it is only
//! measured, compared or overwritten there.

use regex::bytes::Regex;
use shell::Args;

use super::lines::{Extent, Line, Lines};
use super::pattern::{Syntax, compile, delimited, translate};
use super::sed::substitute;

const TESTS: [&str; 7] = ["==", "!=", "~", "!~", "?", "&&", "||"];

/// `None` if the program is not understood.
pub fn run(words: &[String], input: &Lines) -> Option<Lines> {
    let args = Args::parse(words, "F v f");
    let program = args.operand(0);
    let set_inside = || program.split_once("FS")?.1.split('"').nth(1);
    let separators = args.value("F").or_else(set_inside).unwrap_or(" \t").trim_matches(['[', ']']);
    if args.has("f") || !shell::is_known(program) || input.extent == Extent::Opaque {
        return None;
    }
    let split = |line: &Line| line.split(|byte| separators.as_bytes().contains(&byte));
    let has_real_lines = matches!(input.extent, Extent::Whole | Extent::Part);
    let mut current = input.lines.clone();
    let mut lines = Vec::new();
    for (condition, action) in rules(program)? {
        let test = if has_real_lines { Test::parse(condition) } else { None };
        let masks = masks(action);
        for line in &mut current {
            if test.as_ref().is_some_and(|test| !test.holds(line, &split(line))) {
                continue;
            }
            for regex in &masks {
                *line = substitute(line, regex, "", false);
            }
            lines.push(printed(action, split(line)));
        }
    }
    Some(Lines { lines, extent: input.extent }.among_others())
}

/// Each condition with its action.
fn rules(mut program: &str) -> Option<Vec<(&str, &str)>> {
    let mut rules = Vec::new();
    while let Some((condition, rest)) = program.split_once('{') {
        let mut depth = 1;
        let end = rest.find(|letter| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            depth == 0
        })?;
        rules.push((condition.trim_matches([';', ' ', '\n']), &rest[..end]));
        program = &rest[end + 1..];
    }
    let last = program.trim_matches([';', ' ', '\n']);
    rules.extend((!last.is_empty()).then_some((last, "print")));
    Some(rules)
}

/// `/x/`, `!/x/`, `$1 ~ /x/` or `$1 == "x"`.
struct Test {
    field: usize,
    regex: Regex,
    is_negated: bool,
}

impl Test {
    fn parse(condition: &str) -> Option<Self> {
        let (field, rest) = condition.strip_prefix('$').map_or((Some(0), condition), number);
        let is_negated = rest.trim_start().starts_with('!');
        let operand = rest.trim_start_matches([' ', '!', '=', '~']);
        let (pattern, after) = match operand.strip_prefix('/') {
            Some(rest) => delimited(rest, '/')
                .map(|(text, after)| (translate(text, Syntax::Extended), after))?,
            None if rest.contains('~') => return None,
            None => delimited(operand.strip_prefix('"')?, '"')
                .map(|(text, after)| (format!("^{}$", regex::escape(text)), after))?,
        };
        if !after.is_empty() {
            return None;
        }
        Some(Self { field: field?, regex: compile(&pattern, false)?, is_negated })
    }

    fn holds(&self, line: &Line, fields: &[Line]) -> bool {
        let subject = self.field.checked_sub(1).map_or(Some(line), |at| fields.get(at));
        self.regex.is_match(subject.map_or(&[], |subject| &subject.bytes)) != self.is_negated
    }
}

/// The patterns that `sub` takes out of the whole line.
fn masks(action: &str) -> Vec<Regex> {
    let mask = |call: &str| {
        let (pattern, rest) = delimited(call, '/')?;
        if rest.split(')').next()?.contains(['$', '&']) {
            return None;
        }
        compile(&translate(pattern, Syntax::Extended), false)
    };
    action.split("sub(/").skip(1).filter_map(mask).collect()
}

fn printed(action: &str, mut fields: Vec<Line>) -> Line {
    let mut parts = Vec::new();
    for (at, _) in action.match_indices('$') {
        let before = action[..at].trim_end();
        let (field, after) = number(&action[at + 1..]);
        let after = after.trim_start();
        let is_tested = TESTS.iter().any(|test| after.starts_with(test))
            || ["length(", "if(", "if (", "!"].iter().any(|start| before.ends_with(start));
        let index = field.and_then(|field| field.checked_sub(1));
        if is_tested || (field.is_none() && after.starts_with('/')) {
            continue;
        }
        if after.starts_with('=') {
            if let Some(overwritten) = index.and_then(|index| fields.get_mut(index)) {
                *overwritten = Line::default();
            }
            continue;
        }
        let whole = || Line::joined(fields.iter().cloned(), " ");
        let value =
            index.map_or_else(whole, |index| fields.get(index).cloned().unwrap_or_default());
        let kept = after.replace(' ', "").strip_prefix(",1,").and_then(|rest| number(rest).0);
        parts.push(match kept {
            Some(length) if before.ends_with("substr(") => value.slice(0..length),
            _ => value,
        });
    }
    let ends_bare =
        |rest: &str| rest.trim_start().chars().next().is_none_or(|next| ";}".contains(next));
    if action.split("print").skip(1).any(ends_bare) {
        parts.push(Line::joined(fields, " "));
    }
    Line::joined(parts, " ")
}

/// The number that `text` starts with, and the rest.
fn number(text: &str) -> (Option<usize>, &str) {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (text[..text.len() - rest.len()].parse().ok(), rest)
}
