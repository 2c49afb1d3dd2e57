//! The runners that we can read. To add one, write its file and name it here.

mod ava;
mod bazel;
mod bun;
mod cargo;
mod ctest;
mod cypress;
mod dart;
mod deno;
mod dotnet;
mod go;
mod gotestsum;
mod gradle;
mod jasmine;
mod jest;
mod junit;
mod maven;
mod minitest;
mod mix;
mod mocha;
mod nextest;
mod node;
mod pao;
mod pest;
mod phpunit;
mod playwright;
mod prove;
mod pytest;
mod rspec;
mod sbt;
mod scripts;
mod swift;
mod tap;
mod testunit;
mod tox;
mod unittest;
mod vitest;

use crate::runner::Runner;

/// Behind a script, a line goes to the first runner that knows it. minitest would take test-unit's.
pub const ALL: &[&Runner] = &[
    &ava::RUNNER,
    &bazel::RUNNER,
    &bun::RUNNER,
    &cargo::RUNNER,
    &ctest::RUNNER,
    &cypress::RUNNER,
    &dart::RUNNER,
    &deno::RUNNER,
    &dotnet::RUNNER,
    &go::RUNNER,
    &gotestsum::RUNNER,
    &gradle::RUNNER,
    &jasmine::RUNNER,
    &jest::RUNNER,
    &junit::RUNNER,
    &maven::RUNNER,
    &testunit::RUNNER,
    &minitest::RUNNER,
    &mix::RUNNER,
    &mocha::RUNNER,
    &nextest::RUNNER,
    &node::RUNNER,
    &pao::RUNNER,
    &pest::RUNNER,
    &phpunit::RUNNER,
    &playwright::RUNNER,
    &prove::RUNNER,
    &pytest::RUNNER,
    &rspec::RUNNER,
    &sbt::RUNNER,
    &scripts::RUNNER,
    &swift::RUNNER,
    &tap::RUNNER,
    &tox::RUNNER,
    &unittest::RUNNER,
    &vitest::RUNNER,
];
