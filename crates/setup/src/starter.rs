//! The config and the instructions that a project starts with.

use std::path::Path;

use anyhow::{Result, ensure};
use config::{CONFIG_FILE, Check, Config, Globs, Usage};
use project::Project;
use state::Notices;

use crate::detect::Detected;
use crate::embedded::Embedded;
use crate::{detect, locate, stamp};

/// The project around `cwd`. One that was never set up gets the checks that `init` would find.
pub fn project_or_detected(embedded: &Embedded, cwd: &Path, notices: &Notices) -> Result<Project> {
    if let Some(project) = Project::find(cwd, notices) {
        return Ok(project);
    }
    let root = locate::root_around(cwd);
    ensure!(!locate::is_home(root), Usage("the home folder is no project; run this in one".into()));
    let text = config_text(embedded, &detect::detect(root));
    let found = Config::parse(&text, &root.join(CONFIG_FILE))?;
    Ok(Project::at(root, notices).with_config(found.over(Config::of_user()?)))
}

pub fn config_text(embedded: &Embedded, detected: &Detected) -> String {
    stamp::stamped(CONFIG_FILE, &embedded.config.replace("{checks}", &detected.to_toml()))
}

pub fn instructions(embedded: &Embedded, config: &Config) -> String {
    let checks: Vec<_> = config.checks.iter().map(list_item).collect();
    let checks = if checks.is_empty() { "- none yet".to_owned() } else { checks.join("\n") };
    embedded
        .instructions
        .replace("{definition_of_done}", &further_rules(config))
        .replace("{checks}", &checks)
}

fn list_item(check: &Check) -> String {
    let item = format!("- {}: `{}`", check.name, text::one_line(&check.run, 200));
    if check.cwd.as_os_str().is_empty() {
        item
    } else {
        format!("{item} in {}", check.cwd.display())
    }
}

fn further_rules(Config { done, .. }: &Config) -> String {
    let paths = |globs: &Globs| format!("`{}`", globs.written().join("`, `"));
    let mut rules = Vec::new();
    if done.require_test {
        rules.push("Changed source needs a changed test.".to_owned());
    }
    for pair in &done.together {
        rules.push(format!("When {} changes, {} must too.", paths(&pair.when), paths(&pair.then)));
    }
    if !done.off_limits.is_empty() {
        rules.push(format!("Do not edit or delete {}.", paths(&done.off_limits)));
    }
    if rules.is_empty() { String::new() } else { format!("\n{}\n", rules.join("\n")) }
}
