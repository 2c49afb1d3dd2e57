use config::Check;

use super::{File, detected, package};

fn check(name: &str, files: &[File]) -> Check {
    let mut checks = detected(files).checks.into_iter().map(|found| found.check);
    checks.find(|check| check.name == name).unwrap()
}

#[track_caller]
fn assert_covers(check: &Check, covered: &[&str], spared: &[&str]) {
    let mut all = covered.iter().chain(spared).copied().collect::<Vec<_>>();
    all.retain(|path| check.covers(path));
    assert_eq!(all, covered, "{:?}", check.paths.written());
}

#[test]
fn an_edit_of_the_docs_runs_no_suite_but_a_formatter() {
    let scripts = package(r#""test": "jest", "format:check": "prettier -c .""#);
    let files = [("package.json", &*scripts), ("docs/a.md", "")];
    let inputs = ["src/a.js", ".babelrc", "test/fixtures/a.md", "docs/example.js", "data.json"];
    assert_covers(&check("test", &files), &inputs, &["README.md", "docs/deep/b.md"]);
    assert_covers(&check("format", &files), &["README.md"], &[]);
}

#[test]
fn prose_that_is_tested_stays_in() {
    let pages = [("README.md", ""), ("NEWS.md", ""), ("docs/a.rst", "")];
    let with = |files: &[File]| check("test", &[&pages, files].concat());
    let rust = [("Cargo.toml", ""), ("src/lib.rs", "#![doc = include_str!(\"../README.md\")]")];
    assert_covers(&with(&rust), &["README.md"], &["NEWS.md", "docs/a.rst"]);
    let script = [("Makefile", "test:\n\t./test.sh\n"), ("test.sh", "grep -q 1.0 NEWS.md")];
    assert_covers(&with(&script), &["NEWS.md"], &["README.md"]);
    let doctests = [("pytest.ini", "[pytest]\naddopts =\n  --doctest-glob=*.rst")];
    assert_covers(&with(&doctests), &["docs/a.rst"], &[]);
    let reader = [("tests/test_a.py", "PAGES = Path(__file__).parent.parent / 'docs'")];
    assert_covers(&with(&reader), &["docs/a.rst"], &["README.md"]);
}

#[test]
fn a_part_is_spared_only_the_projects_that_it_does_not_use() {
    let jest = package(r#""test": "jest""#);
    let files = [
        ("web/package.json", &*jest),
        ("api/go.mod", "replace x => ../lib"),
        ("api/a_test.go", ""),
        ("lib/go.mod", ""),
    ];
    assert_covers(&check("api-test", &files), &["lib/a.go", "proto/a.proto"], &["web/a.js"]);
    assert_covers(&check("web-test", &files), &["web/a.js"], &["api/a.go", "web/README.md"]);
}
