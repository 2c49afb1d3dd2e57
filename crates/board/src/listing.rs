//! The whole board at one moment: order, dependencies, and finding a task by what a person types.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use config::Usage;
use config::toml_file::FileError;

use crate::claims::{Claim, Claims};
use crate::files::TaskFiles;
use crate::task::{Status, Task};
use crate::unmerged::Unmerged;

const MAX_CANDIDATES: usize = 10;

pub struct Listing {
    /// By priority, then oldest first.
    pub tasks: Vec<Task>,
    /// The files that cannot be read, by id.
    broken: BTreeMap<String, FileError>,
    /// Dependencies that can never be met.
    unmet: Vec<FileError>,
    claims: BTreeMap<String, Claim>,
    unmerged: Vec<Unmerged>,
    /// By id in lower case.
    positions: HashMap<String, usize>,
}

impl Listing {
    /// Reads each file once. A broken one hides no other: see `problems`.
    pub(crate) fn read(
        files: &TaskFiles,
        claims: &Claims,
        unmerged: Vec<Unmerged>,
    ) -> Result<Self> {
        let mut tasks = Vec::new();
        let mut broken = BTreeMap::new();
        let ids = files.ids()?;
        for (id, loaded) in ids.iter().zip(files.load_all(&ids)) {
            match loaded {
                Ok(task) => tasks.extend(task),
                Err(error) => drop(broken.insert(id.clone(), error)),
            }
        }
        tasks.sort_by_cached_key(|task| {
            (task.priority, task.created.is_none(), task.created, task.id.clone())
        });
        let claims = claims.standing()?;
        for task in tasks.iter_mut().filter(|task| task.status == Status::Open) {
            if unmerged.iter().any(|other| other.task.id == task.id) {
                task.status = Status::Waiting;
            } else if claims.contains_key(&task.id) {
                task.status = Status::Claimed;
            }
        }
        let positions = tasks.iter().map(|task| task.id.to_lowercase()).zip(0..).collect();
        let mut listing = Self { tasks, broken, unmet: Vec::new(), claims, unmerged, positions };
        let mistakes = listing.missing().into_iter().chain(listing.cycles());
        listing.unmet = mistakes
            .map(|(task, why)| FileError::new(&files.path(&task.id), task.after_line, why))
            .collect();
        Ok(listing)
    }

