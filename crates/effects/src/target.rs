//! From a word of a command to the files that it names.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use shell::{Args, Command, Origin, Place, Script, is_gap, limits};
use text::listed;

use crate::listing::{listed_by, matching};
use crate::places::{Places, resolve};
use crate::search::{Search, Test};
use crate::{names, patterns};

/// Paths worked out for one call. Any more are unknown.
pub const MAX_TARGETS: usize = 20_000;
/// Commands that print a folder which their tool refills.
const PRINT_CACHES: &[&str] = &[
    "npm config get cache",
    "yarn|pip|pip3|uv cache dir",
    "pnpm store path",
    "go env GOCACHE|GOMODCACHE",
    "brew --cache",
    "poetry env info -p|--path",
    "pipenv --venv",
];

#[derive(Clone, Debug)]
pub enum Target {
    Path(PathBuf),
    Found(Box<Search>),
    /// As written or why it is unknown, with a search that is known to cover it, if there is one.
    Unknown(String, Option<Box<Search>>),
    /// On another machine, or in a running container.
    Remote(String, PathBuf),
}

/// How a program treats its operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The file behind any symlink, but never a folder.
    Content,
    /// The name itself, unless it is a folder.
    Name,
    /// The name and all below it.
    Tree,
}

/// One command in one folder.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub script: &'a Script,
    pub command: &'a Command,
    pub cwd: &'a Path,
    pub resolved: &'a Cell<usize>,
}

impl Site<'_> {
    pub fn targets(&self, word: &str, reach: Reach) -> Vec<Target> {
        self.resolved.set(self.resolved.get() + 1 + word.len() / 256);
        if word.is_empty() || self.resolved.get() > MAX_TARGETS {
            let why = format!("more than {MAX_TARGETS} paths");
            return Vec::from_iter((!word.is_empty()).then_some(Target::Unknown(why, None)));
        }
        let joined = shell::join(self.cwd, word);
        let path = joined.to_string_lossy();
        let Some((at, symbol)) = path.char_indices().find(|(_, c)| is_gap(*c)) else {
            return match self.through_new_link(&path, reach) {
                Some(real) if real.contains('*') => {
                    vec![Target::Found(Box::new(Search { whole_folders: true, ..matching(&real) }))]
                }
                real => {
                    Vec::from_iter(self.locate(real.as_deref().map_or(&joined, Path::new), reach))
                }
            };
        };
        let (before, after) = (&path[..at], &path[at + symbol.len_utf8()..]);
        let with = |value: &str| self.targets(&format!("{before}{value}{after}"), reach);
        let found = |search: Search| {
            Target::Found(Box::new(Search { whole_folders: reach == Reach::Tree, ..search }))
        };
        let mut shown =
            format!("`{}`", self.script.show(if word.contains(is_gap) { word } else { &path }));
        match self.script.gap(symbol).map(|gap| &gap.origin) {
            Some(Origin::Number) => return with("0000"),
            Some(Origin::Stream(_)) => return Vec::new(),
            Some(Origin::OneOf(values)) => {
                return values
                    .iter()
                    .take(MAX_TARGETS + 1)
                    .flat_map(|value| with(value))
                    .take(MAX_TARGETS + 1)
                    .collect();
            }
            Some(Origin::Pattern(pattern)) => {
                let pattern = format!("{pattern}{after}");
                return Vec::from_iter(self.here(Path::new(&pattern)).map(|here| {
                    here.map_or_else(
                        |remote| remote,
                        |path| found(matching(&path.to_string_lossy())),
                    )
                }));
            }
            Some(Origin::Output(id))
                if before.is_empty() && patterns::any(PRINT_CACHES, &self.script.commands[*id]) =>
            {
                return Vec::new();
            }
            Some(Origin::Output(id)) if let Some(program) = located(&self.script.commands[*id]) => {
                return with(&program);
            }
            Some(Origin::Output(id))
                if before.is_empty() && after.is_empty() && self.command.place == Place::Here =>
            {
                if let Some(searches) = listed_by(self.script, &self.script.commands[*id], 0) {
                    return searches.into_iter().map(found).collect();
                }
            }
            Some(Origin::TooMany) => {
                shown += &format!(" (braces for more than {} words)", limits::BRACE_WORDS)
            }
            _ => {}
        }
        if after.split('/').skip(1).any(names::is_junk)
            || (after.contains('.') && names::is_junk(names::file_name(&joined)))
        {
            return Vec::new();
        }
        let pattern = path.replace(is_gap, "*");
        match self
            .here(Path::new(&pattern))
            .filter(|_| !before.is_empty() || self.command.place != Place::Here)
        {
            Some(Ok(path)) => vec![Target::Unknown(
                shown,
                Some(Box::new(Search { whole_folders: true, ..matching(&path.to_string_lossy()) })),
            )],
            Some(Err(remote)) => vec![remote],
            None if self.command.place == Place::Here => vec![Target::Unknown(shown, None)],
            None => Vec::new(),
        }
    }

    /// The one path that `word` names, if it is known and on this machine.
    pub fn path(&self, word: &str, reach: Reach) -> Option<PathBuf> {
        match <[Target; 1]>::try_from(self.targets(word, reach)) {
            Ok([Target::Path(path)]) => Some(path),
            _ => None,
        }
    }

    /// Each value that `word` may have, or `None` if they are unknown.
    pub fn values(&self, word: &str) -> Option<Vec<String>> {
        match word.chars().next().and_then(|c| self.script.gap(c)).map(|gap| &gap.origin) {
            Some(Origin::OneOf(values)) if values.iter().all(|value| shell::is_known(value)) => {
                Some(values.clone())
            }
            _ => shell::is_known(word).then(|| vec![word.to_owned()]),
        }
    }

    /// Where `path` leads through a symlink that an earlier command of the same call makes.
    fn through_new_link(&self, path: &str, reach: Reach) -> Option<String> {
        let earlier = self.script.commands.get(..self.command.id)?.iter().rev().take(32);
        earlier.filter(|command| command.program() == "ln").find_map(|ln| {
            let [target, link] = Args::parse(ln.args(), "").operands[..] else {
                return None;
            };
            let link = Some(shell::normalize(&ln.cwd.join(link)))
                .filter(|link| !link.is_dir() && shell::is_known(target))?;
            let rest = path.strip_prefix(link.to_str()?).filter(|rest| {
                rest.starts_with('/') || (rest.is_empty() && reach == Reach::Content)
            })?;
            Some(format!("{}{rest}", link.parent()?.join(target).display()))
        })
    }

    fn locate(&self, path: &Path, reach: Reach) -> Option<Target> {
        let path = match self.here(path)? {
            Ok(path) => resolve(&path, reach == Reach::Content),
            Err(remote) => return Some(remote),
        };
        (reach == Reach::Tree || !path.symlink_metadata().is_ok_and(|found| found.is_dir()))
            .then_some(Target::Path(path))
    }

    /// Where `path` is on this machine, or else the remote target. `None` inside a throwaway container.
    fn here(&self, path: &Path) -> Option<Result<PathBuf, Target>> {
        match &self.command.place {
            Place::Here => Some(Ok(path.to_owned())),
            Place::Remote(host) => {
                Some(Err(Target::Remote(self.script.show(host), shell::normalize(path))))
            }
            Place::Container(mounts) => {
                let path = shell::normalize(path);
                mounts.iter().find_map(|(inside, outside)| {
                    Some(Ok(outside.join(path.strip_prefix(inside).ok()?)))
                })
            }
        }
    }
}

