//! How each event wants an answer spelt.

use agent::{Answer, Decision, Reply};
use serde_json::{Value, json};

use super::payload::EventName::{self, *};

pub fn reply(answer: Answer, event: EventName) -> Reply {
    let Answer { decision, mut for_agent, for_person } = answer;
    let mut object = match (decision, event) {
        (None, _) => Value::Null,
        (Some(Decision::Ask(reason)), PreToolUse) => permission("ask", &reason),
        (Some(Decision::Block(reason) | Decision::Halt(reason)), PreToolUse) => {
            permission("deny", &reason)
        }
        (Some(Decision::Halt(reason)), PermissionRequest) => {
            json!({"behavior": "deny", "message": reason, "interrupt": true})
        }
        (Some(Decision::Block(reason)), Stop | SubagentStop) => {
            json!({"decision": "block", "reason": reason})
        }
        // After a tool, a block would take the place of its result.
        (Some(Decision::Ask(reason) | Decision::Block(reason) | Decision::Halt(reason)), _) => {
            for_agent.push(reason);
            Value::Null
        }
    };
    if !for_agent.is_empty() {
        let context = json!(for_agent.join("\n"));
        match event {
            PreToolUse => {
                object["hookSpecificOutput"]["hookEventName"] = json!("PreToolUse");
                object["hookSpecificOutput"]["additionalContext"] = context;
            }
            Stop | SubagentStop | PermissionRequest | Other => {}
            _ => object["additionalContext"] = context,
        }
    }
    // From a hook that it starts with no shell, the client takes one JSON value or none. The person
    // is shown a decision's reason, and the agent passes on what it is told.
    if object.is_null() { to_person(&for_person) } else { spelt(&object) }
}

/// The client shows no `systemMessage`, but it does show a hook's line of progress.
pub fn to_person(messages: &[String]) -> Reply {
    if messages.is_empty() {
        return Reply::default();
    }
    spelt(&json!({"type": "progress", "message": messages.join("\n")}))
}

fn spelt(value: &Value) -> Reply {
    Reply { stdout: format!("{value}\n"), ..Reply::default() }
}

fn permission(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(answer: Answer, event: EventName) -> Vec<Value> {
        let reply = reply(answer, event);
        assert_eq!(reply.exit_code, 0);
        reply.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[test]
    fn silence_is_no_output() {
        assert_eq!(reply(Answer::silent(), PreToolUse), Reply::default());
    }

    #[test]
    fn after_a_tool_all_is_context_at_the_top() {
        for answer in [Answer::silent().tell_agent("hm"), Answer::block("hm")] {
            assert_eq!(lines(answer, PostToolUse), [json!({"additionalContext": "hm"})]);
        }
    }

    #[test]
    fn the_person_is_told_in_a_line_of_its_own_but_never_beside_another() {
        let progress = json!({"type": "progress", "message": "hm"});
        assert_eq!(lines(Answer::silent().tell_person("hm"), Stop), [progress]);
        let denied = lines(Answer::block("no").tell_person("hm"), PreToolUse);
        assert_eq!(denied, [permission("deny", "no")]);
        let both = Answer::silent().tell_agent("lost").tell_person("hm");
        assert_eq!(lines(both, PostToolUse), [json!({"additionalContext": "lost"})]);
    }
}
