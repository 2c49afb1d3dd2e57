//! Where the client looks for its settings and for a project's instructions.

use std::path::{Path, PathBuf};

/// The client's folder, in a project and in the user's home.
pub const FOLDER: &str = ".claude";
/// The settings file that a project commits.
pub const SHARED_SETTINGS: &str = "settings.json";
const LOCAL_SETTINGS: &str = "settings.local.json";
/// The names of the files in [`FOLDER`] that can hold our hooks.
pub const SETTINGS_FILES: [&str; 2] = [SHARED_SETTINGS, LOCAL_SETTINGS];
/// Matches the local settings of every project in a repository, as git reads patterns.
pub const LOCAL_SETTINGS_PATTERN: &str = "**/.claude/settings.local.json";

/// An organisation's settings, on Linux and on macOS, which win over all others.
pub const MANAGED_SETTINGS: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];

const MAIN_PAGE: &str = "CLAUDE.md";
const RULE_PAGE: &str = ".claude/rules/tenterhooks.md";
const AGENTS_PAGE: &str = "AGENTS.md";
/// The pages that can hold our instructions.
pub const INSTRUCTION_PAGES: [&str; 2] = [MAIN_PAGE, RULE_PAGE];

/// A settings file that can hold our hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Committed, so it names no folder of this machine.
    Project,
    Local,
    User,
}

impl Scope {
    /// In rising order of precedence.
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    /// `None` for the user's settings if there is no home folder.
    pub fn file(self, project: &Path) -> Option<PathBuf> {
        match self {
            Self::Project => Some(project.join(FOLDER).join(SHARED_SETTINGS)),
            Self::Local => Some(project.join(FOLDER).join(LOCAL_SETTINGS)),
            Self::User => user_settings(),
        }
    }
}

/// The user's own settings file.
pub fn user_settings() -> Option<PathBuf> {
    Some(user_settings_folder()?.join(SHARED_SETTINGS))
}

pub fn user_settings_folder() -> Option<PathBuf> {
    match std::env::var_os("CLAUDE_CONFIG_DIR") {
        Some(moved) if !moved.is_empty() => Some(moved.into()),
        _ => Some(state::home()?.join(FOLDER)),
    }
}

/// A plan or a memory, which the client has the agent write and remove as it sees fit.
pub fn is_agents_note(path: &Path) -> bool {
    if path.extension().is_none_or(|ending| ending != "md") {
        return false;
    }
    let Some(folder) = user_settings_folder() else { return false };
    let folder = folder.canonicalize().unwrap_or(folder);
    let Ok(inner) = path.strip_prefix(folder) else { return false };
    inner.starts_with("plans")
        || (inner.starts_with("projects") && inner.iter().nth(2) == Some("memory".as_ref()))
}

/// The page for our instructions. The client reads no AGENTS.md once there is a CLAUDE.md, but does
/// beside a rule. `is_in_a_subfolder` says whether the project has a file of some name below
/// `root`.
pub fn instruction_page(root: &Path, is_in_a_subfolder: impl Fn(&str) -> bool) -> &'static str {
    if root.join(RULE_PAGE).exists() {
        return RULE_PAGE;
    }
    if root.join(MAIN_PAGE).exists() {
        return MAIN_PAGE;
    }
    let has_agents_page = |folder: &Path| {
        folder.join(AGENTS_PAGE).exists() || folder.join(FOLDER).join(AGENTS_PAGE).exists()
    };
    if root.ancestors().any(has_agents_page) || is_in_a_subfolder(AGENTS_PAGE) {
        RULE_PAGE
    } else {
        MAIN_PAGE
    }
}
