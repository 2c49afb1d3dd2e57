//! The words by which a tool or a task is known to judge the code, and to build nothing.

pub const LINTERS: &str =
    "lint linter eslint oxlint dtslint biome xo ruff flake8 pylint vet clippy rubocop";
pub const FORMATTERS: &str = "fmt format formatting prettier black";
pub const TYPE_CHECKERS: &str = "typecheck mypy pyright";
