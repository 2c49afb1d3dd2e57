//! What a call changed, and whether it was an attempt at a fix.

use agent::NewText;
use serde::{Deserialize, Serialize};
use shell::{Args, Command, Script, Sink};
use text::{listed, redact};

pub const INTERPRETERS: &str = "python python3 node ruby perl php";
const SOURCE_ENDINGS: &str =
    "py rs js jsx ts tsx mjs cjs go rb java kt php c cc cpp h cs ex exs swift scala pl pm";
const PRINTS: &str = "print Print console. dbg! log. logger. logging. puts var_dump t.Log";
/// Of a larger edit only the start is compared, line against line.
const COMPARED_LINES: usize = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Fix,
    /// Mostly lines that print. A fix only if the output stays the same.
    Printing,
    Debugging,
    /// Going back to what git has.
    Revert,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Change {
    pub file: String,
    /// The start of what it removed and added. Empty for a whole file, or a change made through the shell.
    pub diff: String,
    pub purpose: Purpose,
}

impl Change {
    pub fn by_tool(file: &str, new_text: &NewText) -> Self {
        let replacements = match new_text {
            NewText::Replacements(replacements) => replacements.as_slice(),
            NewText::Whole(_) | NewText::Unknown => &[],
        };
        let removed = replacements.iter().flat_map(|edit| lines_only_in(&edit.old, &edit.new));
        let added = replacements.iter().flat_map(|edit| lines_only_in(&edit.new, &edit.old));
        let removed = marked('-', removed);
        let added = marked('+', added);
        let diff = format!(
            "{}\n{}",
            text::clip(removed.trim_end(), 150),
            text::clip(added.trim_end(), 350)
        );
        Change {
            file: file.to_owned(),
            diff: redact(diff.trim()),
            purpose: purpose(&(removed + &added)),
        }
    }

    /// The first change among the commands that the agent typed.
    pub fn by_shell(script: &Script) -> Option<Self> {
        let (command, file) = script
            .commands
            .iter()
            .filter(|it| !it.from_file)
            .find_map(|it| Some((it, edited(script, it)?)))?;
        let reverts = command.program() == "git"
            && command.args().first().is_some_and(|verb| verb != "apply");
        let text = command.input.as_deref().map_or_else(|| command.args().join(" "), str::to_owned);
        let purpose = if reverts { Purpose::Revert } else { purpose(&text) };
        Some(Change { file: script.show(file), diff: String::new(), purpose })
    }
}

fn lines_only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let others: Vec<_> = other.lines().take(COMPARED_LINES).collect();
    let lines = text.lines().take(COMPARED_LINES);
    lines.filter(move |line| !line.trim().is_empty() && !others.contains(line))
}

fn marked<'a>(mark: char, lines: impl Iterator<Item = &'a str>) -> String {
    lines.take(20).map(|line| format!("{mark}{}\n", text::clip(line, 160))).collect()
}

fn purpose(changed: &str) -> Purpose {
    let mostly = |words: &str| {
        let has = |line: &&str| words.split(' ').any(|word| line.contains(word));
        changed.lines().filter(has).count() * 2 > changed.lines().count()
    };
    match (mostly("DEBUG dbg!"), mostly(PRINTS)) {
        (true, _) => Purpose::Debugging,
        (_, true) => Purpose::Printing,
        _ => Purpose::Fix,
    }
}

/// The file that a command is there to change; empty if it does not name one.
fn edited<'a>(script: &'a Script, command: &'a Command) -> Option<&'a str> {
    let (program, args) = (command.program(), command.args());
    let last = || args.last().map(String::as_str);
    match &command.stdout {
        Sink::File(file) if listed("cat echo printf", program) && !file.starts_with("/dev") => {
            file.strip_prefix(&command.cwd).unwrap_or(file).to_str()
        }
        _ if listed("sed perl", program) && Args::parse(args, "e f I M").has("i in-place") => {
            last()
        }
        _ if listed(INTERPRETERS, program) => rewritten(script, command),
        _ if listed("mv cp", program) || program == "tee" && command.input.is_some() => last(),
        _ if program == "git" => {
            listed("apply checkout restore stash", args.first()?).then_some("")
        }
        _ => (program == "patch").then_some(""),
    }
}

/// The source file that inline code writes; empty if it replaces text in a file that it does not spell out.
fn rewritten<'a>(script: &'a Script, interpreter: &Command) -> Option<&'a str> {
    // `shell` lists the code's plain writes as calls of `tee`.
    let calls = script.commands[interpreter.id + 1..]
        .iter()
        .take_while(|it| it.parent == Some(interpreter.id));
    let mut written =
        calls.filter(|it| it.program() == "tee").filter_map(|it| it.args().last()).peekable();
    let code = interpreter.args().iter().map(String::as_str).chain(interpreter.input.as_deref());
    let has =
        |words: &str| code.clone().any(|code| words.split(' ').any(|word| code.contains(word)));
    let replaces =
        has(".replace( .replaceAll( .sub( .gsub(") && has(".write( write_text( writeFileSync(");
    match written.peek() {
        Some(_) => written.find(|file| replaces || is_source(file)).map(String::as_str),
        None => (replaces && !has("stdout.write( stderr.write(")).then_some(""),
    }
}

pub fn is_source(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, ending)| listed(SOURCE_ENDINGS, ending))
}
