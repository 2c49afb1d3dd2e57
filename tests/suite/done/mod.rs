//! `dod-check` and `tenter check`, on a suite that needs only `sh`.

mod checks;
mod claims;
mod copy;
mod corpus;
mod early_end;
mod experiments;
mod failures;
mod faults;
mod harm;
mod slow;
mod starting_tree;
mod tampering;
mod turns;
mod unverified;
mod whose;
mod wishes;

use crate::support::Sandbox;

/// One test for each file in `values/`, which must say `ok`. Each run leaves a line in `~/runs`.
const SUITE: &str = r#"echo run >> "$HOME/runs"; n=0; code=0
echo "1..$(ls values | wc -l | tr -d ' ')"
for file in values/*; do
  n=$((n + 1))
  if [ "$(cat "$file")" = ok ]; then echo "ok $n - ${file#*/}"; else
    echo "not ok $n - ${file#*/}"; echo "  # expected ok, got $(cat "$file")"; code=1
  fi
done
exit $code
"#;
const CHECK: &str = "[[check]]\nname = \"test\"\nkind = \"test\"\nrun = \"sh tests/run.sh\"\n";
const FILES: [(&str, &str); 3] = [("tests/run.sh", SUITE), ("values/a", "ok"), ("values/b", "ok")];

/// A green project with this config, in which a turn has started.
fn project(config: &str) -> Sandbox {
    let sandbox = Sandbox::project(&FILES, "true");
    sandbox.write(".claude/tenter.toml", config);
    sandbox.sh("git commit -qam config");
    sandbox.prompt("Carry on.");
    sandbox
}

fn check(name: &str, kind: &str, run: &str) -> String {
    format!("[[check]]\nname = {name:?}\nkind = {kind:?}\nrun = {run:?}\n")
}
