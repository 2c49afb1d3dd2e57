//! The runners that we can read. To add one, write its file and name it here.

use crate::runner::Runner;

macro_rules! runners {
    ($($name:ident),* $(,)?) => {
        $(pub mod $name;)*
        pub const ALL: &[&Runner] = &[$(&$name::RUNNER),*];
    };
}

// Behind a script, a line goes to the first runner that knows it. minitest would take test-unit's.
runners! {
    ava,
    bazel,
    bun,
    cargo,
    ctest,
    cypress,
    dart,
    deno,
    dotnet,
    go,
    gotestsum,
    gradle,
    jasmine,
    jest,
    junit,
    maven,
    testunit,
    minitest,
    mix,
    mocha,
    nextest,
    node,
    pao,
    pest,
    phpunit,
    playwright,
    prove,
    pytest,
    rspec,
    sbt,
    scripts,
    swift,
    tap,
    tox,
    unittest,
    vitest,
}
