//! Source in a language that has no lexer here, spelt so that JavaScript's can read its definitions
//! and branches. Each line keeps its number.

use super::layout::without_comments;

/// What becomes of a word among the first of its line.
#[rustfmt::skip]
const RESPELT: &[(&str, &str)] = &[
    ("module", "class"), ("defmodule", "class"), ("namespace", "class"), ("object", "class"),
    ("fun", "fn"), ("defp", "def"), ("static", ""), ("final", ""), ("elseif", "else if"),
    ("<?php", ""),
];
/// Of the languages whose blocks close with `end`.
const ENDING: [&str; 4] = ["rb", "ex", "exs", "lua"];
const OPENING: &str = "class def if unless while until for case begin function";

pub fn with_braces(path: &str, text: &str) -> String {
    let has_ends = path.rsplit_once('.').is_some_and(|(_, extension)| ENDING.contains(&extension));
    let respell = |(at, word)| match RESPELT.iter().find(|(written, _)| *written == word) {
        Some((_, spelt)) if at < 3 => *spelt,
        _ => word,
    };
    let mut spelt = String::new();
    for line in without_comments(text) {
        let line = line.trim().split(' ').enumerate().map(respell).collect::<Vec<_>>().join(" ");
        spelt += &if has_ends { closed_by_braces(&line) } else { line };
        spelt += "\n";
    }
    spelt
}

fn closed_by_braces(line: &str) -> String {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let opens =
        text::listed(OPENING, first) || line.contains(" = if ") || line.contains(" = case ");
    match first {
        "end" => "}".into(),
        _ if line.starts_with("end.") || line.starts_with("end)") => line.replacen("end", "}", 1),
        "else" | "rescue" | "ensure" => "} else {".into(),
        "elsif" => format!("}} else if {rest} {{"),
        "when" => match rest.split_once(" then ") {
            Some((value, then)) => format!("case {value}: {then}"),
            None => format!("case {rest}:"),
        },
        _ if line.ends_with(" end") || line.contains(", do: ") => line.into(),
        _ if line.ends_with(" do") || line.contains(" do |") => line.replacen(" do", " {", 1),
        _ if opens => format!("{} {{", line.trim_end_matches(" then")),
        _ => line.into(),
    }
}
