//! A whole script, as steps with effects.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use shell::{Command, Script};

use crate::disk::{Disk, RealDisk};
use crate::effect::{Effect, GitEffect};
use crate::model::Model;
use crate::programs;
use crate::site::Site;
use crate::sure;
use crate::target::Target;

/// What each command of a script does.
pub struct Effects<'a> {
    pub script: &'a Script,
    /// In the order that the commands would start.
    pub steps: Vec<Step<'a>>,
    pub model: Model,
}

/// A command in one folder. After a `cd` that may fail, a command is two steps.
pub struct Step<'a> {
    /// Its place among the steps.
    pub index: usize,
    pub command: &'a Command,
    pub cwd: &'a Path,
    pub effects: Vec<Effect>,
}

/// What a script may write on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Writes {
    Nothing,
    /// These absolute paths, where a folder stands for what it holds.
    Only(BTreeSet<PathBuf>),
    /// It runs a program that is not understood, or names files that cannot be listed.
    Anywhere,
}

pub fn may_write(script: &Script) -> Writes {
    Effects::of(script).writes()
}

impl<'a> Effects<'a> {
    pub fn of(script: &'a Script) -> Self {
        Self::on_disk(script, &RealDisk)
    }

    pub fn on_disk(script: &'a Script, disk: &dyn Disk) -> Self {
        let resolved = &Cell::new(0);
        let mut model = Model::at_start_of(script);
        let mut steps = Vec::new();
        for command in &script.commands {
            for cwd in std::iter::once(&command.cwd).chain(&command.cwd_if_cd_fails) {
                let site = Site { script, command, cwd, disk, model: &model, resolved };
                let mut effects = programs::of(site);
                let implied: Vec<Effect> =
                    effects.iter().flat_map(|effect| model.apply(command, effect)).collect();
                effects.extend(implied);
                steps.push(Step { index: steps.len(), command, cwd, effects });
            }
            model.finish(command, disk);
        }
        Self { script, steps, model }
    }

    pub fn all(&self) -> impl Iterator<Item = &Effect> {
        self.steps.iter().flat_map(|step| &step.effects)
    }

    pub fn writes(&self) -> Writes {
        let is_unlisted =
            |target: &Target| matches!(target, Target::Unknown(..) | Target::Found(_));
        if !sure::names_all_writes(self.script)
            || self.writes_into_a_copy()
            || self.all().filter_map(Effect::changes).any(is_unlisted)
        {
            return Writes::Anywhere;
        }
        let paths = self.named_writes();
        if paths.is_empty() {
            return Writes::Nothing;
        }
        Writes::Only(paths.into_iter().map(Path::to_owned).collect())
    }

    /// A copy may hold symlinks, which the disk does not show yet.
    fn writes_into_a_copy(&self) -> bool {
        let mut copies = BTreeSet::new();
        self.steps.iter().any(|step| {
            let mut paths = step.effects.iter().filter_map(Effect::changed_path);
            let is_in_one = paths.any(|path| path.ancestors().any(|above| copies.contains(above)));
            copies.extend(step.effects.iter().filter_map(|effect| match effect {
                Effect::Copy { to, .. } => Some(to.as_path()),
                _ => None,
            }));
            is_in_one
        })
    }

    /// The paths that the script is known to change, even if it may change others too.
    pub fn named_writes(&self) -> BTreeSet<&Path> {
        let paths = self.all().filter_map(Effect::changed_path);
        paths.filter(|path| !path.starts_with("/dev")).collect()
    }
}

impl Step<'_> {
    pub fn git_effects(&self) -> impl Iterator<Item = &GitEffect> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Git(effect) => Some(effect),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests;
