//! `dod-check` and `tenter check`, on a suite that needs only `sh`.

mod checks;
mod failures;
mod rehearsal;
mod tampering;
mod turns;

use serde_json::json;

use crate::support::{Answers, Sandbox};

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

impl Sandbox {
    fn agent_writes(&self, path: &str, text: &str) {
        self.before("Write", json!({"file_path": self.path(path), "content": text}));
        self.write(path, text);
    }

    /// A call that may write anywhere, and then what it did.
    fn agent_does(&self, script: &str) {
        self.before("Bash", json!({"command": "./some-tool"}));
        self.sh(script);
    }

    fn suite_runs(&self) -> usize {
        std::fs::read_to_string(self.home.join("runs")).unwrap_or_default().lines().count()
    }

    fn gate_state(&self) -> String {
        self.json(".agent-workspace/gate.json")["state"].as_str().unwrap().to_owned()
    }
}

impl Answers {
    #[track_caller]
    fn blocks_for(&self, text: &str) -> &Self {
        assert!(
            !self.decision().is_empty() && self.to_agent().contains(text),
            "no block for {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    fn passes_saying(&self, text: &str) -> &Self {
        assert!(
            self.decision().is_empty() && self.to_person().contains(text),
            "no pass with {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    fn passes_silently(&self) {
        assert!(self.is_silent(), "{self:#?}");
    }
}
