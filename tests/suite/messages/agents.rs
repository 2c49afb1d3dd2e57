//! Scripted agents for routines, in the words that `claude.sh` defines.

use super::transcript::Transcript;

pub const DONE: &str = r#"answers '{"summary": "Did it."}'"#;
pub const APPROVES: &str =
    r#"answers '{"verdict": "PASS", "reasoning": "It is right.", "findings": []}'"#;
pub const IS_BLOCKED: &str = r#"answers '{"blocked": "Which answer?"}'"#;

pub const PLANS: &str = concat!(
    r#"answers '{"goal": "Know the answer.", "verify": "Run the tests.", "tasks": [{"id": "1", "#,
    r#""title": "Set it", "details": "It is short.", "verify": "sh tests/run.sh", "#,
    r#""files": [{"path": "answer.txt", "change": "Set it."}]}]}'"#
);

/// An implementer that writes one line to a file, and accounts for it.
pub fn implements(path: &str, line: &str) -> String {
    let files = format!(r#"[{{"path": "{path}", "change": "Set it."}}]"#);
    format!(r#"writes {path} '{line}'; answers '{{"summary": "Wrote {path}.", "files": {files}}}'"#)
}

/// A fixer that writes `answer` to `answer.txt`.
pub fn repairs(answer: &str) -> String {
    format!(
        r#"writes answer.txt '{answer}'; answers '{{"fix": "Tried {answer}.", "why": "Hope."}}'"#
    )
}

pub fn diagnoses(wrong: &str) -> String {
    format!(r#"answers '{{"wrong": "{wrong}", "reasoning": "The {wrong} is wrong."}}'"#)
}

impl Transcript {
    /// What the next agents that are started will do, one script for each.
    pub fn agents(&mut self, scripts: &[&str]) {
        self.stand_in("claude", include_str!("claude.sh"));
        self.sh(r#"rm -rf "$HOME/turns""#);
        for (script, number) in scripts.iter().zip(1..) {
            self.write(&format!("../turns/{number}"), script);
        }
        if !scripts.is_empty() {
            self.remark(&format!("The agents will do this:\n{}", scripts.join("\n")));
        }
    }

    #[track_caller]
    pub fn prompts(&mut self, agents: impl IntoIterator<Item = usize>) {
        for number in agents {
            let prompt = self.read(&format!("../turns/{number}.prompt"));
            self.quote(&format!("The prompt of agent {number}:"), &prompt);
        }
    }

    /// Defines the routine `job`, whose step `do` has a prompt.
    pub fn job(&mut self, definition: &str) {
        let text = format!("description = 'A job'\n{definition}\n");
        self.write(".claude/routines/job/routine.toml", &text);
        self.write(".claude/routines/job/do.md", "Do it.");
        self.remark(&format!("The routine `job` is:\n{definition}"));
    }
}
