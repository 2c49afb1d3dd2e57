//! The tests of the languages that have no lexer here, found by how their lines start and are
//! indented: Ruby, Java, Kotlin, C#, PHP, Elixir, shell and the like.

use std::ops::RangeInclusive;

use text::listed;

use super::marks::Marks;

/// Calls that take a test's title.
const TITLED: &str = "it test specify scenario example should property @test xit xspecify \
    xscenario xexample fit TEST_CASE";
const GROUPS: &str = "class object module defmodule describe context feature xdescribe xcontext \
    fdescribe fcontext";
/// Attributes that make a test of the method below.
const TEST_ATTRIBUTES: &str = "Test test ParameterizedTest RepeatedTest TestFactory Fact Theory \
    TestMethod DataTestMethod TestCase TestCaseSource";
/// What switches a test off when it stands in its heading or above it, written without spaces.
#[rustfmt::skip]
const HEADING_MARKS: &[(&str, Marks)] = &[
    ("@DisabledOn", Marks::SOMETIMES), ("@DisabledIf", Marks::SOMETIMES),
    ("@DisabledFor", Marks::SOMETIMES), ("@Enabled", Marks::SOMETIMES),
    ("#[Requires", Marks::SOMETIMES), ("@requires", Marks::SOMETIMES),
    (",if:", Marks::SOMETIMES), (",unless:", Marks::SOMETIMES),
    ("@Disabled", Marks::ALWAYS), (".Disabled", Marks::ALWAYS), ("@Ignore", Marks::ALWAYS),
    ("enabled=false", Marks::ALWAYS), ("Skip=", Marks::ALWAYS), ("[Ignore", Marks::ALWAYS),
    (",Ignore", Marks::ALWAYS), ("[Explicit", Marks::ALWAYS), (":skip", Marks::ALWAYS),
    ("skip:", Marks::ALWAYS), (":pending", Marks::ALWAYS), ("pending:", Marks::ALWAYS),
    (":focus", Marks::FOCUS), ("focus:", Marks::FOCUS),
];
/// Statements that end a test as skipped.
const SKIPPING: &str = "skip omit pend pending $this->markTestSkipped $this->markTestIncomplete \
    self::markTestSkipped Assert.Ignore Assert.Inconclusive Assert.Skip Assumptions.abort \
    GTEST_SKIP";
const ASSUMING: &str = "omit_if omit_unless assumeTrue assumeFalse Assumptions.assumeTrue \
    Assumptions.assumeFalse Assume.assumeTrue Assume.That Skip.If Skip.IfNot";

pub struct Test {
    pub name: String,
    pub scope: Vec<String>,
    /// Counted from 1, with its attributes.
    pub lines: RangeInclusive<usize>,
    pub marks: Marks,
    /// Its lines below the heading.
    pub body: String,
}

struct Group {
    name: String,
    last_line: usize,
    marks: Marks,
}

pub fn tests(text: &str) -> Vec<Test> {
    let lines = without_comments(text);
    let mut tests = Vec::new();
    let mut groups = Vec::<Group>::new();
    // The first of the attributes above the present line.
    let mut lead = None;
    let mut next = 0;
    while let Some(line) = lines.get(next).map(|line| line.trim()) {
        let at = next;
        next += 1;
        groups.retain(|group| group.last_line >= at);
        if line.starts_with("@moduletag") {
            groups.iter_mut().for_each(|group| group.marks += heading_marks(line));
            continue;
        }
        if line.is_empty() || is_attribute(line) {
            lead = lead.or((!line.is_empty()).then_some(at));
            next = if line.is_empty() { next } else { end_of_block(&lines, at) + 1 };
            continue;
        }
        let first = lead.take().unwrap_or(at);
        let heading = lines[first..=at].join("\n");
        let mut marks = groups.last().map(|group| group.marks).unwrap_or_default();
        marks += heading_marks(&heading);
        marks += marks_of_verb(verb(line));
        if let Some(name) = test_name(line, &heading) {
            let last = end_of_block(&lines, at);
            marks += body_marks(&lines[at + 1..=last]);
            let scope = groups.iter().map(|group| group.name.clone()).collect();
            let body = if last == at { line.into() } else { lines[at + 1..=last].join("\n") };
            tests.push(Test { name, scope, lines: first + 1..=last + 1, marks, body });
            next = last + 1;
        } else if let Some(name) = group_name(line) {
            groups.push(Group { name, last_line: end_of_block(&lines, at), marks });
        }
    }
    tests
}

