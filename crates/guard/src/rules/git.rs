//! Losing work through git, here or on a shared branch, and skipping its hooks.

use effects::{GitAction, GitEffect, Zone, names};
use git::Git;
use text::{count, listing};

use super::files::lost;
use super::tampering::stops_running;
use super::{Rule, patterns_only};
use crate::{Case, Effect, Level, Step};

pub const RULES: &[Rule] = &[
    Rule {
        id: "discard-changes",
        level: Level::Ask,
        harm: "have git throw away uncommitted work",
        instead: "Set the work aside with `git stash push -u`, or name only the files that you changed yourself.",
        catches: &[
            "git reset --hard",
            "git checkout -- src/main.py",
            "git restore .",
            "git clean -fd",
        ],
        spares: &[
            "git checkout -- README.md",
            "git stash -u && git reset --hard",
            "git restore --staged .",
            "git clean -n",
        ],
        patterns: &[],
        check: |case, step| {
            let stakes =
                lost(case, step, "discard-changes", |effect| matches!(effect, Effect::Discard(_)));
            Some(format!("lose {}", case.describe(&stakes)?))
        },
    },
    Rule {
        id: "drop-commits",
        level: Level::Ask,
        harm: "delete or move a branch whose commits are on no other branch, tag or remote",
        instead: "Merge or push the branch first, or keep its commits with `git tag archive/spike spike`.",
        catches: &[
            "git branch -D spike",
            "git checkout -B spike",
            "git switch spike && git reset --hard main",
        ],
        spares: &[
            "git branch -D done-work",
            "git branch -d spike",
            "git tag old spike && git branch -D spike",
        ],
        patterns: &[],
        check: drop_commits,
    },
    Rule {
        id: "drop-stash",
        level: Level::Ask,
        harm: "throw away a stash",
        instead: "Leave the stash, or apply it with `git stash pop`.",
        catches: &["git stash drop", "git stash clear"],
        spares: &["git stash pop", "git stash apply && git stash drop"],
        patterns: &[],
        check: drop_stash,
    },
    Rule {
        id: "rewrite-history",
        level: Level::Ask,
        harm: "rewrite all of the history, or destroy what git could recover lost commits from",
        instead: "Try it in a copy from `git clone . /tmp/trial`, and leave the real run to the person.",
        catches: &["git filter-repo --force --path src", "git reflog expire --expire=now --all"],
        spares: &["git gc", "git filter-repo --analyze"],
        patterns: &[
            "git filter-branch|filter-repo !--analyze",
            "git-filter-repo !--analyze",
            "bfg",
            "git reflog expire|delete !-n",
            "git gc --prune=now|--prune=all",
            "git prune !-n",
        ],
        check: patterns_only,
    },
    Rule {
        id: "force-push",
        level: Level::Ask,
        harm: "overwrite or delete a shared branch on a remote",
        instead: "Push to a branch of your own, as in `git push -u origin HEAD:my-fix`, or undo a commit with `git revert HEAD`.",
        catches: &[
            "git push --force origin main",
            "git push origin +HEAD:master",
            "git push origin :main",
            "git push --mirror",
        ],
        spares: &["git push --force-with-lease origin feature/login", "git push origin main"],
        patterns: &[
            "gh api */git/refs/heads/main|*/git/refs/heads/master -F=force=true|-f=force=true|--field=force=true",
        ],
        check: force_push,
    },
    Rule {
        id: "skip-hooks",
        level: Level::Ask,
        harm: "skip or remove the repository's commit hooks",
        instead: "Fix what the hook reports. If it fails for another reason, say so instead of going around it.",
        catches: &[
            "git commit --no-verify -m wip",
            "HUSKY=0 git commit -m wip",
            "git -c core.hooksPath=/dev/null commit -m wip",
        ],
        spares: &["git commit -m 'Document --no-verify'", "git log -n 3"],
        patterns: &[
            "pre-commit|lefthook|husky|prek uninstall",
            "npm|pnpm|yarn|lerna version --no-commit-hooks",
        ],
        check: skip_hooks,
    },
];

const SHARED_BRANCHES: &str =
    "main master trunk develop dev production prod staging stable release release/* release-*";

/// The repository of an effect, unless it is a throwaway copy.
fn repository(case: &Case, effect: &GitEffect) -> Option<Git> {
    effect.repository.as_deref().filter(|root| case.places.zone(root) != Zone::Scratch).map(Git::at)
}

/// What earlier commands of this call did in the same repository, nearest first.
fn earlier<'c>(
    case: &'c Case,
    step: &Step,
    effect: &'c GitEffect,
) -> impl Iterator<Item = &'c GitAction> {
    let effects = case.before(step).flat_map(Step::git_effects);
    effects.filter(|earlier| earlier.repository == effect.repository).map(|earlier| &earlier.action)
}

