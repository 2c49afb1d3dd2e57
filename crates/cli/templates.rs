//! The files that are embedded in `tenter`, so that the checkout is not needed after an install.

/// Every file under `templates/`, by its path there; `build.rs` lists them.
pub const ALL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

/// `{checks}` and `{definition_of_done}` are filled in.
pub const CLAUDE_SECTION: &str = include_str!("../../templates/CLAUDE.md");
pub const CONFIG: &str = include_str!("../../hooks-config/tenter.toml");
pub const CONFIG_SCHEMA: &str = include_str!("../../hooks-config/tenter.schema.json");

/// Copied by `tenter init`: the path in the project, and the content.
pub fn installed() -> impl Iterator<Item = (String, &'static str)> {
    let copied = ALL
        .iter()
        .filter(|(path, _)| path.starts_with("agents/") || *path == "review-checklist.md");
    copied.map(|(path, content)| (format!(".claude/{path}"), *content))
}
