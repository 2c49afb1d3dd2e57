//! What the commands and tasks around a check are, as far as their names say.

use runners::{FORMATTERS, LINTERS, TYPE_CHECKERS};
use text::listed;

use crate::detect::step::{LISTED_FILES, UNKNOWN, bare, mentions, words_in};
use crate::detect::tools::Role;
use crate::detect::tree::Call;

/// Programs that neither check nor change anything that matters.
const PLUMBING: &str = "echo printf cd pushd popd set export unset true false : exit return test [ \
    [[ which command type pwd dirname cat ls grep sort head tail wc tr cut find sleep shift read \
    uname nproc date mkdir trap local";
/// Plumbing that is a check of the project's own where its failure counts.
const ASSERTIONS: &str = "grep test [ [[";
/// Programs that install, ship, generate, rewrite or wait, with the words that make them do so.
#[rustfmt::skip]
const CHORES: &[(&str, &str)] = &[
    ("sudo apt apt-get brew curl wget ssh scp rsync gh aws gcloud kubectl helm terraform docker \
      docker-compose podman psql mysql createdb dropdb redis-cli systemctl service kill pkill \
      killall open xdg-open codecov coveralls twine goreleaser semantic-release changeset \
      mv cp tee patch touch automd doctoc husky lint-staged pre-commit phpcbf rustfmt autopep8 \
      yapf pyupgrade autoflake sort-package-json protoc buf sqlc mockgen graphql-codegen \
      nodemon watchexec cargo-watch ptw pytest-watch entr chokidar onchange tsc-watch watch \
      cmake ctest cross vercel netlify fly flyctl heroku serverless", ""),
    // Where one of these is left, it runs no script that we could read.
    ("npm pnpm yarn", ""),
    ("bun pip pip3 uv poetry pdm pipenv bundle gem composer cargo go mix dotnet",
     "install i ci add remove update upgrade sync lock publish link get generate fmt fix mod \
      watch deps.get ecto.drop ecto.reset ecto.migrate"),
    // A task that looks at the diff has just generated something.
    ("git", "add commit push checkout reset clean stash restore tag pull submodule apply diff \
      status rm mv switch merge rebase fetch clone config"),
    (MIGRATORS, ""),
    ("cypress", "open"),
    ("sed perl", "-i -pi -i.bak"),
];
/// With one of these, a program that we do not know changes files or never ends.
const CHORE_WORDS: &str = "--fix --write -w -u -i --update --in-place --watch --watchAll watch \
    --ui serve migrate flush seed deploy publish install";
/// So does a script of the project's whose name begins with one of these.
const CHORE_SCRIPTS: &str = "fix autofix install deploy publish release upload";
/// They change the database that the project's settings name.
const MIGRATORS: &str = "prisma drizzle-kit knex sequelize sequelize-cli typeorm alembic flyway";
const MIGRATING: &str = "migrate migration push reset seed upgrade sync drop";
/// What a build may delete before it starts.
const OUTPUT: &str = "dist build out coverage target tmp cache nyc htmlcov";

/// Servers, and the clients with which CI prepares them.
const SERVERS: &str = "pg_ctl pg_ctlcluster postgres psql createdb mysqld mysql redis-server \
    mongod elasticsearch opensearch memcached rabbitmq-server minio";

const BUILDS: &str = "build compile bundle";
/// Tasks that may run a check on their way, but are about something else.
const OTHER_WORK: &str = "release publish deploy prepare prepack install setup bootstrap bench \
    benchmark benchmarks fuzz docker dev start serve watch update generate gen codegen clean \
    docs doc dist package upload miri wasm";
/// A name of these alone stands for all the checks of its kind.
const GENERAL: &str = "test tests runtests unit run all ci check lint sh";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Plumbing,
    /// A program that we do not know, or a check that the project wrote itself.
    Unknown,
    /// It must not run as part of a check.
    Chore,
}

/// What a command is that starts no known tool.
pub fn work_of(call: &Call) -> Work {
    let program = bare(call.program());
    let args = call.words.get(1..).unwrap_or_default();
    let has = |words: &str| args.iter().any(|arg| listed(words, bare(arg)));
    let is_listed_chore = CHORES.iter().any(|(programs, words)| {
        let verb = args.first().map_or("", String::as_str);
        let is_asked =
            words.is_empty() || listed(words, verb) || (words.starts_with('-') && has(words));
        listed(programs, program) && is_asked
    });
    let is_unreadable = program.contains(UNKNOWN) || program.contains(LISTED_FILES);
    let mut operands = args.iter().filter(|arg| !arg.starts_with('-'));
    let is_output = |path: &String| {
        mentions(path, OUTPUT) && !bare(path).starts_with('/') && !path.contains("..")
    };
    let deletes_more = listed("rm rimraf del", program) && !operands.all(is_output);
    let touches_database = database_prepared_by(call).is_some()
        || args.iter().any(|arg| arg.starts_with("db:") || arg.starts_with("migrate:"));
    let is_named_chore = script_of(call)
        .and_then(|script| words_in(script).into_iter().next())
        .is_some_and(|verb| listed(CHORE_SCRIPTS, &verb));
    if call.writes_a_file || has("-delete") {
        Work::Chore
    } else if listed(ASSERTIONS, program) && call.failure_shows {
        Work::Unknown
    } else if listed(PLUMBING, program) {
        Work::Plumbing
    } else if [is_listed_chore, is_unreadable, deletes_more, touches_database].contains(&true)
        || is_named_chore
        || has(CHORE_WORDS)
    {
        Work::Chore
    } else {
        Work::Unknown
    }
}