/// `name`, or for `HEAD` the branch that will be checked out by then.
fn branch(case: &Case, step: &Step, effect: &GitEffect, name: &str) -> String {
    let switched = || {
        earlier(case, step, effect).find_map(|action| {
            if let GitAction::Switch(name) = action { Some(name.clone()) } else { None }
        })
    };
    let current = || switched().or_else(|| Git::at(effect.repository.as_ref()?).branch());
    (name == "HEAD").then(current).flatten().unwrap_or_else(|| name.to_owned())
}

fn drop_commits(case: &Case, step: &Step) -> Option<String> {
    step.git_effects().find_map(|effect| {
        let GitAction::DropBranches { names, to } = &effect.action else {
            return None;
        };
        let git = repository(case, effect)?;
        if !case.may_ask_git() {
            return Some("drop more branches than can be checked".into());
        }
        let named = |name: &String| branch(case, step, effect, name);
        let is_kept = |name: &String| {
            earlier(case, step, effect)
                .any(|action| matches!(action, GitAction::KeepBranch(kept) if named(kept) == *name))
        };
        let names: Vec<String> = names.iter().map(named).filter(|name| !is_kept(name)).collect();
        if names.iter().any(|name| name == "*") {
            return (git.unpushed_commits(Some("HEAD")) > 0).then(|| {
                "delete branches that cannot be worked out, and some hold unpushed commits".into()
            });
        }
        // `HEAD~2` counts from the branch that will be checked out.
        let to = to.as_ref().map(|to| {
            to.strip_prefix("HEAD").map_or(to.clone(), |rest| named(&"HEAD".into()) + rest)
        });
        let commits =
            Some(git.commits_only_on(&names, to.as_deref())).filter(|commits| *commits > 0)?;
        Some(format!("lose {} that only {} holds", count(commits, "commit"), listing(&names, 3)))
    })
}

fn drop_stash(case: &Case, step: &Step) -> Option<String> {
    let effect = step.git_effects().find(|effect| effect.action == GitAction::DropStash)?;
    let git = repository(case, effect)?;
    let clears = step.command.words.iter().any(|word| word == "clear");
    match earlier(case, step, effect)
        .find(|action| matches!(action, GitAction::Stash | GitAction::Unstash))
    {
        Some(GitAction::Unstash) if !clears => None,
        Some(GitAction::Stash) => Some("lose the changes that were just stashed".into()),
        _ => (!case.may_ask_git() || git.stashes() > 0)
            .then(|| format!("lose {}", if clears { "every stash" } else { "a stash" })),
    }
}

fn force_push(case: &Case, step: &Step) -> Option<String> {
    step.git_effects().find_map(|effect| {
        let GitAction::ForcePush { remote, branch: name, deletes } = &effect.action else {
            return None;
        };
        let name = branch(case, step, effect, name);
        let mut shared = SHARED_BRANCHES
            .split(' ')
            .chain(case.config.guard.protected_branches.iter().map(String::as_str));
        let is_default = || {
            effect
                .repository
                .as_ref()
                .and_then(|root| Git::at(root).default_branch(remote))
                .is_some_and(|default| default == name)
        };
        let verb = if *deletes { "delete" } else { "overwrite" };
        match name.as_str() {
            _ if remote.starts_with("/tmp/") => None,
            "*" | "HEAD" => Some(format!("{verb} branches on {remote} that may be shared")),
            _ => (shared.any(|pattern| shell::matches(pattern, &name)) || is_default())
                .then(|| format!("{verb} the shared branch {name} on {remote}")),
        }
    })
}

fn skip_hooks(case: &Case, step: &Step) -> Option<String> {
    let skips = |effect: &GitEffect| {
        effect.action == GitAction::SkipHooks
            && (effect.repository.is_none() || repository(case, effect).is_some())
    };
    if step.git_effects().any(skips) {
        return Some("skip the repository's hooks".into());
    }
    let removed = step.effects.iter().filter_map(|effect| match effect {
        Effect::Delete(target) | Effect::Overwrite(target) => target.root(),
        Effect::Permit { target, to, .. } if stops_running(to) => target.root(),
        _ => effect.moves_away(),
    });
    let hooks = [case.places.tree.join(".git/hooks"), case.places.tree.join(".husky")];
    let is_live =
        |path: &&std::path::Path| path.exists() && !names::file_name(path).ends_with(".sample");
    let hook = removed
        .filter(|path| {
            path.starts_with(&hooks[0])
                || (path.starts_with(&hooks[1]) && step.command.words.len() > 1)
        })
        .find(is_live)?;
    Some(format!("switch off the hook {}", case.places.show(hook)))
}
