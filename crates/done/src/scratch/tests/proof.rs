//! A result counts only if it is the files' doing.

use runners::Status;

use super::{Fixture, check, soon};
use crate::scratch::{Experiment, NoRun};

/// A TAP suite that loads `$1`, and expects it to define `answer` as 42.
const SUITE: &str = r#"put tests/run '. "$1"; echo 1..2; [ $answer = 42 ] || printf "not "
echo ok 1 - answer; [ ! -e tests/needs-env ] || [ -e .env ] || printf "not "; echo ok 2 - env
[ $answer = 42 ] && { [ ! -e tests/needs-env ] || [ -e .env ]; }'
put .gitignore '.env\ndist'; put src/other.sh other=1"#;

fn fixture(before: &str, change: &str) -> Fixture {
    Fixture::new(&format!("{SUITE}; {before}"), change)
}

fn status(fixture: &Fixture, command: &str) -> Result<Status, NoRun> {
    fixture.confirm_old(command).map(|ran| ran.result.status)
}

const OF_SOURCE: &str = "sh tests/run ./src/*lib.sh";

#[test]
fn a_difference_and_an_agreement_are_both_confirmed() {
    let fixed = fixture("put src/lib.sh answer=1", "put src/lib.sh answer=42");
    assert_eq!(status(&fixed, OF_SOURCE), Ok(Status::Failed));
    let tidied = fixture("put src/lib.sh answer=42", "put src/lib.sh 'answer=42 # right'");
    assert_eq!(status(&tidied, OF_SOURCE), Ok(Status::Passed));
}

#[test]
fn a_change_that_the_tests_have_no_use_for_leaves_an_old_failure_old() {
    let fixture = fixture("put src/lib.sh answer=1", "put src/other.sh other=2");
    assert_eq!(status(&fixture, OF_SOURCE), Ok(Status::Failed));
}

#[test]
fn tests_that_load_an_installed_version_prove_nothing() {
    let fixture =
        fixture("put src/lib.sh answer=42", "put src/lib.sh answer=1; cp src/lib.sh ../installed");
    let command = format!("sh tests/run '{}'", fixture.outside("installed").display());
    assert_eq!(status(&fixture, &command), Err(NoRun::NotItsOwnCode));
}

#[test]
fn output_built_from_the_new_code_counts_only_if_the_check_builds_it_again() {
    let fixture = fixture(
        "put src/lib.sh answer=1",
        "put src/lib.sh answer=42; mkdir dist; cp src/lib.sh dist",
    );
    let of_output = "sh src/oth*.sh && sh tests/run ./dist/*.sh";
    assert_eq!(status(&fixture, of_output), Err(NoRun::BuiltFromNewCode("dist/lib.sh".into())));
    let building =
        format!("find src -newer dist/l*.sh -name 'l*' -exec cp {{}} dist ';'; {of_output}");
    assert_eq!(status(&fixture, &building), Ok(Status::Failed));
}

#[test]
fn a_test_that_fails_in_any_copy_is_left_out() {
    let needy = "put tests/needs-env ''; put .env A=1";
    let fixed = fixture(&format!("{needy}; put src/lib.sh answer=1"), "put src/lib.sh answer=42");
    let result = fixed.confirm_old(OF_SOURCE).unwrap().result;
    assert_eq!(Vec::from_iter(result.failures.iter().map(|failure| &failure.id)), ["answer"]);
    assert!(!result.complete && result.outcome_of("env").is_none());

    let tidied = fixture(&format!("{needy}; put src/lib.sh answer=42"), "put src/other.sh b=2");
    assert_eq!(status(&tidied, OF_SOURCE), Err(NoRun::FailsInCopy));
    assert_eq!(status(&tidied, "cat .env"), Err(NoRun::FailsInCopy));
}

#[test]
fn breaking_the_copy_does_not_spoil_the_next_run() {
    let fixture = fixture("put src/lib.sh answer=42", "put src/lib.sh 'answer=42 # right'");
    let scratch = fixture.scratch();
    let real = fixture.real_result(OF_SOURCE);
    let check = check(OF_SOURCE);
    let experiment = Experiment::new(&check, &fixture.old, soon());
    scratch.run_confirmed(&experiment, &real).unwrap();
    let ran = scratch.run(&Experiment { command: "cat src/lib.sh", ..experiment });
    assert_eq!(ran.unwrap().output, "answer=42\n");
}

#[test]
fn output_that_we_cannot_read_may_vary_from_run_to_run() {
    let fixture = Fixture::new(
        r#"put src/lib.sh answer=1; put tests/run '. "$1"; echo "wrong at $$ a second"; exit 1'"#,
        "put src/lib.sh answer=2; cp src/lib.sh ../installed",
    );
    assert_eq!(status(&fixture, OF_SOURCE), Ok(Status::Failed));
    let command = format!("sh tests/run '{}'", fixture.outside("installed").display());
    assert_eq!(status(&fixture, &command), Err(NoRun::NotItsOwnCode));
}
