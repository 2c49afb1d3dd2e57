//! One project's board: its parts, and the everyday commands that need more than one of them.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use config::Usage;
use formats::task_file::ANSWER;
use git::Git;
use project::Project;
use state::{State, time};
use timeline::Tree;

use crate::claims::{Claim, Claims, Holder};
use crate::files::{Edit, TaskFiles};
use crate::in_place::{Closer, ParkedChanges, Prover, Work};
use crate::lessons::Lessons;
use crate::listing::Listing;
use crate::repo::state_in;
use crate::task::{Status, Task, Terms};
use crate::unmerged::UnmergedTasks;

pub struct Board {
    pub project: Project,
    pub files: TaskFiles,
    pub claims: Claims,
    /// What every worktree of the repository shares.
    shared: State,
}

impl Board {
    /// Spawns and writes nothing.
    pub fn of(project: &Project) -> Self {
        let shared = Git::around(&project.root).map_or(project.state.folder("board"), |git| {
            let inside = project.root.strip_prefix(&git.root).unwrap_or(Path::new(""));
            state_in(&git.common_dir(), &project.notices)
                .folder(&text::digest(inside.as_os_str().as_encoded_bytes()))
        });
        Self {
            project: project.clone(),
            files: TaskFiles::new(&project.root, &shared),
            claims: Claims::new(&project.root, &shared),
            shared,
        }
    }

