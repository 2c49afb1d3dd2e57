//! The command line, the files and the variables that start an agent.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use state::State;

use super::agent_file::AgentFile;
use super::permissions::{self, Permission, PersonsRules};
use super::stream::GUARD;

pub const PROGRAM: &str = "claude";
/// Before it, a guard that crashes lets the call through.
pub const OLDEST_CLIENT: &str = "2.1.295";

/// Which agent to start, and what it may do.
pub struct Request {
    pub agent: AgentFile,
    pub model: Option<String>,
    pub tools: Vec<String>,
    pub may_edit: bool,
    pub allow: Vec<Permission>,
    /// The JSON Schema of its answer.
    pub schema: Value,
}

/// The circumstances of one start.
pub struct Launch<'a> {
    pub prompt: String,
    /// The id of a session to go on with.
    pub resume: Option<&'a str>,
    pub cwd: &'a Path,
    /// Where to write the files that the command line names.
    pub folder: &'a State,
    /// Settings that wire the hooks.
    pub wiring: &'a Value,
    /// Where the hooks are.
    pub bin_folder: &'a Path,
    /// For the hooks and the agent's commands, over any that a settings file sets.
    pub variables: &'a [(&'a str, String)],
    pub persons_rules: &'a PersonsRules,
    /// For this start alone, also in a resumed session.
    pub dollars: f64,
    pub timeout: Duration,
}

impl Request {
    /// The process, ready to run. A `Transcript` reads what it prints.
    pub fn process(&self, launch: Launch) -> Result<process::Job> {
        let mut command = Command::new(PROGRAM);
        command.current_dir(launch.cwd);
        self.add_flags(&mut command, launch.dollars);
        command.args(launch.resume.map(|session| format!("--resume={session}")));

        let mut add_file = |flag: &str, name: &str, content: String| -> Result<()> {
            launch.folder.write(name, content + "\n")?;
            command.arg(flag).arg(launch.folder.path(name));
            Ok(())
        };
        add_file("--settings", "settings.json", format!("{:#}", self.settings(&launch)))?;
        // It takes the place of the text in the agent's file, whose settings still hold.
        add_file("--system-prompt-file", "role.md", self.agent.prompt.clone())?;
        if !self.agent.is_installed {
            let agent = json!({"description": "A step of a routine", "prompt": self.agent.prompt});
            add_file("--agents", "agents.json", format!("{:#}", json!({&self.agent.name: agent})))?;
        }

        // A command left in the background would write after its call has returned, where we take
        // it for the person.
        command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
        // These act like `--bare`, which switches every hook off.
        command.env_remove("CLAUDE_CODE_SIMPLE").env_remove("CLAUDE_CODE_SAFE_MODE");
        // With this the client would wait out a usage limit by itself, within the step's deadline.
        command.env_remove("CLAUDE_CODE_RETRY_WATCHDOG");
        command.envs(launch.variables.iter().cloned());
        Ok(process::Job::new(command, launch.timeout).input(launch.prompt).stopped_by_sigint())
    }

    fn add_flags(&self, command: &mut Command, dollars: f64) {
        command.args(["-p", "--output-format", "stream-json"]);
        command.args(["--verbose", "--include-hook-events"]);
        command.args(["--agent", &self.agent.name, "--tools", &self.tools.join(",")]);
        command.args(["--permission-mode", if self.may_edit { "acceptEdits" } else { "default" }]);
        command.args(["--max-budget-usd", &format!("{:.6}", dollars.max(1e-6))]);
        command.args(self.model.iter().map(|model| format!("--model={model}")));
        // Under `--agent` the client ignores the file's own limit.
        command.args(self.agent.turn_limit().map(|turns| format!("--max-turns={turns}")));
        if !self.tools.iter().any(|tool| permissions::is_mcp(tool)) {
            command.arg("--strict-mcp-config");
        }
        command.args(["--json-schema", &self.schema.to_string()]);
    }

    fn settings(&self, launch: &Launch) -> Value {
        let allow: Vec<_> = self.allow.iter().map(Permission::to_string).collect();
        let mut settings = launch.wiring.clone();
        settings["permissions"] = json!({"allow": allow, "deny": launch.persons_rules.left_behind});
        settings["disableAllHooks"] = json!(false);
        for (name, value) in launch.variables {
            settings["env"][name] = json!(value);
        }
        // A policy that no file shows can switch hooks off, so the stream must show that they run.
        let guard = launch.bin_folder.join(GUARD);
        let probe = format!("{} --version >&2", text::quote(&guard.to_string_lossy()));
        if let Some(groups) = settings["hooks"]["SessionStart"].as_array_mut() {
            groups.push(json!({"hooks": [{"type": "command", "command": probe}]}));
        }
        settings
    }
}
