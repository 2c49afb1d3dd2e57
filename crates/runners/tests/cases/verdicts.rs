//! What an output and an exit code prove, by how the command ran the tests.

use tenterhooks_runners::{Exit, Run};

use crate::{CARGO_PASS, FAIL, JEST_PASS, PASS, check, read};

#[test]
fn a_summary_that_the_command_printed_itself_is_no_evidence() {
    check("pytest >/dev/null; echo '3 passed in 0.01s'", 0, "3 passed in 0.01s", "unknown");
    check("pytest | head -1; printf '...\\n3 passed in 0.01s\\n'", 0, PASS, "unknown");
    check(
        "pytest | head -1; echo \"3 passed in $(date +%s)s\"",
        0,
        "...\n3 passed in 17s",
        "unknown",
    );
    check("pytest | head -1; cat <<E\n3 passed in 0.01s\nE", 0, PASS, "unknown");
    check("pytest >/dev/null; cat old.log", 0, PASS, "unknown");
    check("pytest >/dev/null 2>&1; python show.py", 0, PASS, "unknown");
    check("python -m unittest && echo OK", 0, "Ran 2 tests in 0.1s\n\nOK\nOK", "passed: 2 tests");
}

#[test]
fn nor_is_one_that_stands_written_in_a_script() {
    let folder = tempfile::tempdir().unwrap();
    let through_make = |recipe: &str, output: &str| {
        std::fs::write(folder.path().join("Makefile"), format!("test:\n\t@{recipe}\n")).unwrap();
        let run = Run {
            command: "make test",
            cwd: folder.path(),
            output,
            exit: Exit::Code(0),
            began: None,
        };
        tenterhooks_runners::read(&run).headline()
    };
    assert_eq!(through_make("echo '3 passed in 0.01s'", "3 passed in 0.01s"), "unknown");
    assert_eq!(
        through_make("pytest >/dev/null; echo '3 passed in 0.01s'", "3 passed in 0.01s"),
        "unknown"
    );
    assert_eq!(
        through_make("echo Testing; pytest", &format!("Testing\n{PASS}")),
        "passed: 3 tests"
    );
    assert_eq!(
        through_make("echo 1..1; cmp a b && echo 'ok 1 - same'", "1..1\nok 1 - same"),
        "passed: 1 test"
    );
}

#[test]
fn a_run_that_a_test_ended_early_is_no_pass() {
    let output = ".\n1 passed in 0.36s\n!!!!!!!! _pytest.outcomes.Exit: bye !!!!!!!!";
    check("pytest -q", 0, output, "unknown");
    check("pytest -q", 2, output, "failed: 1 passed");
}

#[test]
fn each_of_several_runs_must_give_its_verdict() {
    check("cargo test && pytest", 0, &format!("{CARGO_PASS}{PASS}"), "passed: 4 tests");
    check(
        "pytest; cargo test",
        0,
        &format!("{FAIL}\n{CARGO_PASS}"),
        "failed (assertion): 1 failed, 1 passed",
    );
    check(
        "./test.sh",
        0,
        &format!("{FAIL}\n{CARGO_PASS}"),
        "failed (assertion): 1 failed, 1 passed",
    );
    check("pytest a >/dev/null; pytest b", 0, PASS, "unknown");
    check(
        "cargo test; pytest; true",
        0,
        &format!("{CARGO_PASS}bash: pytest: command not found"),
        "unknown",
    );
    check("cargo test; pytest; true", 0, &CARGO_PASS.repeat(2), "unknown");
    check("for d in a b; do pytest $d; done | tail -2", 0, PASS, "unknown");
    check("cargo test | cat", 0, &format!("{CARGO_PASS}running 2 tests\n"), "unknown");
    check("timeout 9 go test ./... | cat", 0, "ok  \tshop/a\t0.1s", "unknown");
    let labelled =
        JEST_PASS.lines().map(|line| format!("packages/api test: {line}\n")).collect::<String>();
    check("pnpm -r test", 0, &labelled, "passed: 2 tests");
    check("pnpm -r test | tail -2", 0, &labelled, "unknown");
}

#[test]
fn an_exit_code_counts_only_where_it_is_the_runs() {
    check("make test", 2, &format!("{PASS}\nmake: *** [lint] Error 1"), "failed: 3 passed");
    check("make test | tail", 0, &format!("{PASS}\nmake: *** [lint] Error 1"), "failed: 3 passed");
    check("pytest && ruff check", 1, PASS, "passed: 3 tests");
    check("git pull && pytest", 1, "You have divergent branches", "unknown");
    check("pytest >/dev/null && echo ok", 1, "", "failed");
    check(
        "pytest | tail",
        0,
        "!!!!! KeyboardInterrupt !!!!!\n3 passed in 9.0s",
        "failed: 3 passed",
    );
    check(
        "tape t.js | cat",
        0,
        "TAP version 13\nok 1 a\nReferenceError: x\n\nNode.js v20.20.2",
        "failed (assertion)",
    );
    check("pytest -s", 0, &format!("{FAIL}\n{PASS}"), "passed: 3 tests");
    check(
        "pytest",
        1,
        "...F\n\n... [20011 characters truncated] ...\n\nnoise",
        "failed (assertion)",
    );
}

