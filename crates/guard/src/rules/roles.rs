//! An agent that has a role writes only what that role may.

use std::path::{Path, PathBuf};

use config::guard::Level;
use config::roles::{Edit, Role, Scope};
use config::test_code;
use effects::{Effect, Entry, Kind, Step, Target, Zone, names};
use formats::artifacts::Artifact;
use state::STATE_FOLDER;

use super::changes::new_text;
use crate::case::Case;
use crate::rule::{Rule, never};

pub const RULES: &[Rule] = &[Rule {
    id: "role-scope",
    level: Level::Deny,
    harm: "write what the agent's role may not, as when a fixer edits a test",
    instead: "Keep to your role, and say in your report what another role must change. \
        In a file that holds both source and tests, use the Edit tool.",
    catches: &[],
    spares: &[],
    patterns: &[],
    unless: never,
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
            Effect::Discard(target) if says("checkout") || says("restore") => {
                files_of(case, target)
            }
            Effect::Save(target) if says("stash") && *role.writes() == Scope::Nothing => {
                files_of(case, target)
            }
            Effect::Discard(_) => {
                case.unsaved(step)[at].iter().map(|file| file.path.clone()).collect()
            }
            Effect::Copy { from, moves: true, .. } => files_of(case, &Target::Path(from.clone())),
            _ => files_of(case, effect.changes()?),
        };
        let is_removal = matches!(effect, Effect::Delete(_) | Effect::Copy { .. });
        let after = if is_removal { Some(String::new()) } else { new_text(case, step, effect) };
        let file = files.iter().find(|file| !may_write(case, &role, file, after.as_deref()))?;
        let path = case.places.show(file);
        let agent = case.agent_type;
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
fn files_of(case: &Case, target: &Target) -> Vec<PathBuf> {
    let Some(root) = target.bound() else { return Vec::new() };
    if case.disk.own_entry(root) != Entry::Folder {
        return vec![root.to_owned()];
    }
    let Some(mut files) = case.facts.unignored_files(root) else { return vec![root.join("*")] };
    if let Some(search) = target.search() {
        files.retain(|file| search.finds(file, Kind::Edited, case.disk));
    }
    files
}

fn may_write(case: &Case, role: &Role, file: &Path, after: Option<&str>) -> bool {
    let path = case.places.show(file);
    let is_output = |name: &str| {
        names::is_junk(name) && !name.contains("lock") || names::is_plainly_output(name)
    };
    let is_scratch = case.places.zone(file) == Zone::Scratch || file.starts_with("/dev");
    let is_split =
        matches!(role.writes(), Scope::Tests | Scope::Source) && test_code::is_code(&path);
    let before = if is_split { case.facts.text(file) } else { String::new() };
    role.may_write(Edit {
        path: &path,
        is_test: case.config.is_test(&path),
        before: &before,
        after,
    }) || Artifact::at(&path).is_none()
        && (is_scratch
            || names::any_part(Path::new(&path), is_output) && case.facts.is_ignored(file))
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_fixer_writes_source_but_no_test() {
        let mut project = Example::new();
        project.passes("rm -r tests");
        project.agent_type = "fixer";
        project.passes("echo pass > src/util.py");
        let findings = project.findings("rm -r tests");
        assert_eq!(findings[0].rule, "role-scope");
        assert!(findings[0].message.contains("change tests/test_util.py"), "{findings:?}");
    }
}
