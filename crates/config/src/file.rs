//! The whole of a config file, and a project's laid over the user's.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state::{home, run_folder};

use crate::check::Check;
use crate::globs::Globs;
use crate::toml_file::{self, FileError};
use crate::{board, done, guard, loops, roles, routines, test_code};

pub const CONFIG_FILE: &str = ".claude/tenter.toml";
/// In a run's folder: the config of a project that was never set up.
pub const RUN_CONFIG: &str = "tenter.toml";

/// Settings for Tenterhooks.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The commands that must pass before work counts as done.
    #[serde(rename = "check")]
    pub checks: Vec<Check>,
    /// A command to run whenever work stops for a person. The reason is in `$TENTER_MESSAGE` and on
    /// stdin.
    pub notify: Option<String>,
    /// Test files beyond those known by the custom of their language. `!pattern` says that a file
    /// is no test.
    pub test_paths: Globs,
    pub done: done::Done,
    pub guard: guard::Guard,
    pub loops: loops::Loops,
    pub roles: roles::Roles,
    pub routines: routines::Routines,
    pub work: board::Work,
    /// What was left out because the project is not trusted.
    #[serde(skip)]
    pub withheld: Withheld,
}

/// Whether a project's config may loosen anything, or name a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Trusted,
    Stranger,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Withheld {
    /// By name.
    pub checks: Vec<String>,
    pub guard_exceptions: bool,
}

impl Config {
    /// The user's file alone, for a folder that is no project.
    pub fn of_user() -> Result<Self, FileError> {
        Self::default().over_users_file()
    }

    /// `Project::config` calls this, since it alone knows whom to trust.
    pub fn of_project(root: &Path, trust: Trust) -> Result<Self, FileError> {
        Self::trusted_if(root, |_| trust)
    }

    /// As [`Self::of_project`], for the guards. They run at every call, so `trust` is asked only if
    /// the file has anything to say to them that a stranger's may not.
    pub fn for_guards(root: &Path, trust: impl FnOnce() -> Trust) -> Result<Self, FileError> {
        Self::trusted_if(root, |project| {
            let may_loosen = project.guard.has_exceptions()
                || !project.roles.is_empty()
                || !project.test_paths.is_empty();
            if may_loosen { trust() } else { Trust::Stranger }
        })
    }

    fn trusted_if(root: &Path, trust: impl FnOnce(&Self) -> Trust) -> Result<Self, FileError> {
        let project = match Self::read(Some(root.join(CONFIG_FILE)))? {
            Some(project) => project,
            None => {
                Self::read(run_folder(root).map(|run| run.join(RUN_CONFIG)))?.unwrap_or_default()
            }
        };
        match trust(&project) {
            Trust::Trusted => project.over_users_file(),
            Trust::Stranger => project.tightening_only().over_users_file(),
        }
    }

    fn over_users_file(self) -> Result<Self, FileError> {
        Ok(match Self::read(home().map(|home| home.join(CONFIG_FILE)))? {
            Some(user) => self.over(user),
            None => self,
        })
    }

    fn read(path: Option<PathBuf>) -> Result<Option<Self>, FileError> {
        let Some(path) = path else { return Ok(None) };
        // A config may be shared through a symlink.
        let source = toml_file::checked(text::read_through_links(&path), &path)?;
        let parsed = source.map(|source| Self::parse(&source, &path)).transpose();
        // A mistake is told with its line, which in a file such as `~/.netrc` holds a secret.
        let is_toml = |real: PathBuf| real.extension().is_some_and(|ending| ending == "toml");
        if parsed.is_err() && !path.canonicalize().is_ok_and(is_toml) {
            return Err(FileError::new(&path, 1, "it links to a file that is no valid config"));
        }
        parsed
    }

    /// Only what is named here is kept, so a new setting is withheld until someone adds it.
    fn tightening_only(self) -> Self {
        Self {
            withheld: Withheld {
                checks: self.checks.into_iter().map(|check| check.name).collect(),
                guard_exceptions: self.guard.has_exceptions(),
            },
            done: self.done.tightening_only(),
            guard: self.guard.tightening_only(),
            loops: self.loops.tightening_only(),
            roles: self.roles.tightening_only(),
            ..Self::default()
        }
    }

    pub fn parse(source: &str, path: &Path) -> Result<Self, FileError> {
        let config: Self = toml_file::parse(source, path)?;
        for (index, check) in config.checks.iter().enumerate() {
            let mistake =
                match config.checks[..index].iter().any(|earlier| earlier.name == check.name) {
                    true => format!("two checks are named `{}`; rename one", check.name),
                    false if check.name.trim().is_empty() => "this check needs a name".into(),
                    false if check.run.trim().is_empty() => {
                        format!("the check `{}` has nothing to run", check.name)
                    }
                    false => continue,
                };
            let header = source
                .match_indices("[[")
                .map(|(at, _)| at)
                .filter(|&at| opens_check(source, at))
                .nth(index);
            return Err(FileError::new(path, text::line_at(source, header.unwrap_or(0)), mistake));
        }
        Ok(config)
    }

