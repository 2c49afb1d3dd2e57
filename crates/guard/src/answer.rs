//! From findings to an answer, with the copies and the log that go with it.

use std::time::Duration;

use agent::{Answer, EventKind, Oversight, QUESTION_OPENING};
use anyhow::Result;
use config::Config;
use config::guard::Level;
use config::permit::Permit;
use effects::{Effects, Places};
use hook::Hook;
use state::log::{self, Entry};

use crate::authorship::Authorship;
use crate::case::Case;
use crate::findings::{self, Finding};
use crate::machine::Machine;
use crate::promise::promise;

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
    let EventKind::BeforeCall { call: judged, .. } = &hook.event.kind else {
        return Answer::silent();
    };
    let permit = match Permit::current() {
        Ok(permit) => permit,
        Err(error) => return Answer::block(format!("Blocked: {error:#}.")),
    };
    let id = tracking::id_of(hook, judged);
    let authorship = Authorship::new(tracking::actor(hook), id, &places.project, &hook.notices);
    let mut machine = Machine::new(effects, places, config, authorship);
    machine.hook = Some(hook);
    let mut case = Case::new(effects, places, config, &machine);
    case.agent_type = &hook.event.agent.name;
    case.permit = permit.as_ref();
    case.edited_text = edited_text;
    if let agent::Tool::Read(read) = &judged.tool {
        case.search = read.search.as_ref();
    }
    let findings = findings::of(&case);
    let Some(first) = findings.first() else {
        return Answer::silent();
    };
    if config.withheld.guard_exceptions {
        hook.notices.add(project::trust::NOTICE);
    }
    let asks = first.level == Level::Ask && can_ask(hook);
    let mut reason = reasons(&findings, if asks { QUESTION_OPENING } else { "Blocked" });
    if asks {
        reason += &promise(hook, judged, &case, &findings, &machine.survey);
    } else {
        if first.level == Level::Ask {
            reason += "\nNobody is there to confirm it. If it is needed, leave it to the person \
                and say so.";
        }
        hook.notices.on_error(tracking::deny(hook, judged));
        let rule = &first.rule;
        let whose = if config::guard::DISASTERS.contains(&rule.as_str())
            || config.withheld.guard_exceptions
        {
            "~/"
        } else {
            ""
        };
        hook.notices.add(format!(
            "the rule `{rule}` blocked a call; `tenter log` has it. To let it by, run `tenter \
                pause`, or set the rule under `[guard.rules]` in {whose}.claude/tenter.toml."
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
