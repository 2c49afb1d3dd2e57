//! Wiring the hooks, and giving a project its config, its agents and its instructions.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clients::claude::files::{self, Scope};
use clients::claude::{self, editing, mistakes};
use config::{CONFIG_FILE, Config, Trust, Usage};
use project::{Project, trust};
use serde_json::Value;
use state::{Notices, State};

use crate::embedded::{Embedded, SCHEMA_FILE};
use crate::exclude::Exclude;
use crate::note::Note;
use crate::original::Original;
use crate::plan::{self, Action, Edit, Plan};
use crate::request::Request;
use crate::review::Proposal;
use crate::style::Style;
use crate::{instructions, section, sharing, stamp, wiring};

pub struct Init {
    pub plan: Plan,
    /// `None` if the user's settings are wired from a folder that is no project.
    pub config: Option<Config>,
    /// The settings files that our hooks are new to, as they are now.
    originals: Vec<(PathBuf, Original)>,
    /// The local settings file that this project relies on.
    local_settings: Option<PathBuf>,
    embedded: Embedded,
    scope: Scope,
}

impl Init {
    /// Changes nothing.
    pub fn plan(embedded: &Embedded, request: &Request, notices: &Notices) -> Result<Self> {
        let root = &request.root;
        let scope = request.scope;
        let mut init = Self {
            plan: Plan::new(root, scope),
            config: None,
            originals: Vec::new(),
            local_settings: None,
            embedded: *embedded,
            scope,
        };
        init.wire_hooks(root)?;
        if request.is_project {
            init.config = Some(add_project_files(embedded, request, &mut init.plan)?);
            if let Some(outer) = Project::find(root, notices)
                && outer.root != *root
            {
                init.plan.notes.push(Note::InsideProject(outer.root));
            }
        }
        init.keep_out_of_git()?;
        Ok(init)
    }

    /// False if there is nothing new for it, or it must not be touched.
    pub fn writes_config(&self) -> bool {
        self.plan.changes.iter().any(|edit| edit.path.ends_with(CONFIG_FILE))
    }

    pub fn carry_out(&self, notices: &Notices, on_applied: impl Fn(&Edit)) -> Result<()> {
        let root = &self.plan.root;
        for (file, original) in &self.originals {
            notices.on_error(original.save(file, notices));
        }
        if let Some(file) = &self.local_settings {
            notices.on_error(sharing::join(file, root, notices));
        }
        if self.config.is_some() {
            let state = State::in_project(root, notices);
            notices.on_error(state.write(SCHEMA_FILE, self.embedded.config_schema));
        }
        self.plan.apply(on_applied)?;
        // The user's settings can be wired from anywhere, which says nothing of that place.
        if self.scope != Scope::User {
            notices.on_error(trust::grant(root, notices));
        } else if self.config.is_some() && trust::of_hooks(root) == Trust::Stranger {
            notices.add(trust::NOTICE);
        }
        Ok(())
    }

    fn wire_hooks(&mut self, root: &Path) -> Result<()> {
        let file = wiring::file(self.scope, root)?;
        let of_repository = files::repository_settings(root);
        if self.scope == Scope::Local {
            let shared = wiring::load(&wiring::file(Scope::Project, root)?);
            return self.wire_locally(of_repository.unwrap_or(file), &shared, "the hooks");
        }
        let wanted = wiring::wanted(&self.embedded, self.scope)?;
        let wired = self.wire(&file, &wanted, &Value::Null, "the hooks")?;
        if self.scope == Scope::Project
            && let Some(local) = of_repository
            && let Err(error) = self.wire_locally(local, &wired, "the hooks, for subfolders too")
        {
            self.plan.notes.push(Note::SubfoldersUnguarded(format!("{error:#}")));
        }
        Ok(())
    }

    /// The client runs equal commands once, so beside `shared` settings with our hooks the local
    /// ones get the same commands, unless those would find no binary.
    fn wire_locally(&mut self, file: PathBuf, shared: &Value, what: &'static str) -> Result<()> {
        ensure!(
            !plan::is_tracked(&file),
            Usage(format!(
                "git tracks {}. Untrack it with `git rm --cached`, or use `tenter init --user`",
                file.display()
            ))
        );
        let is_twin = !claude::wiring::ours(shared).is_empty() && wiring::is_on_path();
        let like = if is_twin { Scope::Project } else { Scope::Local };
        let wanted = wiring::wanted(&self.embedded, like)?;
        self.wire(&file, &wanted, shared, what)?;
        // Below the top, the client reads the project's own local settings as well.
        let own = wiring::file(Scope::Local, &self.plan.root)?;
        if own != file && wiring::is_wired(&own) {
            self.wire(&own, &wanted, shared, "the hooks")?;
        }
        self.local_settings = Some(file);
        Ok(())
    }

