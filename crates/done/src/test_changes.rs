//! Which tests some changes added, changed, skipped or removed. It describes, and judges nothing.

use std::collections::BTreeMap;

use config::test_code;

use crate::code::{Outline, Unit};

/// A changed file. A side is empty if the file was not there.
pub struct ChangedFile<'a> {
    pub path: &'a str,
    /// The whole file is for tests.
    pub is_test: bool,
    pub before: &'a str,
    pub after: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestChange {
    /// With the classes or suites around it.
    pub name: String,
    pub file: String,
    pub kind: TestChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestChangeKind {
    Added,
    Changed,
    Skipped,
    Removed,
}

/// A test that only moved to another file or suite is none of them.
pub fn test_changes(files: &[ChangedFile]) -> Vec<TestChange> {
    let outlines: Vec<_> = files
        .iter()
        .filter(|file| may_change_tests(file))
        .map(|file| {
            let outline = |text| Outline::of(file.path, text, file.is_test);
            (file.path, outline(file.before), outline(file.after))
        })
        .collect();
    let mut changes = Vec::new();
    let mut gone = Vec::new();
    let mut new = Vec::new();
    for (path, before, after) in &outlines {
        let mut earlier = BTreeMap::<_, Vec<_>>::new();
        for test in before.tests() {
            earlier.entry((&test.scope, &test.name)).or_default().insert(0, test);
        }
        for test in after.tests() {
            match earlier.get_mut(&(&test.scope, &test.name)).and_then(Vec::pop) {
                Some(old) => changes.extend(compare(old, test).map(|kind| of(path, test, kind))),
                None => new.push((path, test)),
            }
        }
        gone.extend(earlier.into_values().flatten().map(|test| (path, test)));
    }
    for (path, test) in new {
        let kind = match gone.iter().position(|(_, old)| old.name == test.name) {
            Some(moved) => compare(gone.remove(moved).1, test),
            None if test.marks.always > 0 => Some(TestChangeKind::Skipped),
            None => Some(TestChangeKind::Added),
        };
        changes.extend(kind.map(|kind| of(path, test, kind)));
    }
    changes.extend(gone.into_iter().map(|(path, test)| of(path, test, TestChangeKind::Removed)));
    changes
}

/// Reading a file's structure is dear, and most source files hold no test.
fn may_change_tests(file: &ChangedFile) -> bool {
    let tests = |text| {
        let pieces = test_code::pieces(file.path, text).into_iter();
        pieces.filter(|piece| piece.is_test).map(|piece| piece.text).collect::<Vec<_>>()
    };
    file.is_test || tests(file.before) != tests(file.after)
}

fn compare(old: &Unit, new: &Unit) -> Option<TestChangeKind> {
    if new.marks.count() > old.marks.count() {
        return Some(TestChangeKind::Skipped);
    }
    (old.marks != new.marks || old.key() != new.key()).then_some(TestChangeKind::Changed)
}

fn of(file: &str, test: &Unit, kind: TestChangeKind) -> TestChange {
    let parts: Vec<_> = test.scope.iter().chain([&test.name]).map(String::as_str).collect();
    TestChange { name: parts.join(" > "), file: file.into(), kind }
}

#[cfg(test)]
mod tests {
    use super::TestChangeKind::*;
    use super::*;

    fn changes(files: &[(&str, bool, &str, &str)]) -> Vec<(String, TestChangeKind)> {
        let file = |&(path, is_test, before, after)| ChangedFile { path, is_test, before, after };
        let files: Vec<_> = files.iter().map(file).collect();
        test_changes(&files).into_iter().map(|change| (change.name, change.kind)).collect()
    }

    #[test]
    fn each_kind_is_told_and_a_move_is_none() {
        let test =
            |name: &str, value: u8| format!("def test_{name}():\n    assert f() == {value}\n");
        let before = ["same", "edited", "skipped", "moved", "gone"].map(|name| test(name, 1));
        let skipped = format!("@pytest.mark.skip\n{}", test("skipped", 1));
        let after = [test("same", 1), test("edited", 2), skipped, test("new", 1)];
        let found = changes(&[
            ("test_a.py", true, &before.concat(), &after.concat()),
            ("test_b.py", true, "", &test("moved", 1)),
        ]);
        let expected =
            [("edited", Changed), ("skipped", Skipped), ("new", Added), ("gone", Removed)];
        assert_eq!(found, expected.map(|(name, kind)| (format!("test_{name}"), kind)));
    }

    #[test]
    fn a_test_inside_a_source_file_counts() {
        let source = "fn f() {}\n";
        let tested =
            format!("{source}#[cfg(test)]\nmod tests {{\n#[test]\nfn runs() {{ f() }}\n}}\n");
        assert_eq!(changes(&[("a.rs", false, source, &tested)]), [("tests > runs".into(), Added)]);
    }
}
