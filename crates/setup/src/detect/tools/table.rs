//! The tools that we know. The first row that fits a command counts.

use toolchain::Ecosystem::{
    self, Bazel, Cmake, Dart, Deno, Dotnet, Elixir, Go, Jvm, Node, Perl, Php, Python, Ruby, Rust,
    Swift,
};

use crate::detect::tools::tool::Role::{self, Format, Lint, Test, Types};
use crate::detect::tools::tool::Tool;
use crate::detect::tools::tool::Trait::{OnlyLists, ReadsDocs, Slow};

/// What no check may have, whichever tool it is.
pub const NEVER: &str = "--fix --fix=true --write --watch --watch=true --watchAll --watchAll=true \
    --watch-path= --ui --update-snapshot* --updateSnapshot* --snapshot-update --bless \
    --write=true";
/// What is noise to any tool.
pub const ALWAYS_NOISE: &str = "--verbose --color=always --color=yes --colors=always --ansi \
    --shard= --output-file= --outputFile*";
pub const ALWAYS_IDLE: &str = "--version --help -h --init";

/// Settings with which a tool changes files unasked: the tool, the files, the setting without its
/// blanks and quotes, and the option that overrules it, if there is one.
#[rustfmt::skip]
pub const WRITING_SETTINGS: &[(&str, &str, &str, Option<&str>)] = &[
    ("ruff check", "pyproject.toml ruff.toml .ruff.toml", "fix-only=true", Some("--no-fix-only")),
    ("golangci-lint run", ".golangci.yml .golangci.yaml", "fix:true", Some("--fix=false")),
    ("golangci-lint run", ".golangci.toml", "fix=true", Some("--fix=false")),
    ("standardrb", ".standard.yml", "fix:true", Some("--no-fix")),
    ("mvn test", "pom.xml", "<goal>apply</goal>", Some("-Dspotless.apply.skip")),
    ("mvn test", "pom.xml", "<goal>format</goal>", Some("-Dformatter.skip -Dfmt.skip")),
    ("rubocop", ".rubocop", "-a", None),
    ("rubocop", ".rubocop", "-A", None),
    ("rubocop", ".rubocop", "--auto", None),
    ("codespell", "pyproject.toml setup.cfg .codespellrc", "write-changes", None),
    ("stylelint", ".stylelintrc .stylelintrc.json .stylelintrc.yml .stylelintrc.js \
        stylelint.config.js stylelint.config.mjs", "fix:true", None),
    ("markdownlint-cli2", ".markdownlint-cli2.jsonc .markdownlint-cli2.yaml", "fix:true", None),
];

/// Each tool that settings can make write, with an option that overrules them.
pub fn read_only_options() -> impl Iterator<Item = (&'static str, &'static str)> {
    WRITING_SETTINGS.iter().filter_map(|(tool, _, _, option)| Some((*tool, (*option)?)))
}

const fn tool(spellings: &'static str, ecosystem: Ecosystem, role: Role) -> Tool {
    Tool::new(spellings, Some(ecosystem), role)
}

/// A linter that belongs to no ecosystem.
const fn lint(spellings: &'static str) -> Tool {
    Tool::new(spellings, None, Lint)
}

/// `--all-targets` leaves the doctests out.
const CARGO_TEST_NARROWS: &str = "--doc --lib --bin= --bins --test= --tests --example= \
    --examples --all-targets --benches -p= --package= --no-default-features --release --ignored";
const GO_NOISE: &str = "-v -json -cover -covermode= -coverpkg= -coverprofile= --junitfile= \
    --jsonfile= --format= -f=";
const MAVEN_NOISE: &str = "clean -V --show-version -U -e -X -q --quiet -s= --settings=";
const GRADLE_NOISE: &str = "clean --scan --no-daemon --stacktrace -s -S --info -i \
    --refresh-dependencies";
const RUBOCOP_FIXES: &str = "-a -A -x --auto* --safe-auto* --fix-layout --fix-unsafely";
const C_FILES: &str = "*.{c,h,cc,hh,cpp,hpp,cxx}";

