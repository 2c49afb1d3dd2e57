//! The files whose names a command prints, for `find ... | xargs rm` and its kin.

use std::path::Path;

use shell::{Args, Command, Origin, Script, is_known};
use text::listed;

use crate::kind::Kind;
use crate::places::resolve;
use crate::search::{Search, Test};

/// Longer `find` expressions are not worked out.
const MAX_TESTS: usize = 500;
const FIND_FLAGS: &str =
    "-depth -d -xdev -mount -follow -daystart -noleaf -true -ignore_readdir_race -quit";
const FIND_QUESTIONS: &str = "-readable -writable -executable -nouser -nogroup";

/// `None` if that cannot be worked out.
pub fn listed_by(script: &Script, command: &Command, depth: usize) -> Option<Vec<Search>> {
    let follows = command.program() != "find"
        || command.args().first().is_some_and(|flag| listed("-H -L", flag));
    let start = |word: &str| {
        let root = Some(shell::join(&command.cwd, word))
            .filter(|root| is_known(&root.to_string_lossy()))?;
        Some(Search { printed_root: word.to_owned(), ..Search::below(resolve(&root, follows)) })
    };
    let starts = |words: &[&str]| match words {
        [] => Some(vec![Search { printed_root: String::new(), ..start(".")? }]),
        _ => words.iter().map(|word| start(word)).collect::<Option<Vec<_>>>(),
    };
    let narrowed = |searches: Vec<Search>, test: Test| {
        searches.into_iter().map(|search| search.only(test.clone())).collect()
    };
    let upstream = || match script
        .origins(command.input.as_deref().filter(|input| input.trim().chars().count() == 1)?)[..]
    {
        [Origin::Output(id)] if depth < 16 => listed_by(script, &script.commands[*id], depth + 1),
        _ => None,
    };
    match command.program() {
        "find" => {
            let words: Vec<&str> = command
                .args()
                .iter()
                .map(String::as_str)
                .skip_while(|word| listed("-H -L -P -E -x -s", word))
                .collect();
            let (roots, tests) = words.split_at(
                words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count(),
            );
            let mut find = Find {
                words: Some(tests).filter(|tests| tests.len() < MAX_TESTS)?,
                depths: (0, usize::MAX),
                acts: false,
            };
            let test = find.any();
            let test = if find.acts { test } else { Test::All(vec![test, Test::Act]) };
            let searches = starts(if roots.is_empty() { &["."] } else { roots })?.into_iter();
            Some(
                searches
                    .map(|search| Search { test: test.clone(), depths: find.depths, ..search })
                    .collect(),
            )
        }
        "fd" | "fdfind" => {
            let own =
                command.args().split(|word| listed("-x -X --exec --exec-batch", word)).next()?;
            let args = Args::parse(own, "e t d E extension type max-depth exclude");
            let endings: Vec<Test> = args
                .values("e extension")
                .map(|ending| Test::Name(format!("*.{ending}")))
                .collect();
            let name = if args.has("g glob") {
                Test::Name(args.operand(0).into())
            } else {
                Test::from_regex(args.operand(0), Test::Name)
            };
            let mut tests = vec![name, Test::Git(|kind| kind == Kind::History).negated()];
            tests.extend((!endings.is_empty()).then_some(Test::Any(endings)));
            tests.extend(
                (!args.has("I u no-ignore"))
                    .then_some(Test::Git(|kind| kind == Kind::Ignored).negated()),
            );
            let searches = starts(args.operands_from(1))?
                .into_iter()
                .map(|search| search.without(args.values("E exclude")));
            Some(narrowed(searches.collect(), Test::All(tests)))
        }
        "git" => {
            let args = Args::parse(command.args(), "");
            let test: fn(Kind) -> bool = match args.operand(0) {
                "ls-files" if args.has("i ignored") => |kind| kind == Kind::Ignored,
                "ls-files" if args.has("o others") && args.has("exclude-standard") => {
                    Kind::is_untracked
                }
                "ls-files" if args.has("o others") => {
                    |kind| kind.is_untracked() || kind == Kind::Ignored
                }
                "ls-files" if args.has("d deleted") => |_| false,
                "diff" if args.value("diff-filter") == Some("D") => |_| false,
                "ls-files" | "diff" => Kind::is_tracked,
                "status" => |kind| kind.is_tracked() || kind.is_untracked(),
                _ => return None,
            };
            let paths = args.operands_from(args.dashes.unwrap_or(if args.operand(0) == "diff" {
                usize::MAX
            } else {
                1
            }));
            let below = |path: &&str| {
                [
                    Test::Path(path.trim_end_matches('/').into()),
                    Test::Path(format!("{}/*", path.trim_end_matches('/'))),
                ]
            };
            let within = if paths.is_empty() || paths.contains(&".") {
                Test::Maybe
            } else {
                Test::Any(paths.iter().flat_map(below).collect())
            };
            Some(narrowed(starts(&[])?, Test::All(vec![Test::Git(test), within])))
        }
        "ls" => {
            let args = Args::parse(command.args(), "");
            let entries = |search: Search| match search.root.is_dir() && !args.has("d") {
                true if args.has("a A") => {
                    Search { depths: (1, 1), printed_root: String::new(), ..search }
                }
                true => Search { depths: (1, 1), printed_root: String::new(), ..search }
                    .only(Test::Name(".*".into()).negated()),
                false => Search { depths: (0, 0), ..search },
            };
            Some(starts(&args.operands)?.into_iter().map(entries).collect())
        }
        "grep" | "egrep" | "rg" => {
            let args =
                Args::parse(command.args(), "e regexp include exclude exclude-dir g glob t type");
            let mut patterns: Vec<&str> = args.values("e regexp").collect();
            let paths = args.operands_from(usize::from(patterns.is_empty()));
            if args.has("l L files files-with-matches files-without-match") {
                let included = args
                    .value("include g glob")
                    .map_or(Test::Maybe, |name| Test::Name(name.into()));
                return Some(narrowed(
                    starts(paths)?,
                    Test::All(vec![Test::IsFolder.negated(), included]),
                ));
            }
            patterns.extend(args.operands.first().filter(|_| patterns.is_empty()));
            // `git status` prints more than the path.
            let sees_paths = !args.has("i o w x")
                && !patterns.iter().any(|pattern| {
                    pattern.contains(' ') || pattern.starts_with("^?") || pattern.starts_with("^.M")
                });
            let test = if sees_paths {
                Test::from_regex(&patterns.join("|"), Test::Path)
            } else {
                Test::Maybe
            };
            Some(narrowed(
                upstream()?,
                if args.has("v invert-match") { test.negated() } else { test },
            ))
        }
        "sort" | "uniq" | "head" | "tail" | "awk" | "cut" | "tr" | "shuf" => upstream(),
        _ => None,
    }
}

