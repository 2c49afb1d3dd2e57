//! Leading commands from a tree to a copy of it, such as a worktree, so that they run the copy's
//! code. Paths in variables, in commands and in links all name the real tree, and so does an
//! editable install of a Python package.

use std::path::{Path, PathBuf};

use process::Variables;

/// Python runs this at its start, as `sitecustomize.py` in a folder on `PYTHONPATH`. It leads
/// imports from [`REAL_TREE`] and from [`CHECKOUT`] to [`COPY`].
pub const PYTHON_HOOK: &str = include_str!("sitecustomize.py");
/// The variable that names the tree of which a scratch copy was made.
pub const REAL_TREE: &str = "TENTER_REAL_TREE";
/// The one that names the person's checkout, in a worktree and in a scratch copy of a worktree.
pub const CHECKOUT: &str = "TENTER_CHECKOUT";
pub const COPY: &str = "TENTER_COPY";
/// The one that names the folder of the hook.
const HOOK_FOLDER: &str = "TENTER_PYTHON_HOOK";

/// What may stand before an absolute path in a command or a config.
const BEFORE_PATH: &str = " \t\n=:\"'`(,;<>[";
/// What ends one.
const AFTER_PATH: &str = " \t\r\n:\"'`),;<>]&|";

#[derive(Clone, Debug)]
pub struct Redirect {
    /// The top of the real tree.
    pub real: PathBuf,
    /// The top of the copy.
    pub root: PathBuf,
}

impl Redirect {
    /// From the person's checkout to the worktree that holds `folder`, if `variables` are a
    /// worktree's.
    pub fn to_worktree(variables: &Variables, folder: &Path) -> Option<Self> {
        let real = variables.get(CHECKOUT)?.into();
        let root = PathBuf::from(variables.get(COPY)?);
        folder.starts_with(&root).then_some(Self { real, root })
    }

    /// What stands for an absolute path that leads into the real tree, by whatever symlinks.
    pub fn in_copy(&self, path: &Path) -> Option<PathBuf> {
        let moved = |path: &Path| {
            let inside = path.strip_prefix(&self.real).ok()?;
            Some(self.root.iter().chain(inside).collect())
        };
        if path.is_relative() {
            return None;
        }
        moved(path).or_else(|| moved(&path.canonicalize().ok()?))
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
        let length = self.real.to_string_lossy().len();
        for (start, _) in self.mentions(text).into_iter().rev() {
            redirected.replace_range(start..start + length, &self.root.to_string_lossy());
        }
        redirected
    }

    /// Each path of the real tree in `text`, and where it starts.
    pub fn mentions<'t>(&self, text: &'t str) -> Vec<(usize, &'t str)> {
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

    /// The variable's value with its paths led to the copy. A folder on `PATH` for which
    /// `stays_on_path` holds is still searched, after the copy's.
    pub fn variable(
        &self,
        name: &str,
        value: &str,
        stays_on_path: impl Fn(&Path) -> bool,
    ) -> String {
        let redirect = |part: &str| match self.in_copy(Path::new(part)) {
            Some(moved) if name == "PATH" && stays_on_path(Path::new(part)) => {
                format!("{}:{part}", moved.display())
            }
            Some(moved) => moved.display().to_string(),
            None => self.redirect(part),
        };
        Vec::from_iter(value.split(':').map(redirect)).join(":")
    }

    /// Has Python run the [`PYTHON_HOOK`] in `folder`. The caller names the real tree.
    pub fn hook_python(&self, variables: &mut Variables, folder: &Path) {
        // An empty entry would stand for the working directory.
        let given = variables.get("PYTHONPATH").filter(|given| !given.is_empty());
        let given = given.map(|given| format!(":{given}")).unwrap_or_default();
        variables.set("PYTHONPATH", format!("{}{given}", folder.display()));
        variables.set(HOOK_FOLDER, folder);
        variables.set(COPY, &self.root);
    }
}

/// `command`, such that a `PYTHONPATH` of its own does not drop the hook that `variables` have.
pub fn keep_python_hook(variables: &Variables, command: &str) -> String {
    let Some(folder) = variables.get(HOOK_FOLDER) else { return command.to_owned() };
    command.replace("PYTHONPATH=", &format!("PYTHONPATH={}:", text::quote(&folder)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redirect(real: &str) -> Redirect {
        Redirect { real: real.into(), root: "/copy".into() }
    }

    #[test]
    fn only_whole_paths_of_the_tree_are_redirected() {
        let text = "cd /app && X=/app/src:/usr/app ./app/run /app-data '/app/a b' file:///app";
        assert_eq!(
            redirect("/app").redirect(text),
            "cd /copy && X=/copy/src:/usr/app ./app/run /app-data '/copy/a b' file:///copy"
        );
        assert_eq!(redirect("/我的 app").redirect("cd '/我的 app/a'"), "cd '/copy/a'");
    }

    #[test]
    fn a_link_stays_inside_if_it_was_and_outside_if_it_was() {
        let target = |to| redirect("/w/app").link_target(Path::new("a/link"), Path::new(to));
        assert_eq!(target("../b"), Path::new("../b"));
        assert_eq!(target("/w/app/b"), Path::new("/copy/b"));
        assert_eq!(target("../../other"), Path::new("/w/other"));
    }
}
