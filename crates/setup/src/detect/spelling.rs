//! A call as a command line that works outside the script or the job that it stands in.

use config::Check;
use text::listed;
use toolchain::{Ecosystem, Folder};

use crate::detect::step::{LISTED_FILES, UNKNOWN, bare, mentions, quoted};
use crate::detect::tools::{Trait, Usage};
use crate::detect::tree::Call;

/// Of the variables that CI sets, these change what a check means. The rest describe its machine.
const MEANINGFUL: &str = "NODE_ENV RAILS_ENV RACK_ENV APP_ENV MIX_ENV NODE_OPTIONS TZ PYTHONPATH \
    PYTHONWARNINGS DJANGO_SETTINGS_MODULE GOEXPERIMENT";
/// Variables that a script sets only for its own use, or for a report.
const NOISE: &str = "color coverage cov xdebug prefix files sources dirs";

/// The tool that a call starts, after any interpreter or launcher that `shell` does not follow.
/// With it come the words of a launcher that must stay.
pub fn usage_of(call: &Call, folder: &Folder) -> Option<(Vec<String>, Usage)> {
    let name = call.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let verb = call.words.get(1).map_or("", String::as_str);
    let stays = listed("env-cmd node", name) || (name == "go" && listed("run tool", verb));
    let direct = Usage::of(&call.words, folder).map(|usage| (Vec::new(), usage));
    if direct.is_some() || !(stays || listed("python php ruby", name)) {
        return direct;
    }
    (1..call.words.len()).find_map(|at| {
        let (launcher, words) = call.words.split_at(at);
        let runs_a_script =
            launcher.iter().any(|word| word.ends_with(".py") || word.ends_with(".php"));
        if runs_a_script {
            return None;
        }
        Some((if stays { launcher.to_vec() } else { Vec::new() }, Usage::of(words, folder)?))
    })
}

pub fn of_tool(call: &Call, launcher: &[String], usage: &Usage, folder: &Folder) -> String {
    let mut words = [&call.setters, launcher].concat();
    let is_first = words.is_empty();
    words.push(if launcher.is_empty() { program(usage, folder) } else { usage.program.clone() });
    words.extend(usage.args.iter().cloned());
    let is_own_script = words[0].contains('/') && !words[0].ends_with(".py");
    match usage.tool.ecosystem {
        Some(Ecosystem::Php) if is_own_script && is_first => words.insert(0, "php".to_owned()),
        Some(ecosystem) if !is_own_script => {
            words[0] = toolchain::launcher(folder, ecosystem, &words[0]);
        }
        None if is_from_pypi(&words[0], folder) => {
            words[0] = toolchain::launcher(folder, Ecosystem::Python, &words[0]);
        }
        _ => {}
    }
    let line = variables(call) + &words.join(" ");
    if usage.tool.is(Trait::OnlyLists) {
        return format!("files=$({line}) && echo \"$files\" && test -z \"$files\"");
    }
    line
}

/// uv fetches a tool that the project does not declare.
fn is_from_pypi(program: &str, folder: &Folder) -> bool {
    let can_be_fetched =
        listed("codespell typos yamllint", program) && folder.nearest("uv.lock").is_some();
    can_be_fetched || toolchain::declares_python_package(folder, program)
}

/// The path as it was written if the project holds that file, and else the tool's plain name.
fn program(usage: &Usage, folder: &Folder) -> String {
    let path = bare(&usage.program);
    let is_installed = path.starts_with('/') || mentions(path, "modules vendor venv env");
    let is_held = path.contains('/') && folder.has(path) && !is_installed;
    // Go's tools are downloaded into `bin`, which a fresh worktree lacks.
    if is_held && usage.tool.ecosystem != Some(Ecosystem::Go) {
        return usage.program.clone();
    }
    let name = usage.program_name();
    // Composer installs an archive under its whole name.
    if mentions(path, "vendor") && path.ends_with(".phar") {
        return quoted(&format!("{name}.phar"));
    }
    quoted(name.strip_suffix('w').filter(|tool| listed("mvn gradle", tool)).unwrap_or(name))
}

/// `None` if a part of it is known only to CI.
pub fn of_task(call: &Call, folder: &Folder) -> Option<String> {
    let mut words = [&call.setters[..], &call.words].concat();
    if listed("turbo nx lerna dotenv", &words[0]) {
        words[0] = toolchain::launcher(folder, Ecosystem::Node, &words[0]);
    } else if listed("pre-commit prek poe", &words[0])
        && toolchain::declares_python_package(folder, &words[0])
    {
        words[0] = toolchain::launcher(folder, Ecosystem::Python, &words[0]);
    }
    let line = (variables(call) + &words.join(" "))
        .replace(&format!("--files {LISTED_FILES}"), &format!("--files {}", Check::FILES));
    (!line.contains(UNKNOWN) && !line.contains(LISTED_FILES)).then_some(line)
}

/// As `INSTA_UPDATE=always`, `UPDATE_EXPECT=1` and `TRYBUILD=overwrite` do.
pub fn updates_snapshots((name, value): &(String, String)) -> bool {
    let is_asked = mentions(name, "update bless regenerate") || bare(value) == "overwrite";
    is_asked && !listed("0 no false", bare(value)) && !mentions(name, "no")
}

/// The assignments to put before a command, each with a blank after it.
fn variables(call: &Call) -> String {
    let counts = |(name, value): &&(String, String)| {
        // It keeps the tests from the database that they would use by default.
        let picks_sqlite = value.starts_with("sqlite") || value.contains(":memory:");
        listed(MEANINGFUL, name) || (picks_sqlite && !value.contains("/tmp/"))
    };
    let outer = call.outer_env.iter().filter(counts).filter(|(_, value)| !value.contains('$'));
    let outer = outer.map(|(name, value)| (name, quoted(value)));
    let own = call.env.iter().filter(|(name, _)| name != "PATH" && !mentions(name, NOISE));
    let own = own.filter(|variable| !updates_snapshots(variable));
    let mut all: Vec<(&String, String)> = Vec::new();
    for (name, value) in outer.chain(own.map(|(name, value)| (name, value.clone()))) {
        all.retain(|(earlier, _)| *earlier != name);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_known = !value.contains(UNKNOWN) && !value.contains(LISTED_FILES);
        if is_name && is_known && !bare(&value).is_empty() && !bare(&value).starts_with('/') {
            all.push((name, value));
        }
    }
    all.iter().map(|(name, value)| format!("{name}={value} ")).collect()
}
