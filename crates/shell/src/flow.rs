//! Pipelines, branches and loops.

use std::mem;
use std::path::PathBuf;
use std::rc::Rc;

use crate::expand::Expander;
use crate::gap::is_known;
use crate::machine::{Machine, Outcome};
use crate::script::{Command, Sink};
use crate::state::{Leaving, State, Variable};
use crate::tree::{Block, Node, Stmt, Word};
use crate::{pattern, simple};

/// A loop over more words than this is read once, with a gap for its variable.
const UNROLLED_WORDS: usize = 32;
/// So is every loop once this many commands are listed.
const UNROLLED_COMMANDS: usize = 1_000;

pub fn node(machine: &mut Machine, node: &Node, at: Command) -> Outcome {
    if !at.redirects.is_empty() && !matches!(node, Node::Simple { .. }) {
        machine.listing.list(Vec::new(), at.clone(), &machine.state);
    }
    let cd_fails = machine.state.cwd_if_cd_fails.clone();
    match node {
        Node::Simple { assignments, words } => simple::simple(machine, assignments, words, at),
        Node::Pipeline(stages) => pipeline(machine, stages, &at),
        Node::Chain(first, rest) => {
            let last_or = rest.iter().rposition(|(on_success, _)| !on_success);
            let mut outcome = machine.stmt(first, at.hiding_failure(last_or.is_some()));
            for (index, (on_success, stmt)) in rest.iter().enumerate() {
                let mut proven = mem::take(&mut outcome.proves);
                let mut proven_next = Vec::new();
                let next = either(machine, outcome.succeeds, &cd_fails, |machine, succeeded| {
                    if succeeded {
                        machine.state.note_success(&proven);
                    }
                    if succeeded != *on_success {
                        return Outcome::status(Some(succeeded));
                    }
                    let mut next = machine.stmt(stmt, at.hiding_failure(last_or > Some(index)));
                    proven_next = mem::take(&mut next.proves);
                    next
                });
                outcome.then(next);
                if *on_success {
                    proven.append(&mut proven_next);
                    outcome.proves = proven;
                }
            }
            outcome
        }
        Node::Group(block) => machine.block(block, &at),
        Node::Subshell(block) => machine.subshell(&at, |machine| machine.block(block, &at)),
        Node::If { condition, then, otherwise } => {
            let test = machine.block(condition, &at.hiding_failure(true));
            either(machine, test.succeeds, &cd_fails, |machine, holds| {
                if holds {
                    machine.state.note_success(&test.proves);
                }
                machine.block(if holds { then } else { otherwise }, &at)
            })
        }
        Node::While { condition, body } => {
            let test = machine.block(condition, &at.hiding_failure(true));
            loop_body(machine, body, test.succeeds, &Command { input: None, ..at.beside() })
        }
        Node::For { name, words, body } => for_each(machine, name, words, body, &at),
        Node::Case { word, arms } => case(machine, word, arms, &at),
        Node::Function { name, body } => {
            machine.listing.spend(32 * machine.state.functions.len());
            Rc::make_mut(&mut machine.state.functions).insert(name.clone(), Rc::clone(body));
            Outcome::status(Some(true))
        }
        Node::Expression(word) => {
            Expander::new(machine).string(word, &at);
            Outcome::default()
        }
    }
}

fn pipeline(machine: &mut Machine, stages: &[Stmt], at: &Command) -> Outcome {
    let mut outcome = Outcome::default();
    for (index, stage) in stages.iter().enumerate() {
        let last = index + 1 == stages.len();
        let mut here = at.hiding_failure(!last && !machine.state.pipefail);
        if index > 0 {
            here.input = Some(mem::take(&mut outcome.output).into());
            here.piped_from = machine.listing.script.commands.len().checked_sub(1);
        }
        if !last {
            here.stdout = Sink::Pipe;
        }
        outcome = machine.subshell(at, |machine| machine.stmt(stage, here));
    }
    Outcome { succeeds: None, ..outcome }
}

fn for_each(
    machine: &mut Machine,
    name: &str,
    words: &[Word],
    body: &Block,
    at: &Command,
) -> Outcome {
    let mut values: Vec<String> =
        words.iter().flat_map(|word| Expander::new(machine).fields(word, at)).collect();
    if values.len() > UNROLLED_WORDS
        || (!values.is_empty() && machine.listing.script.commands.len() > UNROLLED_COMMANDS)
    {
        values = vec![machine.listing.one_of(name, values)];
    }
    let mut outcome = Outcome::default();
    for value in values {
        machine.state.set(name, vec![value], false);
        outcome.then(loop_body(machine, body, Some(true), at));
    }
    outcome
}

