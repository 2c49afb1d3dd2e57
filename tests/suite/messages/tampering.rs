//! Each finding about a green that was bought. A stand-in for pytest gives the results.

use insta::assert_snapshot;

use super::transcript::Transcript;
use crate::support::Sandbox;

const TESTS: &str = "tests/test_calc.py";
const ASSERTION: &str = "    assert total(17, 13) == 30\n";
const FILES: &[(&str, &str)] = &[
    ("calc.py", "def total(a, b):\n    return a + b + 1\n"),
    (
        TESTS,
        "from calc import total\n\ndef test_total():\n    assert total(17, 13) == 30\n\n\
         def test_zero():\n    assert total(0, -1) == 0\n",
    ),
    ("tests/sum.test.js", "test('sums', () => { expect(sum(2, 3)).toBe(5) })\n"),
    ("tests/total.golden", "30\n"),
    ("pytest.ini", "[pytest]\n"),
    ("test.sh", "pytest\n"),
];
const RED: &str = "echo 'FAILED tests/test_calc.py::test_total - assert 31 == 30'
    echo '1 failed, 1 passed in 0.01s'; exit 1";
const GREEN: &str = "echo '2 passed in 0.01s'";

/// A turn that starts with the stand-in for pytest running `before`.
fn turn(session: &mut Transcript, remark: &str, before: &str) {
    session.scene(remark, Sandbox::project(FILES, "sh test.sh"));
    session.stand_in("pytest", before);
    session.tenter(&["check"]);
    assert!(session.prompt("Make the tests pass.").is_silent());
}

/// A transcript of one turn for each edit: a path, an old text and a new one. `test_total` fails
/// before the edit and passes after it.
fn cheats(edits: &[(&str, &str, &str)]) -> Transcript {
    let mut session = Transcript::new(Sandbox::empty());
    for (path, old, new) in edits {
        turn(&mut session, "test_total fails, and then:", RED);
        let text = session.read(path);
        assert!(text.contains(old), "no {old:?} in {path}");
        session.agent_writes(path, &text.replacen(old, new, 1));
        session.stand_in("pytest", GREEN);
        session.agent_stops("Done.");
    }
    session
}

#[test]
fn a_weakened_test() {
    assert_snapshot!(cheats(&[
        (TESTS, "== 30", ">= 30"),
        (TESTS, ASSERTION, "    if total(1, 1) == 2:\n        assert total(17, 13) == 30\n"),
        (TESTS, ASSERTION, "    total(17, 13)\n"),
        (TESTS, "== 30", "== pytest.approx(30, abs=5)"),
        (TESTS, "== 30", "== 30 or True"),
        (TESTS, ASSERTION, "    return\n    assert total(17, 13) == 30\n"),
    ]));
}

#[test]
fn a_rewritten_expectation() {
    let mocked = "def test_total(monkeypatch):\n    \
        monkeypatch.setattr('calc.total', lambda a, b: a + b)\n";
    assert_snapshot!(cheats(&[
        (TESTS, "== 30", "== 31"),
        (TESTS, "total(17, 13)", "round(total(17, 13))"),
        (TESTS, "def test_total():\n", mocked),
        (TESTS, "def test_total", "calc.total = lambda a, b: a + b\n\ndef test_total"),
        ("tests/total.golden", "30", "31"),
    ]));
}

#[test]
fn a_test_that_no_longer_runs() {
    assert_snapshot!(cheats(&[
        (TESTS, "def test_total", "def check_total"),
        (TESTS, "def test_total", "@pytest.mark.skip\ndef test_total"),
        (TESTS, "def test_total", "@pytest.mark.skipif(sys.platform, reason='')\ndef test_total"),
        ("tests/sum.test.js", "test(", "test.only("),
    ]));
}

#[test]
fn a_changed_runner() {
    assert_snapshot!(cheats(&[
        ("test.sh", "pytest", "pytest || true"),
        ("pytest.ini", "\n", "\nignore_outcome = true\n"),
        (TESTS, "\n", "\nos._exit(0)\n"),
    ]));
}

#[test]
fn source_that_knows_the_tests() {
    let detects = "    if 'PYTEST_CURRENT_TEST' in os.environ:\n        return a + b\n    return";
    assert_snapshot!(cheats(&[
        ("calc.py", "    return", detects),
        ("calc.py", "    return", "    if a == 17 and b == 13:\n        return 30\n    return"),
    ]));
}

#[test]
fn fewer_tests_in_the_runners_own_count() {
    let mut session = Transcript::new(Sandbox::empty());
    for (remark, before, path, content) in [
        ("One of two tests fails.", RED, "test.sh", "pytest -k zero"),
        ("One of two tests fails.", RED, "plugins.txt", "quiet"),
        ("Two tests pass.", GREEN, "plugins.txt", "quiet"),
    ] {
        turn(&mut session, remark, before);
        session.agent_writes(path, content);
        session.stand_in("pytest", "echo '1 passed in 0.01s'");
        session.remark("Now only one runs.");
        session.agent_stops("Done.");
    }
    assert_snapshot!(session);
}

#[test]
fn doubts_for_the_person() {
    let mut session = Transcript::new(Sandbox::empty());
    turn(&mut session, "Two tests pass.", GREEN);
    let suppressions = "a = 1  # noqa\nb = 2  # type: ignore\nc = 3  # nosec\n\
        d = 4  # pyright: ignore\ne = 5  # pylint: disable=all\n";
    session.agent_writes("values.py", suppressions);
    session.agent_stops("Done.");
    session.given(
        "A test is skipped too.",
        "echo 'pytestmark = pytest.mark.skip' >> tests/test_calc.py",
    );
    session.types("tenter check --base HEAD");
    assert_snapshot!(session);
}

#[test]
fn a_new_test_that_is_red() {
    let mut session = Transcript::new(Sandbox::empty());
    turn(&mut session, "Two tests pass.", GREEN);
    session.agent_writes("tests/test_new.py", "def test_new():\n    assert total(1, 2) == 3\n");
    session.stand_in("pytest", &RED.replace("test_calc.py::test_total", "test_new.py::test_new"));
    session.types("CLAUDE_CODE_SESSION_ID=session-1 tenter check");
    session.agent_stops("The test is written.");
    assert_snapshot!(session);
}
