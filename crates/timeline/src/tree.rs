//! A working tree and its past: all that other crates ask of the timeline.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use git::{Git, Version};
use serde::Serialize;
use state::time::Timestamp;
use state::{Notices, State};

use crate::call::{Actor, Call, Purpose, Reach};
use crate::calls::{self, Closed, Ending};
use crate::changes::{self, Texts};
use crate::file::{File, Id, Standing};
use crate::history::{Entry, History};
use crate::location::Location;
use crate::look::{Look, Scope, outside};
use crate::name::Name;
use crate::objects::Objects;
use crate::record::{FileChange, GitPart, Record};
use crate::snapshot::{Change, Snapshot};
use crate::undo::{self, FileStep, Plan, Reason};
use crate::{checkpoints, coverage, kept, prune, scratch, store, vigil};

/// For more files than this, it is quicker to parse the whole log than to search it.
const FEW_NAMES: usize = 20;

#[derive(Clone, Debug)]
pub struct Tree {
    /// The project's folder, to which the path of a [`Change`] is relative.
    pub project: PathBuf,
    /// The top of the git working tree, or the project's folder if there is none. Looks cover all
    /// of it, since a project in a monorepo depends on its neighbours.
    pub root: PathBuf,
    place: Location,
}

/// An undo or a rollback that was made.
#[derive(Clone, Debug)]
pub struct Reverted {
    /// What `tenter undo` takes it back by.
    pub id: String,
    /// From the top of the tree.
    pub paths: Vec<String>,
}

/// Finding a tree.
impl Tree {
    /// Spawns and writes nothing.
    pub fn open(project: &Path, notices: &Notices) -> Result<Self> {
        Self::kept_in(project, &State::of_user(notices)?)
    }

    /// Like `open`, with another folder in place of the user's state directory.
    pub fn kept_in(project: &Path, state: &State) -> Result<Self> {
        let project = fs_err::canonicalize(project)?;
        let root = git::root_around(&project).unwrap_or(&project).to_owned();
        Ok(Self::at(project, root, state))
    }

    /// A tree that was opened before, and may have lost its `.git` or its whole folder since.
    pub fn at(project: PathBuf, root: PathBuf, state: &State) -> Self {
        Self { place: Location::find(project.clone(), root.clone(), state), project, root }
    }

    pub fn notices(&self) -> &Notices {
        self.place.home.notices()
    }

    /// Whether a look was ever taken.
    pub fn has_past(&self) -> bool {
        self.place.home.path("").exists()
    }

    pub(crate) fn home(&self) -> &State {
        &self.place.home
    }

    /// The user's state directory, in which its past is kept.
    pub fn user_state(&self) -> &State {
        &self.place.state
    }

    /// `None` outside git.
    pub fn git(&self) -> Option<Git> {
        self.root.join(".git").exists().then(|| Git::at(&self.root))
    }

    /// The log's name for an absolute path whose symlinks are resolved.
    pub fn name(&self, path: &Path) -> Name {
        Name::within(&self.root, path)
    }

    pub fn path(&self, name: &Name) -> PathBuf {
        self.place.path(name)
    }

    /// A path from the top of the working tree, as a [`Change`] has it.
    pub fn path_in_project(&self, in_tree: &str) -> String {
        self.place.path_in_project(in_tree)
    }

    /// Drops all that is kept of this tree, for a scratch worktree that is about to go.
    pub fn forget(&self) -> Result<()> {
        self.place.home.remove("")
    }
}

/// Calls, and the looks around them.
impl Tree {
    /// Looks at what the call can reach. From now on what changes there is taken for its doing.
    /// Opening it again adds to its reach.
    pub fn open_call(&self, call: &Call, reach: &Reach) -> Result<Closed> {
        calls::open(&self.place, call, reach)
    }

    /// `ending` is given each of the agent's open calls, and whether it is in the background.
    pub fn close_calls(
        &self,
        by: &Actor,
        ending: impl Fn(&Call, bool) -> Ending,
    ) -> Result<Closed> {
        calls::close(&self.place, by, ending, false)
    }

    /// Closes what the agent left open, and looks at everything.
    pub fn begin_turn(&self, by: &Actor) -> Result<Closed> {
        // Between turns the person is at work, whatever still runs in the background.
        let ending = |_: &Call, in_background| {
            if in_background { Ending::Dropped } else { Ending::Returned }
        };
        calls::close(&self.place, by, ending, true)
    }

    /// Ends a call of our own.
    pub fn close_call(&self, call: &Call) -> Result<()> {
        calls::close_own(&self.place, call).map(drop)
    }

