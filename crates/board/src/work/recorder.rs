//! Keeping the record of a night up to date as its events come.

use std::sync::{Arc, Mutex, PoisonError};

use project::Project;
use routines::Budget;
use state::time;

use super::events::Event;
use super::night::{Night, TaskRecord};
use crate::task::Task;

pub struct Recorder<'a> {
    project: &'a Project,
    budget: Arc<Budget>,
    night: Mutex<Night>,
}

impl<'a> Recorder<'a> {
    pub fn begin(project: &'a Project, budget: Arc<Budget>) -> Self {
        Night::prune(project);
        let started = time::now();
        let id = format!("{}-{:03}", time::stamp(started), started.subsec_millisecond());
        let night =
            Night { id, started, ended: None, tasks: Vec::new(), dollars: 0.0, stopped: None };
        Self { project, budget, night: Mutex::new(night) }
    }

    pub fn take_in(&self, event: &Event) {
        match event {
            Event::Started(Task { id, title, .. }) => self.change_task(id, title, |_| {}),
            Event::Run(Task { id, title, .. }, run) => {
                self.change_task(id, title, |record| record.runs.push((*run).into()));
            }
            Event::Ended(ending) => self.change_task(&ending.id, &ending.title, |record| {
                record.ended = Some(time::now());
                record.outcome = Some(ending.outcome.clone());
                record.base.clone_from(&ending.base);
                record.tip.clone_from(&ending.tip);
                record.runs.extend(ending.runs.iter().cloned());
                record.runs.sort();
                record.runs.dedup();
            }),
            _ => {}
        }
    }

    /// Returns the night's id, unless nothing happened in it.
    pub fn end(&self, stopped: Option<String>) -> Option<String> {
        self.change(|night| {
            night.ended = Some(time::now());
            night.stopped = stopped;
        })
    }

    fn change_task(&self, id: &str, title: &str, change: impl FnOnce(&mut TaskRecord)) {
        self.change(|night| {
            let known = night.tasks.iter().position(|record| record.id == id);
            let at = known.unwrap_or(night.tasks.len());
            if known.is_none() {
                night.tasks.push(TaskRecord {
                    id: id.into(),
                    title: title.into(),
                    started: time::now(),
                    ended: None,
                    outcome: None,
                    base: None,
                    tip: None,
                    runs: Vec::new(),
                });
            }
            change(&mut night.tasks[at]);
        });
    }

    /// A night with nothing in it is not saved, so that it does not hide the last real one.
    fn change(&self, change: impl FnOnce(&mut Night)) -> Option<String> {
        let mut night = self.night.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut night);
        if night.tasks.is_empty() && night.stopped.is_none() {
            return None;
        }
        night.dollars = self.budget.spent();
        self.project.notices.on_error(night.save(self.project)).map(|()| night.id.clone())
    }
}
