//! The real tree's paths, and the copy's.
//!
//! The copy lies at the real tree's whole path below a folder of ours. So one turns into the other
//! by a prefix, whatever quotes stand around it, and `../sibling` has a place too.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use toolchain::redirect::Redirect;

#[derive(Clone)]
pub struct Mirror {
    inside: Redirect,
    /// What stands for `/`.
    prefix: PathBuf,
}

impl Deref for Mirror {
    type Target = Redirect;

    fn deref(&self) -> &Redirect {
        &self.inside
    }
}

impl Mirror {
    pub fn new(real: &Path, prefix: PathBuf) -> Self {
        Self { inside: Redirect { real: real.to_owned(), root: below(&prefix, real) }, prefix }
    }

    /// What stands for an absolute path, inside the tree or not.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        below(&self.prefix, path)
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
}

fn below(prefix: &Path, absolute: &Path) -> PathBuf {
    prefix.iter().chain(absolute.iter().skip(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_redirected_no_longer_names_the_tree_and_can_be_restored() {
        let mirror = Mirror::new(Path::new("/app"), "/t".into());
        let text = "cd /app && X=/app/src:/usr/app ./app/run";
        let redirected = mirror.redirect(text);
        assert!(mirror.is_named_in(text) && !mirror.is_named_in(&redirected));
        assert_eq!(mirror.restore(&redirected), text);
    }
}
