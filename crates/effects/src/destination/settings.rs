//! The files of settings from which a command takes its database.

use std::path::{Path, PathBuf};

use shell::{Args, Command, Place, Script};
use text::listed;

use super::names::{bare, says_production};
use super::tools::{Kind, Tool};
use crate::names::file_name;
use crate::patterns;

/// How far back a command is looked for that chose a context or loaded settings.
pub(super) const MAX_EARLIER: usize = 200;
/// Variables in which an application finds its main database.
pub(super) const DATABASE_VARIABLES: &str = "DATABASE_URL DATABASE_URI DATABASE_NAME DB_URL DB_NAME \
    DB_DATABASE SQLALCHEMY_DATABASE_URI MONGO_URL MONGO_URI MONGODB_URI PGDATABASE";
const HOST_VARIABLES: &str = "DB_HOST DATABASE_HOST POSTGRES_HOST PGHOST MYSQL_HOST";
/// Programs that load `.env` unasked.
const LOADERS: &str = "prisma drizzle-kit artisan flask dbmate diesel sqlx goose pipenv dotenv \
    dotenvx foreman honcho";

/// The file or the setting that aims `command` at production. It never holds a setting's value.
pub fn production(
    script: &Script,
    command: &Command,
    read: &dyn Fn(&Path) -> String,
) -> Option<String> {
    let file = loaded_file(script, command)?;
    let variables = open_variables(script, command)?;
    let shown = file_name(&file);
    if says_production(shown) {
        return Some(shown.to_owned());
    }
    read(&file).lines().find_map(|line| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        let value = value.split_whitespace().next()?.trim_matches(['"', '\'']);
        (listed(&variables, name.trim()) && says_production(&bare(value)))
            .then(|| format!("{} in {shown}", name.trim()))
    })
}

/// The variables that decide where `command` goes. `None` if the text itself has decided that.
fn open_variables(script: &Script, command: &Command) -> Option<String> {
    let tool = Tool::of(command);
    let args = tool.args(command);
    let usual = format!("{DATABASE_VARIABLES} {HOST_VARIABLES}");
    let has_url = command.args().iter().any(|word| word.contains("://") && !word.contains(' '));
    let has_host = args.values("h host").any(shell::is_known);
    if has_url || has_host || command.env.iter().any(|(name, _)| listed(&usual, name)) {
        return None;
    }
    match tool.kind {
        Kind::Application if !args.has(tool.options) => Some(usual),
        Kind::Database | Kind::Store => {
            let words = args.values(tool.options).chain(args.operands.first().copied());
            let shown = words.map(|word| script.show(word)).filter(|word| word.starts_with('$'));
            let names: Vec<String> = shown.map(|word| word.replace(['$', '{', '}'], "")).collect();
            Some(format!("{} {}", tool.variables, names.join(" ")))
        }
        _ => None,
    }
}

/// The file whose settings win: a wrapper's, one that was sourced, or the program's own `.env`.
fn loaded_file(script: &Script, command: &Command) -> Option<PathBuf> {
    if command.place != Place::Here {
        return None;
    }
    let chain = || std::iter::once(command).chain(script.wrappers(command));
    let given = |link: &Command| {
        let options =
            if link.program().starts_with("dotenv") { "e f env-file" } else { "env-file" };
        Some(link.cwd.join(Args::parse(link.args(), options).value(options)?))
    };
    let sourced = |earlier: &Command| {
        let file = earlier.args().first()?;
        (listed("source .", earlier.program()) && file.contains(".env"))
            .then(|| earlier.cwd.join(file))
    };
    let unasked =
        |link: &Command| listed(LOADERS, patterns::tool(link).0).then(|| link.cwd.join(".env"));
    let mut earlier = script.commands.iter().take(command.id).rev().take(MAX_EARLIER);
    chain()
        .find_map(given)
        .or_else(|| earlier.find_map(sourced))
        .or_else(|| chain().find_map(unasked))
}
