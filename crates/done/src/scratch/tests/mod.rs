//! Real commands in real copies. Those that need Python or Node are ignored unless `.ci/run` runs
//! them.

mod budget;
mod files;
mod harm;
mod languages;
mod proof;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use config::{Check, CheckKind};
use process::{Ending, Job};
use project::Project;
use runners::{Exit, TestResult};
use state::{Notices, State};
use tempfile::TempDir;
use timeline::{Snapshot, Tree};

use super::{Experiment, NoRun, Ran, Scratch, SharedCopy};

const PLENTY: Duration = Duration::from_secs(300);

/// A repository with a space in its path, and the snapshot from before the change.
struct Fixture {
    folder: TempDir,
    project: Project,
    tree: Tree,
    old: Snapshot,
}

impl Fixture {
    /// `before` makes what is committed, and `change` what the agent did.
    fn new(before: &str, change: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my app");
        std::fs::create_dir(&root).unwrap();
        let notices = Notices::default();
        let project = Project::at(&root, &notices);
        let tree = Tree::at(root.clone(), root, &State::new(folder.path(), "state", &notices));
        let mut fixture = Self { folder, project, tree, old: Snapshot::empty() };
        fixture.sh(&format!("git init -q -b main; {before}\ngit add -A; git commit -qm old"));
        fixture.old = fixture.tree.snapshot().unwrap();
        fixture.sh(change);
        fixture
    }

    fn job(&self, script: &str) -> Job {
        let mut job = Job::shell(script, &self.tree.root, PLENTY);
        job.command.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("CARGO_TARGET_DIR");
        for role in ["AUTHOR", "COMMITTER"] {
            job.command
                .env(format!("GIT_{role}_NAME"), "A")
                .env(format!("GIT_{role}_EMAIL"), "a@b");
        }
        job
    }

    /// `put PATH TEXT` writes a file.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let put = r#"put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" > "$1"; }"#;
        let finished = self.job(&format!("set -e; {put}; {script}")).run().unwrap();
        assert!(finished.succeeded(), "{}", finished.output);
        finished.output
    }

    /// A path beside the project.
    fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn scratch(&self) -> Scratch<'_> {
        let now = self.tree.snapshot().unwrap();
        Scratch::new(&self.project, &self.tree, &now, SharedCopy::default())
    }

    /// In a copy of its own.
    fn run_old(&self, command: &str) -> Result<Ran, NoRun> {
        self.scratch().run(&Experiment::new(&check(command), &self.old, soon()))
    }

    #[track_caller]
    fn old_output(&self, command: &str) -> String {
        self.run_old(command).unwrap().output
    }

    fn real_result(&self, command: &str) -> TestResult {
        let finished = self.job(command).run().unwrap();
        let Ending::Exited(code) = finished.ending else { panic!("{finished:?}") };
        let cwd = &self.tree.root;
        let exit = Exit::Code(code);
        runners::read(&runners::Run { command, cwd, output: &finished.output, exit, began: None })
    }

    fn confirm_old(&self, command: &str) -> Result<Ran, NoRun> {
        let real = self.real_result(command);
        self.scratch().run_confirmed(&Experiment::new(&check(command), &self.old, soon()), &real)
    }

    /// Every path in the project but our own state, with each file's checksum.
    fn everything(&self) -> String {
        self.sh("find . -name .agent-workspace -prune -o -print -type f -exec cksum {} + | sort")
    }
}

fn check(command: &str) -> Check {
    Check::new("test", CheckKind::Test, command)
}

fn soon() -> Instant {
    Instant::now() + PLENTY
}
