//! The expression of a `find` command.

use shell::is_known;
use text::listed;

use crate::search::Test;

/// Longer `find` expressions are not worked out.
const MAX_TESTS: usize = 500;
const FIND_FLAGS: &str =
    "-depth -d -xdev -mount -follow -daystart -noleaf -true -ignore_readdir_race -quit";
const FIND_QUESTIONS: &str = "-readable -writable -executable -nouser -nogroup";

pub struct Expression {
    pub test: Test,
    pub depths: (usize, usize),
}

/// `words` are those after the folders to search. `None` if there are too many.
pub fn parse(words: &[&str]) -> Option<Expression> {
    if words.len() >= MAX_TESTS {
        return None;
    }
    let mut parser = Parser { words, depths: (0, usize::MAX), acts: false };
    let test = parser.any();
    // Without an action, `find` prints what passes.
    let test = if parser.acts { test } else { Test::All(vec![test, Test::Act]) };
    Some(Expression { test, depths: parser.depths })
}

struct Parser<'a> {
    words: &'a [&'a str],
    depths: (usize, usize),
    acts: bool,
}

impl Parser<'_> {
    fn any(&mut self) -> Test {
        let mut branches = vec![Vec::new()];
        while let Some(word) = self.words.split_off_first().filter(|word| **word != ")") {
            match *word {
                "-o" | "-or" | "," => branches.push(Vec::new()),
                "-a" | "-and" => {}
                _ => branches.last_mut().expect("never empty").push(self.one(word)),
            }
        }
        Test::Any(branches.into_iter().map(Test::All).collect())
    }

    fn one(&mut self, word: &str) -> Test {
        let always = Test::All(Vec::new());
        let never = Test::Any(Vec::new());
        match word {
            "(" => return self.any(),
            "!" | "-not" => {
                return self
                    .words
                    .split_off_first()
                    .map_or(Test::Maybe, |word| self.one(word).negated());
            }
            "-prune" => return Test::Prune,
            "-empty" | "-false" => return never,
            "-delete" | "-print" | "-print0" | "-ls" | "-printf" | "-exec" | "-execdir" | "-ok"
            | "-okdir" => {
                let operands = match word {
                    "-printf" => 1,
                    _ if word.starts_with("-exec") || word.starts_with("-ok") => {
                        self.words.iter().take_while(|word| !listed("; +", word)).count() + 1
                    }
                    _ => 0,
                };
                self.words = self.words.get(operands..).unwrap_or_default();
                self.acts = true;
                return Test::Act;
            }
            _ if listed(FIND_FLAGS, word) => return always,
            _ if listed(FIND_QUESTIONS, word) => return Test::Maybe,
            _ => {}
        }
        let Some(&value) = self.words.split_off_first().filter(|value| is_known(value)) else {
            return Test::Maybe;
        };
        match (word, value) {
            ("-name", _) => Test::Name(value.into()),
            ("-iname", _) => Test::NameInAnyCase(value.into()),
            ("-path" | "-wholename" | "-ipath", _) => Test::Path(value.into()),
            ("-regex", _) => Test::from_regex(&format!("^{value}$"), Test::Path),
            ("-type", "d") => Test::IsFolder,
            ("-type", "f") => Test::IsFolder.negated(),
            ("-type" | "-xtype", "l" | "s" | "p") | ("-size", "0" | "0c") => never,
            ("-mindepth" | "-maxdepth", _) if let Ok(depth) = value.parse() => {
                *(if word == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 }) =
                    depth;
                always
            }
            _ => Test::Maybe,
        }
    }
}
