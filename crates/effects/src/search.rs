//! A set of files given by a rule rather than by name: `find`'s tests, a pathspec, a wide glob.
//!
//! A search is never run. It is asked about the few files whose loss would matter.

use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::kind::Kind;
use crate::names;

#[derive(Clone, Debug)]
pub struct Search {
    pub root: PathBuf,
    /// How the root is spelt in the paths that the search prints.
    pub printed_root: String,
    /// Evaluated as `find` does: a path is found when [`Test::Act`] is reached.
    pub test: Test,
    /// What a found path must pass besides, such as a `grep` further down the pipe.
    pub filters: Vec<Test>,
    pub depths: (usize, usize),
    /// A found folder stands for all that it holds.
    pub whole_folders: bool,
}

#[derive(Clone, Debug)]
pub enum Test {
    Name(String),
    NameInAnyCase(String),
    /// A pattern for the printed path.
    Path(String),
    IsFolder,
    Git(fn(Kind) -> bool),
    /// The same relative path exists below this folder.
    AlsoIn(PathBuf),
    /// Depends on times, sizes or content.
    Maybe,
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    Prune,
    Act,
}

struct Visit<'a> {
    disk: &'a dyn Disk,
    below_root: &'a Path,
    printed: String,
    is_folder: bool,
    kind: Kind,
    acts: bool,
    prunes: bool,
}

impl Search {
    /// Everything at and below `root`.
    pub fn below(root: PathBuf) -> Self {
        let printed_root = root.to_string_lossy().into_owned();
        Self {
            root,
            printed_root,
            test: Test::Act,
            filters: Vec::new(),
            depths: (0, usize::MAX),
            whole_folders: false,
        }
    }

    /// A glob that `shell` left unexpanded, from the folder in front of its first wildcard.
    pub(crate) fn of_glob(pattern: &str, disk: &dyn Disk) -> Self {
        let fixed = &pattern[..pattern.find(['*', '?', '[']).unwrap_or(pattern.len())];
        let folder = &fixed[..fixed.rfind('/').map_or(0, |end| end + 1)];
        let rest = pattern[folder.len()..].trim_end_matches('/');
        let root = disk.resolve(Path::new(&folder.replace('\\', "")), true);
        let search = Self {
            printed_root: String::new(),
            depths: (1, usize::MAX),
            whole_folders: true,
            ..Self::below(root)
        };
        search.only(Test::Path(rest.replace("**/", "*")))
    }

    pub fn only(mut self, filter: Test) -> Self {
        self.filters.push(filter);
        self
    }

    /// Leaves out what has one of these names, and all below it.
    pub fn without<'a>(self, names: impl Iterator<Item = &'a str>) -> Self {
        let excluded = |name: &str| {
            [
                Test::Name(name.trim_matches('/').into()),
                Test::Path(format!("*{}", name.trim_matches('/'))),
            ]
        };
        let skip = Test::All(vec![Test::Any(names.flat_map(excluded).collect()), Test::Prune]);
        Self { test: Test::Any(vec![skip, self.test]), ..self }
    }

    pub fn finds(&self, file: &Path, kind: Kind, disk: &dyn Disk) -> bool {
        let Ok(rest) = file.strip_prefix(&self.root) else {
            return false;
        };
        let mut levels: Vec<&Path> = rest.ancestors().collect();
        levels.reverse();
        for below_root in
            levels.into_iter().take(self.depths.1.saturating_add(1)).skip(self.depths.0)
        {
            let printed = Path::new(&self.printed_root)
                .join(below_root)
                .to_string_lossy()
                .trim_end_matches('/')
                .to_owned();
            let mut visit = Visit {
                disk,
                below_root,
                printed,
                is_folder: below_root != rest,
                kind,
                acts: false,
                prunes: false,
            };
            self.test.on(&mut visit, true);
            let counts = visit.acts && (self.whole_folders || !visit.is_folder);
            if counts
                && self.filters.iter().all(|filter| filter.on(&mut visit, true) != Some(false))
            {
                return true;
            }
            if visit.prunes {
                break;
            }
        }
        false
    }

    /// False if it never finds a file of this kind.
    pub fn admits(&self, kind: Kind) -> bool {
        self.filters.iter().all(|filter| !matches!(filter, Test::Git(test) if !test(kind)))
    }

    /// Whether all that it can find is rebuilt by tools, which spares asking git.
    pub fn finds_only_junk(&self) -> bool {
        self.test.acts_only_on_junk() || self.filters.iter().any(Test::means_junk)
    }
}

