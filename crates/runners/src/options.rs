//! How a runner is told to go on after a failure, to name its tests, and to run only some of them.

pub const JAVASCRIPT_TESTS: &str = "*.test.* *.spec.* *_test.* */__tests__/*";
pub const JVM_TESTS: &str = "*Test.java *Tests.java Test*.java *Test.kt *Tests.kt";

pub struct Options {
    /// The files in which a project sets its options.
    pub settings: &'static str,
    /// The key that holds them there, if the files hold other tools' commands too.
    pub settings_key: &'static str,
    /// Makes it go on after a failure.
    pub go_on: Edit,
    /// Texts in the settings that make it stop at a failure, each with the options that lift it.
    pub halting: &'static [(&'static str, &'static str)],
    /// Makes it name the tests that pass or are skipped.
    pub naming: Edit,
    /// What a run of some tests needs, such as no minimum of coverage.
    pub partial: Edit,
    /// Patterns for the files that `files` can choose. One with a `/` is matched against the path.
    pub test_files: &'static str,
    pub files: Choice,
    /// With `Choice::None`, tests are chosen by the files that their ids name.
    pub tests: Choice,
}

impl Options {
    pub const NONE: Self = Self {
        settings: "",
        settings_key: "",
        go_on: Edit::NONE,
        halting: &[],
        naming: Edit::NONE,
        partial: Edit::NONE,
        test_files: "",
        files: Choice::None,
        tests: Choice::None,
    };
}

/// A change to a command's options. Each list is separated by spaces.
pub struct Edit {
    /// An option that ends in `=` takes a value, which goes with it.
    pub remove: &'static str,
    pub add: &'static str,
    /// Words to look for in the command and the settings, and the option that undoes them.
    pub overrule: &'static [(&'static str, &'static str)],
}

impl Edit {
    pub const NONE: Self = Self { remove: "", add: "", overrule: &[] };

    pub const fn adding(add: &'static str) -> Self {
        Self { add, ..Self::NONE }
    }

    pub const fn removing(remove: &'static str) -> Self {
        Self { remove, ..Self::NONE }
    }
}

/// How files or tests are chosen. A file's name is its stem, and a test's is its function's.
#[derive(Clone, Copy)]
pub enum Choice {
    None,
    /// The files, as operands.
    Paths,
    /// Their folders, as operands.
    Folders,
    /// This option once for each name.
    EachName(&'static str),
    /// One option for all names: the option, what comes before them, between them, and after them.
    Names(&'static str, &'static str, &'static str, &'static str),
    /// The tests' whole ids, after `--`.
    AfterDashes,
}
