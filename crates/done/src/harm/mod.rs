//! Our own checks do no harm.
//!
//! What a lint or format check rewrites in the person's unsaved work is put back. They may have
//! saved a file meanwhile, so `replay` first shows what the check does, and `rewrite` takes out
//! only that. Whatever else vanishes during any check is told.

mod replay;
mod rewrite;

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use config::{Check, CheckKind};
use effects::Places;
use process::{Ending, Finished};
use project::Project;
use state::log;
use state::time::Timestamp;
use timeline::{Actor, Call, Entry, FileStep, Name, Plan, Purpose, Snapshot, Tree};

use self::replay::Replay;
use self::rewrite::{Owner, Remedy, Rewrite};

/// A check starts cold in the copy, so it gets this much more than three times its real run.
const COLD_START: Duration = Duration::from_secs(30);
const MOST_NAMED: usize = 8;

/// A check that has just run.
pub struct Aftermath<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub check: &'a Check,
    /// What stood for `{files}`.
    pub files: &'a [String],
    pub limit: Duration,
    pub call: &'a Call,
    pub finished: &'a Finished,
    /// Before and after.
    pub trees: [&'a Snapshot; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Repair {
    Nothing,
    PutBack,
    /// The check fails whenever it fixes something, and nothing else is wrong.
    PutBackWhatFailedIt,
}

/// The person's files, by what became of them.
#[derive(Default)]
struct Sorted<'a> {
    put_back: Vec<&'a Rewrite>,
    merged: Vec<&'a Rewrite>,
    unexplained: Vec<&'a Rewrite>,
    /// They saved these themselves.
    saved: HashSet<&'a Name>,
}

impl Aftermath<'_> {
    pub fn repair(&self) -> Result<Repair> {
        let Some(mut entry) = self.tree.entry_of(self.call)? else { return Ok(Repair::Nothing) };
        let repair = self.take_back_rewrites(&mut entry);
        self.mark_what_an_agent_wrote(&mut entry)?;
        if let Some(loss) = tracking::Loss::of(self.tree, &entry, &self.places())? {
            log::Entry::new("gate", log::Kind::Loss, &loss.fact).record(&self.project.state);
            self.project.notices.add(loss.fact);
        }
        repair
    }

    /// An agent may delete its own files without a word, but a check may not.
    fn mark_what_an_agent_wrote(&self, entry: &mut Entry) -> Result<()> {
        let deleted = entry.files.iter_mut().filter(|change| change.after.is_none());
        let deleted: Vec<_> =
            deleted.filter(|change| change.empties() && change.is_of_unsaved_work()).collect();
        if deleted.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = deleted.iter().map(|change| change.name.clone()).collect();
        let history = self.tree.history_of(&names, Timestamp::MIN)?;
        for change in deleted {
            let authors = history.authors_of_unsaved(&change.name, self.call.time, Call::is_agents);
            change.lost |= authors.us;
        }
        Ok(())
    }

    fn take_back_rewrites(&self, entry: &mut Entry) -> Result<Repair> {
        // What tests and builds write, such as snapshots and generated code, is what they are for.
        if !matches!(self.check.kind, CheckKind::Lint | CheckKind::Other) {
            return Ok(Repair::Nothing);
        }
        let (doubtful, persons): (Vec<_>, Vec<_>) = Rewrite::all_in(self.tree, self.call, entry)?
            .into_iter()
            .partition(|rewrite| rewrite.owner == Owner::ProbablyAgent);
        self.tell_of_doubtful(&doubtful);
        if persons.is_empty() {
            return Ok(Repair::Nothing);
        }
        let Some((replay, ending)) = self.replay(&persons) else {
            self.tell(Sorted { unexplained: persons.iter().collect(), ..Sorted::default() });
            return Ok(Repair::Nothing);
        };
        let sorted = self.put_back(&persons, &replay, ending)?;
        for change in entry.files.iter_mut().filter(|change| !change.empties()) {
            change.lost &= !sorted.saved.contains(&change.name);
        }
        let has_put_back = !sorted.put_back.is_empty() || !sorted.merged.is_empty();
        self.tell(sorted);
        if !has_put_back {
            return Ok(Repair::Nothing);
        }
        let fails_only_for_fixing = self.finished.ending != Ending::Exited(0)
            && self.is_faithful(ending)
            && persons.iter().all(|rewrite| rewrite.owner == Owner::Person)
            && replay.run() == Ending::Exited(0);
        Ok(if fails_only_for_fixing { Repair::PutBackWhatFailedIt } else { Repair::PutBack })
    }

    /// `None` if the check does not get to its end, in the project or in a copy.
    fn replay(&self, rewrites: &[Rewrite]) -> Option<(Replay<'_>, Ending)> {
        let Finished { ending: Ending::Exited(_), elapsed, .. } = *self.finished else {
            return None;
        };
        let earlier: Vec<_> = rewrites
            .iter()
            .filter_map(|rewrite| Some((&rewrite.change.name, rewrite.earlier.as_deref()?)))
            .collect();
        let time = (elapsed * 3).min(self.limit.saturating_sub(elapsed)) + COLD_START;
        let replay = Replay::prepare(
            self.tree,
            &self.project.variables,
            self.check,
            self.files,
            self.trees[0],
            &earlier,
            time,
        )?;
        let ending = replay.run();
        matches!(ending, Ending::Exited(_)).then_some((replay, ending))
    }

    /// Whether what the check did not do in the copy, it did not do in the project either.
    fn is_faithful(&self, ending: Ending) -> bool {
        ending == self.finished.ending
    }

    fn put_back<'a>(
        &self,
        rewrites: &'a [Rewrite],
        replay: &Replay,
        ending: Ending,
    ) -> Result<Sorted<'a>> {
        let mut sorted = Sorted::default();
        let mut plan = Plan::default();
        for rewrite in rewrites {
            let name = &rewrite.change.name;
            // Read only now, since the person may have saved it while the copy ran.
            let present = self.present(rewrite);
            let to = match rewrite.remedy(replay.content(name).as_deref(), present.as_deref()) {
                Remedy::PutBack => {
                    sorted.put_back.push(rewrite);
                    rewrite.before
                }
                Remedy::Merge(content) => {
                    sorted.merged.push(rewrite);
                    self.tree.store_version(&rewrite.before, &content)?
                }
                Remedy::Leave if self.is_faithful(ending) => {
                    sorted.saved.insert(name);
                    continue;
                }
                Remedy::Leave | Remedy::Unknown => {
                    sorted.unexplained.push(rewrite);
                    continue;
                }
            };
            plan.files.push(FileStep {
                name: name.clone(),
                now: rewrite.change.after,
                to: Some(to),
                changed_since: false,
                as_of: None,
                moved_to: None,
            });
        }
        if plan.is_empty() {
            return Ok(sorted);
        }
        // On nobody's behalf, since the files are the person's again.
        let label = format!("putting back what {} rewrote", self.call.label);
        let call = Call {
            turn: self.call.turn.clone(),
            ..Call::own(&label, Purpose::Undo, Actor::default())
        };
        if self.project.notices.on_error(self.tree.undo_as(&call, &mut plan)).is_none() {
            plan.files.clear();
        }
        let has_failed =
            |rewrite: &mut &Rewrite| plan.files.iter().all(|step| step.name != rewrite.change.name);
        sorted.unexplained.extend(sorted.put_back.extract_if(.., has_failed));
        sorted.unexplained.extend(sorted.merged.extract_if(.., has_failed));
        Ok(sorted)
    }

    fn present(&self, rewrite: &Rewrite) -> Option<Vec<u8>> {
        std::fs::read(self.tree.path(&rewrite.change.name)).ok()
    }
}

