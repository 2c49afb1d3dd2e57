//! From one command to its effects, with a module for each family of programs.

mod files;
mod git;
mod rewrites;
mod sql;

use shell::Access;

use crate::effect::Effect;
use crate::site::{Reach, Site};

pub fn of(site: Site) -> Vec<Effect> {
    let mut effects = Vec::new();
    for redirect in site.command.redirects.iter().filter(|redirect| redirect.path != "/dev/null") {
        let effect = match redirect.access {
            Access::Truncate if rewrites::writes_back(site, &redirect.path) => Effect::Edit,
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
