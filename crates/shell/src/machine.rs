//! The imagined shell that a text is read in.

use std::mem;
use std::path::{Path, PathBuf};

use crate::contents::Contents;
use crate::files::Files;
use crate::limits;
use crate::listing::Listing;
use crate::parse::{Faults, parse};
use crate::script::Command;
use crate::state::State;
use crate::tree::Stmt;
use crate::variables::{Environment, Variables};

/// The way back into the walk, for a word, a wrapper or a script that holds more commands.
pub trait Walk {
    fn block(&self, machine: &mut Machine, block: &[Stmt], at: &Command) -> Outcome;
    fn stmt(&self, machine: &mut Machine, stmt: &Stmt, at: Command) -> Outcome;
    /// A simple command whose words are already expanded.
    fn run(&self, machine: &mut Machine, words: Vec<String>, at: Command) -> Outcome;
}

pub struct Machine<'a> {
    pub listing: Listing,
    pub state: State,
    pub files: Files,
    pub env: Environment<'a>,
    walker: &'a dyn Walk,
}

/// How a statement ends and what it prints, as far as that is known.
#[derive(Default)]
pub struct Outcome {
    pub succeeds: Option<bool>,
    pub output: String,
    /// The commands that have succeeded if the statement has.
    pub proves: Vec<usize>,
}

impl Outcome {
    pub fn printing(output: impl Into<String>) -> Self {
        Self { succeeds: Some(true), output: output.into(), proves: Vec::new() }
    }

    pub fn status(succeeds: Option<bool>) -> Self {
        Self { succeeds, ..Self::default() }
    }

    pub fn then(&mut self, next: Self) {
        self.succeeds = next.succeeds;
        self.proves = next.proves;
        self.output.push_str(&next.output);
    }
}

impl<'a> Machine<'a> {
    pub fn new(cwd: &Path, env: Environment<'a>, files: Files, walker: &'a dyn Walk) -> Self {
        let state = State {
            cwd: cwd.to_owned(),
            arguments: ["bash".to_owned()].into(),
            ..State::default()
        };
        Self { listing: Listing::default(), state, files, env, walker }
    }

    pub fn contents(&mut self) -> Contents<'_> {
        Contents { files: &mut self.files, listing: &mut self.listing, cwd: &self.state.cwd }
    }

    pub fn lookup(&mut self, name: &str, at: &Command) -> Option<Vec<String>> {
        Variables { state: &self.state, env: self.env, listing: &mut self.listing }.lookup(name, at)
    }

    pub fn block(&mut self, block: &[Stmt], at: &Command) -> Outcome {
        self.walker.block(self, block, at)
    }

    pub fn stmt(&mut self, stmt: &Stmt, at: Command) -> Outcome {
        self.walker.stmt(self, stmt, at)
    }

    pub fn run(&mut self, words: Vec<String>, at: Command) -> Outcome {
        self.walker.run(self, words, at)
    }

    /// Runs `read` one level deeper, unless that is past a limit.
    pub fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        // A step is charged for the variables that it may copy or merge.
        let cost = 64 + 8 * self.state.variables.len() + self.state.cwd.as_os_str().len();
        if !self.listing.budget.descend(cost) {
            return Outcome::default();
        }
        let outcome = read(self);
        self.listing.budget.ascend();
        self.listing.spend(outcome.output.len() / 8);
        outcome
    }

    pub fn text(&mut self, text: &str, at: &Command) -> Outcome {
        if text.len() > limits::TEXT {
            self.listing
                .budget
                .hit_limit(|| format!("it is longer than {} MB", limits::TEXT >> 20));
            return Outcome::default();
        }
        if !self.listing.spend(text.len() * 2) {
            return Outcome::default();
        }
        let mut faults = Faults::default();
        let block = if text.contains('\r') {
            parse(&text.replace("\r\n", "\n"), &mut faults)
        } else {
            parse(text.trim_start_matches('\u{FEFF}'), &mut faults)
        };
        self.listing.script.garbled |= faults.garbled;
        if faults.too_complex {
            self.listing
                .budget
                .hit_limit(|| "it is too long or too deeply nested to parse".to_owned());
        }
        self.block(&block, at)
    }

    /// Runs `read` on a copy of the state, and then the traps that it set.
    pub fn subshell(&mut self, at: &Command, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = self.state.clone();
        self.state.traps.clear();
        let outcome = read(self);
        while let Some(trap) = self.state.traps.pop()
            && self.listing.spend(4096)
        {
            self.state.leaving = None;
            self.text(&trap, &at.hiding_failure(true));
        }
        self.state = outer;
        outcome
    }

    pub fn in_folder(
        &mut self,
        folder: PathBuf,
        command: &Command,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        self.subshell(command, |machine| {
            if folder != machine.state.cwd {
                (machine.state.cwd, machine.state.cwd_if_cd_fails) = (folder, None);
            }
            read(machine)
        })
    }

    /// Reads `code` in a shell that has only the exported variables.
    pub fn new_shell(
        &mut self,
        code: &str,
        flags: &[String],
        arguments: &[String],
        at: &Command,
    ) -> Outcome {
        let code = self.contents().filled_in(code, 0);
        self.in_new_shell(at, |machine| {
            if !arguments.is_empty() {
                machine.state.arguments = arguments.into();
            }
            machine.state.set_options(flags);
            machine.text(&code, at)
        })
    }

    pub fn in_new_shell(
        &mut self,
        at: &Command,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let outcome = self.subshell(at, |machine| {
            let State { cwd, cwd_if_cd_fails, succeeded, .. } = mem::take(&mut machine.state);
            // A shell that is given no `$0` has its own name there.
            let arguments = ["sh".to_owned()].into();
            machine.state =
                State { arguments, cwd, cwd_if_cd_fails, succeeded, ..State::default() };
            for (name, value) in &at.env {
                machine.state.set(name, vec![value.clone()], true);
            }
            read(machine)
        });
        Outcome { succeeds: None, ..outcome }
    }
}
