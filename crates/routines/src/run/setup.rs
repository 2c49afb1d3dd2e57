//! Starting and resuming. Whatever is missing is found here, before anything is spent.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clients::claude::wiring;
use config::{CONFIG_FILE, Check, RUN_CONFIG, Usage};
use project::Project;
use serde::Serialize;
use state::time::DAY;
use state::{State, pause, time};
use timeline::Tree;

use super::record::{Job, RECORD, Record, Status};
use super::{Options, Run};
use crate::agent::{Agent, CLIENT};
use crate::routine::{Step, require};
use crate::{Kit, Routine};

const RUNS: &str = "runs";
const KEPT_RUNS: usize = 200;
const KEPT_FOR: Duration = DAY.saturating_mul(90);

impl Run {
    pub fn start(kit: &Kit, project: &Project, routine: Routine, options: Options) -> Result<Self> {
        let mut run = Self::new(kit, project, routine, options, Record::default())?;
        run.prepare()?;
        run.record.started = time::now();
        run.record.start = run.tree.keep(&run.look()?.1)?;
        run.record.todo =
            run.routine.definition.steps.iter().map(|step| Job::of(step.name())).collect();

        let (runs, _naming) = (project.state.folder(RUNS), project.state.lock(RUNS)?);
        runs.prune(KEPT_FOR, KEPT_RUNS);
        let (stamp, name) = (time::stamp(run.record.started), &run.routine.name);
        let ids = (1..).map(|n| {
            if n == 1 { format!("{stamp}-{name}") } else { format!("{stamp}.{n}-{name}") }
        });
        let id = ids.into_iter().find(|id| !runs.path(id).exists()).unwrap_or_default();
        run.enter(id).map(|()| run)
    }

    /// `which` is a run's id, or a routine's name for its latest run; with neither, the latest of all.
    pub fn resume(
        kit: &Kit,
        project: &Project,
        which: Option<&str>,
        options: Options,
    ) -> Result<Self> {
        let runs = project.state.folder(RUNS);
        let Some((id, record)) = find(&runs, which)? else {
            let of = which.map(|which| format!(" of `{which}`")).unwrap_or_default();
            return Err(Usage(format!(
                "there is no run{of} to resume in {}",
                runs.path("").display()
            ))
            .into());
        };
        let is_over = record.status == Status::Succeeded;
        ensure!(
            !is_over || which == Some(&id),
            Usage(format!("{id} succeeded, so there is nothing to resume"))
        );
        let routine = Routine::load(kit, project, &record.routine)?;
        let mut run = Self::new(kit, project, routine, options, record)?;
        run.prepare()?;
        if run.record.status == Status::Stopped {
            // The person has had their turn, so the retries start afresh and no earlier result of the checks stands.
            (run.record.status, run.record.healing, run.record.trial) = Default::default();
            run.record.unsettled = true;
            run.record.todo.iter_mut().for_each(|job| job.waits = 0);
        }
        run.enter(id).map(|()| run)
    }

    /// Writes nothing. The options go over what the record has.
    pub(super) fn new(
        kit: &Kit,
        project: &Project,
        routine: Routine,
        options: Options,
        mut record: Record,
    ) -> Result<Self> {
        let mut given = options.params.clone();
        if record.params.is_empty() || !given.is_empty() {
            given
                .extend(record.params.extract_if(.., |name, _| !options.params.contains_key(name)));
            record.params = routine.bind(project, &given)?;
        }
        for role in options.models.keys().filter(|role| *role != "*") {
            Agent::find(kit, project, &routine, role)
                .map_err(|error| Usage(format!("--model: {error}")))?;
        }
        record.models.extend(
            options.models.iter().map(|(role, model)| (role.to_lowercase(), model.clone())),
        );
        record.routine.clone_from(&routine.name);
        record.limits = options.limits.or(record.limits);
        record.skip_review |= options.skip_review;
        Ok(Self {
            kit: kit.clone(),
            project: project.clone(),
            config: project.config()?.clone(),
            tree: Tree::open(&project.root, &project.notices)?,
            id: String::new(),
            folder: project.state.folder(RUNS),
            clock: Instant::now(),
            seen: Default::default(),
            locks: Vec::new(),
            routine,
            options,
            record,
        })
    }

