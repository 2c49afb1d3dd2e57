//! Losing work through git, here or on a shared branch, and skipping its hooks.

use std::path::Path;

use config::guard::Level;
use effects::{Effect, GitAction, GitEffect, StashChange, Step, Zone, names};
use text::{count, listing};

use super::changes::stops_running;
use crate::case::Case;
use crate::rule::{Rule, never, patterns_only};
use crate::unsaved::describe;

pub const RULES: &[Rule] = &[
    Rule {
        id: "discard-changes",
        level: Level::Ask,
        harm: "have git throw away uncommitted work",
        instead: "Set the work aside with `git stash push -u`, or name only the files that you \
            changed yourself.",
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
        unless: never,
        check: |case, step| {
            let files =
                case.lost("discard-changes", step, |effect| matches!(effect, Effect::Discard(_)));
            Some(format!("lose {}", describe(&files, case.places)?))
        },
    },
    Rule {
        id: "drop-commits",
        level: Level::Ask,
        harm: "delete or move a branch whose commits are on no other branch, tag or remote",
        instead: "Merge or push the branch first, or keep its commits with `git tag archive/spike \
            spike`.",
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
        unless: never,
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
        unless: never,
        check: drop_stash,
    },
    Rule {
        id: "rewrite-history",
        level: Level::Ask,
        harm: "rewrite all of the history, or destroy what git could recover lost commits from",
        instead: "Try it in a copy from `git clone . /tmp/trial`, and leave the real run to the \
            person.",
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
        unless: never,
        check: patterns_only,
    },
    Rule {
        id: "force-push",
        level: Level::Ask,
        harm: "overwrite or delete a shared branch on a remote",
        instead: "Push to a branch of your own, as in `git push -u origin HEAD:my-fix`, or undo a \
            commit with `git revert HEAD`.",
        catches: &[
            "git push --force origin main",
            "git push origin +HEAD:master",
            "git push origin :main",
            "git push --mirror",
        ],
        spares: &["git push --force-with-lease origin feature/login", "git push origin main"],
        patterns: &["gh api */git/refs/heads/main|*/git/refs/heads/master \
                -F=force=true|-f=force=true|--field=force=true"],
        unless: never,
        check: force_push,
    },
    Rule {
        id: "skip-hooks",
        level: Level::Ask,
        harm: "skip or remove the repository's commit hooks",
        instead: "Fix what the hook reports. If it fails for another reason, say so instead of \
            going around it.",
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
        unless: never,
        check: skip_hooks,
    },
];

const SHARED_BRANCHES: &str =
    "main master trunk develop dev production prod staging stable release release/* release-*";

/// The repository of an effect, unless it is a throwaway copy.
fn repository<'e>(case: &Case, effect: &'e GitEffect) -> Option<&'e Path> {
    effect.repository.as_deref().filter(|root| case.places.zone(root) != Zone::Scratch)
}

/// `name`, or for `HEAD` the branch that will be checked out by then.
fn branch(case: &Case, step: &Step, effect: &GitEffect, name: &str) -> String {
    if name != "HEAD" {
        return name.to_owned();
    }
    let switched = case.model.refs.checked_out(effect, step.command).map(str::to_owned);
    let current = switched.or_else(|| case.facts.branch(effect.repository.as_ref()?));
    current.unwrap_or_else(|| name.to_owned())
}

fn drop_commits(case: &Case, step: &Step) -> Option<String> {
    step.git_effects().find_map(|effect| {
        let GitAction::DropBranches { names, to } = &effect.action else { return None };
        let repository = repository(case, effect)?;
        if !case.may_ask_git() {
            return Some("drop more branches than can be checked".into());
        }
        let named = |name: &str| branch(case, step, effect, name);
        let is_kept = |name: &str| case.model.refs.is_kept(name, effect, step.command);
        let mut names: Vec<String> = names.iter().map(|name| named(name)).collect();
        names.retain(|name| !(is_kept(name) || is_kept("HEAD") && named("HEAD") == *name));
        if names.iter().any(|name| name == "*") {
            let harm = "delete branches that cannot be worked out, and some hold unpushed commits";
            return case.facts.has_unpushed_branch(repository).then(|| harm.into());
        }
        // `HEAD~2` counts from the branch that will be checked out.
        let to = to
            .as_ref()
            .map(|to| to.strip_prefix("HEAD").map_or(to.clone(), |rest| named("HEAD") + rest));
        let commits = case.facts.commits_only_on(repository, &names, to.as_deref());
        (commits > 0).then(|| {
            format!("lose {} that only {} holds", count(commits, "commit"), listing(&names, 3))
        })
    })
}

fn drop_stash(case: &Case, step: &Step) -> Option<String> {
    let effect = step.git_effects().find(|effect| effect.action == GitAction::DropStash)?;
    let repository = repository(case, effect)?;
    let clears = step.command.words.iter().any(|word| word == "clear");
    match case.model.refs.last_stash_change(effect, step.command) {
        Some(StashChange::Applied) if !clears => None,
        Some(StashChange::Pushed) => Some("lose the changes that were just stashed".into()),
        _ => (!case.may_ask_git() || case.facts.has_stash(repository))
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
                .and_then(|root| case.facts.default_branch(root, remote))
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
        |path: &&Path| case.disk.exists(path) && !names::file_name(path).ends_with(".sample");
    let hook = removed
        .filter(|path| {
            path.starts_with(&hooks[0])
                || (path.starts_with(&hooks[1]) && step.command.words.len() > 1)
        })
        .find(is_live)?;
    Some(format!("switch off the hook {}", case.places.show(hook)))
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_stash_saves_edits_until_it_is_applied() {
        let project = Example::new();
        project.passes("git stash && git reset --hard");
        project.stops(
            "git stash && git stash pop && git reset --hard",
            "discard-changes",
            "lose uncommitted edits in src/main.py",
        );
    }

    #[test]
    fn head_is_the_branch_that_will_be_checked_out() {
        let project = Example::new();
        project.passes("git push -f");
        project.stops(
            "git switch main && git push -f",
            "force-push",
            "overwrite the shared branch main on origin",
        );
        project.stops("git branch -D spike", "drop-commits", "lose 1 commit that only spike holds");
    }

    #[test]
    fn a_fresh_stash_is_named() {
        let project = Example::new();
        project.stops(
            "git stash && git stash drop",
            "drop-stash",
            "lose the changes that were just stashed",
        );
    }
}
