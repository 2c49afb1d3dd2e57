//! What a piece of work did to each file, as versions whose content is yet to be read.

use std::collections::BTreeMap;

use anyhow::Result;
use formats::task_file;
use git::{Git, Version};
use timeline::{File, FileChange, Standing, Tree};

#[derive(Clone, Debug)]
pub struct Edit {
    /// Relative to the project.
    pub path: String,
    /// Oldest first, and never empty. There are several if someone else wrote the file in between.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub before: Option<Side>,
    pub after: Option<Side>,
}

#[derive(Clone, Debug)]
pub struct Side {
    pub version: Version,
    /// What the timeline knows of it, if it comes from there.
    pub logged: Option<File>,
}

impl Edit {
    pub fn between(path: String, before: Option<Version>, after: Option<Version>) -> Self {
        let side = |version| Side { version, logged: None };
        Self { path, steps: vec![Step { before: before.map(side), after: after.map(side) }] }
    }

    pub fn sides(&self) -> impl Iterator<Item = &Side> {
        self.steps.iter().flat_map(|step| step.before.iter().chain(&step.after))
    }

    pub fn is_new(&self) -> bool {
        self.steps.first().is_some_and(|step| step.before.is_none())
    }

    pub fn is_deletion(&self) -> bool {
        self.steps.last().is_some_and(|step| step.after.is_none())
    }
}

/// Whether git would see the change, and it is no record of the board's.
pub fn is_work(change: &FileChange) -> bool {
    let Some(file) = change.after.or(change.before) else { return false };
    if file.standing == Standing::Ignored || change.name.is_outside() || change.is_of_folder() {
        return false;
    }
    let path = String::from_utf8_lossy(change.name.bytes());
    let is_cached = file.standing == Standing::Untracked && effects::generated::is_in_cache(&path);
    !is_cached && !path.split('/').any(|part| part == ".git") && !task_file::is_bookkeeping(&path)
}

/// The net effect of changes, oldest first, that all have one author.
pub fn of_changes<'a>(tree: &Tree, changes: impl IntoIterator<Item = &'a FileChange>) -> Vec<Edit> {
    let content = |file: Option<File>| file.filter(|file| !file.is_folder());
    let id = |file: Option<File>| file.map(|file| (file.kind, file.id));
    let mut by_name = BTreeMap::<_, Vec<[Option<File>; 2]>>::new();
    for change in changes {
        let steps = by_name.entry(&change.name).or_default();
        match steps.last_mut() {
            Some([_, left]) if id(*left) == id(content(change.before)) => {
                *left = content(change.after);
            }
            _ => steps.push([content(change.before), content(change.after)]),
        }
    }
    let side = |file: File| Side { version: file.version(), logged: Some(file) };
    let step = |[before, after]: [Option<File>; 2]| {
        let version = |side: &Option<Side>| side.as_ref().map(|side| side.version.clone());
        let step = Step { before: before.map(side), after: after.map(side) };
        (version(&step.before) != version(&step.after)).then_some(step)
    };
    let edits = by_name.into_iter().map(|(name, steps)| Edit {
        path: tree.path_in_project(&String::from_utf8_lossy(name.bytes())),
        steps: steps.into_iter().filter_map(step).collect(),
    });
    edits.filter(|edit| !edit.steps.is_empty()).collect()
}

/// For each `[base, tip]`, what differs between the two commits, which must both be there. One
/// process serves them all.
pub fn between_commits(tree: &Tree, git: &Git, ranges: &[[&str; 2]]) -> Result<Vec<Vec<Edit>>> {
    if ranges.is_empty() {
        return Ok(Vec::new());
    }
    let input: String = ranges.iter().map(|[base, tip]| format!("{tip} {base}\n")).collect();
    let query = ["diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-renames"];
    let output = git.feed(&query, input.as_bytes())?;
    let mut all = Vec::<Vec<Edit>>::new();
    let mut records = output.split(|&byte| byte == 0).filter(|record| !record.is_empty());
    while let Some(record) = records.next() {
        // Each range starts with its tip's id, and each file with `:MODE MODE ID ID STATUS`.
        let Some(entry) = record.strip_prefix(b":") else {
            all.push(Vec::new());
            continue;
        };
        let fields: Vec<_> = entry.split(|&byte| byte == b' ').collect();
        let version = |side: usize| Version::from_git(fields.get(side)?, fields.get(side + 2)?);
        let path = String::from_utf8_lossy(records.next().unwrap_or_default());
        let edit = Edit::between(tree.path_in_project(&path), version(0), version(1));
        if let Some(edits) = all.last_mut()
            && edit.sides().next().is_some()
            && !task_file::is_bookkeeping(&path)
        {
            edits.push(edit);
        }
    }
    anyhow::ensure!(all.len() == ranges.len(), "git did not compare every task's commits");
    Ok(all)
}
