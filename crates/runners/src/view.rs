//! How much of a runner's output reaches us.

use std::path::{Path, PathBuf};

use shell::{Args, Command, Script, Sink};
use text::listed;

/// They print the files that they are given.
const PRINTERS: &[&str] = &["cat", "head", "tail", "less", "more", "tac"];
/// How a `sed` script that strips colours spells the escape character.
const COLOUR: &[&str] = &["x1b", "x1B", "033", "\x1b"];
/// In bytes.
const LONGEST_SUMMARY: usize = 200;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    Whole,
    /// Only the start is lost.
    Tail,
    /// Any line may be lost.
    Gappy,
    /// Lines may be changed or made up, so only a failure is believed.
    Altered,
    /// What shows is not the runner's.
    Hidden,
}

/// The way from a runner to the screen.
#[derive(Default)]
pub struct Route {
    /// What each stage may do, if the output has at least so many lines.
    cuts: Vec<(View, usize)>,
    /// Errors take the same way.
    pub merged: bool,
    /// Errors take the same way, or are shown as they are.
    pub errors_show: bool,
    /// A file that this command filled with all of the output.
    pub log: Option<PathBuf>,
}

impl Route {
    pub fn of(script: &Script, runner: &Command) -> Self {
        let merged = runner.stderr == runner.stdout;
        let errors_show = merged || runner.stderr == Sink::Shown;
        let mut route = Route { merged, errors_show, ..Route::default() };
        let mut stage = runner;
        let mut files = Vec::new();
        loop {
            let next = match &stage.stdout {
                Sink::Shown => break,
                Sink::Pipe => script.piped_into(stage),
                Sink::File(file) => {
                    files.push(file.clone());
                    route.keep(stage, file);
                    script.commands[stage.id + 1..]
                        .iter()
                        .find(|later| reads(later).any(|path| path == *file))
                }
                Sink::Captured => None,
            };
            let Some(next) = next else {
                let lost = runner.stderr != Sink::Shown && stage.stdout != Sink::Captured;
                route.cuts.push((if lost { View::Hidden } else { View::Gappy }, 0));
                break;
            };
            if next.program() == "tee" {
                files.extend(reads(next));
                reads(next)
                    .filter(|_| !next.args().iter().any(|arg| arg == "-a"))
                    .for_each(|kept| route.keep(next, &kept));
            }
            route.cuts.push(cut(next));
            stage = next;
        }
        let prints_another = |other: &Command| {
            PRINTERS.contains(&other.program()) && reads(other).any(|path| !files.contains(&path))
        };
        let typed = || script.commands.iter().filter(|command| !command.from_file);
        let doubt = match typed().any(|other| !other.followed && prints_another(other)) {
            true => View::Hidden,
            false if typed().any(shows_inline_code) => View::Altered,
            false => View::Gappy,
        };
        route
            .cuts
            .iter_mut()
            .filter(|(view, _)| *view >= View::Gappy)
            .for_each(|cut| cut.0 = doubt.max(cut.0));
        route
    }

    fn keep(&mut self, writer: &Command, file: &Path) {
        let appends =
            writer.redirects.iter().any(|redirect| redirect.access == shell::Access::Append);
        if self.merged && !appends && self.cuts.iter().all(|(view, _)| *view == View::Whole) {
            self.log.get_or_insert_with(|| file.to_owned());
        }
    }

    pub fn view(&self, output: &str) -> View {
        // The client trims blank lines from the ends, so a full window can look a little short.
        let output = output.trim_matches('\n');
        let lines =
            || output.lines().take(100_000).count() + 2 + usize::from(output.contains("\n\n"));
        let cutting = self.cuts.iter().filter(|(_, window)| *window == 0 || lines() >= *window);
        cutting.map(|(view, _)| *view).max().unwrap_or(View::Whole)
    }
}

/// Such code can print anything.
fn shows_inline_code(command: &Command) -> bool {
    let Some(interpreter) = command.interpreter() else {
        return false;
    };
    let is_inline = |first: &String| listed("- -p", first) || interpreter.is_code_option(first);
    interpreter.has_inline_code()
        && command.stdout == Sink::Shown
        && command.args().first().is_none_or(is_inline)
}

fn reads(command: &Command) -> impl Iterator<Item = PathBuf> {
    let named = command
        .args()
        .iter()
        .filter(|arg| !arg.starts_with(['-', '+']) && arg.parse::<usize>().is_err());
    let redirected = command
        .redirects
        .iter()
        .filter(|redirect| redirect.access == shell::Access::Read)
        .map(|redirect| &redirect.path);
    let prints = !["rm", "echo", "ls", "mv", "cp"].contains(&command.program());
    named.chain(redirected).filter(move |_| prints).map(|path| command.cwd.join(path))
}

fn cut(stage: &Command) -> (View, usize) {
    let args = stage.args();
    let number = |arg: &String| {
        arg.trim_start_matches(|c: char| "-=".contains(c) || c.is_alphabetic()).parse().ok()
    };
    let by_bytes = args.iter().any(|arg| arg.starts_with("-c") || arg.starts_with("--bytes"));
    let from_other_end =
        args.windows(2).any(|pair| pair[0] == "-n" && pair[1].starts_with(['-', '+']));
    let window =
        if by_bytes || from_other_end { 0 } else { args.iter().find_map(number).unwrap_or(10) };
    let options = Args::parse(args, "e c b");
    let from_line_start =
        |range: &str| !range.contains(',') && (range.starts_with('-') || range.starts_with("1-"));
    let substitutes = |script: &String| {
        ["s/", "s|", "s#"].iter().any(|sign| script.contains(sign))
            && !COLOUR.iter().any(|sign| script.contains(sign))
    };
    match stage.program() {
        "cat" | "tee" => (View::Whole, 0),
        // `3 passed in 1s` may be the end of `1 failed, 3 passed in 1s`.
        "tail" if by_bytes && args.iter().find_map(number) < Some(LONGEST_SUMMARY) => {
            (View::Altered, 0)
        }
        "grep" | "egrep" | "rg" if options.has("o only-matching") => (View::Altered, 0),
        "cut" if !options.value("c b").is_some_and(from_line_start) => (View::Altered, 0),
        "sed" if args.iter().any(substitutes) => (View::Altered, 0),
        "awk" if args.iter().any(|script| script.contains("print") || script.contains("sub(")) => {
            (View::Altered, 0)
        }
        "tail" => (View::Tail, window),
        "head" => (View::Gappy, window),
        _ => (View::Gappy, 0),
    }
}
