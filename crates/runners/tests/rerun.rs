//! A check's command in its other forms.

use tempfile::TempDir;
use tenterhooks_runners::{naming_tests, only_files, only_tests, past_failures, steps};

const PACKAGE: &str = r#"{"scripts": {
    "test": "pnpm lint && vitest run --bail 1 --coverage", "lint": "eslint . && prettier -c .",
    "unit": "jest", "prebuilt": "tsc", "built": "NODE_ENV=test mocha 'test/*.spec.js'",
    "piped": "jest | tee log && eslint .", "circle": "npm run circle && jest",
    "away": "cd web && jest"}}"#;

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let tests = "tests/unit/test_a.py tests/db/test_b.py tests/conftest.py test/a.spec.js \
        pkg/a/a_test.go tests/it.rs tests/common/mod.rs src/test/java/CartTest.java";
    let usual = tests.split_whitespace().map(|name| (name, ""));
    for (name, content) in usual.chain([("package.json", PACKAGE)]).chain(files.iter().copied()) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

fn owned(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| item.to_string()).collect()
}

#[test]
fn a_chain_becomes_steps_that_each_run_alone() {
    let project = project(&[]);
    let vitest = "pnpm exec vitest run --bail 1 --coverage";
    for (command, expected) in [
        ("pytest -k 'a && b'", &["pytest -k 'a && b'"][..]),
        ("cd web && ruff check && pytest", &["cd web && ruff check", "cd web && pytest"]),
        ("cd web && pytest", &["cd web && pytest"]),
        ("pnpm test", &["pnpm exec eslint .", "pnpm exec prettier -c .", vitest]),
        ("npm run unit", &["npm run unit"]),
        ("npm run piped", &["npm run piped"]),
        ("npm run away", &["npm run away"]),
        ("bun test", &["bun test"]),
        ("a; b && c", &["a; b && c"]),
    ] {
        assert_eq!(steps(command, project.path()), expected, "{command}");
    }
    assert!(steps("npm run circle", project.path()).len() < 10);
}

#[test]
fn a_run_is_told_to_go_on_after_a_failure_once() {
    let project = project(&[]);
    for (command, expected) in [
        (
            "cargo test --workspace -- --nocapture",
            "cargo test --workspace --no-fail-fast -- --nocapture",
        ),
        ("pytest -xvs --maxfail 2 tests", "pytest -vs --continue-on-collection-errors tests"),
        ("./gradlew :app:test", "./gradlew :app:test --continue"),
        ("mvn -q clean verify", "mvn -q clean verify -fae"),
        ("go test -failfast ./...", "go test ./..."),
        ("npm run unit -- --bail", "npx --no-install jest"),
        ("npm run unit", "npm run unit"),
        ("sh run.sh", "sh run.sh"),
        ("pnpm -r test", "pnpm -r --no-bail test"),
        ("sh ./gradlew test", "sh ./gradlew test --continue"),
        ("cd gradle && ./gradlew test", "cd gradle && ./gradlew test --continue"),
        ("go test ./tools/bazel", "go test ./tools/bazel"),
        ("pip install pytest && mypy src/pytest", "pip install pytest && mypy src/pytest"),
        ("coverage run -m pytest", "coverage run -m pytest --continue-on-collection-errors"),
        ("uv run --frozen pytest", "uv run --frozen pytest --continue-on-collection-errors"),
        ("npx nyc mocha --bail", "npx nyc mocha"),
        ("yarn run jest --bail", "yarn run jest"),
        ("bun run vitest --bail 1", "bun run vitest"),
        ("bundle exec rspec --fail-fast", "bundle exec rspec"),
        ("php vendor/bin/pest --bail", "php vendor/bin/pest"),
        ("pnpm exec turbo run test", "pnpm exec turbo run test --continue"),
    ] {
        assert_eq!(past_failures(command, project.path()), expected);
        assert_eq!(past_failures(expected, project.path()), expected);
    }
}

#[test]
fn what_the_settings_ask_for_is_overruled() {
    let project = project(&[("pytest.ini", "[pytest]\r\naddopts = -x --cov=app\r\n")]);
    assert_eq!(
        past_failures("pytest", project.path()),
        "pytest --continue-on-collection-errors --maxfail=0"
    );
    let narrowed = only_files("pytest", project.path(), &owned(&["tests/unit/test_a.py"]));
    assert_eq!(narrowed.unwrap(), "pytest --no-cov tests/unit/test_a.py");
}

