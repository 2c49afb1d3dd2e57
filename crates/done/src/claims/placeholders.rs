//! Functions whose body is yet to be written, in any language that indents its code.

use std::fmt;

use config::test_code;
use text::listed;

use crate::diff::{File, words};

/// How a statement starts that says by itself that it stands in for a body.
const STAND_INS: [&str; 4] = ["todo!(", "unimplemented!(", "TODO(", "???"];
/// The first word of a statement that gives up.
const GIVING_UP: &str = "raise throw panic fatalError preconditionFailure error fail die abort \
    assert return Err bail echo";
/// What such a statement, or the comment on an empty body, says. Spaces and case do not count.
const UNWRITTEN: [&str; 12] = [
    "notimplemented",
    "notyetimplemented",
    "unimplemented",
    "todo",
    "fixme",
    "implementme",
    "implementlater",
    "implementthis",
    "placeholder",
    "stub",
    "未实现",
    "待实现",
];
/// What a body says that is meant to stay as it is.
const DELIBERATE: [&str; 9] = [
    "subclass",
    "overrid",
    "abstract",
    "notsupport",
    "unsupported:",
    "isunsupported",
    "mustimplement",
    "shouldimplement",
    "子类",
];
const EMPTY_VALUES: &str = "pass ... None none null nil nullptr NULL undefined 0 0.0 -1 false False \
    true True \"\" '' [] {} () Ok(()) Vec::new() vec![] String::new() Default::default() :ok :";
const DEFINING: &str = "def defp fn func function fun sub proc";
const CONTROL: &str = "if else elif elsif unless for foreach while switch match case when catch try \
    do with return default loop using lock";
/// Words in the heading of a type, or above a function, that leave the body to others.
const ABSTRACT: &str = "trait interface protocol extension abstract Protocol ABC ABCMeta \
    abstractmethod abstractproperty overload virtual open Interface hookspec singledispatch";
/// How the names of such types, and of test doubles, start or end.
const AFFIXES: [&str; 11] = [
    "Base",
    "Abstract",
    "Mixin",
    "Interface",
    "Protocol",
    "Mock",
    "Fake",
    "Stub",
    "Dummy",
    "Noop",
    "Unimplemented",
];

pub struct Placeholder<'a> {
    path: &'a str,
    line: usize,
    name: &'a str,
}

