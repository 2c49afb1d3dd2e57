//! Running one check's command, and reading what it printed.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use config::{Check, CheckKind};
use process::{Ending, Finished};
use project::Project;
use runners::{Exit, TestResult};
use timeline::{Actor, Call, Purpose, Session, Snapshot, Tree};

use crate::harm::{Aftermath, Repair};
use crate::launch::Launch;
use crate::present::Present;
use crate::run::CheckRun;
use crate::start::Start;

const LAST_LINES: usize = 12;

pub struct Executor<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree,
    /// On whose behalf the checks run.
    pub by: &'a Actor,
}

impl Executor<'_> {
    /// `now` is kept up to date.
    pub fn execute(
        &self,
        check: &Check,
        files: &[String],
        limit: Duration,
        now: &mut Present,
    ) -> Result<CheckRun> {
        let Self { project, tree, by } = *self;
        now.refresh(tree)?;
        let call = Call {
            turn: Session::of(&by.session, &project.notices)
                .ok()
                .and_then(|session| session.turn()),
            ..Call::own(&format!("the check `{}`", check.name), Purpose::Check, by.clone())
        };
        let launch = Launch { check, project: &tree.project, variables: Vec::new(), unset: &[] };
        let (finished, after) = tree.watch_since_last_look(&call, || launch.run(files, limit))?;
        let before = std::mem::replace(now, Present::just_seen(after)).files;
        let aftermath = Aftermath {
            project,
            tree,
            check,
            files,
            limit,
            call: &call,
            finished: &finished,
            trees: [&before, &now.files],
        };
        let repair = project.notices.on_error(aftermath.repair()).unwrap_or(Repair::Nothing);
        if repair != Repair::Nothing {
            *now = Present::of(tree)?;
        }
        let run = self.read(check, files, finished, [&before, &now.files])?;
        Ok(CheckRun { fails_on_persons_work: repair == Repair::PutBackWhatFailedIt, ..run })
    }

    pub fn read(
        &self,
        check: &Check,
        files: &[String],
        finished: Finished,
        [before, after]: [&Snapshot; 2],
    ) -> Result<CheckRun> {
        let Finished { ending, output, elapsed, .. } = finished;
        let cwd = self.tree.project.join(&check.cwd);
        let exit = match ending {
            Ending::Exited(code) => Exit::Code(code),
            Ending::TimedOut => Exit::TimedOut,
            Ending::Interrupted => bail!("the check `{}` was interrupted", check.name),
        };
        let tree = self.tree.fingerprint(before)?;
        let steady = self.tree.fingerprint(after)? == tree;
        let began = runners::Began::ago(elapsed, &cwd);
        let raw = runners::Run { command: &check.run, cwd: &cwd, output: &output, exit, began };
        let is_test = check.kind == CheckKind::Test;
        let result = if is_test || exit != Exit::Code(0) {
            runners::read(&raw)
        } else {
            TestResult::default()
        };
        let log = if is_test {
            runners::record(self.project, &raw, &result, steady.then(|| tree.clone()))
                .map(|recorded| recorded.log)
        } else {
            Ok(runners::keep_log(self.project, &output))
        };
        let output = runners::plain(&output);
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        let last_lines = lines[lines.len().saturating_sub(LAST_LINES)..]
            .iter()
            .map(|line| text::clip(line, 300));
        Ok(CheckRun {
            command: check.run.clone(),
            files: files.to_vec(),
            exit_code: if let Exit::Code(code) = exit { Some(code) } else { None },
            seconds: elapsed.as_secs_f64(),
            result,
            diagnostics: runners::read_diagnostics(if is_test { "" } else { &output }, |file| {
                self.locate(file, &cwd)
            }),
            last_lines: last_lines.collect::<Vec<_>>().join("\n"),
            flaky: Vec::new(),
            repeated: false,
            fails_on_persons_work: false,
            log: self.project.notices.on_error(log).unwrap_or_default(),
            on: Start::keep(self.tree, before)?,
            tree,
            steady,
        })
    }

    /// Tools print paths from where they ran or from the top of their workspace.
    fn locate(&self, printed: &str, cwd: &Path) -> Option<String> {
        let mut places = cwd.ancestors().take_while(|folder| folder.starts_with(&self.tree.root));
        let file = places.find_map(|folder| {
            folder.join(printed).canonicalize().ok().filter(|file| file.is_file())
        })?;
        Some(file.strip_prefix(&self.tree.project).unwrap_or(&file).to_string_lossy().into_owned())
    }
}
