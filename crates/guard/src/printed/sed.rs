//! The part of `sed` that picks and masks lines: `p`, `d` and `s`, each with an address.

use regex::bytes::{Captures, Regex};
use shell::Args;

use super::lines::{Extent, Line, Lines};
use super::pattern::{Syntax, compile, delimited, translate};

struct Instruction {
    address: Address,
    is_negated: bool,
    action: Action,
}

enum Address {
    Every,
    Matching(Regex),
    Numbers { first: usize, last: usize },
}

enum Action {
    Print,
    Delete,
    Substitute { regex: Regex, replacement: String, flags: String },
}

/// `None` if the script is not understood.
pub fn run(words: &[String], input: &Lines) -> Option<Lines> {
    let args = Args::parse(words, "e f expression file");
    let syntax = if args.has("E r regexp-extended") { Syntax::Extended } else { Syntax::Basic };
    let given: Vec<_> = args.values("e expression").collect();
    let script = if given.is_empty() { args.operand(0).to_owned() } else { given.join("\n") };
    let script = parse(&script, syntax)?;
    let is_quiet = args.has("n quiet silent");
    let needs_real_lines = |step: &Instruction| match step.address {
        Address::Every => false,
        Address::Matching(_) => is_quiet && !matches!(input.extent, Extent::Whole | Extent::Part),
        Address::Numbers { .. } => input.extent != Extent::Whole,
    };
    if args.has("f file")
        || script.iter().any(needs_real_lines)
        || (is_quiet && input.extent == Extent::Opaque)
    {
        return None;
    }
    let mut lines = Vec::new();
    for (line, number) in input.lines.iter().zip(1..) {
        let left = edit(&script, line.clone(), number, &mut lines);
        if !is_quiet {
            lines.extend(left);
        }
    }
    Some(Lines { lines, extent: input.extent })
}

/// What is left of the line at the end of the script.
fn edit(
    script: &[Instruction],
    mut line: Line,
    number: usize,
    printed: &mut Vec<Line>,
) -> Option<Line> {
    for Instruction { address, is_negated, action } in script {
        let is_addressed = match address {
            Address::Every => true,
            Address::Matching(regex) => regex.is_match(&line.bytes),
            Address::Numbers { first, last } => (*first..=*last).contains(&number),
        };
        match action {
            _ if is_addressed == *is_negated => {}
            Action::Print => printed.push(line.clone()),
            Action::Delete => return None,
            Action::Substitute { regex, replacement, flags } if regex.is_match(&line.bytes) => {
                line = substitute(&line, regex, replacement, flags.contains('g'));
                printed.extend(flags.contains('p').then(|| line.clone()));
            }
            Action::Substitute { .. } => {}
        }
    }
    Some(line)
}

pub fn substitute(line: &Line, regex: &Regex, replacement: &str, everywhere: bool) -> Line {
    let mut result = Line::default();
    let mut done = 0;
    for found in regex.captures_iter(&line.bytes).take(if everywhere { usize::MAX } else { 1 }) {
        let whole = found.get(0).map_or(done..done, |whole| whole.range());
        result.push(&line.slice(done..whole.start));
        result.push(&expand(replacement, &found, line));
        done = whole.end;
    }
    result.push(&line.slice(done..usize::MAX));
    result
}

fn expand(replacement: &str, found: &Captures, line: &Line) -> Line {
    let group = |index: u32| found.get(index as usize).map(|group| line.slice(group.range()));
    let mut result = Line::default();
    let mut letters = replacement.chars();
    while let Some(letter) = letters.next() {
        let part = match letter {
            '&' => group(0),
            '\\' => letters.next().and_then(|digit| group(digit.to_digit(10)?)),
            _ => Some(Line::plain(&letter.to_string())),
        };
        result.push(&part.unwrap_or_default());
    }
    result
}

fn parse(mut script: &str, syntax: Syntax) -> Option<Vec<Instruction>> {
    let mut instructions = Vec::new();
    loop {
        script = script.trim_start_matches([';', '\n', ' ']);
        if script.is_empty() {
            return Some(instructions);
        }
        let (address, rest) = address(script, syntax)?;
        let is_negated = rest.trim_start().starts_with('!');
        let (action, rest) = action(rest.trim_start_matches(['!', ' ']), syntax)?;
        instructions.push(Instruction { address, is_negated, action });
        script = rest;
    }
}

fn address(script: &str, syntax: Syntax) -> Option<(Address, &str)> {
    if let Some(rest) = script.strip_prefix('/') {
        let (pattern, rest) = delimited(rest, '/')?;
        let regex = compile(&translate(pattern, syntax), rest.starts_with('I'))?;
        return Some((Address::Matching(regex), rest.trim_start_matches('I')));
    }
    let (numbers, rest) =
        script.split_at(script.find(|letter: char| !letter.is_ascii_digit() && letter != ',')?);
    if numbers.is_empty() {
        return Some((Address::Every, rest));
    }
    let (first, last) = numbers.split_once(',').unwrap_or((numbers, numbers));
    Some((Address::Numbers { first: first.parse().ok()?, last: last.parse().ok()? }, rest))
}

fn action(script: &str, syntax: Syntax) -> Option<(Action, &str)> {
    let mut letters = script.chars();
    match letters.next()? {
        'p' => Some((Action::Print, letters.as_str())),
        'd' => Some((Action::Delete, letters.as_str())),
        's' => {
            let delimiter = letters.next()?;
            let (pattern, rest) = delimited(letters.as_str(), delimiter)?;
            let (replacement, rest) = delimited(rest, delimiter)?;
            let (flags, rest) =
                rest.split_at(rest.find(|flag| !"gpiI".contains(flag)).unwrap_or(rest.len()));
            let regex = compile(&translate(pattern, syntax), flags.contains(['i', 'I']))?;
            Some((
                Action::Substitute { regex, replacement: replacement.into(), flags: flags.into() },
                rest,
            ))
        }
        _ => None,
    }
}
