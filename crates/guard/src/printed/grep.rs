//! A search: which files it opens, and what it prints of them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use effects::names::file_name;
use regex::bytes::Regex;
use shell::{Args, Command};
use text::listed;

use super::lines::{Extent, Line, Lines};
use super::pattern::{self, Syntax};
use super::settings::may_name_secret;

const VALUED: &str = "e f A B C m regexp file after-context before-context context max-count \
    include exclude exclude-dir";
const VALUED_IN_GREP: &str = "d D directories";
const VALUED_IN_RIPGREP: &str = "g t T r j M d E glob iglob type type-not replace threads \
    max-columns max-depth color colors sort max-filesize encoding";
const PRINTS_NO_LINE: &str = "c q l count count-matches quiet silent files-with-matches \
    files-without-match files name-only";

/// Which files a search opens below a folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    None,
    Tracked,
    Unignored,
    All,
}

#[derive(Default)]
pub struct Grep {
    /// From the folder that the command runs in. Empty if it reads its input.
    pub paths: Vec<PathBuf>,
    reach: Reach,
    skips_hidden: bool,
    /// If there are any, a file's name must match one.
    included: Vec<String>,
    /// Ripgrep opens a file that a glob names even if it is hidden or ignored.
    globs_win: bool,
    excluded: Vec<String>,
    /// `None` if it comes from a file.
    pattern: Option<String>,
    regex: OnceCell<Option<Regex>>,
    ignores_case: bool,
    inverts: bool,
    only_matching: bool,
    prints_no_line: bool,
    numbers_lines: bool,
    before: usize,
    after: usize,
}

impl Grep {
    pub fn of_command(command: &Command) -> Option<Self> {
        match command.program() {
            "grep" | "ggrep" | "zgrep" => Some(Self::of_grep(command.args(), Syntax::Basic)),
            "egrep" => Some(Self::of_grep(command.args(), Syntax::Extended)),
            "fgrep" => Some(Self::of_grep(command.args(), Syntax::Fixed)),
            "rg" | "ag" => Some(Self::of_ripgrep(command)),
            "git" => Self::of_git(command.args()),
            _ => None,
        }
    }

    /// The client's own tool, which is ripgrep with hidden files.
    pub fn of_tool(search: &agent::Search, path: &Path) -> Self {
        let mut grep = Self {
            paths: vec![path.to_owned()],
            reach: Reach::Unignored,
            globs_win: true,
            pattern: Some(pattern::translate(&search.pattern, Syntax::Extended)),
            ignores_case: search.ignores_case,
            before: search.lines_before,
            after: search.lines_after,
            ..Self::default()
        };
        grep.add_globs(search.glob.iter().flat_map(|globs| globs.split_whitespace()));
        grep
    }

    fn of_grep(words: &[String], syntax: Syntax) -> Self {
        let args = Args::parse(words, &format!("{VALUED} {VALUED_IN_GREP}"));
        let mut grep = Self::common(&args, syntax);
        grep.prints_no_line |= args.has("L");
        if args.has("r R recursive dereference-recursive")
            || args.value("d directories") == Some("recurse")
        {
            grep.search_folders(Reach::All);
        }
        grep.included.extend(args.values("include").map(str::to_owned));
        grep.excluded.extend(args.values("exclude exclude-dir").map(str::to_owned));
        grep
    }

    fn of_ripgrep(command: &Command) -> Self {
        let args = Args::parse(command.args(), &format!("{VALUED} {VALUED_IN_RIPGREP}"));
        let mut grep = Self::common(&args, Syntax::Extended);
        let unrestricted =
            args.options.iter().filter(|(name, _)| listed("u unrestricted", name)).count();
        if command.input.is_none() || !grep.paths.is_empty() {
            let opens_ignored = unrestricted > 0 || args.has("no-ignore no-ignore-vcs");
            grep.search_folders(if opens_ignored { Reach::All } else { Reach::Unignored });
        }
        let is_unrestricted = unrestricted > usize::from(command.program() == "rg");
        grep.skips_hidden = !is_unrestricted && !args.has(". hidden");
        grep.ignores_case |= args.has("S smart-case");
        grep.add_globs(args.values("g glob iglob"));
        grep.globs_win = !grep.included.is_empty();
        if !grep.globs_win {
            grep.included.extend(args.values("t type").map(|kind| format!("*.{kind}")));
        }
        grep
    }

