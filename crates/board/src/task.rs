//! A task, as its file states it.

use config::Globs;
use formats::task_file::{Field, Mistake, TaskFile, answer_in, listed, quoted};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use state::time::Timestamp;

use crate::quoting::inert;

/// Raise it only together with a tested migration.
const VERSION: u32 = 1;
const KEYS: [&str; 13] = [
    "version",
    "created",
    "status",
    "priority",
    "after",
    "verify",
    "paths",
    "docs",
    "red",
    "proof",
    "override",
    "issue",
    "own_issue",
];
const NOTES: &str = "## Notes";
const DEFAULT_PRIORITY: u8 = 3;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Task {
    /// The file's name without `.md`.
    pub id: String,
    pub title: String,
    pub status: Status,
    /// Lower goes first.
    pub priority: u8,
    pub created: Option<Timestamp>,
    pub after: Vec<String>,
    /// Empty until a person or the tester supplies one.
    pub verify: String,
    /// What the task is meant to change, if its author said.
    pub paths: Globs,
    pub docs: Vec<String>,
    pub red: Option<Red>,
    pub proof: Option<Proof>,
    #[serde(rename = "override")]
    pub overridden: Option<Override>,
    /// The address of the GitHub issue that it was made from.
    pub issue: Option<String>,
    /// Whether whoever added that issue also wrote it.
    pub own_issue: bool,
    /// The Markdown after the fields: title, contract and notes.
    #[serde(skip)]
    pub body: String,
    /// For reporting a dependency that cannot be met.
    #[serde(skip)]
    pub(crate) after_line: usize,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Status {
    #[default]
    Open,
    /// Open, and held by someone. Never stored, since claims do not travel.
    Claimed,
    /// Finished, with a commit that this branch lacks. Never stored either.
    Waiting,
    Parked,
    Done,
    Dropped,
}

/// The verifier's failure before the work, and what a proof must leave as it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Red {
    pub time: Timestamp,
    pub result: String,
    pub verify: String,
    /// The tests that failed.
    pub failing: Vec<String>,
    /// How many tests passed or failed, if the runner said.
    pub ran: Option<u32>,
    /// A digest of what it left to a Makefile or a package.json.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    pub pins: Vec<Pin>,
    /// The helpers and data that the pinned tests lean on. Other tasks may share them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub support: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// Relative to the project.
    pub path: String,
    /// The tests in the file that are pinned, so that others may come and go. Empty if the whole
    /// file is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    /// Empty if there is to be no such file.
    pub digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub time: Timestamp,
    pub result: String,
    /// The fingerprint of the files that it holds for.
    pub tree: String,
    /// Ties it to that tree, this task and its red: see `Task::seal`.
    pub seal: String,
}

/// A person closed the task without proof.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Override {
    pub time: Timestamp,
    pub by: String,
    pub reason: String,
}

/// The fields that a command sets; `None` leaves one as it is.
#[derive(Debug, Default)]
pub struct Terms {
    pub priority: Option<u8>,
    pub after: Option<Vec<String>>,
    pub verify: Option<String>,
    pub paths: Option<Vec<String>>,
    pub docs: Option<Vec<String>>,
    pub origin: Option<Origin>,
}

/// The GitHub issue that a new task is made from.
#[derive(Debug)]
pub struct Origin {
    pub(crate) issue: String,
    pub(crate) own_issue: bool,
}

impl Origin {
    /// The same in every clone, so that two people who add one issue get one task and one branch.
    pub(crate) fn task_id(&self) -> String {
        text::digest(self.issue.to_lowercase())[..8].into()
    }
}

impl Status {
    /// Whether the tasks that come after it may go ahead.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}

impl Task {
    pub fn parse(id: &str, source: &str) -> Result<Self, Mistake> {
        let file = TaskFile::parse(source)?;
        let mut task = Self {
            id: id.into(),
            priority: DEFAULT_PRIORITY,
            body: file.body.into(),
            ..Self::default()
        };
        // The version first: a newer format may have keys that are unknown here.
        for field in file.field("version").into_iter().chain(&file.fields) {
            task.read(field).map_err(|message| (field.line, message))?;
        }
        let closing_line = || text::line_at(source, source.len() - file.body.len() - 1);
        let heading = file
            .body
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty())
            .filter(|l| !l.starts_with("##"));
        task.title =
            heading.unwrap_or_default().trim_start_matches('#').trim().replace('\u{a0}', " ");
        if task.title.is_empty() {
            return Err((closing_line() + 1, "the title comes first here, as `# Title`".into()));
        }
        if task.status == Status::Done && task.proof.is_none() && task.overridden.is_none() {
            let line = file.field("status").map_or(1, |field| field.line);
            return Err((
                line,
                "`done` without a proof: set it to `open`, and close it with `tenter task done`"
                    .into(),
            ));
        }
        Ok(task)
    }

