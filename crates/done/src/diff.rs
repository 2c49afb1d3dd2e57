//! The changed files, with their text and structure on each side, and the questions that are asked
//! of them.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use config::{Config, test_code};
use effects::generated::is_tool_metadata;
use runners::Diagnostic;
use similar::TextDiff;
use timeline::{Loss, Snapshot, Texts, Tree};

use crate::code::tokens::Language;
use crate::code::{Outline, Unit, names_test};

/// Past these, the texts of further changed files are not compared, and unchanged code is not
/// searched.
const MOST_FILES: usize = 5_000;
const MOST_BYTES: u64 = 16 << 20;
const PROSE: [&str; 4] = [".md", ".rst", ".adoc", ".markdown"];

#[derive(Debug, Default)]
pub struct File {
    pub path: String,
    pub existed: bool,
    pub exists: bool,
    /// Empty if the file is not there, or is no text.
    pub before: String,
    pub after: String,
    /// The whole file is for tests.
    pub is_test: bool,
    outlines: [OnceCell<Outline>; 2],
    new_lines: OnceCell<BTreeSet<usize>>,
}

pub struct Diff {
    pub root: PathBuf,
    /// Sorted by path.
    pub files: Vec<File>,
    pub tree: Tree,
    pub then: Snapshot,
    pub now: Snapshot,
    pub config: Config,
    unchanged: OnceCell<Option<Vec<File>>>,
    changed_names: OnceCell<HashSet<String>>,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl File {
    pub fn old(&self) -> &Outline {
        self.outlines[0].get_or_init(|| Outline::of(&self.path, &self.before, self.is_test))
    }

    pub fn now(&self) -> &Outline {
        self.outlines[1].get_or_init(|| Outline::of(&self.path, &self.after, self.is_test))
    }

    pub fn language(&self) -> Option<Language> {
        Language::of(&self.path)
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }

    pub fn is_prose(&self) -> bool {
        let is_notice = ["README", "CHANGE", "LICEN", "AUTHORS", "NOTES", ".gitignore"]
            .iter()
            .any(|it| self.name().starts_with(it));
        !self.is_test
            && (is_notice
                || self.path.starts_with("docs/")
                || PROSE.iter().any(|end| self.path.ends_with(end)))
    }

    /// The definitions that do something else than before, each as it was and as it is.
    pub fn changed_definitions(&self) -> Vec<[Option<&Unit>; 2]> {
        let [mut old, mut new] = [self.old(), self.now()].map(|outline| {
            let keyed = outline
                .definitions
                .iter()
                .map(|it| ((&it.scope, &it.name, it.behaviour(self.language())), it));
            keyed.filter(|(key, _)| !key.2.is_empty()).collect::<Vec<_>>()
        });
        let [old_keys, new_keys] = [&old, &new]
            .map(|side| side.iter().map(|(key, _)| key.clone()).collect::<HashSet<_>>());
        old.retain(|(key, _)| !new_keys.contains(key));
        new.retain(|(key, _)| !old_keys.contains(key));
        let mut pairs: Vec<_> = old.into_iter().map(|(_, unit)| [Some(unit), None]).collect();
        for (_, unit) in new {
            let is_earlier = |old: &Unit| {
                !old.name.is_empty() && (&old.name, &old.scope) == (&unit.name, &unit.scope)
            };
            match pairs.iter_mut().find(|[old, new]| new.is_none() && old.is_some_and(is_earlier)) {
                Some(pair) => pair[1] = Some(unit),
                None => pairs.push([None, Some(unit)]),
            }
        }
        pairs
    }

    pub fn changes_source(&self) -> bool {
        match self.language() {
            _ if self.is_test => false,
            Some(_) => !self.changed_definitions().is_empty(),
            None => test_code::is_code(&self.path) && self.parts_differ(|parts| parts.source),
        }
    }

    pub fn changes_tests(&self) -> bool {
        self.is_test || self.parts_differ(|parts| parts.tests)
    }

    fn parts_differ(&self, part: fn(test_code::Parts) -> String) -> bool {
        part(test_code::split(&self.path, &self.before))
            != part(test_code::split(&self.path, &self.after))
    }
}

/// A file whose text is lost would pass for an empty one, in which no test can have been weakened.
fn ensure_read(config: &Config, path: &str, texts: &Texts) -> Result<()> {
    match texts.loss {
        Some(Loss::NotInGit) => bail!(
            "git lacks the earlier content of {path}; in a partial clone, `git diff --stat REF` \
             fetches what has changed since REF"
        ),
        Some(Loss::NotKept) if config.is_test(path) && test_code::is_code(path) => {
            bail!(
                "no copy of {path} could be kept, so its changes are not known; is the disk full?"
            )
        }
        _ => Ok(()),
    }
}

impl Diff {
    pub fn notices(&self) -> &state::Notices {
        self.tree.notices()
    }

