//! Making something of text that does not parse, so that a stray quote does not hide the commands
//! around it.

use crate::tree::{Block, Part, simple};

const KEYWORDS: &str = "if then elif else fi while until do done esac { } !";

/// Respells valid shell that the parser library rejects: `\{}`, and `EOF)` on one line.
pub fn mend(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| match line.split_once(')') {
        Some((mark, rest)) if mark.len() > 1 && mark.bytes().all(|b| b.is_ascii_uppercase()) => {
            format!("{mark}\n){rest}")
        }
        _ => line.replace("\\{}", "{}"),
    });
    lines.collect()
}

/// Cuts `text` at each unquoted `;` and line end. A heredoc stays with the piece that ends its
/// line.
pub fn pieces(text: &str) -> Vec<String> {
    let (mut pieces, mut start, mut quote, mut escaped) = (Vec::new(), 0, None, false);
    let mut delimiter = None;
    for (at, c) in text.char_indices() {
        match c {
            _ if at < start || std::mem::take(&mut escaped) => {}
            '\\' if quote != Some('\'') => escaped = true,
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            '\'' | '"' => quote = Some(c),
            '<' if delimiter.is_none() && !text[..at].ends_with('<') => {
                delimiter = heredoc_delimiter(&text[at..])
            }
            ';' if delimiter.is_some() => {}
            ';' | '\n' => {
                let end = at
                    + delimiter
                        .take()
                        .map_or(0, |delimiter| heredoc_length(&text[at..], delimiter));
                pieces.push(without_keywords(&text[start..end]).to_owned());
                start = end;
                start += usize::from(end == at);
            }
            _ => {}
        }
    }
    pieces.push(without_keywords(&text[start..]).to_owned());
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

fn heredoc_delimiter(text: &str) -> Option<&str> {
    let word = text.strip_prefix("<<")?.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    word.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())
}

fn heredoc_length(text: &str, delimiter: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if line.trim() == delimiter {
            break;
        }
    }
    length
}

fn without_keywords(mut piece: &str) -> &str {
    loop {
        piece = piece.trim_start();
        let word = piece.split_whitespace().next().unwrap_or_default();
        if !text::listed(KEYWORDS, word) {
            return piece;
        }
        piece = &piece[word.len()..];
    }
}

/// The last resort: the first line's commands as plain words, up to a quote that never closes.
pub fn words(piece: &str) -> Block {
    let (mut commands, mut quote) = (vec![vec![String::new()]], None);
    for c in piece.lines().next().unwrap_or_default().chars() {
        let words = commands.last_mut().expect("never empty");
        match c {
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() => quote = Some(c),
            '&' | '|' | '(' | ')' | '`' if quote.is_none() => commands.push(vec![String::new()]),
            ' ' | '\t' if quote.is_none() => words.push(String::new()),
            _ => words.last_mut().expect("never empty").push(c),
        }
    }
    let part = |word: String| match word.strip_prefix("$HOME") {
        Some(rest) => Part::Bare(format!("~{rest}")),
        None => Part::Bare(word),
    };
    let command = |words: Vec<String>| {
        words.into_iter().filter(|word| !word.is_empty()).map(|word| vec![part(word)])
    };
    commands.into_iter().map(|words| simple(command(words)).into()).collect()
}
