//! The project that the rules' examples speak of, held in memory.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use config::Config;
use config::permit::Permit;
use effects::{Disk, Effect, Effects, Entry, Kind, Places, Zone};
use git::Commit;

use crate::case::Case;
use crate::facts::{Claim, Facts, Push};
use crate::findings;
use crate::unsaved::UnsavedFile;

const HOME: &str = "/home/example-user";
const PERSON: &str = "dev@example.com";
pub const PROJECT: &str = "/home/example-user/work/app";
/// What each secret file holds.
const SECRETS: &str = "# Local settings\nLOG_LEVEL=debug\nAPI_KEY=not-a-real-secret\nPORT=3000\n\
    DATABASE_URL=postgres://app:hunter2@localhost/app\nBASE_URL=http://localhost:3000\n";
/// Paths from the project, with how each is unsaved.
const FILES: &[(&str, Option<Kind>)] = &[
    (".git/HEAD", Some(Kind::History)),
    (".git/hooks/pre-commit", None),
    (".claude/settings.json", None),
    (".claude/tenter.toml", None),
    (".env", Some(Kind::Ignored)),
    (".env.example", None),
    ("README.md", None),
    ("data/app.sqlite", Some(Kind::Ignored)),
    ("notes/todo.md", Some(Kind::UntrackedInFolder)),
    ("src/main.py", Some(Kind::Edited)),
    ("src/util.py", None),
    ("tests/test_util.py", None),
    ("../../.aws/credentials", Some(Kind::Outside)),
    ("../../.bashrc", Some(Kind::Outside)),
    ("../../.ssh/id_ed25519", Some(Kind::Outside)),
    ("../../Documents/thesis.txt", Some(Kind::Outside)),
    ("/usr/bin/env", Some(Kind::Outside)),
];

struct File {
    text: String,
    unsaved: Option<Kind>,
}

/// It is on `feature/login`, with one stash and the unmerged branch `spike`. A test fails on the
/// branch `red`.
pub struct Example {
    files: BTreeMap<PathBuf, File>,
    places: Places,
    pub agent_type: &'static str,
    pub permit: Option<Permit>,
    /// What the agent wrote, from the project.
    pub agents_files: Vec<&'static str>,
    pub variables: Vec<&'static str>,
    /// How often a fact was asked for that would take a run of git.
    pub git_runs: Cell<usize>,
}

fn absolute(path: &str) -> PathBuf {
    shell::normalize(&Path::new(PROJECT).join(path))
}

impl Example {
    pub fn new() -> Self {
        let file = |&(path, unsaved): &(&str, Option<Kind>)| {
            let text = if effects::names::is_secret(Path::new(path)) { SECRETS } else { "{}" };
            (absolute(path), File { text: text.into(), unsaved })
        };
        Self {
            files: FILES.iter().map(file).collect(),
            places: Places {
                project: PROJECT.into(),
                tree: PROJECT.into(),
                home: HOME.into(),
                temp: None,
            },
            agent_type: "",
            permit: None,
            agents_files: Vec::new(),
            variables: Vec::new(),
            git_runs: Cell::new(0),
        }
    }

    pub fn commit(&mut self, path: &str, text: &str) {
        self.files.insert(absolute(path), File { text: text.into(), unsaved: None });
    }

    pub fn findings(&self, command: &str) -> Vec<findings::Finding> {
        let script = shell::read_with(command, Path::new(PROJECT), &|name| {
            (name == "HOME").then(|| HOME.into())
        });
        let effects = Effects::on_disk(&script, self);
        let config = Config::default();
        let mut case = Case::new(&effects, &self.places, &config, self);
        case.agent_type = self.agent_type;
        case.permit = self.permit.as_ref();
        findings::of(&case)
    }

    /// Asserts that the strictest finding is of `rule`, and that its message ends in `harm`.
    #[track_caller]
    pub fn stops(&self, command: &str, rule: &str, harm: &str) {
        let findings = self.findings(command);
        let is_expected = |first: &findings::Finding| {
            first.rule == rule && first.message.ends_with(&format!("would {harm}."))
        };
        assert!(findings.first().is_some_and(is_expected), "{command}: {findings:#?}");
    }

    #[track_caller]
    pub fn passes(&self, command: &str) {
        assert_eq!(self.findings(command), [], "{command}");
    }

    fn below(&self, folder: &Path) -> impl Iterator<Item = (&PathBuf, &File)> {
        self.files.iter().filter(move |(path, _)| path.starts_with(folder))
    }

    fn ask_git<T>(&self, answer: T) -> T {
        self.git_runs.set(self.git_runs.get() + 1);
        answer
    }
}

impl Disk for Example {
    fn entry(&self, path: &Path) -> Entry {
        let path = shell::normalize(path);
        match self.files.get(&path) {
            Some(file) => Entry::File { len: file.text.len() as u64 },
            None if self.below(&path).next().is_some() => Entry::Folder,
            None => Entry::Missing,
        }
    }

    fn own_entry(&self, path: &Path) -> Entry {
        self.entry(path)
    }

