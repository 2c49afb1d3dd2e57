//! Questions about changed files that several families of rules ask.

use std::path::Path;

use effects::{Effect, Step, Zone};

use crate::case::Case;

/// Each path that a step changes, with the effect. Git's discards only bring back what was
/// committed.
pub fn changes<'s>(case: &Case, step: &'s Step) -> impl Iterator<Item = (&'s Effect, &'s Path)> {
    let changed = step.effects.iter().filter(|effect| !matches!(effect, Effect::Discard(_)));
    let paths = changed.filter_map(|effect| Some((effect, effect.changed_path()?)));
    paths.filter(|(_, path)| {
        case.places.zone(path) != Zone::Scratch
            || case.facts.state_folder().is_some_and(|state| path.starts_with(state))
    })
}

pub fn removes(effect: &Effect) -> bool {
    match effect {
        Effect::Permit { to, .. } => {
            of_owner(to).any(|part| part.contains('-')) || to.trim_start_matches('0').is_empty()
        }
        _ => matches!(effect, Effect::Delete(_) | Effect::Copy { .. }),
    }
}

/// What the step leaves in the file, if the call spells that out.
pub fn new_text(case: &Case, step: &Step, effect: &Effect) -> Option<String> {
    let command = step.command;
    let text = match (command.program(), command.args()) {
        _ if let Some(text) = &case.edited_text => return Some(text.clone()),
        ("echo" | "printf", _) => &shell::echoed(command)?,
        ("cat", []) | ("tee", _) => command.input.as_deref()?,
        (":" | "true" | "truncate", _) => "",
        _ => return None,
    };
    (matches!(effect, Effect::Overwrite(_)) && shell::is_known(text)).then(|| text.to_owned())
}

/// The parts of a mode such as `u+x,go-w` that apply to the file's owner.
fn of_owner(mode: &str) -> impl Iterator<Item = &str> {
    mode.split(',').filter(|part| !part.starts_with(['g', 'o']) || part.contains('u'))
}

/// Whether a mode such as `-x`, `a=r` or `644` takes away the right to run a file.
pub fn stops_running(mode: &str) -> bool {
    match u32::from_str_radix(mode, 8) {
        Ok(bits) => bits & 0o100 == 0,
        Err(_) => {
            of_owner(mode).any(|part| part.contains(if part.contains('x') { '-' } else { '=' }))
        }
    }
}
