//! A file that we wrote carries a digest of itself, so that any clone can tell whether someone has
//! edited it since.

use text::digest;

const WORDS: &str = "From tenter init, which leaves it alone once you edit it:";

pub fn stamped(path: &str, content: &str) -> String {
    match content.strip_prefix("---\n") {
        // In the front matter, where it costs the prompt nothing.
        Some(rest) => format!("---\n# {}\n{rest}", stamp(content)),
        None if path.ends_with(".md") => {
            let content = format!("{content}\n");
            format!("{content}<!-- {} -->\n", stamp(&content))
        }
        None => format!("{content}# {}\n", stamp(content)),
    }
}

fn stamp(content: &str) -> String {
    format!("{WORDS} {}", &digest(content)[..8])
}

pub fn is_stamp(line: &str) -> bool {
    line.contains(WORDS)
}

/// Whether `text` carries the stamp that `content` was given.
pub fn is_of(content: &str, text: &str) -> bool {
    text.contains(&stamp(content))
}

pub fn is_unedited(text: &str) -> bool {
    let text = plain(text);
    let content: String = text.split_inclusive('\n').filter(|line| !is_stamp(line)).collect();
    is_of(&content, &text)
}

/// Without what git or an editor may add unasked.
pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
