//! Where Copilot CLI looks for its hooks, and what keeps it from running them.

use std::path::Path;

use serde_json::{Value, json};

use crate::layout::{
    Approval, Base, File, Format, Holds, Layout, Mistake, Off, Pages, Scope, Switch,
};

const SETTINGS: Holds = Holds::Switches(Format::JsonWithComments);

const fn users(name: &'static str, holds: Holds) -> File {
    File { scope: Scope::User, base: Base::Home, name, holds }
}

const fn at_top(scope: Scope, name: &'static str, holds: Holds) -> File {
    File { scope, base: Base::Top, name, holds }
}

/// It loads every file in a `hooks` folder, so ours are files of their own. Wherever it starts, it
/// reads a repository's at the top, and Claude Code's settings there too.
pub const LAYOUT: Layout = Layout {
    home_folder: ".copilot",
    home_variable: "COPILOT_HOME",
    files: &[
        users("config.json", SETTINGS),
        users("settings.json", SETTINGS),
        users("hooks/tenterhooks.json", Holds::Wiring),
        at_top(Scope::Project, ".claude/settings.json", SETTINGS),
        at_top(Scope::Project, ".github/copilot/settings.json", SETTINGS),
        at_top(Scope::Project, ".github/hooks/tenterhooks.json", Holds::Wiring),
        at_top(Scope::Local, ".claude/settings.local.json", SETTINGS),
        at_top(Scope::Local, ".github/copilot/settings.local.json", SETTINGS),
        at_top(Scope::Local, ".github/hooks/tenterhooks.local.json", Holds::Wiring),
    ],
    signs: &[".github/hooks", ".github/copilot", ".github/copilot-instructions.md"],
    exec_key: Some("exec"),
    takes_bom: true,
    mistakes,
    switches: &[
        Switch { key: "disableAllHooks", off: Off::AllAt(true) },
        Switch { key: "disabledHooks", off: Off::IfListed },
        Switch { key: "trustedFolders", off: Off::IfLost },
    ],
    switching_off: &[
        "copilot config disableAllHooks true|on",
        "copilot config disabledHooks * !--rm",
        "copilot config trustedFolders --rm",
    ],
    switching_off_variables: &[],
    on_start: "",
    say_on_start: |words| json!({"additionalContext": words}),
    pages: Pages {
        shared: "AGENTS.md",
        own: Some(".github/instructions/tenterhooks.instructions.md"),
        prefers_own: |_, _| false,
        overriding: None,
    },
    has_roles: false,
    trust_step,
    approves_each_hook: false,
    is_approved,
};

/// The user's own hooks always run.
fn trust_step(scope: Scope) -> Option<&'static str> {
    (scope != Scope::User).then_some(
        "start `copilot` at the top of the repository, and trust the folder for good. Until then \
         `copilot -p` skips the hooks without a word, unless it has `--trust-folder`",
    )
}

fn is_approved(Approval { scope, folder, records, .. }: &Approval) -> bool {
    let top = git::root_around(folder).unwrap_or(folder);
    let trusted = records.iter().filter_map(|config| config["trustedFolders"].as_array());
    let mut trusted = trusted.flatten().filter_map(Value::as_str);
    *scope == Scope::User || trusted.any(|above| top.starts_with(Path::new(above)))
}

/// In a file of hooks it drops a bad entry alone.
fn mistakes(settings: &Value) -> Vec<Mistake> {
    if !settings.is_object() {
        return vec![Mistake::voiding("the file must hold one JSON object".into())];
    }
    let mut fixes = Vec::new();
    if settings.get("version").is_some_and(|version| version != 1) {
        fixes.push("`version` must be 1".to_owned());
    }
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        if !groups.is_array() {
            fixes.push(format!("`hooks.{event}` must be an array"));
        }
    }
    fixes.into_iter().map(Mistake::voiding).collect()
}
