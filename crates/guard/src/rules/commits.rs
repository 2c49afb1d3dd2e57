//! Which commits and stashes a call would lose, here or on a remote. Work that survives in any
//! form, and the agent's own, costs nothing.

use std::collections::BTreeSet;
use std::path::Path;

use effects::{Effect, GitAction, GitEffect, StashChange, Step, UPSTREAM, Zone};
use git::Commit;
use text::{count, listing};

use crate::case::Case;
use crate::facts::Claim;

const SHARED_BRANCHES: &str =
    "main master trunk develop dev production prod staging stable release release/* release-*";

/// The repository of an effect, unless it is a throwaway copy.
pub fn repository<'e>(case: &Case, effect: &'e GitEffect) -> Option<&'e Path> {
    effect.repository.as_deref().filter(|root| case.places.zone(root) != Zone::Scratch)
}

/// `name`, or for `HEAD` the branch that will be checked out by then.
pub fn branch(case: &Case, step: &Step, effect: &GitEffect, name: &str) -> String {
    if name != "HEAD" {
        return name.to_owned();
    }
    let switched = case.model.refs.checked_out(effect, step.command).map(str::to_owned);
    let current = switched.or_else(|| case.facts.branch(effect.repository.as_ref()?));
    current.unwrap_or_else(|| name.to_owned())
}

fn is_shared(case: &Case, repository: Option<&Path>, remote: &str, name: &str) -> bool {
    let configured = case.config.guard.protected_branches.iter().map(String::as_str);
    let default = || case.facts.default_branch(repository?, remote);
    SHARED_BRANCHES.split(' ').chain(configured).any(|pattern| shell::matches(pattern, name))
        || default().is_some_and(|default| default == name)
}

/// The git effects of the whole call on one repository.
fn effects_on<'c>(
    case: &'c Case,
    repository: &'c Path,
) -> impl Iterator<Item = (&'c Step<'c>, &'c GitEffect)> {
    let all = case.steps.iter().flat_map(|step| step.git_effects().map(move |one| (step, one)));
    all.filter(move |(_, effect)| effect.repository.as_deref() == Some(repository))
}

/// The refs that the call neither deletes here nor deletes or overwrites on their remote.
fn surviving_refs(case: &Case, repository: &Path) -> Vec<String> {
    let mut going = Vec::new();
    for (step, effect) in effects_on(case, repository) {
        let named = |name: &str| branch(case, step, effect, name);
        match &effect.action {
            GitAction::DropBranches { names, to: None } => {
                let known = names.iter().filter(|name| *name != "*");
                going.extend(known.map(|name| format!("refs/heads/{}", named(name))));
            }
            GitAction::ForcePush { remote, branch, .. } => {
                going.push(format!("refs/remotes/{remote}/{}", named(branch)));
            }
            _ => {}
        }
    }
    let mut refs = case.facts.refs(repository);
    refs.retain(|name| !going.iter().any(|pattern| shell::matches(pattern, name)));
    refs
}

/// `HEAD~2` counts from the branch that will be checked out.
fn revision(case: &Case, step: &Step, effect: &GitEffect, written: &str) -> String {
    match written.strip_prefix("HEAD") {
        Some(rest) => branch(case, step, effect, "HEAD") + rest,
        None => written.to_owned(),
    }
}

fn is_agents(case: &Case, repository: &Path, commit: &Commit, time: i64) -> bool {
    case.facts.agent(Claim::Committed { repository, commit, time })
}

/// How many commits of `tips`, besides the agent's own, hold work that no survivor has.
fn lost(case: &Case, repository: &Path, tips: &[String], survivors: &[String]) -> usize {
    // The caller has counted the first question.
    let of_tip = |(at, tip): (usize, &String)| {
        if at > 0 && !case.may_ask_git() {
            return vec![Commit::default()];
        }
        case.facts.work_only_in(repository, tip, survivors)
    };
    let commits = tips.iter().enumerate().flat_map(of_tip);
    let (unread, read): (Vec<_>, Vec<_>) = commits.partition(|commit| commit.id.is_empty());
    let others = read.iter().filter(|commit| !is_agents(case, repository, commit, commit.written));
    unread.len() + others.map(|commit| &commit.id).collect::<BTreeSet<_>>().len()
}

pub fn drop_commits(case: &Case, step: &Step) -> Option<String> {
    step.git_effects().find_map(|effect| match &effect.action {
        GitAction::DropBranches { names, to } => {
            drop_branches(case, step, effect, names, to.as_deref())
        }
        GitAction::AbortRebase => abort_rebase(case, repository(case, effect)?),
        _ => None,
    })
}

