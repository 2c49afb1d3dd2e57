//! Plain calls in Python, JavaScript, Ruby, Perl and PHP code, listed as the shell commands that do the same.
//!
//! This is no interpreter: it finds calls by name, and knows an argument only if it is a literal, a simple
//! variable, or a path built from those.

use std::collections::BTreeMap;

use text::listed;

use crate::files::Entry;
use crate::reader::Reader;
use crate::{Args, Command, Origin, Place, Sink, is_gap, pattern, quote_all};

/// (interpreters, options whose value is code)
const INTERPRETERS: &[(&str, &str)] = &[
    ("python pypy py", "c"),
    ("node bun deno tsx ts-node", "e eval p print"),
    ("ruby perl", "e E"),
    ("php", "r"),
];

#[derive(Clone, Copy)]
enum Call {
    /// Like this command on the first argument, or on the receiver if there is none.
    Like(&'static str),
    /// Like this command on the first two.
    Between(&'static str),
    Open,
    Write,
    Shell,
    Connect,
    Query,
    /// Empties the database that the code is connected to.
    Wipe,
}

/// A name with a dot must match the receiver too.
const CALLS: &[(&str, Call)] = &[
    (
        "rmtree remove_tree rm_rf rm_r remove_dir remove_entry rm rmSync rmdirSync removeSync emptyDirSync \
      fs.remove Deno.remove rimraf rimrafSync",
        Call::Like("rm -r --"),
    ),
    ("os.remove unlink unlinkSync File.delete rm_f", Call::Like("rm --")),
    (
        "shutil.move os.rename os.replace renameSync File.rename FileUtils.mv",
        Call::Between("mv --"),
    ),
    (
        "shutil.copy shutil.copy2 shutil.copyfile copyFileSync copyFile FileUtils.cp",
        Call::Between("cp --"),
    ),
    (
        "read_text read_bytes readFileSync readFile File.read file_get_contents dotenv_values",
        Call::Like("cat --"),
    ),
    ("write_text write_bytes writeFileSync writeFile File.write file_put_contents", Call::Write),
    ("open", Call::Open),
    (
        "system popen subprocess.run subprocess.call check_call check_output Popen getoutput execSync child_process.exec \
      execFileSync spawnSync spawn shell_exec",
        Call::Shell,
    ),
    ("connect Database DatabaseSync create_engine", Call::Connect),
    ("execute executescript exec query", Call::Query),
    ("drop_all drop_database dropDatabase flushall flushdb flushAll", Call::Wipe),
];

const LONGEST_VALUE: usize = 4096;
const SAME_PATH: &str =
    "Path PurePath str resolve abspath realpath normpath expanduser expand_path absolute text";
const PRINTING: &str = "print pprint log puts p echo stdout say";

#[derive(Debug, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// Text with `{variables}` in it.
    Template(String),
    Mark(char),
}
use Token::{Mark, Name, Template, Text};

impl Reader<'_> {
    pub fn inline_code(&mut self, command: &Command) {
        let Some((code, argv)) =
            self.code_of(command).filter(|(code, _)| self.spend(code.len() * 4))
        else {
            return;
        };
        if code.trim_start().starts_with(is_gap) {
            self.script.commands[command.id].unread_code = Some(code);
            return;
        }
        let tokens = tokens(&code, listed("node bun deno tsx ts-node php", command.program()));
        let home = self.lookup("HOME", command).unwrap_or_default().concat();
        let mentions =
            |names| tokens.iter().any(|token| matches!(token, Name(name) if listed(names, name)));
        let (cwd, picks) =
            (command.cwd.to_string_lossy().into_owned(), mentions("if filter chdir"));
        let mut values = Values { home, cwd, argv, picks, ..Values::default() };
        let prints = (mentions(PRINTING) && !code.contains(".keys())"))
            || command.args().iter().any(|word| word == "-p");
        let stdout = if prints { command.stdout.clone() } else { Sink::Captured };
        let at = Command { input: None, stdout, ..command.inside().hiding_failure(true) };
        for line in values.commands(&tokens) {
            self.new_shell(&line, &[], &[], &at);
        }
    }