    /// Returns the settings as they will be.
    fn wire(
        &mut self,
        file: &Path,
        wanted: &Value,
        overridden: &Value,
        what: &'static str,
    ) -> Result<Value> {
        let before = plan::read(file)?;
        let text = before.as_deref().unwrap_or_default();
        let current = wiring::parse(file, text)?;
        if let Some(mistake) = mistakes::of(&current).iter().find(|mistake| mistake.stops_ours) {
            bail!(Usage(format!(
                "{}: {}. Claude Code would ignore our hooks too, so fix that first",
                file.display(),
                mistake.fix
            )));
        }
        let mut after = editing::with(text, wanted, overridden)?;
        let has_own_layout = text.trim().contains('\n');
        if !has_own_layout && claude::wiring::ours(&current).is_empty() {
            after = Style::of(file).lay_out(&after);
        }
        let wired = wiring::parse(file, &after)?;
        self.plan.set(file.to_owned(), Some(after), what)?;
        if claude::wiring::ours(&current).is_empty() {
            self.originals.push((file.to_owned(), Original { text: before }));
        }
        Ok(wired)
    }

    /// With `--local` that goes for all that is new. Without it, what was private is now to be
    /// committed.
    fn keep_out_of_git(&mut self) -> Result<()> {
        if self.scope == Scope::User {
            return Ok(());
        }
        let Some(mut exclude) = Exclude::around(&self.plan.root)? else {
            return Ok(());
        };
        if self.local_settings.is_some() {
            exclude.hide_local_settings();
        }
        self.mind_gitignore(&exclude);
        if self.scope == Scope::Project {
            exclude.show_all();
            return exclude.add_to(&mut self.plan, "keeps the local settings out of git");
        }
        let created = self.plan.changes.iter().filter(|edit| edit.action == Action::Created);
        exclude.hide(&Vec::from_iter(created.map(|edit| plan::real(&edit.path))));
        exclude.add_to(&mut self.plan, "keeps all of this out of git")
    }

    /// Of the private files that we cannot hide, those that we can do without are left out.
    fn mind_gitignore(&mut self, exclude: &Exclude) {
        let Plan { root, changes, notes, .. } = &mut self.plan;
        changes.retain(|edit| {
            let is_private =
                self.scope == Scope::Local || self.local_settings.as_ref() == Some(&edit.path);
            if !is_private
                || edit.action != Action::Created
                || !exclude.is_overruled_for(&edit.path)
            {
                return true;
            }
            let name = edit.path.strip_prefix(&root).unwrap_or(&edit.path).to_owned();
            let is_needed = edit.path.extension().is_none_or(|ending| ending != "md");
            notes.push(if is_needed {
                Note::ShownByGit(name)
            } else {
                Note::TemplateLeftOut(name)
            });
            is_needed
        });
    }
}

fn add_project_files(embedded: &Embedded, request: &Request, plan: &mut Plan) -> Result<Config> {
    let config = add_config(embedded, request.proposal.as_ref(), plan)?;
    for (name, content) in embedded.copied() {
        add_template(name, content, plan)?;
    }
    add_section(&instructions::text(embedded, &config), request.scope, plan)?;
    Ok(config)
}

/// Returns the config as it will be.
fn add_config(embedded: &Embedded, proposal: Option<&Proposal>, plan: &mut Plan) -> Result<Config> {
    let file = plan.root.join(CONFIG_FILE);
    if let Some(proposal) = proposal {
        // Questions and trials may take many minutes.
        ensure!(
            proposal.is_based_on(plan::read(&file)?.as_deref()),
            Usage(format!(
                "{CONFIG_FILE} has changed meanwhile, and is left as it is. Run this again"
            ))
        );
        plan.set(file.clone(), Some(proposal.config_text(embedded)?), "the checks")?;
    }
    let text = match plan.changes.iter().find(|edit| edit.path == file) {
        Some(edit) => edit.after.as_deref().map(stamp::plain),
        None => config::toml_file::source(&file)?,
    };
    Ok(Config::parse(&text.unwrap_or_default(), &file)?)
}

fn add_template(name: String, content: &str, plan: &mut Plan) -> Result<()> {
    let file = plan.root.join(&name);
    let style = Style::of(&file);
    let fresh = stamp::stamped(&name, &style.keep_wrapping(content));
    match plan::read(&file)? {
        Some(text) if stamp::plain(&text) == fresh => {}
        Some(text) if !stamp::is_unedited(&text) => {
            plan.notes.push(Note::FileNotRefreshed(name));
        }
        _ => plan.set(file, Some(fresh.replace('\n', style.newline)), "a template")?,
    }
    Ok(())
}

fn add_section(body: &str, scope: Scope, plan: &mut Plan) -> Result<()> {
    let name = section::page(&plan.root, scope);
    let page = plan.root.join(name);
    let style = Style::of(&page);
    let before = plan::read(&page)?.unwrap_or_default();
    match section::with(&before, &style.keep_wrapping(body)) {
        Ok(text) if before.is_empty() => {
            plan.set(page, Some(text.replace('\n', style.newline)), "a marked section")?;
        }
        Ok(text) => plan.set(page, Some(text), "a marked section")?,
        Err(section::Edited) => plan.notes.push(Note::SectionNotRefreshed(name)),
    }
    Ok(())
}
