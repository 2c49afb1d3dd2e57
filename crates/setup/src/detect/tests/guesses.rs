use super::{File, found, package};

#[test]
fn each_ecosystem_has_a_guess() {
    let tests = ("tests/test_a.py", "def test_a(): pass");
    let pytest = "-m pytest --continue-on-collection-errors";
    let cases: &[(&[File], &str)] = &[
        (
            &[("Cargo.toml", "[workspace]"), ("crates/a/Cargo.toml", "")],
            "cargo test --workspace --no-fail-fast",
        ),
        (&[tests], &format!("python3 {pytest}")),
        (&[tests, ("uv.lock", "name = \"pytest\"")], &format!("uv run --frozen python {pytest}")),
        (&[tests, ("pyproject.toml", "[tool.poetry]")], &format!("poetry run python {pytest}")),
        (&[tests, (".venv/bin/python", "")], &format!(".venv/bin/python {pytest}")),
        (&[("tests/test_a.py", "import unittest")], "python3 -m unittest discover -s tests"),
        (&[("manage.py", "")], "python3 manage.py test"),
        (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test -fae"),
        (&[("build.gradle.kts", "")], "gradle test --continue"),
        (&[("build.sbt", "")], "sbt test"),
        (&[("Gemfile", ""), (".rspec", "")], "bundle exec rspec"),
        (&[("Gemfile", ""), ("Rakefile", ""), ("test/a.rb", "")], "bundle exec rake test"),
        (&[("composer.json", "{}"), ("phpunit.xml.dist", "")], "vendor/bin/phpunit"),
        (&[("mix.exs", "")], "mix test"),
        (&[("My App.sln", ""), ("test/A.Tests/A.cs", "")], "dotnet test 'My App.sln'"),
        (&[("bun.lock", ""), ("a.test.ts", "import 'bun:test'")], "bun test"),
        (&[("Package.swift", ""), ("Tests/a.swift", "")], "swift test"),
        (&[("MODULE.bazel", "")], "bazel test --keep_going //..."),
        (&[("cpanfile", ""), ("t/a.t", "")], "prove -lr t"),
        (&[("deno.jsonc", "")], "deno test --allow-read"),
        (&[("pubspec.yaml", "sdk: flutter"), ("test/a_test.dart", "")], "flutter test"),
        (&[("go.mod", "")], "go test ./..."),
    ];
    for (files, run) in cases {
        assert_eq!(found(files)[0], format!("test: {run}"));
    }
}

#[test]
fn cmake_builds_apart_and_a_packagers_gradle_file_is_no_check() {
    let files = [
        ("CMakeLists.txt", "option(X_BUILD_TESTS \"\" OFF)\nenable_testing()"),
        (".gitignore", "/build/\n"),
        ("support/build.gradle", ""),
        ("MODULE.bazel", ""),
    ];
    let run = "test: cmake -S . -B build/check -DX_BUILD_TESTS=ON && cmake --build build/check \
               --parallel 4 && ctest --test-dir build/check --output-on-failure";
    assert_eq!(found(&files), [run]);
}

#[test]
fn uv_is_told_which_group_holds_the_tool() {
    let project = "[tool.mypy]\n[tool.ruff]\nfix = true\n\
                   [dependency-groups]\ndev = ['ruff']\ntyping = ['mypy>=1']";
    let lock = ("uv.lock", "name = \"mypy\"\nname = \"ruff\"");
    assert_eq!(
        found(&[lock, ("pyproject.toml", project), ("src/a.py", "")]),
        [
            "lint: uv run --frozen ruff check --no-fix .",
            "types: uv run --frozen --group typing mypy src"
        ]
    );
}

#[test]
fn each_part_of_a_monorepo_has_its_own_checks() {
    let jest = package(r#""test": "jest""#);
    let files = [
        ("yarn.lock", ""),
        ("apps/web/package.json", &jest),
        ("examples/a/package.json", &jest),
        ("api/go.mod", ""),
        ("api/a_test.go", ""),
    ];
    assert_eq!(
        found(&files),
        ["api-test: go test ./...", "api-lint: go vet ./...", "apps-web-test: yarn test"]
    );
    assert_eq!(
        found(&[("mix.exs", ""), ("package.json", &jest)]),
        ["node-test: npm test", "elixir-test: mix test"]
    );
}
