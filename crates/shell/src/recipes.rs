//! A project's named commands: package.json scripts, and Make and just recipes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use text::listed;

use crate::args::Args;
use crate::files::{Entry, join, normalize};
use crate::gap::Origin;
use crate::limits;
use crate::machine::{Machine, Outcome};
use crate::package::PackageScripts;
use crate::script::{Command, Place};
use crate::words::quote_all;

/// Subcommands of pnpm, yarn and bun that win over a script or program of the same name.
const OWN_SUBCOMMANDS: &str = "add audit bin cache config create dedupe global help i import info \
    init install link list login ls npm outdated owner pack patch pm prune publish rebuild remove \
    rm set store un uninstall unlink unpublish up update upgrade version view why workspace \
    workspaces deprecate";

pub fn package_script(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let manager = Some(command.program()).filter(|program| listed("npm pnpm yarn bun", program))?;
    let valued = "prefix C dir cwd filter F workspace loglevel";
    let valued = &if manager == "npm" { format!("{valued} w") } else { valued.to_owned() };
    let (verb, rest) = Args::leading(command.args(), valued).1.split_first()?;
    let (name, arguments) = match (manager, verb.as_str()) {
        (_, "run" | "run-script") => {
            Args::leading(rest, valued).1.split_first().map(|(name, rest)| (name.as_str(), rest))?
        }
        ("npm" | "pnpm", "t") => ("test", rest),
        ("npm", "test" | "start" | "stop" | "restart") => (verb.as_str(), rest),
        ("npm", _) | ("bun", "test" | "build") => return None,
        _ if listed(OWN_SUBCOMMANDS, verb) => return None,
        _ => (verb.as_str(), rest),
    };
    // npm keeps options for itself up to `--`; the others pass on all that follows the name.
    let (options, arguments) = match manager {
        "npm" => (Args::parse(command.args(), valued), Args::parse(arguments, valued).operands),
        _ => (
            Args::parse(&command.args()[..command.args().len() - arguments.len()], valued),
            arguments.iter().map(String::as_str).skip_while(|word| *word == "--").collect(),
        ),
    };
    let start = normalize(&join(
        &command.cwd,
        options.value("prefix C dir cwd w workspace").unwrap_or("."),
    ));
    if options.has("filter F r recursive workspaces")
        || command.place != Place::Here
        || machine.listing.runs_itself(command)
    {
        return None;
    }
    let scripts = package_scripts(machine, &start);
    let Some((folder, scripts)) = scripts.filter(|(_, scripts)| scripts.has(name)) else {
        let words = [name].into_iter().chain(arguments).map(str::to_owned).collect();
        let is_program =
            manager != "npm" && !listed("test start", name) && !name.contains([':', '.']);
        return is_program.then(|| machine.run(words, command.inside()));
    };
    let at = Command { from_file: true, ..command.inside() };
    let mut outcome = Outcome::default();
    for stage in scripts.stages(name) {
        let arguments = if stage.is_main { &arguments[..] } else { &[] };
        let code = format!("{} {}", stage.code, quote_all(arguments));
        outcome.then(machine.in_folder(folder.to_owned(), command, |machine| {
            machine.new_shell(&code, &[], &[], &at)
        }));
    }
    Some(outcome)
}

fn package_scripts<'p>(
    machine: &mut Machine,
    start: &'p Path,
) -> Option<(&'p Path, PackageScripts)> {
    let (folder, text) = start.ancestors().find_map(|folder| {
        Some((folder, machine.contents().text_of(&folder.join("package.json"))?))
    })?;
    Some((folder, PackageScripts::of(&text)))
}

