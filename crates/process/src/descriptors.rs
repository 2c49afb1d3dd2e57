//! Keeping our other pipes from a child that may live long.
//!
//! macOS has no `pipe2`, so a new pipe is marked close-on-exec a moment after it is made. A child
//! that another thread starts in that moment inherits it, and whoever reads the pipe to its end
//! then waits for that child.

use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::{FdFlags, fcntl_setfd};

/// A new descriptor gets the lowest free number, and we never hold this many.
const MOST_DESCRIPTORS: RawFd = 1024;

/// Elsewhere pipes are safe from the start, and this would forgo the faster `posix_spawn`.
pub fn without_stray_pipes(command: &mut Command) -> &mut Command {
    if cfg!(target_os = "macos") { with_standard_streams_alone(command) } else { command }
}

#[expect(unsafe_code, reason = "only the child can see its descriptors while no thread adds one")]
fn with_standard_streams_alone(command: &mut Command) -> &mut Command {
    // SAFETY: between fork and exec this calls only `fcntl`, which is async-signal-safe. It closes
    // nothing, and merely fails for a number that is not in use.
    unsafe {
        command.pre_exec(|| {
            for number in 3..MOST_DESCRIPTORS {
                let _ = fcntl_setfd(BorrowedFd::borrow_raw(number), FdFlags::CLOEXEC);
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn a_pipe_that_is_not_marked_yet_stays_behind() {
        let (_reader, writer) = std::io::pipe().unwrap();
        fcntl_setfd(&writer, FdFlags::empty()).unwrap();
        let mut look = Command::new("/bin/sh");
        look.args(["-c", &format!("test -p /dev/fd/{} && echo held", writer.as_raw_fd())]);
        assert_eq!(look.output().unwrap().stdout, b"held\n");
        assert_eq!(with_standard_streams_alone(&mut look).output().unwrap().stdout, b"");
    }
}
