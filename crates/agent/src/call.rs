//! A call that an agent makes, with its tool sorted by what it can do.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Call {
    /// Empty if the client gives none.
    pub id: String,
    /// The client's name for the tool, for messages.
    pub name: String,
    pub tool: Tool,
    /// Equal for two calls of one tool with the same input. It holds within one release only.
    pub digest: u64,
    /// The ids of the agent's other calls that are under way, in a client that runs several at once.
    pub beside: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Tool {
    Shell(Shell),
    Edit(Edit),
    Read(Read),
    Other(Other),
}

#[derive(Clone, Debug)]
pub struct Shell {
    pub command: String,
    pub in_background: bool,
}

#[derive(Clone, Debug)]
pub struct Edit {
    /// As the agent wrote it, so perhaps relative or with a `~`.
    pub path: PathBuf,
    pub new_text: NewText,
}

#[derive(Clone, Debug)]
pub enum NewText {
    /// All that the file will hold.
    Whole(String),
    /// Made in this order.
    Replacements(Vec<Replacement>),
    /// As for a cell of a notebook.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    /// Empty to fill an empty or a new file.
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

#[derive(Clone, Debug)]
pub struct Read {
    /// As the agent wrote it. For a search it may be a folder.
    pub path: PathBuf,
    /// `None` if the file is shown as it is.
    pub search: Option<Search>,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub pattern: String,
    /// Which files below a folder are searched.
    pub glob: Option<String>,
    /// False if it gives only names or counts.
    pub shows_lines: bool,
    pub ignores_case: bool,
    /// How many lines it shows around each match.
    pub lines_before: usize,
    pub lines_after: usize,
}

/// Any other tool, with those parts of its input that we can recognise.
#[derive(Clone, Debug)]
pub struct Other {
    pub purpose: Purpose,
    /// Shell text that it may run.
    pub command: Option<String>,
    pub file: Option<PathBuf>,
    pub pattern: Option<String>,
    /// What it asks of a server, if that is SQL, a command or something about files.
    pub request: Option<Request>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The server's name, and any host, database or context that the call names. Empty for what
    /// the client's own file tools do, such as a patch that deletes a file.
    pub addresses: Vec<String>,
    /// Set if the files and processes are another machine's.
    pub host: Option<String>,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Sql(String),
    /// A command for a store of keys, such as `FLUSHALL`.
    StoreCommand(String),
    /// Shell text, with further words and the folder that it runs in.
    Run {
        command: String,
        arguments: Vec<String>,
        folder: Option<String>,
    },
    Read(Vec<String>),
    Write(Vec<String>),
    Edit(Vec<String>),
    Delete(Vec<String>),
    Move {
        from: String,
        to: String,
    },
    /// Push a branch, or the current one, of the repository in this folder or the current one.
    Push {
        branch: Option<String>,
        folder: Option<String>,
    },
    /// Commit the agent's files straight to a hosted repository.
    PushFiles,
    /// For this branch, or the current one.
    OpenPullRequest(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It looks something up.
    Look,
    /// It waits, or asks after something that changes by itself.
    Wait,
    /// It neither learns nor changes anything about the project.
    Bookkeeping,
    /// It hands work to a subagent, whose own calls are events too.
    Delegate,
    /// It changes no file by itself, as loading a skill does not.
    Harmless,
    /// It removes the worktree that the session is in, with its unsaved files and its branch.
    DiscardWorktree,
    /// It may do anything, as a tool of an MCP server may.
    Unknown,
}

impl Request {
    pub fn is_for_a_server(&self) -> bool {
        !self.addresses.is_empty()
    }
}

impl Call {
    pub fn request(&self) -> Option<&Request> {
        match &self.tool {
            Tool::Other(other) => other.request.as_ref(),
            _ => None,
        }
    }

    /// The shell text that it runs.
    pub fn command(&self) -> Option<&str> {
        match &self.tool {
            Tool::Shell(shell) => Some(&shell.command),
            Tool::Other(other) => other.command.as_deref(),
            Tool::Edit(_) | Tool::Read(_) => None,
        }
    }

    /// The one file that it is about.
    pub fn file(&self) -> Option<&Path> {
        match &self.tool {
            Tool::Edit(Edit { path, .. }) | Tool::Read(Read { path, search: None }) => Some(path),
            Tool::Other(other) => other.file.as_deref(),
            Tool::Shell(_) | Tool::Read(_) => None,
        }
    }

    /// What it searches for.
    pub fn pattern(&self) -> Option<&str> {
        match &self.tool {
            Tool::Read(read) => read.search.as_ref().map(|search| search.pattern.as_str()),
            Tool::Other(other) => other.pattern.as_deref(),
            Tool::Shell(_) | Tool::Edit(_) => None,
        }
    }

    /// `None` for a shell, an edit or a read.
    pub fn purpose(&self) -> Option<Purpose> {
        match &self.tool {
            Tool::Other(other) => Some(other.purpose),
            _ => None,
        }
    }
}

impl NewText {
    /// What a file that holds `before`, with `\n` line ends, will hold.
    pub fn applied_to(&self, before: &str) -> Option<String> {
        match self {
            Self::Whole(text) => Some(text.clone()),
            Self::Replacements(replacements) => {
                let apply = |text: String, replacement: &Replacement| replacement.applied_to(&text);
                Some(replacements.iter().fold(before.to_owned(), apply))
            }
            Self::Unknown => None,
        }
    }
}

impl Replacement {
    fn applied_to(&self, text: &str) -> String {
        let old = self.old.replace("\r\n", "\n");
        if old.is_empty() {
            self.new.clone()
        } else if self.everywhere {
            text.replace(&old, &self.new)
        } else {
            text.replacen(&old, &self.new, 1)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replacement(old: &str, new: &str, everywhere: bool) -> Replacement {
        Replacement { old: old.into(), new: new.into(), everywhere }
    }

    #[test]
    fn replacements_are_made_in_order() {
        let edits = vec![replacement("a\r\n", "b\n", false), replacement("b", "c", true)];
        let after = NewText::Replacements(edits).applied_to("a\na\nb\n");
        assert_eq!(after.as_deref(), Some("c\na\nc\n"));
    }

    #[test]
    fn replacing_nothing_fills_the_file() {
        let fill = NewText::Replacements(vec![replacement("", "new", false)]);
        assert_eq!(fill.applied_to("").as_deref(), Some("new"));
    }
}
