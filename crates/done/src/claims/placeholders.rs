//! Functions whose body is yet to be written.

use std::fmt;

use config::test_code;
use text::listed;

use super::functions::{Body, Function, functions};
use crate::diff::{File, words};

/// How a statement starts that is made to stand in for a body.
const STAND_INS: [&str; 4] = ["todo!(", "unimplemented!(", "TODO(", "???"];
/// The first word of a statement that gives up.
const GIVING_UP: &str = "raise throw panic fatalError preconditionFailure error fail die abort \
    assert return Err bail";
/// The names of the errors for it.
const ERRORS: [&str; 2] = ["NotImplemented", "Unimplemented"];
/// What such a statement says, or the comment in an empty body. Case does not count.
#[rustfmt::skip]
const UNWRITTEN: [&str; 11] = [
    "not implemented", "not yet", "unimplemented", "implement me", "implement later",
    "implement this", "placeholder", "stub ", "fixme", "未实现", "待实现",
];
/// What a body says that is meant to stay as it is.
#[rustfmt::skip]
const DELIBERATE: [&str; 9] = [
    "subclass", "overrid", "abstract", "not support", "n't support", "is unsupported",
    "must implement", "should implement", "子类",
];
/// An error with a message of this many words is there for a reason.
const EXPLANATION: usize = 6;
const EMPTY_VALUES: &str = "pass ... None null nil nullptr NULL undefined 0 0.0 -1 false False \
    true True \"\" '' [] {} () Ok(()) Vec::new() vec![] String::new() Default::default() :ok";
/// Words before a function or in the heading of its type that leave the body to others.
const ABSTRACT: &str = "trait interface protocol abstract Protocol ABC ABCMeta abstractmethod \
    abstractproperty overload virtual open Interface hookspec singledispatch";
/// How the names of such types, and of test doubles, start or end.
const AFFIXES: &str =
    "Base Abstract Mixin Interface Protocol Mock Fake Stub Dummy Noop Unimplemented";

pub struct Placeholder {
    path: String,
    line: usize,
    name: String,
    /// The type that it is a method of, if any.
    owner: Option<String>,
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` ({}:{})", self.name, text::on_one_line(&self.path), self.line)
    }
}

/// Those that were in none of the `changed` files before, so that one may be moved. The rest of the
/// code is asked for only if it may show a method to be abstract.
pub fn added_by<'a>(changed: &'a [File], rest: impl Fn() -> Vec<&'a File>) -> Vec<Placeholder> {
    let sources = || changed.iter().filter(|file| is_handwritten_source(file));
    let mut added: Vec<_> = sources().flat_map(|file| find(&file.path, &file.after)).collect();
    for old in sources().flat_map(|file| find(&file.path, &file.before)) {
        if let Some(at) = added.iter().position(|new| new.name == old.name) {
            added.remove(at);
        }
    }
    added.retain(|placeholder| {
        let is_base =
            |owner: &String| changed.iter().chain(rest()).any(|file| extends(file, owner));
        !placeholder.owner.as_ref().is_some_and(is_base)
    });
    added
}

fn is_handwritten_source(file: &File) -> bool {
    let mut head = file.after.lines().take(5).map(str::to_lowercase);
    let is_generated = head.any(|line| line.contains("generated") || line.contains("do not edit"));
    let is_declaration = file.path.ends_with(".pyi") || file.path.ends_with(".d.ts");
    test_code::is_code(&file.path) && !file.is_test && !is_generated && !is_declaration
}

fn find(path: &str, text: &str) -> Vec<Placeholder> {
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let unwritten = functions(&lines).filter(|function| {
        let is_empty = says_it_is_unwritten(&function.body) || is_bare(function);
        is_empty && !is_deliberate(&function.body) && !is_left_to_others(function)
    });
    let placeholder = |function: Function| Placeholder {
        path: path.into(),
        line: function.above.len() + 1,
        name: function.name.into(),
        owner: function.scopes().into_iter().find_map(type_name).map(Into::into),
    };
    unwritten.map(placeholder).collect()
}

fn says_it_is_unwritten(body: &Body) -> bool {
    let mut work = body.statements.iter().skip_while(|statement| is_empty_handed(statement));
    let Some(first) = work.next() else {
        return is_a_reminder(&body.comments);
    };
    // Its message may run over several lines.
    let is_alone = first.ends_with('(') || work.all(|rest| is_empty_handed(rest));
    is_alone && gives_up(first, &body.statements.concat())
}

fn gives_up(statement: &str, whole: &str) -> bool {
    let quote = whole.chars().find(|c| "\"'`".contains(*c)).unwrap_or('"');
    let message = whole.split(quote).skip(1).step_by(2).collect::<Vec<_>>().join(" ");
    let is_stand_in = STAND_INS.iter().any(|start| statement.starts_with(start));
    let first = words(statement).next().unwrap_or_default();
    // `return NotImplemented` is how Python compares.
    let returns_a_value = first == "return" && !statement.to_lowercase().contains("err");
    if !is_stand_in && (!listed(GIVING_UP, first) || returns_a_value) {
        return false;
    }
    let is_made_for_it = is_stand_in || ERRORS.iter().any(|error| whole.contains(error));
    let is_explained = words(&message).count() >= EXPLANATION && first.to_lowercase() != "todo";
    is_a_reminder(&message) || is_made_for_it && !is_explained
}

