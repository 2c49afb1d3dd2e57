//! The commands that a manifest suggests, for where the project does not say what it runs.

use toolchain::{Ecosystem, Folder};

use crate::detect::files::{Files, is_code, is_for_tests};
use crate::detect::step::{Job, is_ignored, mentions, quoted};

/// The files that must be there (one of each list), and the command. Of each table, the first row
/// that fits counts.
type Rows = &'static [(&'static [&'static str], &'static str)];

#[rustfmt::skip]
const TESTS: &[Rows] = &[
    &[(&["go.mod"], "go test ./...")],
    &[
        (&["pom.xml"], "mvn -B test"),
        (&["gradlew build.gradle build.gradle.kts settings.gradle settings.gradle.kts"],
         "gradle test"),
        (&["build.sbt"], "sbt test"),
    ],
    &[
        (&["Gemfile *.gemspec", ".rspec spec/spec_helper.rb"], "rspec"),
        (&["bin/rails", "test"], "bin/rails test"),
        (&["Rakefile", "Gemfile *.gemspec", "test"], "rake test"),
    ],
    &[
        (&["composer.json", "tests/Pest.php"], "pest"),
        (&["composer.json", "phpunit.xml phpunit.xml.dist phpunit.dist.xml"], "phpunit"),
    ],
    &[(&["mix.exs"], "mix test")],
    &[(&["deno.json deno.jsonc"], "deno test --allow-read")],
    &[(&["Package.swift", "Tests"], "swift test")],
    &[(&["MODULE.bazel WORKSPACE WORKSPACE.bazel"], "bazel test //...")],
    &[(&["Makefile.PL Build.PL cpanfile dist.ini", "t"], "prove -lr t")],
];

#[rustfmt::skip]
const LINTS: &[Rows] = &[
    &[
        (&["go.mod", ".golangci.yml .golangci.yaml .golangci.toml"], "golangci-lint run"),
        (&["go.mod"], "go vet ./..."),
    ],
    &[(&["Gemfile", ".standard.yml"], "standardrb"), (&["Gemfile", ".rubocop.yml"], "rubocop")],
    &[(&["composer.json", "phpstan.neon phpstan.neon.dist phpstan.dist.neon"], "phpstan analyse")],
    &[(&["composer.json", "phpcs.xml phpcs.xml.dist .phpcs.xml"], "phpcs")],
    &[(&["mix.exs", ".credo.exs"], "mix credo")],
    &[(&["deno.json deno.jsonc"], "deno lint")],
    &[(&["Package.swift", ".swiftlint.yml"], "swiftlint")],
];

const PYTHON_SETTINGS: &str = "pyproject.toml setup.cfg setup.py tox.ini requirements.txt \
    requirements-dev.txt Pipfile";

/// A command, and the file that suggests it.
type Guess = (String, String);

pub fn tests(folder: &Folder, files: &Files) -> Vec<Job> {
    let mut guesses = Vec::from_iter(cargo(folder, "test", ""));
    guesses.extend(python_tests(folder, files));
    guesses.extend(dart(folder, "test").filter(|_| folder.has("test")));
    guesses.extend(dotnet(folder, files));
    guesses.extend(by_files(TESTS, folder));
    let is_for_bun = |path: &str| {
        is_for_tests(path)
            && is_code(path, Ecosystem::Node)
            && folder.read(path).contains("bun:test")
    };
    if folder.has_any("bun.lock bun.lockb") && files.below(folder).any(is_for_bun) {
        guesses.push(("bun test".to_owned(), "package.json".to_owned()));
    }
    as_jobs(guesses, folder)
}

pub fn lints(folder: &Folder) -> Vec<Job> {
    let mut guesses = python_lints(folder);
    if folder.read("Cargo.toml").contains("lints.clippy")
        || folder.has_any("clippy.toml .clippy.toml")
    {
        guesses.extend(cargo(folder, "clippy", " --all-targets -- -D warnings"));
    }
    guesses.extend(dart(folder, "analyze"));
    guesses.extend(by_files(LINTS, folder));
    as_jobs(guesses, folder)
}

pub fn origin(folder: &Folder, file: &str) -> String {
    format!("{}, by a guess", folder.name_of(file))
}

fn as_jobs(guesses: Vec<Guess>, folder: &Folder) -> Vec<Job> {
    guesses.into_iter().map(|(code, file)| Job::of(origin(folder, &file), code, folder)).collect()
}

fn by_files(tables: &[Rows], folder: &Folder) -> Vec<Guess> {
    let guess = |rows: &Rows| {
        let (lists, code) =
            rows.iter().find(|(lists, _)| lists.iter().all(|l| folder.has_any(l)))?;
        Some((code.to_string(), folder.first_of(lists[0])?))
    };
    tables.iter().filter_map(guess).collect()
}

fn cargo(folder: &Folder, verb: &str, options: &str) -> Option<Guess> {
    let manifest = folder.first_of("Cargo.toml")?;
    let all = if folder.read(&manifest).contains("[workspace") { " --workspace" } else { "" };
    Some((format!("cargo {verb}{all}{options}"), manifest))
}

fn dart(folder: &Folder, verb: &str) -> Option<Guess> {
    let manifest = folder.first_of("pubspec.yaml")?;
    let is_flutter = folder.read(&manifest).contains("sdk: flutter");
    Some((format!("{} {verb}", if is_flutter { "flutter" } else { "dart" }), manifest))
}

