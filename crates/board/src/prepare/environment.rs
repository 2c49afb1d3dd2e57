//! The variables of every command in a worktree: its set-up, its checks, its agents and their
//! hooks. The person's shell leads to the person's checkout in many ways.

use std::path::{Path, PathBuf};

use git::Git;
use process::Variables;
use text::listed;
use toolchain::redirect::{CHECKOUT, Redirect};

use super::places::Places;

/// A variable with one of these words in its name locates a tool's own files, and no code.
const TOOLS_OWN: &str = "HOME XDG TMPDIR CACHE GIT SSL CERTS TENTER";
/// Each of Cargo's output folders: its variables, and its key in Cargo's config.
const CARGO_FOLDERS: [(&str, &str); 2] = [
    ("CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR", "target-dir"),
    ("CARGO_BUILD_BUILD_DIR", "build-dir"),
];

pub fn variables(places: &Places) -> Variables {
    let redirect = &places.redirect;
    let mut variables = Variables::default();
    for (name, value) in variables.all() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && !is_tools_own(name)
        {
            let moved = redirect.variable(name, value, |folder| holds_tools(redirect, folder));
            if moved != value {
                variables.set(name, moved);
            }
        }
    }
    for name in git::REDIRECTING {
        variables.unset(name);
    }
    if let Some(active) = active_venv() {
        activate(&mut variables, &active, &places.twin_of(&active));
    }
    // uv would install the worktree's package into the environment that this names.
    if let Some(shared) = absolute("UV_PROJECT_ENVIRONMENT") {
        variables.set("UV_PROJECT_ENVIRONMENT", places.twin_of(&shared));
    }
    // Cargo takes two checkouts of a workspace for one, and would run what the other built.
    for (names, key) in CARGO_FOLDERS {
        if names.split(' ').any(|name| absolute(name).is_some()) || cargo_config().contains(key) {
            names.split(' ').for_each(|name| variables.set(name, places.own.join("target")));
        }
    }
    redirect.hook_python(&mut variables, &places.python_hook());
    variables.set(CHECKOUT, &redirect.real);
    variables
}

/// The Python virtual environment that the person has activated.
pub fn active_venv() -> Option<PathBuf> {
    absolute("VIRTUAL_ENV").filter(|venv| venv.join("bin/python").exists())
}

fn activate(variables: &mut Variables, active: &Path, twin: &Path) {
    let path = variables.get("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path)
        .map(|folder| if folder == active.join("bin") { twin.join("bin") } else { folder });
    if let Ok(path) = std::env::join_paths(folders) {
        variables.set("PATH", path);
    }
    variables.set("VIRTUAL_ENV", twin);
}

fn is_tools_own(name: &str) -> bool {
    name.ends_with("_CONFIG_DIR") || name.split('_').any(|word| listed(TOOLS_OWN, word))
}

/// Whether a folder of the checkout holds programs that a worktree has no way to get, as those of
/// direnv and pixi do. The project's scripts, builds and packages are the worktree's own.
fn holds_tools(redirect: &Redirect, folder: &Path) -> bool {
    let Ok(inside) = folder.strip_prefix(&redirect.real) else { return false };
    let inside = inside.to_string_lossy();
    let is_ignored = || {
        let ignored = Git::at(&redirect.real).ignored(format!("{inside}/\0").as_bytes());
        ignored.is_ok_and(|ignored| !ignored.is_empty())
    };
    !effects::generated::is_installed(&format!("{inside}/"))
        && !folder.with_file_name("pyvenv.cfg").exists()
        && is_ignored()
}

fn absolute(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The user's own, without its comments.
fn cargo_config() -> String {
    let home = absolute("CARGO_HOME").or_else(|| Some(state::home()?.join(".cargo")));
    let read = |name| std::fs::read_to_string(home.as_ref()?.join(name)).ok();
    let config = read("config.toml").or_else(|| read("config")).unwrap_or_default();
    config.lines().filter(|line| !line.trim_start().starts_with('#')).collect()
}