/// A glob that `shell` left unexpanded, from the folder in front of its first wildcard.
pub fn matching(pattern: &str) -> Search {
    let fixed = &pattern[..pattern.find(['*', '?', '[']).unwrap_or(pattern.len())];
    let folder = &fixed[..fixed.rfind('/').map_or(0, |end| end + 1)];
    let rest = pattern[folder.len()..].trim_end_matches('/');
    let search = Search {
        printed_root: String::new(),
        depths: (1, usize::MAX),
        ..Search::below(resolve(Path::new(&folder.replace('\\', "")), true))
    };
    search.only(Test::Path(rest.replace("**/", "*")))
}

struct Find<'a> {
    words: &'a [&'a str],
    depths: (usize, usize),
    acts: bool,
}

impl Find<'_> {
    fn any(&mut self) -> Test {
        let mut branches = vec![Vec::new()];
        while let Some(word) = self.words.split_off_first().filter(|word| **word != ")") {
            match *word {
                "-o" | "-or" | "," => branches.push(Vec::new()),
                "-a" | "-and" => {}
                _ => branches.last_mut().expect("never empty").push(self.one(word)),
            }
        }
        Test::Any(branches.into_iter().map(Test::All).collect())
    }

    fn one(&mut self, word: &str) -> Test {
        let (always, never) = (Test::All(Vec::new()), Test::Any(Vec::new()));
        match word {
            "(" => return self.any(),
            "!" | "-not" => {
                return self
                    .words
                    .split_off_first()
                    .map_or(Test::Maybe, |word| self.one(word).negated());
            }
            "-prune" => return Test::Prune,
            "-empty" | "-false" => return never,
            "-delete" | "-print" | "-print0" | "-ls" | "-printf" | "-exec" | "-execdir" | "-ok"
            | "-okdir" => {
                let operands = match word {
                    "-printf" => 1,
                    _ if word.starts_with("-exec") || word.starts_with("-ok") => {
                        self.words.iter().take_while(|word| !listed("; +", word)).count() + 1
                    }
                    _ => 0,
                };
                (self.words, self.acts) = (self.words.get(operands..).unwrap_or_default(), true);
                return Test::Act;
            }
            _ if listed(FIND_FLAGS, word) => return always,
            _ if listed(FIND_QUESTIONS, word) => return Test::Maybe,
            _ => {}
        }
        let Some(&value) = self.words.split_off_first().filter(|value| is_known(value)) else {
            return Test::Maybe;
        };
        match (word, value) {
            ("-name", _) => Test::Name(value.into()),
            ("-iname", _) => Test::NameInAnyCase(value.into()),
            ("-path" | "-wholename" | "-ipath", _) => Test::Path(value.into()),
            ("-regex", _) => Test::from_regex(&format!("^{value}$"), Test::Path),
            ("-type", "d") => Test::IsFolder,
            ("-type", "f") => Test::IsFolder.negated(),
            ("-type" | "-xtype", "l" | "s" | "p") | ("-size", "0" | "0c") => never,
            ("-mindepth" | "-maxdepth", _) if let Ok(depth) = value.parse() => {
                *(if word == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 }) =
                    depth;
                always
            }
            _ => Test::Maybe,
        }
    }
}
