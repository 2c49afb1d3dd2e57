//! What a question says of `tenter undo`: never more than will come back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use agent::Call;
use effects::{Effect, GitAction, Kind, Step, Target, Zone};
use hook::Hook;
use tracking::Kept;

use crate::case::Case;
use crate::findings::Finding;
use crate::survey::Survey;

/// Copies what the call may destroy, and says how far it can then be undone.
pub fn promise(
    hook: &Hook,
    call: &Call,
    case: &Case,
    findings: &[Finding],
    survey: &Survey,
) -> String {
    let paths = endangered(case, survey);
    let is_in_project = |path: &PathBuf| case.places.zone(path) == Zone::Project;
    let kept = match (paths.is_empty(), drops_noted_refs(case, findings)) {
        (true, false) => return String::new(),
        (true, true) => "Branches and stashes are noted",
        (false, true) => "The files, branches and stashes are kept",
        (false, false) if paths.iter().all(is_in_project) => "The project's files are copied",
        (false, false) => "The files are copied",
    };
    let shown = |paths: &[PathBuf]| {
        text::listing(&Vec::from_iter(paths.iter().map(|path| case.places.show(path))), 3)
    };
    let copied = tracking::keep_first(hook, call, &paths);
    if let Ok(Some(copied)) = &copied {
        hook.notices.on_error(tracking::keep_while_asking(hook, call, copied));
    }
    match copied {
        Ok(None) => String::new(),
        Ok(Some(Kept { id, unkept, projects })) if unkept.is_empty() => {
            let place = if projects.iter().eq([&case.places.project]) {
                String::new()
            } else {
                let folders = projects.iter().map(|project| project.display().to_string());
                format!(", run in {},", text::listing(&Vec::from_iter(folders), 3))
            };
            format!("\n{kept} first; `tenter undo {id}`{place} brings them back.")
        }
        Ok(Some(Kept { unkept, .. })) => {
            format!("\nNo copy is kept of {}, so this cannot be undone.", shown(&unkept))
        }
        Err(error) => format!("\nNo copy is kept, so this cannot be undone: {error:#}."),
    }
}

/// Whether the question is about branches or stashes that the project's timeline can put back.
fn drops_noted_refs(case: &Case, findings: &[Finding]) -> bool {
    let found = |rule| findings.iter().any(|finding| finding.rule == rule);
    let mut drops = case.steps.iter().flat_map(Step::git_effects).filter(|effect| {
        matches!(effect.action, GitAction::DropBranches { .. } | GitAction::DropStash(_))
    });
    // Only where they pointed is noted, which is no use once git has pruned the commits.
    (found("drop-commits") || found("drop-stash"))
        && !found("rewrite-history")
        && drops.all(|effect| effect.repository.as_ref() == Some(&case.places.tree))
}

/// The unsaved files that the call may go on to destroy. A look has a budget, so each is asked for.
fn endangered(case: &Case, survey: &Survey) -> Vec<PathBuf> {
    let is_blind = |effect: &Effect| {
        matches!(
            effect,
            Effect::Delete(Target::Unknown(_, None)) | Effect::Discard(Target::Unknown(_, None))
        )
    };
    let mut files: Vec<_> =
        case.steps.iter().flat_map(|step| case.unsaved(step).concat()).collect();
    let may_reach_anything = case.script.limit.is_some()
        || case.steps.iter().flat_map(|step| &step.effects).any(is_blind);
    if case.places.has_project() && may_reach_anything {
        files.extend(survey.all_unsaved());
    }
    files.retain(|file| file.kind != Kind::History);
    let paths: BTreeSet<PathBuf> = files.into_iter().map(|file| file.path).collect();
    paths.into_iter().collect()
}
