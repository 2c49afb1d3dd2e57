//! Shell text that a project runs, as each source of checks hands it over.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use toolchain::Folder;

/// Stands for a value that only CI knows, such as a shard's number.
pub const UNKNOWN: &str = "__unknown__";
/// Stands for files that another command lists.
pub const LISTED_FILES: &str = "__files__";

pub type Variables = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub code: String,
    pub cwd: PathBuf,
    /// What the source sets around it. Of two with one name, the later counts.
    pub env: Variables,
    pub gets_secrets: bool,
}

/// Steps that run in a row on one machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub origin: String,
    pub steps: Vec<Step>,
    /// A service that runs beside it.
    pub service: Option<String>,
}

impl Step {
    pub fn new(code: impl Into<String>, cwd: &Path) -> Self {
        Self { code: code.into(), cwd: cwd.to_owned(), env: Vec::new(), gets_secrets: false }
    }
}

impl Job {
    pub fn of(origin: String, code: impl Into<String>, folder: &Folder) -> Self {
        Self { origin, steps: vec![Step::new(code, folder.path())], service: None }
    }
}

/// `word` as shell text. Unlike [`text::quote`], it leaves `--name=a,b` as people write it.
pub fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-./:@_=,%".contains(c);
    let is_safe = !word.is_empty() && word.chars().all(is_plain);
    if is_safe { word.to_owned() } else { text::quote(word).into_owned() }
}

/// A word of shell text without the quotes around it, to compare it with a name.
pub fn bare(word: &str) -> &str {
    word.trim_matches(['\'', '"'])
}

/// The lower-case words in a name such as `test:unit` or `run_tests.sh`.
pub fn words_in(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect()
}

pub fn mentions(name: &str, words: &str) -> bool {
    words_in(name).iter().any(|word| text::listed(words, word))
}

/// Whether a `.gitignore` names the first folder of `path`.
pub fn is_ignored(folder: &Folder, path: &str) -> bool {
    let name = path.split('/').find(|part| !part.trim_matches('.').is_empty());
    let ignored: String = folder.upwards().map(|above| above.read(".gitignore") + "\n").collect();
    let mut patterns = ignored.lines().map(|line| line.trim_start_matches("**/").trim_matches('/'));
    name.is_some_and(|name| patterns.any(|pattern| shell::matches(pattern, name)))
}

/// A JSON file that may have comments. Null if it is missing or broken.
pub fn jsonc(folder: &Folder, name: &str) -> Value {
    let parsed = CstRootNode::parse(&folder.read(name), &ParseOptions::default());
    parsed.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// A YAML file with its anchors and merge keys resolved. Null if it is missing or broken.
pub fn yaml(folder: &Folder, name: &str) -> Value {
    try_yaml(folder, name).unwrap_or_default()
}

pub fn try_yaml(folder: &Folder, name: &str) -> anyhow::Result<Value> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        // Many jobs may share one anchor, so only the nodes that they come to are counted.
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_nodes: 100_000 },
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    let mut documents: Vec<Value> =
        serde_saphyr::from_multiple_with_options(&folder.read(name), options)?;
    // GitLab lets a header stand in a document before the real one.
    Ok(documents.pop().unwrap_or_default())
}

/// A string, a number or a boolean as text. Anything else is empty.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

/// The items of a list. Any other value but null is a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        _ => std::slice::from_ref(value),
    }
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn variables(table: &Value) -> Variables {
    entries(table).map(|(name, value)| (name.clone(), scalar(value))).collect()
}
