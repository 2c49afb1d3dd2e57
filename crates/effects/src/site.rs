//! From a word of a command to the files that it names.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use shell::{Command, Origin, Place, Script, is_gap, limits};
use text::listed;

use crate::disk::{Disk, Entry};
use crate::listing::listed_by;
use crate::model::Model;
use crate::search::Search;
use crate::target::Target;
use crate::{names, patterns};

/// Paths worked out for one call. Any more are unknown.
const MAX_TARGETS: usize = 20_000;
/// Commands that print a folder which their tool refills.
const PRINT_CACHES: &[&str] = &[
    "npm config get cache",
    "yarn|pip|pip3|uv cache dir",
    "pnpm store path",
    "go env GOCACHE|GOMODCACHE",
    "brew --cache",
    "poetry env info -p|--path",
    "pipenv --venv",
    "npm|yarn|pnpm config get cache|cacheFolder|store-dir",
    "composer config cache-dir",
    "poetry config cache-dir",
    "bun pm cache",
    "getconf DARWIN_USER_TEMP_DIR|DARWIN_USER_CACHE_DIR",
];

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
    pub disk: &'a dyn Disk,
    /// What the commands before this one have done.
    pub model: &'a Model,
    /// How many paths have been worked out for the script so far.
    pub resolved: &'a Cell<usize>,
}

/// A path, cut at the first part whose value is not known yet.
struct Gapped<'a> {
    before: &'a str,
    origin: Option<&'a Origin>,
    after: &'a str,
}

/// Where a path of a command leads.
enum Location {
    Local(PathBuf),
    Remote(Target),
    /// Inside a container that is made for the command.
    Throwaway,
}

