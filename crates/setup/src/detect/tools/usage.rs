//! A command that starts a known tool, and the form of it that changes nothing.

use std::path::{Path, PathBuf};

use text::listed;
use toolchain::Folder;

use crate::detect::step::{LISTED_FILES, UNKNOWN, bare};
use crate::detect::tools::table::{ALWAYS_IDLE, ALWAYS_NOISE, NEVER, TOOLS, WRITING_SETTINGS};
use crate::detect::tools::tool::{Tool, Trait};
use crate::detect::tools::{plugins, tsconfig};

/// The options of build tools whose value could pass for a goal.
const VALUED: &str = "-x --exclude-task -p --project-dir --tests -f --file -pl --projects -P \
    --activate-profiles -T --threads -s --settings -D --max-workers --warning-mode --console";

pub struct Usage {
    pub tool: &'static Tool,
    /// Such as `eslint` or `cargo test`.
    pub name: String,
    /// As it was written, perhaps with a path.
    pub program: String,
    /// Shell text, a word each.
    pub args: Vec<String>,
    /// Whether it would do harm, or not work, as it was written.
    pub was_mended: bool,
    /// Whether it had options that only serve CI.
    pub was_noisy: bool,
    /// The file of settings that makes it write, where no option overrules that.
    pub writes_by: Option<String>,
}

/// The part of its work that a tool is told to do. Empty for all of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub options: Vec<String>,
    pub paths: Vec<PathBuf>,
}

impl Usage {
    /// `None` unless `words` start a tool so that it checks something.
    pub fn of(words: &[String], folder: &Folder) -> Option<Self> {
        let (program, args) = words.split_first()?;
        let (tool, spelling) = TOOLS.iter().find_map(|tool| {
            let mut spellings = tool.spellings.split(',');
            Some((
                tool,
                spellings.find(|spelling| starts(tool, spelling, program_name(program), args))?,
            ))
        })?;
        let words = spelling.split_whitespace().filter(|word| !word.starts_with('-'));
        let name: Vec<_> = words.filter_map(|word| word.split(['|', '*']).next()).collect();
        let mut usage = Self {
            tool,
            name: name.join(" "),
            program: program.clone(),
            args: args.to_vec(),
            was_mended: false,
            was_noisy: false,
            writes_by: None,
        };
        if usage.is_idle() {
            return None;
        }
        usage.was_noisy = usage.remove(&format!("{} {ALWAYS_NOISE}", tool.noise)).is_some();
        usage.fill_in_unknowns();
        if usage.name == "pytest" {
            plugins::remove_missing(&mut usage.args, folder);
        }
        // As after `composer exec phpunit --`.
        if usage.args.first().is_some_and(|word| word == "--") && usage.name != "gotestsum" {
            usage.args.remove(0);
        }
        let as_written = usage.args.clone();
        usage.make_read_only();
        usage.overrule_settings(folder);
        usage.was_mended = usage.args != as_written;
        usage.args.pop_if(|word| word == "--");
        Some(usage)
    }

    pub fn program_name(&self) -> &str {
        program_name(&self.program)
    }

    fn is_idle(&self) -> bool {
        let leaves_tests_out = self.args.windows(2).any(|pair| pair == ["-x", "test"]);
        leaves_tests_out || self.has(self.tool.idle) || self.has(ALWAYS_IDLE)
    }

    fn has(&self, options: &str) -> bool {
        self.args.iter().any(|word| options.split_whitespace().any(|option| fits(option, word)))
    }

    /// Takes these options out, with their values, and says where the first one stood.
    fn remove(&mut self, options: &str) -> Option<usize> {
        let mut first = None;
        while let Some(found) = find(&self.args, options) {
            first.get_or_insert(found.start);
            self.args.drain(found);
        }
        first
    }

    fn fill_in_unknowns(&mut self) {
        let mut args: Vec<String> = Vec::new();
        for word in self.args.drain(..) {
            let is_option = bare(&word).starts_with('-');
            if word.contains(LISTED_FILES) && !is_option {
                let everything = self.tool.everything.to_owned();
                if !everything.is_empty() && !args.contains(&everything) {
                    args.push(everything);
                }
            } else if !word.contains(UNKNOWN) && !word.contains(LISTED_FILES) {
                args.push(word);
            } else if !is_option {
                args.pop_if(|option| option.starts_with('-') && !option.contains('='));
            }
        }
        self.args = args;
    }

    fn make_read_only(&mut self) {
        let tool = self.tool;
        for (from, to) in tool.swaps.split_whitespace().filter_map(|swap| swap.split_once('>')) {
            let found = self.args.iter_mut().filter(|word| fits(from, word));
            found.for_each(|word| *word = to.to_owned());
        }
        if tool.is(Trait::TakesGoals) {
            let goals = tool.spellings.split(' ').nth(1).unwrap_or_default();
            let is_wanted = |word: &str| {
                goals.split('|').chain(tool.keeps.split_whitespace()).any(|goal| fits(goal, word))
            };
            let mut is_value = false;
            self.args.retain(|word| {
                let stays = is_value || bare(word).starts_with('-') || is_wanted(word);
                is_value = listed(VALUED, word);
                stays
            });
        }
        // Go's tools take options only before their operands, where the one removed stood.
        let place = self.remove(&format!("{} {NEVER}", tool.without));
        for group in tool.with.split(',').filter(|group| !group.is_empty()) {
            if !self.has(group) {
                self.add(group.split_whitespace().next().unwrap_or_default(), place);
            }
        }
    }

