//! The files whose names a command prints, for `find ... | xargs rm` and its kin.

use std::path::Path;

use shell::{Args, Command, Origin, Script, is_known};
use text::listed;

use crate::disk::Disk;
use crate::find;
use crate::kind::Kind;
use crate::search::{Search, Test};

/// Filters that a listing is followed through.
const MAX_FILTERS: usize = 16;

/// For a command that uses the names in the folder `used_in`. `None` if they cannot be worked out.
pub fn listed_by(
    script: &Script,
    command: &Command,
    used_in: &Path,
    disk: &dyn Disk,
) -> Option<Vec<Search>> {
    Lister { script, command, used_in, disk, filters: 0 }.searches()
}

#[derive(Clone, Copy)]
struct Lister<'a> {
    script: &'a Script,
    command: &'a Command,
    used_in: &'a Path,
    disk: &'a dyn Disk,
    /// How many commands further down the pipe were passed to get here.
    filters: usize,
}

impl Lister<'_> {
    fn searches(self) -> Option<Vec<Search>> {
        match self.command.program() {
            "find" => self.find(),
            "fd" | "fdfind" => self.fd(),
            "git" => self.git(),
            "ls" => self.ls(),
            "grep" | "egrep" | "rg" => self.grep(),
            "sort" | "uniq" | "head" | "tail" | "awk" | "cut" | "tr" | "shuf" => self.upstream(),
            _ => None,
        }
    }

    fn find(self) -> Option<Vec<Search>> {
        let words = self.command.args().iter().map(String::as_str);
        let words: Vec<&str> = words.skip_while(|word| listed("-H -L -P -E -x -s", word)).collect();
        let root_count = words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
        let (roots, tests) = words.split_at(root_count);
        let find::Expression { test, depths } = find::parse(tests)?;
        let searches = self.below(if roots.is_empty() { &["."] } else { roots })?.into_iter();
        Some(searches.map(|search| Search { test: test.clone(), depths, ..search }).collect())
    }

    fn fd(self) -> Option<Vec<Search>> {
        let own =
            self.command.args().split(|word| listed("-x -X --exec --exec-batch", word)).next()?;
        let args = Args::parse(own, "e t d E extension type max-depth exclude");
        let name = if args.has("g glob") {
            Test::Name(args.operand(0).into())
        } else {
            Test::from_regex(args.operand(0), Test::Name)
        };
        let mut tests = vec![name, Test::Git(|kind| kind == Kind::History).negated()];
        let endings: Vec<Test> =
            args.values("e extension").map(|ending| Test::Name(format!("*.{ending}"))).collect();
        if !endings.is_empty() {
            tests.push(Test::Any(endings));
        }
        if !args.has("I u no-ignore") {
            tests.push(Test::Git(|kind| kind == Kind::Ignored).negated());
        }
        let searches = self.below(args.operands_from(1))?.into_iter();
        let searches = searches.map(|search| search.without(args.values("E exclude")));
        Some(narrowed(searches.collect(), &Test::All(tests)))
    }

    fn git(self) -> Option<Vec<Search>> {
        let args = Args::parse(self.command.args(), "");
        let test: fn(Kind) -> bool = match args.operand(0) {
            "ls-files" if args.has("i ignored") => |kind| kind == Kind::Ignored,
            "ls-files" if args.has("o others") && args.has("exclude-standard") => {
                Kind::is_untracked
            }
            "ls-files" if args.has("o others") => Kind::is_untracked_or_ignored,
            "ls-files" if args.has("d deleted") => |_| false,
            "diff" if args.value("diff-filter") == Some("D") => |_| false,
            "ls-files" | "diff" => Kind::is_tracked,
            "status" => Kind::is_unignored,
            _ => return None,
        };
        let paths = match args.dashes {
            Some(dashes) => args.operands_from(dashes),
            None if args.operand(0) == "diff" => &[],
            None => args.operands_from(1),
        };
        let at_or_below = |path: &&str| {
            let path = path.trim_end_matches('/');
            [Test::Path(path.into()), Test::Path(format!("{path}/*"))]
        };
        let within = if paths.is_empty() || paths.contains(&".") {
            Test::Maybe
        } else {
            Test::Any(paths.iter().flat_map(at_or_below).collect())
        };
        Some(narrowed(self.below(&[])?, &Test::All(vec![Test::Git(test), within])))
    }

    fn ls(self) -> Option<Vec<Search>> {
        let args = Args::parse(self.command.args(), "");
        let entries = |search: Search| {
            if args.has("d") || !self.disk.is_folder(&search.root) {
                return Search { depths: (0, 0), ..search };
            }
            let all = Search { depths: (1, 1), printed_root: String::new(), ..search };
            if args.has("a A") { all } else { all.only(Test::Name(".*".into()).negated()) }
        };
        Some(self.below(&args.operands)?.into_iter().map(entries).collect())
    }

    fn grep(self) -> Option<Vec<Search>> {
        let args =
            Args::parse(self.command.args(), "e regexp include exclude exclude-dir g glob t type");
        let mut patterns: Vec<&str> = args.values("e regexp").collect();
        let mut paths = args.operands_from(0);
        if patterns.is_empty() {
            patterns.extend(paths.split_off_first());
        }
        if args.has("l L files files-with-matches files-without-match") {
            let included =
                args.value("include g glob").map_or(Test::Maybe, |name| Test::Name(name.into()));
            let test = Test::All(vec![Test::IsFolder.negated(), included]);
            return Some(narrowed(self.below(paths)?, &test));
        }
        // `git status` prints more than the path.
        let is_for_status = |pattern: &&str| {
            pattern.contains(' ') || pattern.starts_with("^?") || pattern.starts_with("^.M")
        };
        let test = if args.has("i o w x") || patterns.iter().any(is_for_status) {
            Test::Maybe
        } else {
            Test::from_regex(&patterns.join("|"), Test::Path)
        };
        let test = if args.has("v invert-match") { test.negated() } else { test };
        Some(narrowed(self.upstream()?, &test))
    }

    /// What the command before this one in the pipe lists.
    fn upstream(self) -> Option<Vec<Search>> {
        let input =
            self.command.input.as_deref().filter(|input| input.trim().chars().count() == 1)?;
        match self.script.origins(input)[..] {
            [Origin::Output(id)] if self.filters < MAX_FILTERS => {
                let command = &self.script.commands[*id];
                Self { command, filters: self.filters + 1, ..self }.searches()
            }
            _ => None,
        }
    }

    /// A search of everything below each of `words`, or below the command's folder if there is
    /// none.
    fn below(self, words: &[&str]) -> Option<Vec<Search>> {
        if words.is_empty() {
            return Some(vec![Search { printed_root: String::new(), ..self.below_one(".")? }]);
        }
        words.iter().map(|word| self.below_one(word)).collect()
    }

    fn below_one(self, word: &str) -> Option<Search> {
        // Where a failed `cd` leaves the user of the names, it leaves their lister too.
        let stayed = self.command.cwd_if_cd_fails.as_ref().filter(|cwd| *cwd == self.used_in);
        let root = shell::join(stayed.unwrap_or(&self.command.cwd), word);
        if !is_known(&root.to_string_lossy()) {
            return None;
        }
        let follows = self.command.program() != "find"
            || self.command.args().first().is_some_and(|flag| listed("-H -L", flag));
        let search = Search::below(self.disk.resolve(&root, follows));
        Some(Search { printed_root: word.to_owned(), ..search })
    }
}

fn narrowed(searches: Vec<Search>, test: &Test) -> Vec<Search> {
    searches.into_iter().map(|search| search.only(test.clone())).collect()
}