#[rustfmt::skip]
pub static TOOLS: &[Tool] = &[
    tool("cargo test|t", Rust, Test).noise("-v -vv -q --quiet --nocapture --no-capture")
        .idle("--no-run --target= -Z*").narrows(CARGO_TEST_NARROWS),
    tool("cargo nextest run", Rust, Test).noise("--profile= -P= --partition=")
        .idle("--no-run --target= --archive-file=").narrows(CARGO_TEST_NARROWS),
    tool("cargo clippy", Rust, Lint).without("--allow-dirty --allow-staged")
        .noise("-v --message-format=").idle("--target=")
        .narrows("-p= --package= --no-default-features"),
    tool("cargo fmt", Rust, Format).with("--check"),

    tool("go test", Go, Test).without("-update*").noise(GO_NOISE).everything("./...")
        .idle("-bench= -fuzz= -c -exec=").narrows("-run= -tags= --tags="),
    tool("gotestsum", Go, Test).without("-update*").noise(GO_NOISE).everything("./...")
        .narrows("-run= -tags="),
    tool("go vet", Go, Lint).everything("./..."),
    tool("golangci-lint run", Go, Lint).noise("-v --out-format= --output.*").everything("./..."),
    tool("golangci-lint fmt", Go, Format).with("--diff -d"),
    tool("staticcheck, revive", Go, Lint).everything("./..."),
    tool("gofmt, gofumpt, goimports", Go, Format).without("-w -d").with("-l").everything(".")
        .traits(&[OnlyLists]),

    tool("pytest|py.test", Python, Test)
        .without("-f --looponfail --pdb --inline-snapshot= --force-regen --regen-all")
        .noise("-v -vv -vvv -s --cov --cov= --cov-report= --cov-config= --cov-fail-under= \
            --cov-context= --cov-* --junitxml= --junit-xml= --durations= --basetemp= --html= \
            --splits= --group=")
        .idle("--collect-only --co --codspeed --benchmark-only").narrows("-k= -m="),
    tool("unittest", Python, Test).noise("-v"),
    tool("manage.py test, django-admin test", Python, Test).narrows("--tag="),
    tool("runtests.py, run_tests.py, nose2, stestr run", Python, Test),
    tool("ruff format", Python, Format).with("--check --diff").everything(".")
        .noise("--exit-non-zero-on-format"),
    tool("ruff check", Python, Lint).without("--fix-only --unsafe-fixes --add-noqa -w")
        .with("--no-fix").noise("--output-format= --exit-non-zero-on-fix --show-fixes")
        .idle("--exit-zero").everything("."),
    tool("black", Python, Format).with("--check").everything("."),
    tool("isort", Python, Format).with("--check-only --check -c").everything("."),
    tool("flake8, pycodestyle, pyflakes", Python, Lint).idle("--exit-zero").everything("."),
    tool("pylint", Python, Lint).idle("--exit-zero").takes("*.py"),
    tool("mypy", Python, Types).without("--install-types --non-interactive").takes("*.{py,pyi}"),
    tool("pyright, basedpyright", Python, Types).without("-w").idle("--createstub="),
    tool("ty check, pyrefly check", Python, Types).noise("--output-format="),

    tool("vitest", Node, Test).without("-w -u --update --update=*").swaps("watch>run dev>run")
        .with("--run run --watch=false").noise("--coverage* --reporter=")
        .idle("bench list related --merge-reports*").narrows("--project= -t= --changed"),
    tool("jest", Node, Test).without("-u").noise("--coverage --collectCoverage --reporters= \
        --coverageReporters= --coverageDirectory=").narrows("--selectProjects= -t="),
    tool("react-scripts|craco test", Node, Test).without("-u").with("--watchAll=false")
        .noise("--coverage"),
    tool("mocha|_mocha", Node, Test).without("-w").narrows("-g= --grep="),
    tool("ava", Node, Test).without("-w -u"),
    tool("node --test, tsx --test", Node, Test).without("--test-update-snapshots")
        .noise("--experimental-test-coverage"),
    tool("bun test", Node, Test).without("-u").noise("--coverage*"),
    tool("jasmine, tap, tape, uvu, borp, qunit", Node, Test),
    tool("ng test", Node, Test).with("--watch=false --no-watch").noise("--code-coverage"),
    tool("karma start", Node, Test).with("--single-run=true --single-run"),
    tool("playwright test", Node, Test).without("-u --headed --debug"),
    tool("cypress run", Node, Test).without("--record --parallel --key="),
    tool("eslint", Node, Lint).without("--fix-type=").noise("--format= -f= -o=").everything("."),
    tool("biome check|ci, biome lint", Node, Lint)
        .without("--apply --apply-unsafe --unsafe --staged")
        .noise("--reporter=").everything("."),
    tool("biome format", Node, Format).everything("."),
    tool("oxlint", Node, Lint).without("--fix-*").noise("--format= -f="),
    tool("xo, standard, jshint, tslint, next lint, ng lint", Node, Lint),
    tool("stylelint", Node, Lint).takes("*.{css,scss,less}"),
    tool("knip, madge --circular, depcruise", Node, Lint),
    tool("vue-cli-service lint", Node, Lint).with("--no-fix"),
    tool("prettier", Node, Format).without("-w").with("--check -c -l --list-different")
        .swaps("-lw>-l -wl>-l -uw>-u -wu>-u").everything(".").traits(&[ReadsDocs]),
    tool("oxfmt", Node, Format).with("--check --list-different").traits(&[ReadsDocs]),
    tool("dprint check|fmt", Node, Format).swaps("fmt>check").traits(&[ReadsDocs]),
    tool("markdownlint-cli2, markdownlint", Node, Lint).without("-f").takes("*.md")
        .traits(&[ReadsDocs]),
    tool("cspell", Node, Lint).everything(".").traits(&[ReadsDocs]),
    tool("tsc, tsgo, vue-tsc", Node, Types).without("-w").with("--noEmit -b --build")
        .idle("--clean --emitDeclarationOnly -v"),
    tool("svelte-check, astro check, nuxt|nuxi typecheck, tsd, flow check", Node, Types),

    tool("deno test", Deno, Test).without("--update -u").noise("--coverage* --junit-path="),
    tool("deno lint", Deno, Lint),
    tool("deno fmt", Deno, Format).with("--check").traits(&[ReadsDocs]),
    tool("deno check", Deno, Types),

    tool("mvn|mvnw test|verify|package|install", Jvm, Test).swaps("install>verify")
        .with("-B --batch-mode").noise(MAVEN_NOISE).goals("compile *:check")
        .idle("-DskipTests -DskipTests=true -Dmaven.test.skip*")
        .narrows("-pl= --projects= -Dtest=* -P*"),
    tool("mvn|mvnw spotless:check|fmt:check", Jvm, Format).noise(MAVEN_NOISE).goals(""),
    tool("mvn|mvnw checkstyle:check|pmd:check", Jvm, Lint).noise(MAVEN_NOISE).goals(""),
    tool("gradle|gradlew test|check|build|*:test|*:check|*Test|*Tests", Jvm, Test)
        .without("-t --continuous --write-locks").noise(GRADLE_NOISE).goals("*Check")
        .idle("connected* *:connected*").narrows("--tests= *:* *Test *Tests"),
    tool("gradle|gradlew spotlessCheck|ktfmtCheck", Jvm, Format).noise(GRADLE_NOISE).goals(""),
    tool("gradle|gradlew lint|lintDebug|ktlintCheck|detekt|checkstyle*", Jvm, Lint)
        .without("--auto-correct").noise(GRADLE_NOISE).goals(""),
    tool("sbt test|+test|*/test", Jvm, Test).swaps("+test>test").goals("").narrows("*/test"),
    tool("sbt scalafmtCheck*", Jvm, Format).goals("scalafmtSbtCheck"),

    tool("rspec", Ruby, Test).noise("--format= -f= --out= -o= --profile").narrows("--tag= -t="),
    tool("rails test|test:*", Ruby, Test).goals("").narrows("test:*"),
    tool("rake test|spec|test:*|spec:*", Ruby, Test).goals("compile").narrows("test:* spec:*"),
    tool("rubocop", Ruby, Lint).without(RUBOCOP_FIXES).noise("--format= -f= --out= -o="),
    tool("standardrb", Ruby, Lint).without(RUBOCOP_FIXES).noise("--format= -f="),
    tool("rake rubocop|standard", Ruby, Lint).goals(""),
    tool("yard-junk, reek", Ruby, Lint),
    tool("brakeman", Ruby, Lint).without("-I").noise("-o= --output= -f= --format="),
    tool("srb tc, steep check", Ruby, Types).without("-a --autocorrect"),

    tool("phpunit, pest, paratest, simple-phpunit", Php, Test)
        .noise("--coverage --coverage-clover= --coverage-html= --coverage-xml= \
            --coverage-cobertura= --coverage-php= --coverage-text* --min= --log-junit=")
        .narrows("--testsuite= --group= --filter="),
    tool("artisan test", Php, Test).noise("--coverage --min=").narrows("--testsuite= --group="),
    tool("phpstan", Php, Types).without("--generate-baseline* -b").noise("--error-format="),
    tool("psalm", Php, Types).idle("--alter --set-baseline* --update-baseline")
        .noise("--output-format= --shepherd --stats"),
    tool("phpcs", Php, Lint).noise("--report= --report-*"),
    tool("php-cs-fixer fix|check", Php, Format).with("--dry-run check").noise("--format="),
    tool("pint", Php, Format).without("--repair").with("--test"),
    tool("rector", Php, Lint).with("--dry-run -n"),

    tool("mix test|coveralls*", Elixir, Test).swaps("coveralls*>test")
        .noise("--cover --trace --partitions=").narrows("--only="),
    tool("mix format", Elixir, Format).with("--check-formatted"),
    tool("mix credo", Elixir, Lint),
    tool("mix compile --warning*", Elixir, Lint),
    tool("mix dialyzer", Elixir, Types).idle("--plt").noise("--format=").traits(&[Slow]),

    tool("dotnet test", Dotnet, Test).without("--no-build --no-restore").narrows("--filter=")
        .noise("--collect= --collect:* --logger= --logger:* -l= --results-directory= -v= \
            --verbosity= /p:Co* -p:Co*"),
    tool("dotnet format", Dotnet, Format).without("--no-restore").with("--verify-no-changes"),

    tool("clang-format", Cmake, Format).without("-i").with("--dry-run -n, --Werror -Werror")
        .takes(C_FILES),
    tool("cmake-format", Cmake, Format).without("-i --in-place").with("--check")
        .takes("CMakeLists.txt *.cmake"),

    tool("swift test", Swift, Test).without("--skip-build").noise("-v --enable-code-coverage")
        .narrows("--filter="),
    tool("swiftlint", Swift, Lint).without("autocorrect --autocorrect --format")
        .noise("--reporter="),
    tool("swiftformat", Swift, Format).with("--lint"),
    tool("swift format lint, swift-format lint", Swift, Format),

    tool("dart|flutter test", Dart, Test).without("--update-goldens")
        .noise("--coverage* --reporter= -r=").narrows("-p= --platform= -t= --tags="),
    tool("dart|flutter analyze", Dart, Lint),
    tool("dart format", Dart, Format).without("--output=write").everything(".")
        .with("--output=none -o --output -onone, --set-exit-if-changed"),

    tool("bazel|bazelisk test", Bazel, Test).without("--config=ci --config=remote* --remote_*"),
    tool("prove, yath test", Perl, Test).noise("-v --formatter="),
    tool("perlcritic", Perl, Lint).takes("*.{pl,pm}"),

    lint("shellcheck").takes("*.sh"),
    Tool::new("shfmt", None, Format).without("-w").with("-d --diff").everything("."),
    lint("codespell").without("-w --write-changes -i=").traits(&[ReadsDocs]),
    lint("typos").without("-w --write-changes").traits(&[ReadsDocs]),
    lint("yamllint").everything("."),
];
