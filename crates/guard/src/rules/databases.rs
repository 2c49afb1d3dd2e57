//! Emptying and dropping databases, by a statement or through an ORM.

use config::guard::Level;
use effects::destination::names::{has_word, says_throwaway, words};
use effects::{Destination, Effect, Step, Target, is_scratch, tasks};
use text::listed;

use crate::aim;
use crate::case::Case;
use crate::rule::{Rule, never};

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
            "python scripts/reset_db.py",
        ],
        spares: &[
            "npx prisma migrate dev",
            "RAILS_ENV=test bin/rails db:drop",
            "dropdb app_test",
            "createdb probe && dropdb probe",
        ],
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
        unless: aim::is_throwaway,
        check: own_reset,
    },
];

fn wipe_data(case: &Case, step: &Step) -> Option<String> {
    step.effects.iter().enumerate().find_map(|(index, effect)| {
        let Effect::WipeData { statement, file, object } = effect else {
            return None;
        };
        let destination = aim::destination_of(case, step, object.as_slice());
        match (file, destination) {
            (_, Destination::Throwaway) => None,
            (Some(target @ (Target::Path(_) | Target::Found(_))), _) => {
                (!case.lost_through("wipe-data", step, index).is_empty())
                    .then(|| format!("run `{statement}` on {}", case.show(target)))
            }
            (Some(Target::Remote(_, path)), _) if is_scratch(path) => None,
            (_, Destination::Shared(name)) => {
                Some(format!("run `{statement}` in production ({name})"))
            }
            (_, Destination::Local) => Some(format!("run `{statement}`")),
        }
    })
}

/// A project's own command whose name says that it wipes the database, as `reset_db.py` does.
fn own_reset(case: &Case, step: &Step) -> Option<String> {
    let name = tasks::name(case.script, step.command)?;
    let wipes = |verb: &str, noun: &str| {
        listed("drop reset wipe nuke truncate purge destroy flush recreate erase", verb)
            && listed("db database databases tables schema data", noun)
    };
    let mut parts = words(&name);
    // As in `delete_all_users.py` and `users purge --all`, unless the things are made to be remade.
    let takes_all = (has_word(&name, "all")
        || step.command.args().iter().any(|word| word == "--all"))
        && has_word(&name, "delete purge wipe truncate drop destroy")
        && !has_word(&name, "cache caches build logs sessions artifacts");
    parts.retain(|part| !listed("all the and dev local prod production", part));
    let says_so = parts
        .windows(2)
        .any(|pair| wipes(&pair[0], &pair[1]) || wipes(&pair[1], &pair[0]))
        || parts.iter().any(|part| part.strip_suffix("db").is_some_and(|verb| wipes(verb, "db")));
    let is_aimed = || match aim::destination(case, step) {
        Destination::Throwaway => false,
        Destination::Local => !says_throwaway(&name),
        Destination::Shared(_) => true,
    };
    ((says_so || takes_all) && is_aimed()).then(|| "drop or reset a database".into())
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
