//! Patterns for commands that are dangerous whatever is on disk, such as `docker compose down
//! -v|--volumes`.
//!
//! The first word is the program. The other plain words are its leading operands, with `*` for
//! anything and `...` for any further operands. Options may stand anywhere. `a|b` is either, and
//! `!a` must be absent.

use shell::{Args, Command};
use text::listed;

/// The program and its arguments, where `python manage.py flush` counts as `manage.py flush`.
pub fn tool(command: &Command) -> (&str, &[String]) {
    match command.args() {
        [script, rest @ ..]
            if !script.starts_with('-')
                && (command.program().starts_with("python")
                    || listed("php ruby node", command.program())) =>
        {
            (script.rsplit('/').next().unwrap_or_default(), rest)
        }
        args => (command.program(), args),
    }
}

/// Whether any of our own patterns matches. Every command meets all of them, so most are ruled out
/// by a substring.
pub fn any(patterns: &[&str], command: &Command) -> bool {
    if patterns.is_empty() {
        return false;
    }
    let program = tool(command).0;
    let start = &program.as_bytes()[..program.len().min(4)];
    !start.is_empty()
        && patterns.iter().any(|pattern| may_name(pattern, start) && matches(pattern, command))
}

/// Whether `start` stands in the pattern's first word. Nearly every pattern ends here, at every call.
fn may_name(pattern: &str, start: &[u8]) -> bool {
    let pattern = pattern.as_bytes();
    let mut programs = pattern.iter().take_while(|byte| **byte != b' ').enumerate();
    programs.any(|(at, byte)| *byte == start[0] && pattern[at..].starts_with(start))
}

pub fn matches(pattern: &str, command: &Command) -> bool {
    let (programs, rest) = pattern.trim().split_once(' ').unwrap_or((pattern.trim(), ""));
    let is = |program: &str| {
        programs.split('|').any(|name| {
            name == program
                || name.strip_suffix('*').is_some_and(|start| program.starts_with(start))
        })
    };
    let words = match tool(command) {
        _ if is(command.program())
            || command.words.first().is_some_and(|path| {
                path.trim_start_matches("./") == programs.trim_start_matches("./")
            }) =>
        {
            command.args()
        }
        (script, words) if is(script) => words,
        _ => return false,
    };
    let args = Args::parse(words, "");
    let rehearses = args.options.iter().any(|(name, value)| {
        listed("help version dry-run dryrun", name)
            && !matches!(value, Some("none" | "false"))
            && (*name != "version" || words.len() == 1)
    });
    let present = |choice: &str| match choice.split_once('=') {
        _ if !choice.starts_with('-') => {
            args.operands.iter().any(|operand| shell::matches(choice, operand))
        }
        Some((option, value)) => {
            words.iter().any(|word| shell::matches(choice, word))
                || words.windows(2).any(|pair| pair[0] == option && shell::matches(value, &pair[1]))
        }
        None => args.has(choice.trim_start_matches('-')),
    };
    let (conditions, operands): (Vec<&str>, Vec<&str>) =
        rest.split_whitespace().partition(|token| token.starts_with(['-', '!']));
    let holds = |token: &&str| {
        token.trim_start_matches('!').split('|').any(present) != token.starts_with('!')
    };
    !rehearses
        // Without a subcommand `-h` may be anything, as in `shutdown -h`.
        && (operands.is_empty() || words.last().is_none_or(|word| word != "-h"))
        && args.operand(0) != "help"
        && args.operands.last() != Some(&"help")
        && conditions.iter().all(holds)
        && leads(&operands, &words[..words.len().min(256)], false)
}

/// We do not know which options take a value, so a word after one may be either that or an operand.
fn leads(operands: &[&str], words: &[String], after_option: bool) -> bool {
    let (Some((wanted, later)), Some((word, rest))) = (operands.split_first(), words.split_first())
    else {
        return operands.is_empty();
    };
    if word.starts_with('-') || word.starts_with('+') {
        return leads(operands, rest, !word.contains('='));
    }
    match *wanted {
        "..." => leads(later, words, false) || leads(operands, rest, false),
        _ => {
            (wanted.split('|').any(|choice| shell::matches(choice, word))
                && leads(later, rest, false))
                || (after_option && leads(operands, rest, false))
        }
    }
}
