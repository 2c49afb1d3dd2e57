//! What the other tests take for granted about their sandbox.

use std::time::Duration;

use crate::support::{Sandbox, binaries, finish_within};

#[test]
fn no_folder_of_the_machines_path_is_searched() {
    let sandbox = Sandbox::empty();
    let scratch = sandbox.home.parent().unwrap();
    for folder in std::env::split_paths(&sandbox.sh("printf %s \"$PATH\"")) {
        assert!(folder == binaries() || folder.starts_with(scratch), "{folder:?}");
    }
    sandbox.sh("command -v git");
    // Every machine has `id`, and it is not among the listed tools.
    assert_eq!(sandbox.sh("command -v id || echo none"), "none\n");
}

#[test]
fn a_program_that_never_ends_is_given_up_on() {
    let sandbox = Sandbox::empty();
    let child = sandbox.command("sleep").arg("600").spawn().unwrap();
    assert!(finish_within(child, Duration::from_millis(10)).is_none());
}
