//! Small operations on words that are already expanded.

/// `words` as shell text that stands for exactly those words.
pub fn quote_all<S: AsRef<str>>(words: &[S]) -> String {
    words.iter().map(|word| text::quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// Every rule asks this of every command, so it goes by bytes and starts no searcher.
pub fn program_name(word: &str) -> &str {
    let name = &word[word.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..];
    // zsh's `=rm` is the path of `rm`.
    let name = name.strip_prefix('=').unwrap_or(name);
    let without_version = &name[..name.bytes().position(|byte| byte == b'@').unwrap_or(name.len())];
    without_version.strip_suffix(".exe").unwrap_or(without_version)
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub fn with_escapes(text: &str) -> String {
    let pieces = text
        .split("\\\\")
        .map(|piece| piece.replace("\\n", "\n").replace("\\t", "\t").replace("\\0", "\0"));
    pieces.collect::<Vec<_>>().join("\\")
}
