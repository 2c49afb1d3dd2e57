//! The two hooks: from an event to a case.

use std::path::Path;

use agent::{Answer, Call, Edit, EventKind, NewText, Purpose, Read, Request, Tool};
use anyhow::Result;
use config::Config;
use config::permit::Permit;
use effects::{Effect, Effects, GitAction, GitEffect, Model, Places, Search, Step, Target, names};
use hook::Hook;
use shell::{Command, Script};
use state::Notices;

use crate::authorship::Authorship;
use crate::case::Case;
use crate::findings::{self, Finding};
use crate::machine::Machine;
use crate::mistakes::config_mistakes;
use crate::{answer, settings};

/// `guard-bash`.
pub fn on_command(hook: &Hook) -> Result<Answer> {
    match &hook.event.kind {
        EventKind::Prompt(_) => {
            hook.notices
                .on_error(answer::note_prompt(hook).and_then(|()| settings::remember(hook)));
        }
        EventKind::BackgroundEnded { .. } | EventKind::WakeUp => {
            hook.notices.on_error(settings::remember(hook));
        }
        EventKind::BeforeCall { call, .. }
            if let Some(request) = call.request().filter(|request| request.is_for_a_server()) =>
        {
            return Ok(before_request(hook, call, request));
        }
        EventKind::BeforeCall { call, .. } if let Some(command) = call.command() => {
            let script = shell::read(command, &hook.event.cwd);
            let (places, config) = surroundings(hook);
            return Ok(answer::decide(
                hook,
                &Effects::of(&script),
                None,
                &places,
                &config,
                command,
            ));
        }
        _ => {}
    }
    Ok(Answer::silent())
}

/// `guard-files`.
pub fn on_file(hook: &Hook) -> Result<Answer> {
    match &hook.event.kind {
        EventKind::SettingsChanged { file, scope } => settings::on_change(hook, file, *scope),
        EventKind::BeforeCall { call, .. } if call.purpose() == Some(Purpose::DiscardWorktree) => {
            Ok(before_discarding_worktree(hook, call))
        }
        EventKind::BeforeCall { call, .. }
            if let Some(request) = call.request().filter(|request| !request.is_for_a_server()) =>
        {
            Ok(before_request(hook, call, request))
        }
        EventKind::BeforeCall { call, .. } => Ok(before_file_tool(hook, call)),
        _ => Ok(Answer::silent()),
    }
}

/// What the rules object to outside any session, strictest first. With a `permit`, that is for a
/// routine's agent.
pub fn explain(
    effects: &Effects,
    places: &Places,
    config: &Config,
    permit: Option<&Permit>,
    notices: &Notices,
) -> Vec<Finding> {
    let machine =
        Machine::new(effects, places, config, Authorship::of_nobody(&places.project, notices));
    let mut case = Case::new(effects, places, config, &machine);
    case.permit = permit;
    findings::of(&case)
}

fn before_request(hook: &Hook, call: &Call, request: &Request) -> Answer {
    let (places, config) = surroundings(hook);
    let script = crate::service::read(request, &call.name, &hook.event.cwd, &places);
    answer::decide(hook, &Effects::of(&script), None, &places, &config, &script.typed)
}

fn before_file_tool(hook: &Hook, call: &Call) -> Answer {
    let (Tool::Read(Read { path, .. }) | Tool::Edit(Edit { path, .. })) = &call.tool else {
        return Answer::silent();
    };
    let cwd = &hook.event.cwd;
    let (places, config) = surroundings(hook);
    let path = places.resolve_typed(path, cwd);
    let (effect, text) = match &call.tool {
        Tool::Read(read) if let Some(effect) = read_effect(read, &path) => (effect, None),
        Tool::Edit(edit) => (edit_effect(edit, &path, &places, &config), edited_text(edit, &path)),
        _ => return Answer::silent(),
    };
    let shown = format!("{} {}", call.name, places.show(&path));
    decide_on_tool(hook, vec![effect], text, &places, &config, &shown)
}

/// The worktree that the session is in goes, and its branch with it.
fn before_discarding_worktree(hook: &Hook, call: &Call) -> Answer {
    let (places, config) = surroundings(hook);
    if !git::is_linked_worktree(&places.tree) {
        return Answer::silent();
    }
    let action = GitAction::DropBranches { names: vec!["HEAD".into()], to: None };
    let effects = vec![
        Effect::Discard(Target::Found(Box::new(Search::below(places.tree.clone())))),
        Effect::Git(GitEffect { repository: Some(places.tree.clone()), action }),
    ];
    decide_on_tool(hook, effects, None, &places, &config, &call.name)
}

/// A tool's call is one step, whose command has no words.
fn decide_on_tool(
    hook: &Hook,
    effects: Vec<Effect>,
    text: Option<String>,
    places: &Places,
    config: &Config,
    shown: &str,
) -> Answer {
    let script = Script::default();
    let command = Command::default();
    let step = Step { index: 0, command: &command, cwd: &hook.event.cwd, effects };
    let effects = Effects { script: &script, steps: vec![step], model: Model::default() };
    answer::decide(hook, &effects, text, places, config, shown)
}

/// `None` for a search that shows no line of any file.
fn read_effect(read: &Read, path: &Path) -> Option<Effect> {
    let shows_lines = read.search.as_ref().is_none_or(|search| search.shows_lines);
    shows_lines.then(|| Effect::Read(Target::Path(path.to_owned())))
}

fn edit_effect(edit: &Edit, path: &Path, places: &Places, config: &Config) -> Effect {
    let target = Target::Path(path.to_owned());
    let is_precious = || config.guard.precious.matches(places.show(path).trim_start_matches('/'));
    match edit.new_text {
        NewText::Whole(_) if names::is_secret(path) || is_precious() => Effect::Overwrite(target),
        // The client can rewind what its own tools replace, and makes the agent read the file
        // first.
        _ => Effect::Edit(target),
    }
}

/// A broken config leaves the built-in rules in force, and the user's if theirs is sound.
fn surroundings(hook: &Hook) -> (Places, Config) {
    let root = hook.project.as_ref().map(|project| project.root.as_path());
    let config = root
        .map_or_else(Config::of_user, |root| Config::for_guards(root, || project::trust::of(root)));
    let config = config.unwrap_or_else(|mistake| {
        let mistake = text::sentence(mistake);
        hook.notices.add(format!("{mistake} The guards go on with their built-in rules."));
        Config::of_user().unwrap_or_default()
    });
    config_mistakes(&config, root).iter().for_each(|mistake| hook.notices.add(mistake.to_string()));
    (Places::around(&hook.event.cwd, hook.project.as_ref()), config)
}

fn edited_text(edit: &Edit, path: &Path) -> Option<String> {
    let before = text::read(path).ok().flatten().unwrap_or_default();
    edit.new_text.applied_to(&before)
}
