//! A worktree gets the submodules that the person has checked out, from the person's clones. That
//! takes no network and no login, and finds commits that were never pushed.

use std::path::Path;

use anyhow::{Context, Result};
use git::Git;

use crate::repo::supervised;

/// Brings each one in the repository at `top` to its recorded commit. `checkout` is the person's.
pub fn check_out(checkout: &Path, top: &Path) -> Result<()> {
    if !top.join(".gitmodules").exists() {
        return Ok(());
    }
    let git = Git::at(top);
    let query = ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let listed = git.text(query).unwrap_or_default();
    for (key, path) in listed.split('\0').filter_map(|pair| pair.split_once('\n')) {
        let persons = checkout.join(path);
        let is_recorded = || git.text(["ls-files", "--stage", "--", path]);
        if !persons.join(".git").exists() || !is_recorded()?.starts_with("160000") {
            continue;
        }
        let mut update = git.users_command();
        // Through the environment, since `-c` cannot name a submodule that has `=` in its name.
        let setting = format!("--config-env={}.url=TENTER_CLONE", key.trim_end_matches(".path"));
        update.env("TENTER_CLONE", &persons).args(["-c", "protocol.file.allow=always", &setting]);
        update.args(["--literal-pathspecs", "submodule", "update", "--init", "--checkout"]);
        update.args(["--", path]);
        supervised(update, "").with_context(|| {
            format!("cannot check out {path}; run `git submodule update` in your checkout")
        })?;
        check_out(&persons, &top.join(path))?;
    }
    Ok(())
}
