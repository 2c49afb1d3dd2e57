//! An agent's Markdown file: settings in its front matter, and then its system prompt.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::words::TURN_LIMIT;
use crate::claude::files;

/// For an agent to which the client would give every tool.
const USUAL_TOOLS: [&str; 4] = ["Read", "Edit", "Write", "Bash"];
const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];
/// It ends a loop of linked folders.
const DEEPEST: usize = 8;

#[derive(Clone, Debug)]
pub struct AgentFile {
    pub name: String,
    pub prompt: String,
    front_matter: Map<String, Value>,
    /// Whether the client finds the file by itself, and so applies all its settings.
    pub(super) is_installed: bool,
}

impl AgentFile {
    /// A file that the client does not know of. It is called `name` unless it names itself.
    pub fn parse(name: &str, page: &str) -> Self {
        let (front_matter, prompt) = split(page).unwrap_or(("", page));
        let mut agent = Self {
            name: name.into(),
            prompt: prompt.trim().into(),
            front_matter: settings(front_matter),
            is_installed: false,
        };
        agent.name = agent.field("name").unwrap_or(agent.name);
        agent
    }

    /// The project's agents, those of the folders above it in its repository, and then the user's.
    pub fn installed(project: &Path) -> Vec<Self> {
        let top = git::root_around(project).unwrap_or(project);
        let in_repository = project.ancestors().take_while(|folder| folder.starts_with(top));
        let folders = in_repository.map(|folder| folder.join(files::FOLDER));
        folders
            .chain(files::user_settings_folder())
            .flat_map(|folder| pages_below(&folder.join("agents"), DEEPEST))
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
        let listed = self.tool_names("tools").filter(|tools| tools.iter().all(|tool| tool != "*"));
        let mut tools = listed.unwrap_or_else(|| USUAL_TOOLS.map(String::from).into());
        let removed = self.tool_names("disallowedTools").unwrap_or_default();
        tools.retain(|tool| !removed.contains(tool));
        tools.retain(|tool| may_edit || !EDITING_TOOLS.contains(&tool.as_str()));
        tools
    }

    pub(super) fn turn_limit(&self) -> Option<String> {
        self.field(TURN_LIMIT)
    }

    /// From a list, or from text with commas or spaces. `Bash(git *)` means the whole tool there.
    fn tool_names(&self, key: &str) -> Option<Vec<String>> {
        let written = match self.front_matter.get(key)? {
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            other => vec![other.as_str().unwrap_or_default()],
        };
        let written = written.join(",");
        let outside_brackets = written.split(')').filter_map(|piece| piece.split('(').next());
        let names = outside_brackets.flat_map(|piece| piece.split([',', ' ', '\n']));
        Some(names.filter(|name| !name.is_empty()).map(Into::into).collect())
    }

    fn field(&self, key: &str) -> Option<String> {
        match self.front_matter.get(key)? {
            Value::String(text) => Some(text.trim().into()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

fn split(page: &str) -> Option<(&str, &str)> {
    let (opening, rest) = page.split_once('\n')?;
    if opening.trim_end() == "---" { rest.split_once("\n---") } else { None }
}

/// The client forgives a value that should have been quoted, as in `description: Use it: now`.
fn settings(front_matter: &str) -> Map<String, Value> {
    let mend = |line: &str| match line.split_once(": ") {
        Some((key, value)) if !key.starts_with([' ', '-']) && yaml(line).is_none() => {
            format!("{key}: {}\n", json!(value))
        }
        _ => format!("{line}\n"),
    };
    let mended = || yaml(&front_matter.lines().map(mend).collect::<String>());
    yaml(front_matter).or_else(mended).unwrap_or_default()
}

fn yaml(text: &str) -> Option<Map<String, Value>> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    serde_saphyr::from_str_with_options(text, options).ok()
}

fn pages_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    let mut pages = Vec::new();
    for path in paths {
        if path.is_dir() && depth > 0 {
            pages.extend(pages_below(&path, depth - 1));
        } else if path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path);
        }
    }
    pages
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(front_matter: &str) -> AgentFile {
        AgentFile::parse("scout", &format!("---\n{front_matter}\n---\nLook.\n"))
    }

    #[test]
    fn an_agent_that_may_not_edit_loses_its_editing_tools() {
        let agent = with("tools:\n  - Read\n  - Edit\n  - Bash(git *)\nmodel: inherit");
        assert_eq!(agent.tools(true), ["Read", "Edit", "Bash"]);
        assert_eq!(agent.tools(false), ["Read", "Bash"]);
        assert_eq!(agent.model(), None);
        assert_eq!(agent.name, "scout");
        assert_eq!(agent.prompt, "Look.");
    }

    #[test]
    fn the_front_matter_is_yaml() {
        let agent = with("name: 'spy'\nmodel: haiku # cheap\nmaxTurns: 7\ntools: \"*\"");
        assert_eq!(agent.name, "spy");
        assert_eq!(agent.model().unwrap(), "haiku");
        assert_eq!(agent.turn_limit().unwrap(), "7");
        assert_eq!(agent.tools(true), USUAL_TOOLS);
        assert_eq!(with("disallowedTools: [Bash, Write]").tools(true), ["Read", "Edit"]);
        assert_eq!(with("tools: Bash(git log, diff) Read").tools(true), ["Bash", "Read"]);
        assert!(with("tools: []").tools(true).is_empty());
    }

    #[test]
    fn a_value_that_lacks_its_quotes_is_forgiven() {
        let agent = with("description: Use when: it \"fails\"\ntools: *\nmodel: opus");
        assert_eq!(agent.field("description").unwrap(), "Use when: it \"fails\"");
        assert_eq!(agent.tools(true), USUAL_TOOLS);
    }

    #[test]
    fn agents_are_found_in_subfolders_and_above_the_project_the_nearest_first() {
        let top = tempfile::tempdir().unwrap();
        for (path, model) in [
            (".git/HEAD", ""),
            (".claude/agents/a.md", "opus"),
            ("api/.claude/agents/notes.txt", "sonnet"),
            ("api/.claude/agents/team/b.md", "haiku"),
        ] {
            let path = top.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let page = format!("---\nname: scout\ndescription: x\nmodel: {model}\n---\n");
            std::fs::write(path, page).unwrap();
        }
        let mut agents = AgentFile::installed(&top.path().join("api"));
        agents.retain(|agent| agent.name == "scout");
        let models: Vec<_> = agents.iter().filter_map(AgentFile::model).collect();
        assert_eq!(models, ["haiku", "opus"]);
    }
}
