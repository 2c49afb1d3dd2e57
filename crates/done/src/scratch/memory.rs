//! What earlier runs in a copy gave, and how long they took.
//!
//! It is only a cache. If it cannot be read or written, a run is made again.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::Result;
use runners::Class;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::DAY;
use timeline::Tree;

use super::experiment::{Experiment, Overlay, Ran};

/// Installed packages and the machine's load change, and no key says so.
const KEPT_FOR: Duration = DAY;
const MOST_KEPT: usize = 200;
const LONGEST_OUTPUT: usize = 1 << 20;
/// A run that was cut off is tried again only with this much more time.
const MORE_TIME: f64 = 1.25;

pub struct Memory {
    folder: State,
    /// Of this stop, including those that are not worth keeping longer.
    results: RefCell<HashMap<String, Ran>>,
}

/// How long one check takes in a copy.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    /// The last time that a copy was made from nothing.
    pub copying: Duration,
    /// The quickest run of each form of the command.
    finished: BTreeMap<String, Duration>,
    /// The runs that were cut off since the last one that finished.
    cut_off: Vec<(String, Duration)>,
}

/// Equal for the same command on the same files.
pub fn key_of(tree: &Tree, experiment: &Experiment) -> Result<String> {
    let Experiment { check, command, arguments, files, overlay, .. } = experiment;
    let overlay: Vec<_> = overlay
        .iter()
        .map(|Overlay { path, content }| (path, content.as_ref().map(text::digest)))
        .collect();
    let parts = (tree.fingerprint(files)?, overlay, &check.cwd, command, arguments);
    Ok(text::digest(format!("{parts:?}")))
}

impl Memory {
    pub fn new(state: &State) -> Self {
        Self { folder: state.folder("copy-runs"), results: RefCell::default() }
    }

    pub fn result(&self, key: &str) -> Option<Ran> {
        self.results.borrow().get(key).cloned().or_else(|| self.read(key))
    }

    pub fn keep_result(&self, key: &str, ran: &Ran) {
        self.results.borrow_mut().insert(key.to_owned(), ran.clone());
        // A missing package may be installed a minute later.
        if ran.result.class != Some(Class::Environment) && ran.output.len() <= LONGEST_OUTPUT {
            self.write(key, ran);
        }
    }

    pub fn times(&self, experiment: &Experiment) -> Times {
        self.read(&times_name(experiment)).unwrap_or_default()
    }

    pub fn keep_times(&self, experiment: &Experiment, times: &Times) {
        self.write(&times_name(experiment), times);
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        if self.folder.age(name)? > KEPT_FOR {
            return None;
        }
        serde_json::from_slice(&self.folder.read(name).ok()??).ok()
    }

    fn write(&self, name: &str, content: &impl Serialize) {
        self.folder.prune(KEPT_FOR, MOST_KEPT);
        if let Ok(json) = serde_json::to_vec(content) {
            let _ = self.folder.write(name, json);
        }
    }
}

fn times_name(Experiment { check, .. }: &Experiment) -> String {
    format!("times-{}", text::digest(format!("{:?}", (&check.cwd, &check.run))))
}

impl Times {
    /// The least that `command` is known to take.
    pub fn least(&self, command: &str) -> Duration {
        let command = text::digest(command);
        if let Some(took) = self.finished.get(&command) {
            return *took;
        }
        let own = self.cut_off.iter().filter(|(cut, _)| *cut == command).map(|(_, time)| *time);
        // One run may have hung on the old code. If two in a row were cut off, the build is slow.
        let of_any = match &self.cut_off[..] {
            [.., (_, one), (_, other)] => *one.min(other),
            _ => Duration::ZERO,
        };
        own.fold(of_any, Duration::max).mul_f64(MORE_TIME)
    }

    pub fn note_finished(&mut self, command: &str, took: Duration) {
        self.cut_off.clear();
        if self.finished.len() >= MOST_KEPT {
            self.finished.clear();
        }
        let quickest = self.finished.entry(text::digest(command)).or_insert(took);
        *quickest = took.min(*quickest);
    }

    pub fn note_cut_off(&mut self, command: &str, after: Duration) {
        let command = text::digest(command);
        self.finished.remove(&command);
        self.cut_off.push((command, after));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_run_that_was_cut_off_speaks_for_its_command_and_two_for_the_check() {
        let seconds = Duration::from_secs;
        let mut times = Times::default();
        times.note_cut_off("test a", seconds(40));
        assert_eq!((times.least("test a"), times.least("test b")), (seconds(50), seconds(0)));
        times.note_cut_off("test b", seconds(20));
        assert_eq!(times.least("test c"), seconds(25));
        times.note_finished("test c", seconds(30));
        times.note_finished("test c", seconds(3));
        assert_eq!((times.least("test a"), times.least("test c")), (seconds(0), seconds(3)));
    }
}