    fn of_git(words: &[String]) -> Option<Self> {
        let (global, rest) = Args::leading(words, "C c");
        let (subcommand, words) = rest.split_first()?;
        if subcommand != "grep" {
            return None;
        }
        let args = Args::parse(words, VALUED);
        let mut grep = Self::common(&args, Syntax::Basic);
        grep.prints_no_line |= args.has("L cached");
        let specs = std::mem::take(&mut grep.paths);
        for spec in specs.iter().filter_map(|spec| spec.to_str()) {
            match [":!", ":^", ":(exclude)"].iter().find_map(|magic| spec.strip_prefix(magic)) {
                Some(excluded) => grep.excluded.push(excluded.into()),
                None if spec.contains('*') => grep.included.push(spec.into()),
                None => grep.paths.push(spec.into()),
            }
        }
        let is_outside_git = args.has("no-index") && !args.has("exclude-standard");
        grep.search_folders(if is_outside_git || args.has("no-exclude-standard") {
            Reach::All
        } else if args.has("untracked no-index") {
            Reach::Unignored
        } else {
            Reach::Tracked
        });
        let folder = Path::new(global.value("C").unwrap_or_default());
        grep.paths = grep.paths.iter().map(|path| folder.join(path)).collect();
        Some(grep)
    }

    fn common(args: &Args, usual: Syntax) -> Self {
        let syntax = if args.has("F fixed-strings") {
            Syntax::Fixed
        } else if args.has("E P extended-regexp perl-regexp") {
            Syntax::Extended
        } else {
            usual
        };
        let is_first_operand = !args.has("e f regexp file");
        let patterns = args.values("e regexp").chain(is_first_operand.then(|| args.operand(0)));
        let patterns = patterns.flat_map(|text| text.split('\n'));
        let either: Vec<_> = patterns.map(|text| pattern::translate(text, syntax)).collect();
        let either = either.join("|");
        let pattern = if args.has("x line-regexp") {
            format!("^(?:{either})$")
        } else if args.has("w word-regexp") {
            format!("(?:^|\\W)(?:{either})(?:\\W|$)")
        } else {
            either
        };
        // `-3` is short for `-C 3`.
        let bare = args.options.iter().find_map(|(name, _)| name.parse().ok());
        let context = |names: &str| {
            let count = args.value(names).or(args.value("C context"));
            let count = count.map(|count| count.parse().unwrap_or(usize::MAX)).or(bare);
            if args.has("passthru z null-data U multiline") {
                usize::MAX
            } else {
                count.unwrap_or(0)
            }
        };
        Self {
            paths: args
                .operands_from(usize::from(is_first_operand))
                .iter()
                .map(PathBuf::from)
                .collect(),
            pattern: (!args.has("f file")).then_some(pattern),
            ignores_case: args.has("i ignore-case"),
            inverts: args.has("v invert-match"),
            only_matching: args.has("o only-matching"),
            prints_no_line: args.has(PRINTS_NO_LINE),
            numbers_lines: args.has("n line-number"),
            before: context("B before-context"),
            after: context("A after-context"),
            ..Self::default()
        }
    }

    fn search_folders(&mut self, reach: Reach) {
        self.reach = reach;
        if self.paths.is_empty() {
            self.paths.push(PathBuf::new());
        }
    }

