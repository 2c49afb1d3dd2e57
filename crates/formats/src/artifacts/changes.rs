//! `changes.json`: the implementer's account of what it changed.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub summary: String,
    pub files: Vec<FileChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub change: String,
}

impl FileChange {
    pub fn path_in(&self, root: &Path) -> &str {
        super::path_in(&self.path, root)
    }
}

impl Changes {
    pub fn parse(json: &str) -> Result<Self, String> {
        let shape = r#"{"summary": "…", "files": [{"path": "…", "change": "…"}]}"#;
        serde_json::from_str(json).map_err(|error| format!("{error}; the format is {shape}"))
    }

    /// Hold it against the real diff: it must list all that its author `wrote`, and nothing that
    /// has not `changed`.
    pub fn check(&self, root: &Path, wrote: &[&str], changed: &[&str]) -> Result<(), String> {
        let listed: Vec<_> = self.files.iter().map(|file| file.path_in(root)).collect();
        let faults = [
            ("leaves out", wrote, &listed[..], "did change"),
            ("lists", &listed, changed, "did not change"),
        ];
        let describe = |(verb, paths, among, truth): (&str, &[&str], &[&str], &str)| {
            let among: std::collections::HashSet<_> = among.iter().collect();
            let odd: Vec<_> = paths.iter().filter(|path| !among.contains(path)).collect();
            (!odd.is_empty())
                .then(|| format!("it {verb} {}, which {truth}", text::listing(&odd, 20)))
        };
        let faults: Vec<_> = faults.into_iter().filter_map(describe).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_account_must_match_the_diff() {
        let json = r#"{"summary": "s",
            "files": [{"path": "/p/a", "change": "c"}, {"path": "./b", "change": "c"}]}"#;
        let check = |wrote: &[&str], changed: &[&str]| {
            Changes::parse(json)?.check(Path::new("/p"), wrote, changed)
        };
        assert_eq!(check(&["a"], &["a", "b", "the person's"]), Ok(()));
        assert_eq!(
            check(&["a", "c"], &["a", "c"]).unwrap_err(),
            "it leaves out c, which did change; it lists b, which did not change"
        );
    }
}