    pub fn between(tree: &Tree, config: &Config, then: &Snapshot, now: &Snapshot) -> Result<Self> {
        Self::with_texts(tree, config, then, now, MOST_FILES)
    }

    /// Every file as new, with no text.
    pub fn of_everything(tree: &Tree, config: &Config, now: &Snapshot) -> Result<Self> {
        Self::with_texts(tree, config, &Snapshot::empty(), now, 0)
    }

    fn with_texts(
        tree: &Tree,
        config: &Config,
        then: &Snapshot,
        now: &Snapshot,
        most: usize,
    ) -> Result<Self> {
        let mut changes = tree.changes(then, now)?;
        // If not all can be compared, what was there before matters most.
        changes.sort_by_key(|change| change.before.is_none());
        let texts = tree.texts(&changes[..most.min(changes.len())])?;
        for (change, texts) in changes.iter().zip(&texts) {
            ensure_read(config, &change.path, texts)?;
        }
        let texts = texts.into_iter().chain(std::iter::repeat_with(Texts::default));
        let file = |(change, texts): (timeline::Change, Texts)| File {
            is_test: config.is_test(&change.path),
            existed: change.before.is_some(),
            exists: change.after.is_some(),
            path: change.path,
            before: texts.before.unwrap_or_default(),
            after: texts.after.unwrap_or_default(),
            ..File::default()
        };
        let mut files: Vec<_> = changes.into_iter().zip(texts).map(file).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self {
            root: tree.project.clone(),
            files,
            tree: tree.clone(),
            then: then.clone(),
            now: now.clone(),
            config: config.clone(),
            unchanged: OnceCell::new(),
            changed_names: OnceCell::new(),
        })
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .map(|at| &self.files[at])
    }

    /// The rest of the project's code, read only when a suspicion needs it. `None` if there is too
    /// much.
    pub fn unchanged(&self) -> Option<&[File]> {
        let read = || {
            let Self { tree, now, config, .. } = self;
            let paths =
                tree.changes(&Snapshot::empty(), now).ok()?.into_iter().map(|change| change.path);
            let paths: Vec<_> =
                paths.filter(|path| test_code::is_code(path) && self.get(path).is_none()).collect();
            let bytes = || {
                paths
                    .iter()
                    .filter_map(|path| self.root.join(path).metadata().ok())
                    .map(|it| it.len())
            };
            let file = |path: &String| {
                let after = text::read(&self.root.join(path)).ok()??;
                Some(File {
                    is_test: config.is_test(path),
                    path: path.clone(),
                    after,
                    ..File::default()
                })
            };
            (paths.len() <= MOST_FILES && bytes().sum::<u64>() <= MOST_BYTES)
                .then(|| paths.iter().filter_map(file).collect())
        };
        self.unchanged.get_or_init(read).as_deref()
    }

    /// The changed files, and the rest of the code if it is not too much.
    pub fn all_code(&self) -> impl Iterator<Item = &File> {
        self.files.iter().chain(self.unchanged().unwrap_or_default())
    }