    /// Without a `place`, it goes right after the subcommand.
    fn add(&mut self, option: &str, place: Option<usize>) {
        let place = place.unwrap_or_else(|| self.after_subcommand());
        self.args.insert(place, option.to_owned());
    }

    fn after_subcommand(&self) -> usize {
        let operands = (1..).zip(&self.args).filter(|(_, word)| !word.starts_with(['-', '+']));
        operands.take(self.name.matches(' ').count()).last().map_or(0, |(after, _)| after)
    }

    fn overrule_settings(&mut self, folder: &Folder) {
        let name = self.name.clone();
        if self.tool.spellings.starts_with("tsc") && self.has("-b --build") && !self.has("--noEmit")
        {
            self.writes_by = tsconfig::emitting(&self.args, folder);
        }
        for (_, files, setting, remedy) in WRITING_SETTINGS.iter().filter(|row| row.0 == name) {
            let is_set_in = |file: &&str| {
                let text: String = folder.upwards().map(|above| above.read(file) + "\n").collect();
                let mut lines = text.lines().map(|line| line.replace([' ', '"', '\''], ""));
                lines.any(|line| line.trim_start_matches('{').starts_with(setting))
            };
            match (files.split_whitespace().find(is_set_in), remedy) {
                (Some(_), Some(option)) => self.add(option, None),
                (Some(file), None) => self.writes_by = Some(file.to_owned()),
                (None, _) => {}
            }
        }
    }

    pub fn selection(&self, folder: &Folder) -> Selection {
        let mut selection = Selection::default();
        let mut args = self.args.clone();
        while let Some(found) = find(&args, self.tool.narrows) {
            selection.options.push(args.drain(found).collect::<Vec<_>>().join(" "));
        }
        if self.tool.is(Trait::TakesGoals) {
            return selection;
        }
        let mut is_value = false;
        for word in args.iter().skip(self.after_subcommand()) {
            let path = bare(word).split(['*', '{']).next().unwrap_or_default();
            let path = path.trim_end_matches("...").trim_start_matches("./");
            let is_path = !path.trim_matches('.').is_empty() && folder.has(path);
            if is_path && !is_value {
                selection.paths.push(Path::new(path).to_owned());
            }
            is_value = listed("--ignore --exclude --ignore-path --require -r --import", word);
        }
        // Without `...`, Go tests one package.
        let is_one_package =
            self.name == "go test" && !args.iter().any(|word| word.contains("..."));
        if is_one_package && selection.paths.is_empty() {
            selection.options.push(".".to_owned());
        }
        selection
    }
}

impl Selection {
    /// Whether it holds all that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        let holds = |path: &PathBuf| self.paths.iter().any(|own| path.starts_with(own));
        let has_paths = !other.paths.is_empty() && other.paths.iter().all(holds);
        self.options.iter().all(|option| other.options.contains(option))
            && (self.paths.is_empty() || has_paths)
    }
}

/// Without its folder or version: `clang-format` for `/usr/bin/clang-format-21`.
fn program_name(word: &str) -> &str {
    let name = bare(word).rsplit('/').next().unwrap_or_default();
    let name = name.split('@').next().unwrap_or_default().trim_end_matches(".phar");
    name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-').unwrap_or(name)
}

fn starts(tool: &Tool, spelling: &str, program: &str, args: &[String]) -> bool {
    let mut wanted = spelling.split_whitespace();
    let is = |choices: &str, word: &str| choices.split('|').any(|choice| fits(choice, word));
    // `+nightly` picks Rust's toolchain.
    let mut operands = args.iter().filter(|word| !bare(word).starts_with(['-', '+']));
    is(wanted.next().unwrap_or_default(), program)
        && wanted.all(|choices| {
            if choices.starts_with('-') || tool.is(Trait::TakesGoals) {
                args.iter().any(|word| is(choices, word))
            } else {
                operands.next().is_some_and(|word| is(choices, word))
            }
        })
}

/// Whether `word` is what an entry of one of a [`Tool`]'s lists stands for.
fn fits(entry: &str, word: &str) -> bool {
    let word = bare(word);
    match entry.strip_suffix('=') {
        Some(name) => word == name || word.starts_with(entry),
        None if entry.contains('*') => shell::matches(entry, word),
        None => word == entry,
    }
}

/// Where the first of these options stands, with its value.
fn find(args: &[String], options: &str) -> Option<std::ops::Range<usize>> {
    args.iter().enumerate().find_map(|(at, word)| {
        let mut entries = options.split_whitespace();
        let takes_next = entries.clone().any(|entry| entry.strip_suffix('=') == Some(word))
            && args.get(at + 1).is_some_and(|next| !next.starts_with('-'));
        entries.any(|entry| fits(entry, word)).then(|| at..at + 1 + usize::from(takes_next))
    })
}
