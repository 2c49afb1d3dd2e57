//! Putting a case to every rule.

use std::cmp::Reverse;

use config::guard::Level;
use effects::patterns;
use serde::Serialize;
use shell::{Command, Script};

use crate::case::Case;
use crate::rules::{UNREADABLE, rules};

/// Enough to explain a verdict.
const MAX_FINDINGS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: String,
    pub level: Level,
    /// The id of the command at fault.
    pub command: usize,
    pub message: String,
    pub hint: String,
}

/// What the rules object to, strictest first.
pub fn of(case: &Case) -> Vec<Finding> {
    let guard = &case.config.guard;
    let mut findings: Vec<Finding> = Vec::new();
    for step in case.steps {
        let command = step.command;
        let mut add = |rule: &str, level: Level, predicate: &str, hint: &str| {
            let level = guard.level(rule).unwrap_or(level);
            let is_new = findings
                .iter()
                .all(|earlier| earlier.rule != rule || earlier.command != command.id);
            let has_room = findings.len() < MAX_FINDINGS
                || findings.iter().all(|earlier| earlier.level < level);
            if level != Level::Off && is_new && has_room && !is_allowed(case, rule, command) {
                let message =
                    text::redact(&format!("{} {predicate}.", subject(case.script, command)));
                findings.push(Finding {
                    rule: rule.into(),
                    level,
                    command: command.id,
                    message,
                    hint: hint.into(),
                });
            }
        };
        for rule in rules().filter(|rule| guard.level(rule.id) != Some(Level::Off)) {
            if let Some(harm) = rule.harm_in(case, step) {
                add(rule.id, rule.level, &format!("would {harm}"), rule.instead);
            }
        }
        for rule in guard.custom.iter().filter(|rule| patterns::matches(&rule.command, command)) {
            add(&rule.id, rule.level, "is against a rule of this project", &rule.message);
        }
    }
    // Beside the loss of everything, what else a command takes with it is only noise.
    let wipes =
        findings.iter().filter(|finding| finding.rule == "wipe" && finding.level == Level::Deny);
    let wipes: Vec<usize> = wipes.map(|finding| finding.command).collect();
    findings.retain(|finding| finding.rule == "wipe" || !wipes.contains(&finding.command));
    findings.extend(unread(case));
    findings.sort_by_key(|finding| Reverse(finding.level));
    findings
}

/// The one finding that belongs to no command.
fn unread(case: &Case) -> Option<Finding> {
    let message = format!("This command cannot be checked: {}.", case.script.limit.as_ref()?);
    let level = case.config.guard.level(UNREADABLE.id).unwrap_or(UNREADABLE.level);
    (level != Level::Off).then(|| Finding {
        rule: UNREADABLE.id.into(),
        level,
        command: 0,
        message,
        hint: UNREADABLE.instead.into(),
    })
}

fn is_allowed(case: &Case, rule: &str, command: &Command) -> bool {
    case.config.guard.allowed(rule).any(|prefix| {
        let prefix: Vec<&str> = prefix.split_whitespace().collect();
        starts_with(command, &prefix)
            || case.script.wrappers(command).any(|outer| starts_with(outer, &prefix))
    })
}

fn starts_with(command: &Command, prefix: &[&str]) -> bool {
    let Some((program, args)) = prefix.split_first() else { return false };
    let is_same_path =
        |word: &String| word.trim_start_matches("./") == program.trim_start_matches("./");
    (command.program() == *program || command.words.first().is_some_and(is_same_path))
        && command.words.get(1..prefix.len()).is_some_and(|words| words == args)
}

/// What the agent typed, and the line at fault if that stands in one of the project's scripts.
fn subject(script: &Script, command: &Command) -> String {
    let typed = text::one_line(script.quote(command), 100);
    if typed.is_empty() {
        "This".into()
    } else if command.from_file {
        format!("`{}`, run by `{typed}`,", text::one_line(&script.show(&command.source), 100))
    } else {
        format!("`{typed}`")
    }
}
