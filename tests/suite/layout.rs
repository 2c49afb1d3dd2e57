//! The floor plan holds: which crate may use which, and where each kind of knowledge lives.
//!
//! These tests read the source as text. They leave out comments and test code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// From the bottom up. A crate uses only crates of earlier rows, so the judges, which share a row,
/// know nothing of each other. `bin` and `cli` are the root package.
const LAYERS: &[&[&str]] = &[
    &["text", "agent"],
    &["state", "process"],
    &["formats", "git"],
    &["clients"],
    &["config", "shell"],
    &["project"],
    &["hook", "effects"],
    &["timeline", "toolchain"],
    &["runners", "tracking"],
    &["done", "guard", "loops"],
    &["routines"],
    &["board"],
    &["setup", "report"],
    &["bin", "cli"],
];

/// What Claude Code calls its variables, events, fields and program.
const CLIENT_WORDS: &str = r#"(?x) \b CLAUDE(_[A-Z]|CODE) | "claude" | "SessionStart" | "Stop"
    | \b (PreToolUse | PostTool(Use|Batch) | UserPromptSubmit | SubagentStop | hookSpecificOutput)
    | \b (hook_event_name | tool_input | tool_response | stop_hook_active) \b"#;

/// The crates that wire or drive one client in particular.
const MAY_NAME_A_CLIENT: [&str; 4] = ["clients", "setup", "routines", "cli"];

/// Ways to the outside that do not go through a `Case`, whose `disk` and `facts` tests replace.
const IMPURE: &str = r"(?x) \b (fs | fs_err | env | process | RealDisk) ( :: | [,;}] )
    | \b (text::read | state::home) \b | \b Git::
    | \. (exists | is_file | is_dir | is_symlink | canonicalize | read_dir | read_link
        | metadata | symlink_metadata) \(\)";

/// A path inside a crate, such as `["run", "job", "Job"]`.
type Item = Vec<String>;

/// Each module of a crate, with its code.
type Modules = BTreeMap<Item, String>;

fn crate_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(name)
}

fn crates() -> impl Iterator<Item = &'static str> {
    LAYERS.iter().flat_map(|layer| layer.iter().copied())
}

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), path))
}

fn modules(name: &str) -> Modules {
    let folder = crate_folder(name);
    let source = folder.join("src");
    let mut modules = Modules::new();
    read_modules(if source.exists() { &source } else { &folder }, &[], &mut modules);
    let test_module = Regex::new(r"#\[cfg\(test\)\]\n(?:pub\S* )?mod (\w+);").unwrap();
    for (parent, code) in modules.clone() {
        for declared in test_module.captures_iter(&code) {
            let child = joined(&parent, &[declared[1].to_owned()]);
            modules.retain(|module, _| !module.starts_with(&child));
        }
    }
    modules
}

fn read_modules(folder: &Path, parent: &[String], modules: &mut Modules) {
    for (name, path) in entries(folder) {
        let is_parent = ["mod", "lib", "main"].contains(&name.as_str());
        let module = if is_parent { parent.to_vec() } else { joined(parent, &[name]) };
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = fs::read_to_string(path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            modules.insert(module, lines.collect::<Vec<_>>().join("\n"));
        }
    }
}

fn joined(start: &[String], rest: &[String]) -> Item {
    [start, rest].concat()
}

/// The lines that match, in the modules at or below `under`.
fn lines_with(pattern: &str, name: &str, under: &[&str]) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let under: Item = under.iter().map(|&part| part.to_owned()).collect();
    let mut modules = modules(name);
    modules.retain(|module, _| module.starts_with(&under));
    assert!(!modules.is_empty(), "{name} has no module {under:?}");
    let mut found = Vec::new();
    for (module, code) in &modules {
        let lines = code.lines().filter(|line| pattern.is_match(line));
        found.extend(lines.map(|line| format!("{name}::{}: {}", module.join("::"), line.trim())));
    }
    found
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>, advice: &str) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{advice}:\n{}", faults.join("\n"));
}

#[test]
fn crates_depend_only_downwards() {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let top = crate_folder("");
    let folders = entries(&top).filter(|(_, path)| path.is_dir());
    let mut faults = Vec::new();
    for (name, folder) in folders {
        assert!(layer(&name).is_some(), "give the crate `{name}` a place in LAYERS");
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        let keys = manifest.lines().filter_map(|line| line.split(['.', ' ']).next());
        let upwards = keys.filter(|used| layer(used) >= layer(&name));
        faults.extend(upwards.map(|used| format!("{name} uses {used}")));
    }
    assert_none(faults, "Move what both need into a lower crate");
}

/// The hooks share a package with `tenter`, and a binary links only the crates that it names.
#[test]
fn no_hook_links_what_only_tenter_needs() {
    let faults = lines_with(r"\b(setup|dialoguer|indicatif|serde_saphyr)::", "bin", &[]);
    assert_none(faults, "A hook starts on every tool call, so keep it small");
}

