//! What a project's files say that its tests need.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use shell::{Command, Script};
use text::listed;

use super::need::NeedKind::{Browser, Database, Service};
use super::need::{Need, NeedKind};

/// For each pattern, so that a huge project costs no more than a large one.
const MOST_FILES: usize = 200;

/// Their usual targets run the tests without saying so.
const BUILD_TOOLS: &str = "rake ng mvn mvnw gradle gradlew";

struct Language {
    /// Its signs count only for a check that runs one of these.
    programs: &'static str,
    /// The files that list its dependencies.
    manifests: &'static str,
    signs: &'static [Sign],
    /// For a framework whose settings must be followed to learn the database.
    framework: Option<fn(&Suite) -> Option<PathBuf>>,
    /// Where a test may drive a browser by itself. Deeper folders are often left to another suite.
    tests: &'static str,
}

/// Words are in lower case, with `|` between them, and one of each list is enough.
struct Sign {
    kind: NeedKind,
    /// In a manifest. Empty if none is required.
    dependency: &'static str,
    files: &'static str,
    says: &'static str,
    /// In the same file.
    unless: &'static str,
}

const CONFTESTS: &str = "conftest.py test*/conftest.py test*/*/conftest.py */test*/conftest.py";
const PYTEST_CONFIGS: &str = "pytest.ini pyproject.toml setup.cfg tox.ini";
const NODE_SETUP: &str = "jest.*[sS]etup* vitest.*[sS]etup* jest.config.* vitest.config.* \
    *[sS]etup[tT]ests.* test*/*[sS]etup* test*/helper* src/test*/*[sS]etup* .env.test";
const STAND_INS: &str = "sqlite|:memory:|patch(|mongomock|fakeredis|mock_redis|importorskip";
const BROWSER_DRIVERS: &str =
    "playwright playwright-core puppeteer puppeteer-core selenium selenium-webdriver webdriverio";
/// How a line that begins a test starts.
const TEST_OPENINGS: [&str; 6] =
    ["test(", "test.", "it(", "describe(", "def test", "async def test"];
/// With one of these, a usual run may well leave a test out.
const OPT_INS: &str = "importorskip|skipif|skipunless|pytestmark|@tag(|mock";

