//! Patterns of words. They need no compiling, and read Chinese, which our `regex` does not.
//!
//! | Slot | Matches |
//! |---|---|
//! | `pass\|are+green\|通过` | one of these; `+` joins English words |
//! | `all?`, `the\|all*` | the same, at most once; any number of times |
//! | `!in\|for` | nothing, unless one of these comes next |
//! | `^`, `$` | the start of a clause; its end |
//! | `..` | a few words with no punctuation, or none |
//! | `,`, `:`, `✓`, `✗` | a comma or bracket; a colon, dash or table's bar; a tick; a cross |
//! | `<n>`, `<word>` | a number above 0; any word |
//! | `<adjective>` | a word that may describe the noun after it |
//! | `<test>`, `<command>` | the name of a test or its file; inline code that runs tests |

use std::ops::Range;

use super::words::{Word, is_chinese};

/// Slots with spaces between them, in several pieces so that a piece can have a name.
pub type Phrase = &'static [&'static str];

/// Room for a short English noun phrase, or a Chinese one.
const LONGEST_GAP: usize = 8;
/// Words that a clause follows.
const OPENERS: &str = "and|but|so|then|now|also|confirmed|verified|confirmed+that|verified+that|\
    且|并|但|但是|现在|目前|后|所以|然后";
/// Words that follow a clause and do not narrow it.
const CLOSERS: &str = "and|but|so|since|because|now|again|too|here|as+well|as+expected|as+before|\
    successfully|cleanly|locally|including|after|with|without|了|啦|且|并";
const NO_ADJECTIVES: &str = "before after to in on for from just but and or if when until because \
    then while as with without add write fix the not no that which \"";

/// Each place where the phrase starts, with the words that it takes.
pub fn find(phrase: Phrase, words: &[Word]) -> impl Iterator<Item = Range<usize>> {
    let slots: Vec<&str> = phrase.iter().flat_map(|piece| piece.split(' ')).collect();
    (0..words.len()).filter_map(move |start| Some(start..end_of(&slots, words, start)?))
}

pub fn has(phrases: &[Phrase], words: &[Word]) -> bool {
    phrases.iter().any(|phrase| find(phrase, words).next().is_some())
}

fn end_of(slots: &[&str], words: &[Word], at: usize) -> Option<usize> {
    let Some((&slot, rest)) = slots.split_first() else {
        return Some(at);
    };
    let go_on_if = |holds: bool| if holds { end_of(rest, words, at) } else { None };
    match slot {
        "^" => go_on_if(starts_clause(words, at)),
        "$" => go_on_if(ends_clause(words, at)),
        ".." => {
            let gap = words[at..].iter().take(LONGEST_GAP).take_while(|word| !word.is_mark());
            (at..=at + gap.count()).find_map(|next| end_of(rest, words, next))
        }
        _ if slot.starts_with('!') => go_on_if(ends(&slot[1..], words, at).next().is_none()),
        _ => {
            let choices = slot.trim_end_matches(['?', '*']);
            let after = if slot.ends_with('*') { slots } else { rest };
            let taken = ends(choices, words, at).find_map(|next| end_of(after, words, next));
            taken.or_else(|| go_on_if(choices != slot))
        }
    }
}

fn starts_clause(words: &[Word], at: usize) -> bool {
    let follows_opener = |start| ends(OPENERS, words, start).any(|end| end == at);
    at == 0
        || words[at - 1].is_mark()
        || words.get(at).is_some_and(|word| word.starts_line)
        || (at.saturating_sub(2)..at).any(follows_opener)
}

fn ends_clause(words: &[Word], at: usize) -> bool {
    words.get(at).is_none_or(|word| word.is_mark() || word.starts_line)
        || ends(CLOSERS, words, at).next().is_some()
}

/// Where each of the choices ends that stands at `at`.
fn ends(choices: &str, words: &[Word], at: usize) -> impl Iterator<Item = usize> {
    // Most words are in no choice, and one search shows that.
    let may_fit = |word: &Word| choices.contains(word.text()) || choices.contains('<');
    let choices = if words.get(at).is_some_and(may_fit) { choices } else { "" };
    choices.split_terminator('|').filter_map(move |choice| {
        let mut rest = choice;
        let mut next = at;
        while !rest.is_empty() {
            rest = after_word(rest, words.get(next)?)?;
            next += 1;
        }
        Some(next)
    })
}

/// What is left of a choice that starts with this word.
fn after_word<'a>(choice: &'a str, word: &Word) -> Option<&'a str> {
    let (first, rest) = match choice.chars().next() {
        Some(character) if is_chinese(character) => choice.split_at(character.len_utf8()),
        _ => choice.split_at(choice.find(|c| c == '+' || is_chinese(c)).unwrap_or(choice.len())),
    };
    let fits = match first {
        "<n>" => word.number().is_some_and(|number| number > 0),
        "<word>" => !word.is_mark(),
        "<adjective>" => !word.is_mark() && !text::listed(NO_ADJECTIVES, word.text()),
        "<test>" => word.names_a_test(),
        "<command>" => word.is_test_command(),
        _ => word.text() == first,
    };
    fits.then(|| rest.trim_start_matches('+'))
}

#[cfg(test)]
mod tests {
    use super::super::words::sentences;
    use super::*;

    fn matches(phrase: Phrase, text: &str) -> bool {
        has(&[phrase], &sentences(text)[0].1)
    }

    #[test]
    fn a_clause_starts_and_ends_at_a_mark_or_a_joining_word() {
        let phrase = &["^ all|the|<n>* tests pass $"];
        assert!(matches(phrase, "Fixed it and all the 4 tests pass now"));
        assert!(matches(phrase, "Done (tests pass)"));
        assert!(!matches(phrase, "The new tests pass"));
        assert!(!matches(phrase, "The tests pass a flag"));
        assert!(!matches(phrase, "0 tests pass"));
    }

    #[test]
    fn a_gap_ends_at_punctuation() {
        let phrase = &["不要 .. 测试 !数据"];
        assert!(matches(phrase, "不要跑 e2e 测试"));
        assert!(!matches(phrase, "不要停，测试"));
        assert!(!matches(phrase, "不要改测试数据"));
    }
}
