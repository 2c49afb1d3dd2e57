//! The sandbox: a scratch HOME and project, and nothing of the machine but a few listed tools.

mod board;
pub mod chat;
mod claude;
mod gate;
mod github;
mod guards;
mod happenings;
mod hooks;
pub mod http;
mod model;
pub mod responses;
mod roles;
mod routines;
pub mod script;
mod terminal;
mod tools;
mod waiting;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use board::WORKER;
pub use gate::CALC_TESTS;
pub use hooks::{Answers, fresh_id};
pub use model::{Model, Turn, bash, call, say, write};
use serde_json::Value;
pub use terminal::Terminal;
pub use waiting::{PATIENCE, Ran, finish, finish_within, run, shell_wait, wait_until};

/// A real test suite that needs only `sh`: it passes while `answer.txt` says 42.
pub const TAP_SUITE: &str = r#"echo 1..1
if [ "$(cat answer.txt)" = 42 ]; then echo "ok 1 - knows the answer"; else
  echo "not ok 1 - knows the answer"; echo "  # expected 42, got $(cat answer.txt)"; exit 1
fi
"#;

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    /// The project, with a space in its path as people's have.
    pub root: PathBuf,
    /// The session that fired events belong to.
    pub session: String,
}

/// This build's, unless `TENTER_TEST_BINARIES` names a folder of installed ones.
pub fn binaries() -> PathBuf {
    let built = || Path::new(env!("CARGO_BIN_EXE_tenter")).parent().unwrap().to_owned();
    std::env::var_os("TENTER_TEST_BINARIES").map_or_else(built, PathBuf::from)
}

impl Sandbox {
    /// An empty folder that is no repository.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("home");
        let sandbox =
            Self { root: home.join("my app"), home, session: "session-1".into(), _folder: folder };
        for folder in [
            sandbox.root.clone(),
            sandbox.home.join("bin"),
            sandbox.home.with_file_name("tmp"),
            sandbox.tools(),
        ] {
            std::fs::create_dir_all(folder).unwrap();
        }
        tools::link_all(&sandbox.tools());
        sandbox.write(
            "../.gitconfig",
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
        );
        sandbox
    }

    /// A repository with these files committed.
    pub fn repository(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox.sh("git init -q && git add -A && git commit -q --allow-empty -m start");
        sandbox
    }

    /// A repository set up by `tenter init`, with `check` as its only check, and all of it
    /// committed.
    pub fn project(files: &[(&str, &str)], check: &str) -> Self {
        let sandbox = Self::repository(files);
        sandbox.write(
            ".claude/tenter.toml",
            &format!("[[check]]\nname = \"test\"\nkind = \"test\"\nrun = {check:?}\n"),
        );
        sandbox.sh("tenter init && git add -A && git commit -qm tenterhooks");
        sandbox
    }

    /// A project whose check runs `TAP_SUITE`, with `answer` in `answer.txt`.
    pub fn with_answer(answer: &str) -> Self {
        Self::project(&[("tests/run.sh", TAP_SUITE), ("answer.txt", answer)], "sh tests/run.sh")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    /// Puts a script on PATH. A child makes the copy that is run, since a file that one of our
    /// threads holds open while another forks cannot be.
    pub fn install(&self, program: &str, script: &str) {
        self.write(&format!("../bin/{program}.new"), script);
        self.sh(&format!(
            "cd ~/bin; rm -f {program}; cp {program}.new {program}; chmod +x {program}; \
             rm {program}.new"
        ));
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.write(path, &text.replace(from, to));
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// The folder of links to those of the machine's programs that may be used.
    pub fn tools(&self) -> PathBuf {
        self.home.with_file_name("tools")
    }

    /// Lets in more of the machine's programs, by their space-separated names. One that is not
    /// installed fails the test.
    pub fn needs(&self, programs: &str) {
        tools::link_installed(&self.tools(), programs);
    }

    /// The sandbox's PATH: our binaries, `~/bin`, and the tools.
    pub fn search_path(&self) -> String {
        let folders = [binaries(), self.home.join("bin"), self.tools()];
        folders.map(|folder| folder.display().to_string()).join(":")
    }

    /// A command that runs in the project, with none of the outer environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // By its full path if it is ours, which also spares the benchmark a fork.
        let ours = Some(binaries().join(program.as_ref())).filter(|ours| ours.is_file());
        let mut command =
            Command::new(ours.as_ref().map_or(program.as_ref(), |ours| ours.as_os_str()));
        command.current_dir(&self.root).env_clear().env("HOME", &self.home).env("LANG", "C.UTF-8");
        command.env("PATH", self.search_path());
        command.env("TMPDIR", self.home.with_file_name("tmp"));
        // So that rustup's proxies still find their toolchain.
        command.envs(
            ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command
    }

    /// Run a script that must succeed, and return its stdout.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        run(self.command("/bin/sh").args(["-ec", script]), "").exits(0).stdout
    }

    pub fn tenter(&self, arguments: &[&str]) -> Ran {
        run(self.command("tenter").args(arguments), "")
    }
}