    /// The code, and the arguments that it is given.
    fn code_of<'c>(&mut self, command: &'c Command) -> Option<(String, &'c [String])> {
        let program = command.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if listed("awk gawk", program) {
            return command
                .args()
                .iter()
                .find(|word| word.contains("system("))
                .map(|code| (code.clone(), &[][..]));
        }
        let (_, names) = INTERPRETERS.iter().find(|(programs, _)| listed(programs, program))?;
        let (options, rest) = Args::leading(command.args(), &format!("{names} M I W X r require"));
        let given: Vec<&str> = options.values(names).collect();
        let code = match rest.first().map(String::as_str) {
            _ if !given.is_empty() => given.join("\n"),
            Some("eval") => rest.get(1)?.clone(),
            None | Some("-") => command.input.as_deref()?.to_owned(),
            Some(path) if matches!(self.script.origins(path)[..], [Origin::Output(_)]) => {
                self.content(path)
            }
            // Only a file that this very text wrote: the project's own programs are not read.
            Some(path) if command.place == Place::Here => {
                match self.files.entry(&command.cwd.join(path)) {
                    Entry::File(Some(content)) => content.to_string(),
                    _ => return None,
                }
            }
            Some(_) => return None,
        };
        Some((
            self.filled_in(&code, 0),
            rest.get(usize::from(given.is_empty())..).unwrap_or_default(),
        ))
    }
}

/// Values are shell words in [pattern form](crate::pattern), so that a glob stays one.
#[derive(Default)]
struct Values<'a> {
    home: String,
    cwd: String,
    argv: &'a [String],
    /// The code may act on only some of the entries in a folder that it lists.
    picks: bool,
    variables: BTreeMap<&'a str, String>,
    lists: BTreeMap<&'a str, Vec<String>>,
}

