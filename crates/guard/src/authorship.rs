//! Whether a file is the agent's alone. The guards lean towards the person: a change that is only
//! probably the agent's makes a new file its own, but not a tracked one, which may have held the
//! person's edits.

use std::cell::OnceCell;
use std::path::Path;

use state::Notices;
use state::time::{self, Timestamp};
use timeline::{Actor, Call, Cause, History, Purpose, Session, Tree};

pub struct Authorship<'a> {
    by: Actor,
    project: &'a Path,
    notices: &'a Notices,
    /// A timeline that cannot be read makes nothing the agent's.
    past: OnceCell<Option<(Tree, History)>>,
}

impl<'a> Authorship<'a> {
    pub fn new(session: &str, project: &'a Path, notices: &'a Notices) -> Self {
        Self { by: Actor::agent(session, ""), project, notices, past: OnceCell::new() }
    }

    fn past(&self) -> Option<&(Tree, History)> {
        let read = || {
            let tree = Tree::open(self.project, self.notices).ok()?;
            let history = tree.history(Timestamp::MIN).ok()?;
            Some((tree, history))
        };
        self.past.get_or_init(read).as_ref()
    }

    fn is_ours(&self, call: &Call) -> bool {
        call.by.works_with(&self.by)
    }

    /// Whether the session brought `path` into being.
    pub fn made(&self, path: &Path) -> bool {
        let Some((tree, history)) = self.past() else { return false };
        let name = tree.name(path);
        match history.changes_of(&name).rfind(|(_, change)| change.before.is_none()) {
            Some((record, _)) => record.cause.calls().iter().any(|call| self.is_ours(call)),
            None => name.is_outside() && self.was_born_in_a_call(path),
        }
    }

    /// Whether only the agent made or changed the file, and `named` is it or a folder that it made.
    pub fn is_agents(&self, path: &Path, is_tracked: bool, named: &Path) -> bool {
        let Some((tree, history)) = self.past() else { return false };
        let name = tree.name(path);
        if named != path && !self.made(named) {
            return false;
        }
        if history.changes_of(&name).next().is_none() {
            return self.made(path);
        }
        let authors = history.authors_of_unsaved(&name, Timestamp::MAX, |call| self.is_ours(call));
        authors.are_only_us() && (authors.us || !is_tracked) && tree.is_as_logged(history, &name)
    }

    /// Whether the agent spelt out all that the file holds, so that it can learn nothing from it.
    pub fn wrote_out(&self, path: &Path) -> bool {
        let Some((tree, history)) = self.past() else { return false };
        let birth =
            history.changes_of(&tree.name(path)).rfind(|(_, change)| change.before.is_none());
        let is_spelt = birth.is_some_and(|(record, _)| {
            matches!(&record.cause, Cause::Named(calls) if calls.iter().any(|call| call.purpose == Purpose::Edit))
        });
        is_spelt && self.is_agents(path, false, path)
    }

    /// No look covers the path and no call named it, so its times are all there is to go by.
    fn was_born_in_a_call(&self, path: &Path) -> bool {
        let Ok(found) = path.symlink_metadata() else { return false };
        let Ok(session) = Session::of(&self.by.session, self.notices) else { return false };
        let born = found.created().ok().and_then(|born| born.try_into().ok());
        let is_in_a_call = |moment: Option<Timestamp>| {
            moment.is_some_and(|moment| session.may_have_written_at(moment).unwrap_or(false))
        };
        is_in_a_call(born) && (found.is_dir() || is_in_a_call(time::changed(&found)))
    }
}