impl Test {
    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// `None` if it may go either way. `certain` is false once an earlier test was such.
    fn on(&self, visit: &mut Visit, mut certain: bool) -> Option<bool> {
        let name = visit.printed.rsplit('/').next().unwrap_or_default();
        match self {
            Self::Name(pattern) => Some(shell::matches(pattern, name)),
            Self::NameInAnyCase(pattern) => {
                Some(shell::matches(&pattern.to_lowercase(), &name.to_lowercase()))
            }
            Self::Path(pattern) => Some(shell::matches(pattern, &visit.printed)),
            Self::IsFolder => Some(visit.is_folder),
            Self::Git(test) => Some(!visit.is_folder && test(visit.kind)),
            Self::AlsoIn(folder) => Some(visit.disk.exists(&folder.join(visit.below_root))),
            Self::Maybe => None,
            Self::Not(test) => test.on(visit, certain).map(|holds| !holds),
            Self::All(tests) | Self::Any(tests) => {
                let decisive = matches!(self, Self::Any(_));
                let mut outcome = Some(!decisive);
                for test in tests {
                    match test.on(visit, certain) {
                        Some(holds) if holds == decisive => return Some(decisive),
                        Some(_) => {}
                        None => {
                            outcome = None;
                            certain = false;
                        }
                    }
                }
                outcome
            }
            Self::Prune | Self::Act => {
                visit.acts |= matches!(self, Self::Act);
                visit.prunes |= matches!(self, Self::Prune) && certain;
                Some(true)
            }
        }
    }

    fn means_junk(&self) -> bool {
        match self {
            Self::Name(pattern) | Self::NameInAnyCase(pattern) => names::is_junk(pattern),
            Self::Path(pattern) => pattern
                .split('/')
                .any(|part| names::is_junk(part) || names::is_junk(part.trim_start_matches('*'))),
            Self::All(tests) => tests.iter().any(Self::means_junk),
            Self::Any(tests) => tests.iter().all(Self::means_junk),
            _ => false,
        }
    }

    fn acts_only_on_junk(&self) -> bool {
        match self {
            Self::Act => false,
            Self::All(tests) => {
                tests.iter().take_while(|test| !test.means_junk()).all(Self::acts_only_on_junk)
            }
            Self::Any(tests) => tests.iter().all(Self::acts_only_on_junk),
            Self::Not(test) => test.acts_only_on_junk(),
            _ => true,
        }
    }

    /// A regular expression that is plain enough to be said as patterns; any other may match.
    pub fn from_regex(regex: &str, test: fn(String) -> Self) -> Self {
        let branch = |branch: &str| {
            let body = branch
                .trim_start_matches('^')
                .trim_end_matches('$')
                .replace("\\.", "\0")
                .replace(".*", "*");
            let plain = !body.contains(['\\', '(', ')', '[', '+', '?', '{', '^', '$'])
                && body.matches('*').count() == branch.matches(".*").count();
            let start = if branch.starts_with('^') { "" } else { "*" };
            let end = if branch.ends_with('$') { "" } else { "*" };
            (plain && shell::is_known(branch))
                .then(|| test(format!("{start}{}{end}", body.replace('.', "?").replace('\0', "."))))
        };
        let mut regex = regex.replace("\\|", "|");
        // A closing group of choices, as in `.*\.(pyc|pyo)$`, is spelt out.
        if let Some((start, rest)) = regex.replace("\\(", "(").replace("\\)", ")").split_once('(')
            && let Some((choices, end @ ("" | "$"))) = rest.split_once(')')
            && !start.contains('|')
            && regex.len() < 256
        {
            regex = choices
                .split('|')
                .map(|choice| [start, choice, end].concat())
                .collect::<Vec<_>>()
                .join("|");
        }
        regex.split('|').map(branch).collect::<Option<_>>().map_or(Self::Maybe, Self::Any)
    }
}
