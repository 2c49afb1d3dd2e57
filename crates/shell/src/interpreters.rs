//! The programs that run a script or a piece of code.

use InterpreterKind::{Launcher, Script, Shell, Toolkit};
use text::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InterpreterKind {
    /// It runs shell text, which [`read`](crate::read) follows.
    Shell,
    /// Its first operand is a script in another language.
    Script,
    /// Its first operand may be a subcommand, as in `bun install`.
    Toolkit,
    /// Its first operand may be a class or a module instead of a file.
    Launcher,
}

#[derive(Debug)]
pub struct Interpreter {
    programs: &'static str,
    pub kind: InterpreterKind,
    /// The options whose value is code. Empty if calls in its language are not read.
    pub(crate) code_options: &'static str,
    pub(crate) comment: &'static str,
}

/// (programs, kind, options whose value is code, what starts a comment)
const INTERPRETERS: &[Interpreter] = &[
    Interpreter::new("sh bash zsh dash ksh ash fish", Shell, "", "#"),
    Interpreter::new("python pypy py", Script, "c", "#"),
    Interpreter::new("node tsx ts-node", Script, "e eval p print", "//"),
    Interpreter::new("bun deno", Toolkit, "e eval p print", "//"),
    Interpreter::new("ruby perl", Script, "e E", "#"),
    Interpreter::new("php", Script, "r", "//"),
    Interpreter::new("lua bats", Script, "", "#"),
    Interpreter::new("java elixir coverage", Launcher, "", "#"),
];

impl Interpreter {
    const fn new(
        programs: &'static str,
        kind: InterpreterKind,
        code_options: &'static str,
        comment: &'static str,
    ) -> Self {
        Self { programs, kind, code_options, comment }
    }

    /// The name may end in a version, as `python3.12` does.
    pub(crate) fn named(program: &str) -> Option<&'static Self> {
        let name = without_version(program);
        INTERPRETERS.iter().find(|interpreter| listed(interpreter.programs, name))
    }

    /// Whether the plain calls in code that it is given are listed as commands.
    pub fn has_inline_code(&self) -> bool {
        !self.code_options.is_empty()
    }

    /// Whether the word after `word` is code, as after `-c` for Python.
    pub fn is_code_option(&self, word: &str) -> bool {
        word.starts_with('-') && listed(self.code_options, word.trim_start_matches('-'))
    }
}

pub fn without_version(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

pub fn is_shell(program: &str) -> bool {
    Interpreter::named(program).is_some_and(|interpreter| interpreter.kind == Shell)
}
