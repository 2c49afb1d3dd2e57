//! The ecosystems, and the files that mark each.

use strum::{Display, EnumIter, IntoEnumIterator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Ecosystem {
    Rust,
    Node,
    Deno,
    Python,
    Go,
    Jvm,
    Ruby,
    Php,
    Elixir,
    Dotnet,
    Cmake,
    Swift,
    Dart,
    Bazel,
    Perl,
}

impl Ecosystem {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    /// Space-separated file names. One that starts with `*` stands for an ending.
    pub fn manifests(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Node => "package.json",
            Self::Deno => "deno.json deno.jsonc",
            Self::Python => {
                "pyproject.toml setup.py setup.cfg pytest.ini requirements.txt Pipfile manage.py"
            }
            Self::Go => "go.mod",
            Self::Jvm => {
                "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts \
                 build.sbt"
            }
            Self::Ruby => "Gemfile *.gemspec",
            Self::Php => "composer.json",
            Self::Elixir => "mix.exs",
            Self::Dotnet => "*.sln *.slnx *.csproj *.fsproj",
            Self::Cmake => "CMakeLists.txt",
            Self::Swift => "Package.swift",
            Self::Dart => "pubspec.yaml",
            Self::Bazel => "MODULE.bazel WORKSPACE WORKSPACE.bazel",
            Self::Perl => "Makefile.PL Build.PL cpanfile dist.ini",
        }
    }

    /// The files that pin the versions of its dependencies.
    pub(crate) fn lock_files(self) -> &'static str {
        match self {
            Self::Rust | Self::Deno | Self::Elixir => self.roots(),
            Self::Node => {
                "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb"
            }
            Self::Python => "uv.lock poetry.lock pdm.lock Pipfile.lock",
            Self::Go => "go.sum",
            Self::Ruby => "Gemfile.lock",
            Self::Php => "composer.lock",
            Self::Swift => "Package.resolved",
            Self::Dart => "pubspec.lock",
            Self::Jvm | Self::Dotnet | Self::Cmake | Self::Bazel | Self::Perl => "",
        }
    }

    /// The files that make a folder a project of its own, and no member of the one above it.
    pub(crate) fn roots(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.lock",
            Self::Node => "package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb",
            Self::Deno => "deno.lock",
            Self::Python => "uv.lock poetry.lock pdm.lock Pipfile.lock requirements.txt",
            Self::Jvm => "gradlew mvnw",
            Self::Elixir => "mix.lock",
            Self::Dotnet | Self::Cmake | Self::Bazel => "",
            Self::Ruby => "Gemfile",
            Self::Go | Self::Php | Self::Swift | Self::Dart | Self::Perl => self.manifests(),
        }
    }
}
