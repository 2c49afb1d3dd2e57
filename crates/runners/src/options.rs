//! How a runner is told to go on after a failure, to name its tests, and to run only some of them.

use std::path::Path;

pub const JAVASCRIPT_TESTS: &str = "*.test.* *.spec.* *_test.* */__tests__/*";
pub const JVM_TESTS: &str = "*Test.java *Tests.java Test*.java *Test.kt *Tests.kt";

/// Tools that start runners, and stop at the first that fails unless they are told otherwise.
pub const BUILD_TOOLS: &[(&str, Edit)] = &[
    ("mvn mvnw mvnd", Edit { remove: "-ff --fail-fast", add: "-fae", overrule: &[] }),
    ("gradle gradlew", Edit { remove: "--fail-fast", add: "--continue", overrule: &[] }),
    ("bazel bazelisk", Edit::adding("--keep_going")),
    ("turbo", Edit::adding("--continue")),
    ("lerna", Edit::adding("--no-bail")),
    ("pnpm", Edit::adding("--no-bail")),
];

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
    /// Without `naming`, it does not even say that a test was skipped. This is how the names end of
    /// the files that can have one skipped.
    pub hides_skips_in: Option<&'static str>,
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
        hides_skips_in: None,
        partial: Edit::NONE,
        test_files: "",
        files: Choice::None,
        tests: Choice::None,
    };

    /// What the project in `folder` sets for the runner. Each line follows a line break.
    pub fn settings_in(&self, folder: &Path) -> String {
        let read = |name| text::read(&folder.join(name)).ok().flatten();
        let mut values = String::new();
        for file in self.settings.split_whitespace().filter_map(read) {
            // A key's value goes on in the indented lines below it.
            let mut is_inside = false;
            for line in file.trim_start_matches('\u{feff}').lines() {
                let goes_on = is_inside && line.starts_with([' ', '\t']);
                is_inside = goes_on || line.starts_with(self.settings_key);
                if is_inside {
                    values.extend(["\n", line]);
                }
            }
        }
        values
    }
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
