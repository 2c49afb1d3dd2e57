//! Which checkout a linked worktree belongs to.

use std::path::{Path, PathBuf};

use crate::command::{Git, root_around};

/// The top of the main checkout of the repository around `folder`. A bare repository has none, so
/// each of its worktrees stands for itself.
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let top = root_around(folder)?;
    let main = repository_of(top);
    Some(if main.join(".git").exists() { main } else { top.to_owned() })
}

/// The main checkout of the repository around `folder`, or `folder` if there is none.
pub fn repository_of(folder: &Path) -> PathBuf {
    let Some(git) = Git::around(folder) else { return real(folder) };
    // Any folder can claim to be a worktree, so the repository must name it in turn.
    let own = git.git_dir();
    let named = std::fs::read_to_string(own.join("gitdir")).map(|path| own.join(path.trim()));
    if !named.is_ok_and(|named| real(&named) == real(&git.root).join(".git")) {
        return real(&git.root);
    }
    let shared = git.common_dir();
    let is_shared_with_it = real(&own).starts_with(shared.join("worktrees"));
    match shared.parent() {
        _ if !is_shared_with_it => real(&git.root),
        Some(checkout) if shared.ends_with(".git") => checkout.to_owned(),
        _ => shared,
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