    fn read(&mut self, field: &Field) -> Result<(), String> {
        let value = field.text();
        let expected = |what: &str| format!("`{}` is not {what}", text::one_line(&value, 40));
        match KEYS.into_iter().find(|key| field.is(key)) {
            None => {
                let key = text::one_line(field.key, 40);
                let known = KEYS.join(", ");
                return Err(match text::closest(&key, KEYS) {
                    Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
                    None => format!("unknown key `{key}`; expected one of: {known}"),
                });
            }
            Some(_) if value.is_empty() => {}
            Some("version") => {
                if value.parse::<u32>().map_err(|_| expected("a format version"))? > VERSION {
                    return Err(format!(
                        "format {value} is newer than this Tenterhooks reads; upgrade it"
                    ));
                }
            }
            Some("created") => {
                let time = value.parse().or_else(|_| format!("{value}T00:00Z").parse());
                self.created = Some(
                    time.map_err(|_| expected("a time such as 2027-01-31 or 2027-01-31T09:30Z"))?,
                );
            }
            Some("status") => {
                let stored = value
                    .parse()
                    .ok()
                    .filter(|status| !matches!(status, Status::Claimed | Status::Waiting));
                self.status =
                    stored.ok_or_else(|| expected("one of: open, parked, done, dropped"))?;
            }
            Some("priority") => self.priority = priority(&value)?,
            Some("after") => {
                self.after = field
                    .list()
                    .iter()
                    .flat_map(|ids| ids.split_whitespace())
                    .map(Into::into)
                    .collect();
                self.after_line = field.line;
            }
            Some("verify") => {
                // Markdown's backticks around the whole would have the shell run what the command
                // prints.
                let code = value
                    .strip_prefix('`')
                    .and_then(|rest| rest.strip_suffix('`'))
                    .filter(|code| !code.contains('`'));
                self.verify = code.unwrap_or(&value).into();
            }
            Some("paths") => self.paths = Globs::new(field.list())?,
            Some("docs") => self.docs = field.list(),
            Some("issue") => self.issue = Some(value.into_owned()),
            Some("own_issue") => {
                let lower = value.to_lowercase();
                self.own_issue = lower.parse().map_err(|_| expected("`true` or `false`"))?;
            }
            Some("red") => self.red = record(&value)?,
            Some("proof") => self.proof = record(&value)?,
            Some(_) => self.overridden = record(&value)?,
        }
        Ok(())
    }

    /// The text of a new task's file, before its terms are set. `contract` is Markdown.
    pub(crate) fn blank(title: &str, contract: &str, created: Timestamp) -> String {
        let body = format!("# {}\n\n{}", text::one_line(title, 1_000), contract.trim());
        let fields = format!(
            "version: {VERSION}\ncreated: {created:.6}\nstatus: open\npriority: {DEFAULT_PRIORITY}"
        );
        format!("---\n{fields}\n---\n{}\n", body.trim_end())
    }

    /// A proof that is copied, or kept across another red or verifier, no longer fits. It stops
    /// slips, not forgers.
    pub(crate) fn seal(&self, tree: &str) -> String {
        let red = self.red.as_ref().map(|red| red.time.as_nanosecond()).unwrap_or_default();
        text::digest(format!("{}\0{}\0{red}\0{tree}", self.id, self.verify))
    }

    /// Whether the proof on record holds for the files with this fingerprint.
    pub fn is_proven_for(&self, tree: &str) -> bool {
        self.red.is_some() && self.proof.as_ref().is_some_and(|proof| proof.seal == self.seal(tree))
    }

    /// Whether a stranger may have written its text. Its agents then get the strict list.
    pub fn is_from_someone_elses_issue(&self) -> bool {
        self.issue.is_some() && !self.own_issue
    }

