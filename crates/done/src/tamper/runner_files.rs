//! The files that decide how tests are run.

use crate::diff::File;

const SCRIPTS: &str = "Makefile makefile GNUmakefile justfile Justfile .justfile package.json";
const CONFIGS: &str = "pytest.ini .pytest.ini pytest.toml tox.ini setup.cfg pyproject.toml \
    conftest.py package.json Cargo.toml nextest.toml config.toml deno.json bunfig.toml phpunit.xml \
    pom.xml build.gradle build.gradle.kts .rspec";
const CONFIG_STEMS: [&str; 6] =
    ["jest.", "vitest.", "vite.config", ".mocharc", "ava.config", "playwright.config"];

pub fn is_runner_file(file: &File) -> bool {
    is_script(file) || is_config(file)
}

pub fn is_script(file: &File) -> bool {
    text::listed(SCRIPTS, file.name())
        || file.path.ends_with(".sh")
        || file.before.starts_with("#!/bin/")
}

pub fn is_config(file: &File) -> bool {
    text::listed(CONFIGS, file.name())
        || CONFIG_STEMS.iter().any(|stem| file.name().starts_with(stem))
}
