//! Commands and output that the recordings lack.

use tenterhooks_runners::{Exit, Invocation, Outcome, Run, TestResult};

const PASS: &str = "...\n3 passed in 0.01s";
const FAIL: &str = "FAILED t.py::test_a - assert 0\n1 failed in 0.01s";
const CARGO_PASS: &str =
    "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored\n";
const JEST_PASS: &str = "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total";

fn read(command: &str, code: i32, output: &str) -> Option<TestResult> {
    let cwd = "/nowhere".as_ref();
    Invocation::find(&shell::read(command, cwd), &[])?.read(&Run {
        command,
        cwd,
        output,
        exit: Exit::Code(code),
        began: None,
    })
}

#[track_caller]
fn check(command: &str, code: i32, output: &str, headline: &str) {
    assert_eq!(
        read(command, code, output).map_or("none".into(), |it| it.headline()),
        headline,
        "{command}"
    );
}

#[test]
fn runners_are_found_behind_their_launchers() {
    #[rustfmt::skip]
    let commands = ["poetry run pytest", "uv run python -m pytest", "coverage run -m pytest",
        ".venv/bin/pytest", "python3.12 -W error -m pytest", "docker compose exec web pytest",
        "sudo -u app pytest", "just test", "make -j4 ci", "yarn workspace api test",
        "pnpm --filter api test", "npm t", "bun run test", "hatch test", "./scripts/verify",
        "bash ci.sh", "python tests/runtests.py", "if true; then pytest; fi",
        "time (cd a && pytest)"];
    commands.iter().for_each(|command| check(command, 0, PASS, "passed: 3 tests"));
    check("cargo +nightly --color never test", 0, CARGO_PASS, "passed: 1 test");
    check("node node_modules/.bin/jest", 0, JEST_PASS, "passed: 2 tests");
}

#[test]
fn other_commands_are_no_test_runs_whatever_they_print() {
    #[rustfmt::skip]
    let commands = ["cat old.log", "echo '3 passed in 0.01s'", "python -c 'print(1)'",
        "git commit -m 'run pytest'", "cargo add test", "cargo run -- test", "go help test",
        "pytest --co", "make -n test", "npm test -- --help"];
    commands.iter().for_each(|command| check(command, 0, PASS, "none"));
    for command in [
        "npm install test",
        "npm run build",
        "make clean-tests",
        "./latest.sh",
        "python app.py",
        "npm run test:watch",
    ] {
        check(command, 1, "error: no", "none");
    }
}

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
fn cargos_failures_are_named_by_its_last_list_and_namesakes_stay_apart() {
    let end = "failures:\n    bytes::test_line\n    test_line\n\ntest result: FAILED. 8 passed; \
        2 failed; 0 ignored\n";
    let whole = format!(
        "running 10 tests\ntest bytes::test_line ... FAILED\ntest test_line ... FAILED\n\n{end}"
    );
    for (command, code, output) in [("cargo test | tail -5", 0, end), ("cargo test", 101, &whole)] {
        let failures = read(command, code, output).unwrap().failures;
        assert_eq!(
            failures.iter().map(|it| &it.id).collect::<Vec<_>>(),
            ["bytes::test_line", "test_line"]
        );
    }
}

