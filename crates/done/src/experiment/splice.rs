//! One version of a source file, with the inline tests of another.

use config::test_code::{Piece, pieces};
use similar::{Algorithm, DiffTag, capture_diff_slices};

pub fn spliced(path: &str, with_code: &str, with_tests: &str) -> String {
    // A test at the top level can stand anywhere, so it goes to the end, clear of the code.
    let is_whole_item = |piece: &Piece| {
        let last_line = piece.text.lines().next_back().unwrap_or_default();
        let is_example =
            last_line.starts_with("//") || !piece.text.trim_end().ends_with(['}', ';']);
        piece.is_test && !is_example && !piece.text.starts_with([' ', '\t'])
    };
    let mut code = pieces(path, with_code);
    code.retain(|piece| !is_whole_item(piece));
    let (items, tests): (Vec<_>, Vec<_>) =
        pieces(path, with_tests).into_iter().partition(is_whole_item);

    let mut text = String::new();
    for op in capture_diff_slices(Algorithm::Patience, &code, &tests) {
        let (ours, theirs) = (&code[op.old_range()], &tests[op.new_range()]);
        // An example cannot stand without the docstring that it is in.
        let has_docstring = ours.iter().chain(theirs).any(|piece| piece.text.contains("\"\"\""));
        if op.tag() == DiffTag::Equal || has_docstring {
            text.extend(ours.iter().map(|piece| piece.text));
        } else {
            text.extend(theirs.iter().filter(|piece| piece.is_test).map(|piece| piece.text));
            text.extend(ours.iter().filter(|piece| !piece.is_test).map(|piece| piece.text));
        }
    }
    for item in items {
        text += "\n";
        text += item.text;
    }
    text
}

/// The file with its tests or its code blanked out. Each line keeps its number.
pub fn only(path: &str, text: &str, keeps: impl Fn(&Piece) -> bool) -> String {
    let kept = |piece: Piece| {
        if keeps(&piece) { piece.text.to_owned() } else { piece.text.matches('\n').collect() }
    };
    pieces(path, text).into_iter().map(kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_module_is_taken_whole_from_the_other_version() {
        let old = "fn a() {\n    1\n}\n#[cfg(test)]\nmod t {\n    fn old() {\n    }\n}\n";
        let new = "fn a() {\n    2\n}\nfn b() {\n}\n#[cfg(test)]\nmod t {\n    fn new() {}\n}\n";
        assert_eq!(
            spliced("a.rs", new, old),
            "fn a() {\n    2\n}\nfn b() {\n}\n\n#[cfg(test)]\nmod t {\n    fn old() {\n    }\n}\n"
        );
        assert_eq!(spliced("a.rs", old, "fn a() {}\n"), "fn a() {\n    1\n}\n");
    }

    #[test]
    fn an_example_stays_in_its_docstring() {
        let file = |answer, code| {
            format!(
                "def f():\n    \"\"\"\n    >>> f()\n    {answer}\n    \"\"\"\n    return {code}\n"
            )
        };
        assert_eq!(spliced("a.py", &file(2, 2), &file(1, 1)), file(1, 2));
        assert_eq!(spliced("a.py", "x = 1\n", &format!("x = 1\n{}", file(1, 1))), "x = 1\n");
    }
}