    pub fn deny_call(&self, id: &str) -> Result<()> {
        calls::deny(&self.place, id)
    }

    /// The open call `id` is put to the person.
    pub fn note_question(&self, id: &str) -> Result<()> {
        calls::note_question(&self.place, id, |_| ())
    }

    /// That call has just ended, and ran for so long after their yes.
    pub fn note_duration(&self, id: &str, duration: Duration) -> Result<()> {
        calls::note_question(&self.place, id, |question| question.note_duration(duration))
    }

    /// Copies what is saved for as long as a call waits at a question, and then returns.
    pub fn keep_vigil(&self) -> Result<()> {
        vigil::keep(&self.place)
    }

    /// The calls that have been opened and have not returned, oldest first.
    pub fn running_calls(&self) -> Vec<Call> {
        let open = Look::open(&self.place).table.calls.open.into_iter();
        open.filter(|open| !open.ended && !open.is_abandoned()).map(|open| open.call).collect()
    }

    /// The files at and below `paths` that the open call `id` would destroy for good.
    pub fn unkept(&self, id: &str, paths: &[PathBuf]) -> Vec<Name> {
        let names: Vec<_> = paths.iter().map(|path| self.name(path)).collect();
        Vec::from_iter(coverage::unkept(
            &self.place,
            &Look::open(&self.place).table,
            id,
            names.iter(),
        ))
    }

    /// Opens a call of our own that may write anywhere, and returns the tree as the call finds it.
    pub fn begin_call(&self, call: &Call) -> Result<Snapshot> {
        self.snapshot_from(calls::open_own(&self.place, call))
    }

    /// Ends it, and returns the tree as it left it.
    pub fn end_call(&self, call: &Call) -> Result<Snapshot> {
        self.snapshot_from(calls::close_own(&self.place, call))
    }

    /// A store that cannot be written does not stop the work.
    fn snapshot_from(&self, look: Result<Look>) -> Result<Snapshot> {
        match self.notices().on_error(look) {
            Some(look) => Snapshot::of(&look.table),
            None => self.snapshot(),
        }
    }

    /// Does work of our own that may write anywhere, with a look before and after it. Returns its
    /// result and the tree as it left it. A store that cannot be written does not stop the work.
    pub fn watch<T>(&self, call: &Call, work: impl FnOnce() -> T) -> Result<(T, Snapshot)> {
        self.watch_within(call, &Reach::anywhere(), work)
    }

    /// Like `watch`, for a caller that has only just taken a look.
    pub fn watch_since_last_look<T>(
        &self,
        call: &Call,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Snapshot)> {
        self.watch_within(call, &Reach::since_last_look(), work)
    }

    fn watch_within<T>(
        &self,
        call: &Call,
        reach: &Reach,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Snapshot)> {
        self.notices().on_error(self.open_call(call, reach));
        let result = work();
        Ok((result, self.end_call(call)?))
    }
}

/// The log.
impl Tree {
    /// Up to the last look.
    pub fn history(&self, since: Timestamp) -> Result<History> {
        Ok(History::new(self.place.log().since(since, |_| true)?))
    }

    /// Like `history`, but right only for these files. It is much quicker if they are few.
    pub fn history_of(&self, names: &[Name], since: Timestamp) -> Result<History> {
        if names.len() > FEW_NAMES {
            return self.history(since);
        }
        let history = History::new(self.records_that_mention(names, since)?);
        // A file that was renamed has a past under another name.
        if names.iter().any(|name| history.was_renamed(name)) {
            self.history(since)
        } else {
            Ok(history)
        }
    }

    /// Whether the file still is what `history` last saw. If not, nobody is known to have changed
    /// it.
    pub fn is_as_logged(&self, history: &History, name: &Name) -> bool {
        let Some(logged) =
            history.changes_of(name).next_back().and_then(|(_, change)| change.after)
        else {
            return false;
        };
        outside::unread(&self.place, name).is_some_and(|now| {
            now.id == logged.id
                || outside::read(&self.place, name, now, Some(logged.id)).id == logged.id
        })
    }

