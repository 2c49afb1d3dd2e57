//! Firing events as a subagent that has a role.

use serde_json::{Value, json};

use super::{Answers, Sandbox};

impl Sandbox {
    pub fn as_agent(&self, role: &str, event: &str, mut fields: Value) -> Answers {
        (fields["agent_type"], fields["agent_id"]) = (json!(role), json!(format!("id-{role}")));
        self.fire(event, fields)
    }

    pub fn agent_calls(&self, role: &str, tool: &str, input: Value) -> Answers {
        self.as_agent(
            role,
            "PreToolUse",
            json!({
                "tool_use_id": format!("{role}{input}"),
                "tool_name": tool,
                "tool_input": input,
            }),
        )
    }

    pub fn agent_stops(&self, role: &str, message: &str) -> Answers {
        self.as_agent(role, "SubagentStop", json!({"last_assistant_message": message}))
    }
}
