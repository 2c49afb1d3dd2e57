//! Taking out what `init` put in, and keeping what the user has edited.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::editing;
use clients::claude::files::{self, INSTRUCTION_PAGES, Scope};
use clients::claude::wiring::MARK;
use config::CONFIG_FILE;
use project::Project;
use serde_json::json;
use state::{Notices, State};

use crate::embedded::{Embedded, SCHEMA_FILE};
use crate::exclude::Exclude;
use crate::note::Note;
use crate::original::Original;
use crate::plan::{self, Edit, Plan};
use crate::{locate, section, sharing, stamp, wiring};

pub struct Uninstall {
    pub plan: Plan,
    /// The settings files that lose our hooks.
    unwired: Vec<PathBuf>,
    /// The project's state folder, if nothing in it is worth keeping.
    unused_state: Option<PathBuf>,
    /// Whether the project loses its last hooks of its own, and with them our trust.
    ends_trust: bool,
    chosen: Scope,
}

/// What becomes of a settings file without our hooks.
#[derive(PartialEq)]
enum Left {
    /// As it was before `init`, which may mean gone.
    AsBefore,
    WithLaterEdits,
}

impl Uninstall {
    /// Changes nothing. The project's scope takes the local one with it.
    pub fn plan(embedded: &Embedded, cwd: &Path, chosen: Scope, notices: &Notices) -> Result<Self> {
        let project = Project::find(cwd, notices);
        let root = project.as_ref().map_or_else(|| locate::root_around(cwd), |found| &found.root);
        let mut plan = Plan::new(root, chosen);
        let mut exclude = Exclude::around(root)?;
        let mut unwired = Vec::new();
        let mut still_in_use = false;
        for (scope, file) in files::loaded_in(root) {
            let is_chosen = scope == chosen || (scope == Scope::Local && chosen == Scope::Project);
            if !is_chosen {
                if let Ok(Some(_)) = read_if_wired(&file) {
                    still_in_use |= scope != Scope::User;
                    plan.notes.push(Note::HooksStay(scope, file));
                }
                continue;
            }
            let Some(text) = read_if_wired(&file)? else { continue };
            if let Some(with) = sharing::other_than(root, &file, notices) {
                plan.notes.push(Note::HooksShared { settings: file, with });
                continue;
            }
            let left = unwire(embedded, scope, &file, &text, &mut plan, notices)?;
            if scope == Scope::Local
                && left == Left::AsBefore
                && let Some(exclude) = &mut exclude
            {
                exclude.show_local_settings();
            }
            unwired.push(file);
        }
        let mut unused_state = None;
        if !still_in_use {
            remove_project_files(embedded, project.is_some(), &mut plan)?;
            let state = State::in_project(root, notices);
            if state.list().iter().all(|name| name == SCHEMA_FILE) {
                unused_state = Some(state.path(""));
            } else {
                plan.notes.push(Note::RecordsStay);
            }
        }
        if let Some(mut exclude) = exclude {
            if !still_in_use {
                exclude.show_all();
            }
            exclude.add_to(&mut plan, "our lines")?;
        }
        let is_shared = plan.notes.iter().any(|note| matches!(note, Note::HooksShared { .. }));
        let ends_trust = !still_in_use && !is_shared && chosen != Scope::User;
        Ok(Self { plan, unwired, unused_state, ends_trust, chosen })
    }

    pub fn carry_out(&self, notices: &Notices, on_applied: impl Fn(&Edit)) -> Result<()> {
        for file in &self.unwired {
            notices.on_error(clients::note_uninstall(file, notices));
        }
        self.plan.apply(on_applied)?;
        if self.chosen != Scope::User
            && let Some(file) = files::repository_settings(&self.plan.root)
        {
            notices.on_error(sharing::leave(&file, &self.plan.root, notices));
        }
        notices.on_error(State::of_user(notices).and_then(|user| done::forget_builds(&user)));
        if self.ends_trust {
            notices.on_error(project::trust::revoke(&self.plan.root, notices));
        }
        for file in &self.unwired {
            Original::forget(file, notices)?;
        }
        if let Some(folder) = &self.unused_state
            && folder.exists()
            && !folder.is_symlink()
        {
            fs_err::remove_dir_all(folder)?;
        }
        Ok(())
    }
}

fn read_if_wired(file: &Path) -> Result<Option<String>> {
    Ok(plan::read(file)?.filter(|text| text.contains(MARK)))
}

fn unwire(
    embedded: &Embedded,
    scope: Scope,
    file: &Path,
    text: &str,
    plan: &mut Plan,
    notices: &Notices,
) -> Result<Left> {
    // The editor takes more than the client does, so a mistake is looked for first.
    wiring::parse(file, text)?;
    let original = Original::of(file, notices).and_then(|original| original.text);
    let was = original.as_ref().and_then(|text| wiring::parse(file, text).ok()).unwrap_or_default();
    let rest = editing::without(text, &wiring::wanted(embedded, scope)?, &was)?;
    let now = wiring::parse(file, &rest)?;
    let is_ours_alone = now == json!({}) && original.is_none() && !file.is_symlink();
    if now == was || is_ours_alone {
        plan.set(file.to_owned(), original, "the hooks")?;
        return Ok(Left::AsBefore);
    }
    plan.set(file.to_owned(), Some(rest), "the hooks")?;
    Ok(Left::WithLaterEdits)
}

fn remove_project_files(embedded: &Embedded, has_config: bool, plan: &mut Plan) -> Result<()> {
    let mut names: Vec<_> = embedded.copied().map(|(name, _)| name).collect();
    if has_config {
        names.push(CONFIG_FILE.into());
    }
    for name in names {
        let file = plan.root.join(&name);
        match plan::read(&file)? {
            Some(text) if stamp::is_unedited(&text) => plan.set(file, None, "not edited")?,
            Some(_) if has_config => plan.notes.push(Note::FileNotRemoved(name)),
            _ => {}
        }
    }
    INSTRUCTION_PAGES.into_iter().try_for_each(|name| remove_section(name, plan))
}

fn remove_section(name: &'static str, plan: &mut Plan) -> Result<()> {
    let page = plan.root.join(name);
    let Some(text) = plan::read(&page)?.filter(|text| !text.is_empty()) else {
        return Ok(());
    };
    let Ok(rest) = section::without(&text) else {
        plan.notes.push(Note::SectionNotRemoved(name));
        return Ok(());
    };
    if rest.is_empty() && !page.is_symlink() && !is_committed_empty(&plan.root, name) {
        plan.set(page, None, "our section alone")
    } else {
        plan.set(page, Some(rest), "our section")
    }
}

fn is_committed_empty(root: &Path, name: &str) -> bool {
    let size = git::Git::at(root).text(["cat-file", "-s", &format!("HEAD:./{name}")]);
    size.is_ok_and(|size| size == "0")
}
