//! Which checks must not run at each stop, and why.

use runners::{Need, NeedKind};
use toolchain::Folder;

use crate::detect::candidate::{Candidate, Hindrance};
use crate::detect::chores;
use crate::detect::found::Demotion;
use crate::detect::step::words_in;
use crate::detect::tools::{Role, Trait};

/// Suites with such a name work on things that run, and that may be the person's own.
const END_TO_END: &str = "e2e acceptance system smoke live";
const HEAVY: &str = "integration slow stress functional browser browsers";
/// With one of these, a browser's tests may drive the person's own server and its data.
const SIGNS_OF_A_STACK: &str = "compose.yml compose.yaml docker-compose.yml docker-compose.yaml \
    prisma supabase drizzle.config.ts config/database.yml artisan manage.py .env .env.example";

pub fn demotion(check: &Candidate, folder: &Folder) -> Option<Demotion> {
    let off = |why: String| Some(Demotion::Off(why));
    let for_tasks = |why: String| Some(Demotion::TasksOnly(why));
    if let Some(hindrance) = &check.hindrance {
        return off(reason(hindrance));
    }
    if check.role == Role::Build {
        return off("a build writes files".to_owned());
    }
    if check.has_trait(Trait::Slow) {
        return for_tasks(format!("{} is slow", check.name));
    }
    if check.role != Role::Test {
        return None;
    }
    if let Some(need) = need_of(check) {
        let why = format!("it needs {need}");
        let is_harmless =
            need.kind == NeedKind::Browser && folder.nearest(SIGNS_OF_A_STACK).is_none();
        return if is_harmless { for_tasks(why) } else { off(why) };
    }
    if let Some(word) = name_among(check, folder, END_TO_END) {
        return off(format!("`{word}` tests may work on running services"));
    }
    if let Some(word) = name_among(check, folder, HEAVY) {
        return for_tasks(format!("`{word}` tests tend to be slow"));
    }
    let is_unexplained =
        check.tools.is_empty() && !check.task.is_empty() && !chores::is_general(&check.name);
    is_unexplained.then(|| Demotion::TasksOnly("it runs no test runner that we know".to_owned()))
}

/// The tool's name is asked about too, since a script of the project's may hide it.
fn need_of(check: &Candidate) -> Option<Need> {
    [&check.run, &check.name].into_iter().find_map(|command| runners::needs(command, &check.cwd))
}

pub fn is_for_browser(check: &Candidate) -> bool {
    check.role == Role::Test && need_of(check).is_some_and(|need| need.kind == NeedKind::Browser)
}

fn reason(hindrance: &Hindrance) -> String {
    match hindrance {
        Hindrance::Service(name) => {
            format!("CI runs it beside {name}, and here it could change your own data")
        }
        Hindrance::Database(preparer) => {
            format!("{preparer} prepares a database for it, and here that could be your own")
        }
        Hindrance::Settings(file) => format!("it is meant to run with {file}, not your own .env"),
        Hindrance::Deployment(file) => format!("it loads {file}, so it may reach real data"),
        Hindrance::Script(file) => format!("{file} has code that changes files"),
        Hindrance::Container => {
            "CI runs it in containers, and here it could change your own data".to_owned()
        }
        Hindrance::Secrets => "CI gives it secrets, so it may call real services".to_owned(),
        Hindrance::EarlierBuild => "it tests what an earlier step has built".to_owned(),
        Hindrance::WritesBy(file) => format!("{file} has it change files"),
        Hindrance::Downloads(program) => format!("it downloads {program} to run it"),
        Hindrance::NotInstalled => "no package.json installs it".to_owned(),
    }
}

/// The first of `words` that names its task, its folder, or all that it picks.
fn name_among(check: &Candidate, folder: &Folder, words: &str) -> Option<String> {
    let find = |name: &str| words_in(name).into_iter().find(|word| text::listed(words, word));
    let is_negated = |option: &&String| option.contains(['!', '~']) || option.contains("not ");
    let options = check.selection.options.iter().filter(|option| !is_negated(option));
    let paths = check.selection.paths.iter().map(|path| find(&path.to_string_lossy()));
    let in_all_paths = paths.collect::<Option<Vec<_>>>().and_then(|mut found| found.pop());
    let mut names = [&check.task, &folder.relative()]
        .into_iter()
        .cloned()
        .chain(options.cloned())
        .collect::<Vec<_>>();
    names.extend(in_all_paths);
    names.iter().find_map(|name| find(name))
}