fn is_a_reminder(text: &str) -> bool {
    // In lower case and among other words, a todo is a thing that programs keep.
    let is_todo = words(text).any(|word| word == "TODO") || words(text).next() == Some("todo");
    is_todo || says(&format!("{text} "), &UNWRITTEN)
}

fn says(text: &str, signs: &[&str]) -> bool {
    let lowered = text.to_lowercase();
    signs.iter().any(|sign| lowered.contains(sign))
}

fn is_deliberate(body: &Body) -> bool {
    says(
        &[&body.statements.concat(), &body.comments, &body.docstring].map(String::as_str).concat(),
        &DELIBERATE,
    )
}

/// It returns nothing worth having, or only silences a warning.
fn is_empty_handed(statement: &str) -> bool {
    let values = statement.strip_prefix("return").unwrap_or(statement).split(',');
    values.map(str::trim).all(|value| value.is_empty() || listed(EMPTY_VALUES, value))
        || ["_ = ", "let _ = ", "(void)"].iter().any(|start| statement.starts_with(start))
}

/// Python's `pass` or `...` with no word on why, in a function that is no callback.
fn is_bare(function: &Function) -> bool {
    let Function { name, body, .. } = function;
    let starts =
        ["_", "on_", "noop", "no_op", "dummy", "setup", "teardown", "upgrade", "downgrade"];
    let is_callback = starts.iter().any(|start| name.starts_with(start))
        || ["hook", "callback"].iter().any(|end| name.ends_with(end))
        || function.decorators().next().is_some();
    let is_explained = !body.comments.is_empty() || says(&body.docstring, &["nothing", "no-op"]);
    let is_empty = matches!(body.statements[..], ["pass" | "..."]);
    is_empty && function.is_at_top_level() && !is_callback && !is_explained
}

/// Whether it is abstract, an interface's default, or a test double.
fn is_left_to_others(function: &Function) -> bool {
    let is_abstract = |code: &str| words(code).any(|word| listed(ABSTRACT, word));
    let has_affix = |name: &str| {
        AFFIXES.split(' ').any(|affix| name.starts_with(affix) || name.ends_with(affix))
    };
    let is_open_ended = |scope: &str| {
        is_abstract(scope) || type_name(scope).is_some_and(has_affix) || scope.contains("mod test")
    };
    // In Go, these name the type.
    let modifiers = function.heading.split(function.name).next().unwrap_or_default();
    is_abstract(modifiers)
        || modifiers.starts_with("func (") && words(modifiers).any(has_affix)
        || function.decorators().any(is_abstract)
        || function.scopes().into_iter().any(is_open_ended)
}

fn type_name(heading: &str) -> Option<&str> {
    let after = |keywords| words(heading).skip_while(|word| !listed(keywords, word)).nth(1);
    after("for").or_else(|| after("class module struct object impl"))
}

