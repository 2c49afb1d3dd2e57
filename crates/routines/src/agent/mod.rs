//! An agent step: one fresh `claude -p`, with no more tools and permissions than it needs.

mod transcript;

use std::process::Command;

use anyhow::{Context, Result};
use project::Project;
use serde_json::{Value, json};
use state::{RUN_VARIABLE, State};

pub use self::transcript::{Reply, Transcript};
use crate::Kit;
use crate::routine::{Routine, entries, unknown};

pub const CLIENT: &str = "claude";
/// For an agent whose file lists none, and which the client would give every tool.
const USUAL_TOOLS: &str = "Read, Edit, Write, Bash";
const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];
/// Git commands that are refused even where the user's own settings allow them, unless `allow` names them.
const UNASKED: [&str; 2] = ["commit", "push"];
const BLOCKED: &str = "Only if you cannot finish or must ask a question: why, or the question. Otherwise leave it out.";

/// An agent's Markdown file.
pub struct Agent {
    name: String,
    page: String,
    /// Whether the client finds the file by itself, and so applies all its settings.
    is_installed: bool,
}

/// How one agent is to be started.
pub struct Launch {
    pub agent: Agent,
    pub model: Option<String>,
    pub tools: Vec<String>,
    pub allow: Vec<String>,
    pub may_edit: bool,
    pub schema: Value,
}

impl Agent {
    /// The routine's own `NAME.agent.md`, else the project's, the user's or the built-in agent.
    pub fn find(
        kit: &Kit,
        project: &Project,
        routine: &Routine,
        name: &str,
    ) -> Result<Self, String> {
        let agent = |page: &str, is_installed| {
            let unnamed = Self { name: name.into(), page: page.into(), is_installed };
            Self { name: unnamed.field("name").unwrap_or_else(|| name.into()), ..unnamed }
        };
        if let Some(own) = routine.file(&format!("{name}.agent.md")) {
            return Ok(agent(&own.text, false));
        }
        let settings = clients::claude::wiring::user_settings();
        let folders = [project.root.join(".claude/agents")]
            .into_iter()
            .chain(settings.map(|it| it.with_file_name("agents")));
        let pages = folders
            .flat_map(|folder| entries(&folder))
            .filter_map(|(_, path)| text::read(&path).ok()?);
        // The client skips a file that lacks either of these.
        let installed = pages
            .map(|page| agent(&page, true))
            .filter(|it| it.field("name").and(it.field("description")).is_some());
        let built_in = kit.templates.iter().filter(|(path, _)| path.starts_with("agents/"));
        let mut all: Vec<_> =
            installed.chain(built_in.map(|(_, page)| agent(page, false))).collect();
        match all.iter().position(|agent| agent.name.eq_ignore_ascii_case(name)) {
            Some(at) => Ok(all.swap_remove(at)),
            None => Err(unknown(
                "agent",
                name,
                all.iter().map(|it| it.name.as_str()).collect::<std::collections::BTreeSet<_>>(),
            )),
        }
    }

    fn parts(&self) -> (&str, &str) {
        self.page
            .strip_prefix("---\n")
            .and_then(|rest| rest.split_once("\n---"))
            .unwrap_or(("", &self.page))
    }

    /// A key of the front matter, with the lines that continue it.
    fn field(&self, key: &str) -> Option<String> {
        let mut lines = self.parts().0.lines();
        let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        let value: Vec<_> = [first]
            .into_iter()
            .chain(lines.take_while(|line| line.starts_with([' ', '-'])))
            .collect();
        Some(value.join(",").trim_matches([' ', ',', '"', '\'']).to_owned())
    }

    pub fn model(&self) -> Option<String> {
        self.field("model").filter(|model| model != "inherit")
    }

    pub fn tools(&self, may_edit: bool) -> Vec<String> {
        let listed = self.field("tools").unwrap_or_else(|| USUAL_TOOLS.into());
        // `Bash(git *)` gives the whole tool there.
        let names = listed.split(',').filter_map(|tool| tool.split('(').next());
        let names = names.map(|tool| tool.trim_matches(|c: char| !c.is_alphanumeric()));
        names
            .filter(|tool| !tool.is_empty() && (may_edit || !EDITING_TOOLS.contains(tool)))
            .map(Into::into)
            .collect()
    }
}

impl Launch {
    /// Writes the files that the command names into the `step`'s folder.
    pub fn command(
        &self,
        kit: &Kit,
        project: &Project,
        run: &State,
        step: &State,
        dollars: f64,
    ) -> Result<Command> {
        let mut command = Command::new(CLIENT);
        command.args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--include-hook-events",
        ]);
        command.args(["--agent", &self.agent.name, "--tools", &self.tools.join(",")]);
        command.args(["--permission-mode", if self.may_edit { "acceptEdits" } else { "default" }]);
        command.args(["--max-budget-usd", &format!("{:.6}", dollars.max(1e-6))]);
        command.args(self.model.iter().map(|model| format!("--model={model}")));
        // Under `--agent` the client ignores the file's own limit.
        command.args(self.agent.field("maxTurns").map(|turns| format!("--max-turns={turns}")));
        if !self.tools.iter().any(|tool| tool.starts_with("mcp__")) {
            command.arg("--strict-mcp-config");
        }
        let mut schema = self.schema.clone();
        schema["properties"]["blocked"] = json!({"type": "string", "description": BLOCKED});
        command.args(["--json-schema", &schema.to_string()]);

        let refused = UNASKED
            .iter()
            .filter(|verb| !self.allow.iter().any(|rule| rule.contains(&format!("git {verb}"))));
        let refused: Vec<_> = refused
            .flat_map(|verb| [format!("Bash(git {verb} *)"), format!("Bash(git -* {verb} *)")])
            .collect();
        let mut settings = kit.settings.clone();
        settings["permissions"] = json!({"allow": self.allow, "deny": refused});
        settings["disableAllHooks"] = json!(false);
        let prompt = self.agent.parts().1.trim();
        let agents =
            json!({&self.agent.name: {"description": "A step of a routine", "prompt": prompt}});
        for (flag, content) in [("settings", settings)]
            .into_iter()
            .chain((!self.agent.is_installed).then_some(("agents", agents)))
        {
            step.write(&format!("{flag}.json"), format!("{content:#}\n"))?;
            command.arg(format!("--{flag}")).arg(step.path(&format!("{flag}.json")));
        }

        let path = std::env::var_os("PATH").unwrap_or_default();
        let path =
            std::env::join_paths(std::env::split_paths(&path).chain([kit.bin_folder.clone()]));
        command
            .current_dir(&project.root)
            .env("PATH", path.context("the folder of tenter cannot go on PATH")?);
        // A command left in the background would write after its call has returned, where we take it for the person.
        command.env(RUN_VARIABLE, run.path("")).env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
        // It is `--bare`, which switches every hook off.
        command.env_remove("CLAUDE_CODE_SIMPLE").env_remove("CLAUDE_CODE_SAFE_MODE");
        Ok(command)
    }
}
