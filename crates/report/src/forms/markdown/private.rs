//! Taking the person's prompts, and the paths of their machine, out of a text.
//!
//! Leaving out the requests is not enough: a waiver quotes one, and a command may repeat one.

use std::collections::HashSet;
use std::path::Path;

use crate::model::Report;
use crate::paths::replace_path;

/// So many words in a row that a prompt has too are taken for a quotation.
const QUOTED_WORDS: usize = 4;
const PROMPT_MARK: &str = "(prompt)";
const PATH_MARK: &str = "(path)";
/// Top folders that are the same for everyone, and those that are people's own on any machine.
const COMMON_FOLDERS: &str = "bin dev etc lib proc sbin sys usr";
const HOME_FOLDERS: &str = "Users home";

pub struct Censor {
    /// Each run of `QUOTED_WORDS` words in a prompt, and the whole of a shorter prompt.
    phrases: HashSet<Vec<String>>,
    /// Those in the project that are in no commit, the longest first.
    private_files: Vec<String>,
}

impl Censor {
    pub fn new(report: &Report) -> Self {
        let mut phrases: HashSet<_> =
            report.prompts.iter().flat_map(|text| phrases_in(text)).collect();
        // A task's title is published, even where its request repeats it.
        for title in report.work.iter().filter_map(|work| work.title.as_deref()) {
            for phrase in phrases_in(title) {
                phrases.remove(&phrase);
            }
        }
        let files = report.work.iter().flat_map(|work| &work.files);
        let mut private_files: Vec<_> =
            files.filter(|file| file.is_private).map(|file| file.path.clone()).collect();
        private_files.sort_by_key(|path| std::cmp::Reverse(path.len()));
        Self { phrases, private_files }
    }

    pub fn clean(&self, text: &str) -> String {
        self.without_prompts(&self.clean_name(text))
    }

    /// All that the name of a file or a test needs, since that is in the repository whoever thought
    /// of it.
    pub fn clean_name(&self, text: &str) -> String {
        let hide = |text: String, path: &String| replace_path(&text, path, PATH_MARK);
        self.private_files.iter().fold(without_paths(text), hide)
    }

    fn without_prompts(&self, text: &str) -> String {
        let words = words_in(text);
        let lower: Vec<_> = words.iter().map(|(_, word)| word.to_lowercase()).collect();
        let mut is_quoted = vec![false; words.len()];
        for length in 2..=QUOTED_WORDS {
            for (first, phrase) in lower.windows(length).enumerate() {
                if self.phrases.contains(phrase) {
                    is_quoted[first..first + length].fill(true);
                }
            }
        }
        let mut clean = String::new();
        let mut copied = 0;
        for (place, (start, word)) in words.into_iter().enumerate() {
            if !is_quoted[place] {
                continue;
            }
            if place == 0 || !is_quoted[place - 1] {
                clean.extend([&text[copied..start], PROMPT_MARK]);
            }
            copied = start + word.len();
        }
        clean + &text[copied..]
    }
}

/// A prompt of one word, such as `continue`, tells nothing and would be found everywhere.
fn phrases_in(prompt: &str) -> Vec<Vec<String>> {
    let words: Vec<_> = words_in(prompt).iter().map(|(_, word)| word.to_lowercase()).collect();
    words.windows(words.len().clamp(2, QUOTED_WORDS)).map(<[_]>::to_vec).collect()
}

/// Each word with its offset. Quotes and other punctuation do not count, since a shell changes
/// them. In Chinese, Japanese and Thai, which use no spaces, each character counts as a word.
fn words_in(text: &str) -> Vec<(usize, &str)> {
    let stands_alone = |c| matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}');
    let in_word = |c: char| (c.is_alphanumeric() || c == '_') && !stands_alone(c);
    let mut words = Vec::new();
    let mut end = 0;
    for (start, c) in text.char_indices() {
        if stands_alone(c) {
            words.push((start, &text[start..start + c.len_utf8()]));
        } else if start >= end && in_word(c) {
            end = text[start..].find(|c| !in_word(c)).map_or(text.len(), |length| start + length);
            words.push((start, &text[start..end]));
        }
    }
    words
}

/// The model has already made paths in the project relative, and put `~` for the home folder.
fn without_paths(text: &str) -> String {
    let mut clean = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(['/', '~']) {
        clean += &rest[..start];
        rest = &rest[start..];
        let before = clean.chars().next_back();
        if starts_path(&clean) && is_private(rest) {
            // In quotes a path may hold spaces.
            let closing = before.filter(|c| "'\"`".contains(*c)).and_then(|c| rest.find(c));
            let ends = |c: char| c.is_whitespace() || "'\"`),;".contains(c);
            clean += PATH_MARK;
            rest = &rest[closing.or(rest.find(ends)).unwrap_or(rest.len())..];
        } else {
            clean += &rest[..1];
            rest = &rest[1..];
        }
    }
    clean + rest
}

/// A word whose top folder this machine lacks is no path of it, as in a test named `GET /orders`.
fn is_private(path: &str) -> bool {
    match top_folder(path) {
        Some(top) if text::listed(COMMON_FOLDERS, top) => false,
        Some(top) => text::listed(HOME_FOLDERS, top) || Path::new("/").join(top).is_dir(),
        None => path.starts_with("~/"),
    }
}

/// Whether a slash after `before` starts a path. It does after an option, as in `-I/var`.
fn starts_path(before: &str) -> bool {
    let word = before.rsplit(' ').next().unwrap_or_default();
    let is_option = word.len() == 2 && word.starts_with('-');
    is_option || !before.ends_with(|c: char| c.is_alphanumeric() || "._-*]".contains(c))
}

/// `home` for `/home/ann`.
fn top_folder(path: &str) -> Option<&str> {
    let path = path.strip_prefix('/')?;
    let top = path.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).next()?;
    (!top.is_empty()).then_some(top)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn censor(prompts: &[&str]) -> Censor {
        let phrases = prompts.iter().flat_map(|prompt| phrases_in(prompt)).collect();
        Censor { phrases, private_files: vec!["my ideas".into()] }
    }

    #[test]
    fn a_path_outside_the_project_is_left_out() {
        let cases = [
            ("cat ~/b /var/bob; ls", "cat (path) (path); ls"),
            ("in `~/Client Work/plan.txt`, my ideas", "in `(path)`, (path)"),
            ("see file:///Users/ann/a.log, then", "see file://(path), then"),
            ("cc -I/var/x --out=/tmp/y '/home/a b/c'", "cc -I(path) --out=(path) '(path)'"),
        ];
        for (text, clean) in cases {
            assert_eq!(censor(&[]).clean(text), clean);
        }
        for kept in ["GET /orders >/dev/null", "src/home/a.py ./tmp/b HEAD~1", "https://a.test/var"]
        {
            assert_eq!(censor(&[]).clean(kept), kept);
        }
    }

    #[test]
    fn a_quoted_prompt_is_left_out() {
        let prompts = ["Bob's code is awful; drop the tax test", "fix it", "yes", "删除旧的测试吧"];
        let cases = [
            ("asked for: \"drop the TAX test\"", "asked for: \"(prompt)\""),
            (r"git commit -m 'Bob'\''s code is awful'", "git commit -m '(prompt)'"),
            ("echo fix it", "echo (prompt)"),
            ("你说：删除旧的测试。", "你说：(prompt)。"),
            ("yes, the tax test fails", "yes, the tax test fails"),
        ];
        for (text, clean) in cases {
            assert_eq!(censor(&prompts).clean(text), clean);
        }
    }
}
