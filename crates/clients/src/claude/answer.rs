//! How each event wants an answer spelt.

use agent::{Answer, Decision, Reply};
use serde_json::{Map, Value, json};

use super::payload::EventName::{self, *};

/// One JSON object at most, with no `null` in it and the event's own name: the client drops
/// anything else.
pub fn reply(answer: Answer, event: EventName) -> Reply {
    let Answer { decision, mut for_agent, mut for_person } = answer;
    let (mut top, mut specific, mut reply) = (Map::new(), Map::new(), Reply::default());
    let mut permit = |decision: &str, reason: &str| {
        specific.extend(fields([
            ("permissionDecision", decision),
            ("permissionDecisionReason", reason),
        ]));
    };
    match (decision, event) {
        (None, _) => {}
        (Some(Decision::Ask(reason)), PreToolUse) => permit("ask", &reason),
        (Some(Decision::Block(reason)), PreToolUse) => permit("deny", &reason),
        // The client ignores a halt on these, so both readers are told instead.
        (Some(Decision::Halt(reason)), PostToolUseFailure | SessionStart) => {
            for_agent.push(reason.clone());
            for_person.push(reason);
        }
        (Some(Decision::Halt(reason)), _) => {
            if event == PreToolUse {
                // Otherwise the tool runs before the halt.
                permit("deny", &reason);
            }
            top.extend([("continue".into(), json!(false)), ("stopReason".into(), json!(reason))]);
        }
        (Some(Decision::Ask(reason) | Decision::Block(reason)), _) => match event {
            Stop | SubagentStop => top.extend(fields([("decision", "block"), ("reason", &reason)])),
            // The tool has run, and a block on a batch would halt the run.
            PostToolUse | PostToolUseFailure | PostToolBatch => for_agent.push(reason),
            _ => reply = Reply { stderr: reason, exit_code: 2, ..reply },
        },
    }
    if !for_agent.is_empty()
        && !matches!(
            event,
            Stop | StopFailure | SubagentStop | TaskCompleted | ConfigChange | Interrupt | Other
        )
    {
        specific.extend(fields([("additionalContext", &for_agent.join("\n"))]));
    }
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), json!(event));
        top.insert("hookSpecificOutput".into(), specific.into());
    }
    if !for_person.is_empty() {
        top.extend(fields([("systemMessage", &for_person.join("\n"))]));
    }
    if !top.is_empty() {
        reply.stdout = format!("{}\n", Value::Object(top));
    }
    reply
}

fn fields<const N: usize>(pairs: [(&str, &str); N]) -> [(String, Value); N] {
    pairs.map(|(key, text)| (key.into(), text.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(answer: Answer, event: EventName) -> Value {
        serde_json::from_str(&reply(answer, event).stdout).unwrap()
    }

    #[test]
    fn silence_is_no_output() {
        assert_eq!(reply(Answer::silent(), PreToolUse), Reply::default());
    }

    #[test]
    fn a_deny_is_one_line_with_no_null() {
        let reply = reply(Answer::block("no\nnever"), PreToolUse);
        let deny = concat!(
            r#"{"permissionDecision":"deny","permissionDecisionReason":"no\nnever","#,
            r#""hookEventName":"PreToolUse"}"#
        );
        assert_eq!(reply.stdout, format!("{{\"hookSpecificOutput\":{deny}}}\n"));
    }

    #[test]
    fn an_answer_echoes_its_event() {
        for (event, name) in
            [(PostToolUse, "PostToolUse"), (PostToolUseFailure, "PostToolUseFailure")]
        {
            let output = said(Answer::silent().tell_agent("hm"), event);
            assert_eq!(output["hookSpecificOutput"]["hookEventName"], name);
        }
    }

    #[test]
    fn a_halt_that_the_client_would_ignore_is_told_instead() {
        let answer = said(Answer::halt("stuck"), PostToolUseFailure);
        assert_eq!((answer.get("continue"), &answer["systemMessage"]), (None, &json!("stuck")));
        assert_eq!(
            said(Answer::halt("stuck"), PostToolBatch),
            json!({"continue": false, "stopReason": "stuck"})
        );
    }

    #[test]
    fn a_halt_before_a_tool_also_denies_it() {
        assert_eq!(
            said(Answer::halt("stuck"), PreToolUse)["hookSpecificOutput"]["permissionDecision"],
            "deny"
        );
    }

    #[test]
    fn context_never_restarts_a_stopped_agent() {
        assert_eq!(reply(Answer::silent().tell_agent("hm"), Stop), Reply::default());
    }

    #[test]
    fn events_without_a_json_refusal_exit_2() {
        for event in [TaskCompleted, ConfigChange, PreSkillShellCommand] {
            assert_eq!(
                reply(Answer::ask("no"), event),
                Reply { stdout: String::new(), stderr: "no".into(), exit_code: 2 }
            );
        }
    }
}
