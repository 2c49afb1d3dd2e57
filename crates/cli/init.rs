use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::wiring;
use config::{CONFIG_FILE, Config, Globs};
use project::Project;
use serde::Serialize;
use serde_json::json;
use state::State;

use crate::setup::{self, Options, Original, Plan, detect, section, settings, stamp};
use crate::wiring::Scope;
use crate::{Exit, Output, Usage, check, templates};

pub const SCHEMA_FILE: &str = "tenter.schema.json";
pub const LOCAL_EXCLUDE: &str = "**/.claude/settings.local.json\n";
const NO_CHECKS: &str = "# No checks were found. Add one:\n# [[check]]\n# name = \"test\"\n# kind = \"test\"\n# run = \"make test\"\n";

/// Find this project's checks and wire the hooks into Claude Code
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter init              for everyone who clones the project
  tenter init --user       for you, in every project and subfolder
  tenter init --dry-run    see the diff first

Run it again after an upgrade: it refreshes what you have not edited.")]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { options }: Args, out: &Output) -> Result<Exit> {
    let (scope, root) = (options.scope(), project_root()?);
    let at_home =
        state::home().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == root);
    if at_home && scope != Scope::User {
        return Err(Usage(
            "the home folder is no project; run this in one, or use `tenter init --user`".into(),
        )
        .into());
    }
    let (mut plan, file) = (Plan::new(&root), scope.file(&root)?);
    let before = setup::read(&file)?;
    let text = before.as_deref().unwrap_or_default();
    plan.set(file.clone(), Some(settings::with(&file, text, &scope.settings()?)?), "the hooks")?;
    let first_time = wiring::ours(&settings::parse(&file, text)?).is_empty();

    let is_project =
        scope != Scope::User || (!at_home && (is_marked(&root) || root.join(".git").exists()));
    let config = is_project.then(|| project_files(&root, &mut plan)).transpose()?;
    let outer = Project::find(&root, &out.notices).filter(|outer| is_project && outer.root != root);
    plan.notes.extend(outer.map(|outer| {
        format!(
            "this makes a project of its own inside {}; to refresh that one, run this there",
            outer.root.display()
        )
    }));
    if scope == Scope::Local {
        keep_out_of_git(&root, &file, &mut plan)?;
    }
    if !options.dry_run {
        if first_time {
            out.notices.on_error(Original { text: before }.save(&file, &out.notices));
        }
        let (state, schema) =
            (State::in_project(&root, &out.notices), templates::CONFIG_SCHEMA.as_bytes());
        if is_project && state.read(SCHEMA_FILE).ok().flatten().as_deref() != Some(schema) {
            out.notices.on_error(state.write(SCHEMA_FILE, schema));
        }
    }
    if root != crate::cwd()? {
        out.line(format!("The project is {}.", root.display()));
    }
    plan.carry_out(options.dry_run, out)?;

    let checks = config.map(|config| config.checks).unwrap_or_default();
    out.data(&json!({"project": root, "dry_run": options.dry_run, "changes": plan.changes, "notes": plan.notes, "checks": checks}));
    if plan.changes.is_empty() {
        out.line("Already set up; nothing changed.");
    }
    match &checks[..] {
        [] if is_project => {
            out.line(format!("\nNo checks were found, so no work is verified. Add one to {CONFIG_FILE}."))
        }
        [] => {
            out.line("\nThe guards now work in every folder. Run `tenter init --user` in a project to add its checks.")
        }
        checks => {
            out.line("\nWork is done when these pass:");
            out.table(&checks.iter().map(|check| [format!("  {}", check.name), check.run.clone()]).collect::<Vec<_>>());
        }
    }
    if options.dry_run || plan.changes.is_empty() {
        return Ok(Exit::Success);
    }
    if !checks.is_empty() {
        match out.confirm("\nRun them now, so that no agent is blamed for what fails already?") {
            // Red checks are no fault of the set-up.
            true => drop(check::run(check::Args::default(), out)?),
            false => out.line(
                "\nRun `tenter check` once, so that no agent is blamed for what fails already.",
            ),
        }
    }
    out.line("Next: `tenter doctor` proves that the hooks work.");
    Ok(Exit::Success)
}

pub fn project_root() -> Result<PathBuf> {
    Ok(root_around(&crate::cwd()?).to_owned())
}