/// The path that `which NAME` or `command -v NAME` prints.
fn located(finder: &Command) -> Option<String> {
    let name = finder.args().last().filter(|_| listed("which command type", finder.program()))?;
    let path = std::env::var("PATH").ok().filter(|_| finder.place == Place::Here)?;
    let mut files = path.split(':').map(|folder| format!("{folder}/{name}"));
    files.find(|file| shell::is_known(file) && Path::new(file).is_file())
}

impl Target {
    /// The path at and below which it lies, if that is known.
    pub fn root(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Found(search) => Some(&search.root),
            Self::Unknown(..) | Self::Remote(..) => None,
        }
    }

    pub fn search(&self) -> Option<&Search> {
        match self {
            Self::Found(search) | Self::Unknown(_, Some(search)) => Some(search),
            _ => None,
        }
    }

    pub fn narrowed(self, narrow: impl FnOnce(Search) -> Search) -> Self {
        match self {
            Self::Path(path) => Self::Found(Box::new(narrow(Search::below(path)))),
            Self::Found(search) => Self::Found(Box::new(narrow(*search))),
            Self::Unknown(shown, search) => {
                Self::Unknown(shown, search.map(|search| Box::new(narrow(*search))))
            }
            remote @ Self::Remote(..) => remote,
        }
    }

    pub fn only(self, test: Test) -> Self {
        self.narrowed(|search| search.only(test))
    }

    pub fn show(&self, places: &Places) -> String {
        match self {
            Self::Path(path) => places.show(path),
            Self::Found(search) if search.root.is_file() => places.show(&search.root),
            Self::Found(search) => format!("files in {}", places.show(&search.root)),
            Self::Unknown(shown, _) => shown.clone(),
            Self::Remote(host, path) => {
                format!(
                    "{} on {host}",
                    path.to_string_lossy().replacen("/~", "~", 1).replace(is_gap, "*")
                )
            }
        }
    }
}