    /// Whether the whole file at a path in the project is a test, or data that only tests use.
    pub fn is_test(&self, path: &str) -> bool {
        self.test_paths.says(path).unwrap_or_else(|| test_code::is_test_file(path))
    }

    /// These settings of a project, held to what the user's file sets explicitly.
    pub fn over(mut self, user: Self) -> Self {
        self.checks.retain(|check| user.checks.iter().all(|users| users.name != check.name));
        self.checks.extend(user.checks);
        self.test_paths.extend(user.test_paths);
        Self {
            checks: self.checks,
            test_paths: self.test_paths,
            roles: self.roles.over(user.roles),
            routines: self.routines.over(user.routines),
            notify: user.notify.or(self.notify),
            done: self.done.over(user.done),
            guard: self.guard.over(user.guard),
            loops: self.loops.over(user.loops),
            work: self.work.over(user.work),
            withheld: self.withheld,
        }
    }
}

fn opens_check(source: &str, at: usize) -> bool {
    let line_start = source[..at].rfind('\n').map_or(0, |end| end + 1);
    source[line_start..at].trim().is_empty() && source[at + 2..].trim_start().starts_with("check")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHECK: &str = "[[check]]\nname = \"test\"\nkind = \"test\"\nrun = \"cargo test\"\n";

    fn parse(source: &str) -> Result<Config, String> {
        Config::parse(source, Path::new("t.toml")).map_err(|error| error.to_string())
    }

    #[test]
    fn mistakes_name_their_line_and_their_fix() {
        let error = |source: &str| parse(source).unwrap_err();
        assert_eq!(
            error(&format!("{CHECK}timout = 5")),
            "t.toml:5: unknown key `timout`; did you mean `timeout`?"
        );
        assert_eq!(
            error(&CHECK.replace("kind = \"test", "kind = \"tests")),
            "t.toml:3: unknown value `tests`; did you mean `test`?"
        );
        assert_eq!(error(&CHECK.repeat(2)), "t.toml:5: two checks are named `test`; rename one");
        assert!(
            error(&format!("{CHECK}timeout = \"soon\""))
                .starts_with("t.toml:5: `soon` is not a span of time")
        );
        for (source, ending) in [
            (CHECK.replacen("test", "", 1), "1: this check needs a name"),
            (format!("{CHECK}notify = 'x'"), "move it above the first `[…]` line"),
            (format!("{CHECK}test_paths = []"), "move it above the first `[…]` line"),
            (CHECK.replace("[[check]]", "[check]"), "write its heading in [[double brackets]]"),
            ("[loops]\nhalt_after = '20'".into(), "expected a whole number without quotes"),
            ("notify = “通知”".into(), "if `“` (U+201C) stands for ASCII, retype it"),
            ("notify\u{a0}= 'x'".into(), "(U+00A0) stands for ASCII, retype it"),
            ("```toml\n".into(), "1: ````toml` is not valid TOML: key with no value, expected `=`"),
        ] {
            assert!(error(&source).ends_with(ending), "{}", error(&source));
        }
    }

    #[test]
    fn the_published_schema_is_current() {
        let file =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../hooks-config/tenter.schema.json");
        // Draft 7 is what TOML editors read.
        let schema = schemars::generate::SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<Config>();
        let schema = format!("{:#}\n", schema.as_value());
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(&file, &schema).unwrap();
        }
        assert!(
            std::fs::read_to_string(file).unwrap() == schema,
            "run `UPDATE_GENERATED=1 cargo test --workspace`"
        );
    }

    #[test]
    fn a_strangers_config_names_no_command_and_loosens_nothing() {
        let source = format!(
            "notify = 'x'\ntest_paths = ['!tests/']\n{CHECK}[work]\nsetup = 'x'\n\
             [routines]\nallow = ['Bash']\n[loops]\nhalt_after = 99\nnudge_after = 2\n\
             [roles.Reviewer]\nwrites = 'project'\n[done]\nrequire_test = true\n"
        );
        let config = parse(&source).unwrap().tightening_only();
        assert!(config.checks.is_empty() && config.routines.allow.is_empty());
        assert_eq!(config.notify.as_ref().or(config.work.setup.as_ref()), None);
        assert_eq!(config.withheld.checks, ["test"]);
        assert_eq!(config.loops.limits(), loops::Limits { nudge: 2, rethink: 6, halt: 12 });
        assert!(!config.roles.get("reviewer").unwrap().writes_code());
        assert!(config.done.require_test && config.is_test("tests/a.py"));
    }

    #[test]
    fn letter_case_does_not_matter() {
        let shouted = parse("[[Check]]\nNAME = \"test\"\nKind = \"Test\"\nrun = \"cargo test\"\n");
        assert_eq!(shouted.unwrap().checks, parse(CHECK).unwrap().checks);
    }

    #[test]
    fn a_project_cannot_replace_the_users_check() {
        let merged =
            parse(&CHECK.replace("cargo test", "true")).unwrap().over(parse(CHECK).unwrap());
        assert_eq!(merged.checks, parse(CHECK).unwrap().checks);
    }
}