/// The solution is named, since `dotnet` gives up in a folder that holds two.
fn dotnet(folder: &Folder, files: &Files) -> Option<Guess> {
    let is_for_tests = |project: &String| mentions(&project.replace("Test", " Test"), "test tests");
    let project = || folder.first_of("*.csproj *.fsproj").filter(is_for_tests);
    let file = folder.first_of("*.slnx *.sln").or_else(project)?;
    let code = format!("dotnet test {}", quoted(&file));
    files.has_tests(folder, Ecosystem::Dotnet).then_some((code, file))
}

fn python_tests(folder: &Folder, files: &Files) -> Option<Guess> {
    let uses_pytest = folder.read_all(PYTHON_SETTINGS).contains("pytest")
        || folder.has_any("pytest.ini conftest.py tests/conftest.py");
    let manifest = folder.first_of(Ecosystem::Python.manifests());
    if let Some(file) = folder.first_of("manage.py")
        && !uses_pytest
    {
        return Some(("python manage.py test".to_owned(), file));
    }
    let test = files.own_tests(folder, Ecosystem::Python).min_by_key(|path| path.len());
    let Some(test) = test else {
        return folder.first_of("pytest.ini").map(|file| ("pytest".to_owned(), file));
    };
    let source = folder.read(test);
    let is_unittest =
        source.contains("unittest") && !source.contains("pytest") && !source.contains("\ndef test");
    let place = test.rsplit_once('/').map_or(".", |(place, _)| place);
    let code = if uses_pytest || !is_unittest {
        "pytest".to_owned()
    } else if folder.at(place).has("__init__.py") && !place.starts_with("src/") {
        "python -m unittest discover".to_owned()
    } else {
        format!("python -m unittest discover -s {}", quoted(place))
    };
    Some((code, manifest.unwrap_or(test.to_owned())))
}

/// A linter counts where it is both set up and installed with the project.
fn python_lints(folder: &Folder) -> Vec<Guess> {
    let set_up_in = |tool: &str, files: &str| {
        let has_table = |file: &&str| {
            let tables = [format!("[{tool}"), format!("[tool.{tool}")];
            let text = folder.read(file);
            (file.contains(tool) && folder.has(file)) || tables.iter().any(|t| text.contains(t))
        };
        let file = files.split(' ').find(has_table)?;
        toolchain::declares_python_package(folder, tool).then(|| file.to_owned())
    };
    let mut guesses = Vec::new();
    if let Some(file) = set_up_in("ruff", "ruff.toml .ruff.toml pyproject.toml") {
        guesses.push(("ruff check .".to_owned(), file));
    }
    if let Some(file) = set_up_in("mypy", "mypy.ini .mypy.ini pyproject.toml setup.cfg") {
        guesses.push((format!("mypy {}", mypy_operands(folder, &file)), file));
    }
    guesses
}

/// Nothing where mypy's settings name the files, since an operand would replace them. Given `.`,
/// mypy gives up at two files of one name, so the packages are named where there are any.
fn mypy_operands(folder: &Folder, settings: &str) -> String {
    let text = folder.read(settings);
    let table = text.lines().skip_while(|line| !["[mypy]", "[tool.mypy]"].contains(&line.trim()));
    let table = table.skip(1).take_while(|line| !line.starts_with('['));
    let mut keys = table.filter_map(|line| line.split_once('='));
    if keys.any(|(key, _)| text::listed("files packages modules", key.trim())) {
        return String::new();
    }
    let is_source = |name: &String| {
        let below = folder.at(name);
        name == "src" || (below.has("__init__.py") && !below.is_aside())
    };
    let packages: Vec<_> = folder
        .names_in("")
        .iter()
        .filter(|name| is_source(name))
        .map(|name| quoted(name))
        .collect();
    if packages.is_empty() { ".".to_owned() } else { packages.join(" ") }
}

/// CI's calls of CMake are tied to its compilers, so this one is always our own. It builds apart
/// from the person's own build, and turns on the project's options for tests.
pub fn cmake(folder: &Folder) -> Option<String> {
    let lists = folder.read_all("CMakeLists.txt test/CMakeLists.txt tests/CMakeLists.txt");
    let has_tests = ["enable_testing", "include(ctest", "add_test"];
    let squeezed = lists.to_lowercase().replace(' ', "");
    if !folder.has("CMakeLists.txt") || !has_tests.iter().any(|sign| squeezed.contains(sign)) {
        return None;
    }
    let switch = |line: &str| {
        let name = line.trim().strip_prefix("option")?.trim_start_matches(['(', ' ']);
        let name = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        let is_for_tests = ["BUILD_TEST", "ENABLE_TEST", "_TESTS", "_TESTING"]
            .iter()
            .any(|sign| name.contains(sign));
        (is_for_tests && name.matches('_').count() <= 2).then(|| format!(" -D{name}=ON"))
    };
    let switches = lists.lines().find_map(switch).unwrap_or_default();
    let parent = if is_ignored(folder, "build") { "build" } else { state::STATE_FOLDER };
    Some(format!(
        "cmake -S . -B {parent}/check{switches} && cmake --build {parent}/check --parallel 4 && \
         ctest --test-dir {parent}/check --output-on-failure"
    ))
}
