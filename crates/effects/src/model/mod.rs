//! What a script has done so far: one model, folded over its commands in order.
//!
//! The disk shows the files as they are before the script runs, and the model holds the rest. While
//! effects are being read, it stands just before the command at hand. The rules ask once it is
//! complete, so what they ask about is kept with the id of the command that did it.

mod backups;
mod index;
mod refs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use shell::{Args, Command, Script, Sink};

pub use self::backups::Backups;
pub use self::index::{Add, Index};
pub use self::refs::{Refs, StashChange};
use crate::disk::Disk;
use crate::effect::Effect;
use crate::target::Target;

#[derive(Default)]
pub struct Model {
    pub backups: Backups,
    pub refs: Refs,
    pub(crate) index: Index,
    /// By the link's own path.
    links: BTreeMap<String, Link>,
    /// The last command that printed into each file.
    writers: BTreeMap<PathBuf, usize>,
    first_crontab_listing: Option<usize>,
}

struct Link {
    made_by: usize,
    leads_to: PathBuf,
}

impl Model {
    pub(crate) fn at_start_of(script: &Script) -> Self {
        Self { index: Index::at_start_of(script), ..Self::default() }
    }

    /// Takes in one effect, and returns those that follow from it: deleting what was moved to a
    /// path destroys the original.
    pub(crate) fn apply(&mut self, command: &Command, effect: &Effect) -> Vec<Effect> {
        self.backups.apply(command.id, effect);
        match effect {
            Effect::Git(effect) => self.refs.apply(command.id, effect),
            Effect::Delete(Target::Path(path)) => {
                let originals = self.backups.moved_into(path);
                return originals.map(|from| Effect::Delete(Target::Path(from.into()))).collect();
            }
            _ => {}
        }
        Vec::new()
    }

    /// Takes in what a command leaves behind besides its effects.
    pub(crate) fn finish(&mut self, command: &Command, disk: &dyn Disk) {
        if let Sink::File(file) = &command.stdout {
            self.writers.insert(file.clone(), command.id);
        }
        let says = |wanted: &str| command.args().iter().any(|word| word == wanted);
        match command.program() {
            "ln" => self.add_link(command, disk),
            "git" => self.index.apply(command),
            "crontab" if says("-l") => _ = self.first_crontab_listing.get_or_insert(command.id),

            _ => {}
        }
    }

    fn add_link(&mut self, ln: &Command, disk: &dyn Disk) {
        let [target, link] = Args::parse(ln.args(), "").operands[..] else { return };
        let link = shell::normalize(&ln.cwd.join(link));
        if let Some(folder) = link.parent()
            && shell::is_known(target)
            && !disk.is_folder(&link)
        {
            let made = Link { made_by: ln.id, leads_to: folder.join(target) };
            self.links.insert(link.to_string_lossy().into_owned(), made);
        }
    }

    /// Where `path` leads through the newest link that the script has made on the way to it.
    pub(crate) fn through_link(&self, path: &str, follow_last: bool) -> Option<String> {
        let folders = path.match_indices('/').map(|(end, _)| end);
        let ends = folders.chain(follow_last.then_some(path.len()));
        let links = ends.filter_map(|end| Some((self.links.get(&path[..end])?, &path[end..])));
        let (link, rest) = links.max_by_key(|(link, _)| link.made_by)?;
        Some(format!("{}{rest}", link.leads_to.display()))
    }

    /// The id of the last command that printed into `file`.
    pub(crate) fn writer_of(&self, file: &Path) -> Option<usize> {
        self.writers.get(file).copied()
    }

    pub fn listed_crontab_before(&self, command: &Command) -> bool {
        self.first_crontab_listing.is_some_and(|id| id < command.id)
    }
}
