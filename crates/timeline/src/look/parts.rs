//! A repository's refs, stashes and staged versions, as the last look found them.

use std::collections::BTreeMap;

use anyhow::Result;
use git::Refs;
use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::name::Name;
use crate::record::{GitChange, GitPart};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Parts {
    /// Each with its value. The stashes come oldest first.
    parts: Vec<(GitPart, String)>,
}

impl Parts {
    pub fn new(refs: &Refs, staged: Vec<(GitPart, String)>) -> Self {
        let mut parts = staged;
        parts.extend(refs.head.clone().map(|head| (GitPart::Head, head)));
        for (id, message) in refs.stashes.iter().rev() {
            parts.push((GitPart::Stash(id.clone()), message.clone()));
        }
        for reference in &refs.all {
            parts.push((GitPart::Ref(reference.name.clone()), reference.id.clone()));
        }
        Self { parts }
    }

    pub fn load(place: &Location, top: &Name) -> Self {
        place.home.read_json(&file(top)).ok().flatten().unwrap_or_default()
    }

    pub fn save(&self, place: &Location, top: &Name) -> Result<()> {
        place.home.write_json(&file(top), self)
    }

    pub fn staged(&self) -> Vec<(GitPart, String)> {
        let staged = self.parts.iter().filter(|(part, _)| matches!(part, GitPart::Staged(_)));
        staged.cloned().collect()
    }

    /// What differs in `later`.
    pub fn changes(&self, later: &Self, top: &Name) -> Vec<GitChange> {
        let mut changes = BTreeMap::new();
        let unchanged = |part: &GitPart| GitChange::new(top, part.clone(), None, None);
        let mut heights = 0..;
        for (part, value) in &self.parts {
            let height = if matches!(part, GitPart::Stash(_)) { heights.next() } else { None };
            let change = GitChange { before: Some(value.clone()), height, ..unchanged(part) };
            changes.insert(part, change);
        }
        for (part, value) in &later.parts {
            changes.entry(part).or_insert_with(|| unchanged(part)).after = Some(value.clone());
        }
        changes.into_values().filter(|change| change.before != change.after).collect()
    }
}

fn file(top: &Name) -> String {
    format!("repositories/{}.json", text::digest(top.bytes()))
}
