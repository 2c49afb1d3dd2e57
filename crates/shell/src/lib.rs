//! Shell text in, the commands that it would run out. Nothing is executed.
//!
//! [`read`] walks the text as a shell would, with words expanded, `cd` tracked, and wrappers,
//! script files and project scripts followed. Where it cannot know which branch runs, it takes
//! both; where it cannot know a value, it leaves a [`Gap`].
//!
//! `parse` makes a `tree` of the text, and the `Walker` takes a `Machine` through it. The machine
//! is the imagined shell: its `State`, the `Files` as it would find them, and the `Listing` of
//! commands so far, whose `Budget` ends the work. The `Expander` turns words into values. The
//! grammar is recursive, so whatever finds more commands hands them back through the `Walk` trait.

mod args;
mod budget;
mod builtins;
mod contents;
mod expand;
mod files;
mod flow;
mod gap;
mod git_aliases;
mod inline;
mod interpreters;
pub mod limits;
mod listing;
mod machine;
mod package;
mod parse;
mod pattern;
mod programs;
mod recipes;
mod salvage;
mod script;
mod shells;
mod simple;
mod state;
mod tree;
mod variables;
mod walker;
mod words;
mod wrappers;

use std::path::Path;

pub use args::Args;
pub use files::{join, normalize};
pub use gap::{Gap, Origin, is_gap, is_known};
pub use interpreters::{Interpreter, InterpreterKind};
pub use package::{PackageScripts, Stage};
pub use parse::chain;
pub use pattern::{braces, matches};
pub use programs::echoed;
pub use script::{Access, Code, Command, Place, Redirect, Script, Sink};
pub use state::is_secret_name;

/// Reads `text` as if it were run in `cwd` with this process's environment.
pub fn read(text: &str, cwd: &Path) -> Script {
    read_with(text, cwd, &|name| std::env::var(name).ok())
}

/// Reads `text` as if it were run in `cwd` with the environment `env`.
pub fn read_with(text: &str, cwd: &Path, env: &dyn Fn(&str) -> Option<String>) -> Script {
    walker::read(text, cwd, env, files::Files::default())
}

/// As [`read_with`], for commands that will run another day: each glob stays a gap of
/// [`Origin::Pattern`], and is not replaced by today's files.
pub fn read_unglobbed(text: &str, cwd: &Path, env: &dyn Fn(&str) -> Option<String>) -> Script {
    let mut files = files::Files::default();
    files.keeps_globs = true;
    walker::read(text, cwd, env, files)
}
