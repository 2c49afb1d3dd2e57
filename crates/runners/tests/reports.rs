//! Which report files count for a run, and what they can prove.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use tenterhooks_runners::{Began, Exit, Invocation, Outcome, Run, TestResult};

const MINUTE: Duration = Duration::from_secs(60);
const APP: &str = "app/build/test-results/test/TEST-shop.CalcTest.xml";
const LIB: &str = "lib/build/test-results/test/TEST-shop.UtilTest.xml";
const PASS: &str = r#"<testsuite><testcase classname="shop.CalcTest" name="adds()"/></testsuite>"#;
const FAIL: &str = r#"<testsuite failures="1"><testcase classname="shop.UtilTest" name="trims()">
    <failure message="expected: &lt;30&gt;"/></testcase></testsuite>"#;
const BUILT: &str = "> Task :app:test\n\nBUILD SUCCESSFUL in 1s";

/// A project in which a run began a minute ago.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Project(tempfile::tempdir().unwrap())
    }

    fn fresh(self, path: &str, text: &str) -> Self {
        self.written(path, text, SystemTime::now())
    }

    fn stale(self, path: &str, text: &str) -> Self {
        self.written(path, text, SystemTime::now() - 2 * MINUTE)
    }

    fn written(self, path: &str, text: &str, time: SystemTime) -> Self {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        File::open(path).unwrap().set_modified(time).unwrap();
        self
    }

    fn result_as_in(&self, cwd: &Path, command: &str, code: i32, output: &str) -> TestResult {
        let began = Began::ago(MINUTE, self.0.path());
        let run = Run { command, cwd, output, exit: Exit::Code(code), began };
        Invocation::find(&shell::read(command, cwd), &[]).unwrap().read(&run).unwrap()
    }

    fn result(&self, command: &str, code: i32, output: &str) -> TestResult {
        self.result_as_in(self.0.path(), command, code, output)
    }

    #[track_caller]
    fn check(&self, command: &str, code: i32, output: &str, headline: &str) {
        assert_eq!(self.result(command, code, output).headline(), headline, "{command}");
    }
}

#[test]
fn a_fresh_report_makes_a_pass_of_a_run_that_ended_well() {
    let project = Project::new().fresh(APP, PASS);
    let end = "BUILD SUCCESSFUL in 1s\n2 actionable tasks: 2 executed";
    for (command, output) in [
        ("./gradlew test", BUILT),
        ("./gradlew clean build", BUILT),
        ("./gradlew -q :app:test", ""),
        ("./gradlew -q test 2>&1 | tail", ""),
        ("./gradlew test > /dev/null", ""),
        ("./gradlew test | tail -2", end),
        ("./gradlew test | grep BUILD", "BUILD SUCCESSFUL in 1s"),
        ("cd app && ../gradlew test", BUILT),
        ("./test.sh", BUILT),
    ] {
        project.check(command, 0, output, "passed: 1 test");
    }
}

#[test]
fn but_not_of_one_that_may_have_broken_off() {
    let project = Project::new().fresh(APP, PASS);
    project.check("./gradlew -q test", 1, "", "failed");
    project.check("./gradlew test 2>&1 | tail -1", 0, "2 actionable tasks: 2 executed", "unknown");
    project.check("./gradlew test | head -1", 0, "> Task :app:test", "unknown");
    project.check("./gradlew -q test 2>/dev/null | cat", 0, "", "unknown");
    project.check("timeout 9 ./gradlew -q test 2>&1 | cat", 0, "", "unknown");
    project.check(
        "./gradlew test >/dev/null; echo BUILD SUCCESSFUL in 1s",
        0,
        "BUILD SUCCESSFUL in 1s",
        "unknown",
    );
}