#[rustfmt::skip]
const LANGUAGES: &[Language] = &[
    Language {
        programs: "python pytest py.test tox nox django-admin manage.py coverage",
        manifests: "pyproject.toml setup.py setup.cfg Pipfile *requirements*.txt requirements/*",
        framework: Some(django_settings),
        tests: "test*/test_*.py",
        signs: &[
            Sign { kind: Service, dependency: "", files: CONFTESTS, unless: "importorskip",
                says: "from testcontainers|import testcontainers|docker_services|docker.from_env" },
            Sign { kind: Browser, dependency: "", files: CONFTESTS, unless: "importorskip",
                says: "from playwright|from selenium|import selenium" },
            Sign { kind: Database, files: CONFTESTS, unless: STAND_INS,
                dependency: "psycopg|asyncpg|pg8000|mysql|pymongo|motor|redis",
                says: "postgres|psycopg|asyncpg|mysql|mongoclient|motorclient|redis(|redis://|\
                    database_ur|create_engine|create_async_engine|(engine)|=engine|sessionlocal|\
                    create_all|alembic" },
        ],
    },
    Language {
        programs: "ruby rake rails rspec bundle cucumber",
        manifests: "Gemfile *.gemspec",
        framework: Some(rails_settings),
        tests: "",
        signs: &[
            Sign { kind: Database, dependency: "mongoid", files: "config/mongoid.yml",
                says: "test:", unless: "" },
            Sign { kind: Database, dependency: "", unless: STAND_INS,
                files: "spec/spec_helper.rb test/test_helper.rb test/helper.rb",
                says: "postgres://|pg.connect|mysql2::client|redis.new|database_url" },
        ],
    },
    Language {
        programs: "node npm npx pnpm yarn bun jest vitest mocha ava tap ng turbo nx",
        manifests: "package.json",
        framework: None,
        tests: "test*/*.[jt]s test*/*.[cm][jt]s __tests__/*.[jt]s",
        signs: &[
            Sign { kind: Browser, dependency: "@vitest/browser", files: "vite*.config.*",
                says: "browser: {", unless: "enabled: false|projects|workspace" },
            Sign { kind: Browser, dependency: "jest-puppeteer", files: "jest.config.*",
                says: "jest-puppeteer", unless: "" },
            Sign { kind: Browser, dependency: "\"karma\"", files: "angular.json",
                says: ":karma", unless: "" },
            Sign { kind: Service, dependency: "testcontainers", files: NODE_SETUP,
                says: "testcontainers", unless: "" },
            Sign { kind: Database, files: NODE_SETUP, unless: "sqlite|file:|mock|pg-mem|pglite|\
                    memory-server",
                dependency: "\"pg\"|\"postgres\"|\"mysql|\"mongo|redis\"|@prisma/client",
                says: "postgres://|postgresql://|mysql://|mongodb://|redis://|mongoose.connect|\
                    new pool(|migrate|deletemany|truncate" },
        ],
    },
    Language {
        programs: "go gotestsum ginkgo",
        manifests: "go.mod",
        framework: None,
        tests: "",
        signs: &[
            Sign { kind: Service, dependency: "testcontainers-go|ory/dockertest",
                files: "*_test.go */*_test.go */*/*_test.go", unless: "go:build|t.skip",
                says: "testcontainers-go|ory/dockertest" },
            Sign { kind: Database, dependency: "lib/pq|jackc/pgx|go-sql-driver|mongo-driver",
                files: "*_test.go */*_test.go */*/*_test.go", unless: "go:build|t.skip|mock",
                says: "sql.open(\"postgres|sql.open(\"pgx|sql.open(\"mysql|pgx.connect(|\
                    pgxpool.new(|mongo.connect(" },
        ],
    },
    Language {
        programs: "cargo",
        manifests: "Cargo.toml",
        framework: None,
        tests: "",
        signs: &[
            Sign { kind: Service, dependency: "testcontainers", files: "tests/*.rs tests/*/*.rs",
                says: "testcontainers", unless: "#[ignore|cfg(feature" },
            Sign { kind: Database, dependency: "postgres|mysql", files: "tests/*.rs tests/*/*.rs",
                says: "sqlx::test|pgpool::connect|pgconnection::|database_url",
                unless: "#[ignore|cfg(feature|sqlite" },
        ],
    },
    Language {
        programs: "mvn mvnw gradle gradlew",
        manifests: "pom.xml build.gradle build.gradle.kts",
        framework: None,
        tests: "",
        signs: &[
            Sign { kind: Service, dependency: "testcontainers", says: "org.testcontainers",
                files: "src/test/**/*Test.* src/test/**/*Tests.*",
                unless: "disabledwithoutdocker" },
            Sign { kind: Database, dependency: "", files: "src/test/resources/application*",
                says: "jdbc:postgresql|jdbc:mysql|jdbc:mariadb|jdbc:tc:|mongodb://",
                unless: "jdbc:h2|jdbc:hsqldb" },
        ],
    },
    Language {
        programs: "php phpunit pest composer artisan",
        manifests: "composer.json",
        framework: None,
        tests: "",
        signs: &[
            Sign { kind: Database, dependency: "", files: "phpunit.xml* .env.testing .env.test",
                says: "\"mysql|\"pgsql|=mysql|=pgsql|postgresql://", unless: "sqlite" },
        ],
    },
    Language {
        programs: "mix",
        manifests: "mix.exs",
        framework: None,
        tests: "",
        signs: &[
            Sign { kind: Database, dependency: ":postgrex|:myxql", files: "config/test.exs",
                says: "repo", unless: "" },
        ],
    },
];

/// One command of a check, and the folder whose files speak for it.
struct Suite<'a> {
    command: &'a Command,
    folder: &'a Path,
}

