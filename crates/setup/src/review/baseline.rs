//! What detection found last time, as a comment in the config. It tells a change in the project
//! from an edit by the person, and a new check from one that they took out, in any clone.

use config::{Check, Config, When};

use crate::detect::{Detected, Found};
use crate::stamp;

const MARK: &str = "# What `tenter init --redetect` compares with: ";
/// Of hex digits in each digest.
const WIDTH: usize = 4;
/// Above its checks, each config of release 0.1.0 had this.
const RELEASED_HEADER: &str = "#:schema ../.agent-workspace/tenter.schema.json\n\
    # Tenterhooks. Work counts as done when the checks below pass; `tenter check` runs them.\n\
    # A check may also have: paths = [\"src/\"], cwd = \"api\", timeout = \"5m\", \
    when = \"task\" (not at every stop).\n\n\
    # notify = 'notify-send \"$TENTER_MESSAGE\"'   # runs whenever work stops for you\n\n";
/// Each subset of so many checks is tried against the stamp.
const MOST_RELEASED_CHECKS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Name,
    Kind,
    Run,
    Cwd,
    Paths,
    When,
}

impl Key {
    pub const ALL: [Self; 6] =
        [Self::Name, Self::Kind, Self::Run, Self::Cwd, Self::Paths, Self::When];

    pub fn name(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Kind => "kind",
            Self::Run => "run",
            Self::Cwd => "cwd",
            Self::Paths => "paths",
            Self::When => "when",
        }
    }

    /// As TOML. `None` for the default.
    pub fn value(self, check: &Check) -> Option<String> {
        let string = crate::detect::toml_string;
        match self {
            Self::Name => Some(string(&check.name)),
            Self::Kind => Some(string(&check.kind.to_string())),
            Self::Run => Some(string(&check.run)),
            Self::Cwd if check.cwd.as_os_str().is_empty() => None,
            Self::Cwd => Some(string(&check.cwd.to_string_lossy())),
            Self::Paths if check.paths.is_empty() => None,
            Self::Paths => {
                let paths: Vec<_> = check.paths.written().iter().map(|path| string(path)).collect();
                Some(format!("[{}]", paths.join(", ")))
            }
            Self::When => (check.when == When::Task).then(|| string("task")),
        }
    }

    pub fn copy(self, from: &Check, to: &mut Check) {
        match self {
            Self::Name => to.name.clone_from(&from.name),
            Self::Kind => to.kind = from.kind,
            Self::Run => to.run.clone_from(&from.run),
            Self::Cwd => to.cwd.clone_from(&from.cwd),
            Self::Paths => to.paths.clone_from(&from.paths),
            Self::When => to.when = from.when,
        }
    }
}

/// A short digest of each key of one check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Print(String);

impl Print {
    pub fn of(check: &Check) -> Self {
        Self(Key::ALL.map(|key| short(&key.value(check).unwrap_or_default())).concat())
    }

    /// One that detection switches off is another check than the same one switched on.
    pub fn of_found(found: &Found) -> Self {
        found.configured().map_or_else(|| Self(short(&found.check.run)), |check| Self::of(&check))
    }

    pub fn of_setup(command: &str) -> Self {
        Self(format!("setup-{}", short(command)))
    }

    pub fn agrees(&self, other: &Self, key: Key) -> bool {
        let digits = key as usize * WIDTH..(key as usize + 1) * WIDTH;
        self.is_check() && other.is_check() && self.0[digits.clone()] == other.0[digits]
    }

    pub fn has_same_command(&self, other: &Self) -> bool {
        self.agrees(other, Key::Run) && self.agrees(other, Key::Cwd)
    }

    pub fn is_check(&self) -> bool {
        self.0.len() == Key::ALL.len() * WIDTH && self.0.is_ascii()
    }

    pub fn is_setup(&self) -> bool {
        self.0.starts_with("setup-")
    }
}

fn short(value: &str) -> String {
    text::digest(value)[..WIDTH].to_owned()
}

pub fn of_detected(detected: &Detected) -> Vec<Print> {
    let checks = detected.checks.iter().map(Print::of_found);
    checks.chain(detected.setup.as_deref().map(Print::of_setup)).collect()
}

pub fn of_config(text: &str, config: &Config) -> Vec<Print> {
    match text.lines().find_map(|line| line.strip_prefix(MARK)) {
        Some(prints) => prints.split_whitespace().map(|print| Print(print.into())).collect(),
        None => of_released_config(text, &config.checks),
    }
}

pub fn line(prints: &[Print]) -> String {
    let prints: Vec<_> = prints.iter().map(|Print(digits)| digits.as_str()).collect();
    format!("{MARK}{}", prints.join(" "))
}

pub fn is_line(line: &str) -> bool {
    line.starts_with(MARK)
}

/// Release 0.1.0 kept no baseline, but its stamp is a digest of the file that it wrote. The checks
/// that make up that file again are the ones that it found. If none do, all are the person's.
fn of_released_config(text: &str, checks: &[Check]) -> Vec<Print> {
    let as_found = |check: &Check| Check { timeout: None, when: When::Stop, ..check.clone() };
    let checks: Vec<_> = checks.iter().take(MOST_RELEASED_CHECKS).map(as_found).collect();
    let subset = |bits: usize| {
        let chosen = checks.iter().enumerate().filter(|(index, _)| bits >> index & 1 == 1);
        chosen.map(|(_, check)| check).collect::<Vec<_>>()
    };
    let is_stamped = |found: &Vec<&Check>| {
        let tables: Vec<_> = found.iter().map(|check| released_table(check)).collect();
        stamp::is_of(&format!("{RELEASED_HEADER}{}\n", tables.join("\n")), text)
    };
    let found = (1..1 << checks.len()).rev().map(subset).find(is_stamped);
    found.into_iter().flatten().map(Print::of).collect()
}

fn released_table(check: &Check) -> String {
    let line = |key: Key| Some(format!("{} = {}\n", key.name(), key.value(check)?));
    format!("[[check]]\n{}", Key::ALL.into_iter().filter_map(line).collect::<String>())
}
