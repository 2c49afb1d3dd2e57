//! What a copy holds for one experiment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use git::{Mode, Version};
use timeline::{Snapshot, Tree};

use super::experiment::Overlay;
use super::item::{Item, Items};
use super::withheld;

pub type Listing = HashMap<PathBuf, Version>;

/// The listings that were asked for so far. A stop goes back and forth among a few.
#[derive(Default)]
pub struct Listings {
    known: Vec<(Snapshot, Arc<Listing>)>,
}

impl Listings {
    pub fn of(&mut self, tree: &Tree, snapshot: &Snapshot) -> Result<Arc<Listing>> {
        if let Some((_, listing)) = self.known.iter().find(|(known, _)| known == snapshot) {
            return Ok(Arc::clone(listing));
        }
        let listing = Arc::new(tree.listing(snapshot)?);
        self.known.push((snapshot.clone(), Arc::clone(&listing)));
        Ok(listing)
    }
}

/// `wanted` with `overlay` over it and `borrowed` under it. `present` is the real tree's listing.
pub fn items(
    tree: &Tree,
    wanted: &Listing,
    present: &Listing,
    overlay: &[Overlay],
    borrowed: Items,
) -> Result<Items> {
    let mut items = borrowed;
    items.extend(wanted.iter().map(|(path, version)| {
        let item = if present.get(path) == Some(version) { Item::Present } else { Item::Past };
        (path.clone(), item(version.clone()))
    }));
    for Overlay { path, content } in overlay {
        let path = path_in_tree(tree, path)?;
        let version = wanted.get(&path).or(present.get(&path));
        let is_executable = version.is_some_and(|version| version.mode == Mode::Executable);
        match content.clone() {
            Some(content) => items.insert(path, Item::Overlaid { content, is_executable }),
            None => items.remove(&path),
        };
    }
    items.retain(|path, item| {
        matches!(item, Item::Borrowed(_) | Item::Link(_))
            || !withheld::is_withheld(&tree.root, path)
    });
    Ok(items)
}

pub fn path_in_tree(tree: &Tree, in_project: &str) -> Result<PathBuf> {
    let path = shell::normalize(&tree.project.join(in_project));
    let in_tree = path.strip_prefix(&tree.root).ok().map(Path::to_owned);
    in_tree.with_context(|| format!("{in_project} is outside the tree"))
}
