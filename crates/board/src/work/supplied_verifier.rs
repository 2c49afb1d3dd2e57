//! The verifier that a tester supplies. We run it ourselves, where no hook sees it, so it is first
//! held to all that the tester is.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use config::Config;
use effects::{Effects, Places};
use project::Project;
use shell::{Access, Command, Place, Script};

use crate::task::Task;

/// Completes "It may only …", for the tester and for the person.
pub const ALLOWED: &str = "run a test runner, a test file or a check of the project, or read files";
const READERS: &str = "[ cat cd cmp diff false grep head set tail test true wc";

/// Whether the task's agents have the strict list, so that only what is `ALLOWED` will do.
pub fn is_strict(task: &Task, config: &Config) -> bool {
    task.is_from_someone_elses_issue() || config.routines.strict
}

/// `project` is the worktree's. Nobody is there to be asked, so a guard's question is a no.
pub fn ensure_fit(verify: &str, task: &Task, project: &Project) -> Result<()> {
    let config = project.config()?;
    let root = &project.root;
    ensure!(text::redact(verify) == verify, "the tester's verifier holds a secret");
    let script = shell::read(verify, root);
    if is_strict(task, config)
        && let Some(part) = first_unlisted(&script, config, root)
    {
        let part = text::one_line(&part, 200);
        bail!("under the strict list the tester's verifier may only {ALLOWED}, unlike `{part}`");
    }
    let places = Places::around(root, Some(project));
    let permit = routines::permit_in(root, config);
    let findings =
        guard::explain(&Effects::of(&script), &places, config, Some(&permit), &project.notices);
    if let Some(finding) = findings.first() {
        bail!("the guards refuse the tester's verifier: {} ({})", finding.message, finding.rule);
    }
    Ok(())
}

/// The first part of `script` that the strict list does not allow.
fn first_unlisted(script: &Script, config: &Config, root: &Path) -> Option<String> {
    if script.garbled || script.limit.is_some() {
        return Some(script.typed.clone());
    }
    let mut checks = Vec::new();
    for check in &config.checks {
        let commands = shell::read(&check.run.replace("{files}", ""), root).commands.into_iter();
        let typed =
            commands.filter(|command| command.parent.is_none() && !command.words.is_empty());
        checks.extend(typed.map(|command| command.words));
    }
    let is_listed = |command: &Command| {
        runners::is_runner(command)
            || runs_test_file(command, config, root)
            || checks.iter().any(|check| command.words.starts_with(check))
    };
    let is_allowed = |command: &Command| {
        if script.wrappers(command).any(is_listed) {
            return true;
        }
        // What a command such as `env` or `uv run` starts is judged in its turn.
        let does_nothing_itself = command.followed || text::listed(READERS, command.program());
        command.place == Place::Here
            && !writes_a_file(command)
            && (is_listed(command) || does_nothing_itself)
    };
    let unlisted = script.commands.iter().find(|command| !is_allowed(command))?;
    Some(unlisted.source.to_string())
}

/// As `tests/a.sh` and `python tests/test_a.py` do.
fn runs_test_file(command: &Command, config: &Config, root: &Path) -> bool {
    let is_interpreted = command.interpreter().is_some() || command.followed;
    let file = command.words.get(usize::from(is_interpreted));
    let is_test = |word: &String| {
        let path = shell::normalize(&shell::join(&command.cwd, word));
        let inside = path.strip_prefix(root).map(Path::to_string_lossy);
        path.is_file() && inside.is_ok_and(|inside| config.is_test(&inside))
    };
    file.is_some_and(is_test) || command.words.first().is_some_and(is_test)
}

fn writes_a_file(command: &Command) -> bool {
    let mut writes = command.redirects.iter().filter(|redirect| redirect.access != Access::Read);
    writes.any(|redirect| redirect.path != "/dev/null")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tests_checks_and_readers_are_listed() {
        let project = tempfile::tempdir().unwrap();
        let root = project.path();
        fs_err::create_dir(root.join("tests")).unwrap();
        for file in ["tests/a.sh", "tests/test_a.py", "deploy.sh"] {
            fs_err::write(root.join(file), "touch made\n").unwrap();
        }
        let settings = "[[check]]\nname = 'spec'\nkind = 'test'\nrun = 'bin/spec --all {files}'";
        let config = Config::parse(settings, &root.join("tenter.toml")).unwrap();
        let unlisted = |verify: &str| first_unlisted(&shell::read(verify, root), &config, root);
        for verify in [
            "python -m pytest -q tests/test_a.py::test_b 2>&1",
            "cd tests && CI=1 uv run pytest > /dev/null",
            "npx vitest run src/a.test.ts",
            "cargo test --test a && go test ./a -run TestB",
            "sh tests/a.sh && ./tests/a.sh && python3 tests/test_a.py",
            "bin/spec --all one",
            "grep -q 42 answer.txt && test -f b",
        ] {
            assert_eq!(unlisted(verify), None, "{verify}");
        }
        for verify in [
            "pytest; touch made",
            "pytest $(touch made)",
            "pytest > made",
            "sh -c 'touch made' tests/a.sh",
            "python3 -c 'print(1)' tests/test_a.py",
            "sh deploy.sh",
            "sh tests/../deploy.sh",
            "rm tests/a.sh",
            "ssh host pytest",
            "curl example.test",
            "cat tests/a.sh | sh",
            "bin/spec --wipe",
        ] {
            assert!(unlisted(verify).is_some(), "{verify}");
        }
    }
}
