//! Tasks that are shell text under a name: Composer's, deno's, mise's, Task's and Python's.

use serde_json::Value;
use shell::Args;
use toolchain::Folder;

use crate::detect::step::{
    Step, UNKNOWN, bare, entries, items, jsonc, quoted, scalar, variables, words_in, yaml,
};
use crate::detect::tasks::task::{Shape, Task};

const MISE_FILES: &str = "mise.toml .mise.toml .config/mise.toml .mise/config.toml";
const MISE_FOLDERS: [&str; 4] = ["mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks"];
const TASK_FILES: &str = "Taskfile.yml Taskfile.yaml taskfile.yml Taskfile.dist.yml";

/// Gives the steps of the task with this name.
type Lookup = fn(&str, &Folder) -> Option<Vec<Step>>;
/// The program, the words that may stand before a task's name, and where its tasks are.
const RUNNERS: [(&str, &str, Lookup); 8] = [
    ("composer", "run run-script", composer),
    ("deno", "task", deno),
    ("mise", "run r", mise),
    ("task", "", taskfile),
    ("poe", "", poe),
    ("pdm", "run", pdm),
    ("hatch", "run", hatch),
    ("rake", "", rake),
];

pub fn task(program: &str, args: &[String], folder: &Folder) -> Option<Task> {
    let (_, verbs, lookup) = RUNNERS.iter().find(|(name, ..)| *name == program)?;
    let mut rest = Args::leading(args, "").1;
    if rest.first().is_some_and(|word| text::listed(verbs, word)) {
        rest = Args::leading(&rest[1..], "").1;
    } else if text::listed("deno pdm hatch", program) {
        return None;
    }
    let name = rest.split_off_first().map_or("default", |name| bare(name));
    let mut steps = lookup(name, folder)?;
    if let Some(last) = steps.last_mut() {
        let passed = rest.iter().filter(|word| *word != "--");
        passed.for_each(|word| last.code = format!("{} {word}", last.code.trim_end()));
    }
    // `rake` alone may do more than its first line shows.
    let shape = if program == "rake" { Shape::Inline } else { Shape::Script };
    Some(Task { name: name.to_owned(), shape, steps })
}

fn steps(codes: impl IntoIterator<Item = String>, folder: &Folder) -> Option<Vec<Step>> {
    let steps: Vec<_> = codes.into_iter().map(|code| Step::new(code, folder.path())).collect();
    (!steps.is_empty()).then_some(steps)
}

/// The commands that call the tasks in `names`.
fn calls(runner: &str, names: &Value) -> Vec<String> {
    let name = |task: &Value| scalar(task.get("task").unwrap_or(task));
    items(names).iter().map(|task| format!("{runner} {}", quoted(&name(task)))).collect()
}

/// `code` with each reference between `open` and `close` replaced.
fn filled(code: &str, open: &str, close: &str, value: impl Fn(&str) -> String) -> String {
    let mut pieces = code.split(open);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| match piece.split_once(close) {
        Some((name, after)) => done + &value(name.trim()) + after,
        None => done + open + piece,
    })
}

fn composer(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let code = |line: &Value| {
        let line = scalar(line);
        match line.strip_prefix('@').map(|call| call.split_once(' ').unwrap_or((call, ""))) {
            Some(("php" | "composer", _)) => line[1..].to_owned(),
            Some(("putenv", _)) => String::new(),
            Some((script, args)) => format!("composer run {script} {args}"),
            // A call of PHP code, such as the one that lifts the time limit.
            None if line.contains("::") && !line.contains(' ') => String::new(),
            None => line,
        }
    };
    steps(items(&folder.json("composer.json")["scripts"][name]).iter().map(code), folder)
}

fn deno(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let settings = jsonc(folder, &folder.first_of("deno.json deno.jsonc")?);
    let task = settings["tasks"].get(name)?;
    let own = scalar(task.get("command").unwrap_or(task));
    steps(calls("deno task", &task["dependencies"]).into_iter().chain([own]), folder)
}

