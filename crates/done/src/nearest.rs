//! The test files nearest a change, for when the whole suite is too slow.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use config::{Check, Config, test_code};
use timeline::Tree;

use crate::diff::{Diff, words};

const MOST_IN_RING: usize = 20;
const MOST_READ: usize = 2_000;
/// A file of this name is known by its folder's.
const NAMELESS: &str = "index mod lib main __init__";

/// Two rings of files, relative to the check's folder. The first has the changed tests and those
/// named after a changed file, and the second those that mention one.
pub fn rings(tree: &Tree, config: &Config, check: &Check, diff: &Diff) -> Result<[Vec<String>; 2]> {
    let changed = || diff.files.iter().filter(|file| check.covers(&file.path) && !file.is_prose());
    let subjects: HashSet<_> =
        changed().filter(|file| !file.is_test).map(|file| subject_of(&file.path)).collect();
    let mut tests = tree.files()?;
    tests.retain(|path| config.is_test(path) && test_code::is_code(path));
    // Go's tests belong to their folder.
    let is_beside = |test: &str| {
        let is_neighbour = |path: &str| Path::new(path).parent() == Path::new(test).parent();
        test.ends_with(".go") && changed().any(|file| is_neighbour(&file.path))
    };
    let (mut inner, rest): (Vec<_>, Vec<_>) = tests.into_iter().partition(|test| {
        diff.get(test).is_some() || subjects.contains(&subject_of(test)) || is_beside(test)
    });
    inner.sort_by_key(|test| diff.get(test).is_none());
    let mentions = |test: &String| {
        let source = text::read(&tree.project.join(test)).ok().flatten().unwrap_or_default();
        words(&source.replace('-', "_")).any(|word| subjects.contains(&bare(word)))
    };
    let outer = rest.into_iter().take(MOST_READ).filter(mentions);
    let folder = check.cwd.strip_prefix(".").unwrap_or(&check.cwd);
    let within = |test: String| Some(Path::new(&test).strip_prefix(folder).ok()?.to_str()?.into());
    Ok([
        inner.into_iter().filter_map(within).take(MOST_IN_RING).collect(),
        outer.filter_map(within).take(MOST_IN_RING).collect(),
    ])
}

/// What a file is about: `cart` for `cart.ts`, `test_cart.py`, `CartTest.java` or `cart/mod.rs`.
fn subject_of(path: &str) -> String {
    let mut parts = path.rsplit('/');
    let stem = parts.next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let stem = if text::listed(NAMELESS, stem) { parts.next().unwrap_or(stem) } else { stem };
    let stem = stem.strip_prefix("test_").unwrap_or(stem);
    let endings = ["_test", "_tests", "_spec", "-test", "Test", "Tests", "Spec"];
    bare(endings.iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem))
}

fn bare(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::subject_of;

    #[test]
    fn a_test_and_its_source_have_one_subject() {
        for path in [
            "src/price-list.ts",
            "web/price-list.test.tsx",
            "tests/test_price_list.py",
            "src/test/java/PriceListTest.java",
            "spec/price_list_spec.rb",
            "src/price_list/mod.rs",
        ] {
            assert_eq!(subject_of(path), "pricelist", "{path}");
        }
    }
}
