//! From findings to an answer, with the copies and the log that go with it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use agent::{Answer, EventKind, Oversight, QUESTION_OPENING};
use anyhow::Result;
use config::Config;
use config::guard::Level;
use effects::{Effect, Effects, Kind, Places, Target, Zone};
use hook::Hook;
use state::log::{self, Entry};
use tracking::Kept;

use crate::case::Case;
use crate::findings::{self, Finding};
use crate::machine::Machine;
use crate::survey::Survey;

const STILL_THERE: Duration = Duration::from_secs(10 * 60);
const LAST_PROMPT: &str = "last-prompt";
const MAX_REASONS: usize = 3;

pub fn note_prompt(hook: &Hook) -> Result<()> {
    hook.session()?.write(LAST_PROMPT, "")
}

/// `call` is how the call appears in the log and in `tenter undo`.
pub fn decide(
    hook: &Hook,
    effects: &Effects,
    edited_text: Option<String>,
    places: &Places,
    config: &Config,
    call: &str,
) -> Answer {
    let machine = Machine::new(effects, places, config, &hook.event.session, &hook.notices);
    let mut case = Case::new(effects, places, config, &machine);
    case.agent_type = &hook.event.agent.name;
    case.edited_text = edited_text;
    let findings = findings::of(&case);
    let Some(first) = findings.first() else {
        return Answer::silent();
    };
    let asks = first.level == Level::Ask && can_ask(hook);
    let mut reason = reasons(&findings, if asks { QUESTION_OPENING } else { "Blocked" });
    if asks {
        reason += &promise(hook, &case, &machine.survey);
    } else {
        if first.level == Level::Ask {
            reason += "\nNobody is there to confirm it. If it is needed, leave it to the person \
                and say so.";
        }
        if let EventKind::BeforeCall { call, .. } = &hook.event.kind {
            hook.notices.on_error(tracking::deny(hook, call));
        }
        let rule = &first.rule;
        hook.notices.add(format!(
            "the rule `{rule}` blocked a call; `tenter log` has it. To let it by, run `tenter \
                pause`, or set the rule under `[guard.rules]` in .claude/tenter.toml."
        ));
    }
    let entry =
        Entry::new(hook.name, if asks { log::Kind::Ask } else { log::Kind::Deny }, &first.message);
    hook.log(entry.with("rule", first.rule.as_str()).with("command", call));
    if asks { Answer::ask(reason) } else { Answer::block(reason) }
}

fn reasons(findings: &[Finding], verdict: &str) -> String {
    let strictest =
        findings.iter().filter(|finding| finding.level == findings[0].level).take(MAX_REASONS);
    let lines: String = strictest
        .map(|Finding { rule, message, .. }| format!("{verdict} ({rule}): {message}\n"))
        .collect();
    format!("{lines}Hint: {}", findings[0].hint)
}

fn can_ask(hook: &Hook) -> bool {
    let EventKind::BeforeCall { oversight, .. } = hook.event.kind else {
        return false;
    };
    match oversight {
        Oversight::Asks => true,
        Oversight::MayHaveLeft => {
            let last_prompt = hook.session().ok().and_then(|session| session.age(LAST_PROMPT));
            last_prompt.is_some_and(|age| age < STILL_THERE)
        }
        Oversight::Nobody => false,
    }
}

/// Copies what the call may destroy, and says how far it can then be undone.
fn promise(hook: &Hook, case: &Case, survey: &Survey) -> String {
    let paths = endangered(case, survey);
    let EventKind::BeforeCall { call, .. } = &hook.event.kind else { return String::new() };
    if paths.is_empty() {
        return String::new();
    }
    match tracking::keep_first(hook, call, &paths) {
        Ok(None) => String::new(),
        Ok(Some(Kept { id, unkept })) if unkept.is_empty() => {
            format!("\nThe project's files are copied first; `tenter undo {id}` brings them back.")
        }
        Ok(Some(Kept { unkept, .. })) => {
            let unkept: Vec<_> = unkept.iter().map(|path| case.places.show(path)).collect();
            format!("\nNo copy is kept of {}, so this cannot be undone.", text::listing(&unkept, 3))
        }
        Err(error) => format!("\nNo copy is kept, so this cannot be undone: {error:#}."),
    }
}

/// The project's unsaved files that the call may go on to destroy.
fn endangered(case: &Case, survey: &Survey) -> Vec<PathBuf> {
    let is_blind = |effect: &Effect| {
        matches!(
            effect,
            Effect::Delete(Target::Unknown(_, None)) | Effect::Discard(Target::Unknown(_, None))
        )
    };
    let mut files: Vec<_> =
        case.steps.iter().flat_map(|step| case.unsaved(step).concat()).collect();
    let may_reach_anything = case.script.limit.is_some()
        || case.steps.iter().flat_map(|step| &step.effects).any(is_blind);
    if case.places.has_project() && may_reach_anything {
        files.extend(survey.all_unsaved());
    }
    files
        .retain(|file| file.kind != Kind::History && case.places.zone(&file.path) == Zone::Project);
    let paths: BTreeSet<PathBuf> = files.into_iter().map(|file| file.path).collect();
    paths.into_iter().collect()
}
