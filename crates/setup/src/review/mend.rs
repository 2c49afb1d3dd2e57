//! Other forms of a command that went wrong in its trial.

use std::path::Path;

use crate::detect;

/// Words of a command, and what to try in their place if it aborts. Mypy gives up on two modules of
/// one name.
const NARROWER: [(&str, &str); 3] =
    [("mypy .", "mypy"), ("mypy .", "mypy src"), ("mypy .", "mypy --explicit-package-bases .")];
/// Where a project installs its own programs.
const PROGRAM_FOLDERS: [&str; 4] = [".venv/bin", "venv/bin", "node_modules/.bin", "vendor/bin"];
/// Another way to start a program that is not on PATH.
const STAND_INS: [(&str, &str); 6] = [
    ("python", "python3"),
    ("pytest", "python3 -m pytest"),
    ("mypy", "python3 -m mypy"),
    ("pnpm", "corepack pnpm"),
    ("yarn", "corepack yarn"),
    ("./gradlew", "sh ./gradlew"),
];

/// A found command has no option that writes, so its tool does so by settings that we did not see.
pub fn only_reporting(run: &str) -> Vec<String> {
    let missing = detect::read_only_options().filter(|(_, option)| !run.contains(option));
    let forms =
        missing.filter_map(|(tool, option)| replaced(run, tool, &format!("{tool} {option}")));
    let mut forms: Vec<_> = forms.collect();
    forms.dedup();
    forms
}

pub fn narrower(run: &str) -> Vec<String> {
    NARROWER.iter().filter_map(|(from, to)| replaced(run, from, to)).collect()
}

pub fn started_otherwise(run: &str, cwd: &Path) -> Vec<String> {
    let program = run.split(' ').next().unwrap_or_default();
    let is_installed = |folder: &&str| cwd.join(folder).join(program).is_file();
    let installed = PROGRAM_FOLDERS.into_iter().filter(is_installed);
    let stand_ins = STAND_INS.into_iter().filter(|(missing, _)| *missing == program);
    let stand_ins = stand_ins.map(|(_, stand_in)| format!("{stand_in}{}", &run[program.len()..]));
    installed.map(|folder| format!("{folder}/{run}")).chain(stand_ins).collect()
}

fn replaced(run: &str, from: &str, to: &str) -> Option<String> {
    let padded = format!("{run} ");
    let starts_word = |at: &usize| *at == 0 || run[..*at].ends_with([' ', '/']);
    let at = padded.match_indices(&format!("{from} ")).map(|(at, _)| at).find(starts_word)?;
    Some(format!("{}{to}{}", &run[..at], &run[at + from.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_replaced_once() {
        assert_eq!(only_reporting("bin/golangci-lint run"), ["bin/golangci-lint run --fix=false"]);
        assert!(only_reporting("standardrb --no-fix").is_empty());
        assert!(only_reporting("my-standardrb").is_empty());
        assert_eq!(narrower("uv run mypy .")[..2], ["uv run mypy", "uv run mypy src"]);
        assert_eq!(started_otherwise("python t.py", Path::new("/")), ["python3 t.py"]);
    }
}
