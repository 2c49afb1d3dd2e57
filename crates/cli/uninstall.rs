use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::wiring;
use config::CONFIG_FILE;
use project::Project;
use serde_json::{Value, json};
use state::{STATE_FOLDER, State};

use crate::init::{LOCAL_EXCLUDE, SCHEMA_FILE};
use crate::setup::{self, Options, Original, Plan, section, settings, stamp};
use crate::wiring::Scope;
use crate::{Exit, Output, templates};

/// Take out what `tenter init` put in, and keep what you edited
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter uninstall              this project's hooks, committed and local
  tenter uninstall --user       the hooks in your own settings
  tenter uninstall --dry-run    see the diff first

`cargo uninstall tenterhooks` removes the binaries.")]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { options }: Args, out: &Output) -> Result<Exit> {
    let project = Project::find(&crate::cwd()?, &out.notices);
    let root = project
        .as_ref()
        .map_or_else(crate::init::project_root, |project| Ok(project.root.clone()))?;
    let (mut plan, mut unwired, mut still_in_use) = (Plan::new(&root), Vec::new(), false);
    for scope in Scope::ALL {
        let file = scope.file(&root)?;
        // In the home folder, the project's settings would be the user's.
        if scope != Scope::User && Scope::User.file(&root).is_ok_and(|users| users == file) {
            continue;
        }
        if scope == options.scope() || (scope, options.scope()) == (Scope::Local, Scope::Project) {
            unwired.extend(unwire(file, scope, &root, &mut plan, &out.notices)?);
        } else if setup::read(&file)
            .is_ok_and(|text| text.is_some_and(|text| text.contains(wiring::MARK)))
        {
            still_in_use |= scope != Scope::User;
            let command = scope.init().replace("init", "uninstall");
            plan.notes
                .push(format!("the hooks in {} stay; `{command}` takes them out", file.display()));
        }
    }
    let state = State::in_project(&root, &out.notices);
    let only_ours = state.list().iter().all(|name| name == SCHEMA_FILE);
    if !still_in_use {
        project_files(&root, project.is_some(), &mut plan)?;
        plan.notes.extend((!only_ours).then(|| {
            format!("{STATE_FOLDER}/ holds logs and run records, which git ignores; delete it when you like")
        }));
    }
    if !options.dry_run {
        for file in &unwired {
            out.notices.on_error(clients::note_uninstall(file, &out.notices));
        }
    }
    plan.carry_out(options.dry_run, out)?;
    if !options.dry_run {
        unwired.iter().try_for_each(|file| Original::forget(file, &out.notices))?;
        if only_ours && !still_in_use && !state.path("").is_symlink() && state.path("").exists() {
            fs_err::remove_dir_all(state.path(""))?;
        }
    }
    out.data(&json!({"project": root, "dry_run": options.dry_run, "changes": plan.changes, "notes": plan.notes}));
    if plan.changes.is_empty() {
        out.line("Nothing of ours to take out here.");
    }
    Ok(Exit::Success)
}

/// Returns the file if our hooks were in it.
fn unwire(
    file: PathBuf,
    scope: Scope,
    root: &Path,
    plan: &mut Plan,
    notices: &state::Notices,
) -> Result<Option<PathBuf>> {
    let Some(text) = setup::read(&file)?.filter(|text| text.contains(wiring::MARK)) else {
        return Ok(None);
    };
    settings::parse(&file, &text)?;
    let original = Original::of(&file, notices).and_then(|original| original.text);
    let was =
        original.as_ref().and_then(|text| settings::parse(&file, text).ok()).unwrap_or(Value::Null);
    let rest = settings::without(&text, &scope.settings()?, &was)?;
    let after = match settings::parse(&file, &rest)? {
        now if now == was => original,
        now if now == json!({}) && original.is_none() && !file.is_symlink() => None,
        _ => Some(rest),
    };
    if let Some(git) = git::Git::around(root).filter(|_| scope == Scope::Local && after.is_none()) {
        let exclude = git.common_dir().join("info/exclude");
        if let Some(rest) =
            setup::read(&exclude)?.as_deref().and_then(|text| text.strip_prefix(LOCAL_EXCLUDE))
        {
            plan.set(exclude, Some(rest.into()), "our line")?;
        }
    }
    plan.set(file.clone(), after, "the hooks")?;
    Ok(Some(file))
}

fn project_files(root: &Path, has_config: bool, plan: &mut Plan) -> Result<()> {
    for name in
        templates::installed().map(|(name, _)| name).chain(has_config.then(|| CONFIG_FILE.into()))
    {
        let name = name.as_str();
        match setup::read(&root.join(name))? {
            Some(text) if stamp::is_unedited(name, &text) => {
                plan.set(root.join(name), None, "not edited")?
            }
            Some(_) if has_config => plan.notes.push(format!("{name} is yours, and is kept")),
            _ => {}
        }
    }
    section::PAGES.iter().try_for_each(|name| instructions(root, name, plan))
}

fn instructions(root: &Path, name: &str, plan: &mut Plan) -> Result<()> {
    let page = root.join(name);
    let Some(text) = setup::read(&page)?.filter(|text| !text.is_empty()) else {
        return Ok(());
    };
    let committed_empty = || {
        git::Git::at(root)
            .text(["cat-file", "-s", &format!("HEAD:./{name}")])
            .is_ok_and(|size| size == "0")
    };
    match section::without(&text) {
        Ok(rest) if rest.is_empty() && !page.is_symlink() && !committed_empty() => {
            plan.set(page, None, "our section alone")?
        }
        Ok(rest) => plan.set(page, Some(rest), "our section")?,
        Err(section::Edited) => {
            plan.notes.push(format!("you edited our section of {name}, so it is kept"))
        }
    }
    Ok(())
}
