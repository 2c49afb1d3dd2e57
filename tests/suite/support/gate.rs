//! Playing an agent's work to the gate, and asserting on what it says.

use serde_json::json;

use super::{Answers, Sandbox};

impl Sandbox {
    /// Runs `script` as an agent's command in a sandbox in which the state directory is read-only.
    pub fn with_read_only_state(&self, script: &str) -> super::Ran {
        let mut words = vec!["/bin/sh", "-c", script];
        self.sh("chmod -R a-w ~/.local/state");
        if self.sh("test -w ~/.local/state && echo root || true").contains("root") {
            self.needs("setpriv");
            words.splice(
                ..0,
                ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"],
            );
        }
        let mut command = self.command(words[0]);
        let ran =
            super::run(command.args(&words[1..]).env("CLAUDE_CODE_SESSION_ID", &self.session), "");
        self.sh("chmod -R u+w ~/.local/state");
        ran
    }

    pub fn agent_writes(&self, path: &str, text: &str) -> Answers {
        let input = json!({"file_path": self.path(path), "content": text});
        self.agent_uses("Write", input, || self.write(path, text))
    }

    /// A call that may write anywhere, and then what it did.
    pub fn agent_does(&self, script: &str) -> Answers {
        self.agent_uses("Bash", json!({"command": "./some-tool"}), || drop(self.sh(script)))
    }

    /// For a suite that leaves a line in `~/runs` each time.
    pub fn suite_runs(&self) -> usize {
        std::fs::read_to_string(self.home.join("runs")).unwrap_or_default().lines().count()
    }

    pub fn gate_state(&self) -> String {
        self.json(".agent-workspace/gate.json")["state"].as_str().unwrap().to_owned()
    }
}

impl Answers {
    #[track_caller]
    pub fn blocks_for(&self, text: &str) -> &Self {
        assert!(
            !self.decision().is_empty() && self.to_agent().contains(text),
            "no block for {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn passes_saying(&self, text: &str) -> &Self {
        assert!(
            self.decision().is_empty() && self.to_person().contains(text),
            "no pass with {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn passes_silently(&self) {
        assert!(self.is_silent(), "{self:#?}");
    }
}

/// Runs each `test_` function in `tests/*_test.sh` against `calc.sh`, and prints TAP.
const CALC_SUITE: &str = r#"echo run >> "$HOME/runs"; n=0; code=0
assert_equal() { [ "$1" = "$2" ] || { echo "got $1, not $2"; exit 1; }; }
skip() { exit 77; }
for file in tests/*_test.sh; do
  for name in $(sed -n 's/^\(test_[a-z_]*\)().*/\1/p' "$file"); do
    n=$((n + 1))
    said=$(exec 2>&1; . ./calc.sh; . "./$file"; "$name")
    case $? in
      0) echo "ok $n - $name" ;;
      77) echo "ok $n - $name # skip" ;;
      *) echo "not ok $n - $name"; echo "  # $said"; code=1 ;;
    esac
  done
done
echo "1..$n"; exit $code
"#;
pub const CALC_TESTS: &str = "tests/calc_test.sh";

impl Sandbox {
    /// A project whose `double` has this formula, and a test of it. A turn has started.
    pub fn with_double(formula: &str) -> Self {
        let sandbox = Self::calculator(formula);
        sandbox.prompt("Carry on.");
        sandbox
    }

    /// The same, before any turn.
    pub fn calculator(formula: &str) -> Self {
        let source =
            format!("double() {{\n  echo $(({formula}))\n}}\nhalf() {{\n  echo $(($1 / 2))\n}}\n");
        let tests = "test_double() {\n  assert_equal \"$(double 2)\" 4\n  \
            assert_equal \"$(double 13)\" 26\n}\n\ntest_half() {\n  \
            assert_equal \"$(half 80)\" 40\n}\n";
        let files = [("tests/run.sh", CALC_SUITE), ("calc.sh", &source), (CALC_TESTS, tests)];
        Self::project(&files, "sh tests/run.sh")
    }

    #[track_caller]
    pub fn agent_replaces(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.agent_writes(path, &text.replace(from, to));
    }

    pub fn agent_appends(&self, path: &str, text: &str) {
        self.agent_writes(path, &(self.read(path) + text));
    }
}