    /// What a call changed, if anything.
    pub fn entry_of(&self, call: &Call) -> Result<Option<Entry>> {
        let mentions_it = |line: &[u8]| memchr::memmem::find(line, call.id.as_bytes()).is_some();
        let during = History::new(self.place.log().since(call.time, mentions_it)?);
        let Some(mut entry) = during.entries().into_iter().find(|entry| entry.id == call.id) else {
            return Ok(None);
        };
        let lost =
            entry.files.iter().filter(|change| change.lost).map(|change| change.name.clone());
        let history =
            if entry.git.iter().any(|change| change.lost && change.part == GitPart::Folder) {
                self.history(Timestamp::MIN)?
            } else {
                self.history_with_originals(&Vec::from_iter(lost), entry.time)?
            };
        history.excuse_own_losses(&mut entry);
        Ok(Some(entry))
    }

    /// Takes the mark of a loss off the files that the call named, and that held only what agents
    /// have written since `unverified_since`.
    pub fn excuse_taking_back(&self, entry: &mut Entry, unverified_since: Timestamp) -> Result<()> {
        let lost = entry.files.iter().filter(|change| change.lost);
        let lost: Vec<_> = lost.map(|change| change.name.clone()).collect();
        if !lost.is_empty() {
            let history = self.history_with_originals(&lost, entry.time)?;
            history.excuse_taking_back(entry, unverified_since);
        }
        Ok(())
    }

    /// Like `history_of`, but also right for the files that these were copied from before `time`.
    fn history_with_originals(&self, names: &[Name], time: Timestamp) -> Result<History> {
        let history = self.history_of(names, Timestamp::MIN)?;
        let ids = Vec::from_iter(names.iter().filter_map(|name| history.first_content(name, time)));
        if ids.is_empty() || names.len() > FEW_NAMES {
            return Ok(history);
        }
        let alike = self.records_that_mention(&ids, Timestamp::MIN)?;
        let is_original = |change: &FileChange| {
            !names.contains(&change.name) && change.before.is_some_and(|was| ids.contains(&was.id))
        };
        if alike.iter().flat_map(|record| &record.files).any(is_original) {
            self.history(Timestamp::MIN)
        } else {
            Ok(history)
        }
    }

    fn records_that_mention(
        &self,
        any: &[impl Serialize],
        since: Timestamp,
    ) -> Result<Vec<Record>> {
        let spellings = any.iter().map(serde_json::to_vec).collect::<Result<Vec<_>, _>>()?;
        let finders: Vec<_> = spellings.iter().map(memchr::memmem::Finder::new).collect();
        let mentions_one = |line: &[u8]| finders.iter().any(|finder| finder.find(line).is_some());
        self.place.log().since(since, mentions_one)
    }

    /// All that can be undone, oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let history = self.history(Timestamp::MIN)?;
        let mut entries = history.entries();
        entries.iter_mut().for_each(|entry| history.excuse_own_losses(entry));
        entries.extend(checkpoints::entries(&self.place)?);
        entries.sort_by_key(|entry| entry.time);
        Ok(entries)
    }

    /// What files in the log held, as far as that can still be had.
    pub fn contents<'a>(
        &self,
        files: impl Iterator<Item = &'a File>,
    ) -> Result<HashMap<Id, Vec<u8>>> {
        let look = Look::open(&self.place);
        let ids: Vec<_> = files.filter(|file| !file.is_folder()).map(|file| file.id).collect();
        Objects::new(&self.place, look.table.memory.repositories.keys()).read(&ids)
    }

    /// Stores content that no look has seen, as another version of `file`.
    pub fn store_version(&self, file: &File, content: &[u8]) -> Result<File> {
        let id = store::id_of(content, Default::default());
        self.place.store.put(id, content)?;
        Ok(File { id, size: content.len() as u64, ..*file })
    }

    /// What the file that a step would replace holds.
    pub fn present_content(&self, step: &FileStep) -> Option<Vec<u8>> {
        let read = store::read(&self.path(&step.name), step.now?.kind, Default::default());
        read.ok().map(|(_, content)| content)
    }

    /// The unsaved files that were too large to copy, or their folder where there are many.
    pub fn not_copied(&self) -> Vec<Name> {
        coverage::not_copied(&Look::open(&self.place).table)
    }

    /// Takes a look if a call is open, so that the log has what it has changed so far.
    pub fn catch_up(&self) {
        if !self.has_past() {
            return;
        }
        let mut look = Look::open(&self.place);
        if !look.table.calls.open.is_empty() {
            let logged = look.take(Scope::Everything, None);
            self.notices().on_error(logged.and_then(|()| look.save()));
        }
    }

    /// Those of these files that have no copy.
    pub fn without_copy<'a>(&self, files: impl Iterator<Item = &'a File>) -> Vec<&'a File> {
        let objects = Objects::new(&self.place, std::iter::empty());
        let is_unsaved = |file: &&File| file.size > 0 && file.standing != Standing::Committed;
        files.filter(is_unsaved).filter(|file| objects.copy_of(file.id).is_none()).collect()
    }
}

