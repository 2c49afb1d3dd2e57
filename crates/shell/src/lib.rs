//! Shell text in, the commands that it would run out. Nothing is executed.
//!
//! [`read`] walks the text as a shell would, with words expanded, `cd` tracked, and wrappers, script files and
//! project scripts followed. Where it cannot know which branch runs, it takes both; where it cannot know a
//! value, it leaves a [`Gap`].

mod args;
mod builtins;
mod expand;
mod files;
mod flow;
mod gap;
mod git_aliases;
mod inline;
mod parse;
mod pattern;
mod programs;
mod reader;

mod recipes;
mod salvage;
mod script;
mod shells;
mod state;
mod tree;
mod wrappers;

use std::path::Path;

pub use args::Args;
pub use files::{join, normalize};
pub use gap::{Gap, Origin, is_gap, is_known};
pub use pattern::matches;
pub use script::{Access, Command, Place, Redirect, Script, Sink};
pub use state::is_secret_name;

/// Bounds on the work done for one text, all well above real use.
pub mod limits {
    /// Bytes in the text, or in a script file that it runs.
    pub const TEXT: usize = 4 << 20;
    /// Bytes in all expanded words and scripts together.
    pub const EXPANDED: usize = 8 * TEXT;
    pub const COMMANDS: usize = 20_000;
    /// Levels of compound commands, substitutions, wrappers and scripts inside one another.
    pub const DEPTH: usize = 64;
    /// Levels of `${...}` inside one another.
    pub const PARAMETER_DEPTH: usize = 12;
    /// For one pass of the parser.
    pub const PARSE_TIME: std::time::Duration = std::time::Duration::from_secs(2);
    /// Words from the braces in one word.
    pub const BRACE_WORDS: usize = 1_000;
    /// Folder entries looked at for all globs together.
    pub const GLOB_ENTRIES: usize = 10_000;
}

/// Reads `text` as if it were run in `cwd` with this process's environment.
pub fn read(text: &str, cwd: &Path) -> Script {
    read_with(text, cwd, &|name| std::env::var(name).ok())
}

/// Reads `text` as if it were run in `cwd` with the environment `env`.
pub fn read_with(text: &str, cwd: &Path, env: &dyn Fn(&str) -> Option<String>) -> Script {
    reader::Reader::new(cwd, env).read(text)
}

/// `word` as shell text that stands for exactly that word.
fn quote(word: &str) -> String {
    // The one thing that cannot be quoted is a NUL, which no argument can hold.
    shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned()
}

fn quote_all<S: AsRef<str>>(words: &[S]) -> String {
    words.iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.split_once('@').map_or(name, |(name, _version)| name);
    name.strip_suffix(".exe").unwrap_or(name)
}
