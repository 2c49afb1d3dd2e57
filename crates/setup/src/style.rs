//! How a project lays out its JSON and Markdown, so that a new file of ours passes its formatter.

use std::path::Path;

use ec4rs::property::{EndOfLine, IndentSize, IndentStyle, TabWidth};

/// Where prettier's options can be, in any of JSON, YAML, TOML and JavaScript.
const PRETTIER_FILES: [&str; 2] = [".prettierrc", "prettier.config."];

pub struct Style {
    tabs: bool,
    width: usize,
    pub newline: &'static str,
    rewraps_prose: bool,
}

impl Style {
    /// As for prettier, its own options win over `.editorconfig`. Those in a shared package are out
    /// of reach, but the layout of `package.json` shows them.
    pub fn of(file: &Path) -> Self {
        let mut style = Self { tabs: false, width: 2, newline: "\n", rewraps_prose: false };
        let top = git::root_around(file).or(file.parent()).unwrap_or(file);
        let folders = || file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        if let Some(manifest) = folders().find_map(|folder| read(&folder.join("package.json"))) {
            style.follow_manifest(&manifest);
        }
        style.follow_editorconfig(file);
        if let Some(options) = folders().find_map(prettier_options) {
            style.follow_prettier(&options);
        }
        style
    }

    /// `json` is indented by two spaces.
    pub fn lay_out(&self, json: &str) -> String {
        let indent = if self.tabs { "\t".to_owned() } else { " ".repeat(self.width) };
        let line = |line: &str| {
            let content = line.trim_start();
            indent.repeat((line.len() - content.len()) / 2) + content + self.newline
        };
        json.lines().map(line).collect()
    }

    /// No one wrapping suits every width, so where prettier rewraps it is told to skip our text.
    pub fn keep_wrapping(&self, page: &str) -> String {
        if !self.rewraps_prose {
            return page.to_owned();
        }
        let body_start = if page.starts_with("---\n") { page.find("\n---\n\n") } else { None };
        let (front_matter, body) = page.split_at(body_start.map_or(0, |at| at + "\n---\n\n".len()));
        let front_matter =
            front_matter.replace("\ndescription:", "\n# prettier-ignore\ndescription:");
        format!(
            "{front_matter}<!-- prettier-ignore-start -->\n\n{body}\n<!-- prettier-ignore-end -->\n"
        )
    }

    fn follow_manifest(&mut self, manifest: &str) {
        let Ok(fields) = serde_json::from_str::<serde_json::Value>(manifest) else { return };
        if fields["prettier"].is_string() || fields["prettier"].is_null() {
            let first_key = manifest.lines().nth(1).unwrap_or_default();
            self.tabs = first_key.starts_with('\t');
            self.width = (first_key.len() - first_key.trim_start().len()).max(2);
        }
    }

    fn follow_editorconfig(&mut self, file: &Path) {
        let Ok(mut properties) = ec4rs::properties_of(file) else { return };
        properties.use_fallbacks();
        if let Ok(style) = properties.get::<IndentStyle>() {
            self.tabs = style == IndentStyle::Tabs;
        }
        match (properties.get(), properties.get()) {
            (Ok(IndentSize::Value(width)), _) | (_, Ok(TabWidth::Value(width))) => {
                self.widen(width)
            }
            _ => {}
        }
        if properties.get() == Ok(EndOfLine::CrLf) {
            self.newline = "\r\n";
        }
    }

    fn follow_prettier(&mut self, options: &str) {
        // What follows holds for some files only.
        let general = options.split("overrides").next().unwrap_or_default();
        let words = general.split(|letter: char| !letter.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        for pair in words.windows(2) {
            match (pair[0], pair[1]) {
                ("useTabs", value) => self.tabs = value == "true",
                ("tabWidth", value) => self.widen(value.parse().unwrap_or(self.width)),
                ("proseWrap", value) => self.rewraps_prose = value != "preserve",
                ("endOfLine", "crlf") => self.newline = "\r\n",
                ("endOfLine", "lf") => self.newline = "\n",
                _ => {}
            }
        }
    }

    fn widen(&mut self, width: usize) {
        self.width = width.min(16);
    }
}

fn prettier_options(folder: &Path) -> Option<String> {
    let in_manifest = || {
        let manifest = read(&folder.join("package.json"))?;
        let fields: serde_json::Value = serde_json::from_str(&manifest).ok()?;
        Some(fields.get("prettier")?.to_string())
    };
    let is_config = |name: &str| PRETTIER_FILES.iter().any(|start| name.starts_with(start));
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    let config = entries.find(|entry| is_config(&entry.file_name().to_string_lossy()));
    in_manifest().or_else(|| read(&config?.path()))
}

fn read(file: &Path) -> Option<String> {
    text::read_through_links(file).ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn laid_out(files: &[(&str, &str)]) -> String {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [(".git", "")].iter().chain(files) {
            std::fs::write(root.path().join(name), text).unwrap();
        }
        Style::of(&root.path().join(".claude/settings.json")).lay_out("[\n  1\n]\n")
    }

    #[test]
    fn the_projects_options_decide() {
        let tabs = (".editorconfig", "root = true\n[*]\nindent_style = tab\n");
        let cases: [(&[_], &str); 7] = [
            (&[], "[\n  1\n]\n"),
            (&[tabs], "[\n\t1\n]\n"),
            (
                &[(".editorconfig", "[*]\nindent_size = 8\n[*.json]\nindent_size = 3")],
                "[\n   1\n]\n",
            ),
            (&[tabs, (".prettierrc.yaml", "useTabs: false\ntabWidth: 4")], "[\n    1\n]\n"),
            (
                &[("prettier.config.js", "export default { endOfLine: 'crlf' }")],
                "[\r\n  1\r\n]\r\n",
            ),
            (&[("package.json", r#"{"prettier": {"useTabs": true}}"#)], "[\n\t1\n]\n"),
            (&[("package.json", "{\n\t\"prettier\": \"@acme/style\"\n}")], "[\n\t1\n]\n"),
        ];
        for (files, expected) in cases {
            assert_eq!(laid_out(files), expected, "{files:?}");
        }
    }
}
