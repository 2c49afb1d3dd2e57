//! What our section of the instructions says about a project's checks and rules.

use config::{Check, Config, Globs, When};

use crate::embedded::Embedded;

const NO_CHECKS: &str = "No checks are set up, so nothing verifies your work. Say what you ran \
    and what you did not.";
const AT_EACH_STOP: &str = "Work is done when these pass. They run when you stop, and `tenter \
    check` runs them at any time:";
const ON_DEMAND: &str =
    "These do not run when you stop, only for tasks, routines and `tenter check`:";
const TRUST_RUNS: &str = "Take the state of the checks from a run, never from an agent's report.";

pub fn text(embedded: &Embedded, config: &Config) -> String {
    let mut paragraphs = Vec::new();
    for (when, heading) in [(When::Stop, AT_EACH_STOP), (When::Task, ON_DEMAND)] {
        let checks = config.checks.iter().filter(|check| check.when == when);
        let items: Vec<_> = checks.map(list_item).collect();
        if !items.is_empty() {
            paragraphs.extend([heading.to_owned(), items.join("\n")]);
        }
    }
    paragraphs.push(if config.checks.is_empty() { NO_CHECKS } else { TRUST_RUNS }.to_owned());
    let rules = further_rules(config);
    if !rules.is_empty() {
        paragraphs.push(rules.join("\n"));
    }
    embedded.instructions.replace("{definition_of_done}", &paragraphs.join("\n\n"))
}

/// For a client that has none of our roles.
pub fn without_roles(embedded: &Embedded, text: &str) -> String {
    let names_a_role =
        |paragraph: &str| embedded.roles().any(|role| paragraph.contains(&code(role)));
    let is_about_roles =
        |paragraph: &&str| embedded.instructions.contains(paragraph) && names_a_role(paragraph);
    text.split("\n\n")
        .filter(|paragraph| !is_about_roles(paragraph))
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn list_item(check: &Check) -> String {
    let is_plain = check.name.chars().all(|letter| letter.is_alphanumeric() || letter == '-');
    let name = if is_plain { check.name.clone() } else { code(&check.name) };
    let item = format!("- {name}: {}", code(&check.run));
    if check.cwd.as_os_str().is_empty() {
        item
    } else {
        format!("{item} in {}", code(&check.cwd.to_string_lossy()))
    }
}

fn further_rules(Config { done, .. }: &Config) -> Vec<String> {
    let paths = |globs: &Globs| {
        globs.written().iter().map(|path| code(path)).collect::<Vec<_>>().join(", ")
    };
    let mut rules = Vec::new();
    if done.require_test {
        rules.push("Changed source needs a changed test.".to_owned());
    }
    for pair in &done.together {
        rules.push(format!("When {} changes, {} must too.", paths(&pair.when), paths(&pair.then)));
    }
    if !done.off_limits.is_empty() {
        rules.push(format!("Do not edit or delete {}.", paths(&done.off_limits)));
    }
    rules
}

/// A Markdown code span, whose fence is the shortest that does not occur in it.
fn code(words: &str) -> String {
    let words = text::one_line(words, 200);
    let is_free =
        |length: &usize| words.split(|letter| letter != '`').all(|run| run.len() != *length);
    let fence = "`".repeat((1..).find(is_free).unwrap_or(1));
    let gap = if words.starts_with('`') || words.ends_with('`') { " " } else { "" };
    format!("{fence}{gap}{words}{gap}{fence}")
}
