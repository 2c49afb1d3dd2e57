//! Whether the programs that a check runs are installed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{CONFIG_FILE, Check};
use process::Job;

use super::finding::Findings;

const SHELL_BUILTINS: &[&str] = &[
    ".", ":", "[", "cd", "command", "echo", "eval", "exec", "exit", "export", "false", "printf",
    "read", "set", "source", "test", "trap", "true", "ulimit", "umask", "unset", "wait",
];

pub fn find(program: &str, cwd: &Path) -> Option<PathBuf> {
    process::find_program(program, &std::env::var_os("PATH").unwrap_or_default(), cwd)
}

pub fn examine(check: &Check, root: &Path, findings: &mut Findings) {
    let id = format!("check {}", check.name);
    let cwd = root.join(&check.cwd);
    if !cwd.is_dir() {
        return findings.fault(
            &id,
            format!("the folder {} is missing", check.cwd.display()),
            format!("correct its `cwd` in {CONFIG_FILE}"),
        );
    }
    let script = shell::read(&check.run, &cwd);
    // What a wrapper runs may be on a PATH of the wrapper's making.
    let own = script.commands.iter().filter(|command| command.parent.is_none());
    let mut missing = Vec::new();
    for command in own {
        let Some(program) = command.words.first().filter(|word| shell::is_known(word)) else {
            continue;
        };
        if [".", "source"].contains(&program.as_str()) || check.run.contains("PATH=") {
            break;
        }
        let folder = if command.cwd.is_dir() { &command.cwd } else { &cwd };
        if !SHELL_BUILTINS.contains(&program.as_str()) && find(program, folder).is_none() {
            missing.push(format!("`{program}`"));
        } else if let Some(module) = missing_module(&command.words, folder) {
            missing.push(format!("the module `{module}` of `{program}`"));
        }
    }
    if missing.is_empty() {
        findings.good(&id, format!("`{}` can start", text::one_line(&check.run, 80)));
    } else {
        findings.fault(
            &id,
            format!("cannot find {}", text::listing(&missing, 3)),
            format!("install it, or correct `run` in {CONFIG_FILE}"),
        );
    }
}

/// In `python3 -m pytest` the program that matters is the module.
fn missing_module<'a>(words: &'a [String], cwd: &Path) -> Option<&'a str> {
    let [python, flag, module, ..] = words else {
        return None;
    };
    if flag != "-m" || !python.rsplit('/').next()?.starts_with("python") {
        return None;
    }
    let mut finder = std::process::Command::new(find(python, cwd)?);
    let script = "import importlib.util, sys; \
                  sys.exit(importlib.util.find_spec(sys.argv[1].split('.')[0]) is None)";
    finder.args(["-c", script, module]).current_dir(cwd);
    (!Job::new(finder, Duration::from_secs(20)).run().ok()?.succeeded()).then_some(module)
}
