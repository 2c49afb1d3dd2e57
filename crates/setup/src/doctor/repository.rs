//! Whether git works in this project. Without it the hooks cannot tell saved work from unsaved.

use std::path::Path;

use git::Git;

use super::finding::Findings;
use super::programs::find;

const ID: &str = "git";
const OLDEST_GIT: &str = "2.32";

pub fn examine(root: &Path, findings: &mut Findings) {
    let install = format!("install git {OLDEST_GIT} or later");
    let Some(version) = find("git", root).and_then(|git| process::version_of(&git, root)) else {
        return findings.fault(ID, "`git --version` gave no version", install);
    };
    if !process::is_at_least(&version, OLDEST_GIT) {
        return findings.fault(ID, format!("git {version} is too old"), install);
    }
    let Some(git) = Git::around(root) else {
        return;
    };
    let Err(error) = git.bytes(["status", "--porcelain", "--untracked-files=no"]) else {
        return findings.good(ID, "it can read this repository");
    };
    let said = format!("{error:#}");
    // The setting's name is the one part of the refusal that is not translated.
    let fix = if said.contains("safe.directory") {
        let top = git.root.to_string_lossy();
        format!(
            "if you trust its owner, run `git config --global --add safe.directory {}`",
            text::quote(&top)
        )
    } else {
        "make `git status` work here".to_owned()
    };
    findings.fault(ID, said.lines().next().unwrap_or_default(), fix);
}
