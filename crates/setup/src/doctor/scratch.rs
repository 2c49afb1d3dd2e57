//! A scratch project with a scratch home, in which a hook is fired through its wired command.

use std::cell::Cell;
use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clients::simulated::{self, Answer, Event};
use config::CONFIG_FILE;
use process::Job;
use tempfile::TempDir;

use super::settings::WiredFile;
use crate::wiring;

/// The project's one source file. Its check fails while it holds the word "broken".
pub const SOURCE_FILE: &str = "file.txt";
const CONFIG: &str = r#"[[check]]
name = "probe"
kind = "other"
run = "! grep broken file.txt"
"#;
const FIRST_COMMIT: &str =
    "git init -q . && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start";

pub struct Scratch<'a> {
    pub root: PathBuf,
    /// The hook on trial.
    binary: &'static str,
    home: PathBuf,
    file: &'a WiredFile,
    calls: Cell<u32>,
    _folder: TempDir,
}

impl<'a> Scratch<'a> {
    pub fn new(file: &'a WiredFile, binary: &'static str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let home = folder.path().canonicalize()?;
        let root = home.join("project");
        // The check is the user's own, so it runs although nothing trusts this project.
        for (owner, text) in [(&home, CONFIG), (&root, "")] {
            let config = owner.join(CONFIG_FILE);
            fs_err::create_dir_all(config.parent().unwrap_or(owner))?;
            fs_err::write(config, text)?;
        }
        fs_err::write(root.join(SOURCE_FILE), "committed")?;
        Ok(Self { root, binary, home, file, calls: Cell::new(0), _folder: folder })
    }

    pub fn commit(&self) -> Result<()> {
        self.run(&["/bin/sh", "-c", FIRST_COMMIT], String::new()).map(drop)
    }

    pub fn edit(&self, content: &str) -> Result<()> {
        Ok(fs_err::write(self.root.join(SOURCE_FILE), content)?)
    }

    pub fn new_call_id(&self) -> u32 {
        self.calls.set(self.calls.get() + 1);
        self.calls.get()
    }

    /// What the hook on trial answers.
    pub fn send(&self, event: Event) -> Result<Answer> {
        self.send_to(self.binary, event)
    }

    /// Some clients' hooks must see a command begin to make sense of its end. Returns the call's id.
    pub fn announce(&self, command: &str) -> Result<u32> {
        let id = self.new_call_id();
        let sent =
            Event::BeforeShell { id, command }.sent_by(self.file.client, self.binary, &self.root);
        if let Some(process) = sent.process_in(&self.file.settings, self.binary) {
            self.run(&process, sent.payload())?;
        }
        Ok(id)
    }

    pub fn send_to(&self, binary: &str, event: Event) -> Result<Answer> {
        let sent = event.sent_by(self.file.client, self.binary, &self.root);
        let process = sent
            .process_in(&self.file.settings, binary)
            .with_context(|| format!("{binary} is not wired on {}", sent.name))?;
        let output = self.run(&process, sent.payload())?;
        Answer::parse(&output).with_context(|| {
            format!("answers with `{}`, not JSON", text::one_line(output.trim(), 80))
        })
    }

    fn run(&self, words: &[&str], input: String) -> Result<String> {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.root).env_clear();
        command.env("PATH", env::join_paths(wiring::searched_folders())?).env("HOME", &self.home);
        for name in simulated::start_variables(self.file.client) {
            command.env(name, &self.root);
        }
        Job::new(command, Duration::from_secs(30)).input(input).run()?.output_of_success()
    }
}
