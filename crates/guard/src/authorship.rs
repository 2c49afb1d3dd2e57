//! Whether a file is the agent's alone. The guards lean towards the person: a change that is only
//! probably the agent's makes a new file its own, but not a tracked one, which may have held the
//! person's edits.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use state::Notices;
use state::time::{self, Timestamp};
use timeline::{Actor, Call, Cause, History, Name, Purpose, Record, Session, Tree};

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

    fn past(&self, path: &Path) -> Option<(&Tree, Name, Rc<History>)> {
        // The previous call of the same batch may not have been looked at yet.
        let open = || Tree::open(self.project, self.notices).ok().inspect(Tree::catch_up);
        let tree = self.tree.get_or_init(open).as_ref()?;
        let name = tree.name(path);
        let mut histories = self.histories.borrow_mut();
        let picked = (histories.len() < MAX_PICKED).then(|| name.clone());
        let history = histories.entry(picked).or_insert_with_key(|picked| {
            let history = match picked {
                Some(name) => tree.history_of(std::slice::from_ref(name), Timestamp::MIN),
                None => tree.history(Timestamp::MIN),
            };
            Rc::new(history.unwrap_or_default())
        });
        Some((tree, name, Rc::clone(history)))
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

    /// Whether only the agent made or changed the file, and `named` is it or a folder that it made.
    pub fn is_agents(&self, path: &Path, is_tracked: bool, named: &Path) -> bool {
        if named != path && !self.made(named) {
            return false;
        }
        let Some((tree, name, history)) = self.past(path) else { return false };
        let Some((last, _)) = history.changes_of(&name).next_back() else {
            return self.made(path);
        };
        let authors = history.authors_of_unsaved(&name, Timestamp::MAX, |call| self.is_ours(call));
        authors.are_only_us()
            && (authors.us || !is_tracked)
            && tree.is_as_logged(&history, &name)
            && !self.changed_in_the_background(last, path)
    }

    /// Whether the agent spelt out all that the file holds, so that it can learn nothing from it.
    pub fn wrote_out(&self, path: &Path) -> bool {
        let Some((_, name, history)) = self.past(path) else { return false };
        let is_edit = |call: &Call| call.purpose == Purpose::Edit;
        let is_spelt = birth(&history, &name).is_some_and(
            |record| matches!(&record.cause, Cause::Named(calls) if calls.iter().any(is_edit)),
        );
        is_spelt && self.is_agents(path, false, path)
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
