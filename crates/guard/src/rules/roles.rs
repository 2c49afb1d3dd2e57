//! An agent that has a role writes only what that role may.

use std::path::{Path, PathBuf};

use config::roles::{Edit, Role, Scope};
use config::test_code;
use effects::{Kind, Target, Zone, names};
use formats::artifacts::Artifact;
use git::Git;
use state::STATE_FOLDER;

use super::Rule;
use super::tampering::{new_text, text_of};
use crate::{Case, Effect, Level, Step};

pub const RULES: &[Rule] = &[Rule {
    id: "role-scope",
    level: Level::Deny,
    harm: "write what the agent's role may not, as when a fixer edits a test",
    instead: "Keep to your role, and say in your report what another role must change. \
        In a file that holds both source and tests, use the Edit tool.",
    catches: &[],
    spares: &[],
    patterns: &[],
    check,
}];

fn check(case: &Case, step: &Step) -> Option<String> {
    let role = case.config.roles.get(case.agent_type)?;
    // An empty folder is nobody's work.
    if ["mkdir", "rmdir"].contains(&step.command.program()) {
        return None;
    }
    step.effects.iter().enumerate().find_map(|(at, effect)| {
        let says = |verb: &str| step.command.args().iter().any(|word| word == verb);
        let files = match effect {
            // These may bring in another commit's version of a file that has no unsaved change.
            Effect::Discard(target) if says("checkout") || says("restore") => files_of(target),
            Effect::Save(target) if says("stash") && *role.writes() == Scope::Nothing => {
                files_of(target)
            }
            Effect::Discard(_) => {
                step.stakes(case)[at].iter().map(|stake| stake.path.clone()).collect()
            }
            Effect::Copy { from, moves: true, .. } => files_of(&Target::Path(from.clone())),
            _ => files_of(effect.changes()?),
        };
        let is_removal = matches!(effect, Effect::Delete(_) | Effect::Copy { .. });
        let after = if is_removal { Some(String::new()) } else { new_text(case, step, effect) };
        let file = files.iter().find(|file| !may_write(case, &role, file, after.as_deref()))?;
        let (path, agent) = (case.places.show(file), case.agent_type);
        Some(match (Artifact::at(&path), role.hands_over) {
            (Some(_), _) => format!("write {path}, which is another role's to hand over"),
            (None, Some(own)) if *role.writes() == Scope::Nothing => {
                format!(
                    "change {path}, but the {agent} may write only {STATE_FOLDER}/{}",
                    own.file()
                )
            }
            _ if *role.writes() == Scope::Source && !case.config.is_test(&path) => {
                format!(
                    "reach the tests inside {path}, but the {agent} may write {}",
                    role.writes()
                )
            }
            _ => format!("change {path}, but the {agent} may write {}", role.writes()),
        })
    })
}

/// A folder or a search stands for the files in it that git does not ignore.
fn files_of(target: &Target) -> Vec<PathBuf> {
    let Some(root) = target.root().or(target.search().map(|search| search.root.as_path())) else {
        return Vec::new();
    };
    if !root.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return vec![root.to_owned()];
    }
    let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let Some(Ok(listed)) = Git::around(root).map(|_| Git::at(root).text(listing)) else {
        return vec![root.join("*")];
    };
    let files = listed.split_terminator('\0').map(|name| root.join(name));
    files
        .filter(|file| target.search().is_none_or(|search| search.finds(file, Kind::Edited)))
        .collect()
}

fn may_write(case: &Case, role: &Role, file: &Path, after: Option<&str>) -> bool {
    let path = case.places.show(file);
    let is_output = |name: &str| {
        names::is_junk(name) && !name.contains("lock") || names::is_plainly_output(name)
    };
    let is_scratch = case.places.zone(file) == Zone::Scratch || file.starts_with("/dev");
    let is_ignored = || {
        Git::around(file).is_some_and(|git| {
            git.command().arg("check-ignore").arg(file).output().is_ok_and(|it| it.status.success())
        })
    };
    let is_split =
        matches!(role.writes(), Scope::Tests | Scope::Source) && test_code::is_code(&path);
    let before = if is_split { text_of(file) } else { String::new() };
    role.may_write(Edit {
        path: &path,
        is_test: case.config.is_test(&path),
        before: &before,
        after,
    }) || Artifact::at(&path).is_none()
        && (is_scratch || names::any_part(Path::new(&path), is_output) && is_ignored())
}
