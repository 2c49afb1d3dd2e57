//! A repository of its own for a copy, for checks that ask git for files or a version.

use std::fs;
use std::path::Path;

use anyhow::Result;
use git::{Git, ObjectFormat};

/// It reads the real one's objects and knows its branches and tags. It has no remote and no hook,
/// so nothing that is done to it gets out. `is_real_commit` says whether `real` is at `commit` too.
pub fn stand_in(
    real: &Path,
    copy: &Path,
    commit: Option<&str>,
    is_real_commit: bool,
) -> Result<()> {
    if !real.join(".git").exists() {
        return Ok(());
    }
    let git = Git::at(real);
    let common = git.common_dir();
    let own = copy.join(".git");
    if own.exists() {
        fs::remove_dir_all(&own)?;
    }
    for folder in ["objects/info", "refs", "info"] {
        fs::create_dir_all(own.join(folder))?;
    }
    let format = if git.object_format() == ObjectFormat::Sha256 { "sha256" } else { "sha1" };
    let config =
        format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {format}\n");
    fs::write(own.join("config"), config)?;
    let objects = common.join("objects");
    fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
    let refs = git.bytes(["for-each-ref", "--format=%(objectname) %(refname)"])?;
    fs::write(own.join("packed-refs"), refs)?;
    for optional in ["shallow", "info/exclude"] {
        let _ = fs::copy(common.join(optional), own.join(optional));
    }

    let head = match (git.branch(), commit) {
        (Some(branch), _) if is_real_commit => format!("ref: refs/heads/{branch}"),
        (_, Some(commit)) => commit.to_owned(),
        (_, None) => "ref: refs/heads/unborn".to_owned(),
    };
    fs::write(own.join("HEAD"), head + "\n")?;
    let has_index = is_real_commit && copy_index(&git.git_dir(), &own).is_ok();
    if !has_index && commit.is_some() {
        Git::at(copy).bytes(["read-tree", "HEAD"])?;
    }
    Ok(())
}

/// A split index is in several files.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(from)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with("sharedindex.") {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    fs::copy(from.join("index"), to.join("index")).map(drop)
}
