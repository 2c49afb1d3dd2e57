//! Telling tests from the code under test: by a file's name, and inside a file where a language
//! keeps them together.

const TEST_FOLDERS: [&str; 13] = [
    "test",
    "tests",
    "spec",
    "e2e",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "__fixtures__",
    "testdata",
    "test_data",
    "test-data",
    "androidtest",
    "integration_test",
];
const TEST_STEMS: [&str; 3] = ["test", "tests", "conftest"];
const TEST_ENDINGS: [&str; 6] = ["_test", "_tests", "-test", "_spec", "-spec", "_unittest"];
/// Languages that name a test class after its subject: `CartTest.java`.
const CAMEL_CASE: [&str; 8] = ["java", "kt", "scala", "groovy", "cs", "fs", "php", "swift"];
const OTHER_CODE: [&str; 32] = [
    "py", "pyi", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "rs", "go",
    "rb", "c", "h", "cc", "cpp", "hpp", "m", "ex", "exs", "erl", "hs", "lua", "dart", "zig", "d",
    "sh", "bash", "sql",
];

/// Whether the whole file is a test, or data that only tests use. `path` is relative to the
/// project.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let test_folder = |folder: &str| {
        TEST_FOLDERS.iter().any(|name| name.eq_ignore_ascii_case(folder))
            || folder.ends_with(".Tests")
    };
    let test_name = || {
        TEST_STEMS.contains(&stem)
            || stem.starts_with("test_")
            || TEST_ENDINGS.iter().any(|ending| stem.ends_with(ending))
            || stem.split('.').skip(1).any(|part| ["test", "spec", "cy", "test-d"].contains(&part))
            || CAMEL_CASE.contains(&extension)
                && ["Test", "Tests", "Spec", "IT"].iter().any(|end| stem.ends_with(end))
    };
    folders.split('/').any(test_folder)
        || ["snap", "bats"].contains(&extension)
        || is_code(path) && test_name()
}

/// Whether the file is in a programming language, by its extension.
pub fn is_code(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, end)| CAMEL_CASE.contains(&end) || OTHER_CODE.contains(&end))
}

/// A source file taken apart, without its white space, so that a formatter changes neither part.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Parts {
    pub source: String,
    pub tests: String,
}

/// A line of a source file, or a whole test in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Piece<'a> {
    pub is_test: bool,
    pub text: &'a str,
}

/// An example in prose counts as source here, since few projects run those.
pub fn split(path: &str, text: &str) -> Parts {
    let mut parts = Parts::default();
    for piece in pieces(path, text) {
        let part =
            if piece.is_test && is_code(path) { &mut parts.tests } else { &mut parts.source };
        part.extend(piece.text.split_whitespace());
    }
    parts
}

/// All of `text`, in order. Knows Rust's test items and doc tests, the doctests of Python and
/// Elixir, Zig's and D's test blocks, and Vitest's in-source tests.
pub fn pieces<'a>(path: &str, text: &'a str) -> Vec<Piece<'a>> {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let quotes: &[u8] = if ["rs", "zig", "d"].contains(&extension) { b"\"" } else { b"\"'`" };
    let mut pieces = Vec::<Piece>::new();
    let mut in_example = false;
    let mut at = 0;
    // Comments and attributes, such as `#[ignore]`, go with the item below them.
    let mut leading = 0;
    while at < text.len() {
        let rest = &text[at..];
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let code = line.trim();
        let is_test = opens_test(extension, code);
        let is_example = is_example(extension, code, &mut in_example);
        let length = match extension {
            _ if is_test => item_length(rest.as_bytes(), quotes),
            // A string that runs over several lines may hold anything.
            "rs" => token_ends(rest.as_bytes(), quotes)
                .find(|&end| end >= line.len())
                .unwrap_or(rest.len()),
            _ => line.len(),
        };
        let mut start = at;
        at += length;
        if is_test {
            let lead = pieces.drain(pieces.len() - leading..);
            start -= lead.map(|piece| piece.text.len()).sum::<usize>();
            at += usize::from(text[at..].starts_with('\n'));
        }
        pieces.push(Piece { is_test: is_test || is_example, text: &text[start..at] });
        let leads = code.starts_with("//") || code.starts_with("#[") && code.ends_with(']');
        leading = if leads && !is_test { leading + 1 } else { 0 };
    }
    pieces
}

fn opens_test(extension: &str, code: &str) -> bool {
    match extension {
        "rs" => code
            .strip_prefix("#[")
            .and_then(|attribute| attribute.split(']').next())
            .is_some_and(|attribute| {
                let name = attribute
                    .split('(')
                    .next()
                    .unwrap_or_default()
                    .rsplit("::")
                    .next()
                    .unwrap_or_default();
                ["test", "rstest", "test_case"].contains(&name)
                    || ["cfg(test)", "cfg(all(test,"]
                        .iter()
                        .any(|start| attribute.starts_with(start))
                    || attribute.starts_with("cfg(all(") && attribute.ends_with(" test))")
            }),
        "zig" => code.starts_with("test ") && code.contains('{'),
        "d" => code.split([' ', '{']).any(|word| word == "unittest") && !code.starts_with("//"),
        "js" | "jsx" | "mjs" | "ts" | "tsx" | "mts" => code.starts_with("if (import.meta.vitest"),
        _ => false,
    }
}

