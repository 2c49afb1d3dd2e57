//! What each program that passes text on makes of it.

use std::ops::Range;

use shell::{Args, Command};
use text::listed;

use super::grep::Grep;
use super::lines::{Extent, Line, Lines};
use super::settings::is_plain_name;
use super::{awk, sed};

const KEEP_LINES: &str = "cat less more bat batcat strings tee";
const MOVE_LINES: &str = "tac nl column uniq sort diff sdiff comm";
const OTHERS: &str = "xxd od hexdump base64 base32 rev paste fold head tail cut grep egrep fgrep \
    rg sed gsed awk gawk jq yq tr gzip bzip2 xz zstd";

pub fn is_filter(program: &str) -> bool {
    [KEEP_LINES, MOVE_LINES, OTHERS].iter().any(|programs| listed(programs, program))
}

/// What `command` prints when it reads `input`.
pub fn through(command: &Command, input: &Lines) -> Lines {
    let words = command.args();
    let understood = match command.program() {
        _ if let Some(grep) = Grep::of_command(command) => Some(grep.select(input, "")),
        "diff" if Args::parse(words, "").has("q brief") => Some(Lines::none()),
        program if listed(KEEP_LINES, program) => Some(input.clone()),
        program if listed(MOVE_LINES, program) => Some(input.clone().among_others()),
        "tr" if words.first().is_some_and(|first| listed("-d \\0 \\000", first)) => {
            Some(input.clone())
        }
        "head" => Some(head(words, input)),
        "tail" => Some(tail(words, input)),
        "cut" => cut(words, input),
        "sed" | "gsed" => sed::run(words, input),
        "awk" | "gawk" => awk::run(words, input),
        "jq" | "yq" => picks_no_value(words).then(Lines::none),
        _ => None,
    };
    understood.unwrap_or_else(|| input.scrambled())
}

/// The `3` of `-n 3` or `-3`. `None` if it counts from the other end.
fn line_count(args: &Args) -> Option<usize> {
    match args.value("n lines") {
        Some(count) if count.starts_with('+') => None,
        Some(count) => count.parse().ok(),
        None => Some(args.options.iter().find_map(|(name, _)| name.parse().ok()).unwrap_or(10)),
    }
}

fn head(words: &[String], input: &Lines) -> Lines {
    let args = Args::parse(words, "n c lines bytes");
    let mut output = input.clone();
    match (args.value("c bytes").map(str::parse), line_count(&args)) {
        (Some(Ok(bytes)), _) if input.extent == Extent::Whole => {
            output.lines = vec![Line::joined(output.lines, "\n").slice(0..bytes)];
        }
        (Some(Ok(bytes)), _) => return input.each(|line| line.slice(0..bytes)),
        (None, Some(count)) if input.extent == Extent::Whole => output.lines.truncate(count),
        _ => {}
    }
    output
}

fn tail(words: &[String], input: &Lines) -> Lines {
    let args = Args::parse(words, "n c lines bytes");
    let mut output = input.clone();
    if let Some(count) = line_count(&args)
        && input.extent == Extent::Whole
        && !args.has("c bytes")
    {
        output.lines.drain(..input.lines.len().saturating_sub(count));
    }
    output
}

fn cut(words: &[String], input: &Lines) -> Option<Lines> {
    let args = Args::parse(words, "d f c b delimiter fields characters bytes");
    if args.has("complement") {
        return None;
    }
    if let Some(list) = args.value("c b characters bytes") {
        let ranges = ranges(list)?;
        let pick =
            |line: &Line| Line::joined(ranges.iter().map(|range| line.slice(range.clone())), "");
        return Some(input.each(pick));
    }
    let ranges = ranges(args.value("f fields")?)?;
    let delimiter = args.value("d delimiter").unwrap_or("\t");
    Some(input.each(|line| {
        let fields = line.split(|byte| delimiter.as_bytes() == [byte]);
        // A line without the delimiter is printed whole.
        let is_whole = fields.len() == 1 && !args.has("s only-delimited");
        let is_picked = |at: &usize| is_whole || ranges.iter().any(|range| range.contains(at));
        let picked = fields.into_iter().enumerate().filter(|(at, _)| is_picked(at));
        Line::joined(picked.map(|(_, field)| field), delimiter)
    }))
}

/// A list such as `1,3-`, counted from zero.
fn ranges(list: &str) -> Option<Vec<Range<usize>>> {
    let bound =
        |text: &str, open: usize| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(bound(first, 1)?.saturating_sub(1)..bound(last, usize::MAX)?)
    };
    list.split(',').map(range).collect()
}

/// Whether a query gives only names, sizes or plain settings.
fn picks_no_value(words: &[String]) -> bool {
    let query = Args::parse(words, "").operand(0);
    let is_harmless = |part: &str| {
        let last = part.rsplit('|').next().unwrap_or_default().trim().trim_end_matches("[]");
        listed("keys keys_unsorted length type empty", last)
            || last.starts_with("has(")
            || (last.starts_with('.') && !last.contains(' ') && is_plain_name(last))
    };
    query.split(',').all(is_harmless)
}
