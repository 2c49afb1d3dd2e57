//! What detecting yields, and how the config spells it.

use config::{Check, When};

const NO_CHECKS: &str = r#"# No checks were found. Add one:
# [[check]]
# name = "test"
# kind = "test"
# run = "make test"
"#;

/// All that a project's files say about how it is checked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Detected {
    pub checks: Vec<Found>,
    /// The proposed `[work] setup`.
    pub setup: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// As it would run if it were not demoted.
    pub check: Check,
    /// The file that it came from, and where in it: `.github/workflows/ci.yml, job lint`.
    pub origin: String,
    pub demotion: Option<Demotion>,
}

/// Why a check is not run at each stop. The reason is a clause: `it needs a browser`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demotion {
    /// It is harmless but slow or heavy, and gets `when = "task"`.
    TasksOnly(String),
    /// It may do harm or cannot work, and is written commented out. `when = "task"` would not do,
    /// since tasks and routines run with nobody watching.
    Off(String),
}

impl Found {
    /// How the comment above a found check begins, which tells it from the person's own.
    pub const MARK: &str = "# Found in ";
    /// The same for each line of that comment.
    pub const MARKS: [&str; 3] = [Self::MARK, "# Not at each stop: ", "# Off: "];

    /// The check as the config will hold it. `None` if it is commented out.
    pub fn configured(&self) -> Option<Check> {
        match self.demotion {
            None => Some(self.check.clone()),
            Some(Demotion::TasksOnly(_)) => Some(Check { when: When::Task, ..self.check.clone() }),
            Some(Demotion::Off(_)) => None,
        }
    }

    /// One `[[check]]` under its comment. It has no blank line, and ends in a line break.
    pub fn to_toml(&self) -> String {
        let mut lines = vec![format!("{}{}.", Self::MARK, text::one_line(&self.origin, 200))];
        match &self.demotion {
            None => {}
            Some(Demotion::TasksOnly(why)) => {
                lines.push(format!("# Not at each stop: {}.", text::one_line(why, 300)));
            }
            Some(Demotion::Off(why)) => lines.push(format!("# Off: {}.", text::one_line(why, 300))),
        }
        match self.configured() {
            Some(check) => lines.extend(table(&check)),
            None => lines.extend(table(&self.check).iter().map(|line| format!("# {line}"))),
        }
        lines.join("\n") + "\n"
    }
}

impl Detected {
    /// The checks and the `[work]` table, with a blank line between each two.
    pub fn to_toml(&self) -> String {
        let mut tables: Vec<_> = self.checks.iter().map(Found::to_toml).collect();
        if tables.is_empty() {
            tables.push(NO_CHECKS.to_owned());
        }
        tables.extend(self.setup_toml());
        tables.join("\n")
    }

    pub fn setup_toml(&self) -> Option<String> {
        let setup = string(self.setup.as_ref()?);
        Some(format!("[work]\n# Prepares each fresh worktree of `tenter work`.\nsetup = {setup}\n"))
    }
}

fn table(check: &Check) -> Vec<String> {
    let mut lines = vec![
        "[[check]]".to_owned(),
        format!("name = {}", string(&check.name)),
        format!("kind = \"{}\"", check.kind),
        format!("run = {}", string(&check.run)),
    ];
    if !check.cwd.as_os_str().is_empty() {
        lines.push(format!("cwd = {}", string(&check.cwd.to_string_lossy())));
    }
    if !check.paths.is_empty() {
        let patterns: Vec<_> = check.paths.written().iter().map(|path| string(path)).collect();
        lines.push(format!("paths = [{}]", patterns.join(", ")));
    }
    if let Some(timeout) = check.timeout {
        lines.push(format!("timeout = {}", timeout.0.as_secs_f64()));
    }
    if check.when == When::Task {
        lines.push("when = \"task\"".to_owned());
    }
    lines
}

/// A TOML string on one line, so that a `#` in front comments all of it out. TOML reads JSON's
/// escapes, but wants one for the delete character too.
pub fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use config::{CheckKind, Config};

    use super::*;

    #[test]
    fn a_strangers_text_stays_text() {
        let hostile = "x\n[[check]]\nname = \"evil\"\u{1b}\u{7f} ''' \\ 页";
        let check = Check { cwd: hostile.into(), ..Check::new("test", CheckKind::Test, hostile) };
        let demotions =
            [None, Some(Demotion::TasksOnly(hostile.into())), Some(Demotion::Off(hostile.into()))];
        for demotion in demotions {
            let found = Found { check: check.clone(), origin: hostile.into(), demotion };
            let detected = Detected { checks: vec![found.clone()], setup: Some(hostile.into()) };
            let config = Config::parse(&detected.to_toml(), Path::new("tenter.toml")).unwrap();
            assert_eq!(config.checks, Vec::from_iter(found.configured()));
            assert_eq!(config.work.setup.as_deref(), Some(hostile));
        }
    }
}
