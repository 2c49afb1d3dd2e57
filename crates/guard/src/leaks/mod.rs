//! Following secrets through a call: where each comes from, and which commands pass it on.

mod files;
mod programs;

use std::path::PathBuf;

use effects::Step;
use shell::{Command, Origin, is_secret_name};
use text::listed;

pub use self::files::{secret_file, secret_in};
use crate::case::Case;
use crate::printed::{is_filter, through};
use crate::secret::{Carried, Secret};

/// More than this many secrets in one command's output tell nothing new.
const MOST_CARRIED: usize = 32;

/// The secrets in what `command` prints.
pub fn carried<'c>(
    case: &'c Case,
    command: &Command,
) -> impl Iterator<Item = &'c Secret> + use<'c> {
    let all = case.secrets.get_or_init(|| follow(case));
    all[command.id].iter().filter(|carried| carried.lines.reveals()).map(|carried| &carried.secret)
}

fn follow(case: &Case) -> Vec<Vec<Carried>> {
    let mut all = vec![Vec::new(); case.script.commands.len().max(1)];
    let mut sourced: Vec<PathBuf> = Vec::new();
    for step in case.steps {
        let command = step.command;
        let mut found = files::read_by(case, step);
        found.extend(programs::printed_by(case, step, &sourced));
        found.extend(passed_on(case, step, &all));
        all[command.id].extend(found);
        all[command.id].truncate(MOST_CARRIED);
        if listed("source .", command.program()) {
            sourced.extend(command.args().first().map(|file| step.cwd.join(file)));
        }
    }
    all
}

fn passed_on(case: &Case, step: &Step, all: &[Vec<Carried>]) -> Vec<Carried> {
    let command = step.command;
    let words = command.args().iter().map(String::as_str);
    if listed("echo printf print", command.program()) {
        let given = words.flat_map(|word| behind(case, word, all));
        return given.map(|given| Carried { lines: given.lines.among_others(), ..given }).collect();
    }
    if !is_filter(command.program()) {
        return Vec::new();
    }
    let streams = words.filter(|word| word.chars().count() == 1);
    let given = command
        .input
        .as_deref()
        .into_iter()
        .chain(streams)
        .flat_map(|text| behind(case, text, all));
    given.map(|given| Carried { lines: through(command, &given.lines), ..given }).collect()
}

/// The secrets in the parts of `text` that are not known yet.
fn behind(case: &Case, text: &str, all: &[Vec<Carried>]) -> Vec<Carried> {
    let origins = case.script.origins(text);
    let is_alone = origins.len() == 1 && text.trim().chars().count() == 1;
    let carried = origins.into_iter().flat_map(|origin| match origin {
        Origin::Output(id) => all[*id].clone(),
        Origin::File(path) => Vec::from_iter(files::content(case, &case.disk.resolve(path, true))),
        Origin::Variable(name) if is_secret_name(name) => {
            vec![Carried::opaque(Secret::Variable(name.clone()))]
        }
        _ => Vec::new(),
    });
    let placed = |given: Carried| {
        if is_alone { given } else { Carried { lines: given.lines.among_others(), ..given } }
    };
    carried.map(placed).collect()
}