pub(super) fn need_of(script: &Script, cwd: &Path) -> Option<Need> {
    let mut seen = BTreeSet::new();
    for language in LANGUAGES {
        for command in script.commands.iter().filter(|command| language.is_run_by(command)) {
            let suite = Suite { command, folder: &command.cwd };
            if !seen.insert((language.programs, suite.folder, suite.named_paths())) {
                continue;
            }
            if let Some((kind, file)) = language.need_of(&suite) {
                let sign = file.strip_prefix(cwd).unwrap_or(&file).display().to_string();
                return Some(Need { kind, sign });
            }
        }
    }
    None
}

impl Language {
    /// Linters and compilers need nothing, whatever the tests beside them do.
    fn is_run_by(&self, command: &Command) -> bool {
        let program = command.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let runs_tests = crate::command::launch(command, false).is_some_and(|run| run.certain);
        listed(self.programs, program)
            && (listed(BUILD_TOOLS, program) || runs_tests && !command.followed)
    }

    fn need_of(&self, suite: &Suite) -> Option<(NeedKind, PathBuf)> {
        if let Some(settings) = self.framework.and_then(|settings| settings(suite)) {
            return Some((Database, settings));
        }
        if let Some(test) = suite.files(self.tests).find(|file| suite.runs_browser_test(file)) {
            return Some((Browser, test));
        }
        let manifests: String = suite.files(self.manifests).map(|file| code_of(&file)).collect();
        let is_possible =
            |sign: &&Sign| sign.dependency.is_empty() || mentions(&manifests, sign.dependency);
        self.signs.iter().filter(is_possible).find_map(|sign| {
            let shows_it = |file: &PathBuf| {
                let code = code_of(file);
                mentions(&code, sign.says) && !mentions(&code, sign.unless)
            };
            let mut files = suite.files(sign.files).filter(|file| suite.reaches(file));
            Some((sign.kind, files.find(shows_it)?))
        })
    }
}

