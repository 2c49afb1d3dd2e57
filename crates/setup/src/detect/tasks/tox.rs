//! The commands of tox's environments.

use serde_json::{Map, Value};
use shell::Args;
use toolchain::Folder;

use crate::detect::step::{
    LISTED_FILES, Step, UNKNOWN, bare, items, mentions, quoted, scalar, words_in,
};
use crate::detect::tasks::task::Task;

/// The environment that stands for all that differ only in their version of Python.
const PLAIN: &str = "py";

/// tox's settings in the shape that they have in TOML.
struct Settings(Value);

pub fn task(args: &[String], folder: &Folder) -> Option<Task> {
    let settings = Settings::read(folder)?;
    let options = Args::parse(args, "e f m c installpkg x override");
    if options.has("notest l a listenvs") || text::listed("list config devenv", options.operand(0))
    {
        return Some(Task::inline(Vec::new()));
    }
    let named = |option: &str| -> Vec<String> {
        let lists = options
            .values(option)
            .filter(|list| !list.contains(UNKNOWN) && !list.contains(LISTED_FILES));
        lists.flat_map(|list| expanded(bare(list))).collect()
    };
    let mut names = named("e");
    let mut factors = named("f m");
    if names.is_empty() && options.has("e") {
        factors.extend(options.values("e").flat_map(known_factors));
    }
    if names.is_empty() {
        names = settings.usual_environments();
        let is_chosen = |name: &String| factors.iter().any(|factor| mentions(name, factor));
        if names.iter().any(is_chosen) {
            names.retain(is_chosen);
        }
    }
    let steps = names.iter().flat_map(|name| settings.steps(name, folder));
    let name = if let [only] = &names[..] { only.clone() } else { String::new() };
    Some(Task { name, ..Task::inline(steps.collect()) })
}

/// What is known of a name that CI completes, such as `$PYTHON-mypy`. Where that is nothing, it
/// stands for the versions of Python that the tests run on.
fn known_factors(name: &str) -> Vec<String> {
    let is_known = |factor: &&str| !factor.contains(UNKNOWN) && !factor.contains(LISTED_FILES);
    let known: Vec<_> = bare(name).split('-').filter(is_known).map(str::to_owned).collect();
    if known.is_empty() { vec![PLAIN.to_owned()] } else { known }
}

/// `lint-{ruff,mypy}, docs` as three names.
fn expanded(list: &str) -> Vec<String> {
    let list = format!("{{{},}}", list.replace(['\n', ' '], ","));
    let mut names = shell::braces(list).unwrap_or_default();
    names.retain(|name| !name.is_empty());
    names
}

impl Settings {
    fn read(folder: &Folder) -> Option<Self> {
        let in_pyproject = folder.toml("pyproject.toml")["tool"]["tox"].clone();
        let ini = folder.read_all("tox.ini setup.cfg") + &scalar(&in_pyproject["legacy_tox_ini"]);
        if ini.contains("[testenv") {
            return Some(Self::from_ini(&ini));
        }
        if folder.has("tox.toml") {
            return Some(Self(folder.toml("tox.toml")));
        }
        in_pyproject.is_object().then_some(Self(in_pyproject))
    }

