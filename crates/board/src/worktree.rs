//! A worktree of the repository, in which a task cannot disturb the person or another task.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use config::CONFIG_FILE;
use effects::generated::{is_in_cache, is_installed_folder};
use git::Git;
use project::Project;
use state::State;
use state::time::DAY;
use timeline::{Actor, Call, Purpose, Tree};

use crate::ignored::Ignored;
use crate::prepare::{self, Preparation};
use crate::repo::{names, repository, run_without_hooks, supervised, without_hooks};
use crate::watch::watched;

/// What the hooks, the client and the routines read in the settings folder, with the client's
/// settings files.
const SETTINGS: &str = "tenter.toml lessons.md review-checklist.md tasks agents routines hooks";

pub struct Worktree<'a> {
    /// The person's own checkout.
    main: &'a Project,
    pub name: String,
    pub top: PathBuf,
    /// The project's folder in there, under the settings of the board's own.
    pub project: Project,
}

/// The folder of all our worktrees: outside any repository, whose test runners would find them.
fn all_worktrees() -> Result<PathBuf> {
    let all = state::user_folder()?.with_file_name("tenterhooks-worktrees");
    Ok(all.canonicalize().unwrap_or(all))
}

/// Whether `folder` lies in a worktree of ours, whose work the board tells of.
pub fn is_own_worktree(folder: &Path) -> bool {
    all_worktrees().is_ok_and(|all| folder.starts_with(all))
}

fn prefix(main: &Project) -> String {
    format!("{}-", &text::digest(main.root.as_os_str().as_encoded_bytes())[..6])
}

impl<'a> Worktree<'a> {
    /// Where the worktree of this name is, or would be.
    pub fn named(main: &'a Project, name: &str) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(all_worktrees()?)?;
        let top = all_worktrees()?.join(prefix(main) + &text::file_name(name));
        Ok(Self { main, name: name.into(), project: prepare::project_in(main, &top)?, top })
    }

    /// Of those that the project has.
    pub fn names(main: &Project) -> Result<Vec<String>> {
        let all = State::new(&all_worktrees()?, "", &main.notices).list();
        let prefix = prefix(main);
        Ok(all.iter().filter_map(|name| name.strip_prefix(&prefix)).map(String::from).collect())
    }

    pub fn git(&self) -> Git {
        Git::at(&self.top)
    }

    /// Whether it was made to the end, and the repository still knows it.
    pub fn exists(&self) -> bool {
        let own = self.git().git_dir();
        let named = std::fs::read_to_string(own.join("gitdir")).map(|path| own.join(path.trim()));
        let is_known = named.and_then(std::fs::canonicalize).ok() == Some(self.top.join(".git"));
        is_known && own.join("index").exists()
    }

    /// Check out the last commit afresh, on no branch.
    pub fn create(&self) -> Result<()> {
        self.remove()?;
        // Those of runs that nobody carried on with. Git forgets them by itself.
        self.top
            .parent()
            .inspect(|all| State::new(all, "", &self.project.notices).prune(90 * DAY, usize::MAX));
        let top = self.top.to_string_lossy();
        let add = ["worktree", "add", "--quiet", "--force", "--force", "--detach", &top, "HEAD"];
        run_without_hooks(&repository(self.main)?, &add).context("cannot make a worktree")?;
        Ok(fs_err::create_dir_all(&self.project.root)?)
    }

    /// What `work` puts here is a copy or a product, so it is no loss of the person's if it goes.
    pub fn furnish(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let call = Call::own("preparing the worktree", Purpose::Check, Actor::caller());
        Tree::open(&self.project.root, &self.project.notices)?.watch(&call, work)?.0
    }

    /// Checks out `commit` on no branch, with the person's unsaved settings, and sets it up. Returns
    /// the paths of those settings, from the top of the working tree.
    pub fn prepare(&self, commit: &str) -> Result<Vec<String>> {
        if !self.exists() {
            self.create()?;
        }
        // Worktrees are pruned by this time.
        std::fs::File::open(&self.top)?.set_modified(std::time::SystemTime::now())?;
        self.clear(commit)?;
        fs_err::create_dir_all(&self.project.root)?;
        let checkout = repository(self.main)?.root;
        let borrowed = unsaved_settings(self.main)?;
        self.furnish(|| {
            for path in &borrowed {
                self.copy_in(&checkout.join(path), &self.top.join(path))?;
            }
            // The hooks need their settings, even if no commit here has them or a link hides them.
            let config = self.project.root.join(CONFIG_FILE);
            if let (false, Ok(Some(text))) =
                (config.exists(), text::read_through_links(&self.main.root.join(CONFIG_FILE)))
                && project::ensure_inside(&self.top, &config).is_ok()
            {
                fs_err::create_dir_all(config.parent().unwrap_or(&config))?;
                fs_err::write(config, text)?;
            }
            self.set_up()
        })?;
        Ok(borrowed)
    }

    /// Leaves it on no branch, with nothing of the last task but what git ignores.
    pub fn vacate(&self) -> Result<()> {
        self.detach()?;
        self.clear("HEAD")
    }

    pub fn detach(&self) -> Result<()> {
        run_without_hooks(&self.git(), &["update-ref", "--no-deref", "HEAD", "HEAD"])
    }

