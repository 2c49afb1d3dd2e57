//! The runs on record, one file each in `.agent-workspace/results/`.
//!
//! A file's name gives the run's number, origin, check and tree. So one listing finds the runs on a
//! tree or of a check, and only those are read.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use config::CheckKind;
use project::Project;
use state::{State, time};

use super::run::{Origin, RecordedRun};
use super::synopsis::Synopsis;
use super::{format1, views};
use crate::invocation::Invocation;

const FOLDER: &str = "results";
const ORIGINS: [(Origin, &str); 3] =
    [(Origin::Agent, "agent"), (Origin::Gate, "gate"), (Origin::Copy, "copy")];
/// Stands in a name for no check, or no tree.
const NONE: &str = "none";
/// For each check and origin, so that an agent's many runs never push out the gate's.
const MOST_ALIKE: usize = 50;
const MOST_RUNS: usize = 1_000;
const KEPT_FOR: Duration = time::DAY.saturating_mul(30);

#[derive(Clone)]
pub struct RunLog {
    project: Project,
    folder: State,
    /// The session whose runs are added, if they are a session's.
    session: String,
}

/// A run on record, which is read when it is first needed.
#[derive(Clone, Debug)]
pub struct Entry {
    pub number: u64,
    pub by: Origin,
    pub check: Option<String>,
    /// The tree that it started on.
    pub tree: Option<String>,
    folder: State,
    name: String,
    run: OnceCell<Option<RecordedRun>>,
}

impl RunLog {
    pub fn of(project: &Project) -> Self {
        let folder = project.state.folder(FOLDER);
        Self { project: project.clone(), folder, session: String::new() }
    }

    /// The same log, which notes the runs that are added as this session's.
    pub fn for_session(self, session: &str) -> Self {
        Self { session: session.into(), ..self }
    }

    /// Newest first.
    pub fn entries(&self) -> Vec<Entry> {
        let names = self.folder.list().into_iter().rev();
        names.filter_map(|name| Entry::named(name, &self.folder)).collect()
    }

    /// Every run that is added from now on has a greater number.
    pub fn last_number(&self) -> u64 {
        self.entries().first().map_or(0, |entry| entry.number)
    }

    /// The runs in the project that hold for this tree, newest first.
    pub fn on(&self, tree: &str) -> Vec<RecordedRun> {
        let mut entries = self.entries();
        entries.retain(|entry| entry.by != Origin::Copy && entry.tree.as_deref() == Some(tree));
        entries.into_iter().filter_map(Entry::into_run).filter(|run| run.steady).collect()
    }

    /// Gives the run its number and keeps it.
    pub fn add(&self, run: &mut RecordedRun) -> Result<()> {
        let invocation = run.is_shown().then(|| run.invocation());
        self.add_as(run, invocation.as_ref())
    }

    /// With an `invocation`, the public files show the run too.
    pub(crate) fn add_as(
        &self,
        run: &mut RecordedRun,
        invocation: Option<&Invocation>,
    ) -> Result<()> {
        let _lock = views::lock(&self.project.state)?;
        // The time keeps numbers rising if the folder is deleted, and the count if the clock is set
        // back.
        let by_clock = time::now().as_microsecond().try_into().unwrap_or(0);
        run.number = (self.last_number() + 1).max(by_clock);
        if let Some(invocation) = invocation {
            views::show(&self.project, run, invocation)?;
            Synopsis::of(run, &self.session).append(&self.project.state)?;
        }
        self.folder.write_json(&file_name(run), run)?;
        self.migrate()?;
        self.prune()
    }

    /// Keeps what has been learnt about a run since it was added.
    pub fn amend(&self, run: &RecordedRun) -> Result<()> {
        if run.number == 0 {
            return Ok(());
        }
        self.folder.write_json(&file_name(run), run)
    }

    /// Writes the runs of format 1 anew. Their old files are then pruned.
    fn migrate(&self) -> Result<()> {
        let is_old = |name: &String| Entry::named(name.clone(), &self.folder).is_none();
        let old = self.folder.list().into_iter().filter(is_old);
        old.filter_map(|name| format1::read(&self.folder, &name))
            .try_for_each(|run| self.amend(&run))
    }

    fn prune(&self) -> Result<()> {
        let mut counts = HashMap::new();
        let mut kept = 0;
        for name in self.folder.list().into_iter().rev() {
            let is_wanted = Entry::named(name.clone(), &self.folder).is_some_and(|entry| {
                let alike = counts.entry((entry.by as u8, entry.check)).or_insert(0);
                *alike += 1;
                let is_fresh = self.folder.age(&name).is_some_and(|age| age < KEPT_FOR);
                is_fresh && *alike <= MOST_ALIKE && kept < MOST_RUNS
            });
            if is_wanted {
                kept += 1;
            } else {
                self.folder.remove(&name)?;
            }
        }
        Ok(())
    }
}

impl RecordedRun {
    /// Whether it is a test run in the project that came to a result.
    pub(super) fn is_shown(&self) -> bool {
        self.kind == CheckKind::Test && self.by != Origin::Copy && !self.cut_off
    }

    /// Whether it asked for every test that `command` does in `cwd`.
    pub fn takes_in(&self, command: &str, cwd: &Path) -> bool {
        let wanted = Invocation::find(&shell::read(command, cwd), &[]);
        self.is_of_command(command)
            || wanted.is_some_and(|wanted| self.invocation().takes_in(&wanted))
    }

    pub(crate) fn invocation(&self) -> Invocation {
        Invocation::assume(&shell::read(&self.command, &self.cwd), &self.cwd)
    }
}

fn file_name(run: &RecordedRun) -> String {
    let origin = ORIGINS.iter().find(|(origin, _)| *origin == run.by);
    let origin = origin.map_or(NONE, |(_, word)| word);
    let [check, tree] = [&run.check, &run.tree].map(|part| part.as_deref().unwrap_or(NONE));
    format!("{:018}-{origin}-{check}-{tree}.json", run.number)
}

impl Entry {
    fn named(name: String, folder: &State) -> Option<Self> {
        let parts: Vec<_> = name.strip_suffix(".json")?.splitn(4, '-').collect();
        let [number, origin, check, tree] = parts[..] else { return None };
        let given = |part: &str| (part != NONE).then(|| part.to_owned());
        Some(Self {
            number: number.parse().ok()?,
            by: ORIGINS.iter().find(|(_, word)| *word == origin)?.0,
            check: given(check),
            tree: given(tree),
            folder: folder.clone(),
            name,
            run: OnceCell::new(),
        })
    }

    /// `None` if its file is gone or cannot be read.
    pub fn run(&self) -> Option<&RecordedRun> {
        let read = || self.folder.notices().on_error(self.folder.read_json(&self.name)).flatten();
        self.run.get_or_init(read).as_ref()
    }

    pub fn into_run(self) -> Option<RecordedRun> {
        self.run();
        self.run.into_inner().flatten()
    }
}