    pub fn prover(&self) -> Prover<'_> {
        Prover { project: &self.project, files: &self.files, claims: &self.claims }
    }

    pub fn closer(&self) -> Closer<'_> {
        Closer { project: &self.project, files: &self.files, claims: &self.claims }
    }

    pub fn lessons(&self) -> Lessons<'_> {
        Lessons { root: &self.project.root, shared: &self.shared }
    }

    pub(crate) fn parked_changes(&self) -> ParkedChanges<'_> {
        ParkedChanges { shared: &self.shared }
    }

    pub(crate) fn unmerged(&self) -> UnmergedTasks<'_> {
        UnmergedTasks { shared: &self.shared, git: self.git() }
    }

    /// For the person's checkout.
    pub(crate) fn git(&self) -> Git {
        Git::around(&self.project.root).unwrap_or_else(|| Git::at(&self.project.root))
    }

    pub fn list(&self) -> Result<Listing> {
        Listing::read(&self.files, &self.claims, self.unmerged().all()?)
    }

    /// The task with this id, or else the only one whose id starts so or whose title holds these
    /// words.
    pub fn find(&self, query: &str) -> Result<Task> {
        if self.files.ids()?.iter().any(|id| id == query) {
            return self.files.get(query);
        }
        self.files.get(&self.list()?.find(query)?.id)
    }

    /// The task that the calling session or shell is working on in this folder.
    pub(crate) fn in_hand(&self) -> Result<Option<Task>> {
        let ids = self.claims.held_here(&Holder::caller())?;
        Ok(ids.filter_map(|id| self.files.load(&id).ok()?).find(|task| task.status == Status::Open))
    }

    /// `contract` is the Markdown under the title. The dependencies in `terms` may be any words
    /// that `find` takes.
    pub fn add(&self, title: &str, contract: &str, terms: Terms) -> Result<Task> {
        let terms = self.resolved(None, terms)?;
        let (task, source) = self.files.draft(title, contract, &terms, time::now())?;
        self.files.write(&task.id, &source)?;
        Ok(task)
    }

    pub fn amend(&self, id: &str, terms: Terms) -> Result<Task> {
        let _lock = self.shared.lock("dependencies")?;
        let fields = self.resolved(Some(id), terms)?.written();
        self.files.edit(id, fields.into_iter().map(|(key, written)| Edit::Set(key, written)))
    }

    pub fn note(&self, id: &str, by: &str, note: &str) -> Result<Task> {
        ensure!(!note.trim().is_empty(), Usage("the note is empty".into()));
        self.files.edit(id, [Edit::Note(by.into(), note.into())])
    }

    /// Give a parked task what it asked a person for, and put it back on the board. It keeps its
    /// red, and goes on from the work that it has.
    pub fn answer(&self, id: &str, answer: &str) -> Result<Task> {
        ensure!(
            !clients::is_called_by_agent(),
            "only a person answers, from their own terminal; an agent can use `tenter task note`"
        );
        ensure!(!answer.trim().is_empty(), Usage("the answer is empty".into()));
        let status = self.files.get(id)?.status;
        ensure!(
            status == Status::Parked,
            "{id} is {status}, so it waits for no answer; `tenter task note {id} TEXT` adds a note"
        );
        let note = Edit::Note(ANSWER.into(), answer.into());
        let task = self.files.edit(id, [Edit::status(Status::Open), note])?;
        self.closer().let_go(&task)?;
        Ok(task)
    }

    /// Who signs a note that the caller of this process leaves.
    pub fn author(&self) -> String {
        if clients::is_called_by_agent() {
            return "agent".into();
        }
        let in_git = Git::at(&self.project.root).text(["config", "user.name"]).ok();
        let name = in_git.or_else(|| std::env::var("USER").ok());
        name.map_or("person".into(), |name| text::one_line(&name, 60))
    }

    /// Take a task that waits for no other. Returns the dead holder's claim if this takes one over.
    pub fn claim(&self, task: &Task, holder: &Holder) -> Result<Option<Claim>> {
        let id = &task.id;
        let listing = self.list()?;
        if let Some(unmerged) = listing.get(id).and_then(|task| listing.unmerged(task)) {
            bail!("{id} is finished, and {}", unmerged.advice());
        }
        let blockers = listing.get(id).map(|task| listing.blockers(task)).unwrap_or_default();
        let names = text::listing(&blockers, 5);
        ensure!(blockers.is_empty(), "{id} comes after {names}, still to be done");
        let taken_over = self.claims.take(&self.files, id, holder)?;
        self.project.notices.on_error(self.prover().begin(task));
        Ok(taken_over)
    }

    /// Take the first task in `listing` that is ready, and still free.
    pub fn claim_next(&self, listing: &Listing, holder: &Holder) -> Result<Option<Task>> {
        let task = self.claims.take_first(&self.files, listing.ready(), holder)?;
        if let Some(task) = &task {
            self.project.notices.on_error(self.prover().begin(task));
        }
        Ok(task)
    }

    /// Park, drop or reopen a task, and let go of it.
    pub fn mark(&self, id: &str, status: Status, by: &str, reason: &str) -> Result<Task> {
        let was = self.files.get(id)?.status;
        if was == Status::Done && status != Status::Open {
            bail!("{id} is done; `tenter task reopen {id}` comes first");
        }
        let verb = if status == Status::Open { "reopened".into() } else { status.to_string() };
        let note = if reason.trim().is_empty() { verb } else { format!("{verb}: {reason}") };
        let mut edits = vec![
            Edit::status(status),
            Edit::clear("proof"),
            Edit::clear("override"),
            Edit::Note(by.into(), note),
        ];
        if was == Status::Done {
            edits.push(Edit::clear("red"));
        }
        let task = self.files.edit(id, edits)?;
        self.unmerged().forget(id)?;
        if status == Status::Dropped && task.red.is_some() {
            runners::withdraw(&self.project, &task.script())?;
        }
        self.closer().let_go(&task)?;
        Ok(task)
    }

    /// Take what changed since a task began out of the working tree. Returns how to bring it back,
    /// if anything did.
    pub fn shelve(&self, task: &Task) -> Result<Option<String>> {
        let tree = Tree::open(&self.project.root, &self.project.notices)?;
        let Some(work) = Work::on(&self.project, &tree, task)? else { return Ok(None) };
        let saved = self.parked_changes().shelve(&work)?;
        self.files.edit(&task.id, [Edit::clear("red")])?;
        Ok(saved)
    }

    /// `terms` with each dependency as a full id, once it is sure that they make no cycle through
    /// `id`.
    fn resolved(&self, id: Option<&str>, mut terms: Terms) -> Result<Terms> {
        if let Some(after) = terms.after.as_mut().filter(|after| !after.is_empty()) {
            let listing = self.list()?;
            for query in after.iter_mut() {
                *query = listing.find(query)?.id.clone();
            }
            if let Some(id) = id {
                listing.refuse_cycle(id, after)?;
            }
        }
        Ok(terms)
    }
}

/// The id and title of the task in hand, for a status line.
pub fn in_hand(project: &Project) -> Option<(String, String)> {
    Board::of(project).in_hand().ok()?.map(|task| (task.id, task.title))
}
