//! A private folder that does not outlive us, however we die.

use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::descriptors::without_stray_pipes;

/// Waits on a pipe from us. If that closes without a line, we were killed, and the jobs that work
/// in the folder get the time that their own watchdog gives them. Tests leave read-only folders.
const SWEEPER: &str = r#"trap '' TERM HUP INT; PATH=$PATH:/usr/bin:/bin; read -r _ || sleep 3
    rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }"#;
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const MOST_ALIKE: usize = 1000;

pub struct TempFolder {
    path: PathBuf,
    sweeper: Child,
}

impl TempFolder {
    /// It is called `name` unless that is taken, so that a tool that caches by path knows it again.
    pub fn new(name: &str) -> io::Result<Self> {
        let path = make_folder(name)?;
        let mut sweeper = Command::new("/bin/sh");
        sweeper.args(["-c", SWEEPER, "sh"]).arg(&path).current_dir("/").process_group(0);
        sweeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        match without_stray_pipes(&mut sweeper).spawn() {
            Ok(sweeper) => Ok(Self { path, sweeper }),
            Err(error) => std::fs::remove_dir(path).and(Err(error)),
        }
    }

    /// With its symlinks resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn make_folder(name: &str) -> io::Result<PathBuf> {
    let temp = std::env::temp_dir().canonicalize()?;
    for number in 0..MOST_ALIKE {
        let path = temp.join(format!("{name}-{number}"));
        match DirBuilder::new().mode(0o700).create(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| path),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

impl Drop for TempFolder {
    /// Removing a large folder can take minutes, so the sweeper may finish after we have gone.
    fn drop(&mut self) {
        if let Some(mut pipe) = self.sweeper.stdin.take() {
            let _ = pipe.write_all(b"\n");
        }
        let deadline = Instant::now() + LONGEST_WAIT;
        while matches!(self.sweeper.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
