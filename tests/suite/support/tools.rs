//! The only programs of this machine that a sandbox can find.
//!
//! Tenterhooks acts on what is installed: with pytest on PATH, it would find a check in any project
//! that has a Python test. So a sandbox gets links to the tools listed here, not the real PATH.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// POSIX utilities, and `mktemp`, `seq` and `tar`, which both Linux and macOS come with.
const SYSTEM: &str = "awk basename cat chmod cksum cmp cp cut date dd dirname echo env expr false \
    find grep head ln ls mkdir mkfifo mktemp mv od printf pwd rm rmdir sed seq sh sleep sort split \
    tail tar tee test touch tr true uname wc xargs";
/// What rustc links with. On macOS, Tenterhooks also asks `ps` about processes.
const PLATFORM: &str = if cfg!(target_os = "macos") { "cc ld ps xcrun" } else { "cc ld" };
const DEVELOPMENT: &str = "cargo git rustc rustdoc";

/// Fills a sandbox's folder of tools.
pub fn link_all(folder: &Path) {
    // The system's own come first, since a wrapper such as ccache's `cc` needs the real PATH.
    let mut system_first = OsString::from("/usr/bin:/bin:");
    system_first.push(real_path());
    for name in SYSTEM.split(' ').chain(PLATFORM.split(' ')) {
        link(&find(name, &system_first), &folder.join(name));
    }
    link_installed(folder, DEVELOPMENT);
}

/// Links each of the space-separated `names` to what the person who runs the tests would get.
pub fn link_installed(folder: &Path, names: &str) {
    for name in names.split(' ') {
        link(&find(name, &real_path()), &folder.join(name));
    }
}

fn real_path() -> OsString {
    std::env::var_os("PATH").unwrap_or_default()
}

fn find(name: &str, path: &OsString) -> PathBuf {
    let cwd = std::env::current_dir().unwrap();
    process::find_program(name, path, &cwd)
        .unwrap_or_else(|| panic!("this test needs `{name}`, which is not on PATH"))
}

fn link(program: &Path, link: &Path) {
    if let Err(error) = std::os::unix::fs::symlink(program, link) {
        assert_eq!(error.kind(), ErrorKind::AlreadyExists, "{}", link.display());
    }
}
