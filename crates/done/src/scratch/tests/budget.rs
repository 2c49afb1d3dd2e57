//! Runs that are not made: those that were made before, and those that would not fit.

use std::time::{Duration, Instant};

use super::{Fixture, check};
use crate::scratch::{Experiment, NoRun};

fn logging(fixture: &Fixture, then: &str) -> String {
    format!("echo run >> '{}'; {then}", fixture.outside("runs").display())
}

fn runs(fixture: &Fixture) -> usize {
    std::fs::read_to_string(fixture.outside("runs")).unwrap_or_default().lines().count()
}

#[test]
fn a_result_is_kept_by_its_tree_from_one_stop_to_the_next() {
    let mut fixture = Fixture::new("put a old", "put a new");
    let command = logging(&fixture, "cat a");
    assert_eq!(fixture.old_output(&command), "old\n");
    fixture.sh("put a newer");
    assert_eq!(fixture.old_output(&command), "old\n");
    assert_eq!(runs(&fixture), 1);
    fixture.old = fixture.tree.snapshot().unwrap();
    assert_eq!(fixture.old_output(&command), "newer\n");
}

#[test]
fn a_run_that_was_cut_off_is_not_started_again_in_the_same_time() {
    let fixture = Fixture::new("put a a", "");
    let check = check(&logging(&fixture, "sleep 600"));
    let run_for = |seconds| {
        let deadline = Instant::now() + Duration::from_secs(seconds);
        fixture.scratch().run(&Experiment::new(&check, &fixture.old, deadline)).unwrap_err()
    };
    assert_eq!((run_for(0), runs(&fixture)), (NoRun::OutOfTime, 0));
    assert_eq!(run_for(3), NoRun::OutOfTime);
    let made = runs(&fixture);
    assert!(matches!(run_for(2), NoRun::WouldNotFit(_)));
    assert_eq!(runs(&fixture), made);
}
