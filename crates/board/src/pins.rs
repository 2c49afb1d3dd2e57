//! What made a verifier red: its scripts and its failing tests. A proof counts only while they are
//! as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use config::test_code;
use done::Gate;
use runners::{RecordedRun, same_test};
use shell::{Command, InterpreterKind, Script};

use crate::task::{Pin, Red, Task};

/// With one of these an interpreter's operand is not a script that it runs.
const NO_SCRIPT: &str = "-c -e -m -p -n --eval --check --test";
const RECIPE_RUNNERS: &str = "make gmake just npm pnpm yarn bun";
const RECIPE_FILES: [&str; 3] = ["Makefile", "justfile", "package.json"];
/// A script in one of these is what the task works on, not what judges it.
const SOURCE_FOLDERS: [&str; 4] = ["src/", "lib/", "bin/", "app/"];
/// pytest loads these unasked, from a test's folder and each one above it.
const CONFTEST: &str = "conftest.py";
const IMPORTS: &str = "import from require require_relative mod source load";

/// A verifier's text, read as the shell would.
pub struct Verifier<'a> {
    gate: &'a Gate,
    task: &'a Task,
    pub script: Script,
}

impl<'a> Verifier<'a> {
    pub fn read(gate: &'a Gate, task: &'a Task) -> Self {
        Self { gate, task, script: shell::read(&task.script(), &gate.tree.project) }
    }

    /// The files whose word decides, whether or not they exist: the scripts and tests that it runs
    /// by name, and the files that it compares a result with.
    pub fn judges(&self) -> BTreeSet<String> {
        let mut judges = BTreeSet::new();
        for command in &self.script.commands {
            let decides = command.failure_shows && (!command.from_file || self.is_recipe(command));
            let is_worked_on = |path: &String| {
                self.task.paths.matches(path)
                    || SOURCE_FOLDERS.iter().any(|folder| path.starts_with(folder))
            };
            let script = script_of(command).and_then(|word| self.in_project(word, &command.cwd));
            judges
                .extend(script.filter(|path| self.is_test(path) || decides && !is_worked_on(path)));

            let compares = text::listed("diff cmp", command.program());
            let is_expected =
                |path: &String| ["expect", "golden"].iter().any(|word| path.contains(word));
            let named = command
                .args()
                .iter()
                .filter_map(|word| self.in_project(word.split("::").next()?, &command.cwd));
            let is_test_code = |path: &String| {
                !effects::only_reads(command) && test_code::is_code(path) && self.is_test(path)
            };
            judges.extend(
                named.filter(|path| if compares { is_expected(path) } else { is_test_code(path) }),
            );
        }
        judges
    }

    /// The project's programs that its scripts call and that are not written yet.
    pub fn unwritten(&self) -> impl Iterator<Item = String> {
        let called = self
            .script
            .commands
            .iter()
            .filter(|command| command.from_file && !self.is_recipe(command));
        let paths = called.filter_map(|command| self.in_project(script_of(command)?, &command.cwd));
        paths.filter(|path| !self.gate.tree.project.join(path).exists())
    }

    /// A digest of what it leaves to a Makefile or a package.json: each recipe's last command, and
    /// those that only look. The rest is the build, which a task may well change, and file names
    /// come and go.
    pub fn recipe(&self) -> Option<String> {
        if RECIPE_FILES.iter().any(|file| self.task.paths.matches(file)) {
            return None;
        }
        let steps: Vec<_> =
            self.script.commands.iter().filter(|command| self.is_recipe(command)).collect();
        let judging = steps
            .iter()
            .filter(|step| effects::only_reads(step) || step.id == steps[steps.len() - 1].id);
        let words = judging
            .flat_map(|step| &step.words)
            .filter(|word| !word.contains('/') && !test_code::is_code(word));
        let words: Vec<_> = words.map(|word| self.script.show(word)).collect();
        (!words.is_empty()).then(|| text::digest(words.join("\0")))
    }

    /// The judges, and the files that hold what failed in `run`.
    pub fn pins(&self, run: &RecordedRun) -> Result<Vec<Pin>> {
        let root = &self.gate.tree.project;
        let mut pinned: BTreeMap<_, _> =
            self.judges().into_iter().map(|path| (path, Vec::new())).collect();
        let log =
            String::from_utf8_lossy(&std::fs::read(&run.log).unwrap_or_default()).into_owned();
        let mut holders = Vec::new();
        for path in self
            .gate
            .tree
            .files()?
            .into_iter()
            .filter(|path| self.is_test(path) || path.ends_with(".rs"))
        {
            let Ok(Some(source)) = text::read(&root.join(&path)) else {
                continue;
            };
            if let Some(tests) = self.red_tests(&path, &source, run) {
                holders.push((log.contains(path.rsplit('/').next().unwrap_or(&path)), path, tests));
            }
        }
        // Tests in different files may share a name.
        let any_is_shown = holders.iter().any(|(shown, ..)| *shown);
        pinned.extend(
            holders
                .into_iter()
                .filter(|(shown, ..)| *shown || !any_is_shown)
                .map(|(_, path, tests)| (path, tests)),
        );
        let pins = pinned.into_iter().map(|(path, tests)| {
            let tests = tests.iter().map(|name| text::redact(name)).collect();
            Pin { path, tests, digest: String::new() }
        });
        Ok(pins.filter_map(|pin| self.renewed(pin)).collect())
    }

