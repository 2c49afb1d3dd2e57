//! One run of git: its repository, and what its operands name.

use std::path::PathBuf;

use shell::{Args, Command, Place};
use text::listed;

use crate::kind::Kind;
use crate::search::{Search, Test};
use crate::site::{Reach, Site};
use crate::target::Target;

const PRINT_REVISIONS: &str = "rev-parse branch describe tag log rev-list merge-base symbolic-ref";
const EXCLUSION_MARKS: [&str; 3] = [":!", ":^", ":(exclude)"];

pub struct Call<'a> {
    pub site: Site<'a>,
    /// Those after the subcommand.
    pub args: &'a Args<'a>,
    pub repository: Option<PathBuf>,
    /// The folder that it runs in is known, and on this machine.
    is_known: bool,
}

impl<'a> Call<'a> {
    pub fn new(site: Site<'a>, args: &'a Args<'a>) -> Self {
        let folder = site.path("./", Reach::Tree);
        // A folder that is not there yet will be a fresh clone.
        let existing = folder.as_deref().filter(|folder| site.disk.is_folder(folder));
        let repository = existing.and_then(|folder| site.disk.repository_around(folder));
        Self { site, args, repository, is_known: folder.is_some() }
    }

    /// A repository that is still to be made has no hooks and no unsaved work.
    pub fn is_outside_repository(&self) -> bool {
        self.is_known && self.repository.is_none()
    }

    /// For `git stash`: whether it adds a stash.
    pub fn stashes(&self) -> bool {
        let has_no_subcommand = self.args.dashes.unwrap_or(self.args.operands.len()) == 0;
        (has_no_subcommand || listed("push save", self.args.operand(0)))
            && !self.args.has("p patch")
    }

    /// `git checkout`'s operands, of which the first is a path only if such a file is there.
    pub fn revision_and_paths(&self) -> (Option<&str>, &[&str]) {
        let args = self.args;
        match args.dashes.unwrap_or_else(|| usize::from(!self.is_path(args.operand(0)))) {
            0 => (None, &args.operands),
            revisions => (args.operands.first().copied(), args.operands_from(revisions)),
        }
    }

    fn is_path(&self, word: &str) -> bool {
        let lists_files =
            |printer: &Command| !printer.words.iter().any(|word| listed(PRINT_REVISIONS, word));
        if word.contains('*')
            || word.starts_with(':')
            || self.site.printers_of(word).any(lists_files)
        {
            return true;
        }
        !word.is_empty()
            && self.site.disk.exists(&self.site.cwd.join(word))
            && !self.is_branch(word)
    }

    pub fn is_branch(&self, name: &str) -> bool {
        self.repository.as_ref().is_some_and(|root| self.site.disk.has_branch(root, name))
    }

    /// The files that these pathspecs select and that pass `test`. No pathspec means the whole
    /// tree.
    pub fn files(&self, specs: &[&str], test: fn(Kind) -> bool) -> Vec<Target> {
        if self.is_outside_repository() {
            return Vec::new();
        }
        let (excluded, mut specs): (Vec<&str>, Vec<&str>) = specs
            .iter()
            .partition(|spec| EXCLUSION_MARKS.iter().any(|mark| spec.starts_with(mark)));
        if specs.is_empty() {
            specs.push(":/");
        }
        let narrow = |search: Search| {
            let depths = (search.depths.0, usize::MAX);
            let excluded = excluded.iter().map(|spec| {
                spec.trim_start_matches(":(exclude)").trim_start_matches([':', '!', '^'])
            });
            Search { whole_folders: false, depths, ..search.without(excluded) }
                .only(Test::Git(test))
        };
        specs
            .iter()
            .flat_map(|spec| self.select(spec))
            .map(|target| target.narrowed(narrow))
            .collect()
    }

    fn select(&self, spec: &str) -> Vec<Target> {
        if let Some(from_top) = spec.strip_prefix(":/") {
            let top = match &self.repository {
                Some(root) if self.site.command.place == Place::Here => root.to_string_lossy(),
                _ => ".".into(),
            };
            return self.site.targets(&format!("{top}/{from_top}"), Reach::Tree);
        }
        if !spec.contains(['*', '?', '[']) {
            return self.site.targets(spec, Reach::Tree);
        }
        let matching = |search| {
            let pattern = Test::Path(spec.trim_start_matches("./").to_owned());
            Search { printed_root: String::new(), ..search }.only(pattern)
        };
        let here = self.site.targets(".", Reach::Tree);
        here.into_iter().map(|target| target.narrowed(matching)).collect()
    }
}
