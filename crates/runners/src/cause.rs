//! The class of a failure, from its message.
//!
//! The first phrase that stands outside quotes decides. A failed comparison announces itself before
//! it shows its values, so a test that merely expects "Connection refused" is an assertion.

use std::path::{Path, PathBuf};

use crate::result::Class;

#[derive(Clone, Copy)]
enum Sign {
    Is(Class),
    /// The name of a module that was not found follows.
    Module,
    /// The same in Python, which imports the project's own modules just as it does a dependency.
    PythonModule,
    /// The name of a file that was not found follows.
    File,
}

#[rustfmt::skip]
const PHRASES: &[(Sign, &[&str])] = &[
    (Sign::Is(Class::Assertion), &["assert", "expect", "want", "got ", "got:", "left:", "actual",
        "received:", "failed asserting", "should ", "not equal", "did not raise",
        "comparisonfailure"]),
    (Sign::Is(Class::Timeout), &["test timed out", "hook timed out", "exceeded timeout of",
        "timeout of ", "timeout >", "timeout (>", "timeout after", "due to timeout",
        "timed out after", "testtimedoutexception", "timeout::error", "aborted after"]),
    (Sign::Is(Class::Compile), &["syntaxerror", "syntax error", "indentationerror", "taberror",
        "parseerror", "parse error:", "compileerror", "tokenmissingerror", "compilation error",
        "compilation failed", "compilation aborted", "could not be parsed", "cannot import name",
        "undefined reference to"]),
    (Sign::Is(Class::Environment), &[
        // A service or the network.
        "connection refused", "connectionrefused", "econnrefused", "connectexception",
        "could not connect", "unable to connect", "can't connect to",
        "failed to establish a new connection", "enotfound", "eai_again",
        "name or service not known", "failure in name resolution", "could not resolve",
        "unknownhostexception", "no such host", "network is unreachable", "enetunreach",
        "no route to host", "address already in use", "eaddrinuse", "addrinuse",
        "cannot connect to the docker daemon",
        // The machine.
        "permission denied", "permissiondenied", "eacces", "no space left", "enospc",
        "read-only file system", "too many open files", "cannot allocate memory",
        "cannot open shared object",
        // A tool.
        "command not found", "executable file not found", "executable not found", "find executable",
        "erlang error: :enoent", "cannot run program", "no such command", "missing script",
        "no test specified", "no rule to make target", "no makefile found", "script not found",
        "bad interpreter", "could not determine executable", "failed to spawn",
        "unrecognized arguments: --", "java_home", "could not find interpreter",
        "could not find python interpreter", "unable to access jarfile",
        "could not read package.json", "executable doesn't exist", "cypress binary is missing",
        // A dependency.
        "no matching package", "failed to download", "failed to select a version",
        "no required module provides", "missing go.sum entry", "cannot find module providing",
        "could not find gem", "gemnotfound", "unchecked dependencies", "no matching distribution",
        "could not find artifact", "in offline mode", "unable to find package", "not a dependency",
        "due to missing packages",
    ]),
    // Without quotes it is `python -m`, which names a tool.
    (Sign::PythonModule, &["no module named '"]),
    (Sign::Module, &["no module named ", "cannot find module ", "cannot find package ",
        "failed to resolve import ", "failed to load url ", "module not found ",
        "cannot load such file -- ", "can't locate ", "failed opening required "]),
    (Sign::File, &["no such file or directory: ", "no such file or directory - "]),
];

/// Import names that mean a dependency even where no manifest says so.
const PYTHON_PACKAGES: &str = "aiohttp alembic anthropic attr attrs bcrypt boto3 botocore bs4 \
    celery click cryptography cv2 dateutil distutils django dotenv faker fastapi flask freezegun \
    git google grpc httpx hypothesis jax jinja2 jsonschema jwt lxml markdown matplotlib mock \
    mysqldb networkx nltk numpy openai openpyxl pandas pil pkg_resources playwright polars psutil \
    psycopg psycopg2 pyarrow pydantic pymongo pymysql pytest pytz redis requests responses \
    rest_framework rich scipy seaborn selenium serial setuptools six skimage sklearn sqlalchemy \
    starlette sympy tensorflow tkinter toml tomli torch tqdm transformers typer typing_extensions \
    urllib3 uvicorn werkzeug yaml zmq";
const PYTHON_MANIFESTS: &[&str] =
    &["requirements", "pyproject.", "setup.", "Pipfile", "environment.y", "tox.ini"];

/// The class that the lines show, with the line that shows it.
pub fn cause<'a>(lines: impl IntoIterator<Item = &'a str>, cwd: &Path) -> Option<(Class, &'a str)> {
    lines.into_iter().find_map(|line| Some((of_line(line, cwd)?, line)))
}

