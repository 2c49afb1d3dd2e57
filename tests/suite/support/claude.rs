//! Running the real client, with a dummy key and no address but the scripted model's.

use std::process::Command;

use serde_json::Value;

use super::{Model, PATIENCE, Sandbox};

/// What the client and the scenarios that drive it use, beyond the usual tools.
const CLIENT_TOOLS: &str = "bash node npm perl ps";

/// The lines of one `claude -p --output-format stream-json`.
#[derive(Debug)]
pub struct Session(pub Vec<Value>);

impl Session {
    /// The final result: `terminal_reason`, `result`, `permission_denials` and so on.
    #[track_caller]
    pub fn result(&self) -> &Value {
        self.0
            .iter()
            .rfind(|line| line["type"] == "result")
            .unwrap_or_else(|| panic!("no result in {self:#?}"))
    }

    /// What hooks said to the person.
    pub fn to_person(&self) -> String {
        let said = |line: &Value| match line["subtype"].as_str()? {
            "informational" => Some(line["content"].as_str()?.to_owned()),
            // At session start the stream carries the hook's answer as it came.
            "hook_response" if line["hook_event"] == "SessionStart" => Some(
                serde_json::from_str::<Value>(line["stdout"].as_str()?).ok()?["systemMessage"]
                    .as_str()?
                    .to_owned(),
            ),
            _ => None,
        };
        self.0.iter().filter_map(said).collect::<Vec<_>>().join("\n")
    }
}

impl Sandbox {
    /// `program`, such as `tenter`, with the client on PATH as `claude` and aimed at `model`.
    pub fn command_with(&self, model: &Model, program: &str) -> Command {
        let client = std::env::var_os("TENTER_TEST_CLAUDE")
            .expect("set TENTER_TEST_CLAUDE to the client; see .ci/run");
        let link = self.home.join("bin/claude");
        if !link.exists() {
            std::os::unix::fs::symlink(std::fs::canonicalize(client).unwrap(), link).unwrap();
        }
        self.needs(CLIENT_TOOLS);
        let mut command = self.command(program);
        command.env("ANTHROPIC_BASE_URL", &model.url).env("ANTHROPIC_API_KEY", "dummy-key");
        command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("DISABLE_AUTOUPDATER", "1");
        command.env("CLAUDE_CODE_MAX_RETRIES", "0").env("SHELL", "/bin/bash");
        command.env("CLAUDE_CODE_TMPDIR", self.home.with_file_name("tmp"));
        command
    }

    /// One `claude -p` in which every tool is approved, so that only hooks refuse.
    pub fn claude(&self, model: &Model, prompt: &str, arguments: &[&str]) -> Session {
        Self::drive(self.command_with(model, "claude"), prompt, arguments)
    }

    pub fn drive(mut command: Command, prompt: &str, arguments: &[&str]) -> Session {
        command.args(["-p", "--output-format", "stream-json", "--verbose"]).args(arguments);
        command.args(["--allowedTools", "Bash,Edit,Write,Read,Agent,Monitor,Skill"]);
        let finished = process::Job::new(command, PATIENCE).input(prompt).run().unwrap();
        Session(
            finished
                .output
                .lines()
                .map(|line| serde_json::from_str(line).unwrap_or_else(|_| line.into()))
                .collect(),
        )
    }
}
