use crate::options::{Choice, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Place, Reports, Runner, Shape};

pub const RUNNER: Runner = Runner {
    name: "dotnet",
    commands: &["dotnet test", "dotnet vstest"],
    idle: &["--list-tests", "-t"],
    choosers: &["--filter"],
    shape: Shape::Parts(&["Test summary: "]),
    rules: &[
        ("^{Passed|Failed|Skipped}! - {counts} Duration: {}", Summary),
        ("^Test summary: {counts}", Summary),
        ("^Test run summary: Failed!{}", Failed),
        ("^{Total tests: {total}|Test run summary: {}}", Summary),
        (" {F|f}ailed: {failed}", Count),
        (" {S|s}kipped: {skipped}", Count),
        (" succeeded: {passed}", Count),
        ("^No test {is available in|matches the given} {}", Summary),
        // A name may hold brackets too, and a duration may be missing.
        (" Passed {id}{ [{n} {}]| [< 1 ms]|}", Pass),
        (" Skipped {id}{ [{n} {}]| [< 1 ms]|}", Skip),
        ("{Failed {id} [{n} {}]|Failed {id} [< 1 ms]|failed {id} ({}s)}", Fail(Below)),
        ("Failed to {}", Noise),
        ("^  Failed {id}", Fail(Below)),
        (" {id} ({< |}{n}{}s): Error Message: {text}", Fail(Below)),
        ("Error Message:", Noise),
        ("{Stack Trace|Standard Output Messages}:", Close),
        ("^{Test Run Aborted|The active test run was aborted}{}", Stopped),
        ("^{Test Run Failed.|Build FAILED.|Build failed with {}}", Failed),
        ("{}: error {CS|FS|BC|NU|MSB|NETSDK}{n}: {}", Unbuilt),
    ],
    reports: Reports { place: Place::Modules(&["TestResults"]), ..Reports::ANYWHERE },
    options: Options {
        test_files: "*Test.cs *Tests.cs",
        files: Choice::Names("--filter", "FullyQualifiedName~", "|FullyQualifiedName~", ""),
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