fn of_line(line: &str, cwd: &Path) -> Option<Class> {
    if line.starts_with(['+', '-']) {
        return None;
    }
    let line = line.to_ascii_lowercase();
    let decided = word_starts(&line).find_map(|rest| {
        let mut phrases = PHRASES
            .iter()
            .flat_map(|(sign, phrases)| phrases.iter().map(move |phrase| (*sign, *phrase)));
        phrases.find_map(|(sign, phrase)| Some((sign, rest.strip_prefix(phrase)?))).and_then(
            |(sign, rest)| {
                let name = rest.trim_start_matches(['\'', '"']).split(['\'', '"', ' ']).next()?;
                match sign {
                    Sign::Is(class) => Some(class),
                    Sign::PythonModule if is_unwritten(name, cwd) => Some(Class::Compile),
                    Sign::Module | Sign::PythonModule => Some(missing_module(name, cwd)),
                    // A name with no folder or extension is a program. A missing data file may well
                    // be the code's fault.
                    Sign::File => (!name.contains(['/', '.'])).then_some(Class::Environment),
                }
            },
        )
    });
    decided.or(is_missing_program(&line).then_some(Class::Environment))
}

/// The rest of the line from the start of each word that is not in quotes.
fn word_starts(line: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut in_word) = (None, false);
    line.char_indices().filter_map(move |(at, c)| {
        let was_in_word = std::mem::replace(&mut in_word, c.is_alphanumeric() || c == '_');
        match quote {
            Some(open) if c == open || (open, c) == ('`', '\'') => quote = None,
            None if !was_in_word && "\"'`".contains(c) => quote = Some(c),
            None if in_word && !was_in_word => return Some(&line[at..]),
            _ => {}
        }
        None
    })
}

/// As shells, `env`, `make`, Node and rustc say it.
fn is_missing_program(line: &str) -> bool {
    let speaker = line.split(':').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
    let launcher = ["sh", "bash", "zsh", "dash", "env", "make", "timeout"].contains(&speaker);
    launcher && (line.ends_with(": not found") || line.contains("no such file or directory"))
        || line.contains("spawn") && line.ends_with(" enoent")
        || line.starts_with("error: linker") && line.ends_with("not found")
}

/// A misspelt import of the project's own is the code's fault. A dependency that is not installed
/// is not.
fn missing_module(name: &str, cwd: &Path) -> Class {
    let installed = ["vendor/", "node_modules/"].iter().any(|folder| name.contains(folder));
    let by_path = [".", "/", "@/", "~/", "#", "file:"].iter().any(|start| name.starts_with(start));
    let stem = name.trim_end_matches(".pm");
    let (top, inner) = stem.split_once(['.', '/']).unwrap_or((stem, ""));
    // An exact match with nothing inside it is a module that exists, but is not on the path.
    let ours = |own: &str| {
        if own == top {
            !inner.is_empty()
        } else {
            top.len() > 3 && strsim::osa_distance(own, top) == 1
        }
    };
    if !installed && (by_path || own_modules(cwd).any(|own| ours(&own))) {
        Class::Compile
    } else {
        Class::Environment
    }
}

/// Whether nothing suggests a dependency, as when a test is written before the module that it
/// tests.
fn is_unwritten(name: &str, cwd: &Path) -> bool {
    let top = name.split('.').next().unwrap_or(name);
    let is_manifest = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let in_folder = path.parent().is_some_and(|folder| folder.ends_with("requirements"));
        (in_folder || PYTHON_MANIFESTS.iter().any(|part| name.contains(part))) && path.is_file()
    };
    let declares = |manifest: String| {
        let manifest = manifest.to_ascii_lowercase().replace('-', "_");
        let lines = manifest.lines().filter(|line| !line.trim_start().starts_with("name"));
        let mut words =
            lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.any(|word| {
            word == top
                || word.split('_').any(|part| part == top || part.strip_prefix("py") == Some(top))
        })
    };
    let manifests = entries(cwd, &["", "requirements"]).filter(is_manifest);
    !text::listed(PYTHON_PACKAGES, top)
        && !top.starts_with('_')
        && own_modules(cwd).all(|own| own != top)
        && !manifests.filter_map(|path| text::read(&path).ok()?).any(declares)
}

fn own_modules(cwd: &Path) -> impl Iterator<Item = String> {
    entries(cwd, &["", "src", "lib"])
        .filter_map(|path| Some(path.file_stem()?.to_str()?.to_ascii_lowercase()))
}

/// What these folders hold, below `cwd` and below the top of its repository.
fn entries(cwd: &Path, folders: &[&str]) -> impl Iterator<Item = PathBuf> {
    let root = git::root_around(cwd).unwrap_or(cwd);
    let folders =
        [cwd, root].into_iter().flat_map(|base| folders.iter().map(|folder| base.join(folder)));
    folders
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
