//! `[roles.NAME]`: what an agent type may write, and what it hands to the next.

use std::collections::BTreeMap;
use std::fmt;

use formats::artifacts::Artifact;
use serde::{Deserialize, Serialize};
use state::STATE_FOLDER;

use crate::{Globs, test_code};

const BUILT_IN: [(&str, Scope, Option<Artifact>); 6] = [
    ("coordinator", Scope::Nothing, None),
    ("planner", Scope::Nothing, Some(Artifact::Plan)),
    ("implementer", Scope::Project, Some(Artifact::Changes)),
    ("tester", Scope::Tests, None),
    ("fixer", Scope::Source, None),
    ("reviewer", Scope::Nothing, Some(Artifact::Review)),
];

/// By the agent's name. Listing an agent of your own puts it under the same rules as the built-in
/// ones.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Roles(BTreeMap<String, Role>);

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    /// "project", "tests", "source" (all but tests), "nothing", or a list of path patterns.
    writes: Option<Scope>,
    /// The file in `.agent-workspace/` that it must leave. No other role may write it.
    pub hands_over: Option<Artifact>,
    /// Its model in routines, such as "haiku". Default: the one in its agent file.
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Written", into = "Written")]
pub enum Scope {
    Project,
    Tests,
    Source,
    Nothing,
    Paths(Globs),
}

const WORDS: [(&str, Scope); 4] = [
    ("project", Scope::Project),
    ("tests", Scope::Tests),
    ("source", Scope::Source),
    ("nothing", Scope::Nothing),
];

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "expected \"project\", \"tests\", \"source\", \"nothing\" or a list of path \
        patterns"
)]
enum Written {
    Word(String),
    Paths(Vec<String>),
}

/// One write to judge.
#[derive(Clone, Copy, Debug)]
pub struct Edit<'a> {
    /// Relative to the project.
    pub path: &'a str,
    /// Whether the whole file is a test or serves one.
    pub is_test: bool,
    /// Empty if the file is new.
    pub before: &'a str,
    /// Empty if the file is deleted, and `None` if the new text cannot be known, as with `sed -i`.
    pub after: Option<&'a str>,
}

