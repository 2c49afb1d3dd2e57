//! A session, written down as it happens.
//!
//! In a transcript, `#` starts a remark, `$` is what a person types and `>` is an event that the
//! hooks are sent. The decision or the exit code follows in brackets, and then each line that is
//! said, behind the name of its reader or its stream. The reason for an `ask` is written down as
//! the agent's, though the person who is asked reads it too.

use std::fmt;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::normalise::normalise;
use crate::support::{Answers, Ran, Sandbox, run};

/// What is done through the sandbox's own methods sets the scene, and is not written down.
pub struct Transcript {
    pub sandbox: Sandbox,
    text: String,
}

impl Deref for Transcript {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.text.trim_start())
    }
}

impl Transcript {
    pub fn new(sandbox: Sandbox) -> Self {
        Self { sandbox, text: String::new() }
    }

    pub fn remark(&mut self, remark: &str) {
        self.heading("#", remark);
    }

    /// Goes on in another sandbox.
    pub fn scene(&mut self, remark: &str, sandbox: Sandbox) {
        self.sandbox = sandbox;
        self.remark(remark);
    }

    /// Sets the scene with a script, and says so.
    #[track_caller]
    pub fn given(&mut self, remark: &str, script: &str) {
        self.sh(script);
        self.remark(remark);
    }

    /// Puts a shell script on PATH.
    pub fn stand_in(&self, program: &str, script: &str) {
        // Written by another process, since a file that one of our threads holds open while
        // another forks cannot be run.
        let file = self.home.join("bin").join(program);
        let mut writer = self.command("/bin/sh");
        writer.args(["-c", r#"cat > "$0""#]).arg(&file);
        run(&mut writer, &format!("#!/bin/sh\n{script}\n")).exits(0);
        std::fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// A person types one command, which may start with `NAME=VALUE`. No shell sees the line, so
    /// an argument is never run.
    pub fn types(&mut self, line: &str) {
        let words = shlex::split(line).unwrap();
        let program = words.iter().position(|word| !word.contains('=')).unwrap();
        let variables = words[..program].iter().filter_map(|word| word.split_once('='));
        let mut command = self.command(&words[program]);
        let ran = run(command.args(&words[program + 1..]).envs(variables), "");
        self.ran(line, &ran);
    }

    pub fn types_each(&mut self, lines: &[&str]) {
        lines.iter().for_each(|line| self.types(line));
    }

    /// A person runs a harmless script.
    pub fn shell(&mut self, script: &str) {
        let ran = run(self.command("/bin/sh").args(["-c", script]), "");
        self.ran(script, &ran);
    }

    #[track_caller]
    pub fn shows(&mut self, path: &str) {
        self.quote(&format!("The file {path}:"), &self.read(path));
    }

    pub fn quote(&mut self, remark: &str, text: &str) {
        self.remark(remark);
        self.said("", text);
    }

    pub fn event(&mut self, title: &str, event: &str, fields: Value) -> Answers {
        let answers = self.fire(event, fields);
        self.answered(title, &answers);
        answers
    }

    /// The agent proposes a command, which is never run.
    pub fn proposes(&mut self, command: &str) -> Answers {
        let answers = self.before("Bash", json!({"command": command}));
        self.answered(&format!("Bash: {command}"), &answers);
        answers
    }

    pub fn person_says(&mut self, prompt: &str) {
        let answers = self.prompt(prompt);
        self.answered(&format!("Prompt: {prompt}"), &answers);
    }

    pub fn agent_writes(&mut self, path: &str, content: &str) {
        let answers = self.sandbox.agent_writes(path, content);
        self.answered(&format!("Write {path}: {}", content.trim_end()), &answers);
    }

    pub fn agent_stops(&mut self, message: &str) {
        let answers = self.stop(message);
        self.answered(&format!("Stop: {message}"), &answers);
    }

    pub fn answered(&mut self, title: &str, answers: &Answers) {
        self.heading(">", title);
        if !answers.decision().is_empty() {
            self.push(&format!("[{}]\n", answers.decision()));
        }
        self.said("agent", &answers.to_agent());
        self.said("person", &answers.to_person());
        for crashed in answers.0.iter().filter(|ran| ![0, 2].contains(&ran.code)) {
            self.push(&format!("[exit {}]\n", crashed.code));
            self.said("stderr", &crashed.stderr);
        }
    }

    pub fn ran(&mut self, line: &str, ran: &Ran) {
        self.heading("$", line);
        if ran.code != 0 {
            self.push(&format!("[exit {}]\n", ran.code));
        }
        self.said("", &ran.stdout);
        self.said("stderr", &ran.stderr);
    }

    fn heading(&mut self, mark: &str, title: &str) {
        let mut indent = "";
        self.push("\n");
        for line in title.lines() {
            self.push(&(format!("{mark} {indent}{line}").trim_end().to_owned() + "\n"));
            indent = "  ";
        }
    }

    fn said(&mut self, reader: &str, text: &str) {
        let line = |line| format!("{reader:>6} | {line}").trim_end().to_owned() + "\n";
        self.push(&text.lines().map(line).collect::<String>());
    }

    fn push(&mut self, text: &str) {
        self.text += &normalise(text, &self.sandbox);
    }
}
