//! English and Chinese as people and models write them: what a text says in its writer's own voice,
//! and the phrases that are looked for in it.

mod markdown;
mod phrase;
mod words;

use std::rc::Rc;

pub use self::phrase::{Phrase, find, has};
pub use self::words::Word;

/// No phrase needs more, and a minified line must not cost its square.
const MOST_WORDS: usize = 200;

#[derive(Debug)]
pub struct Sentence {
    /// As it was written.
    pub text: String,
    pub words: Vec<Word>,
    /// The heading, or the line that ends in a colon, under which it stands.
    pub heading: Rc<[Word]>,
}

impl Sentence {
    pub fn is_question(&self) -> bool {
        self.text.trim_end_matches(['*', '_']).ends_with(['?', '？', '吗'])
    }

    /// The words between the last punctuation mark and the word at `at`.
    pub fn clause_before(&self, at: usize) -> &[Word] {
        let start = self.words[..at].iter().rposition(Word::is_mark).map_or(0, |mark| mark + 1);
        &self.words[start..at]
    }

    /// Short and plain enough to be quoted in a message.
    pub fn quoted(&self) -> String {
        let plain = text::redact(&self.text.replace("**", ""));
        text::one_line(plain.trim_matches([' ', '|', '.', ';', '。', '；']), 120)
    }
}

/// The sentences of `text`, less its code blocks, quotations and pasted logs.
pub fn sentences(text: &str) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    for paragraph in markdown::paragraphs(text) {
        let heading = words::sentences(&paragraph.heading).pop();
        let heading: Rc<[Word]> = heading.map(|(_, words)| words).unwrap_or_default().into();
        for (text, mut words) in words::sentences(&paragraph.text) {
            words.truncate(MOST_WORDS);
            sentences.push(Sentence { text: text.into(), words, heading: heading.clone() });
        }
    }
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let spell = |words: &[Word]| words.iter().map(Word::text).collect::<Vec<_>>().join(" ");
        sentences(text).iter().map(|sentence| spell(&sentence.words)).collect()
    }

    #[test]
    fn layout_and_emphasis_do_not_count() {
        assert_eq!(
            read(
                "\u{feff}## Result\r\n- ✅ **All** 1,042/1,042 _tests_ pass (see a.py). Don’t go!"
            ),
            ["result", "✓ all 1042 tests pass , see a.py ,", "don't go"]
        );
        assert_eq!(read("| Tests | ❌ |\n|---|---|"), [": tests : ✗ :"]);
        assert_eq!(read("共42个测试，通过。`a. b`"), ["共 42 个 测 试 , 通 过", "`a. b"]);
    }

    #[test]
    fn the_words_of_others_are_left_out() {
        let text = "One.\n```\ncode\n```\n> quote\n\n    code\n[INFO] log\n12:00:01 log\n\
            <log>\nlog\n</log>\nIt says \"a. b\", 'c d' or “e”, isn't it's ~~f~~.";
        assert_eq!(read(text), ["one", "it says \" , \" or \" , isn't it's \""]);
    }

    #[test]
    fn any_text_can_be_read() {
        let long = "'a “ \" ( ".repeat(50_000);
        for text in ["`", "\"", "“é", "~~", "1,", "1/", "```", "<", "<>", "- [", "é'", &long] {
            assert!(sentences(text).len() <= text.len());
        }
    }
}
