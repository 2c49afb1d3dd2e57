//! The files that `tenter` carries. Only the root package can embed them, so it hands them in.

use clients::Client;
use clients::claude::files;

/// The name of the config's schema in a project's state folder, where editors find it.
pub const SCHEMA_FILE: &str = "tenter.schema.json";

#[derive(Clone, Copy, Debug)]
pub struct Embedded {
    /// Every file under `templates/`, by its path there.
    pub templates: &'static [(&'static str, &'static str)],
    /// Our section of the instructions, with `{definition_of_done}` to fill in.
    pub instructions: &'static str,
    /// A client's settings, with a binary's name for each hook's command.
    pub wiring: fn(Client) -> &'static str,
    /// A new project's config, with `{checks}` to fill in.
    pub config: &'static str,
    pub config_schema: &'static str,
}

impl Embedded {
    pub(crate) fn roles(&self) -> impl Iterator<Item = &'static str> {
        self.templates
            .iter()
            .filter_map(|(path, _)| path.strip_prefix("agents/")?.strip_suffix(".md"))
    }

    /// The templates that `tenter init` copies: the path in the project, and the content.
    pub(crate) fn copied(&self) -> impl Iterator<Item = (String, &'static str)> {
        self.templates
            .iter()
            .filter(|(path, _)| path.starts_with("agents/") || *path == "review-checklist.md")
            .map(|(path, content)| (format!("{}/{path}", files::FOLDER), *content))
    }
}
