//! A step's `after_undo`: putting back what a rollback cannot see, such as installed packages.

use anyhow::{Result, ensure};

use super::executor::STEP_TIME;
use super::folder::{OUTPUT, RunFolder};
use super::history::History;
use super::job::Job;
use crate::routine::Step;
use crate::stop::Cause;

/// It runs even when the run's time is up, since that may be why the step was undone.
pub fn run(
    step: &Step,
    job: &Job,
    (script, values): (String, Vec<(String, String)>),
    folder: &mut RunFolder,
    history: &mut History,
) -> Result<()> {
    let name = folder.name_step(&Job::of(&format!("{}-undo", job.step)));
    let files = folder.step(&name);
    let script = process::stopping_at_failure(&script);
    files.write("command.sh", &script)?;
    let timeout = step.timeout.map_or(STEP_TIME, |timeout| timeout.0);
    let mut process = process::Job::shell(&script, &history.tree().project, timeout);
    process.command.envs(values);
    let finished = history.keeping_lock_files(job, || process.run())?;
    files.write(OUTPUT, &finished.output)?;
    ensure!(
        finished.succeeded(),
        Cause::Step.because(format!(
            "`{}` was rolled back, but its `after_undo` failed.\n{}",
            job.label(),
            text::last_lines(&finished.output, 20)
        ))
    );
    Ok(())
}
