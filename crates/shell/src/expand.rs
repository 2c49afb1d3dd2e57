//! Words to values: variables, substitutions, splitting, braces, `~` and globs.

use text::listed;

use crate::files::join;
use crate::gap::{Origin, is_gap, is_known};
use crate::machine::Machine;
use crate::pattern;
use crate::script::{Command, Place, Sink};
use crate::state::is_secret_name;
use crate::tree::{Part, Word};
use crate::words::file_name;

/// The words that one word is turning into, in [pattern form](crate::pattern).
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    current: Option<String>,
}

impl Fields {
    fn current(&mut self) -> &mut String {
        self.current.get_or_insert_default()
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn add_quoted(&mut self, values: &[String]) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.end();
            }
            pattern::escape_into(self.current(), value);
        }
    }

    /// An unquoted value is split at blanks and globbed, but its braces and `~` stay as they are.
    fn add_split(&mut self, value: &str) {
        for c in value.chars() {
            match c {
                ' ' | '\t' | '\n' => self.end(),
                '\\' | '{' | '}' | ',' | '~' => self.current().extend(['\\', c]),
                _ => self.current().push(c),
            }
        }
    }
}

pub struct Expander<'m, 'a> {
    machine: &'m mut Machine<'a>,
}

impl<'m, 'a> Expander<'m, 'a> {
    pub fn new(machine: &'m mut Machine<'a>) -> Self {
        Self { machine }
    }

    /// The arguments that `word` becomes.
    pub fn fields(&mut self, word: &Word, at: &Command) -> Vec<String> {
        match word.as_slice() {
            [Part::Bare(text)] if text.is_empty() => return Vec::new(),
            [Part::Bare(text)] if pattern::is_plain(text) && !text.ends_with(')') => {
                return vec![text.clone()];
            }
            [Part::Quoted(text)] => return vec![text.clone()],
            _ => {}
        }
        let mut fields = Fields::default();
        let mut excluded = None;
        for part in word {
            match part {
                Part::Bare(text) if text.is_empty() => {}
                // The extended glob `!(a|b)` is `*` without those names.
                Part::Bare(text)
                    if let Some((folder, names)) =
                        text.strip_suffix(')').and_then(|start| start.split_once("!(")) =>
                {
                    fields.current().extend([folder, "*"]);
                    excluded = Some(names);
                }
                Part::Bare(text) => fields.current().push_str(text),
                Part::Quoted(_) | Part::DoubleQuoted(_) => {
                    fields.add_quoted(&self.values(part, at))
                }
                _ => fields.add_split(&self.values(part, at).join(" ")),
            }
        }
        fields.end();
        let mut words = Vec::new();
        for field in fields.done {
            let before_braces = pattern::unescape(field.split('{').next().unwrap_or_default());
            let choices = pattern::braces(field).unwrap_or_else(|| {
                vec![before_braces + &self.machine.listing.gap("{...}", Origin::TooMany)]
            });
            for choice in choices {
                if self.machine.listing.spend(choice.len() + 24) {
                    let choice = self.tilde(choice, at);
                    let Machine { files, state, .. } = &self.machine;
                    let choice = files.without_doubtful_names(choice, &state.succeeded);
                    words.extend(self.glob(&choice, at));
                }
            }
        }
        if let Some(names) = excluded {
            words.retain(|path| {
                !names.split('|').any(|name| pattern::matches(name, file_name(path)))
            });
        }
        words
    }

    /// The one value of a word that is neither split nor globbed, as in an assignment.
    pub fn string(&mut self, word: &Word, at: &Command) -> String {
        let mut string = String::new();
        for (index, part) in word.iter().enumerate() {
            match part {
                Part::Bare(text) if index == 0 => {
                    string.push_str(&pattern::unescape(&self.tilde(text.clone(), at)))
                }
                Part::Quoted(text) if self.machine.listing.spend(text.len()) => {
                    string.push_str(text)
                }
                _ => string.push_str(&self.values(part, at).join(" ")),
            }
        }
        string
    }

    pub fn pattern(&mut self, word: &Word, at: &Command) -> String {
        let mut pattern = String::new();
        for part in word {
            match part {
                Part::Bare(text) => pattern.push_str(text),
                Part::Quoted(_) | Part::DoubleQuoted(_) => {
                    pattern::escape_into(&mut pattern, &self.values(part, at).join(" "))
                }
                _ => pattern.push_str(&self.values(part, at).join(" ")),
            }
        }
        pattern
    }

    /// One value, except for `$@` and `${array[@]}`.
    fn values(&mut self, part: &Part, at: &Command) -> Vec<String> {
        if !self.machine.listing.spend(0) {
            return Vec::new();
        }
        let values = match part {
            Part::Bare(text) => vec![pattern::unescape(text)],
            Part::Quoted(text) => vec![text.clone()],
            Part::DoubleQuoted(parts) => {
                let mut joined = if parts.is_empty() { vec![String::new()] } else { Vec::new() };
                for part in parts {
                    let mut values = self.values(part, at).into_iter();
                    if let Some(last) = joined.last_mut() {
                        last.push_str(&values.next().unwrap_or_default());
                    }
                    joined.extend(values);
                }
                joined
            }
            Part::Variable { name, index, operator, operand } => {
                self.parameter(name, index.as_deref(), operator, operand, at)
            }
            Part::Substitution(block) | Part::Stream(block) => {
                let inner = Command {
                    stdout: Sink::Captured,
                    stderr: Sink::Shown,
                    input: None,
                    ..at.hiding_failure(true)
                };
                let mut output =
                    self.machine.subshell(&inner, |machine| machine.block(block, &inner)).output;
                output.truncate(output.trim_end_matches('\n').len());
                vec![if matches!(part, Part::Stream(_)) {
                    self.machine.listing.gap("<(...)", Origin::Stream(output))
                } else {
                    output
                }]
            }
            Part::Number(word) => {
                self.string(word, at);
                vec![self.machine.listing.gap("$((...))", Origin::Number)]
            }
        };
        self.machine.listing.spend(values.iter().map(|value| value.len() + 24).sum());
        values
    }