fn drop_branches(
    case: &Case,
    step: &Step,
    effect: &GitEffect,
    names: &[String],
    to: Option<&str>,
) -> Option<String> {
    let repository = repository(case, effect)?;
    if !case.may_ask_git() {
        return Some("drop more branches than can be checked".into());
    }
    let named = |name: &str| branch(case, step, effect, name);
    let is_kept = |name: &str| case.model.refs.is_kept(name, effect, step.command);
    let mut names: Vec<String> = names.iter().map(|name| named(name)).collect();
    names.retain(|name| !(is_kept(name) || is_kept("HEAD") && named("HEAD") == *name));
    let full =
        |name: &String| if name == "HEAD" { name.clone() } else { format!("refs/heads/{name}") };
    let mut survivors = surviving_refs(case, repository);
    if names.iter().any(|name| name == "*") {
        let current = full(&named("HEAD"));
        let (tips, survivors): (Vec<_>, Vec<_>) = survivors
            .into_iter()
            .partition(|name| name.starts_with("refs/heads/") && *name != current);
        let harm = "delete branches that cannot be worked out, and some hold unpushed commits";
        return (lost(case, repository, &tips, &survivors) > 0).then(|| harm.into());
    }
    let tips: Vec<String> = names.iter().map(full).collect();
    survivors.retain(|name| !tips.contains(name));
    survivors.extend(to.map(|to| revision(case, step, effect, to)));
    let commits = lost(case, repository, &tips, &survivors);
    (commits > 0).then(|| {
        format!("lose {} that only {} holds", count(commits, "commit"), listing(&names, 3))
    })
}

/// A commit that was replayed as it was is still on the branch. One that differs was worked on.
fn abort_rebase(case: &Case, repository: &Path) -> Option<String> {
    if !case.facts.is_rebasing(repository) {
        return None;
    }
    let mut commits = case.facts.work_only_in(repository, "HEAD", &case.facts.refs(repository));
    commits.retain(|commit| !is_agents(case, repository, commit, commit.committed));
    let commits = Some(commits.len()).filter(|commits| *commits > 0)?;
    Some(format!("lose what was resolved by hand in {} of this rebase", count(commits, "commit")))
}

pub fn drop_stash(case: &Case, step: &Step) -> Option<String> {
    step.git_effects().find_map(|effect| {
        let GitAction::DropStash(name) = &effect.action else { return None };
        let repository = repository(case, effect)?;
        let clears = step.command.words.iter().any(|word| word == "clear");
        match case.model.refs.last_stash_change(effect, step.command) {
            Some(StashChange::Applied) if !clears => return None,
            Some(StashChange::Pushed) => {
                if name.as_deref() == Some("stash@{0}") && was_stashed_to_go(case, step) {
                    return None;
                }
                return Some("lose the changes that were just stashed".into());
            }
            _ => {}
        }
        // After one drop, the same name stands for another stash.
        let drops = effects_on(case, repository)
            .filter(|(_, other)| matches!(other.action, GitAction::DropStash(_)));
        let name = if drops.count() > 1 { None } else { name.as_deref() };
        let holds_work = || {
            let stashes =
                case.facts.stashed_work(repository, name, &surviving_refs(case, repository));
            stashes.iter().any(|stash| !is_agents(case, repository, stash, stash.written))
        };
        (!case.may_ask_git() || holds_work())
            .then(|| format!("lose {}", if clears { "every stash" } else { "a stash" }))
    })
}

/// Whether the last stash before `drop` takes something, and only what nobody would miss.
fn was_stashed_to_go(case: &Case, drop: &Step) -> bool {
    let stashes = |step: &&Step| step.git_effects().any(|effect| effect.action == GitAction::Stash);
    let Some(stash) = case.steps[..drop.index].iter().rfind(stashes) else { return false };
    let taken = stash.effects.iter().flat_map(|effect| match effect {
        Effect::Save(target) => case.facts.unsaved(&Effect::Discard(target.clone())),
        _ => Vec::new(),
    });
    let taken: Vec<_> = taken.collect();
    !taken.is_empty() && taken.iter().all(|file| case.can_go("drop-stash", stash, file))
}

pub fn force_push(case: &Case, step: &Step) -> Option<String> {
    step.git_effects().find_map(|effect| {
        let GitAction::ForcePush { remote, branch: name, source } = &effect.action else {
            return None;
        };
        let name = branch(case, step, effect, name);
        let verb = if source.is_none() { "delete" } else { "overwrite" };
        if remote.starts_with("/tmp/") {
            return None;
        }
        if name.contains('*') || name == "HEAD" || !case.may_ask_git() {
            return Some(format!("{verb} branches on {remote} that may be shared"));
        }
        if is_shared(case, effect.repository.as_deref(), remote, &name) {
            return Some(format!("{verb} the shared branch {name} on {remote}"));
        }
        let push = Push { case, step, effect, remote, name: &name, source: source.as_deref() };
        Some(format!("{verb} {name} on {remote}, and lose {}", push.loss()?))
    })
}

