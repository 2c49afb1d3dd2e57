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
    use std::io::Read;
    use std::process::Stdio;

    use super::*;

    /// A child holds it, since a file of ours is also open in whatever another test has just forked.
    #[test]
    fn a_file_is_open_only_while_someone_holds_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap().join("held");
        let mut holder = Command::new("sh");
        holder.args(["-c", "exec 3>held; echo; read line"]).current_dir(&folder);
        let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        holder.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert!(is_open(&path));
        holder.kill().unwrap();
        holder.wait().unwrap();
        assert!(!is_open(&path));
    }
}
