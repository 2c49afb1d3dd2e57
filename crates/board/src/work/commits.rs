//! Turning the files in a task's worktree into a commit on its branch.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};
use effects::generated::is_tool_metadata;
use git::Git;
use timeline::{Call, Change, Purpose, Snapshot};

use super::in_hand::TaskInHand;
use super::task_file;
use crate::files::Edit;
use crate::ignored::Ignored;
use crate::repo::{
    Index, attended, differing, moved_submodules, names, run_without_hooks, without_hooks,
};
use crate::task::Status;
use crate::worktree;

/// What the task has changed, parted by what becomes of it.
#[derive(Default)]
pub struct Changes {
    committed: Vec<Change>,
    submodules: Vec<String>,
    /// Changes that no commit of ours can hold, each with the reason.
    unfit: Vec<(Change, String)>,
    /// The workers' new files that stay out for what the person's checkout ignores. Paths are from
    /// the top of the working tree.
    pub left_out: Vec<String>,
}

impl Changes {
    /// All since the baseline, but for what was borrowed, what git ignores or ignored at the start,
    /// and new files that only our checks wrote. `wanted` are files to take although they are such.
    pub fn of(work: &TaskInHand, wanted: &[String]) -> Result<Self> {
        let checkout = work.checkout()?;
        let tree = work.gate()?.tree;
        let git = work.worktree.git();
        let start = &checkout.baseline.start;
        let then = tree.kept(&start.snapshot)?;
        let then = then.unwrap_or_else(|| Snapshot::of_commit(&checkout.base));
        let changes = tree.changes(&then, &tree.snapshot()?)?;
        let history = tree.history(start.time)?;
        let tracked = git.bytes(["ls-tree", "-r", "--name-only", "-z", &checkout.base])?;
        let tracked: std::collections::HashSet<_> = names(&tracked).into_iter().collect();
        let ignored = ignored_among(&git, &changes)?;
        let furnished = work.worktree.preparation().furnished()?;
        let mut parted = Self::default();
        let mut touched = Vec::new();
        for change in changes {
            let in_tree = change.path_in_tree();
            let name = in_tree.to_string_lossy().into_owned();
            let is_ignored =
                [&ignored, &furnished, &work.saved.ignored].iter().any(|set| set.holds(&in_tree))
                    || checkout.persons_ignored.holds(&in_tree)
                        && !checkout.earlier_work.contains(&name);
            let is_check = |call: &Call| call.purpose == Purpose::Check;
            let is_from_checks = history.authors(&change.name(), is_check).are_only_us();
            let is_by_product =
                is_from_checks && !is_tool_metadata(&name) && !wanted.contains(&name);
            if !tracked.contains(&name) && (is_ignored || is_by_product) {
                let was_there = change.before.is_some() || work.saved.ignored.holds(&in_tree);
                if !was_there && !is_from_checks {
                    parted.left_out.push(name);
                }
                continue;
            }
            touched.push(change.path.clone());
            if checkout.borrowed.contains(&name) {
                let why = format!("{name} has changes of yours that are not committed");
                parted.unfit.push((change, why));
            } else if let Err(error) = change.ensure_named() {
                parted.unfit.push((change, error.to_string()));
            } else if !change.is_in_submodule() {
                parted.committed.push(change);
            } else if !is_saved_in_submodule(&git, &in_tree) {
                parted.unfit.push((change, format!("{name} needs a commit in its own repository")));
            }
        }
        let is_touched =
            |folder: &str| touched.iter().any(|path| Path::new(path).starts_with(folder));
        parted.submodules = moved_submodules(&tree, is_touched)?;
        Ok(parted)
    }