/// What the person is told.
impl Aftermath<'_> {
    fn tell(&self, Sorted { put_back, merged, mut unexplained, .. }: Sorted) {
        let check = &self.check.name;
        if !put_back.is_empty() && self.is_first_time("put-back") {
            let is_shared = |rewrite: &&Rewrite| rewrite.owner == Owner::PersonAndAgent;
            let shared: Vec<_> = put_back.iter().copied().filter(is_shared).collect();
            let mut word = format!(
                "The check `{check}` rewrites files. What it did to your unsaved work in {} was \
                 put back, and will be each time.",
                self.names(&put_back)
            );
            if !shared.is_empty() {
                word += &format!(
                    " So the agent's edits in {} are not fixed either.",
                    self.names(&shared)
                );
            }
            self.project.notices.add(word + " A check that only reports would spare you this.");
        }
        if !merged.is_empty() {
            self.project.notices.add(format!(
                "The check `{check}` rewrites files, and {} changed in other ways too while it \
                 ran. Only the check's part was put back. {}",
                self.names(&merged),
                self.way_back(&merged)
            ));
        }
        // A loss has a word of its own.
        unexplained.retain(|rewrite| !rewrite.change.lost);
        if !unexplained.is_empty() {
            self.project.notices.add(format!(
                "Your unsaved work in {} changed while the check `{check}` ran. A copy could not \
                 show whether the check did that or you, so it is left as it is. {}",
                self.names(&unexplained),
                self.way_back(&unexplained)
            ));
        }
    }

    /// The agent's work stays as a check fixed it. In case it was the person's, they hear of a fix
    /// that deletes something.
    fn tell_of_doubtful(&self, rewrites: &[Rewrite]) {
        let has_lost_text =
            |rewrite: &&Rewrite| rewrite.has_lost_text(self.present(rewrite).as_deref());
        let cut: Vec<_> = rewrites.iter().filter(has_lost_text).collect();
        if !cut.is_empty() && self.is_first_time("doubtful") {
            self.project.notices.add(format!(
                "Text went from {} while the check `{}` ran. That work is probably the agent's, \
                 so it is left as it is. {}",
                self.names(&cut),
                self.check.name,
                self.way_back(&cut)
            ));
        }
    }

    fn way_back(&self, rewrites: &[&Rewrite]) -> String {
        let (kept, unkept): (Vec<_>, Vec<_>) =
            rewrites.iter().copied().partition(|rewrite| rewrite.earlier.is_some());
        let undo =
            format!("`tenter undo {} PATH` brings back a file as it was before.", self.call.id);
        match (&kept[..], &unkept[..]) {
            (_, []) => undo,
            ([], _) => "There is no earlier copy.".into(),
            _ => format!("{undo} There is no earlier copy of {}.", self.names(&unkept)),
        }
    }

    fn is_first_time(&self, subject: &str) -> bool {
        let told = self.project.state.folder("told");
        let name = text::digest(format!("{subject}\0{}\0{}", self.check.name, self.check.run));
        let is_first = !told.touch(&name);
        self.project.notices.on_error(told.write(&name, ""));
        is_first
    }

    fn names(&self, rewrites: &[&Rewrite]) -> String {
        let places = self.places();
        let show = |rewrite: &&Rewrite| places.show(&self.tree.path(&rewrite.change.name));
        text::listing(&Vec::from_iter(rewrites.iter().map(show)), MOST_NAMED)
    }

    fn places(&self) -> Places {
        Places::around(&self.tree.project, Some(self.project))
    }
}
