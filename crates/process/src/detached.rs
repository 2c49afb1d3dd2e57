//! A child that goes on after we have ended.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::descriptors::without_stray_pipes;

/// It holds none of our pipes, which a client reads to their end, and no signal to our group
/// reaches it. It must end by itself.
pub fn start_detached(command: &mut Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    without_stray_pipes(command).current_dir("/").process_group(0).spawn().map(drop)
}
