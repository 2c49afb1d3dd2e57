//! What the client's hooks, and the commands that its agent runs, can know of their session.

use std::env;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

/// Commands get it, and hooks do not.
pub const SESSION: &str = "CODEX_SESSION_ID";

/// No variable tells a hook that this client started it.
static IS_HOOK: AtomicBool = AtomicBool::new(false);

pub(super) fn act_as_hook() {
    IS_HOOK.store(true, Ordering::Relaxed);
}

/// A hook runs in the session's folder, wherever its call does.
pub fn start_folder() -> Option<PathBuf> {
    if IS_HOOK.load(Ordering::Relaxed) { env::current_dir().ok() } else { None }
}

/// The shell of a hook's command gives way to it, so its parent is the client.
pub fn calling_process() -> Option<u32> {
    IS_HOOK.load(Ordering::Relaxed).then(std::os::unix::process::parent_id)
}

pub fn calling_session() -> Option<String> {
    env::var(SESSION).ok()
}
