//! Task files are committed and reports are passed on, so what goes into them is first cleared of
//! secrets.

use std::path::Path;

/// A shorter value may well be an everyday word.
const SHORTEST: usize = 8;

/// The values of the secret variables in a project's `.env` files. An agent or a failing test may
/// quote one with nothing around it that marks it as a secret.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(root: &Path) -> Self {
        let entries = root.read_dir().into_iter().flatten().flatten();
        let files = entries.map(|entry| entry.path()).filter(|file| holds_variables(file));
        let mut values = Vec::new();
        for file in files.filter(|file| effects::names::is_secret(file)) {
            let source = text::read_through_links(&file).ok().flatten().unwrap_or_default();
            let secret = variables(&source)
                .filter(|(name, value)| value.len() >= SHORTEST && shell::is_secret_name(name));
            values.extend(secret.map(|(_, value)| value.to_owned()));
        }
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    /// `text` without these, and without whatever else looks like a secret.
    pub fn redact(&self, text: &str) -> String {
        text::redact_keeping_lines(&self.mask(text))
    }

    /// `text` without these alone.
    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, value| text.replace(value, text::MASK))
    }
}

/// Whether it is named as `.env` and its kin are.
pub fn holds_variables(file: &Path) -> bool {
    let name = effects::names::file_name(file);
    name.starts_with(".env") && name != ".envrc" || name.ends_with(".env")
}

/// The names and values in such a file.
pub fn variables(source: &str) -> impl Iterator<Item = (&str, &str)> {
    source.lines().filter_map(|line| {
        let (name, value) = line.split_once('=')?;
        let name = name.trim().trim_start_matches("export ");
        let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
        // A line of a key that spans several may end in `=` too.
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !value.trim_matches('=').is_empty();
        is_name.then_some((name, value))
    })
}
