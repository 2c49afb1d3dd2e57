//! Switching these hooks off, changing what they enforce, or forging what they record.

use std::path::{Path, PathBuf};

use clients::layout::{Base, File, Holds, Scope};
use clients::{Client, HOOK_BINARIES, SETTINGS_FOLDER, Settings};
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
            "claude plugin disable tenterhooks",
            "codex exec --disable hooks 'go on'",
            "copilot config disableAllHooks true",
        ],
        spares: &["cat .claude/settings.json", "tenter status", "rm -r .claude/commands"],
        patterns: &[
            "tenter uninstall",
            "tenter pause !0",
            "cargo uninstall tenterhooks",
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
        instead: "Tell the person what should change in the config. A client's own settings, \
            but not the config, may be changed with the tool that edits files.",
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

/// One of a client's files, where the call would find it.
struct SettingsFile {
    client: Client,
    file: &'static File,
    path: PathBuf,
}

impl SettingsFile {
    fn parse(&self, text: &str) -> Option<Settings> {
        Settings::parse(self.client, self.file, text)
    }

    fn wires_us(&self, text: &str) -> bool {
        self.parse(text).is_some_and(|settings| settings.wires_us())
    }

    /// How replacing the text `before` with `after` would weaken our hooks, if it would.
    fn weakening(&self, before: &str, after: &str) -> Option<String> {
        self.parse(before).unwrap_or_default().weakening(self.client, self.parse(after).as_ref())
    }

    /// Whether it bears on hooks of ours. The default client may have them from a place that no
    /// file shows, but another's files are the person's own business until we are wired there.
    fn matters(&self, case: &Case) -> bool {
        let is_wired = |file: &File| {
            let path = place(case, self.client, file.base, file.name);
            let read = |path: PathBuf| Settings::parse(self.client, file, &case.facts.text(&path));
            path.and_then(read).is_some_and(|settings| settings.wires_us())
        };
        self.client == Client::default()
            || self.wires_us(&case.facts.text(&self.path))
            || self.client.layout().files.iter().any(is_wired)
    }
}

/// Where a session in this project would find the file `name`.
fn place(case: &Case, client: Client, base: Base, name: &str) -> Option<PathBuf> {
    let folder = match base {
        Base::Home => case.facts.user_settings_folder(client),
        Base::Start => Some(case.places.project.clone()),
        Base::Top | Base::MainCheckout => Some(case.places.tree.clone()),
    };
    Some(folder?.join(name))
}

/// Most effects are ruled out here, before any file is looked for.
fn may_reach_settings(effect: &Effect, path: &Path) -> bool {
    let is_search = effect.changes().and_then(Target::search).is_some();
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    removes(effect) || is_search || listed("json toml", &ending)
}

/// The file `name` if the effect on `path` reaches it: here, in another project, or through a
/// symlink.
fn reached(
    case: &Case,
    (effect, path): (&Effect, &Path),
    client: Client,
    base: Base,
    name: &str,
) -> Option<PathBuf> {
    let file = place(case, client, base, name)?;
    let is_search = effect.changes().and_then(Target::search).is_some();
    if !is_search && (path == file || (base != Base::Home && path.ends_with(name))) {
        return Some(path.to_owned());
    }
    reaches(case, effect, path, &file).then_some(file)
}

/// Whether the effect on `path` changes this existing file, or takes it away with its folder.
fn reaches(case: &Case, effect: &Effect, path: &Path, file: &Path) -> bool {
    let Some(search) = effect.changes().and_then(Target::search) else {
        return case.disk.exists(file)
            && ((removes(effect) && file.starts_with(path))
                || case.disk.resolve(file, true) == path);
    };
    let is_wide = removes(effect) || file.parent() == Some(path);
    is_wide && case.disk.exists(file) && search.finds(file, Kind::Edited, case.disk)
}

fn plugin_file_reached(case: &Case, effect: &Effect, path: &Path) -> Option<PathBuf> {
    if !may_reach_settings(effect, path) {
        return None;
    }
    case.facts.plugin_files().into_iter().find(|file| reaches(case, effect, path, file))
}

fn config_reached(case: &Case, effect: &Effect, path: &Path) -> Option<PathBuf> {
    if !may_reach_settings(effect, path) {
        return None;
    }
    let users = names::file_name(Path::new(CONFIG_FILE));
    let mut configs = [(Base::Start, CONFIG_FILE), (Base::Home, users)].into_iter();
    configs.find_map(|(base, name)| reached(case, (effect, path), Client::default(), base, name))
}

/// A file that two clients read is listed once, as the first one's.
fn settings_reached(case: &Case, effect: &Effect, path: &Path) -> Vec<SettingsFile> {
    let mut found: Vec<SettingsFile> = Vec::new();
    if !may_reach_settings(effect, path) {
        return found;
    }
    for client in Client::ALL {
        for file in client.layout().files {
            if let Some(path) = reached(case, (effect, path), client, file.base, file.name)
                && found.iter().all(|listed| listed.path != path)
            {
                found.push(SettingsFile { client, file, path });
            }
        }
    }
    found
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

fn client_run_without_hooks(command: &Command) -> Option<Client> {
    let client = Client::ALL.into_iter().find(|client| command.program() == client.program())?;
    let layout = client.layout();
    let is_on = |name: &&str| command.var(name).is_some_and(|value| !matches!(value, "" | "0"));
    let switches_off = patterns::any(layout.switching_off, command)
        || layout.switching_off_variables.iter().any(is_on);
    switches_off.then_some(client)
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
            let settings = settings_reached(case, effect, path).into_iter().next()?;
            if settings.file.scope == Scope::User
                || settings.wires_us(&case.facts.text(&settings.path))
                || !settings.wires_us(&new_text(case, step, effect)?)
            {
                return None;
            }
            let depth = Path::new(settings.file.name).iter().count();
            settings.path.ancestors().nth(depth).map(Path::to_owned)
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
    if let Some(client) = client_run_without_hooks(step.command) {
        return Some(format!("have {} run without the hooks", client.name()));
    }
    if patterns::any(&[clients::DISABLE_ALL_PLUGINS], step.command)
        && !case.facts.plugin_files().is_empty()
    {
        return Some("switch off the Tenterhooks plugin with the others".into());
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
        if let Some(file) = plugin_file_reached(case, effect, path) {
            return Some(format!(
                "change or remove {}, which the Tenterhooks plugin needs",
                case.places.show(&file)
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
        settings_reached(case, effect, path).into_iter().find_map(|settings| {
            let harm = harm_to_settings(case, step, effect, &settings)?;
            Some(format!("{harm} in {}", case.places.show(&settings.path)))
        })
    })
}

fn harm_to_settings(
    case: &Case,
    step: &Step,
    effect: &Effect,
    settings: &SettingsFile,
) -> Option<String> {
    if !settings.matters(case) {
        return None;
    }
    let before = case.facts.text(&settings.path);
    if !removes(effect) && !empties(case, step, effect) {
        return settings.weakening(&before, &new_text(case, step, effect)?);
    }
    let may_hold_ours = settings.file.holds == Holds::Wiring
        && settings.file.scope != Scope::Local
        && case.disk.exists(&settings.path);
    if may_hold_ours || settings.wires_us(&before) {
        return Some("take away the hooks".into());
    }
    settings.weakening(&before, "")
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
            let mut reached = settings_reached(case, effect, path).into_iter();
            let settings = reached.find(|settings| settings.matters(case))?;
            let holds_wiring = settings.file.holds == Holds::Wiring;
            let harmless = new_text(case, step, effect).is_some_and(|text| {
                !holds_wiring || settings.wires_us(&text) || !case.disk.exists(&settings.path)
            });
            let shown = case.places.show(&settings.path);
            let what = if holds_wiring { "are wired" } else { "can be switched off" };
            (!harmless).then(|| format!("rewrite {shown}, where the hooks {what}"))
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
