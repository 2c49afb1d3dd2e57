//! A tool call boiled down to what says whether it was progress.

use std::path::Path;

use agent::{Call, CallResult, FinishedCall, Purpose, Shell, Tool};
use runners::{Exit, Invocation, Run, Status, normalize};
use serde::{Deserialize, Serialize};
use shell::{Command, InterpreterKind};
use text::listed;

use crate::alarm::Alarm;
use crate::change::Change;
use crate::failure::{self, Failure, brief, hash};

/// They wait, or ask after something that changes by itself.
const WATCHERS: &str = "sleep wait watch ps pgrep jobs top date curl wget nc ping ss netstat lsof \
    gh glab kubectl squeue systemctl journalctl nvidia-smi pg_isready tmux";
const MEASURING: [&str; 4] = ["bench", "hyperfine", "timeit", "cProfile"];
/// Of a long output the end is compared, which is where a verdict is.
const COMPARED_BYTES: usize = 4 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A person spoke, or a session began.
    #[default]
    Fresh,
    /// The agent forgot what it was told. Its loop goes on.
    Compacted,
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
    pub alarm: Option<Alarm>,
}

impl Step {
    pub fn of(finished: &FinishedCall, cwd: &Path, batch: u32) -> Option<Self> {
        let FinishedCall { call, result } = finished;
        if call.purpose() == Some(Purpose::Bookkeeping) {
            return None;
        }
        let file = call.file().and_then(|file| file.strip_prefix(cwd).unwrap_or(file).to_str());
        let mut step = Step { batch, result: hash(result), ..Step::default() };
        if let Tool::Shell(shell) = &call.tool {
            step.call = hash(shell.command.split_whitespace().collect::<Vec<_>>());
            step.label = brief_label(&shell.command);
        } else {
            let subject = file.or(call.pattern()).unwrap_or_default();
            step.call = call.digest;
            step.label = brief_label(&format!("{} {subject}", call.name));
        }
        match (&call.tool, result) {
            (tool, CallResult::Refused(reason)) => step.read_refusal(tool, file, reason, cwd),
            (Tool::Shell(shell), result) => step.read_command(shell, cwd, result),
            (Tool::Edit(edit), _) => {
                step.kind = Kind::Edit;
                step.change = Some(Change::by_tool(file.unwrap_or_default(), &edit.new_text));
            }
            _ => step.kind = kind_of_other(call, file),
        }
        Some(step)
    }

    fn read_refusal(&mut self, tool: &Tool, file: Option<&str>, reason: &str, cwd: &Path) {
        let reason = reason.lines().next().unwrap_or_default();
        // Another edit of the same file is the same try, and so is a command with other options.
        let signature = match (file, tool) {
            (Some(file), _) => hash((file, reason.split('`').next())),
            (None, Tool::Shell(shell)) => hash(gist(&shell.command, cwd)),
            _ => self.call,
        };
        self.kind = Kind::Refused;
        self.failure = Some(Failure { signature, text: brief(reason), ..Failure::default() });
    }

    fn read_command(&mut self, shell: &Shell, cwd: &Path, result: &CallResult) {
        let command = shell.command.as_str();
        let script = shell::read(command, cwd);
        let (exit, output) = match result {
            CallResult::Returned { exit, output } => (*exit, output.as_str()),
            _ => (Exit::Code(0), ""),
        };
        let typed = || script.commands.iter().filter(|command| !command.from_file);
        let tests = Invocation::find(&script, &[]);
        let backgrounded = shell.in_background || matches!(result, CallResult::Backgrounded(_));
        let waits = || {
            typed().any(|command| command.background || watches(command))
                && !tests.as_ref().is_some_and(|tests| tests.certain)
        };
        self.change = Change::by_shell(&script);
        // After a heredoc that edits, the tests are what fails.
        if self.change.is_some()
            && tests.as_ref().is_some_and(|tests| tests.certain)
            && command.contains("<<")
        {
            self.label = brief_label(command.trim_end().lines().last().unwrap_or(command));
        }
        if backgrounded || waits() {
            self.kind = Kind::Wait;
            return;
        }
        // Exit code 1 is how a search says that it found nothing.
        if tests.is_none()
            && effects::script_only_reads(&script)
            && !matches!(exit, Exit::Code(2..))
        {
            self.kind = Kind::Look;
            return;
        }
        let end =
            &output[output.floor_char_boundary(output.len().saturating_sub(COMPARED_BYTES))..];
        // To a benchmark, timings are the result.
        let measures = exit == Exit::Code(0) && MEASURING.iter().any(|word| command.contains(word));
        let compared = if measures { end.into() } else { normalize(end) };
        self.result = hash((exit == Exit::Code(0), output.lines().count(), compared));
        let run = Run { command, cwd, output, exit, began: None };
        let failed = exit != Exit::Code(0);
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
            || self.kind != Kind::Pass && (failed || failure::is_reported_in(end))
        {
            self.failure = Some(Failure::of(&read, end, hash((self.call, self.result))));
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

/// For a call that is neither a command nor an edit.
fn kind_of_other(call: &Call, file: Option<&str>) -> Kind {
    let polls = ["wait", "status", "poll"].iter().any(|word| call.name.contains(word));
    if polls || file.is_some_and(is_log) {
        return Kind::Wait;
    }
    match (&call.tool, call.purpose()) {
        (_, Some(Purpose::Wait)) => Kind::Wait,
        (Tool::Read(_), _) | (_, Some(Purpose::Look)) => Kind::Look,
        _ => Kind::Run,
    }
}

/// The steps after the last that is a `boundary`.
pub fn since(steps: &[Step], boundary: impl Fn(&Step) -> bool) -> &[Step] {
    &steps[steps.iter().rposition(boundary).map_or(0, |at| at + 1)..]
}

fn brief_label(label: &str) -> String {
    text::one_line(&brief(label), 80)
}

/// The programs of a command, each with its first word that is no option.
fn gist(command: &str, cwd: &Path) -> Vec<(String, Option<String>)> {
    let verb = |command: &Command| command.args().iter().find(|arg| !arg.starts_with('-')).cloned();
    shell::read(command, cwd)
        .commands
        .iter()
        .map(|command| (command.program().into(), verb(command)))
        .collect()
}

fn watches(command: &Command) -> bool {
    let (program, args) = (command.program(), command.args());
    listed(WATCHERS, program)
        || listed("docker podman", program) && args.iter().any(|arg| listed("ps logs inspect", arg))
        || listed("tail cat wc", program) && command.id == 0 && args.iter().any(|arg| is_log(arg))
}

fn is_log(file: &str) -> bool {
    [".log", ".out", ".output"].iter().any(|ending| file.ends_with(ending))
}

fn is_script(command: &Command) -> bool {
    command.interpreter().is_some_and(|interpreter| interpreter.kind == InterpreterKind::Script)
        || command.words.first().is_some_and(|word| word.starts_with("./"))
}
