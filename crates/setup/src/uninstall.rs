//! Taking out what `init` put in, and keeping what the user has edited.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::Client;
use clients::claude::editing;
use clients::claude::wiring::{MARK, WIRED};
use clients::layout::Scope;
use config::CONFIG_FILE;
use project::Project;
use serde_json::json;
use state::{Notices, State};

use crate::embedded::{Embedded, SCHEMA_FILE};
use crate::exclude::Exclude;
use crate::note::Note;
use crate::original::Original;
use crate::plan::{self, Edit, Plan};
use crate::wiring::WiringFile;
use crate::{locate, plugin, section, sharing, stamp, wiring};

pub struct Uninstall {
    pub plan: Plan,
    /// The settings files that lose our hooks.
    unwired: Vec<PathBuf>,
    /// The project's state folder, if nothing in it is worth keeping.
    unused_state: Option<PathBuf>,
    /// Whether the project loses its last hooks of its own, and with them our trust.
    ends_trust: bool,
    /// The files of the repository that this project no longer relies on.
    given_up: Vec<PathBuf>,
}

/// What becomes of a settings file without our hooks.
#[derive(PartialEq)]
enum Left {
    /// As it was before `init`, which may mean gone.
    AsBefore,
    WithLaterEdits,
}

impl Uninstall {
    /// Changes nothing. The project's scope takes the local one with it, and with no client `named`
    /// it is about all of them.
    pub fn plan(
        embedded: &Embedded,
        cwd: &Path,
        chosen: Scope,
        named: &[Client],
        notices: &Notices,
    ) -> Result<Self> {
        let project = Project::find(cwd, notices);
        let root = project.as_ref().map_or_else(|| locate::root_around(cwd), |found| &found.root);
        let mut plan = Plan::new(root, chosen);
        let mut exclude = Exclude::around(root)?;
        let mut unwired = Vec::new();
        let mut given_up = Vec::new();
        let mut staying = BTreeSet::new();
        for file in wiring::files(root) {
            let WiringFile { client, scope, ref path } = file;
            let is_named = named.is_empty() || named.contains(&client);
            let is_chosen = scope == chosen || (scope == Scope::Local && chosen == Scope::Project);
            if !is_named || !is_chosen {
                if let Ok(Some(_)) = read_if_wired(path) {
                    if scope != Scope::User {
                        staying.insert(client);
                    }
                    if is_named {
                        plan.notes.push(Note::HooksStay(client, scope, file.path));
                    }
                }
                continue;
            }
            // Beside the plugin, `init` writes a variable there and no hook.
            let was_written = Original::of(path, notices).is_some();
            let text = if was_written { plan::read(path)? } else { read_if_wired(path)? };
            let Some(text) = text else { continue };
            given_up.push(path.clone());
            if let Some(with) = sharing::other_than(root, path, notices) {
                plan.notes.push(Note::HooksShared { settings: file.path, with });
                continue;
            }
            let left = unwire(embedded, &file, &text, &mut plan, notices)?;
            let is_meant_for_git = client.layout().wiring(Scope::Local).is_none();
            if scope == Scope::Local
                && (left == Left::AsBefore || is_meant_for_git)
                && let Some(exclude) = &mut exclude
            {
                exclude.show_wiring_of(client);
            }
            unwired.push(file.path);
        }
        // A client that is named is no reason to take the project from one that the user has wired.
        let users = wiring::wired_files(root).into_iter().map(|file| file.client);
        staying.extend(users.filter(|client| !named.is_empty() && !named.contains(client)));
        let still_in_use = !staying.is_empty();
        remove_unused_files(embedded, project.is_some(), &staying, &mut plan)?;
        if plugin::runs_in(root) {
            plan.notes.push(Note::PluginStays);
        }
        let mut unused_state = None;
        if !still_in_use {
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
        Ok(Self { plan, unwired, unused_state, ends_trust, given_up })
    }

    pub fn carry_out(&self, notices: &Notices, on_applied: impl Fn(&Edit)) -> Result<()> {
        for file in &self.unwired {
            notices.on_error(clients::note_uninstall(file, notices));
        }
        self.plan.apply(on_applied)?;
        for file in &self.given_up {
            notices.on_error(sharing::leave(file, &self.plan.root, notices));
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
    let in_exec_form = format!("\"{WIRED}\"");
    Ok(plan::read(file)?.filter(|text| text.contains(MARK) || text.contains(&in_exec_form)))
}

fn unwire(
    embedded: &Embedded,
    WiringFile { client, path: file, .. }: &WiringFile,
    text: &str,
    plan: &mut Plan,
    notices: &Notices,
) -> Result<Left> {
    // The editor takes more than the client does, so a mistake is looked for first.
    wiring::parse(file, text)?;
    let original = Original::of(file, notices).and_then(|original| original.text);
    let was = original.as_ref().and_then(|text| wiring::parse(file, text).ok()).unwrap_or_default();
    let rest = editing::without(text, &serde_json::from_str((embedded.wiring)(*client))?, &was)?;
    let now = wiring::parse(file, &rest)?;
    let is_ours_alone = now == json!({}) && original.is_none() && !file.is_symlink();
    if now == was || is_ours_alone {
        plan.set(file.to_owned(), original, "the hooks")?;
        return Ok(Left::AsBefore);
    }
    plan.set(file.to_owned(), Some(rest), "the hooks")?;
    Ok(Left::WithLaterEdits)
}

/// The project's files that none of the `staying` clients needs.
fn remove_unused_files(
    embedded: &Embedded,
    has_config: bool,
    staying: &BTreeSet<Client>,
    plan: &mut Plan,
) -> Result<()> {
    let mut names = Vec::new();
    if !staying.iter().any(|client| client.layout().has_roles) {
        names.extend(embedded.copied().map(|(name, _)| name));
    }
    if has_config && staying.is_empty() {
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
    // Clients may share a page, by its name or through a symlink. The page itself is the one that
    // can go, so it comes before a link to it.
    let root = plan.root.clone();
    let real = |name: &str| plan::real(&root.join(name));
    let mut settled: BTreeSet<_> =
        staying.iter().copied().flat_map(section::pages).map(real).collect();
    let mut pages: Vec<_> = Client::ALL.into_iter().flat_map(section::pages).collect();
    pages.sort_by_key(|name| root.join(name).is_symlink());
    pages.retain(|name| settled.insert(real(name)));
    pages.into_iter().try_for_each(|name| remove_section(name, plan))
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
