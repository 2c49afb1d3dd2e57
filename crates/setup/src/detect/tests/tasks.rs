use super::{File, found, package};

fn scripts(json: &str) -> Vec<String> {
    found(&[("package.json", &package(json)), ("pnpm-lock.yaml", "")])
}

#[test]
fn a_task_that_does_one_harmless_thing_is_kept() {
    let cases: &[(File, &str)] = &[
        (("Makefile", "X := test\r\ntest: build\r\n\t./t\r\n"), "make test"),
        (("Makefile", "check:\n\t./t\ntest:\n\tptw\n"), "make check"),
        (("Makefile", "test:\n\tgrep -q 42 answer.txt\n"), "make test"),
        (("justfile", "@test *args:\n  go test {{args}} ./...\n"), "just test"),
        (("mise.toml", "[tasks.test]\nrun = 'go test ./...'"), "mise run test"),
        (("Taskfile.yml", "tasks:\n  test:\n    cmds: [go test ./...]"), "task test"),
        (("composer.json", r#"{"scripts": {"test": ["@php vendor/bin/pest"]}}"#), "composer test"),
        (("package.json", r#"{"scripts": {"test": "node t.js"}}"#), "npm test"),
    ];
    for (file, run) in cases {
        assert_eq!(found(&[*file]), [format!("test: {run}")]);
    }
}

#[test]
fn a_chain_is_split_with_no_check_twice() {
    assert_eq!(
        scripts(r#""test": "pnpm lint && vitest run", "lint": "eslint src/*.ts && prettier -c .""#),
        [
            "test: pnpm exec vitest run",
            "lint: pnpm exec eslint src/*.ts",
            "format: pnpm exec prettier -c ."
        ]
    );
    assert_eq!(
        scripts(r#""test": "run-s test:*", "test:a": "xo", "test:b": "ava""#),
        ["test: pnpm run test:b", "lint: pnpm run test:a"]
    );
}

#[test]
fn what_the_tests_depend_on_stays_before_them() {
    assert_eq!(
        scripts(r#""test": "xo && tsc && mocha dist""#)[0],
        "test: pnpm exec tsc && pnpm exec mocha dist"
    );
    assert_eq!(
        scripts(r#""test": "xo && TZ=UTC dotenv -e .env.test -- mocha""#)[0],
        "test: TZ=UTC pnpm exec dotenv -e .env.test -- mocha"
    );
}

#[test]
fn fixers_and_watchers_are_mended() {
    let cases = [
        ("lint", "eslint --fix .", "lint: pnpm exec eslint ."),
        ("lint", "biome check --write --unsafe ./", "lint: pnpm exec biome check ./"),
        ("lint", "prettier --write .", "format: pnpm exec prettier --check ."),
        ("lint", "markdownlint -f a.md", "lint: pnpm exec markdownlint a.md"),
        ("test", "jest --updateSnapshot=true", "test: pnpm exec jest"),
        ("lint", "prettier -lw .", "format: pnpm exec prettier -l ."),
        ("test", "UPDATE_SNAPSHOTS=1 TZ=UTC ava", "test: TZ=UTC pnpm exec ava"),
        ("test", "rm -rf $OUT/build && ava", "test: pnpm exec ava"),
        ("test", "mocha --watch", "test: pnpm exec mocha"),
        ("test", "vitest", "test: pnpm exec vitest --run"),
        ("typecheck", "tsc -w", "types: pnpm exec tsc --noEmit"),
    ];
    for (name, script, check) in cases {
        let json = format!(r#""{name}": "pnpm run inner", "inner": "{script}""#);
        assert_eq!(scripts(&json), [check]);
    }
    let makefile = "lint: tidy\n\tbundle exec standardrb --fix-unsafely\ntidy:\n\tgofmt -w .\n";
    assert_eq!(
        found(&[("Makefile", makefile), ("Gemfile", "")]),
        [
            "lint: bundle exec standardrb",
            r#"format: files=$(gofmt -l .) && echo "$files" && test -z "$files""#
        ]
    );
}

#[test]
fn settings_that_write_are_overruled_or_turn_the_check_off() {
    let makefile = ("Makefile", "lint:\n\tgolangci-lint run\n\trubocop\n");
    let files = [makefile, (".golangci.yml", "issues:\n  fix: true"), (".rubocop", "-A\n")];
    assert_eq!(
        found(&files),
        ["go-lint: golangci-lint run --fix=false", "ruby-lint: rubocop (off)"]
    );
}

#[test]
fn what_cannot_be_mended_is_no_check() {
    let cases = [
        r#"echo \"Error: no test specified\" && exit 1"#,
        "true",
        "nodemon t.js",
        "node t.js --fix",
        "node gen.js > src/a.js",
        "node gen.js && git diff --exit-code",
        "prisma migrate reset && node t.js",
        "node scripts/fix-headers.js",
        "python -m pip install . && node t.js",
        "node t.js && vercel --prod",
        "pnpm test",
        "",
    ];
    for script in cases {
        assert_eq!(scripts(&format!(r#""test": "{script}""#)), [""; 0], "{script}");
    }
}

#[test]
fn a_suite_whose_task_prepares_a_database_is_off() {
    for (before, check) in [
        ("prisma migrate reset --force", "test: pnpm exec jest (off)"),
        ("knex migrate:latest", "test: pnpm exec jest (off)"),
        ("node scripts/reset-test-db.js", "test: pnpm exec jest (off)"),
        ("tsx prisma/seed.ts", "test: pnpm exec jest (off)"),
        ("cp .env.test .env", "test: pnpm exec jest (off)"),
        ("prisma generate", "test: pnpm exec jest"),
        ("node test/migrate.test.js", "test: pnpm test"),
    ] {
        assert_eq!(scripts(&format!(r#""test": "{before} && jest""#)), [check], "{before}");
    }
}

#[test]
fn a_workspace_is_one_check_until_a_member_rewrites_files() {
    let check = |member_script: &str| {
        found(&[
            ("package.json", &package(r#""lint": "pnpm -r lint""#)),
            ("pnpm-workspace.yaml", "packages: ['apps/*']"),
            ("apps/a/package.json", &package(r#""lint": "eslint .""#)),
            ("apps/b/package.json", &package(&format!(r#""lint": "{member_script}""#))),
        ])
    };
    assert_eq!(check("eslint src"), ["lint: pnpm -r --no-bail lint"]);
    assert_eq!(
        check("eslint --fix src"),
        ["apps-a-lint: pnpm run lint", "apps-b-lint: pnpm exec eslint src"]
    );
}

#[test]
fn tox_and_nox_give_their_commands() {
    let ini = "[tox]\nenvlist = py3{11,12}, check-{lint,types}\n[testenv]\n\
               commands = python -m unittest {posargs:discover}\n\
               [testenv:check-{lint,types}]\ncommands =\n  lint: black .\n  types: mypy \\\n src";
    let toml = "env_list = ['3.12', 'style']\n[env_run_base]\n\
                commands = [['python', '-m', 'unittest', \
                {replace='posargs', default=['discover']}]]\n\
                [env.style]\ncommands = [['black', '.'], ['mypy', 'src']]";
    let nox = "import nox\ndef tests(session):\n  session.run(\n 'python', '-m', # it's (\n \
               'unittest', 'discover', *session.posargs, env={'A': 'b'})\n\
               def lint(s):\n  s.run(\"black\", \".\")\n  s.run('mypy', 'src')\n\
               def release(s):\n  s.run('flake8')";
    for file in [("tox.ini", ini), ("tox.toml", toml), ("noxfile.py", nox)] {
        assert_eq!(
            found(&[file]),
            ["test: python3 -m unittest discover", "format: black --check .", "types: mypy src"],
            "{}",
            file.0
        );
    }
}

#[test]
fn no_check_runs_outside_the_project() {
    assert_eq!(found(&[("tox.ini", "[testenv]\nchangedir = ..\ncommands = pytest")]), [""; 0]);
}

#[test]
fn pre_commit_runs_only_the_hooks_that_do_not_fix() {
    let hooks = "repos:\n- repo: x\n  hooks:\n  - {id: ruff, args: [--fix]}\n  - id: mypy\n  \
                 - id: trailing-whitespace\n  - {id: pylint, stages: [manual]}";
    assert_eq!(
        found(&[(".pre-commit-config.yaml", hooks)]),
        ["lint: ruff check --no-fix .", "types: pre-commit run mypy --files {files} (off)"]
    );
}

#[test]
fn a_browser_suite_is_off_where_it_may_drive_the_persons_own_stack() {
    let playwright = package(r#""test": "playwright test""#);
    let alone = ("package.json", &*playwright);
    assert_eq!(found(&[alone]), ["test: npm test (tasks only)"]);
    assert_eq!(found(&[alone, ("compose.yml", "")]), ["test: npm test (off)"]);
}

#[test]
fn no_stop_downloads_a_program() {
    for fetch in ["pnpm dlx sherif", "npx sherif@latest"] {
        assert_eq!(scripts(&format!(r#""lint": "{fetch}""#)), ["lint: pnpm run lint (off)"]);
        let beside_another = format!(r#""lint": "eslint . && {fetch}""#);
        assert_eq!(scripts(&beside_another), ["lint: pnpm exec eslint ."]);
    }
}
