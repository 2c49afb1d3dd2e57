//! This build as a Claude Code plugin, made from the wiring and the templates that `init` uses.

use std::path::Path;

use anyhow::{Result, ensure};
use clients::Client;
use clients::claude::launch;
use clients::claude::plugin::{self, NAME, Plugin};
use clients::claude::wiring::BINARIES;
use config::Usage;
use serde_json::{Value, json};

pub use crate::advice::install_plugin as install_command;
use crate::embedded::Embedded;

const AGENTS: &str = "agents/";
const COMMANDS: &str = "commands/";
const DESCRIPTION: &str =
    "Hooks that replace the model's word with facts, so you can hand over a task and walk away";

/// The folder is also a marketplace of one plugin, since the client installs only from those.
pub fn write(embedded: &Embedded, folder: &Path) -> Result<()> {
    let is_free = !folder.exists() || fs_err::read_dir(folder)?.next().is_none();
    ensure!(is_free, Usage(format!("{} is not empty; name a new folder", folder.display())));
    let put = |name: &str, text: &str| {
        let file = folder.join(name);
        fs_err::create_dir_all(file.parent().unwrap_or(folder))?;
        fs_err::write(file, text)
    };
    put(plugin::MANIFEST, &format!("{:#}\n", manifest()))?;
    put(plugin::MARKETPLACE, &format!("{:#}\n", marketplace()))?;
    put(plugin::WIRING, &format!("{:#}\n", wiring(embedded)?))?;
    for (name, text) in embedded.templates {
        if name.starts_with(AGENTS) || name.starts_with(COMMANDS) {
            put(name, &with_full_agent_names(text, embedded))?;
        }
    }
    let built = crate::wiring::binaries_folder()?;
    let programs = folder.join(plugin::PROGRAMS);
    fs_err::create_dir(&programs)?;
    for name in BINARIES.into_iter().chain(["tenter"]) {
        fs_err::copy(built.join(name), programs.join(name))?;
    }
    Ok(())
}

/// Whether the plugin runs the hooks in `root` and below, so that no private settings need to.
pub(crate) fn runs_in(root: &Path) -> bool {
    Plugin::of_session_in(root).is_some_and(|plugin| plugin.runs_everywhere())
}

/// The hooks alone, since a plugin cannot set variables.
pub(crate) fn wiring(embedded: &Embedded) -> Result<Value> {
    let programs = Path::new(plugin::ROOT).join(plugin::PROGRAMS);
    let template = (embedded.wiring)(Client::Claude);
    let settings = launch::from_folder(Client::Claude, template, &programs, plugin::WIRED_BY)?;
    Ok(json!({"hooks": settings["hooks"]}))
}

fn manifest() -> Value {
    json!({
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": DESCRIPTION,
        "author": {"name": "Tenterhooks"},
        "license": env!("CARGO_PKG_LICENSE"),
    })
}

fn marketplace() -> Value {
    json!({
        "name": NAME,
        "description": DESCRIPTION,
        "owner": {"name": "Tenterhooks"},
        "plugins": [{"name": NAME, "source": "./", "description": DESCRIPTION}],
    })
}

/// The client starts a plugin's agent only by its full name, such as `tenterhooks:fixer`.
fn with_full_agent_names(text: &str, embedded: &Embedded) -> String {
    let paths = embedded.templates.iter().map(|(path, _)| path);
    let agents = paths.filter_map(|path| path.strip_prefix(AGENTS)?.strip_suffix(".md"));
    agents.fold(text.to_owned(), |text, agent| {
        text.replace(&format!("`{agent}`"), &format!("`{NAME}:{agent}`"))
    })
}
