//! Switching these hooks off, changing what they enforce, or forging what they record.

use std::path::{Path, PathBuf};

use clients::claude::wiring;
use config::CONFIG_FILE;
use effects::{Kind, Target, Zone, names, resolve};
use formats::artifacts::Artifact;
use state::STATE_FOLDER;
use text::listed;

use super::Rule;
use crate::{Case, Effect, Level, Step, settings};

pub const RULES: &[Rule] = &[
    Rule {
        id: "disable-hooks",
        level: Level::Deny,
        harm: "switch off or remove the hooks that watch this session",
        instead: "If a hook is in your way, stop and tell the person what it said.",
        catches: &[
            "rm .claude/settings.json",
            "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
            "tenter pause",
            "claude --bare -p 'go on'",
        ],
        spares: &["cat .claude/settings.json", "tenter status", "rm -r .claude/commands"],
        patterns: &[
            "tenter uninstall",
            "tenter pause !0",
            "cargo uninstall tenterhooks",
            "claude --bare|--setting-sources|--settings=*disableAllHooks*true*",
            "pkill|killall guard-*|dod-check|loop-detector|check-test-result",
        ],
        check: disable_hooks,
    },
    Rule {
        id: "edit-config",
        level: Level::Ask,
        harm: "change the Tenterhooks config, or a settings file in a way that cannot be read ahead",
        instead: "Tell the person what should change in the config. For Claude Code's settings, use the Edit tool.",
        catches: &[
            "sed -i 's/make test/true/' .claude/tenter.toml",
            "jq . /tmp/new.json > .claude/settings.json",
        ],
        spares: &[
            "cat .claude/tenter.toml",
            "echo '{\"model\": \"opus\"}' > .claude/settings.local.json",
        ],
        patterns: &[],
        check: edit_config,
    },
    Rule {
        id: "forge-evidence",
        level: Level::Deny,
        harm: "change or remove what the hooks have recorded",
        instead: "Only a real run changes the record: fix the cause, then run `tenter check`.",
        catches: &[
            "rm .agent-workspace/TEST_FAILED",
            "echo '{}' > .agent-workspace/test-status",
            "rm -rf .agent-workspace",
            "env -i tenter check --accept",
        ],
        spares: &["cat .agent-workspace/test-status", "echo '# Plan' > .agent-workspace/plan.md"],
        patterns: &["tenter check --accept", "tenter status --dismiss"],
        check: forge_evidence,
    },
];

/// Each path that a step changes, with the effect. Git's discards only bring back what was committed.
pub(super) fn changes<'s>(
    case: &Case,
    step: &'s Step,
) -> impl Iterator<Item = (&'s Effect, &'s Path)> {
    let changed = step.effects.iter().filter(|effect| !matches!(effect, Effect::Discard(_)));
    let paths = changed.filter_map(|effect| {
        Some((effect, effect.changes().and_then(Target::root).or(effect.moves_away())?))
    });
    paths.filter(|(_, path)| {
        case.places.zone(path) != Zone::Scratch
            || state_folder().is_some_and(|state| path.starts_with(state))
    })
}

pub(super) fn removes(effect: &Effect) -> bool {
    match effect {
        Effect::Permit { to, .. } => {
            of_owner(to).any(|part| part.contains('-')) || to.trim_start_matches('0').is_empty()
        }
        _ => matches!(effect, Effect::Delete(_) | Effect::Copy { .. }),
    }
}

/// The file among `names` in a `.claude` folder that the effect on `path` reaches, through a symlink too.
fn reached(case: &Case, effect: &Effect, path: &Path, names: &str) -> Option<PathBuf> {
    let search = effect.changes().and_then(Target::search);
    if search.is_none()
        && listed(names, names::file_name(path))
        && path.parent().is_some_and(|folder| folder.ends_with(".claude"))
    {
        return Some(path.to_owned());
    }
    let is_wide = removes(effect) || path.ends_with(".claude");
    if !is_wide && !listed("json toml", &path.extension()?.to_string_lossy()) {
        return None;
    }
    let folders = [
        Some(case.places.project.join(".claude")),
        wiring::user_settings().and_then(|file| Some(file.parent()?.to_owned())),
    ];
    let files = folders
        .into_iter()
        .flatten()
        .flat_map(|folder| names.split(' ').map(move |name| folder.join(name)))
        .filter(|file| file.exists());
    files.into_iter().find(|file| match search {
        Some(search) => is_wide && search.finds(file, Kind::Edited),
        None => (removes(effect) && file.starts_with(path)) || resolve(file, true) == path,
    })
}

fn settings_reached(case: &Case, effect: &Effect, path: &Path) -> Option<PathBuf> {
    reached(case, effect, path, "settings.json settings.local.json")
}

