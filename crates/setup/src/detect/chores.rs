//! What the commands and tasks around a check are, as far as their names say.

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
      cmake ctest cross", ""),
    // Where one of these is left, it runs no script that we could read.
    ("npm pnpm yarn", ""),
    ("bun pip pip3 uv poetry pdm pipenv bundle gem composer cargo go mix dotnet",
     "install i ci add remove update upgrade sync lock publish link get generate fmt fix mod \
      watch deps.get ecto.drop ecto.reset ecto.migrate"),
    // A task that looks at the diff has just generated something.
    ("git", "add commit push checkout reset clean stash restore tag pull submodule apply diff \
      status"),
    ("prisma drizzle-kit knex sequelize typeorm alembic flyway", ""),
    ("cypress", "open"),
    ("sed perl", "-i -pi -i.bak"),
];
/// With one of these, a program that we do not know changes files or never ends.
const CHORE_WORDS: &str = "--fix --write -w -u -i --update --in-place --watch --watchAll watch \
    --ui serve migrate flush seed deploy publish";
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
    let deletes_more =
        listed("rm rimraf del", program) && !operands.all(|path| mentions(path, OUTPUT));
    let touches_database =
        args.iter().any(|arg| arg.starts_with("db:") || arg.starts_with("migrate:"));
    if call.writes_a_file || has("-delete") {
        Work::Chore
    } else if listed(ASSERTIONS, program) && call.failure_shows {
        Work::Unknown
    } else if listed(PLUMBING, program) {
        Work::Plumbing
    } else if [is_listed_chore, is_unreadable, deletes_more, touches_database].contains(&true)
        || has(CHORE_WORDS)
    {
        Work::Chore
    } else {
        Work::Unknown
    }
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
        ("typecheck types typing tsc mypy", Role::Types),
        ("fmt format formatting prettier", Role::Format),
        ("lint linter eslint dtslint style vet", Role::Lint),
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
