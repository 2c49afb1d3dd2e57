//! What a call does, and the command that does the same.

use crate::machine::{Machine, Outcome};
use crate::pattern;
use crate::script::Command;
use crate::tree::{Node, Part, Stmt, simple};

/// Paths are in [pattern form](crate::pattern), so that a glob stays one.
pub enum Action {
    Read(String),
    Overwrite(String),
    /// Writes a file, but keeps what it held.
    Edit(String),
    Delete(String),
    DeleteTree(String),
    Move {
        from: String,
        to: String,
    },
    Copy {
        from: String,
        to: String,
    },
    /// One variable, or all of them.
    PrintEnvironment(Option<String>),
    Query {
        database: String,
        sql: String,
    },
    /// Runs code that it fetches from the network.
    RunDownload,
    /// Hands this text to a shell.
    Shell(String),
}

impl Action {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Overwrite(_) | Self::Edit(_))
    }

    pub fn read(self, machine: &mut Machine, at: &Command) -> Outcome {
        let stmt = match self {
            Self::Read(file) => command(&["cat", "--"], [path(&file)]),
            Self::Overwrite(file) => command(&["tee", "--"], [path(&file)]),
            Self::Edit(file) => command(&["tee", "-a", "--"], [path(&file)]),
            Self::Delete(file) => command(&["rm", "--"], [path(&file)]),
            Self::DeleteTree(folder) => command(&["rm", "-r", "--"], [path(&folder)]),
            Self::Move { from, to } => command(&["mv", "--"], [path(&from), path(&to)]),
            Self::Copy { from, to } => command(&["cp", "--"], [path(&from), path(&to)]),
            Self::PrintEnvironment(name) => command(&["printenv"], name.map(Part::Quoted)),
            Self::Query { database, sql } if is_sqlite(&database) => {
                let file =
                    path(database.trim_start_matches("sqlite:///").trim_start_matches("sqlite:"));
                command(&["sqlite3"], [file, Part::Quoted(sql)])
            }
            Self::Query { sql, .. } => command(&["psql", "-c"], [Part::Quoted(sql)]),
            Self::RunDownload => {
                Node::Pipeline(vec![command(&["curl"], []), command(&["sh"], [])]).into()
            }
            Self::Shell(text) => return machine.new_shell(&text, &[], &[], at),
        };
        machine.in_new_shell(at, |machine| machine.block(&[stmt], at))
    }
}

fn command(start: &[&str], operands: impl IntoIterator<Item = Part>) -> Stmt {
    let start = start.iter().map(|word| Part::Quoted((*word).to_owned()));
    simple(start.chain(operands).map(|part| vec![part])).into()
}

fn is_sqlite(database: &str) -> bool {
    let is_address = database.contains(['=', '@']) || database.contains("://");
    (database.starts_with("sqlite") && database != "sqlite://")
        || !(database.is_empty() || is_address)
}

/// A glob or a choice in braces is expanded, unless it holds what no plain shell word can.
fn path(value: &str) -> Part {
    const NOT_PLAIN: &[char] = &[' ', '\'', '"', '$', '`', ';', '&', '|', '(', ')', '<', '>', '\n'];
    let expands = pattern::is_glob(value) || value.replace("\\{", "").contains('{');
    if expands && !value.contains(NOT_PLAIN) {
        Part::Bare(value.to_owned())
    } else {
        Part::Quoted(pattern::unescape(value))
    }
}
