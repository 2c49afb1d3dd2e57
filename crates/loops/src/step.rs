//! A tool call boiled down to what says whether it was progress.

use crate::change::{Change, INTERPRETERS};
use protocol::ToolCall;
use runners::{Class, Exit, Invocation, Run, Status, TestResult, steady};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shell::{Command, listed};
use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use workspace::{redact, text};

pub const EDIT_TOOLS: &str = "Edit Write NotebookEdit";
pub const READ_TOOLS: &str = "Read Grep Glob LS WebFetch WebSearch ToolSearch LSP";
pub const WAIT_TOOLS: &str =
    "BashOutput TaskOutput Monitor Sleep ScheduleWakeup TaskList TaskGet SendMessage";
/// They neither learn nor change anything about the project.
pub const BOOKKEEPING_TOOLS: &str = "TodoWrite TaskCreate TaskUpdate TaskStop KillShell AskUserQuestion EnterPlanMode ExitPlanMode StructuredOutput";
/// They wait, or ask after something that changes by itself.
const WATCHERS: &str = "sleep wait watch ps pgrep jobs top date curl wget nc ping ss netstat lsof gh glab kubectl squeue \
    systemctl journalctl nvidia-smi pg_isready tmux";
/// How the client words a call that did not get to run.
const REFUSALS: &[&str] = &[
    "<tool_use_error>",
    "PreToolUse:",
    // In `-p` a hook's `ask` comes back as its bare reason; this is the guards'.
    "Needs a yes (",
    "The user doesn't want to",
    "Permission for this",
    "Permission to use",
    "Claude requested permissions",
    "This command requires approval",
];
const MEASURING: [&str; 4] = ["bench", "hyperfine", "timeit", "cProfile"];
/// Of a long output the end is compared, which is where a verdict is.
const COMPARED_BYTES: usize = 4 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A person spoke, or the context was compacted.
    #[default]
    Fresh,
    Look,
    /// Its result may change by itself, so asking again is no loop.
    Wait,
    Edit,
    Run,
    /// A script of the project's, whose exit code may say nothing of whether its output is right.
    Script,
    Pass,
    Refused,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub kind: Kind,
    /// Calls that were made together did not know of each other's results.
    pub batch: u32,
    pub call: u64,
    pub result: u64,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What the agent was told after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alarm: Option<crate::policy::Alarm>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failure {
    pub signature: u64,
    /// Which tests failed, however they did; 0 if none is named.
    pub tests: u64,
    /// Of the first build error; 0 if there is none.
    #[serde(default)]
    pub line: u32,
    pub environment: bool,
    pub text: String,
}

impl Step {
    pub fn of(call: &ToolCall, cwd: &Path, batch: u32) -> Option<Self> {
        let (tool, input) = (call.tool_name.as_str(), &call.tool_input);
        if listed(BOOKKEEPING_TOOLS, tool) {
            return None;
        }
        let result = response(call);
        let field = |name: &str| input[name].as_str();
        let (command, file) = (
            field("command").filter(|_| tool == "Bash"),
            field("file_path").or(field("notebook_path")),
        );
        let file = file.map(|file| {
            Path::new(file)
                .strip_prefix(cwd)
                .ok()
                .and_then(Path::to_str)
                .unwrap_or(file)
        });
        let label = command.map_or_else(
            || format!("{tool} {}", file.or(field("pattern")).unwrap_or_default()),
            str::to_owned,
        );
        let mut step = Step {
            batch,
            call: command.map_or_else(
                || hash((tool, input)),
                |command| hash(command.split_whitespace().collect::<Vec<_>>()),
            ),
            result: hash(&result),
            label: brief_label(&label),
            ..Step::default()
        };
        if REFUSALS.iter().any(|start| result.starts_with(start)) {
            let reason = result
                .trim_start_matches("<tool_use_error>")
                .lines()
                .next()
                .unwrap_or_default();
            // Another `old_string` for the same file is the same try, and so is a command with other options.
            let signature = match (file, command) {
                (Some(file), _) => hash((file, reason.split('`').next())),
                (_, Some(command)) => hash(gist(command, cwd)),
                _ => step.call,
            };
            step.kind = Kind::Refused;
            step.failure = Some(Failure {
                signature,
                text: brief(reason.trim_end_matches("</tool_use_error>")),
                ..Failure::default()
            });
        } else if let Some(command) = command {
            step.read_command(command, cwd, &result, input["run_in_background"] == true);
        } else if listed(EDIT_TOOLS, tool) || tool == "MultiEdit" {
            step.kind = Kind::Edit;
            step.change = Some(Change::by_tool(file.unwrap_or_default(), input));
        } else {
            let polls = ["wait", "status", "poll"]
                .iter()
                .any(|word| tool.contains(word));
            let waits = listed(WAIT_TOOLS, tool) || polls || file.is_some_and(is_log);
            step.kind = if waits {
                Kind::Wait
            } else if listed(READ_TOOLS, tool) {
                Kind::Look
            } else {
                Kind::Run
            };
        }
        Some(step)
    }