#[test]
fn only_clients_knows_the_words_of_claude_code() {
    let others = crates().filter(|&name| name != "clients");
    let faults = others.flat_map(|name| lines_with(CLIENT_WORDS, name, &[]));
    assert_none(faults, "Put this in `clients::claude`, behind a name of our own");
}

#[test]
fn the_judges_name_no_client() {
    let others = crates().filter(|name| !MAY_NAME_A_CLIENT.contains(name));
    let faults = others.flat_map(|name| lines_with(r"\bclaude::|::claude\b", name, &[]));
    assert_none(faults, "Use what stands at the top of `clients`");
}

#[test]
fn the_guards_rules_are_pure() {
    assert_none(lines_with(IMPURE, "guard", &["rules"]), "Ask `case.disk` or `case.facts`");
}

#[test]
fn no_modules_use_each_other() {
    let mut faults = Vec::new();
    for name in crates() {
        let uses = Imports::of(&modules(name)).graph();
        for module in uses.keys() {
            let onward = uses[module].iter().filter(|used| reaches(&uses, used, module));
            let user = module.join("::");
            faults.extend(onward.map(|used| format!("{name}::{user} uses {}", used.join("::"))));
        }
    }
    assert_none(faults, "These form a cycle; move what they share into a module of its own");
}

fn reaches(uses: &BTreeMap<Item, BTreeSet<Item>>, from: &Item, goal: &Item) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending = vec![from];
    while let Some(module) = pending.pop() {
        pending.extend(uses[module].iter().filter(|&used| seen.insert(used)));
    }
    seen.contains(goal)
}

/// What the modules of one crate take from each other. To pass an item on with `pub use` is not to
/// use it.
#[derive(Default)]
struct Imports {
    used: BTreeMap<Item, Vec<Item>>,
    /// From an imported name to the item that it stands for.
    aliases: BTreeMap<Item, Item>,
}

impl Imports {
    fn of(modules: &Modules) -> Self {
        let statement = Regex::new(r"(?m)^ *(pub\S* )?use ([^;]*);").unwrap();
        let inline = Regex::new(r"\b[a-z_]+(::\w+)+").unwrap();
        let mut imports = Self::default();
        for (module, code) in modules {
            let mut used = Vec::new();
            for found in statement.captures_iter(code) {
                let paths = flatten("", &found[2]);
                for item in paths.iter().filter_map(|path| absolute(modules, module, path)) {
                    let alias = joined(module, &item[item.len().saturating_sub(1)..]);
                    if alias != item {
                        imports.aliases.insert(alias, item.clone());
                    }
                    if found.get(1).is_none() {
                        used.push(item);
                    }
                }
            }
            let body = statement.replace_all(code, "");
            let paths = inline.find_iter(&body);
            used.extend(paths.filter_map(|path| absolute(modules, module, path.as_str())));
            imports.used.insert(module.clone(), used);
        }
        imports
    }

    /// For each module, the others that it uses.
    fn graph(&self) -> BTreeMap<Item, BTreeSet<Item>> {
        let others = |module: &Item| {
            let homes = self.used[module].iter().map(|item| self.home(item));
            homes.filter(|home| home != module).collect()
        };
        self.used.keys().map(|module| (module.clone(), others(module))).collect()
    }

    /// The module that defines `item`.
    fn home(&self, item: &[String]) -> Item {
        let depth = (0..=item.len()).rfind(|&depth| self.used.contains_key(&item[..depth]));
        let depth = depth.unwrap();
        match item.get(..=depth).and_then(|name| self.aliases.get(name)) {
            Some(original) => self.home(&joined(original, &item[depth + 1..])),
            None => item[..depth].to_vec(),
        }
    }
}

/// `a::{b, c::d}` as `a::b` and `a::c::d`.
fn flatten(prefix: &str, tree: &str) -> Vec<String> {
    let Some((start, rest)) = tree.trim().split_once('{') else {
        return tree.split_whitespace().take(1).map(|path| format!("{prefix}{path}")).collect();
    };
    let mut depth = 0;
    let branches = rest.strip_suffix('}').unwrap_or(rest).split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    branches.flat_map(|branch| flatten(&format!("{prefix}{start}"), branch)).collect()
}

/// A path as written in `module`, from the crate's root. `None` if it leads out of the crate.
fn absolute(modules: &Modules, module: &[String], path: &str) -> Option<Item> {
    let parts: Item = path.split("::").filter(|&part| part != "self").map(String::from).collect();
    let ups = parts.iter().take_while(|&part| part == "super").count();
    if parts.first()? == "crate" {
        Some(parts[1..].to_vec())
    } else if ups > 0 || modules.contains_key(&joined(module, &parts[..1])) {
        Some(joined(&module[..module.len().checked_sub(ups)?], &parts[ups..]))
    } else {
        None
    }
}
