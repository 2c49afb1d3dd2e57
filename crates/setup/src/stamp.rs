//! A file that we wrote carries a digest of itself, so that any clone can tell whether someone has
//! edited it since.

use text::digest;

const WORDS: &str = "From tenter init, which leaves it alone once you edit it:";

pub fn stamped(path: &str, content: &str) -> String {
    let stamp = format!("{WORDS} {}", &digest(content)[..8]);
    match content.strip_prefix("---\n") {
        // In the front matter, where it costs the prompt nothing.
        Some(rest) => format!("---\n# {stamp}\n{rest}"),
        None if path.ends_with(".md") => format!("{content}<!-- {stamp} -->\n"),
        None => format!("{content}# {stamp}\n"),
    }
}

pub fn is_unedited(path: &str, text: &str) -> bool {
    let text = plain(text);
    let content: String = text.split_inclusive('\n').filter(|line| !line.contains(WORDS)).collect();
    stamped(path, &content) == text
}

/// Without what git or an editor may add unasked.
pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