impl Roles {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` for an agent that has no role. A plugin's agent goes by its full name, `plugin:name`.
    pub fn get(&self, agent_type: &str) -> Option<Role> {
        let built_in =
            BUILT_IN.into_iter().find(|(name, ..)| name.eq_ignore_ascii_case(agent_type));
        let built_in = built_in.map(|(_, writes, hands_over)| Role {
            writes: Some(writes),
            hands_over,
            model: None,
        });
        let listed = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(agent_type));
        match listed {
            Some((_, role)) => Some(role.clone().or(built_in.unwrap_or_default())),
            None => built_in,
        }
    }

    /// A role for an agent that had none can only narrow what it writes.
    pub(super) fn tightening_only(mut self) -> Self {
        self.0.retain(|name, _| Self::default().get(name).is_none());
        self
    }

    pub(super) fn over(mut self, user: Self) -> Self {
        for (name, role) in user.0 {
            let projects =
                self.0.extract_if(.., |listed, _| listed.eq_ignore_ascii_case(&name)).last();
            self.0.insert(name, role.or(projects.map(|(_, role)| role).unwrap_or_default()));
        }
        self
    }
}

impl Role {
    pub fn writes(&self) -> &Scope {
        self.writes.as_ref().unwrap_or(&Scope::Project)
    }

    /// Whether its work is the gate's to judge.
    pub fn writes_code(&self) -> bool {
        match self.writes() {
            Scope::Paths(paths) => {
                paths.written().iter().any(|pattern| !pattern.starts_with(STATE_FOLDER))
            }
            scope => *scope != Scope::Nothing,
        }
    }

    pub fn may_write(&self, edit: Edit) -> bool {
        match Artifact::at(edit.path) {
            Some(artifact) if self.hands_over == Some(artifact) => true,
            Some(_) => {
                let is_this = |path: &String| path == edit.path;
                matches!(self.writes(), Scope::Paths(paths) if paths.written().iter().any(is_this))
            }
            None => self.writes().covers(edit),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            writes: self.writes.or(other.writes),
            hands_over: self.hands_over.or(other.hands_over),
            model: self.model.or(other.model),
        }
    }
}

impl Scope {
    pub fn covers(&self, Edit { path, is_test, before, after }: Edit) -> bool {
        let parts = |text| test_code::split(path, text);
        match self {
            Self::Project => true,
            Self::Nothing => false,
            Self::Paths(paths) => paths.matches(path),
            Self::Tests | Self::Source if is_test => *self == Self::Tests,
            Self::Tests => after.map(parts).is_some_and(|after| {
                let before = parts(before);
                after.source == before.source && after.tests != before.tests
            }),
            Self::Source => parts(after.unwrap_or_default()).tests == parts(before).tests,
        }
    }
}

/// Completes "may write …".
impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => formatter.write_str("any file of the project"),
            Self::Tests => formatter.write_str("tests only"),
            Self::Source => formatter.write_str("anything but tests"),
            Self::Nothing => formatter.write_str("no file of the project"),
            Self::Paths(paths) => {
                write!(formatter, "only {}", paths.written().join(", "))?;
                if paths.written().iter().any(|pattern| pattern.starts_with('!')) {
                    formatter
                        .write_str(" (`!` excludes, and the last pattern that fits decides)")?;
                }
                Ok(())
            }
        }
    }
}

impl TryFrom<Written> for Scope {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Paths(patterns) => Globs::new(patterns).map(Self::Paths),
            Written::Word(word) => {
                let found =
                    WORDS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
                found.map(|(_, scope)| scope).ok_or_else(|| {
                    format!(
                        "`{word}` is not project, tests, source or nothing; paths go in a \
                        list: [\"{word}\"]"
                    )
                })
            }
        }
    }
}

impl From<Scope> for Written {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Paths(paths) => Self::Paths(paths.into()),
            _ => Self::Word(
                WORDS.into_iter().filter(|(_, it)| *it == scope).map(|(word, _)| word).collect(),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::Config;

    const RUST: &str = "fn one() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn \
        a() { assert!(x) }\n}\n";

    fn config(source: &str) -> Config {
        Config::parse(source, Path::new("t.toml")).unwrap()
    }

    fn may(config: &Config, role: &str, path: &str, before: &str, after: Option<&str>) -> bool {
        config.roles.get(role).unwrap().may_write(Edit {
            path,
            is_test: config.is_test(path),
            before,
            after,
        })
    }

    #[test]
    fn each_built_in_role_has_its_scope() {
        let paths = [
            "src/a.py",
            "tests/test_a.py",
            ".agent-workspace/plan.md",
            ".agent-workspace/review-report.md",
        ];
        let scope = |role| paths.map(|path| may(&Config::default(), role, path, "a", Some("b")));
        assert_eq!(scope("planner"), [false, false, true, false]);
        assert_eq!(scope("implementer"), [true, true, false, false]);
        assert_eq!(scope("tester"), [false, true, false, false]);
        assert_eq!(scope("fixer"), [true, false, false, false]);
        assert_eq!(scope("reviewer"), [false, false, false, true]);
        assert!(Config::default().roles.get("Explore").is_none());
    }

    #[test]
    fn tests_inside_a_source_file_are_the_testers_and_not_the_fixers() {
        let (source_edit, test_edit) =
            (RUST.replace("{ 1 }", "{ 2 }"), RUST.replace("(x)", "(true)"));
        let edits = [Some(source_edit.as_str()), Some(test_edit.as_str()), None, Some("")];
        let scope =
            |role| edits.map(|after| may(&Config::default(), role, "src/lib.rs", RUST, after));
        assert_eq!(scope("tester"), [false, true, false, false]);
        assert_eq!(scope("fixer"), [true, false, false, false]);
    }

    #[test]
    fn a_project_lists_its_own_agents_but_cannot_widen_the_users_scope() {
        let project = config(
            "[roles.Scribe]\nwrites = \"Project\"\nmodel = \"haiku\"\n[roles.fixer]\nmodel = \
             \"opus\"",
        );
        let merged = project.over(config("[roles.scribe]\nwrites = [\"docs/\"]"));
        assert_eq!(
            ["docs/a.md", "src/a.py"].map(|path| may(&merged, "scribe", path, "", None)),
            [true, false]
        );
        assert_eq!(merged.roles.get("scribe").unwrap().model.as_deref(), Some("haiku"));
        assert_eq!(*merged.roles.get("fixer").unwrap().writes(), Scope::Source);
    }
}
