//! Asking a guard about a call. Nothing is run.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{Answers, Sandbox, binaries, run};

impl Sandbox {
    /// One guard's answer to a call, whether or not it is wired. `fields` go over those of a plain
    /// PreToolUse.
    pub fn guard(&self, binary: &str, mut fields: Value, env: &[(&str, &str)]) -> Answers {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        fields["tool_use_id"] = json!(format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed)));
        let mut guard = self.command(binaries().join(binary));
        Answers(vec![run(
            guard.envs(env.iter().copied()),
            &self.payload("PreToolUse", fields).to_string(),
        )])
    }

    /// The command is never run.
    pub fn judge(&self, command: &str) -> Answers {
        self.guard(
            "guard-bash",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            &[],
        )
    }

    /// Each command with the decision that it must get: `deny`, `ask`, or empty for silence.
    #[track_caller]
    pub fn decides(&self, cases: &[(&str, &str)]) {
        for (command, decision) in cases {
            let answers = self.judge(command);
            assert!(
                answers.decision() == *decision && answers.is_silent() == decision.is_empty(),
                "{command}: {answers:?}"
            );
        }
    }
}
