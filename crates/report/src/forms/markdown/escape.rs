//! Other people's text, written so that GitHub shows it as it is.
//!
//! A backslash stops Markdown, but GitHub finds mentions, issue numbers and addresses afterwards,
//! in the rendered text. It leaves only code alone, so a word that could be one becomes code.

use crate::forms::words::{self, Span};

/// `text` is one line.
pub fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// `text` is one line, and what it has in backticks stays code. The result may not start a line.
pub fn prose(text: &str) -> String {
    let mut written = String::new();
    // Two spans of code that touched would read as one with a longer fence, so they are joined.
    let mut pending_code = String::new();
    for span in words::split_at_code(text) {
        let part = match span {
            Span::Words(part) => part,
            Span::Code(part) => {
                pending_code += part;
                continue;
            }
        };
        for piece in part.split_inclusive(' ') {
            let word = piece.trim_end_matches(' ');
            let plain = if could_link(word) {
                pending_code += word;
                &piece[word.len()..]
            } else {
                piece
            };
            if !plain.is_empty() {
                written += &code(&std::mem::take(&mut pending_code));
                written += &backslashed(plain);
            }
        }
    }
    written + &code(&pending_code)
}

/// A mention, an issue, an address, an emoji, a formula or a tag. A stray backtick is among them,
/// since even an escaped one can spoil the fence of the code next to it.
fn could_link(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    word.contains(['@', '#', '$', '<', '`'])
        || word.trim_end_matches(':').contains(':')
        || ["www.", "gh-"].iter().any(|start| lower.contains(start))
}

fn backslashed(text: &str) -> String {
    let mut written = String::new();
    for c in text.chars() {
        if r"\*_[]>&~|".contains(c) {
            written.push('\\');
        }
        written.push(c);
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_text_links_mentions_or_formats() {
        let cases = [
            ("Add a total: it is late.", "Add a total: it is late."),
            ("Fixes #1, cc @ann", "Fixes `#1,` cc `@ann`"),
            ("closes GH-7 and a/b#2", "closes `GH-7` and `a/b#2`"),
            ("![x](https://a.test/x.png)", "`![x](https://a.test/x.png)`"),
            ("[x](y) WWW.a.test", r"\[x\](y) `WWW.a.test`"),
            ("</details> <img src=x>", r"`</details>` `<img` src=x\>"),
            ("**a** | _b_ &amp; \\", r"\*\*a\*\* \| \_b\_ \&amp; \\"),
            ("$x$ :tada:", "`$x$` `:tada:`"),
            ("run `a <b> | c`.", "run `a <b> | c`."),
            ("`a`@b`c` \\`d`", r"`a@bc` \\`d`"),
            ("``` @a", "```` ``` ```` `@a`"),
            ("one ` @a", "one `` ` `` `@a`"),
        ];
        for (text, written) in cases {
            assert_eq!(prose(text), written);
        }
    }

    #[test]
    fn code_outlasts_the_backticks_in_it() {
        assert_eq!(code("a`b``c"), "``` a`b``c ```");
    }
}
