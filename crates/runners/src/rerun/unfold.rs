//! A command as a chain of steps, with package scripts written out.

use std::path::Path;

use shell::PackageScripts;
use text::listed;

use crate::rerun::step::{Step, unquoted};

/// Scripts that call each other deeper than this probably do so in a circle.
const MOST_NESTED: usize = 8;
/// By package manager, how to run a program that a script finds in `node_modules`.
const EXECUTORS: [(&str, &str); 4] =
    [("npm", "npx --no-install"), ("pnpm", "pnpm exec"), ("yarn", "yarn run"), ("bun", "bun run")];
/// A script finds these on the machine.
const INSTALLED: &str = "npm npx pnpm yarn bun bunx node deno sh bash env rm cp mv mkdir echo \
    test git make python python3 cargo go docker";

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Only the scripts that have several steps.
    Chains,
    All,
}

/// `None` if the command is no plain `a && b`.
pub fn unfold(command: &str, cwd: &Path, depth: Depth) -> Option<Vec<Step>> {
    unfold_chain(shell::chain(command)?, cwd, depth, MOST_NESTED)
}

fn unfold_chain(
    links: Vec<Vec<String>>,
    cwd: &Path,
    depth: Depth,
    levels: usize,
) -> Option<Vec<Step>> {
    let levels = levels.checked_sub(1)?;
    let mut cwd = cwd.to_owned();
    let mut steps = Vec::new();
    for words in links {
        let step = Step { words, cwd: cwd.clone() };
        if let [program, folder] = &step.words[..]
            && program == "cd"
        {
            cwd = shell::normalize(&cwd.join(unquoted(folder)));
        }
        let inner = script_of(&step).and_then(|links| unfold_chain(links, &cwd, depth, levels));
        // A `cd` or an `export` ends with its script, but would not end here.
        let can_stand_in = |inner: &Vec<Step>| {
            (depth == Depth::All || inner.len() > 1) && !inner.iter().any(Step::sets_surroundings)
        };
        steps.extend(inner.filter(can_stand_in).unwrap_or_else(|| vec![step]));
    }
    Some(steps)
}

/// The commands of the package script that `step` runs, in a form that runs outside it.
fn script_of(step: &Step) -> Option<Vec<Vec<String>>> {
    let (variables, words) = split_variables(&step.words);
    let (manager, words) = words.split_first()?;
    let (_, executor) = EXECUTORS.iter().find(|(name, _)| name == manager)?;
    let at = words.iter().position(|word| !listed("run run-script -s --silent", word))?;
    let name = if words[at] == "t" { "test" } else { unquoted(&words[at]) };
    let arguments = match &words[at + 1..] {
        [dashes, arguments @ ..] if dashes == "--" => arguments,
        // npm takes options for itself.
        [_, ..] if manager == "npm" => return None,
        arguments => arguments,
    };
    // `bun test` and `pnpm install` are no scripts, even if there is one of that name.
    if !shell::read(&step.text(), &step.cwd).commands.iter().any(|command| command.from_file) {
        return None;
    }
    let scripts = PackageScripts::of(&text::read(&step.cwd.join("package.json")).ok()??);
    if !scripts.has(name) {
        return None;
    }
    let mut links = Vec::new();
    for stage in scripts.stages(name) {
        let mut own = plain_chain(stage.code)?;
        if stage.is_main {
            own.last_mut()?.extend_from_slice(arguments);
        }
        links.extend(own);
    }
    Some(links.iter().map(|link| [variables, &outside_script(link, executor)].concat()).collect())
}

/// Variables such as `$npm_package_version` are set only inside a script.
fn plain_chain(code: &str) -> Option<Vec<Vec<String>>> {
    if code.contains("npm_") { None } else { shell::chain(code) }
}

fn outside_script(link: &[String], executor: &str) -> Vec<String> {
    let (variables, words) = split_variables(link);
    let is_found = words.first().is_none_or(|program| {
        program.contains(['/', ' ']) || listed(INSTALLED, program) || listed("cd set .", program)
    });
    let executor = if is_found { "" } else { executor };
    let executor: Vec<_> = executor.split_whitespace().map(str::to_owned).collect();
    [variables, &executor, words].concat()
}

/// The assignments before a command, and its words.
fn split_variables(words: &[String]) -> (&[String], &[String]) {
    words.split_at(words.iter().take_while(|word| word.contains('=')).count())
}