    fn read_command(&mut self, command: &str, cwd: &Path, result: &str, background: bool) {
        let script = shell::read(command, cwd);
        let (exit, output) = Exit::split(result).unwrap_or((Exit::Code(0), result));
        let typed = || script.commands.iter().filter(|command| !command.from_file);
        let tests = Invocation::find(&script, &[]);
        let backgrounded = background || output.starts_with("Command running in background");
        let waits = || {
            typed().any(|it| it.background || watches(it))
                && !tests.as_ref().is_some_and(|it| it.certain)
        };
        self.change = Change::by_shell(&script);
        // After a heredoc that edits, the tests are what fails.
        if self.change.is_some()
            && tests.as_ref().is_some_and(|it| it.certain)
            && command.contains("<<")
        {
            self.label = brief_label(command.trim_end().lines().last().unwrap_or(command));
        }
        if backgrounded || waits() {
            self.kind = Kind::Wait;
            return;
        }
        // Exit code 1 is how a search says that it found nothing.
        if tests.is_none() && script.only_reads() && !matches!(exit, Exit::Code(2..)) {
            self.kind = Kind::Look;
            return;
        }
        let end =
            &output[output.floor_char_boundary(output.len().saturating_sub(COMPARED_BYTES))..];
        // To a benchmark, timings are the result.
        let measures = exit == Exit::Code(0) && MEASURING.iter().any(|word| command.contains(word));
        let compared = if measures { end.into() } else { steady(end) };
        self.result = hash((exit == Exit::Code(0), output.lines().count(), compared));
        let (run, failed) = (
            Run {
                command,
                cwd,
                output,
                exit,
            },
            exit != Exit::Code(0),
        );
        let read = tests
            .as_ref()
            .and_then(|tests| tests.read(&run))
            .or_else(|| failed.then(|| runners::read(&run)));
        let read = read.unwrap_or_default();
        self.kind = match read.status {
            Status::Passed => Kind::Pass,
            _ if self.change.is_some() && output.trim().is_empty() => Kind::Edit,
            _ if tests.is_some() && !output.trim().is_empty() && typed().any(is_script) => {
                Kind::Script
            }
            _ => Kind::Run,
        };
        if read.status == Status::Failed
            || self.kind != Kind::Pass && (failed || end.lines().any(complains))
        {
            self.failure = Some(self.failure_in(&read, end));
        }
    }

