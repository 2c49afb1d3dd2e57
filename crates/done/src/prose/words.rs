//! A paragraph as sentences of words. Each Chinese character is a word.

/// What opens and closes a quotation, or words that are struck out.
const QUOTES: [(&str, &str); 7] =
    [("\"", "\""), ("“", "”"), ("‘", "’"), ("'", "'"), ("「", "」"), ("«", "»"), ("~~", "~~")];
/// In bytes. A quotation mark with no partner this near is an inch or an apostrophe.
const LONGEST_QUOTE: usize = 600;
/// Each word that stands for punctuation, and the characters that it stands for.
const MARKS: [(&str, &str); 4] =
    [(",", ",，、()（）"), (":", ":：|—–→="), ("✓", "✓✔✅☑🟢🎉"), ("✗", "✗✘❌🔴⛔")];

#[derive(Clone, Debug)]
pub struct Word {
    /// In lower case. Inline code is one word that starts with a backtick, and a quotation is `"`.
    text: String,
    /// A line may break in the middle of a clause, or in place of a full stop.
    pub starts_line: bool,
}

impl Word {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What stands between the backticks, if it is inline code.
    pub fn code(&self) -> Option<&str> {
        self.text.strip_prefix('`')
    }

    pub fn is_mark(&self) -> bool {
        MARKS.iter().any(|(mark, _)| self.text == *mark)
    }

    pub fn number(&self) -> Option<u32> {
        const SPELLED: [&str; 9] =
            ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
        let spelled = || (2..).zip(SPELLED).find(|(_, word)| self.text == *word);
        self.text.parse().ok().or_else(|| Some(spelled()?.0))
    }

    /// Such as `test_total`, `tests/cart.py` or a command that names one.
    pub fn names_a_test(&self) -> bool {
        let signs =
            ["test_", "_test", ".test.", ".spec.", "_spec", "tests/", "test/", "::", " -k "];
        signs.iter().any(|sign| self.text.contains(sign))
    }

    /// Inline code that runs tests, such as `npm test`.
    pub fn is_test_command(&self) -> bool {
        let signs = ["test", "spec", "jest", "mocha", "tox", "cypress", "playwright", "check"];
        self.code().is_some_and(|code| signs.iter().any(|sign| code.contains(sign)))
    }
}

/// Each sentence as it was written, with its words.
pub fn sentences(paragraph: &str) -> Vec<(&str, Vec<Word>)> {
    let mut sentences = Vec::new();
    let mut words = Vec::new();
    let mut start = 0;
    let mut at = 0;
    let mut starts_line = false;
    while at < paragraph.len() {
        let rest = &paragraph[at..];
        let (length, text) = next_word(rest);
        at += length;
        starts_line |= rest.starts_with('\n');
        if let Some(text) = text {
            words.push(Word { text, starts_line: std::mem::take(&mut starts_line) });
        }
        if ends_sentence(rest) || at == paragraph.len() {
            if !words.is_empty() {
                sentences.push((paragraph[start..at].trim(), std::mem::take(&mut words)));
            }
            start = at;
        }
    }
    sentences
}

fn ends_sentence(rest: &str) -> bool {
    let after_stop = rest.strip_prefix(['.', '!', '?']).map(|after| after.trim_start_matches('*'));
    rest.starts_with([';', '。', '！', '？', '；'])
        || after_stop.is_some_and(|after| !after.starts_with(is_letter))
}

/// How many bytes the start of `rest` takes, and the word that they make, if any.
fn next_word(rest: &str) -> (usize, Option<String>) {
    let first = rest.chars().next().unwrap_or(' ');
    if first.is_whitespace() {
        return (first.len_utf8(), None);
    }
    if is_letter(first) {
        let word = &rest[..word_length(rest)];
        return (word.len(), Some(plain(word)));
    }
    if let Some(code) = enclosed(rest, "`", "`") {
        return (code.len() + 2, Some(format!("`{}", code.to_lowercase())));
    }
    for (open, close) in QUOTES {
        if let Some(quoted) = enclosed(rest, open, close) {
            return (open.len() + quoted.len() + close.len(), Some("\"".into()));
        }
    }
    let mark = MARKS.iter().find(|(_, signs)| signs.contains(first));
    let text = match mark {
        Some((mark, _)) => Some((*mark).to_owned()),
        None if rest.starts_with("- ") => Some(":".into()),
        None if "&+".contains(first) => Some("and".into()),
        None => is_chinese(first).then(|| first.to_string()),
    };
    (first.len_utf8(), text)
}

fn enclosed<'a>(rest: &'a str, open: &str, close: &str) -> Option<&'a str> {
    let inside = rest.strip_prefix(open)?;
    let near = &inside[..inside.floor_char_boundary(LONGEST_QUOTE)];
    let may_be_apostrophe = ["'", "’"].contains(&close);
    let mut ends = near.match_indices(close).map(|(end, _)| end);
    let end =
        ends.find(|end| !may_be_apostrophe || !inside[end + close.len()..].starts_with(is_letter))?;
    Some(&inside[..end])
}

/// `don't`, `end-to-end`, `tests/a.py::b` and `1,042` are each one word.
fn word_length(rest: &str) -> usize {
    let mut end = 0;
    loop {
        end += rest[end..].find(|c| !is_letter(c)).unwrap_or(rest.len() - end);
        let after = &rest[end..];
        let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        let is_thousands = digits(rest) > 0 && after.strip_prefix(',').map(digits) == Some(3);
        let joints = ["::", "__", "_", "-", ".", "/", "'", "’"];
        let joins =
            |joint: &&str| after.strip_prefix(joint).is_some_and(|s| s.starts_with(is_letter));
        match joints.into_iter().find(joins) {
            Some(joint) => end += joint.len(),
            None if is_thousands => end += 1,
            None => return end,
        }
    }
}

/// `42/42` is 42.
fn plain(word: &str) -> String {
    let word = word.to_lowercase().replace('’', "'").replace(',', "");
    match word.split_once('/') {
        Some((part, whole)) if part == whole => part.into(),
        _ => word,
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !is_chinese(c)
}

pub fn is_chinese(c: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&c)
}
