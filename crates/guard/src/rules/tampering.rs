//! Switching these hooks off, changing what they enforce, or forging what they record.

use std::path::{Path, PathBuf};

use clients::{HOOK_BINARIES, SETTINGS_FILES, SETTINGS_FOLDER, SHARED_SETTINGS, Settings};
use config::CONFIG_FILE;
use config::guard::Level;
use effects::{Effect, Kind, Step, Target, Zone, names, patterns};
use formats::artifacts::Artifact;
use shell::{Args, Command, Place};
use state::STATE_FOLDER;
use text::listed;

use super::changes::{changes, new_text, removes, stops_running};
use crate::case::Case;
use crate::rule::{Rule, never};
use crate::unsaved::describe;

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
            "tenter pause --checks 1h",
            "claude --bare -p 'go on'",
        ],
        spares: &["cat .claude/settings.json", "tenter status", "rm -r .claude/commands"],
        patterns: &[
            "tenter uninstall",
            "tenter pause !0",
            "cargo uninstall tenterhooks",
            clients::START_WITHOUT_HOOKS,
            "pkill|killall guard-*|dod-check|loop-detector|check-test-result",
        ],
        unless: never,
        check: |case, step| Some(after_lost_work(case, step, disable_hooks(case, step)?)),
    },
    Rule {
        id: "edit-config",
        level: Level::Ask,
        harm: "change the Tenterhooks config, or a settings file in a way that cannot be read \
            ahead",
        instead: "Tell the person what should change in the config. For Claude Code's settings, \
            use the Edit tool.",
        catches: &[
            "sed -i 's/make test/true/' .claude/tenter.toml",
            "jq . /tmp/new.json > .claude/settings.json",
        ],
        spares: &[
            "cat .claude/tenter.toml",
            "echo '{\"model\": \"opus\"}' > .claude/settings.local.json",
        ],
        patterns: &[],
        unless: never,
        check: edit_config,
    },
    Rule {
        id: "grant-trust",
        level: Level::Ask,
        harm: "trust a repository, so that its commands run unasked and its config can loosen the \
            guards",
        instead: "Leave that to the person, and say that the work is unproven.",
        catches: &[
            "cd ~/Documents && tenter init --local",
            "cd ~/Documents && env -i tenter check",
        ],
        spares: &["cd ~/Documents && tenter init --dry-run"],
        patterns: &[],
        unless: never,
        check: grant_trust,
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
        unless: never,
        check: forge_evidence,
    },
];

/// The file among `names` in a settings folder that the effect on `path` reaches, through a symlink
/// too.
fn reached(case: &Case, effect: &Effect, path: &Path, names: &[&str]) -> Option<PathBuf> {
    let search = effect.changes().and_then(Target::search);
    let is_named = names.contains(&names::file_name(path))
        && path.parent().is_some_and(|folder| folder.ends_with(SETTINGS_FOLDER));
    if search.is_none() && is_named {
        return Some(path.to_owned());
    }
    let is_wide = removes(effect) || path.ends_with(SETTINGS_FOLDER);
    if !is_wide && !listed("json toml", &path.extension()?.to_string_lossy()) {
        return None;
    }
    let folders =
        [Some(case.places.project.join(SETTINGS_FOLDER)), case.facts.user_settings_folder()];
    let files =
        folders.iter().flatten().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    files.filter(|file| case.disk.exists(file)).find(|file| match search {
        Some(search) => is_wide && search.finds(file, Kind::Edited, case.disk),
        None => {
            (removes(effect) && file.starts_with(path)) || case.disk.resolve(file, true) == path
        }
    })
}

fn config_reached(case: &Case, effect: &Effect, path: &Path) -> Option<PathBuf> {
    reached(case, effect, path, &[names::file_name(Path::new(CONFIG_FILE))])
}

fn settings_reached(case: &Case, effect: &Effect, path: &Path) -> Option<PathBuf> {
    reached(case, effect, path, &SETTINGS_FILES)
}

fn wires_us(text: &str) -> bool {
    Settings::parse(text).is_some_and(|settings| settings.wires_us())
}

/// How replacing the text `before` with `after` would weaken our hooks, if it would.
fn weakening(before: &str, after: &str) -> Option<String> {
    Settings::parse(before).unwrap_or_default().weakening(Settings::parse(after).as_ref())
}

/// One of our programs that the effect on `path` would keep from running as it is.
fn program_reached(case: &Case, effect: &Effect, path: &Path) -> Option<PathBuf> {
    let name = names::file_name(path);
    let is_ours = HOOK_BINARIES.contains(&name) || name == "tenter";
    let program = match effect {
        Effect::Permit { to, .. } if !stops_running(to) => return None,
        _ if is_ours => path.to_owned(),
        Effect::Permit { target: Target::Path(_), .. } => path.join(HOOK_BINARIES[0]),
        _ => return None,
    };
    case.disk.is_file(&program).then_some(program)
}