    /// The test helpers and data that the pinned files use, unless the task is meant to change
    /// them.
    pub fn support(&self, pins: &[Pin]) -> Result<Vec<Pin>> {
        let read = |path: &str| {
            text::read(&self.gate.tree.project.join(path)).ok().flatten().unwrap_or_default()
        };
        let candidates: Vec<_> =
            self.gate.tree.files()?.into_iter().filter(|path| self.is_test(path)).collect();
        let mut users: Vec<_> = pins.iter().map(|pin| pin.path.clone()).collect();
        let mut found = BTreeSet::new();
        while let Some(user) = users.pop() {
            let source = if test_code::is_code(&user) {
                read(&user)
            } else {
                continue;
            };
            let folders = Path::new(&user).ancestors().skip(1).filter(|_| user.ends_with(".py"));
            let conftests =
                folders.map(|folder| folder.join(CONFTEST).to_string_lossy().into_owned());
            for path in conftests.chain(used_by(&user, &source, &candidates).cloned()) {
                let is_free =
                    self.task.paths.matches(&path) || pins.iter().any(|pin| pin.path == path);
                if !is_free
                    && done::tests_in(&path, &read(&path)).is_empty()
                    && found.insert(path.clone())
                {
                    users.push(path);
                }
            }
        }
        Ok(found.into_iter().map(|path| self.as_it_is(path)).collect())
    }

    /// A pin on a whole file, or on there being none.
    pub fn as_it_is(&self, path: String) -> Pin {
        let absent = Pin { path, tests: Vec::new(), digest: String::new() };
        self.renewed(absent.clone()).unwrap_or(absent)
    }

    /// What is no longer as it was when the verifier was red.
    pub fn loosened(&self, red: &Red) -> Vec<String> {
        let changed =
            red.pins.iter().filter(|&pin| self.renewed(pin.clone()).as_ref() != Some(pin));
        let changed = changed
            .chain(red.support.iter().filter(|&pin| self.as_it_is(pin.path.clone()) != *pin));
        let recipe = red.recipe.is_some() && red.recipe != self.recipe();
        changed
            .map(|pin| pin.path.clone())
            .chain(recipe.then(|| "the recipe that the verifier runs".into()))
            .collect()
    }

    /// The pin for the file as it is now, if it is there.
    pub fn renewed(&self, pin: Pin) -> Option<Pin> {
        let bytes = std::fs::read(self.gate.tree.project.join(&pin.path)).ok()?;
        Some(Pin { digest: self.digest(&pin, &String::from_utf8_lossy(&bytes)), ..pin })
    }

    /// Of what `pin` covers in one version of its file. Comments, layout and other tests do not
    /// count.
    pub fn digest(&self, pin: &Pin, source: &str) -> String {
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if !test_code::is_code(&pin.path) {
            return text::digest(source);
        }
        // Around tests that live inside a source file is the code that the task is to change.
        let mut counts =
            vec![pin.tests.is_empty() || self.is_test(&pin.path); source.lines().count()];
        let mut tests =
            if pin.tests.is_empty() { Vec::new() } else { done::tests_in(&pin.path, &source) };
        let is_pinned =
            |name: &String| pin.tests.contains(name) || pin.tests.contains(&text::redact(name));
        tests.sort_by_key(|(name, _)| is_pinned(name));
        for (name, lines) in tests {
            counts
                .iter_mut()
                .take(*lines.end())
                .skip(lines.start() - 1)
                .for_each(|counts| *counts = is_pinned(&name));
        }
        let is_comment =
            |line: &str| ["//", "# "].iter().any(|start| line.trim_start().starts_with(start));
        let lines =
            source.lines().zip(counts).filter(|(line, counts)| *counts && !is_comment(line));
        let is_shell = pin.path.ends_with("sh");
        text::digest(
            lines
                .map(|(line, _)| if is_shell { line.trim().into() } else { unformatted(line) })
                .collect::<String>(),
        )
    }

