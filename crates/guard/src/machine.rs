//! The facts of this machine: its disk, git, the environment and the timeline.

use std::path::{Path, PathBuf};

use config::Config;
use effects::{Disk, Effect, Effects, Places, RealDisk, generated, names};
use git::{Commit, Git};

use crate::authorship::Authorship;
use crate::copies::Copies;
use crate::facts::{Claim, Facts, Push};
use crate::survey::Survey;
use crate::unsaved::UnsavedFile;

/// More stashes than this are not compared one by one.
const MAX_STASHES: usize = 20;
const MAX_ENTRIES: usize = 2_000;
/// Enough for `apps/web/config/master.key`. Every recursive search pays for this walk.
const SECRET_DEPTH: usize = 3;
const SECRET_FOLDERS: usize = 100;

pub struct Machine<'a> {
    pub survey: Survey<'a>,
    copies: Copies<'a>,
    authorship: Authorship<'a>,
    /// `None` outside any session.
    pub hook: Option<&'a hook::Hook>,
    tree: &'a Path,
    project: &'a Path,
}

impl<'a> Machine<'a> {
    pub fn new(
        effects: &'a Effects<'a>,
        places: &'a Places,
        config: &'a Config,
        authorship: Authorship<'a>,
    ) -> Self {
        let survey = Survey::new(effects, places, &config.guard.precious);
        Self {
            survey,
            copies: Copies::new(effects),
            authorship,
            hook: None,
            tree: &places.tree,
            project: &places.project,
        }
    }
}

/// What lies directly in `folder`.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.take(MAX_ENTRIES).map(|entry| entry.path()).collect()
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

    fn secret_files(&self, folder: &Path) -> Vec<PathBuf> {
        let is_tools = |name: &str| {
            name == ".git" || generated::is_package_folder(name) || names::is_plainly_output(name)
        };
        let mut files = Vec::new();
        let mut folders = vec![(folder.to_owned(), 0)];
        for next in 0..SECRET_FOLDERS {
            let Some((folder, depth)) = folders.get(next).cloned() else { break };
            for entry in folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES) {
                let path = entry.path();
                match entry.file_type() {
                    Ok(kind) if kind.is_file() && names::is_secret(&path) => files.push(path),
                    Ok(kind)
                        if kind.is_dir()
                            && depth < SECRET_DEPTH
                            && !is_tools(names::file_name(&path)) =>
                    {
                        folders.push((path, depth + 1));
                    }
                    _ => {}
                }
            }
        }
        files
    }

    fn is_in_index(&self, file: &Path) -> bool {
        let arguments = [Path::new("ls-files"), Path::new("--"), file];
        Git::around(file).is_some_and(|git| git.bytes(arguments).is_ok_and(|name| !name.is_empty()))
    }

    fn unsaved(&self, effect: &Effect) -> Vec<UnsavedFile> {
        self.survey.destroyed_by(effect, &|path| self.agent(Claim::Made(path)))
    }

    fn agent(&self, claim: Claim) -> bool {
        let authorship = &self.authorship;
        match claim {
            Claim::Made(path) => authorship.made(path),
            Claim::AloneChanged(file) => authorship.is_agents(file),
            Claim::Committed { repository, commit, time } => {
                authorship.committed(repository, commit, time)
            }
            Claim::WroteOut(file) => authorship.wrote_out(file),
        }
    }

    fn session_made(&self, resource: &effects::Resource) -> bool {
        self.hook.is_some_and(|hook| tracking::has_made(hook, resource))
    }

    fn project_mentions(&self, name: &str) -> bool {
        let is_found = || {
            let mut grep = Git::at(self.tree).command();
            grep.args(["grep", "--no-index", "--exclude-standard", "-qIiwF", "-e", name]);
            // Only exit code 1 says that it is nowhere.
            !grep.output().is_ok_and(|found| found.status.code() == Some(1))
        };
        // Git ignores the files of settings, where such names usually stand.
        let settings = entries(self.tree).into_iter();
        let mut settings = settings.filter(|file| effects::names::file_name(file).contains(".env"));
        let is_word = |text: String| {
            let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            words.any(|word| word.eq_ignore_ascii_case(name))
        };
        settings.any(|file| is_word(self.text(&file))) || is_found()
    }

    fn is_uncommitted(&self, file: &Path) -> bool {
        let arguments = [Path::new("--ignored=matching"), Path::new("--"), file];
        let status = git::root_around(file).and_then(|root| Git::at(root).status(arguments).ok());
        status.is_none_or(|status| !status.entries.is_empty())
    }

    fn is_ignored(&self, file: &Path) -> bool {
        let Some(git) = Git::around(file) else { return false };
        // This command refuses literal pathspecs, and an absolute path holds no magic.
        let mut question = git.command();
        question.args(["--no-literal-pathspecs", "check-ignore"]).arg(file);
        question.output().is_ok_and(|answer| answer.status.success())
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

    fn refs(&self, repository: &Path) -> Vec<String> {
        Git::at(repository).ref_names()
    }

    fn work_only_in(&self, repository: &Path, tip: &str, survivors: &[String]) -> Vec<Commit> {
        // What git cannot compare is not known to be safe.
        Git::at(repository).work_only_in(tip, survivors).unwrap_or_else(|_| vec![Commit::default()])
    }

    fn stashed_work(
        &self,
        repository: &Path,
        name: Option<&str>,
        survivors: &[String],
    ) -> Vec<Commit> {
        let git = Git::at(repository);
        let stashes = git.stashes();
        let names = match name {
            _ if stashes == 0 => Vec::new(),
            Some(name) => vec![name.to_owned()],
            None if stashes > MAX_STASHES => return vec![Commit::default()],
            None => (0..stashes).map(|place| format!("stash@{{{place}}}")).collect(),
        };
        let lost = |name: &String| match git.work_only_in_stash(name, survivors) {
            Ok(stash) => (!stash.changes.is_empty()).then_some(stash),
            Err(_) => Some(Commit::default()),
        };
        names.iter().filter_map(lost).collect()
    }

    fn is_rebasing(&self, repository: &Path) -> bool {
        Git::at(repository).is_rebasing()
    }

    fn committer(&self, repository: &Path) -> Option<String> {
        let identity = Git::at(repository).text(["var", "GIT_AUTHOR_IDENT"]).ok()?;
        Some(identity.split(['<', '>']).nth(1)?.to_owned())
    }

    fn has_copy(&self, file: &Path) -> bool {
        self.copies.exist_of(file, &|| self.authorship.written_outside())
    }

    fn new_failures(&self, push: &Push) -> Vec<String> {
        let notices = self.hook.map(|hook| hook.notices.clone()).unwrap_or_default();
        notices
            .on_error(crate::pushed::new_failures(push, self.project, &notices))
            .unwrap_or_default()
    }

    fn variables(&self) -> Vec<String> {
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        names.filter(|name| !clients::is_client_variable(name)).collect()
    }

    fn is_trusted(&self, folder: &Path) -> bool {
        project::trust::of_hooks(folder) == config::Trust::Trusted
    }

    fn state_folder(&self) -> Option<PathBuf> {
        Some(RealDisk.resolve(&state::user_folder().ok()?, true))
    }

    fn plugin_files(&self) -> Vec<PathBuf> {
        clients::plugin_files().iter().map(|file| RealDisk.resolve(file, false)).collect()
    }

    fn user_settings_folder(&self, client: clients::Client) -> Option<PathBuf> {
        client.layout().user_folder()
    }
}
