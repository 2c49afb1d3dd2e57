//! Small operations on words that are already expanded.

/// `words` as shell text that stands for exactly those words.
pub fn quote_all<S: AsRef<str>>(words: &[S]) -> String {
    words.iter().map(|word| text::quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.split_once('@').map_or(name, |(name, _version)| name);
    name.strip_suffix(".exe").unwrap_or(name)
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
