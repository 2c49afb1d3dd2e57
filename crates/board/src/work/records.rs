//! Keeping what the hooks and the routines recorded in a worktree, which the next task clears.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use state::State;

use crate::worktree::Worktree;

/// Adds a worktree's records to what earlier attempts left in `to`. Safe to repeat.
pub fn keep(worktree: &Worktree, to: &State) -> Result<()> {
    add(&worktree.project.state, worktree.records(), to)
}

fn add(from: &State, names: Vec<String>, to: &State) -> Result<()> {
    for name in names {
        let Ok(found) = from.path(&name).symlink_metadata() else { continue };
        if found.is_dir() {
            let folder = from.folder(&name);
            add(&folder, folder.list(), &to.folder(&name))?;
            continue;
        }
        let copied = to.path(&name).metadata().and_then(|copy| copy.modified());
        let changed = found.modified()? + state::time::FILE_CLOCK_LAG;
        if !found.is_file() || name.ends_with(".lock") || copied.is_ok_and(|at| at > changed) {
            continue;
        }
        let content = from.read(&name)?.unwrap_or_default();
        if name.ends_with(".jsonl") {
            add_lines(&content, to, &name)?;
        } else {
            to.write(&name, content)?;
        }
    }
    Ok(())
}

/// A last line that is still being written waits for the next time.
fn add_lines(journal: &[u8], to: &State, name: &str) -> Result<()> {
    let is_end = |byte: &u8| *byte == b'\n';
    let kept = to.read(name)?.unwrap_or_default();
    let known: HashSet<_> = kept.split_inclusive(is_end).collect();
    let lines = journal.split_inclusive(is_end);
    let new: Vec<_> = lines.filter(|line| line.ends_with(b"\n") && !known.contains(line)).collect();
    Ok(to.open(name, true)?.write_all(&new.concat())?)
}

#[cfg(test)]
mod tests {
    use state::Notices;

    use super::*;

    #[test]
    fn a_journal_grows_over_attempts_and_no_line_is_kept_twice() {
        let top = tempfile::tempdir().unwrap();
        let [from, to] =
            ["from", "to"].map(|name| State::new(top.path(), name, &Notices::default()));
        for journal in ["a\n", "a\nb\nhal", "c\n"] {
            from.write("deep/events.jsonl", journal).unwrap();
            add(&from, from.list(), &to).unwrap();
        }
        assert_eq!(to.read("deep/events.jsonl").unwrap().unwrap(), b"a\nb\nc\n");
    }
}