#[test]
fn fixing_one_of_two_errors_that_read_alike_is_progress() {
    let signature = |lines: &[u32]| {
        let errors: String = lines
            .iter()
            .map(|n| format!("error[E0308]: mismatched types\n --> a.rs:{n}:5\n"))
            .collect();
        read("cargo test", 101, &format!("{errors}error: could not compile `a`")).unwrap().signature
    };
    assert_ne!(signature(&[3, 9]), signature(&[9]));
    assert_eq!(signature(&[3, 9]), signature(&[4, 10, 4, 10]));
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
fn a_test_keeps_its_id_from_failing_to_passing() {
    let run = |mark: &str, rest: &str| {
        read("jest", 0, &format!("FAIL a.test.js\n  calc\n    {mark} 合计 (2 ms)\n{rest}")).unwrap()
    };
    let failed =
        read("jest", 1, "FAIL a.test.js\n  ● calc › 合计\n\n    Expected: 30\n    Received: 31\n")
            .unwrap();
    let [failure] = &failed.failures[..] else { panic!("{failed:?}") };
    assert_eq!(
        (failure.id.as_str(), failure.excerpt.as_str()),
        ("a.test.js > calc > 合计", "Expected: 30\nReceived: 31")
    );
    assert_eq!(run("✓", JEST_PASS).outcome_of(&failure.id), Some(Outcome::Passed));
    assert_eq!(run("○ skipped", "").tests[0].outcome, Outcome::Skipped);
}

#[test]
fn build_errors_name_their_files() {
    let rustc = "warning: unused\n --> a.rs:1:1\nerror[E0425]: no `x`\n --> b.rs:2:5\nerror: \
        could not compile `shop`";
    for (command, output, file) in [
        ("cargo test", rustc, "b.rs"),
        ("npm test", "src/a.ts(1,7): error TS2322: Type 'string' is not assignable", "src/a.ts"),
        (
            "dotnet test",
            "/app/Calc.cs(3,5): error CS1002: ; expected [/app/Shop.csproj]",
            "/app/Calc.cs",
        ),
        (
            "./gradlew test",
            "> Task :compileKotlin FAILED\ne: file:///app/A.kt:3:5 Unresolved reference",
            "/app/A.kt",
        ),
    ] {
        let result = read(command, 1, output).unwrap();
        assert_eq!(result.headline(), "failed (compile)");
        assert_eq!(
            result.build_errors.iter().map(|it| it.file.as_deref()).collect::<Vec<_>>(),
            [Some(file)]
        );
    }
}

#[test]
fn a_subtest_gives_its_class_to_its_parent() {
    let output = "--- FAIL: TestDb (0.00s)\n    --- FAIL: TestDb/load (0.00s)\n        \
        db_test.go:9: dial tcp: connection refused\nFAIL";
    check("go test ./...", 1, output, "failed (environment): 2 failed");
}

#[test]
fn gradle() {
    check(
        "./gradlew test",
        0,
        "> Task :testClasses\n> Task :app:test\n\nBUILD SUCCESSFUL in 2s",
        "unknown",
    );
    check(
        "./gradlew test",
        0,
        "> Task :compileDebugUnitTest\n> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s",
        "no tests ran",
    );
    check("./gradlew test -q", 0, "", "unknown");
    check(
        "./gradlew test --tests X",
        1,
        "> Task :test FAILED\n> No tests found for given includes: [X]",
        "no tests ran",
    );
    let failed = "> Task :test FAILED\n\nCalcTest > adds() FAILED\n    \
        org.opentest4j.AssertionFailedError at CalcTest.java:9\n\n\
        4 tests completed, 1 failed, 1 skipped\n\nBUILD FAILED in 2s";
    check(
        "./gradlew build | tail -30",
        0,
        failed,
        "failed (assertion): 1 failed, 2 passed, 1 skipped",
    );
    assert_eq!(read("gradle test", 1, failed).unwrap().failures[0].id, "CalcTest > adds");
}

#[test]
fn dotnet() {
    let summary = |word, failed| {
        format!(
            "{word}!  - Failed:     {failed}, Passed:     5, Skipped:     0, Total:     6, \
             Duration: 6 s - A.dll"
        )
    };
    check("dotnet test", 0, &summary("Passed", 0), "passed: 5 tests");
    check(
        "dotnet test",
        0,
        "Test Run Successful.\nTotal tests: 5\n     Passed: 5\n Total time: 1 Seconds",
        "passed: 5 tests",
    );
    check(
        "dotnet test",
        0,
        "Test summary: total: 2, failed: 0, succeeded: 2, skipped: 0, duration: 2.5s",
        "passed: 2 tests",
    );
    check(
        "dotnet test",
        0,
        "Test run summary: Passed!\n  total: 2\n  failed: 0\n  succeeded: 2\n  skipped: 0",
        "passed: 2 tests",
    );
    check(
        "dotnet test --filter X",
        0,
        "No test matches the given testcase filter `X` in A.dll",
        "no tests ran",
    );
    let failed = format!(
        "  Failed Shop.Adds [3 ms]\n  Error Message:\n   Expected: 30\n  Stack Trace:\n{}",
        summary("Failed", 1)
    );
    check("dotnet test | cat", 0, &failed, "failed (assertion): 1 failed, 5 passed");
    assert_eq!(
        read("dotnet test", 1, &failed).unwrap().details(9),
        "- Shop.Adds\n    Expected: 30"
    );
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
fn tap_needs_no_numbers() {
    check("./test.sh", 0, "1..2\nok - a\nnot ok - b", "failed (assertion): 1 failed, 1 passed");
    check("./test.sh", 0, "ok - a\nok - b # SKIP later\n1..2", "passed: 1 test, 1 skipped");
    check("./test.sh | head -2", 0, "1..2\nok - a", "unknown");
    assert_eq!(read("./test.sh", 1, "not ok - adds").unwrap().failures[0].id, "adds");
}

#[test]
fn node_names_the_file_that_did_not_load() {
    for line in ["not ok 1 - /my app/a.test.js", "✖ /my app/a.test.js (31.5ms)\nℹ fail 1"] {
        let result =
            read("node --test", 1, &format!("Error: Cannot find module '../a'\n{line}")).unwrap();
        assert_eq!(result.build_errors[0].file.as_deref(), Some("/my app/a.test.js"));
    }
}

#[test]
fn a_missing_python_module_is_the_projects_own_unless_something_suggests_a_dependency() {
    let project = tempfile::tempdir().unwrap();
    let manifest = "[project]\nname = \"slugs\"\ndependencies = [\"Left-Pad>=1\", \"PyFiglet\"]";
    std::fs::write(project.path().join("pyproject.toml"), manifest).unwrap();
    std::fs::write(project.path().join("dev-requirements.txt"), "python-frontmatter==1\r\n")
        .unwrap();
    let headline = |module: &str| {
        let output =
            format!("ERROR t.py - ModuleNotFoundError: No module named {module}\n1 error in 0.01s");
        let run = Run {
            command: "pytest",
            cwd: project.path(),
            output: &output,
            exit: Exit::Code(2),
            began: None,
        };
        tenterhooks_runners::read(&run).headline()
    };
    for module in ["'slugs'", "'billing.tax'"] {
        assert!(headline(module).starts_with("failed (compile)"), "{module}");
    }
    for module in ["'left_pad'", "'figlet'", "'frontmatter'", "'numpy'", "'_ssl'", "nose"] {
        assert!(headline(module).starts_with("failed (environment)"), "{module}");
    }
}

#[test]
fn a_filter_in_the_environment_makes_a_run_a_subset() {
    let selection = |command| {
        Invocation::find(&shell::read(command, "/app".as_ref()), &[]).unwrap().selections.remove(0)
    };
    let covers = |command| selection(command).covers(&selection("pytest"), "t.py::test_b");
    assert!(!covers("PYTEST_ADDOPTS='-k test_a' pytest"));
    assert!(!covers("export PYTEST_ADDOPTS='-m fast'; make test"));
    assert!(covers("PYTEST_ADDOPTS='--tb short' pytest"));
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
fn any_programs_test_command_is_recorded_by_its_exit_code() {
    #[rustfmt::skip]
    let commands = ["zig build test", "meson test -C build", "cabal test all", "ng test",
        "xcodebuild -scheme Shop test", "ginkgo ./...", "frob test --fast", "npx hardhat test"];
    for command in commands {
        check(command, 1, "no", "failed");
        check(command, 0, "fine", "unknown");
    }
    #[rustfmt::skip]
    let others = ["git checkout test", "mkdir test", "cd test", "ls test", "rm -r test",
        "grep test a.txt", "echo test", "which test", "createdb test", "conda activate test",
        "docker logs test", "sudo test -f a", "touch test", "find test -name a", "gh run test"];
    others.iter().for_each(|command| check(command, 1, "no", "none"));

    let project = tempfile::tempdir().unwrap();
    std::fs::create_dir(project.path().join("test")).unwrap();
    let is_run = |command| Invocation::find(&shell::read(command, project.path()), &[]).is_some();
    assert!(!is_run("eslint test"));
    assert!(is_run("lein test"));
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