impl Suite<'_> {
    fn files(&self, patterns: &str) -> impl Iterator<Item = PathBuf> {
        let folder = glob::Pattern::escape(&self.folder.to_string_lossy());
        patterns.split_whitespace().flat_map(move |pattern| {
            let found = glob::glob(&format!("{folder}/{pattern}")).into_iter().flatten();
            found.flatten().take(MOST_FILES)
        })
    }

    /// The files and folders that the command picks tests from.
    fn named_paths(&self) -> Vec<PathBuf> {
        let launch = crate::command::launch(self.command, false).filter(|run| run.runner.is_some());
        let mut named = launch.map(|run| run.selection.paths).unwrap_or_default();
        if named.is_empty() && self.is_pytest() {
            named =
                self.files(PYTEST_CONFIGS).find_map(|file| test_paths(&file)).unwrap_or_default();
        }
        let paths = named.iter().map(|word| {
            let path = word.split("::").next().unwrap_or(word).trim_end_matches("...");
            shell::normalize(&self.folder.join(path))
        });
        paths.filter(|path| path.exists()).collect()
    }

    fn is_pytest(&self) -> bool {
        self.command.words.iter().any(|word| word.ends_with("pytest"))
    }

    /// `pytest tests/unit` does not load what lies in `tests/integration`.
    fn reaches(&self, file: &Path) -> bool {
        let folder = file.parent().unwrap_or(file);
        let mut ignored = self.option_values("--ignore");
        if ignored.any(|path| file.starts_with(self.folder.join(path))) {
            return false;
        }
        let named = self.named_paths();
        named.is_empty()
            || named.iter().any(|path| path.starts_with(folder) || folder.starts_with(path))
    }

    fn runs_browser_test(&self, file: &Path) -> bool {
        let code = code_of(file);
        let begins_test =
            |line: &str| TEST_OPENINGS.iter().any(|start| line.trim_start().starts_with(start));
        if !code.lines().any(imports_browser_driver)
            || !code.lines().any(begins_test)
            || mentions(&code, OPT_INS)
        {
            return false;
        }
        let named = self.named_paths();
        self.reaches(file) && (named.is_empty() || named.iter().any(|path| file.starts_with(path)))
    }

    fn option_values(&self, option: &'static str) -> impl Iterator<Item = &str> {
        let args = self.command.args();
        args.iter().enumerate().filter_map(move |(at, arg)| match arg.strip_prefix(option)? {
            "" => args.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }
}

/// An indented import is made only when it is needed, or is part of a string.
fn imports_browser_driver(line: &str) -> bool {
    if line.starts_with([' ', '\t']) || line.starts_with("import type ") {
        return false;
    }
    let words: Vec<_> =
        line.split([' ', '.', '(', ')', ';', '"', '\'']).filter(|word| !word.is_empty()).collect();
    words
        .windows(2)
        .any(|pair| listed("from import require", pair[0]) && listed(BROWSER_DRIVERS, pair[1]))
}

/// The folders that pytest's config has it look in, written as TOML or as INI.
fn test_paths(config: &Path) -> Option<Vec<String>> {
    let text = text::read_through_links(config).ok()??;
    let mut lines = text.lines().skip_while(|line| !line.starts_with("testpaths"));
    let first = lines.next()?.split_once('=')?.1;
    let value = [first].into_iter().chain(lines.take_while(|line| line.starts_with([' ', '\t'])));
    let words = value.flat_map(|line| line.split([' ', '\t', '"', '\'', ',', '[', ']']));
    Some(words.filter(|word| !word.is_empty()).map(str::to_owned).collect())
}

/// The Django settings that the tests use, if those name a database server and no SQLite.
fn django_settings(suite: &Suite) -> Option<PathBuf> {
    const VARIABLE: &str = "DJANGO_SETTINGS_MODULE";
    const MOST_IMPORTS: usize = 4;
    let in_file = |file: PathBuf| {
        let text = text::read_through_links(&file).ok()??;
        let after = text.split_once(VARIABLE).or(text.split_once("--ds"))?.1.lines().next()?;
        let mut words = after.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
        words.find(|word| !word.is_empty()).map(str::to_owned)
    };
    let configs = if suite.is_pytest() { PYTEST_CONFIGS } else { "manage.py" };
    let given = suite.option_values("--settings").chain(suite.option_values("--ds")).next();
    let given = given.or(suite.command.var(VARIABLE)).map(str::to_owned);
    let module = given.or_else(|| suite.files(configs).find_map(in_file))?.replace('.', "/");
    let places = format!("{module}.py {module}/__init__.py */{module}.py");
    let mut file = suite.files(&places).next()?;
    for _ in 0..MOST_IMPORTS {
        let code = code_of(&file);
        if code.contains("sqlite") {
            return None;
        }
        if mentions(&code, "backends.postg|backends.mysql|backends.oracle|postgres://|env.db(") {
            return Some(file);
        }
        let import = code.lines().find_map(|line| line.split_once(" import *"))?.0;
        file.set_file_name(format!("{}.py", import.rsplit(['.', ' ']).next()?));
    }
    None
}

/// Rails' `database.yml`, unless it gives the tests SQLite.
fn rails_settings(suite: &Suite) -> Option<PathBuf> {
    let file = suite.folder.join("config/database.yml");
    let code = code_of(&file);
    let from_test = code.lines().skip_while(|line| !line.starts_with("test:")).skip(1);
    let of_test = from_test.take_while(|line| line.is_empty() || line.starts_with(' '));
    // A section without an adapter inherits the default, which comes first.
    let adapter = of_test.chain(code.lines()).find(|line| line.contains("adapter:"))?;
    (!mentions(adapter, "sqlite|nulldb")).then_some(file)
}

/// In lower case, and without the lines that are comments. Empty if it cannot be read.
fn code_of(file: &Path) -> String {
    let text = text::read_through_links(file).ok().flatten().unwrap_or_default();
    let is_comment = |line: &&str| {
        let line = line.trim_start();
        line.starts_with('#') && !line.starts_with("#[") && !line.starts_with("#![")
            || line.starts_with("// ")
            || line.starts_with("<!--")
    };
    let lines: Vec<_> = text.lines().filter(|line| !is_comment(line)).collect();
    lines.join("\n").to_lowercase()
}

fn mentions(text: &str, words: &str) -> bool {
    words.split('|').any(|word| !word.is_empty() && text.contains(word))
}
