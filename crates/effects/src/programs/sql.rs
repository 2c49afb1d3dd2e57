//! What empties, drops or sweeps through data, in what a database client or inline code runs.

use shell::Args;
use text::listed;

use crate::destination::Resources;
use crate::effect::Effect;
use crate::site::{Reach, Site};
use crate::statements::{self, Statements};

/// Programs whose arguments are code that works on a database.
const CODE_CLIENTS: &str = "mongo mongosh rails manage.py django-admin artisan cypher-shell flask";
/// Commands that open a SQL console on an application's database.
const CONSOLES: &[&str] = &[
    "heroku pg:psql|psql",
    "fly|flyctl postgres|pg|mpg connect",
    "railway connect",
    "gcloud sql connect",
    "pscale shell",
    "manage.py|django-admin dbshell",
    "rails dbconsole|db",
    "artisan db",
    "console dbal:run-sql|doctrine:query:sql",
    "wp db query|cli",
];
/// Calls of drivers and ORMs that, blanks aside, wipe a database, a collection or a table.
const WIPING_CALLS: &str = "dropDatabase( .drop_database( .drop_all( .drop() .dropTable( \
    .drop_tables( .drop_collection( .dropCollection( .dropSchema( .deleteMany({}) .deleteMany() \
    .delete_many({}) .remove({}) .updateMany({}, .update_many({}, .objects.all().delete() \
    .query.delete() ::truncate() \").truncate() \").del() .sync({force:true .synchronize(true \
    .destroy({where:{} .destroy({truncate:true .flushall( .flushdb( .flushAll( .flushDb( \
    MATCH(n)DETACHDELETE";
/// Calls that change as many rows as their condition finds.
const SWEEPING_CALLS: &str = ".deleteMany( .delete_many( .updateMany( .update_many( .delete_all \
    .destroy_all .update_all";
/// Past this many statements in one command, the rest count as one.
const MAX_WIPES: usize = 32;

pub fn effects(site: Site) -> Vec<Effect> {
    let (program, words) = crate::patterns::tool(site.command);
    let texts = || words.iter().map(|word| option_value(word)).chain(site.command.input.as_deref());
    let mut found = Statements::default();
    let wipe = |statement: String| (statement, None);
    match (program, &site.command.code) {
        (_, Some(code)) => read_calls(&code.outline, &mut found),
        _ if statements::is_client(program) || crate::patterns::any(CONSOLES, site.command) => {
            let client = |next: &shell::Command| next.program() == program;
            let runs_output = site.script.piped_into(site.command).is_some_and(client);
            for text in texts() {
                let more = statements::read(text);
                found.wipes.extend(built_statement(text, runs_output).map(wipe));
                found.wipes.extend(text.starts_with(".restore ").then(|| wipe(text.into())));
                found.wipes.extend(more.wipes);
                found.sweeps.extend(more.sweeps);
            }
        }
        _ if listed(CODE_CLIENTS, program) => {
            for text in texts() {
                let dense: String = text.replace('\'', "\"").split_whitespace().collect();
                read_calls(&dense, &mut found);
            }
        }
        ("redis-cli" | "valkey-cli", _) => {
            let verbs = texts().flat_map(str::lines).filter_map(|line| line.split(' ').next());
            for verb in verbs {
                let removes = listed("DEL UNLINK", &verb.to_uppercase());
                if listed("FLUSHALL FLUSHDB", &verb.to_uppercase())
                    || (removes && deletes_every_key(site))
                {
                    found.wipes.push(wipe(verb.into()));
                } else if removes
                    && words.last().is_some_and(|keys| site.printers_of(keys).count() > 0)
                {
                    found.sweeps.push(verb.into());
                }
            }
        }
        _ => {}
    }
    effects_of(site, found)
}

fn effects_of(site: Site, mut found: Statements) -> Vec<Effect> {
    let show = |statement: &str| text::one_line(&site.script.show(statement), 80);
    let mut effects = Vec::from_iter(found.sweeps.first().map(|sweep| Effect::Sweep(show(sweep))));
    if found.wipes.is_empty() {
        return effects;
    }
    let mut files = vec![None];
    if statements::is_file_client(site.command.program()) {
        let args = Args::parse(site.command.args(), "cmd c init separator");
        files = site.targets(args.operand(0), Reach::Content).into_iter().map(Some).collect();
    }
    if let Some((_, object)) = found.wipes.get_mut(MAX_WIPES) {
        *object = None;
    }
    let resources = Resources::of(site.script, site.command);
    for (statement, object) in found.wipes.iter().take(MAX_WIPES + 1) {
        effects.extend(files.iter().map(|file| Effect::WipeData {
            statement: show(statement),
            file: file.clone(),
            object: object.as_ref().map(|object| resources.object(object)),
        }));
    }
    effects
}

/// `code` has no blanks. A call is known by the name of its method.
fn read_calls(code: &str, found: &mut Statements) {
    let method = |call: &str| {
        let mut names = call.rsplit(['.', ':']).filter_map(|part| part.split_once('('));
        names.next().map_or(call.trim_start_matches('.'), |(name, _)| name).to_owned()
    };
    // As in `User.delete_all`, but not `User.where(..).delete_all`.
    let on_whole_model =
        |call: &&str| code.match_indices(call).any(|(at, _)| !code[..at].ends_with(')'));
    // As in `session.query(User).delete()`.
    let on_whole_query = code
        .split(".query(")
        .skip(1)
        .any(|rest| rest.trim_start_matches(char::is_alphanumeric).starts_with(").delete("));
    // As in Drizzle's `db.delete(users)`, with no `.where` after it.
    let on_whole_table = code.split("db.delete(").skip(1).any(|rest| {
        let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '.');
        after.starts_with(')') && !code.contains(".where(") && !code.contains("db.commit(")
    });
    let wipe = WIPING_CALLS.split(' ').find(|call| code.contains(call));
    let wipe = wipe.or_else(|| [".delete_all", ".destroy_all"].into_iter().find(on_whole_model));
    found.wipes.extend(
        wipe.or((on_whole_query || on_whole_table).then_some(".delete("))
            .map(|call| (method(call), None)),
    );
    let is_filtered = code.contains(".filter(") && code.contains(").delete()");
    let sweep = SWEEPING_CALLS.split(' ').find(|call| code.contains(call));
    found.sweeps.extend(sweep.or(is_filtered.then_some(".delete(")).map(method));
}

/// As in `redis-cli keys '*' | xargs redis-cli del`.
fn deletes_every_key(site: Site) -> bool {
    let [.., verb, keys] = site.command.args() else { return false };
    let lists_all =
        |lister: &shell::Command| lister.words.last().is_some_and(|word| listed("* --scan", word));
    verb.eq_ignore_ascii_case("del") && site.printers_of(keys).any(lists_all)
}

/// The text in `--command=TEXT` and `-eTEXT`, or else the word itself.
fn option_value(word: &str) -> &str {
    match word.split_once('=') {
        Some((name, value)) if name.starts_with("--") && !name.contains(char::is_whitespace) => {
            value
        }
        _ => word.strip_prefix("-c").or(word.strip_prefix("-e")).unwrap_or(word),
    }
}

/// A loop or a query that spells out statements for every table, and has them run.
fn built_statement(text: &str, runs_output: bool) -> Option<String> {
    let upper = text.to_uppercase();
    let runs = runs_output
        || upper.contains("\\GEXEC")
        || (upper.contains("DO $") && upper.contains("EXECUTE "));
    (runs && (upper.contains("'DROP TABLE ") || upper.contains("'TRUNCATE ")))
        .then(|| text.to_owned())
}