    /// The names of the tests in one file that `run` showed red; none if the file counts as a
    /// whole.
    fn red_tests(&self, path: &str, source: &str, run: &RecordedRun) -> Option<Vec<String>> {
        let (failures, errors) = (&run.result.failures, &run.result.build_errors);
        let is_this =
            |file: &str| Path::new(file).ends_with(path) || Path::new(path).ends_with(file);
        let is_unbuilt = errors.iter().any(|error| error.file.as_deref().is_some_and(is_this));
        let ids =
            || failures.iter().flat_map(|failure| [&*failure.id, without_parameters(&failure.id)]);
        let is_shown =
            || failures.is_empty() && self.is_test(path) && run.last_lines.contains(path);
        let is_named = ids().any(|id| id.contains(path)) || is_shown();
        let holds = |id: &str| {
            id.rsplit([':', '.', '#', '>']).next().is_some_and(|name| source.contains(name.trim()))
        };
        if !is_unbuilt && !is_named && !ids().any(holds) {
            return None;
        }
        let all: Vec<_> = done::tests_in(path, source).into_iter().map(|(name, _)| name).collect();
        let fails = |name: &&String| ids().any(|id| same_test(id, name));
        let is_picked = |name: &&String| is_unbuilt && self.task.verify.contains(*name);
        // A title that is computed at run time matches no name in the source.
        let has_no_name = |id: &str| {
            let forms = [id, without_parameters(id)];
            !all.iter().any(|name| forms.iter().any(|form| same_test(form, name)))
        };
        let mut failed_here = failures.iter().filter(|failure| failure.id.contains(path));
        if !all.is_empty() && failed_here.any(|failure| has_no_name(&failure.id)) {
            return Some(all);
        }
        let red: Vec<_> =
            all.iter().filter(|name| fails(name) || is_picked(name)).cloned().collect();
        match (red.is_empty(), all.is_empty()) {
            (false, _) => Some(red),
            (true, false) => (is_unbuilt || is_named).then_some(all),
            (true, true) => (self.is_test(path) && test_code::is_code(path)).then_some(all),
        }
    }

    fn is_recipe(&self, command: &Command) -> bool {
        let runner = self.script.wrappers(command).next();
        command.from_file
            && runner.is_some_and(|runner| text::listed(RECIPE_RUNNERS, runner.program()))
    }

    pub fn is_test(&self, path: &str) -> bool {
        self.gate.project.config().is_ok_and(|config| config.is_test(path))
    }

    fn in_project(&self, word: &str, cwd: &Path) -> Option<String> {
        let path = shell::join(cwd, word);
        let inside = path.strip_prefix(&self.gate.tree.project).ok()?.to_str()?;
        let is_installed = effects::generated::is_installed(inside);
        (shell::is_known(word) && !word.starts_with('-') && !is_installed && !path.is_dir())
            .then(|| inside.into())
    }
}

/// A test's id without the parameters or the class that follow its name.
fn without_parameters(id: &str) -> &str {
    id.split(['[', '(']).next().unwrap_or_default()
}

/// Those of `paths` that the code in the file `user` imports, or names as data.
fn used_by<'a>(
    user: &'a str,
    source: &'a str,
    paths: &'a [String],
) -> impl Iterator<Item = &'a String> {
    let words = |code: &'a str| code.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    let imports = source.lines().filter(|line| words(line).any(|word| text::listed(IMPORTS, word)));
    let (imported, all): (BTreeSet<_>, BTreeSet<_>) =
        (imports.flat_map(words).collect(), words(source).collect());
    paths.iter().filter(move |path| {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (folder, stem) = (
            folders.rsplit('/').next().unwrap_or_default(),
            name.split('.').next().unwrap_or(name),
        );
        let module = if ["mod", "index", "__init__"].contains(&stem) { folder } else { stem };
        // Cases in different folders often have files of one name.
        let is_near = Path::new(user).parent() == Some(Path::new(folders)) || all.contains(folder);
        test_code::is_code(path) && !module.is_empty() && imported.contains(module)
            || is_near && source.contains(name)
    })
}

pub fn script_of(command: &Command) -> Option<&String> {
    let kind = command.interpreter().map(|interpreter| interpreter.kind);
    if !matches!(kind, Some(InterpreterKind::Shell | InterpreterKind::Script)) {
        return command.words.first().filter(|program| program.contains('/'));
    }
    let mut arguments = command.args().iter().take_while(|word| !text::listed(NO_SCRIPT, word));
    arguments.find(|word| !word.starts_with('-') && word.contains(['.', '/']))
}

/// A line without what formatters change: white space, commas and semicolons outside strings, and
/// the kind of quote.
fn unformatted(line: &str) -> String {
    let mut open = None;
    let essential = |c: char| match open {
        None if c == '"' || c == '\'' => open.replace(c).or(Some('"')),
        Some(quote) if c == quote => open.take().and(Some('"')),
        None if c.is_whitespace() || c == ',' || c == ';' => None,
        _ => Some(c),
    };
    line.chars().filter_map(essential).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_uses_what_it_imports_and_the_data_that_it_names() {
        let paths = [
            "helper.js",
            "common/index.js",
            "want.txt",
            "one/out.json",
            "two/out.json",
            "total.js",
            "b.txt",
        ];
        let paths = paths.map(|path| format!("test/{path}"));
        let source = "require('./helper')\nimport c from './common'\neq(total(), \
            read('want.txt'), read('one', 'out.json'))";
        assert!(used_by("test/a.test.js", source, &paths).eq(&paths[..4]));
    }

    #[test]
    fn a_formatter_loosens_no_pin_but_a_changed_string_does() {
        assert_eq!(unformatted("eq(f(1,2),'a, b')"), unformatted("  eq(f(1, 2), \"a, b\",);"));
        assert_ne!(unformatted("eq(f(), 'a b')"), unformatted("eq(f(), 'ab')"));
    }
}
