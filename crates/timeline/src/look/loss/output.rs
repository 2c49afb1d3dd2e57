//! Files that programs make and remove as they work, which nobody misses.

use std::collections::HashSet;
use std::path::Path;

use effects::names;
use text::listed;

use crate::file::{File, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::FileChange;

/// A running server keeps removing files here, though nobody else should.
const SERVER_FOLDERS: &str = "pids pg_wal pg_stat_tmp";
const BUNDLES: &str = "js mjs css map wasm";
/// What a bundler writes beside its bundles.
const ASSETS: &str = "html svg png jpg webp gif ico woff woff2 ttf eot json txt xml ts gz br";
/// The endings of locks, journals and swap files.
const TRANSIENT: &str = "lock lck pid swp swo swx swn db-journal sqlite-journal";

pub struct Output<'a> {
    place: &'a Location,
    /// The folders in which ignored bundles changed.
    with_bundles: HashSet<&'a Path>,
    /// Those, and the folders above them.
    above_bundles: HashSet<&'a Path>,
}

impl<'a> Output<'a> {
    pub fn among(place: &'a Location, changes: &'a [FileChange]) -> Self {
        let is_bundle = |change: &&FileChange| {
            change.before.is_some_and(|before| before.standing == Standing::Ignored)
                && listed(BUNDLES, ending(change.name.path()))
        };
        let bundles = changes.iter().filter(is_bundle).map(|change| change.name.path());
        let with_bundles: HashSet<_> = bundles.filter_map(|path| folders(path).next()).collect();
        let above = with_bundles.iter().copied().flat_map(folders);
        let above_bundles = above.chain(with_bundles.iter().copied()).collect();
        Self { place, with_bundles, above_bundles }
    }

    pub fn includes(&self, name: &Name, file: &File) -> bool {
        let path = name.path();
        if file.standing != Standing::Edited && is_transient(path) {
            return true;
        }
        let is_handmade = names::is_handmade(path) || names::is_secret(path);
        if file.standing != Standing::Ignored || is_handmade {
            return false;
        }
        let is_servers = |folder: &Path| listed(SERVER_FOLDERS, names::file_name(folder));
        let is_asset = listed(ASSETS, ending(path)) && self.is_by_bundles(path);
        folders(path).any(is_servers)
            || is_asset
            || effects::is_generated(path, &self.place.path(name))
    }

    fn is_by_bundles(&self, path: &Path) -> bool {
        folders(path).next().is_some_and(|folder| self.above_bundles.contains(folder))
            || folders(path).any(|folder| self.with_bundles.contains(folder))
    }
}

fn is_transient(path: &Path) -> bool {
    let name = names::file_name(path);
    let is_editors = name.starts_with(".#") || name.starts_with("~$") || name.ends_with('#');
    is_editors
        || name.ends_with("-wal")
        || name.ends_with("-shm")
        || listed(TRANSIENT, ending(path))
}

/// The folders around a path, innermost first, without the top.
fn folders(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|folder| folder.file_name().is_some())
}

fn ending(path: &Path) -> &str {
    path.extension().and_then(|ending| ending.to_str()).unwrap_or_default()
}
