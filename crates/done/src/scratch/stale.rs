//! Ignored build output that may hold the new code, and would bring it into a copy of the old.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use effects::names::file_name;
use state::time::{FILE_CLOCK_LAG, Timestamp};
use text::listed;
use timeline::{Snapshot, Tree};

use super::ignored;
use super::item::Item;
use super::mirror::Mirror;
use super::neighbours::{MANIFESTS, existing};

const LIBRARY_ENDINGS: &str = "so dylib bundle pyd node wasm jar a dll";

/// For each package, a file in it that a copy borrows and that was built since `changed` began to
/// differ from `then`. All paths are from the top of the tree.
pub fn built_since_changes(
    tree: &Tree,
    then: &Snapshot,
    changed: &[PathBuf],
) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let mirror = Mirror::new(&tree.root, "/".into());
    let borrowed = ignored::borrow(&mirror, &tree.listing(&tree.snapshot()?)?);
    let since = first_change(tree, then, changed)?;
    let is_recent = |item: &Item| matches!(item, Item::Borrowed(time) if *time >= since);
    let recent = borrowed.iter().filter(|(_, item)| is_recent(item)).map(|(path, _)| path);
    let mut built: Vec<_> = recent.filter(|path| can_be_run(&tree.root, path)).collect();
    built.sort_by(|a, b| b.cmp(a));
    Ok(built.into_iter().map(|path| (package_of(&tree.root, path).into(), path.clone())).collect())
}

/// The nearest folder above `file` with a manifest that is not itself output, or else the top.
pub fn package_of<'a>(root: &Path, file: &'a Path) -> &'a Path {
    let is_package = |folder: &&Path| {
        !effects::names::is_plainly_output(file_name(folder))
            && existing(&root.join(folder), MANIFESTS).next().is_some()
    };
    file.ancestors().skip(1).find(is_package).unwrap_or(Path::new(""))
}

fn can_be_run(root: &Path, path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    let is_program =
        || root.join(path).metadata().is_ok_and(|found| found.permissions().mode() & 0o100 != 0);
    !effects::names::any_part(path, effects::generated::is_package_folder)
        && (config::test_code::is_code(file_name(path))
            || listed(LIBRARY_ENDINGS, &ending)
            || is_program())
}

/// A file's own time is that of its last change. The log has the earlier ones.
fn first_change(tree: &Tree, then: &Snapshot, changed: &[PathBuf]) -> Result<SystemTime> {
    let versions = tree.listing(then)?;
    let names: Vec<_> = changed.iter().map(|path| tree.name(&tree.root.join(path))).collect();
    let history = tree.history_of(&names, Timestamp::MIN)?;
    let mut first = SystemTime::now();
    for (path, name) in changed.iter().zip(&names) {
        let saved = tree.root.join(path).metadata().and_then(|found| found.modified());
        let id_then = versions.get(path).map(|version| version.id.clone());
        let departure = history
            .changes_of(name)
            .rfind(|(_, change)| change.before.map(|before| before.id.to_string()) == id_then);
        // One call may have both edited and built, so its start counts.
        let logged = departure.into_iter().flat_map(|(record, _)| {
            record.cause.calls().iter().map(|call| call.time).chain([record.time])
        });
        first = logged
            .map(|time| UNIX_EPOCH + Duration::from_micros(time.as_microsecond().unsigned_abs()))
            .chain(saved)
            .fold(first, SystemTime::min);
    }
    Ok(first - FILE_CLOCK_LAG)
}
