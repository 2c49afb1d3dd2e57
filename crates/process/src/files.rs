//! Whether a file is in use.

use std::path::Path;
use std::process::Command;

/// Whether any process that we can see has `path` open, or had it open when it was deleted.
pub fn is_open(path: &Path) -> bool {
    if !cfg!(target_os = "linux") {
        let users = Command::new("lsof").args(["-t", "--"]).arg(path).output();
        return users.is_ok_and(|users| !users.stdout.is_empty());
    }
    let mut deleted = path.as_os_str().to_owned();
    deleted.push(" (deleted)");
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let descriptors =
        entries(Path::new("/proc")).flat_map(|process| entries(&process.path().join("fd")));
    let mut targets = descriptors.filter_map(|descriptor| descriptor.path().read_link().ok());
    targets.any(|target| target == path || target == deleted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_open_only_while_someone_holds_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().canonicalize().unwrap();
        assert!(is_open(&path));
        let _still_there = file.into_temp_path();
        assert!(!is_open(&path));
    }
}
