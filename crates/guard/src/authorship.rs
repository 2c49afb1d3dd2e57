//! Whether a file or a commit is the agent's alone. A change that is only probably the agent's, as
//! a formatter's is, counts as its own where the timeline has a copy to undo a wrong guess with.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use git::Commit;
use state::Notices;
use state::time::{self, Timestamp};
use timeline::{Actor, Call, Cause, History, Name, Purpose, Record, Session, Standing, Tree};

/// Picking one file out of the log is quick. Past this many, reading it all once is quicker.
const MAX_PICKED: usize = 8;

pub struct Authorship<'a> {
    by: Actor,
    /// The id of the call that is being judged. It may be open already, but it has not run.
    judged: String,
    project: &'a Path,
    notices: &'a Notices,
    /// A timeline that cannot be read makes nothing the agent's.
    tree: OnceCell<Option<Tree>>,
    /// The log as far as it concerns one file, or under `None` all of it.
    histories: RefCell<BTreeMap<Option<Name>, Rc<History>>>,
}

impl<'a> Authorship<'a> {
    pub fn new(by: Actor, judged: String, project: &'a Path, notices: &'a Notices) -> Self {
        Self { by, judged, project, notices, tree: OnceCell::new(), histories: RefCell::default() }
    }

    /// Outside any session nothing is the agent's.
    pub fn of_nobody(project: &'a Path, notices: &'a Notices) -> Self {
        let nobody = Self::new(Actor::default(), String::new(), project, notices);
        Self { tree: OnceCell::from(None), ..nobody }
    }

    fn tree(&self) -> Option<&Tree> {
        // The previous call of the same batch may not have been looked at yet.
        let open = || Tree::open(self.project, self.notices).ok().inspect(Tree::catch_up);
        self.tree.get_or_init(open).as_ref()
    }

    fn history(&self, picked: Option<Name>) -> Option<Rc<History>> {
        let tree = self.tree()?;
        let mut histories = self.histories.borrow_mut();
        let history = histories.entry(picked).or_insert_with_key(|picked| {
            let history = match picked {
                Some(name) => tree.history_of(std::slice::from_ref(name), Timestamp::MIN),
                None => tree.history(Timestamp::MIN),
            };
            Rc::new(history.unwrap_or_default())
        });
        Some(Rc::clone(history))
    }

    fn past(&self, path: &Path) -> Option<(&Tree, Name, Rc<History>)> {
        let tree = self.tree()?;
        let name = tree.name(path);
        let picked = (self.histories.borrow().len() < MAX_PICKED).then(|| name.clone());
        Some((tree, name, self.history(picked)?))
    }

    fn is_ours(&self, call: &Call) -> bool {
        call.by.works_with(&self.by) && call.id != self.judged && call.purpose != Purpose::Undo
    }

    /// Whether the session brought `path` into being.
    pub fn made(&self, path: &Path) -> bool {
        let Some((_, name, history)) = self.past(path) else { return false };
        match birth(&history, &name) {
            Some(record) => record.cause.calls().iter().any(|call| self.is_ours(call)),
            None => name.is_outside() && self.was_born_in_a_call(path),
        }
    }

    /// Whether only the agent wrote what is unsaved in the file.
    pub fn is_agents(&self, path: &Path) -> bool {
        if self.is_inherited(path) {
            return true;
        }
        let Some((tree, name, history)) = self.past(path) else { return false };
        let Some((last, change)) = history.changes_of(&name).next_back() else {
            return self.made(path);
        };
        let is_sure = matches!(last.cause, Cause::Named(_)) || self.made(path);
        self.alone_wrote(&history, &name, Timestamp::MAX)
            && (is_sure || tree.without_copy(change.after.iter()).is_empty())
            && tree.is_as_logged(&history, &name)
            && !self.changed_in_the_background(last, path)
    }

    /// Whether the agent's run took it over from earlier agents, as a task's does from its tester.
    fn is_inherited(&self, path: &Path) -> bool {
        let Some(run) = state::run_folder(self.project) else { return false };
        let files = text::read(&run.join(state::INHERITED_FILE)).ok().flatten();
        files.is_some_and(|files| files.lines().any(|file| self.project.join(file) == path))
    }

