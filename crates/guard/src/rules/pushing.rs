//! Handing others work that is known to fail.

use std::path::{Path, PathBuf};

use config::guard::Level;
use effects::{Effect, GitAction, GitEffect, Step, patterns};
use shell::Args;

use super::commits::{branch, repository};
use crate::case::Case;
use crate::facts::Push;
use crate::rule::{Rule, never};

/// With the options that name the branch.
const PULL_REQUESTS: &[(&str, &str)] = &[
    ("gh pr create|new", "H head"),
    ("glab mr create|new", "s source-branch"),
    ("hub pull-request", "h head"),
];

pub const PUSH_FAILING: Rule = Rule {
    id: "push-failing",
    level: Level::Ask,
    harm: "push, or open a pull request for, content on which a new failure is on record",
    instead: "Fix it and confirm with `tenter check`, or tell the person what fails.",
    catches: &["git push origin red", "gh pr create --head red --fill"],
    spares: &["git push origin feature/login", "git push --dry-run origin red", "gh pr view red"],
    patterns: &[],
    unless: never,
    check: |case, step| {
        let (verb, failures) = match opens_pull_request(step) {
            Some(head) => ("open a pull request for", of_pull_request(case, step, head)?),
            None => ("push", step.git_effects().find_map(|effect| of_push(case, step, effect))?),
        };
        let names: Vec<_> = failures.iter().map(|name| text::one_line(name, 100)).collect();
        Some(format!("{verb} work with a new failure on record: {}", text::listing(&names, 3)))
    },
};

/// The branch that it is for, or `HEAD`.
fn opens_pull_request<'s>(step: &'s Step) -> Option<&'s str> {
    let opens = |(pattern, _): &&(&str, &str)| patterns::any(&[pattern], step.command);
    let (_, options) = PULL_REQUESTS.iter().find(opens)?;
    let head = Args::parse(step.command.args(), options).value(options);
    // A fork's branch is written `owner:branch`.
    let head = head.and_then(|head| head.rsplit(':').next());
    Some(head.filter(|head| shell::is_known(head)).unwrap_or("HEAD"))
}

fn of_pull_request(case: &Case, step: &Step, head: &str) -> Option<Vec<String>> {
    let repository = case.disk.repository_around(step.cwd);
    let push = GitEffect { repository, action: GitAction::Push(head.into()) };
    of_push(case, step, &push)
}

fn of_push(case: &Case, step: &Step, effect: &GitEffect) -> Option<Vec<String>> {
    let GitAction::Push(source) = &effect.action else { return None };
    let repository = repository(case, effect)?;
    let mut sources = vec![branch(case, step, effect, source)];
    if source.contains('*') {
        sources = case.facts.refs(repository);
        sources.retain(|name| name.starts_with("refs/heads/"));
    }
    let earlier = &case.steps[..step.index];
    let committing = committing(case, earlier, repository)?;
    // A branch or a tag that the call has yet to make starts where HEAD is.
    let makes_a_name = earlier
        .iter()
        .flat_map(Step::git_effects)
        .any(|earlier| matches!(earlier.action, GitAction::Switch(_) | GitAction::KeepBranch(_)));
    let current = branch(case, step, effect, "HEAD");
    sources.iter().take_while(|_| case.may_ask_git()).find_map(|source| {
        let mut names = vec![source.as_str()];
        names.extend(makes_a_name.then_some("HEAD"));
        let is_current = source.trim_start_matches("refs/heads/") == current;
        let committing = if is_current { &committing[..] } else { &[] };
        let push = Push { repository, names: &names, committing };
        Some(case.facts.new_failures(&push)).filter(|failures| !failures.is_empty())
    })
}

/// The files that these steps commit. `None` if they commit what they have just written, since no
/// run has seen that.
fn committing(case: &Case, steps: &[Step], repository: &Path) -> Option<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut has_written = false;
    for step in steps {
        let is_commit = step.command.words.iter().any(|word| word == "commit");
        for effect in &step.effects {
            match effect {
                Effect::Save(_) if is_commit && has_written => return None,
                Effect::Save(target) if is_commit => {
                    let saved = case.facts.unsaved(&Effect::Discard(target.clone()));
                    files.extend(saved.into_iter().map(|file| file.path));
                }
                _ => {
                    let path = effect.changed_path().filter(|path| path.starts_with(repository));
                    has_written |= path.is_some_and(|path| !case.facts.is_ignored(path));
                }
            }
        }
    }
    Some(files)
}
