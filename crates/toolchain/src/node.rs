//! JavaScript's package managers.

use crate::folder::Folder;

pub struct Manager {
    pub name: &'static str,
    lock_files: &'static str,
    /// Runs a program from `node_modules`, and never downloads one.
    pub(crate) exec: &'static str,
    /// Installs what the lock file says, and leaves that as it is.
    install_locked: &'static str,
    install_unlocked: &'static str,
}

static MANAGERS: [Manager; 4] = [
    Manager {
        name: "pnpm",
        lock_files: "pnpm-lock.yaml",
        exec: "pnpm exec",
        install_locked: "pnpm install --frozen-lockfile",
        install_unlocked: "pnpm install --no-lockfile",
    },
    Manager {
        name: "yarn",
        lock_files: "yarn.lock",
        exec: "yarn run",
        // Later versions call it `--immutable`, and still take this name.
        install_locked: "yarn install --frozen-lockfile",
        install_unlocked: "yarn install",
    },
    Manager {
        name: "bun",
        lock_files: "bun.lock bun.lockb",
        exec: "bun run",
        install_locked: "bun install --frozen-lockfile",
        install_unlocked: "bun install --no-save",
    },
    Manager {
        name: "npm",
        lock_files: "package-lock.json npm-shrinkwrap.json",
        exec: "npx --no-install",
        install_locked: "npm ci",
        install_unlocked: "npm install --no-package-lock",
    },
];

/// The one that the nearest package declares or has a lock file of, else npm.
pub fn manager(folder: &Folder) -> &'static Manager {
    let used_in = |folder: Folder| {
        let package = folder.json("package.json");
        let pinned = package["packageManager"].as_str().unwrap_or_default();
        let declared = MANAGERS.iter().find(|manager| pinned.starts_with(manager.name));
        let locked = || MANAGERS.iter().find(|manager| folder.has_any(manager.lock_files));
        declared.or_else(locked).or(folder.has("pnpm-workspace.yaml").then_some(&MANAGERS[0]))
    };
    folder.upwards().find_map(used_in).unwrap_or(&MANAGERS[3])
}

/// `None` for a workspace's member, and for a package that depends on nothing.
pub(crate) fn install(folder: &Folder) -> Option<String> {
    let manager = manager(folder);
    if folder.has_any(manager.lock_files) {
        return Some(manager.install_locked.to_owned());
    }
    let is_workspace = |folder: &Folder| {
        folder.has("pnpm-workspace.yaml") || !folder.json("package.json")["workspaces"].is_null()
    };
    if folder.upwards().skip(1).any(|above| is_workspace(&above)) {
        return None;
    }
    let package = folder.json("package.json");
    let depends = ["dependencies", "devDependencies"].iter().any(|key| package[key].is_object());
    (depends || is_workspace(folder)).then(|| manager.install_unlocked.to_owned())
}