impl Site<'_> {
    pub fn targets(&self, word: &str, reach: Reach) -> Vec<Target> {
        self.resolved.set(self.resolved.get() + 1 + word.len() / 256);
        if word.is_empty() {
            return Vec::new();
        }
        if self.is_past_limit() {
            return vec![Target::Unknown(format!("more than {MAX_TARGETS} paths"), None)];
        }
        let joined = shell::join(self.cwd, word);
        let path = joined.to_string_lossy();
        let Some((at, symbol)) = path.char_indices().find(|(_, c)| is_gap(*c)) else {
            return Vec::from_iter(self.known(&joined, reach));
        };
        let gapped = Gapped {
            before: &path[..at],
            origin: self.script.gap(symbol).map(|gap| &gap.origin),
            after: &path[at + symbol.len_utf8()..],
        };
        self.filled(&gapped, reach)
            .unwrap_or_else(|| Vec::from_iter(self.unknown(word, &joined, &gapped)))
    }

    pub fn is_past_limit(&self) -> bool {
        self.resolved.get() > MAX_TARGETS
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

    /// The commands whose output stands in `word`.
    pub fn printers_of(&self, word: &str) -> impl Iterator<Item = &Command> {
        self.script.origins(word).into_iter().filter_map(|origin| match origin {
            Origin::Output(id) => Some(&self.script.commands[*id]),
            _ => None,
        })
    }

    fn known(&self, path: &Path, reach: Reach) -> Option<Target> {
        let linked = self.model.through_link(&path.to_string_lossy(), reach == Reach::Content);
        if let Some(glob) = linked.as_deref().filter(|linked| linked.contains('*')) {
            return Some(Target::Found(Box::new(Search::of_glob(glob, self.disk))));
        }
        let path = match self.locate(linked.as_deref().map_or(path, Path::new)) {
            Location::Local(path) => self.disk.resolve(&path, reach == Reach::Content),
            Location::Remote(target) => return Some(target),
            Location::Throwaway => return None,
        };
        let is_reached = reach == Reach::Tree || self.disk.own_entry(&path) != Entry::Folder;
        is_reached.then_some(Target::Path(path))
    }

    /// The targets, if the gap's origin tells what will fill it.
    fn filled(&self, gapped: &Gapped, reach: Reach) -> Option<Vec<Target>> {
        let Gapped { before, origin, after } = *gapped;
        let with = |value: &str| self.targets(&format!("{before}{value}{after}"), reach);
        let found = |search: Search| {
            Target::Found(Box::new(Search { whole_folders: reach == Reach::Tree, ..search }))
        };
        match origin? {
            Origin::Number => Some(with("0000")),
            Origin::Stream(_) => Some(Vec::new()),
            Origin::OneOf(values) => {
                let targets = values.iter().take(MAX_TARGETS + 1).flat_map(|value| with(value));
                Some(targets.take(MAX_TARGETS + 1).collect())
            }
            Origin::Pattern(pattern) => {
                Some(match self.locate(Path::new(&format!("{pattern}{after}"))) {
                    Location::Local(glob) => {
                        vec![found(Search::of_glob(&glob.to_string_lossy(), self.disk))]
                    }
                    Location::Remote(target) => vec![target],
                    Location::Throwaway => Vec::new(),
                })
            }
            Origin::Output(id) => {
                let source = &self.script.commands[*id];
                let is_bounded = patterns::any(PRINT_CACHES, source) || prints_temp_folder(source);
                if before.is_empty() && is_bounded && !after.contains("..") {
                    return Some(Vec::new());
                }
                if last_statement(source).contains("gettempdir()") {
                    return Some(with("/tmp"));
                }
                if let Some(program) = self.program_found_by(source) {
                    return Some(with(&program));
                }
                let is_whole_word = before.is_empty() && after.is_empty();
                if !is_whole_word || self.command.place != Place::Here {
                    return None;
                }
                let searches = listed_by(self.script, source, self.cwd, self.disk)?;
                Some(searches.into_iter().map(found).collect())
            }
            _ => None,
        }
    }

    /// `None` if the path can only lead to what is generated or thrown away.
    fn unknown(&self, word: &str, joined: &Path, gapped: &Gapped) -> Option<Target> {
        let Gapped { before, origin, after } = *gapped;
        if after.split('/').skip(1).any(names::is_junk)
            || (after.contains('.') && names::is_junk(names::file_name(joined)))
        {
            return None;
        }
        let path = joined.to_string_lossy();
        let written = if word.contains(is_gap) { word } else { &path };
        let mut shown = format!("`{}`", self.script.show(written));
        if origin == Some(&Origin::TooMany) {
            shown += &format!(" (braces for more than {} words)", limits::BRACE_WORDS);
        }
        if before.is_empty() && self.command.place == Place::Here {
            return Some(Target::Unknown(shown, None));
        }
        match self.locate(Path::new(&path.replace(is_gap, "*"))) {
            Location::Local(glob) => {
                let bound = Search::of_glob(&glob.to_string_lossy(), self.disk);
                Some(Target::Unknown(shown, Some(Box::new(bound))))
            }
            Location::Remote(target) => Some(target),
            Location::Throwaway => None,
        }
    }

    fn locate(&self, path: &Path) -> Location {
        match &self.command.place {
            Place::Here => Location::Local(path.to_owned()),
            Place::Remote(host) => {
                Location::Remote(Target::Remote(self.script.show(host), shell::normalize(path)))
            }
            Place::Container(mounts) => {
                let path = shell::normalize(path);
                let mounted = mounts.iter().find_map(|(inside, outside)| {
                    Some(outside.join(path.strip_prefix(inside).ok()?))
                });
                mounted.map_or(Location::Throwaway, Location::Local)
            }
        }
    }

    /// The path that `which NAME` or `command -v NAME` prints.
    fn program_found_by(&self, finder: &Command) -> Option<String> {
        if !listed("which command type", finder.program()) || finder.place != Place::Here {
            return None;
        }
        self.disk.find_program(finder.args().last()?)
    }
}

/// As `python -c 'import tempfile; print(tempfile.mkdtemp())'` does.
fn prints_temp_folder(command: &Command) -> bool {
    let last = last_statement(command);
    ["mkdtemp", "mkstemp", "mktmpdir"].iter().any(|call| last.contains(call))
        && !last.contains("dirname")
}

/// Of a command's inline code. Empty if it has none.
fn last_statement(command: &Command) -> &str {
    let outline = command.code.as_ref().map_or("", |code| &code.outline);
    outline.trim_end_matches(['\n', ';']).rsplit(['\n', ';']).next().unwrap_or_default()
}
