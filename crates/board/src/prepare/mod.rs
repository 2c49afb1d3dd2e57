//! Making a worktree fit to run the project's checks, on its own code.
//!
//! Its commands get an `environment` that does not lead to the person's checkout. After each
//! checkout it gets its `submodules` and its `copies`, and `set_up` installs its dependencies if
//! the `record` shows that they are stale. `lacking` then tells a red project from a worktree that
//! misses something.

mod copies;
mod environment;
mod lacking;
mod links;
mod places;
mod products;
mod record;
mod set_up;
mod submodules;
mod venv;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use config::Check;
use done::{Gate, Policy};
use git::Git;
use project::Project;
use runners::RecordedRun;
use timeline::{Actor, Call, Purpose, Tree};
use toolchain::redirect::PYTHON_HOOK;

use self::lacking::Absent;
pub use self::places::OWN_FOLDER;
use self::places::Places;
use self::record::Record;
use self::set_up::Installer;
pub use self::set_up::SetUpFailed;
use crate::ignored::Ignored;
use crate::watch::watched;

pub struct Preparation<'a> {
    /// The project in the person's checkout.
    pub main: &'a Project,
    /// The same in the worktree, from [`project_in`].
    pub project: &'a Project,
}

/// The project's folder in the worktree at `top`, with the settings of `main`, and variables that
/// lead to the worktree's own code. The worktree need not be there yet.
pub fn project_in(main: &Project, top: &Path) -> Result<Project> {
    let places = Places::new(main, top)?;
    let mut project = Project::at(&places.root, &main.notices).with_config(main.config()?.clone());
    project.variables = environment::variables(&places);
    Ok(project)
}

