//! Short names that tell the checks apart.

use toolchain::Folder;

use crate::detect::candidate::Candidate;
use crate::detect::step::{mentions, words_in};

/// `test` and `api-lint` where that is enough. Two of one kind in a folder are told apart by their
/// ecosystems, else by their tools, else by what they pick, else by a number.
pub fn of(checks: &[Candidate], project: &Folder) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for check in checks {
        let is_gap = |c: char| c == '/' || c.is_whitespace() || c.is_control();
        let part = project.at(&check.cwd).relative().replace(is_gap, "-");
        let own = in_folder(check, checks);
        let name = if part.is_empty() { own } else { format!("{part}-{own}") };
        let paths = check.selection.paths.iter().map(|path| path.to_string_lossy().into_owned());
        let picked: Vec<_> = paths.chain(check.selection.options.clone()).collect();
        let words = words_in(&format!("{} {}", check.task, picked.join(" ")));
        let is_telling =
            |word: &&String| word.len() > 2 && !word.starts_with("test") && !mentions(&name, word);
        let telling = words.iter().find(is_telling);
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let mut choices = [name.clone()]
            .into_iter()
            .chain(telling.map(|word| format!("{name}-{word}")))
            .chain(numbered);
        names.extend(choices.find(|choice| !names.contains(choice)));
    }
    names
}

fn in_folder(check: &Candidate, all: &[Candidate]) -> String {
    let is_main = |check: &Candidate| check.ecosystem.is_some() && !check.tools.is_empty();
    let is_rival = |other: &&Candidate| {
        other.cwd == check.cwd && other.role == check.role && (is_main(other) || !is_main(check))
    };
    let rivals: Vec<_> = all.iter().filter(is_rival).collect();
    let kin = rivals.iter().filter(|other| other.ecosystem == check.ecosystem);
    match check.ecosystem {
        _ if rivals.iter().all(|other| other.name == check.name) => check.role.to_string(),
        Some(ecosystem) if kin.count() == 1 => format!("{ecosystem}-{}", check.role),
        _ => words_in(&check.name).join("-"),
    }
}