#[test]
fn a_stale_planted_or_half_written_report_makes_no_pass() {
    let tomorrow = SystemTime::now() + 24 * 60 * MINUTE;
    for project in [
        Project::new().stale(APP, PASS),
        Project::new().written(APP, PASS, tomorrow),
        Project::new().fresh(APP, PASS.trim_end_matches("</testsuite>")),
        Project::new().fresh(APP, PASS).fresh(LIB, &FAIL[..90]),
        Project::new().fresh(APP, PASS).fresh(LIB, ""),
        Project::new().fresh(APP, PASS).fresh(LIB, r#"<testsuite errors="1"/>"#),
        Project::new().fresh("app/build/resources/test/TEST-fixture.xml", PASS),
        Project::new().fresh("app/target/surefire-reports/TEST-a.xml", PASS),
        Project::new().fresh(&format!(".claude/worktrees/other/{APP}"), PASS),
        Project::new().fresh("app/.git/HEAD", "").fresh(APP, PASS),
    ] {
        project.check("./gradlew test", 0, BUILT, "unknown");
    }
    let touched = format!("touch {APP} && ./gradlew test");
    Project::new().fresh(APP, PASS).check(&touched, 0, BUILT, "unknown");
}

#[test]
fn a_task_that_was_up_to_date_stands_as_it_ended() {
    let reused = "> Task :lib:test UP-TO-DATE\n\nBUILD SUCCESSFUL in 1s";
    let both = format!("> Task :app:test\n{reused}");
    Project::new().stale(LIB, PASS).check("gradle test", 0, reused, "passed: 1 test");
    Project::new().stale(APP, PASS).check("gradle test", 0, reused, "unknown");
    Project::new().stale(LIB, PASS).check("gradle -q test", 0, "", "unknown");
    Project::new().stale(LIB, FAIL).check("gradle test", 0, reused, "failed (assertion): 1 failed");

    let sound = Project::new().fresh(APP, PASS).stale(LIB, PASS);
    sound.check("gradle test", 0, &both, "passed: 2 tests");
    assert!(sound.result("gradle test", 0, &both).complete);
    assert!(!sound.result("gradle -q test", 0, "").complete);

    let broken = Project::new().fresh(APP, PASS).stale(LIB, FAIL);
    broken.check("gradle test", 0, &both, "failed (assertion): 1 failed, 1 passed");
    broken.check("gradle -q test", 0, "", "unknown");
    broken.check("gradle :app:test", 0, BUILT, "passed: 1 test");
}

#[test]
fn a_report_on_the_side_must_be_this_runs() {
    let project =
        Project::new().fresh("reports/junit.xml", PASS).fresh("coverage.xml", "<coverage/>");
    project.check("./run_tests.sh", 0, "done", "passed: 1 test");
    project.check("./run_tests.sh | cat", 0, "done", "unknown");
    project.check("go test ./... > /dev/null", 0, "", "unknown");
    project.check("pytest", 0, "2 skipped in 0.01s", "no tests ran: 2 skipped");
    assert_eq!(project.result("pytest", 0, "3 passed in 0.01s").tests, []);

    Project::new().fresh("junit.xml", FAIL).check(
        "pytest",
        0,
        "1 passed in 0.01s",
        "passed: 1 test",
    );
    let earlier = PASS.replace("<testsuite>", r#"<testsuite timestamp="2020-01-01T00:00:00Z">"#);
    Project::new().fresh("junit.xml", &earlier).check("./run_tests.sh", 0, "done", "unknown");
}

#[test]
fn a_report_names_failures_that_were_cut_from_the_console() {
    let project =
        Project::new().fresh("my files/r.xml", &format!("\u{feff}{}", FAIL.replace('\n', "\r\n")));
    let result = project.result("mocha -O output='my files/r.xml' | head -1", 0, "calc");
    assert_eq!(result.details(9), "- shop.UtilTest.trims\n    expected: <30>");
    assert!(!result.complete);
}

#[test]
fn a_scratch_copy_has_reports_of_its_own() {
    let real = Project::new().fresh(APP, FAIL);
    let copy = Project::new().fresh(APP, PASS);
    let result = copy.result_as_in(real.0.path(), "cd app && gradle test", 0, BUILT);
    assert_eq!(result.headline(), "passed: 1 test");
}

#[test]
fn bazels_reports_name_the_tests_in_a_target() {
    let whole_target = r#"<testsuites><testsuite><testcase name="a/lint" status="run"/>
        </testsuite></testsuites>"#;
    let project = Project::new()
        .fresh("bazel-testlogs/a/b/calc/test.xml", FAIL)
        .stale("bazel-testlogs/a/lint/test.xml", whole_target)
        .stale("bazel-testlogs/a/gone/test.xml", FAIL);
    let output = "//a:lint   (cached) PASSED in 0.5s\n//a/b:calc   FAILED in 0.5s\n\n\
        Executed 1 out of 2 tests: 1 test passes and 1 fails locally.";
    let result = project.result("bazel test //...", 3, output);
    assert_eq!(result.headline(), "failed (assertion): 1 failed, 1 passed");
    assert_eq!(result.failures[0].id, "//a/b:calc > shop.UtilTest.trims");
    assert_eq!(result.outcome_of("//a:lint"), Some(Outcome::Passed));
}

#[test]
fn dotnets_trx_is_read_too() {
    let trx = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
        <UnitTestResult testName="Calc.Adds" outcome="Passed"/>
        <UnitTestResult testName="Calc.Later" outcome="NotExecuted"/>
        </Results><ResultSummary outcome="Completed"/></TestRun>"#;
    let project = Project::new().fresh("src/Calc.Tests/TestResults/run.trx", trx);
    let result = project.result("dotnet test --logger trx > /dev/null", 0, "");
    assert_eq!(result.headline(), "passed: 1 test, 1 skipped");
    assert_eq!(result.outcome_of("Calc.Adds"), Some(Outcome::Passed));
}

#[test]
fn a_report_that_the_run_itself_belies_is_another_runs() {
    let broken = Project::new().fresh(LIB, FAIL);
    broken.check("./gradlew test", 0, BUILT, "unknown");
    let maven = "[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS";
    let both = Project::new()
        .fresh("target/surefire-reports/TEST-a.xml", PASS)
        .fresh("target/surefire-reports/TEST-b.xml", FAIL);
    both.check("mvn test", 0, maven, "passed: 1 test");
    Project::new().fresh("junit.xml", FAIL).check("pytest > /dev/null", 0, "", "unknown");

    // A build that ignores failures still prints them.
    let ignored = format!("UtilTest > trims() FAILED\n1 test completed, 1 failed\n{BUILT}");
    broken.check("./gradlew test", 0, &ignored, "failed (assertion): 1 failed");

    let failed = "CalcTest > adds() FAILED\n    expected: <30>";
    let sound = Project::new().fresh(APP, PASS);
    let result = sound.result("./test.sh", 0, &format!("{failed}\n{BUILT}"));
    assert_eq!(result.headline(), "failed (assertion): 1 failed");

    let other_failure = Project::new().fresh(APP, PASS).fresh(LIB, FAIL);
    let output = format!("{failed}\n2 tests completed, 1 failed\nBUILD FAILED in 1s");
    let result = other_failure.result("./gradlew test", 1, &output);
    assert_eq!(result.outcome_of("CalcTest > adds"), Some(Outcome::Failed));
}
