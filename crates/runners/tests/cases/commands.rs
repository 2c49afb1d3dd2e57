//! Which commands are test runs, and which tests they choose.

use tenterhooks_runners::Invocation;

use crate::{CARGO_PASS, JEST_PASS, PASS, check};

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