    /// Whether a line is new, or with no line, the file changed. A moved file keeps its lines.
    pub fn touches(&self, path: &str, line: Option<usize>) -> bool {
        let Some(file) = self.get(path) else {
            return false;
        };
        let new_lines = file.new_lines.get_or_init(|| {
            let was_it = |old: &&File| {
                !old.exists && (old.name() == file.name() || old.before == file.after)
            };
            let old = self.files.iter().filter(|_| !file.existed).find(was_it).unwrap_or(file);
            let diff = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(&old.before, &file.after);
            let added = diff.iter_all_changes().filter(|change| change.old_index().is_none());
            added.filter_map(|change| Some(change.new_index()? + 1)).collect()
        });
        line.is_none_or(|line| new_lines.contains(&line))
    }

    /// Whether a diagnostic or its line names a definition that was changed or removed.
    pub fn names_changed_code(&self, diagnostic: &Diagnostic) -> bool {
        let names = self.changed_names.get_or_init(|| {
            let changed = self.files.iter().flat_map(File::changed_definitions);
            changed.filter_map(|[old, _]| Some(old?.name.clone())).collect()
        });
        let source =
            || text::read(&self.root.join(&diagnostic.file)).ok().flatten().unwrap_or_default();
        let line =
            |source: String| Some(source.lines().nth(diagnostic.line?.checked_sub(1)?)?.to_owned());
        let said = || format!("{} {}", diagnostic.message, line(source()).unwrap_or_default());
        !names.is_empty() && words(&said()).any(|word| names.contains(word))
    }

    pub fn only_tests_changed(&self) -> bool {
        let is_inline = |file: &File| {
            test_code::is_code(&file.path) && !file.parts_differ(|parts| parts.source)
        };
        let beside = |file: &File| file.is_prose() || !file.existed && is_tool_metadata(&file.path);
        self.files.iter().all(|file| file.is_test || beside(file) || is_inline(file))
            && self.files.iter().any(File::changes_tests)
    }

    /// Whether the test was added, or was given more to check and lost nothing.
    pub fn is_new_test(&self, id: &str) -> bool {
        let name = id.rsplit([':', '.', '#']).next().unwrap_or(id);
        let has_left_a_file = || {
            self.files.iter().any(|file| file.before.contains(name) && !file.after.contains(name))
        };
        self.files.iter().any(|file| match file.language() {
            Some(_) => self
                .grown_tests(file)
                .any(|test| names_test(id, &test.name) || test.name.contains(['$', '%'])),
            None => file.after.contains(name) && !file.before.contains(name) && !has_left_a_file(),
        })
    }

    /// `place` is a file as a tool prints it, perhaps with a line; a Python module; or `error`, if
    /// the tool named none.
    pub fn has_new_tests_in(&self, place: &str) -> bool {
        let place = place
            .trim_start_matches("./")
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
        let module = place.replace('.', "/") + ".py";
        let is_it = |file: &&File| {
            place == "error"
                || place.ends_with(&file.path)
                || [place, &module].iter().any(|it| file.path.ends_with(it))
        };
        self.files
            .iter()
            .filter(is_it)
            .any(|file| file.language().is_none() || self.grown_tests(file).next().is_some())
    }

    fn grown_tests<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Unit> {
        file.now().units.iter().filter(|test| test.is_test).filter(move |test| {
            let mut earlier = self.files.iter().flat_map(|file| &file.old().units);
            earlier
                .find(|old| {
                    old.name == test.name && (old.scope == test.scope || old.key() == test.key())
                })
                .is_none_or(|old| {
                    let mut tokens = test.tokens();
                    old.key() != test.key()
                        && old
                            .tokens()
                            .all(|old| old.is("; ,") || tokens.any(|new| new.text == old.text))
                })
        })
    }

    /// Whether the changes bring up one of these names, or take it away.
    pub fn changes_use_of(&self, names: &HashSet<&str>) -> bool {
        self.files.iter().filter(|file| !file.is_prose()).any(|file| {
            let [before, after] =
                [&file.before, &file.after].map(|text| words(text).collect::<HashSet<_>>());
            // With the same text, what changed is its mode.
            let is_spoilt = !file.exists || file.existed && file.before == file.after;
            let stem = words(file.name()).take(1).filter(|_| is_spoilt);
            before
                .symmetric_difference(&after)
                .copied()
                .chain(stem)
                .any(|word| names.contains(word))
        })
    }
}
