//! What a copy must not get, and must not do.

use super::{Fixture, check, soon};
use crate::scratch::{Experiment, NoRun, Overlay};

#[test]
fn secrets_and_databases_stay_behind_unless_they_are_plainly_made_up() {
    let kept = ".env.example .env.test tests/fixtures/.env tests/sample.db tests/server.key";
    let fixture = Fixture::new(
        &format!(
            r"for file in {kept} .env deploy/site.key db.sqlite3; do put $file A=1; done
            put tests/.env API_KEY=abc; put .npmrc //host/:_authToken=abc
            put .gitignore 'ignored\n.gitignore'"
        ),
        r"put ignored/.env.test A=1; put ignored/dev.db ''; put ignored/dev.db-wal ''
        printf 'SQLite format 3\0' > ignored/store; put ignored/pg/PG_VERSION 16
        put ignored/local_settings.py 'SECRET_KEY = 1'; put ignored/app.ini postgres://db/app",
    );
    let output = fixture
        .old_output("find . -name '.git*' -prune -o -type f -print | cut -c 3- | LC_ALL=C sort");
    assert!(output.split_whitespace().eq(kept.split(' ')), "{output}");
}

#[test]
fn nothing_is_written_into_the_projects_packages_or_builds() {
    let fixture = Fixture::new(
        r"put a a; put .gitignore 'node_modules\ndist\nout'",
        "put node_modules/dep/index.js dep; put node_modules/.cache/babel/x real
        put node_modules/.modules.yaml real; put dist/a.js real; put ../disk/x real
        ln -s ../disk out",
    );
    let before = fixture.everything();
    let check = check(
        "mkdir -p node_modules/.cache/babel node_modules/.vite out
        for f in node_modules/.cache/babel/x node_modules/.vite/x node_modules/.modules.yaml \
            dist/a.js out/x; do echo copy > $f; done",
    );
    let overlay = [Overlay { path: "node_modules/dep/index.js".into(), content: Some(vec![]) }];
    let experiment =
        Experiment { overlay: &overlay, ..Experiment::new(&check, &fixture.old, soon()) };
    assert_eq!(fixture.scratch().run(&experiment).unwrap().exit_code, 0);
    assert_eq!(fixture.everything(), before);
    assert_eq!(fixture.sh("cat out/x"), "real\n");
}

#[test]
fn what_would_get_out_of_a_copy_is_not_run() {
    let fixture = Fixture::new(
        r#"put back.sh "cd '$PWD'"; put back.py "open('$PWD/a')"; put a a
        put package.json '{"scripts": {"pretest": "npm ci", "test": "true"}}'"#,
        "",
    );
    // Each stands after an `exit`, so that none runs even if the refusal fails.
    for (command, quoted) in [
        ("npm test", "npm ci"),
        ("python3 -m pip install -e .", "pip install"),
        ("tox -e py", "tox"),
        ("mvn -q clean install", "mvn"),
        ("yarn --frozen-lockfile", "yarn"),
        ("docker compose down", "docker compose down"),
        ("docker rm tenterhooks-none", "docker rm"),
        ("alembic upgrade head", "alembic"),
        ("sh back.sh", "back.sh"),
        ("python3 back.py", "back.py"),
        ("cp a /opt/tenterhooks-none/a", "cp a"),
    ] {
        let refusal = fixture.run_old(&format!("cmp -s a a && exit; {command}")).unwrap_err();
        let is_right = matches!(&refusal, NoRun::Escapes(shown) if shown.contains(quoted));
        assert!(is_right, "{command}: {refusal}");
    }
}

#[test]
fn any_ordinary_test_command_is_run() {
    let fixture = Fixture::new(
        r"put Makefile 'test:\n\trm -rf build\n\tmkdir -p build\n\t./run > build/log 2>/dev/null'
        put run.sh 'cd $(dirname $0); t=$(mktemp -d); ./run > $t/out; rm -rf $t'; put a a",
        "",
    );
    for command in [
        "make test",
        "sh run.sh",
        "ruby -Ilib test/x.rb",
        "bundle exec rake test",
        "python3 run_tests.py",
        "PYTHONPATH=src uv run pytest -q",
        "mvn -q verify",
        "./gradlew check",
        "yarn --silent test",
        "docker compose config -q",
        "never-heard-of-it --all | tee /tmp/log",
    ] {
        let ran = fixture.run_old(&format!("cmp -s a a && exit; {command}"));
        assert_eq!(ran.map(|ran| ran.exit_code), Ok(0), "{command}");
    }
}

#[test]
fn no_copy_is_made_for_a_suite_that_needs_a_service() {
    let fixture = Fixture::new("put a a", "");
    let scratch = fixture.scratch();
    let check = check("cmp -s a a && exit; docker compose run app pytest");
    let refusal = scratch.run(&Experiment::new(&check, &fixture.old, soon())).unwrap_err();
    assert_eq!(refusal.to_string(), "the tests need a service (docker), which a copy does not get");
    assert!(!scratch.has_copy());
}

#[test]
fn the_copy_goes_with_all_that_a_run_left_in_it() {
    let fixture = Fixture::new("put a a", "");
    let log = fixture.outside("log");
    let command = format!(
        "mkdir -p locked/in; chmod 0 locked; pwd >> '{0}'; mktemp \"$TMPDIR/XXXXXX\" >> '{0}'",
        log.display()
    );
    fixture.run_old(&command).unwrap();
    let left = std::fs::read_to_string(log).unwrap();
    assert_eq!(left.lines().count(), 2);
    let deadline = soon();
    while left.lines().any(|path| std::fs::exists(path).unwrap()) {
        assert!(std::time::Instant::now() < deadline, "{left}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
