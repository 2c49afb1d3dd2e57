//! Braces and globs. Here a word is in *pattern form*: a backslash precedes each character that was
//! quoted.

use crate::limits;

const SPECIAL: [char; 9] = ['\\', '*', '?', '[', ']', '{', '}', ',', '~'];

pub fn is_plain(text: &str) -> bool {
    !text.contains(SPECIAL)
}

pub fn escape_into(pattern: &mut String, text: &str) {
    for c in text.chars() {
        if SPECIAL.contains(&c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
}

/// Each character with its offset and whether it was quoted.
fn letters(pattern: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let mut chars = pattern.char_indices();
    std::iter::from_fn(move || match chars.next()? {
        (at, '\\') => Some((at, chars.next().map_or('\\', |(_, c)| c), true)),
        (at, c) => Some((at, c, false)),
    })
}

pub fn unescape(pattern: &str) -> String {
    letters(pattern)
        .filter(|letter| !matches!(letter, (_, '\n', true)))
        .map(|(_, c, _)| c)
        .collect()
}

pub fn is_glob(pattern: &str) -> bool {
    let mut open = false;
    letters(pattern).any(|(_, c, quoted)| {
        open |= c == '[' && !quoted;
        !quoted && (c == '*' || c == '?' || (c == ']' && open))
    })
}

pub fn compile(pattern: &str) -> Option<glob::Pattern> {
    let mut spelled = String::new();
    for (_, c, quoted) in letters(pattern) {
        match c {
            '*' | '?' | '[' | ']' if quoted => spelled.extend(['[', c, ']']),
            '*' if spelled.ends_with('*') => {}
            '^' if spelled.ends_with('[') => spelled.push('!'),
            _ => spelled.push(c),
        }
    }
    // The matcher recurses once for each star.
    (spelled.len() <= 1024).then(|| glob::Pattern::new(&spelled).ok()).flatten()
}

/// Whether `text` matches a shell pattern, in which `*` also crosses `/`.
pub fn matches(pattern: &str, text: &str) -> bool {
    match pattern.strip_prefix('*') {
        _ if is_plain(pattern) => pattern == text,
        Some(ending) if is_plain(ending) => text.ends_with(ending),
        _ => compile(pattern).map_or(pattern == text, |pattern| pattern.matches(text)),
    }
}

/// The words that the braces in `pattern` stand for, or `None` if there are too many.
pub fn braces(pattern: String) -> Option<Vec<String>> {
    let (mut pending, mut words, mut work) = (vec![pattern], Vec::new(), 0);
    while let Some(pattern) = pending.pop() {
        match first_braces(&pattern) {
            Some((open, close, choices)) => {
                work += pattern.len() * choices.len();
                if words.len() + pending.len() + choices.len() > limits::BRACE_WORDS
                    || work > limits::TEXT
                {
                    return None;
                }
                pending.extend(
                    choices
                        .iter()
                        .rev()
                        .map(|choice| [&pattern[..open], choice, &pattern[close + 1..]].concat()),
                );
            }
            None => words.push(pattern),
        }
    }
    Some(words)
}

/// The leftmost pair of braces that holds a list or a range.
fn first_braces(pattern: &str) -> Option<(usize, usize, Vec<String>)> {
    // Each pair as the offsets of its braces and commas.
    let (mut open, mut pairs): (Vec<Vec<usize>>, Vec<Vec<usize>>) = Default::default();
    for (at, c, _) in letters(pattern).filter(|(_, _, quoted)| !quoted) {
        match c {
            '{' => open.push(vec![at]),
            ',' if let Some(marks) = open.last_mut() => marks.push(at),
            '}' if let Some(marks) = open.pop() => pairs.push([marks, vec![at]].concat()),
            _ => {}
        }
    }
    pairs.sort();
    pairs.into_iter().find_map(|marks| {
        let choices = match marks[..] {
            [open, close] => range(&pattern[open + 1..close])?,
            _ => marks.windows(2).map(|pair| pattern[pair[0] + 1..pair[1]].to_owned()).collect(),
        };
        Some((marks[0], marks[marks.len() - 1], choices))
    })
}

fn range(text: &str) -> Option<Vec<String>> {
    let mut ends = Some(text).filter(|text| text.len() < 64)?.split("..");
    let (from, to) = (ends.next()?, ends.next()?);
    let step =
        ends.next().map_or(Some(1), |step| step.trim_start_matches('-').parse().ok())?.max(1);
    if let (&[from], &[to]) = (from.as_bytes(), to.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        return Some(
            (from.min(to)..=from.max(to))
                .step_by(step)
                .map(|letter| char::from(letter).to_string())
                .collect(),
        );
    }
    let width = if from.starts_with('0') { from.len() } else { 0 };
    let (from, to): (i64, i64) = (from.parse().ok()?, to.parse().ok()?);
    let numbers = (from.min(to)..=from.max(to)).step_by(step).take(limits::BRACE_WORDS + 1);
    Some(numbers.map(|number| format!("{number:0width$}")).collect())
}
