//! Statements that empty or drop data, in what a database client is given to run.

use shell::Args;
use text::listed;

use crate::effect::Effect;
use crate::site::{Reach, Site};

const SQL_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlcmd sqlplus cqlsh clickhouse \
    clickhouse-client cockroach bq snowsql usql turso wrangler prisma";
const FILE_CLIENTS: &str = "sqlite3 sqlite duckdb litecli sqlite-utils";
/// Programs that take code in which these calls, spaces aside, wipe a collection or a table.
const CODE_CLIENTS: &str = "mongo mongosh rails manage.py django-admin artisan cypher-shell";
const WIPING_CALLS: &str = "dropDatabase( .drop() deleteMany({}) deleteMany() .remove({}) \
    updateMany({}, .objects.all().delete() ::truncate() MATCH(n)DETACHDELETE";
/// What `ALTER TABLE` can drop without losing data.
const NO_DATA: &str = "CONSTRAINT INDEX KEY PRIMARY FOREIGN CHECK DEFAULT NOT IDENTITY EXPRESSION";

pub fn effects(site: Site) -> Vec<Effect> {
    let (program, words) = crate::patterns::tool(site.command);
    let texts = || words.iter().map(|word| option_value(word)).chain(site.command.input.as_deref());
    let statement = match program {
        _ if listed(SQL_CLIENTS, program) || listed(FILE_CLIENTS, program) => {
            let client = |next: &shell::Command| next.program() == program;
            let runs_output = site.script.piped_into(site.command).is_some_and(client);
            texts().find_map(|text| {
                built_statement(text, runs_output).or_else(|| wiping_statement(text))
            })
        }
        _ if listed(CODE_CLIENTS, program) => texts().find_map(wiping_call),
        "redis-cli" | "valkey-cli" if deletes_every_key(site) => Some("DEL *".into()),
        "redis-cli" | "valkey-cli" => texts()
            .flat_map(str::lines)
            .filter_map(|line| line.split(' ').next())
            .map(str::to_uppercase)
            .find(|word| listed("FLUSHALL FLUSHDB", word)),
        _ => None,
    };
    let Some(statement) =
        statement.map(|statement| text::one_line(&site.script.show(&statement), 80))
    else {
        return Vec::new();
    };
    if !listed(FILE_CLIENTS, program) {
        return vec![Effect::WipeData { statement, file: None }];
    }
    let files = site.targets(Args::parse(words, "cmd c init separator").operand(0), Reach::Content);
    files
        .into_iter()
        .map(|file| Effect::WipeData { statement: statement.clone(), file: Some(file) })
        .collect()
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

fn wiping_call(code: &str) -> Option<String> {
    let dense: String = code.split_whitespace().collect();
    let on_whole_model =
        |call: &&str| dense.match_indices(call).any(|(at, _)| !dense[..at].ends_with(')'));
    let call = WIPING_CALLS
        .split(' ')
        .find(|call| dense.contains(call))
        .or_else(|| [".delete_all", ".destroy_all"].into_iter().find(on_whole_model));
    call.map(|_| code.to_owned())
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

fn wiping_statement(text: &str) -> Option<String> {
    if text.starts_with(".restore ") {
        return Some(text.to_owned());
    }
    let code = without_comments_and_strings(text);
    let mut made = Vec::new();
    let mut found = None;
    for statement in code.split(';') {
        let upper = statement.to_uppercase().replace(['(', ')', '='], " ");
        let words: Vec<&str> = upper.split_whitespace().collect();
        let table = words
            .iter()
            .skip(1)
            .find(|word| {
                !listed("TEMP TEMPORARY TABLE DATABASE SCHEMA FROM IF NOT EXISTS ONLY", word)
            })
            .map(|name| name.to_string());
        let condition =
            words.iter().position(|word| listed("WHERE LIMIT", word)).map(|at| &words[at + 1..]);
        let every_row = condition.is_none_or(|condition| {
            matches!(
                condition,
                ["TRUE"] | ["1", "1"] | ["ID", ">", "0"] | ["ID", "IS", "NOT", "NULL"]
            ) || (condition == ["1"] && words.contains(&"WHERE"))
        });
        let wipes = match words[..] {
            ["DROP", "TABLE" | "DATABASE" | "SCHEMA" | "KEYSPACE" | "OWNED", _, ..]
            | ["TRUNCATE", _, ..] => true,
            ["DELETE", "FROM", ..] | ["UPDATE", _, _, ..] => every_row,
            ["ALTER", "TABLE", ..] => words
                .windows(2)
                .any(|pair| pair[0] == "DROP" && !listed(NO_DATA, pair[1].trim_end_matches(','))),
            ["WITH", ..] => every_row && words.windows(2).any(|pair| pair == ["DELETE", "FROM"]),
            ["CREATE", ..] if !words.contains(&"EXISTS") && made.len() < 1_000 => {
                made.extend(table);
                continue;
            }
            ["ROLLBACK"] => {
                found = None;
                continue;
            }
            ["COMMIT"] if found.is_some() => break,
            _ => false,
        };
        if wipes && table.is_some_and(|name| !made.contains(&name) && !is_test_database(&name)) {
            found = found.or(Some(statement.trim().to_owned()));
        }
    }
    found
}

fn without_comments_and_strings(mut text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    while let Some(first) = text.chars().next() {
        // A client's own commands, such as `\c app` and `.mode csv`, end with their line.
        let is_meta =
            matches!(first, '\\' | '.') && code.chars().next_back().is_none_or(|last| last == '\n');
        // A body in `$$` or `$name$`.
        let tag = text.strip_prefix('$').map(|rest| rest.trim_start_matches(char::is_alphabetic));
        let tag = tag
            .and_then(|rest| rest.strip_prefix('$'))
            .map_or("$$", |rest| &text[..text.len() - rest.len()]);
        let skipped = [("--", "\n"), ("/*", "*/"), ("'", "'"), (tag, tag)]
            .into_iter()
            .find(|(open, _)| text.starts_with(open));
        match skipped.or(is_meta.then_some(("", "\n"))) {
            Some((open, close)) => {
                text = text[open.len()..].split_once(close).map_or("", |(_, rest)| rest);
                code.push_str(if open == "'" { "'...'" } else { "\n" });
            }
            None => {
                code.push(first);
                text = &text[first.len_utf8()..];
            }
        }
    }
    code
}

/// `app_test`, `test`, `tmp_import` and the like.
pub fn is_test_database(name: &str) -> bool {
    let name = name
        .rsplit(['/', '=', '.'])
        .next()
        .unwrap_or_default()
        .trim_matches(['"', '`'])
        .to_ascii_lowercase();
    !name.contains(' ')
        && name
            .split(['_', '-', '?'])
            .any(|word| text::listed("test testdb tmp temp scratch", word))
}
