//! Wiring the hooks, and giving a project its config, its agents and its instructions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clients::Client;
use clients::claude::{self, editing};
use clients::layout::{Base, Scope};
use config::{CONFIG_FILE, Config, Trust, Usage};
use project::{Project, trust};
use serde_json::{Value, json};
use state::{Notices, State};

use crate::embedded::{Embedded, SCHEMA_FILE};
use crate::exclude::Exclude;
use crate::note::Note;
use crate::original::Original;
use crate::plan::{self, Action, Edit, Plan};
use crate::request::Request;
use crate::review::Proposal;
use crate::style::Style;
use crate::{advice, instructions, plugin, section, sharing, stamp, wiring};

pub struct Init {
    pub plan: Plan,
    /// `None` if the user's settings are wired from a folder that is no project.
    pub config: Option<Config>,
    /// What the person must still do before a client runs the hooks.
    pub trust_steps: Vec<&'static str>,
    /// The settings files that our hooks are new to, as they are now.
    originals: Vec<(PathBuf, Original)>,
    /// The files that hold hooks for this person alone.
    private: Vec<(Client, PathBuf)>,
    /// The files that other projects of the repository may rely on as well.
    relied_on: Vec<PathBuf>,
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
            trust_steps: Vec::new(),
            private: Vec::new(),
            relied_on: Vec::new(),
            embedded: *embedded,
            scope,
        };
        for &client in &request.clients {
            init.wire_hooks(client, root)?;
        }
        if request.clients.contains(&Client::Claude) && plugin::runs_in(root) {
            init.plan.notes.push(Note::PluginRunsHooks);
        }
        if request.is_project {
            init.config = Some(add_project_files(embedded, request, &mut init.plan)?);
            if let Some(outer) = Project::find(root, notices)
                && outer.root != *root
            {
                init.plan.notes.push(Note::InsideProject(outer.root));
            }
        }
        init.keep_out_of_git(&request.clients)?;
        init.plan.notes.extend(request.found.iter().map(|&found| Note::ClientFound(found, scope)));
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
        for file in &self.relied_on {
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

    fn wire_hooks(&mut self, client: Client, root: &Path) -> Result<()> {
        if self.scope == Scope::Local {
            let shared = wiring::load(&wiring::file(client, Scope::Project, root)?);
            return self.wire_privately(client, &shared);
        }
        let wired = self.wire_in(client, self.scope)?;
        if self.scope == Scope::Project
            && let Some(local) = client.layout().repository_file(root)
            && let Err(error) =
                self.wire_locally(client, local, &wired, "the hooks, for subfolders too")
        {
            self.plan.notes.push(Note::SubfoldersUnguarded(format!("{error:#}")));
        }
        Ok(())
    }

    /// The client's file of this scope gets the commands of this scope.
    fn wire_in(&mut self, client: Client, scope: Scope) -> Result<Value> {
        let file = wiring::file(client, scope, &self.plan.root)?;
        let wanted = wiring::wanted(&self.embedded, client, scope)?;
        let wired = self.wire(client, &file, &wanted, &Value::Null, "the hooks")?;
        self.note_trust_step(client, scope, &file, &wired);
        if client.layout().wiring(scope).is_some_and(|file| file.base == Base::Top) {
            self.relied_on.push(file);
        }
        Ok(wired)
    }

    /// `shared` is the content of the project's file.
    fn wire_privately(&mut self, client: Client, shared: &Value) -> Result<()> {
        let layout = client.layout();
        let root = &self.plan.root;
        let project_file = wiring::file(client, Scope::Project, root)?;
        let is_shared = !claude::wiring::ours(shared).is_empty();
        let Some(own) = layout.wiring_file(Scope::Local, root) else {
            // This file may be committed some day, so it gets the commands that suit everyone.
            ensure!(
                is_shared || !plan::is_tracked(&project_file),
                Usage(format!(
                    "git tracks {}, and {} has no file of hooks for you alone. Leave out `--local`, \
                     or use `--user`",
                    project_file.display(),
                    client.name()
                ))
            );
            if !is_shared {
                self.private.push((client, project_file));
            }
            return self.wire_in(client, Scope::Project).map(drop);
        };
        // Where the project's file holds in subfolders too, a local one would start each hook twice.
        let holds_everywhere =
            layout.wiring(Scope::Project).is_some_and(|file| file.base == Base::Top);
        if is_shared && holds_everywhere && !wiring::is_wired(&own) {
            self.note_trust_step(client, Scope::Project, &project_file, shared);
            return Ok(());
        }
        self.wire_locally(client, layout.repository_file(root).unwrap_or(own), shared, "the hooks")
    }

    /// The client runs equal commands once, so beside `shared` settings with our hooks the local
    /// ones get the same commands, unless those would find no binary.
    fn wire_locally(
        &mut self,
        client: Client,
        file: PathBuf,
        shared: &Value,
        what: &'static str,
    ) -> Result<()> {
        ensure!(
            !plan::is_tracked(&file),
            Usage(format!(
                "git tracks {}. Untrack it with `git rm --cached`, or use `{}`",
                file.display(),
                advice::command_line("init", client, Scope::User)
            ))
        );
        let is_twin = !claude::wiring::ours(shared).is_empty() && wiring::is_on_path();
        let like = if is_twin { Scope::Project } else { Scope::Local };
        let wanted = wiring::wanted(&self.embedded, client, like)?;
        let wired = self.wire(client, &file, &wanted, shared, what)?;
        self.note_trust_step(client, Scope::Local, &file, &wired);
        // Below the top, the client reads the project's own local settings as well.
        let own = wiring::file(client, Scope::Local, &self.plan.root)?;
        if own != file && wiring::is_wired(&own) {
            self.wire(client, &own, &wanted, shared, "the hooks")?;
        }
        self.relied_on.push(file.clone());
        self.private.push((client, file));
        Ok(())
    }

    /// Returns the settings as they will be.
    fn wire(
        &mut self,
        client: Client,
        file: &Path,
        wanted: &Value,
        overridden: &Value,
        what: &'static str,
    ) -> Result<Value> {
        let variables = json!({"env": wanted["env"]});
        let (wanted, what) = if self.leaves_hooks_to_plugin(client, file) {
            (&variables, "a variable that the plugin cannot set")
        } else {
            (wanted, what)
        };
        let before = plan::read(file)?;
        let text = before.as_deref().unwrap_or_default();
        let current = wiring::parse(file, text)?;
        let mistakes = client.layout().mistakes_in(text, &current);
        if let Some(mistake) = mistakes.iter().find(|mistake| mistake.stops_ours) {
            bail!(Usage(format!(
                "{}: {}. {} would ignore our hooks too, so fix that first",
                file.display(),
                mistake.fix,
                client.name()
            )));
        }
        let mut after = editing::with(text, wanted, overridden)?;
        let has_own_layout = text.trim().contains('\n');
        if !has_own_layout && claude::wiring::ours(&current).is_empty() {
            after = Style::of(file).lay_out(&after);
        }
        let wired = wiring::parse(file, &after)?;
        self.plan.set(file.to_owned(), Some(after), what)?;
        if claude::wiring::ours(&current).is_empty() && wired != current {
            self.originals.push((file.to_owned(), Original { text: before }));
        }
        Ok(wired)
    }

    /// The committed settings keep their hooks, for teammates who have no plugin.
    fn leaves_hooks_to_plugin(&self, client: Client, file: &Path) -> bool {
        let committed = client.layout().wiring_file(Scope::Project, &self.plan.root);
        let is_committed = self.scope == Scope::Project && committed.as_deref() == Some(file);
        client == Client::Claude && !is_committed && plugin::runs_in(&self.plan.root)
    }

    fn note_trust_step(&mut self, client: Client, scope: Scope, file: &Path, wired: &Value) {
        let layout = client.layout();
        let changes = self.plan.changes.iter().any(|edit| edit.path == file);
        if changes || !layout.approves(scope, file, wired, &self.plan.root) {
            self.trust_steps.extend((layout.trust_step)(scope));
        }
    }

    /// With `--local` that goes for all that is new. Without it, what was private is now to be
    /// committed.
    fn keep_out_of_git(&mut self, clients: &BTreeSet<Client>) -> Result<()> {
        if self.scope == Scope::User {
            return Ok(());
        }
        let Some(mut exclude) = Exclude::around(&self.plan.root)? else {
            return Ok(());
        };
        for (client, _) in &self.private {
            exclude.hide_wiring_of(*client);
        }
        self.mind_gitignore(&exclude);
        if self.scope == Scope::Project {
            exclude.show_all();
            let has_one_file = |client: &&Client| client.layout().wiring(Scope::Local).is_none();
            clients.iter().filter(has_one_file).for_each(|client| exclude.show_wiring_of(*client));
            let what = if self.private.is_empty() {
                "our lines"
            } else {
                "keeps the local settings out of git"
            };
            return exclude.add_to(&mut self.plan, what);
        }
        // Clients' files that are hidden already may serve other projects too.
        let created = self.plan.changes.iter().filter(|edit| edit.action == Action::Created);
        let created =
            created.filter(|edit| self.private.iter().all(|(_, file)| *file != edit.path));
        exclude.hide(&Vec::from_iter(created.map(|edit| plan::real(&edit.path))));
        exclude.add_to(&mut self.plan, "keeps all of this out of git")
    }

    /// Of the private files that we cannot hide, those that we can do without are left out.
    fn mind_gitignore(&mut self, exclude: &Exclude) {
        let Plan { root, changes, notes, .. } = &mut self.plan;
        changes.retain(|edit| {
            let is_private = self.scope == Scope::Local
                || self.private.iter().any(|(_, file)| *file == edit.path);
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
    if request.clients.iter().any(|client| client.layout().has_roles) {
        for (name, content) in embedded.copied() {
            add_template(name, content, plan)?;
        }
    }
    add_sections(embedded, &config, request, plan)?;
    Ok(config)
}

/// Clients may share a page, by its name or through a symlink.
fn add_sections(
    embedded: &Embedded,
    config: &Config,
    request: &Request,
    plan: &mut Plan,
) -> Result<()> {
    let Request { root, scope, clients, .. } = request;
    let real_page = |client: Client| plan::real(&root.join(section::page(client, root, *scope)));
    let wired = wiring::wired_files(root).into_iter().map(|file| file.client);
    let with_roles =
        wired.chain(clients.iter().copied()).filter(|client| client.layout().has_roles);
    let pages_with_roles: BTreeSet<_> = with_roles.map(real_page).collect();
    let mut written = BTreeSet::new();
    for &client in clients {
        let page = real_page(client);
        let mut body = instructions::text(embedded, config);
        if !pages_with_roles.contains(&page) {
            body = instructions::without_roles(embedded, &body);
        }
        if written.insert(page) {
            add_section(section::page(client, root, *scope), &body, plan)?;
        }
        let overriding = client.layout().pages.overriding;
        if let Some(other) = overriding.filter(|other| root.join(other).exists())
            && !section::is_on(&root.join(other))
        {
            plan.notes.push(Note::SectionOverridden(client, other));
        }
    }
    Ok(())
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

fn add_section(name: &'static str, body: &str, plan: &mut Plan) -> Result<()> {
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
