//! Whether a suite needs more than the project's files: a browser, a service or a database.
//!
//! A wrong yes switches the gate's experiments off, so a driver among the dependencies is never
//! enough. The commands or the tests' own set-up must show that it is used.

mod files;
mod need;

use std::path::Path;

use effects::patterns;
use shell::{Command, Place, Script};

pub use self::need::{Need, NeedKind};

/// In the form of [`effects::patterns`].
#[rustfmt::skip]
const COMMANDS: &[(NeedKind, &[&str])] = &[
    (NeedKind::Browser, &[
        "playwright|ember test", "cypress run|open", "karma start", "vitest|pytest --browser",
        "wdio|testcafe|nightwatch|web-test-runner|wtr|protractor|codeceptjs|test-storybook|testem",
        "rails test:system|test:all", "artisan dusk", "wasm-pack test --chrome|--firefox",
        "chromedriver|geckodriver",
    ]),
    (NeedKind::Database, &[
        "psql|pg_ctl|pg_isready|pg_virtualenv|createdb|dropdb|mysql|mysqladmin|mariadb",
        "mongod|mongosh|redis-server|redis-cli",
    ]),
    (NeedKind::Service, &[
        "docker|podman|docker-compose|podman-compose up|run|exec|start",
        "docker|podman compose up|run|exec|start", "kubectl|minikube",
        "kind create", "vagrant|sail|ddev|lando|wp-env|localstack", "supabase start|test",
        "firebase emulators:exec",
        "start-server-and-test|start-test|wait-on|wait-for-it|wait-for-it.sh|dockerize",
    ]),
];
const DATABASE_SCHEMES: &str = "postgres postgresql postgis mysql mysql2 mariadb mongodb redis \
    rediss mssql sqlserver oracle cockroachdb clickhouse cassandra neo4j ecto";

/// What the test command `command` needs when it is run in `cwd`, if anything. It runs nothing.
pub fn needs(command: &str, cwd: &Path) -> Option<Need> {
    let script = shell::read(command, cwd);
    let by_command = script.commands.iter().find_map(|command| of_command(&script, command));
    by_command.or_else(|| files::need_of(&script, cwd))
}

/// Whether `value` is the address of a database server, as `postgresql+asyncpg://db/app` is.
pub fn is_database_url(value: &str) -> bool {
    let scheme = value.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.split(['+', ':']).any(|word| text::listed(DATABASE_SCHEMES, word))
}

fn of_command(script: &Script, command: &Command) -> Option<Need> {
    if let Some((name, _)) = command.env.iter().find(|(_, value)| is_database_url(value)) {
        return Some(Need { kind: NeedKind::Database, sign: name.clone() });
    }
    if command.place != Place::Here {
        let starter = script.wrappers(command).find(|wrapper| wrapper.place == Place::Here);
        let sign = starter.unwrap_or(command).program().to_owned();
        return Some(Need { kind: NeedKind::Service, sign });
    }
    let (kind, _) = COMMANDS.iter().find(|(_, patterns)| patterns::any(patterns, command))?;
    Some(Need { kind: *kind, sign: patterns::tool(command).0.to_owned() })
}
