//! How a test runner is described. Each has a file in `runners/`.

use std::path::{Path, PathBuf};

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
    /// Whether these last lines of an output prove that nothing failed in what was cut off.
    pub tail_decides: fn(&str) -> bool,
    /// What each line means, by [template](crate::pattern). The first match wins.
    pub rules: &'static [(&'static str, Rule)],
    /// Lines that give the runner away behind a script, besides those that start or sum up a run.
    pub marks: &'static [&'static str],
    /// Runners whose output may appear inside this one's, and must not be counted again.
    pub wraps: &'static str,
    /// It always names a test in full, so `a` is never short for `b::a`.
    pub full_names: bool,
    /// Rewrites output that the rules could not read line by line.
    pub prepare: fn(&str) -> Option<String>,
    /// Whether the output of a failed run shows that tests were left unrun, where no one line does.
    pub stopped_early: fn(&str) -> bool,
    /// It runs what an earlier step has built, so that step's errors are the run's.
    pub prebuilt: bool,
    pub reports: Reports,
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
        tail_decides: |_| false,
        rules: &[],
        marks: &[],
        wraps: "",
        full_names: false,
        prepare: |_| None,
        stopped_early: |_| false,
        prebuilt: false,
        reports: Reports { place: Place::Nowhere, ..Reports::ANYWHERE },
        options: Options::NONE,
    };
}

/// The report files that a runner writes, or can be asked to write.
#[derive(Clone, Copy)]
pub struct Reports {
    pub place: Place,
    /// A test's id, as close as can be to the one on the console.
    pub id: fn(&Case) -> String,
    /// For a runner that skips what is up to date: by its output, the folders of the old reports
    /// that it stands on.
    pub reused: Option<fn(&str) -> Vec<PathBuf>>,
}

impl Reports {
    pub const ANYWHERE: Self = Self { place: Place::Anywhere, id: |case| case.id(), reused: None };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Nowhere,
    /// Wherever an option or a setting says.
    Anywhere,
    /// In these folders of each module.
    Modules(&'static [&'static str]),
    /// In this folder at the top of the workspace.
    Top(&'static str),
}

/// A `<testcase>` of a report.
pub struct Case<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub report: &'a Path,
}

impl Case<'_> {
    /// The class may be a class, a file, or the name once more.
    pub fn id(&self) -> String {
        let name = self.name.trim_end_matches("()").replace(" › ", " > ");
        let extension = self.class.rsplit_once('.').unwrap_or_default().1;
        if name.contains(self.class) {
            name
        } else if text::listed("js jsx mjs cjs ts tsx mts", extension) {
            format!("{} > {name}", self.class)
        } else {
            format!("{}.{name}", self.class)
        }
    }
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
    /// A summary without counts, for a part that failed.
    RanAndFailed,
    /// A part has ended without a word on its tests, which may all have been skipped.
    Untold,
    /// The build that runs the tests has ended without an error.
    Succeeded,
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
    /// The run failed, and went on to its end after each `Stopped`.
    WentOn,
    /// The run left tests unrun, even if it says that it passed.
    Quit,
    /// The build failed.
    Unbuilt,
    /// A script runner reports a failing exit code.
    Exited,
}

impl Rule {
    pub fn ends_part(self) -> bool {
        matches!(
            self,
            Rule::Summary | Rule::Ran | Rule::RanAndFailed | Rule::Untold | Rule::NoTests
        )
    }
}
