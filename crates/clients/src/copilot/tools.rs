//! The client's tools. It gives some of them Claude Code's names, but keeps its own fields.

use std::path::Path;

use agent::{Call, Other, Purpose, Tool};
use serde_json::{Value, json};
use text::listed;

use crate::claude::tools as claude;
use crate::patch::{self, Patch};

pub const SHELL: &str = "Bash";
pub const SUBAGENT: &str = "Agent";
/// With which the agent ends its work in autopilot mode.
pub const TASK_COMPLETE: &str = "task_complete";
/// The client asks the `PermissionRequest` hooks before it runs one of these.
pub const NEEDING_PERMISSION: &str = "Bash Edit Write";

/// Its tools that Claude Code has not.
const PURPOSES: [(Purpose, &str); 3] = [
    (Purpose::Look, "fetch_copilot_cli_documentation session_store_sql web_search lsp"),
    (Purpose::Wait, "read_bash list_bash read_agent list_agents write_agent"),
    // `sql` is for the session's own list of things to do.
    (Purpose::Bookkeeping, "stop_bash sql skill report_intent task_complete exit_plan_mode"),
];
/// Its name for a field, and Claude Code's.
const FIELDS: [(&str, &str); 3] =
    [("file_text", "content"), ("old_str", "old_string"), ("new_str", "new_string")];

/// The calls that one use of a tool stands for before it runs: one for each file that it is about.
pub fn calls_ahead(name: &str, id: &str, input: &Value, cwd: &Path) -> Vec<Call> {
    if let Some(patch) = patch_in(name, input) {
        return patch.calls_ahead(patch::TOOL, id, cwd);
    }
    let paths = &input["paths"];
    let paths = paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice);
    let search = |path: &Value| {
        let mut input = input.clone();
        input["path"] = path.clone();
        call(name, id, &input)
    };
    let searches: Vec<_> = paths.iter().filter(|path| path.is_string()).map(search).collect();
    if searches.is_empty() { vec![call(name, id, input)] } else { searches }
}

/// The same once it has been tried.
pub fn calls_made(name: &str, id: &str, input: &Value) -> Vec<Call> {
    let of_patch = patch_in(name, input).map(|patch| patch.calls_made(patch::TOOL, id));
    of_patch.filter(|calls| !calls.is_empty()).unwrap_or_else(|| vec![call(name, id, input)])
}

/// An input without the text that it would write, which says nothing about a refused call.
pub fn abridged(name: &str, input: &Value) -> Value {
    if let Some(patch) = patch_in(name, input) {
        return json!({"path": patch.files.first().map(|file| file.path)});
    }
    if listed("Edit Write", name) { json!({"path": input["path"]}) } else { input.clone() }
}

/// A GPT model's edit is the bare text of a patch, or has that in its one field.
pub fn patch_in<'a>(name: &str, input: &'a Value) -> Option<Patch<'a>> {
    if name != "Edit" && name != patch::TOOL {
        return None;
    }
    [input, &input["input"], &input["patch"]].into_iter().find_map(Value::as_str).map(Patch::read)
}

fn call(name: &str, id: &str, input: &Value) -> Call {
    let mut call = claude::call(claudes_name(name), id.to_owned(), &claudes_input(name, input));
    call.name = name.to_owned();
    if let Some((purpose, _)) = PURPOSES.iter().find(|(_, tools)| listed(tools, name)) {
        let purpose = *purpose;
        call.tool =
            Tool::Other(Other { purpose, command: None, file: None, pattern: None, request: None });
    }
    call
}

/// A server's tool is `SERVER-TOOL`. Either may have dashes of its own, so each gets all the words
/// that could be its.
fn claudes_name(name: &str) -> String {
    match (name.rsplit_once('-'), name.split_once('-')) {
        (Some((server, _)), Some((_, tool))) => format!("mcp__{server}__{tool}"),
        _ if name == "rg" => "Grep".to_owned(),
        _ => name.to_owned(),
    }
}

fn claudes_input(name: &str, input: &Value) -> Value {
    let mut input = input.clone();
    let Some(fields) = input.as_object_mut() else { return input };
    if name == SHELL {
        let is_async = fields.get("mode").is_some_and(|mode| mode == "async");
        fields.insert("run_in_background".into(), is_async.into());
    } else if listed("Edit Write", name) {
        for (own, claudes) in FIELDS {
            if let Some(value) = fields.remove(own) {
                fields.insert(claudes.into(), value);
            }
        }
        // An edit with no new text takes the old away.
        fields.entry("new_string").or_insert_with(|| "".into());
    }
    input
}

#[cfg(test)]
mod tests {
    use agent::{Action, Request};

    use super::*;

    fn ahead(name: &str, input: Value) -> Vec<Call> {
        calls_ahead(name, "id", &input, Path::new("/nowhere"))
    }

    #[test]
    fn a_search_is_a_read_of_each_of_its_paths() {
        let read = |paths: Value| -> Vec<String> {
            let calls = ahead("Grep", json!({"pattern": "KEY", "paths": paths}));
            let path = |call: Call| match call.tool {
                Tool::Read(read) => read.path.display().to_string(),
                other => panic!("{other:?}"),
            };
            calls.into_iter().map(path).collect()
        };
        assert_eq!(read(json!(["src", ".env"])), ["src", ".env"]);
        assert_eq!(read(json!(".env")), [".env"]);
        assert_eq!(read(json!([])), ["."]);
    }

    #[test]
    fn an_edit_says_what_the_file_will_hold() {
        let after = |name, input| match ahead(name, input).remove(0).tool {
            Tool::Edit(edit) => edit.new_text.applied_to("a b").unwrap(),
            other => panic!("{other:?}"),
        };
        assert_eq!(after("Write", json!({"path": "f", "file_text": "c"})), "c");
        assert_eq!(after("Edit", json!({"path": "f", "old_str": "a", "new_str": "c"})), "c b");
        assert_eq!(after("Edit", json!({"path": "f", "old_str": "a "})), "b");
    }

    #[test]
    fn a_servers_tool_is_read_wherever_its_name_divides() {
        for name in ["prod-db-run_sql", "prod-execute-sql"] {
            let call = ahead(name, json!({"query": "select 1"})).remove(0);
            let Tool::Other(Other { request: Some(Request { addresses, action, .. }), .. }) =
                call.tool
            else {
                panic!("{call:?}")
            };
            assert_eq!(action, Action::Sql("select 1".into()));
            assert!(addresses[0].contains("prod"));
        }
    }

    #[test]
    fn the_sessions_own_database_is_nobodys_data() {
        let call = ahead("sql", json!({"query": "drop table todos"})).remove(0);
        assert_eq!(call.purpose(), Some(Purpose::Bookkeeping));
    }
}
