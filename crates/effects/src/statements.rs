//! What SQL statements create, empty and change.

use text::listed;

const CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlcmd sqlplus cqlsh clickhouse \
    clickhouse-client cockroach bq snowsql usql turso wrangler prisma";
const FILE_CLIENTS: &str = "sqlite3 sqlite duckdb litecli sqlite-utils";
/// What `ALTER TABLE` can drop without losing data.
const NO_DATA: &str = "CONSTRAINT INDEX KEY PRIMARY FOREIGN CHECK DEFAULT NOT IDENTITY EXPRESSION";
const KEYWORDS: &str = "TEMP TEMPORARY UNLOGGED TABLE DATABASE SCHEMA FROM IF NOT EXISTS ONLY";
/// Columns in which a value usually picks one row.
const KEYS: &str = "ID UUID PK KEY EMAIL USERNAME SLUG SKU TOKEN NAME";
/// Keys that a great many rows share.
const OWNER_KEYS: &str =
    "TENANT_ID ORG_ID ORGANIZATION_ID COMPANY_ID WORKSPACE_ID STORE_ID SHOP_ID";
const MAX_OBJECTS: usize = 1_000;

/// A table, a schema or a database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub kind: String,
    pub name: String,
}

#[derive(Debug, Default)]
pub struct Statements {
    /// Those that drop something or reach every row, each with its object if it has just one.
    pub wipes: Vec<(String, Option<Object>)>,
    /// Those that change rows which no key picks out, or drop what holds no rows.
    pub sweeps: Vec<String>,
    pub created: Vec<Object>,
}

pub fn is_client(program: &str) -> bool {
    listed(CLIENTS, program) || is_file_client(program)
}

pub fn is_file_client(program: &str) -> bool {
    listed(FILE_CLIENTS, program)
}

pub fn read(text: &str) -> Statements {
    let mut found = Statements::default();
    // How many wipes and sweeps a `ROLLBACK` leaves.
    let mut committed = (0, 0);
    for statement in without_comments_and_strings(text).split(';') {
        let upper = statement.to_uppercase().replace(['(', ')'], " ").replace('=', " = ");
        let words: Vec<&str> = upper.split_whitespace().collect();
        // With `ANALYZE`, the statement is run.
        let words = words.strip_prefix(&["EXPLAIN", "ANALYZE"]).unwrap_or(&words);
        let object = object_of(words);
        if object.as_ref().is_some_and(|object| found.created.contains(object)) {
            continue;
        }
        let shown = statement.trim().to_owned();
        let changes_rows = changes_rows(words);
        match words {
            ["DROP", "TABLE" | "DATABASE" | "SCHEMA" | "KEYSPACE" | "OWNED", _, ..]
            | ["TRUNCATE", _, ..] => {
                found.wipes.push((shown, object.filter(|_| !upper.contains(','))));
            }
            ["ALTER", "TABLE", ..] if drops_column(words) => found.wipes.push((shown, object)),
            _ if changes_rows && reaches_every_row(words) => found.wipes.push((shown, object)),
            _ if changes_rows && !picks_by_key(words) => found.sweeps.push(shown),
            ["DROP", _, _, ..] => found.sweeps.push(shown),
            ["CREATE", ..] if !words.contains(&"EXISTS") && !words.contains(&"REPLACE") => {
                let has_room = found.created.len() < MAX_OBJECTS;
                found.created.extend(object.filter(|_| has_room));
            }
            ["BEGIN"] | ["START", "TRANSACTION"] | ["COMMIT"] => {
                committed = (found.wipes.len(), found.sweeps.len());
            }
            ["ROLLBACK"] => {
                found.wipes.truncate(committed.0);
                found.sweeps.truncate(committed.1);
            }
            _ => {}
        }
    }
    found
}

fn changes_rows(words: &[&str]) -> bool {
    match words {
        // ClickHouse's spelling.
        ["ALTER", "TABLE", _, "DELETE" | "UPDATE", ..] => true,
        ["DELETE" | "UPDATE" | "WITH", ..] => {
            words.contains(&"SET") || (words.contains(&"DELETE") && words.contains(&"FROM"))
        }
        _ => false,
    }
}

fn object_of(words: &[&str]) -> Option<Object> {
    let name = words.iter().skip(1).find(|word| !listed(KEYWORDS, word))?;
    let kind = words.get(1).filter(|kind| listed("DATABASE SCHEMA", kind)).unwrap_or(&"TABLE");
    Some(Object { kind: kind.to_lowercase(), name: name.trim_matches(['"', '`']).to_lowercase() })
}

fn drops_column(words: &[&str]) -> bool {
    words
        .windows(2)
        .any(|pair| pair[0] == "DROP" && !listed(NO_DATA, pair[1].trim_end_matches(',')))
}

fn condition<'w>(words: &'w [&'w str]) -> Option<&'w [&'w str]> {
    words.iter().position(|word| listed("WHERE LIMIT", word)).map(|at| &words[at..])
}

fn reaches_every_row(words: &[&str]) -> bool {
    matches!(
        condition(words),
        None | Some(
            ["WHERE", "TRUE" | "1"]
                | ["WHERE", "1", "=", "1"]
                | ["WHERE", "ID", ">", "0"]
                | ["WHERE", "ID", "IS", "NOT", "NULL"]
        )
    )
}

/// As `WHERE id = 7` and `WHERE user_id IN (1, 2) AND ...` do.
fn picks_by_key(words: &[&str]) -> bool {
    let condition = condition(words).unwrap_or_default();
    let is_key = |column: &str| {
        let column = column.trim_matches(['"', '`']);
        listed(KEYS, column.rsplit(['.', '_', '"']).next().unwrap_or(column))
            && !listed(OWNER_KEYS, column)
    };
    let is_value = |value: &str| !value.starts_with(char::is_alphabetic);
    let picks = |test: &[&str]| is_key(test[0]) && listed("= IN", test[1]) && is_value(test[2]);
    condition.ends_with(&["LIMIT", "1"])
        || (condition.windows(3).any(picks) && !condition.contains(&"OR"))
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
