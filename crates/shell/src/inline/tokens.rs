//! Code to tokens, in the little that these languages have in common.

use Token::{Mark, Name, Template, Text};

use crate::words::with_escapes;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// Text with `{variables}` in it.
    Template(String),
    Mark(char),
}

pub fn tokens<'a>(mut code: &'a str, comment: &str) -> Vec<Token<'a>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let mut length = first.len_utf8();
        if code.starts_with(comment) {
            length = code.find('\n').unwrap_or(code.len());
        } else if is_name(first) {
            length = code.find(|c| !is_name(c)).unwrap_or(code.len());
            tokens.push(Name(&code[..length]));
        } else if let Some(quote) =
            ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| code.starts_with(quote))
        {
            let body = &code[quote.len()..];
            let mut escaped = false;
            let closes = |&(at, c): &(usize, char)| {
                if std::mem::take(&mut escaped) {
                    return false;
                }
                escaped = c == '\\';
                body[at..].starts_with(quote)
            };
            let end = body.char_indices().find(closes).map_or(body.len(), |(at, _)| at);
            length = code.len().min(end + 2 * quote.len());
            let prefix =
                tokens.pop_if(|token| matches!(token, Name("f" | "r" | "b" | "rb" | "fr" | "rf")));
            let interpolates = body[..end]
                .contains(if matches!(prefix, Some(Name("f" | "fr" | "rf"))) { "{" } else { "${" });
            tokens.push(if interpolates {
                Template(body[..end].replace("${", "{"))
            } else {
                Text(with_escapes(&body[..end]).replace("\\\"", "\"").replace("\\'", "'"))
            });
        } else if first == '\n'
            && !matches!(tokens.last(), Some(Mark(',' | '(' | '[' | '\n')))
            && !code[1..].trim_start().starts_with([')', ']'])
        {
            tokens.push(Mark('\n'));
        } else if first.is_whitespace() {
            length = code.len() - code.trim_start().len();
        } else {
            tokens.push(Mark(first));
        }
        code = &code[length..];
    }
    tokens
}