/// The nearest folder that looks like a project, else the top of the repository, else `cwd`.
pub fn root_around(cwd: &Path) -> &Path {
    let top = git::root_around(cwd).unwrap_or(cwd);
    cwd.ancestors()
        .take_while(|folder| folder.starts_with(top))
        .find(|folder| is_marked(folder))
        .unwrap_or(top)
}

fn is_marked(folder: &Path) -> bool {
    folder.join(CONFIG_FILE).exists() || detect::is_project(folder)
}

/// The config, the templates and our section of the instructions.
fn project_files(root: &Path, plan: &mut Plan) -> Result<Config> {
    let file = root.join(CONFIG_FILE);
    let written = config::toml_file::source(&file)?;
    let source = written.clone().map_or_else(|| default_config(root), Ok)?;
    let config = Config::parse(&source, &file)?;
    if written.is_none() {
        plan.set(file, Some(source), "the checks")?;
    }
    for (name, content) in templates::installed() {
        let name = name.as_str();
        let (file, fresh) = (root.join(name), stamp::stamped(name, content));
        match setup::read(&file)? {
            Some(text) if stamp::plain(&text) == fresh => {}
            Some(text) if !stamp::is_unedited(name, &text) => {
                plan.notes.push(format!("{name} is yours, and is kept as it is"))
            }
            _ => plan.set(file, Some(fresh), "a template")?,
        }
    }
    let name = section::page(root);
    let page = root.join(name);
    match section::with(&setup::read(&page)?.unwrap_or_default(), &instructions(&config)) {
        Ok(text) => plan.set(page, Some(text), "a marked section")?,
        Err(section::Edited) => {
            plan.notes.push(format!("you edited our section of {name}, so it is kept as it is"))
        }
    }
    Ok(config)
}

pub fn default_config(root: &Path) -> Result<String> {
    #[derive(Serialize)]
    struct Checks {
        check: Vec<detect::Found>,
    }
    let check = detect::checks(root);
    let checks =
        if check.is_empty() { NO_CHECKS.to_owned() } else { toml::to_string(&Checks { check })? };
    Ok(stamp::stamped(CONFIG_FILE, &templates::CONFIG.replace("{checks}", &checks)))
}

fn instructions(config: &Config) -> String {
    let line = |check: &config::Check| {
        let folder = if check.cwd.as_os_str().is_empty() {
            String::new()
        } else {
            format!(" in {}", check.cwd.display())
        };
        format!("- {}: `{}`{folder}", check.name, text::one_line(&check.run, 200))
    };
    let checks: Vec<_> = config.checks.iter().map(line).collect();
    let checks = if checks.is_empty() { "- none yet".to_owned() } else { checks.join("\n") };
    templates::CLAUDE_SECTION
        .replace("{definition_of_done}", &further_rules(config))
        .replace("{checks}", &checks)
}

fn further_rules(Config { done, .. }: &Config) -> String {
    let paths = |globs: &Globs| format!("`{}`", globs.written().join("`, `"));
    let mut rules: Vec<_> = done
        .require_test
        .then(|| "Changed source needs a changed test.".into())
        .into_iter()
        .collect();
    rules.extend(done.together.iter().map(|pair| {
        format!("When {} changes, {} must too.", paths(&pair.when), paths(&pair.then))
    }));
    rules.extend(
        (!done.off_limits.is_empty())
            .then(|| format!("Do not edit or delete {}.", paths(&done.off_limits))),
    );
    if rules.is_empty() { String::new() } else { format!("\n{}\n", rules.join("\n")) }
}

/// Local settings hold this machine's paths.
fn keep_out_of_git(root: &Path, file: &Path, plan: &mut Plan) -> Result<()> {
    let Some(git) = git::Git::around(root) else {
        return Ok(());
    };
    if !git
        .users_command()
        .args(["check-ignore", "--quiet", "--no-index"])
        .arg(file)
        .status()?
        .success()
    {
        let exclude = git.common_dir().join("info/exclude");
        let old = setup::read(&exclude)?.unwrap_or_default();
        plan.set(
            exclude,
            Some(format!("{LOCAL_EXCLUDE}{old}")),
            "keeps the local settings out of git",
        )?;
    }
    Ok(())
}
