//! Text on which the parser library would take too long.

use std::sync::mpsc;
use std::thread;

use shuck_parser::ShellDialect;
use shuck_parser::parser::Parser;

use crate::limits;

pub fn is_tractable(text: &str) -> bool {
    !has_deep_parameters(text) && parses_in_time(text, ShellDialect::Bash)
}

/// The library backtracks exponentially over brackets in some expansions, and cannot be
/// interrupted. Text with enough of them is first tried on a thread that can be left behind.
pub fn parses_in_time(text: &str, dialect: ShellDialect) -> bool {
    let has_expansion =
        ["${", "$(", "$[", "[[", "case "].iter().any(|opener| text.contains(opener));
    if !has_expansion
        || text.bytes().filter(|byte| matches!(byte, b'(' | b'{' | b'[')).nth(10).is_none()
    {
        return true;
    }
    let (text, (done, wait)) = (text.to_owned(), mpsc::channel());
    let trial = thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || done.send(Parser::with_dialect(&text, dialect).parse().is_ok()));
    trial.is_err() || wait.recv_timeout(limits::PARSE_TIME).is_ok()
}

/// The library's time grows steeply with the depth of `${...}`.
pub fn has_deep_parameters(text: &str) -> bool {
    let mut depth = 0_usize;
    text.split("${").skip(1).any(|piece| {
        depth += 1;
        let too_deep = depth > limits::PARAMETER_DEPTH;
        depth = depth.saturating_sub(piece.matches('}').count());
        too_deep
    })
}