/// The name of the file that an interpreter is given, unless it is named as a test.
fn script_of(call: &Call) -> Option<&str> {
    let mut names = call.words.iter().take(3).filter_map(|word| bare(word).rsplit('/').next());
    let is_script = |name: &&str| {
        name.rsplit_once('.').is_some_and(|(stem, ending)| {
            let is_test = words_in(stem).last().is_some_and(|last| listed("test spec", last));
            listed("js mjs cjs ts mts py rb php", ending) && !is_test
        })
    };
    let is_interpreter =
        listed("node tsx ts-node bun deno python python3 ruby php", call.program());
    if is_interpreter { names.find(is_script) } else { None }
}

/// The program or script with which a command migrates, fills or empties a database. Rails, Django
/// and Laravel do not count: their settings say which database the tests get.
pub fn database_prepared_by(call: &Call) -> Option<String> {
    if listed(MIGRATORS, call.program()) {
        return mentions(&call.words.join(" "), MIGRATING).then(|| call.program().to_owned());
    }
    let script = script_of(call)?;
    let is_about_database = mentions(script, "db database") && mentions(script, "reset drop setup");
    let is_migration = words_in(script).first().is_some_and(|verb| listed("migrate seed", verb));
    (is_about_database || is_migration).then(|| script.to_owned())
}

/// The settings for tests that a command puts in the place of the person's own `.env`.
pub fn settings_copied_by(call: &Call) -> Option<String> {
    let [.., from, to] = &call.words[..] else { return None };
    let replaces = listed("cp mv ln", call.program()) && bare(to).ends_with(".env");
    (replaces && mentions(from, "test testing ci")).then(|| bare(from).to_owned())
}

/// The settings of a deployment that a command loads, for itself or for those after it.
pub fn deployment_loaded_by(call: &Call) -> Option<String> {
    let is_deployment = |word: &&str| mentions(word, "prod production prd staging live");
    // All that a setter is told is about settings, as in `dotenv -c production`.
    let of_setters = call.setters.iter().map(|word| bare(word));
    let loads = listed("source . cp mv ln env-cmd", call.program());
    let is_loaded = |word: &&str| mentions(word, "env") && (loads || word.contains("-file="));
    let own = call.words.iter().map(|word| bare(word)).filter(is_loaded);
    let given = call.env.iter().filter(|(name, _)| mentions(name, "dotenv"));
    let mut words = of_setters.chain(own).chain(given.map(|(_, value)| bare(value)));
    words.find(is_deployment)?.rsplit('=').next().map(str::to_owned)
}

/// The service that a command starts for the steps after it.
pub fn service_started_by(call: &Call) -> Option<String> {
    let words: Vec<_> = call.words.iter().map(|word| bare(word)).filter(|w| *w != "sudo").collect();
    let has = |wanted: &str| words.iter().any(|word| listed(wanted, word));
    match words.first()?.rsplit('/').next()? {
        "systemctl" | "service" if has("start restart") => {
            let name = words[1..].iter().find(|word| !listed("start restart", word))?;
            Some(name.trim_end_matches(".service").to_owned())
        }
        "docker" | "docker-compose" | "podman" if has("up -d --detach") => {
            Some("a container".into())
        }
        program if listed(SERVERS, program) => Some(program.to_owned()),
        _ => None,
    }
}

/// What kind of check a task with this name is, if any.
pub fn role_of(task: &str) -> Option<Role> {
    let rows = [
        (TYPE_CHECKERS, Role::Types),
        ("types typing tsc", Role::Types),
        (FORMATTERS, Role::Format),
        (LINTERS, Role::Lint),
        ("style", Role::Lint),
        ("test tests runtests spec", Role::Test),
        ("check", Role::Lint),
    ];
    let task = task.replace("type-check", "typecheck");
    rows.into_iter().find(|(words, _)| mentions(&task, words)).map(|(_, role)| role)
}

pub fn is_build(task: &str) -> bool {
    mentions(task, BUILDS) && role_of(task).is_none() && !is_other_work(task)
}

pub fn is_other_work(task: &str) -> bool {
    let is_never_a_check =
        mentions(task, "bench benchmark fuzz watch docker miri wasm update size");
    is_never_a_check || (mentions(task, OTHER_WORK) && role_of(task).is_none())
}

pub fn is_general(task: &str) -> bool {
    words_in(task).iter().all(|word| listed(GENERAL, word))
}