pub fn recipes(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let is_just = command.program() == "just";
    let args =
        Args::parse(command.args(), "C f I o W directory file makefile justfile working-directory");
    if args.has("n q dry-run just-print list l show version help")
        || command.place != Place::Here
        || machine.listing.runs_itself(command)
    {
        return None;
    }
    let folder =
        normalize(&join(&command.cwd, args.value("C directory working-directory").unwrap_or(".")));
    let usual = if is_just {
        ["justfile", "Justfile", ".justfile"]
    } else {
        ["GNUmakefile", "makefile", "Makefile"]
    };
    let names = args.value("f file makefile justfile").map_or(usual.to_vec(), |name| vec![name]);
    let text = names.iter().find_map(|name| machine.contents().text_of(&folder.join(name)))?;
    // What CMake or Automake wrote only builds and cleans its own output.
    if text
        .lines()
        .take(2)
        .any(|line| line.starts_with('#') && line.to_lowercase().contains("generated"))
    {
        return None;
    }
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let (settings, goals): (Vec<&str>, Vec<&str>) =
        args.operands.iter().partition(|word| word.contains('='));
    let cwd = folder.to_string_lossy();
    let mut file = Recipes::parse(&text, is_just);
    let built_in = [("MAKE", "make"), ("RM", "rm -f"), ("CURDIR", &cwd), ("PWD", &cwd)];
    built_in
        .into_iter()
        .for_each(|(name, value)| _ = file.variables.entry(name).or_insert(value.to_owned()));
    file.variables.extend(
        settings
            .iter()
            .filter_map(|word| word.split_once('='))
            .map(|(name, value)| (name, value.to_owned())),
    );
    // A number is the value of `-j`.
    let mut goals: Vec<&str> =
        goals.into_iter().filter(|goal| goal.parse::<u32>().is_err()).collect();
    if goals.is_empty() {
        goals.extend(file.variables.get(".DEFAULT_GOAL").map(String::as_str).or(file.first));
    }
    let at = Command { from_file: true, ..command.inside() };
    let mut done = BTreeSet::new();
    Some(machine.in_folder(folder.clone(), command, |machine| {
        let mut outcome = Outcome::default();
        goals.iter().for_each(|goal| outcome.then(recipe(machine, &file, goal, &mut done, &at)));
        Outcome { succeeds: None, ..outcome }
    }))
}

fn recipe(
    machine: &mut Machine,
    file: &Recipes,
    goal: &str,
    done: &mut BTreeSet<String>,
    at: &Command,
) -> Outcome {
    let Some(rule) = file.rules.get(goal).filter(|_| done.insert(goal.to_owned())) else {
        return Outcome::default();
    };
    machine.deeper(|machine| {
        let mut outcome = Outcome::default();
        for needed in make_text(machine, file, &rule.needs.join(" "), goal, 0).split_whitespace() {
            // A file that is there is probably up to date.
            if !matches!(machine.files.entry(&machine.state.cwd.join(needed)), Entry::File(_)) {
                outcome.then(recipe(machine, file, needed, done, at));
            }
        }
        let is_one_script =
            file.one_shell || rule.lines.first().is_some_and(|line| line.starts_with("#!"));
        for lines in rule.lines.chunks(if is_one_script { rule.lines.len().max(1) } else { 1 }) {
            let code: Vec<&str> =
                lines.iter().map(|line| line.trim_start_matches(['@', '-', '+'])).collect();
            let code = make_text(machine, file, &code.join("\n"), goal, 0);
            let at = at.hiding_failure(lines[0].trim_start_matches('@').starts_with('-'));
            outcome.then(machine.new_shell(code.trim_start_matches('@'), &[], &[], &at));
        }
        outcome
    })
}

