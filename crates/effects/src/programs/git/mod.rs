//! The effects of git's subcommands.

mod worktree;

use std::path::PathBuf;

use shell::{Args, Origin};
use text::listed;

use crate::effect::GitAction::{
    self, DropBranches, DropStash, ForcePush, KeepBranch, SkipHooks, Stash, Switch, Unstash,
};
use crate::effect::{Effect, GitEffect};
use crate::target::{Reach, Site};

const VALUED: &[(&str, &str)] = &[
    ("commit", "m F C c t u message file author date fixup squash trailer"),
    ("checkout switch", "b B c C orphan create force-create"),
    ("restore", "s source"),
    ("clean", "e exclude"),
    ("stash tag merge", "m F s X message"),
    ("push", "o push-option repo"),
    ("worktree", "b B"),
];
/// Variables with which hook managers stand down, unless they are set to the value given.
const HOOK_SWITCHES: &[(&str, &str)] = &[
    ("HUSKY", "1"),
    ("LEFTHOOK", "1"),
    ("HUSKY_SKIP_HOOKS", "0"),
    ("SKIP", ""),
    ("LEFTHOOK_EXCLUDE", ""),
    ("OVERCOMMIT_DISABLE", "0"),
    ("SKIP_SIMPLE_GIT_HOOKS", "0"),
];

pub fn effects(site: Site) -> Vec<Effect> {
    let (global, rest) = Args::leading(site.command.args(), "C c git-dir work-tree namespace");
    let Some((verb, rest)) =
        rest.split_first().filter(|(verb, _)| !listed("status log show", verb))
    else {
        return Vec::new();
    };
    let args = Args::parse(
        rest,
        VALUED.iter().find(|(verbs, _)| listed(verbs, verb)).map_or("", |(_, valued)| valued),
    );
    let cwd = global
        .values("C work-tree")
        .fold(site.cwd.to_owned(), |cwd, folder| shell::join(&cwd, folder));
    let real = Site { cwd: &cwd, ..site }.path("./", Reach::Tree);
    // A folder that is not there yet will be a fresh clone.
    let repository =
        real.as_deref().filter(|real| real.is_dir()).and_then(git::root_around).map(PathBuf::from);
    let call = Call {
        site: Site { cwd: &cwd, ..site },
        args: &args,
        repository: &repository,
        is_known: real.is_some(),
    };
    if args.has("dry-run") || (args.has("n") && listed("clean rm push add", verb)) {
        return Vec::new();
    }
    let mut actions = call.actions(verb);
    let switched_off =
        |(name, on): &(&str, &str)| site.command.var(name).is_some_and(|value| value != *on);
    let redirected = global
        .values("c")
        .chain(
            ["GIT_CONFIG_KEY_0", "GIT_CONFIG_PARAMETERS"]
                .into_iter()
                .filter_map(|name| site.command.var(name)),
        )
        .any(|setting| setting.to_ascii_lowercase().contains("core.hookspath"));
    let skips = args.has("no-verify no-verif no-veri")
        || (verb == "commit" && args.has("n"))
        || redirected
        || HOOK_SWITCHES.iter().any(switched_off);
    // A repository that is still to be made has no hooks.
    let has_hooks = repository.is_some() || real.is_none();
    actions.extend(
        (skips && has_hooks && listed("commit push merge rebase am pull cherry-pick revert", verb))
            .then_some(SkipHooks),
    );
    let actions = actions
        .into_iter()
        .map(|action| Effect::Git(GitEffect { repository: repository.clone(), action }));
    call.on_files(verb).into_iter().chain(actions).collect()
}

struct Call<'a> {
    site: Site<'a>,
    args: &'a Args<'a>,
    repository: &'a Option<PathBuf>,
    /// The folder that it runs in is known, and on this machine.
    is_known: bool,
}