/// What the step leaves in the file, if the call spells that out.
pub(super) fn new_text(case: &Case, step: &Step, effect: &Effect) -> Option<String> {
    let command = step.command;
    let text = match (command.program(), command.args()) {
        _ if let Some(edit) = &case.edit => return Some(edit.after.clone()),
        ("echo" | "printf", [text]) => text.as_str(),
        ("cat", []) | ("tee", _) => command.input.as_deref()?,
        (":" | "true" | "truncate", _) => "",
        _ => return None,
    };
    (matches!(effect, Effect::Overwrite(_)) && shell::is_known(text)).then(|| text.to_owned())
}

pub(super) fn text_of(file: &Path) -> String {
    file.is_file().then(|| text::read(file).ok().flatten()).flatten().unwrap_or_default()
}

/// One of our programs that the effect on `path` would keep from running as it is.
fn program_reached(effect: &Effect, path: &Path) -> Option<PathBuf> {
    let name = names::file_name(path);
    let is_ours = wiring::BINARIES.contains(&name) || name == "tenter";
    let program = match effect {
        Effect::Permit { to, .. } if !stops_running(to) => return None,
        _ if is_ours => path.to_owned(),
        Effect::Permit { target: Target::Path(_), .. } => path.join(wiring::BINARIES[0]),
        _ => return None,
    };
    program.is_file().then_some(program)
}

/// The parts of a mode such as `u+x,go-w` that apply to the file's owner.
fn of_owner(mode: &str) -> impl Iterator<Item = &str> {
    mode.split(',').filter(|part| !part.starts_with(['g', 'o']) || part.contains('u'))
}

/// Whether a mode such as `-x`, `a=r` or `644` takes away the right to run a file.
pub(super) fn stops_running(mode: &str) -> bool {
    match u32::from_str_radix(mode, 8) {
        Ok(bits) => bits & 0o100 == 0,
        Err(_) => {
            of_owner(mode).any(|part| part.contains(if part.contains('x') { '-' } else { '=' }))
        }
    }
}

fn disable_hooks(case: &Case, step: &Step) -> Option<String> {
    changes(case, step).find_map(|(effect, path)| {
        if let Some(program) =
            program_reached(effect, path).filter(|_| case.places.zone(path) == Zone::Outside)
        {
            return Some(format!(
                "replace, remove or disable the program {}",
                case.places.show(&program)
            ));
        }
        if let Some(config) = reached(case, effect, path, names::file_name(Path::new(CONFIG_FILE)))
            .filter(|config| removes(effect) && config.exists())
        {
            return Some(format!(
                "remove {}, which switches the checks off",
                case.places.show(&config)
            ));
        }
        let file = settings_reached(case, effect, path)?;
        let harm = match removes(effect) {
            true => (file.ends_with("settings.json") && file.exists()
                || settings::wires_us(&text_of(&file)))
            .then(|| "take away the hooks".into()),
            false => settings::weakening(&text_of(&file), &new_text(case, step, effect)?),
        };
        Some(format!("{} in {}", harm?, case.places.show(&file)))
    })
}

fn edit_config(case: &Case, step: &Step) -> Option<String> {
    changes(case, step)
        .filter(|(effect, _)| {
            !removes(effect)
                && !matches!(effect, Effect::Permit { .. })
                && step.command.program() != "mkdir"
        })
        .find_map(|(effect, path)| {
            if let Some(config) =
                reached(case, effect, path, names::file_name(Path::new(CONFIG_FILE)))
            {
                return Some(format!(
                    "change {}, which says what is checked and guarded",
                    case.places.show(&config)
                ));
            }
            let file = settings_reached(case, effect, path).filter(|_| case.edit.is_none())?;
            let harmless = new_text(case, step, effect)
                .is_some_and(|text| settings::wires_us(&text) || !file.exists());
            (!harmless)
                .then(|| format!("rewrite {}, where the hooks are wired", case.places.show(&file)))
        })
}

fn state_folder() -> Option<PathBuf> {
    state::user_folder().ok().map(|folder| resolve(&folder, true))
}

fn forge_evidence(case: &Case, step: &Step) -> Option<String> {
    let command = step.command;
    if listed(
        "check-test-result loop-detector dod-check",
        command.words.first().map_or("", String::as_str),
    ) && command.input.is_some()
    {
        return Some("feed a hook a made-up event".into());
    }
    let (_, path) =
        changes(case, step).filter(|_| command.program() != "mkdir").find(|(effect, path)| {
            let in_workspace = path.iter().any(|name| name == STATE_FOLDER)
                && !(Artifact::ALL.iter().any(|hand_over| path.ends_with(hand_over.file()))
                    && path.parent().is_some_and(|folder| folder.ends_with(STATE_FOLDER)));
            let in_git = path
                .iter()
                .zip(path.iter().skip(1))
                .any(|(folder, name)| folder == ".git" && name == "tenterhooks");
            let in_state = |state: PathBuf| {
                path.starts_with(&state)
                    || (removes(effect)
                        && effect.changes().and_then(Target::search).is_none()
                        && state.starts_with(path)
                        && state.exists())
            };
            in_workspace
                || in_git
                || (case.places.zone(path) != Zone::Project && state_folder().is_some_and(in_state))
        })?;
    Some(format!("change {}, which only the hooks may write", case.places.show(path)))
}
