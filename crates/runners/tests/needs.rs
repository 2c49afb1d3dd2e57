//! What a suite needs, each with the look-alike that needs nothing.

use tenterhooks_runners::NeedKind::{self, Browser, Database, Service};

type Files<'a> = &'a [(&'a str, &'a str)];

fn need(command: &str, files: Files) -> Option<NeedKind> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("my [app]");
    std::fs::create_dir(&root).unwrap();
    for (path, text) in files {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    }
    tenterhooks_runners::needs(command, &root).map(|need| need.kind)
}

#[test]
fn commands_show_it_also_from_inside_a_script() {
    let scripts = r#"{"scripts": {"test": "vitest run", "e2e": "playwright test"}}"#;
    let makefile = "test:\n\tgo test ./...\nit:\n\tdocker compose up -d\n\tgo test ./...\n";
    let files = [("package.json", scripts), ("Makefile", makefile), ("compose.yml", "db:")];
    for (command, expected) in [
        ("npm test", None),
        ("npm run e2e", Some(Browser)),
        ("npx cypress run", Some(Browser)),
        ("make test", None),
        ("make it", Some(Service)),
        ("docker compose exec app pytest", Some(Service)),
        ("docker compose config -q", None),
        ("createdb app_test && pytest", Some(Database)),
        ("DATABASE_URL=postgresql+psycopg://localhost/app pytest", Some(Database)),
        ("DATABASE_URL=sqlite:///:memory: pytest -k postgres", None),
    ] {
        assert_eq!(need(command, &files), expected, "{command}");
    }
}

#[test]
fn a_driver_counts_only_if_the_tests_set_it_up() {
    let driver = ("pyproject.toml", "dependencies = [\"psycopg[binary]\"]");
    let with = |conftest| need("pytest", &[driver, ("tests/conftest.py", conftest)]);
    assert_eq!(with("with Session(engine) as session:"), Some(Database));
    assert_eq!(with("from unittest import mock\ncreate_engine(settings.URL)"), Some(Database));
    assert_eq!(with("create_engine('sqlite://')"), None);
    assert_eq!(with("# postgres is slow\nimport pytest"), None);
    assert_eq!(with("from testcontainers.redis import RedisContainer"), Some(Service));
    assert_eq!(need("pytest", &[("tests/conftest.py", "create_engine(url)")]), None);

    let driver = ("package.json", r#"{"dependencies": {"pg": "8"}}"#);
    assert_eq!(need("npx jest", &[driver]), None);
    assert_eq!(need("npx jest", &[driver, ("jest.setup.js", "new Pool()")]), Some(Database));
}

#[test]
fn only_the_tests_that_the_command_runs_count() {
    let files = [
        ("tests/unit/test_a.py", ""),
        ("tests/e2e/conftest.py", "from playwright.sync_api import Page"),
    ];
    assert_eq!(need("python -m pytest", &files), Some(Browser));
    for command in ["pytest tests/unit", "pytest --ignore=tests/e2e", "go test", "python -m mypy"] {
        assert_eq!(need(command, &files), None, "{command}");
    }
    let unit_only = ("pytest.ini", "[pytest]\ntestpaths = tests/unit\n");
    assert_eq!(need("pytest", &[files[0], files[1], unit_only]), None);

    let module = ("go.mod", "require github.com/testcontainers/testcontainers-go v1");
    let import = "import \"github.com/testcontainers/testcontainers-go\"";
    let tagged = format!("//go:build integration\n{import}");
    assert_eq!(need("go test ./...", &[module, ("db/a_test.go", import)]), Some(Service));
    assert_eq!(need("go test ./...", &[module, ("db/a_test.go", &tagged)]), None);
}

#[test]
fn django_and_rails_on_sqlite_need_nothing() {
    let manage = ("manage.py", "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.dev')");
    let files = [
        manage,
        ("site/base.py", "'ENGINE': 'django.db.backends.postgresql'"),
        ("site/dev.py", "from .base import *"),
        ("site/test.py", "from .base import *\n'ENGINE': 'django.db.backends.sqlite3'"),
    ];
    assert_eq!(need("python manage.py test", &files), Some(Database));
    assert_eq!(need("./manage.py test --settings=site.test", &files), None);

    let rails = |yaml| need("bin/rails test", &[("config/database.yml", yaml)]);
    let inherited = "default: &default\r\n  adapter: postgresql\r\ntest:\r\n  <<: *default\r\n";
    assert_eq!(rails(inherited), Some(Database));
    assert_eq!(rails("production:\n  adapter: mysql2\ntest:\n  adapter: sqlite3\n"), None);
}

#[test]
fn a_test_that_drives_a_browser_needs_one_under_any_runner() {
    let with = |command, code| need(command, &[("test/a.js", ""), ("test/page.js", code)]);
    let driving = "import {\r\n\tchromium,\r\n} from 'playwright';\r\ntest('loads', load);";
    assert_eq!(with("npx ava", driving), Some(Browser));
    assert_eq!(with("npx mocha", "const p = require(\"puppeteer\");\nit('a', a);"), Some(Browser));
    assert_eq!(with("npx mocha test/a.js", driving), None);
    for code in [
        "const puppeteer = require('puppeteer');\nlaunch();",
        "import {test} from '@playwright/test';\ntest('loads', load);",
        "import type {Page} from 'playwright';\ntest('adds', add);",
    ] {
        assert_eq!(with("npx mocha", code), None, "{code}");
    }

    let with = |code| need("pytest", &[("tests/test_page.py", code)]);
    assert_eq!(with("from selenium.webdriver import Chrome\ndef test_a(): ..."), Some(Browser));
    assert_eq!(with("import selenium\n@skipIf(not LIVE)\ndef test_a(): ..."), None);
}
