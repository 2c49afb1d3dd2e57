//! What single runners print that the recordings lack.

use tenterhooks_runners::{Exit, Outcome, Run};

use crate::{JEST_PASS, check, read};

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
            failures.iter().map(|failure| &failure.id).collect::<Vec<_>>(),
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
            result.build_errors.iter().map(|error| error.file.as_deref()).collect::<Vec<_>>(),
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
