//! Commands that run a package script in other packages of a JavaScript workspace.

use serde_json::Value;
use shell::{Args, PackageScripts};
use text::listed;
use toolchain::Folder;

use crate::detect::step::{Step, bare, items, quoted, scalar, yaml};
use crate::detect::tasks::task::{Shape, Task};

const VALUED: &str = "filter F workspace scope concurrency workspace-concurrency t target targets \
    p projects include exclude from jobs j cache-dir log-order output-logs reporter";
const FILTERS: &str = "filter F workspace scope";
const ALL: &str = "r recursive workspaces ws";
const VERBS: &str = "run run-script workspaces foreach run-many";
/// How deep `packages/**` is searched.
const DEEPEST: usize = 3;

pub fn task(program: &str, args: &[String], folder: &Folder) -> Option<Task> {
    if listed("npm-run-all npm-run-all2 run-s run-p", program) {
        return Some(scripts_by_pattern(args, folder));
    }
    // To pnpm, `-w` is the workspace's root and takes no value.
    let short = if program == "npm" { "w" } else { "" };
    let dashes = args.iter().position(|word| word == "--").unwrap_or(args.len());
    let (own, passed) = args.split_at(dashes);
    let options = Args::parse(own, &format!("{VALUED} {short}"));
    let mut filters: Vec<_> = options.values(&format!("{FILTERS} {short}")).map(bare).collect();
    let mut operands = options.operands.clone();
    match (program, options.operand(0)) {
        ("yarn", "workspace") => filters.extend(operands.drain(..operands.len().min(2)).skip(1)),
        ("yarn", "workspaces") | ("lerna", "run") | ("turbo", _) => {}
        ("nx", "run-many") => operands.extend(options.values("t target targets")),
        ("npm" | "pnpm" | "bun", _) if is_for_others(own, short) || program == "npm" => {
            if filters.is_empty() && !options.has(ALL) {
                return None;
            }
        }
        _ => return None,
    }
    operands.retain(|word| !listed(VERBS, word));
    let takes_many = listed("turbo nx", program);
    let scripts = if takes_many { &operands[..] } else { operands.get(..1)? };
    let scripts: Vec<_> = scripts.iter().flat_map(|script| bare(script).split(',')).collect();
    // These pass on what follows the script's name even without `--`.
    let after_name = own.iter().skip_while(|word| Some(&bare(word)) != scripts.first()).skip(1);
    let passes_all = listed("pnpm yarn bun", program);
    let mut passed = passed.get(1..).unwrap_or_default().to_vec();
    passed.extend(after_name.filter(|word| passes_all && !word.starts_with("--filter")).cloned());

    let mut steps = Vec::new();
    for member in members(folder) {
        let package = member.json("package.json");
        if !is_chosen(&member, &package, &filters) {
            continue;
        }
        let manager = toolchain::node::manager(&member).name;
        let dashes = if manager == "npm" && !passed.is_empty() { "-- " } else { "" };
        let own = PackageScripts::of(&member.read("package.json"));
        for script in scripts.iter().filter(|script| own.has(script)) {
            let code = format!("{manager} run {} {dashes}{}", quoted(script), passed.join(" "));
            steps.push(Step::new(code, member.path()));
        }
    }
    Some(Task { name: scripts.join(" "), shape: Shape::FanOut, steps })
}

/// Whether an option before the script's name sends it to other packages.
fn is_for_others(args: &[String], short: &str) -> bool {
    let valued = format!("{VALUED} {short}");
    let (before, rest) = Args::leading(args, &valued);
    let after_run = Args::leading(rest.strip_prefix(&["run".to_owned()]).unwrap_or(&[]), &valued).0;
    [before, after_run].iter().any(|options| options.has(FILTERS) || options.has(ALL))
}

/// `run-s lint:* test`.
fn scripts_by_pattern(args: &[String], folder: &Folder) -> Task {
    let scripts = PackageScripts::of(&folder.read("package.json"));
    let manager = toolchain::node::manager(folder).name;
    let mut steps = Vec::new();
    for word in Args::parse(args, "max-parallel").operands {
        let (pattern, passed) = bare(word).split_once(' ').unwrap_or((bare(word), ""));
        // `*` stops at a colon, as it does at a slash.
        let fits = |name: &str| {
            shell::matches(&pattern.replace("**", "*"), name)
                && (pattern.contains("**") || name.split(':').count() == pattern.split(':').count())
        };
        for name in scripts.names().filter(|name| fits(name)) {
            steps
                .push(Step::new(format!("{manager} run {} {passed}", quoted(name)), folder.path()));
        }
    }
    Task::inline(steps)
}

fn is_chosen(member: &Folder, package: &Value, filters: &[&str]) -> bool {
    let names = |filter: &str| {
        let pattern = filter.trim_end_matches("...").trim_start_matches("...");
        let pattern = pattern.trim_matches(['{', '}']).trim_start_matches("./").replace("**", "*");
        let name = scalar(&package["name"]);
        let unscoped = name.rsplit('/').next().unwrap_or_default();
        [&name, unscoped, &member.relative()].iter().any(|name| shell::matches(&pattern, name))
    };
    let (refusing, choosing): (Vec<&str>, Vec<&str>) =
        filters.iter().partition(|filter| filter.starts_with('!'));
    (choosing.is_empty() || choosing.iter().any(|filter| names(filter)))
        && !refusing.iter().any(|filter| names(&filter[1..]))
}

fn members<'a>(folder: &Folder<'a>) -> Vec<Folder<'a>> {
    let declared_in = |home: Folder<'a>| {
        let workspaces = &home.json("package.json")["workspaces"];
        let lists = [
            yaml(&home, "pnpm-workspace.yaml")["packages"].clone(),
            workspaces.get("packages").unwrap_or(workspaces).clone(),
            home.json("lerna.json")["packages"].clone(),
        ];
        lists.into_iter().find(Value::is_array).map(|patterns| (home, patterns))
    };
    let Some((home, patterns)) = folder.upwards().find_map(declared_in) else {
        return Vec::new();
    };
    let mut members = Vec::new();
    for pattern in items(&patterns).iter().map(scalar).filter(|glob| !glob.starts_with('!')) {
        let parts = pattern.split('/').filter(|part| !matches!(*part, "" | "."));
        members.extend(parts.fold(vec![home.clone()], |above, part| below(&above, part)));
    }
    members.retain(|member| member.has("package.json") && member.path() != home.path());
    members
}

/// The folders that one part of a glob leads to.
fn below<'a>(above: &[Folder<'a>], part: &str) -> Vec<Folder<'a>> {
    let next: Vec<_> = above.iter().flat_map(Folder::subfolders).collect();
    if part == "**" {
        let deeper = |level: &Vec<Folder<'a>>| Some(below(level, "*"));
        let levels = std::iter::successors(Some(above.to_vec()), deeper);
        return levels.take(DEEPEST + 1).flatten().collect();
    }
    let fits = |folder: &Folder| {
        shell::matches(part, &folder.path().file_name().unwrap_or_default().to_string_lossy())
    };
    next.into_iter().filter(fits).collect()
}
