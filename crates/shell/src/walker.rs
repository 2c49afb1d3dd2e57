//! Walks the tree as a shell would, listing each command instead of running it.

use std::borrow::Cow;
use std::mem;
use std::path::Path;

use crate::expand::Expander;
use crate::files::{Files, join};
use crate::gap::{is_gap, is_known};
use crate::machine::{Machine, Outcome, Walk};
use crate::script::{Access, Command, Place, Redirect, Script, Sink};
use crate::tree::{Fd, Node, Redirection, Stmt};
use crate::variables::Environment;
use crate::{flow, simple};

pub fn read(text: &str, cwd: &Path, env: Environment, files: Files) -> Script {
    let at = Command { failure_shows: true, ..Command::default() };
    // A character that we would take for a gap is as good as any other unknown one.
    let text =
        if is_known(text) { text.into() } else { Cow::from(text.replace(is_gap, "\u{FFFD}")) };
    let mut machine = Machine::new(cwd, env, files, &Walker);
    let outcome = machine.subshell(&at, |machine| {
        let mut outcome = machine.text(&text, &at);
        // After an `exit`, the status is no longer that of the last statement.
        if machine.listing.script.commands.iter().any(exits_with_success) {
            outcome.proves.clear();
        } else {
            outcome.proves.extend(machine.state.succeeded.iter());
        }
        outcome
    });
    let script = machine.listing.finish();
    Script { typed: text.into_owned(), proven_by_success: outcome.proves, ..script }
}

fn exits_with_success(command: &Command) -> bool {
    command.program() == "exit" && command.args().iter().all(|status| status == "0")
}

struct Walker;

impl Walk for Walker {
    fn block(&self, machine: &mut Machine, block: &[Stmt], at: &Command) -> Outcome {
        let mut outcome = Outcome::status(Some(true));
        for (index, stmt) in block.iter().enumerate() {
            if machine.state.leaving.is_some() {
                break;
            }
            let ends_on_failure =
                machine.state.exits_on_error && !matches!(stmt.node, Node::Chain(..));
            let before = machine.state.cwd_if_cd_fails.clone();
            outcome.then(self.stmt(
                machine,
                stmt,
                at.hiding_failure(index + 1 < block.len() && !ends_on_failure),
            ));
            if ends_on_failure {
                machine.state.note_success(&outcome.proves);
            }
            if machine.state.exits_on_error && machine.state.cwd_if_cd_fails.is_some() {
                machine.state.cwd_if_cd_fails = before;
            }
        }
        outcome
    }

    fn stmt(&self, machine: &mut Machine, stmt: &Stmt, mut at: Command) -> Outcome {
        at.failure_shows &= !stmt.negated && !stmt.background;
        at.background |= stmt.background;
        if !stmt.source.is_empty() {
            at.source = stmt.source.clone();
        }
        let mut outcome = machine.deeper(|machine| {
            if stmt.background {
                machine.subshell(&at.beside(), |machine| redirected(machine, stmt, at))
            } else {
                redirected(machine, stmt, at)
            }
        });
        outcome.succeeds = outcome.succeeds.map(|succeeds| succeeds != stmt.negated);
        if stmt.negated || stmt.background {
            outcome.proves.clear();
        }
        outcome
    }

    fn run(&self, machine: &mut Machine, words: Vec<String>, at: Command) -> Outcome {
        simple::run(machine, words, at)
    }
}

fn redirected(machine: &mut Machine, stmt: &Stmt, mut at: Command) -> Outcome {
    let mut written = None;
    for redirection in &stmt.redirects {
        match redirection {
            Redirection::Text(word) => {
                at.input = Some(Expander::new(machine).string(word, &at).into())
            }
            Redirection::Copy { from: 2, to: 1 } => at.stderr = at.stdout.clone(),
            Redirection::Copy { from: 1, to: 2 } => at.stdout = at.stderr.clone(),
            Redirection::Copy { .. } => {}
            Redirection::File { fd, access, path } => {
                let path =
                    Expander::new(machine).fields(path, &at).into_iter().next().unwrap_or_default();
                let file = join(&machine.state.cwd, &path);
                if *access == Access::Read {
                    at.input = Some(machine.contents().content(&path).into());
                } else if !text::listed("/dev/stdout /dev/stderr /dev/tty", &path) {
                    if matches!(fd, Fd::One(2) | Fd::BothOutputs) {
                        at.stderr = Sink::File(file.clone());
                    }
                    if matches!(fd, Fd::One(1) | Fd::BothOutputs) {
                        at.stdout = Sink::File(file);
                        written = Some((path.clone(), *access));
                    }
                }
                at.redirects.push(Redirect { access: *access, path });
            }
        }
    }
    let here = at.place == Place::Here;
    let mut outcome = flow::node(machine, &stmt.node, at);
    if here && let Some((path, access)) = written {
        machine.contents().write(&path, access, &mem::take(&mut outcome.output));
    }
    outcome
}
