//! The rules, one file for each family. Each is a pure function of a case and its facts.

mod board;
mod changes;
mod cloud;
mod commits;
mod containers;
mod databases;
mod downloads;
mod files;
mod git;
mod production;
mod publishing;
mod pushing;
mod roles;
mod routines;
mod secrets;
mod system;
mod tampering;
use config::guard::Level;

use crate::rule::{Rule, never, patterns_only};

pub const FAMILIES: &[Family] = &[
    Family { name: "Files, disks and permissions", rules: files::RULES },
    Family { name: "Git", rules: git::RULES },
    Family { name: "Failing work", rules: &[pushing::PUSH_FAILING] },
    Family { name: "Databases", rules: databases::RULES },
    Family { name: "Containers and Kubernetes", rules: containers::RULES },
    Family { name: "Cloud and infrastructure", rules: cloud::RULES },
    Family { name: "Production", rules: production::RULES },
    Family { name: "Publishing", rules: publishing::RULES },
    Family { name: "The machine", rules: system::RULES },
    Family { name: "Downloads", rules: downloads::RULES },
    Family { name: "Secrets", rules: secrets::RULES },
    Family { name: "Tampering", rules: tampering::RULES },
    Family { name: "The task board", rules: board::RULES },
    Family { name: "Roles", rules: roles::RULES },
    Family { name: "Routines", rules: routines::RULES },
    Family { name: "Limits", rules: &[UNREADABLE] },
];

pub struct Family {
    pub name: &'static str,
    pub rules: &'static [Rule],
}

pub const UNREADABLE: Rule = Rule {
    id: "unreadable",
    level: Level::Ask,
    harm: "run text that is past the limits of what can be read ahead",
    instead: "Split it into smaller commands, or put the script in a regular file.",
    catches: &["bash /dev/zero"],
    spares: &["echo {1..1000000} | wc -w", "echo \"an unclosed quote"],
    patterns: &[],
    unless: never,
    check: patterns_only,
};

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|family| family.rules)
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn every_rule_catches_its_examples() {
        let project = Example::new();
        for rule in super::rules() {
            // `shell` expands a bare `*` from the real disk. The end-to-end tests cover those.
            for command in rule.catches.iter().filter(|command| !command.ends_with(" *")) {
                let findings = project.findings(command);
                let is_caught = findings.iter().any(|finding| finding.rule == rule.id);
                assert!(is_caught, "{} misses {command}: {findings:#?}", rule.id);
            }
        }
    }

    #[test]
    fn no_rule_stops_what_one_spares() {
        let project = Example::new();
        super::rules().flat_map(|rule| rule.spares).for_each(|command| project.passes(command));
    }

    #[test]
    fn git_is_asked_only_once_a_command_has_matched() {
        let project = Example::new();
        project.passes("git add -A && git commit -m x && cargo test | tail && cat README.md");
        assert_eq!(project.git_runs.get(), 0);
        project.passes("rm README.md");
        assert_eq!(project.git_runs.get(), 1);
    }
}
