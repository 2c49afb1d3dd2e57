//! A command's arguments, split into options and operands the way most programs do it.

use text::listed;
/// Options are named without their dashes, and lists of them are space-separated: `args.has("f
/// force")`.
#[derive(Debug, Default, Clone)]
pub struct Args<'a> {
    pub options: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands come before `--`, if it is there.
    pub dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Splits `words`, where the options in `valued` take a value and may stand anywhere before
    /// `--`.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        let (mut args, mut rest) = (Self::default(), words);
        while let [word, after @ ..] = rest {
            rest = after;
            if word == "--" {
                args.dashes = Some(args.operands.len());
                args.operands.extend(rest.iter().map(String::as_str));
                break;
            }
            if !args.take_option(word, &mut rest, valued) {
                args.operands.push(word);
            }
        }
        args
    }

    /// Takes the options up to the first operand, and returns the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let (mut args, mut rest) = (Self::default(), words);
        while let [word, after @ ..] = rest {
            let mut after = after;
            if word == "--" {
                return (args, after);
            }
            if !args.take_option(word, &mut after, valued) {
                break;
            }
            rest = after;
        }
        (args, rest)
    }

    fn take_option(&mut self, word: &'a str, rest: &mut &'a [String], valued: &str) -> bool {
        let Some(body) = word.strip_prefix('-').filter(|body| !body.is_empty()) else {
            return false;
        };
        let mut next = || rest.split_off_first().map(String::as_str);
        let long = body.strip_prefix('-').unwrap_or(body);
        let (name, value) =
            long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        let takes_value = listed(valued, name);
        // In `cut -d=` the sign is the value.
        if body.starts_with('-') || (takes_value && value != Some("")) {
            self.options.push((name, value.or_else(|| takes_value.then(&mut next).flatten())));
            return true;
        }
        // Some programs spell long options with one dash, so the word counts both whole and letter
        // by letter.
        if name.len() > 1 {
            self.options.push((name, value));
        }
        for (at, letter) in name.char_indices() {
            let (letter, attached) = body[at..].split_at(letter.len_utf8());
            if listed(valued, letter) {
                self.options
                    .push((letter, if attached.is_empty() { next() } else { Some(attached) }));
                break;
            }
            self.options.push((letter, None));
        }
        true
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, value)| listed(names, name) && *value != Some("false"))
    }

    /// The last value given to any of these options.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(name, _)| listed(names, name))
            .filter_map(|(_, value)| *value)
    }

    /// The operand at `index`, or the empty string.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).copied().unwrap_or_default()
    }

    /// The operands from `index` on.
    pub fn operands_from(&self, index: usize) -> &[&'a str] {
        self.operands.get(index..).unwrap_or_default()
    }
}
