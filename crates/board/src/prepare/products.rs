//! What a set-up leaves in a worktree. None of it is a task's work, whether or not git ignores it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use effects::generated::{dependency_folders, is_package_folder, is_tool_metadata};
use effects::names::{any_part, file_name, is_junk};
use git::{Git, Standing};

/// All that is in no commit, from the top of the tree. A folder that only tools fill counts as one.
pub fn untracked(git: &Git) -> Result<BTreeSet<String>> {
    let index = git.index()?;
    let is_whole = |folder: &&Path| {
        is_tools_folder(&git.root.join(folder))
            && !index.holds_folder(folder.as_os_str().as_encoded_bytes())
    };
    let mut paths = BTreeSet::new();
    for entry in git.status(["--ignored=matching", "--untracked-files=all"])?.entries {
        let is_ours = any_part(&entry.path, |name| name == state::STATE_FOLDER);
        if matches!(entry.standing, Standing::Untracked | Standing::Ignored) && !is_ours {
            let above = entry.path.ancestors().skip(1).filter(|path| *path != Path::new(""));
            let path = above.filter(is_whole).last().unwrap_or(&entry.path);
            paths.insert(path.to_string_lossy().trim_end_matches('/').to_owned());
        }
    }
    Ok(paths)
}

/// Makes git ignore a folder of packages that the project's rules do not, as a virtual environment
/// does for itself. Git has no rules for one worktree alone.
pub fn hide(path: &Path) -> Result<()> {
    let rules = path.join(".gitignore");
    if path.is_dir() && !path.is_symlink() && is_tools_folder(path) && !rules.exists() {
        fs_err::write(rules, "*\n")?;
    }
    Ok(())
}

/// Whether the set-up must run again once this is gone. A log or a cache is not missed.
pub fn is_needed(path: &str) -> bool {
    let name = file_name(Path::new(path));
    !is_junk(name)
        || is_package_folder(name)
        || is_tool_metadata(&format!("{name}/"))
        || is_tool_metadata(name)
}

fn is_tools_folder(folder: &Path) -> bool {
    let name = file_name(folder);
    is_junk(name)
        || dependency_folders().any(|known| known == name)
        || folder.join("pyvenv.cfg").exists()
}
