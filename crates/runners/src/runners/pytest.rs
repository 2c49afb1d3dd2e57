use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Case, Reports, Runner};

pub const RUNNER: Runner = Runner {
    name: "pytest",
    commands: &["pytest", "py.test"],
    idle: &[
        "--collect-only",
        "--co",
        "--fixtures",
        "--markers",
        "--setup-plan",
        "--setup-only",
        "-V",
    ],
    by_name: &["-k"],
    choosers: &["-m", "--deselect", "--ignore", "--ignore-glob", "--sw", "--stepwise"],
    marks: &["^{FAILED|ERROR} {}.py{}", "^ImportError while loading conftest {}"],
    rules: &[
        ("^={} test session starts ={}", Start),
        ("^{={} |}no tests ran in {n}s{}", NoTests),
        ("^={} {counts} in {n}{s| seconds}{ ({}:{})|} ={}", Summary),
        ("^{failed} failed{counts} in {n}s{ ({}:{})|}", Summary),
        ("^{passed} passed{counts} in {n}s{ ({}:{})|}", Summary),
        ("^{skipped} {skipped|xfailed}{counts} in {n}s{ ({}:{})|}", Summary),
        ("^{failed} error{s|} in {n}s{ ({}:{})|}", Summary),
        ("^{n} {deselected|warning}{counts} in {n}s{ ({}:{})|}", Summary),
        ("^E {text}", Blame),
        ("^{id}::{id} PASSED{ [{}%]|}", Pass),
        ("^{[gw{n}] [{}] |}PASSED {id}::{id}", Pass),
        ("^ERROR  {}", Noise),
        ("^{[gw{n}] [{}] |}{FAILED|ERROR} {id}::{id}{ - {text}|}", Fail(Elsewhere)),
        ("^ERROR {id}.py{id}{ - {text}|}", Unloaded(Elsewhere)),
        ("^[gw{n}] [{}] {SKIPPED|XFAIL} {id}", Skip),
        ("^{id}::{id} {SKIPPED|XFAIL}{}%]", Skip),
        ("^{id}::{id} {FAILED|ERROR} [{}%]", Fail(Elsewhere)),
        ("^_{} ERROR collecting {id} _{}", Unloaded(Below)),
        ("^ImportError while loading conftest '{id}'.", Unloaded(Below)),
        ("^_ _ _{}", Noise),
        ("^_{} {ERROR at {} of |}{id} _{}", About),
        ("^{{}.py |}{dots}{ [{}%]|}", Stumble),
        ("^+++{} Timeout +++{}", Timeout),
        ("^!{} _pytest.outcomes.Exit: {}", Quit),
        ("^{!{} {} !{}|INTERNALERROR>{}|FAIL Required test coverage{}}", Stopped),
        ("^{---|===}{}", Close),
        ("^{text}Error: {text}", Say),
        ("{}", Noise),
    ],
    reports: Reports { id: node_id, ..Reports::ANYWHERE },
    options: Options {
        settings: "pyproject.toml pytest.ini .pytest.ini pytest.toml setup.cfg tox.ini",
        settings_key: "addopts",
        go_on: Edit {
            remove: "-x --exitfirst --maxfail= --sw --stepwise",
            add: "--continue-on-collection-errors",
            overrule: &[("-x -xq -xv -xvs --exitfirst --maxfail", "--maxfail=0")],
        },
        naming: Edit { remove: "-q --quiet", add: "--verbosity=1", ..Edit::NONE },
        partial: Edit { overrule: &[("--cov", "--no-cov")], ..Edit::NONE },
        test_files: "test*.py *_test.py *.rst *.md",
        files: Choice::Paths,
        tests: Choice::Names("-k", "", " or ", ""),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};

/// `tests/test_a.py::Suite::test_b` for `test_b` of `tests.test_a.Suite`. A file that did not load
/// has no class, and its module as its name.
fn node_id(case: &Case) -> String {
    if case.class.is_empty() {
        return format!("{}.py", case.name.replace('.', "/"));
    }
    let parts: Vec<_> = case.class.split('.').collect();
    let module = parts.iter().rposition(|part| !part.starts_with(char::is_uppercase)).unwrap_or(0);
    let (path, classes) = parts.split_at(module + 1);
    format!("{}.py::{}", path.join("/"), [classes, &[case.name]].concat().join("::"))
}
