//! Carrying one edit of a file over to another version of it.

use std::process::Command;

/// `onto` with the edit that leads `from` one version `to` another. `None` if they overlap, or are
/// not text.
pub fn carry_over([from, to]: [&[u8]; 2], onto: &[u8]) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().ok()?;
    let mut git = Command::new("git");
    git.current_dir(&folder).args(["merge-file", "--stdout", "--quiet"]);
    for (name, content) in [("onto", onto), ("from", from), ("to", to)] {
        std::fs::write(folder.path().join(name), content).ok()?;
        git.arg(name);
    }
    let merged = git.output().ok()?;
    merged.status.success().then_some(merged.stdout)
}
