//! How a test runner is described. Each has a file in `runners/`.

use crate::options::Options;

pub struct Runner {
    pub name: &'static str,
    /// A program, then the operands that it starts with, or an option that it has.
    pub commands: &'static [&'static str],
    /// Arguments with which it runs no tests, besides `--help` and `--version`.
    pub idle: &'static [&'static str],
    /// Options whose value must be part of a test's name.
    pub by_name: &'static [&'static str],
    /// Options that choose tests in any other way.
    pub choosers: &'static [&'static str],
    pub shape: Shape,
    /// What each line means, by [template](crate::pattern). The first match wins.
    pub rules: &'static [(&'static str, Rule)],
    /// Lines that give the runner away behind a script, besides those that start or sum up a run.
    pub marks: &'static [&'static str],
    /// A runner whose output may appear inside this one's, and must not be counted again.
    pub wraps: &'static str,
    /// It always names a test in full, so `a` is never short for `b::a`.
    pub full_names: bool,
    /// Rewrites output that the rules could not read line by line.
    pub prepare: fn(&str) -> Option<String>,
    /// How to run it again in another way.
    pub options: Options,
}

impl Runner {
    pub const DEFAULT: Runner = Runner {
        name: "",
        commands: &[],
        idle: &[],
        by_name: &[],
        choosers: &[],
        shape: Shape::Single(&[]),
        rules: &[],
        marks: &[],
        wraps: "",
        full_names: false,
        prepare: |_| None,
        options: Options::NONE,
    };
}

/// Where the verdict stands, which decides how much may be cut off.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// In one summary at the end. After `head` or `grep`, all of these texts must be left too.
    Single(&'static [&'static str]),
    /// In a summary for each binary or package. After `tail`, one of these texts must be left.
    Parts(&'static [&'static str]),
    /// In the output of the runners that it starts.
    Launcher,
}

/// Where a failure's message stands, seen from the line that names it.
#[derive(Clone, Copy, PartialEq)]
pub enum Message {
    Above,
    Below,
    Elsewhere,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// A run or a part begins, so a summary is owed.
    Start,
    /// The first line of a summary.
    Summary,
    /// A later line of a summary.
    Count,
    /// A summary without counts, for tests that did run.
    Ran,
    /// A skipped test that the summary left out of its counts.
    CountSkip,
    /// The runner says that it has nothing to run, whatever its exit code.
    NoTests,
    /// A pass that the summary counts, though it is a file without tests.
    Hollow,

    /// The file or suite `{id}` holds the tests indented below it.
    Heading,
    /// A heading, unless it stands in a failure's message.
    LooseHeading,
    Pass,
    Skip,
    Fail(Message),
    /// Each indented line that follows is the name of a failing test.
    Failures,
    /// The test `{id}`, or else the one named last, took too long.
    Timeout,
    /// The file `{id}` could not be loaded.
    Unloaded(Message),
    /// Progress marks that show a failure.
    Stumble,

    /// What follows is about the test `{id}`, whose outcome is given elsewhere.
    About,
    /// `{text}` belongs to the message. So does any line without a rule.
    Say,
    /// As `Say`, and only a failing test prints it.
    Blame,
    /// The message starts here, of the test `{id}` if given. What came before, the test only
    /// printed.
    Restart,
    /// No part of the message, which goes on.
    Noise,
    /// Up to the next `Close`, what looks like a failure is only a warning.
    Mute,
    /// The message is over.
    Close,

    /// The run failed.
    Failed,
    /// The run failed, and left tests unrun.
    Stopped,
    /// The run left tests unrun, even if it says that it passed.
    Quit,
    /// The build failed.
    Unbuilt,
    /// A script runner reports a failing exit code.
    Exited,
}
