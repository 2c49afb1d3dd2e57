//! What a look found changed, and the log in which that is kept: a file of JSON lines for each day.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{DAY, Timestamp};

use crate::call::Call;
use crate::file::File;
use crate::name::Name;
use crate::worth::Worth;

pub const KEPT_FOR: Duration = DAY.saturating_mul(30);

/// The value of a [`GitPart::Staged`] that is staged for removal.
pub(crate) const REMOVED: &str = "0";
/// The value of one that a merge left in conflict.
pub(crate) const UNMERGED: &str = "unmerged";

/// The changes of one look that have one cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub time: Timestamp,
    pub cause: Cause,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<GitChange>,
    /// In place of changes: a call that earlier records may suspect, but that never ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused: Option<Call>,
    /// That call did run, but had only waited at a question up to this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waited_until: Option<Timestamp>,
}

/// The one answer to "who changed this".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// No call that could have made the change was running.
    Person,
    /// These calls named the file.
    Named(Vec<Call>),
    /// These calls were running, and may write anywhere. It is probably theirs, though the person
    /// may have written then too.
    During(Vec<Call>),
}

impl Cause {
    pub fn calls(&self) -> &[Call] {
        match self {
            Self::Person => &[],
            Self::Named(calls) | Self::During(calls) => calls,
        }
    }

    fn clear(&mut self, is_cleared: impl Fn(&Call) -> bool) {
        let (Self::Named(calls) | Self::During(calls)) = self else { return };
        calls.retain(|call| !is_cleared(call));
        if calls.is_empty() {
            *self = Self::Person;
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub name: Name,
    pub before: Option<File>,
    pub after: Option<File>,
    /// Unsaved work went, and its content was then nowhere in the tree or in git.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
    /// For a live file, when the version in `before` was copied. It may have changed after that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<Timestamp>,
}

impl FileChange {
    pub(crate) fn new(name: Name, before: Option<File>, after: Option<File>) -> Self {
        Self { name, before, after, lost: false, live: None }
    }

    pub fn is_void(&self) -> bool {
        File::is_like(self.before.as_ref(), self.after.as_ref())
    }

    pub fn is_of_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(File::is_folder)
    }

    /// Whether the file held something that git does not have, and that a person would miss.
    pub fn is_of_unsaved_work(&self) -> bool {
        self.before.is_some_and(|before| {
            !before.is_folder() && Worth::would_be_missed(&self.name, before.standing)
        })
    }

    /// Whether a file that held something is gone or empty.
    pub fn empties(&self) -> bool {
        let holds_something = |file: &File| file.size > 0;
        self.before.iter().any(holds_something) && !self.after.iter().any(holds_something)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitChange {
    /// The top of the repository's working tree.
    pub repository: Name,
    pub part: GitPart,
    pub before: Option<String>,
    pub after: Option<String>,
    /// A stash, a staged version or commits went, and nothing else held them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
    /// For a stash that went, how many lay below it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub height: Option<usize>,
}

impl GitChange {
    pub(crate) fn new(
        repository: &Name,
        part: GitPart,
        before: Option<String>,
        after: Option<String>,
    ) -> Self {
        Self { repository: repository.clone(), part, before, after, lost: false, height: None }
    }

    /// The object that putting the change back needs.
    pub(crate) fn needed_object(&self) -> Option<&str> {
        let before = self.before.as_deref()?;
        match &self.part {
            GitPart::Ref(_) => Some(before),
            GitPart::Head => (!before.starts_with("refs/")).then_some(before),
            GitPart::Stash(id) => Some(id),
            GitPart::Folder | GitPart::Staged(_) => None,
        }
    }
}

/// What changed, such as "the branch spike".
impl fmt::Display for GitChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.part {
            GitPart::Folder => return self.repository.join(b".git").fmt(formatter),
            GitPart::Staged(name) => return write!(formatter, "what was staged of {name}"),
            GitPart::Ref(name) => match name.strip_prefix("refs/tags/") {
                Some(tag) => write!(formatter, "the tag {tag}")?,
                None => write!(formatter, "the branch {}", name.trim_start_matches("refs/heads/"))?,
            },
            GitPart::Head => formatter.write_str("HEAD")?,
            GitPart::Stash(_) => {
                let message = self.before.as_ref().or(self.after.as_ref());
                write!(
                    formatter,
                    "the stash \"{}\"",
                    text::one_line(message.map_or("", String::as_str), 40)
                )?;
            }
        }
        if self.repository.is_top() { Ok(()) } else { write!(formatter, " in {}", self.repository) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GitPart {
    /// The `.git` folder as a whole. Its value names our mirror of it.
    Folder,
    /// A branch or a tag, by its full name. Its value is an object's id.
    Ref(String),
    /// Its value is a branch's full name, or a commit if it is detached.
    Head,
    /// A stash, by its commit. Its value is its message.
    Stash(String),
    /// A path whose entry in the index is not the last commit's. Its value is git's `MODE ID`.
    Staged(Name),
}

pub(crate) struct Log(pub State);

impl Log {
    pub fn append(&self, record: &Record) -> Result<()> {
        self.0.journal(&day_file(record.time)).without_rotation().append(record)
    }

    /// Oldest first. Only the lines that are `wanted` are parsed.
    pub fn since(&self, start: Timestamp, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<Record>> {
        let first_day = day_file(start.max(Timestamp::UNIX_EPOCH));
        let refusal = memchr::memmem::Finder::new(br#""refused":"#);
        let wanted = |line: &[u8]| wanted(line) || refusal.find(line).is_some();
        let mut records = Vec::new();
        for day in self.days().into_iter().filter(|day| *day >= first_day) {
            let is_older = |record: &Record| record.time < start;
            records.extend(self.0.journal(&day).back_to(wanted, is_older)?);
        }
        Ok(without_refused(records))
    }

    pub fn days(&self) -> Vec<String> {
        self.0.list().into_iter().filter(|name| name.ends_with(".jsonl")).collect()
    }

    pub fn of_day(&self, day: &str) -> Result<Vec<Record>> {
        self.0.journal(day).all()
    }
}

/// A call is the cause of nothing before it runs. A later one may have the same id.
fn without_refused(mut records: Vec<Record>) -> Vec<Record> {
    let mut idle_until = HashMap::new();
    for record in records.iter_mut().rev() {
        if let Some(call) = &record.refused {
            let until = record.waited_until.unwrap_or(Timestamp::MAX);
            idle_until.insert((call.id.clone(), call.time), until);
        }
        if !idle_until.is_empty() {
            let until = |call: &Call| idle_until.get(&(call.id.clone(), call.time)).copied();
            record.cause.clear(|call| until(call) > Some(record.time));
        }
    }
    records.retain(|record| record.refused.is_none());
    records
}

fn day_file(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d.jsonl").to_string()
}