fn mise(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let settings = folder.first_of(MISE_FILES).map(|file| folder.toml(&file)).unwrap_or_default();
    let Some(task) = settings["tasks"].get(name) else {
        let file = |tasks| format!("{tasks}/{}", name.replace(':', "/"));
        let file = MISE_FOLDERS.map(file).into_iter().find(|file| folder.has(file))?;
        return steps([quoted(&file)], folder);
    };
    let mut all = steps(calls("mise run", &task["depends"]), folder).unwrap_or_default();
    let cwd = folder.at(scalar(&task["dir"]).replace("{{config_root}}", "."));
    for line in items(if task.is_object() { &task["run"] } else { task }) {
        let code = if line.is_object() {
            calls("mise run", line.get("tasks").unwrap_or(line)).join("\n")
        } else {
            filled(&scalar(line), "{{", "}}", |_| UNKNOWN.to_owned())
        };
        all.push(Step { env: variables(&task["env"]), ..Step::new(code, cwd.path()) });
    }
    Some(all)
}

fn taskfile(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let file = yaml(folder, &folder.first_of(TASK_FILES)?);
    let task = file["tasks"].get(name)?;
    let value = |reference: &str| {
        let name = reference.trim_start_matches('.');
        match task["vars"].get(name).or(file["vars"].get(name)) {
            Some(value) if !value.is_object() && !scalar(value).contains("{{") => scalar(value),
            _ if name == "CLI_ARGS" => String::new(),
            _ => UNKNOWN.to_owned(),
        }
    };
    let mut all = steps(calls("task", &task["deps"]), folder).unwrap_or_default();
    let cwd = folder.at(scalar(&task["dir"]));
    for line in items(task.get("cmds").or(task.get("cmd")).unwrap_or(task)) {
        let code = filled(&scalar(line.get("cmd").unwrap_or(line)), "{{", "}}", value);
        all.extend(
            line.get("task").and_then(|_| steps(calls("task", line), folder)).into_iter().flatten(),
        );
        all.push(Step::new(code, cwd.path()));
    }
    Some(all)
}

fn poe(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let project = folder.toml("pyproject.toml");
    let task = project["tool"]["poe"]["tasks"].get(name)?;
    let own = |task: &Value| scalar(task.get("cmd").or(task.get("shell")).unwrap_or(task));
    let code = |item: &Value| item.as_str().map_or_else(|| own(item), |name| format!("poe {name}"));
    match task.get("sequence").unwrap_or(task) {
        Value::Array(sequence) => steps(sequence.iter().map(code), folder),
        _ => steps([own(task)], folder),
    }
}

fn pdm(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let project = folder.toml("pyproject.toml");
    let task = project["tool"]["pdm"]["scripts"].get(name)?;
    let own = items(task.get("cmd").or(task.get("shell")).unwrap_or(task));
    let own = own.iter().map(scalar).collect::<Vec<_>>().join(" ");
    let parts = items(&task["composite"]).iter().map(|part| format!("pdm run {}", scalar(part)));
    steps(parts.chain([with_default_args(&own)]), folder)
}

/// `hatch run lint:style` is the script `style` of the environment `lint`.
fn hatch(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    let (environment, name) = name.split_once(':').unwrap_or(("default", name));
    let project = folder.toml("pyproject.toml");
    let own_file = folder.toml("hatch.toml");
    let all = own_file.get("envs").unwrap_or(&project["tool"]["hatch"]["envs"]);
    let scripts = &all[environment]["scripts"];
    let code = |line: &Value| {
        let line = with_default_args(&scalar(line));
        let first = line.split(' ').next().unwrap_or_default();
        let is_call = entries(scripts).any(|(other, _)| other == first && other != name);
        if is_call { format!("hatch run {environment}:{line}") } else { line }
    };
    steps(items(&scripts[name]).iter().map(code), folder)
}

/// `{args:tests}` as `tests`.
fn with_default_args(code: &str) -> String {
    filled(code, "{args", "}", |default| default.trim_start_matches(':').to_owned())
}

/// Only `task default: %i[test rubocop]` is read. The rest of a Rakefile is a program.
fn rake(name: &str, folder: &Folder) -> Option<Vec<Step>> {
    if name != "default" {
        return None;
    }
    let rakefile = folder.read("Rakefile");
    let is_default = |line: &&str| words_in(line).starts_with(&["task".into(), "default".into()]);
    let (_, needs) = rakefile.lines().find(is_default)?.split_once("default")?;
    let needs = needs.split('#').next()?.replace("%i", "").replace("%w", "");
    let names = needs.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    let names = names.map(|name| name.trim_matches(':')).filter(|name| !name.is_empty());
    steps(names.map(|name| format!("rake {name}")), folder)
}