    fn parameter(
        &mut self,
        name: &str,
        index: Option<&str>,
        operator: &str,
        operand: &Word,
        at: &Command,
    ) -> Vec<String> {
        let found =
            self.machine.lookup(name, at).map(|values| match index.map(str::parse::<usize>) {
                _ if listed("@ *", index.unwrap_or(name)) => values,
                None => vec![values.into_iter().next().unwrap_or_default()],
                Some(Ok(index)) => vec![values.into_iter().nth(index).unwrap_or_default()],
                Some(Err(_)) => vec![self.machine.listing.one_of(name, values)],
            });
        let is_set =
            found.as_ref().is_some_and(|values| values.iter().any(|value| !value.is_empty()));
        match operator {
            // A secret may be set in the agent's shell though not in ours.
            ":-" | "-" if found.is_none() && is_secret_name(name) => {}
            ":-" | "-" | ":=" | "=" if !is_set => {
                let default = vec![self.string(operand, at)];
                if operator.ends_with('=') {
                    self.machine.state.set(name, default.clone(), false);
                }
                return default;
            }
            ":+" | "+" => {
                return vec![if is_set { self.string(operand, at) } else { String::new() }];
            }
            // The shell stops here, so the empty value is never used.
            ":?" if found.is_some() && !is_set => {
                return vec![self.machine.listing.gap(format!("${name}"), Origin::Number)];
            }
            _ => {}
        }
        let values = found.unwrap_or_else(|| {
            vec![self.machine.listing.gap(format!("${name}"), Origin::Variable(name.to_owned()))]
        });
        if operator.is_empty() || listed(":- - := = :? ?", operator) {
            return values;
        }
        let operand = self.pattern(operand, at);
        let edited = |value: String| {
            if self.machine.listing.spend(value.len().saturating_pow(2).min(1 << 16))
                && let Some(edited) = edit(&value, operator, &operand)
            {
                return edited;
            }
            self.machine.listing.gap(format!("${{{name}...}}"), Origin::Unknown)
        };
        values.into_iter().map(edited).collect()
    }

    fn tilde(&mut self, word: String, at: &Command) -> String {
        // As in `dd of=~/disk.img`.
        let is_name = |end: &usize| {
            *end > 0 && word[..*end].bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        };
        let start = word.find("=~").filter(is_name).map_or(0, |end| end + 1);
        let Some(rest) = word[start..].strip_prefix('~') else {
            return word;
        };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let variable = if user == "+" { "PWD" } else { "HOME" };
        let Some(home) =
            self.machine.lookup(variable, at).and_then(|values| values.into_iter().next())
        else {
            return word;
        };
        let mut expanded = word[..start].to_owned();
        if listed("+", user)
            || user.is_empty()
            || (self.machine.env)("USER").is_some_and(|me| me == user)
        {
            pattern::escape_into(&mut expanded, &home);
        } else {
            pattern::escape_into(
                &mut expanded,
                &std::path::Path::new(&home).with_file_name(user).to_string_lossy(),
            );
        }
        expanded + rest
    }

    fn glob(&mut self, word: &str, at: &Command) -> Vec<String> {
        let literal = pattern::unescape(word);
        let cwd = self.machine.state.cwd.clone();
        let path = join(&cwd, word).to_string_lossy().into_owned();
        if !pattern::is_glob(word) || !is_known(&path) || path.len() > crate::files::MAX_PATH {
            return vec![literal];
        }
        // zsh takes `**` through every folder below.
        let found = (at.place == Place::Here && !word.contains("**/"))
            .then(|| self.machine.files.glob(word, &cwd))
            .flatten();
        // Where a `cd` may fail, the glob may match in the old folder instead.
        let found = match self.machine.state.cwd_if_cd_fails.clone() {
            Some(old) if found.as_ref().is_some_and(Vec::is_empty) => {
                self.machine.files.glob(word, &old)
            }
            _ => found,
        };
        match found {
            Some(found) if found.is_empty() => vec![literal],
            Some(found) => found,
            None if word.starts_with('-') => vec![literal],
            None => vec![self.machine.listing.gap(literal, Origin::Pattern(path))],
        }
    }
}

/// `${value#pattern}` and its kin, where the result is certain.
fn edit(value: &str, operator: &str, operand: &str) -> Option<String> {
    if value.len() > 1024 || !is_known(operand) || (value.contains(is_gap) && operand != "/") {
        return None;
    }
    let mut cuts: Vec<usize> = (0..=value.len()).filter(|at| value.is_char_boundary(*at)).collect();
    if listed("## %", operator) {
        cuts.reverse();
    }
    let mut cuts = cuts.into_iter().map(|at| value.split_at(at));
    let kept = match operator {
        "#" | "##" => cuts.find(|(head, _)| pattern::matches(operand, head)).map(|(_, tail)| tail),
        "%" | "%%" => cuts.find(|(_, tail)| pattern::matches(operand, tail)).map(|(head, _)| head),
        "/" | "//"
            if pattern::is_plain(operand)
                && !operand.starts_with(['#', '%', '/'])
                && operand.len() < 256 =>
        {
            let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
            return Some(value.replacen(old, new, if operator == "/" { 1 } else { usize::MAX }));
        }
        _ => return None,
    };
    Some(kept.unwrap_or(value).to_owned())
}
