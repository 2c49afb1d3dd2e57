//! The client's English for how a call came out. Exit codes and refusals have no field of their
//! own.
//!
//! It marks a cut in long output with the words of `text::cut_mark`, so output passes as it is.

use std::path::PathBuf;
use std::time::Duration;

use agent::{Call, CallResult, Exit, Purpose, QUESTION_OPENING, Report, ShellOutcome, Tool};
use serde_json::Value;

const TOOL_ERROR: &str = "<tool_use_error>";
/// How the result of a call that did not get to run begins.
const REFUSALS: [&str; 7] = [
    TOOL_ERROR,
    "PreToolUse:",
    "The user doesn't want to",
    "Permission for this",
    "Permission to use",
    "Claude requested permissions",
    "This command requires approval",
];

/// From the `tool_response` of a Bash call that the client counts as a success.
pub fn shell(response: &Value, duration: Duration) -> ShellOutcome {
    let field = |name: &str| response[name].as_str();
    if let Some(task) = field("backgroundTaskId") {
        let output = field("backgroundOutputPath").unwrap_or_default().into();
        return ShellOutcome::Backgrounded { task: task.to_owned(), output };
    }
    let exit = if response["interrupted"] == true {
        Exit::Unknown
    } else if field("returnCodeInterpretation").is_some() {
        // Exit code 1 counts as a success after a last `grep`, `diff` or `test`, even one that
        // never ran.
        Exit::Code(1)
    } else {
        Exit::Code(0)
    };
    ShellOutcome::Ended {
        exit,
        output: field("stdout").unwrap_or_default().to_owned(),
        full_output: field("persistedOutputPath").map(PathBuf::from),
        duration,
    }
}

/// From the `error` of a Bash call that failed.
pub fn failed_shell(error: &str, duration: Duration) -> ShellOutcome {
    let (exit, output) = split_exit(error).unwrap_or((Exit::Unknown, error));
    ShellOutcome::Ended { exit, output: output.to_owned(), full_output: None, duration }
}

/// From the `tool_response` of a call in a batch.
pub fn as_the_model_saw(call: &Call, response: Value) -> CallResult {
    let text = response_text(response);
    if let Some(reason) = refusal(&text) {
        return CallResult::Refused(reason.to_owned());
    }
    if call.purpose() == Some(Purpose::Delegate) {
        return CallResult::Delegated(report(text));
    }
    if let Tool::Shell(_) = call.tool {
        if let Some((exit, output)) = split_exit(&text) {
            return CallResult::Returned { exit, output: output.to_owned() };
        }
        // A command that outlasts its timeout is not killed. The client says so below its output.
        let timed_out = |line: &str| {
            line.starts_with("Command did not complete") && line.contains("moved to the background")
        };
        if text.starts_with("Command running in background") || text.lines().any(timed_out) {
            return CallResult::Backgrounded(text);
        }
    }
    CallResult::Returned { exit: Exit::Code(0), output: text }
}

pub fn report(text: String) -> Report {
    Report { is_blank: text.contains("returned no output"), text }
}

fn refusal(text: &str) -> Option<&str> {
    // Under `-p` a hook's question comes back as its bare reason.
    let is_question =
        text.strip_prefix(QUESTION_OPENING).is_some_and(|rest| rest.starts_with(" ("));
    let is_refusal = is_question || REFUSALS.iter().any(|opening| text.starts_with(opening));
    is_refusal.then(|| text.trim_start_matches(TOOL_ERROR).trim_end_matches("</tool_use_error>"))
}

/// Takes apart a failed command's result, which starts with the line `Exit code N`.
fn split_exit(result: &str) -> Option<(Exit, &str)> {
    let (first_line, output) = result.split_once('\n').unwrap_or((result, ""));
    let code = first_line.strip_prefix("Exit code ")?.parse().ok()?;
    if output.starts_with("Command timed out") {
        return Some((Exit::TimedOut, output));
    }
    Some((Exit::Code(code), output))
}

fn response_text(response: Value) -> String {
    match response {
        Value::String(text) => text,
        Value::Array(blocks) if blocks.iter().all(|block| block["text"].is_string()) => {
            blocks.iter().filter_map(|block| block["text"].as_str()).collect()
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exit_code_is_in_the_first_line() {
        assert_eq!(split_exit("Exit code 101\nboom"), Some((Exit::Code(101), "boom")));
        assert_eq!(split_exit("Exit code 7"), Some((Exit::Code(7), "")));
        let timeout = split_exit("Exit code 143\nCommand timed out after 1s");
        assert_eq!(timeout.map(|(exit, _)| exit), Some(Exit::TimedOut));
        assert_eq!(split_exit("ok\nExit code 1"), None);
    }

    #[test]
    fn a_refusal_loses_its_tags() {
        assert_eq!(refusal("<tool_use_error>No such file</tool_use_error>"), Some("No such file"));
        assert!(refusal("Needs a yes (force-push): `git push -f`").is_some());
        assert_eq!(refusal("Permission denied"), None);
    }

    #[test]
    fn the_clients_cut_reads_as_ours() {
        let recorded = "a\n\n... [20011 characters truncated] ...\n\nz";
        assert!(recorded.contains(&text::cut_mark(20011)));
    }
}
