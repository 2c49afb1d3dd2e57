//! The two hooks: from an event to a case.

use std::path::Path;

use anyhow::Result;
use protocol::{Answer, Event, EventName};
use shell::{Command, Script};
use workspace::{Config, Hook, notices, text};

use crate::places::resolve;
use crate::search::{Search, Test};
use crate::target::Target;
use crate::{Case, Effect, Places, Step, TextEdit, answer, config_mistakes, names, settings};

/// `guard-bash`.
pub fn on_command(hook: &Hook) -> Result<Answer> {
    if hook.event.name == EventName::UserPromptSubmit {
        notices::on_error(answer::note_prompt(hook).and_then(|()| settings::remember(hook)));
    }
    let is_call = matches!(
        hook.event.name,
        EventName::PreToolUse | EventName::PreSkillShellCommand
    );
    let Some(text) = hook.event.input("command").filter(|_| is_call) else {
        return Ok(Answer::silent());
    };
    let script = shell::read(text, &hook.event.cwd);
    let (places, config) = surroundings(hook);
    Ok(answer::decide(
        hook,
        Case::of_script(&script, &places, &config),
        text,
    ))
}

/// `guard-files`.
pub fn on_file(hook: &Hook) -> Result<Answer> {
    let event = &hook.event;
    if event.name == EventName::ConfigChange {
        return settings::on_change(hook);
    }
    let named = ["file_path", "notebook_path", "path"]
        .into_iter()
        .find_map(|field| event.input(field));
    let Some(named) = named
        .or((event.tool_name == "Grep").then_some("."))
        .filter(|_| event.name == EventName::PreToolUse)
    else {
        return Ok(Answer::silent());
    };
    let (places, config) = surroundings(hook);
    let path = resolve(
        &named
            .strip_prefix("~/")
            .map_or_else(|| event.cwd.join(named), |rest| places.home.join(rest)),
        true,
    );
    let target = Target::Path(path.clone());
    let is_precious = || {
        config
            .guard
            .precious
            .matches(places.show(&path).trim_start_matches('/'))
    };
    let effect = match event.tool_name.as_str() {
        "Read" => Effect::Read(target),
        "Grep" if event.input("output_mode") != Some("content") => return Ok(Answer::silent()),
        "Grep" if let Some(glob) = event.input("glob").filter(|_| path.is_dir()) => {
            Effect::Read(Target::Found(Box::new(
                Search::below(path.clone())
                    .only(Test::Name(names::file_name(Path::new(glob)).into())),
            )))
        }
        "Grep" => Effect::Read(target),
        // Claude Code's rewind brings back what Write replaces, and Write must have read it first.
        "Write" if names::is_secret(&path) || is_precious() => Effect::Overwrite(target),
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Effect::Edit(target),
        _ => return Ok(Answer::silent()),
    };
    let (script, command) = (Script::default(), Command::default());
    let mut case = Case::new(
        &script,
        vec![Step::new(&command, &event.cwd, vec![effect])],
        &places,
        &config,
    );
    case.edit = text_edit(event, &path);
    Ok(answer::decide(
        hook,
        case,
        &format!("{} {}", event.tool_name, places.show(&path)),
    ))
}

/// A broken config leaves the built-in rules in force, and the user's if theirs is sound.
fn surroundings(hook: &Hook) -> (Places, Config) {
    let root = hook.project.as_ref().map(|project| project.root.as_path());
    let config = Config::load(root).unwrap_or_else(|mistake| {
        notices::add(format!(
            "{mistake}. The guards go on with their built-in rules."
        ));
        Config::load(None).unwrap_or_default()
    });
    config_mistakes(&config, root)
        .iter()
        .for_each(|mistake| notices::add(mistake.to_string()));
    (
        Places::around(&hook.event.cwd, hook.project.as_ref()),
        config,
    )
}

fn text_edit(event: &Event, path: &Path) -> Option<TextEdit> {
    let (content, new) = (event.input("content"), event.input("new_string"));
    content.or(new)?;
    let before = path
        .is_file()
        .then(|| text::read(path).ok().flatten())
        .flatten()
        .unwrap_or_default();
    let after = match (
        content,
        event
            .input("old_string")
            .unwrap_or_default()
            .replace("\r\n", "\n"),
    ) {
        (Some(content), _) => content.to_owned(),
        (None, old) if old.is_empty() => new?.to_owned(),
        (None, old) => before.replacen(
            &old,
            new?,
            if event.tool_input["replace_all"] == true {
                usize::MAX
            } else {
                1
            },
        ),
    };
    Some(TextEdit { before, after })
}
