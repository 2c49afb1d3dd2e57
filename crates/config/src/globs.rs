//! Path patterns in the config, read as `.gitignore` reads them.

use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize};

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};
const MOST_ALTERNATIVES: usize = 1_000;

/// Patterns such as `src/`, `*.{ts,tsx}` and `db/**/*.sql`. One with no slash but at its end
/// matches at any depth, a folder stands for all that it holds, and a later `!pattern` takes paths
/// out again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    written: Vec<String>,
    /// Each with whether it includes.
    patterns: Vec<(Pattern, bool)>,
}

impl Globs {
    pub fn new<T: Into<String>>(patterns: impl IntoIterator<Item = T>) -> Result<Self, String> {
        patterns.into_iter().map(Into::into).collect::<Vec<_>>().try_into()
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    pub fn extend(&mut self, more: Self) {
        self.written.extend(more.written);
        self.patterns.extend(more.patterns);
    }

    /// `path` is relative to the project, with `/` between its parts.
    pub fn matches(&self, path: &str) -> bool {
        self.says(path) == Some(true)
    }

    /// Whether `path` is taken in or out; `None` if no pattern speaks of it.
    pub fn says(&self, path: &str) -> Option<bool> {
        let ends = || path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let hits =
            |pattern: &Pattern| ends().any(|end| pattern.matches_with(&path[..end], OPTIONS));
        self.patterns.iter().rev().find(|(pattern, _)| hits(pattern)).map(|&(_, includes)| includes)
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(written: Vec<String>) -> Result<Self, String> {
        let mut patterns = Vec::new();
        for text in &written {
            let (body, includes) =
                text.trim().strip_prefix('!').map_or((text.trim(), true), |body| (body, false));
            for plain in
                alternatives(body).ok_or_else(|| format!("`{text}` has too many alternatives"))?
            {
                let anchored = match plain.trim_end_matches('/') {
                    "" | "." => "**".to_owned(),
                    path if path.contains('/') => {
                        path.trim_start_matches("./").trim_start_matches('/').to_owned()
                    }
                    name => format!("**/{name}"),
                };
                let pattern = Pattern::new(&anchored)
                    .map_err(|error| format!("bad pattern `{text}`: {}", error.msg))?;
                patterns.push((pattern, includes));
            }
        }
        Ok(Self { written, patterns })
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.written
    }
}

/// `glob` has no `{a,b}`, and `globset` would cost every hook a regex.
fn alternatives(pattern: &str) -> Option<Vec<String>> {
    let (mut pending, mut plain) = (vec![pattern.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        match text.split_once('}').and_then(|(front, after)| Some((front.rsplit_once('{')?, after)))
        {
            Some(((before, choices), after)) => {
                pending.extend(choices.split(',').map(|c| format!("{before}{c}{after}")))
            }
            None => plain.push(text),
        }
        if plain.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_like_gitignore() {
        let globs = Globs::new(["./src/", "*.{ts,tsx}", "db/**/*.sql", "!*.md", "/top"]).unwrap();
        for path in ["src/a/b.rs", "web/页面.tsx", "db/1.sql", "db/a/b/1.sql", "top/x"] {
            assert!(globs.matches(path), "{path}");
        }
        for path in ["srcs/a", "src/README.md", "x/db/1.sql", "a.tsv", "a/top"] {
            assert!(!globs.matches(path), "{path}");
        }
    }
}
