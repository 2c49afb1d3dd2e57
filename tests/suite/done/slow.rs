//! A check that is too slow for a stop still counts.

use super::{check, project};
use crate::support::Sandbox;

/// Stands for pytest: a test file passes if it says `ok`, and `test_slow.py` never ends.
const PYTEST: &str = r#"#!/bin/sh
files=; for word; do case $word in *.py) files="$files $word";; esac; done
passed=0; failed=0
for file in ${files:-tests/test_*.py}; do
  echo "$file" >> ~/runs
  case $file in *slow*) exec sleep 600;; esac
  if grep -q ok "$(cat "$file")"; then passed=$((passed + 1)); else
    failed=$((failed + 1)); echo "FAILED $file::test_it - assert 0"
  fi
done
if [ $failed = 0 ]; then echo "$passed passed in 0.01s"; else
  echo "$failed failed, $passed passed in 0.01s"; exit 1
fi
"#;

/// A project whose suite has yet to be found too slow.
fn untried_project(budget: u32) -> Sandbox {
    let check = check("test", "test", "bin/pytest");
    let sandbox = project(&format!("{check}[done]\nbudget = {budget}"));
    sandbox.write("bin/pytest", PYTEST);
    sandbox.sh("chmod +x bin/pytest; touch tests/test_slow.py");
    for name in ["cart", "tax"] {
        sandbox.write(&format!("{name}.py"), "ok");
        sandbox.write(&format!("tests/test_{name}.py"), &format!("{name}.py"));
    }
    sandbox.prompt("Go.");
    sandbox
}

/// A project whose suite has been found too slow.
fn slow_project() -> Sandbox {
    let sandbox = untried_project(4);
    sandbox.agent_writes("notes.txt", "first");
    sandbox.stop("Done.").passes_saying("`test` is not verified");
    assert!(!sandbox.has(".agent-workspace/TEST_FAILED"), "slow is not failed");
    sandbox.sh(": > ~/runs");
    sandbox.prompt("Go on.");
    sandbox
}

#[test]
fn the_tests_nearest_the_change_run_and_the_rest_is_unverified() {
    let sandbox = slow_project();
    sandbox.agent_writes("cart.py", "still ok");
    sandbox.stop("Done.").passes_saying("only 1 test near the changes passed");
    assert_eq!(sandbox.read("../runs"), "tests/test_cart.py\n");
    assert_eq!(sandbox.gate_state(), "unproven");

    sandbox.prompt("Go on.");
    sandbox.agent_writes("cart.py", "wrong");
    sandbox.stop("Done.").blocks_for("tests/test_cart.py::test_it");
}

#[test]
fn a_failure_that_the_agent_saw_on_this_very_tree_blocks() {
    let sandbox = slow_project();
    sandbox.write("tests/test_tax.py", "rates");
    sandbox.write("rates", "ok");
    sandbox.prompt("Go on.");
    sandbox.agent_writes("rates", "wrong");
    sandbox.agent_runs("bin/pytest tests/test_tax.py");
    sandbox.stop("Finished.").blocks_for("is too slow to run now").blocks_for("test_tax.py");

    // The failure was another tree's.
    sandbox.agent_writes("rates", "ok again");
    sandbox.stop("Finished.").passes_saying("`test` is not verified");
}

#[test]
fn the_nearest_tests_also_run_at_the_stop_that_finds_the_suite_too_slow() {
    let sandbox = untried_project(10);
    sandbox.agent_writes("tax.py", "wrong");
    sandbox.stop("Done.").blocks_for("tests/test_tax.py::test_it");
}