/// Whether the line is part of an example in the documentation that is run as a test.
fn is_example(extension: &str, code: &str, inside: &mut bool) -> bool {
    let was_inside = *inside;
    match extension {
        "rs" => {
            let doc = code.strip_prefix("///").or(code.strip_prefix("//!"));
            *inside = doc.is_some_and(|doc| was_inside != doc.trim().starts_with("```"));
            doc.is_some() && (was_inside || *inside)
        }
        "py" | "rst" | "md" | "txt" => {
            let ends = code.is_empty()
                || code == "```"
                || code.starts_with("\"\"\"")
                || code.starts_with("'''");
            *inside = code.starts_with(">>>") || was_inside && !ends;
            let is_part = *inside;
            *inside &= !code.ends_with("\"\"\"");
            is_part
        }
        "ex" => {
            let ends = code.is_empty() || code.starts_with("\"\"\"");
            *inside = code.starts_with("iex>") || was_inside && !ends;
            *inside
        }
        _ => false,
    }
}

/// Up to the `;` or the closing brace that ends the item at the start of `code`.
fn item_length(code: &[u8], quotes: &[u8]) -> usize {
    let (mut depth, mut start) = (0, 0);
    let mut ends_item = |end: usize| {
        let token = &code[std::mem::replace(&mut start, end)..end];
        depth += i32::from(matches!(token, b"{" | b"(" | b"["))
            - i32::from(matches!(token, b"}" | b")" | b"]"));
        depth < 0 || depth == 0 && matches!(token, b"}" | b";" | b",")
    };
    token_ends(code, quotes).find(|&end| ends_item(end)).unwrap_or(code.len())
}

/// Where each token ends. A comment, a string or a character literal is one token, and so is any
/// other byte.
fn token_ends<'a>(code: &'a [u8], quotes: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let token_length = move |rest: &[u8]| {
        let past = |from: usize, closing: &[u8]| {
            let found =
                rest.get(from..)?.windows(closing.len()).position(|window| window == closing);
            found.map(|at| from + at + closing.len())
        };
        match rest {
            [b'/', b'/', ..] => past(2, b"\n"),
            [b'/', b'*', ..] => past(2, b"*/"),
            [quote, ..] if quotes.contains(quote) => {
                let mut escaped = true;
                let closes = |byte: &u8| {
                    !std::mem::take(&mut escaped) && {
                        escaped = *byte == b'\\';
                        byte == quote
                    }
                };
                rest.iter().position(closes).map(|at| at + 1)
            }
            [b'\'', b'\\', ..] => past(3, b"'"),
            [b'\'', _, b'\'', ..] => Some(3),
            [b'r', after @ ..] if quotes.len() == 1 => {
                match after.iter().position(|&byte| byte != b'#') {
                    Some(hashes) if after[hashes] == b'"' => {
                        past(hashes + 2, &[b"\"", &after[..hashes]].concat())
                    }
                    _ => Some(1),
                }
            }
            _ => Some(1),
        }
    };
    let next = move |&at: &usize| {
        (at < code.len()).then(|| token_length(&code[at..]).map_or(code.len(), |n| at + n))
    };
    std::iter::successors(Some(0), next).skip(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_files_are_known_by_the_custom_of_each_language() {
        let tests = "tests/data/a.json pkg/a_test.go test_a.py src/a.test.tsx src/x/tests.rs \
            conftest.py src/test/java/A.java Shop.Tests/Cart.cs app/CartTest.kt \
            spec/a_spec.rb src/a.snap";
        let others = "src/contest.py src/latest.rs Latest.java docs/test_plan.md api-spec.yaml \
            src/testing.go attest/a.c";
        assert_eq!(tests.split_whitespace().find(|path| !is_test_file(path)), None);
        assert_eq!(others.split_whitespace().find(|path| is_test_file(path)), None);
    }

    #[test]
    fn tests_are_found_inside_source_files() {
        let cases = [
            (
                "a.rs",
                "fn a() {}\n#[cfg(test)]\n\
                 mod t { fn b<'x>() { '}'; \"}\\\"\"; r#\"\"}\"#; } }\nfn 字() {}",
                "fna(){}fn字(){}",
            ),
            (
                "a.rs",
                "// Why.\n#[ignore]\n#[tokio::test(x = 1)]\nasync fn t() {} // \
                 }\n#[derive(A)]\nstruct S;",
                "//}#[derive(A)]structS;",
            ),
            (
                "a.rs",
                "#[cfg(test)]\nuse a::b;\n#[cfg(not(test))]\nfn a() {}",
                "#[cfg(not(test))]fna(){}",
            ),
            (
                "a.rs",
                "const S: &str = \"\n#[test]\nfn a() {}\";",
                "constS:&str=\"#[test]fna(){}\";",
            ),
            ("a.rs", "/// Adds.\n/// ```\n/// add(1);\n/// ```\nfn add() {}", "///Adds.fnadd(){}"),
            (
                "a.py",
                "def f():\n  \"\"\"Doc.\n  >>> f()\n  1\n  \"\"\"\n  return 1",
                "deff():\"\"\"Doc.\"\"\"return1",
            ),
            ("a.zig", "fn a() void {}\ntest \"a {\" { a(); }\n", "fna()void{}"),
            ("a.ts", "let a\nif (import.meta.vitest) {\n it('}', () => {})\n}\nlet b", "letaletb"),
        ];
        for (path, text, source) in cases {
            assert_eq!(split(path, text).source, source, "{text}");
        }
    }
}