    /// Whether all that was unsaved in the file before `time` was the agent's. What it took out of
    /// a stash is the work of whoever wrote it before it went in.
    fn alone_wrote(&self, history: &History, name: &Name, time: Timestamp) -> bool {
        if !history.authors_of_unsaved(name, time, |call| self.is_ours(call)).are_only_us() {
            return false;
        }
        let mut earlier = history.changes_of(name).rev().filter(|(record, _)| record.time < time);
        let start = earlier.find(|(_, change)| {
            change.before.is_none_or(|before| before.standing == Standing::Committed)
        });
        let Some((record, start)) = start else { return false };
        if !record.cause.calls().iter().any(|call| call.label.contains("git stash")) {
            return true;
        }
        let content = start.after.map(|after| after.id);
        let stashing = earlier.find(|(_, change)| change.before.map(|file| file.id) == content);
        stashing.is_some_and(|(record, _)| self.alone_wrote(history, name, record.time))
    }

    /// Whether one of the agent's calls made `commit` at the second `time`, of its own changes.
    pub fn committed(&self, repository: &Path, commit: &Commit, time: i64) -> bool {
        let Some((tree, history)) = self.tree().zip(self.history(None)) else { return false };
        // Git's times are whole seconds, so they alone cannot tell what was there just before.
        let mut moves = history.records().iter().flat_map(|record| &record.git);
        let is_it = |id: &Option<String>| id.as_ref() == Some(&commit.id);
        let first_seen = moves.find(|moved| is_it(&moved.before) || is_it(&moved.after));
        if first_seen.is_some_and(|moved| is_it(&moved.before)) {
            return false;
        }
        let was_running = |call: &Call| self.is_ours(call) && call.time.as_second() <= time;
        let makings = history.records().iter().filter(|record| {
            !record.git.is_empty()
                && time <= record.time.as_second()
                && record.cause.calls().iter().any(was_running)
        });
        let mut ends = makings.map(|record| record.time + Duration::from_nanos(1));
        let name = |change: &git::Change| tree.name(&repository.join(&change.path));
        ends.any(|end| {
            commit.changes.iter().all(|change| self.alone_wrote(&history, &name(change), end))
        })
    }

    /// The files outside the project that calls are known to have written.
    pub fn written_outside(&self) -> Vec<PathBuf> {
        let Some((tree, history)) = self.tree().zip(self.history(None)) else { return Vec::new() };
        let changes = history.records().iter().rev().flat_map(|record| &record.files);
        let outside = changes.filter(|change| change.name.is_outside());
        outside.map(|change| tree.path(&change.name)).collect()
    }

    /// Whether the agent spelt out all that the file holds, so that it can learn nothing from it.
    pub fn wrote_out(&self, path: &Path) -> bool {
        let Some((_, name, history)) = self.past(path) else { return false };
        let is_edit = |call: &Call| call.purpose == Purpose::Edit;
        let is_spelt = birth(&history, &name).is_some_and(
            |record| matches!(&record.cause, Cause::Named(calls) if calls.iter().any(is_edit)),
        );
        is_spelt && self.is_agents(path)
    }

    /// While only a server or the like runs, the person is as likely to have written.
    fn changed_in_the_background(&self, last: &Record, path: &Path) -> bool {
        let is_own_command = |call: &Call| call.is_agents() && call.by.session == self.by.session;
        matches!(&last.cause, Cause::During(calls) if calls.iter().all(is_own_command))
            && !self.is_in_a_call(path.symlink_metadata().ok().as_ref().and_then(time::changed))
    }

    /// No look covers the path and no call named it, so its times are all there is to go by.
    fn was_born_in_a_call(&self, path: &Path) -> bool {
        let Ok(found) = path.symlink_metadata() else { return false };
        let born = found.created().ok().and_then(|born| born.try_into().ok());
        self.is_in_a_call(born) && (found.is_dir() || self.is_in_a_call(time::changed(&found)))
    }

    fn is_in_a_call(&self, moment: Option<Timestamp>) -> bool {
        let Ok(session) = Session::of(&self.by.session, self.notices) else { return false };
        moment.is_some_and(|moment| session.may_have_written_at(moment).unwrap_or(false))
    }
}

/// The record in which the path last came into being.
fn birth<'h>(history: &'h History, name: &Name) -> Option<&'h Record> {
    history.changes_of(name).rfind(|(_, change)| change.before.is_none()).map(|(record, _)| record)
}
