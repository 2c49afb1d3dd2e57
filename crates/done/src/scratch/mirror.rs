//! The real tree's paths, and the copy's.
//!
//! The copy lies at the real tree's whole path below a folder of ours. So one turns into the other
//! by a prefix, whatever quotes stand around it, and `../sibling` has a place too.

use std::path::{Path, PathBuf};

/// What may stand before an absolute path in a command or a config.
const BEFORE_PATH: &str = " \t\n=:\"'`(,;<>[";
/// What ends one.
const AFTER_PATH: &str = " \t\r\n:\"'`),;<>]&|";

#[derive(Clone)]
pub struct Mirror {
    /// The top of the real tree.
    pub real: PathBuf,
    /// The top of the copy.
    pub root: PathBuf,
    /// What stands for `/`.
    pub prefix: PathBuf,
}

impl Mirror {
    pub fn new(real: &Path, prefix: PathBuf) -> Self {
        Self { real: real.to_owned(), root: below(&prefix, real), prefix }
    }

    /// What stands for an absolute path, inside the tree or not.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        below(&self.prefix, path)
    }

    /// What stands for an absolute path that leads into the real tree, by whatever symlinks.
    pub fn in_copy(&self, path: &Path) -> Option<PathBuf> {
        if path.starts_with(&self.real) {
            return Some(self.place_of(path));
        }
        if path.is_relative() {
            return None;
        }
        let resolved = path.canonicalize().ok()?;
        resolved.starts_with(&self.real).then(|| self.place_of(&resolved))
    }

    /// Where the like of the symlink at `path` in the tree must lead, if that leads to `target`.
    pub fn link_target(&self, path: &Path, target: &Path) -> PathBuf {
        let reached = shell::normalize(&self.real.join(path).with_file_name("").join(target));
        if target.is_relative() && reached.starts_with(&self.real) {
            return target.to_owned();
        }
        self.in_copy(&reached).unwrap_or(reached)
    }

    /// `text` with each path of the real tree led to the copy.
    pub fn redirect(&self, text: &str) -> String {
        let mut redirected = text.to_owned();
        for (start, _) in self.mentions(text).into_iter().rev() {
            redirected.insert_str(start, &self.prefix.to_string_lossy());
        }
        redirected
    }

    /// `text` with each path of the copy spelt as the real one.
    pub fn restore(&self, text: &str) -> String {
        text.replace(&*self.prefix.to_string_lossy(), "")
    }

    /// Whether `text` names a part of the real tree, other than the dependencies that the copy
    /// shares with it. A virtual environment's scripts name those.
    pub fn is_named_in(&self, text: &str) -> bool {
        self.mentions(text).into_iter().any(|(_, path)| !self.is_shared(Path::new(path)))
    }

    fn is_shared(&self, path: &Path) -> bool {
        let in_copy = self.place_of(path);
        let mut on_the_way = in_copy.ancestors().take_while(|above| *above != self.root);
        on_the_way.any(|above| above.read_link().is_ok_and(|target| target.starts_with(&self.real)))
    }

    /// Each path of the real tree in `text`, and where it starts.
    fn mentions<'t>(&self, text: &'t str) -> Vec<(usize, &'t str)> {
        let real = self.real.to_string_lossy();
        let whole_path = |(start, _): (usize, &str)| {
            let before = &text[..start];
            let starts_path = before.chars().next_back().is_none_or(|c| BEFORE_PATH.contains(c))
                || before.ends_with("file://");
            let after = &text[start + real.len()..];
            let rest = after.split(|c| AFTER_PATH.contains(c)).next().unwrap_or_default();
            let is_inside = rest.is_empty() || rest.starts_with('/');
            (starts_path && is_inside).then(|| (start, &text[start..][..real.len() + rest.len()]))
        };
        text.match_indices(&*real).filter_map(whole_path).collect()
    }
}

fn below(prefix: &Path, absolute: &Path) -> PathBuf {
    prefix.iter().chain(absolute.iter().skip(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mirror(real: &str) -> Mirror {
        Mirror::new(Path::new(real), "/t".into())
    }

    #[test]
    fn only_whole_paths_of_the_tree_are_redirected() {
        let text = "cd /app && X=/app/src:/usr/app ./app/run /app-data '/app/a b' file:///app";
        let redirected = mirror("/app").redirect(text);
        assert_eq!(
            redirected,
            "cd /t/app && X=/t/app/src:/usr/app ./app/run /app-data '/t/app/a b' file:///t/app"
        );
        assert!(mirror("/app").is_named_in(text) && !mirror("/app").is_named_in(&redirected));
        assert_eq!(mirror("/我的 app").redirect("cd '/我的 app/a'"), "cd '/t/我的 app/a'");
    }

    #[test]
    fn a_link_stays_inside_if_it_was_and_outside_if_it_was() {
        let target = |to| mirror("/w/app").link_target(Path::new("a/link"), Path::new(to));
        assert_eq!(target("../b"), Path::new("../b"));
        assert_eq!(target("/w/app/b"), Path::new("/t/w/app/b"));
        assert_eq!(target("../../other"), Path::new("/w/other"));
    }
}
