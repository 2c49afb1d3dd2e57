//! The forms as text: what they escape, what they keep to themselves, and how large they get.

use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;
use report::model::{Diff, Report};
use report::{Clock, Length, Privacy};

use super::example::night;

/// What Markdown or GitHub gives a meaning to.
const MARKUP: &[&str] = &[
    "`",
    "``",
    "```",
    " ",
    "\n",
    "\n\n",
    "\r",
    "\\",
    "*",
    "_",
    "~~",
    "|",
    "[",
    "]",
    "(",
    ")",
    "!",
    "<",
    ">",
    "<b>",
    "</details>",
    "<!--",
    "&",
    "&#64;",
    "$",
    "#",
    "#1",
    "GH-1",
    "@ann",
    "- ",
    "https://a.test",
    "www.a.test",
    ":tada:",
    "[^1]",
    "[x]: y",
    "word",
];

fn terminal(report: &Report, length: Length) -> Vec<String> {
    let lines = report::terminal(report, length, &Clock::utc()).into_iter();
    lines
        .map(|line| line.lead.map(|(_, lead)| lead + " ").unwrap_or_default() + &line.text)
        .collect()
}

/// The elements of a document without its code, and the text that stands outside code.
fn parsed(markdown: &str) -> (Vec<String>, String) {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH;
    let mut elements = Vec::new();
    let mut words = String::new();
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) => words += &text,
            Event::Code(_) | Event::Start(Tag::Item) | Event::End(TagEnd::Heading(_)) => {
                words += " ";
            }
            other => elements.push(format!("{other:?}")),
        }
    }
    (elements, words)
}

proptest! {
    #[test]
    fn no_text_changes_the_markdowns_shape_or_makes_a_link(
        pieces in prop::collection::vec(prop::sample::select(MARKUP), 1..8),
    ) {
        // Each has a letter, since an empty field is rightly left out.
        let markdown = |text: &str| {
            report::markdown(&night(2, |field| format!("{text}{}{text}", field.replace(' ', ""))), Privacy::WithPrompts)
        };
        let written = markdown(&pieces.concat());
        let (elements, words) = parsed(&written);
        prop_assert_eq!(elements, parsed(&markdown("")).0, "{}", written);
        for linked in ["@", "#", "GH-", "://", "www.", ":tada:"] {
            prop_assert!(!words.contains(linked), "{linked} in {written}");
        }
    }
}

#[test]
fn no_form_passes_on_a_character_that_steers_the_display() {
    let report = night(2, |field| format!("{field}\x1b[2J\u{9b}\r\u{202e}\u{2066}\nforged"));
    let lines = terminal(&report, Length::Whole);
    assert!(lines.iter().all(|line| !line.contains('\n')));
    let markdown = report::markdown(&report, Privacy::WithPrompts);
    for form in [lines.join("\n"), markdown, report::page(&report, &Clock::utc()).unwrap()] {
        assert!(form.contains(r"file name\u{1b}[2J"));
        assert!(!form.contains(['\x1b', '\u{9b}', '\r', '\u{202e}', '\u{2066}']));
    }
}

#[test]
fn the_markdown_has_no_prompt_or_private_path_wherever_they_stand() {
    let prompt = "our biggest customer is leaving us";
    let report = night(2, |field| match field {
        "prompt" => prompt.into(),
        "need" | "command" | "reason" | "message" | "refused command" | "note" | "gap"
        | "waiver" | "doubt" | "finding" | "omission" => {
            format!("{field} '{prompt}' /home/ann/notes ~/taxes")
        }
        _ => format!("{field} /home/ann/notes ~/taxes"),
    });
    let public = report::markdown(&report, Privacy::Public);
    let asked_for = report::markdown(&report, Privacy::WithPrompts);
    for private in ["customer", "ann", "taxes"] {
        assert!(!public.contains(private), "{public}");
        assert!(asked_for.contains(private));
    }
}

#[test]
fn a_huge_night_fits_every_form_and_keeps_its_bad_news() {
    let mut report = night(200, |field| match field {
        "id" => String::new(),
        _ => format!("{field} {}", "<long & \"wordy\"> ".repeat(20)),
    });
    for work in &mut report.work {
        work.files[0].diff = Diff::Hunks("+<a href=\"/\">\n-&&\n".repeat(500));
        work.files = vec![work.files[0].clone(); 10];
        work.test_runs = vec![work.test_runs[0].clone(); 50];
    }

    let short = terminal(&report, Length::Short);
    assert!(short.len() < 120, "{}", short.join("\n"));
    assert!(short.last().unwrap().contains("`--all`"));
    let is_parked_task = Regex::new("parked +t1 ").unwrap();
    assert!(short.iter().any(|line| is_parked_task.is_match(line)));
    let whole = terminal(&report, Length::Whole);
    assert_eq!(whole.iter().filter(|line| line.starts_with("  proven")).count(), 199);

    let markdown = report::markdown(&report, Privacy::WithPrompts);
    assert!(markdown.len() < 65_536);
    assert!(markdown.contains("**Parked:** `t1`") && markdown.contains("What did it cost?"));
    assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());

    let page = report::page(&report, &Clock::utc()).unwrap();
    assert!(page.len() < 5_000_000, "{}", page.len());
    assert_eq!(page.matches("class=\"card work\"").count(), 200);
    assert!(page.contains("class=\"added\"") && page.contains("diffs are cut short"));
}
