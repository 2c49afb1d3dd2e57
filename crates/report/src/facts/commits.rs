//! Recent commits, read with one process however many turns or tasks ask about them.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use git::Git;
use state::time::Timestamp;

use crate::model::Commit;

/// How `git revert` names what it takes back.
const REVERTS: &str = "This reverts commit ";

#[derive(Default)]
pub struct Commits(HashMap<String, Logged>);

struct Logged {
    /// Its place in git's log, which has the newest first.
    rank: usize,
    parents: Vec<String>,
    /// When it was committed, in seconds.
    second: i64,
    subject: String,
    reverts: Option<String>,
}

impl Commits {
    /// Those that the `tips` lead to and that were made `since` then. A tip may be missing.
    pub fn read(git: &Git, tips: &[&str], since: Timestamp) -> Result<Self> {
        if tips.is_empty() {
            return Ok(Self::default());
        }
        Self::log(git, tips, &format!("--max-age={}", since.as_second().max(0)))
    }

    /// Those that `head` and the tips of the `ranges` lead to, back to the commit that all their
    /// bases come from.
    pub fn after(git: &Git, ranges: &[[&str; 2]], head: &str) -> Result<Self> {
        let bases: Vec<_> = ranges.iter().map(|[base, _]| *base).collect();
        let mut tips: Vec<_> = ranges.iter().map(|[_, tip]| *tip).collect();
        // Where one task starts from the last, its base is that one's tip and adds nothing.
        let ends: HashSet<_> = tips.iter().collect();
        let mut roots: BTreeSet<_> = bases.iter().filter(|base| !ends.contains(base)).collect();
        roots.extend(bases.first());
        let query = ["merge-base", "--octopus"].into_iter().chain(roots.into_iter().copied());
        let limit = format!("^{}", git.text(query)?);
        tips.push(head);
        Self::log(git, &tips, &limit)
    }

    fn log(git: &Git, tips: &[&str], limit: &str) -> Result<Self> {
        let format = "--format=%H%n%P%n%ct%n%s%n%b";
        let query =
            ["log", "-z", "--no-show-signature", format, "--ignore-missing", "--stdin", limit];
        let output = git.feed(&query, (tips.join("\n") + "\n").as_bytes())?;
        let parse = |(rank, record): (usize, &str)| {
            let mut lines = record.lines();
            let id = lines.next()?.to_owned();
            let parents = lines.next()?.split_whitespace().map(String::from).collect();
            let second = lines.next()?.parse().ok()?;
            let subject = lines.next().unwrap_or_default().to_owned();
            let reverts = lines.find_map(|line| line.strip_prefix(REVERTS));
            let reverts = reverts.and_then(|rest| rest.split(['.', ',']).next()).map(String::from);
            Some((id, Logged { rank, parents, second, subject, reverts }))
        };
        Ok(Self(
            String::from_utf8_lossy(&output).split('\0').enumerate().filter_map(parse).collect(),
        ))
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Commit> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_by_key(|(_, commit)| std::cmp::Reverse(commit.rank));
        let commit = |(id, logged): (&String, &Logged)| Commit {
            id: id.clone(),
            subject: logged.subject.clone(),
        };
        all.into_iter().map(commit).collect()
    }

    pub fn earliest(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.0.values().map(|commit| commit.second).min()?).ok()
    }

    /// Oldest first: `tip` and its first parents, back to one that `is_older` or was made before
    /// `since`.
    pub fn line(
        &self,
        tip: &str,
        since: Timestamp,
        is_older: impl Fn(&str) -> bool,
    ) -> Vec<Commit> {
        let mut line = Vec::new();
        let mut next = Some(tip);
        while let Some(id) = next
            && let Some(commit) = self.0.get(id)
            && commit.second >= since.as_second()
            && !is_older(id)
        {
            line.push(Commit { id: id.into(), subject: commit.subject.clone() });
            next = commit.parents.first().map(String::as_str);
        }
        line.reverse();
        line
    }

    /// Those that `head` leads to, and that none of them reverts.
    pub fn in_force<'a>(&'a self, head: &'a str) -> HashSet<&'a str> {
        let mut reached = HashSet::new();
        let mut reverted = HashSet::new();
        let mut to_visit = vec![head];
        while let Some(id) = to_visit.pop() {
            if let Some(commit) = self.0.get(id)
                && reached.insert(id)
            {
                reverted.extend(commit.reverts.as_deref());
                to_visit.extend(commit.parents.iter().map(String::as_str));
            }
        }
        &reached - &reverted
    }
}

/// Enough of an id to type.
pub fn short(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}
