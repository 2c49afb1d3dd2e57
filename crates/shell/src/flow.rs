//! Pipelines, branches and loops.

use std::mem;
use std::path::PathBuf;
use std::rc::Rc;

use crate::reader::{Outcome, Reader};
use crate::state::{Leaving, State, Variable};
use crate::tree::{Block, Node, Stmt, Word};
use crate::{Command, Sink, is_known, pattern};

/// A loop over more words than this is read once, with a gap for its variable.
const UNROLLED_WORDS: usize = 32;
/// So is every loop once this many commands are listed.
const UNROLLED_COMMANDS: usize = 1_000;

impl Reader<'_> {
    pub fn node(&mut self, node: &Node, at: Command) -> Outcome {
        if !at.redirects.is_empty() && !matches!(node, Node::Simple { .. }) {
            self.list(Vec::new(), at.clone());
        }
        let cd_fails = self.state.cwd_if_cd_fails.clone();
        match node {
            Node::Simple { assignments, words } => self.simple(assignments, words, at),
            Node::Pipeline(stages) => self.pipeline(stages, &at),
            Node::Chain(first, rest) => {
                let last_or = rest.iter().rposition(|(on_success, _)| !on_success);
                let mut outcome = self.stmt(first, at.hiding_failure(last_or.is_some()));
                for (index, (on_success, stmt)) in rest.iter().enumerate() {
                    let next =
                        self.either(
                            outcome.succeeds,
                            &cd_fails,
                            |reader, succeeded| match succeeded == *on_success {
                                true => reader.stmt(stmt, at.hiding_failure(last_or > Some(index))),
                                false => Outcome::status(Some(succeeded)),
                            },
                        );
                    outcome.then(next);
                }
                outcome
            }
            Node::Group(block) => self.block(block, &at),
            Node::Subshell(block) => self.subshell(&at, |reader| reader.block(block, &at)),
            Node::If { condition, then, otherwise } => {
                let test = self.block(condition, &at.hiding_failure(true));
                self.either(test.succeeds, &cd_fails, |reader, holds| {
                    reader.block(if holds { then } else { otherwise }, &at)
                })
            }
            Node::While { condition, body } => {
                let test = self.block(condition, &at.hiding_failure(true));
                self.loop_body(body, test.succeeds, &Command { input: None, ..at.beside() })
            }
            Node::For { name, words, body } => self.for_each(name, words, body, &at),
            Node::Case { word, arms } => self.case(word, arms, &at),
            Node::Function { name, body } => {
                self.spend(32 * self.state.functions.len());
                Rc::make_mut(&mut self.state.functions).insert(name.clone(), Rc::clone(body));
                Outcome::status(Some(true))
            }
            Node::Expression(word) => {
                self.string(word, &at);
                Outcome::default()
            }
        }
    }

    fn pipeline(&mut self, stages: &[Stmt], at: &Command) -> Outcome {
        let mut outcome = Outcome::default();
        for (index, stage) in stages.iter().enumerate() {
            let last = index + 1 == stages.len();
            let mut here = at.hiding_failure(!last && !self.state.pipefail);
            if index > 0 {
                here.input = Some(mem::take(&mut outcome.output).into());
                here.piped_from = self.script.commands.len().checked_sub(1);
            }
            if !last {
                here.stdout = Sink::Pipe;
            }
            outcome = self.subshell(at, |reader| reader.stmt(stage, here));
        }
        Outcome { succeeds: None, ..outcome }
    }

    fn for_each(&mut self, name: &str, words: &[Word], body: &Block, at: &Command) -> Outcome {
        let mut values: Vec<String> = words.iter().flat_map(|word| self.fields(word, at)).collect();
        if values.len() > UNROLLED_WORDS
            || (!values.is_empty() && self.script.commands.len() > UNROLLED_COMMANDS)
        {
            values = vec![self.one_of(name, values)];
        }
        let mut outcome = Outcome::default();
        for value in values {
            self.state.set(name, vec![value], false);
            outcome.then(self.loop_body(body, Some(true), at));
        }
        outcome
    }

    fn loop_body(&mut self, body: &Block, runs: Option<bool>, at: &Command) -> Outcome {
        let at = at.hiding_failure(!self.state.exits_on_error);
        let cd_fails = self.state.cwd_if_cd_fails.clone();
        let outcome = self.either(runs, &cd_fails, |reader, runs| {
            reader.block(if runs { body } else { &[] }, &at)
        });
        self.state.stop_leaving(Leaving::Loop);
        Outcome { succeeds: None, ..outcome }
    }

    fn case(&mut self, word: &Word, arms: &[(Vec<Word>, Block)], at: &Command) -> Outcome {
        let (value, cd_fails) = (self.string(word, at), self.state.cwd_if_cd_fails.clone());
        let mut outcome = Outcome::default();
        for (patterns, body) in arms {
            let patterns: Vec<String> =
                patterns.iter().map(|pattern| self.pattern(pattern, at)).collect();
            let known = is_known(&value) && patterns.iter().all(|pattern| is_known(pattern));
            let chosen =
                known.then(|| patterns.iter().any(|pattern| pattern::matches(pattern, &value)));
            outcome.then(self.either(chosen, &cd_fails, |reader, chosen| {
                reader.block(if chosen { body } else { &[] }, at)
            }));
            if chosen == Some(true) {
                break;
            }
        }
        outcome
    }

    /// Reads the branch that `holds` selects or, if that is unknown, both, and then merges their states.
    /// `cd_failed` is `cwd_if_cd_fails` from before the test, which shows whether the test was a doubtful `cd`.
    fn either(
        &mut self,
        holds: Option<bool>,
        cd_failed: &Option<PathBuf>,
        branch: impl Fn(&mut Self, bool) -> Outcome,
    ) -> Outcome {
        if self.state.leaving.is_some() {
            return Outcome::default();
        }
        if let Some(holds) = holds {
            return branch(self, holds);
        }
        let mut failed = self.state.clone();
        let tests_cd =
            self.state.cwd_if_cd_fails.is_some() && self.state.cwd_if_cd_fails != *cd_failed;
        if tests_cd {
            failed.cwd = mem::replace(&mut self.state.cwd_if_cd_fails, cd_failed.clone())
                .unwrap_or_default();
            failed.cwd_if_cd_fails.clone_from(cd_failed);
        }
        self.doubt += 1;
        let yes = branch(self, true);
        let succeeded = mem::replace(&mut self.state, failed);
        let no = branch(self, false);
        self.doubt -= 1;
        if succeeded.leaving.is_none() {
            let failed = mem::replace(&mut self.state, succeeded);
            if failed.leaving.is_none() {
                self.merge(failed, tests_cd);
            }
        }
        Outcome {
            succeeds: yes.succeeds.filter(|_| yes.succeeds == no.succeeds),
            output: yes.output + &no.output,
        }
    }

    fn merge(&mut self, other: State, tests_cd: bool) {
        if tests_cd && other.cwd != self.state.cwd {
            self.state.cwd_if_cd_fails = Some(other.cwd);
        }
        if Rc::ptr_eq(&other.variables, &self.state.variables) {
            return;
        }
        for (name, theirs) in other.variables.iter() {
            let values = match self.state.variables.get(name).cloned() {
                Some(ours) if Rc::ptr_eq(&ours.values, &theirs.values) => continue,
                Some(Variable { values, .. }) if values.len() == 1 && theirs.values.len() == 1 => {
                    vec![self.one_of(name, [&values[..], &theirs.values].concat())]
                }
                Some(ours) if ours.values.len() >= theirs.values.len() => continue,
                _ => theirs.values.to_vec(),
            };
            self.spend(values.iter().map(String::len).sum());
            self.state.set(name, values, theirs.exported);
        }
    }
}
