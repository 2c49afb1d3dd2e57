//! Installing a worktree's dependencies, when what decides them has changed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use git::Git;
use process::{Ending, Finished, Job};
use project::Project;
use timeline::{Actor, Call, Purpose, Tree};

use super::places::{self, Places};
use super::record::{Record, SetUp};
use super::venv::Twin;
use super::{links, products};
use crate::repo::names;
use crate::watch::watched;

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// The set-up command ran, and failed.
#[derive(Debug, thiserror::Error)]
#[error("the set-up command `{command}` {how} in a worktree:\n{output}")]
pub struct SetUpFailed {
    command: String,
    how: &'static str,
    output: String,
}

pub struct Installer<'a> {
    main: &'a Project,
    project: &'a Project,
    places: &'a Places,
    git: Git,
    twins: Vec<Twin>,
    /// The person's own command, if they gave one.
    given: Option<&'a str>,
}

impl<'a> Installer<'a> {
    pub fn new(main: &'a Project, project: &'a Project, places: &'a Places) -> Result<Self> {
        let mut given = project.config()?.work.setup.as_deref();
        // `tenter init` writes down what the lock files called for, and they may change.
        if given.is_some() && given == toolchain::setup_command(&main.root).as_deref() {
            given = None;
        }
        let twins = Twin::all(main, places);
        Ok(Self { main, project, places, git: Git::at(places.top()), twins, given })
    }

    /// Removes what an unfinished set-up left, and whatever else was made for other lock files.
    /// Returns whether the set-up must run.
    pub fn clear_if_stale(&self, record: &mut Record) -> Result<bool> {
        if let SetUp::Begun(before) = &record.set_up {
            record.made = &products::untracked(&self.git)? - before;
        }
        let index = self.git.index()?;
        // A branch may have committed a file of that name since.
        record.made.retain(|path| {
            index.get(path.as_bytes()).is_none() && !index.holds_folder(path.as_bytes())
        });
        let is_gone = |path: &String| {
            products::is_needed(path) && self.places.top().join(path).symlink_metadata().is_err()
        };
        let is_whole = !record.made.iter().any(is_gone) && self.twins.iter().all(Twin::exists);
        if is_whole && record.set_up == SetUp::Done(self.digest(record)?) {
            return Ok(false);
        }
        // A command such as `ln -s` works only in a worktree that is fresh.
        let made = record.made.iter().map(|path| self.places.top().join(path));
        for path in made.chain([self.places.own.join("venv")]) {
            if project::ensure_inside(self.places.top(), path.parent().unwrap_or(&path)).is_ok() {
                places::remove(&path)?;
            }
        }
        record.made.clear();
        Ok(true)
    }

    pub fn install(&self, record: &mut Record) -> Result<()> {
        let notices = &self.project.notices;
        let before = products::untracked(&self.git)?;
        record.set_up = SetUp::Begun(before.clone());
        record.write(&self.git, notices)?;

        let tree = Tree::open(&self.project.root, notices)?;
        let call = Call::own("the set-up command", Purpose::Check, Actor::caller());
        let earlier = tree.begin_call(&call)?;
        let ran = self.run();
        record.made = &products::untracked(&self.git)? - &before;
        for path in record.made.iter().map(|path| self.places.top().join(path)) {
            products::hide(&path)?;
            if path.ends_with("node_modules") {
                links::lead_home(self.places, &path)?;
            }
        }
        // What it rewrote, as `npm install` does a lock file, would pass for the task's.
        let mut rewritten = tree.changes(&earlier, &tree.end_call(&call)?)?;
        rewritten.retain(|change| change.before.is_some());
        if !rewritten.is_empty() {
            tree.revert("putting back what the set-up rewrote", Actor::caller(), &rewritten)?;
        }
        record.set_up = if ran.is_ok() { SetUp::Done(self.digest(record)?) } else { SetUp::Failed };
        record.write(&self.git, notices).and(ran)
    }

    fn run(&self) -> Result<()> {
        // Whatever the command installs into an activated environment must land in the worktree's.
        let comes_first = |twin: &&Twin| {
            !twin.is_left_to_uv() && (twin.is_active || self.given.is_none() && !twin.is_managed())
        };
        self.twins.iter().filter(comes_first).try_for_each(Twin::create)?;
        if let Some(command) = self.command() {
            let script = process::stopping_at_failure(&command);
            let mut job = Job::shell(&script, &self.project.root, TIMEOUT);
            self.project.variables.apply_to(&mut job.command);
            job.command.env("TENTER_MAIN", &self.main.root);
            let finished = watched(self.main, "the set-up command in a worktree", || job.run())?;
            ensure_success(&command, &finished)?;
        }
        self.twins.iter().try_for_each(Twin::create)
    }

    fn command(&self) -> Option<String> {
        if let Some(given) = self.given {
            return Some(given.to_owned());
        }
        let root = &self.project.root;
        let updates = self.twins.iter().filter_map(|twin| twin.update_command(root));
        let commands: Vec<_> =
            toolchain::locked_setup_command(root).into_iter().chain(updates).collect();
        (!commands.is_empty()).then(|| commands.join(" && "))
    }

    /// Of the command, the lock files, and the scripts that the command runs.
    fn digest(&self, record: &Record) -> Result<String> {
        let top = self.places.top();
        let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        let files = names(&self.git.bytes(listing)?);
        let is_product = |file: &Path| {
            file.ancestors().any(|above| record.made.contains(&*above.to_string_lossy()))
        };
        let copied = record.copied.iter().filter(|file| !effects::generated::is_in_cache(file));
        let files = files.iter().chain(copied).map(Path::new);
        let files: Vec<_> = files.filter(|file| !is_product(file)).collect();

        let mut decisive = toolchain::decisive_files(&files);
        let script = shell::read(self.given.unwrap_or_default(), &self.project.root);
        let scripts: Vec<PathBuf> = script.commands.iter().filter_map(script_of).collect();
        decisive.extend(files.iter().filter(|file| scripts.contains(&top.join(file))));
        decisive.sort();
        decisive.dedup();

        // The command that lock files call for follows from them, and from what it installed.
        let mut parts = vec![self.given.unwrap_or_default().to_owned()];
        parts.extend(self.twins.iter().map(Twin::stamp));
        parts.extend(self.twins.iter().filter_map(|twin| twin.update_command(&self.project.root)));
        for file in decisive {
            if let Ok(content) = std::fs::read(top.join(file)) {
                parts.push(format!("{} {}", file.display(), text::digest(content)));
            }
        }
        Ok(text::digest(parts.join("\0")))
    }
}

fn script_of(command: &shell::Command) -> Option<PathBuf> {
    crate::pins::script_of(command).map(|word| shell::join(&command.cwd, word))
}

fn ensure_success(command: &str, finished: &Finished) -> Result<()> {
    let how = match finished.ending {
        Ending::Exited(0) => return Ok(()),
        Ending::Exited(_) => "failed",
        Ending::TimedOut => "timed out",
        Ending::Interrupted => anyhow::bail!("the set-up command was interrupted"),
    };
    let output = text::redact(text::last_lines(finished.output.trim_end(), 10));
    Err(SetUpFailed { command: text::redact(command), how, output }.into())
}
