//! `review-report.md`: a verdict, and the findings in the order in which to fix them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::{add_prose, field, flat, prose};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong: Option<Wrong>,
    pub reasoning: String,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    pub problem: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Verdict {
    Pass,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Severity {
    Blocker,
    Major,
    Minor,
}

/// Where the fault lies, and so who must mend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Wrong {
    Code,
    Test,
    /// The request was misread, which only a person can settle.
    Request,
}

impl Review {
    pub fn parse(markdown: &str) -> Result<Self, String> {
        let mut verdict = None;
        let mut wrong = None;
        let mut reasoning = String::new();
        let mut findings = Vec::new();
        for line in markdown.lines() {
            if let Some(word) = field(line, "verdict") {
                verdict = choice(word);
            } else if let Some(word) = field(line, "wrong") {
                wrong = choice(word);
            } else if line.starts_with('|') {
                findings.extend(Finding::parse(line)?);
            } else if !line.starts_with('#') {
                add_prose(&mut reasoning, line);
            }
        }
        let verdict = verdict.ok_or("it has no line `Verdict: PASS` or `Verdict: FAIL`")?;
        let review = Self { verdict, wrong, reasoning: reasoning.trim().into(), findings };
        review.check().map(|()| review)
    }

    /// Whether the verdict follows from the findings.
    pub fn check(&self) -> Result<(), String> {
        let serious = self.findings.iter().any(|finding| finding.severity != Severity::Minor);
        match (self.verdict, self.wrong) {
            (Verdict::Pass, _) if serious => {
                Err("a BLOCKER or MAJOR finding makes the verdict FAIL".into())
            }
            (Verdict::Fail, None) => {
                Err("a FAIL must say what is wrong: `Wrong: code`, `test` or `request`".into())
            }
            (Verdict::Fail, Some(Wrong::Code | Wrong::Test)) if self.findings.is_empty() => {
                Err("a FAIL needs at least one finding".into())
            }
            _ => Ok(()),
        }
    }
}

impl Finding {
    /// `MINOR src/a.rs:7: the problem`, with as much of its place as it has.
    pub fn in_brief(&self) -> String {
        let place = match (self.file.as_str(), self.line) {
            ("", _) => String::new(),
            (file, 0) => format!(" {file}"),
            (file, line) => format!(" {file}:{line}"),
        };
        format!("{}{place}: {}", self.severity, self.problem)
    }

    /// `None` for a row that has no severity, such as the table's head.
    fn parse(row: &str) -> Result<Option<Self>, String> {
        let row = row.replace("\\|", "\0");
        let cells: Vec<_> = row
            .trim()
            .trim_matches('|')
            .split('|')
            .map(|cell| cell.trim().replace('\0', "|"))
            .collect();
        let Some((at, severity)) =
            cells.iter().take(2).enumerate().find_map(|(at, cell)| Some((at, choice(cell)?)))
        else {
            return Ok(None);
        };
        let finding = || {
            let [place, problem, fix] = &cells[at + 1..] else {
                return None;
            };
            let (file, lines) = place.trim_matches('`').rsplit_once(':')?;
            let line = lines.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            Some(Self {
                severity,
                file: file.into(),
                line,
                problem: problem.clone(),
                fix: fix.clone(),
            })
        };
        let misfit =
            || format!("each finding is a row `| 1 | {severity} | FILE:LINE | PROBLEM | FIX |`");
        finding().map(Some).ok_or_else(misfit)
    }
}

/// The choice that the first word of `text` names.
fn choice<T: FromStr>(text: &str) -> Option<T> {
    text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?.parse().ok()
}

impl fmt::Display for Review {
    fn fmt(&self, page: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(page, "Verdict: {}", self.verdict)?;
        if let Some(wrong) = self.wrong
            && self.verdict == Verdict::Fail
        {
            writeln!(page, "\nWrong: {wrong}")?;
        }
        write!(page, "\n{}", prose(&self.reasoning))?;
        if !self.findings.is_empty() {
            page.write_str("\n| # | Severity | Where | Problem | Fix |\n|---|---|---|---|---|\n")?;
        }
        for (Finding { severity, file, line, problem, fix }, order) in self.findings.iter().zip(1..)
        {
            let [file, problem, fix] =
                [file, problem, fix].map(|cell| flat(cell).replace('|', "\\|"));
            writeln!(page, "| {order} | {severity} | `{file}:{line}` | {problem} | {fix} |")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "# Review\n**Verdict:** fail\nWrong: code.\nOff by one.\n\n\
        | Severity | Where | Problem | Fix |\n\
        |-|-|-|-|\n| **Major** | `a.js:3-4` | `a \\|\\| b` | Use `??` |\n";

    #[test]
    fn a_report_reads_as_it_is_written_and_back_as_we_write_it() {
        let review = Review::parse(REPORT).unwrap();
        let Finding { file, line, problem, .. } = &review.findings[0];
        assert_eq!(
            (review.wrong, &**file, *line, &**problem),
            (Some(Wrong::Code), "a.js", 3, "`a || b`")
        );
        assert_eq!(Review::parse(&review.to_string()), Ok(review));
    }

    #[test]
    fn a_report_with_no_findings_has_no_table() {
        let review = Review::parse("Verdict: PASS\nSound.\n").unwrap();
        assert!(!review.to_string().contains('|'));
        assert_eq!(Review::parse(&review.to_string()), Ok(review));
    }

    #[test]
    fn the_verdict_must_follow_from_the_findings() {
        let error = |from: &str, to: &str| Review::parse(&REPORT.replace(from, to)).unwrap_err();
        assert_eq!(error("fail", "PASS"), "a BLOCKER or MAJOR finding makes the verdict FAIL");
        assert_eq!(error("**Major**", "Meh"), "a FAIL needs at least one finding");
        assert!(error("Wrong", "Note").starts_with("a FAIL must say what is wrong"));
        assert!(error(":3-4", "").starts_with("each finding is a row"));
    }
}