/// Taking changes back.
impl Tree {
    /// For `entries`, oldest first, as a whole. With `only`, just for the files at and below those.
    pub fn plan_undo(&self, entries: &[&Entry], only: &[Name]) -> Result<Plan> {
        undo::plan(&self.place, entries, only)
    }

    /// Whatever is replaced is saved first, under the id that is returned. Afterwards `plan` holds
    /// what was done and what was left.
    pub fn undo(&self, label: &str, by: Actor, plan: &mut Plan) -> Result<String> {
        let call = Call::own(label, Purpose::Undo, by);
        self.undo_as(&call, plan).map(|()| call.id)
    }

    /// Like `undo`, as a call that the caller has made up.
    pub fn undo_as(&self, call: &Call, plan: &mut Plan) -> Result<()> {
        undo::carry_out(&self.place, call, plan)
    }

    /// Takes back changes between two snapshots. Nothing is touched if the earlier version of one
    /// cannot be had.
    pub fn revert(&self, label: &str, by: Actor, changes: &[Change]) -> Result<Reverted> {
        let mut plan = undo::plan_of(&self.place, changes)?;
        let id = self.undo(label, by, &mut plan)?;
        match plan.left.first().map(|left| (&left.what, &left.reason)) {
            Some((what, Reason::Failed(why))) => bail!("{what} cannot be put back: {why}"),
            Some((what, _)) => bail!("{what} is too large to save first, so it is left as it is"),
            None => Ok(Reverted {
                id,
                paths: plan.files.iter().map(|step| step.name.to_string()).collect(),
            }),
        }
    }
}

/// Snapshots.
impl Tree {
    /// Takes a look.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut look = Look::open(&self.place);
        let logged = look.take(Scope::Everything, None);
        // Until the log has what went, nothing says that its copy is needed.
        if logged.is_ok() {
            prune::now_and_then(&mut look, &self.place);
        }
        self.notices().on_error(logged.and_then(|()| look.save()));
        Snapshot::of(&look.table)
    }

    /// Stores a snapshot for two weeks, under the id that is returned.
    pub fn keep(&self, snapshot: &Snapshot) -> Result<String> {
        kept::keep(&self.place, snapshot)
    }

    pub fn kept(&self, id: &str) -> Result<Option<Snapshot>> {
        kept::get(&self.place, id)
    }

    /// Copies a kept snapshot into `folder`, with the content of its unsaved files.
    pub fn export(&self, id: &str, folder: &State) -> Result<()> {
        crate::carried::export(&self.place, id, folder)
    }

    /// Keeps it again, if `folder` has it.
    pub fn import(&self, id: &str, folder: &State) -> Result<()> {
        crate::carried::import(&self.place, id, folder)
    }

    /// Differs whenever the files do. Staging or committing them leaves it as it is.
    pub fn fingerprint(&self, snapshot: &Snapshot) -> Result<String> {
        changes::fingerprint(&self.place, snapshot)
    }

    pub fn fingerprint_now(&self) -> Result<String> {
        self.fingerprint(&self.snapshot()?)
    }

    /// Sorted by path, without the board's files. Spawns nothing unless the commit differs.
    pub fn changes(&self, before: &Snapshot, after: &Snapshot) -> Result<Vec<Change>> {
        changes::changes(&self.place, before, after)
    }

    pub fn texts(&self, changes: &[Change]) -> Result<Vec<Texts>> {
        changes::texts(&self.place, changes)
    }

    /// Our copy of an unsaved version. `None` for one that git has, or that was too large to keep.
    pub fn copy_of(&self, version: &Version) -> Option<Vec<u8>> {
        self.place.store.get(&version.id)
    }

    /// Every file in the project's folder that git does not ignore, relative to it.
    pub fn files(&self) -> Result<Vec<String>> {
        changes::files(&self.place)
    }

    /// Every file of a snapshot, by its path from the top of the tree.
    pub fn listing(&self, snapshot: &Snapshot) -> Result<HashMap<PathBuf, Version>> {
        scratch::listing(&self.place, snapshot)
    }

    /// What a file of that listing held, or where it led if it was a symlink.
    pub fn content(&self, snapshot: &Snapshot, path: &Path, version: &Version) -> Result<Vec<u8>> {
        scratch::content(&self.place, snapshot, path, version)
    }
}
