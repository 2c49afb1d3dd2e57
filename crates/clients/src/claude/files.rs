//! Where the client looks for its settings and for a project's instructions.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::mistakes;
use crate::layout::{Base, File, Holds, Layout, Off, Pages, Scope, Switch};

/// The client's folder, in a project and in the user's home.
pub const FOLDER: &str = ".claude";
/// The names of the files in [`FOLDER`] that can hold our hooks.
pub const SETTINGS_FILES: [&str; 2] = ["settings.json", "settings.local.json"];
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// Where an organisation keeps its settings, on Linux and on macOS.
const MANAGED_FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

const MAIN_PAGE: &str = "CLAUDE.md";
const AGENTS_PAGE: &str = "AGENTS.md";

const fn wiring(scope: Scope, base: Base, name: &'static str) -> File {
    File { scope, base, name, holds: Holds::Wiring }
}

pub const LAYOUT: Layout = Layout {
    home_folder: FOLDER,
    home_variable: "CLAUDE_CONFIG_DIR",
    files: &[
        wiring(Scope::User, Base::Home, "settings.json"),
        wiring(Scope::Project, Base::Start, ".claude/settings.json"),
        wiring(Scope::Local, Base::Start, LOCAL_SETTINGS),
        wiring(Scope::Local, Base::MainCheckout, LOCAL_SETTINGS),
    ],
    signs: &[],
    exec_key: Some("command"),
    takes_bom: true,
    mistakes: mistakes::of,
    switches: &[Switch { key: "disableAllHooks", off: Off::AllAt(true) }],
    switching_off: &[
        "claude --bare|--safe-mode|--setting-sources|--settings=*disableAllHooks*true*",
        "claude --settings=*tenterhooks@*false*",
        "claude plugin|plugins disable|uninstall|remove tenterhooks|tenterhooks@*",
        "claude plugin|plugins marketplace remove|rm tenterhooks",
    ],
    switching_off_variables: &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"],
    on_start: "startup|resume",
    say_on_start,
    pages: Pages {
        shared: MAIN_PAGE,
        own: Some(".claude/rules/tenterhooks.md"),
        prefers_own: would_hide_agents_page,
        overriding: None,
    },
    has_roles: true,
    trust_step: |_| None,
    approves_each_hook: false,
    is_approved: |_| true,
};

/// For the person and the agent alike.
pub(crate) fn say_on_start(words: &str) -> Value {
    json!({
        "hookSpecificOutput": {"additionalContext": words, "hookEventName": "SessionStart"},
        "systemMessage": words,
    })
}

/// The files that a session which starts in `folder` loads, the weakest first, but for an
/// organisation's.
pub fn loaded_in(folder: &Path) -> Vec<(Scope, PathBuf)> {
    LAYOUT.wiring_files(folder)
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

pub fn user_settings_folder() -> Option<PathBuf> {
    LAYOUT.user_folder()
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

/// The client reads no AGENTS.md once there is a CLAUDE.md, but does beside a rule.
fn would_hide_agents_page(root: &Path, is_in_a_subfolder: &dyn Fn(&str) -> bool) -> bool {
    let has_agents_page = |folder: &Path| {
        folder.join(AGENTS_PAGE).exists() || folder.join(FOLDER).join(AGENTS_PAGE).exists()
    };
    !root.join(MAIN_PAGE).exists()
        && (root.ancestors().any(has_agents_page) || is_in_a_subfolder(AGENTS_PAGE))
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
