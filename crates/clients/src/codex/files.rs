//! Where Codex looks for its hooks, and what keeps it from running them.

use serde_json::Value;

use crate::claude::files::say_on_start;
use crate::claude::wiring;
use crate::layout::{
    Approval, Base, File, Format, Holds, Layout, Mistake, Off, Pages, Scope, Switch,
};

const PROJECT_HOOKS: &str = ".codex/hooks.json";
const CONFIG: Holds = Holds::Switches(Format::Toml);
const HOOK_TYPES: [&str; 4] = ["command", "prompt", "agent", "mcp_tool"];

/// Codex loads the `.codex` of each folder from the top down to where it starts, so the one at the
/// top holds for every session.
pub const LAYOUT: Layout = Layout {
    home_folder: ".codex",
    home_variable: "CODEX_HOME",
    files: &[
        File { scope: Scope::User, base: Base::Home, name: "config.toml", holds: CONFIG },
        File { scope: Scope::User, base: Base::Home, name: "hooks.json", holds: Holds::Wiring },
        File { scope: Scope::Project, base: Base::Top, name: ".codex/config.toml", holds: CONFIG },
        File { scope: Scope::Project, base: Base::Top, name: PROJECT_HOOKS, holds: Holds::Wiring },
    ],
    signs: &[".codex"],
    exec_key: None,
    takes_bom: false,
    mistakes,
    switches: &[
        Switch { key: "features.hooks", off: Off::AllAt(false) },
        Switch { key: "features.codex_hooks", off: Off::AllAt(false) },
        Switch { key: "hooks.state.*.enabled", off: Off::OneAt(false) },
        Switch { key: "hooks.state.*.trusted_hash", off: Off::IfLost },
        Switch { key: "projects.*.trust_level", off: Off::IfLost },
    ],
    switching_off: &[
        "codex --disable=hooks|--disable=codex_hooks|--ignore-user-config",
        "codex -c=*hooks*=*false*|--config=*hooks*=*false*",
        "codex features disable hooks|codex_hooks",
    ],
    switching_off_variables: &[],
    on_start: "startup|resume",
    say_on_start,
    pages: Pages {
        shared: "AGENTS.md",
        own: None,
        prefers_own: |_, _| false,
        overriding: Some("AGENTS.override.md"),
    },
    has_roles: false,
    trust_step,
    approves_each_hook: true,
    is_approved,
};

fn trust_step(scope: Scope) -> Option<&'static str> {
    Some(match scope {
        Scope::User => {
            "start `codex` and trust the new hooks when it asks. Until then, and after any change \
             to them, `codex exec` skips them without a word"
        }
        Scope::Project | Scope::Local => {
            "start `codex` here, trust the folder, and trust the new hooks when it asks. Until \
             then, and after any change to them, `codex exec` skips them without a word"
        }
    })
}

/// A hook's record is named `FILE:event:GROUP:INDEX`. Only Codex can tell whether its hash is
/// still that of the hook.
fn is_approved(Approval { scope, path, wiring, records, folder, .. }: &Approval) -> bool {
    // A linked worktree has the approvals of its main checkout.
    let in_main = git::main_checkout(folder).map(|main| main.join(PROJECT_HOOKS));
    let in_main = in_main.filter(|_| *scope == Scope::Project);
    let file = format!("{}:", in_main.as_deref().unwrap_or(path).display());
    let states = records.iter().filter_map(|config| config["hooks"]["state"].as_object());
    let approved: Vec<_> = states
        .flatten()
        .filter(|(_, state)| state["trusted_hash"].is_string() && state["enabled"] != false)
        .filter_map(|(key, _)| Some(key.strip_prefix(&file)?.replace('_', "")))
        .collect();
    wiring::ours(wiring).iter().all(|hook| {
        let (group, index) = hook.position;
        approved.contains(&format!("{}:{group}:{index}", hook.event.to_lowercase()))
    })
}

/// Any value that it cannot read voids the whole file.
fn mistakes(settings: &Value) -> Vec<Mistake> {
    let Some(fields) = settings.as_object() else {
        return vec![Mistake::voiding("the file must hold one JSON object".into())];
    };
    let unknown = fields.keys().filter(|key| *key != "hooks" && *key != "description");
    let mut fixes: Vec<_> = unknown
        .map(|key| format!("remove `{key}`; only `hooks` and `description` may stand there"))
        .collect();
    if !settings.get("hooks").is_none_or(Value::is_object) {
        fixes.push("`hooks` must be an object".into());
    }
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        if !groups.is_array() {
            fixes.push(format!("`hooks.{event}` must be an array"));
        }
    }
    for wiring::Wired { event, entry, .. } in wiring::hooks(settings) {
        if !entry["timeout"].is_null() && !entry["timeout"].is_u64() {
            fixes.push(format!("a `timeout` under `hooks.{event}` must be a whole number"));
        }
        if !HOOK_TYPES.iter().any(|kind| entry["type"] == *kind) {
            fixes.push(format!("a hook under `hooks.{event}` needs \"type\": \"command\""));
        }
    }
    fixes.into_iter().map(Mistake::voiding).collect()
}
