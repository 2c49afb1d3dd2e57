//! How each event wants an answer spelt.
//!
//! The client takes an answer that it does not support for a failure of the hook, and then runs the
//! tool. So it is never sent a question, a halt or a key that it does not know.

use agent::{Answer, Decision, Reply};
use serde_json::{Value, json};

use super::payload::EventName::{self, *};

pub fn refusal(answer: &Answer) -> Option<&str> {
    let (Decision::Ask(reason) | Decision::Block(reason) | Decision::Halt(reason)) =
        answer.decision.as_ref()?;
    Some(reason)
}

pub fn reply(answer: &Answer, event: EventName) -> Reply {
    let mut for_agent = Vec::from_iter(answer.for_agent.iter().map(String::as_str));
    let mut top = Value::Null;
    let mut specific = Value::Null;
    match (refusal(answer), event) {
        (None, _) => {}
        (Some(reason), PreToolUse) => {
            specific = json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
        }
        (Some(reason), Stop | SubagentStop) => top = json!({"decision": "block", "reason": reason}),
        // After a call, a block would replace its result.
        (Some(reason), _) => for_agent.push(reason),
    }
    if !for_agent.is_empty() && !matches!(event, Stop | SubagentStop | Interrupt | Other) {
        specific["additionalContext"] = for_agent.join("\n").into();
    }
    if !specific.is_null() {
        specific["hookEventName"] = json!(event);
        top["hookSpecificOutput"] = specific;
    }
    if !answer.for_person.is_empty() {
        top["systemMessage"] = answer.for_person.join("\n").into();
    }
    let stdout = if top.is_null() { String::new() } else { format!("{top}\n") };
    Reply { stdout, ..Reply::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(answer: Answer, event: EventName) -> Value {
        serde_json::from_str(&reply(&answer, event).stdout).unwrap()
    }

    #[test]
    fn before_a_call_every_decision_is_a_plain_deny() {
        let deny = json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "no",
        }});
        for answer in [Answer::ask("no"), Answer::block("no"), Answer::halt("no")] {
            assert_eq!(said(answer, PreToolUse), deny);
        }
    }

    #[test]
    fn a_calls_result_is_never_replaced() {
        let context = json!({"hookEventName": "PostToolUse", "additionalContext": "hm"});
        assert_eq!(said(Answer::block("hm"), PostToolUse), json!({"hookSpecificOutput": context}));
    }

    #[test]
    fn a_stop_gets_only_the_keys_that_it_knows() {
        let answer = Answer::block("red").tell_agent("hm").tell_person("look");
        let block = json!({"decision": "block", "reason": "red", "systemMessage": "look"});
        assert_eq!(said(answer, Stop), block);
        assert_eq!(reply(&Answer::silent().tell_agent("hm"), Stop), Reply::default());
    }
}
