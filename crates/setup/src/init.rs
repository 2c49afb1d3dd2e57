//! Wiring the hooks, and giving a project its config, its agents and its instructions.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clients::claude::files::Scope;
use clients::claude::{self, editing, mistakes};
use config::{CONFIG_FILE, Config, Trust, Usage};
use project::{Project, trust};
use state::{Notices, State};

use crate::embedded::{Embedded, SCHEMA_FILE};
use crate::note::Note;
use crate::original::Original;
use crate::plan::{self, Edit, Plan};
use crate::{exclude, locate, section, stamp, starter, wiring};

pub struct Init {
    pub plan: Plan,
    /// `None` if the user's settings are wired from a folder that is no project.
    pub config: Option<Config>,
    /// The settings file as it is now, if our hooks are new to it.
    original: Option<(PathBuf, Original)>,
    config_schema: &'static str,
    scope: Scope,
}

impl Init {
    /// Changes nothing.
    pub fn plan(embedded: &Embedded, cwd: &Path, scope: Scope, notices: &Notices) -> Result<Self> {
        let root = locate::root_around(cwd);
        let is_project = is_project(root, scope)?;
        let mut plan = Plan::new(root);
        let file = wiring::file(scope, root)?;
        let original = wire(embedded, scope, &file, &mut plan)?;
        let mut config = None;
        if is_project {
            config = Some(add_project_files(embedded, &mut plan)?);
            if let Some(outer) = Project::find(root, notices)
                && outer.root != root
            {
                plan.notes.push(Note::InsideProject(outer.root));
            }
        }
        if scope == Scope::Local {
            exclude::add(&file, &mut plan)?;
        }
        let original = original.map(|original| (file, original));
        Ok(Self { plan, config, original, config_schema: embedded.config_schema, scope })
    }

    pub fn carry_out(&self, notices: &Notices, on_applied: impl Fn(&Edit)) -> Result<()> {
        if let Some((file, original)) = &self.original {
            notices.on_error(original.save(file, notices));
        }
        if self.config.is_some() {
            let state = State::in_project(&self.plan.root, notices);
            let schema = self.config_schema.as_bytes();
            if state.read(SCHEMA_FILE).ok().flatten().as_deref() != Some(schema) {
                notices.on_error(state.write(SCHEMA_FILE, schema));
            }
        }
        self.plan.apply(on_applied)?;
        // The user's settings can be wired from anywhere, which says nothing of that place.
        if self.scope != Scope::User {
            notices.on_error(trust::grant(&self.plan.root, notices));
        } else if self.config.is_some() && trust::of_hooks(&self.plan.root) == Trust::Stranger {
            notices.add(trust::NOTICE);
        }
        Ok(())
    }
}

/// Whether `root` gets a project's files. The user's settings can be wired from anywhere.
fn is_project(root: &Path, scope: Scope) -> Result<bool> {
    let is_home = locate::is_home(root);
    if scope == Scope::User {
        return Ok(!is_home && (locate::looks_like_project(root) || root.join(".git").exists()));
    }
    if is_home {
        bail!(Usage(
            "the home folder is no project; run this in one, or use `tenter init --user`".into()
        ));
    }
    Ok(true)
}

/// Returns the file as it is now, if our hooks are new to it.
fn wire(
    embedded: &Embedded,
    scope: Scope,
    file: &Path,
    plan: &mut Plan,
) -> Result<Option<Original>> {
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
    let after = editing::with(text, &wiring::wanted(embedded, scope)?)?;
    plan.set(file.to_owned(), Some(after), "the hooks")?;
    let is_first_time = claude::wiring::ours(&current).is_empty();
    Ok(is_first_time.then_some(Original { text: before }))
}

fn add_project_files(embedded: &Embedded, plan: &mut Plan) -> Result<Config> {
    let config = add_config(embedded, plan)?;
    for (name, content) in embedded.copied() {
        add_template(name, content, plan)?;
    }
    add_section(&starter::instructions(embedded, &config), plan)?;
    Ok(config)
}

/// A config that is there is never rewritten.
fn add_config(embedded: &Embedded, plan: &mut Plan) -> Result<Config> {
    let file = plan.root.join(CONFIG_FILE);
    if let Some(written) = config::toml_file::source(&file)? {
        return Ok(Config::parse(&written, &file)?);
    }
    let text = starter::config_text(embedded, &crate::detect::detect(&plan.root));
    let config = Config::parse(&text, &file)?;
    plan.set(file, Some(text), "the checks")?;
    Ok(config)
}

fn add_template(name: String, content: &str, plan: &mut Plan) -> Result<()> {
    let file = plan.root.join(&name);
    let fresh = stamp::stamped(&name, content);
    match plan::read(&file)? {
        Some(text) if stamp::plain(&text) == fresh => {}
        Some(text) if !stamp::is_unedited(&name, &text) => {
            plan.notes.push(Note::FileNotRefreshed(name));
        }
        _ => plan.set(file, Some(fresh), "a template")?,
    }
    Ok(())
}

fn add_section(body: &str, plan: &mut Plan) -> Result<()> {
    let name = section::page(&plan.root);
    let page = plan.root.join(name);
    match section::with(&plan::read(&page)?.unwrap_or_default(), body) {
        Ok(text) => plan.set(page, Some(text), "a marked section")?,
        Err(section::Edited) => plan.notes.push(Note::SectionNotRefreshed(name)),
    }
    Ok(())
}