    fn add_globs<'a>(&mut self, globs: impl Iterator<Item = &'a str>) {
        for glob in globs {
            match glob.strip_prefix('!') {
                Some(excluded) => self.excluded.push(excluded.into()),
                None => self.included.push(glob.into()),
            }
        }
    }

    /// Whether it may print lines of files that it finds by itself.
    pub fn prints_from_folders(&self) -> bool {
        self.reach != Reach::None && !self.prints_no_line
    }

    /// What git must say of a file for the search to open it. The path is from the searched folder.
    pub fn reach_for(&self, file: &Path) -> Reach {
        let parts = || file.iter().filter_map(|part| part.to_str());
        let is_excluded = self.excluded.iter().any(|glob| {
            let glob =
                glob.trim_start_matches("./").trim_start_matches("**/").trim_end_matches("/**");
            parts().any(|part| matches(glob.trim_end_matches('/'), part))
        });
        let is_included = self.included.iter().any(|glob| {
            let (folder, name) = glob.rsplit_once('/').unwrap_or(("", glob));
            matches(name, file_name(file)) && (folder.contains('*') || file.starts_with(folder))
        });
        if is_excluded || !(is_included || self.included.is_empty()) {
            Reach::None
        } else if is_included && self.globs_win {
            Reach::All
        } else if self.skips_hidden && parts().any(|part| part.starts_with('.')) {
            Reach::None
        } else {
            self.reach
        }
    }

    pub fn has_readable_pattern(&self) -> bool {
        self.plain_pattern().is_some() || self.regex().is_some()
    }

    /// The pattern if it is only words with `|` between them. An everyday search is, and so
    /// compiles no regex.
    fn plain_pattern(&self) -> Option<&str> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" _-:=/|".contains(&byte);
        self.pattern.as_deref().filter(|pattern| pattern.bytes().all(is_plain))
    }

    fn finds(&self, line: &[u8]) -> bool {
        let Some(pattern) = self.plain_pattern() else {
            return self.regex().is_some_and(|regex| regex.is_match(line));
        };
        let fold = |text: &str| {
            if self.ignores_case { text.to_ascii_lowercase() } else { text.to_owned() }
        };
        let line = fold(&String::from_utf8_lossy(line));
        pattern.split('|').any(|words| line.contains(&fold(words)))
    }

    fn regex(&self) -> Option<&Regex> {
        self.regex
            .get_or_init(|| pattern::compile(self.pattern.as_ref()?, self.ignores_case))
            .as_ref()
    }

    /// What it prints of `input`, with `label` at the start of each line.
    pub fn select(&self, input: &Lines, label: &str) -> Lines {
        if self.prints_no_line {
            return Lines::none();
        }
        if !self.has_readable_pattern() {
            return input.clone().among_others();
        }
        if input.extent == Extent::Opaque {
            return input.clone();
        }
        let named = self.secrets_named(input.extent);
        let is_hit = |line: &Line| self.finds(&line.bytes) != self.inverts;
        let mut hits: Vec<bool> = input.lines.iter().map(is_hit).collect();
        hits.extend(named.iter().map(|_| true));
        let mut lines = Vec::new();
        for (at, line) in input.lines.iter().chain(&named).enumerate() {
            let last = at.saturating_add(self.before).min(hits.len() - 1);
            if !hits[at.saturating_sub(self.after)..=last].contains(&true) {
                continue;
            }
            let number = if self.numbers_lines { format!("{}:", at + 1) } else { String::new() };
            let start = Line::plain(&format!("{label}{number}"));
            let parts = if self.only_matching
                && !self.inverts
                && let Some(regex) = self.regex()
            {
                regex.find_iter(&line.bytes).map(|found| line.slice(found.range())).collect()
            } else {
                vec![line.clone()]
            };
            lines.extend(parts.into_iter().map(|part| Line::joined([start.clone(), part], "")));
        }
        let is_narrowed = !self.inverts && input.extent != Extent::Whole;
        Lines { lines, extent: if is_narrowed { Extent::Part } else { input.extent } }
    }

    /// Where only examples are known, the secrets that the pattern asks for are taken to be there.
    fn secrets_named(&self, extent: Extent) -> Vec<Line> {
        if self.inverts {
            return Vec::new();
        }
        let pattern = self.pattern.as_deref().unwrap_or_default().replace("\\b", " ");
        let words = pattern.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        words
            .filter(|word| word.len() > 2 && may_name_secret(word, extent))
            .map(Line::variable)
            .collect()
    }
}

/// A glob may hold one group of braces, as in `*.{yml,yaml}`.
fn matches(glob: &str, name: &str) -> bool {
    let group = glob.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    match group {
        Some((start, (choices, end))) => {
            choices.split(',').any(|choice| shell::matches(&format!("{start}{choice}{end}"), name))
        }
        None => shell::matches(glob, name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_for_plain_words_compiles_no_regex() {
        let words = ["-i".to_owned(), "todo\\|api_key".to_owned()];
        let grep = Grep::of_grep(&words, Syntax::Basic);
        assert!(grep.has_readable_pattern());
        assert!(grep.finds(b"API_KEY=1") && !grep.finds(b"LOG_LEVEL=1"));
        assert!(grep.regex.get().is_none());
    }
}