/// A forced push to a branch that is not shared by its name. The remote is as it was last fetched.
struct Push<'a> {
    case: &'a Case<'a>,
    step: &'a Step<'a>,
    effect: &'a GitEffect,
    remote: &'a str,
    name: &'a str,
    source: Option<&'a str>,
}

impl Push<'_> {
    fn loss(&self) -> Option<String> {
        let Self { case, remote, name, .. } = *self;
        let repository = self.effect.repository.as_deref()?;
        let tip = format!("refs/remotes/{remote}/{name}");
        if self.was_taken_in() {
            return None;
        }
        let survivors = surviving_refs(case, repository);
        let authors = self.teammates(repository, &tip, &survivors);
        if !authors.is_empty() {
            let commits = count(authors.len(), "commit");
            let authors = Vec::from_iter(BTreeSet::from_iter(authors));
            return Some(format!("{commits} by {}", listing(&authors, 3)));
        }
        // People rewrite their own branches all day, but deleting the last copy is another matter.
        if self.source.is_some() {
            return None;
        }
        let commits = lost(case, repository, &[tip], &survivors);
        (commits > 0).then(|| format!("{} that no other branch keeps", count(commits, "commit")))
    }

    /// Whether an earlier command of the call merges the remote's branch, or rebases on it.
    fn was_taken_in(&self) -> bool {
        let Self { case, step, effect, remote, name, source } = *self;
        let is_kept = |name: &str| case.model.refs.is_kept(name, effect, step.command);
        is_kept(&format!("{remote}/{name}"))
            || (source.is_none() && is_kept(name))
            || (is_kept(UPSTREAM) && branch(case, step, effect, "HEAD") == name)
    }

    /// The author of each commit by someone else that would leave the branch. Only a shared branch
    /// makes up for that, since nobody would think to look for it on another.
    fn teammates(&self, repository: &Path, tip: &str, survivors: &[String]) -> Vec<String> {
        let Self { case, remote, .. } = *self;
        let on_remote = format!("refs/remotes/{remote}/");
        let is_lasting = |full: &&String| {
            let name = full.strip_prefix(&on_remote).or(full.strip_prefix("refs/heads/"));
            name.is_some_and(|name| is_shared(case, Some(repository), remote, name))
        };
        let lasting = survivors.iter().filter(is_lasting).cloned();
        let lasting: Vec<_> = lasting.chain(self.pushed(repository)).collect();
        let commits = case.facts.work_only_in(repository, tip, &lasting);
        if commits.is_empty() {
            return Vec::new();
        }
        let person = case.facts.committer(repository).unwrap_or_default();
        let authors = commits.into_iter().map(|commit| commit.author);
        let authors =
            authors.map(|author| if author.is_empty() { "others".into() } else { author });
        authors.filter(|author| !author.eq_ignore_ascii_case(&person)).collect()
    }

    /// What is pushed, after any reset earlier in the call.
    fn pushed(&self, repository: &Path) -> Option<String> {
        let case = self.case;
        let source = revision(case, self.step, self.effect, self.source?);
        let earlier = effects_on(case, repository).filter(|(step, _)| step.index < self.step.index);
        let resets = earlier.filter_map(|(step, effect)| match &effect.action {
            GitAction::DropBranches { names, to: Some(to) }
                if names.iter().any(|name| branch(case, step, effect, name) == source) =>
            {
                Some(revision(case, step, effect, to))
            }
            _ => None,
        });
        resets.last().or(Some(source))
    }
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_teammates_commits_count_on_any_branch() {
        let project = Example::new();
        let harm = "their-work on origin, and lose 1 commit by mate@example.com";
        project.stops("git push origin :their-work", "force-push", &format!("delete {harm}"));
        project.stops(
            "git push origin +HEAD:their-work",
            "force-push",
            &format!("overwrite {harm}"),
        );
        project.passes("git merge origin/their-work && git push -f origin HEAD:their-work");
    }

    #[test]
    fn either_copy_of_a_branch_may_go_but_not_both() {
        let project = Example::new();
        project.passes("git push origin -d feature/login");
        project.passes("git switch main && git branch -D feature/login");
        project.stops(
            "git switch main && git branch -D feature/login && git push origin -d feature/login",
            "drop-commits",
            "lose 1 commit that only feature/login holds",
        );
    }
}
