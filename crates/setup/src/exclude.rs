//! Our line in git's `info/exclude`, which keeps the local settings and their paths out of commits.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::files::LOCAL_SETTINGS_PATTERN;
use git::Git;

use crate::plan::{self, Plan};

pub fn add(settings: &Path, plan: &mut Plan) -> Result<()> {
    let Some(git) = Git::around(&plan.root) else {
        return Ok(());
    };
    let mut is_ignored = git.users_command();
    is_ignored.args(["check-ignore", "--quiet", "--no-index"]).arg(settings);
    if is_ignored.status()?.success() {
        return Ok(());
    }
    let text = line() + &plan::read(&file(&git))?.unwrap_or_default();
    plan.set(file(&git), Some(text), "keeps the local settings out of git")
}

pub fn remove(plan: &mut Plan) -> Result<()> {
    let Some(git) = Git::around(&plan.root) else {
        return Ok(());
    };
    match plan::read(&file(&git))?.unwrap_or_default().strip_prefix(&line()) {
        Some(rest) => plan.set(file(&git), Some(rest.into()), "our line"),
        None => Ok(()),
    }
}

fn file(git: &Git) -> PathBuf {
    git.common_dir().join("info/exclude")
}

fn line() -> String {
    format!("{LOCAL_SETTINGS_PATTERN}\n")
}
