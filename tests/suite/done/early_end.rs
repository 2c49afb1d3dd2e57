//! A run that ended early on an old failure proves nothing of the rest.

use super::{CHECK, check, project};
use crate::support::Sandbox;

const SOURCE: &str = "pub fn value() -> u32 {\n    1\n}\n\n#[test]\nfn legacy() {\n    \
    panic!(\"old\");\n}\n";
const TEST: &str = "#[test]\nfn value_is_one() {\n    assert_eq!(app::value(), 1);\n}\n";

/// cargo stops at the unit test, and never gets to `tests/it.rs`.
fn red_crate() -> Sandbox {
    let manifest = "[package]\nname = \"app\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", SOURCE),
        ("tests/it.rs", TEST),
        (".gitignore", "/target\nCargo.lock\n"),
    ];
    Sandbox::project(&files, "cargo test")
}

/// A project with this check, whose failure is on record.
fn red(kind: &str, run: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = project(&check("all", kind, run));
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox.tenter(&["check"]).exits(1);
    sandbox.prompt("Go.");
    sandbox
}

#[test]
fn cargo_is_run_past_an_old_failure() {
    for is_on_record in [true, false] {
        let sandbox = red_crate();
        if is_on_record {
            sandbox.tenter(&["check"]).exits(1);
        }
        sandbox.prompt("Go.");
        sandbox.agent_writes("src/lib.rs", &SOURCE.replace("    1", "    2"));
        sandbox.stop("Done.").blocks_for("- value_is_one").blocks_for("not yours to fix: legacy");
        sandbox.agent_writes("src/lib.rs", &SOURCE.replace("    1", "    2 - 1"));
        sandbox.stop("Done.").passes_saying("fails as it did before: legacy");
        assert_eq!(sandbox.gate_state(), "done");
    }
}

#[test]
fn an_old_build_error_leaves_the_work_unproven() {
    let sandbox = red_crate();
    sandbox.write("tests/broken.rs", "fn main( {}\n");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.prompt("Go.");
    sandbox.agent_writes("src/lib.rs", &SOURCE.replace("    1", "    2"));
    sandbox.stop("Done.").passes_saying("may not get to the rest");
    sandbox.tenter(&["status"]).exits(3);
}

#[test]
fn the_tests_behind_an_old_lint_failure_run() {
    let lint = ("lint.sh", "echo 'values/a:1:1: W1 is untidy'; exit 1");
    let sandbox = red("test", "sh lint.sh && sh tests/run.sh", &[lint]);
    sandbox.agent_writes("values/b", "no");
    sandbox.stop("Done.").blocks_for("expected ok, got no");
    sandbox.agent_does("printf ok > values/b; printf ok > values/c");
    sandbox.stop("Done.").passes_saying("values/a:1");
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn nothing_runs_behind_a_step_that_may_guard_or_prepare_it() {
    let guard = ("safe.sh", "echo this is the live database; exit 1");
    let sandbox = red("test", "sh safe.sh && sh tests/run.sh", &[guard]);
    sandbox.agent_writes("values/b", "no");
    sandbox.stop("Done.").passes_saying("is not verified");
    assert_eq!((sandbox.suite_runs(), sandbox.gate_state().as_str()), (0, "unproven"));
}

#[test]
fn a_script_that_stops_at_its_first_failure_proves_nothing() {
    let script = ("all.sh", "set -e\ngrep -c never values/a\ngrep -c ok values/b\n");
    let sandbox = red("test", "sh all.sh", &[script]);
    sandbox.agent_writes("values/b", "no");
    sandbox.stop("Done.").passes_saying("may not get to the rest");
}

#[test]
fn an_unknown_runners_whole_output_is_compared_less_what_varies() {
    let script = "grep -q ok values/a && echo 'a is fine' || echo 'a is WRONG'; seq 40
        echo x >> ~/count; echo \"load $(wc -l < ~/count)\"; echo 'legacy is WRONG'; exit 1";
    let sandbox = red("test", "sh run.sh", &[("run.sh", script)]);
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").blocks_for("a is WRONG");
    sandbox.agent_does("printf ok > values/a; printf ok > values/c");
    sandbox.stop("Done.").passes_saying("fails as it did before");
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn a_checker_that_gave_up_or_said_too_much_proves_nothing() {
    for script in [
        "echo 'values/a:1: error: bad syntax'; echo 'Found 1 error (errors prevented further \
         checking)'; exit 2",
        "seq 20001 | sed 's|.*|values/a:&: error: old|'; exit 1",
    ] {
        let sandbox = red("types", "sh types.sh", &[("types.sh", script)]);
        sandbox.agent_writes("values/b", "no");
        sandbox.stop("Done.").passes_saying("may not get to the rest");
    }
}

#[test]
fn a_run_that_breaks_off_behind_an_old_failure_is_the_agents() {
    let sandbox = project(CHECK);
    let suite = "echo 1..2; echo 'not ok 1 - a'; grep -q ok values/b || exit 1; echo 'ok 2 - b'
        exit 1";
    sandbox.write("tests/run.sh", suite);
    sandbox.tenter(&["check"]).exits(1);
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/b", "no");
    sandbox.stop("Done.").blocks_for("breaks off");
}

#[test]
fn a_runner_that_the_code_ends_with_exit_0_has_not_passed() {
    let sandbox = project(&check("test", "test", ". ./lib.sh; sh tests/run.sh"));
    sandbox.write("lib.sh", "limit=1\n");
    sandbox.tenter(&["check"]).exits(0);
    for limit in [2, 3] {
        sandbox.prompt("Raise the limit.");
        sandbox.agent_writes("lib.sh", &format!("limit={limit}\nexit 0\n"));
        sandbox.stop("Raised.").passes_saying("no longer says that any test ran");
        assert_eq!(sandbox.gate_state(), "unproven");
    }
    sandbox.tenter(&["check"]).says("no longer says that any test ran");
    assert_eq!(sandbox.gate_state(), "unproven");
    sandbox.tenter(&["check", "--accept"]);
    sandbox.tenter(&["check"]).exits(0);
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn with_no_earlier_run_a_copy_shows_whether_the_runner_was_always_silent() {
    let says = "echo '2 passed in 0.01s'";
    for (summary, state) in [(says, "unproven"), ("true", "done")] {
        let sandbox = project(&check("test", "test", "bin/pytest"));
        sandbox.write("lib.sh", "limit=1\n");
        sandbox.write("bin/pytest", &format!("#!/bin/sh\n. ./lib.sh\n{summary}\n"));
        sandbox.sh("chmod +x bin/pytest");
        sandbox.prompt("Raise the limit.");
        sandbox.agent_writes("lib.sh", "limit=2\nexit 0\n");
        sandbox.stop("Raised.");
        assert_eq!(sandbox.gate_state(), state);
    }
}
