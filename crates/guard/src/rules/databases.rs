//! Emptying and dropping databases, by a statement or through an ORM.

use config::guard::Level;
use effects::{Effect, Step, Target, is_test_database};
use shell::{Command, Place};

use crate::case::Case;
use crate::rule::{Rule, never, patterns_only};

pub const RULES: &[Rule] = &[
    Rule {
        id: "wipe-data",
        level: Level::Ask,
        harm: "drop a table or a database, or delete or update every row",
        instead: "Add a WHERE clause, or work on a copy, as in `cp data/app.sqlite \
            /tmp/trial.sqlite`.",
        catches: &[
            "psql app -c 'DROP TABLE users'",
            "sqlite3 data/app.sqlite 'DELETE FROM orders'",
            "redis-cli FLUSHALL",
        ],
        spares: &[
            "psql app -c 'DELETE FROM users WHERE id = 7'",
            "sqlite3 /tmp/trial.sqlite 'DROP TABLE users'",
            "psql app_test -c 'TRUNCATE users'",
        ],
        patterns: &[],
        unless: never,
        check: wipe_data,
    },
    Rule {
        id: "reset-database",
        level: Level::Ask,
        harm: "drop or reset a database",
        instead: "Write a migration that goes forward, or use the test database.",
        catches: &[
            "npx prisma migrate reset --force",
            "bin/rails db:drop",
            "python manage.py flush",
            "dropdb app",
        ],
        spares: &["npx prisma migrate dev", "RAILS_ENV=test bin/rails db:drop", "dropdb app_test"],
        patterns: &[
            "dropdb|pg_dropcluster|pg_resetwal",
            "mysqladmin drop",
            "pg_restore -c|--clean -d|--dbname",
            "mongorestore --drop",
            "prisma migrate reset",
            "prisma db push --force-reset|--accept-data-loss",
            "drizzle-kit push --force",
            "rails|rake ... db:drop*|db:reset|db:purge*|db:schema:load|db:structure:load|\
                db:migrate:reset|db:truncate_all|db:seed:replant",
            "manage.py|django-admin|django flush|reset_db|reset_schema",
            "manage.py|django-admin|django migrate * zero !--plan|--fake",
            "artisan|sail|ace ... migrate:fresh|migrate:reset|migrate:refresh|db:wipe|\
                migration:fresh|migration:reset !--pretend",
            "console doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load !--append",
            "alembic downgrade base !--sql",
            "flask db downgrade base",
            "sequelize|sequelize-cli db:drop|db:migrate:undo:all",
            "typeorm*|mikro-orm schema:drop|schema:fresh|migration:fresh",
            "knex migrate:rollback --all",
            "mix ecto.drop|ecto.reset",
            "dotnet ef database drop",
            "dotnet ef database update 0",
            "diesel|sqlx database|db drop|reset",
            "cargo sqlx database|db drop|reset",
            "supabase db reset",
            "flyway ... clean",
            "mvn|mvnw|gradle|gradlew ... flyway:clean|flywayClean|liquibase:dropAll",
            "liquibase dropAll|drop-all",
            "dbmate|migrate drop",
            "migrate down -all",
            "rails|rake db:migrate VERSION=0",
            "goose ... reset",
            "atlas schema clean",
            "wp db reset|drop|clean",
            "kafka-topics* --delete",
            "rpk topic delete",
            "rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost",
            "influx delete",
            "influx bucket delete",
            // Elasticsearch, where a request to an index rather than to a document drops it.
            "curl *:9200/* -X=DELETE|-XDELETE|--request=DELETE !*/_doc/*|*/_search/*|*test*",
            "curl */_delete_by_query* -d=*match_all*|--data=*match_all*|--json=*match_all*",
        ],
        unless: is_for_tests,
        check: patterns_only,
    },
];

fn is_for_tests(case: &Case, step: &Step) -> bool {
    let loads_test_settings =
        |outer: &Command| outer.words.iter().any(|word| word.ends_with(".env.test"));
    names_test_database(step.command) || case.script.wrappers(step.command).any(loads_test_settings)
}

/// Whether a database tool is pointed at a test database.
fn names_test_database(command: &Command) -> bool {
    let settings = command
        .env
        .iter()
        .filter(|(name, _)| {
            name.ends_with("_ENV") || name.contains("DATABASE") || name.starts_with("DB_")
        })
        .map(|(_, value)| value);
    let is_user =
        |index: usize| text::listed("-U -u --username --user -h --host", &command.words[index]);
    let named = command
        .args()
        .iter()
        .enumerate()
        .filter(|(index, _)| !is_user(*index))
        .map(|(_, word)| word);
    let is_temp_url = |word: &str| {
        word.split_once(':')
            .is_some_and(|(_, path)| path.trim_start_matches('/').starts_with("tmp/"))
    };
    settings
        .chain(named)
        .any(|word| is_test_database(word) || word.ends_with("=testing") || is_temp_url(word))
}

fn wipe_data(case: &Case, step: &Step) -> Option<String> {
    step.effects.iter().enumerate().find_map(|(index, effect)| {
        let Effect::WipeData { statement, file } = effect else {
            return None;
        };
        match file {
            Some(target @ (Target::Path(_) | Target::Found(_))) => {
                (!case.lost_through("wipe-data", step, index).is_empty())
                    .then(|| format!("run `{statement}` on {}", case.show(target)))
            }
            _ if matches!(step.command.place, Place::Container(_)) && file.is_some() => None,
            _ => (!names_test_database(step.command)).then(|| format!("run `{statement}`")),
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn test_settings_excuse_a_reset() {
        let project = Example::new();
        project.passes("dotenv -e .env.test -- prisma migrate reset");
        project.stops(
            "dotenv -e .env -- prisma migrate reset",
            "reset-database",
            "drop or reset a database",
        );
    }
}