impl<'a> Values<'a> {
    fn commands(&mut self, tokens: &[Token<'a>]) -> Vec<String> {
        let (mut commands, mut database, mut read) = (Vec::new(), None, Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            let Name(name) = token else { continue };
            // Calls and expressions are short; the bound keeps the scan linear.
            let (before, mut rest) =
                (&tokens[at.saturating_sub(32)..at], &tokens[at + 1..tokens.len().min(at + 128)]);
            if !matches!(before.last(), Some(Mark('.' | ','))) {
                self.assign(name, rest);
            }
            commands.extend(
                printed_variables(name, rest).map(|variables| format!("printenv {variables}")),
            );
            let line = rest.iter().take_while(|token| !matches!(token, Mark('\n' | ';')));
            if listed("exec eval", name)
                && before.last() != Some(&Mark('.'))
                && line
                    .take(16)
                    .any(|token| matches!(token, Name("urlopen" | "requests" | "fetch")))
            {
                commands.push("curl | sh".to_owned());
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
                self.assign(item, source);
            }
            let arguments = self.arguments(&mut rest);
            let first = arguments.first().cloned().flatten();
            let path = self
                .receiver(before)
                .or(first.clone())
                .map(|path| path.trim_start_matches("./").to_owned());
            let mode = arguments.get(1).cloned().flatten().unwrap_or_default();
            match (*call, path, first) {
                (Call::Between(command), Some(path), _) if !mode.is_empty() => {
                    commands.push(format!("{command} {} {}", word(&path), word(&mode)))
                }
                (Call::Like(command), Some(path), _) => {
                    commands.push(format!("{command} {}", word(&path)));
                    read.push(path);
                }
                (Call::Open, Some(path), _) if !mode.contains(['w', 'a', '+']) => {
                    commands.push(format!("cat -- {}", word(&path)));
                    read.push(path);
                }
                (Call::Open | Call::Write, Some(path), _) => {
                    // Code that reads a file and writes it back edits it.
                    let edits = read.contains(&path)
                        || before.contains(&Name("read_text"))
                        || (matches!(call, Call::Open) && !mode.contains('w'));
                    let edits = edits
                        || tokens[at..tokens.len().min(at + 8)]
                            .iter()
                            .any(|token| matches!(token, Name("read_text" | "readFileSync")));
                    commands.push(format!(
                        "tee {} -- {}",
                        if edits { "-a" } else { "" },
                        word(&path)
                    ));
                }
                (Call::Shell, _, Some(_)) => {
                    // Some take one command line, others a program and then its arguments.
                    let words: Vec<String> = arguments.into_iter().map_while(|word| word).collect();
                    commands.push(pattern::unescape(&words.join(" ")));
                }
                (Call::Connect, _, target) => database = Some(target.unwrap_or_default()),
                (Call::Query, _, Some(query)) if let Some(database) = &database => {
                    commands.push(run_query(database, &pattern::unescape(&query)));
                }
                (Call::Wipe, ..) if before.last() == Some(&Mark('.')) => {
                    commands.push(run_query(
                        database.as_deref().unwrap_or_default(),
                        "DROP DATABASE current",
                    ));
                }
                _ => {}
            }
        }
        commands
    }

    /// Notes what `name = value` or `for name in values` makes of a variable.
    fn assign(&mut self, name: &'a str, rest: &[Token]) {
        let [operator @ (Mark('=') | Name("in" | "of")), value @ ..] = rest else {
            return;
        };
        let items = match value {
            [Mark('[' | '('), ..] => {
                self.arguments(&mut &*value).into_iter().collect::<Option<Vec<_>>>()
            }
            [Name(list), ..] => self.lists.get(list).cloned(),
            _ => None,
        };
        let value = match &items {
            Some(items) if *operator != Mark('=') && items.len() > 1 => {
                Some(format!("{{{}}}", items.join(",")))
            }
            _ => self.expression(&mut &*value),
        };
        _ = (self.variables.remove(name), self.lists.remove(name));
        self.variables
            .extend(value.filter(|value| value.len() < LONGEST_VALUE).map(|value| (name, value)));
        self.lists.extend(items.filter(|_| *operator == Mark('=')).map(|items| (name, items)));
    }

    /// The path in `path.method` or `Path("x").method`.
    fn receiver(&self, before: &[Token]) -> Option<String> {
        let before = before.strip_suffix(&[Mark('.')])?;
        (0..before.len()).find_map(|start| {
            // A bracket after a name belongs to that name's call.
            if matches!(before[..start].last(), Some(Name(_))) && before[start] == Mark('(') {
                return None;
            }
            let mut rest = &before[start..];
            self.term(&mut rest).filter(|_| rest.is_empty())
        })
    }

    /// The values between brackets, or the one literal that Ruby and Perl take without any.
    fn arguments(&self, rest: &mut &[Token]) -> Vec<Option<String>> {
        if !matches!(rest.first(), Some(Mark('(' | '['))) {
            return vec![self.expression(rest)];
        }
        rest.split_off_first();
        let mut arguments = Vec::new();
        loop {
            let mut open = 0;
            let end = rest.iter().position(|token| {
                open += i32::from(matches!(token, Mark('(' | '[' | '{')))
                    - i32::from(matches!(token, Mark(')' | ']' | '}')));
                open < 0 || (open == 0 && *token == Mark(','))
            });
            let Some((mut argument, [mark, after @ ..])) = end.map(|end| rest.split_at(end)) else {
                return arguments;
            };
            if let [Name("path" | "file" | "src" | "dst" | "mode"), Mark('='), value @ ..] =
                argument
            {
                argument = value;
            }
            if !argument.is_empty() {
                arguments.push(self.expression(&mut argument).filter(|_| argument.is_empty()));
            }
            *rest = after;
            if *mark != Mark(',') {
                return arguments;
            }
        }
    }

    fn expression(&self, rest: &mut &[Token]) -> Option<String> {
        let mut value = self.term(rest)?;
        while let [Mark(operator @ ('+' | '/')), after @ ..] = *rest {
            *rest = after;
            value = [value, self.term(rest)?].join(if *operator == '/' { "/" } else { "" });
        }
        (value.len() < LONGEST_VALUE && !matches!(rest.first(), Some(Mark('.' | '%' | '['))))
            .then_some(value)
    }

    fn term(&self, rest: &mut &[Token]) -> Option<String> {
        let known =
            |arguments: Vec<Option<String>>| arguments.into_iter().collect::<Option<Vec<_>>>();
        let mut value = match *rest {
            [Text(text), after @ ..] => {
                *rest = after;
                return Some(escaped(text));
            }
            [Template(text), after @ ..] => {
                *rest = after;
                let mut pieces = text.split(['{', '}']).enumerate();
                return pieces.try_fold(String::new(), |value, (index, piece)| {
                    let piece =
                        if index % 2 == 0 { &escaped(piece) } else { self.variables.get(piece)? };
                    (value.len() < LONGEST_VALUE).then(|| value + piece)
                });
            }
            [
                Name("sys"),
                Mark('.'),
                Name("argv"),
                Mark('['),
                Name(number),
                Mark(']'),
                after @ ..,
            ] => {
                *rest = after;
                let argument = self.argv.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
                return crate::is_known(argument).then(|| escaped(argument));
            }
            [Name("glob"), Text(glob), after @ ..] => {
                *rest = after;
                return Some(glob.clone());
            }
            [Mark('['), ..] => {
                let words: Vec<String> = known(self.arguments(rest))?
                    .iter()
                    .map(|word| pattern::unescape(word))
                    .collect();
                return Some(escaped(&quote_all(&words)));
            }
            [Mark('('), ..] => return self.arguments(rest).pop()?,
            [Name(name), ..] => self.variables.get(name).cloned(),
            _ => return None,
        };
        let mut owner = None;
        loop {
            let Some(Name(name)) = rest.split_off_first() else {
                return None;
            };
            if let Some(Mark('(' | '[')) = rest.first() {
                let arguments = known(self.arguments(rest));
                let path = || {
                    Some(
                        owner
                            .iter()
                            .cloned()
                            .chain(arguments.clone()?)
                            .collect::<Vec<_>>()
                            .join("/"),
                    )
                };
                value = match *name {
                    "homedir" | "home" => Some(escaped(&self.home)),
                    "environ" | "getenv" | "ENV" if arguments.as_deref()? == ["HOME"] => {
                        Some(escaped(&self.home))
                    }
                    "getcwd" | "cwd" => Some(escaped(&self.cwd)),
                    "join" | "joinpath" => path(),
                    "glob" | "iglob" => path().map(|glob| pattern::unescape(&glob)),
                    "listdir" | "readdirSync" if !self.picks => Some("*".to_owned()),
                    "iterdir" if !self.picks => Some(owner? + "/*"),
                    "rglob" => {
                        Some(format!("{}/**/{}", owner?, pattern::unescape(&arguments?.concat())))
                    }
                    "expanduser" | "expand_path" => {
                        Some(path()?.replacen("\\~", &escaped(&self.home), 1))
                    }
                    "require" => None,
                    _ if listed(SAME_PATH, name) => path(),
                    _ => return None,
                };
            } else if listed("HOME home", name) && value.is_none() {
                value = Some(escaped(&self.home));
            } else if owner.is_some() {
                return None;
            }
            let [Mark('.'), after @ ..] = *rest else {
                return value;
            };
            (*rest, owner) = (after, value.take());
        }
    }
}

/// The operands of a `printenv` that prints what a call such as `print(os.environ["X"])` does.
fn printed_variables(function: &str, rest: &[Token]) -> Option<String> {
    let [
        Mark('('),
        Name("os" | "process"),
        Mark('.'),
        Name("environ" | "getenv" | "env"),
        lookup @ ..,
    ] = rest
    else {
        return None;
    };
    let variable = match lookup.strip_prefix(&[Mark('.'), Name("get")]).unwrap_or(lookup) {
        [Mark('[' | '('), Text(variable), Mark(']' | ')'), Mark(')'), ..] => crate::quote(variable),
        [Mark('.'), Name(variable), Mark(')'), ..] => crate::quote(variable),
        [Mark(')'), ..] => String::new(),
        _ => return None,
    };
    listed(PRINTING, function).then_some(variable)
}

fn run_query(database: &str, query: &str) -> String {
    let is_file =
        !database.is_empty() && !database.contains(['=', '@']) && !database.contains("://");
    match is_file || database.starts_with("sqlite") {
        true => format!(
            "sqlite3 {} {}",
            word(database.trim_start_matches("sqlite:///")),
            crate::quote(query)
        ),
        false => format!("psql -c {}", crate::quote(query)),
    }
}

fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    pattern::escape_into(&mut pattern, text);
    pattern
}

