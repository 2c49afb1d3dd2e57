use crate::options::{Choice, Edit, Options};
use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::Runner;

/// Dart's `package:test`, and Flutter, which is built on it. Each line starts with the time and the
/// counts so far: `00:02 +3 ~1 -2: `.
pub const RUNNER: Runner = Runner {
    name: "dart",
    commands: &["dart test", "dart run test", "flutter test", "fvm flutter test", "fvm dart test"],
    by_name: &["-n", "--name", "-N", "--plain-name"],
    choosers: &["-t", "--tags", "-x", "--exclude-tags", "--shard-index"],
    marks: &["^{{n}:{n} |}+{n}{}: {} [E]"],
    rules: &[
        (
            "^{{n}:{n} |}+{passed}{ ~{skipped}|}{ -{failed}|}: {All tests passed!|All other tests \
             passed!|All tests skipped.|Some tests failed.}",
            Summary,
        ),
        ("^{{n}:{n} +0: |}No tests {ran.|were found.|match {}}", NoTests),
        ("^Test directory {} does not appear to contain any test files.", NoTests),
        ("^{{n}:{n} |}+{n}{}: loading {id} [E]", Unloaded(Below)),
        ("^{{n}:{n} |}+{n}{}: {id} [E]", Fail(Below)),
        ("^{{n}:{n} +{n}{}|+{n}{}: {}|Failing tests:|To run this test again: {}}", Close),
        ("^  {}.dart: loading {}", Close),
        ("^  {}_test.dart: {id}", Fail(Elsewhere)),
        ("{package:{}|dart:{}|{}.dart {n}:{n} {}|===== asynchronous gap {}}", Noise),
    ],
    options: Options {
        go_on: Edit::removing("--fail-fast"),
        test_files: "*_test.dart",
        files: Choice::Paths,
        ..Options::NONE
    },
    ..Runner::DEFAULT
};