    pub fn is_empty(&self) -> bool {
        self.committed.is_empty() && self.submodules.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Change> {
        self.committed.iter()
    }

    /// The task's base with these changes, and with `file` as the text of the task's file.
    fn tree(&self, work: &TaskInHand, file: &str) -> Result<String> {
        let git = work.worktree.git();
        let base = &work.checkout()?.base;
        let index = Index::copy(&git)?;
        index.run(&["read-tree", "--reset", base], b"")?;
        let (present, gone): (Vec<_>, Vec<_>) =
            self.iter().partition(|change| change.after.is_some());
        index.run(&["update-index", "--force-remove", "-z", "--stdin"], &listed(gone))?;
        index.run(&["update-index", "--add", "--replace", "-z", "--stdin"], &listed(present))?;
        index.add(&self.submodules)?;
        let path = task_file::path(work.board, &work.task.id)?;
        if !task_file::is_ignored(&work.board.git(), &path, base)? {
            index.put(&path, file.as_bytes())?;
        }
        index.tree()
    }
}

/// Keeps the work so far on the branch, with the task's red and its proof.
pub fn keep_unfinished(work: &TaskInHand, more: Vec<Edit>) -> Result<()> {
    let mut edits = work.evidence()?;
    edits.extend(more);
    let file = task_file::edited(work.board, &work.task.id, &work.saved.claimed, edits)?;
    let changes = Changes::of(work, &[])?;
    keep_copies(work, &changes.unfit)?;
    let tree = changes.tree(work, &file)?;
    let branch = work.branch();
    branch.set(&branch.draft(&work.task.title, &tree, &work.checkout()?.base)?)
}

/// What the branch cannot hold would be lost with the worktree's next task.
fn keep_copies(work: &TaskInHand, unfit: &[(Change, String)]) -> Result<()> {
    if unfit.is_empty() {
        return Ok(());
    }
    let folder = work.scratch().path("not-committed");
    for (change, _) in unfit {
        let path = change.path_in_tree();
        worktree::copy(&work.worktree.top.join(&path), &folder.join(&path))?;
    }
    let paths: Vec<_> = unfit.iter().map(|(change, _)| &change.path).collect();
    work.board.project.notices.add(format!(
        "{} cannot hold the changes to {}. Copies are in {}.",
        work.branch().name,
        text::listing(&paths, 5),
        folder.display()
    ));
    Ok(())
}

/// Commits the task as done, as the person would: through their hooks, and signed if they sign.
/// `prove` must make sure of a proof for the files as they are. Returns the commit, and the text of
/// the task's file. The branch is left for the caller to move.
pub fn finish(
    work: &mut TaskInHand,
    filed: &str,
    prove: impl Fn(&mut TaskInHand) -> Result<()>,
) -> Result<(String, String)> {
    let git = work.worktree.git();
    prove(work)?;
    let (mut file, intended) = stage(work, filed, &[])?;
    let proven = work.gate()?.tree.fingerprint_now()?;
    commit_with_hooks(work)?;

    let rewritten = differing(&git, &intended, "HEAD")?;
    if !rewritten.is_empty() || work.gate()?.tree.fingerprint_now()? != proven {
        // A hook may have changed only what was staged.
        work.worktree.restore("HEAD", &rewritten)?;
        let made = git.text(["rev-parse", "HEAD"])?;
        if let Err(error) = prove(work) {
            work.worktree.restore(&intended, &rewritten)?;
            return Err(error.context("a git hook changed its files"));
        }
        (file, _) = stage(work, filed, &rewritten)?;
        run_without_hooks(&git, &["update-ref", "--no-deref", "HEAD", &made])?;
        let mut amend = without_hooks(&git);
        amend.args(["commit", "--quiet", "--amend", "--no-edit"]);
        attended(amend)?;
    }
    Ok((git.text(["rev-parse", "HEAD"])?, file))
}

/// Returns the text of the task's file, and the tree that is staged on a detached HEAD at the base.
fn stage(work: &TaskInHand, filed: &str, wanted: &[String]) -> Result<(String, String)> {
    let changes = Changes::of(work, wanted)?;
    let unfit: Vec<_> = changes.unfit.iter().map(|(_, why)| why.as_str()).collect();
    ensure!(unfit.is_empty(), "it cannot be committed: {}", unfit.join("; "));
    ensure!(
        !changes.is_empty(),
        "its verifier passes, but its workers changed no file that git tracks or could"
    );
    let mut edits = work.evidence()?;
    edits.push(Edit::status(Status::Done));
    edits.extend(work.saved.notes.iter().map(|(by, note)| Edit::Note(by.clone(), note.clone())));
    let file = task_file::edited(work.board, &work.task.id, filed, edits)?;
    let tree = changes.tree(work, &file)?;

    let git = work.worktree.git();
    run_without_hooks(&git, &["update-ref", "--no-deref", "HEAD", &work.checkout()?.base])?;
    run_without_hooks(&git, &["read-tree", "--reset", &tree])?;
    work.worktree.restore(&tree, &[task_file::path(work.board, &work.task.id)?])?;
    Ok((file, tree))
}

/// On the branch, since hooks read its name.
fn commit_with_hooks(work: &TaskInHand) -> Result<()> {
    let git = work.worktree.git();
    let branch = work.branch();
    let before = branch.tip();
    let base = &work.checkout()?.base;
    branch.set(base)?;
    run_without_hooks(&git, &["symbolic-ref", "HEAD", &branch.reference()])?;
    let mut commit = git.users_command();
    work.worktree.project.variables.apply_to(&mut commit);
    // A tool such as husky makes its folder of hooks when it is installed, so only there.
    let hooks = |git: &Git| {
        let path = git.users_command().args(["rev-parse", "--git-path", "hooks"]).output();
        path.map(|said| git.root.join(std::ffi::OsStr::from_bytes(said.stdout.trim_ascii_end())))
    };
    if !hooks(&git)?.exists() {
        commit.arg("-c").arg(format!("core.hooksPath={}", hooks(&work.board.git())?.display()));
    }
    commit.args([
        "commit",
        "--quiet",
        "--cleanup=whitespace",
        "--message",
        &work.task.commit_message(),
    ]);
    let worktree = &work.worktree;
    let committed = worktree.watching_main("a git hook", || worktree.furnish(|| attended(commit)));
    worktree.detach()?;
    before.map_or(Ok(()), |before| branch.set(&before)).and(committed)
}

fn ignored_among(git: &Git, changes: &[Change]) -> Result<Ignored> {
    let ignored =
        git.ignored(&listed(changes.iter().filter(|change| !change.is_in_submodule())))?;
    Ok(ignored.iter().map(|path| String::from_utf8_lossy(path).into_owned()).collect())
}

/// Whether the submodule that holds `path` has it in a commit, to which ours can point.
fn is_saved_in_submodule(git: &Git, path: &Path) -> bool {
    let folder = git.submodules().into_iter().find(|folder| path.starts_with(folder));
    let status = folder.map(|folder| Git::at(&git.root.join(folder)).status(["-unormal"]));
    matches!(status, Some(Ok(status)) if status.entries.is_empty())
}

/// As git's `-z` takes them.
fn listed<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<u8> {
    let ended = |change: &Change| [change.path_in_tree().as_os_str().as_bytes(), b"\0"].concat();
    changes.into_iter().flat_map(ended).collect()
}