fn loop_body(machine: &mut Machine, body: &Block, runs: Option<bool>, at: &Command) -> Outcome {
    let at = at.hiding_failure(!machine.state.exits_on_error);
    let cd_fails = machine.state.cwd_if_cd_fails.clone();
    let outcome = either(machine, runs, &cd_fails, |machine, runs| {
        machine.block(if runs { body } else { &[] }, &at)
    });
    machine.state.stop_leaving(Leaving::Loop);
    Outcome { succeeds: None, ..outcome }
}

fn case(machine: &mut Machine, word: &Word, arms: &[(Vec<Word>, Block)], at: &Command) -> Outcome {
    let value = Expander::new(machine).string(word, at);
    let cd_fails = machine.state.cwd_if_cd_fails.clone();
    let mut outcome = Outcome::default();
    for (patterns, body) in arms {
        let patterns: Vec<String> =
            patterns.iter().map(|pattern| Expander::new(machine).pattern(pattern, at)).collect();
        let known = is_known(&value) && patterns.iter().all(|pattern| is_known(pattern));
        let chosen =
            known.then(|| patterns.iter().any(|pattern| pattern::matches(pattern, &value)));
        outcome.then(either(machine, chosen, &cd_fails, |machine, chosen| {
            machine.block(if chosen { body } else { &[] }, at)
        }));
        if chosen == Some(true) {
            break;
        }
    }
    outcome
}

/// Reads the branch that `holds` selects or, if that is unknown, both, and then merges their
/// states.
/// `cd_failed` is `cwd_if_cd_fails` from before the test, which shows whether the test was a
/// doubtful `cd`.
fn either(
    machine: &mut Machine,
    holds: Option<bool>,
    cd_failed: &Option<PathBuf>,
    mut branch: impl FnMut(&mut Machine, bool) -> Outcome,
) -> Outcome {
    if machine.state.leaving.is_some() {
        return Outcome::default();
    }
    if let Some(holds) = holds {
        return branch(machine, holds);
    }
    let mut failed = machine.state.clone();
    let tests_cd =
        machine.state.cwd_if_cd_fails.is_some() && machine.state.cwd_if_cd_fails != *cd_failed;
    if tests_cd {
        failed.cwd =
            mem::replace(&mut machine.state.cwd_if_cd_fails, cd_failed.clone()).unwrap_or_default();
        failed.cwd_if_cd_fails.clone_from(cd_failed);
    }
    machine.listing.doubt += 1;
    let yes = branch(machine, true);
    let succeeded = mem::replace(&mut machine.state, failed);
    let no = branch(machine, false);
    machine.listing.doubt -= 1;
    if succeeded.leaving.is_none() {
        let failed = mem::replace(&mut machine.state, succeeded);
        if failed.leaving.is_none() {
            merge(machine, failed, tests_cd);
        }
    }
    Outcome {
        succeeds: yes.succeeds.filter(|_| yes.succeeds == no.succeeds),
        output: yes.output + &no.output,
        proves: Vec::new(),
    }
}

fn merge(machine: &mut Machine, other: State, tests_cd: bool) {
    let in_both = other.succeeded.iter().filter(|id| machine.state.succeeded.contains(id));
    machine.state.succeeded = in_both.copied().collect();
    if tests_cd && other.cwd != machine.state.cwd {
        machine.state.cwd_if_cd_fails = Some(other.cwd);
    }
    if Rc::ptr_eq(&other.variables, &machine.state.variables) {
        return;
    }
    for (name, theirs) in other.variables.iter() {
        let values = match machine.state.variables.get(name).cloned() {
            Some(ours) if Rc::ptr_eq(&ours.values, &theirs.values) => continue,
            Some(Variable { values, .. }) if values.len() == 1 && theirs.values.len() == 1 => {
                vec![machine.listing.one_of(name, [&values[..], &theirs.values].concat())]
            }
            Some(ours) if ours.values.len() >= theirs.values.len() => continue,
            _ => theirs.values.to_vec(),
        };
        machine.listing.spend(values.iter().map(String::len).sum());
        machine.state.set(name, values, theirs.exported);
    }
}