/// A value as shell text.
fn word(value: &str) -> String {
    match (pattern::is_glob(value) || value.replace("\\{", "").contains('{'))
        && !value.contains([' ', '\'', '"', '$', '`', ';', '&', '|', '(', ')', '<', '>', '\n'])
    {
        true => value.to_owned(),
        false => crate::quote(&pattern::unescape(value)),
    }
}

fn tokens(mut code: &str, slash_comments: bool) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let mut length = first.len_utf8();
        if code.starts_with(if slash_comments { "//" } else { "#" }) {
            length = code.find('\n').unwrap_or(code.len());
        } else if is_name(first) {
            length = code.find(|c| !is_name(c)).unwrap_or(code.len());
            tokens.push(Name(&code[..length]));
        } else if let Some(quote) =
            ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| code.starts_with(quote))
        {
            let (body, mut escaped) = (&code[quote.len()..], false);
            let closes = |&(at, c): &(usize, char)| {
                !std::mem::replace(&mut escaped, false) && {
                    escaped = c == '\\';
                    body[at..].starts_with(quote)
                }
            };
            let end = body.char_indices().find(closes).map_or(body.len(), |(at, _)| at);
            length = code.len().min(end + 2 * quote.len());
            let prefix =
                tokens.pop_if(|token| matches!(token, Name("f" | "r" | "b" | "rb" | "fr" | "rf")));
            let interpolates = body[..end]
                .contains(if matches!(prefix, Some(Name("f" | "fr" | "rf"))) { "{" } else { "${" });
            tokens.push(if interpolates {
                Template(body[..end].replace("${", "{"))
            } else {
                Text(
                    crate::programs::with_escapes(&body[..end])
                        .replace("\\\"", "\"")
                        .replace("\\'", "'"),
                )
            });
        } else if first == '\n'
            && !matches!(tokens.last(), Some(Mark(',' | '(' | '[' | '\n')))
            && !code[1..].trim_start().starts_with([')', ']'])
        {
            tokens.push(Mark('\n'));
        } else if first.is_whitespace() {
            length = code.len() - code.trim_start().len();
        } else {
            tokens.push(Mark(first));
        }
        code = &code[length..];
    }
    tokens
}