/// `text` with the variables of Make or just filled in.
fn make_text(
    machine: &mut Machine,
    file: &Recipes,
    mut text: &str,
    goal: &str,
    depth: usize,
) -> String {
    let mut filled = String::new();
    while let Some((before, name, after)) = file.next_reference(text)
        && machine.listing.spend(256)
    {
        filled.push_str(before);
        let value = match (name, name.split_once(' ')) {
            _ if depth > limits::DEPTH / 4 => machine.listing.gap("$(...)", Origin::Unknown),
            ("$", _) => "$".to_owned(),
            ("@", _) => goal.to_owned(),
            _ if let Some(value) = file.variables.get(name) => {
                make_text(machine, file, value, goal, depth + 1)
            }
            (_, Some(("shell", code))) => {
                format!("$({})", make_text(machine, file, code, goal, depth + 1))
            }
            (_, Some(("wildcard", glob))) => make_text(machine, file, glob, goal, depth + 1),
            _ if name.len() > 1 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') => {
                format!("${{{name}}}")
            }
            _ => machine.listing.gap(format!("$({name})"), Origin::Unknown),
        };
        machine.listing.spend(value.len() + before.len());
        filled.push_str(&value);
        text = after;
    }
    filled + text
}

/// A Makefile or a justfile. Both sides of a conditional count, and includes are not read.
#[derive(Default)]
struct Recipes<'a> {
    variables: BTreeMap<&'a str, String>,
    rules: BTreeMap<&'a str, Rule<'a>>,
    first: Option<&'a str>,
    one_shell: bool,
    is_just: bool,
}

#[derive(Default)]
struct Rule<'a> {
    needs: Vec<&'a str>,
    lines: Vec<&'a str>,
}

impl<'a> Recipes<'a> {
    fn parse(text: &'a str, is_just: bool) -> Self {
        let mut file = Self { is_just, one_shell: text.contains(".ONESHELL"), ..Self::default() };
        let mut targets: Vec<&str> = Vec::new();
        for line in text.lines() {
            if line.starts_with('\t') || (is_just && line.starts_with(' ')) {
                targets.iter().for_each(|target| {
                    file.rules.entry(target).or_default().lines.push(line.trim())
                });
                continue;
            }
            let line = line.split('#').next().unwrap_or_default();
            let rule = line.split_once(':').filter(|(head, rest)| {
                (is_just || !head.contains('=')) && !rest.trim_start_matches(':').starts_with('=')
            });
            if let Some((head, rest)) = rule {
                targets = head
                    .trim_start_matches('@')
                    .split_whitespace()
                    .take(if is_just { 1 } else { 64 })
                    .collect();
                file.first = file
                    .first
                    .or(targets.first().copied().filter(|target| !target.starts_with(['.', '%'])));
                let (needs, inline) = rest
                    .trim_start_matches(':')
                    .split_once(';')
                    .map_or((rest, None), |(needs, line)| (needs, Some(line.trim())));
                for target in &targets {
                    let rule = file.rules.entry(target).or_default();
                    rule.needs.push(needs);
                    rule.lines.extend(inline);
                }
            } else if let Some((head, value)) = line.split_once('=') {
                let name = head
                    .trim_end_matches([':', '?', '+'])
                    .split_whitespace()
                    .last()
                    .unwrap_or_default();
                let (old, value) = (file.variables.entry(name).or_default(), value.trim());
                match head.chars().last() {
                    Some('+') => old.extend([" ", value]),
                    Some('?') if !old.is_empty() => {}
                    _ => {
                        *old = (if is_just { value.trim_matches(['"', '\'']) } else { value })
                            .to_owned()
                    }
                }
            }
        }
        file
    }

    /// Splits `text` around its first `$(name)`, `$x` or `{{name}}`.
    fn next_reference<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str, &'t str)> {
        if self.is_just {
            let (before, rest) = text.split_once("{{")?;
            return rest.split_once("}}").map(|(name, after)| (before, name.trim(), after));
        }
        let (before, rest) = text.split_once('$')?;
        if !rest.starts_with(['(', '{']) {
            let (name, after) = rest.split_at(rest.chars().next()?.len_utf8());
            return Some((before, name, after));
        }
        let mut open = 0;
        let end = rest.find(|c| {
            open += i32::from(c == '(' || c == '{') - i32::from(c == ')' || c == '}');
            open == 0
        })?;
        Some((before, &rest[1..end], &rest[end + 1..]))
    }
}