    fn clear(&self, commit: &str) -> Result<()> {
        self.unlock();
        let git = self.git();
        run_without_hooks(&git, &["checkout", "--quiet", "--force", "--detach", commit])?;
        let kept = self.preparation().furnished()?;
        let kept = kept.paths().filter(|path| self.top.join(path).exists());
        let kept: Vec<_> = kept.map(|path| format!("--exclude=/{path}")).collect();
        let mut clean = vec!["clean", "--quiet", "-ffd"];
        clean.extend(kept.iter().map(String::as_str));
        // The first may remove a `.gitignore`, and so show more.
        run_without_hooks(&git, &clean)?;
        run_without_hooks(&git, &clean)?;
        for folder in git.submodules() {
            let inner = Git::at(&self.top.join(folder));
            run_without_hooks(&inner, &["reset", "--quiet", "--hard"])?;
            run_without_hooks(&inner, &["clean", "--quiet", "-ffd"])?;
        }
        self.records().iter().try_for_each(|name| self.project.state.remove(name))?;
        Tree::open(&self.top, &self.project.notices)?.forget()
    }

    /// The names in its `.agent-workspace/` that tell of a task, and are no part of its set-up.
    pub fn records(&self) -> Vec<String> {
        let mut names = self.project.state.list();
        names.retain(|name| name != prepare::OWN_FOLDER);
        names
    }

    /// Only we work here, so a lock that we find is that of a run that was killed.
    pub fn unlock(&self) {
        for lock in ["index.lock", "HEAD.lock"] {
            let _ = std::fs::remove_file(self.git().git_dir().join(lock));
        }
    }

    /// Gives these files, and their entries in the index, what a commit or a tree has.
    pub fn restore(&self, source: &str, paths: &[String]) -> Result<()> {
        let git = self.git();
        let listed = |query: &[&str]| git.bytes(query).map(|output| names(&output));
        let mut known = listed(&["ls-tree", "-r", "--name-only", "-z", source])?;
        known.extend(listed(&["ls-files", "-z"])?);
        let paths: Vec<_> = paths.iter().filter(|path| known.contains(path)).cloned().collect();
        if paths.is_empty() {
            return Ok(());
        }
        let mut restore = without_hooks(&git);
        restore.args([
            "--literal-pathspecs",
            "restore",
            "--staged",
            "--worktree",
            "--source",
            source,
        ]);
        restore.args([
            "--ignore-skip-worktree-bits",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ]);
        supervised(restore, &paths.join("\0"))
    }

    /// Removes what git ignores, since no commit would hold it. What is `kept` stays, and so do
    /// dependencies, build output and caches. Returns what it removed.
    pub fn remove_ignored_but(&self, kept: &Ignored) -> Result<Vec<String>> {
        let git = self.git();
        // A file that was added by force stays out of the commit too.
        let forced = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
        let added =
            names(&git.bytes(["diff", "--cached", "--name-only", "--diff-filter=A", "-z"])?);
        let mut removed = names(&git.bytes(forced)?);
        removed.retain(|path| added.contains(path));
        removed.extend(Ignored::now(&git)?.paths().cloned());
        removed.retain(|path| {
            let is_made = is_in_cache(path) || path.split('/').any(is_installed_folder);
            !is_made && !kept.holds(Path::new(path)) && self.top.join(path).exists()
        });
        self.remove_files(&removed)?;
        Ok(removed)
    }

    /// `paths` are from the top of the working tree.
    pub fn remove_files(&self, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let files = State::new(&self.top, "", &self.project.notices);
        self.furnish(|| paths.iter().try_for_each(|path| files.remove(path)))
    }

    /// [`copy`], to a place in this worktree.
    pub fn copy_in(&self, from: &Path, to: &Path) -> Result<()> {
        // Through a committed symlink, the copy would be the person's own file.
        if project::ensure_inside(&self.top, to.parent().unwrap_or(to)).is_err() {
            return Ok(());
        }
        copy(from, to)
    }

    pub fn set_up(&self) -> Result<()> {
        self.preparation().set_up()
    }

    pub fn preparation(&self) -> Preparation<'_> {
        Preparation { main: self.main, project: &self.project }
    }

    /// A command that runs here can still reach the person's files, as through a link that the
    /// set-up made.
    pub fn watching_main<T>(&self, what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        watched(self.main, &format!("{what} in a worktree"), work)
    }

    pub fn remove(&self) -> Result<()> {
        if self.top.exists() {
            if self.top.join(".git").exists() {
                Tree::open(&self.top, &self.project.notices)?.forget()?;
            }
            fs_err::remove_dir_all(&self.top)?;
            // Git forgets this one alone; `prune` would also forget the user's on a disk that is
            // not mounted.
            let mut forget = Git::at(&self.main.root).users_command();
            let _ =
                forget.args(["worktree", "remove", "--force", "--force"]).arg(&self.top).output();
        }
        Ok(())
    }
}

/// The person's task files and settings that are not as the last commit has them, ignored ones too.
/// The paths are from the top of the working tree.
pub fn unsaved_settings(main: &Project) -> Result<Vec<String>> {
    let git = Git::around(&main.root).context("there is no git repository")?;
    let folder = main.root.join(clients::SETTINGS_FOLDER);
    let top = fs_err::canonicalize(&git.root)?;
    let real = folder.canonicalize().unwrap_or(folder);
    let Ok(inside) = real.strip_prefix(top) else { return Ok(Vec::new()) };
    let names = SETTINGS.split(' ').chain(clients::SETTINGS_FILES);
    let flags = ["--ignored", "--untracked-files=all", "--"].map(PathBuf::from);
    let entries = git.status(flags.into_iter().chain(names.map(|name| inside.join(name))))?.entries;
    Ok(entries.iter().map(|entry| entry.path.to_string_lossy().into_owned()).collect())
}

/// Copies a file, a symlink, or the absence of either.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let _ = std::fs::remove_file(to);
    let Some(found) = from.symlink_metadata().ok().filter(|found| !found.is_dir()) else {
        return Ok(());
    };
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    if found.is_symlink() {
        fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to)?;
    } else {
        fs_err::copy(from, to)?;
    }
    Ok(())
}