#[test]
fn another_tools_command_in_the_same_file_is_no_setting() {
    let project = project(&[("tox.ini", "[testenv]\ncommands =\n    pytest -x --cov=app\n")]);
    let narrowed = only_files("pytest", project.path(), &owned(&["tests/unit/test_a.py"]));
    assert_eq!(narrowed.unwrap(), "pytest tests/unit/test_a.py");
}

#[test]
fn a_quiet_run_is_told_to_name_its_tests() {
    let project = project(&[]);
    for (command, expected) in [
        ("python3 -B -m pytest -qq", "python3 -B -m pytest --verbosity=1"),
        ("go test ./...", "go test -v ./..."),
        ("node --test", "node --test"),
    ] {
        assert_eq!(naming_tests(command, project.path()), expected);
    }
}

#[test]
fn a_run_is_narrowed_to_files_that_it_ran_anyway() {
    let project = project(&[("tests/unit/test_$(x) y.py", "")]);
    let a = "tests/unit/test_a.py";
    let built = "npx --no-install tsc && NODE_ENV=test npx --no-install mocha test/a.spec.js";
    for (command, files, expected) in [
        ("pytest -q tests", &[a][..], Some("pytest -q tests/unit/test_a.py")),
        ("pytest tests/unit", &[a, "tests/db/test_b.py"], Some("pytest tests/unit/test_a.py")),
        ("pytest tests/unit", &["tests/db/test_b.py"], None),
        ("pytest", &[a, "tests/conftest.py"], None),
        ("pytest", &[a, "tests/test_gone.py"], Some("pytest tests/unit/test_a.py")),
        ("pytest --rootdir .", &[a], None),
        ("pytest", &["tests/unit/test_$(x) y.py"], Some("pytest 'tests/unit/test_$(x) y.py'")),
        ("cd tests && pytest", &[a], Some("cd tests && pytest unit/test_a.py")),
        ("ruff check && pytest && mypy", &[a], Some("pytest tests/unit/test_a.py")),
        ("pytest tests/db && pytest tests/unit", &[a], None),
        (
            "python -m unittest discover -s tests",
            &[a],
            Some("python -m unittest discover -s tests -k test_a"),
        ),
        ("pnpm test", &["test/a.spec.js"], Some("pnpm exec vitest run --bail 1 test/a.spec.js")),
        ("npm run built", &["test/a.spec.js"], Some(built)),
        ("go test -race ./...", &["pkg/a/a_test.go"], Some("go test -race ./pkg/a")),
        ("cargo test", &["tests/it.rs"], Some("cargo test --test it")),
        ("cargo test", &["tests/common/mod.rs"], None),
        (
            "mvn test",
            &["src/test/java/CartTest.java"],
            Some("mvn test -Dtest=CartTest -Dsurefire.failIfNoSpecifiedTests=false"),
        ),
        ("make test", &[a], None),
    ] {
        let narrowed = only_files(command, project.path(), &owned(files));
        assert_eq!(narrowed.as_deref(), expected, "{command}");
    }
}

#[test]
fn a_run_is_narrowed_to_tests() {
    let project = project(&[]);
    let ids = ["tests/unit/test_a.py::Cart::test_sum[1 + 1]", "tests/unit/test_a.py::test_tax"];
    for (command, ids, expected) in [
        ("pytest", &ids[..], Some("pytest -k 'test_sum or test_tax' tests/unit/test_a.py")),
        ("pytest -k fast", &ids, Some("pytest -k fast tests/unit/test_a.py")),
        ("pytest", &["tests/unit/test_a.py"], Some("pytest tests/unit/test_a.py")),
        ("go test ./...", &["TestA/one", "TestB"], Some("go test -run '^(TestA|TestB)$' ./...")),
        ("cargo test", &["cart::sums"], Some("cargo test -- cart::sums")),
        ("cargo test", &["src/lib.rs - sum (line 3)"], None),
        (
            "npm run unit",
            &["test/a.spec.js > cart > sums"],
            Some("npx --no-install jest test/a.spec.js"),
        ),
        ("node --test", &["sums"], None),
    ] {
        let narrowed = only_tests(command, project.path(), &owned(ids));
        assert_eq!(narrowed.as_deref(), expected, "{command}");
    }
}

#[test]
fn only_a_runner_that_hides_its_skips_is_told_to_show_them() {
    let form = |command| tenterhooks_runners::showing_skips(command, "/nowhere".as_ref());
    assert_eq!(form("go test ./..."), "go test -v ./...");
    assert_eq!(form("go vet ./... && go test -race ./a"), "go vet ./... && go test -race -v ./a");
    assert_eq!(form("go test -args -golden"), "go test -v -args -golden");
    for command in ["go test -v ./...", "pytest -q", "make test"] {
        assert_eq!(form(command), command);
    }
}
