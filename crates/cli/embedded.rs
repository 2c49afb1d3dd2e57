//! The files that are embedded in `tenter`, so that the checkout is not needed after an install.

use std::sync::LazyLock;

use include_dir::{Dir, File};
use setup::{Client, Embedded};

static FOLDER: Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/templates");
static TEMPLATES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| templates_in(&FOLDER));

pub fn files() -> Embedded {
    Embedded {
        templates: &TEMPLATES,
        instructions: include_str!("../../templates/CLAUDE.md"),
        wiring: |client| match client {
            Client::Claude => include_str!("../../hooks-config/settings.json"),
            Client::Codex => include_str!("../../hooks-config/codex.json"),
            Client::Copilot => include_str!("../../hooks-config/copilot.json"),
        },
        config: include_str!("../../hooks-config/tenter.toml"),
        config_schema: include_str!("../../hooks-config/tenter.schema.json"),
    }
}

/// Each template's path and text, in the order of the paths.
fn templates_in(folder: &'static Dir) -> Vec<(&'static str, &'static str)> {
    let mut templates: Vec<_> = folder.files().filter_map(template).collect();
    templates.extend(folder.dirs().flat_map(templates_in));
    templates.sort_unstable();
    templates
}

/// `None` for what an editor or a file manager has left in the folder.
fn template(file: &'static File) -> Option<(&'static str, &'static str)> {
    let is_hidden = file.path().file_name()?.to_str()?.starts_with('.');
    let extension = file.path().extension()?.to_str()?;
    if is_hidden || !["md", "toml", "json"].contains(&extension) {
        return None;
    }
    Some((file.path().to_str()?, file.contents_utf8()?))
}

#[cfg(test)]
mod tests {
    use include_dir::DirEntry;

    use super::*;

    #[test]
    fn stray_files_are_not_templates() {
        const fn file(path: &'static str) -> DirEntry<'static> {
            DirEntry::File(File::new(path, b"text"))
        }
        static AGENTS: [DirEntry; 4] = [
            file("agents/.DS_Store"),
            file("agents/._fixer.md"),
            file("agents/fixer.md~"),
            file("agents/fixer.md"),
        ];
        static TOP: Dir = Dir::new("", &[file("z.md"), DirEntry::Dir(Dir::new("agents", &AGENTS))]);
        assert_eq!(templates_in(&TOP), [("agents/fixer.md", "text"), ("z.md", "text")]);
    }
}