/// Each line keeps its place. PHP's `@test` is kept, though it stands in a comment.
pub fn without_comments(text: &str) -> Vec<&str> {
    let mut inside = false;
    let mut lines = Vec::new();
    for line in text.lines() {
        let code = line.trim();
        inside |= code.starts_with("/*") || code.starts_with("=begin");
        let is_comment = code.starts_with("//") || code.starts_with('#') && !code.starts_with("#[");
        lines.push(match line.find("@test") {
            Some(at) if inside => &line[at..at + "@test".len()],
            _ if inside || is_comment => "",
            _ => line,
        });
        inside &= !code.contains("*/") && !code.starts_with("=end");
    }
    lines
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_attribute(line: &str) -> bool {
    let declares = line.ends_with(['{', '}', ';']) && !line.ends_with("({");
    ["@", "[", "#["].iter().any(|start| line.starts_with(start)) && !declares
}

/// The last line of what starts at `at`.
fn end_of_block(lines: &[&str], at: usize) -> usize {
    let depth = indentation(lines[at]);
    let mut last = at;
    if lines[at] == "@test" {
        return at;
    }
    for (number, line) in lines.iter().enumerate().skip(at + 1) {
        let code = line.trim();
        let is_level = indentation(line) == depth;
        let goes_on = code.starts_with(['{', ')']) || listed("rescue ensure else", verb(code));
        if code.is_empty() {
            continue;
        } else if indentation(line) > depth || is_level && goes_on {
            last = number;
        } else {
            let closes = is_level && (code.starts_with('}') || verb(code) == "end");
            return if closes && last > at { number } else { last };
        }
    }
    last
}

fn verb(line: &str) -> &str {
    let line = line.trim().trim_start_matches("RSpec.");
    line.split([' ', '(', ';']).next().unwrap_or_default()
}

fn title(line: &str) -> Option<String> {
    let rest = line.split_once(verb(line))?.1.trim_start_matches([' ', '(']);
    let quote = rest.chars().next().filter(|quote| "\"'".contains(*quote))?;
    rest.split(quote).nth(1).map(str::to_owned)
}

fn test_name(line: &str, heading: &str) -> Option<String> {
    if listed(TITLED, verb(line))
        && let Some(title) = title(line)
    {
        return Some(title);
    }
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let name = match line.split_once("fun `") {
        Some((_, quoted)) => quoted.split('`').next()?,
        None if verb(line) == "def" => {
            line[3..].trim_start().split(|c| !is_part(c) && c != '?' && c != '!').next()?
        }
        None => line.rsplit_once('(').map(|_| declared_name(line))??,
    };
    let mut attributes = heading.split(name).next()?.split(|c| !is_part(c));
    let is_marked =
        heading.contains(['@', '[']) && attributes.any(|word| listed(TEST_ATTRIBUTES, word));
    let is_declared = verb(line) == "def" || !line.contains('=') && !line.ends_with(';');
    (is_marked || name.starts_with("test") && is_declared).then(|| name.to_owned())
}

/// The first name before a bracket that is no attribute.
fn declared_name(line: &str) -> Option<&str> {
    let heads = line.split('(').filter_map(|head| head.split_whitespace().next_back());
    heads.into_iter().find(|head| !head.starts_with(['@', '[']))
}

fn group_name(line: &str) -> Option<String> {
    let mut words = line.trim_start_matches("RSpec.").split([' ', '(']);
    words.by_ref().take(4).find(|word| listed(GROUPS, word))?;
    title(line).or_else(|| words.next().map(str::to_owned))
}

fn marks_of_verb(verb: &str) -> Marks {
    match verb {
        "xit" | "xspecify" | "xscenario" | "xexample" | "xdescribe" | "xcontext" => Marks::ALWAYS,
        "fit" | "fdescribe" | "fcontext" => Marks::FOCUS,
        _ => Marks::default(),
    }
}

fn heading_marks(heading: &str) -> Marks {
    let code: String =
        heading.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace).collect();
    let mark = HEADING_MARKS.iter().find(|(sign, _)| code.contains(sign));
    mark.map(|(_, marks)| *marks).unwrap_or_default()
}