impl Preparation<'_> {
    /// To be called after each checkout, and before each proof. It costs a few calls of git unless
    /// something has changed.
    pub fn set_up(&self) -> Result<()> {
        let places = self.places()?;
        let git = Git::at(places.top());
        let notices = &self.project.notices;
        let mut record = Record::read(&git, notices)?;
        let hook = format!("{OWN_FOLDER}/python/sitecustomize.py");
        self.project.state.write(&hook, PYTHON_HOOK)?;
        submodules::check_out(places.checkout(), places.top())?;
        let listed = copies::listed(&places, &self.project.config()?.work.copy)?;
        self.copy(&places, &mut record, &listed, copies::copy)?;
        let installer = Installer::new(self.main, self.project, &places)?;
        if installer.clear_if_stale(&mut record)? {
            // A copy may have lain in a folder that has just gone.
            self.copy(&places, &mut record, &listed, copies::copy)?;
            installer.install(&mut record)?;
        }
        Ok(())
    }

    /// What the set-up made, and the copies. They must be neither committed nor cleaned away,
    /// whatever `.gitignore` says by now.
    pub fn furnished(&self) -> Result<Ignored> {
        let record = Record::read(&Git::at(self.places()?.top()), &self.project.notices)?;
        Ok(record.made.into_iter().chain(record.copied).collect())
    }

    /// Runs the checks, before any agent is paid for. It fails, and says what to set, if one of them
    /// misses a file or a tool. A project that is merely red passes.
    pub fn try_checks(&self) -> Result<()> {
        watched(self.main, "the checks in a worktree", || {
            let places = self.places()?;
            let gate = Gate::open(self.project)?;
            let absent = Absent::find(&places)?;
            for checked in gate.judge(&Policy::whole_tree())?.checks() {
                let checks = &self.project.config()?.checks;
                let check = checks.iter().find(|check| check.name == checked.name);
                let Some((check, run)) = check.zip(checked.run.as_ref()) else { continue };
                let what = format!("the check `{}`", check.name);
                self.ensure_no_file_is_missed(&absent, &what, check, run)?;
                if lacking::cannot_start(run) && !run.passed() {
                    bail!(
                        "{what} cannot start in a fresh worktree: {}\nInstall what it misses, or \
                         set `setup` under `[work]` in .claude/tenter.toml to a command that does",
                        text::one_line(&run.last_lines, 300)
                    );
                }
            }
            Ok(())
        })
    }

    /// The same for a task's verifier.
    pub fn try_verifier(&self, verifier: &Check) -> Result<()> {
        let places = self.places()?;
        let absent = Absent::find(&places)?;
        if !absent.is_any() {
            return Ok(());
        }
        watched(self.main, "the verifier in a worktree", || {
            let run = Gate::open(self.project)?.run(verifier)?;
            self.ensure_no_file_is_missed(&absent, "its verifier", verifier, &run)
        })
    }

    fn ensure_no_file_is_missed(
        &self,
        absent: &Absent,
        what: &str,
        check: &Check,
        run: &RecordedRun,
    ) -> Result<()> {
        if run.passed() {
            return Ok(());
        }
        let missed = match absent.complained_of(run) {
            Some(path) => vec![path],
            None => self.missed_in_silence(absent, check, run)?,
        };
        if missed.is_empty() {
            return Ok(());
        }
        bail!("{what} fails in a fresh worktree {}", absent.explain(&missed))
    }

    /// Runs the check again with a decoy for each file that it may have looked for.
    fn missed_in_silence(
        &self,
        absent: &Absent,
        check: &Check,
        run: &RecordedRun,
    ) -> Result<Vec<PathBuf>> {
        let suspects = absent.suspects(run);
        if suspects.is_empty() || check.takes_files() || run.exit_code.is_none() {
            return Ok(Vec::new());
        }
        let places = self.places()?;
        let mut record = Record::read(&Git::at(places.top()), &self.project.notices)?;
        let copied: Vec<_> = record.copied.iter().map(PathBuf::from).collect();
        let lay_decoy = |places: &Places, path: &Path| {
            if suspects.iter().any(|suspect| suspect == path) {
                fs_err::write(places.room_for(path)?, absent.decoy(path))?;
            }
            Ok(())
        };
        self.copy(&places, &mut record, &[&copied[..], &suspects].concat(), lay_decoy)?;
        // Under another command, so that no gate takes this run for one of the check.
        let experiment =
            Check { run: format!("{} # with decoys", check.run.trim_end()), ..check.clone() };
        let again = Gate::open(self.project)?.run(&experiment);
        self.copy(&places, &mut record, &copied, |_, _| Ok(()))?;
        Ok(if lacking::turned_on_decoys(run, &again?) { suspects } else { Vec::new() })
    }

    /// Makes `wanted` the files that stand for the person's. Each is on record before it is there.
    fn copy(
        &self,
        places: &Places,
        record: &mut Record,
        wanted: &[PathBuf],
        write: impl Fn(&Places, &Path) -> Result<()>,
    ) -> Result<()> {
        if wanted.is_empty() && record.copied.is_empty() {
            return Ok(());
        }
        let git = Git::at(places.top());
        let index = git.index()?;
        let is_untracked = |path: &String| index.get(path.as_bytes()).is_none();
        let wanted = wanted.iter().map(|path| path.to_string_lossy().into_owned());
        let wanted: BTreeSet<_> = wanted.filter(is_untracked).collect();
        let work = || {
            for path in record.copied.difference(&wanted).filter(|path| is_untracked(path)) {
                places::remove(&places.room_for(Path::new(path))?)?;
            }
            record.copied = wanted;
            record.write(&git, &self.project.notices)?;
            record.copied.iter().try_for_each(|path| write(places, Path::new(path)))
        };
        let call = Call::own("copying ignored files", Purpose::Check, Actor::caller());
        Tree::open(&self.project.root, &self.project.notices)?.watch(&call, work)?.0
    }

    fn places(&self) -> Result<Places> {
        let root = &self.project.root;
        Places::new(self.main, git::root_around(root).unwrap_or(root))
    }
}
