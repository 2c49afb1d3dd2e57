//! Making an issue's text harmless, wherever it goes: a task file, a prompt, a terminal, a commit.

use std::ops::RangeInclusive;

/// Stands where the page on GitHub showed nothing, so that its reader cannot have agreed to it.
pub const LEFT_OUT: &str = "[hidden text left out]";
const LONGEST_TITLE: usize = 120;
/// It leaves room in a worker's brief for the task's notes.
const LONGEST_QUOTATION: usize = 20_000;

/// Tags and further variation selectors, which can spell a whole message that nobody sees.
const HIDING: RangeInclusive<char> = '\u{e0000}'..='\u{e0fff}';
/// They only choose how the character before them is drawn.
const VARIATION_SELECTORS: RangeInclusive<char> = '\u{fe00}'..='\u{fe0f}';
/// The rest of what takes no room. It is spelt out, since an issue may be about one of these.
const INVISIBLE: &[RangeInclusive<char>] = &[
    '\u{ad}'..='\u{ad}',
    '\u{34f}'..='\u{34f}',
    '\u{61c}'..='\u{61c}',
    '\u{115f}'..='\u{1160}',
    '\u{17b4}'..='\u{17b5}',
    '\u{180b}'..='\u{180f}',
    '\u{200b}'..='\u{200f}',
    '\u{2028}'..='\u{202e}',
    '\u{2060}'..='\u{206f}',
    '\u{3164}'..='\u{3164}',
    '\u{feff}'..='\u{feff}',
    '\u{ffa0}'..='\u{ffa0}',
    '\u{fff0}'..='\u{fffb}',
    '\u{1bca0}'..='\u{1bca3}',
    '\u{1d173}'..='\u{1d17a}',
];

type Follows = fn(&str) -> bool;

/// What GitHub acts on in a commit message or a title: a prefix, and what must follow it.
const TRIGGERS: &[(&str, Follows)] = &[
    ("@", |rest| rest.starts_with(|next: char| next.is_ascii_alphanumeric())),
    ("#", is_number),
    ("gh-", is_number),
    ("/issues/", is_number),
    ("/pull/", is_number),
    ("[", |rest| SKIPS_CI.iter().any(|words| rest.starts_with(words))),
];
const SKIPS_CI: [&str; 5] = ["skip ci]", "ci skip]", "no ci]", "skip actions]", "actions skip]"];

fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// `text` with a space in whatever would mention someone, refer to an issue or skip CI.
pub fn inert(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut inert = String::new();
    for (at, character) in text.char_indices() {
        let (before, rest) = lower.split_at(at);
        if TRIGGERS.iter().any(|(prefix, follows)| before.ends_with(prefix) && follows(rest)) {
            inert.push(' ');
        }
        inert.push(character);
    }
    inert
}

/// One short line, fit for a commit's subject.
pub fn title(written: &str) -> String {
    inert(&text::one_line(&visible(written), LONGEST_TITLE))
}

/// `written` as a code block inside a quotation. No line of it can start a section or a note, and
/// a Markdown viewer shows all of it as it is.
pub fn quotation(written: &str) -> String {
    let visible = visible(written);
    let lines: String =
        visible.trim_matches('\n').lines().map(|line| format!("> {line}\n")).collect();
    let shown = text::clip(&lines, LONGEST_QUOTATION);
    let longest_run = shown.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let cut = if shown == lines { "" } else { "\n\nThe issue is longer; the rest is left out." };
    format!("> {fence}\n{}\n> {fence}{cut}", shown.trim_end()).replace("> \n", ">\n")
}

/// What a reader of the issue's page saw, without its secrets.
fn visible(written: &str) -> String {
    let mut spelt = String::new();
    for character in written.replace("\r\n", "\n").replace('\r', "\n").chars() {
        if HIDING.contains(&character) {
            if !spelt.ends_with(LEFT_OUT) {
                spelt.push_str(LEFT_OUT);
            }
        } else if INVISIBLE.iter().any(|range| range.contains(&character)) {
            spelt.extend(character.escape_unicode());
        } else if !VARIATION_SELECTORS.contains(&character) {
            spelt.push(character);
        }
    }
    let shown = without_html_comments(&spelt);
    let lines: Vec<_> =
        shown.lines().map(|line| if is_link_comment(line) { LEFT_OUT } else { line }).collect();
    text::printable(&text::redact(&lines.join("\n"))).into_owned()
}

/// Also those in code blocks: where one of those ends is too easy to disguise.
fn without_html_comments(mut rest: &str) -> String {
    let mut shown = String::new();
    while let Some((before, comment)) = rest.split_once("<!--") {
        shown.push_str(before);
        if before.ends_with('`') && comment.starts_with('`') && !comment.contains("-->") {
            shown.push_str("<!--");
            rest = comment;
            continue;
        }
        shown.push_str(LEFT_OUT);
        // One that is never closed hides all that follows.
        rest = comment.split_once("-->").map_or("", |(_, after)| after);
    }
    shown + rest
}

/// Markdown's own way to write a comment, a link definition that leads nowhere: `[//]: # (TEXT)`.
fn is_link_comment(line: &str) -> bool {
    let definition = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    definition.is_some_and(|(_, target)| target.trim_start().starts_with(['#', '<']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_title_makes_github_act() {
        for (written, shown) in [
            ("Fixes #12, cc @ann", "Fixes # 12, cc @ ann"),
            ("closes o/r#3 and GH-4", "closes o/r# 3 and GH- 4"),
            ("fix https://github.com/o/r/issues/5", "fix https://github.com/o/r/issues/ 5"),
            ("[Skip CI] a\n\nCo-authored-by: b", "[ Skip CI] a Co-authored-by: b"),
            ("fixes #\u{fe0f}7", "fixes # 7"),
            ("C# a[0] @ 登录", "C# a[0] @ 登录"),
        ] {
            assert_eq!(title(written), shown);
            assert_eq!(inert(shown), shown);
        }
    }

    #[test]
    fn what_the_page_hides_is_left_out_or_spelt_out() {
        for (written, shown) in [
            ("a<!-- b\n\nc -->d", "a_d"),
            ("a <!-- b", "a _"),
            ("<!<!-- a -->-- b -->", "<!_-- b -->"),
            ("`<!--` opens one", "`<!--` opens one"),
            ("[//]: # (a)\n[b]: https://c", "_\n[b]: https://c"),
            ("a\u{e0068}\u{e0069}b ⚠\u{fe0f}", "a_b ⚠"),
            ("a\u{200b}\u{2028}\u{202e}\x1b[2J", r"a\u{200b}\u{2028}\u{202e}\u{1b}[2J"),
        ] {
            assert_eq!(visible(written), shown.replace('_', LEFT_OUT));
        }
    }

    #[test]
    fn no_line_leaves_the_quotation() {
        let quoted = quotation("a\r## Notes\r\n\n````\n- b");
        assert_eq!(quoted, "> `````\n> a\n> ## Notes\n>\n> ````\n> - b\n> `````");
        let long = quotation(&"\nx".repeat(30_000));
        assert!(long.len() < LONGEST_QUOTATION + 100 && long.ends_with("the rest is left out."));
    }
}
