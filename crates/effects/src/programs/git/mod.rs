//! The effects of git's subcommands.

mod actions;
mod call;
mod worktree;

use shell::{Args, Command};
use text::listed;

use self::call::Call;
use crate::effect::{Effect, GitAction, GitEffect};
use crate::site::Site;

/// (subcommands, their options that take a value)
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
const RUN_HOOKS: &str = "commit push merge rebase am pull cherry-pick revert";

pub fn effects(site: Site) -> Vec<Effect> {
    let (global, rest) = Args::leading(site.command.args(), "C c git-dir work-tree namespace");
    let Some((verb, rest)) =
        rest.split_first().filter(|(verb, _)| !listed("status log show", verb))
    else {
        return Vec::new();
    };
    let valued = VALUED.iter().find(|(verbs, _)| listed(verbs, verb));
    let args = Args::parse(rest, valued.map_or("", |(_, valued)| valued));
    if args.has("dry-run") || (args.has("n") && listed("clean rm push add", verb)) {
        return Vec::new();
    }
    let cwd = global
        .values("C work-tree")
        .fold(site.cwd.to_owned(), |cwd, folder| shell::join(&cwd, folder));
    let call = Call::new(Site { cwd: &cwd, ..site }, &args);
    let mut actions = actions::of(&call, verb);
    let skips_hooks = args.has("no-verify no-verif no-veri")
        || (verb == "commit" && args.has("n"))
        || has_hooks_off(site.command, &global);
    if skips_hooks && listed(RUN_HOOKS, verb) && !call.is_outside_repository() {
        actions.push(GitAction::SkipHooks);
    }
    let actions = actions
        .into_iter()
        .map(|action| Effect::Git(GitEffect { repository: call.repository.clone(), action }));
    worktree::effects(&call, verb).into_iter().chain(actions).collect()
}

/// Whether a variable or a `-c` setting keeps the hooks from running.
fn has_hooks_off(git: &Command, global: &Args) -> bool {
    let variables = ["GIT_CONFIG_KEY_0", "GIT_CONFIG_PARAMETERS"];
    let mut settings = global.values("c").chain(variables.iter().filter_map(|name| git.var(name)));
    let disables = |setting: String| {
        let (key, value) = setting.split_once('=').unwrap_or((&setting, "true"));
        setting.contains("core.hookspath") || actions::disables_a_hook(key, value)
    };
    settings.any(|setting| disables(setting.to_ascii_lowercase()))
        || HOOK_SWITCHES.iter().any(|(name, on)| git.var(name).is_some_and(|value| value != *on))
}