fn extends(file: &File, base: &str) -> bool {
    let is_subclass = |line: &str| {
        let mut after_name = words(line).skip_while(|word| *word != "class").skip(2);
        let is_mixed_in = line.trim_start().starts_with("include ") && line.ends_with(base);
        is_mixed_in || after_name.any(|word| word == base)
    };
    !file.is_test && file.after.lines().filter(|line| line.contains(base)).any(is_subclass)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(path: &str, before: &str, after: &str) -> Vec<String> {
        let mut file = File::default();
        file.path = path.into();
        file.before = before.into();
        file.after = after.into();
        let files = [file];
        added_by(&files, Vec::new).into_iter().map(|placeholder| placeholder.name).collect()
    }

    #[test]
    fn a_placeholder_is_found_in_any_language() {
        let bodies = [
            ("a.py", "def f(x):\r\n    # TODO: hours\r\n    raise NotImplementedError\r\n"),
            (
                "a.py",
                "class A(Base):\n    async def f(\n        self,\n    \
                 ) -> int:\n        \"\"\"Doc.\n\n        More.\n        \
                 \"\"\"\n        raise NotImplementedError(\n            \
                 'soon'\n        )\n",
            ),
            ("a.py", "def f(x: int):\n    pass\n"),
            ("a.py", "def f(x):\n    return []  # TODO\n"),
            ("a.js", "function f(x) {\n  throw new Error(\"not implemented\");\n}\n"),
            ("a.js", "exports.f = (x) => { throw new Error('TODO'); };\n"),
            (
                "a.ts",
                "class A {\n  async f(x: number): Promise<void> {\n    \
                 // TODO: implement\n  }\n}\n",
            ),
            ("a.ts", "export const f = async (x) => {\n  // TODO\n  return null;\n};\n"),
            (
                "a.rs",
                "impl Pay for Card {\n    pub(crate) fn f(&self) -> \
                 u8 {\n        todo!()\n    }\n}\n",
            ),
            ("a.rs", "pub fn f<T>(x: T) -> u8 { unimplemented!() }\n"),
            (
                "a.go",
                "func (c *Card) f(x int) (int, error) {\n\treturn 0, \
                 errors.New(\"not implemented\")\n}\n",
            ),
            ("a.go", "func f() {\n\tpanic(\"TODO\")\n}\n"),
            ("a.rb", "class A\n  def f\n    raise NotImplementedError\n  end\nend\n"),
            (
                "A.java",
                "class A {\n  public List<X> f(int x) {\n    throw new \
                 UnsupportedOperationException(\"Not implemented\");\n  \
                 }\n}\n",
            ),
            (
                "A.cs",
                "class A\n{\n    public int f(int x)\n    {\n        \
                 throw new NotImplementedException();\n    }\n}\n",
            ),
            ("A.cs", "class A\n{\n    public int f() => throw new NotImplementedException();\n}\n"),
            ("a.kt", "fun f(x: Int): Int = TODO(\"later\")\n"),
            ("a.scala", "def f(x: Int): Int = ???\n"),
            ("a.swift", "func f() -> Int {\n    fatalError(\"not implemented\")\n}\n"),
            ("a.c", "int f(int x)\n{\n    /* TODO */\n    return 0;\n}\n"),
            ("a.php", "function f($x) {\n    throw new Exception('Not implemented');\n}\n"),
        ];
        for (path, text) in bodies {
            assert!(added(path, text, &format!("\n{text}")).is_empty(), "{text}");
        }
        let missed: Vec<_> =
            bodies.iter().filter(|(path, text)| added(path, "", text) != ["f"]).collect();
        assert!(missed.is_empty(), "{missed:?}");
    }

    #[test]
    fn a_body_that_is_meant_to_be_empty_is_none() {
        let bodies = [
            (
                "a.py",
                "class A:\n    @abstractmethod\n    def f(self):\n        \
                 raise NotImplementedError\n",
            ),
            ("a.py", "class A(Protocol):\n    def f(self) -> int: ...\n"),
            (
                "a.py",
                "class A:\n    def f(self):\n        raise NotImplementedError\n\
                 class B(A):\n    x = 1\n",
            ),
            ("a.py", "class BaseStore:\n    def f(self):\n        raise NotImplementedError\n"),
            (
                "a.py",
                "class A:\n    def f(self):\n        raise NotImplementedError('read-only: \
                 not supported')\n",
            ),
            ("a.py", "class A:\n    def __eq__(self, other):\n        return NotImplemented\n"),
            ("a.py", "def f(x):\n    if x:\n        raise NotImplementedError\n    return x + 1\n"),
            ("a.py", "def f(x):\n    # TODO: cache this\n    return x + 1\n"),
            ("a.py", "@click.group()\ndef cli():\n    pass\n"),
            ("a.py", "def f(todo):\n    raise KeyError(\"no such todo\")\n"),
            ("a.py", "def f():\n    # It has to do nothing.\n    return None\n"),
            (
                "a.py",
                "def f():\n    raise NotImplementedError('A pipe has no position \
                 to go to.')\n",
            ),
            ("a.pyi", "def f(x): ...\n"),
            (
                "a.js",
                "if (x) {\n  throw new Error('not implemented');\n}\n\
                 run(function () {\n  // TODO\n});\n",
            ),
            ("a.rs", "trait A {\n    fn f(&self) {\n        unimplemented!()\n    }\n}\n"),
            (
                "a.rs",
                "mod tests {\n    impl A for B {\n        fn f(&self) \
                 {\n            todo!()\n        }\n    }\n}\n",
            ),
            (
                "a.go",
                "// Code generated. DO NOT EDIT.\nfunc f() {\n\tpanic(\"not implemented\")\n}\n",
            ),
            (
                "a.rb",
                "class A\n  def f\n    raise NotImplementedError, \"subclasses \
                 must define f\"\n  end\nend\n",
            ),
            (
                "A.java",
                "interface A {\n  default void f() {\n    throw new \
                 Error(\"not implemented\");\n  }\n}\n",
            ),
            ("a.md", "def f():\n    raise NotImplementedError\n"),
        ];
        for (path, text) in bodies {
            assert!(added(path, "", text).is_empty(), "{text}");
        }
    }
}
