//! The facts of this machine: its disk, git, the environment and the timeline.

use std::path::{Path, PathBuf};

use config::Config;
use effects::{Disk, Effect, Effects, Places, RealDisk};
use git::Git;

use crate::authorship::Authorship;
use crate::facts::{Claim, Facts};
use crate::survey::Survey;
use crate::unsaved::UnsavedFile;

const MAX_ENTRIES: usize = 2_000;

pub struct Machine<'a> {
    pub survey: Survey<'a>,
    authorship: Authorship<'a>,
}

impl<'a> Machine<'a> {
    pub fn new(
        effects: &'a Effects<'a>,
        places: &'a Places,
        config: &'a Config,
        authorship: Authorship<'a>,
    ) -> Self {
        let survey = Survey::new(effects, places, &config.guard.precious);
        Self { survey, authorship }
    }
}

impl Facts for Machine<'_> {
    fn disk(&self) -> &dyn Disk {
        &RealDisk
    }

    fn text(&self, file: &Path) -> String {
        if !file.is_file() {
            return String::new();
        }
        file.canonicalize().ok().and_then(|real| text::read(&real).ok()?).unwrap_or_default()
    }

    fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.take(MAX_ENTRIES).map(|entry| entry.path()).collect()
    }

    fn unsaved(&self, effect: &Effect) -> Vec<UnsavedFile> {
        self.survey.destroyed_by(effect, &|path| self.agent(Claim::Made(path)))
    }

    fn agent(&self, claim: Claim) -> bool {
        let authorship = &self.authorship;
        match claim {
            Claim::Made(path) => authorship.made(path),
            Claim::AloneChanged { file, is_tracked, named } => {
                authorship.is_agents(file, is_tracked, named)
            }
            Claim::WroteOut(file) => authorship.wrote_out(file),
        }
    }

    fn is_uncommitted(&self, file: &Path) -> bool {
        let arguments = [Path::new("--ignored=matching"), Path::new("--"), file];
        let status = git::root_around(file).and_then(|root| Git::at(root).status(arguments).ok());
        status.is_none_or(|status| !status.entries.is_empty())
    }

    fn is_ignored(&self, file: &Path) -> bool {
        let Some(git) = Git::around(file) else { return false };
        let answer = git.command().arg("check-ignore").arg(file).output();
        answer.is_ok_and(|answer| answer.status.success())
    }

    fn unignored_files(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        git::root_around(folder)?;
        let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        let names = Git::at(folder).text(arguments).ok()?;
        Some(names.split_terminator('\0').map(|name| folder.join(name)).collect())
    }

    fn branch(&self, repository: &Path) -> Option<String> {
        Git::at(repository).branch()
    }

    fn default_branch(&self, repository: &Path, remote: &str) -> Option<String> {
        Git::at(repository).default_branch(remote)
    }

    fn has_stash(&self, repository: &Path) -> bool {
        Git::at(repository).stashes() > 0
    }

    fn commits_only_on(&self, repository: &Path, branches: &[String], kept: Option<&str>) -> usize {
        Git::at(repository).commits_only_on(branches, kept)
    }

    fn has_unpushed_branch(&self, repository: &Path) -> bool {
        Git::at(repository).unpushed_commits(Some("HEAD")) > 0
    }

    fn variables(&self) -> Vec<String> {
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        names.filter(|name| !clients::is_client_variable(name)).collect()
    }

    fn state_folder(&self) -> Option<PathBuf> {
        Some(RealDisk.resolve(&state::user_folder().ok()?, true))
    }

    fn user_settings_folder(&self) -> Option<PathBuf> {
        clients::user_settings_folder()
    }
}