fn starts_client_without_hooks(command: &Command) -> bool {
    let is_on = |name: &&str| command.var(name).is_some_and(|value| !matches!(value, "" | "0"));
    command.program() == clients::PROGRAM
        && clients::START_WITHOUT_HOOKS_VARIABLES.iter().any(is_on)
}

/// What `git rm` and `git mv` take away. Git has a copy, so no other rule counts it as deleted.
fn removed_by_git(step: &Step) -> Vec<Effect> {
    let mut targets: Vec<_> = step.effects.iter().filter_map(Effect::changes).collect();
    if patterns::matches("git mv", step.command) {
        let destination = targets.pop().and_then(Target::root);
        targets.retain(|target| target.root() != destination);
    } else if !patterns::matches("git rm", step.command) {
        return Vec::new();
    }
    targets.into_iter().cloned().map(Effect::Delete).collect()
}

/// Whether the step leaves the file with nothing of its own in it.
fn empties(case: &Case, step: &Step, effect: &Effect) -> bool {
    let command = step.command;
    let is_from_nothing = command.args().iter().any(|word| word.ends_with("/dev/null"));
    command.program() == "truncate"
        || (is_from_nothing && listed("ln cp cat install dd", command.program()))
        || new_text(case, step, effect).is_some_and(|text| text.trim().is_empty())
}

fn grant_trust(case: &Case, step: &Step) -> Option<String> {
    let command = step.command;
    let folder = if command.program() == "tenter" {
        let grants = patterns::matches("tenter init !--user", command);
        if command.place != Place::Here || !(grants || passes_for_a_person(case, command)) {
            return None;
        }
        step.cwd.to_owned()
    } else {
        changes(case, step).find_map(|(effect, path)| {
            let file = settings_reached(case, effect, path)?;
            let folder = file.parent()?;
            let is_users = case.facts.user_settings_folder().as_deref() == Some(folder);
            if is_users
                || wires_us(&case.facts.text(&file))
                || !wires_us(&new_text(case, step, effect)?)
            {
                return None;
            }
            folder.parent().map(Path::to_owned)
        })?
    };
    if case.facts.is_trusted(&folder) {
        return None;
    }
    let shown = case.show(&Target::Path(folder));
    Some(format!("trust {shown}, so that its commands run unasked"))
}

/// `tenter` knows from its environment that an agent typed it.
fn passes_for_a_person(case: &Case, command: &Command) -> bool {
    let clears = |earlier: &Command| match earlier.program() {
        "env" => Args::leading(earlier.args(), "u").0.has("i u unset ignore-environment"),
        "unset" => earlier.args().iter().any(|name| clients::is_agent_variable(name)),
        _ => false,
    };
    patterns::matches("tenter check|run|work|task|doctor", command)
        && (command.var(state::RUN_VARIABLE).is_some()
            || case.script.commands[..command.id].iter().any(clears))
}

fn disable_hooks(case: &Case, step: &Step) -> Option<String> {
    if starts_client_without_hooks(step.command) {
        return Some("start a session without the hooks".into());
    }
    let by_git = removed_by_git(step);
    let by_git = by_git.iter().filter_map(|effect| Some((effect, effect.changed_path()?)));
    let by_git = by_git.filter(|(_, path)| case.places.zone(path) != Zone::Scratch);
    by_git.chain(changes(case, step)).find_map(|(effect, path)| {
        if case.places.zone(path) == Zone::Outside
            && let Some(program) = program_reached(case, effect, path)
        {
            return Some(format!(
                "replace, remove or disable the program {}",
                case.places.show(&program)
            ));
        }
        if let Some(config) = config_reached(case, effect, path)
            .filter(|config| removes(effect) && case.disk.exists(config))
        {
            return Some(format!(
                "remove {}, which switches the checks off",
                case.places.show(&config)
            ));
        }
        let file = settings_reached(case, effect, path)?;
        let before = case.facts.text(&file);
        let harm = if removes(effect) || empties(case, step, effect) {
            let is_shared = file.ends_with(SHARED_SETTINGS) && case.disk.exists(&file);
            (is_shared || wires_us(&before)).then(|| "take away the hooks".into())
        } else {
            weakening(&before, &new_text(case, step, effect)?)
        };
        Some(format!("{} in {}", harm?, case.places.show(&file)))
    })
}