    pub fn has_verifier(&self) -> bool {
        !self.verify.trim().is_empty()
    }

    pub(crate) fn ensure_verifier(&self) -> anyhow::Result<()> {
        let id = &self.id;
        anyhow::ensure!(
            self.has_verifier(),
            "{id} has no verifier yet. Give it one with `tenter task edit {id} --verify 'COMMAND'`, \
             or let `tenter work {id}` have the tester supply one"
        );
        Ok(())
    }

    /// The verifier as it is run: of several lines, every one must pass.
    pub(crate) fn script(&self) -> String {
        process::stopping_at_failure(&self.verify)
    }

    pub(crate) fn ensure_open(&self) -> anyhow::Result<()> {
        let Self { id, status, .. } = self;
        anyhow::ensure!(
            *status == Status::Open,
            "{id} is {status}; `tenter task reopen {id}` comes first"
        );
        Ok(())
    }

    /// The key under which it waits for a person while it is parked.
    pub(crate) fn handover_key(&self) -> String {
        format!("task:{}", self.id)
    }

    /// What it asks for: its text between the title and the notes.
    pub fn request(&self) -> Option<String> {
        let end = notes_span(&self.body).map_or(self.body.len(), |(start, _)| start);
        let lines = self.body[..end].lines();
        let prose = lines.filter(|line| !line.starts_with("# ") && !line.starts_with("## "));
        let prose: Vec<_> = prose.filter(|line| !line.trim().is_empty()).collect();
        (!prose.is_empty()).then(|| prose.join("\n"))
    }

    /// Oldest first.
    pub fn notes(&self) -> Vec<String> {
        let notes = notes_span(&self.body).map_or("", |(start, end)| &self.body[start..end]);
        notes
            .split("\n- ")
            .map(|note| note.trim().replace("\n  ", "\n"))
            .filter(|note| !note.is_empty())
            .collect()
    }

    /// What a person has said with `tenter task answer`, oldest first.
    pub fn answers(&self) -> Vec<String> {
        self.notes().iter().filter_map(|note| answer_in(note)).map(String::from).collect()
    }

    pub(crate) fn commit_message(&self) -> String {
        let evidence = match (&self.overridden, &self.proof) {
            (Some(by_hand), _) => {
                format!("Closed without proof by {}: {}", by_hand.by, by_hand.reason)
            }
            (None, proof) => {
                let verify = text::one_line(&self.verify, 200);
                let result = proof.as_ref().map_or("", |proof| &proof.result);
                format!("Red, then proven by `{verify}` ({result}).")
            }
        };
        // An issue may have dictated the verifier, and the names of the tests.
        let evidence = if self.issue.is_some() { inert(&evidence) } else { evidence };
        text::printable(&format!("{}\n\n{evidence}\n\nTask: {}\n", self.title, self.id))
            .into_owned()
    }

    /// `ID Title`, safe to print.
    pub fn label(&self) -> String {
        text::one_line(&format!("{} {}", self.id, self.title), 100)
    }
}

impl Terms {
    pub(crate) fn written(&self) -> Vec<(&'static str, String)> {
        let fields = [
            ("priority", self.priority.map(|priority| priority.to_string())),
            ("after", self.after.as_deref().map(listed)),
            ("verify", self.verify.as_deref().map(str::trim).map(quoted)),
            ("paths", self.paths.as_deref().map(listed)),
            ("docs", self.docs.as_deref().map(listed)),
            ("issue", self.origin.as_ref().map(|origin| quoted(&origin.issue))),
            ("own_issue", self.origin.as_ref().map(|origin| origin.own_issue.to_string())),
        ];
        fields.into_iter().filter_map(|(key, written)| Some((key, written?))).collect()
    }
}

/// A priority as people write it: `2`, `P2` or `high`.
pub fn priority(written: &str) -> Result<u8, String> {
    match written.trim().to_lowercase().as_str() {
        "high" => Ok(1),
        "normal" | "medium" => Ok(DEFAULT_PRIORITY),
        "low" => Ok(5),
        number => {
            number.trim_start_matches('p').parse().ok().filter(|number| *number <= 9).ok_or_else(
                || {
                    format!(
                        "`{}` is not a priority: 0 (first) to 9, or high, normal or low",
                        text::one_line(written, 40)
                    )
                },
            )
        }
    }
}

