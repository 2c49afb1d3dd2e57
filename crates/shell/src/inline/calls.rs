//! Finds calls by name, and says what each does.

use text::listed;

use super::action::Action;
use super::environment::printed_variables;
use super::tokens::Token::{self, Mark, Name, Text};
use super::values::Values;
use crate::pattern;

#[derive(Clone, Copy)]
enum Call {
    /// On the first argument, or on the receiver if there is none.
    DeleteTree,
    Delete,
    Read,
    Move,
    Copy,
    Open,
    Write,
    Shell,
    Connect,
    Query,
    /// A query only if the code has connected to a database, since the name has other uses.
    QueryIfConnected,
}

/// A name with a dot must match the receiver too.
const CALLS: &[(&str, Call)] = &[
    (
        "rmtree remove_tree rm_rf rm_r remove_dir remove_entry rm rmSync rmdirSync removeSync \
         emptyDirSync fs.remove Deno.remove rimraf rimrafSync",
        Call::DeleteTree,
    ),
    ("os.remove unlink unlinkSync File.delete rm_f", Call::Delete),
    ("shutil.move os.rename os.replace renameSync File.rename FileUtils.mv", Call::Move),
    ("shutil.copy shutil.copy2 shutil.copyfile copyFileSync copyFile FileUtils.cp", Call::Copy),
    (
        "read_text read_bytes readFileSync readFile File.read file_get_contents dotenv_values",
        Call::Read,
    ),
    ("write_text write_bytes writeFileSync writeFile File.write file_put_contents", Call::Write),
    ("open", Call::Open),
    (
        "system popen subprocess.run subprocess.call check_call check_output Popen getoutput \
         execSync child_process.exec execFileSync spawnSync spawn shell_exec",
        Call::Shell,
    ),
    (
        "connect Database DatabaseSync create_engine Pool Client createConnection createPool PDO",
        Call::Connect,
    ),
    (
        "execute executescript executemany exec_driver_sql execute_sql query raw unsafe \
         $executeRaw $executeRawUnsafe $queryRaw $queryRawUnsafe",
        Call::Query,
    ),
    ("exec run prepare sql do fetch", Call::QueryIfConnected),
];

pub const PRINTING: &str = "print pprint log puts p echo stdout say";

pub fn actions<'a>(tokens: &[Token<'a>], values: &mut Values<'a>) -> Vec<Action> {
    let mut actions = Vec::new();
    let mut database: Option<String> = None;
    let mut touched = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        // A driver may be imported under any name, so the file is the sign of a connection.
        if let Text(file) = token
            && database.is_none()
            && (file == ":memory:" || file.ends_with(".sqlite") || file.ends_with(".db"))
        {
            database = Some(file.clone());
        }
        let Name(name) = token else { continue };
        // Calls and expressions are short; the bound keeps the scan linear.
        let before = &tokens[at.saturating_sub(32)..at];
        let mut rest = &tokens[at + 1..tokens.len().min(at + 128)];
        if !matches!(before.last(), Some(Mark('.' | ','))) {
            values.assign(name, rest);
        }
        if listed(PRINTING, name)
            || listed("write error dir", name)
                && matches!(before, [.., Name("stdout" | "stderr" | "console"), Mark('.')])
        {
            actions.extend(printed_variables(rest));
        }
        let line = rest.iter().take_while(|token| !matches!(token, Mark('\n' | ';')));
        if listed("exec eval", name)
            && before.last() != Some(&Mark('.'))
            && line.take(16).any(|token| matches!(token, Name("urlopen" | "requests" | "fetch")))
        {
            actions.push(Action::RunDownload);
        }
        let owner = if let [.., Name(owner), Mark('.')] = before { owner } else { "" };
        let is_named = |names: &str| {
            names
                .split_whitespace()
                .any(|known| known == *name || known.split_once('.') == Some((owner, name)))
        };
        let is_call = matches!(rest.first(), Some(Mark('(') | Text(_) | Name("glob")));
        let Some((_, call)) = CALLS.iter().find(|(names, _)| is_call && is_named(names)) else {
            continue;
        };
        // In a comprehension the loop comes after the call.
        let on_line = rest.split(|token| *token == Mark('\n')).next().unwrap_or_default();
        if let Some([_, Name(item), source @ ..]) =
            on_line.iter().position(|token| *token == Name("for")).map(|at| &on_line[at..])
        {
            values.assign(item, source);
        }
        let arguments = values.arguments(&mut rest);
        let first = arguments.first().cloned().flatten();
        let path = values
            .receiver(before)
            .or(first.clone())
            .map(|path| path.trim_start_matches("./").to_owned());
        let second = arguments.get(1).cloned().flatten().unwrap_or_default();
        match (*call, path, first) {
            (Call::Move, Some(from), _) if !second.is_empty() => {
                actions.push(Action::Move { from, to: second })
            }
            (Call::Copy, Some(from), _) if !second.is_empty() => {
                actions.push(Action::Copy { from, to: second })
            }
            (Call::DeleteTree, Some(path), _) => {
                touched.push(path.clone());
                actions.push(Action::DeleteTree(path));
            }
            (Call::Delete, Some(path), _) => {
                touched.push(path.clone());
                actions.push(Action::Delete(path));
            }
            (Call::Read | Call::Open, Some(path), _)
                if matches!(call, Call::Read) || !second.contains(['w', 'a', '+']) =>
            {
                touched.push(path.clone());
                actions.push(Action::Read(path));
            }
            (Call::Open | Call::Write, Some(path), _) => {
                // Code that reads a file and writes it back edits it.
                let edits = touched.contains(&path)
                    || before.contains(&Name("read_text"))
                    || (matches!(call, Call::Open) && !second.contains('w'));
                let edits = edits
                    || tokens[at..tokens.len().min(at + 8)]
                        .iter()
                        .any(|token| matches!(token, Name("read_text" | "readFileSync")));
                actions.push(if edits { Action::Edit(path) } else { Action::Overwrite(path) });
            }
            (Call::Shell, _, Some(_)) => {
                // Some take one command line, others a program and then its arguments.
                let words: Vec<String> = arguments.into_iter().map_while(|word| word).collect();
                actions.push(Action::Shell(pattern::unescape(&words.join(" "))));
            }
            (Call::Connect, _, None) if owner == "duckdb" => database = Some(":memory:".into()),
            (Call::Connect, _, target) => database = Some(target.unwrap_or_default()),
            (Call::QueryIfConnected, ..) if database.is_none() => {}
            (Call::Query | Call::QueryIfConnected, _, query) => {
                let sql = query.map(|query| pattern::unescape(&query));
                let sql = sql.or_else(|| leading_text(&tokens[at + 1..]));
                let database = database.clone().unwrap_or_default();
                actions.extend(sql.map(|sql| Action::Query { database, sql }));
            }
            _ => {}
        }
    }
    actions
}

/// The string that a call's first argument starts with, when the rest of it is not known.
fn leading_text(call: &[Token]) -> Option<String> {
    match call {
        [Mark('('), Text(text), Mark('+'), ..] => Some(format!("{text}…")),
        [Mark('('), Text(text) | Token::Template(text), ..]
        | [Mark('('), Name(_), Mark('('), Text(text) | Token::Template(text), ..] => {
            Some(text.clone())
        }
        _ => None,
    }
}
