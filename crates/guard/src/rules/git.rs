//! Losing work through git, here or on a shared branch, and skipping its hooks.

use std::path::Path;

use config::guard::Level;
use effects::{Effect, GitAction, GitEffect, Step, names};

use super::changes::stops_running;
use super::commits::{drop_commits, drop_stash, force_push, repository};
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
        harm: "delete or move a branch whose work is on no other branch, tag or remote",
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
        harm: "throw away a stash whose changes are nowhere else",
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
            "git reflog expire|delete|drop !-n",
            "git history drop",
            "git gc --prune=now|--prune=all",
            "git prune !-n",
        ],
        unless: crate::aim::is_throwaway_repository,
        check: patterns_only,
    },
    Rule {
        id: "force-push",
        level: Level::Ask,
        harm: "overwrite or delete a shared branch on a remote, or a teammate's commits on any",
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
