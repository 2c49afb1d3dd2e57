//! What commands do, as a small set of typed effects. Rules judge these, not spellings.

mod files;
mod git;
mod sql;

use std::path::{Path, PathBuf};

use shell::Access;

pub use self::git::{GitAction, GitEffect};
use crate::Places;
use crate::target::{Reach, Site, Target};

#[derive(Clone, Debug)]
pub enum Effect {
    Delete(Target),
    /// Replace the content, or create the file.
    Overwrite(Target),
    /// Append, change in place or create: what was there stays.
    Edit(Target),
    /// Have git throw changes away.
    Discard(Target),
    /// Have git keep changes, in a commit, a stash or a patch.
    Save(Target),
    Copy {
        from: PathBuf,
        to: PathBuf,
        moves: bool,
    },
    /// Change mode or owner.
    Permit {
        target: Target,
        to: String,
        recursive: bool,
    },
    /// Put the content on standard output.
    Read(Target),
    /// Put the content on the network.
    Send(Target),
    Git(GitEffect),
    /// Run a statement that empties or drops data, in this file if the database is one.
    WipeData {
        statement: String,
        file: Option<Target>,
    },
}

pub fn of(site: Site) -> Vec<Effect> {
    let mut effects = Vec::new();
    for redirect in site.command.redirects.iter().filter(|redirect| redirect.path != "/dev/null") {
        let effect = match redirect.access {
            Access::Truncate if matches!(&site.command.words[..], [cat, file] if cat == "cat" && files::is_made_from(site, file, &redirect.path)) => {
                Effect::Edit
            }
            Access::Truncate if files::prints_back(site, &redirect.path) => Effect::Edit,
            Access::Truncate => Effect::Overwrite,
            Access::Append => Effect::Edit,
            Access::Read => continue,
        };
        effects.extend(site.targets(&redirect.path, Reach::Content).into_iter().map(effect));
    }
    if !site.command.followed && !site.command.args().iter().any(|word| word == "--help") {
        effects.extend(if site.command.program() == "git" {
            git::effects(site)
        } else {
            files::effects(site)
        });
        effects.extend(sql::effects(site));
    }
    effects
}

/// Whether the effects of this program name every file that it writes.
pub fn names_all_writes(program: &str) -> bool {
    text::listed("rm rmdir unlink mv cp ln mkdir touch tee truncate sed chmod", program)
}

impl Effect {
    /// What it removes or replaces.
    pub fn destroys(&self) -> Option<&Target> {
        match self {
            Self::Delete(target) | Self::Overwrite(target) | Self::Discard(target) => Some(target),
            Self::WipeData { file, .. } => file.as_ref(),
            _ => None,
        }
    }

    /// What it changes in any way, apart from the source of a move.
    pub fn changes(&self) -> Option<&Target> {
        match self {
            Self::Edit(target) | Self::Permit { target, .. } => Some(target),
            _ => self.destroys(),
        }
    }

    pub fn moves_away(&self) -> Option<&Path> {
        if let Self::Copy { from, moves: true, .. } = self { Some(from) } else { None }
    }

    pub fn show(&self, places: &Places) -> String {
        let (verb, target) = match self {
            Self::Delete(target) => ("delete", target),
            Self::Overwrite(target) => ("overwrite", target),
            Self::Edit(target) => ("edit", target),
            Self::Discard(target) => ("discard changes to", target),
            Self::Save(target) => ("save changes to", target),
            Self::Permit { target, .. } => ("change permissions of", target),
            Self::Read(target) => ("read", target),
            Self::Send(target) => ("send", target),
            Self::Copy { from, to, moves } => {
                return format!(
                    "{} {} to {}",
                    if *moves { "move" } else { "copy" },
                    places.show(from),
                    places.show(to)
                );
            }
            Self::Git(effect) => return effect.action.to_string(),
            Self::WipeData { statement, .. } => return format!("run `{statement}`"),
        };
        format!("{verb} {}", target.show(places))
    }
}
