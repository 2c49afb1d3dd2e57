//! The client's tools, sorted by what they can do.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use agent::{Call, Edit, NewText, Other, Purpose, Read, Replacement, Search, Shell, Tool};
use serde_json::Value;
use text::listed;

/// The tool through which an agent hands in the answer that `--json-schema` asks for.
pub const STRUCTURED_OUTPUT: &str = "StructuredOutput";

const PURPOSES: [(Purpose, &str); 5] = [
    (Purpose::Look, "Read Glob LS WebFetch WebSearch ToolSearch LSP"),
    (
        Purpose::Wait,
        "BashOutput TaskOutput Monitor Sleep ScheduleWakeup TaskList TaskGet SendMessage",
    ),
    (
        Purpose::Bookkeeping,
        "TodoWrite TaskCreate TaskUpdate TaskStop KillShell AskUserQuestion EnterPlanMode \
         ExitPlanMode StructuredOutput",
    ),
    (Purpose::Delegate, "Agent Task"),
    // A shell or an edit gets here only with its command or its file missing, and is rejected.
    (Purpose::Harmless, "Skill Bash Edit Write NotebookEdit"),
];

pub fn call(name: String, id: String, input: &Value) -> Call {
    let mut hasher = DefaultHasher::new();
    (&name, input).hash(&mut hasher);
    let tool = known_tool(&name, input).unwrap_or_else(|| other_tool(&name, input));
    Call { id, name, tool, digest: hasher.finish(), beside: Vec::new() }
}

fn known_tool(name: &str, input: &Value) -> Option<Tool> {
    let path = || file(input).or_else(|| text(input, "path").map(PathBuf::from));
    let edit = |new_text| Some(Tool::Edit(Edit { path: path()?, new_text }));
    match name {
        "Bash" => Some(Tool::Shell(Shell {
            command: text(input, "command")?,
            in_background: input["run_in_background"] == true,
        })),
        "Write" => edit(text(input, "content").map_or(NewText::Unknown, NewText::Whole)),
        "Edit" | "MultiEdit" => {
            edit(replacements(input).map_or(NewText::Unknown, NewText::Replacements))
        }
        "NotebookEdit" => edit(NewText::Unknown),
        "Read" => Some(Tool::Read(Read { path: path()?, search: None })),
        "Grep" => Some(Tool::Read(Read {
            path: path().unwrap_or_else(|| ".".into()),
            search: Some(Search {
                pattern: text(input, "pattern").unwrap_or_default(),
                glob: text(input, "glob").or_else(|| Some(format!("*.{}", text(input, "type")?))),
                shows_lines: input["output_mode"] == "content",
                ignores_case: input["-i"] == true,
                lines_before: context_lines(input, "-B"),
                lines_after: context_lines(input, "-A"),
            }),
        })),
        _ => None,
    }
}

/// A match that may span lines can bring any of them along.
fn context_lines(input: &Value, side: &str) -> usize {
    if input["multiline"] == true {
        return usize::MAX;
    }
    let counts = [side, "-C", "context"].into_iter().filter_map(|field| input[field].as_u64());
    counts.max().map_or(0, |count| count.try_into().unwrap_or(usize::MAX))
}

fn other_tool(name: &str, input: &Value) -> Tool {
    let known = PURPOSES.iter().find(|(_, tools)| listed(tools, name));
    let discards = input["action"] == "remove" && input["discard_changes"] == true;
    let purpose = match known {
        Some((purpose, _)) => *purpose,
        None if name == "ExitWorktree" && discards => Purpose::DiscardWorktree,
        None => Purpose::Unknown,
    };
    Tool::Other(Other {
        purpose,
        command: text(input, "command"),
        file: file(input),
        pattern: text(input, "pattern"),
        request: crate::mcp::request(name, input),
    })
}

fn replacements(input: &Value) -> Option<Vec<Replacement>> {
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let replacement = |edit: &Value| {
        Some(Replacement {
            old: text(edit, "old_string").unwrap_or_default(),
            new: text(edit, "new_string")?,
            everywhere: edit["replace_all"] == true,
        })
    };
    edits.iter().map(replacement).collect()
}

fn file(input: &Value) -> Option<PathBuf> {
    text(input, "file_path").or_else(|| text(input, "notebook_path")).map(PathBuf::from)
}

fn text(input: &Value, field: &str) -> Option<String> {
    input[field].as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn named(name: &str, input: Value) -> Call {
        call(name.into(), String::new(), &input)
    }

    #[test]
    fn a_monitor_waits_but_still_runs_a_command() {
        let monitor = named("Monitor", json!({"command": "tail -f log"}));
        assert_eq!(monitor.purpose(), Some(Purpose::Wait));
        assert_eq!(monitor.command(), Some("tail -f log"));
    }

    #[test]
    fn a_tool_that_we_do_not_know_may_do_anything() {
        assert_eq!(named("mcp__db__query", json!({})).purpose(), Some(Purpose::Unknown));
    }

    #[test]
    fn an_edit_that_does_not_say_its_text_is_not_taken_for_an_empty_one() {
        for tool in ["Write", "Edit"] {
            let call = named(tool, json!({"file_path": "a", "old_string": "b"}));
            assert!(matches!(call.tool, Tool::Edit(Edit { new_text: NewText::Unknown, .. })));
        }
    }

    #[test]
    fn a_search_without_a_path_is_of_the_current_folder() {
        let grep = named("Grep", json!({"pattern": "KEY"}));
        let Tool::Read(Read { path, search: Some(search) }) = grep.tool else { panic!("{grep:?}") };
        assert_eq!(path, PathBuf::from("."));
        assert!(!search.shows_lines);
    }
}
