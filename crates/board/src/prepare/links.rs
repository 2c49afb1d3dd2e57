//! A workspace's packages are linked into `node_modules`. If the set-up took that folder from the
//! person's checkout, those links lead to the person's code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use effects::generated::is_package_folder;
use effects::names::{any_part, file_name};
use fs_err::os::unix::fs::symlink;

use super::places::{Places, entries};

/// Leads each such link in `folder`, a `node_modules` of the worktree, to the worktree's package.
pub fn lead_home(places: &Places, folder: &Path) -> Result<()> {
    if !leads_to_checkout(places, folder) {
        return Ok(());
    }
    if folder.is_symlink() {
        // The folder is the person's, so the worktree gets one of its own with a link to each entry.
        let shared = fs_err::canonicalize(folder)?;
        fs_err::remove_file(folder)?;
        fs_err::create_dir(folder)?;
        for entry in entries(&shared) {
            symlink(&entry, folder.join(entry.file_name().unwrap_or_default()))?;
        }
    }
    for entry in entries(folder) {
        if is_group(&entry) {
            lead_home(places, &entry)?;
        } else if let Some(own) = own_like_of(places, &entry) {
            fs_err::remove_file(&entry)?;
            symlink(own, &entry)?;
        }
    }
    Ok(())
}

fn leads_to_checkout(places: &Places, folder: &Path) -> bool {
    entries(folder).iter().any(|entry| {
        if is_group(entry) {
            leads_to_checkout(places, entry)
        } else {
            own_like_of(places, entry).is_some()
        }
    })
}

/// A scope, or the folder of the packages' programs.
fn is_group(entry: &Path) -> bool {
    file_name(entry).starts_with('@') || file_name(entry) == ".bin"
}

/// The worktree's like of the checkout's code that `entry` links to. `None` for anything else.
fn own_like_of(places: &Places, entry: &Path) -> Option<PathBuf> {
    if !entry.is_symlink() {
        return None;
    }
    let target = entry.canonicalize().ok()?;
    let inside = target.strip_prefix(places.checkout()).ok()?;
    (!any_part(inside, is_package_folder)).then(|| places.top().join(inside))
}
