//! The rules, one file for each family.

mod board;
mod cloud;
mod containers;
mod databases;
mod downloads;
mod files;
mod git;
mod publishing;
mod roles;
mod secrets;
mod system;
mod tampering;

use std::path::Path;

use config::toml_file::FileError;
use config::{CONFIG_FILE, Config};

use crate::{Case, Finding, Level, Step};

pub const FAMILIES: &[Family] = &[
    Family { name: "Files, disks and permissions", rules: files::RULES },
    Family { name: "Git", rules: git::RULES },
    Family { name: "Databases", rules: databases::RULES },
    Family { name: "Containers and Kubernetes", rules: containers::RULES },
    Family { name: "Cloud and infrastructure", rules: cloud::RULES },
    Family { name: "Publishing", rules: publishing::RULES },
    Family { name: "The machine", rules: system::RULES },
    Family { name: "Downloads", rules: downloads::RULES },
    Family { name: "Secrets", rules: secrets::RULES },
    Family { name: "Tampering", rules: tampering::RULES },
    Family { name: "The task board", rules: board::RULES },
    Family { name: "Roles", rules: roles::RULES },
    Family { name: "Limits", rules: &[UNREADABLE] },
];

pub struct Family {
    pub name: &'static str,
    pub rules: &'static [Rule],
}

/// A rule fires on a step that `check` objects to or that matches one of `patterns`.
pub struct Rule {
    pub id: &'static str,
    pub level: Level,
    /// Completes "a call that would ...".
    pub harm: &'static str,
    /// The next step, for the agent. No command that it names may be blocked.
    pub instead: &'static str,
    pub catches: &'static [&'static str],
    pub spares: &'static [&'static str],
    /// See [`pattern`](crate::pattern).
    pub patterns: &'static [&'static str],
    /// Completes "would ..." with the particulars.
    pub check: fn(&Case, &Step) -> Option<String>,
}

/// For a rule that its patterns say all about.
fn patterns_only(_: &Case, _: &Step) -> Option<String> {
    None
}

const UNREADABLE: Rule = Rule {
    id: "unreadable",
    level: Level::Ask,
    harm: "run text that is past the limits of what can be read ahead",
    instead: "Split it into smaller commands, or put the script in a regular file.",
    catches: &["bash /dev/zero"],
    spares: &["echo {1..1000000} | wc -w", "echo \"an unclosed quote"],
    patterns: &[],
    check: patterns_only,
};

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|family| family.rules)
}

/// The one finding that belongs to no command.
pub(crate) fn unread(case: &Case) -> Option<Finding> {
    let message = format!("This command cannot be checked: {}.", case.script.limit.as_ref()?);
    let level = case.config.guard.level(UNREADABLE.id).unwrap_or(UNREADABLE.level);
    (level != Level::Off).then(|| Finding {
        rule: UNREADABLE.id.into(),
        level,
        command: 0,
        message,
        hint: UNREADABLE.instead.into(),
    })
}

/// Whether a command that is dangerous by its pattern is aimed at something made to be thrown away.
pub(crate) fn is_rehearsal(rule: &Rule, case: &Case, step: &Step) -> bool {
    match rule.id {
        "reset-database" => {
            let loads_test_settings =
                |outer: &shell::Command| outer.words.iter().any(|word| word.ends_with(".env.test"));
            databases::names_test_database(step.command)
                || case.script.wrappers(step.command).any(loads_test_settings)
        }
        "destroy-infrastructure" => cloud::is_emulated(step.command),
        "remove-volumes" | "cluster-delete" => containers::removes_its_own(case, step),
        "shutdown" | "system-settings" => matches!(step.command.place, shell::Place::Container(_)),
        _ => false,
    }
}

/// Each id under `[guard.rules]` that names no rule.
pub fn config_mistakes(config: &Config, project: Option<&Path>) -> Vec<FileError> {
    let known = || {
        rules().map(|rule| rule.id).chain(config.guard.custom.iter().map(|rule| rule.id.as_str()))
    };
    let unknown = config
        .guard
        .named_rules()
        .filter(|id| !known().any(|known| id.replace('_', "-").eq_ignore_ascii_case(known)));
    let mistake = |id: &String| {
        let mut files = project
            .map(Path::to_owned)
            .into_iter()
            .chain(state::home())
            .map(|folder| folder.join(CONFIG_FILE));
        let (file, line) = files.find_map(|file| {
            let source = text::read(&file).ok()??;
            let line = source.lines().position(|line| {
                line.split('#').next().is_some_and(|line| line.contains(id.as_str()))
            })?;
            Some((file, line + 1))
        })?;
        let fix = text::closest(id, known())
            .map_or("`tenter rules` lists them".into(), |near| format!("did you mean `{near}`?"));
        Some(FileError::new(&file, line, format!("unknown rule `{id}`; {fix}")))
    };
    unknown.filter_map(mistake).collect()
}
