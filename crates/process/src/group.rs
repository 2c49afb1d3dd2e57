//! A process group that does not outlive us, however we die.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::descriptors::without_stray_pipes;

/// Leads the group and waits on a pipe from us. No handler runs on `kill -9`, but the pipe still
/// closes.
const WATCHDOG: &str = "trap '' TERM HUP INT; read -r _; kill -TERM 0; sleep 2; kill -KILL 0";

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Dropping it kills every member.
pub struct Group(Child);

impl Group {
    pub fn new() -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", WATCHDOG])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        without_stray_pipes(&mut watchdog).process_group(0).spawn().map(Self)
    }

    pub fn spawn(&self, mut command: Command) -> io::Result<Child> {
        let leader = Pid::from_child(&self.0).as_raw_nonzero().get();
        without_stray_pipes(&mut command).process_group(leader).spawn()
    }

    pub fn signal(&self, signal: Signal) {
        // It fails only if the group is gone already.
        let _ = kill_process_group(Pid::from_child(&self.0), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.0.wait();
    }
}

/// From now on Ctrl-C, SIGTERM and a hang-up end the running jobs instead of us. A second signal
/// ends us.
pub fn catch_interrupts() -> io::Result<()> {
    // With two sets of handlers, one signal would count as two.
    static CAUGHT: AtomicBool = AtomicBool::new(false);
    if CAUGHT.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&INTERRUPTED))?;
        signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED))?;
    }
    Ok(())
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