    fn prepare(&mut self) -> Result<()> {
        let is_open = self.record.base.is_none() || !self.options.params.is_empty();
        if let Some(base) = self.routine.definition.base.as_ref().filter(|_| is_open) {
            let reference = self.render(&self.routine.piece(base), &Job::default(), [])?;
            self.record.base = Some(Routine::fork_point(&self.project, reference.trim())?);
        }
        let (root, definition) = (&self.project.root, &self.routine.definition);
        let steps: Vec<&Step> =
            definition.steps.iter().filter(|step| !self.is_skipped(step)).collect();
        ensure!(
            !steps.is_empty(),
            Usage(format!("`{}` has no step left to run", self.routine.name))
        );
        for which in steps.iter().filter_map(|step| step.check.as_ref()) {
            let what = if which.get_ref() == "all" {
                "a check".into()
            } else {
                format!("a `{}` check", which.get_ref())
            };
            let lack = format!(
                "this step needs {what}, and the project has none; add a [[check]] to {CONFIG_FILE}"
            );
            let has_one =
                !self.checks_named(which.get_ref()).is_empty() || self.options.proof.is_some();
            ensure!(has_one, self.routine.piece(which).mistake(lack));
        }
        definition
            .requires
            .iter()
            .try_for_each(|(program, oldest)| require(program, oldest.get_ref(), root))?;
        if steps.iter().any(|step| step.agent.is_some() || step.heal) {
            require(CLIENT, clients::claude::OLDEST_CLIENT, root)?;
            let missing =
                wiring::BINARIES.into_iter().find(|name| !self.kit.bin_folder.join(name).exists());
            let lack = |name| {
                Usage(format!(
                    "{name} is not in {}; install Tenterhooks again",
                    self.kit.bin_folder.display()
                ))
            };
            missing.map(lack).map_or(Ok(()), Err)?;
            ensure!(
                pause::until(root, &self.project.notices).is_none(),
                Usage("the hooks are paused; end that with `tenter pause 0`".into())
            );
        }
        if steps.iter().any(|step| step.heal || self.may_write(step)) {
            let busy = || {
                Usage(
                    "another run is changing this project; wait for it, or use a git worktree"
                        .into(),
                )
            };
            self.locks.push(self.project.state.try_lock("writing-run")?.ok_or_else(busy)?);
        }
        Ok(())
    }

    fn enter(&mut self, id: String) -> Result<()> {
        #[derive(Serialize)]
        struct Checks<'a> {
            check: &'a [Check],
        }
        self.folder = self.project.state.folder(RUNS).folder(&id);
        self.locks.push(
            self.folder.try_lock("run")?.ok_or_else(|| Usage(format!("{id} is still running")))?,
        );
        if !self.project.root.join(CONFIG_FILE).exists() {
            self.folder
                .write(RUN_CONFIG, toml::to_string(&Checks { check: &self.config.checks })?)?;
        }
        self.id = id;
        self.end_wait();
        self.save()
    }
}

fn find(runs: &State, which: Option<&str>) -> Result<Option<(String, Record)>> {
    let ids = runs.list();
    let named = ids.iter().find(|id| Some(id.as_str()) == which);
    for id in ids.iter().rev().filter(|id| named.is_none_or(|named| named == *id)) {
        let is_meant = |record: &Record| {
            named.is_some() || which.is_none_or(|it| it.eq_ignore_ascii_case(&record.routine))
        };
        if let Some(record) = runs.folder(id).read_json(RECORD)?.filter(is_meant) {
            return Ok(Some((id.clone(), record)));
        }
    }
    Ok(None)
}
