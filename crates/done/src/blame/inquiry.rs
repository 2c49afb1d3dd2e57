//! Looking for a failure's symptoms in the runs from before the work.

use runners::RecordedRun;

use super::symptom::{Failed, Shown};
use crate::past::{Moment, Past};

/// Which runs may speak for a moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    ItsTree,
    /// Also those on earlier trees. The person may have mended a failure since, so these count only
    /// where nothing better can be had.
    Earlier,
}

/// What is known of one symptom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Old,
    New,
    /// It was not there on an earlier tree. How the starting tree fares is not known.
    ProbablyNew,
    Unclear,
    Unknown,
}

pub struct Inquiry<'a> {
    pub failed: &'a Failed<'a>,
    past: &'a Past,
    /// What runs in a copy showed, by the fingerprint of their tree.
    tried: Vec<(String, Vec<Shown>)>,
}

impl<'a> Inquiry<'a> {
    pub fn new(failed: &'a Failed<'a>, past: &'a Past) -> Self {
        Self { failed, past, tried: Vec::new() }
    }

    /// Adds what a run in a copy of the tree at `moment` showed.
    pub fn learn(&mut self, moment: &Moment, shown: Vec<Shown>) {
        self.tried.extend(moment.trees.first().map(|tree| (tree.clone(), shown)));
    }

    pub fn blame(&self) -> Vec<Blame> {
        let known = self.is_old(Reach::ItsTree).into_iter().zip(self.is_old(Reach::Earlier));
        let blame = |known| match known {
            (Shown::No, _) => Blame::New,
            (_, Shown::Yes) => Blame::Old,
            (_, Shown::No) => Blame::ProbablyNew,
            (_, Shown::Unclear) => Blame::Unclear,
            (_, Shown::Unknown) => Blame::Unknown,
        };
        known.map(blame).collect()
    }

    /// For each symptom, whether it is old. One that came with earlier, unverified work is not,
    /// unless it has been gone since.
    pub fn is_old(&self, reach: Reach) -> Vec<Shown> {
        let at_start = self.shown_at(&self.past.start, reach);
        let Some(earlier) = &self.past.unverified_since else { return at_start };
        if !at_start.contains(&Shown::Yes) {
            return at_start;
        }
        let mut old = self.shown_at(earlier, reach);
        for run in self.past.between(earlier) {
            for (old, shown) in old.iter_mut().zip(self.failed.shown_by(run)) {
                if shown == Shown::No {
                    *old = Shown::Yes;
                }
            }
        }
        let both = at_start.into_iter().zip(old);
        both.map(|(at_start, old)| if at_start == Shown::Yes { old } else { at_start }).collect()
    }

    /// For each symptom, the word of the first run that has one.
    pub fn shown_at(&self, moment: &Moment, reach: Reach) -> Vec<Shown> {
        let mut shown = vec![Shown::Unknown; self.failed.symptoms.len()];
        self.ask(&mut shown, self.past.on(moment));
        for (_, tried) in self.tried.iter().filter(|(tree, _)| moment.trees.contains(tree)) {
            fill_in(&mut shown, tried);
        }
        if reach == Reach::Earlier {
            self.ask(&mut shown, self.past.earlier_than(moment));
        }
        shown
    }

    /// The last run before `moment` in which one of these symptoms is known not to have shown.
    pub fn last_without(&self, moment: &'a Moment, symptoms: &[usize]) -> Option<&'a RecordedRun> {
        self.past.earlier_than(moment).find(|run| {
            let shown = self.failed.shown_by(run);
            run.steady && symptoms.iter().any(|&at| shown[at] == Shown::No)
        })
    }

    fn ask<'r>(&self, shown: &mut [Shown], mut runs: impl Iterator<Item = &'r RecordedRun>) {
        while shown.contains(&Shown::Unknown)
            && let Some(run) = runs.next()
        {
            fill_in(shown, &self.failed.shown_by(run));
        }
    }
}

fn fill_in(shown: &mut [Shown], more: &[Shown]) {
    for (known, &word) in shown.iter_mut().zip(more).filter(|(known, _)| **known == Shown::Unknown)
    {
        *known = word;
    }
}
