//! Whatever a run needs and lacks is found here, before anything is spent.

use anyhow::{Result, bail, ensure};
use clients::claude::{headless, wiring};
use config::{CONFIG_FILE, Check, RUN_CONFIG, Usage};
use serde::Serialize;
use state::{Lock, pause};

use super::brief::{ALL_CHECKS, Brief};
use super::folder::RunFolder;
use super::variables::Variables;
use crate::routine::{Text, fork_point, require};

/// The commit that the routine's `base` stands for, if it has one.
pub fn base(brief: &Brief) -> Result<Option<String>> {
    let Some(base) = &brief.routine.definition.base else {
        return Ok(None);
    };
    let base = brief.routine.piece(base);
    let reference = Variables::before_the_run(brief).render_strictly(&base)?;
    fork_point(&brief.project, reference.trim()).map(Some)
}

/// If the run may write, returns the lock that keeps out other runs that would.
pub fn check(brief: &Brief) -> Result<Option<Lock>> {
    let Brief { project, routine, .. } = brief;
    let steps: Vec<_> =
        routine.definition.steps.iter().filter(|step| !brief.is_skipped(step)).collect();
    ensure!(!steps.is_empty(), Usage(format!("`{}` has no step left to run", routine.name)));
    for which in steps.iter().filter_map(|step| step.check.as_ref()) {
        require_check(brief, which)?;
    }
    for (program, oldest) in &routine.definition.requires {
        require(program, oldest.get_ref(), &project.root)?;
    }
    if steps.iter().any(|step| step.agent.is_some() || step.heal) {
        require_client_and_hooks(brief)?;
    }
    if !steps.iter().any(|step| step.heal || brief.may_write(step)) {
        return Ok(None);
    }
    let lock = project.state.try_lock("writing-run")?;
    let busy = "another run is changing this project; wait for it, or use a git worktree";
    ensure!(lock.is_some(), Usage(busy.into()));
    Ok(lock)
}

fn require_check(brief: &Brief, which: &Text) -> Result<()> {
    if !brief.checks_named(which.get_ref()).is_empty() || brief.proof.is_some() {
        return Ok(());
    }
    let what = match which.get_ref().as_str() {
        ALL_CHECKS => "a check".into(),
        name => format!("a `{name}` check"),
    };
    bail!(brief.routine.piece(which).mistake(format!(
        "this step needs {what}, and the project has none; add a [[check]] to {CONFIG_FILE}"
    )))
}

fn require_client_and_hooks(Brief { kit, project, config, .. }: &Brief) -> Result<()> {
    require(headless::PROGRAM, headless::OLDEST_CLIENT, &project.root)?;
    for name in wiring::BINARIES {
        let folder = kit.bin_folder.display();
        ensure!(
            kit.bin_folder.join(name).exists(),
            Usage(format!("{name} is not in {folder}; install Tenterhooks again"))
        );
    }
    if let Some((what, _)) = pause::widest(&project.root, &project.notices) {
        let message = format!("the {} are paused; end that with `tenter pause 0`", what.noun());
        return Err(Usage(message).into());
    }
    // An agent may not have a routine run what it was told not to.
    let session = clients::calling_session().unwrap_or_default();
    if let Some(hold) = done::Holds::of(project, &session, &config.checks)?.any() {
        return Err(Usage(format!("a routine runs the checks, and {hold}")).into());
    }
    Ok(())
}

/// In a project that has no config, the agents' hooks learn of the checks from the run's folder.
pub fn share_checks(brief: &Brief, folder: &RunFolder) -> Result<()> {
    #[derive(Serialize)]
    struct Checks<'a> {
        check: &'a [Check],
    }
    if brief.project.root.join(CONFIG_FILE).exists() {
        return Ok(());
    }
    folder.files.write(RUN_CONFIG, toml::to_string(&Checks { check: &brief.config.checks })?)
}