#[test]
fn a_check_fails_if_any_of_it_does() {
    let run = Run {
        command: "pytest && ruff check",
        cwd: "/nowhere".as_ref(),
        output: PASS,
        exit: Exit::Code(1),
        began: None,
    };
    assert_eq!(tenterhooks_runners::read(&run).headline(), "failed: 3 passed");
}

#[test]
fn a_line_that_was_rewritten_proves_no_pass() {
    for filter in [
        "grep -o '[0-9]* passed.*'",
        "sed 's/1 failed, //'",
        "tail -c 18",
        "cut -d, -f2",
        "awk '{print $3}'",
    ] {
        check(&format!("pytest | {filter}"), 0, "3 passed in 0.01s", "unknown");
        assert_eq!(read(&format!("pytest | {filter}"), 0, FAIL).unwrap().failed, Some(1));
    }
    check(
        "pytest >/dev/null; python3 -c 'print(3, \"passed in 0.01s\")'",
        0,
        "3 passed in 0.01s",
        "unknown",
    );
    for filter in
        ["grep passed", "sed 's/\\x1b\\[[0-9;]*m//g'", "sed -n '$p'", "tail -c 2000", "cut -c1-200"]
    {
        check(&format!("pytest 2>&1 | {filter}"), 0, PASS, "passed: 3 tests");
    }
}

#[test]
fn gos_last_line_decides_behind_tail() {
    let end = "ok  \tshop/a\t0.1s\n?   \tshop/b\t[no test files]";
    check("go test ./... | tail -2", 0, end, "passed");
    check("mise run test 2>&1 | tail -2", 0, end, "passed");
    check("go test ./... | tail -3", 0, &format!("{end}\nFAIL"), "failed");
    check("go test ./... | tail -1", 0, "?   \tshop/b\t[no test files]", "unknown");
    check("go test -run X ./... | tail -1", 0, "ok  \tshop/a\t0.1s [no tests to run]", "unknown");
    check("go test ./... | head -2", 0, end, "unknown");
    check("(go test ./x; go test ./...) | tail -2", 0, end, "unknown");
    let event = r#"{"Action":"output","Package":"shop/a","Output":"ok  \tshop/a\t0.1s\n"}"#;
    check("go test -json ./... | tail -1", 0, event, "unknown");
    let tasks = "[test] $ go test ./...\n[test] ok  \tshop/a\t0.1s\n[lint] 0 issues.";
    check("mise run test", 0, tasks, "passed");
}

#[test]
fn when_an_earlier_step_fails_no_test_did() {
    let lint = "> shop@1.0.0 lint\n> tsc\nsrc/a.ts(1,7): error TS2322: no\nnpm error code 2";
    check("npm run lint && npm test", 2, lint, "unknown");
    check("go vet ./... && go test ./... | tail", 1, "a.go:3:1: unreachable code", "unknown");
    check("make lint && make test", 2, "make: *** [Makefile:2: lint] Error 1", "unknown");
    check("cd api && pytest", 1, "bash: line 1: cd: api: No such file or directory", "unknown");
    check("source env.sh && pytest", 1, "zsh:source:1: no such file or directory", "unknown");

    check("make lint && make test", 2, "make: *** [Makefile:5: test] Error 1", "failed");
    let missing = "failed (environment)";
    check("npm ci && npm test", 127, "> shop@1.0.0 test\n> jest\nsh: 1: jest: not found", missing);
    check("ruff check && pytest", 127, "bash: line 1: pytest: command not found", missing);
    check("source env.sh && pytest", 127, "bash: line 1: pytest: command not found", missing);
    check("ruff check; pytest", 139, "Segmentation fault", "failed");
}

#[test]
fn a_failed_run_is_complete_only_if_it_went_on() {
    let project = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(project.path().join(name), text).unwrap();
    let is_complete = |command, output| {
        let run = Run { command, cwd: project.path(), output, exit: Exit::Code(1), began: None };
        tenterhooks_runners::read(&run).complete
    };
    let cargo = "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n\
        error: test failed, to rerun pass `--lib`";
    let went_on = format!("{cargo}\n{CARGO_PASS}error: 1 target failed:");
    assert!(!is_complete("cargo test", cargo));
    assert!(is_complete("cargo test --no-fail-fast", &went_on));

    let mocha = "  0 passing (4ms)\n  1 failing\n\n  1) calc\n       adds:\n     Error: no";
    assert!(is_complete("mocha", mocha));
    assert!(!is_complete("mocha --bail", mocha));
    write("package.json", r#"{"scripts": {"test": "mocha -b", "all": "mocha && jest"}}"#);
    assert!(!is_complete("npm test", mocha));
    assert!(!is_complete("npm run all", mocha));
    write(".mocharc.yml", "bail: true");
    assert!(!is_complete("mocha", mocha));
    assert!(is_complete("mocha --no-bail", mocha));

    let gradle =
        "> Task :test FAILED\nA > b() FAILED\n1 test completed, 1 failed\nBUILD FAILED in 1s";
    assert!(is_complete("./gradlew test", gradle));
    write("settings.gradle.kts", "include(\"app\")");
    assert!(!is_complete("./gradlew test", gradle));
    assert!(!is_complete("./gradlew build", gradle));
    assert!(is_complete("./gradlew test --continue", gradle));
}
