//! An agent's Markdown file: settings in its front matter, and then its system prompt.

use std::path::{Path, PathBuf};

use super::words::TURN_LIMIT;
use crate::claude::files;

/// For an agent whose file lists none, and which the client would give every tool.
const USUAL_TOOLS: &str = "Read, Edit, Write, Bash";
const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];

#[derive(Clone, Debug)]
pub struct AgentFile {
    pub name: String,
    front_matter: String,
    pub(super) prompt: String,
    /// Whether the client finds the file by itself, and so applies all its settings.
    pub(super) is_installed: bool,
}

impl AgentFile {
    /// A file that the client does not know of. It is called `name` unless it names itself.
    pub fn parse(name: &str, page: &str) -> Self {
        let parts = page.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
        let (front_matter, prompt) = parts.unwrap_or(("", page));
        Self {
            name: field(front_matter, "name").unwrap_or_else(|| name.into()),
            front_matter: front_matter.into(),
            prompt: prompt.trim().into(),
            is_installed: false,
        }
    }

    /// The project's agents, and then the user's.
    pub fn installed(project: &Path) -> Vec<Self> {
        let mut folders = vec![project.join(".claude/agents")];
        folders.extend(files::user_settings().map(|settings| settings.with_file_name("agents")));
        folders
            .iter()
            .flat_map(|folder| visible_files(folder))
            .filter_map(|path| text::read(&path).ok()?)
            .map(|page| Self { is_installed: true, ..Self::parse("", &page) })
            // The client skips a file that lacks either of these.
            .filter(|agent| agent.field("name").is_some() && agent.field("description").is_some())
            .collect()
    }

    pub fn model(&self) -> Option<String> {
        self.field("model").filter(|model| model != "inherit")
    }

    pub fn tools(&self, may_edit: bool) -> Vec<String> {
        let listed = self.field("tools").unwrap_or_else(|| USUAL_TOOLS.into());
        listed
            .split(',')
            // `Bash(git *)` gives the whole tool there.
            .filter_map(|tool| tool.split('(').next())
            .map(|tool| tool.trim_matches(|c: char| !c.is_alphanumeric()))
            .filter(|tool| !tool.is_empty() && (may_edit || !EDITING_TOOLS.contains(tool)))
            .map(Into::into)
            .collect()
    }

    pub(super) fn turn_limit(&self) -> Option<String> {
        self.field(TURN_LIMIT)
    }

    fn field(&self, key: &str) -> Option<String> {
        field(&self.front_matter, key)
    }
}

/// The value of a key, with the lines that continue it.
fn field(front_matter: &str, key: &str) -> Option<String> {
    let mut lines = front_matter.lines();
    let mut value = vec![lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?];
    value.extend(lines.take_while(|line| line.starts_with([' ', '-'])));
    Some(value.join(",").trim_matches([' ', ',', '"', '\'']).to_owned())
}

fn visible_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_that_may_not_edit_loses_its_editing_tools() {
        let page = "---\ntools:\n  - Read\n  - Edit\n  - Bash(git *)\nmodel: inherit\n---\nLook.\n";
        let agent = AgentFile::parse("scout", page);
        assert_eq!(agent.tools(true), ["Read", "Edit", "Bash"]);
        assert_eq!(agent.tools(false), ["Read", "Bash"]);
        assert_eq!(agent.model(), None);
        assert_eq!(agent.name, "scout");
        assert_eq!(agent.prompt, "Look.");
    }
}
