//! Where a call may write, tree by tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent::{Call, Purpose, Tool};
use effects::{Disk, Effects, Places, RealDisk, Writes, Zone};
use git::Git;
use hook::Hook;
use project::Project;
use timeline::Reach;

/// A call that may write.
pub struct Writing {
    /// How the call appears in `tenter undo`.
    pub label: String,
    /// By each project's folder.
    pub reaches: BTreeMap<PathBuf, Reach>,
    /// The project that the session is in.
    pub project: PathBuf,
}

/// `None` if the call is sure to write nothing.
pub fn of(hook: &Hook, call: &Call) -> Option<Writing> {
    let cwd = &hook.event.cwd;
    if let Some(command) = call.command()
        && call.purpose() != Some(Purpose::Unknown)
    {
        return of_command(hook, command);
    }
    let is_edit = matches!(call.tool, Tool::Edit(_));
    if !is_edit && !matches!(call.purpose(), Some(Purpose::Unknown | Purpose::DiscardWorktree)) {
        return None;
    }
    let places = Places::around(cwd, hook.project.as_ref());
    let file = call.file().map(|file| places.resolve_typed(file, cwd));
    let subject = file.as_ref().map(|file| places.show(file)).or(call.command().map(str::to_owned));
    let label =
        subject.map_or_else(|| call.name.clone(), |subject| format!("{} {subject}", call.name));
    if call.purpose() == Some(Purpose::DiscardWorktree)
        && let Some(main) = main_checkout(&places)
    {
        // The worktree's own timeline will have no folder to be asked in.
        let mut writing = Writing::new(label, main);
        let named =
            git::record_of_worktree(&places.tree).into_iter().chain([places.tree]).collect();
        *writing.here() = Reach { named, ..Reach::anywhere() };
        return Some(writing);
    }
    let mut writing = Writing::new(label, places.project.clone());
    writing.here().anywhere = !is_edit;
    writing.name_all(hook, &places, file.as_deref());
    Some(writing)
}

fn of_command(hook: &Hook, command: &str) -> Option<Writing> {
    let script = shell::read(command, &hook.event.cwd);
    if effects::surely_only_reads(&script) {
        return None;
    }
    let effects = Effects::of(&script);
    let places = Places::around(&hook.event.cwd, hook.project.as_ref());
    let mut writing = Writing::new(command.to_owned(), places.project.clone());
    // What stands in a temp folder is nobody's work, but what is moved there is not lost.
    let matters = |path: &&Path| places.zone(path) != Zone::Scratch || !path.exists();
    let named = effects.named_writes();
    writing.name_all(hook, &places, named.iter().copied().filter(matters));
    // No look enters a `.git`.
    for record in named.into_iter().filter_map(git::record_of_worktree) {
        writing.here().named.insert(record);
    }
    if !matches!(effects.writes(), Writes::Only(_)) {
        writing.here().anywhere = true;
        let mut folders: Vec<_> = effects.steps.iter().map(|step| step.cwd).collect();
        folders.sort();
        folders.dedup();
        for folder in folders {
            let folder = RealDisk.resolve(folder, true);
            let other = other_project(hook, &places, &folder);
            if let Some(other) = other.or_else(|| other_checkout(&places, &folder)) {
                writing.reaches.entry(other).or_default().anywhere = true;
            }
        }
    }
    (!writing.reaches.is_empty()).then_some(writing)
}

impl Writing {
    fn new(label: String, project: PathBuf) -> Self {
        Self { label, reaches: BTreeMap::new(), project }
    }

    pub fn here(&mut self) -> &mut Reach {
        self.reaches.entry(self.project.clone()).or_default()
    }

    /// A path in another project goes into that one's timeline, where its gate will look for it.
    fn name_all<'a>(
        &mut self,
        hook: &Hook,
        places: &Places,
        paths: impl IntoIterator<Item = &'a Path>,
    ) {
        let mut projects = BTreeMap::new();
        for path in paths {
            let folder = path.parent().unwrap_or(path);
            let other =
                projects.entry(folder).or_insert_with(|| other_project(hook, places, folder));
            let project = other.as_ref().unwrap_or(&self.project).clone();
            self.reaches.entry(project).or_default().named.insert(path.to_owned());
        }
    }
}

/// The project around `folder`, if it has a working tree of its own.
fn other_project(hook: &Hook, places: &Places, folder: &Path) -> Option<PathBuf> {
    if folder == hook.event.cwd {
        return None;
    }
    let root = Project::find(folder, &hook.notices)?.root;
    let tree = git::root_around(&root).unwrap_or(&root);
    (tree != places.tree).then_some(root)
}

/// A working tree around `folder` that is no project, and that our own looks do not enter.
fn other_checkout(places: &Places, folder: &Path) -> Option<PathBuf> {
    let root = git::root_around(folder).filter(|root| *root != places.tree)?;
    let is_apart = places.zone(root) == Zone::Outside && !state::is_home(root);
    (is_apart || git::is_linked_worktree(root)).then(|| root.to_owned())
}

fn main_checkout(places: &Places) -> Option<PathBuf> {
    if !git::is_linked_worktree(&places.tree) {
        return None;
    }
    Git::at(&places.tree).common_dir().parent().map(Path::to_owned)
}
