//! What one shell knows, and a subshell copies.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use crate::args::Args;
use crate::tree::Stmt;

/// Bounds the cost of a long `&&` list.
const REMEMBERED_SUCCESSES: usize = 64;

#[derive(Clone, Default)]
pub struct State {
    pub variables: Rc<BTreeMap<Rc<str>, Variable>>,
    pub functions: Rc<BTreeMap<String, Rc<Stmt>>>,
    /// `$0`, `$1` and so on.
    pub arguments: Rc<[String]>,
    pub cwd: PathBuf,
    pub cwd_if_cd_fails: Option<PathBuf>,
    /// For `cd -` and `popd`.
    pub previous_cwd: Option<PathBuf>,
    pub exits_on_error: bool,
    pub pipefail: bool,
    pub traps: Vec<Rc<str>>,
    pub leaving: Option<Leaving>,
    /// The latest commands that have succeeded if the shell gets here.
    pub succeeded: Rc<[usize]>,
}

#[derive(Clone, PartialEq)]
pub struct Variable {
    /// One for a scalar.
    pub values: Rc<[String]>,
    pub exported: bool,
}

/// What a `break`, `return` or `exit` is on its way out of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaving {
    Loop,
    Function,
    Shell,
}

impl State {
    pub fn set(&mut self, name: &str, values: Vec<String>, export: bool) {
        let exported = export || self.variables.get(name).is_some_and(|variable| variable.exported);
        Rc::make_mut(&mut self.variables)
            .insert(name.into(), Variable { values: values.into(), exported });
    }

    pub fn exported(&self) -> impl Iterator<Item = (String, String)> {
        let exported = self.variables.iter().filter(|(_, variable)| variable.exported);
        exported.map(|(name, variable)| {
            (name.to_string(), variable.values.first().cloned().unwrap_or_default())
        })
    }

    /// Takes the arguments of `set`, or the flags of a new shell.
    pub fn set_options(&mut self, args: &[String]) {
        let (options, rest) = Args::leading(args, "o");
        self.exits_on_error |=
            options.has("e") || options.values("o").any(|name| name == "errexit");
        self.pipefail |= options.values("o").any(|name| name == "pipefail");
        if rest.first().is_some_and(|first| first.starts_with('+')) {
            self.exits_on_error &= !rest[0].contains('e');
            self.pipefail &= !rest.iter().any(|word| word == "pipefail");
        } else if !rest.is_empty() {
            self.arguments = self.arguments.iter().take(1).chain(rest).cloned().collect();
        }
    }

    pub fn note_success(&mut self, commands: &[usize]) {
        let latest = commands.iter().rev().chain(self.succeeded.iter());
        self.succeeded = latest.take(REMEMBERED_SUCCESSES).copied().collect();
    }

    pub fn stop_leaving(&mut self, what: Leaving) {
        self.leaving.take_if(|leaving| *leaving == what);
    }
}

/// Whether a variable's name says that it holds a credential. Such values are never expanded.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let mut words = name.rsplit(['_', '-', '.']);
    match words.next().unwrap_or_default() {
        "KEY" => words.next().is_some_and(|kind| {
            !text::listed("PUBLIC PUB CACHE SORT PRIMARY SSH PUBLISHABLE", kind)
        }),
        "PASS" | "PAT" | "PWD" => words.next().is_some(),
        last => {
            ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY"]
                .iter()
                .any(|end| last.ends_with(end))
                || name.starts_with("SECRET_KEY")
        }
    }
}
