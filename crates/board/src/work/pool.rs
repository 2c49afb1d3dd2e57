//! The worktrees that tasks take turns in. Each keeps its dependencies and its build output.

use anyhow::Result;
use project::Project;

use super::saved::Saved;
use crate::worktree::Worktree;

const PREFIX: &str = "work-";

/// Each worktree that holds a task, with what is saved of that.
pub fn occupied(main: &Project) -> Result<Vec<(Worktree<'_>, Saved)>> {
    let mut found = Vec::new();
    for name in Worktree::names(main)?.iter().filter(|name| name.starts_with(PREFIX)) {
        let worktree = Worktree::named(main, name)?;
        if let Some(saved) = Saved::read(&worktree)? {
            found.push((worktree, saved));
        }
    }
    Ok(found)
}

/// A worktree is vacant until a task is saved in it, so only one thread may ask.
pub fn vacant(main: &Project) -> Result<Worktree<'_>> {
    let mut number = 1;
    loop {
        let worktree = Worktree::named(main, &format!("{PREFIX}{number}"))?;
        if Saved::read(&worktree)?.is_none() {
            return Ok(worktree);
        }
        number += 1;
    }
}
