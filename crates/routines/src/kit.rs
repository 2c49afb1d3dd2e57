//! What the installed program brings to a run.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Kit {
    /// Each embedded file, by its path under `templates/`.
    pub templates: &'static [(&'static str, &'static str)],
    /// The client's settings that wire the hooks by absolute path.
    pub settings: serde_json::Value,
    /// Where `tenter` and the hooks are.
    pub bin_folder: PathBuf,
}

impl Kit {
    pub(crate) fn template(&self, path: &str) -> Option<&'static str> {
        self.templates.iter().find(|(name, _)| *name == path).map(|(_, text)| *text)
    }
}