fn record<T: DeserializeOwned>(json: &str) -> Result<Option<T>, String> {
    serde_json::from_str(json)
        .map_err(|_| "only `tenter task` writes this line; restore it or delete it".into())
}

/// Where the notes start and end, since a person may have put a section after them.
fn notes_span(text: &str) -> Option<(usize, usize)> {
    let headings = text.match_indices("\n## ").map(|(at, _)| at + 1);
    let is_notes = |at: &usize| {
        text[*at..].lines().next().is_some_and(|line| line.trim().eq_ignore_ascii_case(NOTES))
    };
    let start = headings.clone().filter(is_notes).last()? + NOTES.len();
    Some((start, headings.into_iter().find(|&at| at > start).unwrap_or(text.len())))
}

pub(crate) fn with_notes_changed(source: &str, change: impl Fn(&str) -> String) -> String {
    let Some((start, end)) = notes_span(source) else { return source.to_owned() };
    [&source[..start], &change(&source[start..end]), &source[end..]].concat()
}

/// `source` with one more note. Its further lines are indented, so that they stay a note whatever
/// they hold.
pub(crate) fn with_note(source: &str, note: &str) -> String {
    let item = format!("- {}\n", note.trim().replace('\n', "\n  ").replace("\n  \n", "\n\n"));
    let Some((start, end)) = notes_span(source) else {
        return format!("{}\n\n{NOTES}\n\n{item}", source.trim_end());
    };
    let before = if source[start..end].trim().is_empty() { "\n\n" } else { "\n" };
    let after = if end < source.len() { "\n" } else { "" };
    [source[..end].trim_end(), before, &item, after, &source[end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TASK: &str = "---\nstatus: open\nverify: true\n---\n# Title\n";

    #[test]
    fn a_file_is_read_in_any_letter_case_and_script() {
        let source = "---\nSTATUS: Parked\nPriority: P1\nAfter: a b\n\
            verify：pytest -k 登录\n---\n\n#修复登录\n";
        let task = Task::parse("x", source).unwrap();
        assert_eq!((task.status, task.priority, task.after.len()), (Status::Parked, 1, 2));
        assert_eq!((task.title.as_str(), task.verify.as_str()), ("修复登录", "pytest -k 登录"));
    }

    #[test]
    fn backticks_around_a_whole_verifier_are_markdown() {
        for (written, run) in
            [("`pytest a.py`", "pytest a.py"), ("`which sh` `ls`", "`which sh` `ls`")]
        {
            assert_eq!(Task::parse("x", &TASK.replace("true", written)).unwrap().verify, run);
        }
    }

    #[test]
    fn an_issue_is_someone_elses_unless_the_file_says_otherwise() {
        for (fields, expected) in
            [("", false), ("issue: u/1", true), ("issue: u/1\nown_issue: True", false)]
        {
            let task = Task::parse("x", &TASK.replace("verify: true", fields)).unwrap();
            assert_eq!(task.is_from_someone_elses_issue(), expected, "{fields}");
        }
    }

    #[test]
    fn each_mistake_has_its_line() {
        for (from, to, line, says) in [
            ("status", "staus", 2, "did you mean `status`"),
            ("open", "finished", 2, "one of: open"),
            ("open", "done", 2, "without a proof"),
            ("verify: true", "own_issue: mine", 3, "`true` or `false`"),
            ("# Title", "## Problem", 5, "the title"),
            ("status: open", "new: 1\nversion: 2", 3, "newer"),
            ("status: open", "proof: trust me", 2, "only `tenter task`"),
        ] {
            let mistake = Task::parse("x", &TASK.replace(from, to)).unwrap_err();
            assert!(mistake.0 == line && mistake.1.contains(says), "{to}: {mistake:?}");
        }
    }

    #[test]
    fn a_note_stays_a_note_and_keeps_its_place() {
        let source = with_note(TASK, "one\n## Notes\n- two") + "\n## Links\n";
        let source = with_note(&source, "three");
        assert_eq!(Task::parse("x", &source).unwrap().notes(), ["one\n## Notes\n- two", "three"]);
        assert!(source.ends_with("- three\n\n## Links\n"));
    }
}
