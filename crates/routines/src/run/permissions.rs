//! What the agent of a step may run: for the client, for the guards, and for its prompt.
//!
//! An agent can write a test and run it, so a list of commands holds nobody back. The client is
//! therefore told to allow every command, and the guards refuse what must stay off.

use std::path::Path;

use clients::claude::headless::{Permission, PersonsRules};
use config::Config;
use config::permit::Permit;
use shell::Command;

use super::brief::Brief;
use crate::routine::Step;

/// Stands for whatever a rule's `*` would let by.
const ANYTHING: &str = "anything";

pub struct Permissions {
    /// Whether only the `listed` commands may run.
    pub is_strict: bool,
    /// The checks, and what `allow` lists.
    pub listed: Vec<Permission>,
    /// The client's rules.
    pub allow: Vec<Permission>,
    /// The patterns of those `listed` commands that are not broad.
    named: Vec<String>,
    /// Not even the person's own settings allow more.
    listed_only: bool,
}

/// For a command that an agent supplies, and that a caller runs in its place.
pub fn permit_in(root: &Path, config: &Config) -> Permit {
    Permissions::new(config, &[], true, false).permit(root, &PersonsRules::for_session_in(root))
}

impl Permissions {
    pub fn of(brief: &Brief, step: &Step) -> Self {
        Self::new(&brief.config, &step.allow, brief.may_write(step), brief.inputs.strict)
    }

    fn new(config: &Config, step_allows: &[String], may_edit: bool, listed_only: bool) -> Self {
        let is_strict = listed_only || config.routines.strict;

        let mut listed = vec![Permission::Command("tenter check".into())];
        let mut rules = step_allows.to_vec();
        if may_edit || !is_strict {
            let checks = config.checks.iter().filter_map(|check| check.run.split("{files}").next());
            listed.extend(checks.map(|command| Permission::Command(command.trim().into())));
            rules.extend(config.routines.allow.iter().cloned());
        }
        let (broad, narrow): (Vec<_>, Vec<_>) =
            rules.into_iter().map(Permission::Rule).partition(is_broad);
        listed.extend(narrow);
        let named = listed.iter().filter_map(Permission::command_pattern).collect();
        // The person wrote these with their own tasks in mind.
        if !listed_only {
            listed.extend(broad);
        }

        let mut allow = listed.clone();
        if !is_strict {
            allow.extend(Permission::for_local_work(may_edit));
        }
        Self { is_strict, listed, allow, named, listed_only }
    }

    /// The commands that the prompt names. Where any local one may run, the checks go without saying.
    pub fn worth_naming(&self) -> Vec<String> {
        if self.is_strict {
            return self.listed.iter().filter_map(Permission::command_pattern).collect();
        }
        let is_exception =
            |rule: &&Permission| matches!(rule, Permission::Rule(_)) && !is_broad(rule);
        self.listed.iter().filter(is_exception).filter_map(Permission::command_pattern).collect()
    }

    pub fn permit(self, root: &Path, persons: &PersonsRules) -> Permit {
        let tree = git::root_around(root).unwrap_or(root);
        let tree = tree.canonicalize().unwrap_or_else(|_| tree.to_owned());
        Permit {
            listed: self.named,
            denied: persons.command_patterns(),
            listed_only: self.listed_only,
            main_checkout: git::main_checkout(&tree).unwrap_or_else(|| tree.clone()),
            tree,
        }
    }
}

/// Whether a rule opens a whole tool, or lets the agent choose the program or its code.
fn is_broad(rule: &Permission) -> bool {
    let Some(pattern) = rule.command_pattern() else { return rule.is_whole_tool() };
    let Some((start, _)) = pattern.split_once('*') else { return false };
    let script = shell::read_with(&format!("{start} {ANYTHING}"), Path::new("/"), &|_| None);
    let runs_anything = |command: &Command| {
        command.program() == ANYTHING
            || command.code.is_some()
            || (command.interpreter().is_some() && command.args() == [ANYTHING])
    };
    script.commands.iter().any(runs_anything)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_broad_if_any_program_fits_it() {
        let is_broad = |rule: &str| is_broad(&Permission::Rule(rule.into()));
        let commands = "* :* sh_-c_* python3:* node_-e_* env_* uv_run_* npx_* python_-m_*";
        for command in commands.split(' ') {
            assert!(is_broad(&format!("Bash({})", command.replace('_', " "))), "{command}");
        }
        assert!(is_broad("Bash") && is_broad("WebFetch"));
        for rule in ["Bash(node --test *)", "Bash(uv run pytest:*)", "Bash(sh x.sh)", "Read(/a)"] {
            assert!(!is_broad(rule), "{rule}");
        }
    }
}
