//! The help of every command and hook.

use insta::assert_snapshot;

use super::transcript::Transcript;
use crate::support::Sandbox;

/// Asks `command` for its help, and then each subcommand that the help lists.
fn help_of_all(session: &mut Transcript, command: &[&str]) {
    let arguments = [command, &["--help"]].concat();
    let help = session.tenter(&arguments).exits(0);
    session.ran(&format!("tenter {}", arguments.join(" ")), &help);
    let listed = help.stdout.lines().skip_while(|line| *line != "Commands:").skip(1);
    for subcommand in listed.map_while(|line| line.split_whitespace().next()) {
        if subcommand != "help" {
            help_of_all(session, &[command, &[subcommand]].concat());
        }
    }
}

#[test]
fn of_every_subcommand() {
    let mut session = Transcript::new(Sandbox::empty());
    help_of_all(&mut session, &[]);
    assert_snapshot!(session);
}

#[test]
fn of_every_hook() {
    let mut session = Transcript::new(Sandbox::empty());
    session.types_each(&[
        "guard-bash --help",
        "guard-files --help",
        "check-test-result --help",
        "loop-detector --help",
        "dod-check --help",
        "dod-check --version",
    ]);
    assert_snapshot!(session);
}

#[test]
fn wrong_arguments() {
    let mut session = Transcript::new(Sandbox::empty());
    session.types_each(&[
        "tenter stats",
        "tenter init --user --local",
        "tenter pause 3d",
        "tenter run feature --budget lots",
        "tenter run feature --budget 0",
        "tenter work --time soon",
        "tenter task add",
        "tenter task add Title --verify true --priority urgent",
        "tenter task add Title --verify true --path 'a**b'",
    ]);
    assert_snapshot!(session);
}