impl Call<'_> {
    fn actions(&self, verb: &str) -> Vec<GitAction> {
        let args = self.args;
        let owned = |word: &str| self.site.script.show(word);
        let reset = |name: &str, to: &str| DropBranches {
            names: vec![owned(name)],
            to: Some(owned(if to.is_empty() { "HEAD" } else { to })),
        };
        match (verb, args.operand(0)) {
            ("branch", _) if args.has("r remotes") => Vec::new(),
            ("branch", _) if args.has("D") || (args.has("d delete") && args.has("f force")) => {
                vec![DropBranches {
                    names: args.operands.iter().flat_map(|word| self.branches(word)).collect(),
                    to: None,
                }]
            }
            ("branch", name) if args.has("M C") => {
                vec![reset(
                    args.operands.last().unwrap_or(&name),
                    if args.operands.len() > 1 { name } else { "" },
                )]
            }
            ("branch", name) if args.has("f force") => vec![reset(name, args.operand(1))],
            ("branch" | "tag", name) if !name.is_empty() && !args.has("d delete l list") => {
                vec![KeepBranch(owned(args.operands.get(1).unwrap_or(&"HEAD")))]
            }
            ("merge" | "cherry-pick", _) => {
                args.operands.iter().map(|name| KeepBranch(owned(name))).collect()
            }
            ("checkout" | "switch", start) if let Some(name) = args.value("B C force-create") => {
                vec![reset(name, start), Switch(owned(name))]
            }
            ("checkout" | "switch", _) if let Some(name) = args.value("b c create orphan") => {
                vec![Switch(owned(name))]
            }
            ("checkout" | "switch", _) if let (Some(name), []) = self.revision_and_paths() => {
                vec![Switch(owned(name))]
            }
            // Going back to `ORIG_HEAD` or along the reflog is how a mistake is undone.
            ("reset", to)
                if args.has("hard")
                    && !["", "HEAD", "@", "ORIG_HEAD"].contains(&to)
                    && !to.starts_with("HEAD@{") =>
            {
                vec![reset("HEAD", to)]
            }
            ("worktree", "add") if let Some(name) = args.value("B") => {
                vec![reset(name, args.operand(2))]
            }
            ("update-ref", "refs/stash") if args.has("d") => vec![DropStash],
            ("update-ref", name) if let Some(name) = name.strip_prefix("refs/heads/") => {
                vec![if args.has("d") {
                    DropBranches { names: vec![owned(name)], to: None }
                } else {
                    reset(name, args.operand(1))
                }]
            }
            ("fetch", remote) => {
                let forced = args
                    .operands_from(1)
                    .iter()
                    .filter(|spec| args.has("f force") || spec.starts_with('+'));
                let specs = forced.filter_map(|spec| spec.trim_start_matches('+').split_once(':'));
                let local = specs.filter(|(_, name)| self.is_branch(name));
                local.map(|(from, name)| reset(name, &format!("{remote}/{from}"))).collect()
            }
            ("stash", "drop" | "clear") => vec![DropStash],
            ("stash", "pop" | "apply") => vec![Unstash],
            ("stash", _) if self.stashes() => vec![Stash],
            ("config", _) => {
                let at = args
                    .operands
                    .iter()
                    .position(|word| word.eq_ignore_ascii_case("core.hooksPath"));
                let value = at.and_then(|at| args.operands.get(at + 1));
                Vec::from_iter(
                    (value.is_some_and(|value| {
                        value.is_empty() || value.starts_with("/dev/") || value.starts_with("/tmp/")
                    }) || (at.is_some() && args.has("unset")))
                    .then_some(SkipHooks),
                )
            }
            ("push", remote) => self.push(owned(if remote.is_empty() { "origin" } else { remote })),
            _ => Vec::new(),
        }
    }

    fn push(&self, remote: String) -> Vec<GitAction> {
        let args = self.args;
        let all = args.has("mirror all branches");
        let specs =
            Some(args.operands_from(1)).filter(|specs| !specs.is_empty()).unwrap_or(if all {
                &["*"]
            } else if args.has("tags") {
                &[]
            } else {
                &["HEAD"]
            });
        let push = |spec: &&str| {
            let (from, to) = spec.split_once(':').unwrap_or((spec, spec));
            let deletes = args.has("d delete") || from.is_empty();
            let forces = args.has("f force force-with-lease mirror prune") || spec.starts_with('+');
            let branches = self
                .branches(to.trim_start_matches('+').trim_start_matches("refs/heads/"))
                .into_iter();
            let action = |branch| {
                if deletes || forces {
                    ForcePush { remote: remote.clone(), branch, deletes }
                } else {
                    KeepBranch(from.to_owned())
                }
            };
            branches.map(action).collect::<Vec<_>>()
        };
        specs.iter().flat_map(push).collect()
    }

    fn branches(&self, word: &str) -> Vec<String> {
        let script = self.site.script;
        self.site.values(word).unwrap_or_else(|| {
            let source = script.origins(word).into_iter().find_map(|origin| {
                if let Origin::Output(id) = origin { Some(&script.commands[*id]) } else { None }
            });
            let pipeline = std::iter::successors(source, |command| {
                command.piped_from.map(|id| &script.commands[id])
            });
            match pipeline
                .flat_map(|command| &command.words)
                .find(|word| listed("--merged --show-current --abbrev-ref symbolic-ref", word))
            {
                Some(word) if word == "--merged" => Vec::new(),
                found => vec![if found.is_some() { "HEAD" } else { "*" }.to_owned()],
            }
        })
    }

    fn stashes(&self) -> bool {
        (listed("push save", self.args.operand(0))
            || self.args.dashes.unwrap_or(self.args.operands.len()) == 0)
            && !self.args.has("p patch")
    }

    /// `git checkout`'s operands, of which the first is a path only if such a file is there.
    fn revision_and_paths(&self) -> (Option<&str>, &[&str]) {
        let first = self.args.operand(0);
        let is_listing = |origin: &&Origin| matches!(origin, Origin::Output(id) if !self.site.script.commands[*id].words.iter().any(|word| listed("rev-parse branch describe tag log rev-list merge-base symbolic-ref", word)));
        let is_path = first.contains('*')
            || first.starts_with(':')
            || self.site.script.origins(first).iter().any(is_listing)
            || (!first.is_empty() && self.site.cwd.join(first).exists() && !self.is_branch(first));
        let revisions = self.args.dashes.unwrap_or(usize::from(!is_path));
        (
            self.args.operands.first().copied().filter(|_| revisions > 0),
            self.args.operands_from(revisions),
        )
    }

    fn is_branch(&self, name: &str) -> bool {
        self.repository.as_ref().is_some_and(|root| {
            git::Git::at(root).common_dir().join("refs/heads").join(name).is_file()
        })
    }
}