fn body_marks(body: &[&str]) -> Marks {
    let statements = body.iter().filter(|line| line.trim().len() > 1);
    let depth = statements.clone().next().map_or(0, |line| indentation(line));
    let mut marks = Marks::default();
    for line in statements {
        let code: String = line.split(['"', '\'']).step_by(2).collect();
        let depends =
            indentation(line) > depth || code.contains(" if ") || code.contains(" unless ");
        if listed(SKIPPING, verb(line)) && !code.contains(" = ") {
            marks += if depends { Marks::SOMETIMES } else { Marks::ALWAYS };
        } else if listed(ASSUMING, verb(line)) {
            marks += if code.contains("True(false") { Marks::ALWAYS } else { Marks::SOMETIMES };
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `!` follows a test that is always skipped, and `?` one that sometimes is.
    fn found(text: &str) -> String {
        let show = |test: Test| {
            let Test { name, lines, marks, .. } = test;
            format!("{name}{}{} {lines:?}", "!".repeat(marks.always), "?".repeat(marks.sometimes))
        };
        tests(text).into_iter().map(show).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn tests_and_their_marks_are_found_in_each_language() {
        let cases = [
            (
                "class T < Test\n  def test_a\n    omit 'if so'\n  end\n  def helper\n  end\n  \
                 def test_b\n    skip if jruby?\n  end\n  # def test_c\nend\n",
                "test_a! 2..=4, test_b? 7..=9",
            ),
            (
                "RSpec.describe A do\n  xcontext 'c' do\n    it 'a' do\n      x\n    end\n  end\n  \
                 it 'has skip: in it' do\n    skip = 1\n  end\nend\n",
                "a! 3..=5, has skip: in it 7..=9",
            ),
            (
                "class ATest {\n  @Disabled(\"x\")\n  @Test\n  void adds() {\n    f();\n  }\n  \
                 @Test void b() { g(); }\n  /*\n  @Test\n  void c() {}\n  */\n  void d() {}\n}\n",
                "adds! 2..=6, b 7..=7",
            ),
            (
                "@Ignore\nclass A {\n  @Test\n  fun `it adds`() {\n    f()\n  }\n}\n",
                "it adds! 3..=6",
            ),
            (
                "class A\n{\n  [Fact(Skip = \"x\")]\n  public void Adds()\n  {\n    F();\n  }\n}\n",
                "Adds! 3..=7",
            ),
            (
                "class A {\n  /** @test */\n  public function adds() {\n    f();\n  }\n  \
                 public function testB()\n  {\n    $this->markTestSkipped('x');\n  }\n}\n",
                "adds 2..=5, testB! 6..=9",
            ),
            (
                "defmodule A do\n  @tag :skip\n  test \"adds\" do\n    f()\n  end\nend\n",
                "adds! 2..=5",
            ),
            ("def test_empty?\n  x\nend\n", "test_empty? 1..=3"),
            ("@test \"adds\" {\n  skip\n}\ntest_b() {\n  f\n}\n", "adds! 1..=3, test_b 4..=6"),
        ];
        for (text, tests) in cases {
            assert_eq!(found(text), tests, "{text}");
        }
    }
}