    /// Whether there is no task file at all, not even a broken one.
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.broken.is_empty()
    }

    pub fn problems(&self) -> impl Iterator<Item = &FileError> {
        self.broken.values().chain(&self.unmet)
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.position(id).map(|at| &self.tasks[at])
    }

    pub fn claim(&self, task: &Task) -> Option<&Claim> {
        if task.status == Status::Claimed { self.claims.get(&task.id) } else { None }
    }

    /// Where a task that waits has its commit.
    pub fn unmerged(&self, task: &Task) -> Option<&Unmerged> {
        if task.status != Status::Waiting {
            return None;
        }
        self.unmerged.iter().find(|other| other.task.id == task.id)
    }

    /// The tasks that wait for the person to merge their branches, oldest first.
    pub(crate) fn waiting_here(&self) -> impl Iterator<Item = (&Task, &Unmerged)> {
        self.unmerged.iter().filter_map(|unmerged| {
            let task = self.get(&unmerged.task.id)?;
            (task.status == Status::Waiting && unmerged.waits_here()).then_some((task, unmerged))
        })
    }

    /// A sentence for each of those.
    pub fn to_merge(&self) -> Vec<String> {
        let waiting = self.waiting_here();
        waiting.map(|(task, unmerged)| format!("{} {}", task.label(), unmerged.advice())).collect()
    }

    /// The dependencies that are neither done nor dropped. One that is missing or broken blocks
    /// too.
    pub fn blockers<'a>(&self, task: &'a Task) -> Vec<&'a str> {
        let blocks = |id: &&str| {
            !task.status.is_closed() && self.get(id).is_none_or(|first| !first.status.is_closed())
        };
        task.after.iter().map(String::as_str).filter(blocks).collect()
    }

    /// The tasks that can be started now, in order.
    pub fn ready(&self) -> impl Iterator<Item = &Task> {
        self.tasks
            .iter()
            .filter(|task| task.status == Status::Open && self.blockers(task).is_empty())
    }

    /// Whether something on the board will not move until a person acts.
    pub fn needs_person(&self) -> bool {
        self.problems().next().is_some()
            || self.tasks.iter().any(|task| task.status == Status::Parked)
            || !self.to_merge().is_empty()
    }

    /// `2 proven, 1 parked, 4 open, 1 blocked`.
    pub fn tally(&self) -> String {
        let standing = |task: &Task| match task.status {
            Status::Done if task.overridden.is_some() => "done without proof".into(),
            Status::Done => "proven".into(),
            Status::Open if !self.blockers(task).is_empty() => "blocked".into(),
            status => status.to_string(),
        };
        let all: Vec<String> = self
            .tasks
            .iter()
            .map(standing)
            .chain(self.broken.keys().map(|_| "broken".into()))
            .collect();
        let order = [
            "proven",
            "done without proof",
            "waiting",
            "dropped",
            "parked",
            "claimed",
            "open",
            "blocked",
            "broken",
        ];
        let counts =
            order.map(|word| (all.iter().filter(|standing| *standing == word).count(), word));
        let parts: Vec<_> =
            counts.iter().filter(|(n, _)| *n > 0).map(|(n, word)| format!("{n} {word}")).collect();
        if parts.is_empty() { "the board is empty".into() } else { parts.join(", ") }
    }

    pub fn find(&self, query: &str) -> Result<&Task> {
        let wanted = query.trim().to_lowercase();
        if let Some(task) = self.get(&wanted) {
            return Ok(task);
        }
        let by_id = |id: &str| !wanted.is_empty() && id.to_lowercase().starts_with(&wanted);
        let by_title =
            |task: &Task| !wanted.is_empty() && task.title.to_lowercase().contains(&wanted);
        let mut found: Vec<_> =
            self.tasks.iter().filter(|task| by_id(&task.id) || by_title(task)).collect();
        if found.iter().any(|task| task.title.to_lowercase() == wanted) {
            found.retain(|task| task.title.to_lowercase() == wanted);
        }
        if let Some((_, error)) = self.broken.iter().find(|(id, _)| by_id(id)) {
            bail!(error.clone());
        }
        match found[..] {
            [task] => Ok(task),
            [] if self.tasks.is_empty()
                && let Some(error) = self.broken.values().next() =>
            {
                bail!(Usage(format!("no task matches `{query}`, and one cannot be read: {error}")))
            }
            [] if self.is_empty() => {
                bail!(Usage(format!("no task matches `{query}`: the board is empty")))
            }
            [] => bail!(Usage(format!(
                "no task matches `{query}`. Candidates:{}",
                candidates(&self.near(&wanted))
            ))),
            _ => bail!(Usage(format!(
                "`{query}` matches {} tasks:{}",
                found.len(),
                candidates(&found)
            ))),
        }
    }

    /// Every task, the likeliest to be meant first.
    fn near(&self, wanted: &str) -> Vec<&Task> {
        let resembles = |task: &Task| {
            let title = task.title.to_lowercase();
            text::closest(wanted, title.split_whitespace().chain([title.as_str(), &task.id]))
                .is_some()
        };
        let mut tasks: Vec<_> = self.tasks.iter().collect();
        tasks.sort_by_cached_key(|task| (!resembles(task), task.status.is_closed()));
        tasks
    }

    /// Refuse to let `id` come after `after` if one of those already waits for it.
    pub(crate) fn refuse_cycle(&self, id: &str, after: &[String]) -> Result<()> {
        let Some(start) = self.position(id) else {
            return Ok(());
        };
        let mut edges = self.edges();
        edges[start] = after.iter().filter_map(|id| self.position(id)).collect();
        match cycles(&edges, [start]).into_iter().find(|cycle| cycle[0] == start) {
            Some(cycle) => bail!(Usage(format!("that would make a {}", self.describe(&cycle)))),
            None => Ok(()),
        }
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).or_else(|| self.positions.get(&id.to_lowercase())).copied()
    }

    fn edges(&self) -> Vec<Vec<usize>> {
        self.tasks
            .iter()
            .map(|task| task.after.iter().filter_map(|id| self.position(id)).collect())
            .collect()
    }

    fn missing(&self) -> Vec<(&Task, String)> {
        let open = self.tasks.iter().filter(|task| !task.status.is_closed());
        let wanted = open.flat_map(|task| task.after.iter().map(move |id| (task, id)));
        let missing =
            wanted.filter(|(_, id)| self.get(id).is_none() && !self.broken.contains_key(*id));
        missing
            .map(|(task, id)| (task, format!("it comes after `{id}`, and no task has that id")))
            .collect()
    }

    fn cycles(&self) -> Vec<(&Task, String)> {
        let found = cycles(&self.edges(), 0..self.tasks.len());
        found.iter().map(|cycle| (&self.tasks[cycle[0]], self.describe(cycle))).collect()
    }

    fn describe(&self, cycle: &[usize]) -> String {
        let ids: Vec<_> =
            cycle.iter().chain(&cycle[..1]).map(|&at| self.tasks[at].id.as_str()).collect();
        format!("dependency cycle: {}", text::clip(&ids.join(" after "), 300))
    }
}

fn candidates(tasks: &[&Task]) -> String {
    let lines = tasks
        .iter()
        .take(MAX_CANDIDATES)
        .map(|task| format!("\n  {} ({})", task.label(), task.status));
    let more = tasks
        .len()
        .checked_sub(MAX_CANDIDATES + 1)
        .map(|more| format!("\n  and {} more", more + 1));
    lines.chain(more).collect()
}

/// The first few cycles that walks from `starts` meet, each from the node at which it was entered.
/// With a stack of its own, since a chain of tasks can be thousands deep.
fn cycles(edges: &[Vec<usize>], starts: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut taken = vec![0; edges.len()];
    let mut depth = vec![None; edges.len()];
    let mut found = Vec::new();
    for start in starts {
        let mut path = vec![start];
        while let Some(&node) = path.last() {
            depth[node] = Some(path.len() - 1);
            let next = edges[node].get(taken[node]);
            taken[node] += 1;
            match next.map(|&next| (next, depth[next])) {
                Some((_, Some(entered))) if entered == 0 || found.len() < MAX_CANDIDATES => {
                    found.push(path[entered..].to_vec());
                }
                Some((next, None)) if taken[next] == 0 => path.push(next),
                Some(_) => {}
                None => {
                    depth[node] = None;
                    path.pop();
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_are_told_from_diamonds_and_long_chains() {
        assert!(cycles(&[vec![1, 2], vec![3], vec![3], vec![]], 0..4).is_empty());
        assert_eq!(cycles(&[vec![1], vec![2], vec![1], vec![3]], 0..4), [vec![1, 2], vec![3]]);
        let ring: Vec<_> = (0..100_000).map(|node| vec![(node + 1) % 100_000]).collect();
        assert_eq!(cycles(&ring, 0..100_000).len(), 1);
    }
}