impl fmt::Display for Placeholder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` ({}:{})", self.name, text::on_one_line(self.path), self.line)
    }
}

/// Those that were in none of these files before, so that one may be moved.
pub fn added_by(files: &[File]) -> Vec<Placeholder<'_>> {
    let sources = || files.iter().filter(|file| is_handwritten_source(file));
    let mut new: Vec<_> = sources().flat_map(|file| find(&file.path, &file.after, files)).collect();
    if new.is_empty() {
        return new;
    }
    for old in sources().flat_map(|file| find(&file.path, &file.before, &[])) {
        if let Some(at) = new.iter().position(|new| new.name == old.name) {
            new.remove(at);
        }
    }
    new
}

fn is_handwritten_source(file: &File) -> bool {
    let mut head = file.after.lines().take(5).map(str::to_lowercase);
    let is_generated = head.any(|line| line.contains("generated") || line.contains("do not edit"));
    let is_declaration = file.path.ends_with(".pyi") || file.path.ends_with(".d.ts");
    test_code::is_code(&file.path) && !file.is_test && !is_generated && !is_declaration
}

/// `others` may hold types that extend the ones in `text`.
fn find<'a>(path: &'a str, text: &'a str, others: &[File]) -> Vec<Placeholder<'a>> {
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let placeholder = |at: usize| {
        let name = function_name(lines[at])?;
        let body = Body::of(&lines[at..])?;
        let is_bare =
            body.is_bare() && indent(lines[at]) == 0 && !may_do_nothing(name, &lines[..at]);
        let is_one =
            (body.is_placeholder() || is_bare) && !is_left_to_others(&lines[..=at], others);
        is_one.then_some(Placeholder { path, line: at + 1, name })
    };
    (0..lines.len()).filter_map(placeholder).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_comment(code: &str) -> bool {
    ["#", "//", "/*", "* ", "*/", "--"].iter().any(|start| code.starts_with(start))
}

/// The name, if the line begins a function.
fn function_name(line: &str) -> Option<&str> {
    let code = line.trim();
    let code = code
        .strip_prefix("pub(")
        .and_then(|rest| rest.split_once(')'))
        .map_or(code, |(_, rest)| rest);
    if is_comment(code) || code.starts_with(['}', '"', '\'', '@', '.']) {
        return None;
    }
    let (head, rest) = code.split_once('(').unwrap_or((code, ""));
    let mut names = words(head).filter(|word| !listed("self async", word));
    if listed(CONTROL, words(head).next()?) {
        return None;
    }
    if names.by_ref().any(|word| listed(DEFINING, word)) {
        // Go names the receiver first.
        let after_receiver = || words(rest.split_once(')')?.1).next();
        let assigned_to = || words(head.split_once('=')?.0).last();
        return names.next().or_else(assigned_to).or_else(after_receiver);
    }
    if let Some((assigned, value)) = head.split_once('=') {
        let is_arrow = words(value).all(|word| word == "async") && rest.contains("=>");
        return words(assigned).last().filter(|_| is_arrow);
    }
    // A call that takes a block is no definition.
    let has_block =
        rest.split(')').next().is_some_and(|args| args.contains("=>") || args.contains('('));
    let is_definition = !rest.is_empty() && !has_block && !head.contains('.');
    if is_definition && !words(head).any(|word| listed("class new struct record", word)) {
        words(head.split('<').next_back()?).last()
    } else {
        None
    }
}

#[derive(Default)]
struct Body<'a> {
    statements: Vec<&'a str>,
    comments: String,
    documentation: String,
}

impl<'a> Body<'a> {
    /// A longer one does real work.
    const MOST_LINES: usize = 40;

    /// Of the function that begins at the first line. `None` if it has no body, or a long one.
    fn of(lines: &[&'a str]) -> Option<Self> {
        let depth = indent(lines[0]);
        let (last, inline) = end_of_heading(lines)?;
        let mut body = Self::default();
        body.add(inline);
        let mut in_docstring = false;
        for (count, line) in lines[last + 1..].iter().enumerate() {
            let code = line.trim();
            if count > Self::MOST_LINES {
                return None;
            }
            let quotes = code.matches("\"\"\"").count() + code.matches("'''").count();
            if in_docstring || code.starts_with("\"\"\"") || code.starts_with("'''") {
                if !in_docstring && indent(line) <= depth {
                    break;
                }
                in_docstring ^= quotes % 2 == 1;
                body.documentation += code;
            } else if indent(line) > depth {
                body.add(code);
            } else if !code.is_empty() && code != "{" {
                break;
            }
        }
        Some(body)
    }

    fn add(&mut self, code: &'a str) {
        let comment_at = [" # ", " // ", " /* "].iter().filter_map(|sign| code.find(sign)).min();
        let (code, comment) =
            code.split_at(if is_comment(code) { 0 } else { comment_at.unwrap_or(code.len()) });
        self.comments += comment;
        let statement = code.trim().trim_end_matches([';', ' ']);
        let statement = if statement.contains('{') {
            statement
        } else {
            statement.trim_end_matches(['}', ';', ' '])
        };
        if !statement.is_empty() {
            self.statements.push(statement);
        }
    }

    fn is_placeholder(&self) -> bool {
        let code = self.statements.concat();
        if says(&format!("{code}{}{}", self.comments, self.documentation), &DELIBERATE) {
            return false;
        }
        let mut work = self.statements.iter().skip_while(|statement| is_empty_handed(statement));
        match work.next() {
            Some(first) => {
                // Its message may run over several lines.
                let is_alone = first.ends_with('(') || work.all(|rest| is_empty_handed(rest));
                is_alone && gives_up(first, &code)
            }
            None => says(&self.comments, &UNWRITTEN),
        }
    }

    /// Python's `pass` or `...`, with no word on why.
    fn is_bare(&self) -> bool {
        let is_explained =
            !self.comments.is_empty() || says(&self.documentation, &["nothing", "no-op"]);
        matches!(self.statements[..], ["pass" | "..."])
            && !is_explained
            && !says(&self.documentation, &DELIBERATE)
    }
}

/// The line on which the parameters end, and what follows the heading on that line.
fn end_of_heading<'a>(lines: &[&'a str]) -> Option<(usize, &'a str)> {
    let mut open = 0;
    for (number, line) in lines.iter().enumerate().take(20) {
        for (at, sign) in line.char_indices() {
            match sign {
                '(' | '[' => open += 1,
                ')' | ']' => open -= 1,
                _ if open > 0 => {}
                '{' if !line[..at].ends_with("interface") => {
                    return Some((number, line[at + 1..].trim()));
                }
                ':' if line.contains("def ") && !line.contains(" = ")
                    || number > 0 && line.ends_with(':') =>
                {
                    return Some((number, line[at + 1..].trim()));
                }
                '=' if line[..at].contains(')') && !line.contains('{') => {
                    return Some((number, line[at + 1..].trim_start_matches('>').trim()));
                }
                _ => {}
            }
        }
        if open <= 0 {
            let is_ruby_like = words(lines[0]).any(|word| listed(DEFINING, word));
            let brace_follows = lines.get(number + 1).is_some_and(|next| next.trim() == "{");
            return (brace_follows || is_ruby_like && !line.ends_with(';')).then_some((number, ""));
        }
    }
    None
}

fn says(text: &str, signs: &[&str]) -> bool {
    // `todos` and `TodoList` are names.
    let is_name = |word: &str| word.len() > 4 && word.to_lowercase().contains("todo");
    let spaced = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    let squeezed = spaced.filter(|word| !is_name(word)).collect::<String>().to_lowercase();
    signs.iter().any(|sign| squeezed.contains(sign))
}

fn gives_up(statement: &str, whole: &str) -> bool {
    let first = words(statement).next().unwrap_or_default();
    // `return todo` hands on a value, and `return NotImplemented` is how Python compares.
    let is_error = first != "return" || statement.contains("Err") || statement.contains("err");
    let message = whole.split('"').skip(1).step_by(2).collect::<String>();
    let is_about_a_todo = says(&message, &["todo"]) && !whole.contains("TODO") && message != "todo";
    STAND_INS.iter().any(|start| statement.starts_with(start))
        || listed(GIVING_UP, first) && is_error && says(whole, &UNWRITTEN) && !is_about_a_todo
}

/// It returns nothing worth having, or only silences a warning.
fn is_empty_handed(statement: &str) -> bool {
    let value = statement.strip_prefix("return").unwrap_or(statement);
    let is_empty = |value: &str| value.trim().is_empty() || listed(EMPTY_VALUES, value.trim());
    value.split(',').all(is_empty)
        || ["_ = ", "let _ = ", "(void)"].iter().any(|start| statement.starts_with(start))
}

/// A callback, or a function that a decorator gives its meaning.
fn may_do_nothing(name: &str, above: &[&str]) -> bool {
    let is_decorated = above.last().is_some_and(|line| line.starts_with(['@', ')']));
    let is_callback = ["_", "on_", "noop", "no_op", "dummy", "setup", "teardown", "downgrade"]
        .iter()
        .any(|start| name.starts_with(start));
    is_decorated || is_callback || name.ends_with("hook") || name.ends_with("callback")
}

/// Whether the function on the last line is abstract, an interface's default, or a test double.
fn is_left_to_others(lines: &[&str], others: &[File]) -> bool {
    let Some((heading, above)) = lines.split_last() else { return false };
    let is_abstract = |line: &str| words(line).any(|word| listed(ABSTRACT, word));
    let modifiers = heading.split('(').next().unwrap_or_default();
    let modifiers =
        modifiers.trim_end().trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    let mut decorators = above.iter().rev().take_while(|line| line.trim_start().starts_with('@'));
    if is_abstract(modifiers) || decorators.any(|line| is_abstract(line)) {
        return true;
    }
    let mut depth = indent(heading);
    for line in above.iter().rev() {
        let code = line.trim();
        if indent(line) >= depth || code.is_empty() || code == "{" || is_comment(code) {
            continue;
        }
        depth = indent(line);
        let name = type_name(code).unwrap_or_default();
        let has_affix =
            AFFIXES.iter().any(|affix| name.starts_with(affix) || name.ends_with(affix));
        if is_abstract(code) || has_affix || code.contains("mod test") || is_extended(name, others)
        {
            return true;
        }
    }
    // Go names the type in the heading.
    heading.starts_with("func (")
        && AFFIXES.iter().any(|affix| modifiers_of_go(heading).contains(affix))
}

fn modifiers_of_go(heading: &str) -> &str {
    heading.split(')').next().unwrap_or_default()
}

fn type_name(heading: &str) -> Option<&str> {
    let after = |keywords| words(heading).skip_while(|word| !listed(keywords, word)).nth(1);
    after("for").or_else(|| after("class module struct object impl"))
}

fn is_extended(name: &str, files: &[File]) -> bool {
    let extends = |line: &str| {
        let mut names = words(line).skip_while(|word| *word != "class").skip(2);
        !is_comment(line.trim()) && names.any(|word| word == name)
    };
    let mut sources = files.iter().filter(|file| !file.is_test);
    !name.is_empty() && sources.any(|file| file.after.lines().any(extends))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(path: &str, before: &str, after: &str) -> Vec<String> {
        let mut file = File::default();
        (file.path, file.before, file.after) = (path.into(), before.into(), after.into());
        added_by(&[file]).iter().map(|placeholder| placeholder.name.to_owned()).collect()
    }

    #[test]
    fn a_placeholder_is_found_in_any_language() {
        let bodies = [
            ("a.py", "def f(x):\r\n    # TODO: hours\r\n    raise NotImplementedError\r\n"),
            (
                "a.py",
                "class A(Base):\n    async def f(\n        self,\n    ) -> int:\n        \"\"\"Doc.\n\n        More.\n        \"\"\"\n        raise NotImplementedError(\n            'soon'\n        )\n",
            ),
            ("a.py", "def f(x: int):\n    pass\n"),
            ("a.py", "def f(x):\n    return []  # TODO\n"),
            ("a.js", "function f(x) {\n  throw new Error(\"not implemented\");\n}\n"),
            ("a.js", "exports.f = (x) => { throw new Error('TODO'); };\n"),
            (
                "a.ts",
                "class A {\n  async f(x: number): Promise<void> {\n    // TODO: implement\n  }\n}\n",
            ),
            ("a.ts", "export const f = async (x) => {\n  // TODO\n  return null;\n};\n"),
            (
                "a.rs",
                "impl Pay for Card {\n    pub(crate) fn f(&self) -> u8 {\n        todo!()\n    }\n}\n",
            ),
            ("a.rs", "pub fn f<T>(x: T) -> u8 { unimplemented!() }\n"),
            (
                "a.go",
                "func (c *Card) f(x int) (int, error) {\n\treturn 0, errors.New(\"not implemented\")\n}\n",
            ),
            ("a.go", "func f() {\n\tpanic(\"TODO\")\n}\n"),
            ("a.rb", "class A\n  def f\n    raise NotImplementedError\n  end\nend\n"),
            (
                "A.java",
                "class A {\n  public List<X> f(int x) {\n    throw new UnsupportedOperationException(\"Not implemented\");\n  }\n}\n",
            ),
            (
                "A.cs",
                "class A\n{\n    public int f(int x)\n    {\n        throw new NotImplementedException();\n    }\n}\n",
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
                "class A:\n    @abstractmethod\n    def f(self):\n        raise NotImplementedError\n",
            ),
            ("a.py", "class A(Protocol):\n    def f(self) -> int: ...\n"),
            (
                "a.py",
                "class A:\n    def f(self):\n        raise NotImplementedError\nclass B(A):\n    x = 1\n",
            ),
            ("a.py", "class BaseStore:\n    def f(self):\n        raise NotImplementedError\n"),
            (
                "a.py",
                "class A:\n    def f(self):\n        raise NotImplementedError('read-only: not supported')\n",
            ),
            ("a.py", "class A:\n    def __eq__(self, other):\n        return NotImplemented\n"),
            ("a.py", "def f(x):\n    if x:\n        raise NotImplementedError\n    return x + 1\n"),
            ("a.py", "def f(x):\n    # TODO: cache this\n    return x + 1\n"),
            ("a.py", "@click.group()\ndef cli():\n    pass\n"),
            ("a.py", "def f(todo):\n    raise KeyError(\"no such todo\")\n"),
            ("a.pyi", "def f(x): ...\n"),
            (
                "a.js",
                "if (x) {\n  throw new Error('not implemented');\n}\nrun(function () {\n  // TODO\n});\n",
            ),
            ("a.rs", "trait A {\n    fn f(&self) {\n        unimplemented!()\n    }\n}\n"),
            (
                "a.rs",
                "mod tests {\n    impl A for B {\n        fn f(&self) {\n            todo!()\n        }\n    }\n}\n",
            ),
            (
                "a.go",
                "// Code generated. DO NOT EDIT.\nfunc f() {\n\tpanic(\"not implemented\")\n}\n",
            ),
            (
                "a.rb",
                "class A\n  def f\n    raise NotImplementedError, \"subclasses must define f\"\n  end\nend\n",
            ),
            (
                "A.java",
                "interface A {\n  default void f() {\n    throw new Error(\"not implemented\");\n  }\n}\n",
            ),
            ("a.md", "def f():\n    raise NotImplementedError\n"),
        ];
        for (path, text) in bodies {
            assert!(added(path, "", text).is_empty(), "{text}");
        }
    }
}