    fn failure_in(&self, read: &TestResult, end: &str) -> Failure {
        let mut ids: Vec<_> = read.failures.iter().map(|failure| &failure.id).collect();
        ids.sort();
        let details = read.details(7);
        let line = end
            .lines()
            .filter(|_| ids.is_empty())
            .find_map(error_line)
            .unwrap_or_default();
        let (signature, text) = match (details.is_empty(), end.trim()) {
            // New tests that pass beside an old failure are progress.
            (false, _) => (hash((&read.signature, read.passed)), details.as_str()),
            // Two commands that fail without a word have nothing in common.
            (true, "") => (hash((self.call, self.result)), ""),
            (true, end) => (crash(end).unwrap_or(self.result), text::last_lines(end, 3)),
        };
        Failure {
            signature,
            tests: if ids.is_empty() { 0 } else { hash(ids) },
            line,
            environment: read.class == Some(Class::Environment),
            text: brief(text),
        }
    }

    /// The same call with the same result.
    pub fn repeats(&self, other: &Step) -> bool {
        let fails_alike = self.failure.is_some() && self.signature() == other.signature();
        self.call == other.call
            && (self.result == other.result
                || fails_alike
                || self.kind == Kind::Edit && other.kind == Kind::Edit)
    }

    pub fn signature(&self) -> Option<u64> {
        self.failure.as_ref().map(|failure| failure.signature)
    }
}

/// The steps after the last that is a `boundary`.
pub fn since(steps: &[Step], boundary: impl Fn(&Step) -> bool) -> &[Step] {
    &steps[steps.iter().rposition(boundary).map_or(0, |at| at + 1)..]
}

/// A call's result as the model saw it.
pub fn response(call: &ToolCall) -> Cow<'_, str> {
    match &call.tool_response {
        Value::String(text) => text.into(),
        Value::Array(blocks) if blocks.iter().all(|block| block["text"].is_string()) => blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect::<String>()
            .into(),
        other => other.to_string().into(),
    }
}

/// Compared within one session only, so it need not be the same in the next release.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn brief_label(label: &str) -> String {
    text::one_line(&brief(label), 80)
}

fn brief(text: &str) -> String {
    redact(&text::clip(text, 300))
}

/// The programs of a command, each with its first word that is no option.
fn gist(command: &str, cwd: &Path) -> Vec<(String, Option<String>)> {
    let verb = |it: &Command| it.args().iter().find(|arg| !arg.starts_with('-')).cloned();
    shell::read(command, cwd)
        .commands
        .iter()
        .map(|it| (it.program().into(), verb(it)))
        .collect()
}

/// The line that `a.c:7:1: error`, `a.ts(7,1): error` or `--> a.rs:7:1` points to.
fn error_line(line: &str) -> Option<u32> {
    let place = line
        .trim_start()
        .strip_prefix("--> ")
        .or_else(|| Some(line.split_once(": error")?.0))?;
    place.split([':', '(', ',', ')']).nth(1)?.parse().ok()
}

/// A Python traceback without the source lines that it quotes, which are what each fix changes.
fn crash(output: &str) -> Option<u64> {
    let own_words = output.lines().filter(|line| !line.starts_with("    "));
    output
        .contains("Traceback (most")
        .then(|| hash(own_words.map(steady).collect::<Vec<_>>()))
}

fn watches(command: &Command) -> bool {
    let (program, args) = (command.program(), command.args());
    listed(WATCHERS, program)
        || listed("docker podman", program) && args.iter().any(|arg| listed("ps logs inspect", arg))
        || listed("tail cat wc", program) && command.id == 0 && args.iter().any(|arg| is_log(arg))
}

fn is_log(file: &str) -> bool {
    [".log", ".out", ".output"]
        .iter()
        .any(|ending| file.ends_with(ending))
}

fn is_script(command: &Command) -> bool {
    listed(INTERPRETERS, command.program())
        || command.words.first().is_some_and(|it| it.starts_with("./"))
}

/// A line by which output that exits 0, perhaps through a pipe, still reports a failure.
fn complains(line: &str) -> bool {
    [
        "Traceback (most",
        "error:",
        "error[",
        "Error:",
        "ERROR:",
        "FAIL",
    ]
    .iter()
    .any(|start| line.starts_with(start))
        || line.contains(": error")
}