    fn from_ini(ini: &str) -> Self {
        let mut settings = Value::Object(Map::new());
        let mut section = "";
        let mut key = String::new();
        let joined = ini.replace("\\\n", " ");
        for line in joined.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let value = if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end().trim_end_matches(']');
                continue;
            } else if line.starts_with([' ', '\t']) {
                line
            } else if let Some((name, value)) = line.split_once('=') {
                key = name.trim().replace('_', "");
                value
            } else {
                continue;
            };
            let add_to = |table: &mut Value| {
                table[&key] = format!("{}\n{}", scalar(&table[&key]), value.trim()).into();
            };
            match section.split_once(':') {
                Some(("testenv", names)) => {
                    expanded(names).iter().for_each(|name| add_to(&mut settings["env"][name]));
                }
                _ if section == "testenv" => add_to(&mut settings["env_run_base"]),
                _ => add_to(&mut settings["ini"]),
            }
        }
        Self(settings)
    }

    /// One Python, and those of the list that have a table of their own.
    fn usual_environments(&self) -> Vec<String> {
        let list = self.0.get("env_list").unwrap_or(&self.0["ini"]["envlist"]);
        let list = items(list).iter().map(scalar).collect::<Vec<_>>().join(",");

        // A name such as `py3{12,13}-tests` gives its last factor, which commands may depend on.
        let mut names = vec![PLAIN.to_owned()];
        for name in expanded(&list) {
            let factor = name.rsplit('-').next().unwrap_or(&name);
            if self.0["env"].get(&name).is_some() {
                names.push(name);
            } else if factor.chars().all(|c| c.is_ascii_alphabetic()) {
                names.push(format!("{PLAIN}-{factor}"));
            }
        }
        let mut seen = std::collections::BTreeSet::new();
        names.retain(|name| seen.insert(name.clone()));
        names
    }

    fn steps(&self, name: &str, folder: &Folder) -> Vec<Step> {
        let setting = |keys: [&str; 2]| {
            let tables = [&self.0["env"][name], &self.0["env_run_base"]];
            let mut found = tables.into_iter().flat_map(|table| keys.map(|key| &table[key]));
            found.find(|value| !value.is_null()).map(|value| lines(value, name)).unwrap_or_default()
        };
        let cwd = folder.at(setting(["changedir", "change_dir"]).concat());
        let settings = setting(["setenv", "set_env"]);
        let pairs = settings.iter().filter_map(|line| line.split_once('='));
        let env: Vec<_> = pairs.map(|(name, to)| (name.trim().into(), to.trim().into())).collect();
        // A leading dash has tox ignore a failure.
        let enforced = setting(["commands"; 2]).into_iter().filter(|code| !code.starts_with('-'));
        enforced.map(|code| Step { env: env.clone(), ..Step::new(code, cwd.path()) }).collect()
    }
}

/// The lines of a setting that hold for the environment `name`, with references filled in.
fn lines(setting: &Value, name: &str) -> Vec<String> {
    let lines: Vec<String> = match setting {
        Value::Array(commands) => commands.iter().map(command_of).collect(),
        Value::Object(table) => table.iter().map(|(k, v)| format!("{k}={}", scalar(v))).collect(),
        _ => scalar(setting).lines().filter_map(|line| for_factors(line, name)).collect(),
    };
    lines.iter().map(|line| substituted(line)).filter(|line| !line.is_empty()).collect()
}

/// `["pytest", { replace = "posargs", default = ["tests"] }]` as shell text.
fn command_of(words: &Value) -> String {
    let words = items(words).iter().flat_map(|word| items(word.get("default").unwrap_or(word)));
    let words = words.map(|word| substituted(&scalar(word))).filter(|word| !word.is_empty());
    words.map(|word| quoted(&word)).collect::<Vec<_>>().join(" ")
}

/// A line such as `lint,!py39-cov: flake8` holds only for some environments.
fn for_factors(line: &str, name: &str) -> Option<String> {
    let is_condition =
        |text: &str| text.chars().all(|c| c.is_alphanumeric() || "!,-._{}".contains(c));
    let Some((condition, rest)) = line.split_once(": ").filter(|(text, _)| is_condition(text))
    else {
        return Some(line.to_owned());
    };
    let factors = words_in(name);
    let holds = |factor: &str| {
        factors.iter().any(|own| own == factor.trim_start_matches('!')) != factor.starts_with('!')
    };
    condition.split(',').any(|all| all.split('-').all(holds)).then(|| rest.to_owned())
}

/// Fills in `{posargs:tests}` and its kin, innermost first.
fn substituted(line: &str) -> String {
    let mut line = line.trim().to_owned();
    while let Some((front, after)) = line.split_once('}')
        && let Some((before, reference)) = front.rsplit_once('{')
    {
        let value = match reference.split(':').collect::<Vec<_>>()[..] {
            ["posargs", ..] => reference.split_once(':').map_or("", |(_, default)| default),
            ["env", _, default] => default,
            ["toxinidir" | "tox_root"] => ".",
            ["envpython" | "env_python"] => "python",
            ["/"] => "/",
            ["tty", ..] => "",
            _ => UNKNOWN,
        };
        line = format!("{before}{value}{after}");
    }
    line
}
