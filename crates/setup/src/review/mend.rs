//! Other forms of a command that went wrong in its trial.

use std::path::Path;

/// Words of a command, and what to try in their place if it rewrites files.
const ONLY_REPORTING: [(&str, &str); 11] = [
    ("--fix", ""),
    ("--write", "--check"),
    ("ruff check", "ruff check --no-fix"),
    ("ruff format", "ruff format --check"),
    ("black", "black --check"),
    ("isort", "isort --check"),
    ("cargo fmt", "cargo fmt --check"),
    ("golangci-lint run", "golangci-lint run --fix=false"),
    ("dotnet format", "dotnet format --verify-no-changes"),
    ("mix format", "mix format --check-formatted"),
    ("uv run", "uv run --frozen"),
];
/// The same for one that aborts. Mypy gives up on two modules of one name.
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

pub fn only_reporting(run: &str) -> Vec<String> {
    replacements(run, &ONLY_REPORTING)
}

pub fn narrower(run: &str) -> Vec<String> {
    replacements(run, &NARROWER)
}

pub fn started_otherwise(run: &str, cwd: &Path) -> Vec<String> {
    let program = run.split(' ').next().unwrap_or_default();
    let is_installed = |folder: &&str| cwd.join(folder).join(program).is_file();
    let installed = PROGRAM_FOLDERS.into_iter().filter(is_installed);
    let stand_ins = STAND_INS.into_iter().filter(|(missing, _)| *missing == program);
    let stand_ins = stand_ins.map(|(_, stand_in)| format!("{stand_in}{}", &run[program.len()..]));
    installed.map(|folder| format!("{folder}/{run}")).chain(stand_ins).collect()
}

fn replacements(run: &str, table: &[(&str, &str)]) -> Vec<String> {
    let padded = format!("{run} ");
    let replace = |(from, to): &(&str, &str)| {
        let starts_word = |at: &usize| *at == 0 || run[..*at].ends_with([' ', '/']);
        let at = padded.match_indices(&format!("{from} ")).map(|(at, _)| at).find(starts_word)?;
        let mended = format!("{}{to}", &run[..at]).trim_end().to_owned() + &run[at + from.len()..];
        (to.is_empty() || to.len() < from.len() || !run.contains(to)).then_some(mended)
    };
    table.iter().filter_map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_replaced_once() {
        assert_eq!(only_reporting(".venv/bin/ruff check ."), [".venv/bin/ruff check --no-fix ."]);
        assert_eq!(only_reporting("eslint --fix src"), ["eslint src"]);
        assert!(only_reporting("ruff check --no-fix --fixable F blackbox").is_empty());
        assert_eq!(narrower("uv run mypy .")[..2], ["uv run mypy", "uv run mypy src"]);
        assert_eq!(started_otherwise("python t.py", Path::new("/")), ["python3 t.py"]);
    }
}
