//! Attempts at a fix: whether they are getting anywhere, and their story in `fix-attempts.md`.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use project::Project;
use serde::{Deserialize, Serialize};
use similar::TextDiff;
use text::redact;

pub const ATTEMPTS_FILE: &str = "fix-attempts.md";
const ALIKE: f32 = 0.9;
const SHOWN_ATTEMPTS: usize = 12;
const SHOWN_LINES: usize = 20;

/// A change, and the failure that came after it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    /// What was tried, in a line.
    pub summary: String,
    /// Lines that start with `+` were added and with `-` removed, as in a unified diff.
    pub diff: String,
    /// What failed next, for people to read.
    pub failure: String,
    /// Equal when the failure is the same. Empty if nothing failed.
    pub signature: String,
}

impl Attempt {
    fn fails_like(&self, other: &Self) -> bool {
        !self.signature.is_empty() && self.signature == other.signature
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuck {
    SameFailure,
    AlikeFixes,
}

/// Whether the last two attempts show that another of their kind is not worth making.
pub fn stuck(attempts: &[Attempt]) -> Option<Stuck> {
    match attempts {
        [.., before, last] if last.fails_like(before) => Some(Stuck::SameFailure),
        [.., before, last] if alike(&before.diff, &last.diff) => Some(Stuck::AlikeFixes),
        _ => None,
    }
}

/// Two fixes of one place share its context and the lines that they take out, so what they put in
/// decides.
pub(crate) fn alike(first: &str, second: &str) -> bool {
    let marked = |diff: &str, mark: char| -> String {
        let lines =
            diff.lines().filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
        lines.filter_map(|line| line.strip_prefix(mark)).flat_map(str::split_whitespace).collect()
    };
    let [first, second] = [first, second].map(|diff| {
        Some(marked(diff, '+'))
            .filter(|added| !added.is_empty())
            .unwrap_or_else(|| marked(diff, '-'))
    });
    !first.is_empty()
        && TextDiff::configure().timeout(Duration::from_secs(1)).diff_chars(&first, &second).ratio()
            > ALIKE
}

/// The latest attempts as Markdown, of a length that does not grow with their number.
pub fn attempts_page(attempts: &[Attempt]) -> String {
    let mut page = String::from("# Fix attempts\n");
    for (at, attempt) in
        attempts.iter().enumerate().skip(attempts.len().saturating_sub(SHOWN_ATTEMPTS))
    {
        let again = at > 0 && attempt.fails_like(&attempts[at - 1]);
        let next = if again {
            "Then the same failure.\n".into()
        } else {
            format!("Then:\n\n{}", quoted(&attempt.failure))
        };
        let _ = write!(
            page,
            "\n## {}. {}\n\n{}\n{next}",
            at + 1,
            text::one_line(&attempt.summary, 200),
            quoted(&attempt.diff)
        );
    }
    text::printable(&redact(&page)).into_owned()
}

pub fn write_attempts(project: &Project, attempts: &[Attempt]) -> Result<()> {
    project.state.write(ATTEMPTS_FILE, attempts_page(attempts))
}

/// Indented, which unlike a fence no content can end.
fn quoted(text: &str) -> String {
    let more = text.lines().nth(SHOWN_LINES).map(|_| "…");
    text.lines()
        .take(SHOWN_LINES)
        .chain(more)
        .map(|line| format!("    {}\n", text::clip(line, 200)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(added: &str, signature: &str) -> Attempt {
        let diff = format!(
            "--- a/calc.py\n+++ b/calc.py\n def total(prices):\n\
             -    return sum(prices) + 1\n+    {added}\n"
        );
        Attempt {
            summary: "calc.py".into(),
            diff,
            failure: format!("failure {signature}"),
            signature: signature.into(),
        }
    }

    #[test]
    fn only_the_last_two_attempts_count() {
        let (a, b) = (
            attempt("return round(sum(prices), 2)", "a"),
            attempt("return math.fsum(prices)", "b"),
        );
        assert_eq!(stuck(std::slice::from_ref(&a)), None);
        assert_eq!(stuck(&[a.clone(), a.clone(), b.clone()]), None);
        assert_eq!(
            stuck(&[a.clone(), attempt("raise NotImplementedError", "a")]),
            Some(Stuck::SameFailure)
        );
        assert_eq!(
            stuck(&[b, a, attempt("return round(sum(prices), 3)", "c")]),
            Some(Stuck::AlikeFixes)
        );
    }

    #[test]
    fn two_attempts_that_passed_share_no_failure() {
        let passed = Attempt { failure: "It passed.".into(), ..attempt("pass", "") };
        assert_eq!(attempts_page(&[passed.clone(), passed]).matches("It passed.").count(), 2);
    }

    #[test]
    fn the_page_is_bounded_and_tells_a_failure_once() {
        let page = attempts_page(&vec![attempt("pass", "a"); 2]);
        assert_eq!(
            (page.matches("failure a").count(), page.matches("the same failure").count()),
            (1, 1)
        );
        let long = attempts_page(&vec![attempt(&"x\n".repeat(999), "a"); 999]);
        assert!(long.contains("## 999. calc.py") && long.len() < 5_000, "{long}");
    }
}
