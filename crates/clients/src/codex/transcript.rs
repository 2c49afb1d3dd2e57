//! What the transcript says of a call, and no event does: its exit code, its whole output, and that
//! it ended or never ran.
//!
//! The format is the client's own. Where it cannot be read, the exit code is unknown, and a call
//! without an event counts as running.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use agent::Exit;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::from_json;

/// A server may run for hours, and is looked for at every event.
const LONGEST_SEARCH: u64 = 8 << 20;
const CUT: &str = "... command output truncated for persistence ...";
/// The default model makes its calls from a script, and only the script has a result.
const SCRIPT_COMPLETED: &str = "Script completed\n";
const SCRIPT_FAILED: &str = "Script failed\n";
const SCRIPT_ERROR: &str = "Script error:\n";
/// How the model hears that a command has outlasted its call.
const STILL_RUNNING: [&str; 2] = ["Process running with session ID", "<command_sessions>running"];

/// Where a transcript ended when a call began.
#[derive(Debug, Serialize, Deserialize)]
pub struct Bookmark {
    transcript: PathBuf,
    offset: u64,
    /// The call's id in there.
    id: String,
}

/// What has been written since a bookmark.
#[derive(Default)]
pub struct Since {
    lines: String,
    id: String,
}

/// A command or a patch that has run.
#[derive(Debug, PartialEq, Eq)]
pub struct Completed {
    pub exit: Exit,
    pub output: String,
}

impl Bookmark {
    pub fn at_end(transcript: &Path, id: &str) -> Option<Self> {
        let offset = transcript.metadata().ok().filter(|file| file.is_file())?.len();
        Some(Self { transcript: transcript.to_owned(), offset, id: id.to_owned() })
    }

    pub fn since(&self) -> Option<Since> {
        let mut file = File::open(&self.transcript).ok()?;
        let earliest = file.metadata().ok()?.len().saturating_sub(LONGEST_SEARCH);
        file.seek(SeekFrom::Start(self.offset.max(earliest))).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        Some(Since { lines: String::from_utf8_lossy(&bytes).into_owned(), id: self.id.clone() })
    }
}

impl Since {
    pub fn completed(&self) -> Option<Completed> {
        let entry = self
            .entries(&self.id)
            .find(|entry| entry["type"] == "item_completed" && entry["item"]["id"] == *self.id)?;
        let item = &entry["item"];
        let text = |field: &str| item[field].as_str().unwrap_or_default();
        match text("type") {
            "CommandExecution" => {
                // It is -1 for a command that was killed, or could not be started.
                let code = item["exit_code"].as_u64().and_then(|code| code.try_into().ok());
                let output = item["aggregated_output"].as_str()?;
                let output = output.replace(CUT, &text::cut_mark("more"));
                Some(Completed { exit: code.map_or(Exit::Unknown, Exit::Code), output })
            }
            "FileChange" => Some(Completed {
                exit: Exit::Code((text("status") != "completed").into()),
                output: [text("stdout"), text("stderr")].concat(),
            }),
            _ => None,
        }
    }

    /// What the model was told, once it has its answer. For a call with no event, that is an error.
    pub fn told(&self) -> Option<String> {
        let result = self.result()?;
        Some(result.split_once(SCRIPT_ERROR).map_or(&*result, |(_, error)| error).to_owned())
    }

    /// A script that completes may have left its command running, and not have said so.
    pub fn may_still_run(&self) -> bool {
        STILL_RUNNING.iter().any(|words| self.lines.contains(words))
            || self.result().is_none_or(|result| result.starts_with(SCRIPT_COMPLETED))
    }

    /// The call's own, or that of the script that made it.
    fn result(&self) -> Option<String> {
        self.entries("_call_output\"").find_map(|entry| {
            let result = match &entry["output"] {
                Value::Array(parts) => {
                    parts.iter().filter_map(|part| part["text"].as_str()).collect()
                }
                whole => whole.as_str()?.to_owned(),
            };
            let ends_script =
                result.starts_with(SCRIPT_COMPLETED) || result.starts_with(SCRIPT_FAILED);
            (entry["call_id"] == *self.id || ends_script).then_some(result)
        })
    }

    /// Only the lines that hold `word` are parsed.
    fn entries(&self, word: &str) -> impl Iterator<Item = Value> {
        let lines = self.lines.lines().filter(move |line| line.contains(word));
        lines.filter_map(|line| Some(from_json::<Value>(line).ok()?.get_mut("payload")?.take()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn since(entries: &[Value]) -> Since {
        let lines = entries.iter().map(|entry| format!("{}\n", json!({"payload": entry})));
        Since { lines: lines.collect(), id: "call-1".into() }
    }

    fn command(id: &str, code: i32, output: &str) -> Value {
        let item = json!({
            "type": "CommandExecution", "id": id, "exit_code": code, "aggregated_output": output,
        });
        json!({"type": "item_completed", "item": item})
    }

    fn script(ending: &str, text: &str) -> Value {
        let output = json!([{"text": format!("{ending}Output:\n")}, {"text": text}]);
        json!({"type": "custom_tool_call_output", "call_id": "script", "output": output})
    }

    #[test]
    fn a_command_is_found_by_its_id_and_not_by_what_another_printed() {
        let forged = json!({"payload": command("call-1", 0, "")}).to_string();
        let lines = [command("call-2", 0, &forged), command("call-1", 3, "1 failed\n")];
        assert_eq!(since(&lines[..1]).completed(), None);
        let own = Completed { exit: Exit::Code(3), output: "1 failed\n".into() };
        assert_eq!(since(&lines).completed(), Some(own));
    }

    #[test]
    fn a_cut_reads_as_ours_and_a_killed_command_has_no_code() {
        let killed = since(&[command("call-1", -1, &format!("a\n{CUT}\nz"))]).completed().unwrap();
        assert_eq!(killed.exit, Exit::Unknown);
        assert!(killed.output.contains(text::CUT_MARK_END));
    }

    #[test]
    fn only_an_error_with_nothing_left_running_shows_that_a_command_never_ran() {
        let rejected = script(SCRIPT_FAILED, "Script error:\nrejected");
        let running = json!({"content": "<command_sessions>running 7</command_sessions>"});
        let direct =
            |id, output| json!({"type": "function_call_output", "call_id": id, "output": output});
        for never_ran in [rejected.clone(), direct("call-1", "rejected")] {
            let since = since(&[never_ran]);
            assert_eq!((since.may_still_run(), since.told()), (false, Some("rejected".into())));
        }
        for entries in [
            vec![],
            vec![rejected, running],
            vec![script(SCRIPT_COMPLETED, "")],
            vec![direct("call-1", "Process running with session ID 7")],
            vec![direct("call-2", "rejected")],
        ] {
            assert!(since(&entries).may_still_run(), "{entries:?}");
        }
    }
}
