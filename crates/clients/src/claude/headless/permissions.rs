//! The client's permission rules.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::claude::{files, wiring};

/// Something that an agent may do unasked. It is displayed as the client's rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// Any shell command that starts with these words.
    Command(String),
    /// A rule as a person wrote it.
    Rule(String),
}

impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(start) => write!(formatter, "Bash({start} *)"),
            Self::Rule(rule) => formatter.write_str(rule),
        }
    }
}

impl Permission {
    /// Every command, reading any file, and for an agent that `may_edit` the temp folders.
    pub fn for_local_work(may_edit: bool) -> Vec<Self> {
        let mut rules = vec!["Bash".to_owned(), "Read".to_owned()];
        if may_edit {
            let named = [PathBuf::from("/tmp"), std::env::temp_dir()];
            let real = named.iter().filter_map(|folder| folder.canonicalize().ok());
            let folders: BTreeSet<_> = real.chain(named.clone()).collect();
            rules.extend(folders.iter().map(|at| format!("Edit(/{})", at.join("**").display())));
        }
        rules.into_iter().map(Self::Rule).collect()
    }

    /// The commands that it covers, with `*` for any text. `None` for another tool's rule.
    pub fn command_pattern(&self) -> Option<String> {
        let rule = self.to_string();
        if rule.trim() == "Bash" {
            return Some("*".into());
        }
        let pattern = rule.trim().strip_prefix("Bash(")?.strip_suffix(')')?;
        Some(pattern.strip_suffix(":*").map_or(pattern.into(), |start| format!("{start} *")))
    }

    /// Whether it covers every call of one of the client's own tools.
    pub fn is_whole_tool(&self) -> bool {
        matches!(self, Self::Rule(rule) if !rule.contains('(') && !is_mcp(rule))
    }
}

/// What the person's own settings deny or want a question about, which in a run comes to the same.
#[derive(Debug, Default)]
pub struct PersonsRules {
    /// Those that the client finds by itself.
    loaded: Vec<String>,
    /// Those in the main checkout's files, of which a worktree has at most the committed ones.
    pub(super) left_behind: Vec<String>,
}

impl PersonsRules {
    pub fn for_session_in(folder: &Path) -> Self {
        let loaded: Vec<_> = files::loaded_in(folder).into_iter().map(|(_, file)| file).collect();
        let mut in_main = twin_in_main_checkout(folder).map_or(Vec::new(), |twin| {
            files::loaded_in(&twin).into_iter().map(|(_, file)| file).collect()
        });
        in_main.retain(|file| !loaded.contains(file));
        // A path with one slash starts at the project whose file has the rule.
        let rebase = |rule: String| {
            if is_command(&rule) || rule.contains("(//") {
                rule
            } else {
                rule.replacen("(/", "(./", 1)
            }
        };
        Self {
            loaded: refusals_in(&[loaded, files::managed_settings()].concat()),
            left_behind: refusals_in(&in_main).into_iter().map(rebase).collect(),
        }
    }

    pub fn command_patterns(&self) -> Vec<String> {
        let rules = self.loaded.iter().chain(&self.left_behind).cloned().map(Permission::Rule);
        rules.filter_map(|rule| rule.command_pattern()).collect()
    }
}

fn is_command(rule: &str) -> bool {
    rule.starts_with("Bash(")
}

fn twin_in_main_checkout(folder: &Path) -> Option<PathBuf> {
    let inner = folder.strip_prefix(git::root_around(folder)?).ok()?;
    Some(git::main_checkout(folder)?.join(inner))
}

fn refusals_in(files: &[PathBuf]) -> Vec<String> {
    let read = |file: &PathBuf| wiring::parse(&text::read_through_links(file).ok()??).ok();
    let mut rules = Vec::new();
    for settings in files.iter().filter_map(read) {
        let lists = ["deny", "ask"].map(|key| settings["permissions"][key].as_array());
        let listed = lists.into_iter().flatten().flatten();
        rules.extend(listed.filter_map(|rule| rule.as_str().map(String::from)));
    }
    rules
}

/// The narrowest rule that covers a call. Its `subject` is its command or its file.
pub fn for_call(tool: &str, subject: &str) -> String {
    let root = if subject.starts_with('/') { "/" } else { "./" };
    match tool {
        "Bash" => {
            // A rule cannot span lines.
            let first_line = subject.split_once('\n').map(|(line, _)| line);
            match first_line.and_then(|line| line.split_whitespace().next()) {
                Some(program) => Permission::Command(program.into()).to_string(),
                None => format!("Bash({subject})"),
            }
        }
        "Write" | "Edit" => format!("Edit({root}{subject})"),
        "Read" => format!("Read({root}{subject})"),
        _ => tool.into(),
    }
}

pub fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_covered_by_the_narrowest_rule() {
        assert_eq!(for_call("Bash", "npm ci"), "Bash(npm ci)");
        assert_eq!(for_call("Bash", "python3 - <<EOF\npass\nEOF"), "Bash(python3 *)");
        assert_eq!(for_call("Write", "src/a.rs"), "Edit(./src/a.rs)");
        assert_eq!(for_call("Read", "/data/a"), "Read(//data/a)");
        assert_eq!(for_call("WebFetch", "anything"), "WebFetch");
    }
}