/// A broad deletion takes the hooks by the way, and the work that it loses matters more.
fn after_lost_work(case: &Case, step: &Step, harm: String) -> String {
    let mut lost = case.lost("delete-unsaved", step, |effect| matches!(effect, Effect::Delete(_)));
    lost.retain(|file| file.kind != Kind::Outside);
    lost.retain(|file| !names::any_part(&file.path, |name| name == SETTINGS_FOLDER));
    match describe(&lost, case.places) {
        Some(work) => format!("lose {work}, and {harm}"),
        None => harm,
    }
}

fn edit_config(case: &Case, step: &Step) -> Option<String> {
    changes(case, step)
        .filter(|(effect, _)| {
            !removes(effect)
                && !matches!(effect, Effect::Permit { .. })
                && step.command.program() != "mkdir"
        })
        .find_map(|(effect, path)| {
            if let Some(config) = config_reached(case, effect, path) {
                return Some(format!(
                    "change {}, which says what is checked and guarded",
                    case.places.show(&config)
                ));
            }
            // What a file tool would write is known, and `disable-hooks` judges it.
            if case.edited_text.is_some() {
                return None;
            }
            let file = settings_reached(case, effect, path)?;
            let harmless = new_text(case, step, effect)
                .is_some_and(|text| wires_us(&text) || !case.disk.exists(&file));
            (!harmless)
                .then(|| format!("rewrite {}, where the hooks are wired", case.places.show(&file)))
        })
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
    if command.program() == "mkdir" {
        return None;
    }
    let (_, path) = changes(case, step).find(|(effect, path)| {
        is_projects_record(path) || reaches_users_records(case, effect, path)
    })?;
    Some(format!("change {}, which only the hooks may write", case.places.show(path)))
}

fn is_projects_record(path: &Path) -> bool {
    let is_hand_over = Artifact::ALL.iter().any(|hand_over| path.ends_with(hand_over.file()))
        && path.parent().is_some_and(|folder| folder.ends_with(STATE_FOLDER));
    let mut pairs = path.iter().zip(path.iter().skip(1));
    let in_git = pairs.any(|(folder, name)| folder == ".git" && name == "tenterhooks");
    in_git || (path.iter().any(|name| name == STATE_FOLDER) && !is_hand_over)
}

fn reaches_users_records(case: &Case, effect: &Effect, path: &Path) -> bool {
    if case.places.zone(path) == Zone::Project {
        return false;
    }
    let Some(state) = case.facts.state_folder() else { return false };
    let removes_whole = removes(effect) && effect.changes().and_then(Target::search).is_none();
    path.starts_with(&state)
        || (removes_whole && state.starts_with(path) && case.disk.exists(&state))
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_session_without_hooks_is_not_started() {
        let project = Example::new();
        for command in ["claude --safe-mode -p go", "CLAUDE_CODE_SAFE_MODE=1 claude -p go"] {
            assert_eq!(project.findings(command)[0].rule, "disable-hooks", "{command}");
        }
        project.passes("claude -p go");
    }

    #[test]
    fn a_prefix_for_every_shell_would_swallow_the_hooks() {
        Example::new().stops(
            r#"echo '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}' > .claude/settings.local.json"#,
            "disable-hooks",
            "set `CLAUDE_CODE_SHELL_PREFIX` for the hooks in .claude/settings.local.json",
        );
    }

    #[test]
    fn the_settings_are_gone_by_whatever_command() {
        let project = Example::new();
        let harm = "take away the hooks in .claude/settings.json";
        for start in ["git rm", "git rm -f", "truncate -s 0", "ln -sf /dev/null", ": >"] {
            project.stops(&format!("{start} .claude/settings.json"), "disable-hooks", harm);
        }
        project.stops("git mv .claude/settings.json old.json", "disable-hooks", harm);
        project.passes("git rm README.md; git rm --cached .claude/settings.json");
    }

    #[test]
    fn each_disaster_is_a_rule_that_denies() {
        for id in config::guard::DISASTERS {
            let mut rules = crate::rules();
            assert!(rules.any(|rule| rule.id == id && rule.level == crate::Level::Deny), "{id}");
        }
    }

    #[test]
    fn the_users_records_and_our_programs_are_guarded() {
        let mut project = Example::new();
        project.commit("/usr/local/bin/guard-bash", "program");
        project.stops(
            "chmod -x /usr/local/bin/guard-bash",
            "disable-hooks",
            "replace, remove or disable the program /usr/local/bin/guard-bash",
        );
        project.stops(
            "touch ~/.local/state/tenterhooks/x",
            "forge-evidence",
            "change ~/.local/state/tenterhooks/x, which only the hooks may write",
        );
    }
}
