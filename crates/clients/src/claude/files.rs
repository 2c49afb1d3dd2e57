//! Where the client looks for its settings and for a project's instructions.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The client's folder, in a project and in the user's home.
pub const FOLDER: &str = ".claude";
/// The settings file that a project commits.
pub const SHARED_SETTINGS: &str = "settings.json";
const LOCAL_SETTINGS: &str = "settings.local.json";
/// The names of the files in [`FOLDER`] that can hold our hooks.
pub const SETTINGS_FILES: [&str; 2] = [SHARED_SETTINGS, LOCAL_SETTINGS];
/// Matches the local settings of every project in a repository, as git reads patterns.
pub const LOCAL_SETTINGS_PATTERN: &str = "**/.claude/settings.local.json";

/// Where an organisation keeps its settings, on Linux and on macOS.
const MANAGED_FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

const MAIN_PAGE: &str = "CLAUDE.md";
/// A page that is ours alone.
pub const RULE_PAGE: &str = ".claude/rules/tenterhooks.md";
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

/// The local settings that every session in the repository around `folder` loads, also one that
/// starts in a subfolder or a linked worktree. `None` outside git.
pub fn repository_settings(folder: &Path) -> Option<PathBuf> {
    Scope::Local.file(&git::main_checkout(folder)?)
}

/// The files that a session which starts in `folder` loads, the weakest first, but for an
/// organisation's.
pub fn loaded_in(folder: &Path) -> Vec<(Scope, PathBuf)> {
    let own = Scope::ALL.into_iter().filter_map(|scope| Some((scope, scope.file(folder)?)));
    let mut files: Vec<(Scope, PathBuf)> = Vec::new();
    for (scope, file) in own.chain(repository_settings(folder).map(|file| (Scope::Local, file))) {
        // In the home folder, the project's settings are the user's.
        if files.iter().all(|(_, listed)| *listed != file) {
            files.push((scope, file));
        }
    }
    files
}

/// An organisation's settings, which win over all others. The weakest comes first.
pub fn managed_settings() -> Vec<PathBuf> {
    MANAGED_FOLDERS.iter().flat_map(|folder| managed_settings_in(folder.as_ref())).collect()
}

fn managed_settings_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = files_in(&folder.join("managed-settings.d"), "json");
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

/// When the latest session that started in `folder` began, going by the client's transcripts.
pub fn last_session_start(folder: &Path) -> Option<SystemTime> {
    let name = folder.to_str()?.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let transcripts = files_in(&user_settings_folder()?.join("projects").join(name), "jsonl");
    let began = |transcript: &PathBuf| {
        let times = transcript.metadata().ok()?;
        // A copy of an old transcript was made after its last change.
        Some(times.created().ok()?.min(times.modified().ok()?))
    };
    transcripts.iter().filter_map(began).max()
}

/// Without the hidden ones.
fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let files = shown.map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|ending| ending == extension)).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_organisations_drop_ins_follow_its_main_file_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let drop_ins = folder.path().join("managed-settings.d");
        std::fs::create_dir(&drop_ins).unwrap();
        for name in ["20-b.json", "10-a.json", ".hidden.json", "notes.txt"] {
            std::fs::write(drop_ins.join(name), "{}").unwrap();
        }
        let files = managed_settings_in(folder.path());
        let names: Vec<_> = files.iter().map(|file| file.file_name().unwrap()).collect();
        assert_eq!(names, ["managed-settings.json", "10-a.json", "20-b.json"]);
    }
}