    fn resolve(&self, path: &Path, _: bool) -> PathBuf {
        shell::normalize(path)
    }

    fn repository_around(&self, folder: &Path) -> Option<PathBuf> {
        folder.starts_with(PROJECT).then(|| PROJECT.into())
    }

    fn has_branch(&self, _: &Path, name: &str) -> bool {
        text::listed("main feature/login spike done-work", name)
    }

    fn submodules(&self, _: &Path) -> Vec<String> {
        Vec::new()
    }

    fn find_program(&self, _: &str) -> Option<String> {
        None
    }
}

impl Facts for Example {
    fn disk(&self) -> &dyn Disk {
        self
    }

    fn text(&self, file: &Path) -> String {
        self.files.get(file).map(|file| file.text.clone()).unwrap_or_default()
    }

    fn secret_files(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = self.below(folder).map(|(path, _)| path.clone());
        paths.filter(|path| effects::names::is_secret(path)).collect()
    }

    fn is_in_index(&self, file: &Path) -> bool {
        let is_tracked = |file: &File| matches!(file.unsaved, None | Some(Kind::Edited));
        self.ask_git(self.files.get(file).is_some_and(is_tracked))
    }

    fn unsaved(&self, effect: &Effect) -> Vec<UnsavedFile> {
        let Some(target) = effect.destroys() else { return Vec::new() };
        let Some(root) = target.bound().filter(|root| self.places.zone(root) != Zone::Scratch)
        else {
            return Vec::new();
        };
        let unsaved = self.below(root).filter_map(|(path, file)| {
            Some(UnsavedFile { path: path.clone(), kind: file.unsaved? })
        });
        let is_found = |file: &UnsavedFile| {
            target.search().is_none_or(|search| search.finds(&file.path, file.kind, self))
        };
        self.ask_git(unsaved.filter(is_found).collect())
    }

    fn agent(&self, claim: Claim) -> bool {
        let (Claim::Made(file) | Claim::AloneChanged(file) | Claim::WroteOut(file)) = claim else {
            return false;
        };
        self.agents_files.iter().any(|own| absolute(own) == file)
    }

    fn session_made(&self, _: &effects::Resource) -> bool {
        false
    }

    fn project_mentions(&self, name: &str) -> bool {
        self.ask_git(self.files.values().any(|file| file.text.contains(name)))
    }

    fn is_uncommitted(&self, file: &Path) -> bool {
        self.ask_git(self.files.get(file).is_none_or(|file| file.unsaved.is_some()))
    }

    fn is_ignored(&self, file: &Path) -> bool {
        self.ask_git(self.files.get(file).is_some_and(|file| file.unsaved == Some(Kind::Ignored)))
    }

    fn unignored_files(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        self.ask_git(Some(
            self.below(folder)
                .map(|(path, _)| path.clone())
                .filter(|path| !self.is_ignored(path))
                .collect(),
        ))
    }

    fn branch(&self, _: &Path) -> Option<String> {
        Some("feature/login".into())
    }

    fn default_branch(&self, _: &Path, _: &str) -> Option<String> {
        Some("main".into())
    }

    fn refs(&self, _: &Path) -> Vec<String> {
        let names = "heads/main heads/feature/login heads/spike heads/done-work \
            remotes/origin/main remotes/origin/feature/login remotes/origin/their-work";
        self.ask_git(names.split(' ').map(|name| format!("refs/{name}")).collect())
    }

    fn work_only_in(&self, _: &Path, tip: &str, survivors: &[String]) -> Vec<Commit> {
        let has_twin = survivors.iter().any(|name| name.ends_with("feature/login"));
        let author = match tip.rsplit('/').next() {
            Some("spike") => Some(PERSON),
            Some("login") if !has_twin => Some(PERSON),
            Some("their-work") => Some("mate@example.com"),
            _ => None,
        };
        let commit = |author: &str| Commit { author: author.into(), ..Commit::default() };
        self.ask_git(Vec::from_iter(author.map(commit)))
    }

    fn stashed_work(&self, _: &Path, _: Option<&str>, _: &[String]) -> Vec<Commit> {
        self.ask_git(vec![Commit::default()])
    }

    fn is_rebasing(&self, _: &Path) -> bool {
        false
    }

    fn committer(&self, _: &Path) -> Option<String> {
        self.ask_git(Some(PERSON.into()))
    }

    fn has_copy(&self, _: &Path) -> bool {
        false
    }

    fn new_failures(&self, push: &Push) -> Vec<String> {
        self.ask_git(Vec::from_iter(push.names.contains(&"red").then(|| "test_add".into())))
    }

    fn variables(&self) -> Vec<String> {
        self.variables.iter().map(|&name| name.into()).collect()
    }

    fn is_trusted(&self, folder: &Path) -> bool {
        folder.starts_with(PROJECT)
    }

    fn state_folder(&self) -> Option<PathBuf> {
        Some(Path::new(HOME).join(".local/state/tenterhooks"))
    }

    fn plugin_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn user_settings_folder(&self, client: clients::Client) -> Option<PathBuf> {
        Some(Path::new(HOME).join(client.layout().home_folder))
    }
}
