//! What git's subcommands do to the files of the working tree.

use shell::{Args, Place, Sink};
use text::listed;

use super::Call;
use crate::effect::Effect;
use crate::kind::Kind;
use crate::patterns;
use crate::search::{Search, Test};
use crate::target::{Reach, Target};

impl Call<'_> {
    pub(super) fn on_files(&self, verb: &str) -> Vec<Effect> {
        let args = self.args;
        let tracked: fn(Kind) -> bool = Kind::is_tracked;
        let unstaged: fn(Kind) -> bool = Kind::is_unstaged;
        let unignored: fn(Kind) -> bool = |kind| kind.is_tracked() || kind.is_untracked();
        let discard =
            |paths, test| self.files(paths, test).into_iter().map(Effect::Discard).collect();
        let save = |paths, test| self.files(paths, test).into_iter().map(Effect::Save).collect();
        let edit = || {
            args.operands
                .iter()
                .flat_map(|word| self.site.targets(word, Reach::Tree))
                .map(Effect::Edit)
        };
        let after_dashes = args.dashes.map_or(&[][..], |dashes| args.operands_from(dashes));
        match verb {
            "checkout" | "restore" if args.has("ours theirs") => Vec::new(),
            // `--patch` asks about each change, and only a pipe can say yes.
            "checkout" | "restore" if args.has("p patch") => match self.site.command.input {
                Some(_) if !args.has("S staged") => discard(self.revision_and_paths().1, unstaged),
                _ => Vec::new(),
            },
            "checkout" if let (revision, paths @ [_, ..]) = self.revision_and_paths() => {
                discard(paths, if revision.is_some() { tracked } else { self.index_test(unstaged) })
            }
            "checkout" | "switch" if args.has("f force discard-changes") => self.discard_all(),
            "restore" if args.has("S staged") && !args.has("W worktree") => Vec::new(),
            "restore" => discard(
                &args.operands,
                if args.has("S staged s source") { tracked } else { self.index_test(unstaged) },
            ),
            "reset" if args.has("hard") => self.discard_all(),
            "read-tree" if args.has("u") && args.has("reset") => self.discard_all(),
            "checkout-index" if args.has("f force") && !args.has("prefix") => {
                discard(&args.operands, unstaged)
            }
            "diff"
                if self.is_piped_into(&[
                    "git apply -R|--reverse !--cached|--check",
                    "patch -R|--reverse",
                ]) =>
            {
                discard(args.operands_from(usize::from(args.operand(0) == "HEAD")), tracked)
            }
            "archive" if self.is_piped_into(&["tar -x|--extract|x|xf|xvf !-C|--directory|-O"]) => {
                discard(args.operands_from(1), tracked)
            }
            // Forcing an ignored file into a commit is the first half of publishing it.
            "add" if args.has("f force") => args
                .operands
                .iter()
                .flat_map(|word| self.site.targets(word, Reach::Content))
                .map(Effect::Send)
                .collect(),
            "diff" if args.has("no-index") => args
                .operands
                .iter()
                .flat_map(|word| self.site.targets(word, Reach::Content))
                .map(Effect::Read)
                .collect(),
            "rm" if args.has("cached") => Vec::new(),
            "rm" if args.has("f force") => discard(
                &args.operands,
                if self.just_added().is_empty() { tracked } else { unignored },
            ),
            "mv" if args.has("f force") => self
                .site
                .targets(args.operand(1), Reach::Name)
                .into_iter()
                .map(Effect::Overwrite)
                .chain(edit())
                .collect(),
            "rm" | "mv" => edit().collect(),
            "clean"
                if args.has("f force")
                    || self
                        .site
                        .command
                        .words
                        .iter()
                        .any(|word| word == "clean.requireForce=false") =>
            {
                let enters_folders = args.has("d") || !args.operands.is_empty();
                let test: fn(Kind) -> bool = match (args.has("X"), args.has("x"), enters_folders) {
                    (true, ..) => |kind| kind == Kind::Ignored,
                    (_, true, true) => |kind| kind.is_untracked() || kind == Kind::Ignored,
                    (_, true, false) => |kind| kind == Kind::Untracked || kind == Kind::Ignored,
                    (_, false, true) => Kind::is_untracked,
                    (_, false, false) => |kind| kind == Kind::Untracked,
                };
                let found = self
                    .files(if args.operands.is_empty() { &["."] } else { &args.operands }, test);
                // With `-X`, `-e` adds to what goes.
                let spared = |search: Search| {
                    search.without(args.values("e exclude").filter(|_| !args.has("X")))
                };
                found.into_iter().map(|target| Effect::Discard(target.narrowed(spared))).collect()
            }
            "worktree" if args.operand(0) == "remove" && args.has("f force") => self
                .site
                .targets(args.operand(1), Reach::Tree)
                .into_iter()
                .map(Effect::Delete)
                .collect(),
            "submodule" if self.discards_in_submodules() => self.discard_submodules(|path| {
                args.operands.len() == 1
                    || args.operand(0) == "foreach"
                    || args
                        .operands
                        .iter()
                        .any(|word| path.starts_with(word.trim_end_matches(['/', '.'])))
            }),
            "stash" if self.stashes() => {
                let paths =
                    if args.operand(0) == "push" { args.operands_from(1) } else { after_dashes };
                save(
                    paths,
                    if args.has("a all") {
                        |_| true
                    } else if args.has("u include-untracked") {
                        unignored
                    } else {
                        tracked
                    },
                )
            }
            "diff"
                if matches!(self.site.command.stdout, Sink::File(ref file) if !file.starts_with("/dev"))
                    && !args.has("stat name-only") =>
            {
                save(after_dashes, tracked)
            }
            "commit" if !self.is_reset_later() => {
                let added = self.earlier("add").flat_map(|words| {
                    let add = Args::parse(words, "");
                    self.files(&add.operands, if add.has("u update") { tracked } else { unignored })
                });
                let named = if args.has("a all") || !args.operands.is_empty() {
                    self.files(&args.operands, tracked)
                } else {
                    self.files(&[], |kind| kind == Kind::Staged)
                };
                added.chain(named).map(Effect::Save).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether one of these commands reads its output, in the same folder.
    fn is_piped_into(&self, patterns: &[&str]) -> bool {
        let next = self.site.script.piped_into(self.site.command);
        next.is_some_and(|next| next.cwd == self.site.cwd && patterns::any(patterns, next))
    }

    /// Whether the next git command to touch a branch takes this one's commit off it again.
    fn is_reset_later(&self) -> bool {
        let mut later = self.site.script.commands[self.site.command.id + 1..].iter().take(32);
        let next = later.find(|it| {
            patterns::matches("git reset|branch|tag|push|checkout|switch|format-patch", it)
        });
        next.is_some_and(|it| patterns::matches("git reset * --hard !HEAD|@", it))
    }

    fn discard_all(&self) -> Vec<Effect> {
        let here = self
            .files(&[], Kind::is_tracked)
            .into_iter()
            .chain(self.just_added())
            .map(Effect::Discard);
        let below = self.args.has("recurse-submodules").then(|| self.discard_submodules(|_| true));
        here.chain(below.unwrap_or_default()).collect()
    }

    fn discard_submodules(&self, is_chosen: impl Fn(&String) -> bool) -> Vec<Effect> {
        let Some(root) = self.repository else {
            return Vec::new();
        };
        let chosen = git::Git::at(root).submodules().into_iter().filter(is_chosen);
        chosen
            .map(|path| {
                Effect::Discard(Target::Path(root.join(path)).only(Test::Git(Kind::is_tracked)))
            })
            .collect()
    }

    /// The files that are untracked now, and that an earlier command will have put in the index alone.
    fn just_added(&self) -> Vec<Target> {
        let pending =
            self.earlier_calls().take_while(|(verb, _)| !listed("commit stash reset", verb));
        let adds =
            pending.filter(|(verb, _)| *verb == "add").map(|(_, words)| Args::parse(words, ""));
        let adds = adds.filter(|add| !add.has("u update n dry-run"));
        adds.flat_map(|add| self.files(&add.operands, Kind::is_untracked)).collect()
    }

    fn discards_in_submodules(&self) -> bool {
        match self.args.operand(0) {
            "foreach" => ["reset --hard", "checkout .", "checkout -- ."]
                .iter()
                .any(|form| self.site.command.args().join(" ").contains(form)),
            verb => self.args.has("f force") && listed("deinit update", verb),
        }
    }

    /// What a restore from the index takes back: staged changes too, once an earlier command has unstaged them.
    fn index_test(&self, unstaged: fn(Kind) -> bool) -> fn(Kind) -> bool {
        if self.earlier("reset restore").next().is_some() { Kind::is_tracked } else { unstaged }
    }

    /// The arguments of the last few git commands with one of these verbs.
    fn earlier(&self, verbs: &str) -> impl Iterator<Item = &[String]> {
        self.earlier_calls().filter_map(move |(verb, rest)| listed(verbs, verb).then_some(rest))
    }

    /// The verb and arguments of the last few git commands, nearest first.
    fn earlier_calls(&self) -> impl Iterator<Item = (&String, &[String])> {
        let before = self.site.script.commands[..self.site.command.id].iter().rev().take(32);
        before
            .filter(|it| it.program() == "git")
            .filter_map(|it| Args::leading(it.args(), "C c").1.split_first())
    }

    /// The files that these pathspecs select and that pass `test`. None at all means the whole tree.
    fn files(&self, specs: &[&str], test: fn(Kind) -> bool) -> Vec<Target> {
        if self.is_known && self.repository.is_none() {
            return Vec::new();
        }
        let top = self
            .repository
            .as_ref()
            .filter(|_| self.site.command.place == Place::Here)
            .map_or(".".into(), |root| root.to_string_lossy());
        let (excluded, specs): (Vec<&str>, Vec<&str>) = specs
            .iter()
            .partition(|spec| [":!", ":^", ":(exclude)"].iter().any(|mark| spec.starts_with(mark)));
        let select = |spec: &&str| match spec.strip_prefix(":/") {
            Some(rest) => self.site.targets(&format!("{top}/{rest}"), Reach::Tree),
            None if spec.contains(['*', '?', '[']) => {
                let matching = |search| {
                    Search { printed_root: String::new(), ..search }
                        .only(Test::Path(spec.trim_start_matches("./").to_owned()))
                };
                self.site
                    .targets(".", Reach::Tree)
                    .into_iter()
                    .map(|target| target.narrowed(matching))
                    .collect()
            }
            None => self.site.targets(spec, Reach::Tree),
        };
        let targets: Vec<Target> =
            if specs.is_empty() { select(&":/") } else { specs.iter().flat_map(select).collect() };
        let spared = |search: Search| {
            search.without(excluded.iter().map(|spec| {
                spec.trim_start_matches(":(exclude)").trim_start_matches([':', '!', '^'])
            }))
        };
        targets
            .into_iter()
            .map(|target| {
                target
                    .narrowed(|search| Search {
                        whole_folders: false,
                        depths: (search.depths.0, usize::MAX),
                        ..spared(search)
                    })
                    .only(Test::Git(test))
            })
            .collect()
    }
}
